use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use super::*;
use crate::analysis::certify::tests::design;
use crate::analysis::certify::{Certifier, Claim};
use crate::analysis::execution::simulate::simulate;
use crate::analysis::execution::*;

const MS: Picos = 1_000_000_000;

/// A process with these subcomponents and connections. `Task.long` makes 1,000 calls of up to 1 us.
fn graph(parts: &str, regime: Regime, horizon: Picos) -> JobGraph {
    let calls = (0..1000).map(|n| format!("c{n}: subprogram Work;")).join(" ");
    let model = format!(
        "package Model public
          subprogram Work properties Compute_Execution_Time => 0 us .. 1 us; end Work;
          thread Task features i: in event port; o: out event port; end Task;
          thread implementation Task.long calls main: {{ {calls} }}; end Task.long;
          process Top end Top;
          process implementation Top.impl subcomponents {parts} end Top.impl;
        end Model;"
    );
    let design = design(&model, "Top.impl");
    let how = Unrolling::new(regime, horizon);
    unroll(&design, &Paces::of_design(&design), how).graph
}

/// Two threads that share a core, of which the first is more urgent.
fn rivals(name: &str, offset: u32, time: u32) -> String {
    let thread = |priority| {
        format!(
            "{name}{priority}: thread Task {{ Period => 20 ms; Dispatch_Offset => {offset} ms;
               Deadline => 8 ms; Compute_Execution_Time => 0 ms .. {time} ms; Priority => {priority}; }};"
        )
    };
    thread(2) + &thread(1)
}

fn sat() -> Options {
    Options { engine: Engine::Sat, certifier: Some(Certifier::default()), ..Options::default() }
}

/// The prover, and for each goal the events of the execution that reaches it, if there is one.
fn prove(
    oracle: &Oracle,
    goals: &[Goal],
    on_replay: impl Fn() + Sync,
) -> (Prover, Vec<Option<Vec<EventId>>>) {
    let (graph, bounds, prompt) = (&oracle.graph, &oracle.bounds, oracle.steering(0).prompt([]));
    let replay = |at: usize, decode: &dyn Fn(&mut Plan)| {
        on_replay();
        let mut plan = prompt.clone();
        decode(&mut plan);
        let sample = Sample::new(graph, simulate(graph, bounds, &plan));
        sample.filter(|sample| sample.reaches(graph, [&goals[at]].into_iter())[0])
    };
    let (facts, mut prover) = (Facts { graph, bounds, causes: &oracle.causes }, Prover::default());
    let (goals, options) = (&goals.iter().collect_vec(), oracle.options);
    let proofs =
        prover.prove_batch(Batch { facts, goals, options, replay: &replay, replays: 1000 });
    let events = |proof| match proof {
        Some(Proof::Impossible) => None,
        Some(Proof::Execution(sample)) => {
            Some(sample.trace.steps.iter().map(|it| it.event).collect())
        }
        _ => panic!("a goal is not settled"),
    };
    (prover, proofs.into_iter().map(events).collect())
}

fn overtakes(graph: &JobGraph, second: usize, first: usize) -> Goal {
    Goal::overtakes(graph.jobs[second].start, graph.jobs[first].end())
}

fn largest_shape(prover: &Prover) -> usize {
    prover.known.keys().map(|problem| problem.0.nodes.len()).max().unwrap()
}

#[test]
fn calls_that_no_question_names_are_one_job_with_the_sum_of_their_times() {
    let parts = "long: thread Task.long { Period => 10 ms; };
        other: thread Task { Period => 10 ms; Dispatch_Offset => 500 us; Deadline => 1 ms; };";
    let options = sat();
    let oracle = Oracle::new(graph(parts, Regime::Late, 10 * MS), &options).ok().unwrap();
    // Nothing runs before `other` is released but the calls, of which 500 can last until then.
    let goals = [499, 599, 999].map(|call| overtakes(&oracle.graph, 1000, call));
    let (prover, executions) = prove(&oracle, &goals[..], || ());
    assert_eq!(executions.iter().map(Option::is_some).collect_vec(), [false, true, true]);
    assert!(largest_shape(&prover) < 20);
}

#[test]
fn a_pipeline_of_threads_is_contracted_to_the_events_in_question() {
    let threads =
        (0..300).map(|n| format!("t{n}: thread Task {{ Dispatch_Protocol => Sporadic; }};"));
    let links = (1..299).map(|n| format!("l{n}: port t{}.o -> t{n}.i;", n - 1));
    let parts = format!("{} connections {}", threads.format(" "), links.format(" "));
    let options = sat();
    let oracle = Oracle::new(graph(&parts, Regime::Untimed, 1), &options).ok().unwrap();
    let goals = [(290, 7), (7, 290), (290, 299)].map(|it| overtakes(&oracle.graph, it.0, it.1));
    let (prover, executions) = prove(&oracle, &goals[..], || ());
    assert_eq!(executions.iter().map(Option::is_some).collect_vec(), [false, true, true]);
    assert!(largest_shape(&prover) < 10);
}

