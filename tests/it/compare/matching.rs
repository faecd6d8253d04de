use super::{NONE, compare, compare_with};

const LANE: &str = "process Lane end Lane;
    process implementation Lane.i subcomponents w: thread T; end Lane.i;
    abstract Rack end Rack;
    abstract implementation Rack.i subcomponents left: process Lane.i; right: process Lane.i; end Rack.i;";

#[test]
fn the_longest_equal_end_of_the_path_decides() {
    let outcome = compare_with(
        LANE,
        "left: process Lane.i; right: process Lane.i; x: thread T;",
        "rack: abstract Rack.i;",
    );
    assert_eq!(outcome.findings(), ["missing x"]);
}

#[test]
fn what_is_left_of_one_identity_pairs_if_it_is_unique() {
    assert_eq!(compare("x: thread T; y: thread T;", "x: thread T; z: thread T;").findings(), NONE);
}

#[test]
fn a_tie_is_an_error_that_lists_both_sides() {
    let outcome = compare("x: thread T; y: thread T;", "z: thread T;");
    assert_eq!(outcome.codes(), ["ambiguous-match"]);
    assert_eq!(
        outcome.diagnostics[0].message,
        "cannot tell which `p::t` is which: the base has `x` and `y`, and the variant has `z`"
    );
    assert!(outcome.comparison.is_none());
}

#[test]
fn one_id_on_two_tasks_is_an_error() {
    let twice = r#"x: thread T {Chaotic::Id => "k";}; y: thread T {Chaotic::Id => "k";};"#;
    assert_eq!(compare("x: thread T; y: thread T;", twice).codes(), ["duplicate-id"]);
}

#[test]
fn an_extending_type_is_matched_only_by_its_path() {
    let outcome = compare("x: thread T;", "X: thread U;");
    assert_eq!((outcome.findings().len(), outcome.codes()), (0, vec!["matched-by-path"]));
    assert_eq!(compare("x: thread T;", "y: thread U;").codes(), ["nothing-matched"]);
}

#[test]
fn tied_calls_pair_in_order_within_threads_of_one_path() {
    let threads =
        "thread implementation T.pq calls m: {p: subprogram A; q: subprogram A;}; end T.pq;
        thread implementation T.sr calls m: {s: subprogram A; r: subprogram A;}; end T.sr;";
    let outcome =
        compare_with(threads, "x: thread T.pq; y: thread T.pq;", "y: thread T.sr; x: thread T.sr;");
    assert_eq!(outcome.findings(), NONE);
}

#[test]
fn a_finding_stands_once_with_its_modes() {
    let modes = "modes up: initial mode; mid: mode; down: mode;";
    let outcome = compare(
        &format!("x: thread T.a; y: thread T.b; {modes}"),
        &format!("x: thread T.a; y: thread T.b in modes (mid); {modes}"),
    );
    assert_eq!(outcome.findings(), ["missing y.b"]);
    assert_eq!(
        outcome.comparison().findings[0].modes,
        ["variant's root in up", "variant's root in down"]
    );
}

#[test]
fn many_replicas_on_one_processor_give_linearly_many_findings() {
    let outcome =
        compare("x: thread T[30]; cpu: processor Safe;", "x: thread T[30]; cpu: processor Cpu;");
    assert_eq!(outcome.of_kind("common-cause").len(), 29);
}

#[test]
fn one_tolerant_replica_does_not_excuse_the_many_others() {
    let replicas = "a: thread T {Chaotic::LossTolerant => true;}; x: thread T[30];";
    let [base, variant] = ["Safe", "Cpu"].map(|cpu| format!("{replicas} cpu: processor {cpu};"));
    assert_eq!(compare(&base, &variant).of_kind("common-cause").len(), 29);
}

#[test]
fn namesakes_from_another_package_pair_by_their_whole_paths() {
    let other = "end P; package Q public thread T end T; end Q; package P private with Q;";
    let outcome =
        compare_with(other, "x: thread T; y: thread T;", "y: thread Q::T; x: thread Q::T;");
    assert_eq!((outcome.findings().len(), outcome.codes().len()), (0, 0));
}
