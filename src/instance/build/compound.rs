//! Values that are made of others: lists, records, ranges and conditions.

use super::Builder;
use super::evaluate::{Evaluated, Site, Type, ill_typed};
use crate::instance::Value;
use crate::names::{SetId, did_you_mean};
use crate::syntax::ast::{self, FieldType, Ident, PropertyType, TypeKind, ValueKind};

impl<'n, 'a> Builder<'n, 'a> {
    pub(super) fn truth(
        &mut self,
        value: &'a ast::Value,
        ty: Type<'a>,
        site: Site,
        depth: usize,
    ) -> Evaluated<'n, bool> {
        Ok(self.part(value, ty, site, depth)?.as_bool().unwrap_or(false))
    }

    /// A value inside another, which cannot be taken from a property.
    fn part(
        &mut self,
        value: &'a ast::Value,
        ty: Type<'a>,
        site: Site,
        depth: usize,
    ) -> Evaluated<'n> {
        match self.evaluate(value, ty, site, depth)? {
            found if found.is_indirect() => {
                Err(ill_typed(value.span, "expected a value or a constant, and not a property"))
            }
            found => Ok(found),
        }
    }

    pub(super) fn list(
        &mut self,
        items: &'a [ast::Value],
        inner: &'a PropertyType,
        set: SetId,
        site: Site,
        depth: usize,
    ) -> Evaluated<'n> {
        let inner = self.type_of(inner, set)?;
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            match (&item.kind, inner.kind) {
                (ValueKind::Reference(path), TypeKind::Reference(kinds)) => {
                    values.extend(
                        self.referents(path, kinds, site)?.into_iter().map(Value::Reference),
                    );
                }
                _ => values.push(self.part(item, inner, site, depth)?),
            }
        }
        Ok(Value::List(values.into()))
    }

    pub(super) fn record(
        &mut self,
        fields: Vec<(&'a Ident, &'a ast::Value)>,
        types: &'a [FieldType],
        set: SetId,
        site: Site,
        depth: usize,
    ) -> Evaluated<'n> {
        let mut values = Vec::with_capacity(fields.len());
        for (name, value) in fields {
            let Some(field) = types.iter().find(|it| it.name.name == name.name) else {
                let problem = ill_typed(name.span, format!("the record has no field `{name}`"));
                return Err(problem.with_hint(move || {
                    did_you_mean(name.as_str(), types.iter().map(|it| &it.name))
                }));
            };
            let ty = self.type_of(&field.ty, set)?;
            values.push((name.name.clone(), self.part(value, ty, site, depth)?));
        }
        Ok(Value::Record(values.into()))
    }

    pub(super) fn range(
        &mut self,
        value: &'a ast::Value,
        inner: &'a PropertyType,
        set: SetId,
        site: Site,
        depth: usize,
    ) -> Evaluated<'n> {
        let inner = self.type_of(inner, set)?;
        let (low, high) = match &value.kind {
            ValueKind::Range(range) => (&range.low, &range.high),
            _ => (value, value),
        };
        let bounds =
            [self.evaluate(low, inner, site, depth)?, self.evaluate(high, inner, site, depth)?];
        let is_empty = match bounds {
            [Value::Time(low), Value::Time(high)] => low > high,
            [Value::Integer(low), Value::Integer(high)] => low > high,
            [Value::Real(low), Value::Real(high)] => low > high,
            _ => false,
        };
        if is_empty {
            return Err(ill_typed(value.span, "the range ends before it starts"));
        }
        Ok(Value::Range(bounds.into()))
    }
}
