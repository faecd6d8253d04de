//! Runs varisat, and stops it when a question takes too long.

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;

use varisat::{CnfFormula, ExtendFormula, ProofFormat, Solver};

use super::Lit;
use super::proof::{self, Record};
use crate::analysis::Options;
use crate::analysis::certify::{Certifier, Claim};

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
    meter: Meter,
    /// Empty unless answers are certified.
    record: Record,
}

impl Session {
    pub fn new(options: &Options) -> Self {
        let (mut solver, meter) = (Solver::new(), Meter::new(options));
        solver.write_proof(meter.clone(), ProofFormat::Varisat);
        Self { solver, loaded: 0, meter, record: Record::default() }
    }

    pub fn solve(&mut self, clauses: &CnfFormula, assumptions: &[Lit]) -> Answer {
        let assumptions: Vec<_> = assumptions.iter().map(|lit| lit.0).collect();
        let answer = self.search(clauses, &assumptions);
        if let Some(certifier) = &self.meter.options.certifier {
            self.record.add(clauses, &self.meter.kept.take());
            if matches!(answer, Answer::Impossible) {
                certifier.rely_on(Claim::SolverProof, 1);
                self.export(certifier, clauses, &assumptions);
                self.record.claims.push((clauses.len(), assumptions));
            }
        }
        answer
    }

    fn export(&self, certifier: &Certifier, clauses: &CnfFormula, assumptions: &[varisat::Lit]) {
        let Some(export) = &certifier.export else { return };
        let meter = Meter::new(&self.meter.options);
        match proof::export(clauses, assumptions, meter.clone()) {
            Some(problem) => export(&problem, &meter.kept.borrow()),
            None => certifier.record(Claim::SolverProof, [false]),
        }
    }

    fn search(&mut self, clauses: &CnfFormula, assumptions: &[varisat::Lit]) -> Answer {
        for clause in clauses.iter().skip(self.loaded) {
            self.meter.spent.set(0);
            self.solver.add_clause(clause);
        }
        self.meter.options.work.spend(clauses.len() - self.loaded + clauses.var_count() / 4);
        self.loaded = clauses.len();
        self.meter.spent.set(0);
        self.solver.assume(assumptions);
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

/// A proof is checked in one piece, once its solver has been asked for the last time.
impl Drop for Session {
    fn drop(&mut self) {
        if let Some(certifier) = &self.meter.options.certifier {
            // A solver that was stopped has no more to write, and its earlier answers stand.
            self.solver.close_proof().ok();
            self.record.add_steps(&self.meter.kept.take());
            certifier.confirm(Claim::SolverProof, self.record.check());
        }
    }
}

/// varisat can only be stopped by a proof writer that fails.
#[derive(Clone)]
struct Meter {
    spent: Rc<Cell<usize>>,
    /// The proof, if it is to be checked.
    kept: Rc<RefCell<Vec<u8>>>,
    options: Options,
}

impl Meter {
    fn new(options: &Options) -> Self {
        Self { spent: Rc::default(), kept: Rc::default(), options: options.clone() }
    }
}

impl io::Write for Meter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.spent.set(self.spent.get() + bytes.len());
        self.options.work.spend(bytes.len() / 2);
        if self.spent.get() > MAX_PROOF_BYTES || self.options.must_stop() {
            return Err(io::Error::other("the search was stopped"));
        }
        if self.options.certifier.is_some() {
            self.kept.borrow_mut().extend_from_slice(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::analysis::sat::trim::trim;

    /// Five pigeons do not fit into four holes, if the last is assumed to need one.
    fn pigeons() -> Record {
        let mut clauses = CnfFormula::new();
        let needs_hole = clauses.new_lit();
        let places = (0..5).map(|_| clauses.new_lit_iter(4).collect_vec()).collect_vec();
        places[..4].iter().for_each(|holes| clauses.add_clause(holes));
        for (pair, hole) in places.iter().combinations(2).cartesian_product(0..4) {
            clauses.add_clause(&[!pair[0][hole], !pair[1][hole]]);
        }
        let options = Options { certifier: Some(Certifier::default()), ..Options::default() };
        let mut session = Session::new(&options);
        assert!(matches!(session.solve(&clauses, &[Lit(needs_hole)]), Answer::Model(_)));
        clauses.add_clause(&[&places[4][..], &[!needs_hole]].concat());
        assert!(matches!(session.solve(&clauses, &[Lit(needs_hole)]), Answer::Impossible));
        std::mem::take(&mut session.record)
    }

    #[test]
    fn only_the_clauses_that_a_refutation_uses_are_checked() {
        let mut formula = crate::analysis::sat::Formula::default();
        let links = (0..100).map(|_| formula.fresh()).collect_vec();
        let mut clauses = CnfFormula::new();
        links.windows(2).for_each(|pair| clauses.add_clause(&[!pair[0].0, pair[1].0]));
        let options = Options { certifier: Some(Certifier::default()), ..Options::default() };
        let mut session = Session::new(&options);
        assert!(matches!(session.solve(&clauses, &[links[40], !links[43]]), Answer::Impossible));
        let record = std::mem::take(&mut session.record);
        assert!(trim(record.clauses.iter(), &record.proof).0.len() < 10);
        assert_eq!(record.check(), 1);
    }

    #[test]
    fn a_damaged_proof_establishes_nothing() {
        let damages: [fn(&mut Record); 5] = [
            |it| it.proof.truncate(it.proof.len() / 2),
            |it| it.claims[0].1.clear(),
            |it| it.claims[0].0 -= 1,
            |it| it.clauses = it.clauses.iter().take(it.initial).into(),
            |it| {
                let weaken = |clause: &[_]| [clause, &[varisat::Lit::from_dimacs(99)]].concat();
                it.clauses = it.clauses.iter().map(weaken).into();
            },
        ];
        assert_eq!(pigeons().check(), 1);
        for damage in damages {
            let mut record = pigeons();
            damage(&mut record);
            assert_eq!(record.check(), 0);
        }
    }
}
