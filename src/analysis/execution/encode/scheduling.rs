//! Priorities, locks and execution times as clauses.

use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Encoding, State};
use crate::analysis::execution::graph::{LegId, LockId, PoolId, QueueId, Regime, each};
use crate::analysis::execution::moment::Picos;
use crate::analysis::execution::shape::{Job, Kind, Leg, NodeId, Shape};
use crate::analysis::execution::ticks::Precision;
use crate::analysis::sat::Lit;
use crate::design::{ClockId, CoreId};

/// A leg that may want a core in some state.
#[derive(Clone, Copy)]
struct Candidate {
    leg: LegId,
    ready: Lit,
    outranked: Lit,
}

/// One phase of a clock.
struct Stage {
    clock: ClockId,
    phase: usize,
    /// The legs of each open queue that can be under way, from the most urgent down.
    queues: Vec<(QueueId, Vec<LegId>)>,
}

/// For each pool, element `n` is true if more than `n` steps of its time are used.
type Used = IndexVec<PoolId, Vec<Lit>>;

/// Roughly how many pairs of a point and a step of some job's time have to be counted.
pub fn units_of_work(shape: &Shape) -> usize {
    let of_job = |(leg, job): (&Leg, &Job)| {
        let timeline = &shape.clocks[leg.clock];
        let time =
            |phase: usize| timeline.phases[phase.min(timeline.phases.len() - 1)].moment.time();
        let room =
            time(shape.nodes[job.end()].phases.end) - time(shape.nodes[job.start].phases.start);
        let points = room.max(0).checked_div(timeline.step)?;
        Some((points * points.min(shape.pools[job.pool?] / timeline.step) / 2) as usize)
    };
    let jobs = shape.legs.iter().flat_map(|leg| leg.jobs.iter().map(move |job| (leg, job)));
    jobs.filter_map(of_job).sum()
}

