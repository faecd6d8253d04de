//! Findings, grouped by their cause.

use itertools::Itertools;

use super::{BAD, CODE, FAINT, PLAIN, Page, STRONG, columns};
use crate::analysis::{Comparison, Finding, Timeline};
use crate::diagnostic::Label;
use crate::report::group::{Group, Offer, by_cause};
use crate::report::words;
use crate::source::Sources;

/// How many causes are shown in detail. The findings of the others get a line each.
const DETAILED_CAUSES: usize = 20;
/// How many findings of one cause and kind are put in words. The first is also drawn.
const WORDED: usize = 2;
/// How many timelines one cause gets.
const DRAWN: usize = 2;
/// How many annotations an offer shows, and how many changes of design.
const PROPOSALS: usize = 12;
const REDESIGNS: usize = 3;

impl Page {
    pub(super) fn findings(&mut self, sources: &Sources, comparison: &Comparison) {
        let groups = by_cause(&comparison.findings);
        let (detailed, brief) = groups.split_at(groups.len().min(self.limit(DETAILED_CAUSES)));
        for (group, number) in detailed.iter().zip(1..) {
            match groups.len() {
                1 => self.rule("Cause"),
                all => self.rule(&format!("Cause {number} of {all}")),
            }
            self.evidence(sources, group);
            self.remedies(group, comparison.variant.rsplit("::").next().unwrap_or_default());
        }
        if !brief.is_empty() {
            self.rule(&format!(
                "{}, which --all shows in detail",
                words::count(brief.len(), "more cause")
            ));
            brief.iter().flat_map(|group| &group.findings).for_each(|it| self.brief(*it));
        }
        if !groups.is_empty() {
            self.gap();
            self.line(0, &[(FAINT, &"─".repeat(self.look.width))]);
        }
    }

    pub(super) fn rule(&mut self, title: &str) {
        let rest = "─".repeat(self.look.width.saturating_sub(columns(title) + 4));
        self.gap();
        self.line(0, &[(FAINT, "── "), (STRONG, title), (PLAIN, " "), (FAINT, &rest)]);
    }

    /// All about a group but its remedies.
    pub(super) fn evidence(&mut self, sources: &Sources, group: &Group) {
        self.paragraph(0, STRONG, group.cause);
        let mut drawn = Vec::<&Timeline>::new();
        for alike in group.findings.chunk_by(|a, b| a.1.kind == b.1.kind) {
            let (worded, rest) = alike.split_at(alike.len().min(self.limit(WORDED)));
            for (position, &(number, finding)) in worded.iter().enumerate() {
                self.gap();
                self.brief((number, finding));
                self.paragraph(4, PLAIN, &finding.message);
                self.list(4, &finding.modes, 3, |page, it| page.item(4, (FAINT, "in modes: "), it));
                let is_wanted = position < self.limit(1) && drawn.len() < self.limit(DRAWN);
                let is_new = |it: &&Timeline| is_wanted && drawn.last() != Some(it);
                if let Some(timeline) = finding.counterexample.as_ref().filter(is_new) {
                    self.gap();
                    self.line(
                        4,
                        &[(FAINT, "The variant can do this, where ! marks what goes wrong:")],
                    );
                    self.timeline(4, timeline);
                    drawn.push(timeline);
                }
            }
            self.gap();
            rest.iter().for_each(|&it| self.brief(it));
        }
        self.places("In the base:", sources, &group.given());
        self.places("In the variant:", sources, &group.lost());
    }

    fn brief(&mut self, (number, finding): (usize, &Finding)) {
        let lead = format!("{number:>2}. {}: ", finding.kind.name());
        self.hanging(0, (BAD, &lead), 4, (STRONG, &finding.tasks.iter().join(", ")));
    }

    fn places(&mut self, title: &str, sources: &Sources, labels: &[&Label]) {
        if !labels.is_empty() {
            self.gap();
            self.line(2, &[(STRONG, title)]);
            self.snippets(2, sources, labels);
        }
    }

    fn remedies(&mut self, group: &Group, root: &str) {
        let mut is_first = true;
        let mut opening = |goal: &str| {
            let opening = if std::mem::take(&mut is_first) { "To" } else { "Or, to" };
            format!("{opening} {goal}")
        };
        self.gap();
        let strengthening = group.strengthening();
        if let Some(offer) = &strengthening {
            let opening = opening("keep the guarantee");
            self.offer(group, offer, &opening, &format!(", add to the properties of {root}:"));
        }
        let redesigns = group.redesigns().collect_vec();
        if !redesigns.is_empty() {
            self.line(2, &[(STRONG, &opening("change the design:"))]);
            self.list(6, &redesigns, REDESIGNS, |page, it| page.paragraph(6, PLAIN, it));
        }
        if let Some(offer) = &group.tolerating() {
            let place = match strengthening {
                Some(_) => ":".to_owned(),
                None => format!(", add to the properties of {root}:"),
            };
            self.offer(group, offer, &opening("accept the difference"), &place);
        }
    }

    fn offer(&mut self, group: &Group, offer: &Offer, opening: &str, place: &str) {
        self.hanging(2, (STRONG, opening), 0, (PLAIN, &format!("{}{place}", offer.scope(group))));
        self.list(6, &offer.proposals, PROPOSALS, |page, it| {
            let text = it.to_string();
            match text.find(" applies to ").filter(|_| 6 + columns(&text) > page.look.width) {
                Some(split) => {
                    page.line(6, &[(CODE, &text[..split])]);
                    page.line(7, &[(CODE, &text[split..])]);
                }
                None => page.line(6, &[(CODE, &text)]),
            }
        });
    }
}
