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

/// Whether a step makes things worse in a way that `fix` must not cause, or could not undo.
pub fn harms(before: &Comparison, after: &Comparison) -> bool {
    use Kind::{Deadlock, Latency, LossProbability, Overrun, Rate};
    new_findings(before, after)
        .any(|it| matches!(it.kind, Deadlock | Latency | LossProbability | Overrun | Rate))
        || loses_certainty(before, after)
}

/// Whether `after` has no finding that `before` lacks, and is as certain.
pub fn is_as_good(before: &Comparison, after: &Comparison) -> bool {
    new_findings(before, after).next().is_none() && !loses_certainty(before, after)
}

fn loses_certainty(before: &Comparison, after: &Comparison) -> bool {
    after.undecided.len() > before.undecided.len()
}
