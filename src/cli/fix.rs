//! `fix`

use std::io::{self, IsTerminal};

use clap::Args;

use super::Outcome;
use super::Status;

use super::dialogue::Dialogue;
use super::input::Comparing;
use super::output::{Format, Output};
use super::spinner::with_spinner;
use crate::project::Project;
use crate::repair::{self, Bench, Policy, Repair, Solution, State, save};
use crate::report::Report;
use crate::report::json::{self, FixOutput};
use crate::report::text::Ending;

const EXAMPLES: &str = "\
Examples:
  aadl-equiv fix models --base Car.single --variant Car.split
  aadl-equiv fix models --variant Car.split > repair.diff
  aadl-equiv fix models --write --allow-tolerances";

/// Propose annotations that make a variant equivalent
///
/// At a terminal it asks about one finding at a time. Otherwise it prints a diff with the fewest
/// annotations that it can find. The exit status is that of `check` on the files as it leaves them.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Fix {
    #[command(flatten)]
    comparing: Comparing,

    /// Change the files without asking
    #[arg(long)]
    write: bool,
    /// Also waive the findings that InOrder and Lossless cannot remove
    #[arg(long)]
    allow_tolerances: bool,
    /// Ask even if there is no terminal
    #[arg(long, conflicts_with_all = ["write", "format", "output"])]
    interactive: bool,
    /// The form of the report
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    #[command(flatten)]
    output: Output,
}

impl Fix {
    pub fn run(self) -> Outcome {
        let at_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
        let is_plain =
            matches!(self.format, Format::Human) && !self.write && !self.output.is_file();
        let policy = Policy { allow_tolerances: self.allow_tolerances, ..Policy::default() };
        let mut dialogue = (self.interactive || at_terminal && is_plain)
            .then(|| Dialogue::new(&self.output, policy));
        let (roots, options) = (self.comparing.roots(), self.comparing.options()?);
        let mut loaded = self.comparing.load();
        let mut choose = |project: &Project, bench: &Bench, start: State| -> Solution {
            match &mut dialogue {
                Some(dialogue) => dialogue.choose(project.sources(), bench, start),
                None => with_spinner("searching", || bench.search(start, policy)),
            }
        };
        let outcome = match loaded.is_complete() {
            true => repair::repair(loaded.project, &roots, &options, &mut choose),
            false => Ok(Repair::default()),
        };
        let mut repair = outcome.unwrap_or_else(|error| {
            loaded.add([*error]);
            Repair::default()
        });
        loaded.add(repair.after.diagnostics.drain(..));

        let mut wants_write = self.write;
        if let Some(dialogue) = dialogue.as_mut().filter(|_| !repair.changes.is_empty()) {
            wants_write = dialogue.confirm(loaded.project.sources(), &repair);
        }
        let mut is_written = false;
        if wants_write && !repair.changes.is_empty() {
            match save::save(loaded.project.sources(), &repair.changes) {
                Ok(()) => is_written = true,
                Err(error) => loaded.add([*error]),
            }
        }

        let report = loaded.report(&repair.after.comparisons);
        match self.format {
            Format::Json => {
                self.output
                    .write(|out| json::write(out, &FixOutput::new(report, &repair, is_written)))?;
            }
            Format::Human => {
                let ending = Ending {
                    is_written,
                    shows_diff: dialogue.is_none() && !is_written,
                    allows_tolerances: self.allow_tolerances,
                };
                self.output.page(|page| page.repair(report, &repair, ending))?;
                self.output.complain(report.sources, report.diagnostics);
            }
        }
        self.comparing.certifying.finish()?;
        Ok(Status::of(if is_written {
            report
        } else {
            Report { comparisons: &repair.before, ..report }
        }))
    }
}
