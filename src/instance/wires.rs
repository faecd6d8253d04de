//! Declared connections, taken apart into single features, and walks along them.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::limits::CONNECTIONS;
use super::{End, FeatureId, Instance, LinkId};
use crate::ids::ids;

ids!(WireId);

/// One way from a provider to an access feature.
#[derive(Clone, Debug)]
pub struct Access {
    /// The accessed component, or the last feature on the way if it leads to none.
    pub provider: End,
    /// The features between the provider and the user, from the user's side on.
    pub through: SmallVec<[FeatureId; 4]>,
    /// From the provider to the user. The way exists in the modes in which all of them do.
    pub segments: SmallVec<[LinkId; 4]>,
}

/// What one link carries in one direction between two ends that have no members.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wire {
    pub source: End,
    pub destination: End,
    pub link: LinkId,
    /// It hands on access, and not events or data.
    pub access: bool,
    /// It runs from the link's destination to its source.
    pub reversed: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Wires {
    pub all: IndexVec<WireId, Wire>,
    leaving: Vec<SmallVec<[WireId; 2]>>,
    entering: Vec<SmallVec<[WireId; 2]>>,
    /// For a feature of a call, the same feature of the subcomponent that is called.
    pub called: FxHashMap<FeatureId, FeatureId>,
}

impl Wires {
    pub fn push(&mut self, wire: Wire) {
        let id = self.all.push(wire);
        for (end, lists) in
            [(wire.source, &mut self.leaving), (wire.destination, &mut self.entering)]
        {
            if let End::Feature(feature) = end {
                if lists.len() <= feature.index() {
                    lists.resize(feature.index() + 1, SmallVec::new());
                }
                lists[feature.index()].push(id);
            }
        }
    }

    /// Brings the wires of each link together, in the order in which they were added.
    pub fn sort(&mut self) {
        for wires in &mut self.leaving {
            wires.sort_by_key(|&id| self.all[id].link);
        }
    }

    pub fn leaving(&self, feature: FeatureId) -> &[WireId] {
        self.leaving.get(feature.index()).map_or(&[], |wires| wires)
    }

    pub fn entering(&self, feature: FeatureId) -> &[WireId] {
        self.entering.get(feature.index()).map_or(&[], |wires| wires)
    }
}

impl Instance {
    /// What an access feature of a thread, a call or any other component leads to, across every
    /// level of the hierarchy. It is empty if the feature is not connected.
    pub fn accessed(&self, feature: FeatureId) -> Vec<Access> {
        let mut found = Vec::new();
        let mut way: SmallVec<[&Wire; 8]> = SmallVec::new();
        let mut pending: Vec<_> = self.feeding(feature, None).map(|wire| (0, wire)).collect();
        while let Some((depth, wire)) = pending.pop().filter(|_| found.len() < CONNECTIONS.most) {
            way.truncate(depth);
            way.push(wire);
            let before = pending.len();
            if let End::Feature(from) = wire.source {
                let fresh = |next: &&Wire| !way.iter().any(|&seen| std::ptr::eq(seen, *next));
                let feeding = self.feeding(from, Some(wire)).filter(fresh);
                pending.extend(feeding.map(|next| (depth + 1, next)));
            }
            if pending.len() == before {
                found.push(Access {
                    provider: wire.source,
                    through: way[..depth].iter().filter_map(|it| it.source.as_feature()).collect(),
                    segments: way.iter().rev().map(|it| it.link).collect(),
                });
            }
        }
        found.reverse();
        found
    }

    /// The calls and subcomponents' features to which a feature's owner hands it on, one level down.
    pub fn handed_on(&self, feature: FeatureId) -> impl Iterator<Item = (End, LinkId)> {
        let leaving = self.wires.leaving(feature).iter().map(|&id| &self.wires.all[id]);
        leaving
            .filter(move |wire| self.is_inside(feature, wire.link))
            .map(|wire| (wire.destination, wire.link))
    }

    /// The access wires that enter a feature from the side that `onward` does not leave by.
    fn feeding(&self, feature: FeatureId, onward: Option<&Wire>) -> impl Iterator<Item = &Wire> {
        let side = onward.map(|wire| self.is_inside(feature, wire.link));
        let entering = move |feature: FeatureId| {
            let wires = self.wires.entering(feature).iter().map(|&id| &self.wires.all[id]);
            wires
                .filter(move |wire| wire.access && Some(self.is_inside(feature, wire.link)) != side)
        };
        let called = self.wires.called.get(&feature).filter(|_| entering(feature).next().is_none());
        entering(called.copied().unwrap_or(feature))
    }

    /// Whether a link touches a feature from within the feature's owner.
    pub(super) fn is_inside(&self, feature: FeatureId, link: LinkId) -> bool {
        self.features[feature].owner == self.links[link].owner
    }
}

impl End {
    pub fn as_feature(self) -> Option<FeatureId> {
        if let Self::Feature(id) = self { Some(id) } else { None }
    }
}
