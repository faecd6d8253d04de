//! What each annotation of a pair is for.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::need::{Need, Removals, Subject};
use super::plan::is_claim;
use crate::analysis::{self, Comparison, Kind, Options};
use crate::analysis::{BASE, VARIANT};
use crate::design::{Annotation, Design};
use crate::instance::{Instance, Property, Value};
use crate::project::Compared;
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Audited {
    pub annotation: Annotation,
    /// It is a tolerance that only the base has.
    pub is_in_base: bool,
    /// It is a promise that the implementation must keep.
    pub is_claim: bool,
    /// Whether removing it alone adds a finding.
    pub need: Need,
    /// Positions among the comparison's `waived`.
    pub waives: Vec<usize>,
    /// What a claim makes promises about.
    pub reaches: Vec<Reached>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reached {
    Stream {
        sender: String,
        receiver: String,
    },
    /// The path is empty for the implicit processor.
    Hardware(String),
}

/// The variant's annotations in the order of the text, then the base's own tolerances.
///
/// `comparison` is that of `compared`. While `effort` lasts each annotation gets a trial of its own,
/// which shows all that it holds off. It does not change whether one is needed.
pub fn audit(
    compared: &Compared,
    comparison: &Comparison,
    options: &Options,
    effort: usize,
) -> Vec<Audited> {
    let models = [&compared.base.instance, &compared.variant.instance];
    let (entries, subjects): (Vec<_>, Vec<_>) = subjects(models).into_iter().unzip();
    if entries.is_empty() {
        return Vec::new();
    }
    let options = &Options { is_trial: true, ..options.clone() };
    let keeping = Options { keep_designs: true, ..options.clone() };
    let pair =
        analysis::compare(models[BASE], models[VARIANT], &keeping).0.and_then(|it| it.designs);
    let removals = Removals { models, comparison, options };
    let mut known = vec![None; subjects.len()];
    if let Some(pair) = pair.as_ref().filter(|_| subjects.len() * comparison.matched_tasks > effort)
    {
        known = removals.shortcuts(pair, &subjects);
        removals.find_spare_groups(&subjects, &mut known);
    }
    let needs = removals.settle(&subjects, known);

    let waived = comparison.waived.iter().enumerate();
    let waives = waived.flat_map(|(at, it)| it.by.iter().map(move |by| ((by.span, &by.path), at)));
    let waives = waives.into_group_map();
    let mut reached = pair.map(|pair| reached(&pair.variant)).unwrap_or_default();
    let audited =
        entries.into_iter().zip(needs).map(|((side, span, path, property), need)| Audited {
            is_in_base: side == BASE,
            is_claim: is_claim(property),
            need,
            waives: waives.get(&(span, &path)).cloned().unwrap_or_default(),
            reaches: reached.remove(&(span, path.clone())).unwrap_or_default(),
            annotation: Annotation { property: property.name(), path, span },
        });
    audited.collect()
}

type Entry = (usize, Span, String, Property);

/// An association in a shared classifier cannot be taken from the variant alone. So a subject
/// also covers the base's element of the same path, and those that have no namesake.
fn subjects(models: [&Instance; 2]) -> Vec<(Entry, Subject)> {
    let [of_base, of_variant] = models.map(|model| {
        let mut written = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
        for (at, it) in model.associations().iter().enumerate() {
            if can_excuse(it.property) && it.value != Value::Boolean(false) {
                let holders = written.entry((it.span, it.property)).or_default();
                holders.entry(model.path(it.holder)).or_default().push(at);
            }
        }
        written
    });
    let mut subjects = Vec::new();
    for (&(span, property), holders) in &of_variant {
        let shared = of_base.get(&(span, property));
        let strays = shared.into_iter().flatten().filter(|it| !holders.contains_key(it.0));
        let strays = strays.flat_map(|it| it.1).collect_vec();
        for (path, own) in holders {
            let namesake = shared.and_then(|it| it.get(path)).into_iter().flatten();
            let in_base = namesake.chain(strays.iter().copied()).copied().collect();
            subjects
                .push(((VARIANT, span, path.clone(), property), Subject([in_base, own.clone()])));
        }
    }
    for (key @ (span, property), holders) in of_base {
        if is_tolerance(property) && !of_variant.contains_key(&key) {
            let subject = |(path, own)| ((BASE, span, path, property), Subject([own, Vec::new()]));
            subjects.extend(holders.into_iter().map(subject));
        }
    }
    subjects
}

/// The other properties only ever ask for more.
fn can_excuse(property: Property) -> bool {
    is_claim(property)
        || is_tolerance(property)
        || matches!(property, Property::Id | Property::Capacity)
}

fn is_tolerance(property: Property) -> bool {
    property.is_chaotic() && analysis::TOLERANCES.contains(&property.name())
}

impl Removals<'_> {
    /// Fewer tolerances and more faults only add findings, so a group is spare if all of it is.
    fn find_spare_groups(&self, subjects: &[Subject], known: &mut [Option<Need>]) {
        // Some findings hide others, and the removal of a whole group could add only hidden ones.
        if self.comparison.findings.iter().any(|it| matches!(it.kind, Kind::Reorder | Kind::Race)) {
            return;
        }
        let is_monotone = |subject| {
            let property = self.only_in_variant(subject).map(|it| it.property);
            property.is_some_and(|it| it == Property::Lossless || is_tolerance(it))
        };
        let open =
            (0..subjects.len()).filter(|&at| known[at].is_none() && is_monotone(&subjects[at]));
        let open = open.collect_vec();
        for group in open.chunks(open.len().isqrt().max(2)) {
            if self.need(&group.iter().map(|&at| &subjects[at]).collect_vec()) == Need::Spare {
                group.iter().for_each(|&at| known[at] = Some(Need::Spare));
            }
        }
    }
}

fn reached(design: &Design) -> FxHashMap<(Span, String), Vec<Reached>> {
    let thread = |task| design.threads[design.thread_of(task)].element.path.clone();
    let streams = design.streams.iter().filter_map(|it| {
        let mark = it.in_order?;
        Some((
            mark,
            Reached::Stream { sender: thread(it.producer), receiver: thread(it.consumers[0]) },
        ))
    });
    let hardware = design.hardware.iter();
    let hardware =
        hardware.filter_map(|it| Some((it.lossless?, Reached::Hardware(it.element.path.clone()))));
    let mut reached = FxHashMap::<_, Vec<_>>::default();
    for (mark, what) in streams.chain(hardware) {
        let Annotation { span, path, .. } = &design.annotations[mark];
        reached.entry((*span, path.clone())).or_default().push(what);
    }
    reached.values_mut().for_each(Vec::dedup);
    reached
}
