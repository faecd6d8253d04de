//! The part of a job graph that can bear on some questions, as a shape for the solver and the way
//! back from its answers to a plan.

use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::adjacency::Adjacency;
use super::graph::{EventId, EventKind, JobGraph, LegId};
use super::moment::{Moment, Picos};
use super::plan::Plan;
use super::shape::{Course, NodeId, Question};
use super::{Bounds, Goal};
use crate::design::{ClockId, CoreId};

mod chains;
mod episodes;
mod extract;
mod timeline;

pub use chains::Chains;
pub use episodes::{Episodes, SliceKey};
pub use extract::extract;

/// What a slice is cut from.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub graph: &'a JobGraph,
    pub bounds: &'a Bounds,
    /// For each event, those that are known to precede it.
    pub causes: &'a Adjacency,
}

/// What the parts of a shape stand for.
#[derive(Default)]
pub struct Slice {
    /// The levels of priority come after these nodes.
    events: IndexVec<NodeId, EventId>,
    nodes: FxHashMap<EventId, NodeId>,
    /// The events that are contracted away, in order of id, each with the node that took it in.
    hidden: Vec<(EventId, NodeId)>,
    legs: IndexVec<LegId, LegId>,
    cores: IndexVec<CoreId, CoreId>,
    /// The time between two points of each clock of the graph.
    steps: FxHashMap<ClockId, Picos>,
    /// The time that the shape calls zero.
    origin: Picos,
}

impl Slice {
    pub fn question(&self, goal: &Goal) -> Question {
        let nodes = |events: &[EventId]| events.iter().map(|event| self.nodes[event]).collect();
        Question { done: nodes(&goal.done), pending: nodes(&goal.pending) }
    }

    /// Changes a plan so that it follows the course within the slice.
    pub fn steer(&self, graph: &JobGraph, goal: &Goal, course: &Course, plan: &mut Plan) {
        let moment = |node: NodeId| {
            course.places[node].moment.map_or(Moment::NEVER, |it| it.shifted(self.origin))
        };
        let shown = self.events.iter_enumerated().map(|(node, &event)| (event, node, moment(node)));
        let mut placed = shown.filter(|it| graph.events[it.0].clock.is_some()).collect_vec();
        let spells = course.runs.iter().filter_map(|&(_, time, leg)| Some((leg?, time)));
        let spells = spells.map(|(leg, time)| (self.legs[leg], time + self.origin));
        let spells = spells.sorted().into_group_map();
        for chain in self.hidden.chunk_by(|a, b| a.1 == b.1) {
            let (first, heir) = chain[0];
            let spells = graph.leg_of(first).and_then(|leg| spells.get(&leg));
            let Some(spells) = spells else {
                placed.extend(chain.iter().map(|&(event, _)| (event, heir, moment(heir))));
                continue;
            };
            // Of contracted jobs, each but the last takes all the time that is its own.
            let (start, end) = (moment(heir - 1), moment(heir));
            let spells = &spells[spells.partition_point(|&time| time < start.time())..];
            let step = graph.events[first].clock.map_or(0, |clock| self.steps[&clock]);
            let mut used = 0;
            for &(event, _) in chain {
                if let EventKind::End(job) = graph.kind(event) {
                    let own =
                        graph.jobs[job].pool.filter(|&it| Some(it) != graph.jobs[job + 1].pool);
                    used = own.map_or(Picos::MAX, |pool| graph.pools[pool].saturating_add(used));
                }
                let at = moment_of_use(spells, step, used).min(end).max(start);
                placed.push((event, if at == start && at < end { heir - 1 } else { heir }, at));
            }
        }
        placed.sort_by_key(|&(event, node, _)| {
            let (place, own) = (course.places[node], self.events[node]);
            let side = if place.is_in_cut { 0 } else { 2 - u8::from(goal.done.contains(&own)) };
            (place.tick, side, goal.pending.contains(&event), plan.rank[event])
        });
        for ((event, _, moment), rank) in placed.into_iter().zip(plan.rank.len() as u32..) {
            plan.rank[event] = rank;
            if graph.is_timed() && !graph.is_marker(event) {
                plan.wanted[event] = moment;
            }
        }
        for &(core, time, leg) in &course.runs {
            plan.script.insert((self.cores[core], time + self.origin), leg.map(|it| self.legs[it]));
        }
        plan.lingering = true;
        plan.leader = graph.events[goal.done[0]].clock;
    }
}

/// When a leg that runs for one step from each of the times has run for so long.
fn moment_of_use(spells: &[Picos], step: Picos, used: Picos) -> Moment {
    if used == 0 {
        return Moment::default();
    }
    let spell = (used - 1).checked_div(step).and_then(|whole| spells.get(whole as usize));
    spell.map_or(Moment::NEVER, |&from| Moment::before(from + (used - 1) % step + 1))
}
