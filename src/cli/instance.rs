//! `instance`

use clap::Args;

use super::input::Rooted;
use super::output::{Format, Output};
use super::spinner::with_spinner;
use super::{Outcome, Status};
use crate::report::json::{self, InstanceOutput};

const EXAMPLES: &str = "\
Examples:
  aadl-equiv instance models --root Car.split
  aadl-equiv instance models --root Vehicle::Car.split --format json";

/// Show the instance model of one design
///
/// Lists its components and calls, its end-to-end connections, and the bindings that hold in the
/// initial modes.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Instance {
    #[command(flatten)]
    design: Rooted,
    /// The form of the report
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    #[command(flatten)]
    output: Output,
}

impl Instance {
    pub fn run(self) -> Outcome {
        let (loaded, instance) = with_spinner("instantiating", || self.design.load());
        let sources = loaded.project.sources();
        match self.format {
            Format::Json => self.output.write(|out| {
                json::write(out, &InstanceOutput::new(sources, instance, &loaded.diagnostics))
            })?,
            Format::Human => {
                self.output.page(|page| instance.into_iter().for_each(|it| page.instance(it)))?;
                self.output.complain(sources, &loaded.diagnostics);
            }
        }
        Ok(if instance.is_some() { Status::Success } else { Status::BadInput })
    }
}
