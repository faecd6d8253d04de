//! Property associations and values.

use super::prelude::*;
use super::recovery::closing_brace;
use super::reference::*;
use crate::syntax::literal;

/// An optional `{ … }`.
#[inline]
pub fn property_block(input: &mut Input) -> Parsed<PropertyBlock> {
    let start = input.position();
    let associations = input.parse(starting_with(T::OpenBrace, custom(braced_associations)))?;
    Ok(PropertyBlock { associations, span: input.span_after(start) })
}

fn braced_associations(input: &mut Input) -> Parsed<List<PropertyAssociation>> {
    let (start, is_empty) = (input.position(), input.ahead(1) == T::CloseBrace);
    let associations = input.parse(
        members(Scope::BlockAssociation, custom(association))
            .delimited_by(token(T::OpenBrace), custom(closing_brace)),
    )?;
    if is_empty {
        let span = input.span_after(start);
        input.state().tolerate(span, format_args!("this property block is empty"), "remove it");
    }
    Ok(associations)
}

pub fn association(input: &mut Input) -> Parsed<PropertyAssociation> {
    let operator = token(T::Append).to(true).or(expect(T::Assign).to(false));
    // v1 marks the values of access properties with `access`.
    let access = only_in(Dialect::V1, "`access` before a value").then(token(T::Access));
    let constant = flag(T::Constant).then_ignore(starting_with(T::Access, access));
    let applies_to = token(T::Applies)
        .then(expect(T::To))
        .ignore_then(separated(custom(contained_path), T::Comma));
    let in_binding = when(|input| input.ahead(0) == T::In && input.ahead(1) == T::Binding)
        .ignore_then(custom(in_binding));
    let start = input.position();
    let (property, append, constant, mut values, applies_to, in_binding) = input.parse(group((
        custom(property_name),
        operator,
        constant,
        custom(parenthesised_modal_values).or(separated(custom(modal_value), T::Comma)),
        starting_with(T::Applies, applies_to),
        in_binding.or_not(),
    )))?;
    if let Some((_, leading)) = values.split_last()
        && let Some(bare) = leading.iter().find(|value| value.in_modes.is_empty())
    {
        let message = "only the last of several values may lack `in modes`";
        let error = syntax_error(bare.value.span, message).with_help("write a list as `(a, b)`");
        input.state().report(error);
    }
    // v1 writes the modes last.
    if let [only] = &mut values[..]
        && only.in_modes.is_empty()
    {
        only.in_modes = in_modes(input)?;
    }
    terminator(input)?;
    let (in_binding, span) = (in_binding.unwrap_or_default(), input.span_after(start));
    Ok(PropertyAssociation { property, append, constant, values, applies_to, in_binding, span })
}

fn modal_value(input: &mut Input) -> Parsed<ModalValue> {
    input.parse(
        custom(value)
            .then(custom(in_modes))
            .map(|(value, in_modes)| ModalValue { value, in_modes }),
    )
}

fn in_binding(input: &mut Input) -> Parsed<List<ClassifierRef>> {
    let classifiers = tuple_of(custom(classifier_name));
    input.parse(token(T::In).then(token(T::Binding)).ignore_then(classifiers))
}

/// AADL 2.0's `(1 in modes (a), 2 in modes (b))`, told from a list by its first `in`.
fn parenthesised_modal_values(input: &mut Input) -> Parsed<List<ModalValue>> {
    let is_modal = |input: &mut Input| {
        let mut depth = 0;
        for distance in 0.. {
            match (input.ahead(distance), depth) {
                (T::OpenParen, _) => depth += 1,
                (T::CloseParen, 2..) => depth -= 1,
                (T::In, 1) => return true,
                (T::CloseParen | T::Semicolon | T::Assign | T::EndOfFile, _) => break,
                (_, 0) | (T::Comma, 1) => break,
                _ => {}
            }
        }
        false
    };
    input.parse(when(is_modal).ignore_then(tuple_of(custom(modal_value))))
}

