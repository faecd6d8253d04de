//! The order that priorities give: a leg that is surely ready when another can first run, and
//! outranks it, ends before that one takes a step.

use std::cmp::Reverse;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bounds::Bounds;
use super::graph::*;
use super::moment::Moment;

/// The legs of one queue at one instant, from the most urgent down.
type Contest = Vec<Entry>;

#[derive(Clone, Copy)]
struct Entry {
    priority: i64,
    leg: LegId,
    /// From the instant until it ends, it or a leg that is no less urgent is ready.
    holds: bool,
    /// It takes no step before the instant.
    yields: bool,
}

/// Adds the edges, through one new node for each level so that their number stays linear.
pub fn add_edges(
    graph: &JobGraph,
    bounds: &Bounds,
    nodes: &mut usize,
    edges: &mut Vec<(EventId, EventId)>,
) {
    for_each_contest(graph, bounds, |contest| {
        let mut above = None;
        for level in contest.chunk_by(|a, b| a.priority == b.priority) {
            let steps = |entry: &Entry| &graph.legs[entry.leg].steps;
            for entry in level.iter().filter(|entry| entry.yields) {
                edges.extend(above.into_iter().cartesian_product(graph.first_steps(entry.leg)));
            }
            if level.iter().any(|entry| entry.holds) {
                let hub = EventId::new(*nodes);
                *nodes += 1;
                let ends =
                    level.iter().filter(|entry| entry.holds).map(|entry| steps(entry).end - 1);
                edges.extend(ends.chain(above).map(|from| (from, hub)));
                above = Some(hub);
            }
        }
    });
}

/// A leg must end in time for those that yield to it. Tells whether that changed any bound.
pub fn hurry_the_urgent(graph: &JobGraph, bounds: &mut Bounds) -> bool {
    let mut caps = Vec::new();
    for_each_contest(graph, bounds, |contest| {
        let mut below = Moment::NEVER;
        for level in contest.chunk_by(|a, b| a.priority == b.priority).rev() {
            let ends = level
                .iter()
                .filter(|entry| entry.holds)
                .map(|entry| graph.legs[entry.leg].steps.end - 1);
            caps.extend(ends.filter(|&end| below < bounds.latest[end]).map(|end| (end, below)));
            let starts = level
                .iter()
                .filter(|entry| entry.yields)
                .map(|entry| graph.legs[entry.leg].steps.start);
            below = starts.map(|start| bounds.latest[start]).fold(below, Moment::min);
        }
    });
    caps.iter().for_each(|&(end, moment)| bounds.cap(end, moment));
    !caps.is_empty()
}

/// The legs of each queue in which some outrank others.
pub fn contested(graph: &JobGraph) -> impl Iterator<Item = Vec<LegId>> + '_ {
    let mut queues: IndexVec<QueueId, Vec<LegId>> = index_vec![Vec::new(); graph.queues.len()];
    for (id, leg) in graph.legs.iter_enumerated().filter(|(_, leg)| leg.priority.is_some()) {
        queues[leg.queues[0]].push(id);
    }
    queues.into_iter().filter(|legs| !legs.iter().map(|&leg| graph.legs[leg].priority).all_equal())
}

