//! Trigger cycles that nothing enters.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::builder::Builder;
use crate::design::{BodyId, Design, Protocol, Stream};

impl Builder<'_> {
    /// Lets the threads of such a cycle be released at any moment, since no message starts them.
    pub fn release_unentered_cycles(&mut self) {
        let design = &self.design;
        let triggers = design.streams.iter().filter(|stream| stream.triggers);
        let graph = DiGraph::<(), ()>::from_edges(
            triggers
                .map(|stream| ends(design, stream).map(BodyId::raw).into())
                .collect::<Vec<(u32, u32)>>(),
        );
        let groups = kosaraju_scc(&graph);
        let mut group_of = vec![0; graph.node_count()];
        for (group, members) in groups.iter().enumerate() {
            members.iter().for_each(|member| group_of[member.index()] = group);
        }
        let is_entered = |member: &NodeIndex| {
            let body = BodyId::new(member.index());
            let thread = &design.threads[design.bodies[body].thread];
            let mut senders = graph.neighbors_directed(*member, petgraph::Incoming);
            thread.protocol == Protocol::Hybrid && thread.bodies[0] == body
                || senders.any(|sender| group_of[sender.index()] != group_of[member.index()])
        };
        let entered: Vec<bool> =
            groups.iter().map(|members| members.iter().any(is_entered)).collect();
        for id in self.design.streams.indices() {
            let [_, reader] = ends(&self.design, &self.design.streams[id]);
            if self.design.streams[id].triggers && !entered[group_of[reader.index()]] {
                self.design.streams[id].triggers = false;
                let topic =
                    "A thread in a trigger cycle that nothing enters is released at any moment";
                self.notes.assume(topic, self.components[self.design.bodies[reader].thread]);
            }
        }
    }
}

fn ends(design: &Design, stream: &Stream) -> [BodyId; 2] {
    [stream.producer, stream.consumers[0]].map(|task| design.tasks[task].body)
}
