//! Replays an execution against the rules of a job graph. It makes no choices, and uses neither
//! bounds nor anything else of the search.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::*;
use super::moment::{Moment, Picos};
use super::trace::{Spell, Step, Trace};
use crate::design::{ClockId, CoreId};

#[cfg(test)]
mod tests;

/// The rule that an execution breaks.
pub type Violation = &'static str;

/// Checks that the steps, which are some of the trace's, begin an execution.
pub fn validate<'a>(
    graph: &JobGraph,
    trace: &Trace,
    steps: impl IntoIterator<Item = &'a Step>,
) -> Result<(), Violation> {
    let mut replay = Replay {
        graph,
        happened: index_vec![false; graph.events.len()],
        awaited: graph.events.indices().map(|event| graph.after.of(event).len() as u32).collect(),
        clocks: index_vec![Clock::default(); graph.instants.len()],
        cores: index_vec![Core::default(); graph.core_count],
        legs: index_vec![LegState::default(); graph.legs.len()],
        used: index_vec![0; graph.pools.len()],
        holders: index_vec![0; graph.locks.len()],
        not_until: FxHashMap::default(),
        owed_to_marker: FxHashMap::default(),
    };
    for step in steps {
        replay.pass_time(trace, step)?;
        replay.check(step)?;
        replay.apply(step);
    }
    Ok(())
}

fn require(holds: bool, violation: Violation) -> Result<(), Violation> {
    holds.then_some(()).ok_or(violation)
}

struct Replay<'a> {
    graph: &'a JobGraph,
    happened: IndexVec<EventId, bool>,
    awaited: IndexVec<EventId, u32>,
    clocks: IndexVec<ClockId, Clock>,
    cores: IndexVec<CoreId, Core>,
    legs: IndexVec<LegId, LegState>,
    used: IndexVec<PoolId, Picos>,
    holders: IndexVec<LockId, usize>,
    not_until: FxHashMap<EventId, Moment>,
    owed_to_marker: FxHashMap<EventId, Vec<EventId>>,
}

#[derive(Clone, Default)]
struct Clock {
    now: Picos,
    instants_passed: usize,
    dispatches_due: BTreeSet<EventId>,
    limits: BinaryHeap<Reverse<(Moment, EventId)>>,
    cores_with_work: BTreeSet<CoreId>,
}

/// The begun and unfinished legs of each queue, by priority. They are ready unless blocked.
#[derive(Clone, Default)]
struct Core(BTreeMap<QueueId, BTreeSet<(Option<i64>, LegId)>>);

#[derive(Clone, Default)]
struct LegState {
    jobs_ended: usize,
    /// The locks that it could take now if they were free.
    wanted: SmallVec<[LockId; 2]>,
    begun: bool,
}

