//! The runs of each thread: how many, in which frames, and what each waits for.

use num_integer::Integer;

use super::model::*;

/// The length of an iteration where nothing states one. It is longer than any deadline.
const ITERATION: Time = 16;

/// One model, with the period that each of its threads has or takes.
pub struct Paced<'a> {
    pub model: &'a Model,
    pub periods: Vec<Time>,
    /// The connections; other files name them by their position here.
    pub streams: Vec<&'a Stream>,
}

/// One dispatch of a thread.
#[derive(Clone, Debug)]
pub struct Run {
    pub frame: Time,
    /// The next release, or a later deadline. The run has ended by then.
    pub horizon: Time,
    /// The period of what causes it.
    pub period: Time,
    /// When it ends at the latest, by the stated times, if nothing else runs.
    reach: Time,
    /// The messages without which it cannot start.
    pub waits: Vec<Message>,
}

/// A stream, and the run of its writer.
pub type Message = (usize, usize);

/// What releases the runs of a thread. Run k is released when k causes have happened.
#[derive(Clone, Debug, Default)]
pub struct Causes {
    /// Causes that happen at any moment from the frame to the horizon of each.
    pub spontaneous: Vec<Run>,
    /// Causes that happen when all the messages of one have arrived.
    pub triggers: Vec<Vec<Message>>,
    /// For each of those, the end of the frame in which its run lies.
    pub trigger_horizons: Vec<Time>,
}

pub struct Unrolled {
    pub runs: Vec<Vec<Run>>,
    pub causes: Vec<Causes>,
    /// Whether the runs of some thread cause themselves. They are then cut short.
    pub is_cyclic: bool,
}

