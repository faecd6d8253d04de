//! The annotations that every comparison can do without.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::codes::UNNEEDED;
use super::snapshot::Snapshot;
use crate::analysis::codes::UNUSED_TOLERANCE;
use crate::diagnostic::{Diagnostic, Severity};
use crate::project::codes::NO_ROOTS;
use crate::repair::{self, EFFORT, Need};

/// A note for each. The check's own warnings are not repeated.
pub fn find(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let said = snapshot.checked().into_iter().flat_map(|checked| &checked.diagnostics);
    let mut spare = BTreeMap::new();
    let mut kept = FxHashSet::default();
    for diagnostic in said {
        // A pair that was not compared may need any of them.
        if diagnostic.is_error() && diagnostic.code != NO_ROOTS {
            return Vec::new();
        }
        kept.extend(diagnostic.span.filter(|_| diagnostic.code == UNUSED_TOLERANCE));
    }
    for (comparison, designs) in snapshot.comparisons() {
        if snapshot.options.must_stop() {
            return Vec::new();
        }
        let mut audited = FxHashSet::default();
        for it in repair::audit(designs, comparison, &snapshot.options, EFFORT) {
            audited.insert(it.annotation.span);
            match it.need {
                Need::Spare => _ = spare.insert(it.annotation.span, it.annotation.property),
                _ => _ = kept.insert(it.annotation.span),
            }
        }
        // A claim that only the base makes decides what the variant owes.
        let of_base = designs.base.instance.associations().iter().map(|it| it.span);
        kept.extend(of_base.filter(|span| !audited.contains(span)));
    }
    let notes = spare.into_iter().filter(|(span, _)| !kept.contains(span)).map(|(span, name)| {
        let message = format!("removing this `Chaotic::{name}` alone adds no finding");
        Diagnostic::new(Severity::Note, UNNEEDED, span, message)
    });
    notes.collect()
}
