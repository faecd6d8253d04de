//! `instance`

use clap::Args;

use super::input::Paths;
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
    paths: Paths,
    /// A component implementation, as Package::Type.Impl; a unique name needs no package
    #[arg(long, value_name = "ROOT")]
    root: String,
    /// The form of the report
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    #[command(flatten)]
    output: Output,
}

impl Instance {
    pub fn run(self) -> Outcome {
        let (mut loaded, (instance, diagnostics)) = with_spinner("instantiating", || {
            let loaded = self.paths.load();
            let built = loaded.is_complete().then(|| loaded.project.instance(&self.root));
            (loaded, built.unwrap_or_default())
        });
        loaded.add(diagnostics);
        let instance = std::mem::ManuallyDrop::new(instance);
        let (sources, instance) = (loaded.project.sources(), instance.as_ref());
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
