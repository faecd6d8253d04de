//! From text to tokens.

use logos::{Lexer, Logos};
use memchr::{memchr2, memchr3, memmem};

use super::token::{Kind, Token};

/// Every token of `text`, comments included. It never fails: what is not AADL is an invalid token.
pub fn tokens(text: &str) -> impl Iterator<Item = Token> {
    let mut lexer = Kind::lexer(text);
    if text.starts_with('\u{FEFF}') {
        lexer.bump('\u{FEFF}'.len_utf8());
    }
    std::iter::from_fn(move || {
        let kind = lexer.next()?.unwrap_or(Kind::Invalid);
        let span = lexer.span();
        let kind = match kind {
            Kind::Name => Kind::of_word(&text.as_bytes()[span.clone()]),
            other => other,
        };
        Some(Token { kind, start: span.start as u32, end: span.end as u32 })
    })
}

pub(super) fn comment(lexer: &mut Lexer<Kind>) {
    lexer.bump(line_length(lexer.remainder().as_bytes()));
}

pub(super) fn annex_text(lexer: &mut Lexer<Kind>) -> Kind {
    let rest = lexer.remainder().as_bytes();
    let close = memmem::find(rest, b"**}");
    lexer.bump(close.map_or(rest.len(), |at| at + 3));
    if close.is_some() { Kind::AnnexText } else { Kind::UnclosedAnnex }
}

/// A string may span lines, but a half-typed one must not pair up with the next string's opening
/// quote. So one that does span lines has to end where a value can end.
pub(super) fn string(lexer: &mut Lexer<Kind>) -> Kind {
    let rest = lexer.remainder().as_bytes();
    let on_one_line = |length: usize| line_length(&rest[..length]) == length;
    match string_length(rest, lexer.slice().as_bytes()[0]) {
        Some(length) if on_one_line(length) || follows_value(&rest[length..]) => {
            lexer.bump(length);
            Kind::String
        }
        _ => {
            lexer.bump(line_length(rest));
            Kind::UnclosedString
        }
    }
}

/// The bytes through the closing quote. The standard escapes a quote as `""`, and OSATE as `\"`.
fn string_length(text: &[u8], quote: u8) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr2(quote, b'\\', text.get(at..)?)?;
        let before_quote = text.get(at + 1) == Some(&quote);
        if text[at] == quote && !before_quote {
            return Some(at + 1);
        }
        if text[at] == b'\\' && before_quote && ends_directory(&text[at + 2..], quote) {
            return Some(at + 2);
        }
        at += 2;
    }
}

/// Tells `"C:\src\";` from an escaped quote: the statement ends, and the line has no other quote.
fn ends_directory(rest: &[u8], quote: u8) -> bool {
    (rest.starts_with(b";") || rest.starts_with(b");"))
        && memchr3(quote, b'\n', b'\r', rest).is_none_or(|at| rest[at] != quote)
}

fn follows_value(rest: &[u8]) -> bool {
    let rest = rest.trim_ascii_start();
    let word = &rest[..rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()];
    matches!(rest, [b';' | b',' | b')' | b']' | b'}', ..] | [b'-', b'-', ..])
        || word.eq_ignore_ascii_case(b"applies")
        || word.eq_ignore_ascii_case(b"in")
}

fn line_length(text: &[u8]) -> usize {
    memchr2(b'\n', b'\r', text).unwrap_or(text.len())
}
