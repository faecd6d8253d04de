//! Subcomponents, calls and modes, and the parts that all members share.

use super::prelude::*;
use super::property::property_block;
use super::recovery::{closing_brace, report_missing};
use super::reference::*;
use crate::diagnostic::Diagnostic;
use crate::syntax::codes;

/// `name :`, and whether `refined to` follows.
pub fn label(input: &mut Input) -> Parsed<(Ident, bool)> {
    let refined = token(T::Refined).then(expect(T::To)).map_with(|_, extra| {
        let span = span(extra);
        extra.state().refinement.get_or_insert(span);
        true
    });
    let name = custom(defining_name).then_ignore(expect(T::Colon));
    input.parse(name.then(starting_with(T::Refined, refined)))
}

/// The label of a connection or a call sequence, which v1 may leave out.
pub fn optional_label(input: &mut Input) -> Parsed<(Option<Ident>, bool)> {
    let at = input.position();
    if input.ahead(0) == T::Name || input.state().is_label(at) {
        return label(input).map(|(name, refined)| (Some(name), refined));
    }
    Ok((None, false))
}

pub fn warn_if_nameless(input: &mut Input, name: Option<&Ident>, span: Span) {
    if name.is_none() {
        let noun = input.state().scope.noun();
        input.state().warn_in_v2(|| {
            Diagnostic::warning(codes::NAMELESS, span, format!("this {noun} has no name"))
                .with_help("AADL v2 wants one: put `some_name:` before it")
        });
    }
}

#[inline]
pub fn dimensions(input: &mut Input) -> Parsed<List<Dimension>> {
    let all = custom(dimension).repeated().at_least(1).collect();
    input.parse(starting_with(T::OpenBracket, all))
}

fn dimension(input: &mut Input) -> Parsed<Dimension> {
    let size = choice((
        when(|input| input.ahead(0) == T::CloseBracket).to(None),
        custom(natural).map(|size| Some(ArraySize::Literal(size))),
        custom(property_name).map(|name| Some(ArraySize::Named(name))),
    ));
    input.parse(
        size.delimited_by(token(T::OpenBracket), expect(T::CloseBracket))
            .map_with(|size, extra| Dimension { size, span: span(extra) }),
    )
}

pub fn subcomponent(input: &mut Input) -> Parsed<Subcomponent> {
    let parts = group((
        custom(label),
        custom(category),
        custom(optional_classifier),
        custom(dimensions),
        starting_with(T::OpenParen, tuple_of(custom(classifier_reference))),
        custom(property_block),
        custom(in_modes),
    ));
    input.parse(parts.then_ignore(custom(terminator)).map_with(
        |(label, category, classifier, dimensions, elements, properties, in_modes), extra| {
            Subcomponent {
                name: label.0,
                refined: label.1,
                category,
                classifier,
                dimensions,
                element_classifiers: elements,
                properties,
                in_modes,
                span: span(extra),
            }
        },
    ))
}

pub fn call_sequence(input: &mut Input) -> Parsed<CallSequence> {
    // AADL 2.0 had no colon after the name.
    let name = custom(defining_name).then_ignore(flag(T::Colon)).map(Some);
    let name = when(|input| input.ahead(0) == T::OpenBrace).to(None).or(name);
    let calls = members(Scope::Call, custom(call))
        .delimited_by(custom(opening_brace), custom(closing_brace));
    let parts = group((name, calls, custom(property_block), custom(in_modes)));
    let sequence = input.parse(parts.then_ignore(custom(terminator)).map_with(
        |(name, calls, properties, in_modes), extra| CallSequence {
            name,
            calls,
            properties,
            in_modes,
            span: span(extra),
        },
    ))?;
    warn_if_nameless(input, sequence.name.as_ref(), sequence.span);
    Ok(sequence)
}

/// Without its `{`, a sequence is still read if a call comes next.
fn opening_brace(input: &mut Input) -> Parsed<()> {
    if (input.ahead(1), input.ahead(2)) != (T::Colon, T::Subprogram) {
        return input.parse(expect(T::OpenBrace));
    }
    report_missing(input, Expected::Token(T::OpenBrace));
    Ok(())
}

fn call(input: &mut Input) -> Parsed<Call> {
    let of_processor = when(|input| input.ahead(0) == T::Processor)
        .ignore_then(custom(word))
        .then(expect(T::Dot).ignore_then(custom(name)))
        .map_with(|(processor, access), extra| ClassifierRef {
            package: None,
            type_name: processor,
            implementation: Some(access),
            bindings: List::new(),
            span: span(extra),
        });
    let parts = group((
        custom(defining_name).then_ignore(expect(T::Colon)).then_ignore(expect(T::Subprogram)),
        of_processor.or(custom(classifier_name)),
        custom(property_block),
    ));
    input.parse(parts.then_ignore(custom(terminator)).map_with(
        |(name, target, properties), extra| Call { name, target, properties, span: span(extra) },
    ))
}

pub enum ModeMember {
    Mode(Mode),
    Transition(ModeTransition),
}

pub fn mode_member(input: &mut Input) -> Parsed<ModeMember> {
    let at = input.position();
    let is_mode = input.state().is_label(at)
        && matches!(input.ahead(2), T::Initial | T::Mode | T::Refined)
        && input.ahead(3) != T::Minus;
    if is_mode {
        mode(input).map(ModeMember::Mode)
    } else {
        transition(input).map(ModeMember::Transition)
    }
}

fn mode(input: &mut Input) -> Parsed<Mode> {
    if input.ahead(2) == T::Refined {
        input.only_in(Dialect::V1, "refining a mode");
    }
    let initial = flag(T::Initial).then_ignore(expect(T::Mode));
    let parts = group((custom(label), initial, custom(property_block)));
    input.parse(parts.then_ignore(custom(terminator)).map_with(
        |((name, refined), initial, properties), extra| Mode {
            name,
            refined,
            initial,
            properties,
            span: span(extra),
        },
    ))
}

fn transition(input: &mut Input) -> Parsed<ModeTransition> {
    let label = when(|input| input.ahead(1) == T::Colon)
        .ignore_then(custom(defining_name))
        .then_ignore(token(T::Colon));
    let triggers = separated(custom(path), T::Comma).delimited_by(
        token(T::Minus).or(otherwise("`-[`")).then(expect(T::OpenBracket)),
        expect(T::CloseBracket).then(expect(T::Arrow)),
    );
    let sources = separated(custom(name), T::Comma);
    let parts = group((label.or_not(), sources, triggers, custom(name), custom(property_block)));
    input.parse(parts.then_ignore(custom(terminator)).map_with(
        |(name, sources, triggers, destination, properties), extra| ModeTransition {
            name,
            sources,
            triggers,
            destination,
            properties,
            span: span(extra),
        },
    ))
}

pub fn annex(input: &mut Input) -> Parsed<Annex> {
    let body = choice((
        token(T::AnnexText).map_with(|(), extra| Some(span(extra))),
        token(T::None).to(None),
        otherwise("`{** … **}` or `none`"),
    ));
    let parts = group((token(T::Annex).ignore_then(custom(name)), body, custom(in_modes)));
    input.parse(parts.then_ignore(custom(terminator)).map_with(|(name, body, in_modes), extra| {
        Annex { name, body, in_modes, span: span(extra) }
    }))
}
