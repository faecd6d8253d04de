//! What `fix` asks, proposes and has done.

use std::fmt::Write;

use anstyle::AnsiColor;
use itertools::Itertools;

use super::check::LISTED;
use super::{BAD, CODE, DOUBTFUL, FAINT, PLAIN, Page, STRONG};
use crate::analysis::{Comparison, Finding, Kind, Proposal, Remedy};
use crate::repair::{Choice, Repair, Repaired};
use crate::report::diff::diffs;
use crate::report::group::by_cause;
use crate::report::{Report, harmless, words};
use crate::source::Sources;

/// How a run of `fix` ends.
#[derive(Clone, Copy, Debug)]
pub struct Ending {
    pub is_written: bool,
    pub shows_diff: bool,
    pub allows_tolerances: bool,
}

impl Page {
    /// `report` is about the edited texts.
    pub fn repair(&mut self, report: Report, repair: &Repair, ending: Ending) {
        for (pair, comparison) in repair.pairs.iter().zip(report.comparisons) {
            self.repaired(pair, comparison, ending, repair.is_out_of_time);
        }
        if repair.changes.is_empty() {
            return;
        }
        let files = repair.changes.keys().map(|&id| report.sources.file(id).path.display());
        self.gap();
        if ending.is_written {
            self.paragraph(0, STRONG, &format!("Wrote {}.", files.format(", ")));
        } else if ending.shows_diff {
            self.paragraph(0, STRONG, "Nothing is written. With --write this would be:");
            self.diffs(report.sources, repair);
        } else {
            self.paragraph(0, STRONG, "Nothing is written.");
        }
    }

    fn repaired(
        &mut self,
        pair: &Repaired,
        after: &Comparison,
        ending: Ending,
        is_out_of_time: bool,
    ) {
        let state = match pair.added.len() {
            0 => "as it is".to_owned(),
            added => format!("with {}", words::count(added, "new annotation")),
        };

        self.gap();
        let title = format!("{} {state}, against {}", after.variant, after.base);
        self.verdict(after.verdict(), &title);
        if !pair.added.is_empty() {
            let size = if pair.is_minimum { ", and no fewer would do" } else { "" };
            let resolved = words::count(pair.effect.resolved.len(), "finding");
            self.heading(&format!("Annotations for {resolved}{size}"));
            self.proposals(2, &pair.added);
        }
        if !pair.effect.waived.is_empty() {
            self.heading(&format!("Waived by them ({})", pair.effect.waived.len()));
            self.list(2, &pair.effect.waived, LISTED, |page, it| {
                page.guarantee(2, it.kind, &it.message)
            });
        }
        let is_tolerable = |it: &&Finding| {
            !ending.allows_tolerances
                && !is_out_of_time
                && it.remedies.iter().any(|it| matches!(it, Remedy::Tolerate(_)))
        };
        let (tolerable, stuck): (Vec<_>, Vec<_>) = after.findings.iter().partition(is_tolerable);
        self.left("Left, for a change of design or for --allow-tolerances", &tolerable);
        let title = if is_out_of_time {
            "Left when --timeout ran out"
        } else {
            "Left, for a change of design"
        };
        self.left(title, &stuck);
        self.sentences("Undecided", &after.undecided);
    }

    fn left(&mut self, title: &str, findings: &[&Finding]) {
        if findings.is_empty() {
            return;
        }
        self.heading(&format!("{title} ({})", findings.len()));
        let findings = findings.iter().copied().cloned().collect_vec();
        self.list(2, &by_cause(&findings), LISTED, |page, group| {
            page.list(2, &group.findings, 3, |page, (_, it)| {
                page.guarantee(2, it.kind, &it.message)
            });
            page.list(4, &group.redesigns().collect_vec(), 3, |page, it| {
                page.item(4, (CODE, "→ "), it)
            });
        });
    }

    /// One finding, and what each choice would do.
    pub fn question(
        &mut self,
        sources: &Sources,
        variant: &str,
        finding: &Finding,
        left: usize,
        choices: &[Choice],
    ) {
        self.rule(&format!("{variant}: {} left", words::count(left, "finding")));
        let groups = by_cause(std::slice::from_ref(finding));
        self.evidence(sources, &groups[0]);
        for (choice, number) in choices.iter().zip(1..) {
            let goal = match (choice.strengthens, choice.is_enough) {
                (true, true) => "Keep the guarantee, with a promise about the implementation",
                (true, false) => "Take a step towards keeping the guarantee",
                (false, true) => "Accept the difference",
                (false, false) => "Take a step towards accepting the difference",
            };
            self.gap();
            self.hanging(2, (STRONG, &format!("[{number}] ")), 4, (STRONG, goal));
            self.proposals(6, &choice.proposals);
            let is_other =
                |kind, tasks: &[String]| (kind, tasks) != (finding.kind, &finding.tasks[..]);
            let waived =
                choice.effect.waived.iter().filter(|it| is_other(it.kind, &it.tasks)).collect_vec();
            if !waived.is_empty() {
                self.line(6, &[(DOUBTFUL, "It also waives:")]);
                waived.iter().for_each(|it| self.guarantee(8, it.kind, &it.message));
            } else if !choice.strengthens {
                self.line(6, &[(FAINT, "It waives nothing else.")]);
            } else if let others @ 1.. =
                choice.effect.resolved.iter().filter(|it| is_other(it.kind, &it.tasks)).count()
            {
                self.line(
                    6,
                    &[(
                        FAINT,
                        &format!("It removes {} too.", words::count(others, "other finding")),
                    )],
                );
            }
            if !choice.effect.uncovered.is_empty() {
                self.line(6, &[(BAD, "Then this is left to deal with:")]);
                self.list(8, &choice.effect.uncovered, 3, |page, it| {
                    page.guarantee(8, it.kind, &it.message)
                });
            }
        }
        let lead = match choices.is_empty() {
            true => "No annotation helps. Change the design:",
            false => "Or skip it, and change the design:",
        };
        let redesigns = groups[0].redesigns().collect_vec();
        if choices.is_empty() || !redesigns.is_empty() {
            self.gap();
            self.line(2, &[(STRONG, lead)]);
            redesigns.iter().for_each(|it| self.paragraph(6, PLAIN, it));
        }
    }

    /// Tabs and line ends stay, so that `patch` takes it.
    pub fn diffs(&mut self, sources: &Sources, repair: &Repair) {
        self.gap();
        for (_, diff) in diffs(sources, repair) {
            for line in diff.split_terminator('\n') {
                let style = match line.chars().next().filter(|_| self.look.colour) {
                    Some('+') => AnsiColor::Green.on_default(),
                    Some('-') => AnsiColor::Red.on_default(),
                    Some('@') => CODE,
                    _ => PLAIN,
                };
                let (text, end) = line.strip_suffix('\r').map_or((line, "\n"), |it| (it, "\r\n"));
                let rows = text.split('\r').map(|row| row.split('\t').map(harmless).join("\t"));
                write!(self.text, "{style}{}{style:#}{end}", rows.format("\n"))
                    .expect("a string takes any text");
            }
        }
    }

    fn proposals(&mut self, indent: usize, proposals: &[Proposal]) {
        self.list(indent, proposals, 2 * LISTED, |page, it| {
            page.hanging(indent, (PLAIN, ""), 2, (CODE, &it.to_string()));
        });
    }

    pub(super) fn guarantee(&mut self, indent: usize, kind: Kind, message: &str) {
        self.hanging(indent, (DOUBTFUL, &format!("{}: ", kind.name())), 2, (PLAIN, message));
    }
}
