//! The report of `audit`: obligations, then waivers, then what is not needed.

use itertools::Itertools;

use super::check::LISTED;
use super::{CODE, FAINT, PLAIN, Page, STRONG};
use crate::analysis::Comparison;
use crate::repair::{Audited, Need};
use crate::report::{Report, words};
use crate::source::Sources;

/// How many guarantees one annotation lists, and how many annotations one section.
const GUARANTEES: usize = 5;
const ANNOTATIONS: usize = 4 * LISTED;

impl Page {
    /// One list of annotations for each comparison.
    pub fn audits(&mut self, report: Report, audits: &[Vec<Audited>]) {
        for (comparison, all) in report.comparisons.iter().zip(audits) {
            let title = format!("{} against {}", comparison.variant, comparison.base);
            self.gap();
            self.verdict(comparison.verdict(), &title);
            let needed = all.iter().filter(|it| matches!(it.need, Need::Needed(_))).count();
            let (annotations, findings) = (all.len(), comparison.findings.len());
            let counts = format!(
                "{}, of which {needed} needed. {} left.",
                words::count(annotations, "annotation"),
                words::count(findings, "finding"),
            );
            self.paragraph(2, PLAIN, &counts);
            let sections = all.iter().into_group_map_by(|it| match (&it.need, it.is_claim) {
                (Need::Spare, _) => (3, "Not needed, each by itself"),
                (Need::Undecided, _) => {
                    (2, "Not known to be needed, since the comparison is undecided")
                }
                (_, true) => (0, "Obligations, which the implementation must keep"),
                (_, false) => (1, "Waivers and other annotations"),
            });
            for ((_, title), members) in sections.into_iter().sorted_by_key(|it| it.0) {
                self.heading(&format!("{title} ({})", members.len()));
                self.list(2, &members, ANNOTATIONS, |page, it| {
                    page.audited(report.sources, comparison, it)
                });
            }
            self.sentences("Assumptions", &comparison.assumptions);
        }
    }

    fn audited(&mut self, sources: &Sources, comparison: &Comparison, it: &Audited) {
        let side = if it.is_in_base { ", in the base" } else { "" };
        let place = format!("{}{side}", words::place(sources, it.annotation.span));
        self.gap();
        self.paragraph(2, CODE, &words::annotation(&it.annotation));
        self.line(4, &[(FAINT, &place)]);
        self.list(4, &it.reaches, GUARANTEES, |page, it| {
            page.paragraph(4, STRONG, &words::duty(it))
        });
        if !it.waives.is_empty() {
            self.line(4, &[(PLAIN, "It waives:")]);
            self.list(6, &it.waives, LISTED, |page, &at| {
                page.guarantee(6, comparison.waived[at].kind, &comparison.waived[at].message);
            });
        }
        let Need::Needed(added) = &it.need else { return };
        let waived =
            it.waives.iter().map(|&at| (comparison.waived[at].kind, &comparison.waived[at].tasks));
        let waived: rustc_hash::FxHashSet<_> = waived.collect();
        let others =
            added.iter().filter(|it| !waived.contains(&(it.kind, &it.tasks))).collect_vec();
        if added.is_empty() {
            self.line(4, &[(PLAIN, "Without it the input has an error.")]);
        } else if !others.is_empty() {
            self.line(4, &[(PLAIN, "Without it:")]);
            self.list(6, &others, GUARANTEES, |page, it| page.guarantee(6, it.kind, &it.message));
        }
    }
}