#[test]
fn slices_that_differ_in_names_and_by_a_shift_in_time_are_solved_once() {
    const FRAMES: usize = 10;
    let parts = rivals("a", 0, 2) + &rivals("b", 10, 2);
    let options = sat();
    let graph = graph(&parts, Regime::Punctual, FRAMES as Picos * 20 * MS);
    let oracle = Oracle::new(graph, &options).ok().unwrap();
    // The last jobs differ, in that no frame waits for them.
    let urgent = || (0..FRAMES - 1).chain(2 * FRAMES..3 * FRAMES - 2);
    let goals = urgent().map(|job| overtakes(&oracle.graph, job + FRAMES, job)).collect_vec();
    let (prover, executions) = prove(&oracle, &goals, || ());
    assert!(executions.iter().all(Option::is_none) && prover.known.len() == 1);
    let certificate = options.certifier.as_ref().unwrap().certificate();
    assert_eq!((certificate.confirmed[&Claim::SolverProof], certificate.rejected.len()), (1, 0));

    // One model serves all, but only as a plan: an execution that is refused settles nothing.
    let goals = urgent().map(|job| overtakes(&oracle.graph, job, job + FRAMES)).collect_vec();
    let (goals, replays) = (&goals.iter().collect_vec(), AtomicUsize::new(0));
    let replay = &|_, _: &dyn Fn(&mut Plan)| {
        replays.fetch_add(1, Ordering::Relaxed);
        None
    };
    let facts = Facts { graph: &oracle.graph, bounds: &oracle.bounds, causes: &oracle.causes };
    let batch = Batch { facts, goals, options: &options, replay, replays: 1000 };
    assert!(Prover::default().prove_batch(batch).iter().all(|it| matches!(it, Some(Proof::None))));
    assert!(replays.into_inner() >= goals.len());
}

#[test]
fn slices_are_solved_side_by_side_with_the_results_of_one_thread() {
    let parts = rivals("a", 0, 2) + &rivals("b", 10, 3);
    let on_threads = |count: usize| {
        let (arrived, signal) = (Mutex::new(0), Condvar::new());
        // Each replay waits until there are as many as threads, which only a failure has to sit out.
        let meet = || {
            *arrived.lock().unwrap() += 1;
            signal.notify_all();
            let patience = Duration::from_secs(60);
            let met =
                signal.wait_timeout_while(arrived.lock().unwrap(), patience, |it| *it < count);
            assert!(!met.unwrap().1.timed_out(), "the slices are solved one after the other");
        };
        rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(|| {
            let options = sat();
            let oracle =
                Oracle::new(graph(&parts, Regime::Punctual, 20 * MS), &options).ok().unwrap();
            let goals = [(0, 1), (1, 0), (2, 3), (3, 2)];
            prove(&oracle, &goals.map(|it| overtakes(&oracle.graph, it.0, it.1)), meet).1
        })
    };
    let executions = on_threads(2);
    assert_eq!(executions.iter().map(Option::is_some).collect_vec(), [true, false, true, false]);
    assert_eq!(executions, on_threads(1));
}

#[test]
fn coarse_ticks_tell_who_takes_a_core_that_is_not_preempted() {
    let model = format!(
        "package Model public
          thread Task end Task; processor Cpu properties Preemptive_Scheduler => false; end Cpu;
          process App end App; process implementation App.impl subcomponents {} end App.impl;
          system Top end Top;
          system implementation Top.impl
            subcomponents app: process App.impl; cpu: processor Cpu;
          end Top.impl;
        end Model;",
        rivals("a", 0, 5)
    );
    let (design, options) = (design(&model, "Top.impl"), sat());
    let how = Unrolling { unstated_as_zero: true, ..Unrolling::new(Regime::Late, 20 * MS) };
    let graph = unroll(&design, &Paces::of_design(&design), how).graph;
    let goals = graph.runs.iter().map(|run| Goal::overtakes(run.due.unwrap(), run.end));
    let (goals, locks) = (goals.collect_vec(), graph.locks.len());
    let (prover, executions) = prove(&Oracle::new(graph, &options).ok().unwrap(), &goals, || ());
    assert_eq!(
        (locks, executions.iter().map(Option::is_some).collect_vec()),
        (1, vec![false, true])
    );
    assert!(prover.known.keys().all(|problem| problem.1 == Precision::Coarse));
}
