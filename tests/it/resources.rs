//! Locks, queues, latency and probability, against references that list every case.

mod latency;
mod locking;
mod locks;
mod net;
mod probability;
mod queues;

use aadl_equiv::analysis::{Comparison, Engine, Kind};

use crate::cli::{list, repository, run, text};
use crate::reference::product::check;

fn compare(base: &str, variant: &str) -> Comparison {
    let mut checked = check(&[base, variant].concat(), Engine::Auto);
    checked.comparisons.pop().unwrap_or_else(|| panic!("{:?}\n{variant}", checked.diagnostics))
}

/// The tasks of each finding of one kind.
fn found(comparison: &Comparison, kind: Kind) -> Vec<String> {
    let findings = comparison.findings.iter().filter(|finding| finding.kind == kind);
    findings.map(|finding| finding.tasks.join(" ")).collect()
}

#[test]
fn both_ways_finds_what_the_variant_guarantees_in_addition() {
    let verdicts = |arguments: &str| {
        let run = run(repository(), &format!("check aadl-samples --format json {arguments}"));
        let report = run.json();
        assert!(list(&report["diagnostics"]).iter().all(|it| it["severity"] != "error"));
        let verdict =
            |it: &serde_json::Value| format!("{} {}", text(&it["verdict"]), it["reversed"]);
        list(&report["comparisons"]).iter().map(verdict).collect::<Vec<_>>()
    };
    let stronger = "--base Line.batched --variant Line.sized";
    assert_eq!(verdicts(stronger), ["equivalent null"]);
    assert_eq!(verdicts(&format!("{stronger} --both-ways")), ["equivalent null", "different true"]);
    assert_eq!(
        verdicts("--variant Table.hosted --both-ways"),
        ["equivalent null", "equivalent true"]
    );
    assert_eq!(verdicts("--variant Table.hungry --both-ways"), ["different null"]);
}

#[test]
fn every_format_has_the_numbers() {
    let report = |format| {
        run(repository(), &format!("check aadl-samples --variant Line.batched --format {format}"))
    };
    let figures = report("json").json()["comparisons"][0]["figures"].clone();
    insta::assert_snapshot!(serde_json::to_string_pretty(&figures).unwrap());
    assert_eq!(
        report("sarif").json()["runs"][0]["properties"]["comparisons"][0]["figures"],
        figures
    );
    assert!(report("html").out.contains("<td>holds 1, needs 2</td>"));
    let alone =
        run(repository(), "guarantees aadl-samples --root Line.batched --format json").json();
    assert_eq!(
        alone["designs"][0]["figures"]["flows"][0]["variant"],
        figures["flows"][0]["variant"]
    );
    let between =
        run(repository(), "guarantees aadl-samples --root Line.paced --why capture,store").out;
    assert!(between.contains("0 to 10 ms"), "{between}");
}
