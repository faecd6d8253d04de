//! The smallest pairs that show faults which the reference has found.

use aadl_equiv::analysis::Engine;

use super::model::*;
use super::product::answer;
use super::text::pair_text;

#[test]
fn a_trigger_from_another_clock_can_come_before_the_local_releases() {
    let sender = Thread { processor: 1, ..periodic(0, 4) };
    let calls = [1, 2].map(|task| Call { task, ..Call::default() }).to_vec();
    let base = model([sender.clone(), Thread { calls, ..periodic(1, 4) }, periodic(3, 8)]);
    let urgent = Thread { priority: Some(2), ..periodic(1, 4) };
    let triggered = Thread { priority: Some(1), dispatch: Dispatch::Aperiodic, ..free(2) };
    let mut variant = model([sender, urgent, triggered, periodic(3, 8)]);
    variant.streams.push(Stream { from: 0, to: 2, event: true, ..Stream::default() });
    let found = answer(&pair_text(&[base, variant]), Engine::Auto);
    assert!(found.findings.contains(&("reorder", vec![1, 2])), "{found}");
}

#[test]
fn work_left_over_from_one_hyper_period_makes_a_task_late_in_the_next() {
    let heavy = Thread { time: Some(2), ..periodic(0, 6) };
    let fast = Thread { time: Some(1), priority: Some(1), ..periodic(1, 4) };
    let urgent = Thread { time: Some(3), priority: Some(2), ..periodic(2, 6) };
    let pair = [model([periodic(2, 6)]), model([heavy, fast, urgent])];
    assert_answer(pair, "{added [0], added [1], overrun [2]}");
}

#[test]
fn two_runs_at_any_moment_can_follow_each_other_closely() {
    let hybrid = Thread { dispatch: Dispatch::Hybrid, time: Some(2), ..periodic(1, 6) };
    let variant = model([Thread { time: Some(3), ..free(0) }, hybrid]);
    assert_answer([model([periodic(1, 6)]), variant], "{added [0], overrun [1]}");
}

#[test]
fn a_base_may_need_a_late_release_to_meet_its_deadline() {
    let mut base = model([Thread { deadline: Some(1), ..free(1) }]);
    base.processors[0].layout = Layout::Windows(vec![(1, 1), (0, 2)]);
    assert_answer([base, model([periodic(0, 3), free(1)])], "{added [0]}");
}

#[test]
fn windows_need_no_period() {
    let mut variant = model([free(0), Thread { slot: 1, ..free(1) }]);
    variant.processors[0].layout = Layout::Windows(vec![(0, 1), (1, 1)]);
    assert_answer([model([free(0), free(1)]), variant], "{}");
}

#[test]
fn a_deadline_needs_no_period() {
    let variant = |time| model([Thread { time: Some(time), deadline: Some(6), ..free(0) }]);
    assert_answer([model([free(0)]), variant(0)], "{}");
    assert_answer([model([free(0)]), variant(7)], "{overrun [0]}");
}

#[test]
fn work_that_piles_up_slowly_is_never_equivalent() {
    let design = |time| model([Thread { time: Some(time), deadline: Some(40), ..periodic(0, 6) }]);
    assert_answer([design(5), design(6)], "{}");
    assert_answer([design(6), design(7)], "{undecided}");
}

#[test]
fn a_base_that_needs_a_slow_sender_is_not_refused() {
    let receiver = Thread { dispatch: Dispatch::Aperiodic, deadline: Some(1), slot: 1, ..free(1) };
    let mut base = model([periodic(0, 8), receiver, periodic(2, 8)]);
    base.processors[0].layout = Layout::Windows(vec![(0, 4), (1, 4)]);
    base.streams.push(Stream { from: 0, to: 1, event: true, ..Stream::default() });
    let mut variant = base.clone();
    variant.threads[2].time = Some(1);
    assert_answer([base, variant], "{}");
}

#[track_caller]
fn assert_answer(pair: [Model; 2], expected: &str) {
    assert_eq!(answer(&pair_text(&pair), Engine::Auto).to_string(), expected);
}

fn model<const N: usize>(threads: [Thread; N]) -> Model {
    let processors = vec![Processor::default(); 2];
    Model { threads: threads.into(), processors, ..Model::default() }
}

fn free(task: Task) -> Thread {
    Thread { calls: vec![Call { task, ..Call::default() }], ..Thread::default() }
}

fn periodic(task: Task, period: Time) -> Thread {
    Thread { dispatch: Dispatch::Periodic, period: Some(period), ..free(task) }
}
