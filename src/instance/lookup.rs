//! The value of a property on an element.

use std::sync::Arc;

use index_vec::IndexVec;

use super::modes::{InModes, ModeSelection};
use super::{ComponentId, Element, Instance, Property, Value};
use crate::ids::ids;
use crate::source::Span;

ids!(AssociationId);

/// How many properties may stand for one another in a row, as in `Deadline => Period`.
const MAX_INDIRECTIONS: u32 = 8;

/// A value, and where it came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub value: Value,
    /// The whole association; for a default, the property's declaration.
    pub span: Span,
    pub origin: Origin,
    /// The element that has the value: an enclosing one if it is inherited.
    pub holder: Element,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Origin {
    /// Aimed at the element with `applies to`.
    AppliesTo,
    /// In the block of the element's declaration.
    Declaration,
    /// On the element's classifier; for a call, also on what it calls.
    Classifier,
    Inherited,
    Default,
}

impl Origin {
    /// Whether the value is neither inherited nor a default.
    pub fn is_written(self) -> bool {
        self < Self::Inherited
    }
}

/// One value that the model writes for one element.
#[derive(Clone, Debug)]
pub struct Association {
    pub holder: Element,
    pub property: Property,
    pub value: Value,
    pub in_modes: InModes,
    /// With `in binding`, the hardware to which the element must be bound, in the order of ids.
    pub in_binding: Option<Arc<[ComponentId]>>,
    pub origin: Origin,
    /// It was written with `+=>`.
    pub append: bool,
    pub span: Span,
}

/// For each element, a chain of its associations from the strongest to the weakest.
#[derive(Clone, Debug, Default)]
pub(super) struct Associations {
    pub all: IndexVec<AssociationId, Association>,
    weaker: IndexVec<AssociationId, Option<AssociationId>>,
    /// By the kind of element, then by its id.
    strongest: [Vec<Option<AssociationId>>; 6],
    /// A bit for each property that is written anywhere.
    written: u128,
    /// A bit for each `inherit` property.
    pub inherited: u128,
    /// By property.
    pub defaults: Vec<Option<(Value, Span)>>,
}

impl Property {
    pub(super) fn bit(self) -> u128 {
        1 << self as u32
    }
}

impl Element {
    fn position(self) -> (usize, usize) {
        match self {
            Self::Component(id) => (0, id.index()),
            Self::Feature(id) => (1, id.index()),
            Self::Link(id) => (2, id.index()),
            Self::Sequence(id) => (3, id.index()),
            Self::Flow(id) => (4, id.index()),
            Self::Mode(id) => (5, id.index()),
        }
    }
}

impl Associations {
    /// Adds an association that beats all that its holder has so far.
    pub fn push(&mut self, association: Association) {
        let (kind, index) = association.holder.position();
        let strongest = &mut self.strongest[kind];
        if strongest.len() <= index {
            strongest.resize(index + 1, None);
        }
        self.written |= association.property.bit();
        self.weaker.push(strongest[index].replace(self.all.push(association)));
    }

    /// From the strongest to the weakest.
    pub fn of(&self, element: Element) -> impl Iterator<Item = &Association> {
        let (kind, index) = element.position();
        let strongest = self.strongest[kind].get(index).copied().flatten();
        std::iter::successors(strongest, |&id| self.weaker[id]).map(|id| &self.all[id])
    }
}

impl Instance {
    /// The value that holds for an element in these modes, by the rules of the standard.
    pub fn property(
        &self,
        element: impl Into<Element>,
        property: Property,
        modes: &ModeSelection,
    ) -> Option<Found> {
        self.look_up(element.into(), property, modes, MAX_INDIRECTIONS)
    }

    /// Whether the model writes this property anywhere. If not, only its default can be found.
    pub fn mentions(&self, property: Property) -> bool {
        self.associations.written & property.bit() != 0
    }

    /// Every value that is written for any element, also those that others override.
    pub fn associations(&self) -> &[Association] {
        &self.associations.all.raw
    }

