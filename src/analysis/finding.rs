//! The result of a comparison. Reports render it and decide nothing.

use std::collections::BTreeMap;

use super::Remedy;
use super::certify::Certificate;
use super::quantities::Figures;
use super::{KeptPair, Timeline, codes};
use crate::design::Annotation;
use crate::diagnostic::{Code, Label};

/// A finding lists this many combinations of modes.
pub(super) const MAX_MODES_LISTED: usize = 20;

/// A waived finding names at most this many annotations.
pub(super) const MAX_WAIVERS_NAMED: usize = 20;

/// What is known of one variant and its base.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// The qualified names of the two roots.
    pub base: String,
    pub variant: String,
    /// Whether the designs have changed places, to be compared both ways.
    pub is_reversed: bool,
    /// Findings about data that flows come before those about order alone.
    pub findings: Vec<Finding>,
    pub waived: Vec<Waived>,
    /// Sentences on what was neither proved nor shown.
    pub undecided: Vec<String>,
    pub matched_tasks: usize,
    /// What it took, in the units of [`Work`](super::Work).
    #[doc(hidden)]
    pub work: usize,
    #[doc(hidden)]
    pub figures: Figures,
    /// How many guarantees of each kind were compared.
    pub compared: BTreeMap<Kind, usize>,
    /// The `InOrder` and `Lossless` promises of the variant.
    pub claims: Vec<Annotation>,
    pub assumptions: Vec<String>,
    pub not_analysed: Vec<String>,
    /// Only if the options ask for them: those of the first modes with a finding, else the first.
    #[doc(hidden)]
    pub designs: Option<KeptPair>,
    /// Only if the options ask for it.
    #[doc(hidden)]
    pub certificate: Option<Certificate>,
}

impl Comparison {
    /// A finding decides it, whatever is undecided.
    pub fn verdict(&self) -> Verdict {
        match (self.findings.is_empty(), self.undecided.is_empty()) {
            (false, _) => Verdict::Different,
            (true, false) => Verdict::Undecided,
            (true, true) => Verdict::Equivalent,
        }
    }
}

/// Whether the variant keeps every guarantee of the base that is not waived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Equivalent,
    Different,
    Undecided,
}

/// The kinds of finding, in the order in which they are reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Missing,
    Added,
    Disconnected,
    Deadlock,
    Rate,
    Overrun,
    Stale,
    Early,
    Race,
    Overflow,
    Latency,
    MessageLoss,
    Loss,
    LossProbability,
    CommonCause,
    Reorder,
}

impl Kind {
    /// The name in reports, such as `message-loss`.
    pub fn name(self) -> &'static str {
        self.code().name
    }

    /// What `explain` says about it.
    pub fn code(self) -> &'static Code {
        match self {
            Self::Missing => codes::MISSING,
            Self::Added => codes::ADDED,
            Self::Disconnected => codes::DISCONNECTED,
            Self::Deadlock => codes::DEADLOCK,
            Self::Rate => codes::RATE,
            Self::Overrun => codes::OVERRUN,
            Self::Stale => codes::STALE,
            Self::Early => codes::EARLY,
            Self::Race => codes::RACE,
            Self::Overflow => codes::OVERFLOW,
            Self::Latency => codes::LATENCY,
            Self::MessageLoss => codes::MESSAGE_LOSS,
            Self::Loss => codes::LOSS,
            Self::LossProbability => codes::LOSS_PROBABILITY,
            Self::CommonCause => codes::COMMON_CAUSE,
            Self::Reorder => codes::REORDER,
        }
    }
}

/// One guarantee of the base that the variant breaks.
#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: Kind,
    /// Instance paths in the base; in the variant for `added`.
    pub tasks: Vec<String>,
    /// One or two sentences in an architect's words.
    pub message: String,
    /// Where the base gives the guarantee.
    pub given: Vec<Label>,
    /// Where the variant loses it. The first is the finding's place in an editor.
    pub lost: Vec<Label>,
    /// Absent where the structure alone shows the difference.
    pub counterexample: Option<Timeline>,
    /// What the base does when it is steered the same way; only if the options ask for it.
    pub in_base: Option<Timeline>,
    pub remedies: Vec<Remedy>,
    /// Findings with the same cause are shown together, under these words.
    pub cause: String,
    /// The combinations of modes in which it appears; empty if the designs have none.
    pub modes: Vec<String>,
}

/// A finding that there would be without any tolerance.
#[derive(Clone, Debug)]
pub struct Waived {
    pub kind: Kind,
    pub tasks: Vec<String>,
    pub message: String,
    pub by: Vec<Annotation>,
}

impl Waived {
    pub(super) fn add_waivers(&mut self, more: Vec<Annotation>) {
        for annotation in more {
            if self.by.len() < MAX_WAIVERS_NAMED && !self.by.contains(&annotation) {
                self.by.push(annotation);
            }
        }
    }
}
