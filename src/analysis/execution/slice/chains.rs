//! The events that a slice can do without, unless a question names them.
//!
//! An event that only the next one of its chain can tell of is contracted into that one, which then
//! waits for all that either waited for. Every execution of the slice is still one of what is left.
//! This is the reduction to relevant symbols of Mieścicki and Daszczuk, "Behavioral and real-time
//! verification of a pipeline in the COSMA environment".

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;

use crate::analysis::execution::graph::*;
use crate::analysis::execution::{Goal, priority};

pub struct Chains {
    /// The event that each can be contracted into.
    next: IndexVec<EventId, Option<EventId>>,
    /// Whether neither time, a priority nor a lock bears on the leg, so that it is only an order.
    is_plain: IndexVec<LegId, bool>,
}

impl Chains {
    pub fn new(graph: &JobGraph) -> Self {
        let returns_lock = |leg: &Leg| each(&leg.steps).any(|it| graph.returns.contains_key(&it));
        let is_plain = |leg: &Leg| !graph.is_timed() && !leg.takes_locks && !returns_lock(leg);
        let mut chains = Self {
            next: index_vec![None; graph.events.len()],
            is_plain: graph.legs.iter().map(is_plain).collect(),
        };
        priority::contested(graph).flatten().for_each(|leg| chains.is_plain[leg] = false);
        let only_effect = |event: EventId| {
            let is_watched = graph.counted_by.contains_key(&event)
                || graph.returns.contains_key(&event)
                || graph.gaps.contains_key(&event);
            graph.before.of(event).iter().copied().all_equal_value().ok().filter(|_| !is_watched)
        };
        for event in graph.events.indices().filter(|_| !graph.is_timed()) {
            let is_join = matches!(graph.kind(event), EventKind::Dispatch(_))
                && !graph.quorums.contains_key(&event);
            // Whatever comes as soon as it can would come too soon without its last cause.
            let next = only_effect(event).filter(|&next| chains.can_wait(graph, next));
            chains.next[event] = next.filter(|_| is_join || chains.can_wait(graph, event));
        }
        let users = graph.jobs.iter().filter_map(|job| job.pool).counts();
        let is_own = |pool: Option<PoolId>| pool.is_some_and(|pool| users[&pool] == 1);
        for (job, next) in graph.jobs.iter().tuple_windows() {
            let is_seam = job.leg == next.leg
                && only_effect(job.end()) == Some(next.start)
                && graph.after.of(next.start) == [job.end()]
                && [job.start, next.start].iter().all(|&it| only_effect(it) == Some(it + 1))
                && [job, next].iter().all(|it| graph.after.of(it.end()) == [it.start]);
            let is_one_time = job.pool == next.pool || is_own(job.pool) && is_own(next.pool);
            if is_seam && is_one_time {
                chains.next[job.end()] = Some(next.start);
                chains.next[next.start] = Some(next.end());
            }
        }
        chains
    }

    pub fn next(&self, event: EventId) -> Option<EventId> {
        self.next[event]
    }

    /// The leg of a step, if it has to be scheduled.
    pub fn leg_of(&self, graph: &JobGraph, event: EventId) -> Option<LegId> {
        graph.leg_of(event).filter(|&leg| !self.is_plain[leg])
    }

    /// The events that have to stay for the sake of a goal. A scheduled job keeps both its ends.
    pub fn anchors(&self, graph: &JobGraph, goal: &Goal) -> impl Iterator<Item = EventId> {
        let named = goal.done.iter().chain(&goal.pending).copied();
        named.filter(|&event| self.next[event].is_some()).flat_map(|event| {
            let is_end = matches!(graph.kind(event), EventKind::End(_));
            let twin =
                self.leg_of(graph, event).map(|_| if is_end { event + 1 } else { event - 1 });
            twin.into_iter().chain([event])
        })
    }

    fn can_wait(&self, graph: &JobGraph, event: EventId) -> bool {
        graph.leg_of(event).map_or(graph.is_chosen_freely(event), |leg| self.is_plain[leg])
    }
}
