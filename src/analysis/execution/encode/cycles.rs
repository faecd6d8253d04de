//! Rules out models in which clocks wait for each other.
//!
//! Each clock has ticks of its own, and only the cut ties them. So a model may put an arrival
//! before a step that its message depends on. Such circles are forbidden as they come up.

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;

use super::{Encoding, State};
use crate::analysis::execution::shape::{Course, Gap, NodeId};
use crate::analysis::sat::Lit;
use crate::design::ClockId;

/// Why one node comes before another in a course.
#[derive(Clone, Copy)]
enum Reason {
    Rule,
    /// The course puts the first into an earlier tick of their clock.
    Tick(NodeId, NodeId),
    /// A message is sent so early that a boundary waits for it.
    Sent(Lit),
}

impl Encoding<'_> {
    /// Tells whether the course has any.
    pub fn forbid_cycles(&mut self, course: &Course) -> bool {
        let cycles = if self.clocks.len() > 1 { self.cycles(course) } else { Vec::new() };
        for cycle in &cycles {
            let holds = cycle.iter().filter_map(|&reason| match reason {
                Reason::Rule => None,
                Reason::Tick(first, second) => Some(self.is_earlier(first, second)),
                Reason::Sent(is_sent) => Some(is_sent),
            });
            let clause = holds.map(|lit| !lit).collect_vec();
            self.formula.clause(clause);
        }
        !cycles.is_empty()
    }

    /// Lets the nodes happen one by one. A node waits for the first one of its clock that is still
    /// to come, so that a cycle passes each clock only once.
    fn cycles(&self, course: &Course) -> Vec<Vec<Reason>> {
        let (nodes, mut causes) = (&self.shape.nodes, self.causes(course));
        let tick = |node: NodeId| course.places[node].tick;
        let mut coming: IndexVec<ClockId, Vec<NodeId>> = index_vec![Vec::new(); self.clocks.len()];
        for node in nodes.indices().sorted_by_key(|&node| tick(node)).rev() {
            nodes[node].clock.into_iter().for_each(|clock| coming[clock].push(node));
        }
        let mut is_done = index_vec![false; nodes.len()];
        let mut depth: IndexVec<NodeId, Option<usize>> = index_vec![None; nodes.len()];
        let (mut cycles, mut path) = (Vec::new(), Vec::new());
        for root in nodes.indices() {
            path.push((root, Reason::Rule));
            while let Some(&(node, _)) = path.last() {
                let by_tick = nodes[node].clock.and_then(|clock| {
                    while coming[clock].pop_if(|first| is_done[*first]).is_some() {}
                    let first = *coming[clock].last().filter(|&&it| tick(it) < tick(node))?;
                    Some((first, Reason::Tick(first, node)))
                });
                while causes[node].pop_if(|cause| is_done[cause.0]).is_some() {}
                let obstacle = by_tick.or(causes[node].last().copied()).filter(|_| !is_done[node]);
                depth[node] = obstacle.map(|_| path.len() - 1);
                match obstacle.map(|obstacle| (obstacle, depth[obstacle.0])) {
                    None => {
                        is_done[node] = true;
                        path.pop();
                    }
                    Some((obstacle, None)) => path.push(obstacle),
                    Some(((first, reason), Some(at))) => {
                        let around = path.drain(at + 1..).inspect(|it| depth[it.0] = None);
                        cycles.push(around.map(|it| it.1).chain([reason]).collect());
                        // The rest of the course may hold further cycles.
                        is_done[first] = true;
                    }
                }
            }
        }
        cycles
    }

    fn causes(&self, course: &Course) -> IndexVec<NodeId, Vec<(NodeId, Reason)>> {
        let nodes = &self.shape.nodes;
        let known = nodes.iter().map(|node| node.follows.iter().map(|&it| (it, Reason::Rule)));
        let mut causes: IndexVec<_, Vec<_>> = known.map(Iterator::collect).collect();
        for (id, node) in nodes.iter_enumerated() {
            for (&gap, clock) in node.gaps.iter().cartesian_product(node.clock) {
                let Gap::Before { phase, arrival, boundary } = gap else { continue };
                let last = self.clocks[clock].last_of(phase);
                if course.places[id].tick <= last {
                    causes[boundary]
                        .push((arrival, Reason::Sent(self.has(id, State::After(last)))));
                }
            }
        }
        causes
    }

    /// A literal that is true if the first node has an earlier tick than the second.
    pub(super) fn is_earlier(&mut self, first: NodeId, second: NodeId) -> Lit {
        if let Some(&known) = self.is_earlier.get(&(first, second)) {
            return known;
        }
        let is_earlier = self.formula.fresh();
        for state in self.ticks_of(first).map(State::After) {
            self.formula.clause([!self.has(first, state), self.has(second, state), is_earlier]);
        }
        self.is_earlier.insert((first, second), is_earlier);
        is_earlier
    }
}
