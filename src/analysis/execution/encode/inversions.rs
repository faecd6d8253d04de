//! Rules out coarse models in which a step passes a more urgent leg within one tick.
//!
//! A coarse tick holds many events in no order, so the formula lets a leg outrank others only from
//! the tick after the one that makes it ready. Where the rules put all that it waits for before a
//! less urgent step, it must end first. That is added as it comes up.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Encoding;
use crate::analysis::execution::graph::each;
use crate::analysis::execution::shape::{Course, Kind, Leg, NodeId, Shape};
use crate::analysis::execution::ticks::Precision;

/// The search is quadratic, and a larger shape is left to the exact encoding.
const MAX_NODES: usize = 1_000;

/// What surely comes before one step of a course.
struct Past<'a> {
    shape: &'a Shape,
    course: &'a Course,
    step: NodeId,
    /// The nodes of its own tick that the rules put first.
    by_rule: FxHashSet<NodeId>,
    /// For a node that comes first, those that must lie in earlier ticks for that to be sure.
    premises: FxHashMap<NodeId, Option<Vec<NodeId>>>,
}

impl Encoding<'_> {
    /// Tells whether the course has any.
    pub fn forbid_inversions(&mut self, course: &Course) -> bool {
        let shape = self.shape;
        if self.precision == Precision::Exact || !shape.is_timed() || shape.nodes.len() > MAX_NODES
        {
            return false;
        }
        let (tick, before) = (|node: NodeId| course.places[node].tick, self.size());
        for leg in shape.legs.iter().filter(|leg| leg.rank.is_some()) {
            for step in each(&leg.steps) {
                let mut past = Past::new(shape, course, step);
                let ends =
                    shape.queues[leg.queue].legs.iter().map(|&it| shape.legs[it].steps.end - 1);
                let mut passed = ends.filter(|&end| tick(step) < tick(end));
                if let Some((end, premises)) = passed.find_map(|end| Some((end, past.of(end)?))) {
                    let earlier = premises.into_iter().map(|it| (it, step)).chain([(step, end)]);
                    let clause = earlier.map(|(a, b)| !self.is_earlier(a, b)).collect_vec();
                    self.formula.clause(clause);
                }
            }
        }
        self.size() > before
    }
}

impl<'a> Past<'a> {
    fn new(shape: &'a Shape, course: &'a Course, step: NodeId) -> Self {
        let (mut by_rule, mut open) = (FxHashSet::default(), vec![step]);
        while let Some(node) = open.pop() {
            let causes = shape.nodes[node].waits.iter().copied();
            let causes = causes.filter(|&it| course.places[it].tick == course.places[step].tick);
            open.extend(causes.filter(|&it| by_rule.insert(it)));
        }
        Self { shape, course, step, by_rule, premises: FxHashMap::default() }
    }

    /// Absent if the node need not come before the step.
    fn of(&mut self, id: NodeId) -> Option<Vec<NodeId>> {
        let (shape, places) = (self.shape, &self.course.places);
        let node = &shape.nodes[id];
        if self.by_rule.contains(&id) {
            return Some(Vec::new());
        } else if node.clock != shape.nodes[self.step].clock {
            return None;
        } else if places[id].tick < places[self.step].tick {
            return Some(vec![id]);
        } else if let Some(known) = self.premises.get(&id) {
            return known.clone();
        }
        let causes = match shape.leg_of(id) {
            Some(leg) if self.yields_to(leg) => &shape.nodes[leg.steps.start].waits,
            None if node.kind == Kind::Dispatch => &node.waits,
            _ => return None,
        };
        // In a cycle of triggers, a quorum leads back to its own run.
        self.premises.insert(id, None);
        let all: Option<Vec<_>> = causes.iter().map(|&cause| self.of(cause)).collect();
        let enough = node.quorum.as_ref().map_or(Some(Vec::new()), |(count, causes)| {
            let first =
                causes.iter().filter_map(|&cause| self.of(cause)).take(*count).collect_vec();
            (first.len() == *count).then_some(first)
        });
        let all = all
            .zip(enough)
            .map(|(all, more)| all.into_iter().chain(more).flatten().unique().collect());
        self.premises.insert(id, all.clone());
        all
    }

    /// Whether the step cannot come while that leg has all that it waits for and is unfinished.
    fn yields_to(&self, other: &Leg) -> bool {
        let Some(own) = self.shape.leg_of(self.step) else { return false };
        let takes_core = own.only_keeps_core && own.steps.start == self.step;
        other.queue == own.queue
            && other.rank.is_some_and(|rank| Some(rank) < own.rank)
            && (!other.takes_locks || (other.only_keeps_core && takes_core))
    }
}
