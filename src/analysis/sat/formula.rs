//! Clauses and shared gates, with constants folded away.

use std::ops::Not;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use varisat::{CnfFormula, ExtendFormula};

use super::solver::{Answer, Session};
use crate::analysis::Options;

/// A variable, its negation or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lit(pub(super) varisat::Lit);

impl Not for Lit {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

type Lits = SmallVec<[Lit; 4]>;

/// A growing conjunction that can be solved again and again under assumptions.
pub struct Formula {
    clauses: CnfFormula,
    truth: Lit,
    gates: FxHashMap<Lits, Lit>,
    session: Option<Session>,
}

impl Default for Formula {
    fn default() -> Self {
        let mut clauses = CnfFormula::new();
        let truth = clauses.new_lit();
        clauses.add_clause(&[truth]);
        Self { clauses, truth: Lit(truth), gates: FxHashMap::default(), session: None }
    }
}

impl Formula {
    pub fn constant(&self, value: bool) -> Lit {
        if value { self.truth } else { !self.truth }
    }

    pub fn fresh(&mut self) -> Lit {
        Lit(self.clauses.new_lit())
    }

    /// Requires one of the literals.
    pub fn clause(&mut self, any: impl IntoIterator<Item = Lit>) {
        let mut kept = SmallVec::<[varisat::Lit; 8]>::new();
        for lit in any {
            if lit == self.truth {
                return;
            }
            if lit != !self.truth {
                kept.push(lit.0);
            }
        }
        // Proof checkers expect to derive the empty clause, not to be given it.
        kept.extend(kept.is_empty().then_some(!self.truth.0));
        self.clauses.add_clause(&kept);
    }

    pub fn implies(&mut self, condition: Lit, consequence: Lit) {
        if condition != consequence {
            self.clause([!condition, consequence]);
        }
    }

    /// A literal that is true exactly if all of these are.
    pub fn and(&mut self, all: impl IntoIterator<Item = Lit>) -> Lit {
        let mut inputs: Lits = all.into_iter().filter(|&lit| lit != self.truth).collect();
        inputs.sort_unstable();
        inputs.dedup();
        if inputs.contains(&!self.truth) || inputs.windows(2).any(|pair| pair[0] == !pair[1]) {
            return !self.truth;
        }
        match inputs[..] {
            [] => return self.truth,
            [only] => return only,
            _ => {}
        }
        if let Some(&gate) = self.gates.get(&inputs) {
            return gate;
        }
        let gate = self.fresh();
        for &input in &inputs {
            self.implies(gate, input);
        }
        self.clause(inputs.iter().map(|&input| !input).chain([gate]));
        self.gates.insert(inputs, gate);
        gate
    }

    /// A literal that is true exactly if one of these is.
    pub fn or(&mut self, any: impl IntoIterator<Item = Lit>) -> Lit {
        !self.and(any.into_iter().map(Not::not))
    }

    /// Adds one input to a unary count, whose element `n` says "more than `n` so far".
    pub fn count_up(&mut self, more_than: &mut [Lit], input: Lit) {
        for n in (0..more_than.len()).rev() {
            let reached = if n == 0 { input } else { self.and([input, more_than[n - 1]]) };
            more_than[n] = self.or([more_than[n], reached]);
        }
    }

    /// A literal that is true exactly if at least `count` of these are.
    pub fn at_least(&mut self, count: usize, inputs: &[Lit]) -> Lit {
        if count == 0 || count > inputs.len() {
            return self.constant(count == 0);
        }
        // Counting the false inputs needs fewer gates when most must be true.
        let spare = inputs.len() - count;
        if spare + 1 < count {
            let negated: Vec<Lit> = inputs.iter().map(|&input| !input).collect();
            return !self.at_least(spare + 1, &negated);
        }
        let mut more_than = vec![self.constant(false); count];
        for &input in inputs {
            self.count_up(&mut more_than, input);
        }
        more_than[count - 1]
    }

    pub fn at_most(&mut self, count: usize, inputs: &[Lit]) {
        let too_many = self.at_least(count + 1, inputs);
        self.clause([!too_many]);
    }

    pub fn clause_count(&self) -> usize {
        self.clauses.len()
    }

    pub fn solve(&mut self, assumptions: &[Lit], options: &Options) -> Answer {
        let session = self.session.get_or_insert_with(|| Session::new(options));
        let answer = session.solve(&self.clauses, assumptions);
        if matches!(answer, Answer::GaveUp) {
            // An interrupted solver cannot be used again.
            self.session = None;
        }
        answer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn at_least_counts_exactly() {
        for count in 0..=6 {
            let mut formula = Formula::default();
            let inputs: Vec<Lit> = (0..5).map(|_| formula.fresh()).collect();
            let gate = formula.at_least(count, &inputs);
            for values in 0..32_usize {
                let mut assumed: Vec<Lit> = (0..5)
                    .map(|i| if values >> i & 1 == 1 { inputs[i] } else { !inputs[i] })
                    .collect();
                let expected = values.count_ones() as usize >= count;
                assumed.push(if expected { !gate } else { gate });
                assert!(matches!(formula.solve(&assumed, &Options::default()), Answer::Impossible));
                assumed.pop();
                assert!(matches!(formula.solve(&assumed, &Options::default()), Answer::Model(_)));
            }
        }
    }
}
