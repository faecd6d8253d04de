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

#[cfg(test)]
mod tests {
    use index_vec::index_vec;

    use super::*;
    use crate::analysis::execution::graph::{LegId, QueueId};
    use crate::analysis::execution::shape::{Node, Place};
    use crate::design::ClockId;

    /// A writer runs twice, as nodes 0 to 3. A more urgent reader, 4 and 5, waits for its first run
    /// and for node 6, which comes a tick earlier. Tells why the reader ends before the step.
    fn premises(step: usize, change: impl FnOnce(&mut Shape, &mut Course)) -> Option<Vec<usize>> {
        let waits: [&[usize]; 7] = [&[], &[0], &[1], &[2], &[1, 6], &[4], &[]];
        let node = |(id, waits): (usize, &[usize])| Node {
            kind: if id < 6 { Kind::Step(LegId::new(id / 2)) } else { Kind::Free },
            clock: Some(ClockId::new(0)),
            waits: waits.iter().copied().map(NodeId::new).collect(),
            ..Node::default()
        };
        let leg = |(id, rank): (usize, usize)| Leg {
            clock: ClockId::new(0),
            steps: NodeId::new(2 * id)..NodeId::new(2 * id + 2),
            jobs: Default::default(),
            queue: QueueId::new(0),
            rank: Some(rank),
            takes_locks: false,
            only_keeps_core: false,
        };
        let nodes = waits.into_iter().enumerate().map(node).collect();
        let legs = [1, 1, 0].into_iter().enumerate().map(leg).collect();
        let place = |tick| Place { tick, moment: None, is_in_cut: false };
        let mut places = index_vec![place(1); 4];
        places.extend([2, 2, 0].map(place));
        let (mut shape, mut course) =
            (Shape { nodes, legs, ..Shape::default() }, Course { places, runs: Vec::new() });
        change(&mut shape, &mut course);
        let premises = Past::new(&shape, &course, NodeId::new(step)).of(NodeId::new(5))?;
        Some(premises.into_iter().map(NodeId::index).collect())
    }

    #[test]
    fn only_a_more_urgent_leg_of_the_same_queue_that_has_its_input_comes_first() {
        assert_eq!(premises(2, |_, _| {}), Some(vec![6]));
        assert_eq!(premises(0, |_, _| {}), None);
        let changes: [fn(&mut Shape, &mut Course); 7] = [
            |shape, _| shape.legs[2].rank = Some(1),
            |shape, _| shape.legs[2].rank = Some(2),
            |shape, _| shape.legs[2].rank = None,
            |shape, _| shape.legs[2].queue = QueueId::new(1),
            |shape, _| shape.legs[2].takes_locks = true,
            |shape, _| shape.nodes[6].clock = Some(ClockId::new(1)),
            |_, course| course.places[6].tick = 1,
        ];
        assert_eq!(changes.map(|change| premises(2, change)), [const { None }; 7]);
    }

    #[test]
    fn without_preemption_it_comes_only_before_the_take_of_the_core() {
        let keeping = |step, legs: &[usize], has_lock: bool| {
            premises(step, |shape, _| {
                for &leg in legs {
                    (shape.legs[leg].takes_locks, shape.legs[leg].only_keeps_core) = (true, true);
                }
                shape.legs[2].only_keeps_core &= !has_lock;
            })
        };
        assert_eq!(keeping(2, &[1, 2], false), Some(vec![6]));
        let others =
            [keeping(3, &[1, 2], false), keeping(2, &[2], false), keeping(2, &[1, 2], true)];
        assert_eq!(others, [None, None, None]);
    }

    #[test]
    fn a_dispatch_comes_first_if_enough_of_its_causes_do() {
        let needing = |count| {
            premises(2, |shape, course| {
                let causes = [3, 0, 5].map(NodeId::new).into_iter().collect();
                (shape.nodes[6].kind, shape.nodes[6].quorum) =
                    (Kind::Dispatch, Some((count, causes)));
                course.places[6].tick = 1;
            })
        };
        assert_eq!([1, 2].map(needing), [Some(vec![]), None]);
    }
}
