//! Formulas over ticks, lowered to clauses. Only this layer knows the solver.

mod formula;
mod proof;
mod relation;
mod solver;
mod trim;

pub use formula::{Formula, Lit};
pub use relation::Relation;
pub use solver::{Answer, Model};
