use std::collections::BTreeSet;

use aadl_equiv::analysis::{Proposal, Remedy};

use super::{NONE, Outcome, compare, compare_with};

type Pick = fn(&Remedy) -> Option<&Vec<Proposal>>;
const STRENGTHEN: Pick =
    |remedy| if let Remedy::Strengthen(all) = remedy { Some(all) } else { None };
const TOLERATE: Pick = |remedy| if let Remedy::Tolerate(all) = remedy { Some(all) } else { None };

/// The first remedy of one kind for each finding, as property associations.
fn proposed(outcome: &Outcome, pick: Pick) -> BTreeSet<String> {
    let findings = outcome.comparison().findings.iter();
    let proposals = findings.filter_map(|found| found.remedies.iter().find_map(pick)).flatten();
    proposals.map(Proposal::to_string).collect()
}

/// Applies remedies to a variant that ends in its properties, until there are no more.
fn repaired(declarations: &str, base: &str, variant: &str, pick: Pick) -> Outcome {
    let mut variant = variant.to_owned();
    for _ in 0..5 {
        let outcome = compare_with(declarations, base, &variant);
        let proposals = proposed(&outcome, pick);
        if proposals.is_empty() {
            return outcome;
        }
        variant.extend(proposals);
    }
    panic!("the remedies do not settle: {variant}");
}

const SPREAD: &str = "x: thread T.a; y: thread T.b; z: thread T.c;
    one: processor Cpu; two: processor Cpu; net: bus Wire;
    connections c: port x.o -> y.i; d: port y.o -> z.i;
    properties Actual_Processor_Binding => (reference (one)) applies to x, y;
    Actual_Processor_Binding => (reference (two)) applies to z;
    Actual_Connection_Binding => (reference (net)) applies to d;";

#[test]
fn either_kind_of_remedy_makes_a_distributed_chain_equivalent() {
    for pick in [STRENGTHEN, TOLERATE] {
        assert_eq!(repaired("", "t: thread T.abc;", SPREAD, pick).findings(), NONE);
    }
}

#[test]
fn added_dropped_and_unordered_tasks_can_be_tolerated() {
    let variant =
        "x: thread T.a; y: thread T.b; n: thread U; properties Chaotic::Optional => false;";
    assert_eq!(repaired("", "t: thread T.abc;", variant, TOLERATE).findings(), NONE);
}

#[test]
fn in_order_is_not_proposed_both_ways() {
    let wired = "subprogram E features v: out parameter; end E;
        subprogram F features v: in parameter; end F;
        thread implementation T.whole calls m: {e: subprogram E; b: subprogram B; f: subprogram F;}; end T.whole;
        thread implementation T.ends calls m: {e: subprogram E; f: subprogram F;};
        connections p: parameter e.v -> o; q: parameter i -> f.v; end T.ends;";
    let variant = "x: thread T.ends; y: thread T.b; cpu: processor Safe;
        connections there: port x.o -> y.i; back: port y.o -> x.i; properties Chaotic::Optional => false;";
    let outcome = repaired(wired, "t: thread T.whole; cpu: processor Safe;", variant, STRENGTHEN);
    assert_eq!(outcome.of_kind("deadlock"), NONE);
    assert_eq!(outcome.of_kind("stale"), ["stale t.b t.f"]);
}

#[test]
fn findings_read_as_an_architect_would_say_them() {
    let outcome = compare("t: thread T.abc;", SPREAD);
    let findings = outcome.comparison().findings.iter();
    let text: Vec<_> =
        findings.map(|found| format!("[{}] {}", found.cause, found.message)).collect();
    let proposals = [STRENGTHEN, TOLERATE].into_iter().flat_map(|pick| proposed(&outcome, pick));
    insta::assert_snapshot!(text.into_iter().chain(proposals).collect::<Vec<_>>().join("\n"));
}
