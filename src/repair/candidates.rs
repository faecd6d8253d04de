//! Annotations that no remedy names, and that may still help.

use itertools::Itertools;

use super::{Addition, Bench, Plan};
use crate::analysis::KeptPair;
use crate::analysis::circles;
use crate::design::{Delivery, Design, Stream, StreamKind};
use crate::instance::Property;

impl Bench<'_> {
    /// `Lossless` for all hardware, and `InOrder` for each stream on the segment that reaches the
    /// fewest others. Streams that may close a circle come last.
    pub(super) fn all_claims(&self, pair: &KeptPair) -> Vec<Plan> {
        let design = &pair.variant;
        let uses = sampled(design).flat_map(|it| &it.segments).map(|it| &it.path).counts();
        let part = circles(design, |_| true);
        let leads_back = |stream: &&Stream| {
            let ends = [stream.producer, stream.consumers[0]];
            let [from, to] = ends.map(|task| part[design.thread_of(task)]);
            from == to && pair.in_base[ends[0]] >= pair.in_base[ends[1]]
        };
        let segments = sampled(design).sorted_by_key(leads_back).filter_map(|stream| {
            stream.segments.iter().map(|it| &it.path).min_by_key(|path| uses[path])
        });
        let faulty = design.hardware.iter().filter(|it| it.lossless.is_none());
        let mut claims = self.flags(Property::Lossless, faulty.map(|it| &it.element.path));
        claims.extend(self.flags(Property::InOrder, segments));
        claims
    }

    /// `InOrder` for every segment, since one that several streams share can do for them all.
    pub(super) fn all_segments(&self, design: &Design) -> Vec<Plan> {
        self.flags(
            Property::InOrder,
            sampled(design).flat_map(|it| &it.segments).map(|it| &it.path),
        )
    }

    /// For a system or process that counts as a thread, and so cannot hold a tolerance itself.
    pub(super) fn all_tolerances(&self, design: &Design) -> Vec<Plan> {
        let stands_in = |task| design.threads[design.thread_of(task)].stands_in;
        let streams =
            design.streams.iter().filter(|it| stands_in(it.producer) || stands_in(it.consumers[0]));
        let links = streams.filter_map(|it| it.segments.first()).map(|it| &it.path);
        let threads = design.threads.iter().filter(|it| it.stands_in).map(|it| &it.element.path);
        let mut tolerances = self.flags(Property::ReorderTolerant, links.clone());
        tolerances.extend(self.flags(Property::LossTolerant, links));
        tolerances.extend(self.flags(Property::FailsSeparately, threads));
        tolerances
    }

    fn flags<'p>(&self, property: Property, paths: impl Iterator<Item = &'p String>) -> Vec<Plan> {
        let holders = paths.unique().filter_map(|path| self.element(path));
        holders.filter_map(|holder| self.complete(vec![Addition::flag(property, holder)])).collect()
    }
}

fn sampled(design: &Design) -> impl Iterator<Item = &Stream> {
    design
        .streams
        .iter()
        .filter(|it| it.kind == StreamKind::Port && it.delivery == Delivery::Sampled)
        .filter(|it| design.time_too_short_for(it).is_none())
}
