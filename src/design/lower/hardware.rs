//! Processors, cores, clocks and schedulers, and where each thread runs.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::annotations::components;
use super::builder::{Builder, Part};
use super::routes::Hop;
use crate::design::{
    AnnotationId, ClockId, Core, CoreId, Hardware, HardwareId, HardwareKind, PartitionId, Policy,
    Scheduler, Stated, ThreadId, Time, codes,
};
use crate::diagnostic::Diagnostic;
use crate::instance::{ComponentId, Found, Instance, Property, Value};
use crate::source::Span;
use crate::syntax::ast::Category;

/// How many virtual processors or virtual buses may be bound to one another in a row.
pub(super) const MAX_BINDING_DEPTH: usize = 64;

/// By their names in lower case, without underscores and without `protocol` at the end.
const POLICIES: [(&[&str], Option<Policy>); 4] = [
    (&["rms", "rm", "ratemonotonic"], Some(Policy::RateMonotonic)),
    (&["dms", "dm", "deadlinemonotonic"], Some(Policy::DeadlineMonotonic)),
    (&["edf", "earliestdeadlinefirst"], Some(Policy::EarliestDeadline)),
    (&["hpf", "highestpriorityfirst", "posix1003highestpriorityfirst", "fixedpriority"], None),
];

/// What is known of the hardware so far.
#[derive(Default)]
pub(super) struct Platform {
    hardware: FxHashMap<ComponentId, HardwareId>,
    /// The active processors in each component, itself included.
    processors: FxHashMap<ComponentId, Vec<ComponentId>>,
    /// The virtual processor that first gives each `Core_Id` of a processor.
    numbered: FxHashMap<ComponentId, BTreeMap<i64, ComponentId>>,
    /// By processor and `Core_Id`.
    cores: FxHashMap<(ComponentId, Option<i64>), CoreId>,
    /// By `Reference_Time`, or by the processor that has none.
    clocks: FxHashMap<Result<Part, ComponentId>, ClockId>,
    places: FxHashMap<ComponentId, Place>,
    ways: FxHashMap<ComponentId, Vec<Way>>,
    pub partitions: FxHashMap<ComponentId, PartitionId>,
    /// The processors and virtual processors that have a `Module_Schedule`, with its cycle.
    pub scheduled: FxHashMap<ComponentId, (Span, Time)>,
    /// By the hop and the size of a message.
    pub hops: FxHashMap<(ComponentId, Option<u64>), Vec<Hop>>,
}

/// From what a thread is bound to, through virtual processors, to one processor.
type Way = SmallVec<[ComponentId; 3]>;

/// All that follows from a binding.
#[derive(Clone, Default)]
struct Place {
    cores: SmallVec<[CoreId; 1]>,
    partition: Option<PartitionId>,
    scheduler: Scheduler,
    fails_separately: SmallVec<[AnnotationId; 1]>,
}

