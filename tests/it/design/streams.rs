use aadl_equiv::design::{Delivery, Departure, Queue, StreamKind};

use super::*;

const WIRED: &str = "thread implementation T.wired
    calls s: { a: subprogram A; b: subprogram B; c: subprogram B; z: subprogram A; };
    connections
      w1: parameter i -> b.i; w2: parameter i -> c.i; w3: parameter a.o -> o; w4: parameter b.o -> o;
      w5: port b.e -> done; w6: port c.e -> done; p: parameter c.o -> z.i;
    end T.wired;";

const PAIR: &str = "subcomponents a: thread T; b: thread T;";
const PERIODIC: &str = "properties Period => 10 ms applies to a, b;";

#[test]
fn wires_choose_the_producers_and_consumers() {
    let design = design(
        WIRED,
        "subcomponents s: thread T; t: thread T.wired; u: thread T; v: thread T;
         connections c1: port s.o -> t.i; c2: port t.o -> u.i; c3: port t.done -> v.go; c4: port u.done -> t.go;",
    );
    assert_eq!(streams(&design), ["s>t.b,t.c", "t.b>u", "t.b>v", "t.c>t.z", "t.c>v", "u>t.a"]);
    assert_eq!(stream(&design, "t.b>u").departure, Departure::AtEnd);
    assert_eq!(stream(&design, "t.b>v").departure, Departure::DuringCall);
    assert_eq!(stream(&design, "t.c>t.z").kind, StreamKind::Parameter);
    assert!(!stream(&design, "u>t.a").destination.wired);
}

#[test]
fn timing_needs_periodic_threads_and_immediate_a_data_port() {
    let delivery = |ends, timing, properties| {
        let root =
            format!("{PAIR} connections c: port {ends} {{Timing => {timing};}}; {properties}");
        design("", &root).streams[0].delivery
    };
    assert_eq!(delivery("a.o -> b.i", "Immediate", PERIODIC), Delivery::Immediate);
    assert_eq!(delivery("a.o -> b.i", "Delayed", PERIODIC), Delivery::Delayed);
    assert_eq!(delivery("a.o -> b.i", "Immediate", ""), Delivery::Sampled);
    assert_eq!(delivery("a.o -> b.i", "Delayed", ""), Delivery::Sampled);
    assert_eq!(delivery("a.done -> b.go", "Immediate", PERIODIC), Delivery::Sampled);
}

#[test]
fn delayed_and_in_order_exclude_each_other() {
    let root = format!(
        "{PAIR} connections c: port a.o -> b.i {{Timing => Delayed; Chaotic::InOrder => true;}};"
    );
    assert_eq!(lower("", &root).1, ["delayed-in-order"]);
}

const BOXED: &str = "process Box features i: in data port; end Box;
    process implementation Box.i subcomponents t: thread T; connections down: port i -> t.i; end Box.i;";

#[test]
fn a_value_on_any_segment_holds_and_two_must_agree() {
    let model = |outer| {
        let root = format!(
            "subcomponents a: thread T; p: process Box.i; connections c: port a.o -> p.i {outer};
             properties Chaotic::InOrder => true applies to p.down;"
        );
        lower(BOXED, &root)
    };
    let (design, codes) = model("");
    assert_eq!((design.streams[0].delivery, codes.len()), (Delivery::InOrder, 0));
    let segments: Vec<_> = design.streams[0].segments.iter().map(|it| it.path.as_str()).collect();
    assert_eq!(segments, ["c", "p.down"]);
    assert_eq!(model("{Chaotic::InOrder => true;}").1, [""; 0]);
    assert_eq!(model("{Chaotic::InOrder => false;}").1, ["segments-disagree"]);
}

#[test]
fn a_flow_annotates_its_connections_and_its_latency_is_only_a_bound() {
    let design = design(
        "thread F extends T flows src: flow source o; via: flow path i -> o; snk: flow sink i; end F;",
        "subcomponents a: thread F; b: thread F; c: thread F;
         connections c1: port a.o -> b.i; c2: port b.o -> c.i; beside: port a.done -> c.go;
         flows f: end to end flow a.src -> c1 -> b.via -> c2 -> c.snk
           {Chaotic::InOrder => true; Latency => 0 ms .. 9 ms;};",
    );
    let flow = &design.flows[0];
    let chain: Vec<_> = flow.streams.iter().map(|&it| ends(&design, &design.streams[it])).collect();
    assert_eq!(
        (chain, flow.bound.unwrap().value),
        (vec!["a>b".to_owned(), "b>c".to_owned()], ms(9))
    );
    let blocking = ["a>b", "b>c", "a>c"].map(|it| stream(&design, it).is_blocking());
    assert_eq!(blocking, [true, true, false]);
    assert!(design.streams.iter().all(|stream| stream.delay.is_none()));
}

