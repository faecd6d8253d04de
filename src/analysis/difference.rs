//! The ways in which a variant differs from its base, before tolerances and before words.
//!
//! A new kind of finding gets a case here, a rule in `waivers` and its words in `wording`.

use smallvec::{SmallVec, smallvec};

use super::Kind;
use super::behaviour::{AgeChange, Deadlock, Evidence, Overrun, Race, RateChange, Shift};
use super::faults::Loss;
use super::gateways::Link;
use super::quantities::{Exceeded, Overflow, Overrisk};
use super::replicas::CommonCause;
use crate::design::TaskId;

/// Tasks are the base's, except in `Added`.
#[derive(Clone, Copy)]
pub enum Difference<'a> {
    Missing(TaskId),
    Added(TaskId),
    /// The link is the base's.
    Disconnected(&'a Link),
    Deadlock(&'a Deadlock),
    Rate(&'a RateChange),
    Overrun(&'a Overrun),
    Age(Carried<'a>, &'a AgeChange),
    Race(&'a Race),
    Overflow(Carried<'a>, &'a Overflow),
    Latency(&'a Exceeded),
    MessageLoss(Carried<'a>),
    Loss(&'a Loss),
    LossProbability(&'a Overrisk),
    CommonCause(&'a CommonCause),
    Reorder(Order<'a>),
}

/// A link of the variant, with its ends in the base and one of its twins.
#[derive(Clone, Copy)]
pub struct Carried<'a> {
    pub link: &'a Link,
    /// Its position among the variant's links.
    pub place: usize,
    pub producer: TaskId,
    pub consumer: TaskId,
    pub twin: Option<&'a Link>,
}

#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub first: TaskId,
    pub second: TaskId,
    /// A waived order has none.
    pub evidence: Option<&'a Evidence>,
    /// Whether so many orders before `second` break that they are reported as one.
    pub is_one_of_many: bool,
    /// Whether `MustPrecede` asks for it, so that no tolerance helps.
    pub is_demanded: bool,
}

impl<'a> Difference<'a> {
    pub fn evidence(self) -> Option<&'a Evidence> {
        match self {
            Self::Overrun(overrun) => Some(&overrun.evidence),
            Self::Age(_, change) => Some(&change.evidence),
            Self::Race(race) => Some(&race.evidence),
            Self::Reorder(order) => order.evidence,
            _ => None,
        }
    }

    /// Whether it shows only when unstated execution times are taken as zero.
    pub fn is_from_second_comparison(self) -> bool {
        match self {
            Self::Overflow(_, overflow) => overflow.second_comparison,
            _ => self.evidence().is_some_and(|evidence| evidence.second_comparison),
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Missing(_) => Kind::Missing,
            Self::Added(_) => Kind::Added,
            Self::Disconnected(_) => Kind::Disconnected,
            Self::Deadlock(_) => Kind::Deadlock,
            Self::Rate(_) => Kind::Rate,
            Self::Overrun(_) => Kind::Overrun,
            Self::Age(_, change) if change.shift == Shift::Early => Kind::Early,
            Self::Age(..) => Kind::Stale,
            Self::Race(_) => Kind::Race,
            Self::Overflow(..) => Kind::Overflow,
            Self::Latency(_) => Kind::Latency,
            Self::LossProbability(_) => Kind::LossProbability,
            Self::MessageLoss(_) => Kind::MessageLoss,
            Self::Loss(_) => Kind::Loss,
            Self::CommonCause(_) => Kind::CommonCause,
            Self::Reorder(_) => Kind::Reorder,
        }
    }

    /// The tasks of the base that it names. Those of `Added` and `Deadlock` are the variant's.
    pub fn tasks(self) -> SmallVec<[TaskId; 2]> {
        match self {
            Self::Missing(task)
            | Self::Added(task)
            | Self::Rate(&RateChange { task, .. })
            | Self::Overrun(&Overrun { task, .. })
            | Self::LossProbability(&Overrisk { task, .. })
            | Self::Loss(&Loss { task, .. }) => smallvec![task],
            Self::Disconnected(&Link { producer: first, consumer: second, .. })
            | Self::Age(Carried { producer: first, consumer: second, .. }, _)
            | Self::MessageLoss(Carried { producer: first, consumer: second, .. })
            | Self::Overflow(Carried { producer: first, consumer: second, .. }, _)
            | Self::Latency(&Exceeded { first, last: second, .. })
            | Self::Race(&Race { first, second, .. })
            | Self::CommonCause(&CommonCause { first, second, .. })
            | Self::Reorder(Order { first, second, .. }) => [first, second].into(),
            Self::Deadlock(deadlock) => deadlock.stuck[..].into(),
        }
    }
}
