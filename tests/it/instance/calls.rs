use aadl_equiv::instance::{Property, Value};

use super::*;

/// Each call below `caller` as `path = classifier`, with its server.
fn calls(instance: &Instance, caller: &str) -> Vec<String> {
    let caller = element(instance, caller);
    let below =
        instance.components.iter_enumerated().filter(|&(id, _)| instance.is_within(id, caller));
    let lines = below.filter_map(|(id, it)| {
        let server = it.call.as_ref()?.server.map(|at| format!(" at {}", instance.path(at)));
        Some(format!(
            "{} = {}{}",
            instance.path(id),
            it.classifier.as_ref()?,
            server.unwrap_or_default()
        ))
    });
    lines.sorted().collect()
}

#[test]
fn every_form_of_callee_is_resolved() {
    let instance = instance(
        "subprogram implementation B.fast end B.fast;
         data Log features append: provides subprogram access A; end Log;
         subprogram group Kit features tool: provides subprogram access B; end Kit;
         thread U prototypes work: subprogram;
           features need: requires subprogram access A; kit: requires subprogram group access Kit;
         end U;
         thread implementation U.i subcomponents own: subprogram B.fast; log: data Log;
           calls m: { a: subprogram B.fast; b: subprogram work; c: subprogram own; d: subprogram need;
             e: subprogram P::Log.append; f: subprogram log.append; g: subprogram kit.tool; };
         end U.i;",
        "subcomponents t: thread U.i (work => subprogram B);",
    );
    assert_eq!(
        calls(&instance, "t").join(", "),
        "t.a = P::B.fast, t.b = P::B, t.c = P::B.fast, t.d = P::A, t.e = P::A, t.f = P::A, t.g = P::B"
    );
}

#[test]
fn parameters_and_data_reach_nested_calls() {
    let instance = instance(
        "subprogram implementation A.outer calls m: { inner: subprogram A; };
           connections p: parameter i -> inner.i; x: data access d <-> inner.d; end A.outer;
         thread implementation T.i subcomponents d: data D; calls m: { outer: subprogram A.outer; };
           connections p: parameter i -> outer.i; x: data access d <-> outer.d; end T.i;",
        "subcomponents t: thread T.i;",
    );
    assert_eq!(connections(&instance), ["(t.i > t.outer.inner.i)", "t.d > t.outer.inner.d"]);
    let Element::Feature(outer) = element(&instance, "t.outer.d") else { panic!() };
    assert_eq!(instance.path(instance.accessed(outer)[0].provider), "t.d");
    assert_eq!(instance.handed_on(outer).count(), 1);
}

#[test]
fn a_remote_call_runs_the_servers_code_with_the_servers_access_and_properties() {
    let instance = instance(
        "subprogram Quote features peer: requires subprogram access B; end Quote;
         subprogram implementation Quote.i calls m: { ask: subprogram peer; }; end Quote.i;
         thread Server features service: provides subprogram access Quote;
           peer: requires subprogram access B; end Server;
         thread implementation Server.i subcomponents code: subprogram Quote.i {Urgency => 7;};
           connections a: subprogram access code <-> service; b: subprogram access peer <-> code.peer;
         end Server.i;
         thread Last features service: provides subprogram access B; end Last;
         thread Client features need: requires subprogram access Quote; end Client;
         thread implementation Client.i calls m: { go: subprogram need; }; end Client.i;",
        "subcomponents client: thread Client.i; server: thread Server.i; last: thread Last;
         connections a: subprogram access server.service <-> client.need;
           b: subprogram access last.service <-> server.peer;",
    );
    assert_eq!(
        calls(&instance, "client"),
        ["client.go = P::Quote.i at server.service", "client.go.ask = P::B at last.service"]
    );
    let call = element(&instance, "client.go");
    let urgency = instance.property(call, Property::Urgency, &instance.initial_modes());
    assert_eq!(urgency.unwrap().value, Value::Integer(7));
}

#[test]
fn an_entrypoint_classifier_is_expanded_like_a_call() {
    let instance = instance(
        "subprogram implementation B.i calls m: { inner: subprogram A; }; end B.i;",
        "subcomponents t: thread T {Compute_Entrypoint => classifier (B.i);};",
    );
    assert_eq!(calls(&instance, "t"), ["t.B = P::B.i", "t.B.inner = P::A"]);
}

#[test]
fn recursion_is_refused_but_nesting_by_prototypes_is_not() {
    let declarations = |target: &str| {
        format!(
        "subprogram W prototypes p: subprogram; end W;
         subprogram implementation W.i calls m: {{ inner: subprogram {target}; }}; end W.i;
         thread implementation T.i subcomponents s: subprogram W.i (p => subprogram W.i (p => subprogram B));
           calls m: {{ outer: subprogram s; }}; end T.i;"
    )
    };
    let root = "subcomponents t: thread T.i;";
    assert_eq!(calls(&instance(&declarations("p"), root), "t.outer").len(), 3);
    assert_eq!(complaints(&declarations("W.i"), root), ["Error cycle at inner"]);
}

#[test]
fn a_call_into_an_absent_library_matters_only_if_it_runs() {
    let thread = |start: &str| {
        format!(
        "thread implementation T.i calls setup: {{ a: subprogram Gone::Init; }}; m: {{ b: subprogram B; }};
         properties Initialize_Entrypoint_Call_Sequence => reference ({start}); end T.i;"
    )
    };
    let root = "subcomponents t: thread T.i;";
    assert_eq!(complaints(&thread("setup"), root), [""; 0]);
    assert_eq!(complaints(&thread("m"), root), ["Error absent-library at Gone::Init"]);
}

#[test]
fn a_port_or_data_does_not_hide_a_subprogram_of_its_name() {
    let instance = instance(
        "thread U features a: in data port; end U;
         thread implementation U.i subcomponents b: data D;
           calls s: { x: subprogram A; y: subprogram B; }; end U.i;",
        "subcomponents u: thread U.i;",
    );
    let calls = instance.components.iter().filter(|it| it.call.is_some());
    let called = calls.map(|it| it.classifier.as_ref().unwrap().to_string());
    assert_eq!(called.collect::<Vec<_>>(), ["P::A", "P::B"]);
}

#[test]
fn a_subprogram_has_no_incoming_port() {
    let declared = "subprogram E features go: in event port; done: out event port; end E;";
    assert_eq!(
        complaints(declared, "subcomponents e: subprogram E;"),
        ["Warning wrong-category at go"]
    );
}
