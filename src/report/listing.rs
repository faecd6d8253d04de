//! What the views of an instance model show, and in which order.

use crate::instance::{ComponentId, Connection, Found, Instance, ModeSelection, Property};
use crate::syntax::ast::Category;

/// The name of a binding property, and the paths that it lists.
pub type Binding = (&'static str, Vec<String>);

pub struct Listing<'a> {
    instance: &'a Instance,
    modes: ModeSelection,
}

impl<'a> Listing<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        Self { instance, modes: instance.initial_modes() }
    }

    /// The root, then each component and call before its own parts, with its depth.
    pub fn components(&self) -> impl Iterator<Item = (usize, ComponentId)> {
        let mut pending = vec![(0, Instance::ROOT)];
        std::iter::from_fn(move || {
            let (depth, id) = pending.pop()?;
            let component = &self.instance.components[id];
            let calls =
                component.sequences.iter().flat_map(|&it| &self.instance.sequences[it].calls);
            let parts = component.children.iter().chain(calls);
            pending.extend(parts.rev().map(|&part| (depth + 1, part)));
            Some((depth, id))
        })
    }

    /// The connections between components.
    pub fn connections(&self) -> impl Iterator<Item = &'a Connection> {
        let is_call =
            |end| self.instance.components[self.instance.component_of(end)].call.is_some();
        let all = self.instance.connections.iter();
        all.filter(move |it| !is_call(it.source) && !is_call(it.destination))
    }

    /// The bindings of a component, where the standard lets its category have them.
    pub fn bindings(&self, id: ComponentId) -> impl Iterator<Item = Binding> {
        use Category::*;
        use Property::{ActualConnectionBinding, ActualMemoryBinding, ActualProcessorBinding};
        let properties: &[Property] = match self.instance.components[id].category {
            Thread | ThreadGroup | Process | VirtualProcessor | Device => {
                &[ActualProcessorBinding, ActualMemoryBinding]
            }
            System | Abstract => &[ActualProcessorBinding, ActualMemoryBinding],
            Data | Processor => &[ActualMemoryBinding],
            VirtualBus => &[ActualConnectionBinding],
            Bus | Memory | Subprogram | SubprogramGroup => &[],
        };
        properties.iter().filter_map(move |&property| {
            self.binding(property, self.instance.property(id, property, &self.modes)?)
        })
    }

    /// The route of a connection. A value on any segment beats an inherited one.
    pub fn route(&self, connection: &Connection) -> Option<Binding> {
        let property = Property::ActualConnectionBinding;
        let segments = connection.segments.iter();
        let values = segments.filter_map(|&it| self.instance.property(it, property, &self.modes));
        self.binding(property, values.min_by_key(|found| found.origin)?)
    }

    fn binding(&self, property: Property, found: Found) -> Option<Binding> {
        let targets = found.value.items().iter().filter_map(|item| item.as_reference());
        let targets: Vec<_> = targets.map(|target| self.instance.path(target)).collect();
        (!targets.is_empty()).then_some((property.name(), targets))
    }
}
