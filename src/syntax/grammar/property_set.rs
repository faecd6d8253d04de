//! Property sets: types, constants and property definitions.

use itertools::Itertools;

use super::member::annex;
use super::package::{closing, unit_name, with};
use super::prelude::*;
use super::property::{number, range_from, term, value};
use super::recovery::{recovering, report_missing, within};
use super::reference::{classifier_name, property_name};

pub fn property_set(input: &mut Input) -> Parsed<PropertySet> {
    let (start, errors) = (input.position(), input.state().error_count);
    input.parse(token(T::Property).then(expect(T::Set)))?;
    let name = unit_name(input);
    if !input.eat(T::Is) {
        report_missing(input, Expected::Token(T::Is));
    }
    let item = choice((
        when(|input| input.ahead(0) == T::With && input.ahead(1) != T::Colon)
            .ignore_then(recovering(custom(with).map(Item::With))),
        when(|input| input.ahead(0) == T::Annex)
            .ignore_then(recovering(custom(annex).map(Item::Annex))),
        when(|input| {
            let at = input.position();
            !input.state().starts_end(at) && !input.state().leaves_classifier(at)
        })
        .ignore_then(recovering(custom(declaration).map(Item::Declaration))),
    ));
    let items: Vec<_> =
        input.parse(within(Scope::PropertyDeclaration, item.repeated().collect()))?;
    let mut set = PropertySet { name, ..PropertySet::default() };
    for item in items.into_iter().flatten() {
        match item {
            Item::With(with) => set.withs.push(with),
            Item::Annex(annex) => set.annexes.push(annex),
            Item::Declaration(declaration) => set.declarations.push(declaration),
        }
    }
    closing(input, &set.name, None);
    set.span = input.span_after(start);
    set.damaged = input.state().error_count > errors;
    Ok(set)
}

enum Item {
    With(With),
    Annex(Annex),
    Declaration(PropertyDeclaration),
}

fn declaration(input: &mut Input) -> Parsed<PropertyDeclaration> {
    let ty = custom(property_type);
    let assigned = expect(T::Assign).ignore_then(custom(value));
    let body = choice((
        token(T::Type).ignore_then(ty).map(|ty| (ty, DeclarationKind::Type)),
        token(T::Constant).ignore_then(ty).then(assigned.map(DeclarationKind::Constant)),
        when(|input| !matches!(input.ahead(0), T::Type | T::Constant))
            .ignore_then(custom(definition)),
    ));
    let parts = custom(defining_name).then_ignore(expect(T::Colon)).then(body);
    input.parse(parts.then_ignore(custom(terminator)).map_with(|(name, (ty, kind)), extra| {
        PropertyDeclaration { name, ty, kind, span: span(extra) }
    }))
}

fn definition(input: &mut Input) -> Parsed<(PropertyType, DeclarationKind)> {
    if input.ahead(0) == T::Access {
        input.only_in(Dialect::V1, "an `access` property");
    }
    let (of_access, inherit) = (input.eat(T::Access), flag(T::Inherit));
    let default = starting_with(T::Assign, token(T::Assign).ignore_then(custom(value)).map(Some));
    let applies = token(T::Applies).or(otherwise("`applies to (…)`")).then(expect(T::To));
    let parts =
        group((inherit, custom(property_type), default, applies.ignore_then(custom(owners))));
    input.parse(parts.map(|(inherit, ty, default, mut applies_to)| {
        // `access … applies to (bus)` is v2's `applies to (bus access)`.
        for owner in applies_to.iter_mut().filter(|owner| of_access && !owner.words.is("all")) {
            owner.words = Name::new(&format!("{} access", owner.words));
        }
        (ty, DeclarationKind::Property { inherit, default, applies_to })
    }))
}

fn property_type(input: &mut Input) -> Parsed<PropertyType> {
    let ty = custom(type_kind).map_with(|kind, extra| PropertyType { kind, span: span(extra) });
    nested(input, ty)
}

