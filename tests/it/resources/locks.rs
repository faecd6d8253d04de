//! Deadlock on locks, against a search of all states and against Spin.

use std::collections::{BTreeSet, HashSet};
use std::process::Command;

use aadl_equiv::analysis::{Engine, Kind};
use fastrand::Rng;
use itertools::Itertools;

use super::locking::{Call, Locking, Thread};
use super::{compare, found};
use crate::reference::product::check;
use crate::reference::seeds;

const PERIODIC: &str = "Dispatch_Protocol => Periodic; Period => 10 ms;";

/// The tasks that can wait for ever.
fn stuck(design: &Locking, protocol: &str, engine: Engine) -> BTreeSet<String> {
    let text = design.aadl("Base", "None_Specified") + &design.aadl("Variant", protocol);
    let checked = check(&text, engine);
    let comparison =
        checked.comparisons.first().unwrap_or_else(|| panic!("{:?}", checked.diagnostics));
    assert!(!comparison.undecided.iter().any(|it| it.starts_with("Deadlock")), "{design:?}");
    found(comparison, Kind::Deadlock)
        .iter()
        .flat_map(|it| it.split(' '))
        .map(str::to_owned)
        .collect()
}

fn deadlocks(design: &Locking, protocol: &str) -> bool {
    let [auto, sat] = [Engine::Auto, Engine::Sat].map(|it| !stuck(design, protocol, it).is_empty());
    assert_eq!(auto, sat);
    auto
}

/// Two threads take two locks in opposite orders.
fn opposed(properties: [&str; 2]) -> Locking {
    let mut design = Locking::philosophers(2, None, false);
    design.threads.iter_mut().zip(properties).for_each(|(it, own)| it.properties = own.to_owned());
    design
}

#[test]
fn a_ceiling_prevents_deadlock_on_one_core() {
    let design = opposed(["", ""]);
    assert!(deadlocks(&design, "Semaphore") && deadlocks(&design, "Priority_Inheritance"));
    assert!(!deadlocks(&design, "Priority_Ceiling"));
}

#[test]
fn threads_that_are_released_together_are_kept_apart_by_priority() {
    let [high, low] = [2, 1].map(|priority| format!("{PERIODIC} Priority => {priority};"));
    assert!(!deadlocks(&opposed([&high, &low]), "Semaphore"));
    assert!(deadlocks(&opposed([&high, &high]), "Semaphore"));
    assert!(deadlocks(&opposed(["Priority => 2;", &low]), "Semaphore"));
}

#[test]
fn an_offset_keeps_threads_apart_only_if_the_first_is_done_by_then() {
    let second = format!(
        "{PERIODIC} Priority => 2; Dispatch_Offset => 5 ms; Compute_Execution_Time => 0 ms .. 1 ms;"
    );
    let first = |time: &str| opposed([&format!("{PERIODIC} Priority => 1; {time}"), &second]);
    assert!(!deadlocks(&first("Compute_Execution_Time => 0 ms .. 5 ms;"), "Semaphore"));
    assert!(deadlocks(&first("Compute_Execution_Time => 0 ms .. 6 ms;"), "Semaphore"));
    assert!(deadlocks(&first(""), "Semaphore"));
    assert!(deadlocks(&first("Deadline => 2 ms;"), "Semaphore"), "deadlines do not count");
}

#[test]
fn a_faster_thread_can_preempt_a_slower_one_that_holds_a_lock() {
    let fast = format!("{PERIODIC} Priority => 2; Compute_Execution_Time => 0 ms .. 2 ms;");
    let slow = |time| {
        format!(
            "Dispatch_Protocol => Periodic; Period => 20 ms; Priority => 1; Compute_Execution_Time => 0 ms .. {time} ms;"
        )
    };
    assert!(!deadlocks(&opposed([&fast, &slow(8)]), "Semaphore"));
    assert!(deadlocks(&opposed([&fast, &slow(9)]), "Semaphore"));
}

