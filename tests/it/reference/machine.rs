//! The states of one design, and every step from each.
//!
//! Each clock alternates between the instant at a whole time and a tick to the next. All other
//! steps take no time, and can come before or after an instant.

use smallvec::SmallVec;

use super::model::*;
use super::runs::{Causes, Message, Paced, Run, Unrolled};

/// Which executions are wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// One iteration, in which no time passes.
    OneIteration,
    /// One period and no shift: time passes, but any thread may come before the periodic ones.
    AlikeIterations,
    AlikeWithTimesZero,
    AsStated,
    UnstatedTimesZero,
    /// Unstated times and delays are zero, clocks are aligned, and late jobs run on.
    Overrun,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Clock {
    pub now: i16,
    pub is_past_instant: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Progress {
    pub released: u8,
    /// How many of its causes at any moment have happened.
    spontaneous: u8,
    /// The current run, and the current call in it.
    pub run: u8,
    pub call: u8,
    pub has_started: bool,
    used: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct State {
    pub clocks: [Clock; 3],
    pub threads: [Progress; 4],
    /// How many messages each stream has sent.
    sent: SmallVec<[u8; 16]>,
    /// Sorted: stream, run, and when it is due on the sender's clock.
    in_flight: SmallVec<[(u8, u8, i16); 8]>,
    /// Sorted: thread, run and deadline, where that counts from a release at any moment.
    deadlines: SmallVec<[(u8, u8, i16); 4]>,
}

impl State {
    fn has_arrived(&self, (stream, run): Message) -> bool {
        let (stream, run) = (stream as u8, run as u8);
        run < self.sent[stream as usize]
            && !self.in_flight.iter().any(|it| (it.0, it.1) == (stream, run))
    }

    /// How many of the first messages have all arrived.
    pub fn unbroken(&self, stream: usize) -> usize {
        (0..).take_while(|&run| self.has_arrived((stream, run))).count()
    }

    /// The newest run whose message has arrived, counting from 1.
    pub fn newest(&self, stream: usize) -> usize {
        let mut runs = 0..self.sent[stream] as usize;
        runs.rfind(|&run| self.has_arrived((stream, run))).map_or(0, |run| run + 1)
    }
}

pub struct Machine<'a> {
    pub paced: &'a Paced<'a>,
    pub unrolled: &'a Unrolled,
    reading: Reading,
    /// No clock passes this time.
    end: Time,
    /// For each thread its clock, and for each stream its writer and its reader.
    clocks: Vec<usize>,
    ends: Vec<(usize, usize)>,
}

impl<'a> Machine<'a> {
    pub fn new(
        paced: &'a Paced<'a>,
        unrolled: &'a Unrolled,
        reading: Reading,
        until: Time,
    ) -> Self {
        let processors = &paced.model.processors;
        let clock = |thread: &Thread| match processors[thread.processor].shares_clock {
            _ if reading == Reading::Overrun => 0,
            true => processors.iter().position(|it| it.shares_clock).unwrap(),
            false => thread.processor,
        };
        let end = match reading {
            Reading::OneIteration => 0,
            Reading::Overrun => until,
            _ => unrolled.runs.iter().flatten().map(|run| run.horizon).max().unwrap(),
        };
        let clocks = paced.model.threads.iter().map(clock).collect();
        let ends = paced.streams.iter().map(|stream| paced.model.ends(stream)).collect();
        Self { paced, unrolled, reading, end, clocks, ends }
    }

    pub fn start(&self) -> State {
        State { sent: self.ends.iter().map(|_| 0).collect(), ..State::default() }
    }

    /// Whether an execution that has come here counts.
    pub fn is_complete(&self, state: &State) -> bool {
        self.reading == Reading::Overrun || self.threads().all(|it| self.run(state, it).is_none())
    }

    pub fn successors(&self, state: &State) -> Vec<State> {
        let mut next = Vec::new();
        let able: SmallVec<[_; 4]> = self.threads().filter(|&it| self.may_run(state, it)).collect();
        for &thread in &able {
            self.work(state, thread, &mut next);
        }
        for stream in self.threads().flat_map(|thread| self.leaving(state, thread)) {
            let mut sent = state.clone();
            self.send(&mut sent, stream);
            next.push(sent);
        }
        next.extend(self.threads().filter_map(|thread| self.happen(state, thread)));
        next.extend((0..state.in_flight.len()).map(|at| {
            let mut delivered = state.clone();
            delivered.in_flight.remove(at);
            delivered
        }));
        for clock in 0..state.clocks.len() {
            if self.threads_on(clock).all(|thread| self.run(state, thread).is_none()) {
                continue;
            }
            if state.clocks[clock].is_past_instant {
                self.tick(state, clock, &able, &mut next);
            } else {
                next.extend(self.instant(state, clock, &able));
            }
        }
        next.iter_mut().for_each(|state| self.count_causes(state));
        next
    }

    /// How many runs are unfinished at a deadline that is now or past.
    pub fn late_runs(&self, state: &State, thread: usize) -> usize {
        let (stated, now) = (&self.paced.model.threads[thread], self.now(state, thread));
        let is_due = |it: &&(u8, u8, i16)| it.0 as usize == thread && Time::from(it.2) <= now;
        let unfinished = &self.unrolled.runs[thread][state.threads[thread].run as usize..];
        if self.paced.is_periodic(thread) {
            let deadline = stated.offset + stated.deadline.or(stated.period).unwrap();
            return unfinished.iter().take_while(|run| run.frame + deadline <= now).count();
        }
        state.deadlines.iter().filter(is_due).count()
    }

    /// The streams of the thread that its current run has still to send on.
    fn unsent(&self, state: &State, thread: usize) -> impl Iterator<Item = usize> {
        let run = state.threads[thread].run;
        (0..self.ends.len()).filter(move |&it| self.ends[it].0 == thread && state.sent[it] == run)
    }

    /// Those of them that leave at any moment of the job that is under way.
    fn leaving(&self, state: &State, thread: usize) -> impl Iterator<Item = usize> {
        let Progress { call, has_started, .. } = state.threads[thread];
        let task = self.paced.model.threads[thread].calls[call as usize].task;
        self.unsent(state, thread).filter(move |&stream| {
            let stream = self.paced.streams[stream];
            has_started && stream.source == Source::EventPort && stream.from == task
        })
    }

    /// Starts the current job, or ends it.
    fn work(&self, state: &State, thread: usize, next: &mut Vec<State>) {
        let (progress, stated) = (state.threads[thread], &self.paced.model.threads[thread]);
        let mut after = state.clone();
        if !progress.has_started {
            after.threads[thread].has_started = true;
            return next.push(after);
        } else if self.leaving(state, thread).next().is_some() {
            return;
        }
        let is_last = progress.call as usize + 1 == stated.calls.len();
        for stream in self.unsent(state, thread).filter(|_| is_last) {
            self.send(&mut after, stream);
        }
        let used = if stated.time.is_some() && !is_last { progress.used } else { 0 };
        let (run, call) =
            if is_last { (progress.run + 1, 0) } else { (progress.run, progress.call + 1) };
        after.threads[thread] = Progress { run, call, used, has_started: false, ..progress };
        after.deadlines.retain(|it| it.0 as usize != thread || it.1 >= run);
        next.push(after);
    }

    fn send(&self, state: &mut State, stream: usize) {
        let (writer, run) = (self.ends[stream].0, state.sent[stream]);
        state.sent[stream] += 1;
        if !self.paced.is_remote(stream) {
            return;
        }
        let (now, cause) = (self.now(state, writer), &self.unrolled.runs[writer][run as usize]);
        let has_time = self.reading == Reading::Overrun || self.paced.time(writer).is_some();
        let due = match self.paced.delay(stream) {
            None if self.reading == Reading::Overrun => now,
            None => cause.horizon,
            Some(delay) if has_time || delay > cause.period => now + delay,
            Some(delay) => cause.horizon.min(now + delay),
        };
        state.in_flight.push((stream as u8, run, due as i16));
        state.in_flight.sort();
    }

    fn next_cause(&self, state: &State, thread: usize) -> Option<&Run> {
        self.unrolled.causes[thread].spontaneous.get(state.threads[thread].spontaneous as usize)
    }

    /// The thread's next cause at any moment.
    fn happen(&self, state: &State, thread: usize) -> Option<State> {
        let frame = self.next_cause(state, thread)?.frame;
        let Clock { now, is_past_instant } = state.clocks[self.clocks[thread]];
        let may_lead = matches!(
            self.reading,
            Reading::OneIteration | Reading::AlikeIterations | Reading::AlikeWithTimesZero
        );
        let now = Time::from(now);
        let has_begun = frame < now || frame == now && (is_past_instant || may_lead);
        (has_begun && self.has_cleared(state, frame)).then(|| {
            let mut after = state.clone();
            after.threads[thread].spontaneous += 1;
            after
        })
    }

    /// Releases a run that is not periodic for each new cause.
    fn count_causes(&self, state: &mut State) {
        for thread in self.threads().filter(|&thread| !self.paced.is_periodic(thread)) {
            let causes = &self.unrolled.causes[thread];
            let has_arrived = |all: &&Vec<Message>| all.iter().all(|&it| state.has_arrived(it));
            let triggered = causes.triggers.iter().filter(has_arrived).count() as u8;
            let released = state.threads[thread].spontaneous + triggered;
            for run in state.threads[thread].released..released {
                let is_free =
                    self.reading == Reading::Overrun && self.paced.keeps_own_period(thread);
                let default = self.paced.model.threads[thread].period.filter(|_| is_free);
                if let Some(deadline) = self.paced.model.threads[thread].deadline.or(default) {
                    let deadline = self.now(state, thread) + deadline;
                    state.deadlines.push((thread as u8, run, deadline as i16));
                    state.deadlines.sort();
                }
            }
            state.threads[thread].released = released;
        }
    }

    /// Whether all that must be over before a release in this frame is over, on every clock.
    fn has_cleared(&self, state: &State, frame: Time) -> bool {
        let has_ended = |thread| self.run(state, thread).is_none_or(|run| run.horizon > frame);
        let may_fly_on = |&(stream, run, due): &(u8, u8, i16)| {
            let writer = self.ends[stream as usize].0;
            self.unrolled.runs[writer][run as usize].horizon.max(due.into()) > frame
        };
        self.reading == Reading::Overrun
            || self.threads().all(has_ended) && state.in_flight.iter().all(may_fly_on)
    }

    fn instant(&self, state: &State, clock: usize, able: &[usize]) -> Option<State> {
        let now = Time::from(state.clocks[clock].now);
        let can_wait = |&thread: &usize| {
            self.clocks[thread] != clock
                || able.iter().any(|&it| self.share_core(thread, it) && self.has_time(state, it))
        };
        let is_in_time = |thread: usize| match self.reading {
            Reading::Overrun => {
                let is_open = |it: &Run| it.frame == now || self.last_release(thread, it) > now;
                self.next_cause(state, thread).is_none_or(is_open)
            }
            _ => {
                let Causes { triggers, trigger_horizons, .. } = &self.unrolled.causes[thread];
                let due = triggers.iter().zip(trigger_horizons).filter(|it| *it.1 <= now);
                due.flat_map(|it| it.0).all(|&message| state.has_arrived(message))
                    && self.late_runs(state, thread) == 0
                    && self.run(state, thread).is_none_or(|run| run.horizon > now)
            }
        };
        if !able.iter().all(can_wait)
            || !self.threads_on(clock).all(is_in_time)
            || self.is_overdue(state, clock)
        {
            return None;
        }
        let mut after = state.clone();
        after.clocks[clock].is_past_instant = true;
        for thread in self.threads_on(clock).filter(|&thread| self.paced.is_periodic(thread)) {
            let run = self.unrolled.runs[thread].get(state.threads[thread].released as usize);
            let offset = self.paced.model.threads[thread].offset;
            if let Some(run) = run.filter(|run| run.frame + offset == now) {
                self.has_cleared(state, run.frame).then_some(())?;
                after.threads[thread].released += 1;
            }
        }
        Some(after)
    }

    /// One unit of time, which each busy core gives to one of its started jobs.
    fn tick(&self, state: &State, clock: usize, able: &[usize], next: &mut Vec<State>) {
        let now = Time::from(state.clocks[clock].now);
        let still_fits = |thread: usize| {
            let is_open = |cause: &Run| self.last_release(thread, cause) > now;
            self.reading != Reading::Overrun || self.next_cause(state, thread).is_none_or(is_open)
        };
        if now == self.end || self.is_overdue(state, clock) || !self.threads().all(still_fits) {
            return;
        }
        let mut choices = vec![state.clone()];
        choices[0].clocks[clock] = Clock { now: now as i16 + 1, is_past_instant: false };
        for &first in able.iter().filter(|&&thread| self.clocks[thread] == clock) {
            let rivals = || able.iter().copied().filter(|&other| self.share_core(first, other));
            if rivals().next() != Some(first) {
                continue;
            }
            let running =
                rivals().filter(|&it| state.threads[it].has_started && self.has_time(state, it));
            let charge = |thread: usize| {
                choices.iter().cloned().map(move |mut after| {
                    after.threads[thread].used += u8::from(self.budget(state, thread).is_some());
                    after
                })
            };
            choices = running.flat_map(charge).collect();
        }
        next.extend(choices);
    }

    /// For `overrun`, a release is early enough to fit. A blocked thread is released at once.
    fn last_release(&self, thread: usize, cause: &Run) -> Time {
        let last = cause.horizon - self.paced.time(thread).unwrap_or(0);
        if self.paced.keeps_own_period(thread) { last.max(cause.frame) } else { cause.frame }
    }

    fn is_overdue(&self, state: &State, clock: usize) -> bool {
        state.in_flight.iter().any(|&(stream, _, due)| {
            self.clocks[self.ends[stream as usize].0] == clock && due <= state.clocks[clock].now
        })
    }

    /// The thread's own time is for all its calls together. Else each call has its own.
    fn budget(&self, state: &State, thread: usize) -> Option<Time> {
        let stated = &self.paced.model.threads[thread];
        let of_call = stated.calls[state.threads[thread].call as usize].time;
        let own = stated.time.or(of_call);
        if self.is_unstated_zero() { own.or(Some(0)) } else { self.paced.time(thread).and(own) }
    }

    fn is_unstated_zero(&self) -> bool {
        matches!(
            self.reading,
            Reading::UnstatedTimesZero | Reading::AlikeWithTimesZero | Reading::Overrun
        )
    }

    fn has_time(&self, state: &State, thread: usize) -> bool {
        self.budget(state, thread).is_none_or(|time| Time::from(state.threads[thread].used) < time)
    }

    /// Whether the thread can take a step.
    fn may_run(&self, state: &State, thread: usize) -> bool {
        if !self.is_ready(state, thread) {
            return false;
        }
        let rivals =
            || self.threads().filter(|&it| self.share_core(thread, it) && self.is_ready(state, it));
        let has_begun = |&it: &usize| state.threads[it].has_started || state.threads[it].call > 0;
        match rivals().find(has_begun).filter(|_| self.processor(thread).non_preemptive) {
            Some(holder) => holder == thread,
            None => self.urgency(state, thread).is_none_or(|own| {
                rivals().all(|rival| self.urgency(state, rival).is_none_or(|other| other <= own))
            }),
        }
    }

    /// Released, unfinished, not blocked, and in its window.
    fn is_ready(&self, state: &State, thread: usize) -> bool {
        let progress = state.threads[thread];
        progress.run < progress.released
            && self.run(state, thread).unwrap().waits.iter().all(|&it| state.has_arrived(it))
            && self.is_in_window(state, thread)
    }

    fn is_in_window(&self, state: &State, thread: usize) -> bool {
        let Layout::Windows(windows) = &self.processor(thread).layout else { return true };
        let Clock { now, is_past_instant } = state.clocks[self.clocks[thread]];
        let mut slots =
            windows.iter().flat_map(|&(slot, time)| (0..time).map(move |_| slot)).cycle();
        let unit = usize::try_from(now - i16::from(!is_past_instant));
        unit.is_ok_and(|unit| slots.nth(unit) == Some(self.paced.model.threads[thread].slot))
    }

    /// Larger goes first. A thread without one is unordered.
    fn urgency(&self, state: &State, at: usize) -> Option<Time> {
        let threads = &self.paced.model.threads;
        let thread = &threads[at];
        if self.threads().any(|it| self.share_core(at, it) && threads[it].priority.is_some()) {
            return thread.priority.map(Time::from);
        }
        let deadline = thread.deadline.or(thread.period);
        let time = match self.processor(at).protocol {
            Protocol::RateMonotonic => thread.period?,
            Protocol::DeadlineMonotonic => deadline?,
            Protocol::EarliestDeadline if self.paced.is_periodic(at) => {
                self.run(state, at)?.frame + thread.offset + deadline?
            }
            _ => return None,
        };
        Some(-time)
    }

    /// Partitions count as cores, of which only one is ever in its window.
    fn share_core(&self, first: usize, second: usize) -> bool {
        let (a, b) = (&self.paced.model.threads[first], &self.paced.model.threads[second]);
        first == second
            || (a.processor, a.slot) == (b.processor, b.slot) && !a.migrates && !b.migrates
    }

    fn run(&self, state: &State, thread: usize) -> Option<&Run> {
        self.unrolled.runs[thread].get(state.threads[thread].run as usize)
    }

    fn now(&self, state: &State, thread: usize) -> Time {
        state.clocks[self.clocks[thread]].now.into()
    }

    fn processor(&self, thread: usize) -> &Processor {
        &self.paced.model.processors[self.paced.model.threads[thread].processor]
    }

    pub fn threads(&self) -> std::ops::Range<usize> {
        0..self.clocks.len()
    }

    fn threads_on(&self, clock: usize) -> impl Iterator<Item = usize> {
        self.threads().filter(move |&thread| self.clocks[thread] == clock)
    }
}
