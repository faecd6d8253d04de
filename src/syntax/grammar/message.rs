//! Puts a failure into words.

use super::primitive::syntax_error;
use super::state::{Expected, Failure, State};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::token::Kind as T;
use crate::syntax::{MAX_NESTING, codes};

/// `cut_short` says that the token at the failure is sound, and something is missing before it.
pub fn describe(state: &State, Failure { at, expected }: Failure, cut_short: bool) -> Diagnostic {
    let span = state.span(at);
    let error = |message: String| syntax_error(span, message);
    let opening = |length| Some(Span { end: span.start + length, ..span });
    let found = match state.kind(at) {
        T::UnclosedString => return error("this string has no closing quote".into()),
        T::UnclosedAnnex => {
            return Diagnostic {
                span: opening(3),
                ..error("this annex has no closing `**}`".into())
            };
        }
        T::Invalid => {
            let character = state.text(span).chars().next().unwrap_or_default();
            return if character.is_ascii_graphic() {
                error(format!("unexpected character `{character}`"))
            } else {
                error(format!("unexpected character U+{:04X}", u32::from(character)))
                    .with_help("outside comments and strings, write only printable ASCII")
            };
        }
        T::EndOfFile => "the end of the file".to_owned(),
        T::String => "a string".to_owned(),
        T::AnnexText => "annex text".to_owned(),
        _ => format!("`{:.40}`", state.text(span)),
    };
    let wanted = match expected {
        Expected::Token(kind) => format!("`{}`", kind.spelling()),
        Expected::Name => "a name".to_owned(),
        Expected::Phrase(phrase) => phrase.to_owned(),
        Expected::Terminator => format!("`;` after this {}", state.scope.noun()),
        Expected::LessNesting => {
            let message = format!("this is nested more than {MAX_NESTING} levels deep");
            return Diagnostic::error(codes::LIMIT, span, message);
        }
    };
    if cut_short && state.starts_line(at) {
        let ending = if at < state.token_count() { "" } else { ", but the file ends" };
        let message = format!("expected {wanted}{ending}");
        return syntax_error(state.span(at - 1), message);
    }
    let error = error(format!("expected {wanted}, found {found}"));
    if expected == Expected::Name && state.kind(at).is_reserved() {
        return error.with_help(format!("{found} is a reserved word, so it cannot be a name"));
    }
    error
}