pub fn value(input: &mut Input) -> Parsed<Value> {
    let start = input.position();
    let first = term(input)?;
    let kind = match input.ahead(0) {
        T::DoubleDot => ValueKind::Range(Box::new(range_from(input, first)?)),
        T::And | T::Or => return disjunction(input, first),
        _ => return Ok(first),
    };
    Ok(Value { kind, span: input.span_after(start) })
}

/// The `.. high delta step` after `low`.
pub fn range_from(input: &mut Input, low: Value) -> Parsed<Range> {
    let delta = starting_with(T::Delta, token(T::Delta).ignore_then(custom(term)).map(Some));
    let (high, delta) = input.parse(expect(T::DoubleDot).ignore_then(custom(term)).then(delta))?;
    Ok(Range { low, high, delta })
}

/// The `and` and `or` operators after `first`. Chains stay flat, so they add no depth.
fn disjunction(input: &mut Input, first: Value) -> Parsed<Value> {
    let more = token(T::And).ignore_then(custom(operand)).repeated().collect::<List<Value>>();
    let conjunction =
        custom(operand).then(more).map(|(first, rest)| chain(first, rest, ValueKind::And));
    let alternatives = token(T::Or).ignore_then(conjunction).repeated().collect();
    let (rest, alternatives) = input.parse(more.then(alternatives))?;
    Ok(chain(chain(ungrouped(first), rest, ValueKind::And), alternatives, ValueKind::Or))
}

fn chain(first: Value, mut rest: List<Value>, operator: fn(List<Value>) -> ValueKind) -> Value {
    let Some(last) = rest.last() else { return first };
    let span = Span { end: last.span.end, ..first.span };
    rest.insert(0, first);
    Value { kind: operator(rest), span }
}

fn operand(input: &mut Input) -> Parsed<Value> {
    term(input).map(ungrouped)
}

/// Under an operator, parentheses group and make no list.
fn ungrouped(value: Value) -> Value {
    match value.kind {
        ValueKind::List(mut items) if items.len() == 1 => ungrouped(items.remove(0)),
        _ => value,
    }
}

pub fn term(input: &mut Input) -> Parsed<Value> {
    let start = input.position();
    let kind = match (input.ahead(0), input.ahead(1)) {
        (T::Integer | T::Real, _) | (T::Plus | T::Minus, T::Integer | T::Real) => {
            let (number, unit) = input.parse(custom(number).then(custom(unit)))?;
            ValueKind::Number(number, unit)
        }
        (T::True | T::False, _) => {
            input.parse(token(T::False).to(false).or(flag(T::True)).map(ValueKind::Boolean))?
        }
        (T::String, _) => input.parse(token(T::String).map_with(|(), extra| {
            let span = span(extra);
            ValueKind::String(literal::string(extra.state().text(span)))
        }))?,
        (T::Name, _) => named(input)?,
        (T::Reference, _) => reference(input)?,
        (T::OpenParen | T::OpenBracket, _) => nested(input, custom(aggregate))?,
        _ => nested(input, custom(rare_term))?,
    };
    Ok(Value { kind, span: input.span_after(start) })
}

fn named(input: &mut Input) -> Parsed<ValueKind> {
    input.parse(custom(property_name).map(|name| ValueKind::Named(Box::new(name))))
}

fn reference(input: &mut Input) -> Parsed<ValueKind> {
    let path = custom(contained_path);
    if input.ahead(1) == T::OpenParen {
        input.only_in(Dialect::V2, "`reference (…)`");
        input.parse(token(T::Reference).ignore_then(in_parens(path)).map(ValueKind::Reference))
    } else {
        input.only_in(Dialect::V1, "`reference` without parentheses");
        input.parse(token(T::Reference).ignore_then(path).map(ValueKind::Reference))
    }
}

