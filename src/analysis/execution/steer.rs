//! Plans that are likely to reach many goals at once. They prove nothing; they only spare the
//! solver the questions whose answer is yes.

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::adjacency::Adjacency;
use super::bounds::Bounds;
use super::dag::Dag;
use super::graph::{EventId, EventKind, JobGraph, LegId, Quorum};
use super::moment::Moment;
use super::plan::Plan;
use super::sample::Goal;
use crate::design::ThreadId;

/// With more threads to hold back than this, they are tried in random halves and not one by one.
const MAX_SINGLE_VICTIMS: usize = 48;
const RANDOM_HALVES: usize = 24;

/// A kind of plan is given up after this many in a row that reach nothing new.
const PATIENCE: usize = 2;

pub struct Steering<'a> {
    pub graph: &'a JobGraph,
    pub bounds: &'a Bounds,
    pub order: &'a Dag,
    pub causes: &'a Adjacency,
    pub random: Rng,
}

/// Tries a plan, and returns the goals that are still open.
pub trait Trial<'g>: FnMut(Plan) -> Vec<&'g Goal> {}
impl<'g, F: FnMut(Plan) -> Vec<&'g Goal>> Trial<'g> for F {}

impl Steering<'_> {
    /// The goals come in the order of the design that ordered their events.
    pub fn search<'g>(&mut self, mut open: Vec<&'g Goal>, mut attempt: impl Trial<'g>) {
        if self.graph.is_timed() {
            open = self.search_slow(open, &mut attempt);
        }
        let (mut round, mut idle) = (0, 0);
        while !open.is_empty() && idle < PATIENCE {
            let mut targets = open.iter().flat_map(|goal| goal.done.iter().copied()).collect_vec();
            match round {
                0 => targets.reverse(),
                1 => {}
                _ => self.random.shuffle(&mut targets),
            }
            let plan = if self.graph.is_timed() && round % 2 == 1 {
                self.overtaking(&open)
            } else {
                self.prompt_without(targets, &open)
            };
            let before = open.len();
            open = attempt(plan);
            (round, idle) = (round + 1, if open.len() < before { 0 } else { idle + 1 });
        }
    }

    pub fn prompt(&mut self, targets: impl IntoIterator<Item = EventId>) -> Plan {
        self.prompt_without(targets, &[])
    }

    /// A dispatch takes the causes that the goals want put off only if it must.
    fn prompt_without(
        &mut self,
        targets: impl IntoIterator<Item = EventId>,
        goals: &[&Goal],
    ) -> Plan {
        let Self { graph, bounds, order, causes, ref mut random } = *self;
        let pending = goals.iter().flat_map(|it| &it.pending).filter(|_| !graph.quorums.is_empty());
        let pending: FxHashSet<_> = pending.collect();
        let is_put_off = |cause: &EventId| {
            graph.after.of(*cause).iter().chain([cause]).any(|it| pending.contains(it))
        };
        let choose = |quorum: &Quorum| {
            let mut chosen = quorum.causes.clone();
            random.shuffle(&mut chosen);
            chosen.sort_by_key(is_put_off);
            chosen.truncate(quorum.count);
            chosen
        };
        Plan::prompt(graph, bounds, order, causes, targets, choose)
    }

    /// Lets a few threads at a time be as late as they can.
    fn search_slow<'g>(
        &mut self,
        mut open: Vec<&'g Goal>,
        attempt: &mut impl Trial<'g>,
    ) -> Vec<&'g Goal> {
        let mut tried = FxHashSet::default();
        for round in 0..MAX_SINGLE_VICTIMS + RANDOM_HALVES {
            let counts = open.iter().filter_map(|goal| self.victim(goal)).counts();
            let untried = counts.into_iter().filter(|(victim, _)| !tried.contains(victim));
            let mut victims = untried
                .sorted_by_key(|&(victim, count)| (usize::MAX - count, victim))
                .map(|v| v.0)
                .collect_vec();
            match victims.len() {
                0 => break,
                _ if round == 0 => {}
                1..=MAX_SINGLE_VICTIMS => {
                    victims.truncate(1);
                    tried.insert(victims[0]);
                }
                _ if round > RANDOM_HALVES => break,
                _ => victims.retain(|_| self.random.bool()),
            }
            let victims: FxHashSet<ThreadId> = victims.into_iter().collect();
            let chosen = open
                .iter()
                .copied()
                .filter(|goal| self.victim(goal).is_some_and(|v| victims.contains(&v)));
            let plan = self.holding_back(&chosen.collect_vec(), false);
            open = attempt(Plan { lingering: round == 0, ..plan });
        }
        open
    }

    /// The thread that has to be late for a goal.
    fn victim(&self, goal: &Goal) -> Option<ThreadId> {
        Some(self.graph.legs[self.leg_behind(goal.pending[0])?].thread)
    }

    /// The leg of a step, or the one that sends a message.
    fn leg_behind(&self, mut event: EventId) -> Option<LegId> {
        while matches!(self.graph.kind(event), EventKind::Arrive(_) | EventKind::Send(_)) {
            event =
                *self.graph.after.of(event).iter().find(|&&cause| !self.graph.is_marker(cause))?;
        }
        self.graph.leg_of(event)
    }

    /// The goals' pending events come last on cores where everything is slow. Other cores are
    /// prompt, unless `everywhere`.
    pub fn holding_back(&mut self, goals: &[&Goal], everywhere: bool) -> Plan {
        let graph = self.graph;
        let mut plan = self.prompt(goals.iter().rev().flat_map(|goal| goal.done.iter().copied()));
        let pending = || goals.iter().flat_map(|goal| goal.pending.iter().copied());
        let core = |leg: LegId| graph.queues[graph.legs[leg].queues[0]].core;
        let mut slow = vec![everywhere; graph.core_count];
        for leg in pending().filter_map(|event| self.leg_behind(event)) {
            slow[core(leg).index()] = true;
            plan.hold_back(graph, graph.legs[leg].steps.end - 1);
        }
        plan.slow_down(graph, |leg| slow[core(leg).index()]);
        if everywhere {
            plan.delay_messages(graph);
        }
        pending().for_each(|event| plan.hold_back(graph, event));
        plan
    }

    /// Everything is slow until the goals' events can happen, and then makes way for them. Since
    /// that spoils what else is under way, it serves only goals that lie apart in time.
    pub fn overtaking(&mut self, open: &[&Goal]) -> Plan {
        let earliest =
            |events: &[EventId]| events.iter().map(|&event| self.bounds.earliest[event]).max();
        let mut by_time = open
            .iter()
            .map(|&goal| (earliest(&goal.done), self.random.u32(..), goal))
            .collect_vec();
        by_time.sort_unstable_by_key(|entry| (entry.0, entry.1));
        let mut free_from = None;
        let apart = by_time.into_iter().filter_map(|(done, _, goal)| {
            let clear = earliest(&goal.pending) > free_from;
            free_from = if clear { done.max(earliest(&goal.pending)) } else { free_from };
            clear.then_some(goal)
        });
        let goals = apart.collect_vec();
        let mut plan = self.holding_back(&goals, true);
        plan.urgent = goals
            .iter()
            .flat_map(|goal| goal.done.iter().copied())
            .filter(|&e| !self.graph.is_marker(e))
            .collect();
        for &event in &plan.urgent {
            plan.wanted[event] = self.bounds.earliest[event];
        }
        plan
    }

    /// Like [`Self::overtaking`] for one goal, with a random part of the rest prompt or at some time.
    pub fn at_random(&mut self, goal: &Goal) -> Plan {
        let mut plan = self.overtaking(&[goal]);
        for event in self
            .graph
            .events
            .indices()
            .filter(|event| !goal.pending.contains(event) && !goal.done.contains(event))
        {
            let (earliest, latest) = (self.bounds.earliest[event], self.bounds.latest[event]);
            let chosen = self.graph.is_chosen_freely(event)
                || matches!(self.graph.kind(event), EventKind::End(_));
            if chosen && latest != Moment::NEVER && earliest < latest && self.random.u8(..3) == 0 {
                let time = Moment::after(self.random.i64(earliest.time()..=latest.time()));
                let instant = self.graph.events[event]
                    .clock
                    .and_then(|clock| self.graph.instant_by(clock, time));
                plan.wanted[event] =
                    instant.map_or(earliest, |instant| self.bounds.earliest[instant]);
            }
        }
        plan
    }
}
