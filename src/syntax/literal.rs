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
    let (base, digits, exponent) = parts(&text)?;
    let scale = i128::from(base).checked_pow(exponent.unsigned_abs());
    let exact =
        i128::from_str_radix(digits, base).ok().and_then(|digits| digits.checked_mul(scale?));
    exact.filter(|&value| value <= LARGEST_INTEGER).map(Number::Integer).or_else(|| real(&text))
}

/// Reads `1.5e-3` or `16#F.8#e1`.
pub(super) fn real(text: &str) -> Option<Number> {
    let text = without_underscores(text);
    if !text.contains('#') {
        return finite(text.parse().ok()?);
    }
    let (base, digits, exponent) = parts(&text)?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let radix = f64::from(base);
    let value = |digit: char| digit.to_digit(base).map(f64::from);
    let whole = whole.chars().try_fold(0.0, |sum, digit| Some(sum * radix + value(digit)?))?;
    let fraction =
        fraction.chars().try_rfold(0.0, |sum, digit| Some((sum + value(digit)?) / radix))?;
    finite((whole + fraction) * radix.powi(exponent))
}

/// The base, the digits and the exponent.
fn parts(text: &str) -> Option<(u32, &str, i32)> {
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
    Some((base, digits, exponent.get(1..).map_or(Some(0), |digits| digits.parse().ok())?))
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
