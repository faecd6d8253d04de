//! The smallest pairs that show faults which the reference has found.

use aadl_equiv::analysis::Engine;

use super::MOST_STATES;
use super::expect::expect;
use super::generate::Flavour;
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
fn work_that_piles_up_slowly_is_followed_until_it_is_late() {
    let design = |time| model([Thread { time: Some(time), deadline: Some(40), ..periodic(0, 6) }]);
    assert_answer([design(5), design(6)], "{}");
    assert_answer([design(6), design(7)], "{overrun [0]}");
    assert_answer([design(7), design(8)], "{}");
}

#[test]
fn work_that_piles_up_too_slowly_to_follow_is_undecided() {
    const PERIOD: Time = 1_000_000;
    let slow = Thread { time: Some(PERIOD + 1), deadline: Some(3 * PERIOD), ..periodic(0, PERIOD) };
    assert_answer([model([periodic(0, PERIOD)]), model([slow])], "{undecided}");
}

#[test]
fn threads_that_wait_for_each_other_can_fall_behind_on_cores_with_time_to_spare() {
    let design = |time| {
        let thread = |task| Thread { time: Some(time), deadline: Some(40), ..periodic(task, 5) };
        let mut model = model([thread(0), Thread { processor: 1, offset: 1, ..thread(1) }]);
        let link = |from| Stream {
            port: from,
            from,
            to: 1 - from,
            timing: Timing::Immediate,
            ..Stream::default()
        };
        model.streams = vec![link(0), link(1)];
        model
    };
    assert_answer([design(2), design(3)], "{overrun [0], overrun [1]}");
}

#[test]
fn a_backlog_that_is_passed_on_at_once_makes_a_bystander_late() {
    let design = |time| {
        let source =
            Thread { time: Some(time), deadline: Some(12), processor: 1, ..periodic(0, 8) };
        let relay =
            Thread { dispatch: Dispatch::Aperiodic, time: Some(1), priority: Some(2), ..free(1) };
        let bystander = Thread { time: Some(1), priority: Some(1), ..periodic(2, 8) };
        let mut model = model([source, relay, bystander]);
        model.streams.push(Stream { from: 0, to: 1, event: true, ..Stream::default() });
        model
    };
    let found = answer(&pair_text(&[design(8), design(9)]), Engine::Auto);
    assert!(found.findings.contains(&("overrun", vec![2])), "{found}");
}

#[test]
fn a_backlog_is_built_only_if_the_least_urgent_thread_may_feed_it() {
    let feeder = Thread { priority: Some(1), ..periodic(1, 3) };
    let fed = Thread { dispatch: Dispatch::Aperiodic, time: Some(2), ..free(5) };
    let urgent = Thread { deadline: Some(5), time: Some(2), priority: Some(3), ..free(4) };
    let mut variant = model([feeder, fed, urgent]);
    variant.streams.push(Stream { from: 1, to: 5, event: true, ..Stream::default() });
    assert_answer([model([free(4)]), variant], "{added [1], added [5], overrun [4]}");
}

#[test]
fn a_run_that_is_due_after_the_span_meets_the_releases_there() {
    let design = |deadline| {
        let free = |task| Thread { dispatch: Dispatch::Aperiodic, time: Some(1), ..free(task) };
        let mut model = model([free(0), Thread { deadline, ..free(1) }, periodic(2, 2)]);
        model.streams.push(Stream { from: 0, to: 1, event: true, ..Stream::default() });
        model
    };
    assert_both([design(None), design(Some(2))], "{overrun [1]}");
}

#[test]
fn a_run_that_comes_early_puts_off_work_that_outlasts_it() {
    let timed = |task| Thread { time: Some(1), ..periodic(task, 3) };
    let mut pair =
        [model([periodic(3, 3), periodic(4, 2)]), model([timed(1), timed(3), periodic(4, 2)])];
    for model in &mut pair {
        model.streams.push(Stream { from: 3, to: 4, in_order: true, ..Stream::default() });
    }
    assert_both(pair, "{added [1], early [3, 4]}");
}

