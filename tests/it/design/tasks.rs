use aadl_equiv::design::{Held, Protocol, StreamKind};

use super::*;

const NESTED: &str = "
    subprogram implementation A.two calls s: { x: subprogram A; y: subprogram B; }; end A.two;
    thread implementation T.nested calls s: { outer: subprogram A.two; z: subprogram B; }; end T.nested;";

#[test]
fn nested_calls_are_expanded_in_place_and_take_the_marks_around_them() {
    let design = design(
        NESTED,
        "subcomponents t: thread T.nested {Chaotic::LossTolerant => true;};
         properties Chaotic::ReorderTolerant => true applies to t.outer;",
    );
    assert_eq!(tasks(&design), ["t.outer.x=p::a", "t.outer.y=p::b", "t.z=p::b"]);
    let marks = design
        .tasks
        .iter()
        .map(|it| (it.tolerances.loss.is_some(), it.tolerances.reorder.is_some()));
    assert_eq!(marks.collect::<Vec<_>>(), [(true, true), (true, true), (true, false)]);
}

#[test]
fn a_thread_without_calls_is_its_entrypoint_or_itself() {
    let design = design(
        NESTED,
        "subcomponents
           plain: thread T;
           leaf: thread T {Compute_Entrypoint => classifier (B);};
           deep: thread T {Compute_Entrypoint => classifier (A.two);};
           text: thread T {Compute_Entrypoint_Source_Text => \"Step\";};",
    );
    assert_eq!(
        tasks(&design),
        ["plain=p::t", "leaf=p::b", "deep.x=p::a", "deep.y=p::b", "text=step"]
    );
}

const TWO_SEQUENCES: &str = "thread implementation T.two calls
    one: { a: subprogram A; }; other: { b: subprogram B; }; end T.two;";

#[test]
fn entrypoints_choose_among_sequences() {
    for property in [
        "Compute_Entrypoint => classifier (B) applies to t;",
        "Compute_Entrypoint_Call_Sequence => reference (t.other) applies to t;",
        "Initialize_Entrypoint => classifier (A) applies to t;",
        "Recover_Entrypoint_Call_Sequence => reference (t.one) applies to t;",
    ] {
        let design =
            design(TWO_SEQUENCES, &format!("subcomponents t: thread T.two; properties {property}"));
        assert_eq!(tasks(&design), ["t.b=p::b"], "{property}");
        assert_listed(&design.not_analysed, "other than the compute sequence (t.one)");
    }
}

#[test]
fn a_port_entrypoint_is_a_body_of_its_own_unless_the_thread_is_periodic() {
    let model = |protocol| {
        let root = format!(
            "subcomponents s: thread T; t: thread T.two {{Dispatch_Protocol => {protocol};}};
             connections c1: port s.done -> t.go; c2: port s.done -> t.go2; c3: port t.o -> s.i;
             properties Compute_Entrypoint_Call_Sequence => reference (t.other) applies to t.go2;"
        );
        design(TWO_SEQUENCES, &root)
    };
    let driven = model("Aperiodic");
    assert_eq!(streams(&driven), ["s>t.a", "s>t.b", "t.a>s", "t.b>s"]);
    assert!(stream(&driven, "s>t.a").triggers && stream(&driven, "s>t.b").triggers);
    let periodic = model("Periodic");
    assert_eq!(tasks(&periodic), ["s=p::t", "t.a=p::a"]);
    assert_listed(&periodic.not_analysed, "do not dispatch their thread (t.go2)");
}

#[test]
fn only_the_innermost_component_with_connected_ports_counts_as_a_thread() {
    let design = design(
        "process Box features i: in data port; end Box;
         system Rack features i: in data port; end Rack;
         system implementation Rack.i subcomponents used: process Box; idle: process Box;
           connections c: port i -> used.i; end Rack.i;",
        "subcomponents t: thread T; r: system Rack.i; connections c: port t.o -> r.i;",
    );
    assert_eq!(tasks(&design), ["t=p::t", "r.used=p::box"]);
    assert!(thread(&design, "r.used").stands_in);
}

#[test]
fn a_period_alone_makes_a_thread_periodic_and_only_then_an_offset_counts() {
    let design = design(
        "",
        "subcomponents a: thread T; b: thread T {Dispatch_Protocol => Sporadic;};
         properties Period => 10 ms applies to a, b; Dispatch_Offset => 2 ms applies to a, b;",
    );
    let (a, b) = (thread(&design, "a"), thread(&design, "b"));
    assert_eq!(
        (a.protocol, a.offset.unwrap().value, a.deadline),
        (Protocol::Periodic, ms(2), None)
    );
    assert_eq!((b.protocol, b.offset), (Protocol::EventDriven, None));
    assert_listed(&design.assumptions, "no Dispatch_Protocol is periodic (a)");
    assert_listed(&design.not_analysed, "not periodic (b)");
}

#[test]
fn the_time_of_an_enclosing_call_adds_to_the_time_of_its_thread() {
    let design = design(
        NESTED,
        "subcomponents t: thread T.nested; properties
         Compute_Execution_Time => 1 ms .. 3 ms applies to t.outer;
         Compute_Execution_Time => 1 ms .. 2 ms applies to t.z;",
    );
    let thread = thread(&design, "t");
    assert_eq!(thread.execution_time.unwrap().value, ms(5));
}

#[test]
fn a_remote_call_runs_on_its_server_between_a_request_and_a_reply() {
    let design = design(
        "thread Client features f: requires subprogram access B; end Client;
         thread implementation Client.i calls
           s: { a: subprogram A; ask: subprogram f; z: subprogram A; }; end Client.i;
         thread Server features f: provides subprogram access B; end Server;",
        "subcomponents c: thread Client.i; s: thread Server; connections k: subprogram access s.f <-> c.f;",
    );
    assert_eq!(tasks(&design), ["c.a=p::a", "c.ask=p::b", "c.z=p::a"]);
    let server = design.tasks[1].server.unwrap();
    assert_eq!(design.threads[server].element.path, "s");
    assert_eq!(design.bodies[0].sections[0].held[..], [Held::Server(server)]);
    assert_eq!(stream(&design, "c.a>c.ask").kind, StreamKind::Request);
    assert_eq!(stream(&design, "c.ask>c.z").kind, StreamKind::Reply);
}

#[test]
fn a_lock_is_held_by_whoever_does_not_hand_it_on() {
    let design = design(
        "thread implementation T.keeps calls s: { a: subprogram A; b: subprogram B; }; end T.keeps;
         thread implementation T.hands extends T.keeps connections c: data access d <-> a.d;
           properties Access_Right => read_only applies to a.d; end T.hands;",
        "subcomponents k: thread T.keeps; h: thread T.hands;
           x: data D {Concurrency_Control_Protocol => Priority_Ceiling_Protocol; Chaotic::Capacity => 2;};
         connections c1: data access x <-> k.d; c2: data access x <-> h.d;",
    );
    let sections = design.bodies.iter().flat_map(|body| &body.sections);
    let spans: Vec<_> =
        sections.map(|it| (path(&design, it.first), path(&design, it.last))).collect();
    assert_eq!(spans, [("k.a", "k.b"), ("h.a", "h.a")]);
    let writes: Vec<_> =
        design.tasks.iter().map(|it| it.accesses.first().map(|it| it.may_write)).collect();
    assert_eq!(writes, [Some(true), Some(true), Some(false), None]);
    assert_eq!(design.data[0].lock.map(|lock| (lock.capacity, lock.ceiling)), Some((2, true)));
}

#[test]
fn threads_share_data_that_a_feature_only_promises() {
    let design = design(
        "thread Owner features d: provides data access D; end Owner;",
        "subcomponents o: thread Owner; t: thread T; connections c: data access o.d <-> t.d;",
    );
    assert_eq!(design.tasks[0].accesses[0].data, design.tasks[1].accesses[0].data);
}

#[test]
fn access_to_a_whole_reaches_its_parts() {
    let design = design(
        "data Record features part: provides data access D; end Record;
         data implementation Record.i subcomponents field: data D;
           connections c: data access field <-> part; end Record.i;
         thread W features all_of: requires data access Record; end W;",
        "subcomponents r: data Record.i; w: thread W; t: thread T;
         connections c1: data access r <-> w.all_of; c2: data access r.part <-> t.d;",
    );
    let field = design.tasks[1].accesses[0].data;
    assert!(design.tasks[0].accesses.iter().any(|access| access.data == field));
}

#[test]
fn must_precede_covers_every_task_of_its_holder() {
    let design = design(
        NESTED,
        "subcomponents t: thread T.nested; u: thread T;
         properties Chaotic::MustPrecede => (reference (u)) applies to t.outer;",
    );
    let pairs: Vec<_> =
        design.must_precede.iter().map(|it| (path(&design, it.0), path(&design, it.1))).collect();
    assert_eq!(pairs, [("t.outer.x", "u"), ("t.outer.y", "u")]);
}

#[test]
fn a_long_list_of_subjects_is_counted() {
    let design = design("", "subcomponents t: thread T[1000] {Dispatch_Jitter => 1 ms;};");
    assert_listed(&design.not_analysed, "(t[1], t[2], t[3] and 997 more).");
}

#[test]
fn abstract_features_make_a_thread_of_an_abstract_component_and_not_of_a_system() {
    let design = design(
        "abstract Function features i: in feature; o: out feature; end Function;
         system Supply features o: out feature; end Supply;",
        "subcomponents power: system Supply; f: abstract Function; g: abstract Function;
         connections c1: feature power.o -> f.i; c2: feature f.o -> g.i;",
    );
    assert_eq!(streams(&design), ["f>g"]);
    assert_listed(&design.not_analysed, "do not join two threads (c1)");
}

#[test]
fn an_entrypoint_that_no_sequence_calls_is_listed() {
    let root = "subcomponents t: thread T.nested {Compute_Entrypoint => classifier (Other);};";
    let design = design(&format!("{NESTED} subprogram Other end Other;"), root);
    assert_eq!(design.tasks.len(), 3);
    assert_listed(&design.not_analysed, "none of its thread's sequences calls (t)");
}

#[test]
fn a_call_to_a_protected_object_holds_its_lock() {
    let design = design(
        "data Object features put: provides subprogram access B;
           properties Concurrency_Control_Protocol => Protected_Access; end Object;
         thread Client features f: requires subprogram access B; end Client;
         thread implementation Client.i calls s: { a: subprogram A; put: subprogram f; }; end Client.i;",
        "subcomponents c: thread Client.i; x: data Object; connections k: subprogram access x.put <-> c.f;",
    );
    let [section] = &design.bodies[0].sections[..] else { panic!("{:?}", design.bodies) };
    assert_eq!(
        (section.holder.path.as_str(), design.data[0].element.path.as_str()),
        ("c.put", "x")
    );
}

#[test]
fn actual_subprogram_call_reaches_a_nested_call() {
    let design = design(
        "thread Server features s: provides subprogram access B; end Server;
         subprogram implementation A.inner calls s: { n: subprogram B; }; end A.inner;
         subprogram implementation A.outer calls s: { m: subprogram A.inner; }; end A.outer;
         thread implementation T.i calls s: { c: subprogram A.outer; };
           properties Actual_Subprogram_Call => reference (own) applies to c.m.n; end T.i;
         thread implementation T.j extends T.i subcomponents own: subprogram B; end T.j;",
        "subcomponents t: thread T.j[2]; local: thread T.j; server: thread Server;
         properties Actual_Subprogram_Call => reference (server.s) applies to t.c.m.n;",
    );
    let remote: Vec<_> = design.tasks.iter().map(|task| task.server.is_some()).collect();
    assert_eq!(remote, [true, true, false]);
}
