//! The bounds on latency, against a simulation in steps of one millisecond.

use std::collections::VecDeque;

use aadl_equiv::analysis::quantities::Latency;
use aadl_equiv::analysis::{Comparison, Kind};
use aadl_equiv::design::Time;
use fastrand::Rng;
use itertools::Itertools;

use super::net::{APERIODIC, Link, Net, periodic};
use super::{compare, found};
use crate::reference::seeds;

const MS: u64 = 1_000_000_000;

/// A thread of a chain, with the way in which it gets its input.
#[derive(Clone, Copy, Debug)]
struct Stage {
    input: Input,
    period: u64,
    offset: u64,
    time: u64,
    priority: u64,
    processor: usize,
    /// Of its input, if that comes from another processor.
    delay: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Input {
    Sampled,
    Immediate,
    Delayed,
    Trigger,
}

fn stage(input: Input, processor: usize) -> Stage {
    Stage { input, period: 100, offset: 0, time: 2, priority: 1, processor, delay: 3 }
}

fn net(stages: &[Stage], allowed: u64) -> Net {
    let thread = |it: &Stage| {
        let dispatch = if it.input == Input::Trigger {
            APERIODIC.to_owned()
        } else {
            periodic(it.period, it.offset)
        };
        let Stage { time, priority, .. } = it;
        (
            it.processor,
            format!(
                "{dispatch} Compute_Execution_Time => 0 ms .. {time} ms; Priority => {priority};"
            ),
        )
    };
    let link = |(from, (writer, reader)): (usize, (&Stage, &Stage))| {
        let is_timed = matches!(reader.input, Input::Immediate | Input::Delayed);
        let mut properties =
            if is_timed { format!("Timing => {:?};", reader.input) } else { String::new() };
        if writer.processor != reader.processor {
            properties += &format!("Latency => 0 ms .. {} ms;", reader.delay);
        }
        let queue = (reader.input == Input::Trigger).then(String::new);
        Link { from, to: from + 1, queue, properties, ..Link::default() }
    };
    Net {
        threads: stages.iter().map(thread).collect(),
        links: stages.iter().tuple_windows().enumerate().map(link).collect(),
        processors: vec![String::new(); 2],
        flow: Some(format!("Latency => 0 ms .. {allowed} ms;")),
        ..Net::default()
    }
}

/// Beside a base that allows any latency.
fn within(stages: &[Stage], allowed: u64) -> Comparison {
    compare(&net(stages, 10_000).aadl("Base"), &net(stages, allowed).aadl("Variant"))
}

fn latency(stages: &[Stage]) -> Latency {
    within(stages, 10_000).figures.flows[0].variant.clone().unwrap()
}

/// The flow meets this many milliseconds, and is shown to exceed one less.
fn assert_takes(stages: &[Stage], most: u64) {
    assert_eq!(latency(stages).greatest, Some(Time(most * MS)));
    assert_eq!(found(&within(stages, most), Kind::Latency), [""; 0]);
    let exceeded = found(&within(stages, most - 1), Kind::Latency);
    assert_eq!(exceeded, [format!("app.t0 app.t{}", stages.len() - 1)]);
}

#[test]
fn each_kind_of_connection_adds_its_own_wait() {
    let chain = |input| [stage(Input::Sampled, 0), stage(input, 0), stage(input, 0)];
    assert_takes(&chain(Input::Trigger), 6);
    assert_takes(&chain(Input::Immediate), 6);
    assert_takes(&chain(Input::Sampled), 206);
    let delayed = latency(&chain(Input::Delayed));
    assert_eq!((delayed.least, delayed.in_flight, delayed.drains), (Time(200 * MS), Some(3), true));
}

#[test]
fn across_clocks_the_times_add_up() {
    assert_takes(
        &[stage(Input::Sampled, 0), stage(Input::Trigger, 1), stage(Input::Trigger, 1)],
        9,
    );
    assert_takes(&[stage(Input::Sampled, 0), stage(Input::Sampled, 1)], 107);
}

#[test]
fn a_base_over_its_bound_is_a_warning_and_no_finding() {
    let [base, variant] = [Input::Sampled, Input::Delayed]
        .map(|it| net(&[stage(Input::Sampled, 0), stage(it, 0)], 50));
    let checked = crate::reference::product::check(
        &(base.aadl("Base") + &variant.aadl("Variant")),
        Default::default(),
    );
    assert_eq!(found(&checked.comparisons[0], Kind::Latency), [""; 0]);
    assert!(checked.diagnostics.iter().any(|it| it.code.name == "base-over-bound"));
}

struct Job {
    release: u64,
    left: u64,
    /// The release of the first stage's job whose value it has; absent until it has read.
    value: Option<Option<u64>>,
}

/// The latency of each value in one random execution, or nothing if that misses a deadline.
/// The processors' clocks agree, and a job of no time still needs its core for an instant.
fn simulate(stages: &[Stage], rng: &mut Rng) -> Option<Vec<u64>> {
    let mut jobs: Vec<VecDeque<Job>> = stages.iter().map(|_| VecDeque::new()).collect();
    // For each reader, when a value can be read, and its writer's release.
    let mut sent: Vec<Vec<(u64, u64, Option<u64>)>> = vec![Vec::new(); stages.len() + 1];
    let newest = |sent: &[(u64, u64, Option<u64>)], by: u64| {
        sent.iter().filter(|it| it.0 <= by).filter_map(|it| it.2).max()
    };
    let (mut dispatched, is_slow) = (vec![0; stages.len()], rng.bool());
    let finish = |at: usize, job: Job, now: u64, sent: &mut Vec<Vec<_>>, rng: &mut Rng| {
        let arrival = match stages.get(at + 1) {
            Some(next) if next.input == Input::Delayed => job.release + stages[at].period,
            Some(next) if next.processor != stages[at].processor => now + rng.u64(..=next.delay),
            _ => now,
        };
        sent[at + 1].push((arrival, job.release, job.value.flatten()));
    };
    for now in 0..240 {
        let mut time = |it: &Stage| if is_slow { it.time } else { rng.u64(..=it.time) };
        for (at, it) in stages.iter().enumerate().filter(|(_, it)| now % it.period == it.offset) {
            let is_pending = it.input == Input::Trigger && dispatched[at] < sent[at].len();
            (jobs[at].is_empty() && !is_pending).then_some(())?;
            let value = if at == 0 { Some(now) } else { newest(&sent[at], now) };
            let job = Job {
                release: now,
                left: time(it),
                value: (it.input != Input::Immediate).then_some(value),
            };
            jobs[at].extend((it.input != Input::Trigger).then_some(job));
        }
        let running = loop {
            for (at, it) in stages.iter().enumerate() {
                if let Some(&(_, release, value)) = sent[at]
                    .get(dispatched[at])
                    .filter(|m| it.input == Input::Trigger && m.0 <= now)
                {
                    dispatched[at] += 1;
                    jobs[at].push_back(Job {
                        release,
                        left: rng.u64(..=it.time).max(it.time * u64::from(is_slow)),
                        value: Some(value),
                    });
                }
            }
            let is_ready = |&at: &usize| {
                jobs[at].front().is_some_and(|job| {
                    let writer = stages[at.saturating_sub(1)];
                    let awaited = job
                        .release
                        .checked_sub(writer.offset)
                        .map(|since| job.release - since % writer.period);
                    job.value.is_some()
                        || awaited.is_none_or(|release| {
                            sent[at].iter().any(|m| m.1 == release && m.0 <= now)
                        })
                })
            };
            let on = |cpu| {
                (0..stages.len())
                    .filter(|&at| stages[at].processor == cpu)
                    .filter(is_ready)
                    .max_by_key(|&at| stages[at].priority)
            };
            let running = [0, 1].into_iter().filter_map(on).collect_vec();
            running
                .iter()
                .for_each(|&at| _ = jobs[at][0].value.get_or_insert(newest(&sent[at], now)));
            let Some(&at) = running.iter().find(|&&at| jobs[at][0].left == 0) else {
                break running;
            };
            finish(at, jobs[at].pop_front()?, now, &mut sent, rng);
        };
        for at in running {
            jobs[at][0].left -= 1;
            if let Some(job) = jobs[at].pop_front_if(|job| job.left == 0) {
                finish(at, job, now + 1, &mut sent, rng);
            }
        }
    }
    let releases = (stages[0].offset..240).step_by(stages[0].period as usize);
    let through = |release| {
        sent[stages.len()].iter().find(|it| it.2 >= Some(release)).map(|it| it.0 - release)
    };
    Some(releases.filter_map(through).collect())
}

#[test]
fn the_bounds_hold_in_every_simulated_execution() {
    let (mut simulated, mut reached) = (0, 0);
    for seed in seeds(60) {
        let (mut rng, mut stages) = (Rng::with_seed(seed), Vec::<Stage>::new());
        let (has_offsets, processors) = (rng.bool(), rng.usize(1..=2));
        for _ in 0..rng.usize(2..=4) {
            let period = [8, 12, 24][rng.usize(..3)];
            let mut it = Stage {
                input: Input::Sampled,
                period,
                offset: if has_offsets { rng.u64(..period) } else { 0 },
                time: rng.u64(1..=2),
                priority: rng.u64(1..=9),
                processor: rng.usize(..processors),
                delay: 1,
            };
            if let Some(&last) = stages.last() {
                let kinds = [Input::Sampled, Input::Trigger, Input::Immediate, Input::Delayed];
                it.input = kinds[rng.usize(..if last.input == Input::Trigger { 2 } else { 4 })];
                if it.input == Input::Trigger {
                    (it.period, it.offset) = (last.period, last.offset);
                }
            }
            stages.push(it);
        }
        let Latency { least, greatest, steps, .. } = latency(&stages);
        assert_eq!(Some(steps.iter().map(|step| step.1.0).sum()), greatest.map(|it| it.0));
        let times = (0..20).filter_map(|_| simulate(&stages, &mut rng)).flatten();
        let Some((fastest, slowest)) = times.map(|time| Time(time * MS)).minmax().into_option()
        else {
            continue;
        };
        assert!(
            least <= fastest && Some(slowest) <= greatest,
            "seed {seed}: {fastest}..{slowest} is not in {least}..{greatest:?} for {stages:#?}"
        );
        simulated += 1;
        reached += usize::from(Some(slowest) == greatest);
    }
    assert!(reached * 4 > simulated, "the bound is reached in only {reached} of {simulated}");
}