#[test]
fn a_writer_at_any_moment_makes_its_reader_miss_a_short_deadline() {
    let mut variant = model([free(0), Thread { deadline: Some(2), ..periodic(3, 6) }]);
    variant.streams.push(Stream { from: 0, to: 3, in_order: true, ..Stream::default() });
    assert_both([model([periodic(3, 6)]), variant], "{added [0], overrun [3]}");
}

#[test]
fn work_with_no_priority_can_pile_up_and_then_hold_up_the_most_urgent() {
    let timed =
        |task, period, priority| Thread { time: Some(1), priority, ..periodic(task, period) };
    for period in [2, 4] {
        let mut variant =
            model([timed(0, period, None), timed(1, 2, Some(3)), timed(2, 2, Some(1))]);
        variant.streams.push(Stream { from: 0, to: 2, in_order: true, ..Stream::default() });
        assert_answer([model([periodic(1, 2)]), variant], "{added [0], added [2], overrun [1]}");
    }
}

#[test]
fn a_deadline_that_counts_from_a_release_is_checked_before_the_window_opens() {
    let windowed = |deadline| {
        let mut model = model([Thread { deadline: Some(deadline), ..free(0) }, periodic(1, 4)]);
        model.processors[0].layout = Layout::Windows(vec![(0, 2), (1, 2)]);
        model
    };
    assert_answer([windowed(4), windowed(3)], "{}");
    assert_answer([windowed(3), windowed(2)], "{overrun [0]}");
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

#[test]
fn a_backlog_can_starve_the_thread_that_feeds_it_only_after_five_periods() {
    let writer = Thread { time: Some(2), deadline: Some(6), ..periodic(1, 4) };
    let mut variant = model([writer, Thread { time: Some(3), ..periodic(3, 4) }]);
    variant.streams.push(Stream { from: 1, to: 3, timing: Timing::Immediate, ..Stream::default() });
    assert_both([model([periodic(1, 4)]), variant], "{added [3], overrun [1]}");
}

#[test]
fn a_run_whose_input_comes_with_the_window_at_its_deadline_is_late() {
    let hybrid = Thread { dispatch: Dispatch::Hybrid, ..periodic(1, 2) };
    let mut variant = model([Thread { offset: 1, ..periodic(0, 2) }, hybrid]);
    variant.processors[0].layout = Layout::Windows(vec![(0, 1), (1, 1)]);
    variant.streams.push(Stream { from: 0, to: 1, in_order: true, ..Stream::default() });
    assert_both([model([periodic(1, 2)]), variant], "{added [0], overrun [1]}");
}

#[test]
fn a_variant_that_is_always_late_has_no_queues_to_decide() {
    let mut variant = model([Thread { slot: 1, ..periodic(0, 6) }, periodic(1, 6)]);
    variant.processors[0].layout = Layout::Windows(vec![(0, 4), (1, 2)]);
    let stream = Stream { from: 0, to: 1, ..Stream::default() };
    variant.streams =
        vec![Stream { event: true, ..stream }, Stream { port: 1, in_order: true, ..stream }];
    assert_both([model([periodic(0, 6), periodic(1, 6)]), variant], "{overrun [1]}");
}

/// The window of `late` opens with a release of the next frame, which waits for `reader` to end.
#[test]
fn a_release_on_one_clock_keeps_two_jobs_apart_that_race_without_it() {
    let accessing = |mut thread: Thread| {
        thread.calls[0].accesses.push(Access { data: 0, writes: true });
        thread
    };
    let late = accessing(Thread { offset: 2, ..periodic(1, 4) });
    let reader = accessing(Thread { processor: 1, ..periodic(2, 4) });
    let mut variant =
        Model { data: vec![Data::default()], ..model([late, reader, periodic(0, 4)]) };
    variant.processors[0].layout = Layout::Windows(vec![(0, 1), (1, 3)]);
    let (timing, bus) = (Timing::Immediate, Some(0));
    variant.streams.push(Stream { from: 1, to: 2, timing, bus, ..Stream::default() });
    variant.buses.push(Bus::default());
    let base = model([periodic(1, 4), periodic(2, 4)]);
    assert_both([base.clone(), variant.clone()], "{added [0]}");
    variant.threads.pop();
    assert_both([base, variant], "{race [1, 2]}");
}

#[test]
fn a_periodic_release_preempts_a_short_job_but_not_one_of_no_time() {
    let accessing = |mut thread: Thread| {
        thread.calls[0].accesses.push(Access { data: 0, writes: true });
        thread
    };
    let with_time = |time| {
        let low = accessing(Thread { priority: Some(1), time, ..free(0) });
        let high = accessing(Thread { priority: Some(2), time: Some(1), ..periodic(1, 4) });
        Model { data: vec![Data::default()], ..model([low, high]) }
    };
    assert_both([model([free(0), periodic(1, 4)]), with_time(Some(0))], "{}");
    assert_both([with_time(Some(0)), with_time(Some(1))], "{race [0, 1]}");
    assert_both([with_time(None), with_time(Some(1))], "{race [0, 1]}");
}

#[test]
fn urgent_work_that_a_starved_thread_triggers_does_not_pile_up() {
    let timed =
        |time, priority, thread| Thread { time: Some(time), priority: Some(priority), ..thread };
    let bystander = Thread { deadline: Some(5), ..timed(2, 2, periodic(2, 3)) };
    let triggered = Thread { dispatch: Dispatch::Aperiodic, ..timed(2, 2, free(1)) };
    let mut variant = model([timed(1, 1, periodic(0, 3)), triggered, bystander]);
    variant.streams.push(Stream { from: 0, to: 1, event: true, ..Stream::default() });
    assert_both([model([periodic(2, 3)]), variant], "{added [0], added [1]}");
}

#[test]
fn without_preemption_one_less_urgent_job_is_in_the_way_however_many_wait() {
    let pair = |deadline| {
        let urgent = Thread { time: Some(2), priority: Some(2), deadline, ..periodic(0, 6) };
        let heavy = Thread { time: Some(3), priority: Some(1), ..periodic(1, 4) };
        let mut variant = model([Thread { offset: 1, ..urgent }, heavy]);
        variant.processors[0].non_preemptive = true;
        [model([periodic(0, 6)]), variant]
    };
    assert_both(pair(Some(5)), "{added [1]}");
    assert_both(pair(Some(4)), "{added [1], overrun [0]}");
}

#[test]
fn a_trigger_that_overtakes_a_late_one_releases_the_earlier_run() {
    let with_deadline = |deadline| {
        let sender =
            Thread { dispatch: Dispatch::Timed, time: Some(2), processor: 1, ..periodic(0, 4) };
        let dispatch = Dispatch::Aperiodic;
        let mut model = model([sender, Thread { dispatch, deadline, time: Some(1), ..free(1) }]);
        model.streams.push(Stream {
            from: 0,
            to: 1,
            event: true,
            latency: Some(1),
            ..Stream::default()
        });
        model
    };
    let late = |deadline| {
        let found = answer(
            &pair_text(&[with_deadline(Some(9)), with_deadline(Some(deadline))]),
            Engine::Auto,
        );
        found.findings.contains(&("overrun", vec![1]))
    };
    assert_eq!([1, 2].map(late), [true, false]);
}

#[track_caller]
fn assert_both(pair: [Model; 2], expected: &str) {
    let reference = expect(&pair, Flavour::Timed, 0, 4 * MOST_STATES).unwrap();
    assert_eq!((&*reference.to_string(), reference.open.len()), (expected, 0));
    assert_answer(pair, expected);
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
