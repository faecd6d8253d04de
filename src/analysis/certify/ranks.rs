//! The rule of priority: while a leg is ready, no less urgent leg of its queue takes a step.

use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;

use super::bounds::Proved;
use super::demand::{locks_of, stays_in_queue};
use crate::analysis::execution::*;

pub struct Ranks<'a> {
    graph: &'a JobGraph,
    proved: &'a Proved,
    queues: IndexVec<QueueId, Locking>,
    holders: IndexVec<LegId, Option<Holders>>,
}

/// How the legs of one queue can block each other.
#[derive(Clone, Default)]
struct Locking {
    /// Whether a lock is shared with another queue, or held by a leg without priority.
    is_open: bool,
    /// Whether some legs keep the core from their first step on, and whether some do not.
    keeps_core: [bool; 2],
    /// For the legs that take locks: the earliest start, and the latest end of those up to it.
    takers: Vec<(Moment, Moment)>,
    /// Where there is no time, the releases of those legs.
    releases: Vec<Option<EventId>>,
}

/// Some legs of one queue, by what is true of them all.
#[derive(Clone, Copy)]
pub struct Holders {
    queue: QueueId,
    least_priority: i64,
    ready: Ready,
    can_block: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Ready {
    /// Before any step of this moment.
    By(Moment),
    With(EventId),
}

impl Holders {
    pub fn join(self, other: Self) -> Option<Self> {
        let ready = match (self.ready, other.ready) {
            (Ready::By(a), Ready::By(b)) => Ready::By(a.max(b)),
            (a, b) => (a == b).then_some(a)?,
        };
        (self.queue == other.queue).then_some(Self {
            queue: self.queue,
            least_priority: self.least_priority.min(other.least_priority),
            ready,
            can_block: self.can_block || other.can_block,
        })
    }
}

impl<'a> Ranks<'a> {
    pub fn new(graph: &'a JobGraph, proved: &'a Proved) -> Self {
        let mut queues = index_vec![Locking::default(); graph.queues.len()];
        let is_private = stays_in_queue(graph);
        for leg in &graph.legs {
            let is_core = |&lock: &LockId| matches!(graph.locks[lock].guards, Guarded::Queue(_));
            let (core, data): (Vec<_>, Vec<_>) = locks_of(graph, leg).partition(is_core);
            for &queue in &leg.queues {
                let queue = &mut queues[queue];
                queue.keeps_core[usize::from(core.is_empty())] |= leg.priority.is_some();
                queue.is_open |= leg.takes_locks && leg.priority.is_none();
                queue.is_open |= data.iter().any(|&lock| !is_private[lock]);
                if !data.is_empty() {
                    let (first, last) = (leg.steps.start, leg.steps.end - 1);
                    queue.takers.push((proved.earliest[first], proved.latest[last]));
                    queue.releases.push(
                        graph.after.of(first).iter().copied().find(|&it| graph.is_marker(it)),
                    );
                }
            }
        }
        for queue in &mut queues {
            queue.releases.dedup();
            queue.takers.sort_unstable();
            let mut last = Moment::default();
            for taker in &mut queue.takers {
                last = last.max(taker.1);
                taker.1 = last;
            }
        }
        let holders = index_vec![None; graph.legs.len()];
        let mut ranks = Self { graph, proved, queues, holders };
        ranks.find_holders();
        ranks
    }

    /// Looks at each leg after those that it waits for.
    fn find_holders(&mut self) {
        let graph = self.graph;
        let mut seen = index_vec![false; graph.legs.len()];
        let mut stack = graph.legs.indices().rev().map(|leg| (leg, false)).collect_vec();
        while let Some((leg, is_expanded)) = stack.pop() {
            if is_expanded {
                self.holders[leg] = self.as_holder(&graph.legs[leg]);
            } else if graph.legs[leg].priority.is_some() && !std::mem::replace(&mut seen[leg], true)
            {
                stack.push((leg, true));
                let causes = graph.after.of(graph.legs[leg].steps.start).iter();
                stack.extend(causes.filter_map(|&cause| Some((graph.leg_of(cause)?, false))));
            }
        }
    }

    /// The leg that ends with this event, if it has a priority and holds its core from a known point.
    pub fn holder(&self, end: EventId) -> Option<Holders> {
        let leg =
            self.graph.leg_of(end).filter(|&leg| self.graph.legs[leg].steps.end - 1 == end)?;
        self.holders[leg]
    }

