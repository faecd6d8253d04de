//! Hands the goals that no plan has reached to the solver, and turns its models into executions.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use itertools::Itertools;

use super::board::Board;
use super::{Oracle, Outcome};
use crate::analysis::Options;
use crate::analysis::execution::plan::Plan;
use crate::analysis::execution::prover::{Batch, Proof, Prover};
use crate::analysis::execution::simulate::simulate;
use crate::analysis::execution::slice::Facts;
use crate::analysis::execution::steer::Steering;
use crate::analysis::execution::{EventKind, Gap, Goal, Sample};

/// The executions of one batch of the solver are held together, and add up to about so many events.
const BATCH_EFFORT: usize = 8_000_000;

const RANDOM_PLANS_PER_GOAL: usize = 24;

impl Oracle<'_> {
    pub(super) fn ask_solver(&mut self, board: &mut Board, worth: usize) {
        let mut prover = std::mem::take(&mut self.prover);
        let mut waiting = board.open.iter().copied().filter(|&index| index < worth).collect_vec();
        while !waiting.is_empty() && !self.is_hasty && !self.must_stop() {
            let asked = std::mem::take(&mut waiting);
            let goals = asked.iter().map(|&index| &board.goals[index]).collect_vec();
            for batch in prover.batches(self.facts(), &goals) {
                let batch = batch.into_iter().map(|at| asked[at]);
                let batch = batch.filter(|&index| board.is_open(index)).collect_vec();
                if !batch.is_empty() && !self.must_stop() {
                    let proofs = self.prove(&mut prover, board, &batch);
                    waiting.extend(proofs.iter().positions(Option::is_none).map(|at| batch[at]));
                    self.take_proofs(board, batch.into_iter().zip(proofs));
                }
            }
        }
        self.prover = prover;
    }

    fn facts(&self) -> Facts<'_> {
        Facts { graph: &self.graph, bounds: &self.bounds, causes: &self.causes }
    }

    fn prove(&self, prover: &mut Prover, board: &Board, batch: &[usize]) -> Vec<Option<Proof>> {
        let (facts, order, spent) = (self.facts(), &self.order, AtomicUsize::new(0));
        let Facts { graph, bounds, causes } = facts;
        let goals = batch.iter().map(|&index| &board.goals[index]).collect_vec();
        // Outside the slice, the open goals steer the execution, so that it may reach them too.
        let replay = |at: usize, decode: &dyn Fn(&mut Plan)| {
            let random = Rng::with_seed(batch[at] as u64);
            let mut steering = Steering { graph, bounds, order, causes, random };
            let open = board.open.iter().filter(|&&index| board.is_open(index));
            let mut targets = open.flat_map(|&index| &board.goals[index].done).collect_vec();
            if batch[at] % 2 == 1 {
                steering.random.shuffle(&mut targets);
            }
            let mut plan = steering.prompt(targets.into_iter().copied());
            decode(&mut plan);
            spent.fetch_add(graph.events.len(), Ordering::Relaxed);
            let sample = Sample::new(graph, simulate(graph, bounds, &plan));
            sample.filter(|sample| sample.reaches(graph, [goals[at]].into_iter())[0])
        };
        let (options, replays) =
            (self.options, self.effort.get().min(BATCH_EFFORT) / graph.events.len());
        let proofs =
            prover.prove_batch(Batch { facts, goals: &goals, options, replay: &replay, replays });
        self.spend(spent.into_inner());
        proofs
    }

    fn take_proofs(
        &mut self,
        board: &mut Board,
        proofs: impl Iterator<Item = (usize, Option<Proof>)>,
    ) {
        let (mut samples, mut unsettled) = (Vec::new(), Vec::new());
        for (index, proof) in proofs {
            match proof {
                Some(Proof::Impossible) => board.outcomes[index] = Outcome::Impossible,
                Some(Proof::Execution(sample)) => {
                    board.outcomes[index] = board.possible(&sample);
                    samples.push(sample);
                }
                Some(Proof::None) => unsettled.push(index),
                None => {}
            }
        }
        samples.into_iter().unique_by(Arc::as_ptr).for_each(|sample| self.share(board, sample));
        for index in unsettled {
            let goal = board.is_open(index).then(|| &board.goals[index]);
            if let Some(sample) = goal.and_then(|goal| self.try_at_random(goal)) {
                self.share(board, sample);
            }
        }
    }

    /// Tries an execution on the goals that are open now, and keeps it for later ones.
    fn share(&mut self, board: &mut Board, sample: Arc<Sample>) {
        board.open.retain(|&index| matches!(board.outcomes[index], Outcome::Unknown));
        board.try_sample(&self.graph, &sample);
        self.keep(sample);
    }

    fn try_at_random(&mut self, goal: &Goal) -> Option<Arc<Sample>> {
        (0..RANDOM_PLANS_PER_GOAL).find_map(|attempt| {
            self.random_effort = self.random_effort.checked_sub(self.graph.events.len())?;
            let mut steering = self.steering(attempt as u64);
            let plan = match attempt {
                _ if !self.graph.is_timed() => steering.prompt(goal.done.iter().copied()),
                0 => steering.overtaking(&[goal]),
                _ => steering.at_random(goal),
            };
            self.run(&plan).filter(|sample| sample.reaches(&self.graph, [goal].into_iter())[0])
        })
    }
}

/// An execution that completes although the promptest does not. A deadline that counts from a
/// release at any moment may be met only if that release comes late.
pub fn patient(mut steering: Steering, options: &Options) -> Option<Arc<Sample>> {
    let Steering { graph, bounds, causes, .. } = steering;
    let is_deadline = |gap: &Gap| matches!(graph.kind(gap.to), EventKind::End(_));
    graph.gaps.values().flatten().find(|gap| is_deadline(gap))?;
    let done = graph.runs.iter().map(|run| run.end).collect();
    let goal = Goal { done, pending: Default::default() };
    let prompt = steering.prompt([]);
    let replay = |_, decode: &dyn Fn(&mut Plan)| {
        let mut plan = prompt.clone();
        decode(&mut plan);
        Sample::new(graph, simulate(graph, bounds, &plan))
    };
    match Prover::default().prove(Facts { graph, bounds, causes }, &goal, options, &replay) {
        Proof::Execution(sample) => Some(sample),
        Proof::Impossible | Proof::None => None,
    }
}
