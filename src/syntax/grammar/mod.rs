//! The grammar, as chumsky parsers over tokens.
//!
//! Each rule is a plain function that others embed with `custom`. Like boxing, that keeps types
//! small and compiles quickly, but it needs no allocation and no set-up for each file. Rules choose
//! their branch by looking ahead, so nothing is parsed twice. A failure carries no data: the
//! furthest one is noted in [`State`] and put into words only when [`recovery`] reports it.

mod classifier;
mod connection;
mod feature;
mod landmark;
mod member;
mod message;
mod package;
mod primitive;
mod property;
mod property_set;
mod recovery;
mod reference;
mod state;

use chumsky::prelude::*;

use self::state::State;
use super::ast::File;
use super::token::Token;
use crate::diagnostic::Diagnostic;
use crate::source::FileId;

pub(super) fn parse(
    id: FileId,
    text: &str,
    tokens: &[Token],
    is_skimming: bool,
) -> (File, Vec<Diagnostic>) {
    let mut state = State::new(id, text, tokens);
    state.is_skimming = is_skimming;
    let file = custom(package::file).parse_with_state(tokens, &mut state).into_output();
    let file = file.expect("the rule for a file recovers from every error");
    let (dialect, diagnostics) = state.finish();
    (File { id, dialect, ..file }, diagnostics)
}

/// What every module of rules uses.
mod prelude {
    pub(super) use chumsky::primitive::{choice, custom, group};
    pub(super) use chumsky::{IterParser, Parser};

    pub(super) use super::landmark::Scope;
    pub(super) use super::primitive::*;
    pub(super) use super::recovery::{members, terminator};
    pub(super) use super::state::Expected;
    pub(super) use crate::source::Span;
    pub(super) use crate::syntax::ast::*;
    pub(super) use crate::syntax::token::Kind as T;
}