impl Encoding<'_> {
    pub(super) fn require_scheduling(&mut self) {
        let mut used: Used = index_vec![Vec::new(); self.shape.pools.len()];
        self.require_capacities(None, State::Cut);
        for (clock, timeline) in self.shape.clocks.iter_enumerated() {
            for phase in timeline.phases.iter().positions(|phase| !phase.is_instant) {
                let stage = self.stage(clock, phase);
                for tick in self.clocks[clock].of(phase) {
                    self.require_priorities(&stage, tick);
                    self.require_turns(&stage, tick);
                    self.require_capacities(Some(clock), State::After(tick));
                }
                match timeline.phases.get(phase + 1) {
                    Some(next) if next.is_instant => self.require_need_of_time(&stage, &used),
                    Some(_) => self.require_running(&stage, &mut used),
                    None => {}
                }
            }
        }
        if self.precision == Precision::Exact {
            self.require_one_event_a_tick();
        }
    }

    /// A literal for "the step is the first event behind the cut".
    pub(super) fn comes_next(&mut self, step: NodeId) -> Lit {
        let shape = self.shape;
        if let Some(&known) = self.is_next.get(&step) {
            return known;
        }
        let next = self.formula.fresh();
        self.is_next.insert(step, next);
        self.formula.implies(next, !self.cut[step]);
        self.require_past_in_cut(step, next);
        let Some(leg) = shape.leg_of(step) else { return next };
        let outranks = |&&it: &&LegId| shape.legs[it].rank.is_some_and(|it| Some(it) < leg.rank);
        for &rival in shape.queues[leg.queue].legs.iter().take_while(outranks) {
            let ready = self.is_ready(rival, State::Cut);
            self.formula.implies(next, !ready);
        }
        if let Kind::Take(_, lock) = shape.nodes[step].kind {
            let full = self.is_full(lock, State::Cut);
            self.formula.implies(next, !full);
        }
        next
    }

    fn stage(&self, clock: ClockId, phase: usize) -> Stage {
        let (shape, ticks) = (self.shape, self.clocks[clock].of(phase));
        let is_live = |&leg: &LegId| {
            let steps = &shape.legs[leg].steps;
            self.ticks_of(steps.start).start < ticks.end
                && ticks.start < self.ticks_of(steps.end - 1).end
        };
        let open = (shape.queues.iter_enumerated())
            .filter(|(_, queue)| shape.legs[queue.legs[0]].clock == clock && queue.is_open(phase));
        let live =
            open.map(|(id, queue)| (id, queue.legs.iter().copied().filter(is_live).collect()));
        Stage { clock, phase, queues: live.collect() }
    }

    /// Whether a leg has all that it waits for, is unfinished and is not blocked.
    fn is_ready(&mut self, id: LegId, state: State) -> Lit {
        let (shape, leg) = (self.shape, &self.shape.legs[id]);
        let mut all =
            vec![self.is_enabled(leg.steps.start, state), !self.has(leg.steps.end - 1, state)];
        for step in each(&leg.steps).filter(|_| leg.takes_locks) {
            let Kind::Take(_, lock) = shape.nodes[step].kind else { continue };
            // What other clocks hold at this tick is not known.
            let full = match shape.locks[lock].spans_clocks {
                true => self.formula.fresh(),
                false => self.is_full(lock, state),
            };
            let blocked = [self.is_enabled(step, state), !self.has(step, state), full];
            all.push(!self.formula.and(blocked));
        }
        self.formula.and(all)
    }

    fn holders(&mut self, lock: LockId, clock: Option<ClockId>, state: State) -> Vec<Lit> {
        let shape = self.shape;
        let is_known = |&&(take, until): &&(NodeId, NodeId)| {
            clock.is_none() || [take, until].iter().all(|&it| shape.nodes[it].clock == clock)
        };
        let holds = |&(take, until): &(NodeId, NodeId)| {
            self.formula.and([self.has(take, state), !self.has(until, state)])
        };
        shape.locks[lock].holds.iter().filter(is_known).map(holds).collect()
    }

    fn is_full(&mut self, lock: LockId, state: State) -> Lit {
        let holders = self.holders(lock, None, state);
        self.formula.at_least(self.shape.locks[lock].capacity, &holders)
    }

    fn require_capacities(&mut self, clock: Option<ClockId>, state: State) {
        for (id, lock) in self.shape.locks.iter_enumerated() {
            let holders = self.holders(id, clock, state);
            self.formula.at_most(lock.capacity, &holders);
        }
    }

    /// The legs of the stage by core, each with whether one of those above it `stays` ready.
    fn candidates(
        &mut self,
        stage: &Stage,
        mut stays: impl FnMut(&mut Self, LegId) -> Lit,
    ) -> BTreeMap<CoreId, Vec<Candidate>> {
        let (shape, never) = (self.shape, self.formula.constant(false));
        let (mut cores, mut known) = (BTreeMap::<_, Vec<_>>::new(), FxHashMap::default());
        for (queue, legs) in &stage.queues {
            let (mut above, mut last_level) = (never, Vec::new());
            for level in legs.chunk_by(|&a, &b| shape.legs[a].rank == shape.legs[b].rank) {
                let is_ranked = shape.legs[level[0]].rank.is_some();
                above = match is_ranked {
                    true => self.formula.or(last_level.drain(..).chain([above])),
                    false => never,
                };
                for &leg in level {
                    let ready = *known.entry(leg).or_insert_with(|| stays(self, leg));
                    let candidate = Candidate { leg, ready, outranked: above };
                    cores.entry(shape.queues[*queue].core).or_default().push(candidate);
                    last_level.push(ready);
                }
            }
        }
        cores
    }

    /// No step falls into a tick all through which a more urgent leg is ready.
    fn require_priorities(&mut self, stage: &Stage, tick: usize) {
        let legs = &self.shape.legs;
        let stays = |this: &mut Self, id: LegId| {
            // Within a coarse tick, a leg can be blocked and freed again.
            let is_unsure = legs[id].takes_locks && this.precision == Precision::Coarse;
            if is_unsure || legs[id].rank.is_none() {
                return this.formula.constant(false);
            }
            let ready = this.is_ready(id, State::Before(tick));
            this.formula.and([ready, !this.has(legs[id].steps.end - 1, State::After(tick))])
        };
        for Candidate { leg, outranked, .. } in
            self.candidates(stage, stays).into_values().flatten()
        {
            each(&legs[leg].steps).for_each(|step| self.forbid(step, tick, outranked));
        }
    }

    /// A free core that is not preempted blocks nobody. So no leg takes it in a coarse tick all
    /// through which a more urgent one wants it or has it.
    fn require_turns(&mut self, stage: &Stage, tick: usize) {
        let legs = &self.shape.legs;
        let counts = |&leg: &LegId| legs[leg].only_keeps_core && legs[leg].rank.is_some();
        let mut live = stage.queues.iter().flat_map(|queue| &queue.1);
        if self.precision == Precision::Exact || !live.any(counts) {
            return;
        }
        let stays = |this: &mut Self, id: LegId| {
            let enabled = this.is_enabled(legs[id].steps.start, State::Before(tick));
            let ended = this.has(legs[id].steps.end - 1, State::After(tick));
            this.formula.and([this.formula.constant(counts(&id)), enabled, !ended])
        };
        let candidates = self.candidates(stage, stays).into_values().flatten();
        for Candidate { leg, outranked, .. } in candidates.filter(|it| counts(&it.leg)) {
            self.forbid(legs[leg].steps.start, tick, outranked);
        }
    }

    /// Under the condition, the step does not fall into the tick.
    fn forbid(&mut self, step: NodeId, tick: usize, condition: Lit) {
        let [before, after] = [State::Before, State::After].map(|it| self.has(step, it(tick)));
        self.formula.clause([!condition, before, !after]);
    }

    fn candidates_after(&mut self, stage: &Stage) -> (State, BTreeMap<CoreId, Vec<Candidate>>) {
        let state = State::After(self.clocks[stage.clock].last_of(stage.phase));
        (state, self.candidates(stage, |this, leg| this.is_ready(leg, state)))
    }

    fn is_used_up(&self, job: &Job, step: Picos, used: &Used) -> Lit {
        let Some(pool) = job.pool else { return self.formula.constant(false) };
        let units = self.shape.pools[pool].checked_div(step).unwrap_or(0) as usize;
        match units.checked_sub(1) {
            None => self.formula.constant(true),
            Some(last) => used[pool].get(last).copied().unwrap_or(self.formula.constant(false)),
        }
    }

    /// An instant comes only when each busy core has turned to a job that may need more time.
    fn require_need_of_time(&mut self, stage: &Stage, used: &Used) {
        let (shape, (state, cores)) = (self.shape, self.candidates_after(stage));
        for candidates in cores.values() {
            let mut needs_time = Vec::new();
            for &Candidate { leg, ready, outranked } in candidates {
                let mut reached = self.formula.constant(true);
                for job in &shape.legs[leg].jobs {
                    let ended = self.has(job.end(), state);
                    let has_time = !self.is_used_up(job, shape.clocks[stage.clock].step, used);
                    needs_time
                        .push(self.formula.and([ready, !outranked, reached, !ended, has_time]));
                    reached = ended;
                }
            }
            let busy = self.formula.or(candidates.iter().map(|candidate| candidate.ready));
            self.formula.clause(needs_time.into_iter().chain([!busy]));
        }
    }

    /// From one point to the next, each core with a ready leg runs a started job that has time left.
    fn require_running(&mut self, stage: &Stage, used: &mut Used) {
        let (shape, (state, cores)) = (self.shape, self.candidates_after(stage));
        let timeline = &shape.clocks[stage.clock];
        let mut places = BTreeMap::<LegId, Vec<Lit>>::new();
        let mut busy = Vec::new();
        for (&core, candidates) in &cores {
            let here = candidates.iter().map(|_| self.formula.fresh()).collect_vec();
            for (candidate, &runs) in candidates.iter().zip(&here) {
                self.formula.implies(runs, !candidate.outranked);
                self.formula.implies(runs, candidate.ready);
                let time = timeline.phases[stage.phase].moment.time();
                self.runs.push((core, time, candidate.leg, runs));
                places.entry(candidate.leg).or_default().push(runs);
            }
            self.formula.at_most(1, &here);
            busy.push(self.formula.or(here));
        }
        for (candidates, busy) in cores.values().zip(busy) {
            for Candidate { leg, ready, .. } in candidates {
                self.formula.clause([!*ready, busy].into_iter().chain(places[leg].iter().copied()));
            }
        }
        let mut spending = BTreeMap::<PoolId, Vec<Lit>>::new();
        for (leg, places) in places {
            self.formula.at_most(1, &places);
            let (leg, runs) = (&shape.legs[leg], self.formula.or(places));
            let (mut in_a_job, mut reached) = (vec![!runs], runs);
            for job in &leg.jobs {
                let begun = match shape.regime == Regime::Adrift && leg.takes_locks {
                    true => reached,
                    false => self.has(job.start, state),
                };
                reached = self.has(job.end(), state);
                let running = self.formula.and([runs, begun, !reached]);
                self.formula.implies(running, !self.is_used_up(job, timeline.step, used));
                in_a_job.push(running);
                if let Some(pool) = job.pool.filter(|&pool| shape.pools[pool] > 0) {
                    spending.entry(pool).or_default().push(running);
                }
            }
            self.formula.clause(in_a_job);
        }
        for (pool, running) in spending {
            let (spends, counts) = (self.formula.or(running), &mut used[pool]);
            if (counts.len() as Picos) < shape.pools[pool] / timeline.step {
                counts.push(self.formula.constant(false));
            }
            self.formula.count_up(counts, spends);
        }
    }

    fn require_one_event_a_tick(&mut self) {
        let shape = self.shape;
        let mut entering = BTreeMap::<_, Vec<Lit>>::new();
        for (id, node) in shape.nodes.iter_enumerated().filter(|it| it.1.needs_own_tick()) {
            for (clock, tick) in node.clock.into_iter().cartesian_product(self.ticks_of(id)) {
                let enters = [self.has(id, State::After(tick)), !self.has(id, State::Before(tick))];
                entering.entry((clock, tick)).or_default().push(self.formula.and(enters));
            }
        }
        let mut previous = None;
        for ((clock, tick), events) in entering {
            self.formula.at_most(1, &events);
            // Empty ticks come last in their phase, so that one order has one model.
            let is_used = self.formula.or(events);
            let first = self.clocks[clock].of(self.clocks[clock].phase_of(tick)).start;
            if let Some(before) = previous.replace(is_used).filter(|_| first < tick) {
                self.formula.implies(is_used, before);
            }
        }
    }
}
