//! Looks for an execution in which a value takes longer than it may.
//!
//! Times on different clocks cannot be compared, so the design is run on one clock. The processors
//! of the last task may lag behind the others, as far as their frames still line up.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Course, Measured};
use crate::analysis::behaviour::clusters::Clusters;
use crate::analysis::behaviour::setting::{Paced, Setting, jobs_per_pico};
use crate::analysis::behaviour::side::Side;
use crate::analysis::behaviour::story::Story;
use crate::analysis::execution::*;
use crate::analysis::names::Names;
use crate::analysis::{Options, Timeline};
use crate::design::{BodyId, ClockId, Delivery, Design, Protocol, Stated, StreamId, Time};

/// The most jobs that are unrolled for one search, and for all searches in a design together.
const MAX_JOBS: f64 = 500_000.0;
const MAX_JOBS_IN_ALL: f64 = 1_000_000.0;

const PLANS: u64 = 12;

/// A timeline shows this many tasks at each end of a longer course.
const ENDS_TOLD: usize = 3;

/// A course whose safe bound is more than it is allowed.
#[derive(Clone, Copy)]
pub struct Suspect<'a> {
    pub course: &'a Course,
    pub measured: &'a Measured,
    pub allowed: Time,
}

/// A replayed execution.
pub struct Slow {
    pub latency: Time,
    pub timeline: Timeline,
}

struct Trial<'a> {
    design: &'a Design,
    paces: &'a Paces,
    clusters: Clusters,
    names: Option<&'a Names<'a>>,
    options: &'a Options,
    jobs_left: f64,
}

/// For each suspect, an execution that takes too long. The timelines are empty without names,
/// which must be for this design.
pub fn exceed(
    (design, paces): (&Design, &Paces),
    suspects: &[Suspect],
    names: Option<&Names>,
    options: &Options,
) -> Vec<Option<Slow>> {
    const ALIGNED: (ClockId, Picos) = (ClockId::from_raw_unchecked(0), 0);
    if suspects.is_empty() {
        return Vec::new();
    }
    let clusters = Clusters::of_design((design, paces));
    let mut trial = Trial { design, paces, clusters, names, options, jobs_left: MAX_JOBS_IN_ALL };
    let clock = |task| design.cores[design.threads[design.thread_of(task)].cores[0]].clock;
    let together = trial.slowest(suspects, ALIGNED);
    let settle = |(&suspect, mut slow): (&Suspect, Option<Slow>)| {
        let Suspect { course, allowed, .. } = suspect;
        if suspects.len() > 1 && slow.as_ref().is_none_or(|it| it.latency <= allowed) {
            slow = trial.slowest(&[suspect], ALIGNED).pop()?;
        }
        let (lagging, short) = (clock(course.last), picos(allowed) - picos(slow.as_ref()?.latency));
        if short >= 0 && lagging != clock(course.first) && design.partitions.is_empty() {
            slow = trial.slowest(&[suspect], (lagging, short + 1)).pop()?;
        }
        slow.filter(|it| it.latency > allowed)
    };
    suspects.iter().zip(together).map(settle).collect()
}

