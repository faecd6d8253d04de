//! What any stage has to say about its input.

use crate::source::Span;

/// Only an error stops a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// A stable name for one kind of diagnostic or finding, with the text that `explain` prints.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Code {
    /// Lower case with hyphens, such as `unknown-name`.
    pub name: &'static str,
    pub summary: &'static str,
    /// A few lines of AADL that show the point.
    pub example: &'static str,
    pub remedy: &'static str,
}

/// Declares a module's [`Code`]s and lists them in `ALL`, so that none lacks an explanation.
macro_rules! codes {
    ($($constant:ident = $name:literal {
        summary: $summary:literal, example: $example:literal, remedy: $remedy:literal $(,)?
    })*) => {
        $(pub const $constant: &$crate::diagnostic::Code = &$crate::diagnostic::Code {
            name: $name,
            summary: $summary,
            example: $example,
            remedy: $remedy,
        };)*
        pub const ALL: &[&$crate::diagnostic::Code] = &[$($constant),*];
    };
}
pub(crate) use codes;

/// A place in a model with a few words about it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

impl Label {
    #[doc(hidden)]
    pub fn new(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }
}

/// Something about the input.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Diagnostic {
    /// Absent only where no place is at fault, as for a missing file.
    pub span: Option<Span>,
    pub severity: Severity,
    pub code: &'static Code,
    pub message: String,
    pub related: Vec<Label>,
    /// What to try next.
    pub help: Option<String>,
}

impl Diagnostic {
    #[doc(hidden)]
    pub fn new(
        severity: Severity,
        code: &'static Code,
        span: impl Into<Option<Span>>,
        message: impl Into<String>,
    ) -> Self {
        // A message is one line, also if it holds a file name that is not.
        let (span, message) = (span.into(), message.into().replace('\n', " "));
        Self { span, severity, code, message, related: Vec::new(), help: None }
    }

    #[doc(hidden)]
    pub fn error(
        code: &'static Code,
        span: impl Into<Option<Span>>,
        message: impl Into<String>,
    ) -> Self {
        Self::new(Severity::Error, code, span, message)
    }

    #[doc(hidden)]
    pub fn warning(
        code: &'static Code,
        span: impl Into<Option<Span>>,
        message: impl Into<String>,
    ) -> Self {
        Self::new(Severity::Warning, code, span, message)
    }

    #[doc(hidden)]
    pub fn with_related(mut self, span: Span, text: impl Into<String>) -> Self {
        self.related.push(Label::new(span, text));
        self
    }

    #[doc(hidden)]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
