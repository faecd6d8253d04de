use aadl_equiv::instance::lint;
use aadl_equiv::names::CHAOTIC;

use super::*;

fn said(texts: &[&str], root: &str) -> Vec<String> {
    let project = project(texts);
    lines(&project, &project.instance(root).1)
}

const LIBRARY: &str = "package Lib::Parts public system Open end Open;
    system implementation Open.i end Open.i; private system Hidden end Hidden; end Lib::Parts;";

fn user(clauses: &str, classifier: &str) -> String {
    format!(
        "package App public {clauses} system S end S;
        system implementation S.i subcomponents part: system {classifier}; end S.i; end App;"
    )
}

#[test]
fn every_kind_of_alias_resolves_in_any_letter_case() {
    for (clauses, name) in [
        ("", "lib::PARTS::open.I"),
        ("L renames package Lib::Parts;", "L::Open.i"),
        ("renames Lib::Parts::all;", "Open.i"),
        ("O renames system Lib::Parts::Open;", "O.i"),
        ("renames system Lib::Parts::Open;", "Open.i"),
    ] {
        let app = user(&format!("with Lib::Parts; {clauses}"), name);
        let instance = project(&[LIBRARY, &app]).instance("s.I").0.unwrap();
        let part = instance.components.last().unwrap().classifier.as_ref().unwrap();
        assert_eq!(part.to_string(), "Lib::Parts::Open.i");
    }
}

#[test]
fn a_private_classifier_cannot_be_named_from_outside() {
    let app = user("with Lib::Parts;", "Lib::Parts::Hidden");
    assert_eq!(said(&[LIBRARY, &app], "S.i"), ["Error unknown-name at Lib::Parts::Hidden"]);
}

#[test]
fn a_package_that_is_declared_twice_matters_only_if_it_is_needed() {
    assert_eq!(said(&[LIBRARY, LIBRARY, &user("with Lib::Parts;", "")], "S.i"), [""; 0]);
    let app = user("with Lib::Parts;", "Lib::Parts::Open");
    assert_eq!(said(&[LIBRARY, LIBRARY, &app], "S.i"), ["Error duplicate-name at Lib::Parts"]);
}

#[test]
fn copies_of_built_in_sets_and_packages_do_not_clash() {
    let own = "property set Timing_Properties is Period: aadlstring applies to (all); end Timing_Properties;
        package Base_Types public data Mine end Mine; end Base_Types;
        package App public with Chaotic, Base_Types; system S end S; system implementation S.i
        subcomponents d: data Base_Types::Mine; properties Period => 1 ms; Chaotic::Lossless => true;
        end S.i; end App;";
    assert_eq!(project(&[CHAOTIC, own]).lint(), []);
}

#[test]
fn an_absent_library_may_supply_data_but_no_thread() {
    assert_eq!(complaints("", "subcomponents d: data Gone::D[Gone::Size];"), [""; 0]);
    assert_eq!(
        complaints("", "subcomponents t: thread Gone::T;"),
        ["Error absent-library at Gone::T"]
    );
    let heir = "thread U extends Gone::T end U;";
    assert_eq!(complaints(heir, "subcomponents t: thread U;"), ["Error absent-library at Gone::T"]);
}

#[test]
fn a_syntax_error_matters_only_in_a_needed_classifier() {
    let damaged = "thread U features p: out dta port; end U;";
    assert!(model(damaged, "subcomponents t: thread T;").instance("Top.i").0.is_some());
    assert!(model(damaged, "subcomponents t: thread U;").instance("Top.i").0.is_none());
}

#[test]
fn cycles_and_wrong_categories_are_refused() {
    for (declarations, part, expected) in [
        ("thread U extends V end U; thread V extends U end V;", "thread U", "cycle at U"),
        ("", "abstract Top.i", "cycle at part"),
        (
            "feature group G features g: feature group G; end G; thread U features f: feature group G; end U;",
            "thread U",
            "cycle at g",
        ),
        ("", "thread Box", "wrong-category at part"),
        ("thread U extends Box end U;", "thread U", "wrong-category at U"),
        ("thread U extends T features i: in event port; end U;", "thread U", "duplicate-name at i"),
        (
            "thread U extends T features j: refined to in data port; end U;",
            "thread U",
            "unknown-name at j",
        ),
        ("", "thread T[0]", "array-size at [0]"),
        ("", "thread T[100000][100000]", "model-too-large at part"),
    ] {
        let root = format!("subcomponents part: {part};");
        assert_eq!(complaints(declarations, &root), [format!("Error {expected}")]);
    }
}

