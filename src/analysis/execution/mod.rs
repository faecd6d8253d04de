//! The executions of one design, and what can happen in them.
//!
//! A design is unrolled into a [`JobGraph`] of events. The [`Oracle`] answers questions about it
//! with bounds, steered simulations and the solver, and the validator replays every execution that
//! an answer rests on.

mod adjacency;
mod bounds;
mod circle;
mod complete;
mod dag;
mod encode;
mod frames;
mod graph;
mod moment;
mod oracle;
mod pace;
mod plan;
mod precedence;
mod priority;
mod prover;
mod sample;
mod shape;
mod simulate;
mod slice;
mod steer;
mod stuck;
mod ticks;
mod trace;
mod unroll;
mod validate;
mod workload;

pub use adjacency::Adjacency;
pub use bounds::Bounds;
pub use circle::{Circles, Wait, circles, suspects};
pub use complete::{TooManyPairs, complete};
pub use dag::{BLOCK, Dag, Sweep, Walk, bits};
pub use frames::{Frame, Frames, handed_over, open_ended_delay, work};
pub use graph::*;
pub use moment::{MAX_TIME, Moment, Picos, Windows, as_time, lcm, picos};
pub use oracle::{Infeasible, Oracle, Outcome, Undecided};
pub use pace::{Drive, Pace, Paces, Rate, reader, writer};
pub use plan::Plan;
pub use sample::{Goal, Sample, Witness};
pub use stuck::{Stuck, stuck};
pub use unroll::{Unrolled, Unrolling, unroll};
