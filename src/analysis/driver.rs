//! Compares two instance models in every combination of their modes.

use super::{Comparison, Options};
use crate::diagnostic::Diagnostic;
use crate::instance::Instance;

/// The comparison is absent exactly if a diagnostic is an error. Those of lowering are included.
pub fn compare(
    _base: &Instance,
    _variant: &Instance,
    _options: &Options,
) -> (Option<Comparison>, Vec<Diagnostic>) {
    let undecided = vec!["The designs were not compared.".to_owned()];
    (Some(Comparison { undecided, ..Comparison::default() }), Vec::new())
}
