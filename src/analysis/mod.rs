//! Compares two designs.
//!
//! The `driver` matches tasks once and runs a `round` for each combination of modes. A round
//! gathers differences from `links`, `behaviour`, `faults`, `replicas` and `quantities`, sets aside what `waivers`
//! excuse, and has `wording` explain the rest. The `ledger` joins the rounds.

pub mod behaviour;
pub mod certify;
pub mod codes;
mod contrast;
mod difference;
mod driver;
pub mod execution;
mod faults;
mod finding;
mod gateways;
pub mod guarantees;
mod ledger;
mod links;
mod matching;
mod modes;
mod names;
mod options;
mod pair;
pub mod quantities;
mod replicas;
mod round;
pub mod sat;
mod timeline;
mod waivers;
mod wording;
mod work;

pub use driver::{compare, compare_designs};
pub use finding::*;
pub use options::{Engine, Options};
pub use pair::{KeptPair, Pair};
pub use timeline::*;
pub use waivers::TOLERANCES;
pub use work::{Allowance, Work};