/// A list or a record. AADL 2.0 wrote records in parentheses too.
fn aggregate(input: &mut Input) -> Parsed<ValueKind> {
    let fields = custom(field).repeated().at_least(1).collect().map(ValueKind::Record);
    match (input.ahead(0), input.ahead(1), input.ahead(2)) {
        (T::OpenBracket, ..) => {
            input.parse(fields.delimited_by(token(T::OpenBracket), expect(T::CloseBracket)))
        }
        (_, T::CloseParen, _) => {
            input.advance(2);
            Ok(ValueKind::List(List::new()))
        }
        (.., T::Assign) => input.parse(in_parens(fields)),
        _ => input.parse(tuple_of(custom(value)).map(ValueKind::List)),
    }
}

fn field(input: &mut Input) -> Parsed<Field> {
    let (name, value) =
        input.parse(custom(name).then_ignore(expect(T::Assign)).then(custom(value)))?;
    if matches!(input.ahead(0), T::CloseBracket | T::CloseParen) {
        let message = format_args!("expected `;` after this field");
        input.state().tolerate(value.span, message, "end the last field with `;` too");
    } else {
        input.parse(expect(T::Semicolon))?;
    }
    Ok(Field { name, value })
}

fn rare_term(input: &mut Input) -> Parsed<ValueKind> {
    let at = input.position();
    let is_category = input.state().category(at).is_some();
    let starts_operand =
        |kind: T| kind.can_name() || matches!(kind, T::True | T::False | T::OpenParen);
    match (input.ahead(0), input.ahead(1)) {
        (T::Classifier, _) => input.parse(
            only_in(Dialect::V2, "`classifier (…)`")
                .then(token(T::Classifier))
                .ignore_then(in_parens(custom(classifier_name)))
                .map(|name| ValueKind::Classifier(Some(Box::new(name)))),
        ),
        (T::Compute, T::OpenParen) => input
            .parse(token(T::Compute).ignore_then(in_parens(custom(name))).map(ValueKind::Computed)),
        (T::Value, T::OpenParen) => input.parse(
            only_in(Dialect::V1, "`value (…)`")
                .then(token(T::Value))
                .ignore_then(in_parens(custom(named))),
        ),
        (T::Not, next) if starts_operand(next) => input
            .parse(token(T::Not).ignore_then(custom(operand)).map(Box::new).map(ValueKind::Not)),
        (T::Minus, _) => input
            .parse(token(T::Minus).ignore_then(custom(term)).map(Box::new).map(ValueKind::Negated)),
        (T::Plus, _) => input.parse(token(T::Plus).ignore_then(custom(term)).map(|term| term.kind)),
        (first, _) if first.can_name() => named(input),
        _ if is_category && !input.state().is_fresh_start(at) => input.parse(
            only_in(Dialect::V1, "a classifier value without `classifier`")
                .then(custom(category))
                .ignore_then(custom(optional_classifier))
                .map(ValueKind::Classifier),
        ),
        _ => input.fail(Expected::Phrase("a property value")),
    }
}

/// A number with an optional sign.
pub fn number(input: &mut Input) -> Parsed<Number> {
    let negative = !input.eat(T::Plus) && input.eat(T::Minus);
    let at = input.position();
    let state = input.state();
    let text = state.text(state.span(at));
    let number = match state.kind(at) {
        T::Integer => literal::integer(text),
        T::Real => literal::real(text),
        _ => return input.fail(Expected::Phrase("a number")),
    };
    let Some(number) = number else {
        return input.fail(Expected::Phrase("a number below 1e308, in a base from 2 to 16"));
    };
    input.skip();
    Ok(match number {
        Number::Integer(value) if negative => Number::Integer(-value),
        Number::Real(value) if negative => Number::Real(-value),
        positive => positive,
    })
}

/// A unit, unless the name starts the next declaration because a `;` is missing.
fn unit(input: &mut Input) -> Parsed<Option<Ident>> {
    let at = input.position();
    let state = input.state();
    let is_unit = state.kind(at).can_name() && !(state.starts_member(at) && state.starts_line(at));
    if is_unit { name(input).map(Some) } else { Ok(None) }
}
