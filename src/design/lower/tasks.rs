//! The bodies of a thread, with their calls expanded to tasks.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::builder::{Builder, Duration};
use super::dispatch::Entry;
use super::entrypoints::Code;
use crate::design::{
    Access, AnnotationId, Body, BodyId, Element, Held, Section, Task, TaskId, ThreadId, Tolerances,
};
use crate::instance::{ComponentId, FeatureId, Property, Value};

/// A call that another thread runs.
pub(super) struct RemoteCall {
    pub call: ComponentId,
    /// The provided access.
    pub service: FeatureId,
    pub client: ThreadId,
    pub server: ThreadId,
    pub tasks: Range<TaskId>,
}

/// What a thread or a call passes down to the tasks within it.
#[derive(Clone)]
struct Scope {
    body: BodyId,
    executor: ThreadId,
    element: Element,
    is_call: bool,
    id: Option<(String, AnnotationId)>,
    tolerances: Tolerances,
    max_loss_probability: Option<(f64, AnnotationId)>,
    accesses: Vec<Access>,
}

/// The time that some calls take on the thread that makes them.
#[derive(Clone, Copy)]
enum Cost {
    /// They are all remote.
    Free,
    /// Each task states its own.
    OfTasks(Duration),
    /// Some enclosing call states it for its tasks.
    Shared(Duration),
    Unknown,
}

impl Cost {
    fn then(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unknown, _) | (_, Self::Unknown) => Self::Unknown,
            (Self::Free, cost) | (cost, Self::Free) => cost,
            (Self::OfTasks(a), Self::OfTasks(b)) => Self::OfTasks(a.then(b)),
            (Self::OfTasks(a) | Self::Shared(a), Self::OfTasks(b) | Self::Shared(b)) => {
                Self::Shared(a.then(b))
            }
        }
    }

    fn duration(self) -> Option<Duration> {
        if let Self::OfTasks(time) | Self::Shared(time) = self { Some(time) } else { None }
    }
}

