//! Compares two designs.
//!
//! The `driver` matches tasks once and runs a `round` for each combination of modes. A round
//! gathers differences from `links`, `behaviour`, `faults`, `replicas` and `quantities`, sets aside
//! what `waivers` excuse, and has `wording` explain the rest. The `ledger` joins the rounds.

pub mod behaviour;
pub mod certify;
mod circles;
pub mod codes;
mod contrast;
mod crowds;
mod difference;
mod driver;
pub mod execution;
mod faults;
mod finding;
mod gateways;
mod grouping;
pub mod guarantees;
mod ledger;
mod links;
mod matching;
mod modes;
mod names;
mod options;
mod pair;
pub mod quantities;
mod remedy;
mod replicas;
mod round;
pub mod sat;
mod timeline;
mod unused;
mod waivers;
mod wording;
mod work;

pub use circles::circles;
pub use driver::{compare, compare_designs};
pub use finding::*;
pub use options::{Engine, Options};
pub use pair::{BASE, KeptPair, Pair, VARIANT};
pub use remedy::{Proposal, ProposedValue, Remedy};
pub use timeline::*;
pub use waivers::TOLERANCES;
pub use work::{Allowance, Work};
