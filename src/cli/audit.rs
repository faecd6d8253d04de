//! `audit`

use clap::Args;
use itertools::Itertools;

use super::Outcome;
use super::Status;

use super::input::Comparing;
use super::output::{Format, Output};
use super::spinner::with_spinner;
use crate::project::Checked;
use crate::repair::{self, EFFORT};
use crate::report::json::{self, AuditOutput};

const EXAMPLES: &str = "\
Examples:
  aadl-equiv audit models --base Car.single --variant Car.split
  aadl-equiv audit models --all --output review.txt";

/// Show what each annotation is needed for, and the obligations of the implementation
///
/// An annotation is needed if removing it alone adds a finding. The exit status is that of `check`.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Audit {
    #[command(flatten)]
    comparing: Comparing,

    /// The form of the report
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    #[command(flatten)]
    output: Output,
}

impl Audit {
    pub fn run(self) -> Outcome {
        let options = self.comparing.options()?;
        let (mut loaded, mut checked, audits) = with_spinner("auditing", || {
            let loaded = self.comparing.load();
            let checked = match loaded.is_complete() {
                true => loaded.project.check(&self.comparing.roots(), &options),
                false => Checked::default(),
            };
            let pairs = checked.designs.iter().zip(&checked.comparisons);
            let audits = pairs.map(|(pair, it)| repair::audit(pair, it, &options, EFFORT));
            let audits = audits.collect_vec();
            (loaded, checked, audits)
        });
        loaded.add(checked.diagnostics.drain(..));

        let report = loaded.report(&checked.comparisons);
        match self.format {
            Format::Json => {
                self.output.write(|out| json::write(out, &AuditOutput::new(report, &audits)))?
            }
            Format::Human => {
                self.output.page(|page| page.audits(report, &audits))?;
                self.output.complain(report.sources, report.diagnostics);
            }
        }
        self.comparing.certifying.finish()?;
        Ok(Status::of(report))
    }
}
