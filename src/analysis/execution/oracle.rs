//! Answers whether an execution of one design can reach a state.
//!
//! "No" comes from the order that is known, or from the solver. "Yes" comes from an execution that
//! the validator has replayed, or, where none is asked for, from a known order that is exact.

mod board;
mod solving;

use std::cell::Cell;
use std::sync::Arc;

use fastrand::Rng;
use index_vec::index_vec;
use itertools::Itertools;

use self::board::Board;
use self::solving::patient;
use super::adjacency::Adjacency;
use super::bounds::Bounds;
use super::dag::Dag;
use super::graph::{EventId, EventKind, JobGraph};
use super::plan::Plan;
use super::prover::Prover;
use super::sample::{Goal, Sample, Witness, allowed_by};
use super::simulate::simulate;
use super::steer::Steering;
use super::stuck::Stuck;
use super::workload::Workload;
use super::{precedence, ticks};
use crate::analysis::certify::Auditor;
use crate::analysis::{Engine, Options};

/// How many executions are kept for later questions.
const KEPT_SAMPLES: usize = 12;

/// Where the solver cannot answer, random plans are tried until they add up to this many events.
const RANDOM_EFFORT: usize = 2_000_000;

/// The simulations of one design add up to at most this many events, and so many whole runs.
const FREE_EFFORT: usize = 20_000_000;
const WHOLE_RUNS: usize = 16;
const HASTY_EFFORT: usize = 200_000;

/// The same for a design past the limit on jobs or runs, if that is at least so many whole runs.
const SEARCH_EFFORT: usize = 500_000;
const SEARCH_RUNS: usize = 4;

fn full_effort(graph: &JobGraph) -> usize {
    FREE_EFFORT + WHOLE_RUNS * graph.events.len()
}

pub struct Oracle<'a> {
    pub graph: JobGraph,
    pub bounds: Bounds,
    /// The order that every execution is known to keep.
    pub order: Dag,
    /// The same edges, from the other end.
    pub causes: Adjacency,
    /// Whether all that `order` allows can happen.
    pub is_exact: bool,
    /// The execution in which nothing takes time.
    pub first_sample: Arc<Sample>,
    /// Whether the bounds use execution times.
    is_tight: bool,
    /// Present if answers are certified. Whoever reads one from `order` or `bounds` tells it.
    pub auditor: Option<Auditor>,
    samples: Vec<Arc<Sample>>,
    prover: Prover,
    random_effort: usize,
    /// How many more events may be simulated.
    effort: Cell<usize>,
    /// Whether a question that a few simulations leave open stays so.
    is_hasty: bool,
    pub options: &'a Options,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Impossible,
    Possible(Option<Arc<Sample>>),
    Unknown,
}

/// A graph with no execution that completes, and the events that the promptest does not reach.
pub struct Infeasible {
    pub graph: JobGraph,
    pub stuck: Stuck,
}

impl<'a> Oracle<'a> {
    pub fn new(graph: JobGraph, options: &'a Options) -> Result<Self, Box<Infeasible>> {
        Self::with_proofs(graph, options, true)
    }

    /// One that only runs plans, and so spends nothing on bounds and order beyond the rules.
    pub fn for_plans(graph: JobGraph, options: &'a Options) -> Result<Self, Box<Infeasible>> {
        Self::with_proofs(graph, options, false)
    }

    fn with_proofs(
        graph: JobGraph,
        options: &'a Options,
        proves: bool,
    ) -> Result<Self, Box<Infeasible>> {
        let rules = match precedence::in_time_order(&graph, graph.before.clone()) {
            Ok(rules) => rules,
            Err(stuck) => return Err(Box::new(Infeasible { graph, stuck })),
        };
        let mut bounds = Bounds::stated(&graph, &rules);
        let mut steering = Steering {
            graph: &graph,
            bounds: &bounds,
            order: &rules,
            causes: &graph.after,
            random: Rng::with_seed(0),
        };
        let trace = simulate(&graph, &bounds, &steering.prompt([]));
        let mut stuck = index_vec![true; graph.events.len()];
        trace.steps.iter().for_each(|step| stuck[step.event] = false);
        let first_sample = Sample::new(&graph, trace).or_else(|| patient(steering, options));
        let Some(first_sample) = first_sample else {
            return Err(Box::new(Infeasible { graph, stuck }));
        };
        let is_auto = proves && options.engine == Engine::Auto;
        let is_tight = proves && graph.is_timed() && (is_auto || ticks::are_many(&graph, &bounds));
        if is_tight && !options.must_stop() {
            bounds.tighten(&graph, &rules);
        }
        let auditor = options
            .certifier
            .as_ref()
            .filter(|_| proves)
            .map(|it| Auditor::new(it, &graph, &rules, &mut bounds));
        let order = if is_auto {
            let derived = precedence::derive(&graph, &bounds);
            debug_assert!(
                derived.is_ok(),
                "an execution exists, so what is true of all has no cycle"
            );
            derived.unwrap_or(rules)
        } else {
            rules
        };
        let mut is_exact = is_auto && precedence::is_exact(&graph);
        if let Some(auditor) = &auditor {
            auditor.check_order(&graph, &order);
            auditor.check_progress(&graph, first_sample.trace.steps.iter().map(|step| step.event));
            is_exact = is_exact && auditor.is_complete(&graph, &order);
        }
        Ok(Self {
            causes: order.successors.reversed(),
            is_exact,
            auditor,
            samples: is_auto.then(|| Arc::clone(&first_sample)).into_iter().collect(),
            prover: Prover::default(),
            random_effort: RANDOM_EFFORT,
            effort: Cell::new(if is_auto { full_effort(&graph) } else { usize::MAX }),
            is_hasty: false,
            graph,
            bounds,
            order,
            first_sample,
            is_tight,
            options,
        })
    }

