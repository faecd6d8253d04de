//! Checks each "cannot happen" with code that did not find it.
//!
//! The checkers read the job graph, the design or the clauses, and take everything else as a claim.
//! They repeat reasoning that the search also has, on purpose, and must not call it. A claim that
//! they cannot confirm is either set aside, so that the solver is asked, or makes the verdict
//! undecided.

mod bounds;
mod demand;
mod identity;
mod nesting;
mod openness;
mod order;
mod paths;
mod ranks;
#[cfg(test)]
pub(super) mod tests;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use identity::are_identical;
pub use nesting::covers_all_cycles;
pub use order::Auditor;

use super::Comparison;

/// The kinds of claim, in the order in which reports list them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// The solver found that a formula has no model.
    SolverProof,
    /// A chain of rules and steps leads from one event to another.
    Path,
    PriorityStep,
    /// An event lies before or after an instant or a boundary.
    TimeStep,
    TimeBound,
    /// A design guarantees no order but those that are known.
    CompleteOrder,
    NoDeadlock,
    /// No circular wait for locks lies outside the takes that were searched.
    LockOrder,
    SameDesign,
    /// All faults of one level together leave a task running.
    NeverLost,
    /// The base can lose a task with no more than the variant loses with it.
    NoNewLoss,
    QueueBound,
    LatencyBound,
    ProbabilityBound,
}

impl Claim {
    /// As in JSON.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// In the plural.
    pub fn description(self) -> &'static str {
        self.words().1
    }

    /// A further sentence, where a claim that is true can be too much for its checker.
    fn limit(self) -> &'static str {
        match self {
            Self::LockOrder => " It gives up where very many locks are held at once.",
            Self::ProbabilityBound => {
                " It gives up where many pieces of hardware have a LossProbability."
            }
            _ => "",
        }
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::SolverProof => ("solver-proof", "solver proofs"),
            Self::Path => ("path", "chains of order"),
            Self::PriorityStep => ("priority-step", "priority steps"),
            Self::TimeStep => ("time-step", "time steps"),
            Self::TimeBound => ("time-bound", "time bounds"),
            Self::CompleteOrder => ("complete-order", "orders known in full"),
            Self::NoDeadlock => ("no-deadlock", "absences of a circular wait"),
            Self::LockOrder => ("lock-order", "orders of locks"),
            Self::SameDesign => ("same-design", "identities of the designs"),
            Self::QueueBound => ("queue-bound", "bounds on queues"),
            Self::LatencyBound => ("latency-bound", "bounds on latencies"),
            Self::ProbabilityBound => ("probability-bound", "bounds on probabilities"),
            Self::NeverLost => ("never-lost", "tasks that faults cannot stop"),
            Self::NoNewLoss => ("no-new-loss", "tasks with no new partial failure"),
        }
    }
}

/// What was certified in one comparison.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Certificate {
    pub confirmed: BTreeMap<Claim, usize>,
    /// Claims that were not confirmed, and that nothing was allowed to rest on.
    pub set_aside: usize,
    /// Claims that were relied on and not confirmed.
    pub rejected: BTreeMap<Claim, usize>,
}

impl Certificate {
    pub fn absorb(&mut self, other: Self) {
        for (into, from) in
            [(&mut self.confirmed, other.confirmed), (&mut self.rejected, other.rejected)]
        {
            from.into_iter().for_each(|(claim, count)| *into.entry(claim).or_default() += count);
        }
        self.set_aside += other.set_aside;
    }
}

/// Receives an unsatisfiable problem in the DIMACS format, and its proof in the DRAT format.
pub type Export = dyn Fn(&[u8], &[u8]) + Send + Sync;

/// Asks for certification, and counts its results. Clones share the count.
#[derive(Clone, Default)]
pub struct Certifier {
    pub export: Option<Arc<Export>>,
    counts: Arc<Mutex<BTreeMap<Claim, Counts>>>,
}

/// Both are counted, so that a claim whose check never ran is not certified either.
#[derive(Clone, Copy, Default)]
struct Counts {
    relied_on: usize,
    confirmed: usize,
    set_aside: usize,
}

impl fmt::Debug for Certifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.certificate().fmt(f)
    }
}

impl Certifier {
    pub fn exporting(export: Arc<Export>) -> Self {
        Self { export: Some(export), ..Self::default() }
    }

    /// The same destination for proofs, with nothing counted.
    pub fn afresh(&self) -> Self {
        Self { export: self.export.clone(), ..Self::default() }
    }

    fn counts(&self) -> MutexGuard<'_, BTreeMap<Claim, Counts>> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn rely_on(&self, claim: Claim, count: usize) {
        self.counts().entry(claim).or_default().relied_on += count;
    }

    pub fn confirm(&self, claim: Claim, count: usize) {
        self.counts().entry(claim).or_default().confirmed += count;
    }

    /// Counts claims that are relied on whether or not they were confirmed.
    pub fn record(&self, claim: Claim, checks: impl IntoIterator<Item = bool>) {
        let (all, confirmed) = count(checks);
        self.rely_on(claim, all);
        self.confirm(claim, confirmed);
    }

    /// Counts claims that the caller drops unless they were confirmed.
    pub fn sift(&self, claim: Claim, checks: impl IntoIterator<Item = bool>) {
        let (all, confirmed) = count(checks);
        self.rely_on(claim, confirmed);
        self.confirm(claim, confirmed);
        self.counts().entry(claim).or_default().set_aside += all - confirmed;
    }

    pub fn certificate(&self) -> Certificate {
        let mut certificate = Certificate::default();
        for (&claim, counts) in self.counts().iter() {
            let rejected = counts.relied_on - counts.confirmed;
            certificate.confirmed.extend(Some((claim, counts.confirmed)).filter(|it| it.1 > 0));
            certificate.rejected.extend(Some((claim, rejected)).filter(|it| it.1 > 0));
            certificate.set_aside += counts.set_aside;
        }
        certificate
    }

    /// Adds the certificate, and leaves the verdict undecided if it rests on more than that.
    pub fn report(&self, comparison: &mut Comparison) {
        let certificate = self.certificate();
        comparison.undecided.extend(certificate.rejected.iter().map(|(claim, count)| {
            let (what, limit) = (claim.description(), claim.limit());
            format!("The checker did not confirm {count} of the {what} that the verdict rests on.{limit}")
        }));
        comparison.certificate = Some(certificate);
    }
}

fn count(checks: impl IntoIterator<Item = bool>) -> (usize, usize) {
    checks.into_iter().fold((0, 0), |(all, held), holds| (all + 1, held + usize::from(holds)))
}
