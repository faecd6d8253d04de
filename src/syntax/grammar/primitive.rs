//! The parsers that rules are built from, and looking ahead.

use chumsky::error::EmptyErr;
use chumsky::input::{InputRef, MapExtra};
use chumsky::prelude::*;

use super::state::{Expected, Failure, State};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{Dialect, Ident, List, Name};
use crate::syntax::token::{Kind, Token};
use crate::syntax::{MAX_NESTING, codes};

pub type Extra<'t> = extra::Full<EmptyErr, State<'t>, ()>;
pub type Input<'t, 'p> = InputRef<'t, 'p, &'t [Token], Extra<'t>>;
pub type Parsed<O> = Result<O, EmptyErr>;

pub trait Rule<'t, O>: Parser<'t, &'t [Token], O, Extra<'t>> + Copy {}
impl<'t, O, P: Parser<'t, &'t [Token], O, Extra<'t>> + Copy> Rule<'t, O> for P {}

pub trait InputExt {
    /// The index of the next token.
    fn position(&self) -> usize;
    /// The kind of the token `distance` after the next.
    fn ahead(&mut self, distance: usize) -> Kind;
    fn advance(&mut self, count: usize);
    /// Takes the next token if it is of this kind.
    fn eat(&mut self, kind: Kind) -> bool;
    fn span_after(&mut self, start: usize) -> Span;
    /// Fails at the next token.
    fn fail<O>(&mut self, expected: Expected) -> Parsed<O>;
    /// Notes that the next token starts a form which only one dialect has.
    fn only_in(&mut self, dialect: Dialect, form: &'static str);
}

impl InputExt for Input<'_, '_> {
    #[inline]
    fn position(&self) -> usize {
        *self.cursor().inner()
    }

    #[inline]
    fn ahead(&mut self, distance: usize) -> Kind {
        let at = self.position() + distance;
        self.state().kind(at)
    }

    #[inline]
    fn advance(&mut self, count: usize) {
        (0..count).for_each(|_| self.skip());
    }

    #[inline]
    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.ahead(0) == kind;
        if found {
            self.skip();
        }
        found
    }

    #[inline]
    fn span_after(&mut self, start: usize) -> Span {
        let end = self.position();
        self.state().span_of(start, end)
    }

    #[cold]
    fn fail<O>(&mut self, expected: Expected) -> Parsed<O> {
        let at = self.position();
        let furthest = &mut self.state().failure;
        if furthest.is_none_or(|failure| failure.at < at) {
            *furthest = Some(Failure { at, expected });
        }
        Err(EmptyErr::default())
    }

    fn only_in(&mut self, dialect: Dialect, form: &'static str) {
        let at = self.position();
        let state = self.state();
        state.evidence.note(dialect, state.span(at), form);
    }
}

/// The place in the file of what a parser has just read.
#[inline]
pub fn span<'t>(extra: &mut MapExtra<'t, '_, &'t [Token], Extra<'t>>) -> Span {
    let tokens = extra.span();
    extra.state().span_of(tokens.start, tokens.end)
}

/// Succeeds, and reads nothing, where `test` holds. No message will name it as expected.
#[inline]
pub fn when<'t>(test: impl Fn(&mut Input<'t, '_>) -> bool + Copy) -> impl Rule<'t, ()> {
    custom(move |input| if test(input) { Ok(()) } else { Err(EmptyErr::default()) })
}

/// A token that may come next.
#[inline]
pub fn token<'t>(kind: Kind) -> impl Rule<'t, ()> {
    when(move |input| input.eat(kind))
}

/// A token that must come next.
#[inline]
pub fn expect<'t>(kind: Kind) -> impl Rule<'t, ()> {
    custom(
        move |input: &mut Input<'t, '_>| {
            if input.eat(kind) { Ok(()) } else { input.fail(Expected::Token(kind)) }
        },
    )
}

