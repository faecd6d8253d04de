//! The executions of a slice as a formula.
//!
//! `done` relates each event to the ticks of its clock by which it has happened: the releases are
//! the dispatch relation, the ends the completion relation and the arrivals the delivery relation.
//! A question is asked of the *cut*, one state that lies within some tick of each clock and that
//! holds the causes of all its events. Every execution gives a model, whatever the precision.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::bounds::Bounds;
use super::graph::*;
use super::links::Links;
use super::moment::{Moment, Picos};
use super::plan::Plan;
use super::sample::Goal;
use super::ticks::{Precision, Ticks, needs_own_tick};
use crate::analysis::Options;
use crate::analysis::sat::{Answer, Formula, Lit, Model, Relation};
use crate::design::{ClockId, CoreId};

mod scheduling;

/// A larger slice is not encoded. Counted in pairs of an event or a unit of work with a tick.
const MAX_SIZE: usize = 600_000;

pub struct Encoding {
    formula: Formula,
    precision: Precision,
    atoms: FxHashMap<EventId, usize>,
    events: Vec<EventId>,
    clocks: BTreeMap<ClockId, Ticks>,
    done: Relation,
    cut: FxHashMap<EventId, Lit>,
    /// For each clock, whether the cut lies at or before a tick.
    cut_by: BTreeMap<ClockId, Relation>,
    /// The legs of each queue, from the most urgent down.
    queues: BTreeMap<QueueId, Vec<LegId>>,
    takes: BTreeMap<LockId, Vec<EventId>>,
    /// Whether a leg runs on a core from a point to the next.
    runs: Vec<(CoreId, Picos, LegId, Lit)>,
    is_next: FxHashMap<EventId, Lit>,
}

/// What the encoding reads.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub graph: &'a JobGraph,
    pub bounds: &'a Bounds,
    /// For each event, those that are known to precede it.
    pub causes: &'a Links,
}

#[derive(Clone, Copy)]
enum State {
    After(usize),
    Before(usize),
    Cut,
}

impl Encoding {
    pub fn new(facts: Facts, mut events: Vec<EventId>, precision: Precision) -> Option<Self> {
        let Facts { graph, bounds, .. } = facts;
        let mut clocks = BTreeMap::new();
        for (clock, members) in events
            .iter()
            .filter_map(|&event| Some((graph.events[event].clock?, event)))
            .into_group_map()
        {
            clocks.insert(clock, Ticks::new(graph, bounds, clock, &members, precision)?);
        }
        events.extend(clocks.values().flat_map(|ticks| &ticks.window_instants));
        events.sort_unstable();
        events.dedup();
        let unknown = |&event: &EventId| {
            graph.events[event]
                .clock
                .map_or(0..0, |clock| clocks[&clock].unknown(graph, bounds, event))
        };
        let size = |event: &EventId| {
            let step = graph.events[*event].clock.map_or(0, |clock| clocks[&clock].step);
            let pool =
                graph.job_of(*event).and_then(|job| graph.jobs[job].pool).filter(|_| step > 0);
            let units = pool.map_or(0, |pool| (graph.pools[pool] / step) as usize);
            let points = (bounds.latest[*event].time() - bounds.earliest[*event].time())
                .checked_div(step)
                .unwrap_or(0);
            let ticks = unknown(event).len();
            ticks + ticks.min(points as usize).saturating_mul(units.min(ticks)) / 4
        };
        if graph.is_timed() || precision == Precision::Exact {
            events
                .iter()
                .map(size)
                .try_fold(0, |sum, size| Some(sum + size).filter(|&sum| sum <= MAX_SIZE))?;
        }
        let mut formula = Formula::default();
        let done = Relation::new(&mut formula, events.iter().map(unknown));
        let cut_by = clocks
            .iter()
            .map(|(&clock, ticks)| {
                (clock, Relation::new(&mut formula, std::iter::once(0..ticks.count())))
            })
            .collect();
        let mut encoding = Self {
            cut: events.iter().map(|&event| (event, formula.fresh())).collect(),
            atoms: events.iter().enumerate().map(|(atom, &event)| (event, atom)).collect(),
            formula,
            precision,
            events,
            clocks,
            done,
            cut_by,
            queues: BTreeMap::new(),
            takes: BTreeMap::new(),
            runs: Vec::new(),
            is_next: FxHashMap::default(),
        };
        for event in encoding.events.clone() {
            encoding.require_causes(facts, event);
            encoding.require_gaps(facts, event);
            encoding.place_in_cut(facts, event);
        }
        encoding.require_frames_in_order(graph);
        encoding.require_scheduling(facts);
        Some(encoding)
    }

    pub fn size(&self) -> usize {
        self.formula.clause_count()
    }

