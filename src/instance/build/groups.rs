//! Joins feature groups member by member.

use rustc_hash::FxHashMap;

use super::Builder;
use super::features::opposite;
use crate::diagnostic::Diagnostic;
use crate::instance::limits::{GROUP_DEPTH, PARTS};
use crate::instance::{End, Feature, FeatureId, LinkId, codes};
use crate::syntax::ast::FeatureKind;

/// Two ends that a link joins.
#[derive(Clone, Copy)]
pub struct Join {
    pub link: LinkId,
    pub source: End,
    pub destination: End,
    /// They are members of the groups that the link names.
    pub in_group: bool,
}

impl Builder<'_, '_> {
    pub(super) fn join(&mut self, join: Join) {
        if self.stopped {
            return;
        }
        if self.is_open(join.source) || self.is_open(join.destination) {
            return self.open_joins.push(join);
        }
        self.join_closed(join);
    }

    /// Whether an end may still take members from what it is joined to.
    fn is_open(&self, end: End) -> bool {
        end.as_feature().map(|id| &self.instance.features[id]).is_some_and(|feature| {
            matches!(feature.kind, FeatureKind::Group { .. } | FeatureKind::Abstract)
                && feature.members.is_empty()
        })
    }

    fn group(&self, end: End) -> Option<FeatureId> {
        end.as_feature().filter(|&id| !self.instance.features[id].members.is_empty())
    }

    fn join_closed(&mut self, join: Join) {
        let span = self.instance.links[join.link].span;
        for end in [join.source, join.destination] {
            if let (End::Feature(_), Some(cause)) = (end, self.missing.get(&end.into())) {
                return self
                    .report
                    .add(cause.clone().with_related(span, "this connection needs it"));
            }
        }
        match (self.group(join.source), self.group(join.destination)) {
            (None, None) => self.join_leaves(join),
            (Some(source), Some(destination)) => {
                let pairs = self.paired_members(source, destination);
                let sizes =
                    [source, destination].map(|id| self.instance.features[id].members.len());
                if pairs.len() < sizes[0].min(sizes[1]) {
                    let [from, to] =
                        [join.source, join.destination].map(|it| self.end_name(it, join.link));
                    let message =
                        format!("only {} members of `{from}` and `{to}` match", pairs.len());
                    let report =
                        if pairs.is_empty() { Diagnostic::error } else { Diagnostic::warning };
                    self.report.add(report(codes::UNMATCHED_ENDS, span, message));
                }
                for (source, destination) in pairs {
                    let (source, destination) = (End::Feature(source), End::Feature(destination));
                    self.join(Join { source, destination, in_group: true, ..join });
                }
            }
            _ => {
                let [from, to] =
                    [join.source, join.destination].map(|it| self.end_name(it, join.link));
                let message = format!("only one of `{from}` and `{to}` is a feature group");
                let diagnostic = Diagnostic::error(codes::UNMATCHED_ENDS, span, message);
                self.report.add(diagnostic.with_help("name one member of the group"));
            }
        }
    }

    /// By position if a type lists the inverses of another's members, else by name where that works.
    fn paired_members(
        &self,
        source: FeatureId,
        destination: FeatureId,
    ) -> Vec<(FeatureId, FeatureId)> {
        let features = &self.instance.features;
        let (from, to) = (&features[source].members, &features[destination].members);
        let key = |id: FeatureId| (&features[id].name, &features[id].indices[..]);
        let mirrors = |group| {
            self.group_frames
                .get(&group)
                .is_some_and(|&it| self.frames[it].layout.mirrors_by_position)
        };
        let by_position = || from.iter().copied().zip(to.iter().copied());
        let same_size = from.len() == to.len();
        if same_size
            && (mirrors(source) != mirrors(destination)
                || by_position().all(|(a, b)| key(a) == key(b)))
        {
            return by_position().collect();
        }
        let named: FxHashMap<_, _> = to.iter().map(|&id| (key(id), id)).collect();
        let by_name: Vec<_> =
            from.iter().filter_map(|&id| Some((id, *named.get(&key(id))?))).collect();
        if same_size && by_name.is_empty() { by_position().collect() } else { by_name }
    }

    /// Spreads members along the links to groups that have none, then joins what was waiting.
    pub(super) fn join_open_groups(&mut self) {
        while !self.open_joins.is_empty() {
            let joins = std::mem::take(&mut self.open_joins);
            let mut touching = FxHashMap::<End, Vec<Join>>::default();
            for &join in &joins {
                for end in [join.source, join.destination] {
                    touching.entry(end).or_default().push(join);
                }
            }
            let mut pending: Vec<_> = joins.iter().rev().copied().collect();
            while let Some(Join { link, source, destination, .. }) = pending.pop() {
                for (giver, taker) in [(source, destination), (destination, source)] {
                    if let (Some(giver), End::Feature(id)) = (self.group(giver), taker)
                        && self.is_open(taker)
                        && !self.instance.is_within(id, giver)
                        && !self.stopped
                    {
                        let inside = |feature| self.instance.is_inside(feature, link);
                        self.copy_members(giver, id, inside(giver) == inside(id));
                        pending.extend(&touching[&taker]);
                    }
                }
            }
            joins.into_iter().for_each(|join| self.join_closed(join));
        }
    }

    fn copy_members(&mut self, giver: FeatureId, taker: FeatureId, inverted: bool) {
        let features = &self.instance.features;
        let (members, span) = (features[giver].members.clone(), features[taker].span);
        let depth = self.instance.with_groups(taker).count();
        let count = features.len() + members.len();
        if !(self.fits(GROUP_DEPTH, depth, span) && self.fits(PARTS, count, span)) {
            return;
        }
        for member in members {
            let original = &self.instance.features[member];
            let copy = Feature {
                name: original.name.clone(),
                indices: original.indices.clone(),
                owner: self.instance.features[taker].owner,
                group: Some(taker),
                direction: original.direction.map(|it| if inverted { opposite(it) } else { it }),
                classifier: original.classifier.clone(),
                members: Default::default(),
                ..*original
            };
            let copy = self.instance.features.push(copy);
            self.instance.features[taker].members.push(copy);
            if let Some(sizes) = self.sizes.get(&member.into()).cloned() {
                self.sizes.insert(copy.into(), sizes);
            }
            self.copy_members(member, copy, inverted);
        }
    }
}
