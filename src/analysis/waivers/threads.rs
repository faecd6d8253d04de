//! How far a tolerance on connections reaches into the variant's threads.

use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Tolerance, mark_of};
use crate::analysis::gateways::Link;
use crate::design::{AnnotationId, Design, Mark, StreamKind, ThreadId};

#[derive(Default)]
pub struct TolerantThreads {
    /// The threads that have an input and only tolerant streams, with their marks.
    whole: FxHashMap<ThreadId, Vec<AnnotationId>>,
    /// The threads between which there are streams, and only tolerant ones. The lesser is first.
    pub pairs: FxHashMap<(ThreadId, ThreadId), Vec<AnnotationId>>,
}

impl TolerantThreads {
    pub fn new(design: &Design, links: &[Link], tolerance: Tolerance) -> Self {
        if design.streams.iter().all(|stream| tolerance(&stream.tolerances).is_none()) {
            return Self::default();
        }
        // A path through gateways stands in for its hops.
        let relayed = || links.iter().filter(|link| link.has_gateway());
        let hops: FxHashSet<_> = relayed().flat_map(|link| link.path.iter().copied()).collect();
        let straight = design.streams.iter_enumerated().filter(|(id, _)| !hops.contains(id));
        let straight = straight.map(|(_, stream)| {
            (stream.kind, design.threads_of(stream), tolerance(&stream.tolerances))
        });
        let relayed = relayed()
            .map(|link| (link.kind, link.threads(design), mark_of(design, link, tolerance)));

        let (mut whole, mut pairs, mut receivers) = (Vec::new(), Vec::new(), FxHashSet::default());
        for (kind, (from, to), mark) in straight.chain(relayed) {
            if from != to {
                receivers.insert(to);
                pairs.push(((from.min(to), from.max(to)), mark));
            }
            if kind != StreamKind::Parameter {
                whole.extend([(from, mark), (to, mark)]);
            }
        }
        whole.retain(|(thread, _)| receivers.contains(thread));
        Self { whole: unanimous(whole), pairs: unanimous(pairs) }
    }

    /// Empty unless the thread is tolerant as a whole.
    pub fn all_of(&self, thread: ThreadId) -> &[AnnotationId] {
        self.whole.get(&thread).map_or(&[], Vec::as_slice)
    }

    pub fn between(&self, one: ThreadId, other: ThreadId) -> &[AnnotationId] {
        self.pairs.get(&(one.min(other), one.max(other))).map_or(&[], Vec::as_slice)
    }
}

/// The keys that have a mark each time they appear.
fn unanimous<K: Eq + Hash>(marks: Vec<(K, Mark)>) -> FxHashMap<K, Vec<AnnotationId>> {
    let all = |marks: Vec<Mark>| marks.into_iter().collect::<Option<Vec<_>>>();
    let groups = marks.into_iter().into_group_map().into_iter();
    groups.filter_map(|(key, marks)| Some((key, all(marks)?))).collect()
}
