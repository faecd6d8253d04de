//! Gives elements their property values, from the weakest association to the strongest.

use std::sync::Arc;

use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::Builder;
use super::early::{EARLY, Waiting};
use super::evaluate::Site;
use super::frames::FrameId;
use super::owners;
use super::paths::{Elements, Goal};
use super::vocabulary::Definition;
use crate::diagnostic::Diagnostic;
use crate::instance::{Association, ComponentId, Element, Instance, Origin, Property, codes};
use crate::names::{ClassifierId, MemberKind, Problem};
use crate::source::Span;
use crate::syntax::ast::{
    ClassifierRef, DeclarationKind, Dialect, ModalValue, Path, PropertyAssociation, ValueKind,
};

/// The properties that a port or access feature takes from its classifier.
pub const OF_DATA: &[Property] =
    &[Property::DataSize, Property::SourceDataSize, Property::ConcurrencyControlProtocol];

/// Where a list of associations stands.
#[derive(Clone, Copy)]
pub struct Written {
    within: ClassifierId,
    /// The frame of that classifier, from which references start.
    frame: FrameId,
    holder: Element,
    /// The origin of those without `applies to`.
    origin: Origin,
    /// The properties to look for, if not all.
    only: Option<&'static [Property]>,
}

impl<'n, 'a> Builder<'n, 'a> {
    /// Parts come before their parents, whose associations are stronger.
    pub(super) fn associate_from(&mut self, first: ComponentId) {
        for component in self.components_from(first).rev() {
            if self.stopped {
                return;
            }
            let frame = self.component_frames[component];
            self.associate_frame(frame, None);
            if self.report.linting {
                self.lint_transitions(frame);
            }
        }
    }

    pub(super) fn associate_frame(&mut self, frame: FrameId, only: Option<&'static [Property]>) {
        let holder = self.frames[frame].element;
        let lineage = &self.frames[frame].layout.lineage;
        let at = |within, holder, origin| Written { within, frame, holder, origin, only };
        for &within in lineage.iter().rev() {
            let list = &self.names.declaration(within).properties;
            self.associate_list(list, at(within, holder, Origin::Classifier), false);
        }
        for (index, member) in self.members(frame) {
            let is_bare =
                member.declarations.iter().all(|(it, _)| it.properties().associations.is_empty());
            if is_bare && (only.is_some() || member.kind != MemberKind::Feature) {
                continue;
            }
            for element in self.elements(frame, index) {
                if let (Element::Feature(id), None) = (element, only) {
                    if let Some(&group) = self.group_frames.get(&id) {
                        self.associate_frame(group, only);
                    } else if let Some(data) = &self.instance.features[id].classifier {
                        for &within in self.names.layout(data.id).lineage.iter().rev() {
                            let list = &self.names.declaration(within).properties;
                            let written = Written {
                                only: Some(OF_DATA),
                                ..at(within, element, Origin::Classifier)
                            };
                            self.muted(|this| this.associate_list(list, written, false));
                        }
                    }
                }
                for &(item, within) in &member.declarations {
                    let list = &item.properties().associations;
                    if !list.is_empty() {
                        let written = at(within, element, Origin::Declaration);
                        self.associate_list(list, written, false);
                        self.associate_list(list, written, true);
                    }
                }
            }
        }
        for &within in lineage.iter().rev() {
            let list = &self.names.declaration(within).properties;
            self.associate_list(list, at(within, holder, Origin::Classifier), true);
        }
    }

    /// Applies those of a list that have `applies to`, or those that do not. One that is limited
    /// to some modes, bindings or array elements beats one that is not.
    fn associate_list(
        &mut self,
        list: &'a [PropertyAssociation],
        written: Written,
        contained: bool,
    ) {
        let (Some(first), Some(last)) = (list.first(), list.last()) else { return };
        let whole = Span { end: last.span.end, ..first.span };
        let mut limited = SmallVec::<[_; 4]>::new();
        for association in list.iter().filter(|it| it.applies_to.is_empty() != contained) {
            let name = &association.property.name;
            if written.only.is_some_and(|only| !only.iter().any(|it| name.is(it.name()))) {
                continue;
            }
            let segments = || association.applies_to.iter().flat_map(|path| &path.segments);
            if !association.in_binding.is_empty()
                || association.values.iter().any(|it| !it.in_modes.is_empty())
                || segments().any(|segment| !segment.indices.is_empty())
            {
                limited.push(association);
            } else {
                self.associate(association, written, Some(whole));
            }
        }
        limited.into_iter().for_each(|association| self.associate(association, written, None));
    }

