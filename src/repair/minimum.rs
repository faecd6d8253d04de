//! Looks for a cheaper plan among the candidates, as a least hitting set.
//!
//! The solver proposes a plan that costs less than the best. If a trial shows a finding, the plan
//! is grown for as long as that finding stays, and one of the candidates that are then left out
//! must be in every good plan. The best plan is a minimum once the solver has none to propose.
//!
//! A cheaper plan may not waive more, or one wide tolerance would take the place of claims.

use itertools::Itertools;

use super::effect::key;
use super::plan::cost;
use super::{Addition, Bench, Effect, Plan, Solution, State, bisect};
use crate::analysis::sat::{Answer, Formula, Lit};
use crate::analysis::{Comparison, Kind};

const MAX_CANDIDATES: usize = 64;
const MAX_TRIALS: usize = 600;

struct Hunt<'a> {
    bench: &'a Bench<'a>,
    candidates: Vec<(Addition, Lit)>,
    formula: Formula,
    trials: usize,
    is_over: &'a dyn Fn() -> bool,
}

impl Bench<'_> {
    /// `best` has nothing to spare.
    pub(super) fn minimum(&self, mut best: State, mut candidates: Plan, effort: usize) -> Solution {
        candidates.extend(best.plan.iter().cloned());
        let (tolerances, claims) = cost(&best.plan);
        candidates.retain(|it| it.is_claim() || tolerances > 0);
        if (tolerances, claims) <= (0, 1) || candidates.len() > MAX_CANDIDATES {
            return Solution { is_minimum: (tolerances, claims) <= (0, 1), state: best };
        }
        let mut formula = Formula::default();
        let candidates = candidates.into_iter().map(|it| (it, formula.fresh())).collect();
        let mut hunt =
            Hunt { bench: self, candidates, formula, trials: 0, is_over: &self.budget() };
        let most = MAX_TRIALS.min(effort / best.comparison.matched_tasks.max(1));
        let given_up = self.given_up();
        hunt.undercut(&best.plan);
        let mut near =
            best.plan.iter().map(|it| &best.plan - &Plan::from([it.clone()])).collect_vec();
        while hunt.trials < most && !(hunt.is_over)() {
            let plan = match near.pop().map_or_else(|| hunt.propose(), Ok) {
                Ok(plan) => plan,
                Err(is_certain) => {
                    let is_minimum = is_certain && self.given_up() == given_up;
                    return Solution { state: best, is_minimum };
                }
            };
            let trial = hunt.compare(&plan);
            if let Some(flaw) = Flaw::first(&best.comparison, trial.as_ref()) {
                hunt.learn(plan, &|trial| flaw.is_in(&best.comparison, trial.as_ref()));
            } else if let Some(comparison) = trial.filter(|_| cost(&plan) < cost(&best.plan)) {
                let tolerances = hunt.literals(|it| !it.is_claim() && plan.contains(it));
                let pruned = self.prune(State { plan, comparison });
                if Flaw::first(&best.comparison, Some(&pruned.comparison)).is_none() {
                    best = pruned;
                    hunt.undercut(&best.plan);
                } else {
                    // They waive what one of the claims is there to keep.
                    hunt.formula.clause(tolerances.into_iter().map(|it| !it));
                }
            }
        }
        Solution { state: best, is_minimum: false }
    }
}

/// Why a plan is worse than the best.
enum Flaw {
    Finding(Kind, Vec<String>),
    /// It breaks a guarantee that the best plan keeps, waived or not.
    Broken(Kind, Vec<String>),
    /// It causes an error, or leaves more undecided.
    NoAnswer,
}

impl Flaw {
    fn first(best: &Comparison, trial: Option<&Comparison>) -> Option<Self> {
        let Some(trial) = trial else { return Some(Self::NoAnswer) };
        let Effect { uncovered, waived, .. } = Effect::between(best, trial);
        let found = uncovered.into_iter().map(|it| Self::Finding(it.kind, it.tasks));
        let broken = waived.into_iter().map(|it| Self::Broken(it.kind, it.tasks));
        found.chain(broken).chain([Self::NoAnswer]).find(|it| it.is_in(best, Some(trial)))
    }

    fn is_in(&self, best: &Comparison, trial: Option<&Comparison>) -> bool {
        let Some(trial) = trial else { return matches!(self, Self::NoAnswer) };
        let mut found = trial.findings.iter().map(key);
        match self {
            Self::Finding(kind, tasks) => found.contains(&(*kind, &tasks[..])),
            Self::Broken(kind, tasks) => {
                let waived = trial.waived.iter().map(|it| (it.kind, &it.tasks[..]));
                found.chain(waived).contains(&(*kind, &tasks[..]))
            }
            Self::NoAnswer => trial.undecided.len() > best.undecided.len(),
        }
    }
}

impl Hunt<'_> {
    /// The error says whether it is certain that there is no plan.
    fn propose(&mut self) -> Result<Plan, bool> {
        match self.formula.solve(&[], &self.bench.options) {
            Answer::Model(model) => {
                let chosen = self.candidates.iter().filter(|it| model.holds(it.1));
                Ok(chosen.map(|it| it.0.clone()).collect())
            }
            Answer::Impossible => Err(true),
            Answer::GaveUp => Err(false),
        }
    }

    fn compare(&mut self, plan: &Plan) -> Option<Comparison> {
        self.trials += 1;
        self.bench.compare(plan)
    }

    fn literals(&self, is_wanted: impl Fn(&Addition) -> bool) -> Vec<Lit> {
        self.candidates.iter().filter(|it| is_wanted(&it.0)).map(|it| it.1).collect()
    }

    /// Asks for fewer tolerances, or as many and fewer claims.
    fn undercut(&mut self, best: &Plan) {
        let [claims, tolerances] =
            [true, false].map(|kind| self.literals(|it| it.is_claim() == kind));
        let (most_tolerances, most_claims) = cost(best);
        self.formula.at_most(most_tolerances, &tolerances);
        let all_tolerances = self.formula.at_least(most_tolerances, &tolerances);
        let all_claims = self.formula.at_least(most_claims, &claims);
        self.formula.clause([!all_tolerances, !all_claims]);
    }

    /// Rules out a plan that fails, and all that lie between a smaller and a larger one that do.
    fn learn(&mut self, plan: Plan, fails: &dyn Fn(Option<Comparison>) -> bool) {
        let others = self.candidates.iter().map(|it| it.0.clone()).filter(|it| !plan.contains(it));
        let mut large = plan.clone();
        bisect(&others.collect_vec(), &mut |more| {
            let grown = large.iter().chain(more).cloned().collect();
            (self.is_over)() || fails(self.compare(&grown)).then(|| large = grown).is_some()
        });
        // A claim can be the cause, as of a deadlock.
        let mut small = plan.clone();
        bisect(&plan.into_iter().collect_vec(), &mut |fewer| {
            let shrunk = small.iter().filter(|it| !fewer.contains(it)).cloned().collect();
            (self.is_over)() || fails(self.compare(&shrunk)).then(|| small = shrunk).is_some()
        });
        let causes = self.literals(|it| small.contains(it)).into_iter().map(|it| !it);
        self.formula.clause(self.literals(|it| !large.contains(it)).into_iter().chain(causes));
    }
}
