//! What frames say about the times on each clock. The boundaries imply these edges, but only an
//! edge on its own clock bounds an event.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::Builder;
use crate::analysis::execution::adjacency::Adjacency;
use crate::analysis::execution::graph::*;
use crate::analysis::execution::moment::Picos;
use crate::analysis::execution::pace::Drive;
use crate::design::ClockId;

impl Builder<'_> {
    /// Puts arrivals, and what other clocks wait for, before the releases of later frames.
    pub(super) fn bound_by_frames(&mut self) {
        let (graph, first_releases) = (&self.graph, self.first_releases());
        let is_arrival = |it: &(EventId, Picos)| matches!(graph.kind(it.0), EventKind::Arrive(_));
        let arrivals = self.settling.iter().copied().filter(is_arrival);
        let edges = arrivals.chain(self.awaited_across_clocks()).filter_map(|(event, time)| {
            let releases = &first_releases[graph.events[event].clock?];
            let behind = releases.get(releases.partition_point(|&(start, _)| start < time))?;
            Some((event, behind.1))
        });
        let edges: Vec<_> = edges.collect();
        self.limits.extend(edges);
    }

    /// The events that one on another clock waits for, each with the first boundary behind it.
    fn awaited_across_clocks(&self) -> Vec<(EventId, Picos)> {
        let graph = &self.graph;
        let crosses = |&&(from, to): &&(EventId, EventId)| {
            let clocks = graph.events[from].clock.zip(graph.events[to].clock);
            clocks.is_some_and(|(from, to)| from != to)
        };
        let mut awaited = self.waits.iter().filter(crosses).map(|edge| edge.0).peekable();
        if graph.boundaries.is_empty() || awaited.peek().is_none() {
            return Vec::new();
        }
        let edges = self.waits.iter().chain(&self.limits).map(|&(from, to)| (to, from));
        let causes = Adjacency::new(graph.events.len(), edges);
        let mut over_by: IndexVec<EventId, _> = index_vec![None; graph.events.len()];
        for &(time, boundary) in &graph.boundaries {
            let mut open = vec![boundary];
            while let Some(event) = open.pop() {
                if over_by[event].is_none() {
                    over_by[event] = Some(time);
                    open.extend(causes.of(event));
                }
            }
        }
        awaited.filter_map(|event| Some((event, over_by[event]?))).collect()
    }

    /// For each clock, the instants that first release a run of a frame that starts so late.
    fn first_releases(&self) -> IndexVec<ClockId, Vec<(Picos, EventId)>> {
        let graph = &self.graph;
        let mut starts = FxHashMap::<EventId, Picos>::default();
        for run in graph.runs.iter().filter(|run| {
            self.is_punctual() && self.paces.bodies[run.body].drive == Drive::Periodic
        }) {
            let start = starts.entry(run.release).or_default();
            *start = run.frame.start.max(*start);
        }
        let of_clock = |instants: &Vec<(Picos, EventId)>| {
            let mut latest = -1;
            let releases =
                instants.iter().filter_map(|&(_, instant)| Some((*starts.get(&instant)?, instant)));
            let is_later = |&(start, _): &(Picos, EventId)| {
                let before = latest;
                latest = start.max(latest);
                start > before
            };
            releases.filter(is_later).collect()
        };
        graph.instants.iter().map(of_clock).collect()
    }
}
