//! Values that name an element or a classifier.

use itertools::Itertools;

use super::Builder;
use super::evaluate::{Evaluated, Site, ill_typed};
use super::owners;
use super::paths::{Elements, Goal};
use crate::instance::{Element, Property, Value};
use crate::syntax::ast::{ClassifierRef, Owner, Path};

impl<'n, 'a> Builder<'n, 'a> {
    pub(super) fn reference(
        &mut self,
        path: &'a Path,
        kinds: &[Owner],
        site: Site,
    ) -> Evaluated<'n> {
        match self.referents(path, kinds, site)?[..] {
            [only] => Ok(Value::Reference(only)),
            _ if site.property.is_none() => Ok(Value::List([].into())),
            _ => Err(ill_typed(path.span, format!("`{path}` must name exactly one element"))),
        }
    }

    pub(super) fn referents(
        &mut self,
        path: &'a Path,
        kinds: &[Owner],
        site: Site,
    ) -> Evaluated<'n, Elements> {
        let (Some(frame), Some(holder)) = (site.frame, site.holder) else {
            return Ok(Default::default());
        };
        let found =
            self.resolve(self.frames[frame].element, path, Goal::Any).or_else(|problem| {
                match holder {
                    Element::Component(_) => {
                        self.resolve(holder, path, Goal::Any).map_err(|_| problem)
                    }
                    _ => Err(problem),
                }
            })?;
        self.count_value_parts(found.len(), path.span)?;
        let allowed = match site.property {
            Some(Property::MustPrecede) => owners::CALL_OR_THREAD,
            _ => owners::listed(kinds),
        };
        match found.iter().find(|&&it| self.kinds(it) & allowed == 0) {
            Some(&wrong) => {
                let kinds = if kinds.is_empty() { "call, thread".to_owned() } else { words(kinds) };
                Err(ill_typed(
                    path.span,
                    format!("{} is not one of: {kinds}", self.with_kind(wrong)),
                ))
            }
            None if found.is_empty() && site.property.is_some() => {
                Err(ill_typed(path.span, format!("`{path}` is not part of the instance")))
            }
            None => Ok(found),
        }
    }

    pub(super) fn classifier(
        &mut self,
        reference: &'a ClassifierRef,
        kinds: &[Owner],
        site: Site,
    ) -> Evaluated<'n> {
        let names = self.names;
        if site.frame.is_none() && reference.package.is_none() {
            return Ok(Value::List([].into()));
        }
        let found = names.resolve(site.scope, reference)?;
        self.report.refer(reference.span, names.name(found).span);
        if owners::of_category(names.declaration(found).category) & owners::listed(kinds) == 0 {
            return Err(ill_typed(
                reference.span,
                format!("{} is not one of: {}", names.describe(found), words(kinds)),
            ));
        }
        Ok(Value::Classifier(names.name(found).clone(), None))
    }
}

fn words(kinds: &[Owner]) -> String {
    kinds.iter().map(|it| &it.words).join(", ")
}