/// Both models with their periods, and the hyper-period.
pub fn pace(models: &[Model; 2]) -> ([Paced<'_>; 2], Time) {
    let mut paced = models.each_ref().map(|model| Paced {
        model,
        periods: model.threads.iter().map(|thread| thread.period.unwrap_or(0)).collect(),
        streams: model.connections().collect(),
    });
    let threads = |side: usize| (0..models[side].threads.len()).map(move |at| (side, at));
    let threads: Vec<_> = threads(0).chain(threads(1)).collect();
    let stated = threads.iter().filter(|&&(side, at)| paced[side].keeps_own_period(at));
    let stated = stated.filter_map(|&(side, at)| models[side].threads[at].period);
    let lengths =
        models.iter().flat_map(|model| &model.processors).filter_map(|it| it.major_frame());
    let major_frame = lengths.reduce(|all, length| all.lcm(&length));
    let most_threads = models[0].threads.len().max(models[1].threads.len()) as Time;
    let nominal = major_frame.map_or(ITERATION, |frame| frame * (most_threads + 1));
    let hyper_period = stated.reduce(|all, period| all.lcm(&period)).unwrap_or(nominal);
    loop {
        let open = threads.iter().filter(|&&(side, at)| paced[side].periods[at] == 0);
        let taken = open.filter_map(|&(side, at)| {
            let other = &paced[1 - side];
            let calls = models[side].threads[at].calls.iter();
            let partners = calls.filter(|call| other.model.has(call.task));
            let periods = partners.filter_map(|it| other.period(other.model.thread_of(it.task), 0));
            Some((side, at, periods.min()?))
        });
        let taken: Vec<_> = taken.collect();
        if taken.is_empty() {
            break;
        }
        taken.into_iter().for_each(|(side, at, period)| paced[side].periods[at] = period);
    }
    for period in paced.iter_mut().flat_map(|it| &mut it.periods).filter(|it| **it == 0) {
        *period = hyper_period;
    }
    (paced, hyper_period.lcm(&major_frame.unwrap_or(1)))
}

impl Paced<'_> {
    pub fn is_periodic(&self, thread: usize) -> bool {
        let thread = &self.model.threads[thread];
        thread.period.is_some()
            && matches!(thread.dispatch, Dispatch::Periodic | Dispatch::Unstated)
    }

    pub fn writer(&self, stream: usize) -> usize {
        self.model.ends(self.streams[stream]).0
    }

    pub fn reader(&self, stream: usize) -> usize {
        self.model.ends(self.streams[stream]).1
    }

    pub fn inputs(&self, thread: usize) -> impl Iterator<Item = usize> {
        (0..self.streams.len()).filter(move |&stream| self.reader(stream) == thread)
    }

    /// `Timing` counts only between periodic threads.
    pub fn timing(&self, stream: usize) -> Timing {
        let counts = self.is_periodic(self.writer(stream)) && self.is_periodic(self.reader(stream));
        if counts { self.streams[stream].timing } else { Timing::Sampled }
    }

    pub fn blocks(&self, stream: usize) -> bool {
        self.streams[stream].in_order || self.timing(stream) == Timing::Immediate
    }

    pub fn is_remote(&self, stream: usize) -> bool {
        let processor = |thread: usize| self.model.threads[thread].processor;
        self.streams[stream].bus.is_some()
            || processor(self.writer(stream)) != processor(self.reader(stream))
    }

    pub fn delay(&self, stream: usize) -> Option<Time> {
        let Stream { latency, bus, .. } = *self.streams[stream];
        latency.or_else(|| self.model.buses[bus?].latency).filter(|_| self.is_remote(stream))
    }

    /// The most time that a run takes, if that is stated.
    pub fn time(&self, thread: usize) -> Option<Time> {
        let thread = &self.model.threads[thread];
        thread.time.or_else(|| thread.calls.iter().map(|call| call.time).sum())
    }

    /// The inputs that release the thread. A trigger cycle that nothing enters has none.
    pub fn triggers(&self, thread: usize) -> Vec<usize> {
        let sources = self.upstream(thread);
        let is_closed = |&other: &usize| {
            self.model.threads[other].dispatch != Dispatch::Hybrid
                && self.upstream(other).contains(&thread)
        };
        if sources.iter().all(is_closed) { Vec::new() } else { self.event_inputs(thread).collect() }
    }

    fn event_inputs(&self, thread: usize) -> impl Iterator<Item = usize> {
        use Dispatch::*;
        let listens = matches!(self.model.threads[thread].dispatch, Aperiodic | Sporadic | Hybrid);
        self.inputs(thread).filter(move |&stream| listens && self.streams[stream].event)
    }

    /// The threads from which a path of triggers leads to this one.
    fn upstream(&self, thread: usize) -> Vec<usize> {
        let (mut found, mut open) = (Vec::new(), vec![thread]);
        while let Some(next) = open.pop() {
            for writer in self.event_inputs(next).map(|stream| self.writer(stream)) {
                if !found.contains(&writer) {
                    found.push(writer);
                    open.push(writer);
                }
            }
        }
        found
    }

    /// The inputs whose messages decide how often the thread runs.
    fn drivers(&self, thread: usize) -> Vec<usize> {
        let triggers = self.triggers(thread);
        if !triggers.is_empty() || self.model.threads[thread].period.is_some() {
            return triggers;
        }
        self.inputs(thread).filter(|&stream| self.blocks(stream)).collect()
    }

    pub fn keeps_own_period(&self, thread: usize) -> bool {
        self.drivers(thread).is_empty() || self.model.threads[thread].dispatch == Dispatch::Hybrid
    }

    /// The shortest period among the thread's causes, if all are known yet.
    fn period(&self, thread: usize, depth: usize) -> Option<Time> {
        if depth > self.periods.len() {
            return None;
        }
        let own =
            self.keeps_own_period(thread).then(|| Some(self.periods[thread]).filter(|&p| p > 0));
        let drivers = self.drivers(thread).into_iter();
        drivers.map(|stream| self.period(self.writer(stream), depth + 1)).chain(own).min()?
    }

    /// The threads that cannot even start once.
    pub fn never_starting(&self) -> Vec<usize> {
        let mut stuck: Vec<_> = (0..self.periods.len()).collect();
        let can_start = |stuck: &[usize], thread: usize| {
            let is_sent = |stream: usize| !stuck.contains(&self.writer(stream));
            let triggers = self.triggers(thread);
            self.inputs(thread).all(|stream| !self.streams[stream].in_order || is_sent(stream))
                && (self.keeps_own_period(thread)
                    || triggers.is_empty()
                    || triggers.into_iter().any(is_sent))
        };
        while let Some(at) = stuck.iter().position(|&thread| can_start(&stuck, thread)) {
            stuck.remove(at);
        }
        stuck
    }

    /// All runs whose frames start before `until`.
    pub fn unroll(&self, until: Time) -> Unrolled {
        let count = self.periods.len();
        let mut all = Unrolled {
            runs: vec![Vec::new(); count],
            causes: vec![Causes::default(); count],
            is_cyclic: false,
        };
        let is_open = |all: &Unrolled, thread: usize| all.runs[thread].is_empty();
        while let Some(first) = (0..count).find(|&thread| is_open(&all, thread)) {
            let open_driver = |thread: usize| {
                let writers = self.drivers(thread).into_iter().map(|stream| self.writer(stream));
                writers.into_iter().find(|&writer| is_open(&all, writer))
            };
            let thread = (0..count).fold(first, |thread, _| open_driver(thread).unwrap_or(thread));
            if open_driver(thread).is_some() {
                all.is_cyclic = true;
                all.runs[thread] = self.own_runs(thread, until);
            } else {
                (all.runs[thread], all.causes[thread]) = self.caused(thread, until, &all.runs);
            }
        }
        for thread in 0..count {
            for run in 0..all.runs[thread].len() {
                let inputs = self.inputs(thread);
                let waits = inputs.filter_map(|it| Some((it, self.awaited(it, run, &all.runs)?)));
                all.runs[thread][run].waits = waits.collect();
            }
        }
        all
    }

    fn own_runs(&self, at: usize, until: Time) -> Vec<Run> {
        let (thread, period) = (&self.model.threads[at], self.periods[at]);
        let deadline = thread.deadline.filter(|_| self.is_periodic(at)).unwrap_or(period);
        let run = |frame: Time| Run {
            frame,
            horizon: frame + thread.offset + deadline.max(period),
            period,
            reach: frame + thread.offset + self.time(at).unwrap_or(0),
            waits: Vec::new(),
        };
        (0..until).step_by(period as usize).map(run).collect()
    }

    fn caused(&self, thread: usize, until: Time, runs: &[Vec<Run>]) -> (Vec<Run>, Causes) {
        let mut causes = Causes::default();
        let mut own = Vec::new();
        if self.keeps_own_period(thread) {
            own = self.own_runs(thread, until);
            if !self.is_periodic(thread) {
                causes.spontaneous = own.clone();
            }
        }
        let after = |(stream, run): Message| {
            let cause = &runs[self.writer(stream)][run];
            let has_time = self.time(self.writer(stream)).is_some();
            let arrival = match self.delay(stream) {
                Some(delay) if has_time => cause.reach + delay,
                Some(delay) if delay > cause.period => cause.horizon + delay,
                _ => {
                    return Run {
                        reach: cause.reach + self.time(thread).unwrap_or(0),
                        ..cause.clone()
                    };
                }
            };
            let frames_late = Integer::div_ceil(&(arrival - cause.horizon).max(0), &cause.period);
            Run {
                horizon: cause.horizon + frames_late * cause.period,
                reach: arrival + self.time(thread).unwrap_or(0),
                ..cause.clone()
            }
        };
        let messages =
            |stream: usize| (0..runs[self.writer(stream)].len()).map(move |run| (stream, run));
        let drivers = self.drivers(thread).into_iter();
        let (blocking, plain): (Vec<_>, Vec<_>) = drivers.partition(|&stream| self.blocks(stream));
        for message in plain.into_iter().flat_map(messages) {
            own.push(after(message));
            causes.triggers.push(vec![message]);
            causes.trigger_horizons.push(after(message).horizon);
        }
        let fastest = blocking.iter().rev().max_by_key(|&&stream| messages(stream).len());
        for (stream, run) in fastest.into_iter().flat_map(|&stream| messages(stream)) {
            let pace = &runs[self.writer(stream)];
            let joined =
                blocking.iter().map(|&it| (it, in_order(&runs[self.writer(it)], pace, run)));
            let joined: Vec<_> = joined.collect();
            let mut caused = after((stream, run));
            let period = caused.period;
            for other in
                joined.iter().map(|&message| after(message)).filter(|it| it.period <= period)
            {
                caused.horizon = caused.horizon.max(other.horizon);
                caused.reach = caused.reach.max(other.reach);
            }
            own.push(caused.clone());
            match self.triggers(thread).is_empty() {
                true => causes.spontaneous.push(caused),
                false => {
                    causes.triggers.push(joined);
                    causes.trigger_horizons.push(caused.horizon);
                }
            }
        }
        // Whichever causes come first, k runs have ended by the kth horizon.
        let mut horizons: Vec<_> = own.iter().map(|run| run.horizon).collect();
        horizons.sort();
        own.sort_by_key(|run| (run.frame, run.reach));
        own.iter_mut().zip(horizons).for_each(|(run, horizon)| run.horizon = horizon);
        (own, causes)
    }

    /// The writer's run for which this run of the reader waits.
    fn awaited(&self, stream: usize, run: usize, runs: &[Vec<Run>]) -> Option<usize> {
        let (writer, reader) = (self.writer(stream), self.reader(stream));
        let release = |thread: usize, run: &Run| run.frame + self.model.threads[thread].offset;
        let is_released = |it: &Run| release(writer, it) <= release(reader, &runs[reader][run]);
        let immediate = runs[writer].iter().rposition(is_released);
        let immediate = immediate.filter(|_| self.timing(stream) == Timing::Immediate);
        let ordered = self.streams[stream].in_order;
        immediate.max(ordered.then(|| in_order(&runs[writer], &runs[reader], run)))
    }
}

