//! `fix` and `audit` as JSON. Both have all the fields of `check`.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Serialize;

use super::{CheckOutput, Location};
use crate::analysis::Kind;
use crate::repair::{Audited, Need, Repair};
use crate::report::diff::diffs;
use crate::report::{Report, words};

/// What `fix` prints. The comparisons and all places are those of the edited texts, written or not.
#[derive(Serialize, JsonSchema)]
pub struct FixOutput<'a> {
    #[serde(flatten)]
    check: CheckOutput<'a>,
    /// One for each comparison.
    repairs: Vec<Repaired<'a>>,
    files: Vec<Changed<'a>>,
    /// Whether the files on disk were changed.
    written: bool,
}

#[derive(Serialize, JsonSchema)]
struct Repaired<'a> {
    variant: &'a str,
    /// As AADL v2, for the properties of the variant's root.
    annotations: Vec<String>,
    /// Whether the solver has shown that no smaller set of the candidates does as well.
    minimum: bool,
    /// The findings that are gone, waived or not.
    resolved: Vec<Guarantee<'a>>,
    /// What is waived now and was not before.
    waived: Vec<Guarantee<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Changed<'a> {
    file: Cow<'a, str>,
    /// In the unified format.
    diff: String,
}

/// What `audit` prints.
#[derive(Serialize, JsonSchema)]
pub struct AuditOutput<'a> {
    #[serde(flatten)]
    check: CheckOutput<'a>,
    /// Those of all the comparisons.
    annotations: Vec<Annotation<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Annotation<'a> {
    /// The property, then a space and the path unless that is empty.
    id: String,
    /// The comparison that it takes part in.
    variant: &'a str,
    property: &'static str,
    /// The element's instance path; empty for the root.
    path: &'a str,
    /// Whether it is a tolerance that only the base has.
    in_base: bool,
    #[serde(flatten)]
    location: Location<'a>,
    /// Whether removing it alone adds a finding or an error; null if that is undecided.
    needed: Option<bool>,
    /// Findings that removing it would add. In a large design these are only examples.
    supports: Vec<Guarantee<'a>>,
    waives: Vec<Guarantee<'a>>,
    /// What `InOrder` or `Lossless` asks of the implementation.
    obligations: Vec<String>,
}

/// A finding, in short.
#[derive(Serialize, JsonSchema)]
struct Guarantee<'a> {
    kind: &'static str,
    tasks: &'a [String],
    message: &'a str,
}

fn guarantee<'a>(kind: Kind, tasks: &'a [String], message: &'a str) -> Guarantee<'a> {
    Guarantee { kind: kind.name(), tasks, message }
}

impl<'a> FixOutput<'a> {
    pub fn new(report: Report<'a>, repair: &'a Repair, written: bool) -> Self {
        let repairs =
            repair.pairs.iter().zip(report.comparisons).map(|(it, comparison)| Repaired {
                variant: &comparison.variant,
                annotations: it.added.iter().map(ToString::to_string).collect(),
                minimum: it.is_minimum,
                resolved: it
                    .effect
                    .resolved
                    .iter()
                    .map(|it| guarantee(it.kind, &it.tasks, &it.message))
                    .collect(),
                waived: it
                    .effect
                    .waived
                    .iter()
                    .map(|it| guarantee(it.kind, &it.tasks, &it.message))
                    .collect(),
            });
        let files = diffs(report.sources, repair)
            .map(|(file, diff)| Changed { file: file.path.to_string_lossy(), diff });
        Self {
            check: CheckOutput::new(report),
            repairs: repairs.collect(),
            files: files.collect(),
            written,
        }
    }
}

impl<'a> AuditOutput<'a> {
    pub fn new(report: Report<'a>, audits: &'a [Vec<Audited>]) -> Self {
        let mut annotations = Vec::new();
        for (comparison, all) in report.comparisons.iter().zip(audits) {
            for it in all {
                let (property, path) = (it.annotation.property, it.annotation.path.as_str());
                let (needed, supports) = match &it.need {
                    Need::Needed(added) => (Some(true), &added[..]),
                    Need::Spare => (Some(false), &[][..]),
                    Need::Undecided => (None, &[][..]),
                };
                let waives = it.waives.iter().map(|&at| &comparison.waived[at]);
                annotations.push(Annotation {
                    id: format!("{property} {path}").trim_end().to_owned(),
                    variant: &comparison.variant,
                    property,
                    path,
                    in_base: it.is_in_base,
                    location: Location::new(report.sources, it.annotation.span),
                    needed,
                    supports: supports
                        .iter()
                        .map(|it| guarantee(it.kind, &it.tasks, &it.message))
                        .collect(),
                    waives: waives.map(|it| guarantee(it.kind, &it.tasks, &it.message)).collect(),
                    obligations: it.reaches.iter().map(words::duty).collect(),
                });
            }
        }
        Self { check: CheckOutput::new(report), annotations }
    }
}
