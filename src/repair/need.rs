//! Whether removing one annotation adds a finding.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::effect::new_findings;
use crate::analysis::{self, Comparison, Finding, Kind, Options};
use crate::analysis::{BASE, VARIANT};
use crate::instance::{Association, Instance};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Need {
    /// With findings that its removal adds: some, in a large design, and none if it adds an error.
    Needed(Vec<Guarantee>),
    Spare,
    /// No finding appears without it, but not all are ruled out.
    Undecided,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Guarantee {
    pub kind: Kind,
    pub tasks: Vec<String>,
    pub message: String,
}

impl From<&Finding> for Guarantee {
    fn from(finding: &Finding) -> Self {
        Self { kind: finding.kind, tasks: finding.tasks.clone(), message: finding.message.clone() }
    }
}

/// One annotation, as positions among the associations of the base and of the variant.
#[derive(Default)]
pub struct Subject(pub [Vec<usize>; 2]);

/// A pair with all its annotations, from which some are taken away.
pub struct Removals<'a> {
    pub models: [&'a Instance; 2],
    pub comparison: &'a Comparison,
    pub options: &'a Options,
}

impl<'a> Removals<'a> {
    /// Tries each subject whose need is not known yet.
    pub fn settle(&self, subjects: &[Subject], known: Vec<Option<Need>>) -> Vec<Need> {
        let all = subjects.par_iter().zip(known);
        all.map(|(subject, need)| need.unwrap_or_else(|| self.need(&[subject]))).collect()
    }

    /// Of some subjects together.
    pub fn need(&self, subjects: &[&Subject]) -> Need {
        let Some(after) = self.without(subjects) else { return Need::Needed(Vec::new()) };
        let added: Vec<_> = new_findings(self.comparison, &after).map(Guarantee::from).collect();
        match (added.is_empty(), after.undecided.is_empty()) {
            (false, _) => Need::Needed(added),
            (true, true) => Need::Spare,
            (true, false) => Need::Undecided,
        }
    }

    pub fn without(&self, subjects: &[&Subject]) -> Option<Comparison> {
        let [base, variant] = [BASE, VARIANT].map(|side| {
            let gone: FxHashSet<_> = subjects.iter().flat_map(|it| &it.0[side]).collect();
            (!gone.is_empty()).then(|| self.models[side].reassociated(|at| !gone.contains(&at), []))
        });
        let base = base.as_ref().unwrap_or(self.models[BASE]);
        analysis::compare(base, variant.as_ref().unwrap_or(self.models[VARIANT]), self.options).0
    }

    /// The association of a subject that only the variant has.
    pub fn only_in_variant(&self, subject: &Subject) -> Option<&'a Association> {
        match subject.0.each_ref().map(Vec::as_slice) {
            [[], &[only]] => Some(&self.models[VARIANT].associations()[only]),
            _ => None,
        }
    }
}