    pub fn is_auto(&self) -> bool {
        self.options.engine == Engine::Auto
    }

    /// For each goal, whether it can be reached.
    pub fn decide(&mut self, goals: &[Goal]) -> Vec<Outcome> {
        self.answer(goals, false, goals.len())
    }

    /// For each goal that can be reached, an execution that reaches it. `Err` is undecided.
    pub fn witnesses(&mut self, goals: &[Goal]) -> Vec<Result<Option<Witness>, Undecided>> {
        self.witnesses_for(goals, goals.len())
    }

    /// Only the first goals, so many, are `worth` the solver.
    fn witnesses_for(
        &mut self,
        goals: &[Goal],
        worth: usize,
    ) -> Vec<Result<Option<Witness>, Undecided>> {
        let outcomes = self.answer(goals, true, worth);
        let mut results: Vec<_> = (outcomes.iter())
            .map(
                |outcome| {
                    if matches!(outcome, Outcome::Impossible) { Ok(None) } else { Err(Undecided) }
                },
            )
            .collect();
        let shown = outcomes.iter().enumerate().filter_map(|(index, outcome)| match outcome {
            Outcome::Possible(Some(sample)) => Some((Arc::as_ptr(sample), (index, sample))),
            _ => None,
        });
        for sharing in shown.into_group_map().into_values() {
            let witnesses = sharing[0]
                .1
                .witnesses(&self.graph, &sharing.iter().map(|entry| &goals[entry.0]).collect_vec());
            for (&(index, _), witness) in sharing.iter().zip(witnesses) {
                results[index] = witness.map(Some).ok_or(Undecided);
            }
        }
        results
    }

    /// For each list of goals, the first that is found to be reachable, with an execution. Few
    /// are tried at first, since most lists that have one have it early.
    pub fn first_reachable(
        &mut self,
        lists: &[Vec<Goal>],
    ) -> Vec<Result<Option<(usize, Witness)>, Undecided>> {
        let mut results = vec![Ok(None); lists.len()];
        for wave in [0..1, 1..8, 8..usize::MAX] {
            let open = (0..lists.len()).filter(|&list| !matches!(results[list], Ok(Some(_))));
            // A list with an undecided goal can no longer be refuted.
            let places = (open.sorted_by_key(|&list| results[list].is_err()))
                .flat_map(|list| {
                    (wave.start..wave.end.min(lists[list].len())).map(move |index| (list, index))
                })
                .collect_vec();
            let goals =
                places.iter().map(|&(list, index)| lists[list][index].clone()).collect_vec();
            let worth = places.partition_point(|&(list, _)| results[list].is_ok());
            for ((list, index), answer) in places.into_iter().zip(self.witnesses_for(&goals, worth))
            {
                if !matches!(results[list], Ok(Some(_))) && !matches!(answer, Ok(None)) {
                    results[list] = answer.map(|witness| witness.map(|witness| (index, witness)));
                }
            }
        }
        results
    }

    /// Adds proved edges to the known order.
    pub fn extend_order(&mut self, edges: &[(EventId, EventId)]) {
        let confirmed = self.auditor.as_ref().map(|it| it.confirmed(&self.graph, edges));
        let (known, edges) = (&self.order.successors, confirmed.as_deref().unwrap_or(edges));
        let all = Adjacency::new(known.node_count(), known.all().chain(edges.iter().copied()));
        let extended = precedence::in_time_order(&self.graph, all);
        debug_assert!(extended.is_ok(), "proved edges close no cycle");
        if let Ok(order) = extended {
            (self.causes, self.order) = (order.successors.reversed(), order);
        }
    }

