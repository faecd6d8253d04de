//! Looks for an execution in which a value takes longer than it may.
//!
//! Times on different clocks cannot be compared, so the design is run on one clock. The processors
//! of the last task may lag behind the others, as far as their frames still line up.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Course, Measured};
use crate::analysis::behaviour::setting::{Setting, jobs_per_pico};
use crate::analysis::behaviour::side::Side;
use crate::analysis::behaviour::story::Story;
use crate::analysis::execution::*;
use crate::analysis::names::Names;
use crate::analysis::{Options, Timeline};
use crate::design::{ClockId, Delivery, Design, Protocol, Stated, StreamId, Time};

/// The most jobs that are unrolled for one course, and for all courses of a design together.
const MAX_JOBS: f64 = 500_000.0;
const MAX_JOBS_IN_ALL: f64 = 2_000_000.0;

const PLANS: u64 = 12;

/// A timeline shows this many tasks at each end of a longer course.
const ENDS_TOLD: usize = 3;

pub struct Trial<'a> {
    design: &'a Design,
    paces: &'a Paces,
    options: &'a Options,
    jobs_left: f64,
}

/// A replayed execution.
pub struct Slow {
    pub latency: Time,
    pub timeline: Timeline,
}

impl<'a> Trial<'a> {
    pub fn new(design: &'a Design, paces: &'a Paces, options: &'a Options) -> Self {
        Self { design, paces, options, jobs_left: MAX_JOBS_IN_ALL }
    }

    /// The timeline is empty without names, which must be for this design.
    pub fn exceed(
        &mut self,
        course: &Course,
        measured: &Measured,
        allowed: Time,
        names: Option<&Names>,
    ) -> Option<Slow> {
        let design = Some(self.design).filter(|it| course.is_unbroken(it))?;
        let clock = |task| design.cores[design.threads[design.thread_of(task)].cores[0]].clock;
        let lagging = clock(course.last);
        let aligned = self.slowest(course, measured, (lagging, 0), names)?;
        if aligned.latency > allowed {
            return Some(aligned);
        }
        let lag = picos(allowed) - picos(aligned.latency) + 1;
        let can_lag = lagging != clock(course.first) && design.partitions.is_empty();
        let lagged = can_lag.then(|| self.slowest(course, measured, (lagging, lag), names));
        lagged.flatten().filter(|slow| slow.latency > allowed)
    }

    fn slowest(
        &mut self,
        course: &Course,
        measured: &Measured,
        lag: (ClockId, Picos),
        names: Option<&Names>,
    ) -> Option<Slow> {
        let (design, paces) = (&*on_one_clock(self.design, lag), self.paces);
        let mut setting = Setting::new(&[(design, paces)], 2).ok()?;
        let periods = course.bodies(design).filter_map(|body| paces.bodies[body].period);
        let by_periods = periods.fold(0, |sum: Picos, it| sum.saturating_add(2 * it));
        let reach = measured.latency.greatest.map_or(by_periods, picos).min(MAX_TIME);
        let density = jobs_per_pico((design, paces));
        setting.horizon = (setting.span + reach).min((MAX_JOBS / density) as Picos).min(MAX_TIME);
        (setting.regime, setting.span) = (Regime::Punctual, setting.horizon);
        self.jobs_left -= setting.horizon as f64 * density;
        (self.jobs_left > 0.0).then_some(())?;
        let side =
            Side::new(design, paces, &setting, setting.unrolling(false), self.options).ok()?;
        let (mut best, goal) = (None::<(Picos, Vec<usize>, Witness)>, measured.latency.greatest);
        for seed in (0..PLANS).take_while(|_| !self.options.must_stop()) {
            let Some(witness) = execute(&side, course, &measured.runs, seed) else { continue };
            if lag.1 > 0 && !frames_line_up(self.design, &side, &witness, lag) {
                continue;
            }
            let items = (0..side.job_count(course.first)).rev();
            let journeys = items.filter_map(|item| journey(&side, course, &witness, item));
            let Some((time, runs)) = journeys.max_by_key(|it| it.0) else { continue };
            if best.as_ref().is_none_or(|best| best.0 < time) {
                best = Some((time, runs, witness));
            }
            if Some(as_time(time)) == goal {
                break;
            }
        }
        let (time, runs, witness) = best?;
        let timeline =
            names.map(|names| tell(Story::new(names, &side, &witness), &side, course, &runs));
        Some(Slow { latency: as_time(time), timeline: timeline.unwrap_or_default() })
    }
}

fn on_one_clock(design: &Design, (lagging, lag): (ClockId, Picos)) -> Cow<'_, Design> {
    if design.cores.iter().map(|core| core.clock).all_equal() {
        return Cow::Borrowed(design);
    }
    let mut aligned = design.clone();
    aligned.cores.iter_mut().for_each(|core| core.clock = ClockId::new(0));
    for thread in
        aligned.threads.iter_mut().filter(|it| lag > 0 && it.protocol == Protocol::Periodic)
    {
        if design.cores[thread.cores[0]].clock == lagging {
            let value = as_time(thread.offset.map_or(0, |it| picos(it.value)) + lag);
            thread.offset = Some(Stated { value, span: thread.element.span });
        }
    }
    Cow::Owned(aligned)
}

