//! The end-to-end streams that run through a connection.

use std::sync::Arc;

use itertools::Itertools;

use super::note::Note;
use super::{quoted, root_name};
use crate::design::{Delivery, Design, HardwareId, Lowering, Stream, TaskId};
use crate::diagnostic::Diagnostic;
use crate::instance::Instantiation;
use crate::lsp::snapshot::covers;
use crate::report::words::delivery;
use crate::source::Span;

/// How many combinations of modes are searched for a connection.
const SEARCHED_MODES: usize = 32;

/// The connection is the one that is `named` at the place, or else declared around it.
pub fn through(note: &mut Note, designs: &[Arc<Instantiation>], named: Option<Span>, place: Span) {
    let is_meant = |span| covers(span, place) || named.is_some_and(|name| covers(span, name));
    for built in designs {
        let instance = &built.instance;
        if !instance.links.iter().any(|link| is_meant(link.span))
            || built.diagnostics.iter().any(Diagnostic::is_error)
        {
            continue;
        }
        let lowering = Lowering::new(instance);
        for choice in choices(&lowering).take(SEARCHED_MODES) {
            let design = lowering.design(&choice).0;
            let streams = design.streams.iter();
            let streams = streams.filter(|it| it.segments.iter().any(|it| is_meant(it.span)));
            let lines = streams.map(|stream| describe(&design, stream)).collect_vec();
            if !lines.is_empty() {
                let modes = lowering.modal.iter().zip(choice).map(|(it, at)| &it.modes[at]);
                let modes =
                    if modes.len() == 0 { String::new() } else { format!(" in {}", quoted(modes)) };
                note.list(&format!("Streams in `{}`{modes}:", root_name(built)), lines.into_iter());
                break;
            }
        }
    }
}

/// The first modes, then those in which one component has left its first.
fn choices(lowering: &Lowering) -> impl Iterator<Item = Vec<usize>> {
    let first = vec![0; lowering.modal.len()];
    let changes = lowering.modal.iter().enumerate();
    let changes = changes.flat_map(|(at, it)| (1..it.modes.len()).map(move |mode| (at, mode)));
    std::iter::once(first.clone()).chain(changes.map(move |(at, mode)| {
        let mut choice = first.clone();
        choice[at] = mode;
        choice
    }))
}

fn describe(design: &Design, stream: &Stream) -> String {
    let task = |&id: &TaskId| &design.tasks[id].element.path;
    let segments = stream.segments.iter().map(|it| &it.path).filter(|path| !path.is_empty());
    let mut words = format!(
        "`{}` to {} through {}: ",
        task(&stream.producer),
        quoted(stream.consumers.iter().map(task)),
        Some(quoted(segments)).filter(|it| !it.is_empty()).unwrap_or("this connection".into()),
    );
    words += match stream.delivery {
        Delivery::Sampled if stream.triggers => "it triggers the receiver",
        other => delivery(other),
    };
    if !stream.remote {
        return words + ", local";
    }
    let route = |hops: &Vec<_>| match hops.is_empty() {
        true => "with no route".to_owned(),
        false => format!(
            "over {}",
            quoted(hops.iter().map(|&it: &HardwareId| &design.hardware[it].element.path))
        ),
    };
    words += &format!(", remote {}", stream.routes.iter().map(route).join(" or "));
    words.extend(stream.delay.map(|delay| format!(", within {}", delay.value)));
    words + if stream.lossy { ", lossy" } else { ", lossless" }
}
