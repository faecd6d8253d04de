//! Findings and refusals point at what is at fault.

use aadl_equiv::analysis::Kind;

use super::{Outcome, compare_with};

const TIMED: &str = "
    thread implementation T.sense extends T.a
      properties Period => 10 ms; Compute_Execution_Time => 0 ms .. 1 ms; end T.sense;
    thread implementation T.act extends T.b
      properties Period => 10 ms; Compute_Execution_Time => 0 ms .. 1 ms; end T.act;
    processor implementation Safe.split
      subcomponents one: virtual processor; two: virtual processor; end Safe.split;";

/// Two partitions with these windows in milliseconds.
fn partitioned(windows: &[(&str, u32)]) -> String {
    let windows = windows.iter().map(|(name, time)| {
        format!("[Partition => reference (cpu.{name}); Duration => {time} ms;]")
    });
    format!(
        "x: thread T.sense; y: thread T.act; cpu: processor Safe.split;
        properties
          Actual_Processor_Binding => (reference (cpu.one)) applies to x;
          Actual_Processor_Binding => (reference (cpu.two)) applies to y;
          ARINC653::Module_Schedule => ({}) applies to cpu;",
        windows.collect::<Vec<_>>().join(", ")
    )
}

fn lost(outcome: &Outcome, kind: Kind) -> Vec<&str> {
    let finding = outcome.comparison().findings.iter().find(|it| it.kind == kind).unwrap();
    finding.lost.iter().map(|label| &*label.text).collect()
}

#[test]
fn a_base_whose_window_opens_too_late_is_told_so() {
    let late = partitioned(&[("one", 10), ("two", 10)]);
    let outcome = compare_with(TIMED, &late, &late);
    let error = outcome.diagnostics.iter().find(|it| it.is_error()).unwrap();
    assert_eq!(
        error.related[0].text,
        "a job is released at 0 and due at 10 ms, but `cpu.two` next opens at 10 ms"
    );
}

#[test]
fn a_partition_without_a_window_never_runs() {
    let (both, one) = (partitioned(&[("one", 5), ("two", 5)]), partitioned(&[("one", 10)]));
    let outcome = compare_with(TIMED, &both, &one);
    assert_eq!(lost(&outcome, Kind::Overrun)[1], "`cpu.two` has no window here, so it never runs");
    assert!(compare_with(TIMED, &one, &one).comparison.is_none());
}

#[test]
fn what_changed_comes_before_a_connection_that_did_not() {
    let with_offset = |offset: u32| {
        format!(
            "x: thread T.sense; y: thread T.act {{Dispatch_Offset => {offset} ms;}};
            connections feed: port x.o -> y.i;"
        )
    };
    let outcome = compare_with(TIMED, &with_offset(5), &with_offset(0));
    let expected = ["the offset of `b` was 5 ms", "its receiver does not wait for this"];
    assert_eq!(lost(&outcome, Kind::Stale), expected);
}
