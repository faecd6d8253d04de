//! Looks for a cheaper plan among the candidates, as a least hitting set.
//!
//! The solver proposes a plan that costs less than the best. If a trial shows a finding, the plan
//! is grown for as long as that finding stays, and one of the candidates that are then left out
//! must be in every good plan. The best plan is a minimum once the solver has none to propose.

use itertools::Itertools;

use super::effect::{is_as_good, key, new_findings};
use super::plan::cost;
use super::{Addition, Bench, Plan, Solution, State, bisect};
use crate::analysis::sat::{Answer, Formula, Lit};
use crate::analysis::{Comparison, Finding};

const MAX_CANDIDATES: usize = 64;
const MAX_TRIALS: usize = 600;

struct Hunt<'a> {
    bench: &'a Bench<'a>,
    candidates: Vec<(Addition, Lit)>,
    formula: Formula,
    trials: usize,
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
        let mut hunt = Hunt { bench: self, candidates, formula, trials: 0 };
        let most = MAX_TRIALS.min(effort / best.comparison.matched_tasks.max(1));
        hunt.undercut(&best.plan);
        let mut near =
            best.plan.iter().map(|it| &best.plan - &Plan::from([it.clone()])).collect_vec();
        while hunt.trials < most {
            let plan = match near.pop().map_or_else(|| hunt.propose(), Ok) {
                Ok(plan) => plan,
                Err(is_minimum) => return Solution { state: best, is_minimum },
            };
            match hunt.compare(&plan) {
                Some(comparison) if is_as_good(&best.comparison, &comparison) => {
                    if cost(&plan) < cost(&best.plan) {
                        best = self.prune(State { plan, comparison });
                        hunt.undercut(&best.plan);
                    }
                }
                Some(it) if let Some(finding) = first_new(&best.comparison, &it) => {
                    hunt.learn(plan, &|trial| {
                        trial
                            .is_some_and(|it| it.findings.iter().any(|it| key(it) == key(&finding)))
                    });
                }
                _ => hunt.learn(plan, &|trial| {
                    trial.is_none_or(|it| it.undecided.len() > best.comparison.undecided.len())
                }),
            }
        }
        Solution { state: best, is_minimum: false }
    }
}

fn first_new(before: &Comparison, after: &Comparison) -> Option<Finding> {
    new_findings(before, after).next().cloned()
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
            fails(self.compare(&grown)).then(|| large = grown).is_some()
        });
        // A claim can be the cause, as of a deadlock.
        let mut small = plan.clone();
        bisect(&plan.into_iter().collect_vec(), &mut |fewer| {
            let shrunk = small.iter().filter(|it| !fewer.contains(it)).cloned().collect();
            fails(self.compare(&shrunk)).then(|| small = shrunk).is_some()
        });
        let causes = self.literals(|it| small.contains(it)).into_iter().map(|it| !it);
        self.formula.clause(self.literals(|it| !large.contains(it)).into_iter().chain(causes));
    }
}
