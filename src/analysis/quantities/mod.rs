//! Compares the numbers of two designs: how full queues get, how long flows take, and how likely
//! tasks are to be lost. A design that states none of these costs nothing here.

mod backlog;
mod figures;
mod flows;
mod latency;
mod occupancy;
mod queues;
mod risks;
mod series;

use std::collections::BTreeMap;

pub use figures::*;
pub use flows::{Exceeded, latency_between};
pub use queues::Overflow;
pub use risks::Overrisk;

use super::behaviour::Footing;
use super::execution::Paces;
use super::links::Links;
use super::{Kind, Options, Pair};
use crate::design::Design;
use crate::diagnostic::Diagnostic;

/// Everything that differs, before tolerances. It means nothing if a design can deadlock.
#[derive(Default)]
pub struct Quantities {
    pub overflows: Vec<Overflow>,
    pub latencies: Vec<Exceeded>,
    pub risks: Vec<Overrisk>,
    pub figures: Figures,
    pub compared: BTreeMap<Kind, usize>,
    /// On a base that is over one of its own bounds.
    pub warnings: Vec<Diagnostic>,
    pub undecided: Vec<String>,
    pub assumptions: Vec<String>,
    pub not_analysed: Vec<String>,
}

struct Inquiry<'a> {
    pair: &'a Pair<'a>,
    paces: &'a [Paces; 2],
    /// Whether the designs have the same executions.
    is_same: bool,
    options: &'a Options,
}

pub fn compare(
    pair: &Pair<'_>,
    footing: &Footing,
    links: &Links<'_>,
    options: &Options,
) -> Quantities {
    let mut quantities = Quantities::default();
    let inquiry = Inquiry { pair, paces: &footing.paces, is_same: footing.is_same, options };
    let designs = [pair.base, pair.variant];
    if pair.variant.streams.iter().any(|stream| stream.queue.is_some()) {
        queues::compare(&inquiry, links, &mut quantities);
    }
    if designs.iter().any(|design| !design.flows.is_empty()) {
        flows::compare(&inquiry, &mut quantities);
    }
    if designs.into_iter().any(risks::are_stated) {
        risks::compare(&inquiry, &mut quantities);
    }
    quantities
}

/// The numbers of one design, which stands as the variant.
pub fn of_design(design: &Design, options: &Options) -> Figures {
    fn alone<T>(all: Vec<(String, T)>) -> Vec<Figure<T>> {
        all.into_iter().map(|(subject, it)| Figure::new(&subject, None, Some(it))).collect()
    }
    let paces = Paces::of_design(design);
    Figures {
        flows: alone(flows::of_design(design, &paces, options)),
        queues: alone(queues::of_design(design, &paces, options)),
        risks: alone(risks::of_design(design, &paces)),
    }
}
