//! Sorts the connections: between threads, between calls, and from ports to calls.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::builder::{Builder, Part};
use super::threads::carries_messages;
use crate::design::{Access, BodyId, Departure, TaskId, ThreadId};
use crate::instance::{Carries, ComponentId, ConnectionId, End, FeatureId, LinkId};
use crate::syntax::ast::{Category, FeatureKind};

/// The connections that join two features.
pub(super) struct Channel {
    pub source: FeatureId,
    pub destination: FeatureId,
    pub connections: SmallVec<[ConnectionId; 1]>,
}

/// A connection between a port of a thread and a feature of one of its calls.
struct Wire {
    connection: ConnectionId,
    feature: FeatureId,
}

/// A wire unless the stream ends at the call itself, the call's feature, and its tasks.
type WiredCall = (Option<ConnectionId>, FeatureId, Range<TaskId>);

#[derive(Default)]
pub(super) struct Wiring {
    pub between_threads: Vec<Channel>,
    pub between_calls: Vec<Channel>,
    /// By the port that they lead to.
    outputs: FxHashMap<FeatureId, SmallVec<[Wire; 1]>>,
    /// By the port that they come from.
    inputs: FxHashMap<FeatureId, SmallVec<[Wire; 1]>>,
}

/// The tasks of one body at one end of a stream.
pub(super) struct Terminal {
    pub body: BodyId,
    /// One producer, or the consumers in order.
    pub tasks: SmallVec<[TaskId; 1]>,
    pub wired: bool,
    /// The connections between the port and those tasks.
    pub wires: SmallVec<[ConnectionId; 1]>,
    pub departure: Departure,
}

