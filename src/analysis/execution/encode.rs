//! The executions of a shape as a formula.
//!
//! `done` relates each event to the ticks of its clock by which it has happened: the releases are
//! the dispatch relation, the ends the completion relation and the arrivals the delivery relation.
//! A question is asked of the *cut*, one state that lies within some tick of each clock and that
//! holds the causes of all its events. Every execution gives a model, whatever the precision.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::graph::LegId;
use super::moment::{Moment, Picos};
use super::shape::*;
use super::ticks::{Precision, Ticks};
use crate::analysis::Options;
use crate::analysis::sat::{Answer, Formula, Lit, Model, Relation};
use crate::design::{ClockId, CoreId};

mod cycles;
mod inversions;
mod scheduling;
#[cfg(test)]
mod tests;

/// A larger shape is not encoded. Counted in pairs of an event or a unit of work with a tick.
const MAX_SIZE: usize = 600_000;

pub struct Encoding<'a> {
    shape: &'a Shape,
    formula: Formula,
    precision: Precision,
    clocks: IndexVec<ClockId, Ticks>,
    done: Relation,
    cut: IndexVec<NodeId, Lit>,
    /// For each clock, whether the cut lies at or before a tick.
    cut_by: Relation,
    /// Whether a leg runs on a core from a point to the next.
    runs: Vec<(CoreId, Picos, LegId, Lit)>,
    is_next: FxHashMap<NodeId, Lit>,
    is_earlier: FxHashMap<(NodeId, NodeId), Lit>,
}

#[derive(Clone, Copy)]
enum State {
    After(usize),
    Before(usize),
    Cut,
}

impl<'a> Encoding<'a> {
    pub fn new(shape: &'a Shape, precision: Precision) -> Option<Self> {
        let mut members = index_vec![Vec::new(); shape.clocks.len()];
        for node in &shape.nodes {
            node.clock.into_iter().for_each(|clock: ClockId| members[clock].push(node));
        }
        let ticks = |(timeline, nodes): (_, &Vec<_>)| Ticks::new(timeline, nodes, precision);
        let clocks: IndexVec<_, _> = shape.clocks.iter().zip(&members).map(ticks).collect();
        let unknown = |node: &Node| node.clock.map_or(0..0, |clock| clocks[clock].unknown(node));
        let ticks: usize = shape.nodes.iter().map(|node| unknown(node).len()).sum();
        let is_linear = !shape.is_timed() && precision == Precision::Coarse;
        if !is_linear && ticks + scheduling::units_of_work(shape) > MAX_SIZE {
            return None;
        }
        let mut formula = Formula::default();
        let mut encoding = Self {
            done: Relation::new(&mut formula, shape.nodes.iter().map(unknown)),
            cut_by: Relation::new(&mut formula, clocks.iter().map(|ticks| 0..ticks.count())),
            cut: shape.nodes.iter().map(|_| formula.fresh()).collect(),
            shape,
            formula,
            precision,
            clocks,
            runs: Vec::new(),
            is_next: FxHashMap::default(),
            is_earlier: FxHashMap::default(),
        };
        for node in shape.nodes.indices() {
            encoding.require_causes(node);
            encoding.require_gaps(node);
            encoding.place_in_cut(node);
        }
        encoding.require_scheduling();
        Some(encoding)
    }

    pub fn size(&self) -> usize {
        self.formula.clause_count()
    }

    /// Adds that no execution reaches the state, where that is an order.
    pub fn learn(&mut self, impossible: &Question) {
        if let ([done], [pending]) = (&impossible.done[..], &impossible.pending[..]) {
            self.formula.implies(self.cut[*done], self.cut[*pending]);
            // On one clock that holds at every tick, which spares later questions the same proof.
            let (nodes, ticks) = (&self.shape.nodes, self.ticks_of(*done));
            let is_on_one_clock =
                self.shape.is_timed() && nodes[*done].clock == nodes[*pending].clock;
            for state in ticks.map(State::After).filter(|_| is_on_one_clock) {
                self.formula.implies(self.has(*done, state), self.has(*pending, state));
            }
        }
    }

    pub fn solve(&mut self, question: &Question, options: &Options) -> Answer {
        let assumed = self.assumptions(question);
        self.formula.solve(&assumed, options)
    }

    /// The literals that stand for a question, which may add to the formula.
    pub fn assumptions(&mut self, question: &Question) -> Vec<Lit> {
        let mut assumed = question.pending.iter().map(|&pending| !self.cut[pending]).collect_vec();
        match question.done[..] {
            // Just before a step nothing outranks it, which says much more than a cut behind it.
            [step] if self.shape.leg_of(step).is_some() && !question.pending.contains(&step) => {
                assumed.push(self.comes_next(step))
            }
            _ => assumed.extend(question.done.iter().map(|&done| self.cut[done])),
        }
        assumed
    }

    pub fn decode(&self, model: &Model) -> Course {
        // In one coarse tick, only the cut is known to be a state that can be reached.
        let has_order = self.precision == Precision::Exact || self.shape.is_timed();
        let place = |(id, node): (NodeId, &Node)| {
            let tick = if has_order { self.done.entry(id.index(), model) } else { 0 };
            let phase =
                |it: ClockId| self.shape.clocks[it].phases.get(self.clocks[it].phase_of(tick));
            let moment = node.clock.and_then(phase).map(|phase| phase.moment);
            Place { tick, moment, is_in_cut: model.holds(self.cut[id]) }
        };
        let runs = self.runs.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(|rivals| {
            (rivals[0].0, rivals[0].1, rivals.iter().find(|it| model.holds(it.3)).map(|it| it.2))
        });
        Course {
            places: self.shape.nodes.iter_enumerated().map(place).collect(),
            runs: runs.collect(),
        }
    }

