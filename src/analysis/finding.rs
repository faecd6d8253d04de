//! The result of a comparison. Reports render it and decide nothing.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::certify::Certificate;
use super::quantities::Figures;
use super::{KeptPair, Timeline, codes};
use crate::design::Annotation;
use crate::diagnostic::{Code, Label};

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

/// One way to deal with a finding.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Remedy {
    /// Promises more of the implementation. All the annotations are needed together.
    Strengthen(Vec<Proposal>),
    /// Accepts the difference.
    Tolerate(Vec<Proposal>),
    /// A change that no annotation can make, in words.
    Redesign(String),
}

impl Remedy {
    /// The words of a change that no annotation can make.
    pub fn redesign(&self) -> Option<&str> {
        if let Self::Redesign(words) = self { Some(words) } else { None }
    }
}

/// `Chaotic::<property> => <value> applies to <path>;` in the properties of the variant's root.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Proposal {
    pub property: &'static str,
    pub value: String,
    /// Empty for the root itself.
    pub path: String,
}

impl Proposal {
    /// Several proposals as they can stand together: none twice, one list for `Removed`, and on a
    /// connection only the greatest `MaxAge`, or none beside `ReorderTolerant`.
    #[doc(hidden)]
    pub fn join<'a>(proposals: impl IntoIterator<Item = &'a Self>) -> Vec<Self> {
        let (mut joined, mut places) = (Vec::<Self>::new(), FxHashMap::default());
        for proposal in proposals.into_iter().unique() {
            let place = *places.entry((proposal.property, &*proposal.path)).or_insert(joined.len());
            match (joined.get_mut(place), proposal.property) {
                (Some(known), "Removed") => {
                    known.value.pop();
                    known.value.extend([", ", &proposal.value[1..]]);
                }
                (Some(known), "MaxAge") => {
                    if (known.value.len(), &known.value) < (proposal.value.len(), &proposal.value) {
                        known.value.clone_from(&proposal.value);
                    }
                }
                _ => joined.push(proposal.clone()),
            }
        }
        joined.retain(|it| {
            it.property != "MaxAge" || !places.contains_key(&("ReorderTolerant", &it.path))
        });
        joined
    }
}

/// A finding that there would be without any tolerance.
#[derive(Clone, Debug)]
pub struct Waived {
    pub kind: Kind,
    pub tasks: Vec<String>,
    pub message: String,
    pub by: Vec<Annotation>,
}

#[test]
fn proposals_for_one_property_and_element_become_one() {
    let proposals = |all: &[(&'static str, &str, &str)]| -> Vec<Proposal> {
        let proposal = |&(property, value, path): &(_, &str, &str)| Proposal {
            property,
            value: value.into(),
            path: path.into(),
        };
        all.iter().map(proposal).collect()
    };
    let apart = proposals(&[
        ("Removed", r#"("a")"#, ""),
        ("MaxAge", "9", "c"),
        ("MaxAge", "10", "c"),
        ("MaxAge", "1", "d"),
        ("ReorderTolerant", "true", "d"),
        ("Removed", r#"("b")"#, ""),
        ("Removed", r#"("a")"#, ""),
    ]);
    let joined =
        [("Removed", r#"("a", "b")"#, ""), ("MaxAge", "10", "c"), ("ReorderTolerant", "true", "d")];
    assert_eq!(Proposal::join(&apart), proposals(&joined));
}