/// Whether each run has ended before any other is released whose frame starts after its own.
fn frames_line_up(
    design: &Design,
    side: &Side,
    witness: &Witness,
    (lagging, lag): (ClockId, Picos),
) -> bool {
    let mut first_release = FxHashMap::<Picos, u64>::default();
    for run in &side.graph().runs {
        let place = first_release.entry(run.frame.start).or_insert(u64::MAX);
        *place = witness.place(run.release).min(*place);
    }
    let mut releases = first_release.into_iter().sorted().collect_vec();
    (1..releases.len())
        .rev()
        .for_each(|at| releases[at - 1].1 = releases[at - 1].1.min(releases[at].1));
    side.graph().runs.iter().all(|run| {
        let thread = &design.threads[design.bodies[run.body].thread];
        let lags =
            design.cores[thread.cores[0]].clock == lagging && thread.protocol == Protocol::Periodic;
        let settled = run.frame.settled - if lags { lag } else { 0 };
        let next = releases.get(releases.partition_point(|it| it.0 < settled));
        next.is_none_or(|&(_, release)| witness.place(run.end) < release)
    })
}

/// An execution that is slow where the worst runs are, in ways that differ with the seed.
fn execute(side: &Side, course: &Course, runs: &[usize], seed: u64) -> Option<Witness> {
    let (design, graph) = (side.design, side.graph());
    let mut steering = side.oracle.steering(seed);
    let mut plan = steering.prompt([]);
    let bodies: FxHashSet<_> = course.bodies(design).collect();
    let core = |leg: LegId| graph.queues[graph.legs[leg].queues[0]].core;
    let cores: FxHashSet<_> =
        bodies.iter().map(|&it| design.threads[design.bodies[it].thread].cores[0]).collect();
    let body = |leg: LegId| graph.runs[graph.jobs[graph.legs[leg].jobs.start].run].body;
    let last = design.tasks[course.last].body;
    let coins = graph.legs.iter().map(|_| steering.random.bool()).collect_vec();
    plan.slow_down(graph, |leg| match seed % 4 {
        0 => cores.contains(&core(leg)),
        1 => bodies.contains(&body(leg)),
        2 if seed == 2 => body(leg) == last,
        _ => coins[leg.index()],
    });
    plan.delay_messages(graph, |_| true);
    for (step, body) in course.bodies(design).enumerate() {
        let all = &graph.runs[graph.runs_of[body].clone()].raw;
        if let Some(run) = runs.get(step).and_then(|&run| all.get(run)) {
            let is_free = step > 0 && matches!(graph.kind(run.release), EventKind::Release(_));
            if is_free {
                plan.hold_back(graph, run.release);
            }
        }
        // Others on its core go first.
        for run in all.iter().filter(|_| seed % 8 < 4 && seed % 4 != 1) {
            let first = graph.legs[graph.jobs[run.jobs.start].leg].steps.start;
            plan.rank[first] += graph.events.len() as u32;
        }
    }
    side.oracle.run(&plan).map(Witness::of)
}

/// How long the value of one run takes, and the runs that carry it. Each reads as soon as it may.
fn journey(
    side: &Side,
    course: &Course,
    witness: &Witness,
    item: usize,
) -> Option<(Picos, Vec<usize>)> {
    let (design, graph) = (side.design, side.graph());
    let mut runs = vec![item];
    for &stream in &course.streams {
        runs.push(first_reader(side, witness, stream, runs[runs.len() - 1])?);
    }
    let first = graph.run(design.tasks[course.first].body, item);
    let end = graph.jobs[side.job(course.last, runs[runs.len() - 1])].end();
    Some((witness.sample.time(end)? - witness.sample.time(first.release)?, runs))
}

fn first_reader(side: &Side, witness: &Witness, id: StreamId, written: usize) -> Option<usize> {
    let (design, graph) = (side.design, side.graph());
    let (stream, reads) =
        (&design.streams[id], &graph.runs[graph.runs_of[reader(design, id)].clone()].raw);
    // A later message may overtake this one.
    let later = graph.messages[id].get(written..)?.iter().take(if stream.remote { 8 } else { 1 });
    let arrival = later.map(|message| witness.place(message.arrive)).min()?;
    let write = graph.run(writer(design, id), written);
    let deadline = design.threads[design.bodies[write.body].thread].deadline;
    let due = write.frame.release + deadline.map_or(write.frame.period, |it| picos(it.value));
    let misses = |run: &Run| match stream.delivery {
        Delivery::Delayed => run.frame.release < due,
        Delivery::Sampled => witness.place(run.release) < arrival,
        _ => witness.place(graph.jobs[run.jobs.start].start) < arrival,
    };
    Some(reads.partition_point(misses)).filter(|&run| run < reads.len())
}

fn tell(mut story: Story, side: &Side, course: &Course, runs: &[usize]) -> Timeline {
    let (design, count) = (side.design, runs.len());
    for step in (0..count).filter(|&step| step < ENDS_TOLD || step + ENDS_TOLD >= count) {
        let Some(&stream) = course.streams.get(step) else {
            story.job(side.job(course.last, runs[step]), [false, true]);
            continue;
        };
        let sender = side.job(design.streams[stream].producer, runs[step]);
        story.job(sender, [false, false]);
        story.message(stream, sender, side.graph().messages[stream][runs[step]], false);
    }
    story.timeline()
}
