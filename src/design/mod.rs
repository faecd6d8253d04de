//! One design as the analysis sees it: tasks, streams and hardware, with no AADL left in it.

mod model;
mod time;

pub use model::*;
pub use time::Time;