    pub fn holds(&self, event: EventId) -> bool {
        self.atoms.contains_key(&event)
    }

    /// Adds an order that has been proved.
    pub fn learn(&mut self, first: EventId, second: EventId) {
        if let (Some(&first), Some(&second)) = (self.cut.get(&first), self.cut.get(&second)) {
            self.formula.implies(second, first);
        }
    }

    pub fn solve(&mut self, facts: Facts, goal: &Goal, options: &Options) -> Answer {
        let mut assumed: Vec<Lit> = goal.pending.iter().map(|pending| !self.cut[pending]).collect();
        match goal.done[..] {
            // Just before a step nothing outranks it, which says much more than a cut behind it.
            [step] if facts.graph.leg_of(step).is_some() && !goal.pending.contains(&step) => {
                assumed.push(self.comes_next(facts, step))
            }
            _ => assumed.extend(goal.done.iter().map(|done| self.cut[done])),
        }
        self.formula.solve(&assumed, options)
    }

    /// Changes a plan so that it follows the model within the slice.
    pub fn decode(&self, facts: Facts, goal: &Goal, model: &Model, plan: &mut Plan) {
        let graph = facts.graph;
        let timed = self.events.iter().filter_map(|&event| {
            let tick = self.done.entry(self.atoms[&event], model);
            let phase = self.clocks[&graph.events[event].clock?].phase_of(tick);
            let side = if model.holds(self.cut[&event]) {
                0
            } else if goal.done.contains(&event) {
                1
            } else {
                2
            };
            // In one coarse tick, only the cut is known to be a state that can be reached.
            let tick =
                if self.precision == Precision::Coarse && !graph.is_timed() { 0 } else { tick };
            Some((
                (tick, side, goal.pending.contains(&event), plan.rank[event]),
                event,
                phase.map(|phase| phase.moment),
            ))
        });
        let first_rank = plan.rank.len() as u32;
        for ((_, event, moment), rank) in timed.sorted_by_key(|entry| entry.0).zip(first_rank..) {
            plan.rank[event] = rank;
            if graph.is_timed() && !graph.is_marker(event) {
                plan.wanted[event] = moment.unwrap_or(Moment::NEVER);
            }
        }
        for &(core, time, leg, runs) in &self.runs {
            let scripted = plan.script.entry((core, time)).or_default();
            *scripted = scripted.or(model.holds(runs).then_some(leg));
        }
        plan.lingering = true;
        plan.leader = graph.events[goal.done[0]].clock;
    }

    fn has(&self, event: EventId, state: State) -> Lit {
        match (self.atoms.get(&event), state) {
            // The bounds have put an event outside the slice before those that wait for it.
            (None, _) => self.formula.constant(true),
            (Some(&atom), State::After(tick)) => self.done.at(atom, tick),
            (Some(&atom), State::Before(tick)) => self.done.before(atom, tick),
            (Some(_), State::Cut) => self.cut[&event],
        }
    }

    /// The ticks of its clock at which an event can happen.
    fn ticks_of(&self, graph: &JobGraph, event: EventId) -> Range<usize> {
        let (entries, clock) = (self.done.entries(self.atoms[&event]), graph.events[event].clock);
        entries.start..entries.end.min(clock.map_or(0, |clock| self.clocks[&clock].count()))
    }

    /// Whether all that an event waits for has happened. Only the cut can tell of other clocks.
    fn is_enabled(&mut self, facts: Facts, event: EventId, state: State) -> Lit {
        let (graph, clock) = (facts.graph, facts.graph.events[event].clock);
        let known =
            |&cause: &EventId| matches!(state, State::Cut) || graph.events[cause].clock == clock;
        let instant = clock.and_then(|clock| graph.instant_by(clock, facts.bounds.earliest[event]));
        let causes = graph.after.of(event).iter().copied().filter(known).chain(instant);
        let mut all: Vec<Lit> = causes.map(|cause| self.has(cause, state)).collect();
        if let Some(quorum) = graph.quorums.get(&event) {
            let causes = quorum.causes.iter().map(|&cause| self.has(cause, state)).collect_vec();
            all.push(self.formula.at_least(quorum.count, &causes));
        }
        self.formula.and(all)
    }

    fn require_causes(&mut self, facts: Facts, event: EventId) {
        let graph = facts.graph;
        let Some(clock) = graph.events[event].clock.filter(|_| graph.instant_time(event).is_none())
        else {
            return;
        };
        let chosen = needs_own_tick(graph, event);
        for tick in self.ticks_of(graph, event) {
            let (after, before) =
                (self.has(event, State::After(tick)), self.has(event, State::Before(tick)));
            let strict = chosen && self.precision == Precision::Exact;
            let enabled = self.is_enabled(
                facts,
                event,
                if strict { State::Before(tick) } else { State::After(tick) },
            );
            self.formula.implies(after, enabled);
            let Some(phase) = self.clocks[&clock].phase_of(tick) else { continue };
            let is_closed = |leg: LegId| !graph.is_open(graph.legs[leg].queues[0], phase.moment);
            if !chosen {
                self.formula.implies(enabled, after);
            } else if phase.is_instant || graph.leg_of(event).is_some_and(is_closed) {
                self.formula.implies(after, before);
            }
        }
    }

