//! What each part of a design needs in order to complete, and which faults stop it.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use index_vec::{IndexVec, index_vec};
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::DiGraph;
use smallvec::SmallVec;

use super::{Fault, Level, faulty_processors};
use crate::design::{
    BodyId, Delivery, Departure, Design, Held, Protocol, StreamId, StreamKind, TaskId,
};
use crate::ids::ids;

/// Trigger cycles may take this many steps together when they are unrolled.
const MAX_UNROLLED_STEPS: usize = 4_000_000;

ids! {
    /// A task, under the task's own number, or the sending of a body's output.
    Step,
}

pub fn step_of(task: TaskId) -> Step {
    Step::new(task.index())
}

pub struct Needs<'a> {
    pub design: &'a Design,
    pub inputs: IndexVec<BodyId, Inputs>,
    /// The faults that stop a step, and with it the later steps of its body.
    faults: IndexVec<Step, SmallVec<[Fault; 2]>>,
    /// Senders come before their receivers, except in a trigger cycle.
    pub order: Vec<BodyId>,
    pub groups: Vec<Group>,
    /// The position of each body's group.
    pub rank: IndexVec<BodyId, usize>,
    /// Immediate streams that close a cycle with the message of the previous iteration.
    pub carried: FixedBitSet,
}

/// A body runs if all of `all` arrive, and one of `any` unless there are none.
#[derive(Clone, Default)]
pub struct Inputs {
    pub all: SmallVec<[StreamId; 2]>,
    pub any: SmallVec<[StreamId; 2]>,
}

/// One body, or the bodies of a trigger cycle.
pub struct Group {
    /// Positions in the order.
    pub bodies: Range<usize>,
    /// Passes over the bodies after which nothing more starts. A pass can only start more than
    /// the one before it through a choice of triggers, and through each of them once.
    pub ticks: usize,
}

impl<'a> Needs<'a> {
    pub fn new(design: &'a Design) -> Result<Self, &'static str> {
        let mut needs = Self {
            design,
            inputs: index_vec![Inputs::default(); design.bodies.len()],
            faults: index_vec![SmallVec::new(); design.tasks.len() + design.bodies.len()],
            order: Vec::new(),
            groups: Vec::new(),
            rank: index_vec![0; design.bodies.len()],
            carried: FixedBitSet::with_capacity(design.streams.len()),
        };
        needs.add_processors();
        needs.add_streams();
        needs.sort()?;
        Ok(needs)
    }

    pub fn step_count(&self) -> usize {
        self.faults.len()
    }

    fn output(&self, body: BodyId) -> Step {
        Step::new(self.design.tasks.len() + body.index())
    }

    pub fn steps(&self, body: BodyId) -> impl Iterator<Item = Step> + use<> {
        self.design.bodies[body].task_ids().map(step_of).chain([self.output(body)])
    }

    pub fn faults(&self, step: Step, level: Level) -> impl Iterator<Item = Fault> + '_ {
        self.faults[step].iter().copied().filter(move |fault| fault.level() <= level)
    }

    pub fn has_faults_of(&self, level: Level) -> bool {
        level == Level::Messages && self.design.streams.iter().any(|stream| stream.lossy)
            || self.faults.iter().flatten().any(|fault| fault.level() == level)
    }

    pub fn drop_of(&self, stream: StreamId) -> Option<Fault> {
        self.design.streams[stream].lossy.then_some(Fault::Drop(stream))
    }

    /// The step of this iteration that must complete for the message to be sent.
    pub fn sender(&self, id: StreamId) -> Option<(BodyId, Step)> {
        let stream = &self.design.streams[id];
        let body = self.design.tasks[stream.producer].body;
        let step = match stream.departure {
            Departure::DuringCall => step_of(stream.producer),
            Departure::AtEnd | Departure::DuringBody => self.output(body),
        };
        (!self.carried.contains(id.index())).then_some((body, step))
    }

    /// The step that a request or a reply must reach.
    pub fn waiter(&self, id: StreamId) -> Step {
        let stream = &self.design.streams[id];
        if stream.kind == StreamKind::Reply && stream.producer == stream.consumers[0] {
            return self.output(self.design.tasks[stream.producer].body);
        }
        step_of(stream.consumers[0])
    }

