//! What some annotations would change in a comparison.

use rustc_hash::FxHashSet;

use super::Bench;
use crate::analysis::{Comparison, Finding, Kind, Options, Proposal, Waived};
use crate::project::{Compared, Project};

#[derive(Clone, Debug, Default)]
pub struct Effect {
    /// The findings that go away, waived or not.
    pub resolved: Vec<Finding>,
    /// All that is waived afterwards and was not before.
    pub waived: Vec<Waived>,
    /// The findings that were not there before.
    pub uncovered: Vec<Finding>,
}

/// What proposals would do to `before`, the comparison of `compared`. It takes one comparison.
///
/// Absent if they cannot be written, or would cause an error or a deadlock.
pub fn effect(
    project: &Project,
    compared: &Compared,
    before: &Comparison,
    proposals: &[Proposal],
    options: &Options,
) -> Option<Effect> {
    let bench = Bench::new(project.sources(), compared, options);
    let effect = Effect::between(before, &bench.compare(&bench.plan(proposals)?)?);
    effect.uncovered.iter().all(|it| it.kind != Kind::Deadlock).then_some(effect)
}

impl Effect {
    pub fn between(before: &Comparison, after: &Comparison) -> Self {
        let known: FxHashSet<_> = before.waived.iter().map(|it| (it.kind, &it.tasks)).collect();
        let waived = after.waived.iter().filter(|it| !known.contains(&(it.kind, &it.tasks)));
        Self {
            resolved: new_findings(after, before).cloned().collect(),
            waived: waived.cloned().collect(),
            uncovered: new_findings(before, after).cloned().collect(),
        }
    }
}

/// What makes two findings the same one.
pub fn key(finding: &Finding) -> (Kind, &[String]) {
    (finding.kind, &finding.tasks)
}

pub fn new_findings<'a>(
    before: &'a Comparison,
    after: &'a Comparison,
) -> impl Iterator<Item = &'a Finding> {
    let known: FxHashSet<_> = before.findings.iter().map(key).collect();
    after.findings.iter().filter(move |it| !known.contains(&key(it)))
}
