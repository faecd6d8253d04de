//! Compares two AADL designs and finds the guarantees that the second one loses.

pub mod analysis;
pub mod cli;
pub mod design;
pub mod diagnostic;
mod ids;
pub mod instance;
pub mod names;
pub mod project;
pub mod report;
pub mod source;
pub mod syntax;
