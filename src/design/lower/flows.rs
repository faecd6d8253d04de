//! End-to-end flows, as chains of streams.

use super::builder::Builder;
use crate::design::{Flow, StreamId};
use crate::instance::{FlowId, FlowPath, FlowStep, Property};
use crate::syntax::ast::FlowKind;

/// How many chains of streams one path of a flow may fork into.
const MAX_CHAINS: usize = 256;

impl Builder<'_> {
    pub fn add_flows(&mut self) {
        for (id, flow) in self.instance.flows.iter_enumerated() {
            if !self.is_active(id) {
                continue;
            }
            let bound = self.duration(id, Property::Latency).map(|latency| latency.most);
            if flow.kind != FlowKind::EndToEnd {
                if bound.is_some() {
                    let topic = "Latency of flow specifications and their implementations";
                    self.notes.leave_out(topic, id);
                }
                continue;
            }
            let known = self.design.flows.len();
            for path in &flow.paths {
                if self.is_open(path) {
                    for streams in self.chains(id, path) {
                        self.design.flows.push(Flow { element: self.element(id), streams, bound });
                    }
                }
            }
            if self.design.flows.len() == known {
                self.notes.leave_out("End-to-end flows that no chain of streams carries", id);
            }
        }
    }

    /// Whether the flows that a path runs through exist in the current modes.
    pub fn is_open(&self, path: &FlowPath) -> bool {
        path.through.iter().all(|&flow| self.is_active(flow))
    }

    /// Each way to follow a path from thread to thread. Hops before its first stream and after
    /// its last, such as from a processor's port, are left out.
    fn chains(&mut self, flow: FlowId, path: &FlowPath) -> Vec<Vec<StreamId>> {
        let mut hops: Vec<Vec<StreamId>> = Vec::new();
        for step in &path.steps {
            let FlowStep::Connections(connections) = step else { continue };
            if !connections.iter().any(|&it| self.instance.is_connected(it, &self.modes)) {
                return Vec::new();
            }
            let streams = connections.iter().filter_map(|connection| self.streams.get(connection));
            let mut streams: Vec<StreamId> = streams.flatten().copied().collect();
            streams.sort_unstable();
            streams.dedup();
            if streams.is_empty() {
                self.notes
                    .leave_out("The parts of end-to-end flows that are outside threads", flow);
            } else {
                hops.push(streams);
            }
        }
        let Some((first, rest)) = hops.split_first() else { return Vec::new() };
        let mut chains: Vec<Vec<StreamId>> = first.iter().map(|&stream| vec![stream]).collect();
        for hop in rest {
            let mut longer = Vec::new();
            for mut chain in chains {
                let next = self.continuations(chain[chain.len() - 1], hop);
                let Some((&last, others)) = next.split_last() else { continue };
                if longer.len() + next.len() > MAX_CHAINS.max(first.len()) {
                    self.notes.leave_out("Some branches of end-to-end flows that fork often", flow);
                    break;
                }
                longer.extend(others.iter().map(|&other| [&chain[..], &[other]].concat()));
                chain.push(last);
                longer.push(chain);
            }
            chains = longer;
        }
        chains
    }

    /// The streams of a hop that leave the body that a stream reaches, else its thread.
    fn continuations(&self, stream: StreamId, hop: &[StreamId]) -> Vec<StreamId> {
        let design = &self.design;
        let reader = design.streams[stream].consumers[0];
        let producer = |next: StreamId| design.streams[next].producer;
        let mut next = hop.to_vec();
        next.retain(|&next| design.thread_of(producer(next)) == design.thread_of(reader));
        let same_body =
            |&next: &StreamId| design.tasks[producer(next)].body == design.tasks[reader].body;
        if next.iter().any(same_body) {
            next.retain(same_body);
        }
        next
    }
}
