//! The execution of the base that stands beside a counterexample.

use std::fs;

use aadl_equiv::analysis::{Action, Finding, Kind, Options};
use aadl_equiv::project::{Project, Roots};
use aadl_equiv::source::SourceFile;
use itertools::Itertools;

use crate::cli::repository;

/// The findings of every case that names its two roots and needs no other file.
fn findings(options: &Options) -> Vec<(String, Finding)> {
    let files =
        ignore::Walk::new(repository().join("tests/cases")).map(|it| it.unwrap().into_path());
    let of_case = |path: std::path::PathBuf| {
        let text = fs::read_to_string(&path).ok()?;
        let arguments = text.lines().find_map(|line| line.strip_prefix("-- args: --base "))?;
        let (base, _, variant) = arguments.split(' ').collect_tuple()?;
        let project = Project::new(vec![SourceFile::new("case.aadl", &*text)]);
        let comparison = project.check(&Roots::pair(base, variant), options).comparisons.pop()?;
        Some(comparison.findings.into_iter().map(move |it| (path.display().to_string(), it)))
    };
    files.filter_map(of_case).flatten().collect()
}

#[test]
fn the_base_keeps_the_guarantee_that_the_counterexample_breaks() {
    let findings = findings(&Options { show_base: true, ..Options::default() });
    let shown = findings.iter().filter(|(_, it)| it.counterexample.is_some());
    assert!(shown.clone().map(|(_, it)| it.kind).unique().count() >= 9);
    for (case, finding) in shown {
        let decisive = |timeline: &Option<_>| {
            let aadl_equiv::analysis::Timeline { events, .. } = timeline.clone().expect(case);
            events
                .into_iter()
                .filter(|it| it.decisive)
                .map(|it| (it.action, it.subject))
                .collect_vec()
        };
        let (old, mut new) = (decisive(&finding.in_base), decisive(&finding.counterexample));
        let reads = |age| old.iter().any(|it| it.0 == Action::Reads && it.1.starts_with(age));
        let is_kept = match finding.kind {
            Kind::Reorder => {
                new.reverse();
                old == new
            }
            Kind::Stale => !old.is_empty() && !reads("old"),
            Kind::Early => !old.is_empty() && !reads("new"),
            Kind::Race => old.iter().map(|it| it.0).eq([Action::Ends, Action::Starts]),
            Kind::Overrun => old[0].0 == Action::Ends,
            Kind::Loss => {
                let has = |action| old.iter().any(|it| it.0 == action);
                !(has(Action::Skipped) && has(Action::Ends))
            }
            _ => old.iter().all(|it| !matches!(it.0, Action::Lost | Action::Waits)),
        };
        assert!(is_kept, "{case}: {}\n{old:?}", finding.message);
    }
}

#[test]
fn the_base_is_run_only_on_request() {
    let findings = findings(&Options::default());
    assert!(!findings.is_empty() && findings.iter().all(|(_, it)| it.in_base.is_none()));
}
