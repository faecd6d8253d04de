//! A core that never idles has finished a leg once it has had time for all that can be in its way.
//!
//! Times here are *supply*: how long the windows of the queue have been open.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;

use super::bounds::Proved;
use crate::analysis::execution::*;

/// How many other legs may be looked at in all, for each leg and besides.
const EFFORT_PER_LEG: usize = 800;
const FREE_EFFORT: usize = 4_000_000;

/// The deadlines of so many of the next legs are tried as the start of a busy period.
const MAX_RIVALS: usize = 128;
const MAX_DEADLINES: usize = 3;

const ENDLESS: Picos = 16 * MAX_TIME;

pub struct Demand<'a> {
    graph: &'a JobGraph,
    /// By their earliest moments. Empty for a queue that does not have its core to itself.
    legs: IndexVec<QueueId, Vec<LegId>>,
    /// The latest end among the legs up to each one.
    lasts_until: IndexVec<QueueId, Vec<Moment>>,
    work: IndexVec<LegId, Picos>,
    /// Whether a lock can hold the leg up while its core is idle.
    can_stall: IndexVec<LegId, bool>,
    /// Whether each leg of the queue holds its core from start to end, and no other lock.
    is_unbroken: IndexVec<QueueId, bool>,
    effort: usize,
}

impl<'a> Demand<'a> {
    pub fn new(graph: &'a JobGraph, proved: &Proved) -> Self {
        let mut legs = index_vec![Vec::new(); graph.queues.len()];
        let mut is_leaky = index_vec![false; graph.queues.len()];
        let is_private = stays_in_queue(graph);
        for (id, leg) in graph.legs.iter_enumerated() {
            let leaks = locks_of(graph, leg).any(|lock| !is_private[lock]);
            for &queue in &leg.queues {
                legs[queue].push(id);
                is_leaky[queue] |= leaks;
            }
        }
        legs.iter_mut()
            .for_each(|it| it.sort_by_key(|&it| proved.earliest[graph.legs[it].steps.start]));
        for sharing in
            graph.queues.indices().into_group_map_by(|&it| graph.queues[it].core).values()
        {
            for (&a, &b) in sharing.iter().cartesian_product(sharing).filter(|(a, b)| a != b) {
                if can_overlap(graph.windows_of(a), graph.windows_of(b)) {
                    legs[a].clear();
                }
            }
        }
        let work = |leg: &Leg| {
            let pools = each(&leg.jobs).map(|job| graph.jobs[job].pool).dedup();
            pools.fold(0, |sum, pool| plus(sum, pool.map_or(ENDLESS, |pool| graph.pools[pool])))
        };
        let holds_core = |&leg: &LegId| {
            let lock = locks_of(graph, &graph.legs[leg]).exactly_one();
            lock.is_ok_and(|lock| matches!(graph.locks[lock].guards, Guarded::Queue(_)))
        };
        let mut demand = Self {
            graph,
            is_unbroken: legs.iter().map(|legs| legs.iter().all(holds_core)).collect(),
            lasts_until: IndexVec::new(),
            legs,
            work: graph.legs.iter().map(work).collect(),
            can_stall: graph
                .legs
                .iter()
                .map(|it| it.takes_locks && is_leaky[it.queues[0]])
                .collect(),
            effort: FREE_EFFORT + EFFORT_PER_LEG * graph.legs.len(),
        };
        demand.note_ends(proved);
        demand
    }

    /// Where all work is there from its earliest moment on, a leg ends with its busy period. The
    /// periods are built from the most urgent level down.
    pub fn bound_busy_periods(&mut self, proved: &mut Proved) {
        let graph = self.graph;
        for (queue, legs) in self.legs.iter_enumerated() {
            let Some(has_levels) = self.is_prompt(proved, legs) else {
                self.bound_groups(proved, queue);
                continue;
            };
            let level = |&leg: &LegId| Reverse(graph.legs[leg].priority.filter(|_| has_levels));
            let mut busy = BusyPeriods::default();
            for (_, legs) in &legs.iter().copied().sorted_by_key(level).chunk_by(level) {
                let arrivals = legs.map(|leg| (leg, proved.earliest[graph.legs[leg].steps.start]));
                let arrivals = arrivals.collect_vec();
                for &(leg, moment) in &arrivals {
                    busy.add(
                        self.supply(queue, moment),
                        self.work_from(proved, queue, leg, moment),
                    );
                }
                for (leg, moment) in arrivals {
                    let end = busy.end_of(self.supply(queue, moment));
                    let is_whole = self.work_from(proved, queue, leg, moment) == self.work[leg];
                    self.cap_ends(proved, (queue, leg), moment, end, is_whole);
                }
            }
        }
        self.note_ends(proved);
    }

