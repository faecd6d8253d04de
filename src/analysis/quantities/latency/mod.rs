//! Safe bounds on the time that a value takes along a chain of streams.
//!
//! A value has arrived at a task when the task has it or a later one, so a value that is overwritten
//! counts until its successor is through. Two bounds are carried along the chain, and each task
//! gets the smaller: the latest end of the first run that surely has the value, and the sum of the
//! delays, waits and response times so far. The first is tight on one clock, the second across
//! clocks and behind a thread that is released at any moment.

mod certify;
mod response;
mod trial;

use std::cell::RefCell;

use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
pub use trial::{Suspect, exceed};

use self::response::Responses;
use super::Latency;
use super::backlog;
use super::series::{self, Counts, Series, runs_in};
use crate::analysis::Options;
use crate::analysis::behaviour::setting::Setting;
use crate::analysis::behaviour::side::Side;
use crate::analysis::execution::*;
use crate::design::{BodyId, Delivery, Design, StreamId, StreamKind, TaskId};

/// Stands for a time with no bound. Sums are capped at it.
const ENDLESS: Picos = 8 * MAX_TIME;

/// Past this many messages ahead of a value, all of a queue is taken to be ahead of it.
const MAX_AHEAD: usize = 4096;

/// From the release of one task to the end of another. With no streams, both are in one body.
#[derive(Clone, Debug)]
pub struct Course {
    pub first: TaskId,
    pub streams: Vec<StreamId>,
    pub last: TaskId,
}

/// The latency of a course, and the run of each of its bodies that gives the greatest.
#[derive(Clone, Default)]
pub struct Measured {
    pub latency: Latency,
    pub runs: Vec<usize>,
}

/// One design, unrolled with times.
pub struct Timing<'a> {
    side: Side<'a>,
    /// Absent if less than a hyper-period was unrolled.
    cycle: Option<Picos>,
    counts: FxHashMap<StreamId, Counts>,
    /// The queues from which a run takes one message, by their streams.
    queues: FxHashMap<StreamId, OneByOne>,
    /// The start of each run's frame.
    starts: RefCell<IndexVec<BodyId, Option<Series>>>,
    responses: Responses,
}

#[derive(Clone, Copy)]
struct OneByOne {
    size: usize,
    is_shared: bool,
    grows: bool,
}

/// How far a value has come at the latest, in time since its release.
#[derive(Clone, Copy)]
struct Progress {
    /// Absent once the runs are not known.
    run: Option<usize>,
    released: Picos,
    ended: Picos,
}

impl<'a> Timing<'a> {
    /// Absent if the design has no execution that meets its deadlines, or its times are too long.
    pub fn new(
        design: &'a Design,
        paces: &'a Paces,
        courses: &[Course],
        options: &'a Options,
    ) -> Option<Self> {
        let mut setting = Setting::new(&[(design, paces)], 2).ok()?;
        setting.regime = Regime::Punctual;
        let mut side =
            Side::new(design, paces, &setting, setting.unrolling(false), options).ok()?;
        let cycle = setting.cut_off.is_none().then(|| paces.hyper_period(design));
        let streams =
            courses.iter().flat_map(|it| it.streams.iter().copied()).unique().collect_vec();
        // Bounds stay safe if all is taken as possible that the known order allows.
        side.oracle.is_exact = true;
        let counts = series::counts(&mut side, &streams, cycle);
        let mut queues = FxHashMap::default();
        let sampled = design.streams.indices().filter(|&it| {
            let stream = &design.streams[it];
            stream.is_blocking() || !stream.triggers
        });
        for port in backlog::ports(design, paces, sampled).iter().filter(|it| !it.queue.takes_all) {
            let size = port.queue.size.min(u32::MAX.into()) as usize;
            let (is_shared, grows) = (port.streams.len() > 1, port.grows(design, paces));
            queues.extend(port.streams.iter().map(|&it| (it, OneByOne { size, is_shared, grows })));
        }
        Some(Self {
            cycle,
            counts: streams.into_iter().zip(counts).collect(),
            queues,
            starts: RefCell::new(design.bodies.iter().map(|_| None).collect()),
            responses: Responses::new(&side, cycle.is_some()),
            side,
        })
    }

