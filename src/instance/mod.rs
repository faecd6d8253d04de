//! From a root implementation to its instance model: components, calls, connections, flows, modes
//! and property values.

mod build;
pub mod codes;
pub mod limits;
mod lint;
mod lookup;
mod model;
mod modes;
mod property;
mod value;
mod wires;

pub use lint::{Lint, lint};
pub use lookup::{Association, Found, Origin};
pub use model::*;
pub use modes::{InModes, ModeSelection};
pub use property::Property;
pub use value::Value;
pub use wires::Access;

use self::build::{Builder, Report, Vocabulary};
use crate::diagnostic::Diagnostic;
use crate::names::{ClassifierId, Namespace};
use crate::source::Span;

/// What [`instantiate`] could build, and what it has to say.
#[derive(Debug, Default)]
pub struct Instantiation {
    /// It may lack parts, and must not be analysed, if any diagnostic is an error.
    pub instance: Instance,
    /// Only about what the root needs. They are sorted, and none is repeated.
    pub diagnostics: Vec<Diagnostic>,
    /// The declarations that the root needs, in order.
    needed: Vec<Span>,
}

impl Instantiation {
    /// Whether a place, such as that of a syntax error, is in a declaration that the root needs.
    pub fn needs(&self, place: Span) -> bool {
        let after = self.needed.partition_point(|s| (s.file, s.start) <= (place.file, place.start));
        self.needed[..after].last().is_some_and(|s| s.file == place.file && place.start <= s.end)
    }
}

/// Unfolds a root implementation.
pub fn instantiate(names: &Namespace<'_>, root: ClassifierId) -> Instantiation {
    let mut report = Report::new(false);
    let instance = Builder::new(names, &Vocabulary::new(names), &mut report).build(root);
    let classifiers = report.classifiers.ones().map(|id| names.declaration(id.into()).span);
    let mut needed: Vec<_> = classifiers.chain(report.sets.iter().copied()).collect();
    needed.sort_unstable();
    Instantiation { instance, diagnostics: report.take_diagnostics(), needed }
}
