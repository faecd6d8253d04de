//! Reports a failure, and finds the place from which to go on.

use chumsky::Parser;
use chumsky::primitive::{custom, empty};
use chumsky::recovery::via_parser;

use super::landmark::Scope;
use super::message::describe;
use super::primitive::*;
use super::state::{Expected, Failure, State};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::List;
use crate::syntax::token::Kind as T;

/// How many tokens ahead recovery looks for a closing bracket.
const BRACKET_REACH: usize = 2048;
/// The same for the end of a record, which it looks for at every field.
const RECORD_REACH: usize = 64;

/// The declarations of one list. One that is broken is reported and left out.
pub fn members<'t, O>(scope: Scope, member: impl Rule<'t, O>) -> impl Rule<'t, List<O>> {
    let goes_on = when(|input| {
        let at = input.position();
        !input.state().ends_list(at)
    });
    let keep = |mut list: List<O>, member: Option<O>| {
        if let Some(member) = member {
            if list.capacity() == 0 {
                list.reserve_exact(1);
            }
            list.push(member);
        }
        list
    };
    let list = empty().map(|()| List::new());
    within(scope, list.foldl(goes_on.ignore_then(recovering(member)).repeated(), keep))
}

/// `rule`, or `None` after a reported error. It reads at least one token if there is one.
pub fn recovering<'t, O>(rule: impl Rule<'t, O>) -> impl Rule<'t, Option<O>> {
    rule.map(Some).recover_with(via_parser(custom(skip_broken).map(|()| None)))
}

pub fn within<'t, O>(scope: Scope, rule: impl Rule<'t, O>) -> impl Rule<'t, O> {
    custom(move |input: &mut Input<'t, '_>| {
        let outer = std::mem::replace(&mut input.state().scope, scope);
        let parsed = input.parse(rule);
        input.state().scope = outer;
        parsed
    })
}

/// The `;` of a declaration. If only that is missing, the declaration is kept.
#[inline]
pub fn terminator(input: &mut Input) -> Parsed<()> {
    if input.eat(T::Semicolon) { Ok(()) } else { missing_terminator(input) }
}

#[cold]
fn missing_terminator(input: &mut Input) -> Parsed<()> {
    let at = input.position();
    let state = input.state();
    if state.kind(at) == T::CloseBrace && state.scope.is_braced() {
        let noun = state.scope.noun();
        let message = format_args!("expected `;` after this {noun}");
        state.tolerate(state.span(at - 1), message, "write `;` before the `}`");
    } else if state.is_fresh_start(at) || state.is_label(at) && state.starts_member(at) {
        report_missing(input, Expected::Terminator);
    } else {
        return input.fail(Expected::Terminator);
    }
    Ok(())
}

/// The `}` after a list that ended at a fresh start, so reading can go on without it.
pub fn closing_brace(input: &mut Input) -> Parsed<()> {
    if !input.eat(T::CloseBrace) {
        report_missing(input, Expected::Token(T::CloseBrace));
    }
    Ok(())
}

/// Reports that something is missing before the next token, unless the last error swallowed it.
#[cold]
pub fn report_missing(input: &mut Input, expected: Expected) {
    let at = input.position();
    let state = input.state();
    report_once(state, at, describe(state, Failure { at, expected }, true));
}

/// Reports an error at token `at`, unless it only follows from the last one.
pub fn report_once(state: &mut State, at: usize, error: Diagnostic) {
    if state.resumed_at.replace(at) == Some(at) {
        state.error_count += 1;
    } else {
        state.report(error);
    }
}

/// Reports why the declaration that starts here failed, and skips it.
#[cold]
fn skip_broken(input: &mut Input) -> Parsed<()> {
    let start = input.position();
    let state = input.state();
    let incomplete = |at, state: &State| Failure {
        at,
        expected: Expected::Phrase(match state.scope {
            Scope::Association | Scope::BlockAssociation => "the rest of this property association",
            _ => "the rest of this declaration",
        }),
    };
    let failure = state.failure.take().filter(|failure| failure.at >= start);
    let failure = failure.unwrap_or_else(|| incomplete(start, state));
    let misspelt = misspelt_heading(state, start);
    let scope = state.scope;
    if misspelt.is_some() {
        // What follows belongs to another section, so none of it would fit this one.
        state.scope = Scope::Classifier;
    }
    let resume = resumption(state, start, failure.at);
    state.scope = scope;
    let error = match misspelt {
        Some(heading) => {
            let word = state.text(state.span(start));
            syntax_error(state.span(start), format!("`{word}` is not a section"))
                .with_help(format!("did you mean `{heading}`?"))
        }
        // The rule took the start of the next declaration for a part of this one.
        None if failure.at > resume => describe(state, incomplete(resume, state), true),
        None => describe(state, failure, failure.at > start && failure.at == resume),
    };
    state.report(error);
    state.resumed_at = Some(resume);
    let resume = if state.has_given_up() { state.token_count() } else { resume };
    input.advance(resume - start);
    Ok(())
}

/// The first fresh start after `start`, or the token after the `;` that ends the broken part.
fn resumption(state: &State, start: usize, failed_at: usize) -> usize {
    let listed = !matches!(state.scope, Scope::Package | Scope::Classifier);
    let mut balanced = true;
    let mut at = start;
    while at < state.token_count() {
        // The fields of a record look like property associations.
        let is_field = || {
            state.is_association(at)
                && (!balanced && !state.starts_line(at) || in_record(state, at))
        };
        if at > start && state.is_fresh_start(at) && !is_field() {
            break;
        }
        let closer = match state.kind(at) {
            T::Semicolon
                if listed && balanced && at >= failed_at && !is_leftover(state, at + 1) =>
            {
                return at + 1;
            }
            T::OpenBrace => Some(T::CloseBrace),
            T::OpenParen => Some(T::CloseParen),
            T::OpenBracket => Some(T::CloseBracket),
            _ => None,
        };
        if let Some(closer) = closer.filter(|_| balanced) {
            match closing_bracket(state, at, closer) {
                Some(close) => at = close,
                None => balanced = false,
            }
        }
        at += 1;
    }
    at
}

/// Whether this is the rest of a block, list or record whose opening bracket is missing.
fn is_leftover(state: &State, at: usize) -> bool {
    state.is_association(at)
        || matches!(state.kind(at), T::CloseBrace | T::CloseBracket | T::CloseParen)
}

/// Whether a `]` follows before any `[`, and before the list ends.
fn in_record(state: &State, at: usize) -> bool {
    let rest = (at..at + RECORD_REACH).take_while(|&at| !state.ends_list(at));
    let mut kinds = rest.map(|at| state.kind(at));
    kinds.find(|kind| matches!(kind, T::OpenBracket | T::CloseBracket)) == Some(T::CloseBracket)
}

fn closing_bracket(state: &State, open: usize, closer: T) -> Option<usize> {
    let mut depth = 0;
    (open..open + BRACKET_REACH).take_while(|&at| !state.starts_end(at)).find(|&at| {
        depth +=
            i32::from(state.kind(at) == state.kind(open)) - i32::from(state.kind(at) == closer);
        depth == 0
    })
}

fn misspelt_heading(state: &State, at: usize) -> Option<&'static str> {
    let alone = state.kind(at) == T::Name && state.kind(at + 1).is_word();
    let word = alone.then(|| state.text(state.span(at)).to_ascii_lowercase())?;
    ["features", "subcomponents", "connections", "properties"].into_iter().find(|heading| {
        word.len().abs_diff(heading.len()) <= 2 && strsim::osa_distance(&word, heading) <= 2
    })
}