impl Builder<'_> {
    pub fn sort_connections(&mut self) -> Wiring {
        let instance = self.instance;
        let mut wiring = Wiring::default();
        let mut positions: FxHashMap<(FeatureId, FeatureId), usize> = FxHashMap::default();
        let mut with_data = Vec::new();
        for (id, connection) in instance.connections.iter_enumerated() {
            if matches!(connection.kind, Carries::Access(_))
                || !instance.is_connected(id, &self.modes)
            {
                continue;
            }
            if !carries_messages(connection) {
                self.leave_out_connection("Connections between feature groups without members", id);
                continue;
            }
            let (source, destination) = match (connection.source, connection.destination) {
                (End::Feature(source), End::Feature(destination))
                    if !self.is_data(connection.source)
                        && !self.is_data(connection.destination) =>
                {
                    (source, destination)
                }
                _ => {
                    with_data.push(id);
                    continue;
                }
            };
            let (Some(thread), Some(other)) =
                (self.thread_of_end(source), self.thread_of_end(destination))
            else {
                if [source, destination].iter().all(|&end| self.is_outside_code(end)) {
                    self.leave_out_connection("Connections that do not join two threads", id);
                }
                continue;
            };
            let holder = self.components[thread];
            // Parents have smaller ids, so this says that no segment leaves the thread.
            let inside = thread == other
                && connection.segments.iter().all(|&link| instance.links[link].owner >= holder);
            let channels = match [source, destination].map(|end| self.call_at(end)) {
                _ if !inside => &mut wiring.between_threads,
                [Some(_), Some(_)] => &mut wiring.between_calls,
                [Some(_), None] => {
                    let wire = Wire { connection: id, feature: source };
                    wiring.outputs.entry(destination).or_default().push(wire);
                    continue;
                }
                [None, Some(_)] => {
                    let wire = Wire { connection: id, feature: destination };
                    wiring.inputs.entry(source).or_default().push(wire);
                    continue;
                }
                [None, None] => continue,
            };
            let position = *positions.entry((source, destination)).or_insert_with(|| {
                channels.push(Channel { source, destination, connections: SmallVec::new() });
                channels.len() - 1
            });
            channels[position].connections.push(id);
        }
        with_data.into_iter().for_each(|id| self.add_port_access(id, &wiring));
        wiring
    }

    fn is_data(&self, end: End) -> bool {
        match end {
            End::Feature(id) => {
                self.instance.features[id].kind == FeatureKind::Access(Category::Data)
            }
            End::Component(_) => true,
        }
    }

    /// The thread that has a feature, itself or in a call.
    pub fn thread_of_end(&self, feature: FeatureId) -> Option<ThreadId> {
        let mut outwards = self.instance.ancestors(self.instance.features[feature].owner);
        self.threads[outwards.find(|&at| self.instance.components[at].call.is_none())?]
    }

    /// A subprogram subcomponent has connections too, but only its calls run.
    fn is_outside_code(&self, feature: FeatureId) -> bool {
        let mut outwards = self.instance.ancestors(self.instance.features[feature].owner);
        !outwards.any(|at| {
            self.category(at) == Category::Subprogram && self.instance.components[at].call.is_none()
        })
    }

    fn call_at(&self, feature: FeatureId) -> Option<ComponentId> {
        let owner = self.instance.features[feature].owner;
        self.instance.components[owner].call.is_some().then_some(owner)
    }

    /// The tasks of the call that has a feature, if it is a call and runs.
    pub fn tasks_at(&self, feature: FeatureId) -> Option<Range<TaskId>> {
        self.calls[self.instance.features[feature].owner].clone()
    }

    pub fn highest_link(&self, id: ConnectionId) -> LinkId {
        let segments = self.instance.connections[id].segments.iter().copied();
        segments
            .min_by_key(|&link| self.instance.links[link].owner)
            .expect("a connection has a segment")
    }

    pub fn leave_out_connection(&mut self, topic: &'static str, id: ConnectionId) {
        let link = self.highest_link(id);
        let part = match self.instance.name(link).as_str() {
            "" => Part::from(self.instance.connections[id].source),
            _ => link.into(),
        };
        self.notes.leave_out(topic, part);
    }

    /// A port or a parameter that is connected to data reads or writes it, without its lock.
    fn add_port_access(&mut self, id: ConnectionId, wiring: &Wiring) {
        let connection = &self.instance.connections[id];
        let may_write = self.is_data(connection.destination);
        let (terminals, data) = match (connection.source, connection.destination) {
            (End::Feature(port), data) if may_write && !self.is_data(connection.source) => {
                (self.producers(port, wiring), data)
            }
            (data, End::Feature(port)) if !may_write => (self.consumers(port, wiring), data),
            _ => (SmallVec::new(), connection.source),
        };
        if terminals.is_empty() {
            return self.leave_out_connection("Connections between data and what does not run", id);
        }
        let providers = match data {
            End::Feature(access) => {
                self.instance.accessed(access).into_iter().map(|way| way.provider).collect()
            }
            End::Component(_) => vec![data],
        };
        let span = self.instance.span(connection.segments[0]);
        for provider in providers {
            let access = Access { data: self.data_at(provider), may_write, span };
            for &task in terminals.iter().flat_map(|terminal| &terminal.tasks) {
                super::data::merge(&mut self.design.tasks[task].accesses, access);
            }
        }
    }

    /// One for each stream that leaves through a port.
    pub fn producers(&mut self, port: FeatureId, wiring: &Wiring) -> SmallVec<[Terminal; 1]> {
        let mut found: SmallVec<[Terminal; 1]> = SmallVec::new();
        let mut sent_at_end: Option<usize> = None;
        for (wire, feature, tasks) in self.wired_calls(port, &wiring.outputs) {
            let (last, body) = (tasks.end - 1, self.design.tasks[tasks.start].body);
            let departure = match self.instance.features[feature].kind {
                FeatureKind::Port(_) if tasks.start == last => Departure::DuringCall,
                FeatureKind::Port(_) => {
                    let topic =
                        "An event of a call that makes calls leaves at any moment of its dispatch";
                    self.notes.assume(topic, feature);
                    Departure::DuringBody
                }
                _ => Departure::AtEnd,
            };
            let joins = |other: &Terminal| (other.body, other.departure) == (body, departure);
            match sent_at_end.filter(|&at| joins(&found[at])).map(|at| &mut found[at]) {
                Some(other) => {
                    other.tasks[0] = other.tasks[0].max(last);
                    other.wires.extend(wire);
                }
                None => {
                    if departure == Departure::AtEnd {
                        sent_at_end = Some(found.len());
                    }
                    let wires = wire.into_iter().collect();
                    found.push(Terminal {
                        body,
                        tasks: smallvec![last],
                        wired: true,
                        wires,
                        departure,
                    });
                }
            }
        }
        if found.is_empty() {
            found.extend(self.bodies_at(port).map(|it| unwired(it, self.design.bodies[it].last())));
        }
        found
    }

    /// One for each body that reads a port.
    pub fn consumers(&self, port: FeatureId, wiring: &Wiring) -> SmallVec<[Terminal; 1]> {
        let mut found: SmallVec<[Terminal; 1]> = SmallVec::new();
        for (wire, _, tasks) in self.wired_calls(port, &wiring.inputs) {
            let body = self.design.tasks[tasks.start].body;
            if found.last().is_none_or(|terminal| terminal.body != body) {
                found.push(Terminal { wired: true, ..unwired(body, tasks.start) });
            }
            let terminal = found.last_mut().expect("one was just added");
            terminal.wires.extend(wire);
            if terminal.tasks.last() != Some(&tasks.start) {
                terminal.tasks.push(tasks.start);
            }
        }
        let from_start = |body| unwired(body, self.design.bodies[body].first());
        match self.dispatched.get(&port) {
            Some(&body) if found.iter().all(|it| it.body != body) => found.push(from_start(body)),
            None if found.is_empty() => found.extend(self.bodies_at(port).map(from_start)),
            _ => {}
        }
        found
    }

    /// The running calls behind a feature, in order.
    fn wired_calls(
        &self,
        port: FeatureId,
        wires: &FxHashMap<FeatureId, SmallVec<[Wire; 1]>>,
    ) -> SmallVec<[WiredCall; 2]> {
        let wires =
            wires.get(&port).into_iter().flatten().map(|it| (Some(it.connection), it.feature));
        let mut calls: SmallVec<[_; 2]> = (wires.chain([(None, port)]))
            .filter_map(|(wire, feature)| Some((wire, feature, self.tasks_at(feature)?)))
            .collect();
        calls.sort_by_key(|(_, _, tasks)| tasks.start);
        calls
    }

    /// The bodies of the thread that has a port.
    fn bodies_at(&self, port: FeatureId) -> impl Iterator<Item = BodyId> {
        let thread = self.threads[self.instance.features[port].owner];
        thread.into_iter().flat_map(|thread| self.design.threads[thread].bodies.iter().copied())
    }
}

fn unwired(body: BodyId, task: TaskId) -> Terminal {
    let (tasks, wires) = (smallvec![task], SmallVec::new());
    Terminal { body, tasks, wired: false, wires, departure: Departure::AtEnd }
}
