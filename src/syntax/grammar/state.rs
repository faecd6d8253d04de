//! What the rules share while they read one file: its text, and what there is to say about it.

use chumsky::input::{Checkpoint, Cursor};
use chumsky::inspector::Inspector;

use super::landmark::Scope;
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};
use crate::syntax::ast::{Dialect, Name};
use crate::syntax::dialect::Evidence;
use crate::syntax::token::{Kind, Token};
use crate::syntax::{MAX_DIAGNOSTICS, codes};

pub struct State<'t> {
    file: FileId,
    text: &'t str,
    tokens: &'t [Token],
    /// The kind of declaration that is being read.
    pub scope: Scope,
    pub package: Name,
    pub depth: u32,
    /// Whether each classifier is dropped when the next is read.
    pub is_skimming: bool,
    /// The furthest failure that is not reported yet.
    pub failure: Option<Failure>,
    /// The token at which reading went on after the last error.
    pub resumed_at: Option<usize>,
    /// The first `refined to` of the current section.
    pub refinement: Option<Span>,
    pub evidence: Evidence,
    /// Counts every error, reported or not, so that a rule can tell whether it met one.
    pub error_count: usize,
    errors: Vec<Diagnostic>,
    warnings: Warnings,
    /// Warnings that hold only if the file turns out to be v2.
    v2_warnings: Warnings,
}

#[derive(Clone, Copy)]
pub struct Failure {
    pub at: usize,
    pub expected: Expected,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expected {
    Token(Kind),
    Name,
    /// A phrase such as "a property value".
    Phrase(&'static str),
    /// The `;` that ends a declaration.
    Terminator,
    LessNesting,
}

#[derive(Default)]
struct Warnings {
    kept: Vec<Diagnostic>,
    omitted: usize,
}

impl Warnings {
    fn add(&mut self, warning: impl FnOnce() -> Diagnostic) {
        if self.kept.len() < MAX_DIAGNOSTICS {
            self.kept.push(warning());
        } else {
            self.omitted += 1;
        }
    }

    fn into_diagnostics(mut self) -> Vec<Diagnostic> {
        if let Some(last) = self.kept.last_mut().filter(|_| self.omitted > 0) {
            last.message += &format!(" ({} later warnings are left out)", self.omitted);
        }
        self.kept
    }
}

impl<'t> State<'t> {
    pub fn new(file: FileId, text: &'t str, tokens: &'t [Token]) -> Self {
        Self {
            file,
            text,
            tokens,
            scope: Scope::Package,
            package: Name::default(),
            depth: 0,
            is_skimming: false,
            failure: None,
            resumed_at: None,
            refinement: None,
            evidence: Evidence::default(),
            error_count: 0,
            errors: Vec::new(),
            warnings: Warnings::default(),
            v2_warnings: Warnings::default(),
        }
    }

    #[inline]
    pub fn kind(&self, at: usize) -> Kind {
        self.tokens.get(at).map_or(Kind::EndOfFile, |token| token.kind)
    }

    #[inline]
    pub fn span(&self, at: usize) -> Span {
        let end = self.text.len() as u32;
        let (start, end) = self.tokens.get(at).map_or((end, end), |token| (token.start, token.end));
        Span { file: self.file, start, end }
    }

    /// The span of the tokens `first..end`. If there are none, it is empty and follows the last.
    #[inline]
    pub fn span_of(&self, first: usize, end: usize) -> Span {
        let end = end.checked_sub(1).map_or(0, |last| self.span(last).end);
        Span { file: self.file, start: self.span(first).start.min(end), end }
    }

    #[inline]
    pub fn text(&self, span: Span) -> &'t str {
        &self.text[span.range()]
    }

    pub fn token_count(&self) -> usize {
        self.tokens.len()
    }

    /// Whether the token is the first on its line.
    pub fn starts_line(&self, at: usize) -> bool {
        let gap = Span { end: self.span(at).start, ..self.span_of(at, at) };
        at == 0 || at >= self.tokens.len() || self.text(gap).contains(['\n', '\r'])
    }

    pub fn has_given_up(&self) -> bool {
        self.errors.len() > MAX_DIAGNOSTICS
    }

    #[cold]
    pub fn report(&mut self, error: Diagnostic) {
        self.error_count += 1;
        if self.errors.len() < MAX_DIAGNOSTICS {
            self.errors.push(error);
        } else if !self.has_given_up() {
            let message = format!("gave up on this file after {MAX_DIAGNOSTICS} syntax errors");
            self.errors.push(Diagnostic::error(codes::LIMIT, error.span, message));
        }
    }

    /// Warns of a form that the standard forbids, but whose meaning is plain.
    #[cold]
    pub fn tolerate(&mut self, span: Span, message: std::fmt::Arguments, help: &str) {
        self.warnings.add(|| {
            Diagnostic::warning(codes::NONSTANDARD, span, message.to_string()).with_help(help)
        });
    }

    pub fn warn_in_v2(&mut self, warning: impl FnOnce() -> Diagnostic) {
        self.v2_warnings.add(warning);
    }

    pub fn finish(self) -> (Dialect, Vec<Diagnostic>) {
        let (dialect, mixture) = self.evidence.verdict();
        let mut diagnostics = self.errors;
        diagnostics.extend(self.warnings.into_diagnostics());
        diagnostics.extend(mixture);
        if dialect == Dialect::V2 {
            diagnostics.extend(self.v2_warnings.into_diagnostics());
        }
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        (dialect, diagnostics)
    }
}

impl<'t> Inspector<'t, &'t [Token]> for State<'t> {
    type Checkpoint = ();

    #[inline(always)]
    fn on_token(&mut self, _: &Token) {}
    #[inline(always)]
    fn on_save<'p>(&self, _: &Cursor<'t, 'p, &'t [Token]>) {}
    #[inline(always)]
    fn on_rewind<'p>(&mut self, _: &Checkpoint<'t, 'p, &'t [Token], ()>) {}
}
