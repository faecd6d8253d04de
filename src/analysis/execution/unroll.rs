//! Unrolls a design into the events of its runs, and the edges between them.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::adjacency::Adjacency;
use super::frames::{Frame, Frames};
use super::graph::*;
use super::moment::{Picos, Windows, picos};
use super::pace::{Drive, Paces, writer};
use crate::design::{BodyId, ClockId, Design, Held, StreamId, StreamKind, TaskId, ThreadId};

mod clocks;
mod jobs;
mod messages;
mod releases;

/// How a design is unrolled.
#[derive(Clone, Copy, Debug)]
pub struct Unrolling {
    pub regime: Regime,
    /// The runs whose frames start before this are included.
    pub horizon: Picos,
    pub unstated_as_zero: bool,
    /// Whether what is not periodic can come before the releases at time zero, as in one iteration.
    pub may_lead: bool,
}

impl Unrolling {
    /// With all times as they are stated.
    pub fn new(regime: Regime, horizon: Picos) -> Self {
        Self { regime, horizon, unstated_as_zero: false, may_lead: false }
    }
}

/// A job graph, with what its edges alone can tell.
pub struct Unrolled {
    pub graph: JobGraph,
    /// Every edge but those that only deadlines and frames demand.
    pub waits: Vec<(EventId, EventId)>,
    /// Whether a body runs more often than it was unrolled.
    pub cut_short: IndexVec<BodyId, bool>,
}

struct Builder<'a> {
    design: &'a Design,
    paces: &'a Paces,
    frames: &'a Frames<'a>,
    how: Unrolling,
    graph: JobGraph,
    waits: Vec<(EventId, EventId)>,
    limits: Vec<(EventId, EventId)>,
    /// Events that are over before the first boundary at or after a time.
    settling: Vec<(EventId, Picos)>,
    instants: FxHashMap<(ClockId, Picos), EventId>,
    boundaries: FxHashMap<Picos, EventId>,
    queues: FxHashMap<Queue, QueueId>,
    locks: FxHashMap<Guarded, LockId>,
    /// The events of each run that wait for its release and its input.
    entries: IndexVec<RunId, SmallVec<[EventId; 1]>>,
    /// The requests that lead to a task, and the replies that leave it.
    calls: FxHashMap<(TaskId, StreamKind), Vec<StreamId>>,
    /// Whether a thread has several things to do, of which it does one at a time.
    shared: IndexVec<ThreadId, bool>,
    /// Whether a body's triggers come from another clock, directly or not. Its frames are then
    /// that clock's, and its own clock does not tell when they start.
    floats: IndexVec<BodyId, bool>,
    /// The schedulers under which some thread states a priority.
    with_priorities: FxHashSet<Queue>,
}

pub fn unroll(design: &Design, paces: &Paces, how: Unrolling) -> Unrolled {
    let frames = Frames::new(design, paces, how.horizon);
    let mut builder = Builder::new(design, paces, &frames, how);
    builder.find_floating();
    for body in design.bodies.indices() {
        builder.add_runs(body);
    }
    for stream in design.streams.indices() {
        builder.add_messages(stream);
    }
    for body in design.bodies.indices() {
        builder.add_releases(body);
    }
    let (graph, waits) = builder.finish();
    Unrolled { graph, waits, cut_short: frames.cut_short }
}

impl<'a> Builder<'a> {
    fn new(design: &'a Design, paces: &'a Paces, frames: &'a Frames<'a>, how: Unrolling) -> Self {
        let mut calls = FxHashMap::<_, Vec<_>>::default();
        for (id, stream) in design.streams.iter_enumerated() {
            let task = match stream.kind {
                StreamKind::Request => stream.consumers[0],
                StreamKind::Reply => stream.producer,
                StreamKind::Port | StreamKind::Parameter => continue,
            };
            calls.entry((task, stream.kind)).or_default().push(id);
        }
        let mut shared: IndexVec<_, _> =
            design.threads.iter().map(|t| t.bodies.len() > 1).collect();
        for held in design.bodies.iter().flat_map(|body| &body.sections).flat_map(|s| &s.held) {
            if let Held::Server(server) = *held {
                shared[server] = true;
            }
        }
        let graph = JobGraph {
            regime: how.regime,
            may_stop: how.regime == Regime::Late,
            core_count: design.cores.len(),
            windows: design.partitions.iter().map(Windows::of).collect(),
            messages: index_vec![Vec::new(); design.streams.len()],
            ..JobGraph::default()
        };
        Self {
            design,
            paces,
            frames,
            how,
            graph,
            waits: Vec::new(),
            limits: Vec::new(),
            settling: Vec::new(),
            instants: FxHashMap::default(),
            boundaries: FxHashMap::default(),
            queues: FxHashMap::default(),
            locks: FxHashMap::default(),
            entries: IndexVec::new(),
            calls,
            shared,
            floats: index_vec![false; design.bodies.len()],
            with_priorities: (design.threads.iter().filter(|thread| thread.priority.is_some()))
                .map(|thread| Queue { core: thread.cores[0], partition: thread.partition })
                .collect(),
        }
    }

    fn is_punctual(&self) -> bool {
        self.how.regime == Regime::Punctual
    }

    fn keeps_clocks_apart(&self) -> bool {
        matches!(self.how.regime, Regime::Punctual | Regime::Adrift)
    }

