//! From the text of one file to its syntax tree, for AADL v1 and v2.
//!
//! One grammar takes the forms of both dialects, and the forms that it met decide the file's
//! dialect afterwards.

pub mod ast;
pub mod codes;
mod dialect;
mod grammar;
mod lexer;
mod literal;
mod name;
mod token;

pub use lexer::tokens;
pub use token::{Kind as TokenKind, Token};

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};

pub const MAX_FILE_BYTES: usize = 256 << 20;
pub const MAX_TOKENS: usize = 20_000_000;
/// How deep values, property types and prototype bindings may nest.
pub const MAX_NESTING: u32 = 32;
/// A file is given up after this many errors, and later warnings are only counted.
pub const MAX_DIAGNOSTICS: usize = 1000;

/// Parses one file. The tree holds all that could be read, whatever the errors, and the
/// diagnostics are in the order of the text.
pub fn parse(id: FileId, text: &str) -> (ast::File, Vec<Diagnostic>) {
    read(id, text, false)
}

/// The same diagnostics with an empty tree, which takes far less memory.
pub fn skim(id: FileId, text: &str) -> (ast::File, Vec<Diagnostic>) {
    (ast::File::default(), read(id, text, true).1)
}

fn read(id: FileId, text: &str, is_skimming: bool) -> (ast::File, Vec<Diagnostic>) {
    let refuse = |limit: String| {
        let place = Span { file: id, start: 0, end: 0 };
        let error =
            Diagnostic::error(codes::LIMIT, place, format!("this file has more than {limit}"))
                .with_help("split it into several files");
        (ast::File { id, ..ast::File::default() }, vec![error])
    };
    if text.len() > MAX_FILE_BYTES {
        return refuse(format!("{} MiB", MAX_FILE_BYTES >> 20));
    }
    let mut significant = Vec::with_capacity((text.len() / 4).min(MAX_TOKENS));
    for token in tokens(text).filter(|token| token.kind != TokenKind::Comment) {
        if significant.len() == MAX_TOKENS {
            return refuse(format!("{MAX_TOKENS} tokens"));
        }
        significant.push(token);
    }
    grammar::parse(id, text, &significant, is_skimming)
}