    /// From when all of a group have their input, the core works for nobody else until they are done.
    fn bound_groups(&self, proved: &mut Proved, queue: QueueId) {
        let (graph, mut group) = (self.graph, Vec::new());
        let (mut all_ready, mut work) = (Moment::default(), 0);
        let mut legs = self.legs[queue].iter().copied().peekable();
        while let Some(id) = legs.next_if(|&it| !self.can_stall[it]) {
            let leg = &graph.legs[id];
            for &cause in graph.after.of(leg.steps.start) {
                let feeder = graph.leg_of(cause).map(|it| &graph.legs[it]);
                all_ready = all_ready.max(match feeder {
                    // The group stays open until it holds this one too.
                    Some(it) if it.queues[..] == [queue] && leg.queues.len() == 1 => {
                        proved.earliest[it.steps.start]
                    }
                    _ => proved.latest_for(graph, cause, leg.steps.start),
                });
            }
            all_ready = all_ready.max(proved.earliest[leg.steps.start]);
            group.push(id);
            work = plus(work, self.work[id]);
            let end = plus(self.supply(queue, all_ready), work);
            let next = legs.peek().map(|&it| proved.earliest[graph.legs[it].steps.start]);
            if all_ready != Moment::NEVER && next.is_none_or(|it| self.supply(queue, it) > end) {
                group
                    .drain(..)
                    .for_each(|it| self.cap_ends(proved, (queue, it), all_ready, end, false));
                (all_ready, work) = (Moment::default(), 0);
            }
        }
    }

    pub fn bound_ends(&mut self, proved: &mut Proved, id: LegId) {
        let (queue, work) = (self.graph.legs[id].queues[0], self.work[id]);
        let contested = if self.is_unbroken[queue] { work.min(1) } else { work };
        for ready in self.moments_ready(proved, id) {
            if let Some(end) = self.finish(proved, (id, ready), contested) {
                self.cap_ends(proved, (queue, id), ready, plus(end, work - contested), true);
            }
        }
    }

    /// A leg that has had the least time there is has started before it.
    pub fn bound_start(&mut self, proved: &mut Proved, id: LegId) {
        let leg = &self.graph.legs[id];
        for ready in self.moments_ready(proved, id) {
            let end = self.finish(proved, (id, ready), 1);
            if let Some(time) = end.and_then(|end| self.time_of(leg.queues[0], end)) {
                proved.cap(self.graph.jobs[leg.jobs.start].start, Moment::after(time - 1));
            }
        }
    }

    /// Moments at which a leg is ready, unless it has ended: the first that is sure, and some at
    /// which the deadline of another takes work out of its way.
    fn moments_ready(&self, proved: &Proved, id: LegId) -> Vec<Moment> {
        let (graph, queue) = (self.graph, self.graph.legs[id].queues[0]);
        let first = proved.enabled_by(graph, graph.legs[id].steps.start);
        let latest = |it: LegId| proved.latest[graph.legs[it].steps.end - 1];
        let alive = self.lasts_until[queue].partition_point(|&it| it <= first);
        let rivals = self.legs[queue][alive..].iter().take(self.effort.min(MAX_RIVALS));
        let rivals =
            rivals.take_while(|&&it| proved.earliest[graph.legs[it].steps.start] < latest(id));
        let ends = rivals.filter(|&&it| self.work[it] > 0).map(|&it| latest(it));
        let later =
            ends.filter(|&it| first < it && it < latest(id)).unique().k_smallest(MAX_DEADLINES);
        [first].into_iter().chain(later).collect()
    }

    /// Whether each leg waits, from its earliest moment on, only for others of these; and if so,
    /// whether priorities alone decide which runs and none waits for a less urgent one.
    fn is_prompt(&self, proved: &Proved, legs: &[LegId]) -> Option<bool> {
        let graph = self.graph;
        let mut has_levels = true;
        for &id in legs {
            let (leg, first) = (&graph.legs[id], graph.legs[id].steps.start);
            (!self.can_stall[id]).then_some(())?;
            has_levels &= leg.priority.is_some() && !leg.takes_locks;
            let mut causes = graph.after.of(first).to_vec();
            while let Some(cause) = causes.pop() {
                let latest = proved.latest_for(graph, cause, first);
                match (graph.leg_of(cause).map(|it| &graph.legs[it]), graph.kind(cause)) {
                    _ if latest < proved.earliest[first] => {}
                    (_, EventKind::Instant(_)) if latest == proved.earliest[first] => {}
                    (Some(other), _) if other.queues == leg.queues && leg.queues.len() == 1 => {
                        has_levels &= other.priority >= leg.priority;
                    }
                    (_, EventKind::Dispatch(_)) if !graph.quorums.contains_key(&cause) => {
                        causes.extend(graph.after.of(cause));
                    }
                    _ => return None,
                }
            }
        }
        Some(has_levels)
    }

