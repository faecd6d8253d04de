//! The `Chaotic` values, each recorded with the place where it is written.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::builder::{Builder, Part};
use crate::design::{Annotation, AnnotationId, Mark, TaskId, codes};
use crate::diagnostic::Diagnostic;
use crate::instance::{ComponentId, Found, Instance, Property, Value};

/// How many pairs of tasks all `MustPrecede` values may stand for.
const MAX_OWED_PAIRS: usize = 1_000_000;

impl Builder<'_> {
    pub fn annotation(&mut self, found: &Found, property: Property) -> AnnotationId {
        *self.annotations.entry((found.holder, property)).or_insert_with(|| {
            let path = self.instance.path(found.holder);
            self.design.annotations.push(Annotation {
                property: property.name(),
                path,
                span: found.span,
            })
        })
    }

    pub fn annotated(
        &mut self,
        part: impl Into<Part>,
        property: Property,
    ) -> Option<(Value, AnnotationId)> {
        let found = self.stated(part, property)?;
        let annotation = self.annotation(&found, property);
        Some((found.value, annotation))
    }

    pub fn mark(&mut self, part: impl Into<Part>, property: Property) -> Mark {
        let found = self.stated(part, property);
        self.mark_of(found, property)
    }

    pub fn mark_of(&mut self, found: Option<Found>, property: Property) -> Mark {
        let found = found.filter(|found| found.value == Value::Boolean(true))?;
        Some(self.annotation(&found, property))
    }

    pub fn add_root_annotations(&mut self) {
        self.design.data_flow_order_only = self.mark(Instance::ROOT, Property::DataFlowOrderOnly);
        if let Some((paths, annotation)) = self.annotated(Instance::ROOT, Property::Removed) {
            let paths = paths.items().iter().filter_map(Value::as_str);
            self.design.removed = paths.map(|path| (path.to_owned(), annotation)).collect();
        }
    }

    pub fn add_order_annotations(&mut self) {
        for holder in self.holders_of(Property::OrderIrrelevant) {
            if self.has_room()
                && let Some((listed, annotation)) =
                    self.annotated(holder, Property::OrderIrrelevant)
            {
                self.count_listed(listed.items().len(), self.design.annotations[annotation].span);
                let group = [holder].into_iter().chain(components(&listed));
                let threads = group.filter_map(|it| self.threads[it]).unique().collect();
                self.design.order_irrelevant.push((threads, annotation));
            }
        }
        for holder in self.holders_of(Property::MustPrecede) {
            let Some((listed, annotation)) = self.annotated(holder, Property::MustPrecede) else {
                continue;
            };
            let earlier = self.tasks_of(holder);
            for other in components(&listed) {
                let later = self.tasks_of(other);
                if earlier.is_empty() || later.is_empty() {
                    self.notes.leave_out("MustPrecede between calls that do not both run", holder);
                }
                if self.design.must_precede.len() + earlier.len() * later.len() > MAX_OWED_PAIRS {
                    let message =
                        format!("MustPrecede names more than {MAX_OWED_PAIRS} pairs of tasks");
                    let span = self.design.annotations[annotation].span;
                    let error = Diagnostic::error(codes::UNUSABLE_VALUE, span, message);
                    return self.diagnostics.push(error.with_help("name calls instead of threads"));
                }
                let pairs = earlier.iter().cartesian_product(&later);
                self.design.must_precede.extend(pairs.map(|(&a, &b)| (a, b, annotation)));
            }
        }
    }

    /// The active components for which a property is written.
    pub fn holders_of(&self, property: Property) -> Vec<ComponentId> {
        if !self.instance.mentions(property) {
            return Vec::new();
        }
        let associations = self.instance.associations().iter().filter(|it| it.property == property);
        let holders = associations.filter_map(|association| match association.holder {
            Part::Component(holder) if self.is_active(holder) => Some(holder),
            _ => None,
        });
        holders.sorted_unstable().dedup().collect()
    }

    fn tasks_of(&self, holder: ComponentId) -> Vec<TaskId> {
        let bodies = self.threads[holder].iter().flat_map(|&it| &self.design.threads[it].bodies);
        let ranges = bodies.map(|&body| &self.design.bodies[body].tasks).chain(&self.calls[holder]);
        ranges.flat_map(|it| it.start.index()..it.end.index()).map(TaskId::new).collect()
    }

    /// Records the tolerances that reach nothing, and lists the claims and bounds that do not.
    pub fn account_for_other_annotations(&mut self) {
        let mut seen: FxHashSet<_> = self.design.annotations.iter().map(|it| it.span).collect();
        for association in self.instance.associations() {
            let (holder, property) = (association.holder, association.property);
            if !property.is_chaotic() || seen.contains(&association.span) || !self.is_active(holder)
            {
                continue;
            }
            let Some(found) = self.stated(holder, property) else { continue };
            if found.span != association.span || found.value == Value::Boolean(false) {
                continue;
            }
            seen.insert(found.span);
            match property {
                // Hardware that nothing uses has no say, and the base is chosen before this.
                Property::Lossless | Property::Base => {}
                Property::LossTolerant
                | Property::ReorderTolerant
                | Property::RateTolerant
                | Property::RaceTolerant
                | Property::FailsSeparately
                | Property::Optional
                | Property::MaxAge => _ = self.annotation(&found, property),
                _ => {
                    let subject = format!("{} on {}", property.name(), self.instance.path(holder));
                    self.notes.leave_out_named("Annotations that reach nothing that runs", subject);
                }
            }
        }
    }
}

/// The components that a list of references names.
pub(super) fn components(list: &Value) -> impl Iterator<Item = ComponentId> {
    list.items().iter().filter_map(Value::as_component)
}
