//! The samples tell the stories that their comments promise.

use itertools::Itertools;

use crate::cli::{list, repository, run, text};

fn report(variant: &str) -> String {
    let report = run(repository(), &format!("check aadl-samples --variant {variant}")).out;
    assert!(report.lines().all(|line| line.chars().count() <= 80), "{report}");
    report
}

#[test]
fn each_variant_has_its_findings() {
    let report = run(repository(), "check aadl-samples --format json").json();
    assert_eq!(report["diagnostics"], serde_json::json!([]));
    let comparisons = list(&report["comparisons"]).iter().map(|it| {
        let findings = list(&it["findings"]).iter().map(|finding| {
            let tasks = list(&finding["tasks"]).iter().map(text).join(" ");
            format!("  {} {tasks}\n", text(&finding["kind"]))
        });
        format!("{} is {}\n{}", text(&it["variant"]), text(&it["verdict"]), findings.format(""))
    });
    let findings: String = comparisons.collect();
    insta::assert_snapshot!(findings);
}

#[test]
fn the_samples_have_nothing_to_lint() {
    assert_eq!(run(repository(), "lint aadl-samples").out, "No errors in 5 files.\n");
}

#[test]
fn several_comparisons_open_with_a_table() {
    let report = run(repository(), "check aadl-samples").out;
    insta::assert_snapshot!(report.split("\n═").next().unwrap());
}

#[test]
fn braking_can_come_before_the_cruise_control_is_off() {
    insta::assert_snapshot!(report("Car.hazard"));
}

#[test]
fn one_wheel_can_miss_its_release() {
    insta::assert_snapshot!(report("Brakes.per_wheel"));
}

#[test]
fn a_second_core_makes_the_estimate_stale() {
    insta::assert_snapshot!(report("Drone.two_cores"));
}

#[test]
fn each_philosopher_can_hold_one_fork() {
    insta::assert_snapshot!(report("Table.hungry"));
}

#[test]
fn a_slow_stage_delays_the_pipeline_and_overflows_its_queue() {
    insta::assert_snapshot!(report("Line.batched"));
}
