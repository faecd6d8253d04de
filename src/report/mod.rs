//! Renders results for people and for programs. Nothing here decides anything.

mod chart;
mod diff;
pub mod dot;
mod excerpt;
mod figures;
mod group;
mod html;
pub mod json;
mod listing;
mod outline;
mod sarif;
pub mod text;
pub(crate) mod words;

use std::io::{self, Write};

pub use words::harmless;

use crate::analysis::Comparison;
use crate::diagnostic::Diagnostic;
use crate::project::{Checked, Project};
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
    /// The report of one check of a project.
    pub fn new(project: &'a Project, checked: &'a Checked) -> Self {
        let Checked { comparisons, diagnostics, .. } = checked;
        Self { sources: project.sources(), comparisons, diagnostics, base_origin: None }
    }

    /// Writes what `check --format json` prints.
    pub fn write_json(self, out: &mut impl Write) -> io::Result<()> {
        json::write(out, &json::CheckOutput::new(self))
    }

    /// Writes a SARIF 2.1.0 log.
    pub fn write_sarif(self, out: &mut impl Write) -> io::Result<()> {
        json::write(out, &sarif::Log::new(self))
    }

    /// Writes one web page. It has drawings and executions of the base only if the check had the
    /// options [`for_html`](crate::Options::for_html).
    pub fn write_html(self, out: &mut impl Write) -> io::Result<()> {
        html::write(out, self)
    }

    fn origin_of_base(self, comparison: &Comparison) -> Option<&'a str> {
        self.base_origin.filter(|_| !comparison.is_reversed)
    }
}
