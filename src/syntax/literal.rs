//! The values of number and string tokens.

use std::borrow::Cow;

use super::ast::Number;

const LARGEST_INTEGER: i128 = 1 << 64;

/// Reads `1_000`, `1e3` or `16#FF#e1`. An integer past 2 to the 64th becomes a real.
pub(super) fn integer(text: &str) -> Option<Number> {
    if let Ok(plain) = text.parse::<u64>() {
        return Some(Number::Integer(plain.into()));
    }
    let text = without_underscores(text);
    let (base, digits, exponent) = match text.split_once('#') {
        Some((base, rest)) => {
            let (digits, exponent) = rest.split_once('#')?;
            (base.parse().ok().filter(|base| (2..=16).contains(base))?, digits, exponent)
        }
        None => {
            let (digits, exponent) = text.split_at(text.find(['e', 'E']).unwrap_or(text.len()));
            (10, digits, exponent)
        }
    };
    let exponent: u16 = exponent.get(1..).map_or(Some(0), |digits| digits.parse().ok())?;
    let exact = i128::from_str_radix(digits, base)
        .ok()
        .and_then(|digits| digits.checked_mul(i128::from(base).checked_pow(exponent.into())?))
        .filter(|&value| value <= LARGEST_INTEGER);
    exact.map(Number::Integer).or_else(|| {
        let mantissa = digits.chars().try_fold(0.0, |value, digit| {
            Some(value * f64::from(base) + f64::from(digit.to_digit(base)?))
        })?;
        finite(mantissa * f64::from(base).powi(exponent.into()))
    })
}

pub(super) fn real(text: &str) -> Option<Number> {
    finite(without_underscores(text).parse().ok()?)
}

fn finite(value: f64) -> Option<Number> {
    value.is_finite().then_some(Number::Real(value))
}

fn without_underscores(text: &str) -> Cow<'_, str> {
    if text.contains('_') { text.replace('_', "").into() } else { text.into() }
}

/// The text between the quotes. Only quotes and backslashes are unescaped, since Windows paths
/// such as `"src\new"` are far more common in models than control characters.
pub(super) fn string(token: &str) -> Box<str> {
    let quote = token.as_bytes()[0];
    let inner = &token[1..token.len() - 1];
    if memchr::memchr3(quote, b'\\', b'\r', inner.as_bytes()).is_none() {
        return inner.into();
    }
    let quote = char::from(quote);
    let mut text = String::with_capacity(inner.len());
    let mut characters = inner.chars().peekable();
    while let Some(character) = characters.next() {
        let escaped = characters.next_if(|&next| match character {
            '\\' => next == '\\' || next == quote,
            '\r' => next == '\n',
            _ => character == quote && next == quote,
        });
        text.push(escaped.unwrap_or(if character == '\r' { '\n' } else { character }));
    }
    text.into()
}