impl Trial<'_> {
    /// Each plan serves all the suspects that have not taken too long yet.
    fn slowest(&mut self, suspects: &[Suspect], lag: (ClockId, Picos)) -> Vec<Option<Slow>> {
        let mut slowest: Vec<Option<Slow>> = suspects.iter().map(|_| None).collect();
        if self.jobs_left <= 0.0 || self.options.must_stop() {
            return slowest;
        }
        let (design, paces) = (&*on_one_clock(self.design, lag), &self.around(suspects));
        let Some(side) = self.unroll((design, paces), suspects) else { return slowest };
        let mut open = suspects.iter().positions(|it| it.course.is_unbroken(design)).collect_vec();
        for seed in 0..PLANS {
            if open.is_empty() || self.options.must_stop() {
                break;
            }
            let witness = execute(&side, &open.iter().map(|&at| suspects[at]).collect_vec(), seed);
            let witness =
                witness.filter(|it| lag.1 == 0 || frames_line_up(self.design, &side, it, lag));
            let Some(witness) = witness else { continue };
            open.retain(|&at| {
                let Suspect { course, allowed, .. } = suspects[at];
                let items = (0..side.job_count(course.first)).rev();
                let journeys = items.filter_map(|item| journey(&side, course, &witness, item));
                let Some((time, runs)) = journeys.max_by_key(|it| it.0) else { return true };
                let latency = as_time(time);
                if slowest[at].as_ref().is_none_or(|it| it.latency < latency) {
                    let story = self.names.map(|names| Story::new(names, &side, &witness));
                    let timeline = story.map(|story| tell(story, &side, course, &runs));
                    slowest[at] = Some(Slow { latency, timeline: timeline.unwrap_or_default() });
                }
                latency <= allowed
            });
        }
        slowest
    }

    /// Only the clusters on the courses run, if bounds have shown that the others can.
    fn around(&self, suspects: &[Suspect]) -> Paces {
        let clusters = &self.clusters;
        let bodies = suspects.iter().flat_map(|it| it.course.bodies(self.design));
        let passed: FxHashSet<_> = bodies.map(|body| clusters.of(0, body)).collect();
        let is_bounded = suspects.iter().any(|it| it.measured.latency.greatest.is_some());
        let streams = suspects.iter().flat_map(|it| it.course.streams.iter().copied());
        self.paces.only(|body| !is_bounded || passed.contains(&clusters.of(0, body)), streams)
    }

    /// Far enough for the values of one hyper-period to get through.
    fn unroll<'d>(&mut self, (design, paces): Paced<'d>, suspects: &[Suspect]) -> Option<Side<'d>>
    where
        Self: 'd,
    {
        let reach = |it: &Suspect| {
            let periods = it.course.bodies(design).filter_map(|body| paces.bodies[body].period);
            let by_periods = periods.fold(0, |sum: Picos, it| sum.saturating_add(2 * it));
            it.measured.latency.greatest.map_or(by_periods, picos).min(MAX_TIME)
        };
        let (mut setting, density) =
            (Setting::new(&[(design, paces)], 1).ok()?, jobs_per_pico((design, paces)));
        let horizon = setting.span + suspects.iter().map(reach).max()?;
        setting.horizon = horizon.min((MAX_JOBS / density) as Picos).clamp(1, MAX_TIME);
        (setting.regime, setting.span) = (Regime::Punctual, setting.horizon);
        self.jobs_left -= setting.horizon as f64 * density;
        let how = setting.unrolling(false);
        Side::with(design, paces, &setting, how, self.options, Oracle::for_plans).ok()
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
fn execute(side: &Side, suspects: &[Suspect], seed: u64) -> Option<Witness> {
    let (design, graph) = (side.design, side.graph());
    let mut steering = side.oracle.steering(seed);
    let mut plan = steering.prompt([]);
    let bodies: FxHashSet<_> = suspects.iter().flat_map(|it| it.course.bodies(design)).collect();
    let last: FxHashSet<_> = suspects.iter().map(|it| design.tasks[it.course.last].body).collect();
    let cores: FxHashSet<_> =
        bodies.iter().map(|&it| design.threads[design.bodies[it].thread].cores[0]).collect();
    let core = |leg: LegId| graph.queues[graph.legs[leg].queues[0]].core;
    let body = |leg: LegId| graph.runs[graph.jobs[graph.legs[leg].jobs.start].run].body;
    let coins = graph.legs.iter().map(|_| steering.random.bool()).collect_vec();
    plan.slow_down(graph, |leg| match seed % 4 {
        0 => cores.contains(&core(leg)),
        1 => bodies.contains(&body(leg)),
        2 if seed == 2 => last.contains(&body(leg)),
        _ => coins[leg.index()],
    });
    plan.delay_messages(graph);
    let runs = |body: BodyId| &graph.runs[graph.runs_of[body].clone()].raw;
    for Suspect { course, measured, .. } in suspects {
        let worst = course.bodies(design).zip(&measured.runs).skip(1);
        let releases = worst.filter_map(|(body, &run)| Some(runs(body).get(run)?.release));
        for release in releases.filter(|&it| matches!(graph.kind(it), EventKind::Release(_))) {
            plan.hold_back(graph, release);
        }
    }
    // Others on their cores go first.
    for run in bodies.iter().flat_map(|&body| runs(body)).filter(|_| seed < 4 && seed != 1) {
        plan.rank[graph.legs[graph.jobs[run.jobs.start].leg].steps.start] +=
            graph.events.len() as u32;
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
    let due = handed_over(design, id, graph.run(writer(design, id), written).frame);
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