impl Builder<'_> {
    pub fn place_threads(&mut self) {
        self.survey_processors();
        self.add_partitions();
        let (mut unbound, mut any_bound) = (Vec::new(), false);
        for (thread, component) in self.components.clone().into_iter_enumerated() {
            let is_device = self.category(component) == Category::Device;
            let binding = self.stated(component, Property::ActualProcessorBinding);
            let mut targets = match &binding {
                _ if is_device => smallvec![component],
                _ if !self.has_room() => smallvec![Instance::ROOT],
                binding => self.active_targets(binding.as_ref()),
            };
            if targets.is_empty() {
                targets.push(self.default_processor());
                unbound.push(component);
            } else if !is_device {
                self.design.threads[thread].binding = binding.map(|binding| binding.span);
                any_bound = true;
            }
            self.place(thread, &targets);
        }
        self.report_unbound(&unbound, any_bound);
    }

    fn survey_processors(&mut self) {
        for (id, component) in self.instance.components.iter_enumerated() {
            if component.category == Category::Processor && self.is_active(id) {
                for outer in self.instance.ancestors(id) {
                    self.platform.processors.entry(outer).or_default().push(id);
                }
            }
        }
        for core in self.holders_of(Property::CoreId) {
            let Some(number) = self.core_number(core) else { continue };
            for way in self.ways(core, 0) {
                let numbered = self.platform.numbered.entry(way[way.len() - 1]).or_default();
                numbered.entry(number).or_insert(core);
            }
        }
    }

    pub fn core_number(&self, component: ComponentId) -> Option<i64> {
        let is_virtual = self.category(component) == Category::VirtualProcessor;
        self.written(component, Property::CoreId).filter(|_| is_virtual)?.value.as_integer()
    }

    /// The only processor, else the root, which stands for the implicit one.
    fn default_processor(&self) -> ComponentId {
        match self.platform.processors.get(&Instance::ROOT).map(Vec::as_slice) {
            Some(&[only]) => only,
            _ => Instance::ROOT,
        }
    }

    pub fn active_targets(&self, binding: Option<&Found>) -> Way {
        let targets = binding.iter().flat_map(|binding| components(&binding.value));
        targets.filter(|&target| self.is_active(target)).collect()
    }

    fn report_unbound(&mut self, unbound: &[ComponentId], any_bound: bool) {
        let Some(&first) = unbound.first() else { return };
        let is_implicit = self.default_processor() == Instance::ROOT;
        let topic = match is_implicit {
            true => "Threads with no binding share one implicit single-core processor",
            false => "Threads with no binding run on the only processor",
        };
        unbound.iter().for_each(|&thread| self.notes.assume(topic, thread));
        if is_implicit && any_bound {
            let path = self.instance.path(first);
            let message = match unbound.len() - 1 {
                0 => format!("`{path}` is bound to no processor, so it runs on an implicit one"),
                more => format!(
                    "`{path}` and {more} more are bound to no processor, so they share an implicit one"
                ),
            };
            let warning =
                Diagnostic::warning(codes::UNBOUND_THREAD, self.instance.span(first), message);
            self.diagnostics.push(warning.with_help("add an Actual_Processor_Binding"));
        }
    }

    fn place(&mut self, thread: ThreadId, targets: &[ComponentId]) {
        let component = self.components[thread];
        let mut place = self.place_of(targets[0]);
        if targets.len() > 1 {
            let places = targets.iter().map(|&target| self.place_of(target)).collect();
            place = self.any_of(places, component);
        }
        self.count_listed(place.cores.len().max(targets.len()), self.instance.span(component));
        let holders = self.separate_failures(component);
        place.fails_separately.extend(holders);
        place.fails_separately.sort_unstable();
        place.fails_separately.dedup();
        let thread = &mut self.design.threads[thread];
        (thread.cores, thread.partition) = (place.cores, place.partition);
        (thread.scheduler, thread.fails_separately) = (place.scheduler, place.fails_separately);
    }

    fn place_of(&mut self, target: ComponentId) -> Place {
        if let Some(place) = self.platform.places.get(&target) {
            return place.clone();
        }
        let places = self.ways(target, 0).iter().map(|way| self.place_along(way)).collect();
        let place = self.any_of(places, target);
        self.platform.places.entry(target).or_insert(place).clone()
    }

    fn place_along(&mut self, way: &Way) -> Place {
        let processor = way[way.len() - 1];
        let numbers: Vec<_> = match way.iter().find_map(|&at| self.core_number(at)) {
            None if let Some(all) = self.platform.numbered.get(&processor) => {
                all.keys().copied().map(Some).collect()
            }
            number => vec![number],
        };
        Place {
            cores: numbers.into_iter().map(|number| self.core(processor, number)).collect(),
            partition: self.partition_along(way),
            scheduler: self.scheduler(way),
            fails_separately: self.separate_failures(processor),
        }
    }

    /// Keeps what holds wherever among these places a thread runs.
    fn any_of(&mut self, places: Vec<Place>, subject: ComponentId) -> Place {
        let mut places = places.into_iter();
        let mut common = places.next().expect("a binding leads to some processor");
        let mut differ = false;
        for place in places {
            common.cores.extend(place.cores);
            common.fails_separately.retain(|holder| place.fails_separately.contains(holder));
            common.scheduler.non_preemptive &= place.scheduler.non_preemptive;
            let policy = place.scheduler.policy.map(|policy| policy.value);
            common.scheduler.policy.take_if(|common| Some(common.value) != policy);
            differ |= common.partition != place.partition;
        }
        if differ {
            common.partition = None;
            self.notes.leave_out("The windows of what is bound to several partitions", subject);
        }
        common.cores.sort_unstable();
        common.cores.dedup();
        common
    }

    /// One way from a target of a binding to each processor that may run it.
    pub fn ways(&mut self, target: ComponentId, depth: usize) -> Vec<Way> {
        if target == Instance::ROOT || self.category(target) == Category::Processor {
            return vec![smallvec![target]];
        }
        if self.category(target) != Category::VirtualProcessor {
            let inside = self.platform.processors.get(&target).map_or(&[][..], Vec::as_slice);
            return match inside {
                [] => vec![smallvec![target]],
                inside => inside.iter().map(|&processor| smallvec![processor]).collect(),
            };
        }
        if let Some(ways) = self.platform.ways.get(&target) {
            return ways.clone();
        }
        let mut ways = Vec::new();
        if depth > MAX_BINDING_DEPTH {
            self.report_binding_cycle(target);
        } else {
            for host in self.hosts(target, Property::ActualProcessorBinding) {
                ways.extend(self.ways(host, depth + 1));
            }
        }
        if ways.is_empty() {
            self.notes.assume("An unbound virtual processor runs where unbound threads do", target);
            ways.push(smallvec![self.default_processor()]);
        }
        let core =
            |way: &Way| (way[way.len() - 1], way.iter().find_map(|&at| self.core_number(at)));
        let mut ways: Vec<Way> = ways.into_iter().unique_by(core).collect();
        ways.iter_mut().for_each(|way| way.insert(0, target));
        self.platform.ways.insert(target, ways.clone());
        ways
    }

    /// What a virtual processor or bus runs on: its own binding, else the hardware that holds it,
    /// else the binding that it inherits.
    pub fn hosts(&self, guest: ComponentId, binding: Property) -> Way {
        use Category::{Bus, Device, Processor, VirtualBus, VirtualProcessor};
        let found = self.stated(guest, binding);
        let targets = self.active_targets(found.as_ref());
        if !targets.is_empty() && found.is_some_and(|found| found.origin.is_written()) {
            return targets;
        }
        let is_hardware = |&at: &_| {
            matches!(self.category(at), Bus | Device | Processor | VirtualBus | VirtualProcessor)
        };
        match self.instance.ancestors(guest).skip(1).find(is_hardware) {
            Some(holder) => smallvec![holder],
            // A binding for a whole system also reaches the things that it names.
            None if targets.iter().any(|&target| self.instance.is_within(target, guest)) => {
                Way::new()
            }
            None => targets,
        }
    }

    pub fn report_binding_cycle(&mut self, component: ComponentId) {
        let element = self.element(component);
        let message = format!("the bindings of `{}` never lead to real hardware", element.path);
        let error = Diagnostic::error(codes::BINDING_CYCLE, element.span, message);
        let help =
            format!("look for a circle, or a chain of more than {MAX_BINDING_DEPTH} bindings");
        self.diagnostics.push(error.with_help(help));
    }

    pub fn hardware(&mut self, component: ComponentId) -> HardwareId {
        if let Some(&known) = self.platform.hardware.get(&component) {
            return known;
        }
        let kind = match self.category(component) {
            Category::Device => HardwareKind::Device,
            Category::Bus | Category::VirtualBus | Category::Memory => HardwareKind::Bus,
            _ => HardwareKind::Processor,
        };
        let probability = self.annotated(component, Property::LossProbability);
        let hardware = Hardware {
            element: self.element(component),
            kind,
            lossless: self.mark(component, Property::Lossless),
            loss_probability: probability.and_then(|(value, _)| value.as_real()),
        };
        *self.platform.hardware.entry(component).or_insert(self.design.hardware.push(hardware))
    }

    fn core(&mut self, processor: ComponentId, number: Option<i64>) -> CoreId {
        if let Some(&known) = self.platform.cores.get(&(processor, number)) {
            return known;
        }
        let reference = self.stated(processor, Property::ReferenceTime);
        let reference = reference.and_then(|found| found.value.as_reference()).ok_or(processor);
        let next = ClockId::new(self.platform.clocks.len());
        let numbered = |number| self.platform.numbered.get(&processor)?.get(&number).copied();
        let core = Core {
            element: self.element(number.and_then(numbered).unwrap_or(processor)),
            clock: *self.platform.clocks.entry(reference).or_insert(next),
            processor: self.hardware(processor),
        };
        *self.platform.cores.entry((processor, number)).or_insert(self.design.cores.push(core))
    }

    fn separate_failures(&mut self, inner: ComponentId) -> SmallVec<[AnnotationId; 1]> {
        let holders = self.instance.ancestors(inner);
        holders.filter_map(|holder| self.mark(holder, Property::FailsSeparately)).collect()
    }

    fn scheduler(&mut self, way: &Way) -> Scheduler {
        let nearest = |property| {
            let written = way.iter().find_map(|&at| self.written(at, property));
            written.or_else(|| way.iter().find_map(|&at| self.stated(at, property)))
        };
        let (protocols, preemptive) =
            (nearest(Property::SchedulingProtocol), nearest(Property::PreemptiveScheduler));
        Scheduler {
            policy: protocols.and_then(|protocols| self.policy(&protocols)),
            non_preemptive: preemptive.is_some_and(|it| it.value == Value::Boolean(false)),
        }
    }

    fn policy(&mut self, protocols: &Found) -> Option<Stated<Policy>> {
        // ARINC 653 orders partitions, which its windows say, and not the threads within one.
        let names = protocols.value.items().iter().filter_map(Value::as_literal);
        let names: Vec<_> = names.filter(|name| !name.is("ARINC653")).collect();
        let policies = names.iter().map(|name| {
            let name = name.as_str().to_ascii_lowercase().replace('_', "");
            let name = name.strip_suffix("protocol").unwrap_or(&name);
            Some(POLICIES.iter().find(|(spellings, _)| spellings.contains(&name))?.1)
        });
        match policies.dedup().at_most_one() {
            Ok(None) => None,
            Ok(Some(Some(policy))) => Some(Stated { value: policy?, span: protocols.span }),
            Ok(Some(None)) | Err(_) => {
                let topic = "Scheduling protocols that give no order beyond Priority";
                self.notes.leave_out_named(topic, names.iter().join(" or "));
                None
            }
        }
    }
}
