//! Compares two AADL designs and finds the guarantees that the second one loses.
//!
//! A [`Project`] is made of texts, which [`read_models`] reads from files. [`Project::check`]
//! compares the [`Roots`] in it, and a [`Report`] renders what it has [`Checked`].
//!
//! ```
//! use aadl_equiv::{Kind, Options, Project, Report, Roots, SourceFile, Verdict};
//!
//! let model = "
//!     package Plant public
//!       thread Sensor end Sensor;
//!       thread Logger end Logger;
//!       process App end App;
//!       process implementation App.small subcomponents sense: thread Sensor; end App.small;
//!       process implementation App.large extends App.small
//!         subcomponents log: thread Logger;
//!       end App.large;
//!     end Plant;";
//! let project = Project::new(vec![SourceFile::new("plant.aadl", model)]);
//! let checked = project.check(&Roots::pair("App.large", "App.small"), &Options::default());
//!
//! // An error in the input leaves no comparison, and is among `checked.diagnostics`.
//! let comparison = &checked.comparisons[0];
//! assert_eq!(comparison.verdict(), Verdict::Different);
//! let finding = &comparison.findings[0];
//! assert_eq!((finding.kind, finding.tasks[0].as_str()), (Kind::Missing, "log"));
//! assert_eq!(project.sources().position(finding.given[0].span).line, 8);
//!
//! let mut json = Vec::new();
//! Report::new(&project, &checked).write_json(&mut json)?;
//! assert!(json.starts_with(b"{\n  \"format_version\": 1"));
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! Only what these pages show is the API. The hidden modules are public for the program and its
//! tests, and may change in any version.

#[doc(hidden)]
pub mod analysis;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod design;
#[doc(hidden)]
pub mod diagnostic;
mod ids;
#[doc(hidden)]
pub mod instance;
mod lsp;
#[doc(hidden)]
pub mod names;
#[doc(hidden)]
pub mod project;
mod prose;
#[doc(hidden)]
pub mod repair;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod source;
#[doc(hidden)]
pub mod syntax;

#[doc(inline)]
pub use {
    analysis::{
        Action, Comparison, Engine, Finding, Kind, Lane, Options, Proposal, ProposedValue, Remedy,
        Timeline, TimelineEvent, Verdict, Waived,
    },
    design::{Annotation, Time},
    diagnostic::{Code, Diagnostic, Label, Severity},
    project::disk::read as read_models,
    project::{Checked, Project, Roots},
    report::Report,
    source::{FileId, Position, SourceFile, Sources, Span},
};
