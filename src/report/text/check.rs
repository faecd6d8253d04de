//! The report of a check: the verdict, the findings, and what the verdict rests on.

use anstyle::Style;
use itertools::Itertools;

use super::{BAD, DOUBTFUL, FAINT, GOOD, PLAIN, Page, STRONG, columns};
use crate::analysis::quantities::Figures;
use crate::analysis::{Comparison, Verdict};
use crate::design::Annotation;
use crate::report::figures::{self, Table};
use crate::report::{Report, words};
use crate::source::Sources;

/// How many items of a list are shown unless all are asked for.
pub(super) const LISTED: usize = 12;

impl Page {
    /// The comparisons, without the diagnostics.
    pub fn comparisons(&mut self, report: Report) {
        let several = report.comparisons.len() > 1;
        if several {
            self.summary(report.comparisons);
        }
        for comparison in report.comparisons {
            if several {
                self.gap();
                self.line(0, &[(FAINT, &"═".repeat(self.look.width))]);
            }
            self.comparison(report, comparison);
        }
    }

    fn summary(&mut self, comparisons: &[Comparison]) {
        let verdicts = [Verdict::Different, Verdict::Undecided, Verdict::Equivalent];
        let counts = verdicts.into_iter().filter_map(|verdict| {
            let count = comparisons.iter().filter(|it| it.verdict() == verdict).count();
            (count > 0).then(|| format!("{count} {}", words::verdict(verdict)))
        });
        self.heading(&format!("{} comparisons: {}", comparisons.len(), counts.format(", ")));
        let width = comparisons.iter().map(|it| columns(&it.variant)).max().unwrap_or(0);
        self.gap();
        self.line(2, &[(FAINT, &format!("verdict     findings  waived  {:width$}", "variant"))]);
        for of_base in comparisons.chunk_by(|a, b| a.base == b.base) {
            for it in of_base {
                let verdict = format!("{:10}", words::verdict(it.verdict()));
                let rest = format!("{:10}{:8}  {}", it.findings.len(), it.waived.len(), it.variant);
                self.line(2, &[(style(it.verdict()), &verdict), (PLAIN, &rest)]);
            }
            self.line(24, &[(FAINT, "against "), (FAINT, &of_base[0].base)]);
        }
    }

    fn comparison(&mut self, report: Report, it: &Comparison) {
        self.verdict(it.verdict(), &words::headline(it));
        self.gap();
        let origin =
            report.origin_of_base(it).map(|it| format!(" (from {it})")).unwrap_or_default();
        self.item(2, (FAINT, "base      "), &format!("{}{origin}", it.base));
        self.item(2, (FAINT, "variant   "), &it.variant);
        if !it.findings.is_empty() {
            self.item(2, (FAINT, "findings  "), &words::tally(&it.findings));
        }
        self.findings(report.sources, it);
        self.sentences("Undecided", &it.undecided);
        self.waived(report.sources, it);
        self.figures(&it.figures);
        self.claims(&it.claims);
        self.sentences("Assumptions", &it.assumptions);
        self.sentences("Not analysed", &it.not_analysed);
        self.heading("Compared");
        self.paragraph(2, PLAIN, &words::compared(it));
        if let Some(certified) = words::certified(it) {
            self.heading("Certified");
            self.paragraph(2, PLAIN, &certified);
        }
        if let Some(finding) = it.findings.first() {
            self.gap();
            let kind = finding.kind.name();
            self.paragraph(
                0,
                FAINT,
                &format!("For more on a kind of finding, try `aadl-equiv explain {kind}`."),
            );
        }
    }

    /// The line that opens the report on one comparison.
    pub(super) fn verdict(&mut self, verdict: Verdict, title: &str) {
        let lead = format!("{}: ", words::verdict(verdict).to_uppercase());
        self.hanging(0, (style(verdict), &lead), 2, (STRONG, title));
    }

    /// Shows each set of annotations with all that it waives.
    fn waived(&mut self, sources: &Sources, comparison: &Comparison) {
        if comparison.waived.is_empty() {
            return;
        }
        self.heading(&format!("Waived ({})", comparison.waived.len()));
        fn key(it: &Annotation) -> impl Ord {
            (it.span, &it.path)
        }
        let mut waived = comparison.waived.iter().collect_vec();
        waived.sort_by(|a, b| a.by.iter().map(key).cmp(b.by.iter().map(key)));
        let alike = waived.chunk_by(|a, b| a.by == b.by).collect_vec();
        self.list(2, &alike, 2 * LISTED, |page, alike| {
            page.list(2, &alike[0].by, 3, |page, by| {
                let place = words::place(sources, by.span);
                page.hanging(
                    2,
                    (PLAIN, "by "),
                    3,
                    (PLAIN, &format!("{} ({place})", words::annotation(by))),
                );
            });
            page.list(4, alike, LISTED, |page, it| {
                page.hanging(
                    4,
                    (DOUBTFUL, &format!("{}: ", it.kind.name())),
                    2,
                    (PLAIN, &it.message),
                );
            });
        });
    }

    fn figures(&mut self, figures: &Figures) {
        for Table { title, rows } in figures::tables(figures) {
            self.heading(&format!("{title} ({})", rows.len()));
            self.list(2, &rows, LISTED, |page, row| {
                page.paragraph(2, PLAIN, &row.subject);
                let sides = match row.base == row.variant {
                    true => [("both     ", &*row.base), ("", "")],
                    false => [("base     ", &*row.base), ("variant  ", &*row.variant)],
                };
                for (side, text) in sides.into_iter().filter(|side| !side.1.is_empty()) {
                    page.item(4, (FAINT, side), text);
                }
            });
        }
    }

    fn claims(&mut self, claims: &[Annotation]) {
        if claims.is_empty() {
            return;
        }
        self.heading(&format!("Claims that the implementation must keep ({})", claims.len()));
        let sorted = claims.iter().sorted_by_key(|claim| claim.property).collect_vec();
        for alike in sorted.chunk_by(|a, b| a.property == b.property) {
            let property = alike[0].property;
            self.item(2, (STRONG, &format!("{property}: ")), words::obligation(property));
            self.list(4, alike, LISTED, |page, it| page.line(4, &[(PLAIN, words::holder(it))]));
        }
    }

    pub(super) fn sentences(&mut self, title: &str, sentences: &[String]) {
        if !sentences.is_empty() {
            self.heading(&format!("{title} ({})", sentences.len()));
            self.list(2, sentences, LISTED, |page, it| page.item(2, (PLAIN, "- "), it));
        }
    }
}

fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Equivalent => GOOD,
        Verdict::Different => BAD,
        Verdict::Undecided => DOUBTFUL,
    }
}
