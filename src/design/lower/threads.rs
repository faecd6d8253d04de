//! Which components are threads, and how each is dispatched.

use index_vec::{IndexVec, index_vec};

use super::builder::Builder;
use crate::design::{Protocol, Stated, Thread};
use crate::instance::{Carries, ComponentId, Connection, End, FeatureId, Instance, Property};
use crate::syntax::ast::{Category, FeatureKind};

/// The threads, the devices, and the components with connected ports and no such part inside.
pub(super) fn find(instance: &Instance) -> Vec<ComponentId> {
    let components = &instance.components;
    let mut is_thread = index_vec![false; components.len()];
    for connection in instance.connections.iter().filter(|it| carries_messages(it)) {
        for feature in features_at_ends(connection) {
            let mut outwards = instance.ancestors(instance.features[feature].owner);
            let Some(owner) = outwards.find(|&at| components[at].call.is_none()) else { continue };
            // Parents have smaller ids, so this says that the connection leaves the owner.
            if connection.segments.iter().any(|&link| instance.links[link].owner < owner) {
                is_thread[owner] |= match components[owner].category {
                    Category::Process | Category::Abstract => true,
                    // The abstract features of a system often stand for power or heat.
                    Category::System => instance.features[feature].kind != FeatureKind::Abstract,
                    _ => false,
                };
            }
        }
    }
    let mut has_active_part: IndexVec<ComponentId, bool> = index_vec![false; components.len()];
    for (id, component) in components.iter_enumerated().rev() {
        is_thread[id] = matches!(component.category, Category::Thread | Category::Device)
            || is_thread[id] && !has_active_part[id];
        if let Some(parent) = component.parent {
            has_active_part[parent] |= is_thread[id] || has_active_part[id];
        }
    }
    let mut threads = Vec::new();
    let mut waiting = vec![Instance::ROOT];
    while let Some(id) = waiting.pop() {
        if is_thread[id] {
            threads.push(id);
        } else {
            waiting.extend(components[id].children.iter().rev());
        }
    }
    threads
}

/// Abstract features may become ports, so they count as ports.
pub(super) fn carries_messages(connection: &Connection) -> bool {
    matches!(connection.kind, Carries::Port | Carries::Parameter | Carries::Feature)
}

fn features_at_ends(connection: &Connection) -> impl Iterator<Item = FeatureId> {
    [connection.source, connection.destination].into_iter().filter_map(|end| match end {
        End::Feature(feature) => Some(feature),
        End::Component(_) => None,
    })
}

pub(super) fn connected_features(instance: &Instance) -> IndexVec<FeatureId, bool> {
    let mut connected = index_vec![false; instance.features.len()];
    let connections = instance.connections.iter().filter(|it| carries_messages(it));
    connections.flat_map(features_at_ends).for_each(|feature| connected[feature] = true);
    connected
}

impl Builder<'_> {
    /// Adds a thread without its place and its bodies.
    pub fn add_thread(&mut self, component: ComponentId) {
        let mut period = self.time(component, Property::Period);
        if period.take_if(|period| period.value.0 == 0).is_some() {
            self.notes.assume("A Period of zero is taken as no Period", component);
        }
        let protocol = self.protocol(component);
        let mut offset = self.time(component, Property::DispatchOffset);
        if offset.take_if(|_| protocol != Protocol::Periodic).is_some_and(|it| it.value.0 != 0) {
            self.notes.leave_out("Dispatch_Offset of threads that are not periodic", component);
        }
        let time = self.duration(component, Property::ComputeExecutionTime);
        let priority = self.stated(component, Property::Priority);
        let thread = Thread {
            element: self.element(component),
            classifier: self.type_name(component),
            stands_in: !matches!(self.category(component), Category::Thread | Category::Device),
            protocol,
            period,
            offset,
            deadline: self.time(component, Property::Deadline),
            execution_time: time.map(|time| time.most),
            priority: priority
                .and_then(|it| Some(Stated { value: it.value.as_integer()?, span: it.span })),
            ..Thread::default()
        };
        if thread.stands_in {
            let topic = "A component with connected ports and no thread inside is one thread";
            self.notes.assume(topic, component);
        }
        self.threads[component] = Some(self.design.threads.push(thread));
        self.components.push(component);
    }

    pub fn protocol(&mut self, component: ComponentId) -> Protocol {
        let found = self.stated(component, Property::DispatchProtocol);
        match found.as_ref().and_then(|found| found.value.as_literal()) {
            None if self.time(component, Property::Period).is_some_and(|it| it.value.0 != 0) => {
                let topic = "A thread with a Period and no Dispatch_Protocol is periodic";
                self.notes.assume(topic, component);
                Protocol::Periodic
            }
            None => Protocol::Unconstrained,
            Some(name) if name.is("Periodic") => Protocol::Periodic,
            Some(name) if name.is("Aperiodic") || name.is("Sporadic") => Protocol::EventDriven,
            Some(name) if name.is("Hybrid") => Protocol::Hybrid,
            Some(name) if name.is("Background") => Protocol::Background,
            Some(_) => {
                let topic =
                    "A thread with a Timed or unknown Dispatch_Protocol is released at any moment";
                self.notes.assume(topic, component);
                Protocol::Unconstrained
            }
        }
    }

    /// The qualified name of a component's type, else its own name, in lower case.
    pub fn type_name(&self, component: ComponentId) -> String {
        let component = &self.instance.components[component];
        let mut name = match &component.classifier {
            Some(classifier) => match &classifier.package {
                Some(package) => [package.as_str(), "::", classifier.type_name.as_str()].concat(),
                None => classifier.type_name.as_str().to_owned(),
            },
            None => component.name.as_str().to_owned(),
        };
        name.make_ascii_lowercase();
        name
    }
}
