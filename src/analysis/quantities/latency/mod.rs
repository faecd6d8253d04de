//! Safe bounds on the time that a value takes along a chain of streams.
//!
//! A value has arrived at a task when the task has it or a later one, so a value that is overwritten
//! counts until its successor is through. Two bounds are carried along the chain, and each task
//! gets the smaller: the latest end of the first run that surely has the value, and the sum of the
//! delays, waits and response times so far. The first is tight on one clock, the second across
//! clocks and behind a thread that is released at any moment.

mod certify;
mod response;
mod timetable;
mod trial;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
pub use trial::{Suspect, exceed};

use self::response::Responses;
use self::timetable::Timetable;
use super::Latency;
use super::backlog;
use crate::analysis::Options;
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
    design: &'a Design,
    paces: &'a Paces,
    table: Timetable,
    /// The queues from which a run takes one message, by their streams.
    queues: FxHashMap<StreamId, OneByOne>,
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
        options: &Options,
    ) -> Option<Self> {
        let streams = courses.iter().flat_map(|it| it.streams.iter().copied()).unique();
        let table = Timetable::new((design, paces), streams.collect(), options)?;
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
        let responses = Responses::new((design, paces), &table);
        Some(Self { design, paces, table, queues, responses })
    }

    pub fn measure(&self, course: &Course) -> Measured {
        let (design, source) = (self.design, self.design.tasks[course.first].body);
        let responses = self.responses.along(self, course);
        let repeating = self.table.items(design, course);
        let items = (0..repeating.unwrap_or(self.table.bodies[source].known.len())).rev();
        let follow = |item| self.follow(course, &responses, item, repeating.is_some());
        let journeys = items.clone().map(|item| (follow(item), item));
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
        let limit =
            self.paces.default_period.map_or(self.paces.fallback_period() / 2, |_| MAX_TIME);
        let greatest = worst.last().map(|it| it.ended).filter(|&it| it < limit);
        let mut ends = worst.iter().map(|it| it.ended).collect_vec();
        (1..ends.len()).rev().for_each(|step| ends[step - 1] = ends[step - 1].min(ends[step]));
        let tasks = self.tasks(course).map(|task| design.tasks[task].element.path.clone());
        let added = [0].into_iter().chain(ends).tuple_windows().map(|(a, b)| as_time(b - a));
        let grows = |stream| self.queues.get(stream).is_some_and(|it| it.grows);
        let leasts = items.map(|item| self.least(course, item).unwrap_or(0));
        let least = repeating.and_then(|_| leasts.take_while_inclusive(|&it| it > 0).min());
        let latency = Latency {
            least: as_time(least.unwrap_or(0)),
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
        let design = self.design;
        course.streams.iter().map(|&it| design.streams[it].producer).chain([course.last])
    }

    /// The progress at each body of the value that one run of the first produces.
    fn follow(
        &self,
        course: &Course,
        responses: &[Picos],
        item: usize,
        repeats: bool,
    ) -> Vec<Progress> {
        let design = self.design;
        let source = &self.table.bodies[design.tasks[course.first].body];
        let (first, shift) = source.item(item);
        let origin = first.release.earliest + shift;
        let mut progress = Progress { run: repeats.then_some(item), released: 0, ended: 0 };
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
                let period = self.paces.bodies[body].period.unwrap_or(ENDLESS);
                let released = progress.released + period + 2 * self.longest_frame(body);
                progress = Progress { run: None, released: released.min(ENDLESS), ..progress };
            }
            let run = progress.run.and_then(|run| self.table.bodies[body].at(run));
            let by_run = run.map(|(run, shift)| {
                let end = if step == course.streams.len() { run.end_of(task) } else { run.end };
                let settled = run.frame.settled.saturating_add(shift);
                match end.clock == first.release.clock {
                    true => end.latest.saturating_add(shift).min(settled),
                    false if in_frame => settled,
                    false => source.next_release(settled).unwrap_or(ENDLESS),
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
        let Self { design, paces, .. } = *self;
        let (stream, from) = (&design.streams[id], self::writer(design, id));
        let frame = self.longest_frame(from);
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
            _ => pace.period.unwrap_or(ENDLESS) + self.longest_frame(reader(design, id)),
        };
        let queue = self.queues.get(&id);
        let turns = usize::from(!stream.triggers) + queue.map_or(0, |it| it.size - 1);
        let sure = Some(&self.table.counts[&id].sure).filter(|it| it.is_endless());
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
        let (design, bodies) = (self.design, &self.table.bodies);
        course.is_unbroken(design).then_some(())?;
        let run = course.streams.iter().try_fold(item, |run, stream| {
            let possible = &self.table.counts[stream].possible;
            possible.is_endless().then(|| possible.first_above(run as i64))
        })?;
        let (last, later) = bodies[design.tasks[course.last].body].at(run)?;
        let (first, shift) = bodies[design.tasks[course.first].body].item(item);
        let end = last.end_of(course.last);
        let least = end.earliest.saturating_add(later) - shift - first.release.latest;
        (end.clock == first.release.clock).then_some(least)
    }

    /// How many runs from this one on can be released before its value is through.
    fn overlapping(&self, body: BodyId, item: usize, latency: Picos) -> Option<u64> {
        let runs = &self.table.bodies[body];
        let (run, shift) = runs.item(item);
        let released = run.release.latest.min(run.frame.settled) + shift;
        let next = runs.first_from(released + latency - (run.frame.release - run.frame.start))?;
        Some(next.saturating_sub(item).max(1) as u64)
    }

    fn longest_frame(&self, body: BodyId) -> Picos {
        self.table.bodies[body].longest_frame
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