/// The run of an `InOrder` writer for which a run of its reader waits.
fn in_order(writer: &[Run], reader: &[Run], run: usize) -> usize {
    let frame = reader[run].frame;
    let span = |runs: &[Run]| {
        let earlier = runs.iter().filter(|it| it.frame < frame).count();
        (earlier, runs.iter().filter(|it| it.frame == frame).count())
    };
    let ((written, m), (read, n)) = (span(writer), span(reader));
    written + ((run - read + 1) * m).div_ceil(n) - 1
}

impl Unrolled {
    /// The threads with a run that waits for ever.
    pub fn stuck(&self, paced: &Paced) -> Vec<usize> {
        if self.is_cyclic {
            return paced.never_starting();
        }
        let mut ended = vec![0; self.runs.len()];
        let can_go_on = |ended: &[usize], thread: usize| {
            let all_sent = |messages: &[Message]| {
                messages.iter().all(|&(stream, run)| run < ended[paced.writer(stream)])
            };
            let triggers = &self.causes[thread].triggers;
            let lacking = triggers.iter().filter(|messages| !all_sent(messages)).count();
            let runs = &self.runs[thread];
            ended[thread] < runs.len() - lacking && all_sent(&runs[ended[thread]].waits)
        };
        while let Some(thread) = (0..ended.len()).find(|&thread| can_go_on(&ended, thread)) {
            ended[thread] += 1;
        }
        (0..ended.len()).filter(|&thread| ended[thread] < self.runs[thread].len()).collect()
    }
}