#[test]
fn a_base_that_can_deadlock_is_refused_even_beside_itself() {
    let text = ["Base", "Variant"].map(|name| opposed(["", ""]).aadl(name, "Semaphore")).concat();
    let errors = check(&text, Engine::Auto).diagnostics;
    assert_eq!(errors.iter().map(|it| it.code.name).collect_vec(), ["base-deadlocks"]);
}

#[test]
fn many_philosophers_are_decided() {
    let stuck = |places, left_handed| {
        let base = Locking::philosophers(200, Some(1), false).aadl("Base", "Semaphore");
        let variant =
            Locking::philosophers(200, Some(places), left_handed).aadl("Variant", "Semaphore");
        let comparison = compare(&base, &variant);
        assert_eq!(comparison.undecided, [""; 0]);
        comparison.findings.iter().map(|finding| finding.tasks.len()).sum::<usize>()
    };
    assert_eq!([stuck(200, false), stuck(200, true), stuck(199, false)], [200, 0, 0]);
}

fn random_call(rng: &mut Rng, free: &[usize], depth: usize) -> Call {
    let count = [1, 1, 1, 2][rng.usize(..4)];
    let locks = rng.choose_multiple(free.iter().copied(), count);
    let rest = free.iter().copied().filter(|lock| !locks.contains(lock)).collect_vec();
    let inner = if depth == 0 || rest.is_empty() { 0 } else { [0, 1, 1, 2][rng.usize(..4)] };
    Call { locks, calls: (0..inner).map(|_| random_call(rng, &rest, depth - 1)).collect() }
}

/// With each thread's priority, and whether it is released with the others.
fn random(seed: u64, has_priorities: bool) -> (Locking, Vec<(Option<u8>, bool)>) {
    let mut rng = Rng::with_seed(seed);
    let locks = (0..rng.usize(2..=5)).collect_vec();
    let capacities = locks.iter().map(|_| [1, 1, 1, 2][rng.usize(..4)]).collect();
    let (mut threads, mut ranks) = (Vec::new(), Vec::new());
    for at in 0..rng.usize(2..=3) {
        let priority = (has_priorities && rng.u8(..6) > 0).then(|| rng.u8(1..=3));
        let is_periodic = has_priorities && rng.u8(..4) > 0;
        let mut properties = if is_periodic { PERIODIC.to_owned() } else { String::new() };
        properties.extend(priority.map(|it| format!("Priority => {it};")));
        let calls = (0..rng.usize(1..=2)).map(|_| random_call(&mut rng, &locks, 2)).collect();
        let after = (at > 0 && rng.u8(..4) == 0).then(|| rng.usize(..at));
        threads.push(Thread { calls, after, properties });
        ranks.push((priority, is_periodic));
    }
    (Locking { capacities, threads }, ranks)
}

enum Step {
    Take(Vec<usize>),
    /// A task ends, and these locks go back.
    End(String, Vec<usize>),
}

