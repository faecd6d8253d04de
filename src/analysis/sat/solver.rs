//! Runs varisat, and stops it when a question takes too long.

use std::cell::Cell;
use std::io;
use std::rc::Rc;

use varisat::{CnfFormula, ExtendFormula, ProofFormat, Solver};

use super::Lit;
use crate::analysis::Options;

/// The search for one answer ends once its proof fills this many bytes. Unlike a clock,
/// this gives the same result on every run.
const MAX_PROOF_BYTES: usize = 24 << 20;

pub enum Answer {
    Model(Model),
    Impossible,
    /// Cancelled, out of time, or past the limit on effort.
    GaveUp,
}

pub struct Model(Vec<bool>);

impl Model {
    pub fn holds(&self, lit: Lit) -> bool {
        self.0[lit.0.index()] == lit.0.is_positive()
    }
}

/// A solver that has seen the first `loaded` clauses of a formula.
pub(super) struct Session {
    solver: Solver<'static>,
    loaded: usize,
    spent: Rc<Cell<usize>>,
}

impl Session {
    pub fn new(options: &Options) -> Self {
        let (mut solver, spent) = (Solver::new(), Rc::default());
        let meter = Meter { spent: Rc::clone(&spent), options: options.clone() };
        solver.write_proof(meter, ProofFormat::Varisat);
        Self { solver, loaded: 0, spent }
    }

    pub fn solve(&mut self, clauses: &CnfFormula, assumptions: &[Lit]) -> Answer {
        for clause in clauses.iter().skip(self.loaded) {
            self.spent.set(0);
            self.solver.add_clause(clause);
        }
        self.loaded = clauses.len();
        self.spent.set(0);
        self.solver.assume(&assumptions.iter().map(|lit| lit.0).collect::<Vec<_>>());
        match self.solver.solve() {
            Ok(true) => {
                let mut values = vec![false; clauses.var_count()];
                for lit in self.solver.model().into_iter().flatten() {
                    values[lit.index()] = lit.is_positive();
                }
                Answer::Model(Model(values))
            }
            Ok(false) => Answer::Impossible,
            Err(_) => Answer::GaveUp,
        }
    }
}

/// varisat can only be stopped by a proof writer that fails.
struct Meter {
    spent: Rc<Cell<usize>>,
    options: Options,
}

impl io::Write for Meter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.spent.set(self.spent.get() + bytes.len());
        if self.spent.get() > MAX_PROOF_BYTES || self.options.must_stop() {
            return Err(io::Error::other("the search was stopped"));
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
