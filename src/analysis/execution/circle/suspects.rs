//! The takes that lie on a cycle in the order in which locks are taken.

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::fate::all_under_one_ceiling;
use super::{lock_of, return_of, run_of, takes_of};
use crate::analysis::Options;
use crate::analysis::certify::{Claim, covers_all_cycles};
use crate::analysis::execution::graph::*;
use crate::design::Design;

/// Every circular wait has only these among the takes that it waits at.
pub fn suspects(design: &Design, graph: &JobGraph, options: &Options) -> Vec<EventId> {
    let suspects = on_cycles(design, graph);
    if let Some(certifier) = &options.certifier {
        certifier.record(Claim::LockOrder, [covers_all_cycles(design, graph, &suspects)]);
    }
    suspects
}

fn on_cycles(design: &Design, graph: &JobGraph) -> Vec<EventId> {
    // A lock leads to each take of it, and a take to all that its holder can want meanwhile.
    let mut order = DiGraph::<(), ()>::new();
    graph.locks.iter().for_each(|_| _ = order.add_node(()));
    let lock = |take: EventId| NodeIndex::new(lock_of(graph, take).index());
    let (mut wants, mut again) = (Vec::new(), Vec::new());
    let mut held_until = vec![None; graph.locks.len()];
    for run in graph.runs.indices() {
        let takes = takes_of(graph, run).collect_vec();
        let mut open: Vec<(EventId, NodeIndex)> = Vec::new();
        for together in takes.chunk_by(|&a, &b| graph.after.of(a) == graph.after.of(b)) {
            while open.pop_if(|&mut (held, _)| return_of(graph, held) < together[0]).is_some() {}
            let node = order.add_node(());
            if let Some(&(_, outer)) = open.last() {
                order.add_edge(outer, node, ());
                wants.extend(together.iter().map(|&take| (outer, take)));
            }
            for &take in together {
                order.add_edge(lock(take), node, ());
                wants.extend((together.len() > 1).then_some((node, take)));
                let until = held_until[lock(take).index()].replace(return_of(graph, take));
                again.extend((until > Some(take)).then_some(take));
            }
            open.push((together[0], node));
        }
    }
    wants.iter().for_each(|&(holder, take)| _ = order.add_edge(holder, lock(take), ()));
    let mut part = vec![0; order.node_count()];
    for (index, nodes) in kosaraju_scc(&order).into_iter().enumerate() {
        nodes.into_iter().for_each(|node| part[node.index()] = index);
    }
    let on_cycles = wants.into_iter().filter_map(|(holder, take)| {
        (part[holder.index()] == part[lock(take).index()]).then_some((part[holder.index()], take))
    });
    // The runs of one body follow each other, so alone it can only wait for what it holds itself.
    let can_close = |takes: &Vec<EventId>| {
        !takes.iter().map(|&take| graph.runs[run_of(graph, take)].body).all_equal()
            && !all_under_one_ceiling(design, graph, takes.iter().copied())
    };
    let cycles = on_cycles.into_group_map().into_values().filter(can_close);
    cycles.flatten().chain(again).sorted().dedup().collect()
}
