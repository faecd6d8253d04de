//! What can be done about a finding.

use std::fmt;

use itertools::Itertools;
use rustc_hash::FxHashMap;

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

/// An association for the properties of the variant's root. It is displayed as AADL v2.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Proposal {
    /// The name within `Chaotic`, such as `InOrder`.
    pub property: &'static str,
    pub value: ProposedValue,
    /// What it applies to; empty for the root itself.
    pub path: String,
}

/// The value of a [`Proposal`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ProposedValue {
    True,
    AtMost(u64),
    /// Instance paths in the variant.
    Threads(Vec<String>),
    BasePaths(Vec<String>),
}

impl Proposal {
    /// Several proposals as they can stand together: none twice, one list for `Removed`, and on a
    /// connection only the greatest `MaxAge`, or none beside `ReorderTolerant`.
    #[doc(hidden)]
    pub fn join<'a>(proposals: impl IntoIterator<Item = &'a Self>) -> Vec<Self> {
        use ProposedValue::{AtMost, BasePaths};
        let (mut joined, mut places) = (Vec::<Self>::new(), FxHashMap::default());
        for proposal in proposals.into_iter().unique() {
            let place = *places.entry((proposal.property, &*proposal.path)).or_insert(joined.len());
            match (joined.get_mut(place).map(|known| &mut known.value), &proposal.value) {
                (Some(BasePaths(known)), BasePaths(more)) => known.extend_from_slice(more),
                (Some(AtMost(known)), AtMost(other)) => *known = (*known).max(*other),
                _ => joined.push(proposal.clone()),
            }
        }
        joined.retain(|it| {
            it.property != "MaxAge" || !places.contains_key(&("ReorderTolerant", &it.path))
        });
        joined
    }
}

impl fmt::Display for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { property, value, path } = self;
        match path.as_str() {
            "" => write!(f, "Chaotic::{property} => {value};"),
            _ => write!(f, "Chaotic::{property} => {value} applies to {path};"),
        }
    }
}

impl fmt::Display for ProposedValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reference = |path| format!("reference ({path})");
        let string = |path: &String| format!("\"{}\"", path.replace('"', "\"\""));
        match self {
            Self::True => write!(f, "true"),
            Self::AtMost(most) => write!(f, "{most}"),
            Self::Threads(paths) => write!(f, "({})", paths.iter().map(reference).format(", ")),
            Self::BasePaths(paths) => write!(f, "({})", paths.iter().map(string).format(", ")),
        }
    }
}

#[test]
fn proposals_for_one_property_and_element_become_one() {
    use ProposedValue::*;
    let removed = |path: &str| ("Removed", BasePaths(vec![path.into()]), "");
    let apart = [
        removed("a"),
        ("MaxAge", AtMost(9), "c"),
        ("MaxAge", AtMost(10), "c"),
        ("MaxAge", AtMost(1), "d"),
        ("ReorderTolerant", True, "d"),
        removed("b"),
        removed("a"),
    ];
    let apart =
        apart.map(|(property, value, path)| Proposal { property, value, path: path.into() });
    let joined = [
        r#"Chaotic::Removed => ("a", "b");"#,
        "Chaotic::MaxAge => 10 applies to c;",
        "Chaotic::ReorderTolerant => true applies to d;",
    ];
    assert_eq!(Proposal::join(&apart).iter().map(Proposal::to_string).collect_vec(), joined);
}
