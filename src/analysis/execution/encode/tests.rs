//! "Cannot happen" is sound only if every execution gives a model. So executions of small random
//! designs are simulated, and the solver must admit each state that they pass.

mod corners;

use fastrand::Rng;
use rayon::prelude::*;

use super::*;
use crate::analysis::Engine;
use crate::analysis::certify::tests::design;
use crate::analysis::execution::simulate::simulate;
use crate::analysis::execution::slice::{Chains, Episodes, Facts, SliceKey, extract};
use crate::analysis::execution::{
    EventKind, Goal, JobGraph, Oracle, Paces, Regime, Sample, Unrolling, unroll,
};

const DESIGNS: u64 = 64;
const PLANS: u64 = 8;
const HORIZON: Picos = 8;
const ONE_CLOCK: &str = "Reference_Time => reference (one) applies to one, two;";
const NO_TIME: &str = "Compute_Execution_Time => 0 ps .. 0 ps;";

#[test]
fn every_state_of_a_simulated_execution_has_a_model() {
    let check_seed = |seed: u64| {
        let regimes = [Regime::Untimed, Regime::Punctual, Regime::Late, Regime::Adrift];
        let regime = regimes[seed as usize % 4];
        check(
            &random_model(&mut Rng::with_seed(seed), regime),
            regime,
            seed * PLANS..(seed + 1) * PLANS,
        )
    };
    let states: usize = (0..DESIGNS).into_par_iter().map(check_seed).sum();
    assert!(states as u64 > 50 * DESIGNS, "only {states} states were tried");
}

#[test]
fn a_leg_that_is_blocked_for_no_time_lets_a_less_urgent_one_pass() {
    let threads = [
        ("a", "one", "Priority => 2; Compute_Execution_Time => 0 ps .. 3 ps;"),
        ("b", "one", "Priority => 1; Deadline => 1 ps;"),
        ("c", "two", NO_TIME),
    ];
    assert!(check(&locking(threads, "a c", ONE_CLOCK), Regime::Punctual, 0..600) > 0);
}

#[test]
fn holders_on_different_clocks_may_have_the_same_ticks() {
    let threads = [("a", "one", NO_TIME), ("b", "two", NO_TIME), ("c", "four", NO_TIME)];
    assert!(check(&locking(threads, "a b c", ""), Regime::Punctual, 0..PLANS) > 0);
}

#[test]
fn time_may_pass_before_a_lock_is_taken_where_no_deadline_counts() {
    let threads = [
        ("a", "one", "Compute_Execution_Time => 0 ps .. 3 ps;"),
        ("b", "two", "Dispatch_Offset => 2 ps;"),
        ("c", "four", NO_TIME),
    ];
    assert!(check(&locking(threads, "a", ONE_CLOCK), Regime::Adrift, 0..100) > 0);
}

#[test]
fn a_writer_may_go_on_before_a_reader_that_is_no_more_urgent_or_blocked_or_elsewhere() {
    let readers = [("one", 1, ""), ("one", 2, "b c"), ("two", 2, ""), ("one", 2, "")];
    let schedulers = ["", "Preemptive_Scheduler => false applies to one;"];
    for ((place, priority, users), scheduler) in readers.into_iter().cartesian_product(schedulers) {
        let threads = [("a", "one", 1, 4), ("b", place, priority, 4), ("c", "two", 1, 8)];
        let threads = threads.map(|(name, place, priority, period)| {
            format!(
                "{name}: thread T {{Period => {period} ps; Priority => {priority};
                  Compute_Execution_Time => 0 ps .. 5 ps; Actual_Processor_Binding => (reference ({place}));}};"
            )
        });
        let stream = vec!["port a.o -> b.i {Chaotic::InOrder => true;}".to_owned()];
        assert!(check(&model(&threads, stream, users, scheduler), Regime::Late, 0..12) > 0);
    }
}

