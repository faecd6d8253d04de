//! Unfolds each call in place.

use super::Builder;
use super::callees::Resolved;
use super::frames::Target;
use crate::instance::limits::COMPONENTS;
use crate::instance::{ComponentId, Element, End, Origin, Property, Value};
use crate::names::Item;
use crate::syntax::ast::Category;

impl<'n, 'a> Builder<'n, 'a> {
    /// Expands the calls of the components from `first` on, and the calls within those.
    pub(super) fn expand_calls(&mut self, first: ComponentId) {
        let mut callers: Vec<_> =
            self.components_from(first).rev().filter(|&id| self.has_calls(id)).collect();
        while let Some(caller) = callers.pop().filter(|_| !self.stopped) {
            let frame = self.component_frames[caller];
            let before = callers.len();
            for (index, member) in self.members(frame) {
                if let ((Item::Call(declaration), within), Some(Element::Component(id))) =
                    (member.declarations[0], self.elements(frame, index).next())
                {
                    let mut call = self.instance.components[id].call.take().unwrap_or_default();
                    let target = self.callee(id, &mut call, frame, within, &declaration.target);
                    self.instance.components[id].call = Some(call);
                    let parts = self.unfold_call(id, target);
                    let inside = [id].into_iter().chain(self.components_from(parts));
                    callers.extend(inside.filter(|&id| self.has_calls(id)));
                }
            }
            callers[before..].reverse();
            self.wire_links(caller, true);
            self.join_open_groups();
        }
    }

    pub(super) fn has_calls(&self, component: ComponentId) -> bool {
        !self.instance.components[component].sequences.is_empty()
    }

    /// Gives a call its inside, and returns the first id that its parts have.
    fn unfold_call(&mut self, id: ComponentId, target: Resolved<'n, 'a>) -> ComponentId {
        let parts = self.instance.components.next_idx();
        match target {
            Ok(target) => {
                let target = self.settle_category(id, target);
                self.unfold(id, target);
                self.wire_from(id, parts);
                for (own, called) in self.counterparts(id) {
                    if let (Element::Feature(own), Element::Feature(called)) = (own, called) {
                        self.instance.wires.called.insert(own, called);
                    }
                }
            }
            Err(problem) => self.note_missing(id.into(), problem),
        }
        parts
    }

    /// Each part of a call, beside the same part of the subcomponent that it calls.
    fn counterparts(&self, call: ComponentId) -> Vec<(Element, Element)> {
        let provider = self.instance.components[call].call.as_ref().and_then(|it| it.provider);
        let Some(End::Component(provider)) = provider else { return Vec::new() };
        let mut pairs = vec![(call.into(), provider.into())];
        let mut next = 0;
        while let Some(&(own, called)) = pairs.get(next) {
            next += 1;
            if !matches!(own, Element::Sequence(_))
                && let (Some(own), Some(called)) = (self.frame_of(own), self.frame_of(called))
                && std::ptr::eq(self.frames[own].layout, self.frames[called].layout)
            {
                for (index, _) in self.members(own) {
                    pairs.extend(self.elements(own, index).zip(self.elements(called, index)));
                }
            }
        }
        pairs
    }

    /// Adds a call for each `Compute_Entrypoint` classifier, and points the value at it.
    pub(super) fn expand_entrypoints(&mut self) {
        if !self.instance.mentions(Property::ComputeEntrypoint) {
            return;
        }
        for id in self.instance.associations.all.indices() {
            let association = &self.instance.associations.all[id];
            let (Property::ComputeEntrypoint, Value::Classifier(name, _)) =
                (association.property, association.value.clone())
            else {
                continue;
            };
            let (holder, span) = (self.instance.component_of(association.holder), association.span);
            if !self.fits(COMPONENTS, self.instance.components.len(), span) {
                return;
            }
            let call = self.add_call(name.type_name.clone(), holder, span);
            self.instance.components[call].call = Some(Box::default());
            self.unfold_call(call, Ok(Target::of(name.id)));
            self.expand_calls(call);
            self.associate_from(call);
            self.instance.associations.all[id].value = Value::Classifier(name, Some(call));
        }
    }

    /// Gives calls the properties of what they call, and refuses those whose inside is unknown.
    pub(super) fn finish_calls(&mut self) {
        for id in self.components_from(ComponentId::new(0)) {
            let Some(call) = &self.instance.components[id].call else { continue };
            let features = [call.access, call.server, call.provider.and_then(End::as_feature)];
            for (own, called) in self.counterparts(id) {
                self.share_values(called, own, Origin::Classifier);
            }
            for feature in features.into_iter().flatten() {
                self.share_values(feature.into(), id.into(), Origin::Classifier);
            }
            if let Some(cause) = self.missing.get(&id.into()).filter(|_| self.may_run(id)) {
                self.report.add(cause.clone());
            }
        }
    }

    /// Whether a call may be part of a thread's work: not of its start or recovery, and not merely
    /// declared in a subprogram subcomponent.
    fn may_run(&self, call: ComponentId) -> bool {
        let components = &self.instance.components;
        let calls = self.instance.ancestors(call).take_while(|&it| components[it].call.is_some());
        let outermost = &components[calls.last().unwrap_or(call)];
        let (Some(holder), Some(sequence)) =
            (outermost.parent, outermost.call.as_ref().and_then(|it| it.sequence))
        else {
            return true;
        };
        let named = || {
            self.instance
                .associations
                .of(holder.into())
                .filter(|it| it.value.as_reference() == Some(sequence.into()))
        };
        components[holder].category != Category::Subprogram
            && (named().next().is_none()
                || named().any(|it| it.property == Property::ComputeEntrypointCallSequence))
    }
}
