//! Errors and warnings about the input.

use itertools::Itertools;

use super::{BAD, CODE, DOUBTFUL, FAINT, GOOD, PLAIN, Page, STRONG};
use crate::diagnostic::{Diagnostic, Label, Severity};
use crate::names::codes::ABSENT_LIBRARY;
use crate::report::words;
use crate::source::Sources;

/// How many diagnostics get excerpts. The rest get a line each.
const DETAILED: usize = 100;
/// How many warnings of one code stand beside a result.
const ASIDES: usize = 3;

impl Page {
    /// Diagnostics that are the point of the output, with excerpts.
    pub fn diagnostics(&mut self, sources: &Sources, diagnostics: &[&Diagnostic]) {
        let (detailed, brief) = diagnostics.split_at(diagnostics.len().min(self.limit(DETAILED)));
        for diagnostic in detailed {
            self.gap();
            self.diagnostic(sources, diagnostic);
        }
        self.gap();
        for it in brief {
            let place = it.span.map(|span| words::place(sources, span) + ": ").unwrap_or_default();
            self.line(0, &[(PLAIN, &place), (style(it), &lead(it)), (PLAIN, &it.message)]);
        }
    }

    /// Warnings and notes that go with a result, in few lines so that they do not drown it.
    pub fn asides(&mut self, sources: &Sources, diagnostics: &[&Diagnostic]) {
        if diagnostics.is_empty() {
            return;
        }
        // A library that several files lack is one matter.
        let distinct = diagnostics.iter().unique_by(|it| match it.code == ABSENT_LIBRARY {
            true => (None, it.message.to_lowercase()),
            false => (it.span, it.message.clone()),
        });
        let by_code = distinct.sorted_by_key(|it| it.code.name).collect_vec();
        self.heading(&format!("Warnings ({})", by_code.len()));
        for alike in by_code.chunk_by(|a, b| a.code.name == b.code.name) {
            let shared =
                alike.iter().map(|it| &it.help).all_equal_value().ok().and_then(Option::as_ref);
            self.list(2, alike, ASIDES, |page, it| {
                page.hanging(
                    2,
                    (style(it), &format!("{}: ", it.code.name)),
                    2,
                    (PLAIN, &it.message),
                );
                if let Some(span) = it.span {
                    page.line(4, &[(FAINT, "at "), (FAINT, &words::place(sources, span))]);
                }
                if let (None, Some(help)) = (shared, &it.help) {
                    page.item(4, (CODE, "help: "), help);
                }
            });
            shared.into_iter().for_each(|help| self.item(4, (CODE, "help: "), help));
        }
    }

    /// The last line of `lint`.
    pub fn lint_summary(&mut self, files: usize, diagnostics: &[Diagnostic]) {
        let count = |severity| diagnostics.iter().filter(|it| it.severity == severity).count();
        let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
        let errors_text =
            if errors == 0 { "No errors".into() } else { words::count(errors, "error") };
        let warnings = match warnings {
            0 => String::new(),
            _ => format!(" and {}", words::count(warnings, "warning")),
        };
        let rest = format!("{warnings} in {}.", words::count(files, "file"));
        self.gap();
        self.line(0, &[(if errors == 0 { GOOD } else { BAD }, &errors_text), (PLAIN, &rest)]);
    }

    fn diagnostic(&mut self, sources: &Sources, it: &Diagnostic) {
        self.hanging(0, (style(it), &lead(it)), 2, (STRONG, &it.message));
        let words = if it.related.is_empty() { "" } else { "here" };
        let own = it.span.map(|span| Label::new(span, words));
        self.snippets(1, sources, &own.iter().chain(&it.related).collect_vec());
        if let Some(help) = &it.help {
            self.item(2, (CODE, "help: "), help);
        }
    }
}

fn lead(it: &Diagnostic) -> String {
    format!("{}[{}]: ", words::severity(it.severity), it.code.name)
}

fn style(it: &Diagnostic) -> anstyle::Style {
    match it.severity {
        Severity::Error => BAD,
        Severity::Warning => DOUBTFUL,
        Severity::Note => CODE,
    }
}