    /// The supply by which a leg has had `work`. Each other leg is put as near to its last moment
    /// of readiness as it can come, which is worst whenever the busy period began.
    fn finish(
        &mut self,
        proved: &Proved,
        (id, ready): (LegId, Moment),
        work: Picos,
    ) -> Option<Picos> {
        let (graph, leg) = (self.graph, &self.graph.legs[id]);
        let queue = leg.queues[0];
        // A leg that needs no time ends before the releases of its instant.
        let is_in_time = !ready.is_after_releases() && graph.is_open(queue, ready);
        let (legs, lasts_until) = (&self.legs[queue], &self.lasts_until[queue]);
        if self.can_stall[id] || ready == Moment::NEVER || legs.is_empty() || self.effort == 0 {
            return None;
        }
        let earliest = |it: LegId| proved.earliest[graph.legs[it].steps.start];
        let latest = |it: LegId| proved.latest[graph.legs[it].steps.end - 1];
        let run = |it: LegId| graph.jobs[graph.legs[it].jobs.start].run;
        let can_block = |leg: &Leg| leg.takes_locks && !self.is_unbroken[queue];
        let level = leg.priority.filter(|_| !can_block(leg));
        let is_outranked = |it: LegId| graph.legs[it].priority.is_some_and(|own| Some(own) < level);
        let competes = |it: LegId| {
            it != id && !is_outranked(it) && !(graph.same_body(it, id) && run(it) > run(id))
        };
        let arrives_by = |it: LegId| {
            let other = &graph.legs[it];
            let can_idle = level.is_some() && (other.priority.is_none() || can_block(other));
            match can_idle || self.can_stall[it] {
                true => latest(it),
                false => proved.enabled_by(graph, other.steps.start),
            }
        };
        let alive_at = |moment: Moment| &legs[lasts_until.partition_point(|&it| it < moment)..];
        let begun = alive_at(ready).iter().copied().take_while(|&it| earliest(it) <= ready);
        let oldest = begun.filter(|&it| competes(it) && latest(it) >= ready).map(earliest).next();
        let (arrival, mut seen) = (self.supply(queue, ready), 0);
        let since = |origin: Moment| {
            let rivals = alive_at(origin);
            let (early, late) =
                rivals.split_at(rivals.partition_point(|&it| earliest(it) <= ready));
            let counts = |it: &&LegId| competes(**it) && latest(**it) >= origin;
            let load = |&it: &LegId| {
                let from = earliest(it).max(origin);
                let moment = arrives_by(it).min(ready).max(from);
                (self.supply(queue, moment), self.work_from(proved, queue, it, from))
            };
            // Where nothing is preempted, a busy period begins with the rest of one outranked leg.
            let holders = early.iter().filter(|&&it| is_outranked(it) && latest(it) >= origin);
            let held = holders.map(|&it| self.work[it]).max().filter(|_| self.is_unbroken[queue]);
            let work = plus(work, held.unwrap_or(0));
            let backlog = early.iter().filter(counts).map(load).chain([(arrival, work)]).sorted();
            let mut end = backlog.fold(0, |end, (at, work)| plus(at.max(end), work));
            seen += early.len();
            for other in late {
                let at = self.supply(queue, earliest(*other));
                if (at >= end && (at > arrival || is_in_time))
                    || earliest(*other) > latest(id)
                    || end == ENDLESS
                {
                    break;
                }
                seen += 1;
                end = plus(end, Some(&other).filter(|it| counts(it)).map_or(0, |it| load(it).1));
            }
            end
        };
        let end = oldest.into_iter().chain([ready]).dedup().map(since).min();
        self.effort = self.effort.saturating_sub(seen);
        end
    }

