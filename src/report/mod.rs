//! Renders results for people and for programs. Nothing here decides anything.

mod chart;
mod diff;
pub mod dot;
mod excerpt;
mod figures;
mod group;
pub mod html;
pub mod json;
mod listing;
mod outline;
pub mod sarif;
pub mod text;
pub(crate) mod words;

pub use words::harmless;

use crate::analysis::Comparison;
use crate::diagnostic::Diagnostic;
use crate::source::Sources;

/// All that a check has to say.
#[derive(Clone, Copy, Debug)]
pub struct Report<'a> {
    pub sources: &'a Sources,
    pub comparisons: &'a [Comparison],
    pub diagnostics: &'a [Diagnostic],
    /// The revision or the paths that the bases were read from, if they have files of their own.
    pub base_origin: Option<&'a str>,
}

impl<'a> Report<'a> {
    fn origin_of_base(self, comparison: &Comparison) -> Option<&'a str> {
        self.base_origin.filter(|_| !comparison.is_reversed)
    }
}
