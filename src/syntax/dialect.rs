//! Tells AADL v1 from v2 by the forms that a file uses.

use super::ast::Dialect;
use super::codes;
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// The forms seen so far that only one dialect has.
#[derive(Default)]
pub(super) struct Evidence {
    v1: Forms,
    v2: Forms,
}

#[derive(Default)]
struct Forms {
    count: usize,
    first: Option<(Span, &'static str)>,
}

impl Evidence {
    pub fn note(&mut self, dialect: Dialect, span: Span, form: &'static str) {
        let forms = match dialect {
            Dialect::V1 => &mut self.v1,
            Dialect::V2 => &mut self.v2,
        };
        forms.count += 1;
        forms.first.get_or_insert((span, form));
    }

    /// The dialect with more forms, and a warning if the other one has any.
    pub fn verdict(&self) -> (Dialect, Option<Diagnostic>) {
        let (dialect, usual, stray, versions) = if self.v1.count > self.v2.count {
            (Dialect::V1, &self.v1, &self.v2, ("v1", "v2"))
        } else {
            (Dialect::V2, &self.v2, &self.v1, ("v2", "v1"))
        };
        let warning = stray.first.zip(usual.first).map(|((span, form), usual)| {
            let (version, other) = versions;
            let message =
                format!("{form} is AADL {other}, but this file is read as AADL {version}");
            Diagnostic::warning(codes::MIXED_DIALECTS, span, message)
                .with_related(usual.0, format!("{} is AADL {version}", usual.1))
        });
        (dialect, warning)
    }
}
