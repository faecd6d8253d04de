//! The values that properties have in an instance, and where they come from.

use std::sync::Arc;

use itertools::Itertools;

use super::note::Note;
use super::root_name;
use crate::design::Time;
use crate::instance::{Element, Found, Instance, Instantiation, Origin, Property, Value};
use crate::lsp::snapshot::{Snapshot, covers};
use crate::source::Span;

/// What the association at a place is written for, and whether it holds there.
pub fn of_association(
    note: &mut Note,
    snapshot: &Snapshot,
    designs: &[Arc<Instantiation>],
    place: Span,
) {
    for design in designs {
        let instance = &design.instance;
        let modes = instance.initial_modes();
        let written = instance.associations().iter().filter(|it| covers(it.span, place));
        let lines = written.unique_by(|it| it.holder).filter_map(|it| {
            let found = instance.property(it.holder, it.property, &modes)?;
            let value = spelt(instance, it.property, &found.value);
            let line = format!("`{}` of {} is `{value}`", it.property, name(instance, it.holder));
            Some(match found.span == it.span {
                true => format!("{line}, from here"),
                false => format!("{line} instead, {}", origin(snapshot, instance, &found)),
            })
        });
        note.list(&title(design, ""), lines);
    }
}

/// The values that the model gives the element with this name in its declaration.
pub fn of_element(
    note: &mut Note,
    snapshot: &Snapshot,
    designs: &[Arc<Instantiation>],
    name: Span,
) {
    for design in designs {
        let instance = &design.instance;
        let components = instance.components.indices().map(Element::from);
        let all = components
            .chain(instance.features.indices().map(Element::from))
            .chain(instance.links.indices().map(Element::from))
            .chain(instance.flows.indices().map(Element::from));
        let mut declared = all.filter(|&it| covers(instance.span(it), name));
        let Some(element) = declared.next() else { continue };
        let modes = instance.initial_modes();
        let lines = Property::ALL.iter().filter_map(|&property| {
            let found = instance.property(element, property, &modes)?;
            let value = spelt(instance, property, &found.value);
            let line =
                || format!("`{property} => {value}`, {}", origin(snapshot, instance, &found));
            is_telling(element, property, found.origin).then(line)
        });
        let others = match declared.count() {
            0 => String::new(),
            more => format!(" (one of {} instances)", more + 1),
        };
        let subject = format!(", {}{others} has", self::name(instance, element));
        note.list(&title(design, &subject), lines);
    }
}

/// Defaults say nothing about the model, and most of what is inherited is meant for components.
fn is_telling(element: Element, property: Property, origin: Origin) -> bool {
    match (origin, element) {
        (Origin::Default, _) => false,
        (Origin::Inherited, Element::Component(_)) => true,
        (Origin::Inherited, Element::Link(_)) => {
            matches!(property, Property::ActualConnectionBinding | Property::Optional)
        }
        _ => origin.is_written(),
    }
}

fn title(design: &Instantiation, subject: &str) -> String {
    let modes = if design.instance.modes.is_empty() { "" } else { " in its initial modes" };
    format!("In `{}`{modes}{subject}:", root_name(design))
}

fn name(instance: &Instance, element: Element) -> String {
    match instance.path(element) {
        path if path.is_empty() => "the root".into(),
        path => format!("`{path}`"),
    }
}

fn origin(snapshot: &Snapshot, instance: &Instance, found: &Found) -> String {
    let source = match found.origin {
        Origin::AppliesTo => "from `applies to`".into(),
        Origin::Declaration => "from its declaration".into(),
        Origin::Classifier => "from its classifier".into(),
        Origin::Inherited => format!("inherited from {}", name(instance, found.holder)),
        Origin::Default => "by default".into(),
    };
    format!("{source} at {}", snapshot.describe(found.span))
}

fn spelt(instance: &Instance, property: Property, value: &Value) -> String {
    let inner = |value| spelt(instance, property, value);
    match value {
        Value::Boolean(value) => value.to_string(),
        Value::Integer(bits)
            if matches!(property, Property::DataSize | Property::SourceDataSize) =>
        {
            format!("{bits} bits")
        }
        Value::Integer(value) => value.to_string(),
        Value::Real(value) => format!("{value:?}"),
        Value::Time(value) => Time(*value).to_string(),
        Value::String(value) => format!("{value:?}"),
        Value::Literal(value) => value.to_string(),
        Value::Range(bounds) => bounds.iter().map(inner).join(" .. "),
        Value::List(items) => format!("({})", items.iter().map(inner).join(", ")),
        Value::Record(fields) => {
            format!(
                "[{}]",
                fields.iter().map(|(name, it)| format!("{name} => {};", inner(it))).join(" ")
            )
        }
        Value::Reference(element) => instance.path(*element),
        Value::Classifier(name, _) => name.to_string(),
        Value::Property(other) => other.to_string(),
    }
}
