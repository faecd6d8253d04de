//! Priorities, locks and execution times as clauses.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Encoding, Facts, State};
use crate::analysis::execution::graph::*;
use crate::analysis::execution::moment::Picos;
use crate::analysis::execution::ticks::{Phase, Precision, needs_own_tick};
use crate::analysis::sat::Lit;
use crate::design::{ClockId, CoreId};

/// A leg that may want a core in some state.
#[derive(Clone, Copy)]
struct Candidate {
    leg: LegId,
    ready: Lit,
    outranked: Lit,
}

/// For each pool, element `n` says that more than `n` steps of its time are used.
type Used = FxHashMap<PoolId, Vec<Lit>>;

impl Encoding {
    pub(super) fn require_scheduling(&mut self, facts: Facts) {
        let graph = facts.graph;
        for &event in &self.events {
            if let EventKind::Take { lock, .. } = graph.kind(event) {
                self.takes.entry(lock).or_default().push(event);
            }
            if let Some(leg) =
                graph.leg_of(event).filter(|&leg| graph.legs[leg].steps.start == event)
            {
                graph.legs[leg]
                    .queues
                    .iter()
                    .for_each(|&queue| self.queues.entry(queue).or_default().push(leg));
            }
        }
        for legs in self.queues.values_mut() {
            legs.sort_by_key(|&leg| Reverse(graph.legs[leg].priority));
        }
        self.require_capacities(graph, None, State::Cut);
        for clock in self.clocks.keys().copied().collect_vec() {
            let (phases, mut used) = (self.clocks[&clock].phases.clone(), Used::default());
            for (index, phase) in phases.iter().enumerate() {
                for tick in phase.ticks.clone().filter(|_| !phase.is_instant) {
                    self.require_priorities(facts, clock, phase, tick);
                    self.require_capacities(graph, Some(clock), State::After(tick));
                }
                match phases.get(index + 1) {
                    Some(next) if next.is_instant => {
                        self.require_need_of_time(facts, clock, phase, &used)
                    }
                    Some(_) if !phase.is_instant => {
                        self.require_running(facts, clock, phase, &mut used)
                    }
                    _ => {}
                }
            }
        }
        if self.precision == Precision::Exact {
            self.require_one_event_a_tick(graph);
        }
    }

    /// A literal for "the step is the first event behind the cut".
    pub(super) fn comes_next(&mut self, facts: Facts, step: EventId) -> Lit {
        let graph = facts.graph;
        if let Some(&known) = self.is_next.get(&step) {
            return known;
        }
        let next = self.formula.fresh();
        self.is_next.insert(step, next);
        self.formula.implies(next, !self.cut[&step]);
        self.require_causes_in_cut(facts, step, next);
        self.require_by_cut(graph, step, next);
        let Some(leg) = graph.leg_of(step).map(|leg| &graph.legs[leg]) else { return next };
        let rivals = self.queues[&leg.queues[0]].iter().copied();
        for rival in rivals
            .take_while(|&rival| {
                leg.priority.is_some() && graph.legs[rival].priority > leg.priority
            })
            .collect_vec()
        {
            let ready = self.is_ready(facts, rival, State::Cut);
            self.formula.implies(next, !ready);
        }
        if let EventKind::Take { lock, .. } = graph.kind(step) {
            let full = self.is_full(graph, lock, None, State::Cut);
            self.formula.implies(next, !full);
        }
        next
    }

    /// Whether a leg has all that it waits for, is unfinished and is not blocked.
    fn is_ready(&mut self, facts: Facts, id: LegId, state: State) -> Lit {
        let (graph, leg) = (facts.graph, &facts.graph.legs[id]);
        let mut all = vec![
            self.is_enabled(facts, leg.steps.start, state),
            !self.has(leg.steps.end - 1, state),
        ];
        for step in each(&leg.steps).filter(|_| leg.takes_locks) {
            let EventKind::Take { lock, .. } = graph.kind(step) else { continue };
            // What other clocks hold at this tick is not known.
            let full = match graph.spans_clocks(lock) {
                true => self.formula.fresh(),
                false => self.is_full(graph, lock, None, state),
            };
            let blocked = [self.is_enabled(facts, step, state), !self.has(step, state), full];
            all.push(!self.formula.and(blocked));
        }
        self.formula.and(all)
    }

    fn holders(
        &mut self,
        graph: &JobGraph,
        lock: LockId,
        clock: Option<ClockId>,
        state: State,
    ) -> Vec<Lit> {
        let held = self.takes[&lock].clone().into_iter().filter_map(|take| {
            let EventKind::Take { until, .. } = graph.kind(take) else { return None };
            let known = clock.is_none()
                || [take, until].iter().all(|&event| graph.events[event].clock == clock);
            known.then(|| self.formula.and([self.has(take, state), !self.has(until, state)]))
        });
        held.collect()
    }

