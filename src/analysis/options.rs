//! The options of a comparison.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::Work;
use super::certify::Certifier;

/// How questions are decided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Settles what it can by structure, bounds and simulation, and asks the solver the rest.
    #[default]
    Auto,
    /// Asks the solver every question.
    Sat,
}

/// How a comparison is carried out. None of it changes a finding.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub engine: Engine,
    /// What is not decided by then is undecided.
    pub deadline: Option<Instant>,
    /// Set from another thread to the same effect.
    pub cancelled: Arc<AtomicBool>,
    /// Whether the comparison keeps a copy of the designs, for a report that draws them.
    pub keep_designs: bool,
    /// Whether each counterexample gets an execution of the base to stand beside it.
    pub show_base: bool,
    /// Present if every "cannot happen" is to be checked.
    #[doc(hidden)]
    pub certifier: Option<Certifier>,
    #[doc(hidden)]
    pub work: Work,
    /// Whether nobody reads the warnings, so that no search is made for their sake.
    #[doc(hidden)]
    pub is_trial: bool,
}

impl Options {
    /// Also works out what only the HTML report shows.
    pub fn for_html(self) -> Self {
        Self { keep_designs: true, show_base: true, ..self }
    }

    /// Whether the comparison is cancelled or out of time.
    pub fn must_stop(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
            || self.work.is_used_up()
            || self.deadline.is_some_and(|at| at <= Instant::now())
    }
}
