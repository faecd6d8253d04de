//! Compares what two designs can do without faults: rates, order, age, races and deadlines.

mod outcome;

pub use outcome::*;
