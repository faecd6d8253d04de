//! Puts questions to the solver, on ever more precise encodings until the answers stand.
//!
//! Slices with one shape share a formula and its answers, and formulas are solved side by side. How
//! the work is divided depends on the questions alone, so any number of cores gives the same result.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::Plan;
use super::sample::{Goal, Sample};
use super::shape::{Question, Shape};
use super::slice::{Facts, Slice};
use super::ticks::Precision;
use crate::analysis::{Engine, Options};

mod lots;
mod task;
#[cfg(test)]
mod tests;

use lots::{Cutter, Lot, Reach};
use task::{Answers, Fate, Item, Report, Task};

/// What is tried, in this order.
const LADDER: [(Reach, Precision); 5] = [
    (Reach::Narrow, Precision::Coarse),
    (Reach::Wide, Precision::Coarse),
    (Reach::Narrow, Precision::Exact),
    (Reach::Wide, Precision::Exact),
    (Reach::Whole, Precision::Exact),
];

/// No further shape of one design is encoded once its formulas add up to this many clauses.
const MAX_CLAUSES: usize = 40_000_000;

/// Shapes and their answers are kept for further questions while they hold fewer entries in all.
const KEPT_ENTRIES: usize = 2_000_000;

/// Once the solver has given up this often on one design, it is asked nothing more by default.
const MAX_FAILURES: usize = 2;

/// The most phases on one clock of a slice that a frugal prover encodes.
const FEW_PHASES: usize = 500;

/// To cut an event out of a graph costs about as much as to simulate so many.
const WORK_OF_CUTTING: usize = 2;

/// From this many new questions on, a shape is worth loading into two solvers.
const MANY_QUESTIONS: usize = 32;

#[derive(Clone)]
pub enum Proof {
    Impossible,
    Execution(Arc<Sample>),
    None,
}

/// For the goal of that number, runs a default plan as the decoder changes it, and returns the
/// execution if it reaches the goal.
pub type Replay<'a> = dyn Fn(usize, &dyn Fn(&mut Plan)) -> Option<Arc<Sample>> + Sync + 'a;

/// Goals that are put to the solver together.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub facts: Facts<'a>,
    pub goals: &'a [&'a Goal],
    pub options: &'a Options,
    pub replay: &'a Replay<'a>,
    /// About so many plans are run on each rung. The goals that would need more are put off.
    pub replays: usize,
}

type Problem = (Arc<Shape>, Precision);

#[derive(Default)]
pub struct Prover {
    cutter: Option<Cutter>,
    /// `None` for a formula that is too large, or on which the solver has given up.
    known: FxHashMap<Problem, Option<Answers>>,
    kept_entries: usize,
    all_clauses: usize,
    failures: usize,
    /// Whether slices with many points in time are left open.
    pub is_frugal: bool,
}

impl Prover {
    pub fn prove(
        &mut self,
        facts: Facts,
        goal: &Goal,
        options: &Options,
        replay: &Replay,
    ) -> Proof {
        let batch = Batch { facts, goals: &[goal], options, replay, replays: usize::MAX };
        self.prove_batch(batch).pop().flatten().unwrap_or(Proof::None)
    }

    /// The numbers of the goals, in the groups in which they are best asked.
    pub fn batches(&mut self, facts: Facts, goals: &[&Goal]) -> Vec<Vec<usize>> {
        self.cutter.get_or_insert_with(|| Cutter::new(facts)).batches(facts, goals)
    }

    /// `None` for a goal that is put off. The first never is, unless the search must stop.
    pub fn prove_batch(&mut self, batch: Batch) -> Vec<Option<Proof>> {
        let mut proofs = vec![Some(Proof::None); batch.goals.len()];
        let mut open = (0..batch.goals.len()).collect_vec();
        for (reach, precision) in LADDER {
            let has_given_up =
                batch.options.engine == Engine::Auto && self.failures >= MAX_FAILURES;
            if open.is_empty() || has_given_up {
                break;
            }
            let mut is_over = FxHashSet::default();
            for (goal, fate) in self.attempt(batch, &open, reach, precision) {
                match fate {
                    Fate::Settled(proof) => proofs[goal] = Some(proof),
                    Fate::PutOff => proofs[goal] = None,
                    // What remains of the ladder is larger still.
                    Fate::TooHard if (reach, precision) != (Reach::Wide, Precision::Coarse) => {}
                    Fate::TooHard | Fate::Open => continue,
                }
                is_over.insert(goal);
            }
            open.retain(|goal| !is_over.contains(goal));
        }
        proofs
    }