/// Tries the states of the plans with these seeds, and returns how many there were.
fn check(text: &str, regime: Regime, seeds: Range<u64>) -> usize {
    let design = design(text, "Top.i");
    let horizon = if regime == Regime::Untimed { 1 } else { HORIZON };
    let how =
        Unrolling { unstated_as_zero: regime == Regime::Late, ..Unrolling::new(regime, horizon) };
    let options = Options { engine: Engine::Sat, ..Options::default() };
    let graph = unroll(&design, &Paces::of_design(&design), how).graph;
    let Ok(oracle) = Oracle::new(graph, &options) else { return 0 };
    let (graph, bounds) = (&oracle.graph, &oracle.bounds);
    let facts = Facts { graph, bounds, causes: &oracle.causes };
    let (episodes, chains) = (Episodes::new(graph, bounds), Chains::new(graph));
    let samples = seeds.filter_map(|seed| random_execution(&oracle, seed));
    let asked = samples.flat_map(|sample| goals(graph, &episodes, &sample)).unique().collect_vec();
    for (key, goals) in asked.iter().map(|(key, goal)| (key, goal)).into_group_map() {
        let events = episodes.events(graph, bounds, key);
        let (shape, slice) = extract(facts, &chains, &events, &|_| true).unwrap();
        for precision in [Precision::Coarse, Precision::Exact] {
            let mut encoding = Encoding::new(&shape, precision).unwrap();
            for goal in &goals {
                let Answer::Model(model) = encoding.solve(&slice.question(goal), &options) else {
                    panic!("{precision:?}: no {goal:?} in {:?}\n{text}", graph.events)
                };
                // What this forbids must leave the later goals their models.
                let course = encoding.decode(&model);
                encoding.forbid_cycles(&course);
                encoding.forbid_inversions(&course);
            }
        }
    }
    asked.len()
}

/// Each state in the whole graph, by all that is done and by its last step alone; and the order of
/// each two neighbours in their narrow slice.
fn goals(graph: &JobGraph, episodes: &Episodes, sample: &Sample) -> Vec<(SliceKey, Goal)> {
    let is_asked =
        |&it: &_| !matches!(graph.kind(it), EventKind::Dispatch(_) | EventKind::Boundary(_));
    let steps = sample.trace.steps.iter().map(|step| step.event).filter(is_asked).collect_vec();
    let state = |done: &[_], count: usize| Goal {
        done: done.iter().copied().sorted().collect(),
        pending: steps[count..].iter().copied().sorted().collect(),
    };
    let states =
        (1..=steps.len()).flat_map(|n| [state(&steps[..n], n), state(&steps[n - 1..n], n)]);
    let pairs = steps.windows(2).filter(|pair| !pair.iter().all(|&it| graph.is_marker(it)));
    let orders = pairs.map(|pair| Goal::overtakes(pair[0], pair[1]));
    let orders = orders.map(|goal| (episodes.narrow(graph, &goal), goal));
    states.map(|goal| (episodes.whole(), goal)).chain(orders).collect()
}

fn random_execution(oracle: &Oracle, seed: u64) -> Option<std::sync::Arc<Sample>> {
    let (graph, mut random) = (&oracle.graph, Rng::with_seed(seed));
    let mut targets = graph.events.indices().collect_vec();
    random.shuffle(&mut targets);
    let mut plan = oracle.steering(seed).prompt(targets);
    let is_chosen = |&it: &_| {
        graph.is_chosen_freely(it)
            || matches!(graph.kind(it), EventKind::End(_) | EventKind::Take { .. })
    };
    if random.bool() {
        random.shuffle(&mut plan.rank.raw);
    }
    for event in graph.events.indices().filter(is_chosen).filter(|_| graph.is_timed()) {
        let time = plan.wanted[event].time() + random.i64(0..=4);
        let wishes = [plan.wanted[event], Moment::before(time), Moment::after(time), Moment::NEVER];
        plan.wanted[event] = wishes[random.usize(..4)];
    }
    plan.lingering = random.bool();
    let trace = simulate(graph, &oracle.bounds, &plan);
    Sample::new(graph, trace)
}