    pub fn measure(&self, course: &Course) -> Measured {
        let (design, source) = (self.side.design, self.side.design.tasks[course.first].body);
        let responses = self.responses.along(&self.side, course);
        let items = (0..self.side.compared[source]).rev();
        let journeys = items.clone().map(|item| (self.follow(course, &responses, item), item));
        let (mut in_flight, mut worst) = (Some(0), Vec::<Progress>::new());
        for (journey, item) in journeys {
            let latency = journey[journey.len() - 1].ended;
            in_flight =
                in_flight.zip(self.overlapping(source, item, latency)).map(|(a, b)| a.max(b));
            if worst.last().is_none_or(|it| it.ended <= latency) {
                worst = journey;
            }
        }
        // Without a period, frames only put runs in order.
        let limit = self
            .side
            .paces
            .default_period
            .map_or(self.side.paces.fallback_period() / 2, |_| MAX_TIME);
        let greatest = worst.last().map(|it| it.ended).filter(|&it| it < limit);
        let mut ends = worst.iter().map(|it| it.ended).collect_vec();
        (1..ends.len()).rev().for_each(|step| ends[step - 1] = ends[step - 1].min(ends[step]));
        let tasks = self.tasks(course).map(|task| design.tasks[task].element.path.clone());
        let added = [0].into_iter().chain(ends).tuple_windows().map(|(a, b)| as_time(b - a));
        let grows = |stream| self.queues.get(stream).is_some_and(|it| it.grows);
        let latency = Latency {
            least: as_time(
                items.map(|item| self.least(course, item).unwrap_or(0)).min().unwrap_or(0),
            ),
            greatest: greatest.map(as_time),
            allowed: None,
            steps: tasks.zip(added).filter(|_| greatest.is_some()).collect(),
            in_flight: in_flight.filter(|_| greatest.is_some()),
            drains: !course.streams.iter().any(grows),
        };
        Measured { latency, runs: worst.iter().map_while(|it| it.run).collect() }
    }

    /// The task of each body on the course after which the value goes on.
    fn tasks<'c>(&self, course: &'c Course) -> impl Iterator<Item = TaskId> + use<'a, 'c> {
        let design = self.side.design;
        course.streams.iter().map(|&it| design.streams[it].producer).chain([course.last])
    }

    /// The progress at each body of the value that one run of the first produces.
    fn follow(&self, course: &Course, responses: &[Picos], item: usize) -> Vec<Progress> {
        let (design, graph, bounds) =
            (self.side.design, self.side.graph(), &self.side.oracle.bounds);
        let source = design.tasks[course.first].body;
        let release = graph.run(source, item).release;
        let origin = bounds.earliest[release].time();
        let mut progress = Progress { run: self.cycle.map(|_| item), released: 0, ended: 0 };
        // Whether each run so far lies in the frame of the first.
        let (mut journey, mut in_frame) = (Vec::new(), true);
        for (step, task) in self.tasks(course).enumerate() {
            if let Some(&stream) = step.checked_sub(1).map(|hop| &course.streams[hop]) {
                progress = self.pass(stream, progress);
                in_frame &= design.streams[stream].triggers;
            }
            let body = design.tasks[task].body;
            if step > 0 && reader(design, course.streams[step - 1]) != body {
                // One entrypoint has read the value, and the next run of another sends it on.
                let period = self.side.paces.bodies[body].period.unwrap_or(ENDLESS);
                let released = progress.released + period + 2 * self.responses.frames[body];
                progress = Progress { run: None, released: released.min(ENDLESS), ..progress };
            }
            let by_run = progress.run.and_then(|run| self.run(body, run)).map(|(run, shift)| {
                let end = if step == course.streams.len() {
                    graph.jobs[graph.job_in(run, task)].end()
                } else {
                    run.end
                };
                let settled = run.frame.settled.saturating_add(shift);
                match graph.events[end].clock == graph.events[release].clock {
                    true => bounds.latest[end].time().saturating_add(shift).min(settled),
                    false if in_frame => settled,
                    false => self.next_release(source, settled).unwrap_or(ENDLESS),
                }
            });
            let by_sum = (progress.released + responses[step]).min(ENDLESS);
            progress.ended = by_run.map_or(by_sum, |end| (end - origin).clamp(0, by_sum));
            progress.released = progress.released.min(progress.ended);
            journey.push(progress);
        }
        journey
    }

    /// The run of the reader that takes the value on, and its release.
    fn pass(&self, id: StreamId, writer: Progress) -> Progress {
        let Side { design, paces, .. } = self.side;
        let (stream, from) = (&design.streams[id], self::writer(design, id));
        let frame = self.responses.frames[from];
        let period = paces.bodies[from].period.unwrap_or(ENDLESS);
        let is_due = open_ended_delay(design, id, work(design, from), period).is_none();
        let delay =
            stream.delay.map_or(if stream.remote { ENDLESS } else { 0 }, |it| picos(it.value));
        let due = if is_due { writer.released + frame } else { ENDLESS };
        let mut arrival = (writer.ended + delay).min(due.max(writer.ended));
        if stream.delivery == Delivery::Delayed {
            let deadline = design.threads[design.bodies[from].thread].deadline;
            let deadline = writer.released + deadline.map_or(period, |it| picos(it.value));
            arrival = if stream.delay.is_some() && delay > period {
                arrival.max(deadline)
            } else {
                deadline
            };
        }
        let pace = &paces.bodies[reader(design, id)];
        let gap = match pace.drive {
            Drive::Periodic => pace.period.unwrap_or(ENDLESS),
            _ => pace.period.unwrap_or(ENDLESS) + self.responses.frames[reader(design, id)],
        };
        let queue = self.queues.get(&id);
        let turns = usize::from(!stream.triggers) + queue.map_or(0, |it| it.size - 1);
        let sure = Some(&self.counts[&id].sure).filter(|it| it.is_endless());
        let run = writer.run.zip(sure).map(|(run, sure)| {
            let first = |ahead: usize| sure.first_above((run - ahead) as i64) + ahead;
            match queue {
                Some(it)
                    if it.is_shared || it.grows || it.size.min(sure.step as usize) > MAX_AHEAD =>
                {
                    first(0) + it.size - 1
                }
                Some(it) => {
                    (0..it.size.min(run.min(sure.step as usize) + 1)).map(first).max().unwrap_or(0)
                }
                None => first(0),
            }
        });
        let wait = gap.saturating_mul(turns as Picos).min(ENDLESS);
        Progress { run, released: (arrival.min(ENDLESS) + wait).min(ENDLESS), ended: ENDLESS }
    }

    /// Absent where nothing better than zero is known.
    fn least(&self, course: &Course, item: usize) -> Option<Picos> {
        let (design, graph, bounds) =
            (self.side.design, self.side.graph(), &self.side.oracle.bounds);
        course.is_unbroken(design).then_some(())?;
        let run = course.streams.iter().try_fold(item, |run, stream| {
            let possible = &self.counts[stream].possible;
            possible.is_endless().then(|| possible.first_above(run as i64))
        })?;
        let (run, shift) = self.run(design.tasks[course.last].body, run)?;
        let end = graph.jobs[graph.job_in(run, course.last)].end();
        let release = graph.run(design.tasks[course.first].body, item).release;
        let least =
            bounds.earliest[end].time().saturating_add(shift) - bounds.latest[release].time();
        (graph.events[end].clock == graph.events[release].clock).then_some(least)
    }

    fn with_starts<T>(&self, body: BodyId, read: impl FnOnce(&Series) -> T) -> Option<T> {
        let (side, cycle) = (&self.side, self.cycle.filter(|_| !self.side.cut_short[body])?);
        let mut starts = self.starts.borrow_mut();
        let starts = starts[body].get_or_insert_with(|| {
            let known = (0..side.compared[body]).map(|run| side.graph().run(body, run).frame.start);
            Series::new(known.collect(), runs_in(side.paces, body, cycle).map(|runs| (runs, cycle)))
        });
        starts.is_endless().then(|| read(starts))
    }

    /// The unrolled run that a run repeats, and how much earlier it is.
    fn run(&self, body: BodyId, number: usize) -> Option<(&Run, Picos)> {
        let (known, cycles) = self.with_starts(body, |starts| starts.fold(number))?;
        let shift = cycles.checked_mul(self.cycle?).filter(|&shift| shift < ENDLESS)?;
        Some((self.side.graph().run(body, known), shift))
    }

    /// Across clocks, all that is settled by a time is over when this body's next frame begins.
    fn next_release(&self, body: BodyId, time: Picos) -> Option<Picos> {
        let (run, shift) =
            self.run(body, self.with_starts(body, |it| it.first_above(time - 1))?)?;
        Some(self.side.oracle.bounds.latest[run.release].time().min(run.frame.settled) + shift)
    }

    /// How many runs from this one on can be released before its value is through.
    fn overlapping(&self, body: BodyId, item: usize, latency: Picos) -> Option<u64> {
        let run = self.side.graph().run(body, item);
        let released = self.side.oracle.bounds.latest[run.release].time().min(run.frame.settled);
        let until = released + latency - (run.frame.release - run.frame.start);
        let next = self.with_starts(body, |starts| starts.first_above(until - 1))?;
        Some(next.saturating_sub(item).max(1) as u64)
    }
}