    /// `rivals` spans the associations with which this one must not disagree.
    fn associate(
        &mut self,
        association: &'a PropertyAssociation,
        written: Written,
        rivals: Option<Span>,
    ) {
        let (names, name) = (self.names, &association.property);
        let scope = names.scope(written.within);
        if let (Some(set), true) = (&name.set, self.report.linting) {
            self.report.check_import(names, scope, set);
        }
        let Some(definition) = self.definition(association, written).filter(|_| !self.stopped)
        else {
            if written.only.is_none()
                && (association.constant || !self.constants.is_empty() || self.report.linting)
            {
                for target in self.targets(association, written.holder, false) {
                    self.check_constant(target, association);
                }
            }
            return;
        };
        self.report.refer(name.span(), definition.declared.declaration.name.span);
        if definition.property == Some(Property::Base) {
            if let Err(problem) = names.declared_pair(written.within, association) {
                // The base may be in files of its own, and is not needed when roots are named.
                let is_misplaced = problem.diagnostic.code == crate::names::codes::WRONG_CATEGORY;
                return if is_misplaced {
                    self.report.add(problem)
                } else {
                    self.report.illegal(problem)
                };
            }
            if self.frames[written.frame].layout.lineage[0] != written.within {
                return;
            }
        }
        let targets = match &association.applies_to[..] {
            paths @ [_, ..] if written.only == Some(EARLY) => {
                let whole = |path: &'a Path| Waiting { association, written, rest: &path.segments };
                paths
                    .iter()
                    .filter(|path| !path.into_annex)
                    .flat_map(|path| self.early_targets(written.holder, whole(path)))
                    .collect()
            }
            _ => self.targets(association, written.holder, definition.is_essential()),
        };
        if written.only.is_none() {
            for &target in &targets {
                self.check_owner(target, association, definition, written);
                self.check_constant(target, association);
            }
        }
        self.assign(association, definition, written, &targets, rivals);
    }

    pub(super) fn assign(
        &mut self,
        association: &'a PropertyAssociation,
        definition: Definition<'a>,
        written: Written,
        targets: &[Element],
        rivals: Option<Span>,
    ) {
        let name = &association.property;
        if association.append && !self.is_list(definition.declared) {
            let message = format!("`+=>` extends a list, and `{name}` is none");
            let error = Diagnostic::error(codes::PROPERTY_TYPE, association.span, message)
                .with_help("write `=>`");
            return self.report_value(definition, error.into());
        }
        let site = Site {
            scope: self.names.scope(written.within),
            set: None,
            frame: Some(written.frame),
            holder: Some(written.holder),
            property: definition.property,
        };
        let in_binding = self.hardware(&association.in_binding, written);
        // The value for all other modes is the weakest, and the first of the rest the strongest.
        for ModalValue { value, in_modes } in association.values.iter().rev() {
            let value = match self.evaluate_for(name, definition.declared, value, site) {
                Ok(value) => value,
                Err(problem) => return self.report_value(definition, problem),
            };
            for &holder in targets {
                let in_modes = if in_modes.is_empty() {
                    None
                } else {
                    let frames = self.modal_frames(holder);
                    let all = association.values.iter().flat_map(|it| &it.in_modes);
                    // If none has them all, the one that has the first reports the others.
                    let frame = self.frame_with(&frames, all.clone());
                    let frame = frame.or_else(|| self.frame_with(&frames, all.take(1)));
                    self.in_modes(frame.unwrap_or(frames[0]), in_modes)
                };
                let Some(property) = definition.property else { continue };
                let origin = if association.applies_to.is_empty() {
                    written.origin
                } else {
                    Origin::AppliesTo
                };
                let (value, in_binding) = (value.clone(), in_binding.clone());
                let PropertyAssociation { append, span, .. } = *association;
                self.store(
                    Association {
                        holder,
                        property,
                        value,
                        in_modes,
                        in_binding,
                        origin,
                        append,
                        span,
                    },
                    rivals,
                );
            }
        }
    }

    fn report_value(&mut self, definition: Definition<'a>, problem: Problem<'_>) {
        if definition.is_essential() {
            self.report.add(problem)
        } else {
            self.report.illegal(problem)
        }
    }