    fn require_gaps(&mut self, facts: Facts, from: EventId) {
        let graph = facts.graph;
        let Some(clock) = graph.events[from].clock else { return };
        for gap in graph
            .gaps_from(from)
            .iter()
            .filter(|gap| self.atoms.contains_key(&gap.to))
            .collect_vec()
        {
            let ticks = &self.clocks[&clock];
            let by = |event, moment| {
                ticks.last_by(moment).map_or(self.formula.constant(false), |tick| {
                    self.has(event, State::After(tick))
                })
            };
            let end = ticks.phases.last().map_or(0, |phase| phase.moment.time());
            let moments =
                ticks.phases.iter().filter(|phase| !phase.is_instant).map(|phase| phase.moment);
            let clauses: Vec<[Lit; 3]> = match gap.kind {
                GapKind::AtMost => (moments.filter(|moment| moment.time() + gap.time <= end))
                    .map(|moment| {
                        [
                            !by(from, moment),
                            by(gap.to, moment.within(gap.time)),
                            self.formula.constant(false),
                        ]
                    })
                    .collect(),
                GapKind::MoreThan => moments
                    .map(|moment| {
                        [
                            !by(gap.to, moment),
                            by(from, Moment::after(moment.time() - gap.time - 1)),
                            self.formula.constant(false),
                        ]
                    })
                    .collect(),
                GapKind::ByBoundary(_) => moments
                    .filter_map(|moment| {
                        let boundary = self.cut.get(&graph.boundary_for(gap, moment.time())?)?;
                        Some([!by(from, moment), !*boundary, self.cut[&gap.to]])
                    })
                    .collect(),
            };
            clauses.into_iter().for_each(|clause| self.formula.clause(clause));
        }
    }

    fn place_in_cut(&mut self, facts: Facts, event: EventId) {
        let (graph, in_cut) = (facts.graph, self.cut[&event]);
        self.require_causes_in_cut(facts, event, in_cut);
        let Some(clock) = graph.events[event].clock else { return };
        if matches!(graph.kind(event), EventKind::Dispatch(_)) {
            let enabled = self.is_enabled(facts, event, State::Cut);
            self.formula.implies(enabled, in_cut);
            self.formula.implies(in_cut, enabled);
        }
        self.require_by_cut(graph, event, in_cut);
        for tick in self.ticks_of(graph, event) {
            let clause =
                [!self.has(event, State::After(tick)), self.cut_by[&clock].at(0, tick), in_cut];
            self.formula.clause(clause);
        }
    }

    /// Under the condition, the cut holds all that is known to precede the event.
    fn require_causes_in_cut(&mut self, facts: Facts, event: EventId, condition: Lit) {
        let mut stack = vec![(event, condition)];
        while let Some((node, condition)) = stack.pop() {
            for &cause in facts.causes.of(node) {
                let is_level = cause.index() >= facts.graph.events.len();
                if is_level && !self.cut.contains_key(&cause) {
                    let lit = self.formula.fresh();
                    self.cut.insert(cause, lit);
                    stack.push((cause, lit));
                }
                if let Some(&lit) = self.cut.get(&cause) {
                    self.formula.implies(condition, lit);
                }
            }
        }
    }

    /// Under the condition, the event happens no later than the tick that holds the cut.
    fn require_by_cut(&mut self, graph: &JobGraph, event: EventId, condition: Lit) {
        let Some(clock) = graph.events[event].clock else { return };
        let ticks = self.ticks_of(graph, event);
        for tick in ticks.start.saturating_sub(1)..ticks.end {
            let clause =
                [!condition, !self.cut_by[&clock].at(0, tick), self.has(event, State::After(tick))];
            self.formula.clause(clause);
        }
        if let Some(last) = self.clocks[&clock].count().checked_sub(1).filter(|_| !graph.is_timed())
        {
            let done = self.has(event, State::After(last));
            self.formula.implies(condition, done);
        }
    }

    fn require_frames_in_order(&mut self, graph: &JobGraph) {
        let boundaries = self.events.iter().filter_map(|&event| match graph.kind(event) {
            EventKind::Boundary(time) => Some((time, self.cut[&event])),
            _ => None,
        });
        for ((_, earlier), (_, later)) in boundaries.sorted().tuple_windows() {
            self.formula.implies(later, earlier);
        }
    }
}