    /// A copy with only those of the `associations` whose position is kept, and with new ones
    /// that beat them. It serves for properties that do not decide the structure.
    pub fn reassociated(
        &self,
        is_kept: impl Fn(usize) -> bool,
        added: impl IntoIterator<Item = Association>,
    ) -> Self {
        let Associations { all, inherited, defaults, .. } = &self.associations;
        let mut associations = Associations {
            inherited: *inherited,
            defaults: defaults.clone(),
            ..Default::default()
        };
        let kept = all.iter().enumerate().filter(|&(at, _)| is_kept(at)).map(|(_, it)| it.clone());
        kept.chain(added).for_each(|association| associations.push(association));
        Self { associations, ..self.clone() }
    }

    fn look_up(
        &self,
        element: Element,
        property: Property,
        modes: &ModeSelection,
        indirections: u32,
    ) -> Option<Found> {
        let inherits = self.associations.inherited & property.bit() != 0;
        let mut appended: Option<Found> = None;
        let mut next = self.mentions(property).then_some(element);
        while let Some(holder) = next {
            for association in self.associations.of(holder) {
                if association.property != property
                    || !modes.admits(&association.in_modes)
                    || association.in_binding.as_ref().is_some_and(|hardware| {
                        !self.is_bound_to(element, hardware, modes, indirections)
                    })
                {
                    continue;
                }
                let value = self
                    .follow(&association.value, holder, modes, indirections)
                    .or_else(|| self.follow(&association.value, element, modes, indirections))?;
                let origin = if holder == element { association.origin } else { Origin::Inherited };
                let found = match appended {
                    None => Found { value, span: association.span, origin, holder },
                    Some(last) => {
                        let items = value.items().iter().chain(last.value.items()).cloned();
                        Found { value: Value::List(items.collect()), ..last }
                    }
                };
                if !association.append {
                    return Some(found);
                }
                appended = Some(found);
            }
            next = self.parent(holder).filter(|_| inherits);
        }
        appended.or_else(|| {
            let (default, span) = self.associations.defaults.get(property as usize)?.as_ref()?;
            let value = self.follow(default, element, modes, indirections)?;
            Some(Found { value, span: *span, origin: Origin::Default, holder: element })
        })
    }

    fn is_bound_to(
        &self,
        element: Element,
        hardware: &[ComponentId],
        modes: &ModeSelection,
        indirections: u32,
    ) -> bool {
        use Property::{ActualConnectionBinding, ActualMemoryBinding, ActualProcessorBinding};
        let is_listed = |target: &Value| {
            let holders = target.as_component().into_iter().flat_map(|id| self.ancestors(id));
            holders.into_iter().any(|id| hardware.binary_search(&id).is_ok())
        };
        indirections > 0
            && [ActualProcessorBinding, ActualConnectionBinding, ActualMemoryBinding]
                .into_iter()
                .filter_map(|binding| self.look_up(element, binding, modes, 0))
                .any(|found| found.value.items().iter().any(is_listed))
    }

    /// Replaces the names of other properties in a value by their values on `element`.
    fn follow(
        &self,
        value: &Value,
        element: Element,
        modes: &ModeSelection,
        indirections: u32,
    ) -> Option<Value> {
        let follow = |value| self.follow(value, element, modes, indirections);
        Some(match value {
            Value::Property(other) => {
                self.look_up(element, *other, modes, indirections.checked_sub(1)?)?.value
            }
            Value::Range(bounds) if value.is_indirect() => {
                Value::Range([follow(&bounds[0])?, follow(&bounds[1])?].into())
            }
            _ => value.clone(),
        })
    }
}

impl Value {
    /// Whether it names another property, which only a whole value or a bound of a range may.
    pub(super) fn is_indirect(&self) -> bool {
        match self {
            Self::Property(_) => true,
            Self::Range(bounds) => bounds.iter().any(Self::is_indirect),
            _ => false,
        }
    }
}
