//! The ways to refer to something: qualified names, classifiers, paths and modes.

use itertools::Itertools;

use super::feature::prototype_bindings;
use super::prelude::*;
use crate::syntax::literal;

/// `A::B::C`, as one name.
pub fn package_name(input: &mut Input) -> Parsed<Ident> {
    let parts = qualifiers(input) + 1;
    joined(input, parts)
}

/// How many `name ::` come before the last name.
#[inline]
fn qualifiers(input: &mut Input) -> usize {
    let mut count = 0;
    while input.ahead(2 * count + 1) == T::DoubleColon && input.ahead(2 * count + 2) != T::All {
        count += 1;
    }
    count
}

fn joined(input: &mut Input, parts: usize) -> Parsed<Ident> {
    if parts == 1 {
        return name(input);
    }
    let parts = custom(name).separated_by(token(T::DoubleColon)).exactly(parts).collect();
    input.parse(parts.map_with(|parts: Vec<Ident>, extra| Ident {
        name: Name::new(&parts.iter().join("::")),
        span: span(extra),
    }))
}

/// The `A::B::` before a name.
#[inline]
fn qualifier(input: &mut Input) -> Parsed<Option<Ident>> {
    match qualifiers(input) {
        0 => Ok(None),
        parts => {
            let package = joined(input, parts)?;
            input.skip();
            Ok(Some(package))
        }
    }
}

pub fn property_name(input: &mut Input) -> Parsed<PropertyName> {
    input.parse(custom(qualifier).then(custom(name)).map(|(set, name)| PropertyName { set, name }))
}

/// `A::B::T.impl`
pub fn classifier_name(input: &mut Input) -> Parsed<ClassifierRef> {
    let implementation = starting_with(T::Dot, token(T::Dot).ignore_then(custom(name)).map(Some));
    input.parse(group((custom(qualifier), custom(name), implementation)).map_with(
        |(package, type_name, implementation), extra| ClassifierRef {
            package,
            type_name,
            implementation,
            bindings: List::new(),
            span: span(extra),
        },
    ))
}

/// A classifier's name with its prototype bindings.
pub fn classifier_reference(input: &mut Input) -> Parsed<ClassifierRef> {
    let bindings = starting_with(T::OpenParen, custom(prototype_bindings));
    input.parse(
        custom(classifier_name)
            .then(bindings)
            .map(|(name, bindings)| ClassifierRef { bindings, ..name }),
    )
}

/// A classifier, unless the name belongs to the next declaration because a `;` is missing.
pub fn optional_classifier(input: &mut Input) -> Parsed<Option<Box<ClassifierRef>>> {
    if !input.ahead(0).can_name() || input.ahead(1) == T::Colon {
        return Ok(None);
    }
    input.parse(custom(classifier_reference).map(|reference| Some(Box::new(reference))))
}

pub fn category(input: &mut Input) -> Parsed<Category> {
    let at = input.position();
    let Some((category, words)) = input.state().category(at) else {
        return input.fail(Expected::Phrase("a component category such as `thread`"));
    };
    use Category::{Abstract, SubprogramGroup, VirtualBus, VirtualProcessor};
    if matches!(category, Abstract | SubprogramGroup | VirtualBus | VirtualProcessor) {
        input.only_in(Dialect::V2, "this category");
    }
    input.advance(words);
    Ok(category)
}

/// `a.b[2].c`
pub fn path(input: &mut Input) -> Parsed<Path> {
    let rest = token(T::Dot).ignore_then(custom(segment)).repeated();
    let segments = custom(segment).map(|first| pushed(List::with_capacity(2), first));
    input.parse(segments.foldl(rest, pushed).map_with(|segments, extra| Path {
        segments,
        into_annex: false,
        span: span(extra),
    }))
}

#[inline]
fn segment(input: &mut Input) -> Parsed<Segment> {
    let is_processor = input.ahead(0) == T::Processor && input.ahead(1) == T::Dot;
    let name = if is_processor { word(input) } else { name(input) }?;
    let indices = custom(index_range).repeated().at_least(1).collect();
    Ok(Segment { name, indices: input.parse(starting_with(T::OpenBracket, indices))? })
}

fn index_range(input: &mut Input) -> Parsed<IndexRange> {
    let last = token(T::DoubleDot).ignore_then(custom(natural)).or_not();
    input.parse(
        custom(natural)
            .then(last)
            .delimited_by(token(T::OpenBracket), expect(T::CloseBracket))
            .map_with(|(first, last), extra| IndexRange {
                first,
                last: last.unwrap_or(first),
                span: span(extra),
            }),
    )
}

pub fn natural(input: &mut Input) -> Parsed<u64> {
    let (at, is_integer) = (input.position(), input.ahead(0) == T::Integer);
    let state = input.state();
    if is_integer
        && let Some(Number::Integer(value)) = literal::integer(state.text(state.span(at)))
        && let Ok(value) = u64::try_from(value)
    {
        input.skip();
        return Ok(value);
    }
    input.fail(Expected::Phrase("a whole number that fits in 64 bits"))
}

/// A path in `applies to` or `reference`, which may lead into an annex.
pub fn contained_path(input: &mut Input) -> Parsed<Path> {
    let start = input.position();
    let starts_annex = |input: &mut Input| match input.ahead(0) {
        T::Annex => input.ahead(2) == T::AnnexText && input.ahead(3) != T::EndOfFile,
        T::OpenBrace => input.ahead(2) == T::CloseBrace,
        kind => matches!(kind, T::At | T::Star),
    };
    let mut segments = List::new();
    if !starts_annex(input) {
        let path = path(input)?;
        if !starts_annex(input) {
            return Ok(path);
        }
        segments = path.segments;
    }
    let name = annex_path(input)?;
    if segments.is_empty() {
        segments.push(Segment { name, indices: List::new() });
    }
    Ok(Path { segments, into_annex: true, span: input.span_after(start) })
}

/// `annex A {** x **}`, `{A}**x**y` or `@x.y`. Yields the first name.
fn annex_path(input: &mut Input) -> Parsed<Ident> {
    let step = choice((token(T::Star).then_ignore(expect(T::Star)), token(T::At), token(T::Dot)))
        .ignore_then(custom(word));
    input.parse(choice((
        custom(name).delimited_by(token(T::Annex), expect(T::AnnexText)),
        custom(name)
            .delimited_by(token(T::OpenBrace), expect(T::CloseBrace))
            .or(step)
            .then_ignore(step.repeated()),
    )))
}

/// An optional `in modes (…)`.
#[inline]
pub fn in_modes(input: &mut Input) -> Parsed<List<ModeRef>> {
    if input.ahead(0) != T::In || input.ahead(1) == T::Binding {
        return Ok(List::new());
    }
    mode_list(input)
}

fn mode_list(input: &mut Input) -> Parsed<List<ModeRef>> {
    let after = |kind| token(kind).ignore_then(custom(name)).or_not();
    let mode = group((custom(name), after(T::Assign), after(T::Arrow)))
        .map(|(name, inner, next)| ModeRef { name, inner, next });
    // `none` stays in the list as a mode that never exists, since an empty list means all modes.
    let none = when(|input| input.ahead(0) == T::None)
        .ignore_then(custom(word))
        .map(|name| ModeRef { name, inner: None, next: None });
    let entry = choice((none, mode.delimited_by(token(T::OpenParen), expect(T::CloseParen)), mode));
    input.parse(token(T::In).then(expect(T::Modes)).ignore_then(tuple_of(entry)))
}
