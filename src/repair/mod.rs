//! Finds annotations that make a variant equivalent, tells what each is needed for, and writes them.
//!
//! A [`Bench`] tries a [`Plan`] on copies of the instance models, so that no trial parses anything.
//! `search` grows a plan, and `prune` and `minimum` shrink it. `session` has `edit` turn it into
//! text and checks that text. Only `save` touches the disk.

mod audit;
mod bench;
mod candidates;
mod choices;
pub mod codes;
mod edit;
mod effect;
mod minimum;
mod need;
mod plan;
mod prune;
pub mod save;
mod search;
mod session;
mod shortcuts;

pub use audit::{Audited, Reached, audit};
pub use bench::{Bench, State};
pub use choices::Choice;
pub use edit::{Edit, declare_base, edited, edits};
pub use effect::{Effect, effect};
pub use need::Need;
pub use plan::{Addition, Plan};
pub use search::{Policy, Solution};
pub use session::{Change, Repair, Repaired, repair};

/// What may be spent on trials that only refine an answer, as trials times matched tasks.
/// Unlike a clock, this gives the same result on every run.
pub const EFFORT: usize = 20_000;

/// Offers all the items at once, and then each half of what was refused.
fn bisect<T>(items: &[T], accept: &mut dyn FnMut(&[T]) -> bool) {
    if !items.is_empty() && !accept(items) && items.len() > 1 {
        let (left, right) = items.split_at(items.len() / 2);
        bisect(left, accept);
        bisect(right, accept);
    }
}