fn type_kind(input: &mut Input) -> Parsed<TypeKind> {
    let of = |kind| token(kind).then(token(T::Of)).ignore_then(custom(property_type)).map(Box::new);
    let allowed = |kind| token(kind).ignore_then(starting_with(T::OpenParen, custom(owners)));
    match (input.ahead(0), input.ahead(1)) {
        (T::AadlBoolean, _) => input.parse(token(T::AadlBoolean).to(TypeKind::Boolean)),
        (T::AadlString, _) => input.parse(token(T::AadlString).to(TypeKind::String)),
        (T::AadlInteger | T::AadlReal, _) => number_type(input),
        (T::Enumeration, _) => input.parse(
            token(T::Enumeration)
                .ignore_then(tuple_of(custom(defining_name)))
                .map(TypeKind::Enumeration),
        ),
        (T::Units, _) => units(input),
        (T::Range, T::Of) => input.parse(of(T::Range).map(TypeKind::Range)),
        (T::List, T::Of) => input.parse(of(T::List).map(TypeKind::List)),
        (T::Classifier, _) => input.parse(allowed(T::Classifier).map(TypeKind::Classifier)),
        (T::Reference, _) => input.parse(allowed(T::Reference).map(TypeKind::Reference)),
        (T::Record, T::OpenParen) => record(input),
        (first, _) if first.can_name() => named(input),
        _ => input.fail(Expected::Phrase("a property type such as `aadlinteger`")),
    }
}

fn named(input: &mut Input) -> Parsed<TypeKind> {
    input.parse(custom(property_name).map(|name| TypeKind::Named(Box::new(name))))
}

fn record(input: &mut Input) -> Parsed<TypeKind> {
    let field = custom(defining_name)
        .then_ignore(expect(T::Colon))
        .then(custom(property_type))
        .then_ignore(expect(T::Semicolon))
        .map(|(name, ty)| FieldType { name, ty });
    let fields = in_parens(field.repeated().at_least(1).collect());
    input.parse(token(T::Record).ignore_then(fields).map(TypeKind::Record))
}

fn number_type(input: &mut Input) -> Parsed<TypeKind> {
    let real = input.parse(token(T::AadlInteger).to(false).or(flag(T::AadlReal)))?;
    let qualifier = if input.ahead(1) == T::DoubleColon { 2 } else { 0 };
    let is_named = input.ahead(0).can_name() && input.ahead(1) != T::Colon;
    let has_range = matches!(input.ahead(0), T::Integer | T::Real | T::Plus | T::Minus)
        || is_named && matches!(input.ahead(qualifier + 1), T::DoubleDot | T::OpenParen);
    let mut range = None;
    if has_range {
        let low = term(input)?;
        range = Some(Box::new(range_from(input, low)?));
    }
    let units = choice((
        when(|input| input.ahead(0) == T::Units && input.ahead(1) == T::OpenParen)
            .ignore_then(custom(units)),
        token(T::Units).ignore_then(custom(named)),
        // v1's constants name their units with no keyword.
        when(move |_| is_named && !has_range)
            .then(only_in(Dialect::V1, "a unit type without `units`"))
            .ignore_then(custom(named)),
    ));
    let units = units.map_with(|kind, extra| Box::new(PropertyType { kind, span: span(extra) }));
    Ok(TypeKind::Number { real, range, units: input.parse(units.or_not())? })
}

fn units(input: &mut Input) -> Parsed<TypeKind> {
    let conversion = token(T::Assign).ignore_then(custom(name)).then_ignore(expect(T::Star));
    let unit = custom(defining_name)
        .then(conversion.then(custom(number)).or_not())
        .map(|(name, conversion)| Unit { name, conversion });
    input.parse(token(T::Units).ignore_then(tuple_of(unit)).map(TypeKind::Units))
}

fn owners(input: &mut Input) -> Parsed<List<Owner>> {
    input.parse(tuple_of(custom(owner)))
}

fn owner(input: &mut Input) -> Parsed<Owner> {
    let start = input.position();
    let annex = custom(name)
        .delimited_by(token(T::OpenBrace), expect(T::CloseBrace))
        .then_ignore(expect(T::Star).then(expect(T::Star)));
    let is_plain = when(|input| {
        let at = input.position();
        input.ahead(0).is_word()
            && !matches!(input.ahead(1), T::DoubleColon | T::Dot | T::Colon)
            && !input.state().starts_end(at)
    });
    let words = is_plain.ignore_then(custom(word)).repeated().collect::<Vec<Ident>>();
    let classifier = when(|input| matches!(input.ahead(1), T::DoubleColon | T::Dot))
        .ignore_then(custom(classifier_name).map(Box::new));
    let (annex, words, classifier) =
        input.parse(group((annex.or_not(), words, classifier.or_not())))?;
    if words.is_empty() && classifier.is_none() {
        return input.fail(Expected::Phrase("a kind of element such as `thread`"));
    }
    if !words.is_empty() && classifier.is_some() {
        input.only_in(Dialect::V1, "a category before a classifier");
    }
    let words = match &words[..] {
        [only] => only.name.clone(),
        several => Name::new(&several.iter().join(" ")),
    };
    Ok(Owner { words, annex, classifier, span: input.span_after(start) })
}
