//! `check`

use clap::{Args, ValueEnum};

use super::input::Comparing;
use super::output::Output;
use super::spinner::with_spinner;
use super::{Outcome, Status};
use crate::diagnostic::Diagnostic;
use crate::project::Checked;
use crate::report::Report;

const EXAMPLES: &str = "\
Examples:
  aadl-equiv check models --base Car.single --variant Car.split
  aadl-equiv check models --base Car.single --variant Car.two --variant Car.four
  aadl-equiv check models --base-rev main --variant Car.split --format sarif
  aadl-equiv check models --format html --output report.html";

/// Compare a variant with its base
///
/// Finds executions of the variant that the base forbids. With no roots it checks every pair that
/// `Chaotic::Base` declares, and failing that it lists the likely roots.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    #[command(flatten)]
    pub comparing: Comparing,

    /// Check again whenever a model file changes, until interrupted
    #[arg(long)]
    pub watch: bool,
    /// Also compare each base with its variant, so that neither may guarantee more
    #[arg(long)]
    both_ways: bool,
    /// The form of the report
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    #[default]
    /// Text for a terminal
    Human,
    /// One object, as `export schema` describes it
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// One page that works offline and prints well
    Html,
}

impl Check {
    pub fn run(self) -> Outcome {
        let options = self.comparing.options()?;
        let options = if self.format == Format::Html { options.for_html() } else { options };
        let (mut loaded, mut checked) = with_spinner("comparing", || {
            let loaded = self.comparing.load();
            let checked = match loaded.is_complete() {
                true if self.both_ways => {
                    loaded.project.check_both_ways(&self.comparing.roots(), &options)
                }
                true => loaded.project.check(&self.comparing.roots(), &options),
                false => Checked::default(),
            };
            (loaded, checked)
        });
        loaded.add(checked.diagnostics.drain(..));

        let report = loaded.report(&checked.comparisons);
        self.print(report)?;
        self.comparing.certifying.finish()?;
        let status = Status::of(report);
        std::mem::forget(checked);
        Ok(status)
    }

    fn print(&self, report: Report) -> Result<(), Box<Diagnostic>> {
        let Report { sources, comparisons, diagnostics, .. } = report;
        let (errors, warnings) =
            diagnostics.split_at(diagnostics.partition_point(Diagnostic::is_error));
        match self.format {
            Format::Json => return self.output.write(|out| report.write_json(out)),
            Format::Sarif => self.output.write(|out| report.write_sarif(out))?,
            Format::Html => self.output.write(|out| report.write_html(out))?,
            Format::Human => self.output.page(|page| {
                if !comparisons.is_empty() {
                    page.comparisons(report);
                    page.asides(sources, &warnings.iter().collect::<Vec<_>>());
                }
            })?,
        }
        self.output.complain(sources, if comparisons.is_empty() { diagnostics } else { errors });
        Ok(())
    }
}
