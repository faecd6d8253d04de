//! Has varisat's checker confirm the solver's answers, and exports them for other checkers.

use std::io::Write;

use itertools::Itertools;
use varisat::checker::{Checker, ProofTranscriptProcessor, ProofTranscriptStep};
use varisat::{CnfFormula, ExtendFormula, Lit, ProofFormat, Solver};
use varisat_internal_proof::ProofStep;
use varisat_internal_proof::binary_format::write_step;

use super::trim::{for_each_step, trim};

/// All that one solver was given and has said.
#[derive(Default)]
pub struct Record {
    pub clauses: CnfFormula,
    /// How many of the clauses were there before the first search. The proof states the others.
    pub initial: usize,
    pub proof: Vec<u8>,
    /// That so many of the clauses have no model under these assumptions.
    pub claims: Vec<(usize, Vec<Lit>)>,
}

impl Record {
    /// Takes the formula as it has grown, and the steps of one more search.
    pub fn add(&mut self, clauses: &CnfFormula, steps: &[u8]) {
        if self.initial == 0 {
            self.initial = clauses.len();
        }
        clauses.iter().skip(self.clauses.len()).for_each(|clause| self.clauses.add_clause(clause));
        self.add_steps(steps);
    }

    /// Models are left out: executions are replayed elsewhere, and each would cost a pass over
    /// all the clauses.
    pub fn add_steps(&mut self, steps: &[u8]) {
        for_each_step(steps, |step| {
            if !matches!(step, ProofStep::Model { .. }) {
                write_step(&mut self.proof, step).expect("a vector takes any bytes");
            }
        });
    }

    /// How many of the claims the proof establishes. A faulty step voids all behind it.
    pub fn check(&self) -> usize {
        if self.claims.is_empty() {
            return 0;
        }
        let mut reader =
            Reader { clauses: self.clauses.iter().collect(), used: 0, refuted: Vec::new() };
        let (initial, proof) = trim(self.clauses.iter().take(self.initial), &self.proof);
        let mut checker = Checker::new();
        checker.add_transcript(&mut reader);
        // The transcript holds only steps that were checked, whatever happens after them.
        if initial.into_iter().all(|clause| checker.add_clause(clause).is_ok()) {
            checker.check_proof(&proof[..]).ok();
        }
        drop(checker);
        let mut refuted = &reader.refuted[..];
        let is_established = |(loaded, assumed): &&(usize, Vec<Lit>)| {
            let fits = |(used, core): &(usize, Vec<Lit>)| {
                used <= loaded && core.iter().all(|lit| assumed.contains(lit))
            };
            refuted.iter().position(fits).map(|at| refuted = &refuted[at..]).is_some()
        };
        self.claims.iter().filter(is_established).count()
    }
}

/// Makes sure that the proof is about these clauses, and notes what it refutes.
struct Reader<'a> {
    clauses: Vec<&'a [Lit]>,
    used: usize,
    refuted: Vec<(usize, Vec<Lit>)>,
}

impl ProofTranscriptProcessor for Reader<'_> {
    fn process_step(&mut self, step: &ProofTranscriptStep) -> anyhow::Result<()> {
        match *step {
            ProofTranscriptStep::AddClause { clause } => {
                let sorted = clause.iter().sorted_unstable().collect_vec();
                let implies = |own: &&[Lit]| own.iter().all(|it| sorted.binary_search(&it).is_ok());
                let at = self.clauses[self.used..].iter().position(implies);
                self.used +=
                    1 + at.ok_or_else(|| anyhow::anyhow!("a clause is not the formula's"))?;
            }
            ProofTranscriptStep::FailedAssumptions { failed_core } => {
                self.refuted.push((self.used, failed_core.to_vec()));
            }
            ProofTranscriptStep::Unsat => self.refuted.push((self.used, Vec::new())),
            ProofTranscriptStep::Assume { .. } => {}
            _ => anyhow::bail!("the proof renames a variable"),
        }
        Ok(())
    }
}

/// The problem in the DIMACS format and a DRAT proof, or nothing if the solver is stopped. That
/// format has no assumptions, so they become clauses and the problem is solved afresh.
pub fn export(
    clauses: &CnfFormula,
    assumptions: &[Lit],
    proof: impl Write + 'static,
) -> Option<Vec<u8>> {
    let mut problem = CnfFormula::from(clauses.iter());
    assumptions.iter().for_each(|&lit| problem.add_clause(&[lit]));
    let mut solver = Solver::new();
    solver.write_proof(proof, ProofFormat::Drat);
    solver.add_formula(&problem);
    if !matches!(solver.solve(), Ok(false)) || solver.close_proof().is_err() {
        return None;
    }
    let mut dimacs = Vec::new();
    varisat::dimacs::write_dimacs(&mut dimacs, &problem).ok()?;
    Some(dimacs)
}
