//! An execution, as the search reports it and the validator reads it.

use std::ops::Range;

use super::graph::{EventId, LegId};
use super::moment::Picos;
use crate::design::{ClockId, CoreId};

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub steps: Vec<Step>,
    pub spells: Vec<Spell>,
    /// Who runs where, for all the spells.
    pub running: Vec<(CoreId, LegId)>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub event: EventId,
    /// On the event's clock.
    pub time: Picos,
    /// How the time since the last step on that clock was spent. Where clocks share a lock,
    /// also the time that has passed on the others.
    pub spells: Range<u32>,
}

/// A stretch of time in which the same legs run.
#[derive(Clone, Debug)]
pub struct Spell {
    pub clock: ClockId,
    pub until: Picos,
    pub running: Range<u32>,
}

impl Trace {
    pub fn spells_before(&self, step: &Step) -> &[Spell] {
        &self.spells[step.spells.start as usize..step.spells.end as usize]
    }

    pub fn running_in(&self, spell: &Spell) -> &[(CoreId, LegId)] {
        &self.running[spell.running.start as usize..spell.running.end as usize]
    }
}
