//! The goals of one batch, and which of them are still open.

use std::sync::Arc;

use super::Outcome;
use crate::analysis::execution::{Goal, JobGraph, Sample};

pub struct Board<'g> {
    pub goals: &'g [Goal],
    pub outcomes: Vec<Outcome>,
    pub open: Vec<usize>,
    pub with_samples: bool,
}

impl<'g> Board<'g> {
    pub fn open_goals(&self) -> impl Iterator<Item = &'g Goal> + Clone {
        let goals = self.goals;
        self.open.iter().map(move |&index| &goals[index])
    }

    pub fn is_open(&self, index: usize) -> bool {
        matches!(self.outcomes[index], Outcome::Unknown)
    }

    pub fn possible(&self, sample: &Arc<Sample>) -> Outcome {
        Outcome::Possible(self.with_samples.then(|| Arc::clone(sample)))
    }

    /// Gives the outcome to those of the open goals that are marked.
    pub fn settle(&mut self, marked: impl IntoIterator<Item = bool>, outcome: Outcome) {
        let mut marked = marked.into_iter();
        self.open.retain(|&index| {
            let settled = marked.next() == Some(true);
            if settled {
                self.outcomes[index] = outcome.clone();
            }
            !settled
        });
    }

    /// Tells whether the sample reaches any open goal.
    pub fn try_sample(&mut self, graph: &JobGraph, sample: &Arc<Sample>) -> bool {
        let before = self.open.len();
        if before > 0 {
            self.settle(sample.reaches(graph, self.open_goals()), self.possible(sample));
        }
        self.open.len() < before
    }
}
