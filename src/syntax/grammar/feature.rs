//! Features, and the prototypes that stand for features and classifiers.

use super::member::{dimensions, label};
use super::prelude::*;
use super::property::property_block;
use super::reference::{category, optional_classifier};

pub fn feature(input: &mut Input) -> Parsed<Feature> {
    feature_of(input, feature_kind)
}

/// A member of `internal features`.
pub fn internal_feature(input: &mut Input) -> Parsed<Feature> {
    feature_of(input, |input| {
        input.parse(expect(T::Event).ignore_then(flag(T::Data)).map(|data| {
            (None, FeatureKind::Internal(if data { PortKind::EventData } else { PortKind::Event }))
        }))
    })
}

/// A member of `processor features`.
pub fn processor_feature(input: &mut Input) -> Parsed<Feature> {
    feature_of(input, |input| {
        input.parse(choice((
            token(T::Port).to((None, FeatureKind::PortProxy)),
            token(T::Subprogram).to((None, FeatureKind::SubprogramProxy)),
            otherwise("`port` or `subprogram`"),
        )))
    })
}

type DirectedKind = (Option<Direction>, FeatureKind);

fn feature_of(input: &mut Input, kind: fn(&mut Input) -> Parsed<DirectedKind>) -> Parsed<Feature> {
    let parts = group((
        custom(label),
        custom(kind),
        custom(optional_classifier),
        custom(dimensions),
        custom(property_block),
    ));
    input.parse(parts.then_ignore(custom(terminator)).map_with(
        |((name, refined), (direction, kind), classifier, dimensions, properties), extra| Feature {
            name,
            refined,
            direction,
            kind,
            classifier,
            dimensions,
            properties,
            span: span(extra),
        },
    ))
}

fn feature_kind(input: &mut Input) -> Parsed<DirectedKind> {
    let direction = direction(input)?;
    let kind = match (direction, input.ahead(0), input.ahead(1)) {
        (Some(Direction::Provides | Direction::Requires), ..) => {
            input.parse(custom(access).map(FeatureKind::Access))?
        }
        (_, T::Feature | T::Port, T::Group) => {
            let inverse = token(T::Inverse).then(expect(T::Of)).or_not();
            let inverse = input.parse(custom(group_words).ignore_then(inverse))?.is_some();
            FeatureKind::Group { inverse }
        }
        (_, T::Feature | T::Prototype, _) => {
            input.only_in(Dialect::V2, "an abstract feature");
            input.skip();
            FeatureKind::Abstract
        }
        (None, T::Server | T::Subprogram, _) => {
            input.only_in(Dialect::V1, "a subprogram as a feature");
            input.parse(flag(T::Server).then(expect(T::Subprogram)))?;
            return Ok((Some(Direction::Provides), FeatureKind::Access(Category::Subprogram)));
        }
        (None, ..) => {
            let phrase = "`in`, `out`, `provides`, `requires` or `feature`";
            return input.fail(Expected::Phrase(phrase));
        }
        (Some(_), T::Data | T::Event, _) => FeatureKind::Port(port_kind(input)?),
        (Some(_), ..) => input.parse(token(T::Parameter).to(FeatureKind::Parameter).or(
            otherwise("`data port`, `event port`, `event data port`, `parameter` or `feature`"),
        ))?,
    };
    Ok((direction, kind))
}

fn direction(input: &mut Input) -> Parsed<Option<Direction>> {
    let inward = |out| if out { Direction::InOut } else { Direction::In };
    let direction = choice((
        token(T::In).ignore_then(flag(T::Out)).map(inward),
        token(T::Out).to(Direction::Out),
        token(T::Provides).to(Direction::Provides),
        token(T::Requires).to(Direction::Requires),
    ));
    input.parse(direction.or_not())
}

/// `data port`, `event port` or `event data port`
pub fn port_kind(input: &mut Input) -> Parsed<PortKind> {
    let kind = flag(T::Event).then(flag(T::Data)).map(|words| match words {
        (true, true) => PortKind::EventData,
        (true, false) => PortKind::Event,
        (false, _) => PortKind::Data,
    });
    input.parse(kind.then_ignore(expect(T::Port)))
}

/// `bus access` and the like.
pub fn access(input: &mut Input) -> Parsed<Category> {
    use Category::{Bus, Data, Subprogram, SubprogramGroup, VirtualBus};
    let at = input.position();
    match input.state().category(at) {
        Some((Bus | Data | Subprogram | SubprogramGroup | VirtualBus, _)) => {
            input.parse(custom(category).then_ignore(expect(T::Access)))
        }
        _ => input.fail(Expected::Phrase("`data access`, `bus access` or `subprogram access`")),
    }
}

/// `feature group`, or v1's `port group`.
pub fn group_words(input: &mut Input) -> Parsed<()> {
    match input.ahead(0) {
        T::Port => input.only_in(Dialect::V1, "`port group`"),
        _ => input.only_in(Dialect::V2, "`feature group`"),
    }
    input.parse(token(T::Port).or(expect(T::Feature)).ignore_then(expect(T::Group)))
}

pub fn prototype(input: &mut Input) -> Parsed<Prototype> {
    let kind = choice((
        token(T::Feature).then(token(T::Group)).to(PrototypeKind::FeatureGroup),
        custom(direction).then_ignore(token(T::Feature)).map(PrototypeKind::Feature),
        custom(category).map(PrototypeKind::Component),
    ));
    let array = token(T::OpenBracket).then(expect(T::CloseBracket)).or_not();
    let parts =
        group((custom(label), kind, custom(optional_classifier), array, custom(property_block)));
    input.parse(parts.then_ignore(custom(terminator)).map_with(
        |((name, refined), kind, classifier, array, properties), extra| Prototype {
            name,
            refined,
            kind,
            classifier,
            array: array.is_some(),
            properties,
            span: span(extra),
        },
    ))
}

/// `(formal => actual, …)`
pub fn prototype_bindings(input: &mut Input) -> Parsed<List<PrototypeBinding>> {
    nested(input, tuple_of(custom(prototype_binding)))
}

fn prototype_binding(input: &mut Input) -> Parsed<PrototypeBinding> {
    let actuals = choice((
        separated(custom(actual), T::Comma)
            .delimited_by(token(T::OpenParen), expect(T::CloseParen)),
        custom(actual).map(|actual| List::from([actual])),
    ));
    input.parse(custom(name).then_ignore(expect(T::Assign)).then(actuals).map_with(
        |(formal, actuals), extra| PrototypeBinding { formal, actuals, span: span(extra) },
    ))
}

fn actual(input: &mut Input) -> Parsed<PrototypeActual> {
    let kind = custom(category)
        .map(ActualKind::Component)
        .or(custom(feature_kind).map(|(direction, kind)| ActualKind::Feature(direction, kind)));
    input.parse(kind.then(custom(optional_classifier)).map_with(|(kind, classifier), extra| {
        PrototypeActual { kind, classifier, span: span(extra) }
    }))
}
