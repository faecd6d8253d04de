//! Finds where `InOrder` can be proposed, so that all proposals together cause no deadlock.

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;

use rustc_hash::{FxHashMap, FxHashSet};

use super::flag;
use crate::analysis::Proposal;
use crate::analysis::circles;
use crate::design::{BodyId, Delivery, Design, Stream, StreamId, StreamKind, ThreadId};

/// A search for a route between two threads looks at this many streams.
const MAX_ROUTE_SEARCH: usize = 64;
/// Threads further apart than this are better joined by a connection of their own.
const MAX_ROUTE_LENGTH: usize = 4;
/// A search for a circular wait looks at this many streams, and then takes it that there is one.
const MAX_CYCLE_SEARCH: usize = 4096;

/// Knows the port streams of one design.
pub struct Blocking<'a> {
    design: &'a Design,
    outgoing: IndexVec<ThreadId, Vec<StreamId>>,
    /// In and out, with those of remote calls.
    attached: IndexVec<ThreadId, Vec<StreamId>>,
    between: FxHashMap<(ThreadId, ThreadId), Vec<StreamId>>,
    triggers: FxHashMap<BodyId, Vec<StreamId>>,
    /// The streams that an annotation on a connection reaches, by its path.
    through: FxHashMap<&'a str, Vec<StreamId>>,
    /// Only threads of one part can come to wait for each other.
    part: IndexVec<ThreadId, usize>,
    /// Whether the receiver waits for a stream, as it is or once the proposals are applied.
    awaited: IndexVec<StreamId, bool>,
    /// Whether `InOrder` was found safe on a connection.
    decided: FxHashMap<&'a str, bool>,
}

impl<'a> Blocking<'a> {
    pub fn new(design: &'a Design) -> Self {
        let mut blocking = Self {
            design,
            outgoing: index_vec![Vec::new(); design.threads.len()],
            attached: index_vec![Vec::new(); design.threads.len()],
            between: FxHashMap::default(),
            triggers: FxHashMap::default(),
            through: FxHashMap::default(),
            part: circles(design, |stream| stream.kind == StreamKind::Port),
            awaited: design.streams.iter().map(Stream::is_awaited).collect(),
            decided: FxHashMap::default(),
        };

        for (id, stream) in
            design.streams.iter_enumerated().filter(|(_, s)| s.kind != StreamKind::Parameter)
        {
            let (from, to) = blocking.ends(id);
            [from, to].into_iter().dedup().for_each(|thread| blocking.attached[thread].push(id));
            if stream.kind != StreamKind::Port {
                continue;
            }
            blocking.between.entry((from, to)).or_default().push(id);
            if stream.delivery != Delivery::Delayed {
                blocking.outgoing[from].push(id);
            }
            if stream.triggers && !stream.is_blocking() {
                blocking
                    .triggers
                    .entry(design.tasks[stream.consumers[0]].body)
                    .or_default()
                    .push(id);
            }
            for segment in stream.segments.iter().filter(|segment| !segment.path.is_empty()) {
                blocking.through.entry(&segment.path).or_default().push(id);
            }
        }

        blocking
    }

    fn ends(&self, stream: StreamId) -> (ThreadId, ThreadId) {
        self.design.threads_of(&self.design.streams[stream])
    }

    fn joining(&self, from: ThreadId, to: ThreadId) -> impl Iterator<Item = StreamId> {
        self.between.get(&(from, to)).into_iter().flatten().copied()
    }

    pub fn streams_of(&self, thread: ThreadId) -> &[StreamId] {
        &self.attached[thread]
    }

    /// In either direction.
    pub fn between(&self, one: ThreadId, other: ThreadId) -> Vec<StreamId> {
        self.joining(one, other).chain(self.joining(other, one)).collect()
    }

    pub fn waits_for(&self, receiver: ThreadId, sender: ThreadId) -> bool {
        let mut streams = self.joining(sender, receiver).map(|stream| &self.design.streams[stream]);
        streams.any(Stream::is_awaited)
    }

    pub fn plain_triggers(&self, body: BodyId) -> Vec<StreamId> {
        self.triggers.get(&body).cloned().unwrap_or_default()
    }

    /// A short way from one thread to another, over streams that are not delayed.
    pub fn route(&self, from: ThreadId, to: ThreadId) -> Option<Vec<StreamId>> {
        let mut routes = vec![(from, Vec::new())];
        let mut next = 0;
        while let Some((at, route)) = routes.get(next).cloned().filter(|_| from != to) {
            let extended = |stream| route.iter().copied().chain([stream]).collect_vec();
            let mut last = self.joining(at, to);
            if let Some(last) = last.find(|&s| self.design.streams[s].delivery != Delivery::Delayed)
            {
                return Some(extended(last));
            }
            if route.len() + 1 < MAX_ROUTE_LENGTH {
                let onward = self.outgoing[at].iter().take(MAX_ROUTE_SEARCH - routes.len());
                routes.extend(onward.map(|&stream| (self.ends(stream).1, extended(stream))));
            }
            next += 1;
        }
        None
    }

    /// `InOrder` for those of the streams that do not block yet. Absent if all do, or if it is
    /// not safe for one.
    pub fn propose(&mut self, streams: &[StreamId]) -> Option<Vec<Proposal>> {
        let design = self.design;
        let plain = streams.iter().map(|&stream| &design.streams[stream]);
        let plain = plain.filter(|stream| stream.kind == StreamKind::Port && !stream.is_blocking());
        let paths: Vec<&str> =
            plain.map(|stream| self.safe_connection(stream)).collect::<Option<_>>()?;
        (!paths.is_empty())
            .then(|| paths.into_iter().unique().map(|p| flag("InOrder", p)).collect())
    }

    /// The connection of a stream that reaches the fewest others, if it can be made blocking.
    fn safe_connection(&mut self, stream: &'a Stream) -> Option<&'a str> {
        let paths = stream.segments.iter().map(|segment| &*segment.path);
        let path =
            paths.filter(|path| !path.is_empty()).min_by_key(|path| self.through[path].len())?;
        if !self.decided.contains_key(path) {
            let safe = self.try_blocking(&self.through[path].clone());
            self.decided.insert(path, safe);
        }
        self.decided[path].then_some(path)
    }

    fn try_blocking(&mut self, streams: &[StreamId]) -> bool {
        let before =
            streams.iter().map(|&s| std::mem::replace(&mut self.awaited[s], true)).collect_vec();
        let safe = streams.iter().all(|&stream| {
            self.design.streams[stream].delivery != Delivery::Delayed
                && self.design.time_too_short_for(&self.design.streams[stream]).is_none()
                && !self.may_close_cycle(stream)
        });
        if !safe {
            streams.iter().zip(before).rev().for_each(|(&stream, was)| self.awaited[stream] = was);
        }
        safe
    }

    fn may_close_cycle(&self, stream: StreamId) -> bool {
        let (sender, receiver) = self.ends(stream);
        let (mut pending, mut seen, mut looked_at) = (vec![receiver], FxHashSet::default(), 0);
        while let Some(thread) = pending.pop() {
            if self.part[thread] != self.part[sender] || !seen.insert(thread) {
                continue;
            }
            looked_at += self.outgoing[thread].len();
            if thread == sender || looked_at > MAX_CYCLE_SEARCH {
                return true;
            }
            let awaited = self.outgoing[thread].iter().filter(|&&next| self.awaited[next]);
            pending.extend(awaited.map(|&next| self.ends(next).1));
        }
        false
    }
}
