//! Component types, component implementations and feature group types.

use super::connection::{connection, flow};
use super::feature::*;
use super::landmark::Heading;
use super::member::{ModeMember, annex, call_sequence, mode_member, subcomponent};
use super::package::closing;
use super::prelude::*;
use super::property::association;
use super::recovery::{recovering, within};
use super::reference::{category, classifier_name, classifier_reference};

pub fn classifier(input: &mut Input) -> Parsed<Classifier> {
    let (start, errors) = (input.position(), input.state().error_count);
    let mut classifier = heading(input)?;
    let outer = std::mem::replace(&mut input.state().scope, Scope::Classifier);
    let body = body(input, &mut classifier);
    input.state().scope = outer;
    body?;
    classifier.end = closing(input, &classifier.type_name, classifier.implementation.as_ref());
    classifier.span = input.span_after(start);
    classifier.damaged = input.state().error_count > errors;
    Ok(classifier)
}

fn heading(input: &mut Input) -> Parsed<Classifier> {
    let at = input.position();
    let category = if input.state().starts_group_type(at) {
        input.parse(custom(group_words).to(None))?
    } else {
        Some(category(input)?)
    };
    let (type_name, implementation) = if category.is_some() && input.eat(T::Implementation) {
        input
            .parse(custom(name).then_ignore(expect(T::Dot)).then(custom(defining_name).map(Some)))?
    } else {
        (defining_name(input)?, None)
    };
    Ok(Classifier { category, type_name, implementation, ..Classifier::default() })
}

fn body(input: &mut Input, classifier: &mut Classifier) -> Parsed<()> {
    if input.ahead(0) == T::Extends {
        let parent = token(T::Extends).ignore_then(custom(classifier_reference).map(Box::new));
        classifier.extends = input.parse(recovering(parent))?;
    } else if input.ahead(0) == T::OpenParen && classifier.implementation.is_some() {
        classifier.bindings =
            input.parse(recovering(custom(prototype_bindings)))?.unwrap_or_default();
    }
    let mut previous = None;
    loop {
        let at = input.position();
        if let Some((heading, words)) = input.state().heading(at) {
            let span = input.state().span_of(at, at + words);
            check_place(input, classifier, heading, previous.replace(heading), span);
            input.state().refinement = None;
            section(input, classifier, heading, words)?;
            if let Some(span) = input.state().refinement
                && classifier.extends.is_none()
                && !matches!(heading, Heading::RefinesType | Heading::Flows)
            {
                let message = format_args!("`refined to` in a classifier that extends nothing");
                input.state().tolerate(span, message, "add `extends`, or remove `refined to`");
            }
        } else if input.state().starts_end(at) || input.state().leaves_classifier(at) {
            return Ok(());
        } else {
            input.parse(recovering(otherwise::<()>(match classifier.implementation {
                Some(_) => "a section such as `subcomponents`, or `end`",
                None => "a section such as `features`, or `end`",
            })))?;
        }
    }
}

fn check_place(
    input: &mut Input,
    classifier: &Classifier,
    heading: Heading,
    previous: Option<Heading>,
    span: Span,
) {
    let is_implementation = classifier.implementation.is_some();
    let is_group = classifier.category.is_none();
    let (fits, home) = match heading {
        Heading::Prototypes | Heading::Properties | Heading::Annex => (true, ""),
        Heading::Features => (!is_implementation, "a component type or a feature group type"),
        Heading::RequiresModes => (!is_implementation && !is_group, "a component type"),
        Heading::InverseOf => (is_group, "a feature group type"),
        Heading::Flows | Heading::Modes => (!is_group, "a component type or implementation"),
        _ => (is_implementation, "a component implementation"),
    };
    let state = input.state();
    if !fits {
        let words = state.text(span);
        state.report(syntax_error(span, format!("`{words}` belongs in {home}")));
    } else if previous > Some(heading) || previous == Some(heading) && heading != Heading::Annex {
        let words = state.text(span);
        let help = "the order is `prototypes`, `features`, `subcomponents`, `calls`, \
                    `connections`, `flows`, `modes`, `properties`, then annexes";
        state.tolerate(
            span,
            format_args!("the `{words}` section is repeated or out of order"),
            help,
        );
    }
}

fn section(input: &mut Input, to: &mut Classifier, heading: Heading, words: usize) -> Parsed<()> {
    let start = input.position();
    match heading {
        Heading::RefinesType => input.only_in(Dialect::V1, "`refines type`"),
        Heading::Prototypes => input.only_in(Dialect::V2, "a `prototypes` section"),
        _ => {}
    }
    match heading {
        Heading::Annex => to.annexes.extend(input.parse(recovering(custom(annex)))?),
        Heading::InverseOf => {
            let inverse = token(T::Inverse).then(token(T::Of)).ignore_then(custom(classifier_name));
            to.inverse_of = input.parse(recovering(inverse.map(Box::new)))?;
        }
        Heading::Prototypes => list(input, words, Scope::Prototype, prototype, &mut to.prototypes)?,
        // Unlike a component type, a feature group type may leave `features` empty.
        Heading::Features if to.category.is_none() && input.state().ends_list(start + 1) => {
            input.skip()
        }
        Heading::Features | Heading::RefinesType => {
            list(input, words, Scope::Feature, feature, &mut to.features)?;
        }
        Heading::InternalFeatures => {
            list(input, words, Scope::Feature, internal_feature, &mut to.features)?;
        }
        Heading::ProcessorFeatures => {
            list(input, words, Scope::Feature, processor_feature, &mut to.features)?;
        }
        Heading::Subcomponents => {
            list(input, words, Scope::Subcomponent, subcomponent, &mut to.subcomponents)?;
        }
        Heading::Calls => {
            list(input, words, Scope::CallSequence, call_sequence, &mut to.call_sequences)?
        }
        Heading::Connections => {
            list(input, words, Scope::Connection, connection, &mut to.connections)?
        }
        Heading::Flows => list(input, words, Scope::Flow, flow, &mut to.flows)?,
        Heading::Modes | Heading::RequiresModes => {
            to.requires_modes |= heading == Heading::RequiresModes;
            let mut members = List::new();
            list(input, words, Scope::Mode, mode_member, &mut members)?;
            for member in members {
                match member {
                    ModeMember::Mode(mode) => to.modes.push(mode),
                    ModeMember::Transition(transition) => to.transitions.push(transition),
                }
            }
        }
        Heading::Properties => {
            list(input, words, Scope::Association, association, &mut to.properties)?;
            to.properties_section = Some(input.span_after(start));
        }
    }
    Ok(())
}

/// A heading of so many words, then `none;` or declarations, which are added to `list`.
pub fn list<'t, O>(
    input: &mut Input<'t, '_>,
    words: usize,
    scope: Scope,
    member: fn(&mut Input<'t, '_>) -> Parsed<O>,
    list: &mut List<O>,
) -> Parsed<()> {
    let start = input.position();
    input.advance(words);
    if input.ahead(0) == T::None {
        let none = token(T::None).then(custom(terminator));
        return input.parse(within(Scope::Classifier, recovering(none)).ignored());
    }
    let mut declared = input.parse(members(scope, custom(member)))?;
    if input.position() == start + words && input.ahead(0) != T::EndOfFile {
        let span = input.span_after(start);
        let heading = input.state().text(span);
        let message = format_args!("the `{heading}` section is empty");
        input.state().tolerate(span, message, "remove it, or write `none;` in it");
    }
    if list.is_empty() {
        *list = declared;
    } else {
        list.append(&mut declared);
    }
    Ok(())
}
