//! Lays the runs of each body out in time.

use index_vec::{IndexVec, index_vec};

use super::moment::{MAX_TIME, Picos, picos};
use super::pace::{Drive, Paces, Rate, writer};
use crate::design::{BodyId, Design, Stated, StreamId, Time};

/// The most runs of one body in one frame that are analysed. Chains of threads with two triggers
/// each double their runs at every link.
const MAX_RUNS_PER_FRAME: usize = 64;

/// In a large design fewer are analysed, so that these runs stay below this number in all.
const MAX_REPEATED_RUNS: usize = 100_000;

/// A body that runs more often than that stays undecided, so only so many of its runs are searched.
const RUNS_IF_CUT_SHORT: usize = 3;

/// The time that belongs to one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    pub start: Picos,
    /// Its release if it is periodic, else its start.
    pub release: Picos,
    /// The run is over by then: its next release, unless its deadline is later.
    pub settled: Picos,
    pub period: Picos,
    /// When it ends if it has a core to itself. This tells which frame a slow message reaches.
    nominal_end: Picos,
}

/// Something that dispatches a body once.
#[derive(Clone, Copy, Debug)]
pub struct Cause {
    pub origin: Origin,
    pub frame: Frame,
}

#[derive(Clone, Copy, Debug)]
pub enum Origin {
    /// The body's own period.
    Own,
    /// The message of that run of the writer.
    Message(StreamId, usize),
    /// The blocking messages, for that run of the fastest of their writers.
    Join(BodyId, usize),
}

/// The frames of every run that starts before a horizon.
pub struct Frames<'a> {
    design: &'a Design,
    paces: &'a Paces,
    horizon: Picos,
    pub runs: IndexVec<BodyId, Vec<Frame>>,
    /// Whether a body runs more often than is laid out.
    pub cut_short: IndexVec<BodyId, bool>,
    pub work: IndexVec<BodyId, Option<Picos>>,
}

impl<'a> Frames<'a> {
    pub fn new(design: &'a Design, paces: &'a Paces, horizon: Picos) -> Self {
        let runs = index_vec![Vec::new(); design.bodies.len()];
        let cut_short = index_vec![false; design.bodies.len()];
        let work = design.bodies.indices().map(|body| work(design, body)).collect();
        let mut frames = Self { design, paces, horizon, runs, cut_short, work };
        let most = (MAX_REPEATED_RUNS / design.tasks.len().max(1)).clamp(2, MAX_RUNS_PER_FRAME);
        for group in &paces.groups {
            if paces.bodies[group[0]].cyclic {
                frames.lay_out_cycle(group);
            } else {
                frames.lay_out(group[0], most);
            }
        }
        frames
    }

    /// The longest delay among the messages that are not simply due by their senders' next releases.
    pub fn longest_open_delay(design: &Design, paces: &Paces) -> Option<Picos> {
        let delayed = design
            .streams
            .indices()
            .filter(|&it| design.streams[it].delay.is_some() && paces.follows(design, it))
            .collect::<Vec<_>>();
        let frames = (!delayed.is_empty()).then(|| Frames::new(design, paces, 1))?;
        let first_frame = |stream| frames.runs[writer(design, stream)].first().copied();
        delayed
            .into_iter()
            .filter_map(|stream| frames.open_ended_delay(stream, first_frame(stream)?))
            .max()
    }

    /// When the last of the runs is over.
    pub fn last_settled(&self) -> Picos {
        self.runs
            .iter()
            .filter_map(|runs| runs.last())
            .map(|frame| frame.settled)
            .max()
            .unwrap_or(0)
    }

