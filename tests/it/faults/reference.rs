//! `loss` and `message-loss` by their definitions, with every set of faults tried.

use std::collections::BTreeSet;

use super::plan::Plan;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Wire(usize),
    Request(usize),
    Reply(usize),
    Processor(usize),
    Job(usize),
}

/// Trying more faults than this takes too long.
const MAX_FAULTS: usize = 11;

/// The tasks with a `loss`: without tolerances, and with them. Absent if a plan is too large.
pub fn losses(base: &Plan, variant: &Plan) -> Option<[BTreeSet<usize>; 2]> {
    let (old, new) = (outcomes(base)?, outcomes(variant)?);
    let matched: Vec<usize> =
        tasks(base).filter(|&task| tasks(variant).any(|t| t == task)).collect();
    let can = |outcomes: &BTreeSet<u32>, lost: usize, done: Option<usize>| {
        outcomes.iter().any(|o| o >> lost & 1 == 0 && done.is_none_or(|done| o >> done & 1 == 1))
    };
    let is_new = |a, b| (0..3).any(|level| can(&new[level], a, b) && !can(&old[level], a, b));
    let holder = |task: usize| {
        let (thread, position) = place(variant, task);
        let runner = &variant.threads[thread];
        let is_served = runner.remote.is_some_and(|(call, ..)| call == position);
        runner.fails_separately.then_some((thread, is_served))
    };
    let is_tolerant =
        |a| [base, variant].iter().any(|plan| plan.threads[place(plan, a).0].loss_tolerant);
    let found = |tolerances: bool| {
        let is_found = |&a: &usize| {
            let mut others = matched.iter().filter(|&&b| !tolerances || holder(a) == holder(b));
            !(tolerances && is_tolerant(a))
                && (is_new(a, None) || others.any(|&b| is_new(a, Some(b))))
        };
        matched.iter().copied().filter(is_found).collect()
    };
    Some([found(false), found(true)])
}

/// The ends of the wires with a `message-loss`, without tolerances. All tasks must be matched.
pub fn lost_messages(base: &Plan, variant: &Plan) -> BTreeSet<(usize, usize)> {
    let lossy = variant.wires.iter().enumerate().filter(|(_, wire)| wire.lossy);
    let found = lossy.filter_map(|(port, wire)| {
        let calls = &variant.threads[wire.from].calls;
        let producer = if wire.early { calls[0] } else { calls[calls.len() - 1] };
        let consumer = variant.threads[wire.to].calls[0];
        let ends = (place(base, producer).0, place(base, consumer).0);
        let mut twins: Vec<_> =
            base.wires.iter().enumerate().filter(|(_, w)| (w.from, w.to) == ends).collect();
        if twins.iter().any(|&(other, _)| other == port) {
            twins.retain(|&(other, _)| other == port);
        }
        (twins.is_empty() || twins.iter().any(|(_, twin)| !twin.lossy))
            .then_some((producer, consumer))
    });
    found.collect()
}

fn tasks(plan: &Plan) -> impl Iterator<Item = usize> {
    plan.threads.iter().flat_map(|runner| runner.calls.iter().copied())
}

fn place(plan: &Plan, task: usize) -> (usize, usize) {
    let mut threads = plan.threads.iter().enumerate();
    threads
        .find_map(|(at, runner)| Some((at, runner.calls.iter().position(|&c| c == task)?)))
        .unwrap()
}

/// At each level, the sets of tasks that can complete.
fn outcomes(plan: &Plan) -> Option<[BTreeSet<u32>; 3]> {
    let mut faults: Vec<_> =
        (0..plan.wires.len()).filter(|&w| plan.wires[w].lossy).map(Fault::Wire).collect();
    for (thread, runner) in plan.threads.iter().enumerate() {
        if runner.remote.is_some_and(|(.., lossy)| lossy) {
            faults.extend([Fault::Request(thread), Fault::Reply(thread)]);
        }
    }
    let messages = faults.len();
    faults.extend((0..plan.processors.len()).filter(|&p| plan.processors[p]).map(Fault::Processor));
    let processors = faults.len();
    for runner in &plan.threads {
        for (position, &task) in runner.calls.iter().enumerate() {
            let server = runner.remote.filter(|&(call, ..)| call == position);
            if plan.processors[server.map_or(runner.processor, |(_, processor, _)| processor)] {
                faults.push(Fault::Job(task));
            }
        }
    }
    if faults.len() > MAX_FAULTS {
        return None;
    }
    Some([messages, processors, faults.len()].map(|allowed| {
        let outcome = |set: usize| {
            run(plan, &|fault| {
                faults.iter().position(|&f| f == fault).is_some_and(|at| set >> at & 1 == 1)
            })
        };
        (0..1 << allowed).map(outcome).collect()
    }))
}

/// Starts threads until none can start, and gives the tasks that have completed.
fn run(plan: &Plan, strikes: &dyn Fn(Fault) -> bool) -> u32 {
    let (mut started, mut sent, mut done) = (0_u32, 0_u32, 0_u32);
    loop {
        let arrived = |w: usize| {
            let wire = plan.wires[w];
            let left = if wire.early {
                done >> plan.threads[wire.from].calls[0]
            } else {
                sent >> wire.from
            };
            left & 1 == 1 && !strikes(Fault::Wire(w))
        };
        let is_ready = |&thread: &usize| {
            let inputs = || (0..plan.wires.len()).filter(|&w| plan.wires[w].to == thread);
            let triggers = || inputs().filter(|&w| plan.wires[w].triggers);
            started >> thread & 1 == 0
                && inputs().all(|w| !plan.wires[w].blocks || arrived(w))
                && (triggers().next().is_none() || triggers().any(arrived))
        };
        let Some(thread) = (0..plan.threads.len()).find(is_ready) else { return done };
        started |= 1 << thread;
        let runner = &plan.threads[thread];
        let mut alive = !strikes(Fault::Processor(runner.processor));
        for (position, &task) in runner.calls.iter().enumerate() {
            let server = runner.remote.filter(|&(call, ..)| call == position);
            if let Some((_, processor, _)) = server {
                alive &= !strikes(Fault::Request(thread)) && !strikes(Fault::Processor(processor));
            }
            alive &= !strikes(Fault::Job(task));
            done |= u32::from(alive) << task;
            alive &= server.is_none() || !strikes(Fault::Reply(thread));
        }
        sent |= u32::from(alive) << thread;
    }
}
