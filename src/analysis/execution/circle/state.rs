//! One state with a circular wait, as a formula.
//!
//! The state holds the causes of all its events and fills no lock past its capacity. A *blocked*
//! take is next in its run, and its lock is full of runs that are blocked too. The first deadlock of
//! every execution gives a model.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fate::{all_under_one_ceiling, circular_parts};
use super::{Wait, lock_of, return_of, run_of, takes_of};
use crate::analysis::Options;
use crate::analysis::execution::adjacency::Adjacency;
use crate::analysis::execution::graph::*;
use crate::analysis::execution::moment::Moment;
use crate::analysis::sat::{Answer, Formula, Lit, Model};
use crate::design::{Design, TaskId};

pub struct States<'a> {
    graph: &'a JobGraph,
    causes: &'a Adjacency,
    formula: Formula,
    done: FxHashMap<EventId, Lit>,
    blocked: BTreeMap<EventId, Lit>,
    /// For each lock, the takes of runs that may be blocked, and whether they are and hold it.
    kept: BTreeMap<LockId, BTreeMap<EventId, Lit>>,
    /// The instant before which a run is blocked, if at all.
    frame_ends: FxHashMap<RunId, EventId>,
}

/// Runs that wait for each other and for no other.
pub struct Knot {
    pub waits: Vec<Wait>,
    /// Instants that are still to come when it closes.
    pub frame_ends: Vec<EventId>,
}

pub enum Proposal {
    Knot(Knot),
    None,
    GaveUp,
}

impl<'a> States<'a> {
    pub fn new(
        design: &Design,
        graph: &'a JobGraph,
        causes: &'a Adjacency,
        suspects: &[EventId],
    ) -> Self {
        let mut formula = Formula::default();
        let mut states = Self {
            blocked: suspects.iter().map(|&take| (take, formula.fresh())).collect(),
            graph,
            causes,
            formula,
            done: FxHashMap::default(),
            kept: BTreeMap::new(),
            frame_ends: FxHashMap::default(),
        };
        let by_run = suspects.chunk_by(|&a, &b| run_of(graph, a) == run_of(graph, b));
        let runs = by_run.map(|takes| states.add_run(takes)).collect_vec();
        states.require_full_locks();
        states.require_no_ceiling(design);
        if graph.is_timed() {
            let clocks = design.cores.iter().map(|core| core.clock);
            let drifts = !{ clocks }.all_equal() || design.streams.iter().any(|s| s.remote);
            states.require_frames(&runs, drifts);
        }
        states
    }

    /// A knot that was not proposed before, in a state that blocks a task which is not `known`.
    pub fn propose(&mut self, known: &FxHashSet<TaskId>, options: &Options) -> Proposal {
        let graph = self.graph;
        let is_new = |take: EventId| {
            graph.job_of(take).is_some_and(|job| !known.contains(&graph.jobs[job].task))
        };
        let new = self.blocked.iter().filter(|&(&take, _)| is_new(take));
        self.formula.clause(new.map(|(_, &blocked)| blocked));
        let model = match self.formula.solve(&[], options) {
            Answer::Model(model) => model,
            Answer::Impossible => return Proposal::None,
            Answer::GaveUp => return Proposal::GaveUp,
        };
        let waits = self.knot(&model);
        let facts = waits.iter().flat_map(|wait| {
            [self.blocked[&wait.wanted], self.kept[&lock_of(graph, wait.held)][&wait.held]]
        });
        self.formula.clause(facts.unique().map(|fact| !fact));
        let ends = waits.iter().filter_map(|w| self.frame_ends.get(&run_of(graph, w.wanted)));
        Proposal::Knot(Knot { frame_ends: ends.copied().unique().collect(), waits })
    }

    fn knot(&self, model: &Model) -> Vec<Wait> {
        let graph = self.graph;
        let holding = |takes: &BTreeMap<EventId, Lit>| {
            takes.iter().filter(|&(_, &lit)| model.holds(lit)).map(|(&take, _)| take).collect_vec()
        };
        let holders: BTreeMap<_, _> =
            self.kept.iter().map(|(id, all)| (id, holding(all))).collect();
        let blocked = holding(&self.blocked).into_iter().unique_by(|&take| run_of(graph, take));
        let waits = blocked.flat_map(|wanted| {
            holders[&lock_of(graph, wanted)].iter().map(move |&held| Wait { wanted, held })
        });
        circular_parts(graph, &waits.collect_vec()).swap_remove(0)
    }