    /// The last job is over by `end`. If all the leg's work was counted, each earlier one is over
    /// sooner by the time that only later ones can use.
    fn cap_ends(
        &self,
        proved: &mut Proved,
        (queue, id): (QueueId, LegId),
        ready: Moment,
        mut end: Picos,
        is_whole: bool,
    ) {
        let (graph, arrival) = (self.graph, self.supply(queue, ready));
        let first_chance = graph.windows_of(queue).map_or(ready, |it| it.next_open(ready));
        let mut later_pool = None;
        for job in each(&graph.legs[id].jobs).rev().map(|job| graph.jobs[job]) {
            if end == ENDLESS {
                return;
            }
            let own_time = later_pool.filter(|&pool| is_whole && Some(pool) != job.pool);
            end -= own_time.map_or(0, |pool| graph.pools[pool]);
            later_pool = job.pool;
            let moment = match end <= arrival {
                true => Some(first_chance),
                false => self.time_of(queue, end).map(Moment::before),
            };
            proved.cap(job.end(), moment.unwrap_or(Moment::NEVER));
        }
    }

    /// The most that a leg can run from a moment on.
    fn work_from(&self, proved: &Proved, queue: QueueId, leg: LegId, moment: Moment) -> Picos {
        let end = proved.latest[self.graph.legs[leg].steps.end - 1];
        let room = self.supply(queue, end) - self.supply(queue, moment);
        if end == Moment::NEVER { self.work[leg] } else { self.work[leg].min(room.max(0)) }
    }

    fn supply(&self, queue: QueueId, moment: Moment) -> Picos {
        let time = moment.time().min(ENDLESS);
        self.graph.windows_of(queue).map_or(time, |windows| windows.supply(time))
    }

    fn time_of(&self, queue: QueueId, supply: Picos) -> Option<Picos> {
        let supply = Some(supply).filter(|&supply| supply < ENDLESS)?;
        self.graph.windows_of(queue).map_or(Some(supply), |windows| windows.time_of(supply))
    }

    fn note_ends(&mut self, proved: &Proved) {
        let running_latest = |legs: &Vec<LegId>| {
            let mut last = Moment::default();
            let until = |&leg: &LegId| {
                last = last.max(proved.latest[self.graph.legs[leg].steps.end - 1]);
                last
            };
            legs.iter().map(until).collect()
        };
        self.lasts_until = self.legs.iter().map(running_latest).collect();
    }
}

/// From the start of each to its end. Work that arrives just as one ends begins another.
#[derive(Default)]
struct BusyPeriods(BTreeMap<Picos, Picos>);

impl BusyPeriods {
    fn add(&mut self, at: Picos, work: Picos) {
        let around =
            self.0.range(..=at).next_back().filter(|(start, end)| at == **start || at < **end);
        let (start, mut end) = around.map_or((at, at), |(&start, &end)| (start, end));
        end = plus(end, work);
        while let Some((&next, &its_end)) =
            self.0.range(start + 1..).next().filter(|it| *it.0 < end)
        {
            end = plus(end, if its_end == ENDLESS { ENDLESS } else { its_end - next });
            self.0.remove(&next);
        }
        self.0.insert(start, end);
    }

    fn end_of(&self, at: Picos) -> Picos {
        self.0.range(..=at).next_back().map_or(ENDLESS, |period| *period.1)
    }
}

fn plus(a: Picos, b: Picos) -> Picos {
    a.saturating_add(b).min(ENDLESS)
}

fn can_overlap(first: Option<&Windows>, second: Option<&Windows>) -> bool {
    let (Some(a), Some(b)) = (first, second) else { return true };
    let mut pairs = a.open.iter().cartesian_product(&b.open);
    a.cycle != b.cycle || pairs.any(|(x, y)| x.0.max(y.0) < x.1.min(y.1))
}

pub fn locks_of<'a>(graph: &'a JobGraph, leg: &Leg) -> impl Iterator<Item = LockId> + use<'a> {
    let steps = each(&leg.steps).take(if leg.takes_locks { usize::MAX } else { 0 });
    steps.filter_map(|step| match graph.kind(step) {
        EventKind::Take { lock, .. } => Some(lock),
        _ => None,
    })
}

/// Whether whoever holds a lock is an unfinished leg of the one queue in which it is taken.
pub fn stays_in_queue(graph: &JobGraph) -> IndexVec<LockId, bool> {
    let queue_of = |&take: &EventId| {
        let (leg, EventKind::Take { until, .. }) = (graph.leg_of(take)?, graph.kind(take)) else {
            return None;
        };
        let queue = graph.legs[leg].queues.iter().exactly_one().ok()?;
        (graph.leg_of(until) == Some(leg)).then_some(queue)
    };
    let is_private = |lock: &Lock| {
        lock.takes.iter().map(queue_of).dedup().exactly_one().is_ok_and(|queue| queue.is_some())
    };
    graph.locks.iter().map(is_private).collect()
}
