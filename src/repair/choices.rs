//! What can be done about one finding, with all that follows from it.

use itertools::Itertools;
use rayon::prelude::*;

use super::effect::{harms, key};
use super::{Bench, Effect, State};
use crate::analysis::{Finding, Proposal};

#[derive(Clone, Debug)]
pub struct Choice {
    /// If not, it tolerates.
    pub strengthens: bool,
    pub proposals: Vec<Proposal>,
    pub effect: Effect,
    /// Whether the finding goes away. If not, this is one of several steps.
    pub is_enough: bool,
    pub next: State,
}

impl Bench<'_> {
    /// The remedies of a finding that do no harm, those that strengthen first.
    pub fn choices(&self, state: &State, finding: &Finding) -> Vec<Choice> {
        let remedies = self.remedies(finding).filter(|it| !it.1.is_subset(&state.plan));
        let remedies = remedies.unique().sorted_by_key(|it| !it.0).collect_vec();
        let choice = |(strengthens, step)| {
            let next = self.state(&state.plan | &step)?;
            let effect = Effect::between(&state.comparison, &next.comparison);
            (!harms(&state.comparison, &next.comparison)).then(|| Choice {
                strengthens,
                proposals: self.proposals(&(&step - &state.plan)),
                is_enough: effect.resolved.iter().any(|it| key(it) == key(finding)),
                effect,
                next,
            })
        };
        remedies.into_par_iter().filter_map(choice).collect()
    }
}