    /// Returns the run of the suspects, and whether it is blocked.
    fn add_run(&mut self, suspects: &[EventId]) -> (RunId, Lit) {
        let (graph, run) = (self.graph, run_of(self.graph, suspects[0]));
        for &take in suspects {
            let (blocked, done) = (self.blocked[&take], self.done(take));
            self.formula.implies(blocked, !done);
            for &cause in self.causes.of(take) {
                self.formula.implies(blocked, self.done[&cause]);
            }
        }
        let is_blocked = self.formula.or(suspects.iter().map(|take| self.blocked[take]));
        for take in takes_of(graph, run) {
            // What the order of the run's steps settles is spared the solver, one take at a time.
            let until = return_of(graph, take);
            let is_beside = |other| graph.after.of(other) == graph.after.of(take);
            let may_hold = |&at: &EventId| at != take && at < until && (take < at || is_beside(at));
            let must_hold = |&at: &EventId| may_hold(&at) && !is_beside(at);
            let kept = if suspects.iter().all(must_hold) {
                is_blocked
            } else if suspects.iter().any(may_hold) {
                let all = [is_blocked, self.done(take), !self.done(until)];
                self.formula.and(all)
            } else {
                self.formula.constant(false)
            };
            self.kept.entry(lock_of(graph, take)).or_default().insert(take, kept);
        }
        (run, is_blocked)
    }

    /// Whether an event has happened. Only what lies before some take gets a variable.
    fn done(&mut self, event: EventId) -> Lit {
        let mut new = Vec::new();
        let lit = self.variable(event, &mut new);
        while let Some((event, done)) = new.pop() {
            for &cause in self.causes.of(event) {
                let cause = self.variable(cause, &mut new);
                self.formula.implies(done, cause);
            }
            if let Some(Quorum { count, causes }) = self.graph.quorums.get(&event) {
                let causes = causes.iter().map(|&it| self.variable(it, &mut new)).collect_vec();
                let enough = self.formula.at_least(*count, &causes);
                self.formula.implies(done, enough);
            }
        }
        lit
    }

    fn variable(&mut self, event: EventId, new: &mut Vec<(EventId, Lit)>) -> Lit {
        *self.done.entry(event).or_insert_with(|| {
            let lit = self.formula.fresh();
            new.push((event, lit));
            lit
        })
    }

    fn require_full_locks(&mut self) {
        for (&id, kept) in &self.kept {
            let (lock, holders) = (&self.graph.locks[id], kept.values().copied().collect_vec());
            self.formula.at_most(lock.capacity, &holders);
            let blocked = lock.takes.iter().filter_map(|take| self.blocked.get(take)).collect_vec();
            if !blocked.is_empty() {
                let full = self.formula.at_least(lock.capacity, &holders);
                blocked.into_iter().for_each(|&blocked| self.formula.implies(blocked, full));
            }
        }
    }

    /// Some wait is not one that a ceiling covers. This only spares proposals that would be dropped.
    fn require_no_ceiling(&mut self, design: &Design) {
        let covered = |lock: LockId| {
            all_under_one_ceiling(design, self.graph, self.kept[&lock].keys().copied())
        };
        let covered: FxHashSet<LockId> =
            self.kept.keys().copied().filter(|&l| covered(l)).collect();
        let others =
            self.blocked.iter().filter(|&(&take, _)| !covered.contains(&lock_of(self.graph, take)));
        self.formula.clause(others.map(|(_, &blocked)| blocked));
    }

    /// Runs that are tied to their frames are blocked only together with those that overlap them.
    /// Where clocks or messages drift, frames are all that ties any run to the others.
    fn require_frames(&mut self, runs: &[(RunId, Lit)], drifts: bool) {
        let graph = self.graph;
        let starts = runs.iter().map(|&(run, _)| graph.runs[run].frame.start).sorted().dedup();
        let begun: BTreeMap<_, _> = starts.map(|start| (start, self.formula.fresh())).collect();
        for (&earlier, &later) in begun.values().tuple_windows() {
            self.formula.implies(later, earlier);
        }
        for &(id, is_blocked) in runs {
            let run = &graph.runs[id];
            self.formula.implies(is_blocked, begun[&run.frame.start]);
            if let Some((_, &next)) = begun.range(run.frame.settled..).next().filter(|_| drifts) {
                self.formula.implies(is_blocked, !next);
            }
            let is_unstated = each(&run.jobs).any(|job| graph.jobs[job].pool.is_none());
            let clock = graph.clock_of(graph.jobs[run.jobs.start].leg);
            let end = graph.instant_from(clock, Moment::before(run.frame.settled));
            if let Some(end) = end.filter(|_| is_unstated) {
                let is_over = self.done(end);
                self.formula.implies(is_blocked, !is_over);
                self.frame_ends.insert(id, end);
            }
        }
    }
}
