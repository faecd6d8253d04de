use aadl_equiv::instance::{Origin, Property, UnreadKind, Value};

use super::*;

const MS: u64 = 1_000_000_000;

fn found(instance: &Instance, path: &str, property: Property) -> (Value, Origin) {
    let found = instance.property(element(instance, path), property, &instance.initial_modes());
    found.map(|it| (it.value, it.origin)).unwrap()
}

#[test]
fn each_place_beats_those_after_it() {
    let origins = [
        Origin::AppliesTo,
        Origin::AppliesTo,
        Origin::Declaration,
        Origin::Declaration,
        Origin::Classifier,
        Origin::Classifier,
        Origin::Classifier,
        Origin::Inherited,
    ];
    for (strongest, origin) in origins.into_iter().enumerate() {
        let at = |place: usize, target: &str| match place {
            _ if place < strongest => "Stack_Size => 1 bytes;".to_owned(),
            _ => format!("Priority => {place} {target};"),
        };
        let declarations = format!(
            "thread U properties {} end U; thread V extends U properties {} end V;
             thread implementation V.i properties {} end V.i;
             process implementation Box.old subcomponents t: thread V.i {{{}}}; end Box.old;
             process implementation Box.i extends Box.old subcomponents t: refined to thread {{{}}};
               properties {} {} end Box.i;",
            at(6, ""),
            at(5, ""),
            at(4, ""),
            at(3, ""),
            at(2, ""),
            at(1, "applies to t"),
            at(7, ""),
        );
        let root =
            format!("subcomponents b: process Box.i; properties {}", at(0, "applies to b.t"));
        let expected = (Value::Integer(strongest as i64), origin);
        assert_eq!(found(&instance(&declarations, &root), "b.t", Property::Priority), expected);
    }
}

#[test]
fn units_constants_and_other_properties_are_resolved() {
    let project = project(&[
        "property set K is Tick: constant Time => 20_000 us; Same: constant Time => K::Tick; end K;",
        "package P public with K; system S end S; system implementation S.i properties
           Period => K::Same; Latency => 0.5 ms .. Period; end S.i; end P;",
    ]);
    let instance = project.instance("S.i").0.unwrap();
    assert_eq!(found(&instance, "", Property::Deadline), (Value::Time(20 * MS), Origin::Default));
    assert_eq!(found(&instance, "", Property::Latency).0.as_time_range(), Some((MS / 2, 20 * MS)));
}

#[test]
fn appending_extends_what_would_be_found_and_an_array_stands_for_its_elements() {
    let instance = instance(
        "",
        "subcomponents one: processor Cpu; more: processor Cpu[2];
           t: thread T {Actual_Processor_Binding +=> (reference (more));};
         properties Actual_Processor_Binding => reference (one);",
    );
    let (bound, _) = found(&instance, "t", Property::ActualProcessorBinding);
    let paths = bound.items().iter().map(|it| instance.path(it.as_reference().unwrap()));
    assert_eq!(paths.collect_vec(), ["one", "more[1]", "more[2]"]);
}

#[test]
fn a_value_for_one_element_or_binding_beats_one_for_all() {
    let instance = instance(
        "",
        "subcomponents cpu: processor Cpu; t: thread T[3]; properties
           Actual_Processor_Binding => (reference (cpu)) applies to t[3];
           Priority => 3 applies to t in binding (Cpu); Priority => 2 applies to t[2]; Priority => 1 applies to t;",
    );
    let priority = |n| found(&instance, &format!("t[{n}]"), Property::Priority).0;
    assert_eq!([1, 2, 3].map(priority), [1, 2, 3].map(Value::Integer));
}

#[test]
fn values_and_elements_follow_the_modes_that_required_modes_are_mapped_to() {
    let instance = instance(
        "thread U requires modes slow: mode; fast: mode;
           properties Period => 1 ms in modes (fast), 9 ms; end U;",
        "subcomponents t: thread U in modes (low => slow, high => fast);
         modes low: initial mode; high: mode; off: mode;",
    );
    let (thread, mut modes) = (element(&instance, "t"), instance.initial_modes());
    let mut period = |mode| {
        let Element::Mode(mode) = element(&instance, mode) else { panic!() };
        modes.select(&instance, mode);
        let period = instance.property(thread, Property::Period, &modes).unwrap();
        period.value.as_time().filter(|_| instance.is_active(thread, &modes))
    };
    assert_eq!([period("low"), period("high"), period("off")], [Some(9 * MS), Some(MS), None]);
    assert_eq!(instance.modes.len(), 3);
}

#[test]
fn known_properties_of_absent_sets_are_read_and_the_rest_is_listed() {
    let instance = instance(
        "",
        "subcomponents v: virtual processor {Processor_Properties::Core_Id => 2; Other::Period => 1 eon;};",
    );
    assert_eq!(found(&instance, "v", Property::CoreId).0, Value::Integer(2));
    assert!(!instance.mentions(Property::Period));
    let unread = instance.unread.iter().map(|it| (it.kind, it.name.as_str()));
    assert_eq!(unread.collect_vec(), [(UnreadKind::Property, "Other::Period")]);
}

#[test]
fn a_fault_in_a_value_that_the_analysis_needs_is_an_error() {
    for (block, expected) in [
        ("Chaotic::InOrdre => true;", "unknown-property at Chaotic::InOrdre"),
        ("Chaotc::Optional => true;", "unknown-property at Chaotc::Optional"),
        ("LossTolerant => true;", "unknown-property at LossTolerant"),
        ("Perod => 1 ms;", "unknown-property at Perod"),
        ("Chaotic::Lossless => true;", "property-owner at Chaotic::Lossless => true;"),
        ("Chaotic::Id => 3;", "property-type at 3"),
        ("Chaotic::MaxLossProbability => 1.5;", "property-type at 1.5"),
        ("Chaotic::MustPrecede => (reference (cpu));", "property-type at cpu"),
        ("Period => 10;", "property-type at 10"),
        ("Period => -1 ms;", "property-type at -1 ms"),
        ("Period => 999999999999 hr;", "property-type at 999999999999 hr"),
        ("Period => Gone::Tick;", "absent-library at Gone::Tick"),
        ("Compute_Execution_Time => 2 ms .. 1 ms;", "property-type at 2 ms .. 1 ms"),
        ("Priority => 1; Priority => 2;", "property-conflict at Priority => 2;"),
        ("Priority => 1 in modes (nowhere);", "unknown-name at nowhere"),
    ] {
        let root = format!("subcomponents cpu: processor Cpu; t: thread T {{{block}}};");
        assert_eq!(complaints("", &root), [format!("Error {expected}")]);
    }
}

#[test]
fn a_constant_cannot_be_overridden_whether_or_not_it_is_analysed() {
    for property in ["Priority", "Criticality"] {
        let thread = format!("thread U properties {property} => constant 1; end U;");
        let root = format!("subcomponents t: thread U {{{property} => 2;}};");
        assert_eq!(
            complaints(&thread, &root),
            [format!("Error property-conflict at {property} => 2;")]
        );
    }
}

#[test]
fn only_a_list_can_be_extended() {
    let root = "subcomponents t: thread T {Period +=> 5 ms;}; properties Period => 10 ms;";
    assert_eq!(complaints("", root), ["Error property-type at Period +=> 5 ms;"]);
}