    /// While a leg waits for a holder that is no less urgent, that one keeps others out for it.
    fn as_holder(&self, leg: &Leg) -> Option<Holders> {
        let graph = self.graph;
        let &[queue] = &leg.queues[..] else { return None };
        let least_priority = leg.priority?;
        let can_block = leg.takes_locks && each(&leg.steps).any(|it| graph.held_by(it).is_some());
        let through = |&cause: &EventId| {
            let latest = self.proved.latest_for(graph, cause, leg.steps.end - 1);
            let passed = match graph.instant_time(cause) {
                Some(_) => latest,
                None if latest.is_after_releases() => Moment::before(latest.time() + 1),
                None => Moment::after(latest.time()),
            };
            let stands_in = |it: &Holders| {
                it.queue == queue
                    && it.least_priority >= least_priority
                    && (can_block || !it.can_block)
            };
            let ready = match self.holder(cause).filter(stands_in).map(|it| it.ready) {
                Some(Ready::By(moment)) => Ready::By(moment.min(passed)),
                Some(ready) => ready,
                None if graph.is_timed() => Ready::By(passed),
                None => Ready::With(cause),
            };
            Some(Holders { queue, least_priority, ready, can_block })
        };
        let holders =
            graph.after.of(leg.steps.start).iter().map(through).reduce(|a, b| a?.join(b?))?;
        holders.filter(|_| self.queues[queue].keeps_core != [true; 2])
    }

    /// Whether the legs have all ended before the step.
    pub fn keep_out(&self, holders: Holders, step: EventId) -> bool {
        let graph = self.graph;
        let Some(leg) = graph.leg_of(step).map(|leg| &graph.legs[leg]) else { return false };
        let first = leg.steps.start;
        let is_below = leg.queues[..] == [holders.queue]
            && leg.priority.is_some_and(|own| own < holders.least_priority);
        let (is_later, is_unlocked) = match holders.ready {
            Ready::By(moment) => {
                let earliest = self.proved.earliest[first];
                (moment <= earliest, self.is_unlocked_at(holders.queue, earliest))
            }
            Ready::With(release) => {
                let queue = &self.queues[holders.queue];
                let is_first = queue.releases.iter().all(|&it| it == Some(release));
                (graph.after.of(first).contains(&release), is_first && !queue.is_open)
            }
        };
        is_below && is_later && (is_unlocked || !holders.can_block)
    }

    /// Then whoever blocks a leg from that moment on is at least as urgent.
    fn is_unlocked_at(&self, queue: QueueId, moment: Moment) -> bool {
        let Locking { is_open, takers, .. } = &self.queues[queue];
        let begun = &takers[..takers.partition_point(|taker| taker.0 < moment)];
        !is_open && begun.last().is_none_or(|taker| taker.1 < moment)
    }

    /// A leg has ended by the latest start of any that it keeps out.
    pub fn hurried(&self) -> Vec<(EventId, Moment)> {
        let (graph, Proved { earliest, latest, .. }) = (self.graph, self.proved);
        let ranked = graph.legs.iter().filter(|leg| leg.priority.is_some());
        let mut caps = Vec::new();
        for (queue, mut legs) in ranked.into_group_map_by(|leg| leg.queues[0]) {
            legs.sort_by_key(|leg| earliest[leg.steps.start]);
            let holders = legs.iter().filter_map(|leg| {
                let (end, holder) = (leg.steps.end - 1, self.holder(leg.steps.end - 1)?);
                let Ready::By(ready) = holder.ready else { return None };
                Some((ready, end, holder))
            });
            // For any that is kept out, and for those that start with no lock held.
            let mut starts = [Staircase::default(), Staircase::default()];
            for (ready, end, holder) in holders.sorted_by_key(|it| it.0).rev() {
                while let Some(leg) = legs.pop_if(|leg| earliest[leg.steps.start] >= ready) {
                    let is_unlocked = self.is_unlocked_at(queue, earliest[leg.steps.start]);
                    for starts in &mut starts[..=usize::from(is_unlocked)] {
                        starts.add(leg.priority.unwrap_or(i64::MAX), latest[leg.steps.start]);
                    }
                }
                caps.push((
                    end,
                    starts[usize::from(holder.can_block)].below(holder.least_priority),
                ));
            }
        }
        caps
    }
}

/// The first moment among the entries below each priority. Moments fall as priorities rise.
#[derive(Default)]
struct Staircase(BTreeMap<i64, Moment>);

impl Staircase {
    fn below(&self, priority: i64) -> Moment {
        self.0.range(..priority).next_back().map_or(Moment::NEVER, |step| *step.1)
    }

    fn add(&mut self, priority: i64, moment: Moment) {
        if self.0.range(..=priority).next_back().is_none_or(|step| moment < *step.1) {
            while let Some((&key, _)) = self.0.range(priority..).next().filter(|it| *it.1 >= moment)
            {
                self.0.remove(&key);
            }
            self.0.insert(priority, moment);
        }
    }
}
