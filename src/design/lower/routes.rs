//! The hardware that a message crosses, and how long that takes.

use itertools::Itertools;
use smallvec::SmallVec;

use super::builder::{Builder, Duration};
use super::hardware::MAX_BINDING_DEPTH;
use crate::design::{HardwareId, Stream, ThreadId};
use crate::instance::{ComponentId, Found, Property, Value};
use crate::syntax::ast::Category;

/// What the model says about the way of one connection.
pub(super) struct Transport {
    pub binding: Option<Found>,
    pub latency: Option<Found>,
    /// The size of a message in bytes.
    pub size: Option<u64>,
}

/// A real or virtual piece of hardware under a binding.
#[derive(Clone, Copy)]
pub(super) struct Hop {
    component: ComponentId,
    hardware: HardwareId,
    /// False for a virtual bus that is only as good as its carrier, and under a lossless one.
    decides_loss: bool,
    delay: Option<Duration>,
}

impl Builder<'_> {
    /// Fills in whether a stream is remote, lossy and late, from the connections that it stands for.
    pub fn route(&mut self, stream: &mut Stream, ends: [ThreadId; 2], connections: &[Transport]) {
        if !self.has_room() {
            return;
        }
        let cores = ends.iter().flat_map(|&end| &self.design.threads[end].cores);
        let processors: SmallVec<[HardwareId; 2]> =
            cores.map(|&core| self.design.cores[core].processor).dedup().collect();
        let together = processors.len() == 1 || ends[0] == ends[1];
        let mut delays = SmallVec::<[Option<Duration>; 1]>::new();
        stream.lossy = true;
        for connection in connections {
            let binding =
                connection.binding.as_ref().filter(|it| !together || it.origin.is_written());
            let targets = self.active_targets(binding);
            if together && targets.is_empty() {
                if let Some(latency) = &connection.latency {
                    self.notes.leave_out("Latency within one processor", latency.holder);
                }
                stream.lossy = false;
                continue;
            }
            let hops = targets.iter().flat_map(|&it| self.hops(it, connection.size, 0));
            let hops = hops.filter(|hop| !processors.contains(&hop.hardware)).collect_vec();
            binding.inspect(|it| self.count_listed(hops.len().max(targets.len()), it.span));
            let route = hops.iter().filter(|hop| hop.decides_loss).map(|hop| hop.hardware);
            let route = route.collect_vec();
            stream.lossy &= targets.is_empty()
                || route.iter().any(|&hop| self.design.hardware[hop].lossless.is_none());
            stream.routes.push(route);
            let of_hops = hops.iter().filter_map(|hop| hop.delay).reduce(Duration::then);
            let own = connection.latency.as_ref().and_then(Duration::of);
            if own.is_none() && of_hops.is_some() {
                for hop in hops.iter().filter(|hop| hop.delay.is_none()) {
                    let topic = "A hop that states no delay adds none to those of its route";
                    self.notes.assume(topic, hop.component);
                }
            }
            delays.push(own.or(of_hops));
        }
        stream.remote = !stream.routes.is_empty();
        let delay = Duration::of_any(delays);
        stream.delay = delay.map(|it| it.most);
    }

    /// The target of a binding, and all that carries it.
    fn hops(&mut self, target: ComponentId, size: Option<u64>, depth: usize) -> Vec<Hop> {
        if let Some(hops) = self.platform.hops.get(&(target, size)) {
            return hops.clone();
        }
        let hops = match self.category(target) {
            Category::VirtualProcessor => {
                let ways = self.ways(target, 0);
                ways.iter().map(|way| self.hop(way[way.len() - 1], size)).collect()
            }
            Category::VirtualBus if depth > MAX_BINDING_DEPTH => {
                self.report_binding_cycle(target);
                Vec::new()
            }
            Category::VirtualBus => self.virtual_hops(target, size, depth),
            _ => vec![self.hop(target, size)],
        };
        self.platform.hops.insert((target, size), hops.clone());
        hops
    }

    fn virtual_hops(&mut self, bus: ComponentId, size: Option<u64>, depth: usize) -> Vec<Hop> {
        let hosts = self.hosts(bus, Property::ActualConnectionBinding);
        let lossless = self.written(bus, Property::Lossless).and_then(|it| it.value.as_bool());
        let decides_loss = hosts.is_empty()
            || lossless.is_some()
            || self.written(bus, Property::LossProbability).is_some();
        let own = Hop { decides_loss, ..self.hop(bus, size) };
        let carriers = hosts.into_iter().flat_map(|host| self.hops(host, size, depth + 1));
        let covered =
            |hop: Hop| Hop { decides_loss: hop.decides_loss && lossless != Some(true), ..hop };
        let hops = [own].into_iter().chain(carriers.map(covered));
        hops.unique_by(|hop| (hop.hardware, hop.decides_loss)).collect()
    }

    fn hop(&mut self, component: ComponentId, size: Option<u64>) -> Hop {
        let parts =
            [self.duration(component, Property::Latency), self.transmission(component, size)];
        let delay = parts.into_iter().flatten().reduce(Duration::then);
        Hop { component, hardware: self.hardware(component), decides_loss: true, delay }
    }

    fn transmission(&mut self, hop: ComponentId, size: Option<u64>) -> Option<Duration> {
        let found = self.stated(hop, Property::TransmissionTime)?;
        let [fixed, per_byte] = match &found.value {
            // The form of AADL v1.
            Value::List(parts) => [parts.first(), parts.get(1)],
            record => [record.field("Fixed"), record.field("PerByte")],
        }
        .map(|part| part.and_then(Value::as_time_range));
        if size.is_none() && per_byte.is_some_and(|(_, most)| most > 0) {
            self.notes.assume("A message with no Data_Size takes no time per byte", hop);
        }
        let for_bytes = per_byte.zip(size).map(|((least, most), bytes)| {
            (least.saturating_mul(bytes), most.saturating_mul(bytes))
        });
        let parts = [fixed, for_bytes].into_iter().flatten();
        parts.map(|range| Duration::new(range, &found)).reduce(Duration::then)
    }
}