    fn attempt(
        &mut self,
        batch: Batch,
        open: &[usize],
        reach: Reach,
        precision: Precision,
    ) -> Vec<(usize, Fate)> {
        if self.kept_entries > KEPT_ENTRIES {
            (self.known, self.kept_entries) = Default::default();
        }
        let cutter = &*self.cutter.get_or_insert_with(|| Cutter::new(batch.facts));
        let lots = cutter.lots(batch.facts, batch.goals, open, reach);
        batch.options.work.spend(lots.iter().map(Lot::size).sum::<usize>() * WORK_OF_CUTTING);
        let cut = lots
            .par_iter()
            .map(|lot| cutter.cut(batch.facts, lot).map(|(shape, slice)| (Arc::new(shape), slice)));
        let cut: Vec<Option<(Arc<Shape>, Slice)>> = cut.collect();
        let (mut fates, mut problems) = (Vec::new(), Vec::<(Problem, Vec<Item>)>::new());
        let mut places = FxHashMap::default();
        for (lot, cut) in lots.iter().zip(&cut) {
            let is_small =
                |shape: &Shape| shape.clocks.iter().all(|it| it.phases.len() <= FEW_PHASES);
            let Some((shape, slice)) = cut.as_ref().filter(|it| !self.is_frugal || is_small(&it.0))
            else {
                fates.extend(lot.goals.iter().map(|&goal| (goal, Fate::TooHard)));
                continue;
            };
            let place = *places.entry(shape).or_insert(problems.len());
            if place == problems.len() {
                problems.push(((Arc::clone(shape), precision), Vec::new()));
            }
            let item =
                |&goal: &usize| Item { goal, slice, question: slice.question(batch.goals[goal]) };
            problems[place].1.extend(lot.goals.iter().map(item));
        }
        for (place, report) in self.solve(batch, &problems, &mut fates) {
            self.note(&problems[place].0, report, &mut fates);
        }
        fates
    }

    /// The reports, each with the place of its problem.
    fn solve(
        &self,
        batch: Batch,
        problems: &[(Problem, Vec<Item>)],
        fates: &mut Vec<(usize, Fate)>,
    ) -> Vec<(usize, Report)> {
        let (none, mut tasks) = (Answers::default(), Vec::new());
        for (place, (problem, items)) in problems.iter().enumerate() {
            let known = match self.known.get(problem) {
                Some(Some(known)) => known,
                None if self.all_clauses <= MAX_CLAUSES => &none,
                _ => {
                    fates.extend(items.iter().map(|item| (item.goal, Fate::TooHard)));
                    continue;
                }
            };
            let task =
                |items| (place, Task { shape: &problem.0, precision: problem.1, known, items });
            tasks.extend(lanes(items, known).into_iter().map(task));
        }
        let batch = Batch { replays: (batch.replays / tasks.len().max(1)).max(1), ..batch };
        tasks
            .into_par_iter()
            .with_max_len(1)
            .map(|(place, task)| (place, task.run(batch)))
            .collect()
    }

    fn note(&mut self, problem: &Problem, report: Report, fates: &mut Vec<(usize, Fate)>) {
        let known = self.known.entry(problem.clone()).or_insert_with(|| {
            self.all_clauses += report.clauses;
            self.kept_entries += problem.0.size();
            Some(Answers::default())
        });
        self.failures += usize::from(report.has_given_up && known.is_some());
        self.kept_entries += report.answers.values().map(task::Answer::size).sum::<usize>();
        match known {
            Some(answers) if !report.is_too_hard => answers.extend(report.answers),
            _ => *known = None,
        }
        fates.extend(report.fates);
    }
}

/// Halves the items of one shape if they are many, so that equal questions stay together.
fn lanes<'a>(items: &'a [Item<'a>], known: &Answers) -> Vec<Vec<&'a Item<'a>>> {
    let questions = items.iter().map(|item| &item.question);
    let new = questions.filter(|question| !known.contains_key(question)).unique().collect_vec();
    if new.len() < MANY_QUESTIONS {
        return vec![items.iter().collect()];
    }
    let later: FxHashSet<&Question> = new[new.len() / 2..].iter().copied().collect();
    let (second, first) = items.iter().partition(|item| later.contains(&item.question));
    vec![first, second]
}