fn random_model(random: &mut Rng, regime: Regime) -> String {
    let is_timed = regime != Regime::Untimed;
    let mut any = |options: &str| {
        random.choice(options.split('|').collect_vec()).expect("there is one").to_owned()
    };
    let mut properties = vec![any("|Reference_Time => reference (one) applies to one, two")];
    properties.push(any("|||||Preemptive_Scheduler => false applies to one"));
    let places = any("one|one,two|one,two|one,two,p");
    let threads = ["a", "b", "c"].map(|name| {
        let place = any(&places.replace(',', "|"));
        let mut own = vec![
            format!("Actual_Processor_Binding => (reference ({place}))"),
            any("|Priority => 1|Priority => 2|Priority => 3"),
        ];
        if name == "c" && any("periodic|triggered") == "triggered" {
            own.push("Dispatch_Protocol => Aperiodic".into());
        } else if is_timed {
            own.push(any("Period => 4 ps|Period => 8 ps|Period => 8 ps"));
            own.push(any("||Dispatch_Offset => 1 ps|Dispatch_Offset => 2 ps"));
        } else {
            own.push("Period => 8 ps".into());
        }
        if is_timed {
            own.push(any("||Deadline => 2 ps"));
            own.push(any("|#1 ps|#2 ps|#3 ps").replace('#', "Compute_Execution_Time => 0 ps .. "));
        }
        format!("{name}: thread {} {{{}}};", any("T|T|T|T.two"), statements(own))
    });
    let mut connections = ["a.o -> b.i", "a.o -> c.i", "b.o -> c.j"]
        .map(|ends| {
            let latency = any("|#1 ps|#2 ps|#5 ps").replace('#', "Latency => 0 ps .. ");
            let own = statements(vec![
                any("Chaotic::InOrder => false|Chaotic::InOrder => true"),
                latency,
            ]);
            any(&format!("|port {ends} {{{own}}}|port {ends} {{{own}}}"))
        })
        .to_vec();
    connections.retain(|it| !it.is_empty());
    model(&threads, connections, &any("||a b|a b c"), &statements(properties))
}

/// Periodic threads, each with its processor and properties, of which the users share a lock.
fn locking(threads: [(&str, &str, &str); 3], users: &str, properties: &str) -> String {
    let threads = threads.map(|(name, place, own)| {
        format!("{name}: thread T {{Period => 8 ps; Actual_Processor_Binding => (reference ({place})); {own}}};")
    });
    model(&threads, Vec::new(), users, properties)
}

fn model(
    threads: &[String],
    mut connections: Vec<String>,
    users: &str,
    properties: &str,
) -> String {
    connections
        .extend(users.split_whitespace().map(|user| format!("data access lock -> {user}.d")));
    let named = connections.iter().enumerate();
    let connections = named.map(|(number, it)| format!("c{number}: {it};")).join("\n");
    format!(
        "package Model public with ARINC653, Chaotic;
          data Lock properties Concurrency_Control_Protocol => Semaphore; end Lock;
          subprogram F end F;
          thread T features i: in event port; j: in event port; o: out event port; d: requires data access Lock; end T;
          thread implementation T.two calls main: {{f: subprogram F; g: subprogram F;}}; end T.two;
          abstract Top end Top;
          abstract implementation Top.i subcomponents
            {} lock: data Lock; one: processor; two: processor; four: processor;
            p: virtual processor; q: virtual processor;
            three: processor {{ARINC653::Module_Schedule => ([Partition => reference (q); Duration => 1 ps;],
              [Partition => reference (p); Duration => 3 ps;]);}};
          connections {}
          properties {properties} Actual_Processor_Binding => (reference (three)) applies to p, q;
          end Top.i;
        end Model;",
        threads.join("\n"),
        if connections.is_empty() { "none;" } else { &connections },
    )
}

fn statements(all: Vec<String>) -> String {
    all.into_iter().filter(|it| !it.is_empty()).map(|it| it + ";").join(" ")
}