#[test]
fn a_trigger_cycle_triggers_only_if_something_enters_it() {
    let triggers = |more| {
        let root = format!(
            "subcomponents a: thread T; b: thread T; after: thread T; before: thread T;
             connections c1: port a.done -> b.go; c2: port b.done -> a.go; c3: port b.done -> after.go; {more}
             properties Dispatch_Protocol => Aperiodic applies to a, b, after;"
        );
        let design = design("", &root);
        ["a>b", "b>a", "b>after"].map(|it| stream(&design, it).triggers)
    };
    assert_eq!(triggers(""), [false, false, true]);
    assert_eq!(triggers("c4: port before.done -> a.go2;"), [true, true, true]);
}

#[test]
fn dispatch_trigger_may_name_a_data_port() {
    let design = design(
        "",
        "subcomponents a: thread T; b: thread T; c: thread T {Dispatch_Protocol => Sporadic;};
         connections c1: port a.o -> c.i; c2: port b.done -> c.go;
         properties Dispatch_Trigger => (reference (c.i)) applies to c;
           Queue_Size => 0 applies to c.go; Dequeue_Protocol => AllItems applies to c.go;",
    );
    let (data, event) = (stream(&design, "a>c"), stream(&design, "b>c"));
    assert_eq!((data.triggers, data.queue), (true, None));
    assert_eq!((event.triggers, event.queue), (false, Some(Queue { size: 1, takes_all: true })));
}

#[test]
fn output_time_can_send_early() {
    let departure = |time| {
        let root = format!(
            "{PAIR} connections c: port a.o -> b.i;
             properties Output_Time => ([Time => {time}; Offset => 0 ns .. 0 ns;]) applies to a.o;"
        );
        design("", &root).streams[0].departure
    };
    assert_eq!(["Completion", "Start"].map(departure), [Departure::AtEnd, Departure::DuringBody]);
}

#[test]
fn a_connection_that_reaches_no_thread_is_listed_and_its_tolerance_recorded() {
    let design = design(
        "processor Io features i: in data port; end Io;",
        "subcomponents a: thread T; io: processor Io;
         connections c: port a.o -> io.i {Chaotic::LossTolerant => true;};",
    );
    assert!(design.streams.is_empty());
    assert_listed(&design.not_analysed, "do not join two threads (c)");
    assert_eq!(
        (design.annotations[0].property, design.annotations[0].path.as_str()),
        ("LossTolerant", "c")
    );
}

#[test]
fn a_port_that_is_connected_to_data_writes_or_reads_it() {
    let design =
        design("", &format!("{PAIR} x: data D; connections c1: port a.o -> x; c2: port x -> b.i;"));
    let writes: Vec<_> = design.tasks.iter().map(|task| task.accesses[0].may_write).collect();
    assert_eq!(writes, [true, false]);
}

#[test]
fn output_time_may_have_a_negative_offset_and_stand_on_a_group() {
    let design = design(
        "feature group G features o: out data port; end G; thread U features g: feature group G; end U;",
        "subcomponents a: thread U; b: thread T; connections c: port a.g.o -> b.i;
         properties Output_Time => ([Time => Completion; Offset => -2 ms .. -1 ms;]) applies to a.g;",
    );
    assert_eq!(design.streams[0].departure, Departure::DuringBody);
}

#[test]
fn a_data_port_has_one_writer_in_each_mode() {
    let codes = |connections| {
        let root = format!("{PAIR} c: thread T; connections {connections}");
        lower("", &root).1
    };
    assert_eq!(codes("x: port a.o -> c.i; y: port b.o -> c.i;"), ["several-writers"]);
    assert_eq!(codes("x: port a.o -> c.i; y: port a.o -> c.i;"), [""; 0]);
    assert_eq!(codes("x: port a.done -> c.go; y: port b.done -> c.go;"), [""; 0]);
    let root = format!(
        "{PAIR} c: thread T; connections x: port a.o -> c.i in modes (m); y: port b.o -> c.i in modes (n);
         modes m: initial mode; n: mode;"
    );
    assert_eq!(Lowering::new(&instance("", &root)).design(&[0]).1, []);
}

