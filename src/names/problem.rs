//! A name that did not resolve. Whoever asked decides how much that matters.

use std::fmt::Display;

use super::codes;
use crate::diagnostic::{Diagnostic, Severity};
use crate::source::Span;

/// An error whose hint is worked out only if it is reported, since that takes a search.
pub(crate) struct Problem<'n> {
    pub diagnostic: Box<Diagnostic>,
    hint: Option<Box<dyn FnOnce() -> Option<String> + 'n>>,
}

impl<'n> Problem<'n> {
    pub fn unknown(span: Span, message: String) -> Self {
        Diagnostic::error(codes::UNKNOWN_NAME, span, message).into()
    }

    /// `what` comes from a package or property set that is not there, or only in part.
    pub fn absent(span: Span, what: impl Display, library: impl Display) -> Self {
        let message = format!("`{what}` comes from `{library}`, which is not in any of the files");
        Diagnostic::error(codes::ABSENT_LIBRARY, span, message)
            .with_help(format!("add the file or folder that declares `{library}` to the paths"))
            .into()
    }

    pub fn with_hint(self, hint: impl FnOnce() -> Option<String> + 'n) -> Self {
        Self { hint: Some(Box::new(hint)), ..self }
    }

    pub fn is_absent(&self) -> bool {
        self.diagnostic.code.name == codes::ABSENT_LIBRARY.name
    }

    pub fn into_warning(mut self) -> Self {
        self.diagnostic.severity = Severity::Warning;
        self
    }

    pub fn explained(self) -> Diagnostic {
        let help = self.hint.and_then(|hint| hint()).or(self.diagnostic.help);
        Diagnostic { help, ..*self.diagnostic }
    }
}

impl From<Diagnostic> for Problem<'_> {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostic: Box::new(diagnostic), hint: None }
    }
}

/// Names the candidate that is nearest to `wanted`, if it is near enough to be a slip.
pub(crate) fn did_you_mean(
    wanted: &str,
    candidates: impl IntoIterator<Item = impl Display>,
) -> Option<String> {
    let wanted = wanted.to_ascii_lowercase();
    let allowed = wanted.len().div_ceil(3).min(4);
    let (_, nearest) = candidates
        .into_iter()
        .map(|candidate| candidate.to_string())
        .filter(|candidate| candidate.len().abs_diff(wanted.len()) <= allowed)
        .map(|name| (strsim::osa_distance(&wanted, &name.to_ascii_lowercase()), name))
        .filter(|&(distance, _)| distance <= allowed)
        .min()?;
    Some(format!("did you mean `{nearest}`?"))
}
