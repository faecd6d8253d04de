//! Which annotations `fix` chooses, and which `audit` finds needed.

use aadl_equiv::analysis::{Kind, Options};
use aadl_equiv::repair::{self, EFFORT, Need};
use itertools::Itertools;

use super::{PLANT, added, fix, project, roots};

/// The base calls `count` steps in a row. The variant has a thread for each, and these connections.
fn steps(count: usize, links: &[(usize, usize)]) -> String {
    let each = |line: &dyn Fn(usize) -> String| (0..count).map(line).join("\n");
    let threads = each(&|n| {
        format!(
            "subprogram S{n} end S{n};
             thread T{n} features i: in event data port; j: in event data port; o: out event data port;
               properties Dispatch_Protocol => Periodic; end T{n};
             thread implementation T{n}.i calls run: {{ s{n}: subprogram S{n}; }}; end T{n}.i;"
        )
    });
    let calls = each(&|n| format!("s{n}: subprogram S{n};"));
    let parts = each(&|n| format!("t{n}: thread T{n}.i;"));
    let link = |&(a, b): &(usize, usize)| {
        format!("c{a}_{b}: port t{a}.o -> t{b}.{};", if a + 1 == b { "i" } else { "j" })
    };
    format!(
        "package P public with Chaotic;
         {threads}
         thread Main properties Dispatch_Protocol => Periodic; end Main;
         thread implementation Main.i calls run: {{ {calls} }}; end Main.i;
         process App end App;
         process implementation App.one subcomponents main: thread Main.i; end App.one;
         process implementation App.many subcomponents {parts} connections {} end App.many;
         system Top end Top;
         system implementation Top.base subcomponents top: process App.one; end Top.base;
         system implementation Top.variant subcomponents app: process App.many;
         properties Chaotic::Lossless => true;
         end Top.variant; end P;",
        links.iter().map(link).join("\n")
    )
}

fn chain(count: usize) -> Vec<(usize, usize)> {
    (0..count).tuple_windows().collect()
}

fn needs(text: &str, effort: usize) -> Vec<(String, bool)> {
    let checked = project(text).check(&roots(), &Options::default());
    let all =
        repair::audit(&checked.designs[0], &checked.comparisons[0], &Options::default(), effort);
    let name = |it: &repair::Audited| format!("{} {}", it.annotation.property, it.annotation.path);
    all.iter().map(|it| (name(it), it.need != Need::Spare)).collect()
}

#[test]
fn a_stream_that_leads_back_is_left_alone() {
    let (_, repair) = fix(&steps(3, &[(0, 1), (1, 2), (2, 0)]), &roots(), true);
    assert_eq!(added(&repair), ["InOrder app.c0_1", "InOrder app.c1_2"]);
    assert!(repair.pairs[0].is_minimum && repair.after.comparisons[0].findings.is_empty());
}

#[test]
fn a_missing_connection_is_left_or_waived_as_narrowly_as_can_be() {
    let text = steps(3, &[(0, 1), (0, 2)]);
    let (_, repair) = fix(&text, &roots(), false);
    assert_eq!(added(&repair), ["InOrder app.c0_1", "InOrder app.c0_2"]);
    assert_eq!(repair.after.comparisons[0].findings[0].kind, Kind::Reorder);

    let (_, repair) = fix(&text, &roots(), true);
    assert_eq!(added(&repair), ["InOrder app.c0_1", "InOrder app.c0_2", "OrderIrrelevant app.t2"]);
    let waived = repair.pairs[0].effect.waived.iter().map(|it| it.tasks.join(" ")).collect_vec();
    assert_eq!(waived, ["top.main.s1 top.main.s2"]);
}

#[test]
fn many_unrelated_orders_take_one_tolerance_and_the_streams_still_get_their_claims() {
    let links = (0..12).map(|n| (2 * n, 2 * n + 1)).collect_vec();
    let (_, repair) = fix(&steps(24, &links), &roots(), true);
    let (claims, tolerances): (Vec<_>, Vec<_>) =
        added(&repair).into_iter().partition(|it| it.starts_with("InOrder"));
    assert_eq!((claims.len(), tolerances), (12, vec!["DataFlowOrderOnly".to_owned()]));
}

#[test]
fn one_claim_on_a_shared_segment_beats_two() {
    let text = "package P public
        thread A features o: out data port; properties Period => 10 ms; end A;
        thread B features i: in data port; properties Period => 10 ms; end B;
        thread C features i: in data port; properties Period => 10 ms; end C;
        process Source features o: out data port; end Source;
        process implementation Source.i subcomponents a: thread A; connections up: port a.o -> o; end Source.i;
        process Sinks features i: in data port; end Sinks;
        process implementation Sinks.i subcomponents b: thread B; c: thread C;
          connections to_b: port i -> b.i; to_c: port i -> c.i; end Sinks.i;
        system Top end Top;
        system implementation Top.plain subcomponents from: process Source.i; sinks: process Sinks.i;
          connections over: port from.o -> sinks.i; end Top.plain;
        system implementation Top.base extends Top.plain
          properties Timing => Immediate applies to over; end Top.base;
        system implementation Top.variant extends Top.plain end Top.variant;
        end P;";
    let (_, repair) = fix(text, &roots(), false);
    assert_eq!(added(&repair).len(), 1, "{:?}", added(&repair));
    assert!(repair.pairs[0].is_minimum && repair.after.comparisons[0].findings.is_empty());

    let refused = text.replace("a.o -> o;", "a.o -> o {Chaotic::InOrder => false;};");
    let refused = refused.replace("package P public", "package P public with Chaotic;");
    assert!(fix(&refused, &roots(), false).1.after.comparisons[0].findings.is_empty());
}

#[test]
fn a_long_chain_gets_one_claim_for_each_link_and_needs_them_all() {
    let (text, repair) = fix(&steps(60, &chain(60)), &roots(), false);
    assert_eq!(added(&repair).len(), 59);
    let in_order = needs(&text, 0).into_iter().filter(|it| it.0.starts_with("InOrder"));
    assert_eq!(in_order.filter(|it| it.1).count(), 59);
}

#[test]
fn of_two_annotations_that_do_the_same_neither_is_needed() {
    let text = PLANT.replace("public\n", "public with Chaotic;\n").replace(
        "; -- unordered",
        " {Chaotic::InOrder => true;};\nproperties Chaotic::InOrder => true applies to feed;",
    );
    for effort in [0, EFFORT] {
        assert_eq!(
            needs(&text, effort),
            [("InOrder feed".to_owned(), false), ("InOrder feed".to_owned(), false)]
        );
    }
}

#[test]
fn a_tolerance_in_a_shared_classifier_is_removed_from_both_designs() {
    let text = PLANT.replace("public\n", "public with Chaotic;\n").replace(
        "end Valve;",
        "Chaotic::ReorderTolerant => true; Chaotic::RateTolerant => true; end Valve;",
    );
    let expected =
        [("ReorderTolerant act".to_owned(), true), ("RateTolerant act".to_owned(), false)];
    assert_eq!(needs(&text, EFFORT), expected);
}
