//! The order that every execution keeps, as far as rules, priorities and bounds show it.

use super::adjacency::Adjacency;
use super::bounds::Bounds;
use super::dag::Dag;
use super::graph::{EventId, EventKind, JobGraph, LegId};
use super::priority;
use super::stuck::Stuck;

/// A graph of the events, and of further nodes that stand for levels of priority. A cycle means
/// that there is no execution at all.
pub fn derive(graph: &JobGraph, bounds: &Bounds) -> Result<Dag, Stuck> {
    let (mut nodes, mut edges) = (graph.events.len(), graph.implied.clone());
    priority::add_edges(graph, bounds, &mut nodes, &mut edges);
    if graph.is_timed() {
        add_time_edges(graph, bounds, &mut edges);
    }
    in_time_order(graph, Adjacency::new(nodes, graph.before.all().chain(edges.iter().copied())))
}

pub fn in_time_order(graph: &JobGraph, successors: Adjacency) -> Result<Dag, Stuck> {
    Dag::new(successors, |node| match graph.events.get(node).map(|event| event.kind) {
        Some(EventKind::Instant(time) | EventKind::Boundary(time)) => time,
        _ => i64::MIN,
    })
}

/// Puts each event between the instants of its clock, and slow messages before their markers.
fn add_time_edges(graph: &JobGraph, bounds: &Bounds, edges: &mut Vec<(EventId, EventId)>) {
    for (id, event) in graph.events.iter_enumerated().filter(|&(id, _)| !graph.is_marker(id)) {
        let Some(clock) = event.clock else { continue };
        let inherits = |others: &[EventId], bound: &index_vec::IndexVec<EventId, _>| {
            let same = |&other: &EventId| {
                graph.events[other].clock == Some(clock) && bound[other] == bound[id]
            };
            others.iter().any(same)
        };
        if !inherits(graph.after.of(id), &bounds.earliest) {
            edges.extend(graph.instant_by(clock, bounds.earliest[id]).map(|instant| (instant, id)));
        }
        if !inherits(graph.before.of(id), &bounds.latest) {
            edges.extend(graph.instant_from(clock, bounds.latest[id]).map(|instant| (id, instant)));
        }
        for gap in graph.gaps_from(id) {
            edges.extend(graph.marker_for(gap, bounds.latest[id]).map(|marker| (gap.to, marker)));
        }
    }
}

/// Whether every order of the events that [`derive`] allows can happen, as far as one event before
/// another goes. The runs that lead to the one can then go one at a time, most urgent first.
pub fn is_exact(graph: &JobGraph) -> bool {
    let sends_early = graph.events.iter().any(|event| matches!(event.kind, EventKind::Send(_)));
    let is_plain = |leg: LegId| {
        let (steps, run) =
            (&graph.legs[leg].steps, &graph.runs[graph.jobs[graph.legs[leg].jobs.start].run]);
        let only_released = graph.after.of(steps.start) == [run.release]
            && matches!(graph.kind(run.release), EventKind::Instant(_) | EventKind::Release(_));
        let locks_data = graph.takes_held(&graph.legs[leg]);
        only_released && !sends_early && !locks_data && run.end == steps.end - 1
    };
    !graph.is_timed()
        && graph.quorums.is_empty()
        && (graph.locks.is_empty() || !sends_early)
        && priority::contested(graph).flatten().all(is_plain)
}
