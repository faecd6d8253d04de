//! Finds annotations that make a variant equivalent, tells what each is needed for, and writes them.
//!
//! A [`Bench`] tries a [`Plan`] on copies of the instance models, so that no trial parses anything.
//! `edit` turns the plan that was chosen into changes of text.

mod bench;
mod edit;
mod effect;
mod plan;

pub use bench::Bench;
pub use edit::{Edit, declare_base, edited, edits};
pub use effect::{Effect, effect};
pub use plan::{Addition, Plan, Setting};