    pub(super) fn definition(
        &mut self,
        association: &'a PropertyAssociation,
        written: Written,
    ) -> Option<Definition<'a>> {
        let name = &association.property;
        // v1 names an entrypoint with a string.
        let is_text = matches!(association.values[0].value.kind, ValueKind::String(_));
        let property = match self.analysed(name) {
            Some(Property::ComputeEntrypoint) if is_text => Property::ComputeEntrypointSourceText,
            Some(property) if is_text && property.name().ends_with("_Entrypoint") => return None,
            Some(property) => property,
            None if written.only.is_some() => return None,
            // The built-in declarations are those of v2.
            None => {
                let is_v1 =
                    self.names.scopes[self.names.scope(written.within)].dialect == Dialect::V1;
                let sets = &self.names.sets.all;
                return self
                    .not_analysed(name)
                    .filter(|it| !(is_v1 && sets[it.declared.set].built_in));
            }
        };
        Some(self.vocabulary.definition(property))
    }

    fn targets(
        &mut self,
        association: &'a PropertyAssociation,
        holder: Element,
        essential: bool,
    ) -> Elements {
        if association.applies_to.is_empty() {
            return smallvec![holder];
        }
        let mut targets = Elements::new();
        for path in &association.applies_to {
            match self.resolve(holder, path, Goal::Any) {
                Ok(found) if found.is_empty() && essential => {
                    let message = format!("`{path}` is not analysed, so this value has no effect");
                    self.report.add(Diagnostic::warning(
                        codes::NOT_INSTANTIATED,
                        path.span,
                        message,
                    ));
                }
                Ok(found) if self.count_value_parts(found.len(), path.span).is_err() => {
                    return Elements::new();
                }
                Ok(found) => targets.extend(found),
                Err(problem) if essential => self.report.add(problem),
                Err(problem) => self.report.illegal(problem),
            }
        }
        targets
    }

    fn check_owner(
        &mut self,
        target: Element,
        association: &PropertyAssociation,
        definition: Definition<'a>,
        written: Written,
    ) {
        let name = &association.property;
        if matches!(definition.property, Some(Property::Removed | Property::DataFlowOrderOnly))
            && target != Instance::ROOT.into()
            && !self.report.linting
        {
            let message = format!("`{name}` has an effect only on a root");
            self.report.add(Diagnostic::warning(codes::PROPERTY_OWNER, association.span, message));
        }
        let DeclarationKind::Property { applies_to, .. } = &definition.declared.declaration.kind
        else {
            return;
        };
        let is_chaotic = definition.property.is_some_and(Property::is_chaotic);
        let kinds = if is_chaotic { self.kinds(target) } else { self.lenient_kinds(target) };
        if definition.owners & kinds != 0
            || !is_chaotic
                && self.names.scopes[self.names.scope(written.within)].dialect == Dialect::V1
        {
            return;
        }
        let owners = definition.property.and_then(owners::of_chaotic).map_or_else(
            || applies_to.iter().map(|owner| &owner.words).join(", "),
            |(_, words)| words.to_owned(),
        );
        let message = format!("`{name}` does not apply to {}", self.with_kind(target));
        let diagnostic = Diagnostic::error(codes::PROPERTY_OWNER, association.span, message)
            .with_help(format!("it applies to: {owners}"));
        if is_chaotic { self.report.add(diagnostic) } else { self.report.illegal(diagnostic) }
    }

    /// The frames whose modes a value may depend on. A subcomponent's own hide its parent's.
    fn modal_frames(&self, target: Element) -> Vec<FrameId> {
        let enclosing = self.instance.ancestors(self.instance.component_of(target));
        enclosing.map(|it| self.component_frames[it]).collect()
    }

    /// The components that have one of the classifiers of an `in binding`.
    fn hardware(
        &mut self,
        references: &'a [ClassifierRef],
        written: Written,
    ) -> Option<Arc<[ComponentId]>> {
        references.first()?;
        let mut classifiers = Vec::new();
        for reference in references {
            match self.named_target(written.frame, written.within, reference) {
                Ok(target) => classifiers.extend(target.classifier),
                Err(problem) => self.report.illegal(problem),
            }
        }
        let has_one = |id: &ComponentId| {
            self.frames[self.component_frames[*id]]
                .layout
                .lineage
                .iter()
                .any(|it| classifiers.contains(it))
        };
        let found = self.bindings.get(&classifiers).cloned();
        let found =
            found.unwrap_or_else(|| self.instance.components.indices().filter(has_one).collect());
        self.bindings.insert(classifiers, found.clone());
        Some(found)
    }
}