    fn is_full(
        &mut self,
        graph: &JobGraph,
        lock: LockId,
        clock: Option<ClockId>,
        state: State,
    ) -> Lit {
        let holders = self.holders(graph, lock, clock, state);
        self.formula.at_least(graph.locks[lock].capacity, &holders)
    }

    fn require_capacities(&mut self, graph: &JobGraph, clock: Option<ClockId>, state: State) {
        for lock in self.takes.keys().copied().collect_vec() {
            let holders = self.holders(graph, lock, clock, state);
            self.formula.at_most(graph.locks[lock].capacity, &holders);
        }
    }

    /// The legs of each open queue of the clock that can be ready around the tick, each with
    /// whether one of those above it `stays` ready.
    fn candidates(
        &mut self,
        facts: Facts,
        clock: ClockId,
        phase: &Phase,
        tick: usize,
        mut stays: impl FnMut(&mut Self, LegId) -> Lit,
    ) -> BTreeMap<CoreId, Vec<Candidate>> {
        let graph = facts.graph;
        let is_live = |&leg: &LegId| {
            let steps = &graph.legs[leg].steps;
            graph.clock_of(leg) == clock
                && self.ticks_of(graph, steps.start).start <= tick
                && tick < self.ticks_of(graph, steps.end - 1).end
        };
        let open = self.queues.iter().filter(|&(&queue, _)| graph.is_open(queue, phase.moment));
        let live = open
            .map(|(&queue, legs)| (queue, legs.iter().copied().filter(is_live).collect_vec()))
            .collect_vec();
        let (mut cores, mut known) = (BTreeMap::<_, Vec<_>>::new(), FxHashMap::default());
        for (queue, legs) in live {
            let mut above = self.formula.constant(false);
            for level in legs.chunk_by(|&a, &b| graph.legs[a].priority == graph.legs[b].priority) {
                let ready = level
                    .iter()
                    .map(|&leg| *known.entry(leg).or_insert_with(|| stays(self, leg)))
                    .collect_vec();
                let outranked = if graph.legs[level[0]].priority.is_some() {
                    above
                } else {
                    self.formula.constant(false)
                };
                let candidates = level.iter().zip(&ready).map(|(&leg, &ready)| Candidate {
                    leg,
                    ready,
                    outranked,
                });
                cores.entry(graph.queues[queue].core).or_default().extend(candidates);
                above = self.formula.or(ready.into_iter().chain([above]));
            }
        }
        cores
    }

    /// No step falls into a tick all through which a more urgent leg is ready.
    fn require_priorities(&mut self, facts: Facts, clock: ClockId, phase: &Phase, tick: usize) {
        let graph = facts.graph;
        let stays = |this: &mut Self, leg: LegId| {
            // Within a coarse tick, a leg can be blocked and freed again.
            let unsure = graph.legs[leg].takes_locks && this.precision == Precision::Coarse;
            if unsure || graph.legs[leg].priority.is_none() {
                return this.formula.constant(false);
            }
            let ready = this.is_ready(facts, leg, State::Before(tick));
            this.formula.and([ready, !this.has(graph.legs[leg].steps.end - 1, State::After(tick))])
        };
        for candidate in self.candidates(facts, clock, phase, tick, stays).into_values().flatten() {
            for step in each(&graph.legs[candidate.leg].steps) {
                let clause = [
                    !candidate.outranked,
                    self.has(step, State::Before(tick)),
                    !self.has(step, State::After(tick)),
                ];
                self.formula.clause(clause);
            }
        }
    }

    fn candidates_after(
        &mut self,
        facts: Facts,
        clock: ClockId,
        phase: &Phase,
    ) -> (State, BTreeMap<CoreId, Vec<Candidate>>) {
        let tick = phase.ticks.end - 1;
        let state = State::After(tick);
        (
            state,
            self.candidates(facts, clock, phase, tick, |this, leg| {
                this.is_ready(facts, leg, state)
            }),
        )
    }

    fn is_used_up(&self, graph: &JobGraph, job: JobId, step: Picos, used: &Used) -> Lit {
        let Some(pool) = graph.jobs[job].pool else { return self.formula.constant(false) };
        match graph.pools[pool]
            .checked_div(step)
            .unwrap_or(0)
            .checked_sub(1)
            .filter(|&last| last >= 0)
        {
            None => self.formula.constant(true),
            Some(last) => used
                .get(&pool)
                .and_then(|counts| counts.get(last as usize).copied())
                .unwrap_or(self.formula.constant(false)),
        }
    }

