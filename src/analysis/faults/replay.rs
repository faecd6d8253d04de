//! Runs a design under given faults, straight from the rules. It shares no logic with the search.
//!
//! Only the bodies between the faults and the tasks in question are run again, since all others
//! complete as they do without faults.

use fixedbitset::FixedBitSet;
use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Fault;
use crate::design::{
    BodyId, Departure, Design, HardwareId, Held, Protocol, StreamId, StreamKind, TaskId, ThreadId,
};

/// A trail names at most this many tasks.
const MAX_TRAIL: usize = 5;

pub struct Replay<'a> {
    design: &'a Design,
    rank: &'a IndexVec<BodyId, usize>,
    carried: &'a FixedBitSet,
    blocking: IndexVec<BodyId, Vec<StreamId>>,
    triggers: IndexVec<BodyId, Vec<StreamId>>,
    receivers: IndexVec<BodyId, Vec<BodyId>>,
    /// The tasks that cannot start while a processor is down.
    hosted: IndexVec<HardwareId, Vec<TaskId>>,
}

pub struct Run<'a> {
    replay: &'a Replay<'a>,
    dropped: FxHashSet<StreamId>,
    /// The first task that a fault stops in a body; one past the last if only its output is lost.
    stops: FxHashMap<BodyId, TaskId>,
    /// The bodies that have not started, each with a message that it lacks.
    waiting: FxHashMap<BodyId, Option<StreamId>>,
}

impl<'a> Replay<'a> {
    /// `rank` only saves work, and is checked: no body may wait for one of a higher rank.
    /// Absent if it is wrong, or if some task does not run even without faults.
    pub fn new(
        design: &'a Design,
        rank: &'a IndexVec<BodyId, usize>,
        carried: &'a FixedBitSet,
    ) -> Option<Self> {
        let mut replay = Self {
            design,
            rank,
            carried,
            blocking: index_vec![Vec::new(); design.bodies.len()],
            triggers: index_vec![Vec::new(); design.bodies.len()],
            receivers: index_vec![Vec::new(); design.bodies.len()],
            hosted: index_vec![Vec::new(); design.hardware.len()],
        };
        replay.add_streams()?;
        for body in &design.bodies {
            replay.host(body.first(), body.thread);
            body.task_ids().for_each(|task| replay.host(task, design.executor_of(task)));
            for section in &body.sections {
                if let Some(&Held::Server(server)) = section.held.first() {
                    replay.host(section.first, server);
                }
            }
        }
        let mut run = Run::new(&replay);
        run.start(design.bodies.indices().collect());
        run.waiting.is_empty().then_some(replay)
    }

    fn add_streams(&mut self) -> Option<()> {
        let design = self.design;
        let ports = design.streams.iter_enumerated().filter(|(_, s)| s.kind == StreamKind::Port);
        for (id, stream) in ports {
            let body = design.tasks[stream.consumers[0]].body;
            let thread = &design.threads[design.bodies[body].thread];
            if stream.is_blocking() {
                self.blocking[body].push(id);
            }
            if stream.triggers && (thread.protocol != Protocol::Hybrid || thread.bodies[0] != body)
            {
                self.triggers[body].push(id);
            }
        }
        for body in design.bodies.indices() {
            // A blocking trigger must arrive anyway, and then the others do not matter.
            if self.triggers[body].iter().any(|&id| design.streams[id].is_blocking()) {
                self.triggers[body].clear();
            }
            let awaited = self.blocking[body].iter().chain(&self.triggers[body]);
            for &id in awaited.filter(|id| !self.carried.contains(id.index())) {
                let sender = design.tasks[design.streams[id].producer].body;
                (self.rank[sender] <= self.rank[body])
                    .then(|| self.receivers[sender].push(body))?;
            }
        }
        Some(())
    }

    fn host(&mut self, task: TaskId, thread: ThreadId) {
        for &core in &self.design.threads[thread].cores {
            self.hosted[self.design.cores[core].processor].push(task);
        }
    }

