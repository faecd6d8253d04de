//! Checks bounds on the probability of loss by replaying sets of failed hardware, without the
//! circuit or its diagram. Sets that are too large to be tried count as losing every task.

use itertools::Itertools;

use super::Fault;
use super::needs::Needs;
use super::replay::Replay;
use crate::design::{Design, HardwareId, TaskId};

/// The replays may add up to this many tasks, streams and pieces of hardware.
const MAX_EFFORT: usize = 30_000_000;
/// The share by which sums that are taken in another order can differ.
const ROUNDING: f64 = 1e-11;

/// For each task, whether it is confirmed to be lost with no more than that probability.
pub fn are_within(design: &Design, claims: &[(TaskId, f64)]) -> Vec<bool> {
    let mut confirmed = vec![false; claims.len()];
    let Ok(needs) = Needs::new(design) else { return confirmed };
    let Some(replay) = Replay::new(design, &needs.rank, &needs.carried) else { return confirmed };
    let faulty = design.hardware.iter_enumerated().filter(|(_, it)| it.lossless.is_none());
    let faulty = faulty.filter_map(|(id, it)| Some((id, it.loss_probability?.min(1.0))));
    let faulty = faulty.filter(|it| it.1 > 0.0).collect_vec();
    let tasks = claims.iter().map(|claim| claim.0).collect();
    let mut odds = Odds { design, replay, tasks, failed: Vec::new(), effort: MAX_EFFORT };
    for most in 0..=faulty.len() {
        let Some(bounds) = odds.bounds(&faulty, most) else { break };
        confirmed =
            bounds.iter().zip(claims).map(|(own, it)| *own <= it.1 * (1.0 + ROUNDING)).collect();
        if !confirmed.contains(&false) {
            break;
        }
    }
    confirmed
}

struct Odds<'a> {
    design: &'a Design,
    replay: Replay<'a>,
    tasks: Vec<TaskId>,
    failed: Vec<HardwareId>,
    effort: usize,
}

impl Odds<'_> {
    /// Given what has failed, and trying up to `most` failures among the `rest`.
    fn bounds(&mut self, rest: &[(HardwareId, f64)], most: usize) -> Option<Vec<f64>> {
        let is_lost = self.losses(rest.len())?;
        let (mut bounds, mut none_yet) = (vec![0.0; is_lost.len()], 1.0);
        let is_settled = !is_lost.contains(&false);
        for (index, &(hardware, chance)) in rest.iter().enumerate() {
            self.failed.push(hardware);
            let given = match most.checked_sub(1).filter(|_| !is_settled) {
                Some(fewer) => self.bounds(&rest[index + 1..], fewer)?,
                None => vec![1.0; bounds.len()],
            };
            self.failed.pop();
            bounds.iter_mut().zip(given).for_each(|(sum, it)| *sum += none_yet * chance * it);
            none_yet *= 1.0 - chance;
        }
        bounds.iter_mut().zip(is_lost).filter(|it| it.1).for_each(|(sum, _)| *sum += none_yet);
        Some(bounds)
    }

    fn losses(&mut self, untried: usize) -> Option<Vec<bool>> {
        let (design, failed) = (self.design, &self.failed);
        let size = design.tasks.len() + design.streams.len() + untried * self.tasks.len();
        self.effort = self.effort.checked_sub(size)?;
        let is_broken = |route: &Vec<HardwareId>| route.iter().any(|hop| failed.contains(hop));
        let cut = design.streams.iter_enumerated().filter(|(_, stream)| {
            stream.lossy && !stream.routes.is_empty() && stream.routes.iter().all(is_broken)
        });
        let faults =
            cut.map(|it| Fault::Drop(it.0)).chain(failed.iter().map(|&it| Fault::Down(it)));
        let run = self.replay.run(&faults.collect_vec(), &self.tasks)?;
        Some(self.tasks.iter().map(|&task| !run.completes(task)).collect())
    }
}

#[test]
fn a_bound_below_the_true_probability_is_not_confirmed() {
    let model = "
    package Model public
      with Chaotic;
      thread Work end Work;
      process App end App;
      process implementation App.impl subcomponents a: thread Work; end App.impl;
      processor Cpu properties Chaotic::LossProbability => 0.25; end Cpu;
      system Top end Top;
      system implementation Top.impl
        subcomponents app: process App.impl; spare: processor Cpu; used: processor Cpu;
        properties Actual_Processor_Binding => (reference (used)) applies to app;
      end Top.impl;
    end Model;";
    let design = crate::analysis::certify::tests::design(model, "Top.impl");
    assert_eq!(are_within(&design, &[0.25, 0.2499].map(|it| (TaskId::new(0), it))), [true, false]);
}
