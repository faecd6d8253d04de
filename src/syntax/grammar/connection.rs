//! Connections, and the flows along them.

use super::feature::{access, group_words, port_kind};
use super::member::{label, optional_label, warn_if_nameless};
use super::prelude::*;
use super::property::property_block;
use super::reference::{in_modes, path};
use crate::diagnostic::Diagnostic;
use crate::syntax::codes;

pub fn connection(input: &mut Input) -> Parsed<Connection> {
    let start = input.position();
    let (name, refined) = optional_label(input)?;
    let is_port_group = input.ahead(0) == T::Port && input.ahead(1) == T::Group;
    let kind = connection_kind(input, refined)?;
    // AADL 2.0 let a refinement repeat the ends.
    let has_ends = !refined || input.ahead(0).can_name() && input.ahead(1) != T::Colon;
    let ends = if has_ends { Some(ends(input, kind, is_port_group)?) } else { None };
    let (properties, in_modes) = input
        .parse(custom(property_block).then(custom(in_modes)).then_ignore(custom(terminator)))?;
    let span = input.span_after(start);
    warn_if_nameless(input, name.as_ref(), span);
    let ends = ends.filter(|_| !refined);
    Ok(Connection { name, refined, kind, ends, properties, in_modes, span })
}

fn connection_kind(input: &mut Input, refined: bool) -> Parsed<ConnectionKind> {
    match (input.ahead(0), input.ahead(1)) {
        (T::Port | T::Feature, T::Group) => {
            input.parse(custom(group_words).to(ConnectionKind::FeatureGroup))
        }
        (T::Port, _) => {
            input.only_in(Dialect::V2, "`port` without `data` or `event`");
            input.parse(token(T::Port).to(ConnectionKind::Port(None)))
        }
        (T::Event, _) | (T::Data, T::Port) => {
            input.only_in(Dialect::V1, "naming the kind of port in a connection");
            input.parse(custom(port_kind).map(|kind| ConnectionKind::Port(Some(kind))))
        }
        (T::Bus | T::Data | T::Subprogram | T::Virtual, _) => {
            input.parse(custom(access).map(|category| ConnectionKind::Access(Some(category))))
        }
        // AADL 2.0 wrote no keyword in a feature connection.
        (T::Name, T::Dot | T::Arrow | T::TwoWayArrow) if !refined => {
            let at = input.position();
            let state = input.state();
            let message = format_args!("this connection has no kind, so it is read as `feature`");
            state.tolerate(state.span(at), message, "write `port` or `feature` before its source");
            Ok(ConnectionKind::Feature)
        }
        _ => input.parse(choice((
            token(T::Parameter).to(ConnectionKind::Parameter),
            token(T::Feature).to(ConnectionKind::Feature),
            token(T::Access).to(ConnectionKind::Access(None)),
            otherwise("a kind of connection such as `port`, `parameter` or `bus access`"),
        ))),
    }
}

fn ends(input: &mut Input, kind: ConnectionKind, is_port_group: bool) -> Parsed<ConnectionEnds> {
    let is_data_port = kind == ConnectionKind::Port(Some(PortKind::Data));
    let one_way = match (is_data_port, is_port_group) {
        (true, _) => Arrow::Immediate,
        (_, true) => Arrow::Bidirectional,
        _ => Arrow::Directed,
    };
    let arrow = choice((
        token(T::Arrow).to(one_way),
        token(T::TwoWayArrow).to(Arrow::Bidirectional),
        when(move |input| is_data_port && input.eat(T::DelayedArrow)).to(Arrow::Delayed),
        otherwise(if is_data_port { "`->` or `->>`" } else { "`->` or `<->`" }),
    ));
    let arrow = arrow.map_with(|arrow, extra| (arrow, span(extra)));
    let ends = input.parse(group((custom(path), arrow, custom(path))).map(
        |(source, (arrow, arrow_span), destination)| ConnectionEnds {
            source,
            arrow,
            arrow_span,
            destination,
        },
    ))?;
    if ends.arrow == Arrow::Immediate {
        input.state().warn_in_v2(|| {
            let message = "`data port … ->` is AADL v1, where it means an immediate connection";
            Diagnostic::warning(codes::MIXED_DIALECTS, ends.arrow_span, message)
                .with_help("write `port`, and add `{Timing => Immediate;}` if you mean that")
        });
    }
    Ok(ends)
}

pub fn flow(input: &mut Input) -> Parsed<Flow> {
    let start = input.position();
    let kind = choice((
        group((token(T::End), expect(T::To), expect(T::End), expect(T::Flow)))
            .to(FlowKind::EndToEnd),
        token(T::Flow).ignore_then(choice((
            token(T::Source).to(FlowKind::Source),
            token(T::Sink).to(FlowKind::Sink),
            token(T::Path).to(FlowKind::Path),
            otherwise("`source`, `sink` or `path`"),
        ))),
        otherwise("`flow` or `end to end flow`"),
    ));
    let ((name, refined), kind) = input.parse(custom(label).then(kind))?;
    let elements = if refined { List::new() } else { flow_elements(input, kind)? };
    let (properties, in_modes) = input
        .parse(custom(property_block).then(custom(in_modes)).then_ignore(custom(terminator)))?;
    Ok(Flow { name, refined, kind, elements, properties, in_modes, span: input.span_after(start) })
}

fn flow_elements(input: &mut Input, kind: FlowKind) -> Parsed<List<Path>> {
    // v1 lets a flow repeat the arrow of a delayed connection.
    let arrow = token(T::Arrow).or(token(T::DelayedArrow));
    let elements: List<Path> =
        input.parse(custom(path).separated_by(arrow).at_least(1).collect())?;
    if elements.len() == 1 && matches!(kind, FlowKind::Path | FlowKind::EndToEnd) {
        return input.fail(Expected::Token(T::Arrow));
    }
    Ok(elements)
}
