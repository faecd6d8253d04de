//! Relations between atoms and ticks that only grow, such as "dispatched by" or "lost by".

use std::ops::Range;

use super::{Formula, Lit, Model};

/// Once an atom is in the relation, it stays there at every later tick.
pub struct Relation {
    rows: Vec<Row>,
    truth: Lit,
}

/// Out before `first`, then as `open` says, then in.
struct Row {
    first: usize,
    open: Vec<Lit>,
}

impl Relation {
    /// One atom for each range: it is out before the range, unknown in it, and in after it.
    pub fn new(formula: &mut Formula, unknown: impl IntoIterator<Item = Range<usize>>) -> Self {
        let mut row = |ticks: Range<usize>| {
            let open: Vec<Lit> = ticks.clone().map(|_| formula.fresh()).collect();
            for pair in open.windows(2) {
                formula.implies(pair[0], pair[1]);
            }
            Row { first: ticks.start, open }
        };
        let rows = unknown.into_iter().map(&mut row).collect();
        Self { rows, truth: formula.constant(true) }
    }

    /// Whether the atom is in the relation by the end of the tick.
    pub fn at(&self, atom: usize, tick: usize) -> Lit {
        let row = &self.rows[atom];
        match tick.checked_sub(row.first) {
            None => !self.truth,
            Some(index) => row.open.get(index).copied().unwrap_or(self.truth),
        }
    }

    /// Whether the atom is in the relation when the tick begins.
    pub fn before(&self, atom: usize, tick: usize) -> Lit {
        tick.checked_sub(1).map_or(!self.truth, |previous| self.at(atom, previous))
    }

    /// The ticks at which the atom may enter.
    pub fn entries(&self, atom: usize) -> Range<usize> {
        let row = &self.rows[atom];
        row.first..row.first + row.open.len() + 1
    }

    /// The tick at which the atom enters, which may be the one just past its range.
    pub fn entry(&self, atom: usize, model: &Model) -> usize {
        let row = &self.rows[atom];
        row.first + row.open.partition_point(|&lit| !model.holds(lit))
    }
}