    pub fn steering(&self, seed: u64) -> Steering<'_> {
        let Self { graph, bounds, order, causes, .. } = self;
        Steering { graph, bounds, order, causes, random: Rng::with_seed(seed) }
    }

    /// From now on no verdict rests on the answers, so little is spent on them. The solver alone
    /// has no cheap way to answer, and keeps at the designs that are small.
    pub fn hasten(&mut self) {
        if self.is_tight {
            self.is_hasty = true;
            self.effort.set(HASTY_EFFORT.max(2 * self.graph.events.len()));
        }
    }

    /// No proof can come of this design, which is only searched for differences.
    pub fn only_search(&mut self) {
        if self.is_auto() {
            self.prover.is_frugal = true;
            self.effort.set(SEARCH_EFFORT.max(SEARCH_RUNS * self.graph.events.len()));
        }
    }

    fn must_stop(&self) -> bool {
        self.effort.get() == 0 || self.options.must_stop()
    }

    fn spend(&self, events: usize) {
        self.effort.set(self.effort.get().saturating_sub(events));
        self.options.work.spend(events);
    }

    pub fn run(&self, plan: &Plan) -> Option<Arc<Sample>> {
        self.spend(self.graph.events.len());
        Sample::new(&self.graph, simulate(&self.graph, &self.bounds, plan))
    }

    fn answer(&mut self, goals: &[Goal], with_samples: bool, worth: usize) -> Vec<Outcome> {
        if goals.is_empty() {
            return Vec::new();
        }
        let mut board = Board {
            goals,
            outcomes: vec![Outcome::Unknown; goals.len()],
            open: (0..goals.len()).collect(),
            with_samples,
        };
        if self.is_auto() {
            self.try_order(&mut board);
            if self.is_exact && !with_samples {
                let simple = board.open_goals().map(|goal| goal.done.len() == 1).collect_vec();
                board.settle(simple, Outcome::Possible(None));
            }
        }
        // A counterexample with times tells most if it is as late as it can be.
        if self.is_auto()
            && with_samples
            && self.graph.is_timed()
            && !board.open.is_empty()
            && !self.must_stop()
        {
            let plan = self.steering(0).holding_back(&board.open_goals().collect_vec(), false);
            self.run(&plan).map(|sample| board.try_sample(&self.graph, &sample));
        }
        for sample in &self.samples {
            board.try_sample(&self.graph, sample);
        }
        if self.is_tight && self.bound_starts(board.open_goals()) && self.is_auto() {
            self.try_order(&mut board);
        }
        if (self.is_auto() || self.is_hasty) && !board.open.is_empty() {
            self.try_plans(&mut board);
        }
        self.ask_solver(&mut board, worth);
        if let Some(auditor) = &mut self.auditor {
            let ruled_out = board.outcomes.iter().positions(|it| matches!(it, Outcome::Impossible));
            auditor.note_impossible(ruled_out.map(|index| &goals[index]));
        }
        board.outcomes
    }

    fn try_order(&self, board: &mut Board) {
        let allowed = allowed_by(&self.order, board.open_goals());
        if let Some(auditor) = &self.auditor {
            let ruled_out = board.open_goals().zip(&allowed).filter(|it| !it.1);
            auditor.check_ruled_out(&self.order, ruled_out.map(|it| it.0));
        }
        board.settle(allowed.into_iter().map(|allowed| !allowed), Outcome::Impossible);
    }

    fn try_plans(&mut self, board: &mut Board) {
        let mut useful = Vec::new();
        self.steering(0).search(board.open_goals().collect(), |plan| {
            if self.must_stop() {
                return Vec::new();
            }
            let sample = self.run(&plan).filter(|sample| board.try_sample(&self.graph, sample));
            useful.extend(sample.filter(|_| useful.len() < KEPT_SAMPLES));
            board.open_goals().collect()
        });
        useful.into_iter().for_each(|sample| self.keep(sample));
    }

    /// Bounds the starts that the goals want put off, which only questions about age do. Tells
    /// whether that adds to the known order.
    fn bound_starts<'g>(&mut self, goals: impl Iterator<Item = &'g Goal>) -> bool {
        let graph = &self.graph;
        let is_start = |&event: &EventId| matches!(graph.kind(event), EventKind::Start(_));
        let pending = goals.flat_map(|goal| goal.pending.iter().copied()).filter(is_start);
        let legs = pending.filter_map(|start| graph.leg_of(start)).unique().collect_vec();
        if legs.is_empty() {
            return false;
        }
        let (mut workload, mut edges) = (Workload::new(graph, &self.bounds), Vec::new());
        for leg in legs {
            let start = graph.jobs[graph.legs[leg].jobs.start].start;
            let before = self.bounds.latest[start];
            workload.bound_start(&mut self.bounds, leg);
            let instant = graph.instant_from(graph.clock_of(leg), self.bounds.latest[start]);
            edges.extend(
                instant
                    .filter(|_| self.bounds.latest[start] < before)
                    .map(|instant| (start, instant)),
            );
        }
        self.auditor.iter_mut().for_each(|it| it.check_new_bounds(graph, &mut self.bounds));
        if !edges.is_empty() {
            self.extend_order(&edges);
        }
        !edges.is_empty()
    }

    fn keep(&mut self, sample: Arc<Sample>) {
        if self.samples.len() < KEPT_SAMPLES {
            self.samples.push(sample);
        }
    }
}

/// Neither an execution nor a proof that there is none was found.
#[derive(Clone, Copy, Debug)]
pub struct Undecided;
