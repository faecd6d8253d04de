//! Stores property values, and finds those that conflict.

use itertools::Itertools;

use super::Builder;
use super::early::EARLY;
use super::evaluate::Site;
use crate::diagnostic::Diagnostic;
use crate::instance::limits::VALUES;
use crate::instance::{Association, Element, Origin, Property, Unread, codes};
use crate::names::Problem;
use crate::source::Span;
use crate::syntax::ast::{DeclarationKind, Name, PropertyAssociation};

impl<'a> Builder<'_, 'a> {
    /// `rivals` spans the associations with which this one must not disagree.
    pub(super) fn store(&mut self, association: Association, rivals: Option<Span>) {
        let Association { holder, property, span, .. } = association;
        let associations = &self.instance.associations;
        if let Some(rivals) = rivals.filter(|_| !association.append)
            && let Some(other) = associations.of(holder).find(|it| it.property == property)
            && other.span.file == rivals.file
            && rivals.range().contains(&(other.span.start as usize))
            && other.origin == association.origin
            && other.value != association.value
        {
            let message =
                format!("`{property}` is given two values for {}", self.with_kind(holder));
            let diagnostic = Diagnostic::error(codes::PROPERTY_CONFLICT, span, message)
                .with_related(other.span, "the other value");
            if self.vocabulary.definition(property).is_essential() {
                self.report.add(diagnostic);
            } else {
                self.report.illegal(diagnostic);
            }
        }
        if self.fits(VALUES, self.instance.associations.all.len(), span) {
            self.instance.associations.push(association);
        }
    }

    pub(super) fn check_constant(&mut self, target: Element, association: &'a PropertyAssociation) {
        if self.constants.is_empty() && !association.constant {
            return;
        }
        let name = &association.property;
        let set = name.set.as_deref().filter(|set| !self.names.sets.is_predeclared(set));
        let key = (target, set, &name.name.name);
        match self.constants.get(&key) {
            Some(&constant) if constant != association.span => {
                let message = format!("`{name}` is constant, so it cannot be given another value");
                let diagnostic =
                    Diagnostic::error(codes::PROPERTY_CONFLICT, association.span, message);
                self.report.add(diagnostic.with_related(constant, "declared constant here"));
            }
            None if association.constant && association.values[0].in_modes.is_empty() => {
                self.constants.insert(key, association.span);
            }
            _ => {}
        }
    }

    /// Gives `to` the values of `from`, for each property that `to` has no value of its own for.
    /// What both have from one association does not count as its own.
    pub(super) fn share_values(&mut self, from: Element, to: Element, origin: Origin) {
        let associations = &self.instance.associations;
        let is_shared = |span| associations.of(from).any(|it| it.span == span);
        let is_taken = |value: &&Association| {
            let own = || associations.of(to).filter(|it| it.property == value.property);
            let is_weak = |it: &Association| is_shared(it.span) || it.origin == Origin::Classifier;
            own().all(|it| it.span != value.span && is_weak(it))
                && value.property != Property::ComputeEntrypoint
        };
        let taken: Vec<_> = associations.of(from).filter(is_taken).cloned().collect();
        for value in taken.into_iter().rev() {
            self.store(Association { holder: to, origin, ..value }, None);
        }
    }

    /// Adds defaults and what was not read, and checks what needs all values to be known.
    pub(super) fn finish_values(&mut self) {
        for &property in Property::ALL {
            let declared = self.vocabulary.definition(property).declared;
            let DeclarationKind::Property { inherit, default, .. } = &declared.declaration.kind
            else {
                continue;
            };
            let site = Site { property: Some(property), ..Site::in_set(declared.set) };
            let default =
                default.as_ref().and_then(|it| self.evaluate_declared(declared, it, site).ok());
            let associations = &mut self.instance.associations;
            associations.defaults.push(default.map(|value| (value, declared.declaration.span)));
            associations.inherited |= if *inherit { property.bit() } else { 0 };
        }
        let modes = self.instance.initial_modes();
        for association in self.instance.associations.all.iter().filter(|_| !self.stopped) {
            let Association { holder, property, span, ref value, .. } = *association;
            let warn = |message| {
                Problem::from(Diagnostic::warning(codes::NOT_INSTANTIATED, span, message))
            };
            if value.is_indirect()
                && !self.report.linting
                && self.instance.property(holder, property, &modes).is_none()
            {
                self.report.add(warn(format!(
                    "`{property}` is taken from a property that has no value here"
                )));
            }
            let is_used = || self.early.of(holder).any(|it| it.span == span);
            let is_plain = association.in_modes.is_none()
                && association.in_binding.is_none()
                && !association.append;
            if EARLY.contains(&property)
                && association.origin != Origin::Classifier
                && !matches!(holder, Element::Flow(_))
                && !(is_plain && is_used())
            {
                let message =
                    format!("`{property}` decides the structure, and cannot be used in this way");
                let diagnostic = Diagnostic::error(codes::NOT_INSTANTIATED, span, message);
                self.report.add(
                    diagnostic
                        .with_help("write it on the element itself, with `=>` and without modes"),
                );
            }
        }
        let unread = self.unread.drain().map(|((kind, set, name), span)| {
            let name = Name::new(&set.into_iter().chain(name).join("::"));
            Unread { kind, name, span }
        });
        self.instance.unread = unread.sorted().collect();
    }
}
