//! What in a design an order rests on.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::side::Side;
use crate::analysis::execution::*;
use crate::design::{StreamId, Thread, Time};
use crate::diagnostic::Label;
use crate::source::Span;

/// Ends the search for a chain in a large design, where the two tasks are shown in its place.
const MAX_VISITED: usize = 400;
const MAX_LABELS: usize = 4;

/// The places that make one event precede another. Empty within one run, or if none is found.
pub fn of_order(side: &Side, first: EventId, second: EventId) -> Vec<Label> {
    let graph = side.graph();
    let run = |event| graph.job_of(event).map(|job| graph.jobs[job].run);
    let chain = if run(first).is_some() && run(first) == run(second) {
        Vec::new()
    } else {
        chain(&side.oracle, first, second)
    };
    let events = chain.into_iter().map(|node| graph.events.get(node).map(|_| node)).collect_vec();
    // Levels of priority and the passing of time stand between two things that the design does.
    let places =
        events.iter().positions(|event| event.is_some_and(|event| !graph.is_marker(event)));
    let ends = places.chain(events.len().checked_sub(1)).dedup().tuple_windows();
    let labels = ends.flat_map(|(from, to)| link(side, &events[from..=to]));
    labels.unique_by(|label| label.span).take(MAX_LABELS).collect()
}

/// A shortest path in the known order.
fn chain(oracle: &Oracle, first: EventId, second: EventId) -> Vec<EventId> {
    let (mut next, mut frontier) = (FxHashMap::default(), VecDeque::from([second]));
    while let Some(node) =
        frontier.pop_front().filter(|_| next.len() < MAX_VISITED && !next.contains_key(&first))
    {
        for &cause in oracle
            .causes
            .of(node)
            .iter()
            .filter(|&&cause| oracle.order.position[cause] >= oracle.order.position[first])
        {
            if let Entry::Vacant(slot) = next.entry(cause) {
                slot.insert(node);
                frontier.push_back(cause);
            }
        }
    }
    std::iter::successors(next.contains_key(&first).then_some(first), |node| {
        next.get(node).copied()
    })
    .collect()
}

/// The grounds for one piece of a chain; `None` is a level of priority.
fn link(side: &Side, piece: &[Option<EventId>]) -> Vec<Label> {
    let (design, graph) = (side.design, side.graph());
    let (Some(from), Some(to)) = (piece[0], piece[piece.len() - 1]) else { return Vec::new() };
    let thread = |event| graph.leg_of(event).map(|leg| &design.threads[graph.legs[leg].thread]);
    let (earlier, later) = (thread(from), thread(to));
    if piece.len() == 2 && graph.before.of(from).contains(&to) {
        let stream = stream_between(side, from, to).map(|stream| &design.streams[stream]);
        let text = |blocking| {
            if blocking { "the base waits for this" } else { "this dispatches it in the base" }
        };
        return stream
            .map(|stream| Label::new(stream.span(), text(stream.is_blocking())))
            .into_iter()
            .collect();
    }
    if piece.len() == 2 || piece.contains(&None) {
        let ranks = [(earlier, "this goes first on their core"), (later, "and this yields to it")];
        return ranks
            .into_iter()
            .filter_map(|(thread, text)| Some(Label::new(rank(thread?)?, text)))
            .collect();
    }
    let bounds = &side.oracle.bounds;
    let over = earlier.map(|thread| {
        let window = thread.partition.map(|partition| design.partitions[partition].schedule);
        let span = window.or([thread.execution_time, thread.deadline, thread.period]
            .into_iter()
            .flatten()
            .next()
            .map(|time| time.span));
        Label::new(
            span.unwrap_or(thread.element.span),
            format!("this job has ended by {}", as_time(bounds.latest[from].time())),
        )
    });
    let begun = later.map(|thread| {
        let span = thread
            .offset
            .filter(|offset| offset.value > Time(0))
            .or(thread.period)
            .map_or(thread.element.span, |time| time.span);
        Label::new(
            span,
            format!("this job starts at {} or later", as_time(bounds.earliest[to].time())),
        )
    });
    over.into_iter().chain(begun).collect()
}

fn rank(thread: &Thread) -> Option<Span> {
    thread
        .priority
        .map(|priority| priority.span)
        .or(thread.scheduler.policy.map(|policy| policy.span))
}

/// The stream whose arrival is the first event and lets the second happen.
pub fn stream_between(side: &Side, from: EventId, to: EventId) -> Option<StreamId> {
    let graph = side.graph();
    let body = match graph.kind(to) {
        EventKind::Dispatch(body) => body,
        _ => graph.runs[graph.jobs[graph.job_of(to)?].run].body,
    };
    let pace = &side.paces.bodies[body];
    let mut inputs = pace.waits.iter().chain(&pace.triggers).copied();
    inputs.find(|&stream| graph.messages[stream].iter().any(|message| message.arrive == from))
}
