//! Comparisons as JSON.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Diagnostic, FORMAT_VERSION, Figures, Location, Remark, diagnostics, remarks};
use crate::report::{Report, words};
use crate::source::Sources;
use crate::{analysis, design};

/// What `check` prints.
#[derive(Serialize, JsonSchema)]
pub struct CheckOutput<'a> {
    format_version: u32,
    /// One for each pair that no error stopped.
    comparisons: Vec<Comparison<'a>>,
    /// Errors first.
    diagnostics: Vec<Diagnostic<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Comparison<'a> {
    base: &'a str,
    /// The revision or paths that the base was read from, if it has files of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    base_origin: Option<&'a str>,
    variant: &'a str,
    /// Whether `--both-ways` has swapped the two designs.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    reversed: bool,
    #[schemars(extend("enum" = ["equivalent", "different", "undecided"]))]
    verdict: &'static str,
    findings: Vec<Finding<'a>>,
    /// The findings that there would be without any tolerance.
    waived: Vec<Waived<'a>>,
    /// What was neither proved nor shown.
    undecided: &'a [String],
    /// The `InOrder` and `Lossless` promises that the implementation must keep.
    claims: Vec<Annotation<'a>>,
    assumptions: &'a [String],
    not_analysed: &'a [String],
    matched_tasks: usize,
    /// How many guarantees of each kind were compared.
    compared: BTreeMap<&'static str, usize>,
    figures: Figures<'a>,
    /// Only with `--certify`.
    #[serde(skip_serializing_if = "Option::is_none")]
    certified: Option<Certified>,
}

/// How many claims that something cannot happen were checked, by kind.
#[derive(Serialize, JsonSchema)]
struct Certified {
    confirmed: BTreeMap<&'static str, usize>,
    /// Not confirmed, and so not used.
    set_aside: usize,
    /// Used and not confirmed. Any of these keeps the verdict from being `equivalent`.
    rejected: BTreeMap<&'static str, usize>,
}

/// A guarantee of the base that the variant breaks.
#[derive(Serialize, JsonSchema)]
struct Finding<'a> {
    /// A name that `explain` knows, such as `reorder`.
    kind: &'static str,
    /// Instance paths in the base; in the variant for `added`.
    tasks: &'a [String],
    message: &'a str,
    /// Findings with one cause have the same words here.
    cause: &'a str,
    /// The combinations of modes in which it appears; empty if the designs have none.
    modes: &'a [String],
    /// Where the base gives the guarantee.
    given: Vec<Remark<'a>>,
    /// Where the variant loses it.
    lost: Vec<Remark<'a>>,
    counterexample: Timeline<'a>,
    remedies: Vec<Remedy<'a>>,
}

/// The events that matter in an execution of the variant. It is empty where the structure alone
/// shows the difference.
#[derive(Default, Serialize, JsonSchema)]
struct Timeline<'a> {
    lanes: Vec<Lane<'a>>,
    /// In the order in which they happen.
    events: Vec<Event<'a>>,
}

/// A thread or a bus.
#[derive(Serialize, JsonSchema)]
struct Lane<'a> {
    name: &'a str,
    /// The core or processor; empty for a bus or the implicit processor.
    place: &'a str,
    is_bus: bool,
}

#[derive(Serialize, JsonSchema)]
struct Event<'a> {
    /// A position in `lanes`, counting from 0.
    lane: usize,
    action: Action,
    /// The task, message, lock or hardware; `#2` marks a later job.
    subject: &'a str,
    /// In picoseconds on the clock of its lane; absent if the designs state no times.
    #[serde(skip_serializing_if = "Option::is_none")]
    time_ps: Option<u64>,
    /// Whether it is one of the events that break the guarantee.
    decisive: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Action {
    Released,
    Starts,
    Ends,
    Sends,
    Arrives,
    Reads,
    Takes,
    Waits,
    Due,
    Lost,
    Fails,
    Skipped,
}

/// Each of the `annotations` goes into the properties of the variant's root.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum Remedy<'a> {
    /// Promises more of the implementation.
    Strengthen { annotations: Vec<String> },
    /// Accepts the difference.
    Tolerate { annotations: Vec<String> },
    /// A change that no annotation can make.
    Redesign { message: &'a str },
}