    fn has(&self, node: NodeId, state: State) -> Lit {
        match state {
            State::After(tick) => self.done.at(node.index(), tick),
            State::Before(tick) => self.done.before(node.index(), tick),
            State::Cut => self.cut[node],
        }
    }

    /// The ticks of its clock at which a node can happen.
    fn ticks_of(&self, node: NodeId) -> Range<usize> {
        let (entries, clock) = (self.done.entries(node.index()), self.shape.nodes[node].clock);
        entries.start..entries.end.min(clock.map_or(0, |clock| self.clocks[clock].count()))
    }

    /// Whether all that a node waits for has happened. Only the cut can tell of other clocks.
    fn is_enabled(&mut self, id: NodeId, state: State) -> Lit {
        let (nodes, node) = (&self.shape.nodes, &self.shape.nodes[id]);
        let quorum = node.quorum.as_ref().map(|(count, causes)| {
            let causes = causes.iter().map(|&cause| self.has(cause, state)).collect_vec();
            self.formula.at_least(*count, &causes)
        });
        let is_known =
            |&&it: &&NodeId| matches!(state, State::Cut) || nodes[it].clock == node.clock;
        let causes = node.waits.iter().filter(is_known).map(|&cause| self.has(cause, state));
        let all: smallvec::SmallVec<[Lit; 4]> = causes.chain(quorum).collect();
        self.formula.and(all)
    }

    fn require_causes(&mut self, id: NodeId) {
        let (shape, node) = (self.shape, &self.shape.nodes[id]);
        let Some(clock) = node.clock.filter(|_| node.kind != Kind::Instant) else { return };
        let is_strict = node.needs_own_tick() && self.precision == Precision::Exact;
        for tick in self.ticks_of(id) {
            let (after, before) =
                (self.has(id, State::After(tick)), self.has(id, State::Before(tick)));
            let state = if is_strict { State::Before(tick) } else { State::After(tick) };
            let enabled = self.is_enabled(id, state);
            self.formula.implies(after, enabled);
            let phase = self.clocks[clock].phase_of(tick);
            let is_closed = |leg: &Leg| !shape.queues[leg.queue].is_open(phase);
            if node.kind == Kind::Dispatch {
                self.formula.implies(enabled, after);
            } else if shape.clocks[clock].phases[phase].is_instant
                || shape.leg_of(id).is_some_and(is_closed)
            {
                self.formula.implies(after, before);
            }
        }
    }

    /// Whether the node has happened by the end of the last phase that is not after the moment.
    fn has_by(&self, node: NodeId, clock: ClockId, moment: Moment) -> Lit {
        let passed = self.shape.clocks[clock].phases.partition_point(|it| it.moment <= moment);
        passed.checked_sub(1).map_or(self.formula.constant(false), |phase| {
            self.has(node, State::After(self.clocks[clock].last_of(phase)))
        })
    }

    fn require_gaps(&mut self, from: NodeId) {
        let node = &self.shape.nodes[from];
        let Some(clock) = node.clock else { return };
        let phases = &self.shape.clocks[clock].phases;
        let moments = || phases.iter().filter(|phase| !phase.is_instant).map(|phase| phase.moment);
        let end = phases[phases.len() - 1].moment.time();
        for &gap in &node.gaps {
            match gap {
                Gap::AtMost(to, time) => {
                    for moment in moments().filter(|moment| moment.time() + time <= end) {
                        let is_there = self.has_by(to, clock, moment.within(time));
                        self.formula.implies(self.has_by(from, clock, moment), is_there);
                    }
                }
                Gap::MoreThan(to, time) => {
                    for moment in moments() {
                        let is_checked = moment.is_after_releases() && time > 0;
                        let last = Moment::after(moment.time() - time - Picos::from(!is_checked));
                        let has_begun = self.has_by(from, clock, last);
                        self.formula.implies(self.has_by(to, clock, moment), has_begun);
                    }
                }
                Gap::Before { phase, arrival, boundary } => {
                    let is_sent = self.has(from, State::After(self.clocks[clock].last_of(phase)));
                    self.formula.clause([!is_sent, !self.cut[boundary], self.cut[arrival]]);
                }
            }
        }
    }

    fn place_in_cut(&mut self, id: NodeId) {
        let (node, in_cut) = (&self.shape.nodes[id], self.cut[id]);
        self.require_past_in_cut(id, in_cut);
        let Some(clock) = node.clock else { return };
        if node.kind == Kind::Dispatch {
            let enabled = self.is_enabled(id, State::Cut);
            self.formula.implies(enabled, in_cut);
            self.formula.implies(in_cut, enabled);
        }
        for tick in self.ticks_of(id) {
            let is_cut = self.cut_by.at(clock.index(), tick);
            self.formula.clause([!self.has(id, State::After(tick)), is_cut, in_cut]);
        }
    }

    /// Under the condition, the cut holds all that is known to precede the node, and the node
    /// happens no later than the tick that holds the cut.
    fn require_past_in_cut(&mut self, id: NodeId, condition: Lit) {
        let node = &self.shape.nodes[id];
        node.follows.iter().for_each(|&cause| self.formula.implies(condition, self.cut[cause]));
        let Some(clock) = node.clock else { return };
        let ticks = self.ticks_of(id);
        for tick in ticks.start.saturating_sub(1)..ticks.end {
            let is_cut = self.cut_by.at(clock.index(), tick);
            self.formula.clause([!condition, !is_cut, self.has(id, State::After(tick))]);
        }
        if !self.shape.is_timed() {
            let last = State::After(self.clocks[clock].count() - 1);
            self.formula.implies(condition, self.has(id, last));
        }
    }
}
