//! Cuts a proof down to what its refutations use.
//!
//! The checker takes several times as long to store a clause as the solver does, and most clauses
//! of a slice play no part in any answer. Nothing here is trusted: with a step too few, the checker
//! confirms less.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use varisat::{Lit, Var};
use varisat_internal_proof::binary_format::{Parser, write_step};
use varisat_internal_proof::{ClauseHash, ProofStep, lit_hash};

/// Those of the initial clauses that the proof uses, and its steps that are used.
pub fn trim<'a>(
    initial: impl Iterator<Item = &'a [Lit]>,
    proof: &[u8],
) -> (Vec<&'a [Lit]>, Vec<u8>) {
    let first_names = Names::new(proof);
    let (mut names, mut bits, mut steps) = (first_names.clone(), ClauseHash::BITS, Vec::new());
    for_each_step(proof, |step| {
        let coarse = |hash: &ClauseHash| hash >> (bits - names.bits);
        steps.push(match *step {
            // Units are used without being named.
            ProofStep::AtClause { clause, propagation_hashes: used, .. } => {
                ((clause.len() > 1).then(|| names.hash(clause)), used.iter().map(coarse).collect())
            }
            ProofStep::FailedAssumptions { propagation_hashes: used, .. } => {
                (None, used.iter().map(coarse).collect())
            }
            ProofStep::UnitClauses { units } => {
                (None, units.iter().map(|it| coarse(&it.1)).collect())
            }
            _ => (None, Vec::new()),
        });
        match *step {
            ProofStep::ChangeHashBits { bits: new } => {
                bits = new.clamp(names.bits, ClauseHash::BITS)
            }
            ProofStep::SolverVarName { global, solver } => {
                names.variables.extend(solver.map(|it| (global, it)))
            }
            _ => {}
        }
    });
    let (mut needed, mut is_used) = (FxHashSet::default(), Vec::with_capacity(steps.len()));
    for (derived, used) in steps.into_iter().rev() {
        is_used.push(derived.is_none_or(|hash| needed.contains(&hash)));
        needed.extend(used.into_iter().filter(|_| is_used.last() == Some(&true)));
    }
    let mut trimmed = Vec::new();
    for_each_step(proof, |step| {
        if is_used.pop() == Some(true) && !matches!(step, ProofStep::DeleteClause { .. }) {
            write_step(&mut trimmed, step).expect("a vector takes any bytes");
        }
    });
    let is_used = |it: &&[Lit]| it.iter().all_equal() || needed.contains(&first_names.hash(it));
    (initial.filter(is_used).collect(), trimmed)
}

/// Stops at the first that cannot be read.
pub fn for_each_step(mut proof: &[u8], mut visit: impl FnMut(&ProofStep)) {
    let mut parser = Parser::default();
    while let Ok(step) = parser.parse_step(&mut proof) {
        visit(&step);
    }
}

/// A proof names a clause by the first bits of a hash of the solver's own variables.
#[derive(Clone)]
struct Names {
    variables: FxHashMap<Var, Var>,
    /// The fewest that the proof ever uses.
    bits: u32,
}

impl Names {
    /// With the first name of each variable. One that was in no clause for a while gets another.
    fn new(proof: &[u8]) -> Self {
        let (mut variables, mut fewest) = (FxHashMap::default(), ClauseHash::BITS);
        for_each_step(proof, |step| match *step {
            ProofStep::SolverVarName { global, solver: Some(solver) } => {
                variables.entry(global).or_insert(solver);
            }
            ProofStep::ChangeHashBits { bits } => fewest = bits.clamp(1, fewest),
            _ => {}
        });
        Self { variables, bits: fewest }
    }

    fn hash(&self, clause: &[Lit]) -> ClauseHash {
        let mut clause = smallvec::SmallVec::<[Lit; 8]>::from_slice(clause);
        clause.sort_unstable();
        let own = |lit: Lit| lit.map_var(|it| self.variables.get(&it).copied().unwrap_or(it));
        let hash = clause.into_iter().dedup().fold(0, |hash, lit| hash ^ lit_hash(own(lit)));
        hash >> (ClauseHash::BITS - self.bits)
    }
}
