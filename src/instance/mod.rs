//! From a root implementation to its instance model: components, calls, connections, flows, modes
//! and property values.

pub mod codes;
mod lookup;
mod model;
mod modes;
mod property;
mod value;
mod wires;

pub use lookup::{Association, Found, Origin};
pub use model::*;
pub use modes::{InModes, ModeSelection};
pub use property::Property;
pub use value::Value;
pub use wires::Access;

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
pub fn instantiate(_names: &Namespace<'_>, _root: ClassifierId) -> Instantiation {
    Instantiation::default()
}

/// What [`lint`] found.
#[derive(Debug, Default)]
pub struct Lint {
    /// They are sorted, and none is repeated. Syntax errors are not among them.
    pub diagnostics: Vec<Diagnostic>,
    /// Each name that was resolved and the name in its declaration, in the order of the uses.
    pub references: Vec<(Span, Span)>,
}

/// Checks every declaration of a namespace.
pub fn lint(_names: &Namespace<'_>) -> Lint {
    Lint::default()
}
