//! Collects diagnostics, and keeps track of which declarations were needed.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::Builder;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::instance::codes::PROPERTY_OWNER;
use crate::instance::limits::Limit;
use crate::names::codes::{ABSENT_LIBRARY, MISSING_WITH, MODEL_TOO_LARGE};
use crate::names::{ClassifierId, Namespace, Problem, ScopeId};
use crate::source::Span;
use crate::syntax::ast::{Dialect, Ident};

/// How many diagnostics get a hint, each of which takes a search through all names of a kind.
const MAX_HINTS: usize = 100;

/// What one or several builds have to say. A fault is reported once however often it is met.
#[derive(Debug, Default)]
pub struct Report {
    /// Check all that is written, and not only what the analysis needs.
    pub linting: bool,
    /// The same ground will be covered again, or is not needed.
    pub(super) muted: bool,
    diagnostics: Vec<Diagnostic>,
    seen: FxHashSet<(Option<Span>, &'static str, Severity)>,
    /// How many of the diagnostics say that a limit was passed.
    pub refusals: usize,
    /// Where an unknown property has been compared with the known ones, which is slow.
    pub(super) unknown_properties: FxHashSet<Span>,
    pub classifiers: FixedBitSet,
    scopes: FixedBitSet,
    /// The property sets that were needed.
    pub sets: FxHashSet<Span>,
    /// Each use of a name and its declaration, if linting.
    pub references: Vec<(Span, Span)>,
}

impl Report {
    pub fn new(linting: bool) -> Self {
        Self { linting, ..Self::default() }
    }

    pub fn add<'n>(&mut self, problem: impl Into<Problem<'n>>) {
        let problem = problem.into();
        let Diagnostic { span, code, severity, .. } = *problem.diagnostic;
        if !self.muted && self.seen.insert((span, code.name, severity)) {
            self.refusals += usize::from(code == MODEL_TOO_LARGE);
            let hinted = self.diagnostics.len() < MAX_HINTS;
            self.diagnostics.push(if hinted { problem.explained() } else { *problem.diagnostic });
        }
    }

    /// A breach of the standard that does not affect the analysis: an error only for `lint`.
    pub fn illegal<'n>(&mut self, problem: impl Into<Problem<'n>>) {
        let problem = problem.into();
        if !problem.is_absent() {
            self.add(if self.linting { problem } else { problem.into_warning() });
        }
    }

    pub(super) fn has_warning(&self, code: &Code, span: Span) -> bool {
        self.seen.contains(&(Some(span), code.name, Severity::Warning))
    }

    pub fn refer(&mut self, usage: Span, declaration: Span) {
        if self.linting {
            self.references.push((usage, declaration));
        }
    }

    /// Notes that a classifier is needed, and says whether that is new.
    pub(super) fn need(&mut self, names: &Namespace<'_>, classifier: ClassifierId) -> bool {
        let new = !self.classifiers.contains(classifier.index());
        if new {
            self.classifiers.grow_and_insert(classifier.index());
            self.need_scope(names, names.scope(classifier));
        }
        new
    }

    pub fn need_scope(&mut self, names: &Namespace<'_>, scope: ScopeId) {
        if !self.scopes.contains(scope.index()) {
            self.scopes.grow_and_insert(scope.index());
            names.clash(scope).into_iter().for_each(|clash| self.add(clash));
            for association in &names.scopes[scope].declaration.properties {
                let name = &association.property;
                if name.set.as_ref().is_some_and(|set| set.is("Chaotic")) {
                    let message = format!("`{name}` does not apply to a package");
                    self.add(Diagnostic::error(PROPERTY_OWNER, association.span, message));
                }
            }
            let withs = names.scopes[scope].section.withs.iter();
            withs.flat_map(|with| &with.names).for_each(|name| self.check_library(names, name));
        }
    }

    /// Warns of a package or property set that is not there.
    pub fn check_library<'a>(&mut self, names: &Namespace<'a>, name: &'a Ident) {
        match names.library(name) {
            Some(declaration) => self.refer(name.span, declaration),
            None => {
                let message = format!("`{name}` is not in any of the files");
                let warning = Diagnostic::warning(ABSENT_LIBRARY, name.span, message)
                    .with_help("this does no harm while it only supplies data types and properties that are not analysed");
                self.add(Problem::from(warning).with_hint(|| names.similar_library(name)));
            }
        }
    }

    /// Checks that a package or property set that is named in `scope` has its `with`.
    pub(super) fn check_import<'a>(
        &mut self,
        names: &Namespace<'a>,
        scope: ScopeId,
        name: &'a Ident,
    ) {
        if names.scopes[scope].dialect == Dialect::V1 {
            self.check_library(names, name);
        } else if self.linting && !names.imports(scope, name) {
            if names.library(name).is_some() {
                let message = format!("`{name}` is used without `with {name};`");
                return self.add(Diagnostic::warning(MISSING_WITH, name.span, message));
            }
            let message = format!("`{name}` is in no `with` clause, and in none of the files");
            self.add(
                Problem::unknown(name.span, message).with_hint(|| names.similar_library(name)),
            );
        }
    }

    /// In the order of their places.
    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        self.diagnostics.sort();
        std::mem::take(&mut self.diagnostics)
    }
}

impl Builder<'_, '_> {
    /// Whether building may go on with `count` of something, because of what stands at `span`.
    pub(super) fn fits(&mut self, limit: Limit, count: usize, span: Span) -> bool {
        if count > limit.most && !self.stopped {
            let message = format!("here the model grows past {} {}", limit.most, limit.what);
            let diagnostic = Diagnostic::error(MODEL_TOO_LARGE, span, message)
                .with_help("look for a large array or a part that doubles at each level, or name a smaller root");
            self.report.muted = false;
            self.report.add(diagnostic);
            (self.stopped, self.report.muted) = (true, true);
        }
        !self.stopped
    }

    pub(super) fn muted<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.report.muted, true);
        let result = work(self);
        self.report.muted = before || self.stopped;
        result
    }
}