#[test]
fn long_chains_are_refused_without_recursion() {
    for step in ["extends Top.l#", "subcomponents part: abstract Top.l#;"] {
        let level = |n: usize| {
            let step = step.replace('#', &(n + 1).to_string());
            format!("abstract implementation Top.l{n} {step} end Top.l{n};")
        };
        let chain =
            (0..1500).map(level).join("") + "abstract implementation Top.l1500 end Top.l1500;";
        let said = complaints(&chain, "extends Top.l0");
        assert!(said.len() == 1 && said[0].starts_with("Error model-too-large"), "{said:?}");
    }
}

#[test]
fn a_slip_gets_the_nearest_name() {
    let help = |project: Project, root| project.instance(root).1[0].help.clone().unwrap();
    assert_eq!(help(model("", ""), "P::Tip.i"), "did you mean `P::Top.i`?");
    assert_eq!(help(model("", "subcomponents c: processor Cpo;"), "Top.i"), "did you mean `Cpu`?");
    let heir = model("processor Big extends Cpo end Big;", "subcomponents c: processor Big;");
    assert_eq!(help(heir, "Top.i"), "did you mean `Cpu`?");
}

#[test]
fn an_absent_library_is_not_taken_for_a_slip() {
    for (absent, is_slip) in [("Data_Model", false), ("Data_Shete", true)] {
        let text = format!(
            "package Data_Sheet public end Data_Sheet; package P public with {absent}; end P;"
        );
        let help = project(&[&text]).lint()[0].help.clone().unwrap();
        assert_eq!(help == "did you mean `Data_Sheet`?", is_slip, "{help}");
    }
}

#[test]
fn prototypes_that_stand_for_each_other_are_a_cycle() {
    let declarations = "abstract Box2 prototypes p: thread q; q: thread p; end Box2;
        abstract implementation Box2.i subcomponents x: thread p; end Box2.i;";
    let said = complaints(declarations, "subcomponents b: abstract Box2.i;");
    assert_eq!(said, ["Error cycle at p"]);
}

#[test]
fn a_declared_base_does_not_pass_through_extends() {
    let project = model(
        "abstract implementation Top.old end Top.old; abstract implementation Top.heir extends Top.i end Top.heir;",
        "properties Chaotic::Base => classifier (Top.old);",
    );
    let names = project.names();
    let (pairs, errors) = names.declared_pairs();
    let pairs =
        pairs.iter().map(|it| format!("{} {}", names.name(it.base), names.name(it.variant)));
    assert_eq!((pairs.collect_vec(), errors), (vec!["P::Top.old P::Top.i".to_owned()], vec![]));
}

#[test]
fn lint_also_checks_what_no_root_needs() {
    let project = project(&["
        property set K is Size: aadlinteger 0 .. 9 applies to (thread); Odd: K::Nothing applies to (all); end K;
        package P public with K;
        feature group G features p: in data port Nope; end G;
        thread T properties K::Size => 10; Source_Name => 1; end T;
        bus B properties K::Size => 1; end B;
        system S end S; system implementation S.i subcomponents t: thread T; end S.i;
        end P;"]);
    assert_eq!(
        lines(&project, &project.lint()),
        [
            "Error unknown-name at K::Nothing",
            "Error unknown-name at Nope",
            "Error property-type at 10",
            "Error property-type at 1",
            "Error property-owner at K::Size => 1;",
            "Error wrong-category at t",
        ]
    );
    assert!(project.instance("S.i").0.is_some());
}

#[test]
fn a_use_leads_to_its_declaration() {
    let project =
        model("", "subcomponents a: thread T; b: thread T; connections c: port a.io -> b.i;");
    let file = project.sources().ids().last().unwrap();
    let text = &project.sources().file(file).text;
    let usage = text.find("io -> b").unwrap() as u32;
    let declaration = lint(&project.names()).declaration_at(file, usage + 1).unwrap();
    assert_eq!(declaration.start as usize, text.find("io: in out").unwrap());
}
