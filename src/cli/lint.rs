//! `lint`

use clap::Args;

use super::input::Paths;
use super::output::{Format, Output};
use super::spinner::with_spinner;
use super::{Outcome, Status};
use crate::diagnostic::Diagnostic;
use crate::project::Project;
use crate::report::json::{self, LintOutput};

const EXAMPLES: &str = "\
Examples:
  aadl-equiv lint models
  aadl-equiv lint --syntax-only --format json one.aadl other.aadl";

/// Report errors in models
///
/// Checks syntax, names, directions, categories and properties in every declaration.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Lint {
    #[command(flatten)]
    paths: Paths,
    /// Check only the syntax, with each file standing alone
    #[arg(long)]
    syntax_only: bool,
    /// The form of the report
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    #[command(flatten)]
    output: Output,
}

impl Lint {
    pub fn run(self) -> Outcome {
        let (loaded, found) = with_spinner("checking", || {
            let loaded = self.paths.load_with(if self.syntax_only {
                Project::syntax_only
            } else {
                Project::new
            });
            let found = match self.syntax_only {
                true => loaded.project.lint_syntax(),
                false => loaded.project.lint(),
            };
            (loaded, found)
        });
        let status = match (loaded.is_complete(), found.iter().any(Diagnostic::is_error)) {
            (false, _) => Status::BadInput,
            (true, true) => Status::Different,
            (true, false) => Status::Success,
        };
        let (sources, files) = (loaded.project.sources(), loaded.file_count);
        let mut diagnostics = loaded.diagnostics;
        diagnostics.extend(found);
        match self.format {
            Format::Json => {
                self.output.write(|out| {
                    json::write(out, &LintOutput::new(sources, files, &diagnostics))
                })?;
            }
            Format::Human => self.output.page(|page| {
                // Errors come first, so that they are the ones that get excerpts.
                diagnostics.sort_by_key(|it| it.severity);
                page.diagnostics(sources, &diagnostics.iter().collect::<Vec<_>>());
                page.lint_summary(files, &diagnostics);
            })?,
        }
        Ok(status)
    }
}
