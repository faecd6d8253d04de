use itertools::Itertools;

use super::{NONE, Outcome, compare, compare_with};

const BASE: &str = "t: thread T.abc; cpu: processor Safe;";

/// Three threads for the base's three calls, with two plain connections.
fn chain(properties: &str) -> Outcome {
    let variant = "x: thread T.a; y: thread T.b; z: thread T.c; cpu: processor Safe;
        connections c: port x.o -> y.i; d: port y.o -> z.i;";
    compare(BASE, &format!("{variant} properties {properties}"))
}

#[test]
fn a_tolerant_connection_waives_its_age_and_the_order_of_its_threads() {
    let outcome = chain(
        "Chaotic::ReorderTolerant => true applies to c; Chaotic::InOrder => true applies to d;",
    );
    assert_eq!(outcome.findings(), ["reorder t.a t.c"]);
    assert_eq!(
        outcome.waived(),
        ["stale t.a t.b by ReorderTolerant", "reorder t.a t.b by ReorderTolerant"]
    );
}

#[test]
fn a_thread_with_an_input_and_only_tolerant_streams_has_no_place() {
    let outcome = chain(
        "Chaotic::InOrder => true applies to c; Chaotic::ReorderTolerant => true applies to d;",
    );
    assert_eq!((outcome.findings().len(), outcome.codes().len()), (0, 0));
}

#[test]
fn order_irrelevant_holds_between_any_two_of_its_threads() {
    let outcome = chain("Chaotic::OrderIrrelevant => (reference (y), reference (z)) applies to x;");
    assert_eq!(outcome.findings(), NONE);
    assert_eq!(outcome.waived().len(), 4);
}

#[test]
fn must_precede_beats_a_tolerance_and_is_offered_none() {
    let outcome = chain(
        "Chaotic::ReorderTolerant => true applies to x, y, z;
         Chaotic::MustPrecede => (reference (z)) applies to x;",
    );
    assert_eq!(outcome.findings(), ["reorder t.a t.c"]);
    assert_eq!(outcome.comparison().findings[0].remedies.len(), 1);
}

#[test]
fn a_tolerance_that_waives_nothing_is_a_warning() {
    let outcome = chain(
        "Chaotic::InOrder => true applies to c, d; Chaotic::LossTolerant => true applies to y;",
    );
    assert_eq!(outcome.codes(), ["unused-tolerance"]);
    assert_eq!(outcome.diagnostics[0].message, "`Chaotic::LossTolerant` on `y` waives nothing");
}

#[test]
fn a_tolerance_for_an_uncovered_order_is_not_called_unused() {
    let outcome = compare(
        "t: thread T.abc; cpu: processor Safe;",
        "x: thread T.a; y: thread T.b; z: thread T.c; cpu: processor Safe;
         connections c: port x.o -> y.i {Chaotic::InOrder => true;};
         properties Chaotic::OrderIrrelevant => (reference (y)) applies to z;
           Chaotic::OrderIrrelevant => (reference (z)) applies to x;",
    );
    assert_eq!((outcome.findings().len(), outcome.codes().len()), (0, 0));
}

#[test]
fn removed_covers_what_its_path_encloses_and_only_whole_names() {
    let variant = r#"x: thread T; properties Chaotic::Removed => ("T");"#;
    let outcome = compare("x: thread T; t: thread T.a; tt: thread T.b;", variant);
    assert_eq!(outcome.findings(), ["missing tt.b"]);
    assert_eq!(outcome.waived(), ["missing t.a by Removed"]);
}

#[test]
fn more_than_twenty_orders_before_one_task_become_one_finding() {
    let fan = |sources: usize, properties: &str| {
        let model = |properties| {
            format!(
                "s: thread U[{sources}]; z: thread T; cpu: processor Safe;
                 connections c: port s.o -> z.i {{Connection_Pattern => ((All_To_One));}};
                 properties {properties}"
            )
        };
        compare_with("", &model("Chaotic::InOrder => true applies to c;"), &model(properties))
    };
    let plain = "Chaotic::InOrder => false applies to c;";
    assert_eq!(fan(20, plain).of_kind("reorder").len(), 20);
    assert_eq!(fan(21, plain).of_kind("reorder"), ["reorder z"]);
    let mut waived = fan(30, "Chaotic::ReorderTolerant => true applies to z;").waived();
    waived.retain(|entry| entry.starts_with("reorder"));
    assert_eq!(waived, ["reorder z by ReorderTolerant"]);
}

