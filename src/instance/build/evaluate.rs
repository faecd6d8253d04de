//! Checks a written value against its type, and works out what it stands for.

use itertools::Itertools;

use super::Builder;
use super::frames::FrameId;
use crate::diagnostic::Diagnostic;
use crate::instance::limits::{VALUE_DEPTH, VALUE_PARTS};
use crate::instance::{Element, Property, Value, codes};
use crate::names::codes::CYCLE;
use crate::names::{Declared, Problem, ScopeId, SetId, did_you_mean};
use crate::source::Span;
use crate::syntax::ast::{
    self, DeclarationKind, Ident, PropertyName, PropertyType, TypeKind, ValueKind,
};

/// Where a value is written, and what it is for.
#[derive(Clone, Copy)]
pub struct Site {
    pub scope: ScopeId,
    /// The property set that it stands in, as a constant or a default.
    pub set: Option<SetId>,
    /// Where references start.
    pub frame: Option<FrameId>,
    /// The element whose block it stands in, where references start if they find nothing else.
    pub holder: Option<Element>,
    /// Absent if the value is only checked, and not kept.
    pub property: Option<Property>,
}

impl Site {
    pub fn in_set(set: SetId) -> Self {
        Self { scope: ScopeId::new(0), set: Some(set), frame: None, holder: None, property: None }
    }
}

/// A type that is not a name, and the set that the names in it are looked up from.
#[derive(Clone, Copy)]
pub struct Type<'a> {
    pub kind: &'a TypeKind,
    pub set: SetId,
}

pub type Evaluated<'n, T = Value> = Result<T, Problem<'n>>;

pub(super) fn ill_typed<'n>(span: Span, message: impl Into<String>) -> Problem<'n> {
    Diagnostic::error(codes::PROPERTY_TYPE, span, message).into()
}