    fn add_processors(&mut self) {
        let design = self.design;
        let mut runs_on = |task: TaskId, thread| {
            self.faults[task.index()].extend(faulty_processors(design, thread).map(Fault::Down));
        };
        for body in &design.bodies {
            runs_on(body.first(), body.thread);
            for section in &body.sections {
                if let [Held::Server(server)] = section.held[..] {
                    runs_on(section.first, server);
                }
            }
        }
        for (id, task) in design.tasks.iter_enumerated() {
            task.server.into_iter().for_each(|server| runs_on(id, server));
        }
        for task in design.tasks.indices() {
            if faulty_processors(design, design.executor_of(task)).next().is_some() {
                self.faults[task.index()].push(Fault::Job(task));
            }
        }
    }

    fn add_streams(&mut self) {
        let design = self.design;
        for (id, stream) in design.streams.iter_enumerated() {
            let body = design.tasks[stream.consumers[0]].body;
            match stream.kind {
                StreamKind::Parameter => {}
                StreamKind::Request | StreamKind::Reply => {
                    let (waiter, fault) = (self.waiter(id), self.drop_of(id));
                    self.faults[waiter].extend(fault);
                }
                StreamKind::Port => {
                    let thread = &design.threads[design.bodies[body].thread];
                    let has_clock = thread.protocol == Protocol::Hybrid && thread.bodies[0] == body;
                    if stream.is_blocking() {
                        self.inputs[body].all.push(id);
                    }
                    if stream.triggers && !has_clock {
                        self.inputs[body].any.push(id);
                    }
                }
            }
        }
        for Inputs { all, any } in &mut self.inputs {
            if any.iter().any(|&trigger| design.streams[trigger].is_blocking()) {
                any.clear();
            } else if any.len() == 1 {
                all.append(any);
            }
        }
    }

    fn graph(&self, with_choices: bool) -> DiGraph<(), StreamId> {
        let mut graph = DiGraph::with_capacity(self.inputs.len(), self.design.streams.len());
        self.inputs.iter().for_each(|_| _ = graph.add_node(()));
        for (body, inputs) in self.inputs.iter_enumerated() {
            for &stream in inputs.all.iter().chain(inputs.any.iter().filter(|_| with_choices)) {
                if let Some((sender, _)) = self.sender(stream) {
                    graph.add_edge(sender.raw().into(), body.raw().into(), stream);
                }
            }
        }
        graph
    }

    /// Numbers the strongly connected parts from the senders on.
    fn rank_by(&mut self, graph: &DiGraph<(), StreamId>) {
        for (rank, part) in kosaraju_scc(graph).into_iter().rev().enumerate() {
            part.into_iter().for_each(|body| self.rank[body.index()] = rank);
        }
    }

    /// An immediate reader with an earlier offset than its writer waits for the previous job.
    fn cut_cycles(&mut self) {
        let design = self.design;
        self.rank_by(&self.graph(false));
        let offset = |task| design.threads[design.thread_of(task)].offset.map(|o| o.value);
        for (id, stream) in design.streams.iter_enumerated() {
            let [from, to] = [stream.producer, stream.consumers[0]];
            if stream.delivery == Delivery::Immediate
                && self.rank[design.tasks[from].body] == self.rank[design.tasks[to].body]
                && offset(from).unwrap_or_default() > offset(to).unwrap_or_default()
            {
                self.carried.insert(id.index());
            }
        }
    }

    fn sort(&mut self) -> Result<(), &'static str> {
        let sorted = toposort(&self.graph(false), None).or_else(|_| {
            self.cut_cycles();
            toposort(&self.graph(false), None)
        });
        let sorted = sorted.map_err(|_| "threads wait for each other in a circle")?;
        self.order = sorted.into_iter().map(|body| BodyId::new(body.index())).collect();
        if self.inputs.iter().all(|inputs| inputs.any.is_empty()) {
            self.order.iter().enumerate().for_each(|(rank, &body)| self.rank[body] = rank);
        } else {
            self.rank_by(&self.graph(true));
            self.order.sort_by_key(|&body| self.rank[body]);
        }
        let (mut start, mut unrolled) = (0, 0);
        for bodies in self.order.chunk_by(|&a, &b| self.rank[a] == self.rank[b]) {
            let has_inner_choice = |body: &&BodyId| {
                let mut senders = self.inputs[**body].any.iter().filter_map(|&s| self.sender(s));
                senders.any(|(sender, _)| self.rank[sender] == self.rank[**body])
            };
            let choices = bodies.iter().filter(has_inner_choice).count();
            if choices > 0 {
                unrolled += choices * bodies.iter().flat_map(|&body| self.steps(body)).count();
            }
            self.groups.push(Group { bodies: start..start + bodies.len(), ticks: choices + 1 });
            start += bodies.len();
        }
        if unrolled > MAX_UNROLLED_STEPS { Err("a cycle of triggers is too large") } else { Ok(()) }
    }
}
