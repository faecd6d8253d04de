//! What the design assumes and what it leaves out, as a few sentences whatever the model's size.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::builder::{Builder, Part};
use crate::instance::{Association, Instance, Origin, Property, UnreadKind};
use crate::syntax::ast::{Category, Direction, FeatureKind};

/// How many subjects a sentence names before it only counts them.
const NAMED_SUBJECTS: usize = 3;

/// Properties that the instance keeps and that no part of the design stands for.
const ONLY_READ: &[(Property, &str)] = &[
    (Property::DispatchJitter, "Dispatch_Jitter; releases are taken as exact"),
    (Property::FirstDispatchTime, "First_Dispatch_Time; every thread starts at time zero"),
    (Property::Urgency, "Urgency; waiting ports are served in any order"),
    (Property::InputTime, "Input_Time; input is read between release and start"),
    (Property::OverflowHandlingProtocol, "Overflow_Handling_Protocol"),
    (Property::FanOutPolicy, "Fan_Out_Policy; every receiver gets every message"),
    (Property::TransmissionType, "Transmission_Type; every message is pushed"),
    (Property::ActualMemoryBinding, "Actual_Memory_Binding; memory neither fails nor delays"),
];

/// The subjects of each topic.
#[derive(Default)]
pub(super) struct Notes {
    assumed: BTreeMap<&'static str, Vec<Subject>>,
    left_out: BTreeMap<&'static str, Vec<Subject>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Part(Part),
    Text(String),
}

impl Notes {
    pub fn assume(&mut self, topic: &'static str, part: impl Into<Part>) {
        self.assumed.entry(topic).or_default().push(Subject::Part(part.into()));
    }

    pub fn leave_out(&mut self, topic: &'static str, part: impl Into<Part>) {
        self.left_out.entry(topic).or_default().push(Subject::Part(part.into()));
    }

    pub fn leave_out_named(&mut self, topic: &'static str, name: String) {
        self.left_out.entry(topic).or_default().push(Subject::Text(name));
    }

    /// The assumptions, and what is not analysed.
    pub fn sentences(self, instance: &Instance) -> (Vec<String>, Vec<String>) {
        let render = |topics: BTreeMap<_, _>| {
            topics.into_iter().map(|(topic, all)| sentence(instance, topic, all)).collect()
        };
        (render(self.assumed), render(self.left_out))
    }
}

fn sentence(instance: &Instance, topic: &str, mut subjects: Vec<Subject>) -> String {
    subjects.sort_unstable();
    subjects.dedup();
    let named = subjects.iter().take(NAMED_SUBJECTS).map(|subject| match subject {
        Subject::Part(Part::Component(Instance::ROOT)) => "the root".to_owned(),
        Subject::Part(part) if instance.name(*part).as_str().is_empty() => {
            match instance.path(instance.component_of(*part)) {
                owner if owner.is_empty() => "one without a name".to_owned(),
                owner => format!("one without a name in {owner}"),
            }
        }
        Subject::Part(part) => instance.path(*part),
        Subject::Text(text) => text.clone(),
    });
    let named = named.unique().join(", ");
    match subjects.len().saturating_sub(NAMED_SUBJECTS) {
        0 if named.is_empty() => format!("{topic}."),
        0 => format!("{topic} ({named})."),
        more => format!("{topic} ({named} and {more} more)."),
    }
}

impl Builder<'_> {
    pub fn note_what_is_only_read(&mut self) {
        for unread in &self.instance.unread {
            let topic = match unread.kind {
                UnreadKind::Annex => "Annexes",
                UnreadKind::Property => "Other properties",
                UnreadKind::ModeTransition => "Mode transitions; each mode is compared alone",
            };
            self.notes.leave_out_named(topic, unread.name.to_string());
        }
        for (id, component) in self.instance.components.iter_enumerated() {
            if component.category == Category::Thread && self.thread_at(id) != self.threads[id] {
                self.notes.leave_out("Threads inside devices", id);
            }
        }
        for association in self.instance.associations() {
            if let Some((_, topic)) = ONLY_READ.iter().find(|(it, _)| *it == association.property) {
                self.notes.leave_out(topic, association.holder);
            } else if let Some(topic) = self.unread_on_its_holder(association) {
                self.notes.leave_out(topic, association.holder);
            }
        }
    }

    /// The topic of a value that the design would take from another kind of holder.
    fn unread_on_its_holder(&self, association: &Association) -> Option<&'static str> {
        use Category::{Bus, Data, VirtualBus, VirtualProcessor};
        use Property::*;
        match association.holder {
            Part::Component(id) => match (association.property, self.category(id)) {
                (Period | Deadline | DispatchProtocol, VirtualProcessor | Bus | VirtualBus) => {
                    Some("Period, Deadline and Dispatch_Protocol of virtual processors and buses")
                }
                (Priority, Data) => Some("Priority of data; a ceiling is taken to be high enough"),
                _ => None,
            },
            Part::Feature(id) => {
                let feature = &self.instance.features[id];
                match (association.property, feature.kind) {
                    (Latency, _) => Some("Latency of features"),
                    (QueueSize, FeatureKind::Access(_)) => {
                        Some("Queue_Size of subprogram access; any number of calls can wait")
                    }
                    (ConcurrencyControlProtocol, _)
                        if feature.direction == Some(Direction::Requires)
                            && association.origin != Origin::Classifier =>
                    {
                        Some(
                            "Concurrency_Control_Protocol of required access; only the data's own is a lock",
                        )
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

/// Whether the design is the same whatever value the property has.
pub(super) fn is_only_read(property: Property) -> bool {
    ONLY_READ.iter().any(|&(it, _)| it == property)
}