#[test]
fn a_parameter_connection_to_an_earlier_call_is_kept_with_a_warning() {
    let (design, codes) = lower(
        "thread implementation T.i calls s: { a: subprogram A; b: subprogram B; };
           connections back: parameter b.o -> a.i; end T.i;",
        "subcomponents t: thread T.i;",
    );
    assert_eq!((streams(&design), codes), (vec!["t.b>t.a".to_owned()], vec!["backward-parameter"]));
}

#[test]
fn dispatch_trigger_may_name_an_abstract_feature() {
    let triggers = |protocol| {
        let root = format!(
            "subcomponents a: thread T; u: thread U {{Dispatch_Protocol => {protocol};}};
             connections c: feature a.done -> u.f;"
        );
        let declared = "thread U features f: in feature; properties Dispatch_Trigger => (reference (f)); end U;";
        design(declared, &root)
    };
    assert!(triggers("Aperiodic").streams[0].triggers);
    assert_listed(&triggers("Background").not_analysed, "Dispatch_Trigger of threads");
}

#[test]
fn the_features_along_a_connection_can_give_its_route() {
    let declarations = format!(
        "{BOXED} feature group G features o: out data port; end G; thread U features g: feature group G; end U;"
    );
    let route = |bindings: &[(&str, &str)]| {
        let bind = |(bus, at): &(&str, &str)| {
            format!("Actual_Connection_Binding => (reference ({bus})) applies to {at};")
        };
        let root = format!(
            "subcomponents a: thread U; p: process Box.i; one: processor Cpu; two: processor Cpu;
               usual: bus Wire; left: bus Wire; right: bus Wire;
             connections c: port a.g.o -> p.i;
             properties Actual_Processor_Binding => (reference (one)) applies to a;
               Actual_Processor_Binding => (reference (two)) applies to p;
               Actual_Connection_Binding => (reference (usual)); {}",
            bindings.iter().map(bind).collect::<String>()
        );
        let design = design(&declarations, &root);
        let hops = design.streams[0].routes[0].iter();
        hops.map(|&hop| design.hardware[hop].element.path.clone()).collect::<Vec<_>>()
    };
    assert_eq!(route(&[]), ["usual"]);
    assert_eq!(route(&[("left", "a.g")]), ["left"]);
    assert_eq!(route(&[("right", "p.i")]), ["right"]);
    assert_eq!(route(&[("left", "a.g.o"), ("left", "p.i"), ("right", "p.t.i")]), ["left", "right"]);
    assert_eq!(route(&[("left", "c"), ("right", "p.i")]), ["left"]);
}

#[test]
fn what_is_taken_beyond_the_standard_is_an_assumption() {
    let design = design(
        "",
        &format!(
            "{PAIR} one: processor Cpu; two: processor Cpu; x: data D {{Concurrency_Control_Protocol => None_Specifed;}};
             connections c: port a.done -> b.go {{Timing => Delayed;}}; e: port a.Error -> b.go2; k: data access x -> a.d;
             {PERIODIC} Actual_Processor_Binding => (reference (one)) applies to a;
               Actual_Processor_Binding => (reference (two)) applies to b;"
        ),
    );
    for words in [
        "event data port too (c)",
        "different clocks too (c)",
        "dispatch (a.Error)",
        "is a lock (x)",
    ] {
        assert_listed(&design.assumptions, words);
    }
}

#[test]
fn a_value_on_a_holder_that_has_no_say_is_listed() {
    let design = design(
        "thread U features s: provides subprogram access A {Queue_Size => 2;}; end U;",
        "subcomponents a: thread T; u: thread U; v: virtual processor Vp {Period => 5 ms;}; x: data D {Priority => 3;};
         properties Latency => 1 ms .. 2 ms applies to a.o; Concurrency_Control_Protocol => Semaphore applies to a.d;",
    );
    for words in
        ["buses (v)", "high enough (x)", "features (a.o)", "can wait (u.s)", "a lock (a.d)"]
    {
        assert_listed(&design.not_analysed, words);
    }
}
