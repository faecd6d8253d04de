//! The property values that decide the structure, and so are needed while it is being built.

use smallvec::smallvec;

use super::Builder;
use super::associate::Written;
use super::paths::{Elements, Goal};
use crate::instance::{ComponentId, Element, Property};
use crate::syntax::ast::{PropertyAssociation, Segment};

/// The properties that decide which elements and wires there are.
pub const EARLY: &[Property] =
    &[Property::ConnectionPattern, Property::ConnectionSet, Property::ActualSubprogramCall];

/// An association, and what is still to be followed of one path in its `applies to`.
#[derive(Clone, Copy)]
pub struct Waiting<'a> {
    pub association: &'a PropertyAssociation,
    pub written: Written,
    pub rest: &'a [Segment],
}

impl<'a> Builder<'_, 'a> {
    /// Finds the values of [`EARLY`] in `top` and the components from `first` on.
    pub(super) fn associate_early(&mut self, top: ComponentId, first: ComponentId) {
        std::mem::swap(&mut self.early, &mut self.instance.associations);
        self.muted(|this| {
            for component in this.components_from(first).rev().chain((top < first).then_some(top)) {
                this.associate_frame(this.component_frames[component], Some(EARLY));
            }
            for waiting in this.waiting.remove(&top).unwrap_or_default() {
                let Waiting { association, written, .. } = waiting;
                let targets = this.early_targets(top.into(), waiting);
                let definition = this.definition(association, written).expect("it had one");
                this.assign(association, definition, written, &targets, None);
            }
        });
        std::mem::swap(&mut self.early, &mut self.instance.associations);
    }

    /// A path into a call waits until that call is unfolded. Its faults are reported later.
    pub(super) fn early_targets(&mut self, start: Element, path: Waiting<'a>) -> Elements {
        let mut found: Elements = smallvec![start];
        for (at, segment) in path.rest.iter().enumerate() {
            for holder in std::mem::take(&mut found) {
                match holder {
                    Element::Component(id) if self.is_folded_call(id) => {
                        let waiting = Waiting { rest: &path.rest[at..], ..path };
                        self.waiting.entry(id).or_default().push(waiting);
                    }
                    _ => _ = self.step(holder, segment, Goal::Any, &mut found),
                }
            }
            if self.count_value_parts(found.len(), segment.name.span).is_err() {
                return Elements::new();
            }
        }
        found
    }

    fn is_folded_call(&self, id: ComponentId) -> bool {
        let component = &self.instance.components[id];
        component.call.is_some() && component.classifier.is_none()
    }
}