fn for_each_contest(graph: &JobGraph, bounds: &Bounds, mut visit: impl FnMut(&Contest)) {
    let private = graph.private_locks();
    let unranked_holders: Vec<QueueId> = (graph.legs.iter())
        .filter(|leg| leg.takes_locks && leg.priority.is_none())
        .flat_map(|leg| leg.queues.iter().copied())
        .unique()
        .collect();
    for legs in contested(graph) {
        let first = |leg: LegId| graph.legs[leg].steps.start;
        // Waiting for a core that is not preempted lets nobody else start.
        let data_locks = |leg: LegId| {
            each(&graph.legs[leg].steps).filter_map(|step| match graph.kind(step) {
                EventKind::Take { lock, .. }
                    if !matches!(graph.locks[lock].guards, Guarded::Queue(_)) =>
                {
                    Some(lock)
                }
                _ => None,
            })
        };
        let can_block =
            |leg: LegId| graph.legs[leg].takes_locks && data_locks(leg).next().is_some();
        let closed = !unranked_holders.contains(&graph.legs[legs[0]].queues[0])
            && legs.iter().all(|&leg| !can_block(leg) || data_locks(leg).all(|lock| private[lock]));
        let anchor = |leg: LegId| match graph.is_timed() {
            true => graph.instant_by(graph.clock_of(leg), bounds.earliest[first(leg)]),
            false => {
                graph.after.of(first(leg)).iter().copied().find(|&cause| graph.is_marker(cause))
            }
        };
        let anchored = legs.iter().map(|&leg| (anchor(leg), leg));
        let anchored = anchored
            .sorted_by_key(|&(anchor, leg)| (bounds.earliest[first(leg)], anchor))
            .collect_vec();
        let holders = legs.iter().filter(|&&leg| can_block(leg)).count();
        let mut earlier: Vec<LegId> = Vec::new();
        for group in anchored.chunk_by(|a, b| a.0 == b.0) {
            let Some(instant) = group[0].0 else {
                // They can come before the first instant, and hold a lock then.
                earlier.extend(group.iter().map(|&(_, leg)| leg));
                continue;
            };
            let now = bounds.earliest[instant];
            earlier.retain(|&leg| {
                graph.is_timed() && bounds.latest[graph.legs[leg].steps.end - 1] >= now
            });
            // If no lock can be held yet, whoever blocks a leg is at least as urgent and ready.
            let unlocked = closed
                && match graph.is_timed() {
                    true => !earlier.iter().any(|&leg| can_block(leg)),
                    false => group.iter().filter(|&&(_, leg)| can_block(leg)).count() == holders,
                };
            let passed = |cause: EventId| {
                let by_time =
                    graph.is_timed() && graph.events[cause].clock == graph.events[instant].clock;
                cause == instant || (by_time && bounds.latest[cause] < now)
            };
            let present = group.iter().map(|&(_, leg)| leg).chain(earlier.iter().copied());
            let unblocked = present.filter(|&leg| unlocked || !can_block(leg));
            let holding = holding(graph, unblocked, passed, can_block);
            let entry = |leg: LegId, yields| Entry {
                priority: graph.legs[leg].priority.unwrap_or(0),
                leg,
                holds: holding.contains(&leg),
                yields,
            };
            let entries = group.iter().map(|&(_, leg)| entry(leg, true));
            let entries = entries.chain(earlier.iter().map(|&leg| entry(leg, false)));
            visit(&entries.sorted_by_key(|entry| Reverse(entry.priority)).collect());
            earlier.extend(group.iter().map(|&(_, leg)| leg));
        }
    }
}

/// The legs that wait only for what has passed, or for such legs that are no less urgent.
fn holding(
    graph: &JobGraph,
    legs: impl Iterator<Item = LegId>,
    passed: impl Fn(EventId) -> bool,
    can_block: impl Fn(LegId) -> bool,
) -> FxHashSet<LegId> {
    let awaited = |leg: LegId| {
        graph.after.of(graph.legs[leg].steps.start).iter().filter(|&&cause| !passed(cause))
    };
    let mut missing: FxHashMap<LegId, usize> =
        legs.map(|leg| (leg, awaited(leg).count())).collect();
    let mut found =
        missing.iter().filter(|entry| *entry.1 == 0).map(|entry| *entry.0).collect_vec();
    let mut holding = FxHashSet::default();
    while let Some(leg) = found.pop() {
        holding.insert(leg);
        let end = graph.legs[leg].steps.end - 1;
        for &step in graph.before.of(end).iter().filter(|_| !passed(end)) {
            let Some(next) =
                graph.leg_of(step).filter(|&next| graph.legs[next].steps.start == step)
            else {
                continue;
            };
            let inherits = graph.legs[next].priority <= graph.legs[leg].priority
                && (can_block(next) || !can_block(leg));
            if let Some(missing) = missing.get_mut(&next).filter(|_| inherits) {
                *missing -= 1;
                found.extend((*missing == 0).then_some(next));
            }
        }
    }
    holding
}