#[derive(Serialize, JsonSchema)]
struct Waived<'a> {
    kind: &'static str,
    tasks: &'a [String],
    message: &'a str,
    by: Vec<Annotation<'a>>,
}

/// A `Chaotic` value, as it applies to one element.
#[derive(Serialize, JsonSchema)]
struct Annotation<'a> {
    /// Such as `InOrder`.
    property: &'static str,
    /// The element's instance path; empty for the root.
    path: &'a str,
    #[serde(flatten)]
    location: Location<'a>,
}

impl<'a> CheckOutput<'a> {
    pub fn new(report: Report<'a>) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            comparisons: report.comparisons.iter().map(|it| comparison(report, it)).collect(),
            diagnostics: diagnostics(report.sources, report.diagnostics),
        }
    }
}

fn comparison<'a>(report: Report<'a>, it: &'a analysis::Comparison) -> Comparison<'a> {
    let waived = |it: &'a analysis::Waived| Waived {
        kind: it.kind.name(),
        tasks: &it.tasks,
        message: &it.message,
        by: annotations(report.sources, &it.by),
    };
    Comparison {
        base: &it.base,
        base_origin: report.origin_of_base(it),
        reversed: it.is_reversed,
        variant: &it.variant,
        verdict: words::verdict(it.verdict()),
        findings: it.findings.iter().map(|it| finding(report.sources, it)).collect(),
        waived: it.waived.iter().map(waived).collect(),
        undecided: &it.undecided,
        claims: annotations(report.sources, &it.claims),
        assumptions: &it.assumptions,
        not_analysed: &it.not_analysed,
        matched_tasks: it.matched_tasks,
        figures: Figures::new(&it.figures),
        compared: it.compared.iter().map(|(kind, &count)| (kind.name(), count)).collect(),
        certified: it.certificate.as_ref().map(|it| {
            let [confirmed, rejected] = [&it.confirmed, &it.rejected]
                .map(|counts| counts.iter().map(|(claim, &n)| (claim.name(), n)).collect());
            Certified { confirmed, set_aside: it.set_aside, rejected }
        }),
    }
}

fn finding<'a>(sources: &'a Sources, it: &'a analysis::Finding) -> Finding<'a> {
    let texts = |all: &[analysis::Proposal]| all.iter().map(ToString::to_string).collect();
    let remedy = |it: &'a analysis::Remedy| match it {
        analysis::Remedy::Strengthen(all) => Remedy::Strengthen { annotations: texts(all) },
        analysis::Remedy::Tolerate(all) => Remedy::Tolerate { annotations: texts(all) },
        analysis::Remedy::Redesign(message) => Remedy::Redesign { message },
    };
    Finding {
        kind: it.kind.name(),
        tasks: &it.tasks,
        message: &it.message,
        cause: &it.cause,
        modes: &it.modes,
        given: remarks(sources, &it.given),
        lost: remarks(sources, &it.lost),
        counterexample: it.counterexample.as_ref().map(timeline).unwrap_or_default(),
        remedies: it.remedies.iter().map(remedy).collect(),
    }
}

fn timeline(it: &analysis::Timeline) -> Timeline<'_> {
    let lanes =
        it.lanes.iter().map(|it| Lane { name: &it.name, place: &it.place, is_bus: it.is_bus });
    let events = it.events.iter().map(|it| Event {
        lane: it.lane,
        action: action(it.action),
        subject: &it.subject,
        time_ps: it.time.map(|time| time.0),
        decisive: it.decisive,
    });
    Timeline { lanes: lanes.collect(), events: events.collect() }
}

fn action(action: analysis::Action) -> Action {
    use analysis::Action::*;
    match action {
        Released => Action::Released,
        Starts => Action::Starts,
        Ends => Action::Ends,
        Sends => Action::Sends,
        Arrives => Action::Arrives,
        Reads => Action::Reads,
        Takes => Action::Takes,
        Waits => Action::Waits,
        Due => Action::Due,
        Lost => Action::Lost,
        Fails => Action::Fails,
        Skipped => Action::Skipped,
    }
}

fn annotations<'a>(sources: &'a Sources, all: &'a [design::Annotation]) -> Vec<Annotation<'a>> {
    let convert = |it: &'a design::Annotation| Annotation {
        property: it.property,
        path: &it.path,
        location: Location::new(sources, it.span),
    };
    all.iter().map(convert).collect()
}
