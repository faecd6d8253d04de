use super::*;

const WIDE: &str = "process implementation Box.wide subcomponents t: thread T[3];
    connections down: port i -> t.i; up: port t.o -> o; end Box.wide;";

#[test]
fn a_connection_crosses_the_hierarchy_and_keeps_its_segments() {
    let instance = instance(
        "process implementation Box.i subcomponents t: thread T;
         connections down: port i -> t.i; up: port t.o -> o; end Box.i;",
        "subcomponents a: process Box.i; b: process Box.i; connections c: port a.o -> b.i;",
    );
    assert_eq!(connections(&instance), ["(a.i > a.t.i)", "(b.t.o > b.o)", "a.t.o > b.t.i"]);
    let complete = instance.connections.iter().find(|it| it.complete).unwrap();
    let segments = complete.segments.iter().map(|&it| instance.path(it)).collect_vec();
    assert_eq!(segments, ["a.up", "c", "b.down"]);
}

#[test]
fn a_two_way_connection_runs_each_way_that_its_ports_allow() {
    let root = "subcomponents a: thread T; b: thread T;
        connections c: port a.io <-> b.io; d: port a.i <-> b.o;";
    assert_eq!(connections(&instance("", root)), ["a.io > b.io", "b.io > a.io", "b.o > a.i"]);
}

#[test]
fn a_connection_against_its_ports_is_refused() {
    let root = "subcomponents a: thread T; b: thread T; connections c: port a.i -> b.o;";
    assert_eq!(complaints("", root), ["Error wrong-direction at c: port a.i -> b.o;"]);
}

#[test]
fn a_loop_of_links_that_only_pass_things_on_ends() {
    let instance = instance(
        "process implementation Box.i connections on: port i -> o; end Box.i;",
        "subcomponents t: thread T; u: thread T; b: process Box.i;
         connections c: port t.o -> b.i; again: port b.o -> b.i; d: port b.o -> u.i;",
    );
    assert_eq!(connections(&instance), ["t.o > u.i"]);
}

const GROUPS: &str = "
    feature group Pair features x: out event port; y: in event port; end Pair;
    feature group Mirror features y: in event port; x: out event port; inverse of Pair end Mirror;
    feature group Outer features pair: feature group inverse of Pair; end Outer;
    thread Plug features g: feature group Pair; end Plug;
    thread Socket features g: feature group inverse of Pair; m: feature group Mirror;
      outer: feature group Outer; end Socket;";

#[test]
fn groups_are_joined_member_by_member() {
    let joined = |end: &str| {
        let root = format!(
            "subcomponents a: thread Plug; b: thread Socket; connections c: feature group a.g <-> {end};"
        );
        connections(&instance(GROUPS, &root))
    };
    assert_eq!(joined("b.g"), ["a.g.x > b.g.x", "b.g.y > a.g.y"]);
    assert_eq!(joined("b.m"), ["a.g.x > b.m.y", "b.m.x > a.g.y"]);
    assert_eq!(joined("b.outer.pair"), ["a.g.x > b.outer.pair.x", "b.outer.pair.y > a.g.y"]);
}

#[test]
fn a_member_against_the_arrow_is_reported() {
    let root =
        "subcomponents a: thread Plug; b: thread Socket; connections c: feature group a.g -> b.g;";
    assert_eq!(
        complaints(GROUPS, root),
        ["Warning wrong-direction at c: feature group a.g -> b.g;"]
    );
}

#[test]
fn members_pass_through_a_group_without_a_type() {
    let declarations = format!(
        "{GROUPS} process Shell features g: feature group; end Shell;
         process implementation Shell.a subcomponents t: thread Plug;
           connections c: feature group t.g <-> g; end Shell.a;
         process implementation Shell.b subcomponents t: thread Socket;
           connections c: feature group g <-> t.g; end Shell.b;"
    );
    let root = "subcomponents a: process Shell.a; b: process Shell.b;
        connections c: feature group a.g <-> b.g;";
    assert_eq!(
        connections(&instance(&declarations, root)),
        ["a.t.g.x > b.t.g.x", "b.t.g.y > a.t.g.y"]
    );
}

/// The complete connections, as the indices of their ends.
fn pairs(instance: &Instance) -> String {
    let complete = connections(instance).into_iter().filter(|it| !it.starts_with('('));
    complete.map(|it| it.replace(|c: char| !c.is_ascii_digit(), "")).join(" ")
}

#[test]
fn patterns_pair_array_elements_alike_on_one_level_and_across_levels() {
    for (block, expected) in [
        ("", "11 22 33"),
        ("{Connection_Pattern => ((Next));}", "12 23"),
        ("{Connection_Pattern => ((Cyclic_Previous), (One_To_One));}", "11 13 21 22 32 33"),
        ("{Connection_Pattern => ((Odd_To_Odd));}", "11 33"),
        ("{Connection_Pattern => ((All_To_All));}", "11 12 13 21 22 23 31 32 33"),
        ("{Connection_Set => ([src => (3); dst => (1);]);}", "31"),
    ] {
        for part in ["thread T[3]", "process Box.wide"] {
            let root = format!(
                "subcomponents a: {part}; b: {part}; connections c: port a.o -> b.i {block};"
            );
            assert_eq!(pairs(&instance(WIDE, &root)), expected, "{part} {block}");
        }
    }
}

#[test]
fn a_single_port_reaches_every_element() {
    let root = "subcomponents a: thread T; b: process Box.wide[2]; connections c: port a.o -> b.i;";
    assert_eq!(pairs(&instance(WIDE, root)), "11 12 13 21 22 23");
}

#[test]
fn arrays_of_different_sizes_need_a_pattern() {
    let root = "subcomponents a: thread T[2]; b: thread T[3]; connections c: port a.o -> b.i;";
    assert_eq!(complaints("", root), ["Error unmatched-ends at c: port a.o -> b.i;"]);
}

#[test]
fn arrays_of_different_sizes_behind_single_ports_get_a_warning() {
    let root = "subcomponents a: thread T[2]; b: process Box.wide; connections c: port a.o -> b.i;";
    assert_eq!(complaints(WIDE, root), ["Warning unmatched-ends at c: port a.o -> b.i;"]);
    let stated = root.replace("b.i;", "b.i {Connection_Pattern => ((All_To_All));};");
    assert_eq!(pairs(&instance(WIDE, &stated)), "11 12 13 21 22 23");
}

#[test]
fn access_runs_from_the_provider_whichever_way_the_arrow_points() {
    let instance = instance(
        "thread User features d: requires data access D; end User;",
        "subcomponents d: data D; t: thread User; connections c: data access t.d -> d;",
    );
    assert_eq!(connections(&instance), ["d > t.d"]);
}

#[test]
fn a_thread_has_a_complete_port() {
    let instance = instance(
        "thread Next features go: in event port; end Next;",
        "subcomponents t: thread T; u: thread Next; connections c: port t.Complete -> u.go;",
    );
    assert_eq!(connections(&instance), ["t.Complete > u.go"]);
}
