//! Which syntax errors matter to some roots.

use super::{Files, Project, codes};
use crate::diagnostic::Diagnostic;
use crate::instance::Instantiation;
use crate::names::codes::UNKNOWN_ROOT;
use crate::source::{FileId, Span};
use crate::syntax::ast;

/// How many files with unrelated errors get a warning of their own.
const LISTED_FILES: usize = 3;

impl Files {
    /// What the parser said about the declarations that these roots need and about the `suspects`,
    /// and a few warnings that sum up the errors elsewhere.
    pub(super) fn syntax_for(
        &self,
        roots: &[&Instantiation],
        suspects: &[FileId],
    ) -> Vec<Diagnostic> {
        let mut relevant = Vec::new();
        let mut unrelated = Vec::new();
        for (tree, said) in self.trees.iter().zip(&self.diagnostics) {
            if said.is_empty() {
                continue;
            }
            let reach = Reach::new(tree, roots);
            let is_suspect = suspects.contains(&tree.id);
            let (near, mut far): (Vec<_>, Vec<_>) =
                said.iter().partition(|it| (is_suspect && it.is_error()) || reach.covers(it));
            relevant.extend(near.into_iter().cloned());
            far.retain(|it| it.is_error());
            unrelated.extend(far.first().map(|first| summary(first, far.len())));
        }
        if let more @ 1.. = unrelated.len().saturating_sub(LISTED_FILES) {
            unrelated.truncate(LISTED_FILES);
            unrelated[LISTED_FILES - 1].help = Some(format!(
                "`aadl-equiv lint` shows these errors, and those of {more} more such files"
            ));
        }
        relevant.append(&mut unrelated);
        relevant
    }

    fn damaged(&self) -> impl Iterator<Item = FileId> {
        let files = self.trees.iter().zip(&self.diagnostics);
        files.filter(|(_, said)| said.iter().any(Diagnostic::is_error)).map(|(tree, _)| tree.id)
    }

    /// Whether a syntax error lies in what this root needs.
    pub(super) fn harm(&self, root: &Instantiation) -> bool {
        self.syntax_for(&[root], &[]).iter().any(Diagnostic::is_error)
    }
}

impl Project {
    /// The damaged files that mention a root that was not found.
    pub(super) fn may_hide_roots(&self, roots: &[&str]) -> Vec<FileId> {
        let local = roots.iter().filter_map(|root| root.rsplit("::").next());
        let wanted: Vec<_> = local.map(str::to_ascii_lowercase).collect();
        let mentions = |&file: &FileId| wanted.iter().any(|name| self.mentions(file, name) > 0);
        let all = std::iter::once(&self.files).chain(&self.base_files);
        all.flat_map(Files::damaged).filter(mentions).collect()
    }

    /// The damaged files that mention `Chaotic::Base` more often than it was found in them.
    pub(super) fn may_hide_pairs(&self, declared: &[Span]) -> Vec<FileId> {
        let found = |file| declared.iter().filter(|span| span.file == file).count();
        self.files.damaged().filter(|&it| self.mentions(it, "chaotic::base") > found(it)).collect()
    }

    fn mentions(&self, file: FileId, lower_case: &str) -> usize {
        self.sources.file(file).text.to_ascii_lowercase().matches(lower_case).count()
    }
}

/// The part of one file that some roots rest on.
///
/// That includes the text around a needed declaration, such as its package's `with` clauses.
struct Reach<'a> {
    roots: &'a [&'a Instantiation],
    /// The packages, property sets and classifiers that nothing needs, in order. `None` is all.
    unneeded: Option<Vec<Span>>,
}

impl<'a> Reach<'a> {
    fn new(tree: &ast::File, roots: &'a [&'a Instantiation]) -> Self {
        let needs = |place| roots.iter().any(|root| root.needs(place));
        let mut unneeded: Vec<_> = tree.property_sets.iter().map(|set| set.span).collect();
        let mut is_needed = false;
        for package in &tree.packages {
            let classifiers = package.sections.iter().flat_map(|section| &section.classifiers);
            let (used, unused): (Vec<_>, Vec<_>) =
                classifiers.partition(|classifier| needs(classifier.name_span()));
            is_needed |= !used.is_empty();
            if used.is_empty() && package.name.is_some() {
                unneeded.push(package.span);
            } else {
                unneeded.extend(unused.iter().map(|classifier| classifier.span));
            }
        }
        unneeded.sort();
        Self { roots, unneeded: is_needed.then_some(unneeded) }
    }

    fn covers(&self, diagnostic: &Diagnostic) -> bool {
        let Some(place) = diagnostic.span else { return true };
        self.roots.iter().any(|root| root.needs(place))
            || self.unneeded.as_ref().is_some_and(|unneeded| {
                let after = unneeded.partition_point(|span| span.start <= place.start);
                unneeded[..after].last().is_none_or(|span| span.end < place.start)
            })
    }
}

/// Sends whoever misses a root to the syntax errors in the files that may hide it.
pub(super) fn blame(hiding: &[FileId], errors: &mut [Diagnostic]) {
    for error in errors.iter_mut().filter(|it| it.code == UNKNOWN_ROOT && !hiding.is_empty()) {
        error.help = Some("mend the syntax errors that follow, which may hide it".to_owned());
    }
}

fn summary(first: &Diagnostic, count: usize) -> Diagnostic {
    let message = match count {
        1 => format!("an error in text that no root needs: {}", first.message),
        _ => format!("{count} errors in text that no root needs; the first: {}", first.message),
    };
    Diagnostic::warning(codes::UNRELATED, first.span, message)
}
