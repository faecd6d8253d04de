//! The findings of one cause, each beside what the base does.

use itertools::Itertools;

use super::listing::{Listing, listings};
use super::sequence::Sequence;
use crate::analysis::{Finding, Kind};
use crate::report::group::{Group, Offer};
use crate::source::Sources;

/// How many causes start unfolded.
const OPEN_CAUSES: usize = 10;
/// How many causes get excerpts, and how many findings of each get timelines.
const DETAILED_CAUSES: usize = 1000;
const DRAWN_FINDINGS: usize = 8;

pub struct Cause<'a> {
    pub words: &'a str,
    pub is_open: bool,
    pub findings: Vec<Shown<'a>>,
    pub given: Vec<Listing>,
    pub lost: Vec<Listing>,
    /// A title, and the annotations to paste.
    pub offers: Vec<(String, String)>,
    pub redesigns: Vec<&'a str>,
}

pub struct Shown<'a> {
    pub number: usize,
    pub finding: &'a Finding,
    pub counterexample: Option<Sequence>,
    pub in_base: Option<Sequence>,
}

pub fn causes<'a>(sources: &Sources, groups: &[Group<'a>]) -> Vec<Cause<'a>> {
    let cause = |(at, group): (usize, &Group<'a>)| {
        let is_detailed = at < DETAILED_CAUSES;
        let shown = group.findings.iter().enumerate().map(|(at, &(number, finding))| {
            let timeline =
                finding.counterexample.as_ref().filter(|_| is_detailed && at < DRAWN_FINDINGS);
            let in_base = timeline.and(finding.in_base.as_ref()).map(Sequence::new);
            Shown { number, finding, counterexample: timeline.map(Sequence::new), in_base }
        });
        let offer = |title: &str, offer: Option<Offer>| {
            let offer = offer?;
            let text = offer.proposals.iter().join("\n");
            Some((format!("{title}{}", offer.scope(group)), text))
        };
        let offers = [
            offer("To keep the guarantee", group.strengthening()),
            offer("To accept the difference", group.tolerating()),
        ];
        let excerpts =
            |labels: Vec<_>| if is_detailed { listings(sources, &labels) } else { Vec::new() };
        Cause {
            words: group.cause,
            is_open: at < OPEN_CAUSES,
            findings: shown.collect(),
            given: excerpts(group.given()),
            lost: excerpts(group.lost()),
            offers: offers.into_iter().flatten().collect(),
            redesigns: group.redesigns().collect(),
        }
    };
    groups.iter().enumerate().map(cause).collect()
}

impl Shown<'_> {
    /// What the finding says about the base.
    pub fn guarantee(&self) -> &'static str {
        match self.finding.kind {
            Kind::Reorder => "These jobs always run in this order.",
            Kind::Stale => "The reader always gets the newer value.",
            Kind::Early => "The reader never gets the newer value.",
            Kind::Deadlock => "No task ever waits for ever.",
            Kind::Rate => "The task runs at another rate.",
            Kind::Overrun => "The task always meets its deadline.",
            Kind::Race => "These tasks never reach unprotected data at the same time.",
            Kind::Overflow => "No queue between these tasks overflows.",
            Kind::Latency => "The flow always meets its bound.",
            Kind::MessageLoss => "No message between these tasks is ever lost.",
            Kind::Loss => "No fault of this kind stops the task in this way.",
            Kind::LossProbability => "The probability of loss stays within its bound.",
            Kind::CommonCause => "These replicas share no faulty processor.",
            Kind::Missing | Kind::Disconnected => "The base has it.",
            Kind::Added => "The base does not have it.",
        }
    }
}