impl Replay<'_> {
    fn done(&self, event: EventId) -> bool {
        self.happened[event]
    }

    fn moment(&self, clock: ClockId) -> Moment {
        let Clock { now, instants_passed, .. } = self.clocks[clock];
        match self.graph.instants[clock].get(instants_passed) {
            Some(&(time, _)) if time == now => Moment::before(now),
            _ => Moment::after(now),
        }
    }

    fn current_job(&self, leg: LegId) -> Option<&Job> {
        let jobs = &self.graph.legs[leg].jobs;
        let job = jobs.start + self.legs[leg].jobs_ended;
        (job < jobs.end).then(|| &self.graph.jobs[job])
    }

    fn time_left(&self, leg: LegId) -> Picos {
        let pool = self.current_job(leg).and_then(|job| job.pool);
        pool.map_or(Picos::MAX, |pool| self.graph.pools[pool] - self.used[pool])
    }

    fn is_full(&self, lock: LockId) -> bool {
        self.holders[lock] == self.graph.locks[lock].capacity
    }

    fn is_blocked(&self, leg: LegId) -> bool {
        self.legs[leg].wanted.iter().any(|&lock| self.is_full(lock))
    }

    fn is_outranked(&self, leg: LegId) -> bool {
        let leg = &self.graph.legs[leg];
        let rivals = self.cores[self.graph.queues[leg.queues[0]].core].0.get(&leg.queues[0]);
        let mut above = rivals.into_iter().flatten().rev().take_while(|it| it.0 > leg.priority);
        leg.priority.is_some() && above.any(|&(_, rival)| !self.is_blocked(rival))
    }

    /// The legs that are ready on a core, in an open window.
    fn ready_on(&self, core: CoreId, moment: Moment) -> impl Iterator<Item = LegId> + '_ {
        let open =
            self.cores[core].0.iter().filter(move |(queue, _)| self.graph.is_open(**queue, moment));
        let legs = open.flat_map(|(_, legs)| legs.iter().rev().map(|&(_, leg)| leg));
        legs.filter(|&leg| !self.is_blocked(leg))
    }

    /// Nothing that had to happen by the moment is still to come.
    fn check_nothing_owed(&mut self, clock: ClockId, moment: Moment) -> Result<(), Violation> {
        while let Some(&Reverse((_, event))) =
            self.clocks[clock].limits.peek().filter(|top| top.0.0 < moment)
        {
            require(self.done(event), "an event comes later than its delay or deadline allows")?;
            self.clocks[clock].limits.pop();
        }
        Ok(())
    }

    fn pass_time(&mut self, trace: &Trace, step: &Step) -> Result<(), Violation> {
        for spell in trace.spells_before(step) {
            self.spend(spell, trace.running_in(spell))?;
        }
        let Some(clock) = self.graph.events[step.event].clock else { return Ok(()) };
        require(self.clocks[clock].now == step.time, "time is not accounted for")
    }

    fn spend(&mut self, spell: &Spell, running: &[(CoreId, LegId)]) -> Result<(), Violation> {
        let clock = spell.clock;
        let (length, moment) = (spell.until - self.clocks[clock].now, self.moment(clock));
        let next_instant = self.graph.instants[clock].get(self.clocks[clock].instants_passed);
        require(length > 0 && self.graph.is_timed(), "time does not advance")?;
        require(
            next_instant.is_none_or(|&(time, _)| spell.until <= time),
            "an instant is skipped",
        )?;
        require(self.clocks[clock].dispatches_due.is_empty(), "a dispatch is put off")?;
        self.check_nothing_owed(clock, Moment::before(spell.until))?;
        let cores: BTreeSet<CoreId> = running.iter().map(|&(core, _)| core).collect();
        let legs: BTreeSet<LegId> = running.iter().map(|&(_, leg)| leg).collect();
        require(
            cores.len() == running.len() && legs.len() == running.len(),
            "a core or a leg is shared",
        )?;
        for &core in self.clocks[clock].cores_with_work.difference(&cores) {
            require(self.ready_on(core, moment).all(|leg| legs.contains(&leg)), "a core idles")?;
        }
        for &(core, id) in running {
            let leg = &self.graph.legs[id];
            let queue = leg.queues.iter().find(|&&queue| self.graph.queues[queue].core == core);
            require(
                queue.is_some_and(|&queue| self.graph.is_open(queue, moment)),
                "a leg runs where it may not",
            )?;
            let between_takes =
                self.graph.regime == Regime::Adrift && self.legs[id].begun && !self.is_blocked(id);
            let job = self.current_job(id).copied();
            let job = job.filter(|job| self.done(job.start) || between_takes);
            require(
                job.is_some() && self.graph.clock_of(id) == clock,
                "a leg runs outside its jobs",
            )?;
            require(!self.is_outranked(id), "a leg runs while it is outranked")?;
            require(length <= self.time_left(id), "a job takes longer than it may")?;
            if let Some(pool) = job.and_then(|job| job.pool) {
                self.used[pool] += length;
            }
        }
        self.clocks[clock].now = spell.until;
        Ok(())
    }

    fn is_enabled(&self, event: EventId) -> bool {
        let reached = |quorum: &Quorum| {
            quorum.causes.iter().filter(|&&cause| self.done(cause)).count() >= quorum.count
        };
        !self.done(event)
            && self.awaited[event] == 0
            && self.graph.quorums.get(&event).is_none_or(reached)
    }

    fn check(&mut self, step: &Step) -> Result<(), Violation> {
        let (graph, event) = (self.graph, step.event);
        require(self.is_enabled(event), "an event comes twice, or before one of its causes")?;
        let owed = self.owed_to_marker.get(&event).into_iter().flatten();
        require(owed.copied().all(|arrival| self.done(arrival)), "a message misses its frame")?;
        let Some(clock) = graph.events[event].clock else { return Ok(()) };
        let moment = self.moment(clock);
        let is_dispatch = matches!(graph.kind(event), EventKind::Dispatch(_));
        require(
            is_dispatch || self.clocks[clock].dispatches_due.is_empty(),
            "a dispatch is put off",
        )?;
        require(
            self.not_until.get(&event).is_none_or(|&first| first <= moment),
            "a deadline passes too soon",
        )?;
        if let Some(time) = graph.instant_time(event) {
            require(moment == Moment::before(time), "an instant comes at another time")?;
            self.check_nothing_owed(clock, Moment::after(time))?;
            for &core in &self.clocks[clock].cores_with_work {
                let idle = self.ready_on(core, moment).next().is_none();
                let needs_time = |leg| !self.is_outranked(leg) && self.time_left(leg) > 0;
                require(
                    idle || self.ready_on(core, moment).any(needs_time),
                    "a job that needs no more time goes on",
                )?;
            }
        }
        if let Some(leg) = graph.leg_of(event) {
            require(
                graph.is_open(graph.legs[leg].queues[0], moment),
                "a step is taken outside its window",
            )?;
            require(!self.is_outranked(leg), "a step is taken while it is outranked")?;
        }
        if let EventKind::Take { lock, .. } = graph.kind(event) {
            require(!self.is_full(lock), "a full lock is taken")?;
        }
        Ok(())
    }

    fn apply(&mut self, step: &Step) {
        let (graph, event) = (self.graph, step.event);
        self.happened[event] = true;
        if let Some(clock) = graph.events[event].clock {
            self.clocks[clock].dispatches_due.remove(&event);
            self.clocks[clock].instants_passed += usize::from(graph.instant_time(event).is_some());
            for gap in graph.gaps_from(event) {
                self.start_gap(gap, clock);
            }
        }
        match graph.kind(event) {
            EventKind::Take { job, lock, .. } => {
                let wanted = &mut self.legs[graph.jobs[job].leg].wanted;
                wanted.iter().position(|&it| it == lock).map(|at| wanted.swap_remove(at));
                self.holders[lock] += 1;
            }
            EventKind::End(job) => {
                self.legs[graph.jobs[job].leg].jobs_ended += 1;
                self.update_queues(graph.jobs[job].leg);
                for &take in graph.returns.get(&event).into_iter().flatten() {
                    let EventKind::Take { lock, .. } = graph.kind(take) else { continue };
                    self.holders[lock] -= 1;
                }
            }
            _ => {}
        }
        for &next in graph.before.of(event) {
            self.awaited[next] -= 1;
            self.notice(next);
        }
        for &dispatch in graph.counted_by.get(&event).into_iter().flatten() {
            self.notice(dispatch);
        }
    }

    fn start_gap(&mut self, gap: &Gap, clock: ClockId) {
        let moment = self.moment(clock);
        match gap.kind {
            GapKind::AtMost => {
                self.clocks[clock].limits.push(Reverse((moment.within(gap.time), gap.to)))
            }
            GapKind::MoreThan => {
                self.not_until.insert(gap.to, self.graph.overdue_from(gap, moment.time()));
            }
            GapKind::ByBoundary(_) | GapKind::ByInstant(_) => {
                if let Some(marker) = self.graph.marker_for(gap, moment) {
                    self.owed_to_marker.entry(marker).or_default().push(gap.to);
                }
            }
        }
    }

    /// Records what follows from an event having become possible.
    fn notice(&mut self, event: EventId) {
        if !self.is_enabled(event) {
            return;
        }
        match (self.graph.kind(event), self.graph.events[event].clock) {
            (EventKind::Dispatch(_), Some(clock)) => {
                self.clocks[clock].dispatches_due.insert(event);
            }
            (EventKind::Take { job, lock, .. }, _) => {
                self.legs[self.graph.jobs[job].leg].wanted.push(lock);
            }
            _ => {}
        }
        if let Some(leg) = self.graph.leg_of(event).filter(|&leg| !self.legs[leg].begun) {
            self.legs[leg].begun = true;
            self.update_queues(leg);
        }
    }

    fn update_queues(&mut self, id: LegId) {
        let (leg, has_work) = (&self.graph.legs[id], self.current_job(id).is_some());
        for &queue in &leg.queues {
            let core = self.graph.queues[queue].core;
            let legs = self.cores[core].0.entry(queue).or_default();
            let _ = if has_work {
                legs.insert((leg.priority, id))
            } else {
                legs.remove(&(leg.priority, id))
            };
            let cores = &mut self.clocks[self.graph.clock_of(id)].cores_with_work;
            let _ = if self.cores[core].0.values().all(BTreeSet::is_empty) {
                cores.remove(&core)
            } else {
                cores.insert(core)
            };
        }
    }
}
