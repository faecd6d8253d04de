//! The changes of `fix` as unified diffs.

use itertools::Itertools;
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
        let name = header_name(&file.path.to_string_lossy());
        let diff = TextDiff::from_lines(&*change.old, &*file.text);
        (file, diff.unified_diff().header(&name, &name).to_string())
    })
}

/// A name that `patch` would cut short is quoted as in C.
fn header_name(name: &str) -> String {
    let is_plain = |it: char| !it.is_control() && !matches!(it, '"' | '\\');
    if name.chars().all(|it| is_plain(it) && it != ' ') {
        return name.to_owned();
    }
    let escape = |it: char| match is_plain(it) {
        true => it.to_string(),
        false => it.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
    };
    format!("\"{}\"", name.chars().map(escape).format(""))
}

#[test]
fn a_name_stays_on_its_line() {
    assert_eq!(["a/é.aadl", "a b\n\""].map(header_name), ["a/é.aadl", r#""a b\012\042""#]);
}
