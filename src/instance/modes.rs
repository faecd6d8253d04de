//! Which elements exist in which modes.

use fixedbitset::FixedBitSet;

use super::{ConnectionId, Element, Instance, ModeId};
use crate::syntax::ast::List;

/// The modes, all of one component, in which something exists. `None` stands for always.
///
/// An empty list means never, as for a connection that exists only during a transition.
pub type InModes = Option<List<ModeId>>;

/// One current mode for each modal component.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModeSelection {
    current: FixedBitSet,
}

impl ModeSelection {
    /// Puts the owner of `mode` in that mode.
    pub fn select(&mut self, instance: &Instance, mode: ModeId) {
        for &sibling in &instance.components[instance.modes[mode].owner].modes {
            self.current.set(sibling.index(), sibling == mode);
        }
    }

    pub fn is_current(&self, mode: ModeId) -> bool {
        self.current.contains(mode.index())
    }

    pub fn admits(&self, in_modes: &InModes) -> bool {
        in_modes.as_ref().is_none_or(|modes| modes.iter().any(|&mode| self.is_current(mode)))
    }
}

impl Instance {
    /// Every component in its initial mode. This is the only selection of a model without modes.
    pub fn initial_modes(&self) -> ModeSelection {
        let mut current = FixedBitSet::with_capacity(self.modes.len());
        current.extend((0..self.modes.len()).filter(|&mode| self.modes[mode].initial));
        ModeSelection { current }
    }

    /// Whether an element and all that encloses it exist in these modes.
    pub fn is_active(&self, element: impl Into<Element>, modes: &ModeSelection) -> bool {
        self.modes.is_empty()
            || std::iter::successors(Some(element.into()), |&at| self.parent(at)).all(|at| match at
            {
                Element::Component(id) => modes.admits(&self.components[id].in_modes),
                Element::Link(id) => modes.admits(&self.links[id].in_modes),
                Element::Sequence(id) => modes.admits(&self.sequences[id].in_modes),
                Element::Flow(id) => modes.admits(&self.flows[id].in_modes),
                Element::Feature(_) | Element::Mode(_) => true,
            })
    }

    /// Whether both ends and every segment of a connection exist in these modes.
    pub fn is_connected(&self, connection: ConnectionId, modes: &ModeSelection) -> bool {
        let connection = &self.connections[connection];
        self.is_active(connection.source, modes)
            && self.is_active(connection.destination, modes)
            && connection.segments.iter().all(|&link| self.is_active(link, modes))
    }
}
