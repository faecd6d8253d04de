//! Compares two AADL designs and finds the guarantees that the second one loses.

pub mod diagnostic;
mod ids;
pub mod source;
pub mod syntax;
