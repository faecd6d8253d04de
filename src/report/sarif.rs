//! A check as a SARIF 2.1.0 log: findings are results, and diagnostics are notifications.

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Report, harmless, words};
use crate::analysis::{Comparison, Finding, Kind, Remedy};
use crate::diagnostic::{Diagnostic, Label};
use crate::source::{Sources, Span};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// What relative paths start from.
const BASE: &str = "%SRCROOT%";

#[derive(Serialize)]
pub struct Log {
    version: &'static str,
    #[serde(rename = "$schema")]
    schema: &'static str,
    runs: [Value; 1],
}

impl Log {
    pub fn new(report: Report) -> Self {
        let Report { sources, comparisons, diagnostics, .. } = report;
        let findings =
            || comparisons.iter().flat_map(|it| it.findings.iter().map(move |f| (it, f)));
        let kinds = findings().map(|(_, finding)| finding.kind).sorted().dedup().collect_vec();
        // An open question leaves the results incomplete, which must not pass for a clean run.
        let undecided = comparisons.iter().flat_map(|it| &it.undecided).map(|sentence| {
            let message = message(&format!("Undecided: {sentence}"));
            json!({"descriptor": {"id": "undecided"}, "level": "error", "message": message})
        });
        let notifications =
            diagnostics.iter().map(|it| notification(sources, it)).chain(undecided).collect_vec();
        let mut run = json!({
            "tool": {"driver": {
                "name": env!("CARGO_PKG_NAME"),
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": kinds.iter().copied().map(rule).collect_vec(),
            }},
            "originalUriBaseIds": {BASE: {"description": message("The folder in which the check ran.")}},
            "columnKind": "unicodeCodePoints",
            "newlineSequences": ["\r\n", "\n", "\r"],
            "invocations": [{
                "executionSuccessful": notifications.iter().all(|it| it["level"] != "error"),
                "toolExecutionNotifications": notifications,
            }],
            "properties": {"comparisons": comparisons.iter().map(summary).collect_vec()},
        });
        // An empty list would say that a comparison found nothing, and so close open alerts.
        if !comparisons.is_empty() {
            run["results"] =
                findings().map(|(it, found)| result(sources, &kinds, it, found)).collect();
        }
        Self { version: "2.1.0", schema: SCHEMA, runs: [run] }
    }
}

fn rule(kind: Kind) -> Value {
    let code = kind.code();
    json!({
        "id": code.name,
        "shortDescription": message(words::first_sentence(code.summary)),
        "fullDescription": message(code.summary),
        "help": message(code.remedy),
        "defaultConfiguration": {"level": "error"},
    })
}

fn result(sources: &Sources, kinds: &[Kind], comparison: &Comparison, finding: &Finding) -> Value {
    let lost = finding.lost.iter().map(|label| ("variant", label));
    let mut labels = lost.chain(finding.given.iter().map(|label| ("base", label)));
    let described = |(side, label): (&str, &Label)| {
        let mut location = location(sources, label.span);
        location["message"] = message(&format!("In the {side}: {}", label.text));
        location
    };
    let primary = labels.next().map(described);
    let related = labels.map(described).zip(1..).map(|(mut location, id)| {
        location["id"] = json!(id);
        location
    });
    let remedies = finding.remedies.iter().map(|remedy| match remedy {
        Remedy::Strengthen(all) => {
            format!("To keep the guarantee: {}", all.iter().join(" "))
        }
        Remedy::Tolerate(all) => {
            format!("To accept the difference: {}", all.iter().join(" "))
        }
        Remedy::Redesign(change) => format!("To change the design: {change}"),
    });
    let steps = finding.counterexample.iter().flat_map(|timeline| {
        timeline.events.iter().map(|event| {
            let time = event.time.map(|time| format!(" at {time}")).unwrap_or_default();
            format!("{}: {}{time}", timeline.lanes[event.lane].name, words::event(event))
        })
    });
    json!({
        "ruleId": finding.kind.name(),
        "ruleIndex": kinds.partition_point(|&kind| kind < finding.kind),
        "level": "error",
        "message": message(&std::iter::once(finding.message.clone()).chain(remedies).join("\n")),
        "locations": primary.as_slice(),
        "relatedLocations": related.collect_vec(),
        "partialFingerprints": {"brokenGuarantee/v1": fingerprint(comparison, finding)},
        "properties": {
            "base": comparison.base,
            "variant": comparison.variant,
            "tasks": finding.tasks,
            "modes": finding.modes,
            "counterexample": steps.collect_vec(),
        },
    })
}

/// Names the guarantee, and so survives moved lines, new letter case and reordered declarations.
fn fingerprint(comparison: &Comparison, finding: &Finding) -> String {
    let mut tasks = finding.tasks.iter().map(|task| task.to_lowercase()).collect_vec();
    if matches!(finding.kind, Kind::Deadlock | Kind::Race | Kind::CommonCause) {
        tasks.sort();
    }
    let Comparison { base, variant, .. } = comparison;
    format!("{base} {variant} {} {}", finding.kind.name(), tasks.join(" ")).to_lowercase()
}

/// What the verdict rests on. Waived findings stand here, since some readers of SARIF raise an
/// alert even for a suppressed result.
fn summary(comparison: &Comparison) -> Value {
    let waived = comparison.waived.iter().map(|it| {
        let by = it.by.iter().map(words::annotation).collect_vec();
        json!({"kind": it.kind.name(), "tasks": it.tasks, "by": by})
    });
    json!({
        "base": comparison.base,
        "variant": comparison.variant,
        "verdict": words::verdict(comparison.verdict()),
        "compared": words::compared(comparison),
        "certified": words::certified(comparison),
        "figures": super::json::Figures::new(&comparison.figures),
        "waived": waived.collect_vec(),
        "claims": comparison.claims.iter().map(words::annotation).collect_vec(),
        "assumptions": comparison.assumptions,
        "notAnalysed": comparison.not_analysed,
    })
}

fn notification(sources: &Sources, diagnostic: &Diagnostic) -> Value {
    json!({
        "descriptor": {"id": diagnostic.code.name},
        "level": words::severity(diagnostic.severity),
        "message": message(&words::with_help(diagnostic)),
        "locations": diagnostic.span.map(|span| location(sources, span)).as_slice(),
    })
}

fn location(sources: &Sources, span: Span) -> Value {
    let file = sources.file(span.file);
    let (start, end) = (file.position(span.start), file.position(span.end));
    let artifact = match uri(&file.path) {
        uri if file.path.is_absolute() => json!({"uri": uri}),
        uri => json!({"uri": uri, "uriBaseId": BASE}),
    };
    json!({"physicalLocation": {
        "artifactLocation": artifact,
        "region": {
            "startLine": start.line,
            "startColumn": start.column,
            "endLine": end.line,
            "endColumn": end.column,
        },
    }})
}

fn uri(path: &Path) -> String {
    let path = path.strip_prefix(".").unwrap_or(path);
    let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let scheme = if path.is_absolute() { "file:///" } else { "" };
    format!("{scheme}{}", words::escaped_path(text.trim_start_matches('/')))
}

/// In SARIF's plain text, braces are placeholders and `[…](…)` is a link.
fn message(text: &str) -> Value {
    let text = text.split('\n').map(harmless).join("\n");
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}

#[test]
fn paths_and_messages_stay_text() {
    assert_eq!(uri(Path::new("./my models/v1:é#.aadl")), "my%20models/v1%3A%C3%A9%23.aadl");
    assert_eq!(message("{0} [a](b) w[2]")["text"], "{{0}} [a] (b) w[2]");
}