impl Course {
    pub fn bodies<'c>(&'c self, design: &'c Design) -> impl Iterator<Item = BodyId> + Clone + 'c {
        let readers = self.streams.iter().map(|&stream| reader(design, stream));
        [design.tasks[self.first].body].into_iter().chain(readers)
    }

    /// Whether the body that reads each stream also writes the next.
    fn is_unbroken(&self, design: &Design) -> bool {
        self.streams.iter().tuple_windows().all(|(&a, &b)| reader(design, a) == writer(design, b))
    }

    /// A shortest chain of streams that leads from one task to another.
    pub fn between(design: &Design, first: TaskId, last: TaskId) -> Option<Self> {
        let (from, to) = (design.tasks[first].body, design.tasks[last].body);
        let ports =
            design.streams.indices().filter(|&it| design.streams[it].kind == StreamKind::Port);
        let exits = ports.into_group_map_by(|&stream| writer(design, stream));
        let (mut entries, mut seen) = (FxHashMap::default(), FxHashSet::from_iter([from]));
        let mut frontier = std::collections::VecDeque::from([from]);
        while let Some(body) = frontier.pop_front() {
            for &stream in exits.get(&body).into_iter().flatten() {
                let next = reader(design, stream);
                if seen.insert(next) {
                    entries.insert(next, stream);
                    frontier.push_back(next);
                }
            }
        }
        let back = std::iter::successors(entries.get(&to), |&&it| entries.get(&writer(design, it)));
        let mut streams = back.copied().collect_vec();
        streams.reverse();
        (!streams.is_empty() || from == to && first <= last).then_some(Self {
            first,
            streams,
            last,
        })
    }
}
