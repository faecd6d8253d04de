use super::*;

fn modal(lowering: &Lowering<'_>) -> Vec<String> {
    lowering.modal.iter().map(|it| format!("{}: {}", it.element.path, it.modes.join(" "))).collect()
}

#[test]
fn only_modes_that_change_the_design_are_listed() {
    let instance = instance(
        "thread implementation T.idle modes on: initial mode; off: mode; end T.idle;",
        "subcomponents a: thread T.idle; b: thread T in modes (full); c: thread T in modes (full, low);
         connections k: port a.o -> b.i;
         modes low: initial mode; full: mode;",
    );
    let lowering = Lowering::new(&instance);
    assert_eq!(modal(&lowering), [": low full"]);
    let [low, full] = [0, 1].map(|mode| lowering.design(&[mode]).0);
    assert_eq!((low.tasks.len(), low.streams.len()), (2, 0));
    assert_eq!((full.tasks.len(), full.streams.len()), (3, 1));
}

#[test]
fn sequences_that_nothing_chooses_between_are_like_modes() {
    let instance = instance(
        "thread implementation T.two calls one: { a: subprogram A; }; other: { b: subprogram B; }; end T.two;",
        "subcomponents t: thread T.two;",
    );
    let lowering = Lowering::new(&instance);
    assert_eq!(modal(&lowering), ["t: one other"]);
    assert_eq!([0, 1].map(|it| tasks(&lowering.design(&[it]).0)), [["t.a=p::a"], ["t.b=p::b"]]);
}

#[test]
fn all_tasks_has_each_task_of_any_combination_once() {
    let instance = instance(
        "thread implementation T.modal calls
           one: { a: subprogram A; } in modes (x); other: { b: subprogram B; } in modes (y);
           modes x: initial mode; y: mode; end T.modal;",
        "subcomponents t: thread T.modal in modes (full); u: thread T;
         modes low: initial mode; full: mode;",
    );
    let lowering = Lowering::new(&instance);
    assert_eq!(modal(&lowering), [": low full", "t: x y"]);
    assert_eq!(tasks(&lowering.all_tasks().unwrap()), ["t.a=p::a", "t.b=p::b", "u=p::t"]);
}

#[test]
fn all_tasks_covers_alternatives_side_by_side_without_multiplying_them() {
    let calls: String = (0..40).map(|number| format!("c{number}: subprogram A.two;")).collect();
    let declarations = format!(
        "subprogram implementation A.two calls one: {{ a: subprogram A; }}; other: {{ b: subprogram B; }}; end A.two;
         thread implementation T.i calls s: {{ {calls} }}; end T.i;"
    );
    let instance = instance(&declarations, "subcomponents t: thread T.i;");
    let lowering = Lowering::new(&instance);
    assert_eq!((lowering.modal.len(), lowering.all_tasks().unwrap().tasks.len()), (40, 80));
}

#[test]
fn a_value_in_the_block_of_a_subcomponent_follows_its_modes_before_those_of_its_parent() {
    let instance = instance(
        "thread implementation T.modal modes on: initial mode; off: mode; end T.modal;",
        "subcomponents own: thread T.modal {Priority => 1 in modes (on);}; plain: thread T {Priority => 1 in modes (on);};
         modes on: initial mode; off: mode;",
    );
    let lowering = Lowering::new(&instance);
    assert_eq!(modal(&lowering), [": on off", "own: on off"]);
    let design = lowering.design(&[1, 0]).0;
    assert_eq!(["own", "plain"].map(|it| thread(&design, it).priority.is_some()), [true, false]);
}
