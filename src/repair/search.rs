//! Adds annotations until no finding is left that one can remove.
//!
//! Claims come first, and again after each round of tolerances, since waiving one order can
//! uncover another. No step is kept that `harms`.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::effect::{harms, new_findings};
use super::{Addition, Bench, EFFORT, Plan, State, bisect};
use crate::analysis::{Finding, KeptPair, Kind, Remedy};
use crate::instance::{Instance, Property};

/// After so many rounds in which one claim only calls for the next, all claims are tried at once.
const PATIENCE: usize = 4;
/// `DataFlowOrderOnly` also waives what later changes break, so it is only tried when more than
/// this many orders need a tolerance.
const MANY_ORDERS: usize = 8;
/// However large the design, this many trials may go into finding the harmful part of a step.
const MIN_TRIALS: usize = 48;

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub allow_tolerances: bool,
    pub effort: usize,
}

impl Default for Policy {
    fn default() -> Self {
        Self { allow_tolerances: false, effort: EFFORT }
    }
}

/// A plan with nothing to spare.
#[derive(Clone, Debug)]
pub struct Solution {
    pub state: State,
    /// No set of the candidates does as well with fewer tolerances, or as many and fewer claims.
    pub is_minimum: bool,
}

impl Bench<'_> {
    /// The cheapest plan that it can find among those that leave the fewest findings.
    pub fn search(&self, start: State, policy: Policy) -> Solution {
        let (state, candidates) = self.grow(start, policy);
        self.minimum(state, candidates, policy.effort)
    }

    /// Goes on from choices that someone has made, and swaps none of them for another.
    pub fn extend(&self, start: State, policy: Policy) -> Solution {
        Solution { state: self.grow(start, policy).0, is_minimum: false }
    }

    /// A plan with nothing to spare, and the additions that might stand in for some of it.
    fn grow(&self, start: State, policy: Policy) -> (State, Plan) {
        let Some(pair) = self.designs(&start.plan) else { return (start, Plan::new()) };
        let mut search = Search {
            bench: self,
            policy,
            pair: &pair,
            state: start,
            tried: FxHashSet::default(),
            offered: Plan::new(),
            waived_orders: 0,
        };
        search.run();
        let Search { state, mut offered, .. } = search;
        let state = self.prune(state);
        // Where no waiting has helped, its many combinations are only slow to compare.
        if state.plan.iter().any(|it| it.property == Property::InOrder) {
            let claims = [self.all_claims(&pair), self.all_segments(&pair.variant)];
            offered.extend(claims.into_iter().flatten().flatten());
        }
        (state, offered)
    }
}

struct Search<'a> {
    bench: &'a Bench<'a>,
    policy: Policy,
    pair: &'a KeptPair,
    state: State,
    /// The remedies that were applied or refused.
    tried: FxHashSet<Plan>,
    /// All that any remedy has proposed.
    offered: Plan,
    waived_orders: usize,
}

impl Search<'_> {
    fn run(&mut self) {
        self.strengthen();
        self.gamble(self.bench.all_claims(self.pair));
        if !self.policy.allow_tolerances {
            return;
        }
        let (mut has_tried_blanket, mut has_tried_all) = (false, false);
        while !self.state.comparison.findings.is_empty() && !self.bench.options.must_stop() {
            let findings = &self.state.comparison.findings;
            self.waived_orders += findings.iter().filter(|it| it.kind == Kind::Reorder).count();
            if self.waived_orders > MANY_ORDERS && !std::mem::replace(&mut has_tried_blanket, true)
            {
                let blanket = Addition::flag(Property::DataFlowOrderOnly, Instance::ROOT);
                self.admit(&Vec::from_iter(self.bench.complete(vec![blanket])));
            } else if !self.follow_remedies(false) {
                if std::mem::replace(&mut has_tried_all, true) {
                    return;
                }
                self.gamble(self.bench.all_tolerances(&self.pair.variant));
            }
            self.strengthen();
        }
    }

    fn strengthen(&mut self) {
        let mut rounds = 0;
        while self.follow_remedies(true) {
            rounds += 1;
            if rounds == PATIENCE && !self.state.comparison.findings.is_empty() {
                self.admit(&self.bench.all_claims(self.pair));
            }
        }
    }

    /// Tries one new remedy of each finding. False if there is none.
    fn follow_remedies(&mut self, claims: bool) -> bool {
        let mut steps = Vec::new();
        for finding in &self.state.comparison.findings {
            let allowed =
                self.bench.remedies(finding).filter(|it| it.0 || self.policy.allow_tolerances);
            let remedies = allowed.collect_vec();
            self.offered.extend(remedies.iter().flat_map(|it| it.1.iter().cloned()));
            let mut wanted = remedies.into_iter().filter(|it| it.0 == claims).map(|it| it.1);
            steps.extend(
                wanted.find(|it| !self.tried.contains(it) && !it.is_subset(&self.state.plan)),
            );
        }
        steps.retain(|step| self.tried.insert(step.clone()));
        self.admit(&steps);
        !steps.is_empty() && !self.bench.options.must_stop()
    }

    /// Applies as many of the steps as do no harm.
    fn admit(&mut self, steps: &[Plan]) {
        self.admit_until(steps, &|| false);
    }

    fn admit_until(&mut self, steps: &[Plan], is_over: &dyn Fn() -> bool) {
        let steps = steps.iter().filter(|it| !it.is_subset(&self.state.plan)).collect_vec();
        let mut trials =
            (self.policy.effort / self.state.comparison.matched_tasks.max(1)).max(MIN_TRIALS);
        bisect(&steps, &mut |steps| {
            let Some(left) = trials.checked_sub(1).filter(|_| !is_over()) else { return true };
            trials = left;
            let plan = steps.iter().copied().chain([&self.state.plan]).flatten().cloned().collect();
            let next = self.bench.state(plan);
            let next = next.filter(|next| !harms(&self.state.comparison, &next.comparison));
            next.map(|next| self.state = next).is_some()
        });
    }

    /// Applies steps that no finding asks for, and keeps the useful ones if they leave fewer findings.
    fn gamble(&mut self, steps: Vec<Plan>) {
        use Kind::{Added, Deadlock, Disconnected, Missing};
        let is_open = |it: &Finding| !matches!(it.kind, Added | Deadlock | Disconnected | Missing);
        if !self.state.comparison.findings.iter().any(is_open) {
            return;
        }
        let before = self.state.clone();
        self.admit_until(&steps, &self.bench.budget());
        let has_helped = new_findings(&self.state.comparison, &before.comparison).next().is_some();
        let after = std::mem::replace(&mut self.state, before);
        if has_helped {
            let after = self.bench.prune(after);
            if after.comparison.findings.len() < self.state.comparison.findings.len() {
                self.state = after;
            }
        }
    }
}

impl Bench<'_> {
    /// The remedies of a finding that can be written, each with whether it strengthens.
    pub(super) fn remedies(&self, finding: &Finding) -> impl Iterator<Item = (bool, Plan)> {
        finding.remedies.iter().filter_map(|remedy| match remedy {
            Remedy::Strengthen(proposals) => Some((true, self.plan(proposals)?)),
            Remedy::Tolerate(proposals) => Some((false, self.plan(proposals)?)),
            Remedy::Redesign(_) => None,
        })
    }
}