    /// An instant comes only when each busy core has turned to a job that may need more time.
    fn require_need_of_time(&mut self, facts: Facts, clock: ClockId, phase: &Phase, used: &Used) {
        let (graph, step) = (facts.graph, self.clocks[&clock].step);
        let (state, cores) = self.candidates_after(facts, clock, phase);
        for candidates in cores.values() {
            let mut needs_time = Vec::new();
            for &Candidate { leg, ready, outranked } in candidates {
                let mut reached = self.formula.constant(true);
                for job in each(&graph.legs[leg].jobs) {
                    let ended = self.has(graph.jobs[job].end(), state);
                    needs_time.push(self.formula.and([
                        ready,
                        !outranked,
                        reached,
                        !ended,
                        !self.is_used_up(graph, job, step, used),
                    ]));
                    reached = ended;
                }
            }
            let busy = self.formula.or(candidates.iter().map(|candidate| candidate.ready));
            self.formula.clause(needs_time.into_iter().chain([!busy]));
        }
    }

    /// From one point to the next, each core with a ready leg runs a started job that has time left.
    fn require_running(&mut self, facts: Facts, clock: ClockId, phase: &Phase, used: &mut Used) {
        let (graph, step) = (facts.graph, self.clocks[&clock].step);
        let (state, cores) = self.candidates_after(facts, clock, phase);
        let mut places = BTreeMap::<LegId, Vec<Lit>>::new();
        let mut busy = Vec::new();
        for (&core, candidates) in &cores {
            let here = candidates.iter().map(|_| self.formula.fresh()).collect_vec();
            for (candidate, &runs) in candidates.iter().zip(&here) {
                self.formula.implies(runs, !candidate.outranked);
                self.formula.implies(runs, candidate.ready);
                self.runs.push((core, phase.moment.time(), candidate.leg, runs));
                places.entry(candidate.leg).or_default().push(runs);
            }
            self.formula.at_most(1, &here);
            busy.push(self.formula.or(here));
        }
        for (candidates, busy) in cores.values().zip(busy) {
            for candidate in candidates {
                self.formula.clause(
                    [!candidate.ready, busy]
                        .into_iter()
                        .chain(places[&candidate.leg].iter().copied()),
                );
            }
        }
        let mut spending = BTreeMap::<PoolId, Vec<Lit>>::new();
        for (leg, places) in places {
            self.formula.at_most(1, &places);
            let runs = self.formula.or(places);
            let mut in_a_job = vec![!runs];
            for id in each(&graph.legs[leg].jobs) {
                let job = graph.jobs[id];
                let begun = match graph.regime == Regime::Adrift && graph.legs[leg].takes_locks {
                    true if id == graph.legs[leg].jobs.start => runs,
                    true => self.has(graph.jobs[id - 1].end(), state),
                    false => self.has(job.start, state),
                };
                let running = self.formula.and([runs, begun, !self.has(job.end(), state)]);
                self.formula.implies(running, !self.is_used_up(graph, id, step, used));
                in_a_job.push(running);
                if let Some(pool) = job.pool.filter(|&pool| graph.pools[pool] > 0) {
                    spending.entry(pool).or_default().push(running);
                }
            }
            self.formula.clause(in_a_job);
        }
        for (pool, running) in spending {
            let (spends, counts) = (self.formula.or(running), used.entry(pool).or_default());
            if (counts.len() as Picos) < graph.pools[pool] / step {
                counts.push(self.formula.constant(false));
            }
            self.formula.count_up(counts, spends);
        }
    }

    fn require_one_event_a_tick(&mut self, graph: &JobGraph) {
        let mut entering = BTreeMap::<_, Vec<Lit>>::new();
        for event in self.events.clone().into_iter().filter(|&event| needs_own_tick(graph, event)) {
            for tick in self.ticks_of(graph, event) {
                let enters = self.formula.and([
                    self.has(event, State::After(tick)),
                    !self.has(event, State::Before(tick)),
                ]);
                entering.entry((graph.events[event].clock, tick)).or_default().push(enters);
            }
        }
        let mut previous = None;
        for ((clock, tick), events) in entering {
            self.formula.at_most(1, &events);
            // Empty ticks come last in their phase, so that one order has one model.
            let is_used = self.formula.or(events);
            let phase = clock.and_then(|clock| self.clocks[&clock].phase_of(tick));
            if let Some(before) = previous
                .replace(is_used)
                .filter(|_| phase.is_some_and(|phase| phase.ticks.start < tick))
            {
                self.formula.implies(is_used, before);
            }
        }
    }
}
