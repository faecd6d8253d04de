//! `guarantees`

use std::io::Write;

use clap::{Args, ValueEnum};

use super::input::Rooted;
use super::input::Timeout;
use super::output::Output;
use super::spinner::with_spinner;
use super::{Outcome, Status};
use crate::analysis::Options;
use crate::analysis::guarantees::{self, Question, Request};
use crate::report::dot;
use crate::report::json::{self, GuaranteesOutput};

const EXAMPLES: &str = "\
Examples:
  aadl-equiv guarantees models --root Car.single
  aadl-equiv guarantees models --root Car.single --why sense,brake
  aadl-equiv guarantees models --root Car.single --format dot | dot -Tsvg > car.svg";

/// Show what one design guarantees, and why
///
/// Lists its tasks and streams, the orders from which all others follow, the age of each input,
/// what faults can stop, each job's window, each thread's worst response time, and the numbers
/// of its flows, queues and losses.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Guarantees {
    #[command(flatten)]
    design: Rooted,
    /// Only these modes, as `cruise` or `app in cruise`; may be repeated
    #[arg(long = "mode", value_name = "MODE")]
    modes: Vec<String>,
    /// Explain why A cannot be lost, or why A precedes B, and how old and late its values are there
    ///
    /// A task is named by its path or the end of it. `A#2` is its second job.
    #[arg(long, value_name = "A[,B]")]
    why: Option<Question>,
    #[command(flatten)]
    timeout: Timeout,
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
    /// One object, as `export schema guarantees` describes it
    Json,
    /// A graph for Graphviz
    Dot,
}

impl Guarantees {
    pub fn run(self) -> Outcome {
        let options = Options { deadline: self.timeout.deadline(), ..Options::default() };
        let why = self.why.as_ref().filter(|_| self.format != Format::Dot);
        let (loaded, found) = with_spinner("analysing", || {
            let (mut loaded, instance) = self.design.load();
            let request = Request { modes: &self.modes, why };
            let found = instance.map(|it| guarantees::of_instance(it, request, &options));
            let (found, diagnostics) = found.unwrap_or_default();
            loaded.add(diagnostics);

            (loaded, std::mem::ManuallyDrop::new(found))
        });
        let (sources, found) = (loaded.project.sources(), found.as_ref());
        match (self.format, found) {
            (Format::Json, _) => self.output.write(|out| {
                json::write(out, &GuaranteesOutput::new(sources, found, &loaded.diagnostics))
            })?,
            (Format::Human, Some(found)) => self.output.page(|it| it.guarantees(sources, found))?,
            (Format::Dot, Some(found)) => {
                self.output.write(|out| out.write_all(dot::graph(found).as_bytes()))?;
            }
            (_, None) => {}
        }
        if self.format != Format::Json {
            self.output.complain(sources, &loaded.diagnostics);
        }
        Ok(match found {
            Some(found) if found.is_complete() => Status::Success,
            Some(_) => Status::Undecided,
            None => Status::BadInput,
        })
    }
}