    /// The outcome for `tasks` and for what they wait for. Absent if a fault cannot happen.
    pub fn run(&self, faults: &[Fault], tasks: &[TaskId]) -> Option<Run<'_>> {
        let design = self.design;
        let is_faulty = |hardware: HardwareId| design.hardware[hardware].lossless.is_none();
        let mut run = Run::new(self);
        let mut touched = Vec::new();
        for &fault in faults {
            match fault {
                Fault::Down(processor) if is_faulty(processor) => {
                    self.hosted[processor].iter().for_each(|&task| run.stop(task, 0));
                }
                Fault::Job(task) => {
                    let mut cores = design.threads[design.executor_of(task)].cores.iter();
                    cores.find(|&&core| is_faulty(design.cores[core].processor))?;
                    run.stop(task, 0);
                }
                Fault::Drop(id) if design.streams[id].lossy => {
                    let stream = &design.streams[id];
                    match stream.kind {
                        StreamKind::Request => run.stop(stream.consumers[0], 0),
                        StreamKind::Reply => run.stop(stream.producer, 1),
                        StreamKind::Port | StreamKind::Parameter => {
                            run.dropped.insert(id);
                            touched.push(design.tasks[stream.consumers[0]].body);
                        }
                    }
                }
                _ => return None,
            }
        }
        touched.extend(run.stops.keys());
        let horizon = tasks.iter().map(|&task| self.rank[design.tasks[task].body]).max()?;
        let mut affected = FxHashSet::default();
        while let Some(body) = touched.pop() {
            if self.rank[body] <= horizon && affected.insert(body) {
                touched.extend(&self.receivers[body]);
            }
        }
        run.start(affected.into_iter().collect());
        Some(run)
    }
}

impl<'a> Run<'a> {
    fn new(replay: &'a Replay<'a>) -> Self {
        let (dropped, stops, waiting) = Default::default();
        Self { replay, dropped, stops, waiting }
    }

    /// Stops a body at a task, or that many tasks after it.
    fn stop(&mut self, task: TaskId, after: usize) {
        let first = self.stops.entry(self.replay.design.tasks[task].body).or_insert(task + after);
        *first = (task + after).min(*first);
    }

    /// Starts the bodies that have their messages, until no more can start.
    fn start(&mut self, mut bodies: Vec<BodyId>) {
        let replay = self.replay;
        self.waiting.extend(bodies.iter().map(|&body| (body, None)));
        bodies.sort_unstable_by_key(|&body| (replay.rank[body], body));
        for peers in bodies.chunk_by(|&a, &b| replay.rank[a] == replay.rank[b]) {
            let mut pending = peers.to_vec();
            while let Some(body) = pending.pop() {
                if !self.waiting.contains_key(&body) {
                    continue;
                }
                if let Some(stream) = self.lacks(body) {
                    self.waiting.insert(body, Some(stream));
                    continue;
                }
                self.waiting.remove(&body);
                let is_peer = |other: &&BodyId| replay.rank[**other] == replay.rank[body];
                pending.extend(replay.receivers[body].iter().filter(is_peer));
            }
        }
    }

    fn lacks(&self, body: BodyId) -> Option<StreamId> {
        let triggers = &self.replay.triggers[body];
        let blocked = self.replay.blocking[body].iter().find(|&&id| !self.arrives(id));
        let idle = || triggers.first().filter(|_| !triggers.iter().any(|&id| self.arrives(id)));
        blocked.or_else(idle).copied()
    }

    fn arrives(&self, id: StreamId) -> bool {
        let stream = &self.replay.design.streams[id];
        let body = self.replay.design.tasks[stream.producer].body;
        let sent = match stream.departure {
            _ if self.replay.carried.contains(id.index()) => true,
            Departure::DuringCall => self.completes(stream.producer),
            _ => !self.waiting.contains_key(&body) && !self.stops.contains_key(&body),
        };
        sent && !self.dropped.contains(&id)
    }

    pub fn completes(&self, task: TaskId) -> bool {
        let body = self.replay.design.tasks[task].body;
        !self.waiting.contains_key(&body) && self.stops.get(&body).is_none_or(|&stop| task < stop)
    }

    /// The last few tasks that pass the loss on to a task, ending with it.
    pub fn trail(&self, task: TaskId) -> Vec<TaskId> {
        let design = self.replay.design;
        let mut trail = vec![task];
        while trail.len() < MAX_TRAIL {
            let body = design.tasks[trail[trail.len() - 1]].body;
            let lacked = self.waiting.get(&body).copied().flatten();
            let sender = lacked.map(|stream| design.streams[stream].producer);
            match sender.filter(|sender| !self.completes(*sender) && !trail.contains(sender)) {
                Some(sender) => trail.push(sender),
                None => break,
            }
        }
        trail.reverse();
        trail
    }
}