#[test]
fn adding_a_tolerance_never_makes_an_equivalent_variant_different() {
    let tolerances = [
        "Chaotic::ReorderTolerant => true applies to c;",
        "Chaotic::ReorderTolerant => true applies to d;",
        "Chaotic::ReorderTolerant => true applies to y;",
        "Chaotic::OrderIrrelevant => (reference (z)) applies to x;",
        "Chaotic::MaxAge => 1 applies to c, d;",
        "Chaotic::DataFlowOrderOnly => true;",
    ];
    let is_equivalent = |set: usize| {
        let chosen = (0..tolerances.len()).filter(|at| set >> at & 1 == 1).map(|at| tolerances[at]);
        let chosen: String = chosen.chain(["Chaotic::Optional => false;"]).collect();
        chain(&chosen).findings().is_empty()
    };
    let equivalent: Vec<bool> = (0..1 << tolerances.len()).map(is_equivalent).collect();
    assert!(!equivalent[0] && equivalent[0b11]);
    for set in (0..equivalent.len()).filter(|&set| equivalent[set]) {
        assert!((0..tolerances.len()).all(|at| equivalent[set | 1 << at]), "{set:06b}");
    }
}

/// The tolerances that are called unused where the base calls a, b, c and d in this order, and
/// the variant's threads `w`, `x`, `y` and `z` keep all of that but the order of `z`.
fn unused_when_the_last_is_loose(in_base: &str, properties: &str) -> Vec<String> {
    let outcome = compare_with(
        "thread implementation T.d calls m: {d: subprogram D;}; end T.d;
         thread implementation T.abcd
           calls m: {a: subprogram A; b: subprogram B; c: subprogram C; d: subprogram D;};
         end T.abcd;",
        &format!("t: thread T.abcd; cpu: processor Safe; {in_base}"),
        &format!(
            "w: thread T.a; x: thread T.b; y: thread T.c; z: thread T.d; cpu: processor Safe;
             connections c: port w.o -> x.i; d: port x.o -> y.i;
             properties Chaotic::InOrder => true applies to c, d; {properties}"
        ),
    );
    assert_eq!(outcome.findings(), NONE);
    outcome.diagnostics.into_iter().map(|it| it.message).collect()
}

#[test]
fn a_tolerance_is_used_if_only_a_chain_of_waived_orders_leads_to_it() {
    let task = |thread| format!("Chaotic::ReorderTolerant => true applies to {thread};");
    let pair = |thread| format!("Chaotic::OrderIrrelevant => (reference (z)) applies to {thread};");
    let ways = ["w", "x", "y"].map(|thread| [task(thread), pair(thread)]);
    for properties in ways.into_iter().multi_cartesian_product() {
        assert_eq!(unused_when_the_last_is_loose("", &properties.concat()), NONE, "{properties:?}");
    }
    let in_base = format!("properties {}", task("t.a"));
    assert_eq!(unused_when_the_last_is_loose(&in_base, &[task("x"), task("y")].concat()), NONE);
}

#[test]
fn a_tolerance_beside_a_waived_order_is_unused_if_its_own_orders_hold() {
    let unused = unused_when_the_last_is_loose(
        "",
        "Chaotic::ReorderTolerant => true applies to z;
         Chaotic::OrderIrrelevant => (reference (y)) applies to x;",
    );
    assert_eq!(unused, ["`Chaotic::OrderIrrelevant` on `x` waives nothing"]);
}

#[test]
fn a_tolerance_is_used_if_an_unused_one_uncovers_its_order() {
    let outcome = chain(
        "Chaotic::InOrder => true applies to c;
         Chaotic::OrderIrrelevant => (reference (x)) applies to y;
         Chaotic::OrderIrrelevant => (reference (x)) applies to z;",
    );
    assert_eq!(outcome.of_kind("reorder"), ["reorder t.b t.c"]);
    let warnings = outcome.diagnostics.iter().map(|it| &it.message).collect_vec();
    assert_eq!(warnings, ["`Chaotic::OrderIrrelevant` on `y` waives nothing"]);
}
