//! Compares two AADL designs and finds the guarantees that the second one loses.
//!
//! [`project::Project`] takes texts and compares the designs in them, [`project::disk`] reads such
//! texts from files, and [`report`] renders the result.
//!
//! ```
//! use aadl_equiv::analysis::{Kind, Options};
//! use aadl_equiv::project::{Project, Roots};
//! use aadl_equiv::source::SourceFile;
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
//! let finding = &checked.comparisons[0].findings[0];
//! assert_eq!((finding.kind, finding.tasks[0].as_str()), (Kind::Missing, "log"));
//! ```

pub mod analysis;
pub mod cli;
pub mod design;
pub mod diagnostic;
mod ids;
pub mod instance;
pub mod lsp;
pub mod names;
pub mod project;
pub mod repair;
pub mod report;
pub mod source;
pub mod syntax;
