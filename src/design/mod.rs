//! One design as the analysis sees it: tasks, streams and hardware, with no AADL left in it.

pub mod codes;
mod lower;
mod model;
mod time;

pub use lower::{Lowering, Modal};
pub use model::*;
pub use time::Time;
