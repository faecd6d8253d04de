//! Annotations that are to be added to a variant.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::instance::{Association, ComponentId, Element, Instance, Origin, Property, Value};

pub type Plan = BTreeSet<Addition>;

/// One flag, one bound or one item of a list.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Addition {
    pub property: Property,
    pub holder: Element,
    pub setting: Setting,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Setting {
    True,
    AtMost(i64),
    Thread(ComponentId),
    BasePath(String),
}

impl Addition {
    pub fn flag(property: Property, holder: impl Into<Element>) -> Self {
        Self { property, holder: holder.into(), setting: Setting::True }
    }

    /// Whether it promises more of the implementation. Any other is a tolerance.
    pub fn is_claim(&self) -> bool {
        is_claim(self.property)
    }

    /// Additions with one key are written as one association.
    pub fn key(&self) -> (Property, Element) {
        (self.property, self.holder)
    }
}

pub fn is_claim(property: Property) -> bool {
    matches!(property, Property::InOrder | Property::Lossless)
}

/// The associations of a plan. A list keeps the items that it has in `variant`.
pub fn associations(plan: &Plan, variant: &Instance) -> Vec<Association> {
    let modes = variant.initial_modes();
    let mut associations = Vec::new();
    for ((property, holder), additions) in &plan.iter().chunk_by(|it| it.key()) {
        let mut values = additions.map(|it| it.setting.value()).collect_vec();
        let value = if matches!(property, Property::OrderIrrelevant | Property::Removed) {
            let old = variant.property(holder, property, &modes).map(|found| found.value);
            let old = old.as_ref().map_or(&[][..], Value::items);
            values.retain(|value| !old.contains(value));
            Value::List(old.iter().cloned().chain(values).collect())
        } else {
            values.pop().expect("no chunk is empty")
        };
        associations.push(Association {
            holder,
            property,
            value,
            in_modes: None,
            in_binding: None,
            origin: Origin::AppliesTo,
            append: false,
            span: variant.span(holder),
        });
    }
    associations
}

impl Setting {
    fn value(&self) -> Value {
        match self {
            Self::True => Value::Boolean(true),
            Self::AtMost(most) => Value::Integer(*most),
            Self::Thread(thread) => Value::Reference((*thread).into()),
            Self::BasePath(path) => Value::String(path.as_str().into()),
        }
    }
}

/// How many tolerances and how many claims. The lesser of two costs is the better plan.
pub fn cost(plan: &Plan) -> (usize, usize) {
    let claims = plan.iter().filter(|it| it.is_claim()).count();
    (plan.len() - claims, claims)
}
