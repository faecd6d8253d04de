//! Numbers, their units and their ranges.

use itertools::Itertools;

use super::Builder;
use super::evaluate::{Evaluated, Site, Type, expectation, ill_typed};
use crate::instance::Value;
use crate::names::{ClassifierId, Problem};
use crate::source::Span;
use crate::syntax::ast::{self, Ident, Number, PropertyName, TypeKind, Unit, ValueKind};

fn approximately(number: Number) -> f64 {
    match number {
        Number::Integer(value) => value as f64,
        Number::Real(value) => value,
    }
}

/// Exact for integers, unless that overflows.
fn product(left: Number, right: Number) -> Number {
    match (left, right) {
        (Number::Integer(a), Number::Integer(b)) if let Some(exact) = a.checked_mul(b) => {
            Number::Integer(exact)
        }
        _ => Number::Real(approximately(left) * approximately(right)),
    }
}

/// A number in the first of its units.
fn scaled<'n>(
    mut number: Number,
    unit: Option<&Ident>,
    units: &[Unit],
    span: Span,
) -> Evaluated<'n, Number> {
    let listed = || units.iter().map(|it| &it.name).join(", ");
    let Some(mut unit) = unit else {
        if units.is_empty() || approximately(number) == 0.0 {
            return Ok(number);
        }
        return Err(ill_typed(span, format!("the number needs a unit, one of {}", listed())));
    };
    for _ in units {
        match units.iter().find(|it| it.name.name == unit.name).map(|it| &it.conversion) {
            Some(Some((base, factor))) => (number, unit) = (product(number, *factor), base),
            Some(None) => return Ok(number),
            None => break,
        }
    }
    Err(ill_typed(
        span,
        match units {
            [] => "the number takes no unit".to_owned(),
            _ => format!("`{unit}` is not one of the units {}", listed()),
        },
    ))
}

impl<'n, 'a> Builder<'n, 'a> {
    pub(super) fn number(
        &mut self,
        value: &'a ast::Value,
        ty: Type<'a>,
        site: Site,
        depth: usize,
    ) -> Evaluated<'n> {
        let TypeKind::Number { real, range, units } = ty.kind else {
            unreachable!("it was matched")
        };
        let units = match units.as_deref().map(|it| self.type_of(it, ty.set)).transpose()? {
            Some(Type { kind: TypeKind::Units(units), .. }) => &units[..],
            _ => &[],
        };
        let number = self.quantity(value, units, site, depth)?;
        if let Some(range) = range {
            let bounds_site = Site { set: Some(ty.set), ..site };
            let [low, high] = [&range.low, &range.high]
                .map(|it| self.quantity(it, units, bounds_site, depth).map(approximately));
            if let (Ok(low), Ok(high)) = (low, high)
                && !(low..=high).contains(&approximately(number))
            {
                let unit = units.first().map(|it| format!(" {}", it.name)).unwrap_or_default();
                return Err(ill_typed(
                    value.span,
                    format!("expected a number from {low} to {high}{unit}"),
                ));
            }
        }
        let whole = match number {
            _ if *real => return Ok(Value::Real(approximately(number))),
            Number::Integer(whole) => whole,
            // As in `0.5 ms`, whose meaning is plain.
            Number::Real(fraction) if !units.is_empty() => fraction.round() as i128,
            Number::Real(_) => {
                return Err(ill_typed(value.span, format!("expected {}", expectation(ty.kind))));
            }
        };
        let is_time = units.first().is_some_and(|base| base.name.is("ps"));
        let kept = if is_time {
            whole.try_into().map(Value::Time)
        } else {
            whole.try_into().map(Value::Integer)
        };
        match kept {
            Ok(kept) => Ok(kept),
            Err(_) if site.property.is_none() => Ok(Value::Real(approximately(number))),
            Err(_) if is_time => Err(ill_typed(value.span, "expected a time from 0 to 5124 hr")),
            Err(_) => Err(ill_typed(value.span, "the number does not fit in 64 bits")),
        }
    }

    fn quantity(
        &mut self,
        value: &'a ast::Value,
        units: &[Unit],
        site: Site,
        depth: usize,
    ) -> Evaluated<'n, Number> {
        match &value.kind {
            ValueKind::Number(number, unit) => scaled(*number, unit.as_ref(), units, value.span),
            ValueKind::Negated(inner) => {
                Ok(product(self.quantity(inner, units, site, depth + 1)?, Number::Integer(-1)))
            }
            ValueKind::Named(name) => self.named_quantity(name, units, site, depth),
            _ => Err(ill_typed(value.span, "expected a number")),
        }
    }

    fn named_quantity(
        &mut self,
        name: &'a PropertyName,
        units: &[Unit],
        site: Site,
        depth: usize,
    ) -> Evaluated<'n, Number> {
        match self.constant(name, site, depth)? {
            Some((value, site)) => self.quantity(value, units, site, depth + 1),
            None if self.names.sets.find(site.set, name).is_none() => {
                Err(self.names.sets.not_found(name))
            }
            None => Err(ill_typed(name.span(), format!("`{name}` is not a constant"))),
        }
    }

    /// The size of an array that is given by a constant, or by a property of its holder's classifier.
    pub(super) fn array_constant(
        &mut self,
        within: ClassifierId,
        name: &'a PropertyName,
    ) -> Result<i128, Problem<'n>> {
        let names = self.names;
        let site = Site {
            scope: names.scope(within),
            set: None,
            frame: None,
            holder: None,
            property: None,
        };
        let declared =
            |name| names.sets.find(None, name).map(|it| std::ptr::from_ref(it.declaration));
        let own =
            names.layout(within).lineage.iter().flat_map(|&it| &names.declaration(it).properties);
        let written = own
            .filter(|it| it.applies_to.is_empty())
            .find(|it| declared(name).is_some() && declared(&it.property) == declared(name));
        let size = match written {
            Some(association) => self.quantity(&association.values[0].value, &[], site, 0)?,
            None => self.named_quantity(name, &[], site, 0)?,
        };
        match size {
            Number::Integer(size) => Ok(size),
            Number::Real(_) => Err(ill_typed(name.span(), format!("`{name}` is not an integer"))),
        }
    }
}
