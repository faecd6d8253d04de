//! Counts the work of one comparison, so that a trial can be given up without a clock.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// One unit is about the work of simulating and replaying one event. Clones share the count.
///
/// When a comparison passes its allowance depends on its threads; whether it does, does not.
#[derive(Clone, Debug, Default)]
pub struct Work {
    spent: Arc<AtomicUsize>,
    pub allowance: Option<Allowance>,
}

#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub units: usize,
    /// Whether an `overrun` uses it all up, since nothing else then matters to the caller.
    pub ends_with_overrun: bool,
}

impl Work {
    /// The same allowance, with nothing spent.
    pub fn afresh(&self) -> Self {
        Self { spent: Arc::default(), allowance: self.allowance }
    }

    pub fn spend(&self, units: usize) {
        self.spent.fetch_add(units, Ordering::Relaxed);
    }

    pub fn note_overrun(&self) {
        self.spend(self.allowance.filter(|it| it.ends_with_overrun).map_or(0, |it| it.units));
    }

    pub fn spent(&self) -> usize {
        self.spent.load(Ordering::Relaxed)
    }

    pub fn is_used_up(&self) -> bool {
        self.allowance.is_some_and(|it| self.spent() >= it.units)
    }
}
