//! The changes of `fix` as unified diffs.

use similar::TextDiff;

use crate::repair::Repair;
use crate::source::{SourceFile, Sources};

/// Each edited file with its diff. `sources` holds the edited texts.
pub fn diffs<'a>(
    sources: &'a Sources,
    repair: &'a Repair,
) -> impl Iterator<Item = (&'a SourceFile, String)> {
    repair.changes.iter().map(|(&id, change)| {
        let file = sources.file(id);
        let name = file.path.to_string_lossy();
        let diff = TextDiff::from_lines(&*change.old, &*file.text);
        (file, diff.unified_diff().header(&name, &name).to_string())
    })
}
