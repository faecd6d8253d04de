//! The streams between threads, between calls, and to and from servers.

use std::mem;

use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::builder::{Builder, Part};
use super::channels::{Channel, Wiring};
use super::routes::Transport;
use super::segments::{AnnotatedFlows, Segments};
use super::tasks::RemoteCall;
use crate::design::{
    Delivery, Departure, Port, Protocol, Queue, Stream, StreamKind, TaskId, ThreadId, Tolerances,
    codes,
};
use crate::diagnostic::Diagnostic;
use crate::instance::{ConnectionId, FeatureId, Found, LinkId, Origin, Property, Value};
use crate::source::Span;
use crate::syntax::ast::{Arrow, FeatureKind, PortKind};

impl Builder<'_> {
    pub fn add_streams(&mut self) {
        let (wiring, flows) = (self.sort_connections(), self.annotated_flows());
        self.design.streams.reserve(wiring.between_threads.len() + wiring.between_calls.len());
        for channel in &wiring.between_threads {
            self.add_port_streams(channel, &wiring, &flows);
        }
        self.warn_of_rival_writers(&wiring.between_threads);
        for channel in &wiring.between_calls {
            self.add_parameter_stream(channel, &flows);
        }
        for call in mem::take(&mut self.remote_calls) {
            self.add_request_and_reply(&call);
        }
    }

    /// One stream for each producer and each body that reads.
    fn add_port_streams(&mut self, channel: &Channel, wiring: &Wiring, flows: &AnnotatedFlows) {
        let Channel { source, destination, ref connections } = *channel;
        let (producers, readers) =
            (self.producers(source, wiring), self.consumers(destination, wiring));
        if producers.is_empty() || readers.is_empty() {
            return self
                .leave_out_connection("Connections of calls that do not run", connections[0]);
        }
        if self.instance.features[destination].kind == FeatureKind::Abstract {
            self.notes.assume("A connected abstract feature is a data port", destination);
        }
        if self.instance.is_error_port(source) {
            self.notes.assume("A thread's Error port sends at the end of every dispatch", source);
        }
        let transports: SmallVec<[Transport; 1]> = connections
            .iter()
            .map(|&connection| self.transport(channel, connection, flows))
            .collect();
        let (queue, leaves_early) = (self.queue(destination), self.leaves_early(source));
        for producer in &producers {
            for reader in &readers {
                let ends = [producer.body, reader.body].map(|body| self.design.bodies[body].thread);
                let is_driven = matches!(
                    self.design.threads[ends[1]].protocol,
                    Protocol::EventDriven | Protocol::Hybrid
                );
                let mut stream = Stream {
                    consumers: reader.tasks.clone(),
                    source: self.port(source, producer.wired),
                    destination: self.port(destination, reader.wired),
                    triggers: is_driven && self.dispatched.get(&destination) == Some(&reader.body),
                    departure: if leaves_early {
                        Departure::DuringBody
                    } else {
                        producer.departure
                    },
                    queue,
                    ..plain(StreamKind::Port, producer.tasks[0], reader.tasks[0])
                };
                let all = connections.iter().chain(&producer.wires).chain(&reader.wires);
                let segments = self.segments(&all.copied().collect::<SmallVec<[_; 4]>>(), flows);
                self.annotate(&mut stream, &segments);
                self.choose_delivery(&mut stream, &segments, ends);
                self.route(&mut stream, ends, &transports);
                let id = self.design.streams.push(stream);
                if !self.instance.flows.is_empty() {
                    connections.iter().for_each(|&it| self.streams.entry(it).or_default().push(id));
                }
            }
        }
    }

    fn add_parameter_stream(&mut self, channel: &Channel, flows: &AnnotatedFlows) {
        let (Some(from), Some(to)) =
            (self.tasks_at(channel.source), self.tasks_at(channel.destination))
        else {
            let topic = "Connections of calls that do not run";
            return self.leave_out_connection(topic, channel.connections[0]);
        };
        let (producer, consumer) = (from.end - 1, to.start);
        if self.design.tasks[producer].body != self.design.tasks[consumer].body
            || producer == consumer
        {
            let topic = "Parameter connections from a call to itself or to another entrypoint";
            return self.leave_out_connection(topic, channel.connections[0]);
        }
        if producer > consumer {
            self.warn_of_backward_parameter(channel);
        }
        let mut stream = Stream {
            source: self.port(channel.source, true),
            destination: self.port(channel.destination, true),
            ..plain(StreamKind::Parameter, producer, consumer)
        };
        let segments = self.segments(&channel.connections, flows);
        self.annotate(&mut stream, &segments);
        self.design.streams.push(stream);
    }

    fn add_request_and_reply(&mut self, remote: &RemoteCall) {
        let (first, last) = (remote.tasks.start, remote.tasks.end - 1);
        let body = &self.design.bodies[self.design.tasks[first].body];
        let before = if first == body.first() { first } else { first - 1 };
        let after = if last == body.last() { last } else { last + 1 };
        let links = self.instance.components[remote.call].call.iter().flat_map(|it| &it.segments);
        let segments = self.segments_of_links(links.copied().collect());
        let mut transport = self.transport_along(&segments);
        let of_call = self.written(remote.call, Property::ActualSubprogramCallBinding);
        transport.binding = of_call.or(transport.binding);
        let port = self.port(remote.service, true);
        let mut request = Stream {
            source: port.clone(),
            destination: port,
            ..plain(StreamKind::Request, before, first)
        };
        self.annotate(&mut request, &segments);
        self.route(&mut request, [remote.client, remote.server], &[transport]);
        let (kind, consumers) = (StreamKind::Reply, smallvec![after]);
        let reply = Stream { kind, producer: last, consumers, ..request.clone() };
        self.design.streams.extend([request, reply]);
    }

    fn port(&self, feature: FeatureId, wired: bool) -> Port {
        let mut name = String::new();
        let groups = self.instance.with_groups(feature);
        for &step in groups.collect::<SmallVec<[_; 4]>>().iter().rev() {
            let step = &self.instance.features[step];
            name.extend((!name.is_empty()).then_some('.'));
            name.push_str(step.name.as_str());
            name.extend(step.indices.iter().map(|index| format!("[{index}]")));
        }
        name.make_ascii_lowercase();
        Port { name, wired, span: self.instance.features[feature].span }
    }

    fn transport(
        &mut self,
        channel: &Channel,
        id: ConnectionId,
        flows: &AnnotatedFlows,
    ) -> Transport {
        let segments = self.segments(&[id], flows);
        let mut transport = self.transport_along(&segments);
        let ports = [channel.source, channel.destination];
        if transport.binding.as_ref().is_none_or(|binding| !binding.origin.is_written()) {
            let features = ports.iter().chain(&self.instance.connections[id].valued_features);
            transport.binding = self.binding_of_features(features).or(transport.binding);
        }
        let size = |part: Part| {
            let sizes = [Property::DataSize, Property::SourceDataSize];
            let bits =
                sizes.into_iter().find_map(|it| self.stated(part, it))?.value.as_integer()?;
            Some(u64::try_from(bits).ok()?.div_ceil(8))
        };
        transport.size = ports.into_iter().find_map(|port| size(port.into()));
        transport
    }

    /// The route that the features along a connection give it. Each adds its hops.
    fn binding_of_features<'f>(
        &self,
        features: impl Iterator<Item = &'f FeatureId>,
    ) -> Option<Found> {
        let mut bindings = features
            .filter_map(|&it| self.written_on_feature(it, Property::ActualConnectionBinding));
        let first = bindings.next()?;
        let others = bindings.collect_vec();
        let hops = [&first].into_iter().chain(&others).flat_map(|it| it.value.items());
        let hops = hops.unique_by(|hop| hop.as_reference()).cloned().collect();
        // It is meant for those connections of the port that leave the processor.
        Some(Found { value: Value::List(hops), origin: Origin::Inherited, ..first })
    }

    fn transport_along(&mut self, segments: &Segments) -> Transport {
        Transport {
            binding: self.agreed(segments, Property::ActualConnectionBinding),
            latency: self.agreed(segments, Property::Latency),
            size: None,
        }
    }

    fn choose_delivery(&mut self, stream: &mut Stream, segments: &Segments, ends: [ThreadId; 2]) {
        let timing = self.timing(segments);
        let periodic =
            ends.iter().all(|&end| self.design.threads[end].protocol == Protocol::Periodic);
        let in_order = stream.in_order.map(|mark| self.design.annotations[mark].span);
        let delivery = match (in_order, timing) {
            (Some(span), Some((Delivery::Delayed, timing))) => {
                let message = "a connection cannot be both InOrder and Delayed";
                let error = Diagnostic::error(codes::DELAYED_IN_ORDER, span, message)
                    .with_related(timing, "Delayed delivers the previous value")
                    .with_help("InOrder makes the reader wait for this value; keep one of the two");
                return self.diagnostics.push(error);
            }
            (Some(span), timing) => {
                stream.also_immediate = timing.is_some() && periodic && stream.queue.is_none();
                (Delivery::InOrder, span)
            }
            (None, None) => return,
            (None, Some(timing @ (Delivery::Delayed, _))) if periodic => timing,
            (None, Some(timing)) if periodic && stream.queue.is_none() => timing,
            (None, Some(_)) => {
                let topic = "Immediate and Delayed promise nothing unless they join periodic threads, Immediate at a data port";
                return self.notes.assume(topic, segments.links[0]);
            }
        };
        (stream.delivery, stream.delivery_span) = (delivery.0, Some(delivery.1));
        if in_order.is_none() {
            self.note_timing_beyond_aadl(stream, segments.links[0], ends);
        }
    }

    /// AADL itself promises `Immediate` and `Delayed` only at a data port, and on one clock.
    fn note_timing_beyond_aadl(&mut self, stream: &Stream, link: LinkId, ends: [ThreadId; 2]) {
        if stream.queue.is_some() {
            self.notes.assume("Delayed holds at an event or event data port too", link);
        }
        let cores = ends.iter().flat_map(|&end| &self.design.threads[end].cores);
        if ends[0] != ends[1] && !cores.map(|&core| self.design.cores[core].clock).all_equal() {
            self.notes.assume("Immediate and Delayed hold between different clocks too", link);
        }
    }

    /// Whether a connection is immediate or delayed, by `Timing` or else by the arrows of v1.
    fn timing(&mut self, segments: &Segments) -> Option<(Delivery, Span)> {
        if let Some(found) = self.agreed(segments, Property::Timing) {
            let words = [("Immediate", Delivery::Immediate), ("Delayed", Delivery::Delayed)];
            let name = found.value.as_literal()?;
            return words.into_iter().find(|(word, _)| name.is(word)).map(|it| (it.1, found.span));
        }
        let arrows = [(Arrow::Delayed, Delivery::Delayed), (Arrow::Immediate, Delivery::Immediate)];
        arrows.into_iter().find_map(|(arrow, delivery)| {
            let mut links = segments.links.iter().map(|&link| &self.instance.links[link]);
            Some((delivery, links.find(|link| link.arrow == arrow)?.span))
        })
    }

    fn queue(&mut self, port: FeatureId) -> Option<Queue> {
        let FeatureKind::Port(PortKind::Event | PortKind::EventData) =
            self.instance.features[port].kind
        else {
            return None;
        };
        let size =
            self.stated(port, Property::QueueSize).and_then(|found| found.value.as_integer());
        let protocol = self.stated(port, Property::DequeueProtocol);
        let is = |word| {
            protocol.as_ref().and_then(|it| it.value.as_literal()).is_some_and(|it| it.is(word))
        };
        if is("MultipleItems") {
            self.notes.assume("A job takes one message under MultipleItems", port);
        }
        Some(Queue { size: size.unwrap_or(1).max(1).unsigned_abs(), takes_all: is("AllItems") })
    }

    /// Whether `Output_Time` lets output leave before its thread's last task ends.
    fn leaves_early(&mut self, port: FeatureId) -> bool {
        let Some(found) = self.written_on_feature(port, Property::OutputTime) else { return false };
        let mut early = false;
        for item in found.value.items() {
            let is =
                |word| item.field("Time").and_then(Value::as_literal).is_some_and(|it| it.is(word));
            let none = Value::Range([Value::Real(0.0), Value::Real(0.0)].into());
            let shifted = item.field("Offset").is_some_and(|offset| *offset != none);
            if is("Deadline") || is("NoIO") {
                let topic =
                    "Output_Time at the deadline or never; output leaves when its thread ends";
                self.notes.leave_out(topic, port);
            } else {
                early |= shifted || !is("Completion");
            }
        }
        early
    }
}

/// A local, sampled stream with no annotations.
fn plain(kind: StreamKind, producer: TaskId, consumer: TaskId) -> Stream {
    Stream {
        kind,
        segments: SmallVec::new(),
        producer,
        consumers: smallvec![consumer],
        source: Port::default(),
        destination: Port::default(),
        delivery: Delivery::Sampled,
        delivery_span: None,
        also_immediate: false,
        triggers: false,
        departure: Departure::AtEnd,
        remote: false,
        routes: Vec::new(),
        lossy: false,
        delay: None,
        queue: None,
        in_order: None,
        tolerances: Tolerances::default(),
        max_age: None,
    }
}
