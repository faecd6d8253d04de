use aadl_equiv::instance::{FlowStep, Property};

use super::*;

/// The paths of a flow: its components, and between them the ends of its connections.
fn paths(instance: &Instance, name: &str) -> Vec<String> {
    let step = |step: &FlowStep| match step {
        FlowStep::Component { component, .. } => instance.path(*component),
        FlowStep::Connections(all) => {
            let ends = all.iter().map(|&it| instance.path(instance.connections[it].destination));
            format!("[{}]", ends.format(" "))
        }
    };
    let flows = instance.flows.iter_enumerated().filter(|&(id, _)| instance.path(id) == name);
    flows.flat_map(|(_, it)| &it.paths).map(|it| it.steps.iter().map(step).join(" ")).collect()
}

const FORK: &str = "process implementation Box.i subcomponents on: thread T; off: thread T;
    connections down: port i -> on.i; aside: port i -> off.i; up: port on.o -> o;
    flows pass: flow path i -> down -> on.pass -> up -> o; end Box.i;";

#[test]
fn a_flow_takes_only_the_branch_that_its_implementations_name() {
    let instance = instance(
        FORK,
        "subcomponents a: thread T; b: process Box.i; c: thread T;
         connections x: port a.o -> b.i; y: port b.o -> c.i;
         flows e: end to end flow a.start -> x -> b.pass -> y -> c.finish;
         properties Chaotic::InOrder => true applies to b.pass;",
    );
    assert_eq!(paths(&instance, "e"), ["a [b.on.i] b.on [c.i] c"]);
    assert_eq!(paths(&instance, "b.pass"), ["[b.on.i] b.on [c.i]"]);
    let (implementation, _) =
        instance.flows.iter_enumerated().find(|(_, it)| it.specification.is_some()).unwrap();
    let in_order = instance.property(implementation, Property::InOrder, &instance.initial_modes());
    assert_eq!(in_order.unwrap().value.as_bool(), Some(true));
}

#[test]
fn a_flow_through_arrays_has_a_path_for_each_connected_element() {
    let instance = instance(
        "",
        "subcomponents a: thread T[2]; b: thread T[2];
         connections x: port a.o -> b.i {Connection_Pattern => ((Cyclic_Next));};
         flows e: end to end flow a.start -> x -> b.finish;",
    );
    assert_eq!(paths(&instance, "e"), ["a[1] [b[2].i] b[2]", "a[2] [b[1].i] b[1]"]);
}

#[test]
fn a_flow_may_be_made_of_flows() {
    let instance = instance(
        "",
        "subcomponents a: thread T; b: thread T; c: thread T;
         connections x: port a.o -> b.i; y: port b.o -> c.i;
         flows half: end to end flow a.start -> x -> b.pass; e: end to end flow half -> y -> c.finish;",
    );
    assert_eq!(paths(&instance, "e"), ["a [b.i] b [c.i] c"]);
}

#[test]
fn a_broken_flow_is_an_error_only_if_it_is_annotated() {
    let root = |block: &str| {
        format!(
            "subcomponents a: thread T; b: thread T; connections back: port b.o -> a.i;
         flows e: end to end flow a.start -> back -> b.finish {block};"
        )
    };
    assert_eq!(complaints("", &root("")), ["Warning broken-flow at e"]);
    assert_eq!(complaints("", &root("{Chaotic::InOrder => true;}")), ["Error broken-flow at e"]);
}
