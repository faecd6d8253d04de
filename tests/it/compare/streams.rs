use super::{NONE, compare, compare_with};

const DIRECT: &str = "x: thread T.a; y: thread T.b; one: processor Safe;
    connections c: port x.o -> y.i {Chaotic::InOrder => true;};";

#[test]
fn a_gateway_that_does_not_wait_makes_the_whole_path_stale() {
    let outcome = compare(
        DIRECT,
        "x: thread T.a; g: thread U {Chaotic::Optional => true;}; y: thread T.b; one: processor Safe;
         connections c: port x.o -> g.i; d: port g.o -> y.i {Chaotic::InOrder => true;};",
    );
    assert_eq!(outcome.findings(), ["stale x.a y.b", "reorder x.a y.b"]);
}

#[test]
fn one_gateway_may_replace_another() {
    let relayed = |gateway: &str, name: &str, order: bool| {
        format!(
            "x: thread T.a; {name}: thread {gateway} {{Chaotic::Optional => true;}}; y: thread T.b;
             one: processor Safe; connections c: port x.o -> {name}.i {{Chaotic::InOrder => {order};}};
             d: port {name}.o -> y.i {{Chaotic::InOrder => true;}};"
        )
    };
    let base = relayed("U", "g", true);
    assert_eq!(compare(&base, &relayed("T.c", "h", true)).findings(), NONE);
    assert_eq!(compare(&base, &relayed("T.c", "h", false)).of_kind("stale"), ["stale x.a y.b"]);
}

#[test]
fn a_call_added_at_the_end_of_a_thread_does_not_hide_its_stream() {
    let longer = "thread implementation T.ad
        calls m: {a: subprogram A; d: subprogram D {Chaotic::Optional => true;};}; end T.ad;";
    let variant =
        "x: thread T.ad; y: thread T.b; one: processor Safe; connections c: port x.o -> y.i;";
    assert_eq!(compare_with(longer, DIRECT, variant).of_kind("stale"), ["stale x.a y.b"]);
}

#[test]
fn two_unequal_streams_into_one_port_are_each_their_own_twin() {
    let model = "x: thread T.a; y: thread T.b; one: processor Safe; two: processor Safe;
        good: bus Wire {Chaotic::Lossless => true;};
        connections c: port x.o -> y.i {Actual_Connection_Binding => (reference (good));};
        d: port x.o2 -> y.i;
        properties Actual_Processor_Binding => (reference (one)) applies to x;
        Actual_Processor_Binding => (reference (two)) applies to y;";
    assert_eq!(compare(model, model).findings(), NONE);
}

#[test]
fn any_task_of_the_base_thread_stands_in_for_an_end_that_is_not_wired() {
    let split = "thread implementation U.a calls m: {a: subprogram A;}; end U.a;";
    let base = "x: thread T.ab; y: thread T.c; connections c: port x.o -> y.i;";
    let variant = |connections| {
        format!(
            "p: thread U.a; q: thread U {{Compute_Entrypoint => classifier (B);}}; y: thread T.c; {connections}"
        )
    };
    let dropped =
        |connections| compare_with(split, base, &variant(connections)).of_kind("disconnected");
    assert_eq!(dropped("connections c: port p.o -> y.i;"), NONE);
    assert_eq!(dropped(""), ["disconnected x.b y.c"]);
}
