//! Declared connections, taken apart into single features, and walks along them.

use smallvec::SmallVec;

use super::{End, FeatureId, Instance, LinkId};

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

#[derive(Debug, Default)]
pub(super) struct Wires {}

impl Instance {
    /// What an access feature of a thread, a call or any other component leads to, across every
    /// level of the hierarchy. It is empty if the feature is not connected.
    pub fn accessed(&self, _feature: FeatureId) -> Vec<Access> {
        Vec::new()
    }

    /// The calls and subcomponents' features to which a feature's owner hands it on, one level down.
    pub fn handed_on(&self, _feature: FeatureId) -> impl Iterator<Item = (End, LinkId)> {
        std::iter::empty()
    }
}