    /// Everything that dispatches the body, in the order of the frames.
    pub fn causes(&self, body: BodyId) -> Vec<Cause> {
        let pace = &self.paces.bodies[body];
        // A run in the frame of a trigger can be released by any of the body's own causes in it.
        let triggering =
            pace.triggers.iter().chain(&pace.waits).filter(|_| pace.drive == Drive::Hybrid);
        let last = triggering.filter_map(|&stream| self.runs[writer(self.design, stream)].last());
        let until = last.map(|frame| frame.start + frame.period).fold(self.horizon, Picos::max);
        let own = self
            .own_frames(body, until.min(2 * self.horizon - 1))
            .map(|frame| Cause { origin: Origin::Own, frame });
        let mut causes: Vec<Cause> = own.collect();
        for &stream in &pace.triggers {
            let runs = 0..self.runs[writer(self.design, stream)].len();
            causes.extend(runs.map(|run| Cause {
                origin: Origin::Message(stream, run),
                frame: self.arrival(stream, run),
            }));
        }
        let joined = self.paces.joined(self.design, body);
        let writers = joined.clone().map(|stream| writer(self.design, stream));
        if let Some(fastest) = writers.max_by_key(|&writer| self.runs[writer].len()) {
            for (run, &(mut frame)) in self.runs[fastest].iter().enumerate() {
                // A slower writer's later deadline does not stretch the frame; a slow message does.
                for stream in joined.clone() {
                    let Some(awaited) = self.awaited_in_order(stream, fastest, run) else {
                        continue;
                    };
                    let arrival = self.arrival(stream, awaited);
                    if arrival.period <= frame.period {
                        frame.settled = frame.settled.max(arrival.settled);
                        frame.nominal_end = frame.nominal_end.max(arrival.nominal_end);
                    }
                }
                causes.push(Cause { origin: Origin::Join(fastest, run), frame });
            }
        }
        causes.sort_by_key(|cause| (cause.frame.start, cause.frame.settled));
        causes
    }

    /// The writer's run that an `InOrder` reader waits for: the latest whose frame starts no later
    /// than its own. Where both run several times in that frame, they keep in step.
    pub fn awaited_in_order(&self, stream: StreamId, reader: BodyId, run: usize) -> Option<usize> {
        let (writes, reads) = (&self.runs[writer(self.design, stream)], &self.runs[reader]);
        let same_frame = |runs: &[Frame]| {
            let start = reads[run].start;
            runs.partition_point(|f| f.start < start)..runs.partition_point(|f| f.start <= start)
        };
        let (written, read) = (same_frame(writes), same_frame(reads));
        (written.start + ((run - read.start + 1) * written.len()).div_ceil(read.len()))
            .checked_sub(1)
    }

    /// The writer's run that an `Immediate` reader waits for: the latest released no later.
    pub fn awaited_immediately(
        &self,
        stream: StreamId,
        reader: BodyId,
        run: usize,
    ) -> Option<usize> {
        let release = self.runs[reader][run].release;
        self.runs[writer(self.design, stream)]
            .partition_point(|f| f.release <= release)
            .checked_sub(1)
    }

    pub fn open_ended_delay(&self, stream: StreamId, frame: Frame) -> Option<Picos> {
        open_ended_delay(self.design, stream, self.work[writer(self.design, stream)], frame.period)
    }

    /// The frame in which a message sets its receiver going.
    pub fn arrival(&self, stream: StreamId, run: usize) -> Frame {
        let body = writer(self.design, stream);
        let mut frame = Frame { release: self.runs[body][run].start, ..self.runs[body][run] };
        if let Some(delay) = self.open_ended_delay(stream, frame) {
            let sent = if self.work[body].is_some() { frame.nominal_end } else { frame.settled };
            frame.nominal_end = (sent + delay).min(4 * MAX_TIME);
            let late = (frame.nominal_end - frame.settled).max(0);
            frame.settled += num_integer::div_ceil(late, frame.period) * frame.period;
        }
        frame
    }

    fn own_frames(&self, body: BodyId, horizon: Picos) -> impl Iterator<Item = Frame> + use<> {
        let pace = &self.paces.bodies[body];
        let thread = &self.design.threads[self.design.bodies[body].thread];
        let periodic = pace.drive == Drive::Periodic;
        let stated = |time: Option<Stated<Time>>| {
            time.filter(|_| periodic).map_or(0, |time| picos(time.value))
        };
        let (offset, deadline) = (stated(thread.offset), stated(thread.deadline));
        pace.own_period.into_iter().flat_map(move |period| {
            periods(period, horizon).map(move |frame| Frame {
                release: frame.start + offset,
                settled: frame.start + offset + period.max(deadline),
                nominal_end: frame.start + offset,
                ..frame
            })
        })
    }