impl<'n, 'a> Builder<'n, 'a> {
    /// The value of an association. A message about it names the property.
    pub(super) fn evaluate_for(
        &mut self,
        name: &PropertyName,
        declared: Declared<'a>,
        value: &'a ast::Value,
        site: Site,
    ) -> Evaluated<'n> {
        self.evaluate_declared(declared, value, site).map_err(|mut problem| {
            let diagnostic = &mut problem.diagnostic;
            diagnostic.message = format!("in the value of `{name}`: {}", diagnostic.message);
            if diagnostic.span.is_some_and(|it| {
                it.file != value.span.file || !value.span.range().contains(&(it.start as usize))
            }) {
                diagnostic.related.push(crate::diagnostic::Label::new(value.span, "used here"));
            }
            problem
        })
    }

    pub(super) fn evaluate_declared(
        &mut self,
        declared: Declared<'a>,
        value: &'a ast::Value,
        site: Site,
    ) -> Evaluated<'n> {
        let ty = self.type_of(&declared.declaration.ty, declared.set)?;
        self.evaluate(value, ty, site, 0)
    }

    /// Checks the types, constants and defaults of a property set.
    pub fn lint_set(&mut self, set: SetId) {
        for declaration in &self.names.sets.all[set].declaration.declarations {
            let (declared, site) = (Declared { declaration, set }, Site::in_set(set));
            let mut types = vec![&declaration.ty];
            while let Some(ty) = types.pop() {
                match &ty.kind {
                    TypeKind::Number { units: Some(inner), .. }
                    | TypeKind::Range(inner)
                    | TypeKind::List(inner) => types.push(inner),
                    TypeKind::Record(fields) => types.extend(fields.iter().map(|it| &it.ty)),
                    TypeKind::Named(name)
                        if let Some(found) = self.names.sets.find(Some(set), name) =>
                    {
                        self.report.refer(name.span(), found.declaration.name.span);
                        self.type_of(ty, set)
                            .err()
                            .into_iter()
                            .for_each(|it| self.report.illegal(it));
                    }
                    TypeKind::Named(name) => self.report.illegal(self.names.sets.not_found(name)),
                    _ => {}
                }
            }
            if let DeclarationKind::Constant(value)
            | DeclarationKind::Property { default: Some(value), .. } = &declaration.kind
                && let Err(problem) = self.evaluate_declared(declared, value, site)
            {
                self.report.illegal(problem);
            }
        }
    }

    pub(super) fn type_of(
        &self,
        mut ty: &'a PropertyType,
        mut set: SetId,
    ) -> Evaluated<'n, Type<'a>> {
        let sets = &self.names.sets;
        for _ in 0..VALUE_DEPTH.most {
            let TypeKind::Named(name) = &ty.kind else { return Ok(Type { kind: &ty.kind, set }) };
            let declared = sets.find(Some(set), name).ok_or_else(|| sets.not_found(name))?;
            (ty, set) = (&declared.declaration.ty, declared.set);
        }
        Err(Diagnostic::error(CYCLE, ty.span, "this type is defined by itself").into())
    }

    /// A type that is not known may be a list.
    pub(super) fn is_list(&self, declared: Declared<'a>) -> bool {
        let ty = self.type_of(&declared.declaration.ty, declared.set);
        ty.ok().is_none_or(|ty| matches!(ty.kind, TypeKind::List(_)))
    }

    /// The value of a constant and the site where it is written, if `name` is one.
    pub(super) fn constant(
        &mut self,
        name: &PropertyName,
        site: Site,
        depth: usize,
    ) -> Evaluated<'n, Option<(&'a ast::Value, Site)>> {
        let sets = &self.names.sets;
        let Some(Declared { declaration, set }) = sets.find(site.set, name) else {
            return Ok(None);
        };
        let DeclarationKind::Constant(value) = &declaration.kind else { return Ok(None) };
        self.report.refer(name.span(), declaration.name.span);
        if let Some(fault) = sets.fault(set) {
            self.report.sets.insert(sets.all[set].declaration.span);
            return Err(fault.into());
        }
        self.count_value_parts(1, name.span())?;
        if depth > VALUE_DEPTH.most {
            let message = format!("`{name}` is defined by itself, or through too many constants");
            return Err(Diagnostic::error(CYCLE, name.span(), message).into());
        }
        Ok(Some((value, Site { set: Some(set), ..site })))
    }

    /// The error only ends the evaluation, since the limit has been reported.
    pub(super) fn count_value_parts(&mut self, count: usize, span: Span) -> Evaluated<'n, ()> {
        self.value_parts += count;
        let fits = self.fits(VALUE_PARTS, self.value_parts, span);
        fits.then_some(()).ok_or_else(|| ill_typed(span, "the value is not evaluated"))
    }

    pub(super) fn evaluate(
        &mut self,
        value: &'a ast::Value,
        ty: Type<'a>,
        site: Site,
        depth: usize,
    ) -> Evaluated<'n> {
        let span = value.span;
        let depth = depth + 1;
        self.count_value_parts(1, span)?;
        if depth > 2 * VALUE_DEPTH.most {
            return Err(Diagnostic::error(
                CYCLE,
                span,
                "this value, or its type, nests too deeply",
            )
            .into());
        }
        if let ValueKind::Named(name) = &value.kind
            && let Some(found) = self.named_value(name, ty, site, depth)?
        {
            return Ok(found);
        }
        Ok(match (&value.kind, ty.kind) {
            (ValueKind::Computed(_), _) if site.property.is_none() => Value::List([].into()),
            (ValueKind::List(items), TypeKind::List(inner)) => {
                self.list(items, inner, ty.set, site, depth)?
            }
            (_, TypeKind::List(inner)) => {
                self.list(std::slice::from_ref(value), inner, ty.set, site, depth)?
            }
            (ValueKind::Record(fields), TypeKind::Record(types)) => self.record(
                fields.iter().map(|it| (&it.name, &it.value)).collect(),
                types,
                ty.set,
                site,
                depth,
            )?,
            // v1 has a list of two ranges where v2 has a record.
            (ValueKind::List(items), TypeKind::Record(types))
                if site.property == Some(Property::TransmissionTime) =>
            {
                self.record(
                    types.iter().map(|it| &it.name).zip(items).collect(),
                    types,
                    ty.set,
                    site,
                    depth,
                )?
            }
            (ValueKind::List(items), _) if items.len() == 1 => {
                self.evaluate(&items[0], ty, site, depth)?
            }
            (ValueKind::Boolean(truth), TypeKind::Boolean) => Value::Boolean(*truth),
            (ValueKind::Not(operand), TypeKind::Boolean) => {
                Value::Boolean(!self.truth(operand, ty, site, depth)?)
            }
            (ValueKind::And(operands) | ValueKind::Or(operands), TypeKind::Boolean) => {
                let truths: Vec<bool> =
                    operands.iter().map(|it| self.truth(it, ty, site, depth)).try_collect()?;
                let is_and = matches!(value.kind, ValueKind::And(_));
                Value::Boolean(if is_and {
                    !truths.contains(&false)
                } else {
                    truths.contains(&true)
                })
            }
            (ValueKind::String(text), TypeKind::String) => Value::String(text.as_ref().into()),
            (ValueKind::Number(..) | ValueKind::Negated(_), TypeKind::Number { .. }) => {
                self.number(value, ty, site, depth)?
            }
            (_, TypeKind::Range(inner)) => self.range(value, inner, ty.set, site, depth)?,
            (ValueKind::Reference(path), TypeKind::Reference(kinds)) => {
                self.reference(path, kinds, site)?
            }
            (ValueKind::Classifier(Some(name)), TypeKind::Classifier(kinds)) => {
                self.classifier(name, kinds, site)?
            }
            (ValueKind::Classifier(None), TypeKind::Classifier(_)) if site.property.is_none() => {
                Value::List([].into())
            }
            (ValueKind::Named(name), _) => return Err(self.names.sets.not_found(name)),
            _ => return Err(ill_typed(span, format!("expected {}", expectation(ty.kind)))),
        })
    }

    /// What a name stands for, unless it is for the items or bounds of `ty` to say.
    fn named_value(
        &mut self,
        name: &'a PropertyName,
        ty: Type<'a>,
        site: Site,
        depth: usize,
    ) -> Evaluated<'n, Option<Value>> {
        let literal = || Ok(Some(Value::Literal(name.name.name.clone())));
        let is_literal = |it: &Ident| name.set.is_none() && it.name == name.name.name;
        match ty.kind {
            TypeKind::Enumeration(literals) if literals.iter().any(is_literal) => return literal(),
            TypeKind::Units(units) if units.iter().any(|it| is_literal(&it.name)) => {
                return literal();
            }
            _ => {}
        }
        if let Some((value, site)) = self.constant(name, site, depth)? {
            return self.evaluate(value, ty, site, depth).map(Some);
        }
        let sets = &self.names.sets;
        if let (TypeKind::Enumeration(literals), None) = (ty.kind, &name.set) {
            if sets.all[ty.set].built_in && sets.all[ty.set].declaration.name.is("AADL_Project") {
                return literal();
            }
            let problem = ill_typed(name.span(), format!("expected {}", expectation(ty.kind)));
            return Err(problem.with_hint(move || did_you_mean(name.name.as_str(), literals)));
        }
        let is_property =
            |it: &Declared<'a>| matches!(it.declaration.kind, DeclarationKind::Property { .. });
        let Some(other) = sets.find(site.set, name).filter(is_property) else { return Ok(None) };
        let other_type = self.type_of(&other.declaration.ty, other.set)?;
        match (self.analysed(name), ty.kind) {
            _ if site.property.is_none() => Ok(Some(Value::List([].into()))),
            (Some(other), _) if self.is_same_type(ty, other_type) => {
                Ok(Some(Value::Property(other)))
            }
            (_, TypeKind::List(_) | TypeKind::Range(_)) => Ok(None),
            _ => Err(ill_typed(
                name.span(),
                format!("the value cannot be taken from the property `{name}`"),
            )),
        }
    }

    fn is_same_type(&self, one: Type<'a>, other: Type<'a>) -> bool {
        std::ptr::eq(one.kind, other.kind)
            || matches!(
                (one.kind, other.kind),
                (TypeKind::Boolean, TypeKind::Boolean)
                    | (
                        TypeKind::Number { real: false, range: None, units: None },
                        TypeKind::Number { real: false, units: None, .. }
                    )
            )
    }
}

pub(super) fn expectation(kind: &TypeKind) -> String {
    match kind {
        TypeKind::Enumeration(literals) => return format!("one of {}", literals.iter().join(", ")),
        TypeKind::Boolean => "`true` or `false`",
        TypeKind::String => "a string in double quotes",
        TypeKind::Units(_) => "a unit",
        TypeKind::Number { units: Some(_), .. } => "a number with a unit",
        TypeKind::Number { real: true, .. } => "a number",
        TypeKind::Number { .. } => "an integer",
        TypeKind::Classifier(_) => "`classifier (…)`",
        TypeKind::Reference(_) => "`reference (…)`",
        TypeKind::Record(_) => "a record, `[field => value;]`",
        TypeKind::Range(_) | TypeKind::List(_) | TypeKind::Named(_) => "a value of another type",
    }
    .to_owned()
}
