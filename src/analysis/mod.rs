//! Compares two designs.

pub mod behaviour;
pub mod codes;
mod driver;
mod finding;
mod options;
mod pair;
pub mod sat;
mod timeline;

pub use driver::compare;
pub use finding::*;
pub use options::{Engine, Options};
pub use pair::{KeptPair, Pair};
pub use timeline::*;
