//! `export`

use std::io::Write;

use clap::{Args, CommandFactory, Subcommand, ValueEnum};
use clap_complete::Shell;
use schemars::{JsonSchema, Schema, generate::SchemaSettings};

use super::output::Output;
use super::{Cli, Outcome, Status, manual};
use crate::names::CHAOTIC;
use crate::report::json::{self, AuditOutput, CheckOutput, FixOutput, InstanceOutput, LintOutput};

const EXAMPLES: &str = "\
Examples:
  aadl-equiv export property-set > Chaotic.aadl
  aadl-equiv export completions bash > ~/.local/share/bash-completion/completions/aadl-equiv
  aadl-equiv export schema check";

/// Print the Chaotic property set, shell completions, a JSON schema or a reference page
#[derive(Args)]
#[command(after_help = EXAMPLES, disable_help_subcommand = true)]
pub struct Export {
    #[command(subcommand)]
    what: What,
}

#[derive(Subcommand)]
enum What {
    /// Chaotic.aadl, so that OSATE and Ocarina can load annotated models
    PropertySet,
    /// The script that makes a shell complete commands and options
    Completions { shell: Shell },
    /// The schema of what a command prints with `--format json`
    Schema {
        #[arg(value_enum, default_value_t)]
        command: Described,
    },
    /// A reference page, as Markdown
    Manual { page: manual::Topic },
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Described {
    #[default]
    Check,
    Fix,
    Audit,
    Lint,
    Instance,
    Guarantees,
}

impl Export {
    pub fn run(self) -> Outcome {
        Output::default().write(|out| match self.what {
            What::PropertySet => out.write_all(CHAOTIC.as_bytes()),
            What::Completions { shell } => {
                // The generator panics if it cannot write, as to a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "aadl-equiv", &mut script);
                out.write_all(&script)
            }
            What::Schema { command } => {
                let schema = match command {
                    Described::Check => schema::<CheckOutput>(),
                    Described::Guarantees => schema::<json::GuaranteesOutput>(),
                    Described::Fix => schema::<FixOutput>(),
                    Described::Audit => schema::<AuditOutput>(),
                    Described::Lint => schema::<LintOutput>(),
                    Described::Instance => schema::<InstanceOutput>(),
                };
                json::write(out, &schema)
            }
            What::Manual { page } => out.write_all(manual::page(page).as_bytes()),
        })?;
        Ok(Status::Success)
    }
}

fn schema<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>()
}
