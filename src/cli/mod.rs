//! The command line. Each command has a file of its own.

mod audit;
mod certifying;
mod check;
mod dialogue;
mod explain;
mod export;
mod fix;
mod guarantees;
mod input;
mod instance;
mod lint;
mod lsp;
mod manual;
mod output;
mod spinner;
mod watch;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::analysis::Verdict;
use crate::diagnostic::Diagnostic;
use crate::project::codes;
use crate::report::Report;
use crate::source::Sources;
use output::Output;

const AFTER_HELP: &str = "\
Examples:
  aadl-equiv check models --base Car.single --variant Car.split
  aadl-equiv check models --base-rev main --variant Car.split
  aadl-equiv explain reorder

Exit status:
  0  equivalent, or no error
  1  different; for lint, errors were found
  2  bad usage or input
  3  undecided";

/// Finds the order, freshness and fault guarantees that a changed AADL design silently loses.
#[derive(Parser)]
#[command(name = "aadl-equiv", version, after_help = AFTER_HELP, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Fix(fix::Fix),
    Audit(audit::Audit),
    Lint(lint::Lint),
    Instance(instance::Instance),
    Guarantees(guarantees::Guarantees),
    Explain(explain::Explain),
    Export(export::Export),
    Lsp(lsp::Lsp),
}

/// How a run ends. The later of two outcomes wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success,
    Undecided,
    Different,
    BadInput,
}

impl Status {
    fn of(report: Report) -> Self {
        let verdicts = report.comparisons.iter().map(|comparison| match comparison.verdict() {
            Verdict::Equivalent => Self::Success,
            Verdict::Undecided => Self::Undecided,
            Verdict::Different => Self::Different,
        });
        let is_sound = !report.diagnostics.iter().any(Diagnostic::is_error);
        verdicts.max().filter(|_| is_sound).unwrap_or(Self::BadInput)
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Success => 0,
            Status::Different => 1,
            Status::BadInput => 2,
            Status::Undecided => 3,
        })
    }
}

/// Runs one command line, which starts with the name of the program.
///
/// The process is expected to end afterwards, so large structures are not freed.
pub fn run(arguments: Vec<OsString>) -> Status {
    let outcome = match Cli::try_parse_from(&arguments).map(|cli| cli.command) {
        Ok(Command::Check(it)) if it.watch => watch::run(it.comparing.watched(), &arguments),
        Ok(Command::Check(it)) => it.run(),
        Ok(Command::Fix(it)) => it.run(),
        Ok(Command::Audit(it)) => it.run(),
        Ok(Command::Lint(it)) => it.run(),
        Ok(Command::Instance(it)) => it.run(),
        Ok(Command::Guarantees(it)) => it.run(),
        Ok(Command::Explain(it)) => it.run(),
        Ok(Command::Export(it)) => it.run(),
        Ok(Command::Lsp(it)) => it.run(),
        Err(error) => usage(&error, &arguments),
    };
    outcome.unwrap_or_else(|error| {
        Output::default().complain(&Sources::default(), &[*error]);
        Status::BadInput
    })
}

/// The status of a command, or why it could not give its answer.
type Outcome = Result<Status, Box<Diagnostic>>;

/// Prints help, the version or what is wrong with the arguments.
fn usage(error: &clap::Error, arguments: &[OsString]) -> Outcome {
    // There is nowhere left to report that this cannot be printed.
    error.print().ok();
    if !error.use_stderr() {
        return Ok(Status::Success);
    }
    let wants_json = arguments.iter().any(|it| it == "--format=json")
        || arguments.windows(2).any(|it| it == ["--format", "json"]);
    if wants_json {
        let text = error.to_string();
        let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        let diagnostics = &[Diagnostic::error(codes::USAGE, None, message)];
        let sources = &Sources::default();
        let report = Report { sources, comparisons: &[], diagnostics, base_origin: None };
        Output::default().write(|out| report.write_json(out))?;
    }
    Ok(Status::BadInput)
}