fn flatten(path: &str, calls: &[Call], steps: &mut Vec<Step>) {
    for (at, call) in calls.iter().enumerate() {
        let path = format!("{path}.c{at}");
        steps.push(Step::Take(call.locks.clone()));
        flatten(&path, &call.calls, steps);
        steps.extend(call.calls.is_empty().then(|| Step::End(path, Vec::new())));
        let Some(Step::End(_, returned)) = steps.last_mut() else { unreachable!() };
        returned.extend(&call.locks);
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Progress {
    is_released: bool,
    next: usize,
    held: BTreeSet<usize>,
}

/// The tasks that are unfinished in some state from which nothing can happen.
fn stuck_by_search(design: &Locking, ranks: &[(Option<u8>, bool)]) -> BTreeSet<String> {
    let programs = design.threads.iter().enumerate().map(|(at, thread)| {
        let mut steps = Vec::new();
        flatten(&format!("app.t{at}"), &thread.calls, &mut steps);
        steps
    });
    let (programs, all) = (programs.collect_vec(), 0..design.threads.len());
    let mut pending = vec![vec![Progress::default(); all.len()]];
    let (mut seen, mut stuck) = (HashSet::new(), BTreeSet::new());
    while let Some(state) = pending.pop() {
        if !seen.insert(state.clone()) {
            continue;
        }
        let is_full = |lock: &usize| {
            state.iter().filter(|it| it.held.contains(lock)).count() == design.capacities[*lock]
        };
        let step = |at: usize| {
            let has_input =
                design.threads[at].after.is_none_or(|it| state[it].next == programs[it].len());
            programs[at].get(state[at].next).filter(|_| state[at].is_released && has_input)
        };
        let wanted = |at: usize| match step(at) {
            Some(Step::Take(locks)) => {
                locks.iter().copied().filter(|it| !state[at].held.contains(it)).collect()
            }
            _ => Vec::new(),
        };
        let is_ready = |at: usize| step(at).is_some() && !wanted(at).iter().any(is_full);
        let count = pending.len();
        for at in all.clone() {
            let mut next = state.clone();
            if !state[at].is_released {
                let together =
                    all.clone().filter(|&other| other == at || ranks[at].1 && ranks[other].1);
                together.for_each(|other| next[other].is_released = true);
                pending.push(next);
            } else if ranks[at].0.is_some()
                && all.clone().any(|it| ranks[it].0 > ranks[at].0 && is_ready(it))
            {
                continue;
            } else if let Some(Step::End(_, returned)) = step(at) {
                next[at].held.retain(|lock| !returned.contains(lock));
                next[at].next += 1;
                pending.push(next);
            } else {
                for lock in wanted(at).into_iter().filter(|lock| !is_full(lock)) {
                    let mut next = next.clone();
                    next[at].held.insert(lock);
                    next[at].next += usize::from(wanted(at).len() == 1);
                    pending.push(next);
                }
            }
        }
        let left = all
            .clone()
            .filter(|_| pending.len() == count)
            .flat_map(|at| &programs[at][state[at].next..]);
        stuck.extend(left.filter_map(|step| {
            if let Step::End(task, _) = step { Some(task.clone()) } else { None }
        }));
    }
    stuck
}

#[test]
fn the_verdict_is_that_of_a_search_of_all_states() {
    let mut verdicts = BTreeSet::new();
    for seed in seeds(150) {
        let (design, ranks) = random(seed, seed % 3 > 0);
        let expected = stuck_by_search(&design, &ranks);
        let engine = if seed % 5 == 0 { Engine::Sat } else { Engine::Auto };
        let found = stuck(&design, "Semaphore", engine);
        assert_eq!(found.is_empty(), expected.is_empty(), "seed {seed}: {design:?}");
        assert!(found.is_subset(&expected), "seed {seed}: {found:?} beyond {expected:?}");
        verdicts.insert(found.is_empty());
    }
    assert_eq!(verdicts.len(), 2);
}

#[test]
fn the_verdict_is_that_of_spin() {
    let (folder, mut verdicts) = (tempfile::tempdir().unwrap(), BTreeSet::new());
    for seed in seeds(12) {
        let (design, _) = random(seed, false);
        std::fs::write(folder.path().join("model.pml"), design.promela()).unwrap();
        let mut spin = Command::new("spin");
        spin.args(["-search", "-O0", "-w16", "model.pml"]).current_dir(&folder);
        let Some(output) = crate::tools::output_of(&mut spin) else { return };
        let said = String::from_utf8(output.stdout).unwrap();
        let is_stuck = said.contains("pan:1: invalid end state");
        assert!(is_stuck || said.contains("errors: 0"), "{said}");
        assert_eq!(deadlocks(&design, "Semaphore"), is_stuck, "seed {seed}: {design:?}");
        verdicts.insert(is_stuck);
    }
    assert_eq!(verdicts.len(), 2);
}