    fn lay_out(&mut self, body: BodyId, most: usize) {
        let causes = self.causes(body);
        let mut writers = self.paces.drivers(self.design, body).map(|s| writer(self.design, s));
        let mut per_frame = causes.chunk_by(|a, b| a.frame.start == b.frame.start);
        self.cut_short[body] =
            per_frame.any(|it| it.len() > most) || writers.any(|writer| self.cut_short[writer]);
        let most_per_frame = if self.cut_short[body] { most.min(RUNS_IF_CUT_SHORT) } else { most };
        // The n-th run lies between the n-th start and the n-th end among its causes.
        let mut ends: Vec<Picos> = causes.iter().map(|cause| cause.frame.settled).collect();
        ends.sort_unstable();
        let work = self.work[body].unwrap_or(0);
        let mut runs = Vec::<Frame>::with_capacity(causes.len());
        for (cause, settled) in causes.iter().zip(ends) {
            let full = runs.len().checked_sub(most_per_frame);
            if full.is_none_or(|first| runs[first].start < cause.frame.start) {
                let nominal_end = (cause.frame.nominal_end + work).min(4 * MAX_TIME);
                let periodic = self.paces.bodies[body].drive == Drive::Periodic;
                let release = if periodic { cause.frame.release } else { cause.frame.start };
                runs.push(Frame { settled, nominal_end, release, ..cause.frame });
            }
        }
        self.runs[body] = runs;
    }

    /// Only the first round of a cycle is laid out, once for each frame in which it is entered.
    fn lay_out_cycle(&mut self, group: &[BodyId]) {
        let entering = self.paces.entering(self.design, group);
        let mut runs: Vec<Frame> =
            entering.iter().flat_map(|&body| self.runs[body].clone()).collect();
        runs.extend(group.iter().flat_map(|&body| self.own_frames(body, self.horizon)));
        if runs.is_empty() {
            runs.extend(periods(self.paces.fallback_period(), self.horizon));
        }
        runs.sort_by_key(|frame| (frame.start, frame.settled));
        runs.dedup_by_key(|frame| frame.start);
        let mut settled = 0;
        for frame in &mut runs {
            settled = frame.settled.max(settled);
            (frame.release, frame.settled) = (frame.start, settled);
        }
        for &body in group {
            self.runs[body] = runs.clone();
            self.cut_short[body] = self.paces.bodies[body].rate == Rate::Unbounded;
        }
    }
}

/// The delay of a message that is not simply due by its sender's next release.
pub fn open_ended_delay(
    design: &Design,
    stream: StreamId,
    work: Option<Picos>,
    period: Picos,
) -> Option<Picos> {
    let delay = picos(design.streams[stream].delay?.value);
    (work.is_some() || delay > period).then_some(delay)
}

/// When a delayed stream hands the value of its writer's run over: at that run's deadline.
pub fn handed_over(design: &Design, stream: StreamId, written: Frame) -> Picos {
    let deadline = design.threads[design.thread_of(design.streams[stream].producer)].deadline;
    written.release + deadline.map_or(written.period, |it| picos(it.value))
}

fn periods(period: Picos, horizon: Picos) -> impl Iterator<Item = Frame> {
    (0..num_integer::div_ceil(horizon, period)).map(move |k| {
        let start = k * period;
        Frame { start, release: start, settled: start + period, period, nominal_end: start }
    })
}

/// The largest time of a body's own tasks: its thread's, else the sum if each states one.
pub fn work(design: &Design, body: BodyId) -> Option<Picos> {
    let body = &design.bodies[body];
    if let Some(stated) = design.threads[body.thread].execution_time {
        return Some(picos(stated.value));
    }
    let mut own =
        body.task_ids().map(|task| &design.tasks[task]).filter(|task| task.server.is_none());
    own.try_fold(0, |sum: Picos, task| {
        Some((sum + picos(task.execution_time?.value)).min(MAX_TIME))
    })
}
