//! Takes out of a plan what it can spare, tolerances first.

use itertools::Itertools;
use rayon::prelude::*;

use super::effect::is_as_good;
use super::need::{Removals, Subject};
use super::{Addition, Bench, State, bisect};

/// A design with no more additions than this is not worth the shortcuts.
const FEW: usize = 12;
/// Each pass of group tests cuts the additions into groups that are this many times smaller.
const STEP: usize = 16;

impl Bench<'_> {
    /// Afterwards removing any one association of the plan adds a finding.
    pub fn prune(&self, mut state: State) -> State {
        // An addition may be there only to undo another, so a removal can free more.
        while !self.options.must_stop() {
            let size = state.plan.len();
            let (claims, tolerances) =
                self.doubtful(&state).into_iter().partition(|it| it[0].is_claim());
            self.thin(&mut state, tolerances);
            self.thin(&mut state, claims);
            if state.plan.len() == size {
                break;
            }
        }
        state
    }

    /// The additions that no shortcut shows to be needed. A long list stays in one piece.
    fn doubtful(&self, state: &State) -> Vec<Vec<Addition>> {
        if state.plan.len() <= FEW {
            return state.plan.iter().map(|it| vec![it.clone()]).collect();
        }
        let groups = state.plan.iter().cloned().chunk_by(Addition::key);
        let groups = groups.into_iter().map(|it| it.1.collect_vec()).collect_vec();
        let Some(pair) = self.designs(&state.plan) else { return groups };
        let first = self.variant.associations().len();
        let subjects = (first..first + groups.len()).map(|at| Subject([Vec::new(), vec![at]]));
        let models = [self.base(), &self.annotated(&state.plan)];
        let removals = Removals { models, comparison: &state.comparison, options: &self.options };
        let needs = removals.shortcuts(&pair, &subjects.collect_vec());
        groups.into_iter().zip(needs).filter(|it| it.1.is_none()).map(|it| it.0).collect()
    }

    /// Tests ever smaller groups side by side, and removes those that can go together.
    fn thin(&self, state: &mut State, mut doubtful: Vec<Vec<Addition>>) {
        let mut size = doubtful.len();
        while size > 0 {
            let spare =
                doubtful.par_chunks(size).filter(|group| self.without(state, group).is_some());
            let spare: Vec<_> = spare.collect();
            bisect(&spare, &mut |groups| {
                self.without(state, &groups.concat()).map(|next| *state = next).is_some()
            });
            doubtful.retain(|it| state.plan.contains(&it[0]));
            size = if size > 1 { (size / STEP).max(1) } else { 0 };
        }
    }

    fn without(&self, state: &State, gone: &[Vec<Addition>]) -> Option<State> {
        let mut plan = state.plan.clone();
        gone.iter().flatten().for_each(|it| _ = plan.remove(it));
        self.state(plan).filter(|next| is_as_good(&state.comparison, &next.comparison))
    }
}