impl Builder<'_> {
    pub fn add_bodies(&mut self, thread: ThreadId) {
        let entries = self.entries(thread);
        let costs: SmallVec<[Cost; 1]> =
            entries.into_iter().map(|entry| self.add_body(thread, entry)).collect();
        let thread = &mut self.design.threads[thread];
        if thread.execution_time.is_none() && costs.iter().any(|it| matches!(it, Cost::Shared(_))) {
            let time = Duration::of_any(costs.iter().map(|cost| cost.duration()));
            thread.execution_time = time.map(|time| time.most);
        }
    }

    fn add_body(&mut self, thread: ThreadId, entry: Entry) -> Cost {
        let (component, start) = (self.components[thread], self.design.tasks.next_idx());
        let body = self.design.bodies.push(Body { thread, tasks: start..start, sections: vec![] });
        self.design.threads[thread].bodies.push(body);
        self.dispatched.extend(entry.ports.iter().map(|&port| (port, body)));
        let mut scope = Scope {
            body,
            executor: thread,
            element: self.element(entry.holder),
            is_call: false,
            id: None,
            tolerances: Tolerances::default(),
            max_loss_probability: None,
            accesses: Vec::new(),
        };
        self.read_annotations(&mut scope, component);
        let section = self.take_data(&mut scope, component);
        let cost = match entry.code {
            Some(Code::Sequence(sequence)) => {
                scope.element.path.clone_from(&self.design.threads[thread].element.path);
                self.add_calls(&self.instance.sequences[sequence].calls, &scope)
            }
            Some(Code::Call(call)) => self.add_call(call, scope),
            Some(Code::Named(name)) => self.add_task(scope, name.to_ascii_lowercase(), None),
            None => self.add_task(scope, self.design.threads[thread].classifier.clone(), None),
        };
        self.close(body, section);
        self.design.bodies[body].tasks.end = self.design.tasks.next_idx();
        let of_ports =
            entry.ports.iter().map(|&it| self.duration(it, Property::ComputeExecutionTime));
        Duration::of_any(of_ports).map_or(cost, Cost::Shared)
    }

    fn add_calls(&mut self, calls: &[ComponentId], outer: &Scope) -> Cost {
        calls.iter().fold(Cost::Free, |cost, &call| {
            let declared = &self.instance.components[call];
            let path = match outer.element.path.as_str() {
                "" => declared.name.as_str().to_owned(),
                outer => [outer, ".", declared.name.as_str()].concat(),
            };
            let scope = Scope {
                element: Element { path, span: declared.span },
                is_call: true,
                id: outer.id.clone(),
                accesses: outer.accesses.clone(),
                ..*outer
            };
            cost.then(self.add_call(call, scope))
        })
    }

    /// The instance bounds the depth of calls, and so of this recursion.
    fn add_call(&mut self, call: ComponentId, mut scope: Scope) -> Cost {
        let (body, client, start) = (scope.body, scope.executor, self.design.tasks.next_idx());
        self.read_annotations(&mut scope, call);
        let mut time = self.duration(call, Property::ComputeExecutionTime);
        let mut sections = SmallVec::<[Option<usize>; 3]>::new();
        let remote = self.server_of(call).filter(|&(_, server)| server != client);
        if let Some((_, server)) = remote {
            scope.executor = server;
            sections.push(self.open(&scope, smallvec![Held::Server(server)]));
            sections.push(self.take_data(&mut scope, self.components[server]));
            time = time.or(self.duration(self.components[server], Property::ComputeExecutionTime));
        }
        sections.push(self.take_data(&mut scope, call));
        let cost = match self.own_code(call) {
            Some(Code::Sequence(sequence)) => {
                let inner = self.add_calls(&self.instance.sequences[sequence].calls, &scope);
                if remote.is_some() && time.is_some() && matches!(inner, Cost::Unknown) {
                    self.notes.leave_out("Execution times of remote calls that make calls", call);
                }
                time.map_or(inner, Cost::Shared)
            }
            _ => self.add_task(scope, self.type_name(call), time),
        };
        sections.into_iter().for_each(|section| self.close(body, section));
        let tasks = start..self.design.tasks.next_idx();
        self.calls[call] = Some(tasks.clone());
        let Some((service, server)) = remote else { return cost };
        self.remote_calls.push(RemoteCall { call, service, client, server, tasks });
        Cost::Free
    }

    fn add_task(&mut self, scope: Scope, identity: String, time: Option<Duration>) -> Cost {
        let thread = self.design.bodies[scope.body].thread;
        self.design.tasks.push(Task {
            element: scope.element,
            is_call: scope.is_call,
            body: scope.body,
            identity,
            id: scope.id,
            server: (scope.executor != thread).then_some(scope.executor),
            execution_time: time.map(|time| time.most),
            accesses: scope.accesses,
            tolerances: scope.tolerances,
            max_loss_probability: scope.max_loss_probability,
        });
        time.map_or(Cost::Unknown, Cost::OfTasks)
    }

    /// The provided access that a call leads to, and the thread that has it.
    fn server_of(&mut self, call: ComponentId) -> Option<(FeatureId, ThreadId)> {
        let way = self.instance.components[call].call.as_ref()?;
        if way.access.is_some() && way.provider.is_none() {
            self.notes
                .assume("A call through an access that leads nowhere runs in the caller", call);
        }
        let service = way.server?;
        let server = self.threads[self.instance.features[service].owner];
        let Some(server) = server.filter(|_| way.segments.iter().all(|&it| self.is_active(it)))
        else {
            let topic =
                "A call to a processor, or to a server that its mode lacks, runs in the caller";
            self.notes.assume(topic, call);
            return None;
        };
        let kind = self.stated(call, Property::SubprogramCallType);
        if kind.is_some_and(|it| it.value.as_literal().is_some_and(|it| !it.is("Synchronous"))) {
            self.notes.leave_out("Semi-synchronous calls; the caller is taken to wait", call);
        }
        Some((service, server))
    }

    fn read_annotations(&mut self, scope: &mut Scope, holder: ComponentId) {
        let outer = scope.tolerances;
        scope.tolerances = Tolerances {
            loss: self.mark(holder, Property::LossTolerant).or(outer.loss),
            reorder: self.mark(holder, Property::ReorderTolerant).or(outer.reorder),
            rate: self.mark(holder, Property::RateTolerant).or(outer.rate),
            optional: self.mark(holder, Property::Optional),
        };
        if let Some((Value::String(id), annotation)) = self.annotated(holder, Property::Id) {
            scope.id = Some((id.to_string(), annotation));
        }
        if let Some((value, annotation)) = self.annotated(holder, Property::MaxLossProbability) {
            scope.max_loss_probability = value.as_real().map(|bound| (bound, annotation));
        }
    }

    /// Adds the data that a thread or a call keeps for itself, and opens a section for its locks.
    fn take_data(&mut self, scope: &mut Scope, holder: ComponentId) -> Option<usize> {
        let mut locks = SmallVec::new();
        for access in self.kept_accesses(holder) {
            let is_new = super::data::merge(&mut scope.accesses, access);
            if is_new && self.design.data[access.data].lock.is_some() {
                locks.push(Held::Lock(access.data));
            }
        }
        self.open(scope, locks)
    }

    fn open(&mut self, scope: &Scope, held: SmallVec<[Held; 2]>) -> Option<usize> {
        let first = self.design.tasks.next_idx();
        let sections = &mut self.design.bodies[scope.body].sections;
        (!held.is_empty()).then(|| {
            sections.push(Section { holder: scope.element.clone(), first, last: first, held });
            sections.len() - 1
        })
    }

    fn close(&mut self, body: BodyId, section: Option<usize>) {
        if let Some(section) = section {
            self.design.bodies[body].sections[section].last = self.design.tasks.last_idx();
        }
    }
}
