//! Checks every declaration, by building the instances that cover them all.

use itertools::Itertools;

use super::build::{Builder, Report, Vocabulary};
use crate::diagnostic::Diagnostic;
use crate::names::Namespace;
use crate::names::codes::{DAMAGED, DUPLICATE_NAME};
use crate::source::{FileId, Span};
use crate::syntax::ast::Renamed;

/// Reaching a limit takes time, so no further classifier is checked after this many have.
const MAX_REFUSALS: usize = 8;

/// What [`lint`] found.
#[derive(Debug, Default)]
pub struct Lint {
    /// They are sorted, and none is repeated. Syntax errors are not among them.
    pub diagnostics: Vec<Diagnostic>,
    /// Each name that was resolved and the name in its declaration, in the order of the uses.
    pub references: Vec<(Span, Span)>,
}

impl Lint {
    /// Where the name at an offset is declared.
    pub fn declaration_at(&self, file: FileId, offset: u32) -> Option<Span> {
        let after =
            self.references.partition_point(|(it, _)| (it.file, it.start) <= (file, offset));
        let &(usage, declaration) = self.references[..after].last()?;
        (usage.file == file && offset <= usage.end).then_some(declaration)
    }
}

/// Checks every declaration of a namespace.
pub fn lint(names: &Namespace<'_>) -> Lint {
    let vocabulary = Vocabulary::new(names);
    let mut report = Report::new(true);
    for (id, scope) in names.scopes.iter_enumerated().filter(|(_, scope)| !scope.built_in) {
        report.need_scope(names, id);
        for renames in &scope.section.renames {
            match &renames.target {
                Renamed::Package(name) | Renamed::All(name) => report.check_library(names, name),
                Renamed::Classifier(_, reference) => match names.resolve(id, reference) {
                    Ok(found) => report.refer(reference.span, names.name(found).span),
                    Err(problem) => report.illegal(problem),
                },
            }
        }
    }
    for (id, set) in names.sets.all.iter_enumerated().filter(|(_, set)| !set.built_in) {
        let withs = set.declaration.withs.iter().flat_map(|with| &with.names);
        withs.for_each(|name| report.check_library(names, name));
        names.sets.fault(id).into_iter().for_each(|fault| report.add(fault));
        for twice in set.declaration.declarations.iter().duplicates_by(|it| &it.name.name) {
            let message = format!("`{}` is declared twice in this property set", twice.name);
            report.add(Diagnostic::error(DUPLICATE_NAME, twice.name.span, message));
        }
        Builder::new(names, &vocabulary, &mut report).lint_set(id);
    }
    for id in names.classifiers() {
        let declaration = names.declaration(id);
        for reference in [&declaration.extends, &declaration.inverse_of].into_iter().flatten() {
            if let Ok(found) = names.resolve(names.scope(id), reference) {
                report.refer(reference.span, names.name(found).span);
            }
        }
        if let Some(Ok(found)) = declaration.implementation.as_ref().map(|_| names.type_of(id)) {
            report.refer(declaration.type_name.span, names.name(found).span);
        }
    }
    // The largest instances come first, so that few classifiers need one of their own.
    let contained = names.contained();
    let is_part = |id| (names.declaration(id).implementation.is_none(), contained[id.index()]);
    for id in names.classifiers().rev().sorted_by_key(|&id| is_part(id)) {
        if !report.classifiers.contains(id.index()) && report.refusals < MAX_REFUSALS {
            Builder::new(names, &vocabulary, &mut report).build(id);
        }
    }
    let mut diagnostics = report.take_diagnostics();
    diagnostics.retain(|diagnostic| diagnostic.code != DAMAGED);
    Lint {
        diagnostics,
        references: report.references.into_iter().sorted_unstable().dedup().collect(),
    }
}