    fn thread_of(&self, body: BodyId) -> ThreadId {
        self.design.bodies[body].thread
    }

    /// The clock whose time a thread's events have.
    fn clock(&self, thread: ThreadId) -> ClockId {
        let core = self.design.threads[thread].cores[0];
        if self.keeps_clocks_apart() { self.design.cores[core].clock } else { ClockId::new(0) }
    }

    fn find_floating(&mut self) {
        let (design, paces) = (self.design, self.paces);
        for group in &paces.groups {
            let is_triggered = |&&body: &&BodyId| {
                matches!(paces.bodies[body].drive, Drive::Triggered | Drive::Hybrid)
            };
            let clock = |body| self.clock(self.thread_of(body));
            let floats = group.iter().filter(is_triggered).any(|&body| {
                let mut writers = paces.drivers(design, body).map(|stream| writer(design, stream));
                writers.any(|writer| self.floats[writer] || clock(writer) != clock(body))
            });
            group.iter().for_each(|&body| self.floats[body] = floats);
        }
    }

    /// The event of a body's run does not happen before that run's frame.
    fn within_frame(&mut self, event: EventId, body: BodyId, frame: Frame) {
        if !self.floats[body] {
            self.not_before(event, frame.start);
        }
    }

    fn event(&mut self, kind: EventKind, clock: impl Into<Option<ClockId>>) -> EventId {
        self.graph.events.push(Event { kind, clock: clock.into() })
    }

    fn instant(&mut self, clock: ClockId, time: Picos) -> EventId {
        let event = Event { kind: EventKind::Instant(time), clock: Some(clock) };
        *self.instants.entry((clock, time)).or_insert_with(|| self.graph.events.push(event))
    }

    fn boundary(&mut self, time: Picos) -> EventId {
        let event = Event { kind: EventKind::Boundary(time), clock: None };
        *self.boundaries.entry(time).or_insert_with(|| self.graph.events.push(event))
    }

    /// The event does not happen before its own clock reaches the time.
    fn not_before(&mut self, event: EventId, time: Picos) {
        let must_wait = self.graph.is_timed() && (time > 0 || !self.how.may_lead);
        if let Some(clock) = self.graph.events[event].clock.filter(|_| must_wait) {
            let instant = self.instant(clock, time);
            self.waits.push((instant, event));
        }
    }

    /// In a punctual execution the event has happened when its own clock reaches the time.
    fn due_by(&mut self, event: EventId, time: Picos) {
        if let Some(clock) = self.graph.events[event].clock.filter(|_| self.is_punctual()) {
            let instant = self.instant(clock, time);
            self.limits.push((event, instant));
        }
    }

    fn gap(&mut self, from: EventId, to: EventId, time: Picos, kind: GapKind) {
        self.graph.gaps.entry(from).or_default().push(Gap { to, time, kind });
    }

    /// When a run must have ended on its own clock.
    fn deadline(&self, body: BodyId, frame: Frame) -> Picos {
        let stated = self.design.threads[self.thread_of(body)].deadline;
        match stated.filter(|_| self.paces.bodies[body].drive == Drive::Periodic) {
            Some(deadline) => frame.release + picos(deadline.value),
            None => frame.settled,
        }
    }

    fn finish(mut self) -> (JobGraph, Vec<(EventId, EventId)>) {
        if self.graph.is_timed() {
            self.chain_instants();
        } else {
            self.graph.instants.push(Vec::new());
        }
        self.graph.boundaries = self.boundaries.drain().collect();
        self.graph.boundaries.sort_unstable();
        self.limits.extend(self.graph.boundaries.windows(2).map(|pair| (pair[0].1, pair[1].1)));
        for &(event, time) in &self.settling {
            self.limits.extend(self.graph.boundary_from(time).map(|boundary| (event, boundary)));
        }
        self.bound_by_frames();
        let edges = self.waits.iter().chain(&self.limits).copied();
        self.graph.before = Adjacency::new(self.graph.events.len(), edges.clone());
        self.graph.after =
            Adjacency::new(self.graph.events.len(), edges.map(|(from, to)| (to, from)));
        (self.graph, self.waits)
    }

    fn chain_instants(&mut self) {
        let clock_of = |builder: &Self, queue: &Queue| match builder.keeps_clocks_apart() {
            true => builder.design.cores[queue.core].clock,
            false => ClockId::new(0),
        };
        let end = self.instants.keys().map(|&(_, time)| time).max().unwrap_or(0);
        for queue in self.graph.queues.clone() {
            let clock = clock_of(self, &queue);
            self.instant(clock, 0);
            if let Some(partition) = queue.partition {
                for time in self.graph.windows[partition].clone().changes(0..=end) {
                    self.instant(clock, time);
                }
            }
        }
        let clocks = self.design.cores.iter().map(|core| core.clock.index() + 1).max().unwrap_or(1);
        self.graph.instants =
            index_vec![Vec::new(); if self.keeps_clocks_apart() { clocks } else { 1 }];
        for (&(clock, time), &event) in &self.instants {
            self.graph.instants[clock].push((time, event));
        }
        for instants in &mut self.graph.instants {
            instants.sort_unstable();
            self.waits.extend(instants.windows(2).map(|pair| (pair[0].1, pair[1].1)));
        }
    }
}