/// Whether an optional token is there.
#[inline]
pub fn flag<'t>(kind: Kind) -> impl Rule<'t, bool> {
    custom(move |input: &mut Input<'t, '_>| Ok(input.eat(kind)))
}

/// The last branch of a `choice`, which says what the branches have in common.
pub fn otherwise<'t, O>(phrase: &'static str) -> impl Rule<'t, O> {
    custom(move |input: &mut Input<'t, '_>| input.fail(Expected::Phrase(phrase)))
}

/// Reads nothing, and notes a form that only one dialect has.
pub fn only_in<'t>(dialect: Dialect, form: &'static str) -> impl Rule<'t, ()> {
    custom(move |input: &mut Input<'t, '_>| {
        input.only_in(dialect, form);
        Ok(())
    })
}

/// One or more items with a separator between them. Most such lists have one item.
#[inline]
pub fn separated<'t, O>(item: impl Rule<'t, O>, separator: Kind) -> impl Rule<'t, List<O>> {
    let rest = token(separator).ignore_then(item).repeated();
    item.map(|first| pushed(List::with_capacity(1), first)).foldl(rest, pushed)
}

#[inline]
pub fn pushed<O>(mut list: List<O>, item: O) -> List<O> {
    list.push(item);
    list
}

#[inline]
pub fn in_parens<'t, O>(inner: impl Rule<'t, O>) -> impl Rule<'t, O> {
    inner.delimited_by(expect(Kind::OpenParen), expect(Kind::CloseParen))
}

/// `(a, b, c)`
pub fn tuple_of<'t, O>(item: impl Rule<'t, O>) -> impl Rule<'t, List<O>> {
    in_parens(separated(item, Kind::Comma))
}

/// `inner` if the next token is `first`, and otherwise the default value.
#[inline]
pub fn starting_with<'t, O: Default>(first: Kind, inner: impl Rule<'t, O>) -> impl Rule<'t, O> {
    custom(
        move |input: &mut Input<'t, '_>| {
            if input.ahead(0) == first { input.parse(inner) } else { Ok(O::default()) }
        },
    )
}

/// Runs a rule that can contain itself, within [`MAX_NESTING`].
#[inline]
pub fn nested<'t, O>(input: &mut Input<'t, '_>, inner: impl Rule<'t, O>) -> Parsed<O> {
    if input.state().depth == MAX_NESTING {
        return input.fail(Expected::LessNesting);
    }
    input.state().depth += 1;
    let parsed = input.parse(inner);
    input.state().depth -= 1;
    parsed
}

pub fn name(input: &mut Input) -> Parsed<Ident> {
    if input.ahead(0).can_name() { word(input) } else { input.fail(Expected::Name) }
}

/// A name or a keyword, as a name.
#[inline]
pub fn word(input: &mut Input) -> Parsed<Ident> {
    let at = input.position();
    if !input.ahead(0).is_word() {
        return input.fail(Expected::Name);
    }
    input.skip();
    let span = input.state().span(at);
    Ok(Ident { name: Name::new(input.state().text(span)), span })
}

/// A name where it is declared, which is where its spelling is judged.
pub fn defining_name(input: &mut Input) -> Parsed<Ident> {
    let reserved = input.ahead(0).is_reserved();
    let name = name(input)?;
    let bytes = name.as_str().as_bytes();
    let mut previous = b'_';
    let doubled = bytes.iter().fold(false, |doubled, &byte| {
        doubled | ((std::mem::replace(&mut previous, byte) == b'_') & (byte == b'_'))
    });
    if doubled || previous == b'_' {
        let message = format_args!("`{name}` has an underscore at an end, or two in a row");
        input.state().tolerate(name.span, message, "rename it; other AADL tools refuse this name");
    } else if reserved {
        let message = format_args!("`{name}` is a reserved word");
        input.state().tolerate(name.span, message, "rename it; other AADL tools refuse this name");
    }
    Ok(name)
}

pub fn syntax_error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(codes::SYNTAX, span, message)
}
