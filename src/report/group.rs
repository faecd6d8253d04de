//! Findings that have one cause.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::analysis::{Finding, Proposal, Remedy};
use crate::diagnostic::Label;

/// How many places of each design a group points at.
const MAX_LABELS: usize = 6;
/// How many of them may have the same words.
const MAX_ALIKE: usize = 2;

pub struct Group<'a> {
    pub cause: &'a str,
    /// Each with its number in the report, counting from 1.
    pub findings: Vec<(usize, &'a Finding)>,
}

/// One way to deal with some findings of a group.
pub struct Offer {
    pub proposals: Vec<Proposal>,
    /// The numbers of the findings that it deals with.
    pub findings: Vec<usize>,
}

/// The groups in the order of their first findings.
pub fn by_cause(findings: &[Finding]) -> Vec<Group<'_>> {
    let mut groups = Vec::<Group>::new();
    let mut positions = FxHashMap::default();
    for finding in findings {
        let cause = finding.cause.as_str();
        let known = if cause.is_empty() { None } else { positions.get(cause).copied() };
        let position = known.unwrap_or_else(|| {
            positions.insert(cause, groups.len());
            groups.push(Group { cause, findings: Vec::new() });
            groups.len() - 1
        });
        groups[position].findings.push((0, finding));
    }
    let in_order = groups.iter_mut().flat_map(|group| &mut group.findings);
    in_order.zip(1..).for_each(|(finding, number)| finding.0 = number);
    groups
}

impl<'a> Group<'a> {
    pub fn given(&self) -> Vec<&'a Label> {
        self.labels(|finding| &finding.given)
    }

    pub fn lost(&self) -> Vec<&'a Label> {
        self.labels(|finding| &finding.lost)
    }

    pub fn strengthening(&self) -> Option<Offer> {
        self.offer(|remedy| if let Remedy::Strengthen(all) = remedy { Some(all) } else { None })
    }

    pub fn tolerating(&self) -> Option<Offer> {
        self.offer(|remedy| if let Remedy::Tolerate(all) = remedy { Some(all) } else { None })
    }

    pub fn redesigns(&self) -> impl Iterator<Item = &'a str> {
        let remedies = self.findings.iter().flat_map(|(_, finding)| &finding.remedies);
        remedies.filter_map(Remedy::redesign).unique()
    }

    fn labels(&self, of: fn(&Finding) -> &[Label]) -> Vec<&'a Label> {
        let labels = self.findings.iter().flat_map(|(_, finding)| of(finding));
        let mut shown = Vec::<&Label>::new();
        for label in labels {
            let alike = shown.iter().filter(|it| it.text == label.text).count();
            let is_new = alike < MAX_ALIKE && shown.iter().all(|it| it.span != label.span);
            shown.extend((is_new && shown.len() < MAX_LABELS).then_some(label));
        }
        shown
    }

    /// The first remedy of one kind of each finding, joined.
    fn offer(&self, of_kind: fn(&Remedy) -> Option<&Vec<Proposal>>) -> Option<Offer> {
        let (findings, proposals): (Vec<_>, Vec<_>) = self
            .findings
            .iter()
            .filter_map(|&(number, it)| Some((number, it.remedies.iter().find_map(of_kind)?)))
            .unzip();
        let proposals = Proposal::join(proposals.into_iter().flatten());
        (!proposals.is_empty()).then_some(Offer { proposals, findings })
    }
}

impl Offer {
    /// Such as ` (for 2, 3)`, or nothing if it deals with the whole group.
    pub fn scope(&self, group: &Group) -> String {
        match self.findings.len() {
            all if all == group.findings.len() => String::new(),
            1 => format!(" (for finding {})", self.findings[0]),
            2..=6 => format!(" (for findings {})", self.findings.iter().join(", ")),
            some => format!(" (for {some} of these findings)"),
        }
    }
}
