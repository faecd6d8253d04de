//! How a comparison is carried out. None of it changes a finding.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::certify::Certifier;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Settles what it can by structure, bounds and simulation, and asks the solver the rest.
    #[default]
    Auto,
    /// Asks the solver every question.
    Sat,
}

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
    pub certifier: Option<Certifier>,
}

impl Options {
    pub fn must_stop(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
            || self.deadline.is_some_and(|at| at <= Instant::now())
    }
}
