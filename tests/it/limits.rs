//! A small text that stands for too large a model is refused, with the place and the cause.

use aadl_equiv::analysis::{Options, Verdict};
use aadl_equiv::project::{Checked, Project, Roots};
use aadl_equiv::source::SourceFile;
use itertools::Itertools;

#[test]
fn what_doubles_at_each_level_is_refused_before_it_is_built() {
    let parts = "abstract implementation Top.l# subcomponents a: abstract Top.l+; b: abstract Top.l+; end Top.l#;";
    let calls = "subprogram implementation F.l# calls s: {a: subprogram F.l+; b: subprogram F.l+;}; end F.l#;";
    let groups = "feature group G# features a: feature group G+; b: feature group G+; end G#;";
    let components = "1000000 components and calls";
    for (level, last, part, cause) in [
        (parts, "abstract implementation Top.l30 end Top.l30;", "abstract Top.l0", components),
        (calls, "subprogram implementation F.l30 end F.l30;", "subprogram F.l0", components),
        (
            groups,
            "feature group G30 end G30; thread U features g: feature group G0; end U;",
            "thread U",
            "4000000 features",
        ),
    ] {
        let project = model(&(levels(30, level) + last), &format!("x: {part};"));
        assert_refused(&project, "b", cause);
        assert_eq!(project.lint().len(), 1);
    }
}

#[test]
fn a_local_name_hides_a_classifier_that_is_too_large() {
    let declarations = "
        subprogram Big features p: in parameter[5000000]; end Big;
        thread implementation T.i subcomponents Big: subprogram F; calls s: {c: subprogram Big;}; end T.i;
        abstract Wide features p: in data port[5000000]; end Wide;
        abstract Box prototypes Wide: abstract; end Box;
        abstract implementation Box.i subcomponents inner: abstract Wide; end Box.i;";
    let checked = check(&model(declarations, "t: thread T.i; box: abstract Box.i;"));
    assert_eq!(checked.comparisons[0].verdict(), Verdict::Equivalent);
}

#[test]
fn lint_gives_up_after_a_few_refusals() {
    let level = "thread U# features p: in data port[5000000]; end U#;";
    assert_eq!(model(&levels(50, level), "t: thread T;").lint().len(), 8);
}

#[test]
fn paths_and_dimensions_are_limited() {
    let part = format!("{}: abstract Top.many;", "x".repeat(20_000));
    let many = "abstract implementation Top.many subcomponents t: thread T[6000]; end Top.many;";
    assert_refused(&model(many, &part), "t", "characters in the paths");
    let part = format!("x: thread T{}[2];", "[1]".repeat(16));
    assert_refused(&model("", &part), "[2]", "16 dimensions");
}

#[test]
fn each_element_that_a_value_names_or_applies_to_counts() {
    for (association, place) in [
        (format!("Priority => 1 applies to {};", ["t"; 1001].join(", ")), "t"),
        (format!("Actual_Processor_Binding => ({});", ["reference (c)"; 1001].join(", ")), "c"),
    ] {
        let root = format!("t: thread T[10000]; c: processor[10000]; properties {association}");
        assert_refused(&model("", &root), place, "parts and holders of property values");
    }
}

#[test]
fn a_long_list_that_holds_for_a_large_array_is_refused() {
    let root = "t: thread T[2100]; rack: system Rack.i;
        properties Actual_Processor_Binding => (reference (rack));";
    let rack = "system Rack end Rack;
        system implementation Rack.i subcomponents c: processor[2100]; end Rack.i;";
    assert_refused(&model(rack, root), "t", "4000000 cores of threads");
}

#[test]
fn a_thread_in_too_many_nested_modes_is_refused_and_not_taken_for_missing() {
    let level = "abstract implementation Top.l# subcomponents a: abstract Top.l+ in modes (y);
        modes x: initial mode; y: mode; end Top.l#;";
    let last = "abstract implementation Top.l13 subcomponents deep: thread T; end Top.l13;";
    let project = model(&(levels(13, level) + last), "t: thread T; a: abstract Top.l0;");
    assert_refused(&project, "deep", "more than 4096 combinations");
}

/// Copies of a declaration, with its number for `#` and the next for `+`.
fn levels(count: usize, level: &str) -> String {
    let copy = |n: usize| level.replace('#', &n.to_string()).replace('+', &(n + 1).to_string());
    (0..count).map(copy).join("\n")
}

fn model(declarations: &str, subcomponents: &str) -> Project {
    let text = format!(
        "package P public thread T end T; subprogram F end F; abstract Top end Top; {declarations}
         abstract implementation Top.i subcomponents {subcomponents} end Top.i; end P;"
    );
    Project::new(vec![SourceFile::new("large.aadl", text)])
}

fn check(project: &Project) -> Checked {
    project.check(&Roots::pair("Top.i", "Top.i"), &Options::default())
}

#[track_caller]
fn assert_refused(project: &Project, place: &str, cause: &str) {
    let Checked { comparisons, diagnostics, .. } = check(project);
    let [error] = &diagnostics[..] else { panic!("{diagnostics:#?}") };
    assert!(comparisons.is_empty() && error.message.contains(cause), "{error:#?}");
    let at = project.sources().text(error.span.unwrap());
    assert_eq!((error.code.name, at), ("model-too-large", place));
}
