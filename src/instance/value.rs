//! Property values, with constants, units and references resolved.

use std::sync::Arc;

use super::{ComponentId, Element, Property};
use crate::names::ClassifierName;
use crate::syntax::ast::Name;

/// A value that has been checked against its property's type, so the accessor for that type
/// always succeeds. Cloning is cheap.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Boolean(bool),
    /// Also a size, in bits.
    Integer(i64),
    Real(f64),
    /// In picoseconds.
    Time(u64),
    String(Arc<str>),
    /// An enumeration literal. The `Supported_…` enumerations of `AADL_Project` admit any.
    Literal(Name),
    /// The least and the greatest value. A single value where a range belongs is both.
    Range(Arc<[Value; 2]>),
    /// A single value where a list belongs is a list of one, and a reference to a whole array
    /// stands for its elements.
    List(Arc<[Value]>),
    Record(Arc<[(Name, Value)]>),
    Reference(Element),
    /// With the call that runs it, if it is the value of `Compute_Entrypoint`.
    Classifier(Arc<ClassifierName>, Option<ComponentId>),
    /// The value of another property. A look-up never returns this.
    Property(Property),
}

impl Value {
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Boolean(value) = self { Some(*value) } else { None }
    }

    pub fn as_integer(&self) -> Option<i64> {
        if let Self::Integer(value) = self { Some(*value) } else { None }
    }

    pub fn as_real(&self) -> Option<f64> {
        if let Self::Real(value) = self { Some(*value) } else { None }
    }

    /// In picoseconds.
    pub fn as_time(&self) -> Option<u64> {
        if let Self::Time(value) = self { Some(*value) } else { None }
    }

    /// The least and the greatest time, in picoseconds.
    pub fn as_time_range(&self) -> Option<(u64, u64)> {
        let Self::Range(bounds) = self else { return None };
        bounds[0].as_time().zip(bounds[1].as_time())
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(value) = self { Some(value) } else { None }
    }

    pub fn as_literal(&self) -> Option<&Name> {
        if let Self::Literal(value) = self { Some(value) } else { None }
    }

    pub fn as_reference(&self) -> Option<Element> {
        if let Self::Reference(value) = self { Some(*value) } else { None }
    }

    /// The component or call that a reference names.
    pub fn as_component(&self) -> Option<ComponentId> {
        if let Self::Reference(Element::Component(id)) = self { Some(*id) } else { None }
    }

    /// The items of a list; any other value is its own only item.
    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    /// A field of a record, in any letter case.
    pub fn field(&self, name: &str) -> Option<&Value> {
        let Self::Record(fields) = self else { return None };
        fields.iter().find(|(field, _)| field.is(name)).map(|(_, value)| value)
    }
}
