//! `explain`

use clap::Args;

use super::output::Output;
use super::{Outcome, Status};
use crate::diagnostic::{Code, Diagnostic};
use crate::{analysis, design, instance, lsp, names, project, repair, syntax};

/// Every code, under the stage that reports it.
pub const CODES: &[(&str, &[&Code])] = &[
    ("Comparison", analysis::codes::ALL),
    ("Tasks and streams", design::codes::ALL),
    ("Instances and properties", instance::codes::ALL),
    ("Names", names::codes::ALL),
    ("Syntax", syntax::codes::ALL),
    ("Files and arguments", project::codes::ALL),
    ("Repair", repair::codes::ALL),
    ("Editors", lsp::codes::ALL),
];

/// Explain a kind of finding or a diagnostic, with an example and remedies
#[derive(Args)]
#[command(after_help = "Examples:\n  aadl-equiv explain stale\n  aadl-equiv explain")]
pub struct Explain {
    /// A name such as `reorder` or `unknown-name`; without one, all are listed
    code: Option<String>,
}

impl Explain {
    pub fn run(self) -> Outcome {
        let code = self.code.as_deref().map(find).transpose()?;
        Output::default().page(|page| match code {
            Some(code) => page.explanation(code),
            None => CODES.iter().for_each(|(stage, codes)| page.code_list(stage, codes)),
        })?;
        Ok(Status::Success)
    }
}

fn all() -> impl Iterator<Item = &'static Code> {
    CODES.iter().flat_map(|(_, codes)| codes.iter().copied())
}

fn find(name: &str) -> Result<&'static Code, Box<Diagnostic>> {
    all().find(|code| code.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let help = names::did_you_mean(name, all().map(|code| code.name));
        Diagnostic::error(project::codes::USAGE, None, format!("there is no code `{name}`"))
            .with_help(help.unwrap_or("`aadl-equiv explain` lists them all".into()))
            .into()
    })
}

#[test]
fn no_two_codes_have_one_name() {
    use itertools::Itertools;
    assert_eq!(all().map(|code| code.name).duplicates().collect_vec(), [""; 0]);
}
