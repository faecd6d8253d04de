//! What can no longer happen after an execution. It shares no logic with the search.

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashSet;

use super::{Wait, lock_of, return_of, run_of};
use crate::analysis::execution::graph::*;
use crate::analysis::execution::sample::Sample;
use crate::analysis::execution::stuck::Stuck;
use crate::design::{Design, Held};

/// Whether the ceiling protocol rules the circular wait out.
pub fn is_under_ceiling(design: &Design, graph: &JobGraph, waits: &[Wait]) -> bool {
    all_under_one_ceiling(design, graph, waits.iter().flat_map(|wait| [wait.wanted, wait.held]))
}

/// Whether all the takes are of ceiling locks, by threads of one core.
pub fn all_under_one_ceiling(
    design: &Design,
    graph: &JobGraph,
    takes: impl Iterator<Item = EventId>,
) -> bool {
    let core = |take: EventId| {
        let Held::Lock(data) = graph.held_by(take)? else { return None };
        let cores = &design.threads[graph.legs[graph.leg_of(take)?].thread].cores;
        (design.data[data].lock?.ceiling && cores.len() == 1).then(|| cores[0])
    };
    takes.map(core).all_equal_value().is_ok_and(|core| core.is_some())
}

/// The events that cannot happen however the execution goes on.
pub fn never_happen(design: &Design, graph: &JobGraph, sample: &Sample) -> Stuck {
    let takes = graph.locks.iter().flat_map(|lock| &lock.takes).copied();
    let mut held: FxHashSet<EventId> =
        takes.filter(|&take| sample.has(take) && !sample.has(return_of(graph, take))).collect();
    loop {
        let stuck = held_up(graph, sample, &held);
        let forgiven = under_ceilings(design, graph, &stuck, &held);
        if forgiven.is_empty() {
            return stuck;
        }
        forgiven.iter().for_each(|take| _ = held.remove(take));
    }
}

/// Lets all happen that can, as if no lock were taken any more.
fn held_up(graph: &JobGraph, sample: &Sample, held: &FxHashSet<EventId>) -> Stuck {
    let mut holders: IndexVec<LockId, usize> = index_vec![0; graph.locks.len()];
    held.iter().for_each(|&take| holders[lock_of(graph, take)] += 1);
    let mut missing: IndexVec<EventId, usize> =
        graph.events.indices().map(|event| graph.after.of(event).len()).collect();
    graph.quorums.keys().for_each(|&dispatch| missing[dispatch] += 1);
    let waiting = |lock: LockId| graph.locks[lock].takes.iter().filter(|&&take| !sample.has(take));
    for lock in graph.locks.indices().filter(|&lock| holders[lock] == graph.locks[lock].capacity) {
        waiting(lock).for_each(|&take| missing[take] += 1);
    }
    let mut votes = index_vec![0; graph.events.len()];
    let mut ready = missing.indices().filter(|&event| missing[event] == 0).collect_vec();
    while let Some(event) = ready.pop() {
        let mut freed = graph.before.of(event).to_vec();
        for &dispatch in graph.counted_by.get(&event).into_iter().flatten() {
            votes[dispatch] += 1;
            freed.extend((votes[dispatch] == graph.quorums[&dispatch].count).then_some(dispatch));
        }
        for &take in graph.returns.get(&event).into_iter().flatten().filter(|t| held.contains(t)) {
            let lock = lock_of(graph, take);
            if holders[lock] == graph.locks[lock].capacity {
                freed.extend(waiting(lock));
            }
            holders[lock] -= 1;
        }
        for later in freed {
            missing[later] -= 1;
            ready.extend((missing[later] == 0).then_some(later));
        }
    }
    missing.iter().map(|&missing| missing > 0).collect()
}

/// The held takes of the circular waits that the ceiling protocol would have prevented.
fn under_ceilings(
    design: &Design,
    graph: &JobGraph,
    stuck: &Stuck,
    held: &FxHashSet<EventId>,
) -> Vec<EventId> {
    let kept = held.iter().copied().filter(|&take| stuck[return_of(graph, take)]);
    let kept = kept.sorted().into_group_map_by(|&take| lock_of(graph, take));
    let is_next =
        |&&take: &&EventId| stuck[take] && graph.after.of(take).iter().all(|&cause| !stuck[cause]);
    let waits = kept.iter().flat_map(|(&lock, holders)| {
        let wanted = graph.locks[lock].takes.iter().filter(is_next);
        wanted.cartesian_product(holders).map(|(&wanted, &held)| Wait { wanted, held })
    });
    let circles = circular_parts(graph, &waits.collect_vec());
    let prevented = circles.into_iter().filter(|waits| is_under_ceiling(design, graph, waits));
    prevented.flatten().map(|wait| wait.held).collect()
}

/// The waits within each set of runs that all wait for each other. The first waits for no other.
pub fn circular_parts(graph: &JobGraph, waits: &[Wait]) -> Vec<Vec<Wait>> {
    let ends = |wait: &Wait| (run_of(graph, wait.wanted), run_of(graph, wait.held));
    let parts = kosaraju_scc(&DiGraphMap::<RunId, ()>::from_edges(waits.iter().map(ends)));
    let mut part_of = index_vec![0; graph.runs.len()];
    for (index, runs) in parts.iter().enumerate() {
        runs.iter().for_each(|&run| part_of[run] = index);
    }
    let mut inner = vec![Vec::new(); parts.len()];
    for wait in waits {
        let (waiter, holder) = ends(wait);
        if part_of[waiter] == part_of[holder] {
            inner[part_of[waiter]].push(*wait);
        }
    }
    inner.retain(|waits| !waits.is_empty());
    inner
}
