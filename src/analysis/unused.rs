//! Finds the tolerances that waive nothing, in any round of a comparison.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::behaviour::{self, Behaviour, Footing};
use super::crowds::crowded;
use super::links::Links;
use super::waivers::{Orders, TOLERANCES};
use super::{Comparison, Kind, Options, Pair, codes};
use crate::design::{Annotation, AnnotationId, Design, Mark, TaskId};
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// After so many searches for the orders that only other waivers uncover, no tolerance of order is
/// called unused.
const MAX_SEARCHES: usize = 6;

/// Tolerances are known by the place of their association.
#[derive(Default)]
pub struct Usage {
    written: FxHashMap<Span, Annotation>,
    /// Those that waive something, or may do so unseen.
    used: FxHashSet<Span>,
}

impl Usage {
    pub fn new(pair: &Pair<'_>) -> Self {
        let all = [pair.variant, pair.base].into_iter().flat_map(|design| &design.annotations);
        let mut usage = Self::default();
        usage.add_written(all.filter(|it| TOLERANCES.contains(&it.property)).cloned());
        usage
    }

    pub fn credit<'a>(&mut self, waivers: impl IntoIterator<Item = &'a Annotation>) {
        self.used.extend(waivers.into_iter().map(|it| it.span));
    }

    /// Where a search was cut short, a tolerance may waive what nobody saw.
    pub fn credit_unseen(&mut self, behaviour: &Behaviour, comparison: &Comparison) {
        let is_partial = behaviour.deadlock.is_some() || !comparison.undecided.is_empty();
        let orders_cut = is_cut(behaviour.reorders_untolerated.iter().map(|pair| pair.1));
        let races_cut = is_cut(behaviour.races.iter().map(|race| race.second));
        let has_separate = comparison.waived.iter().any(|waived| waived.kind == Kind::Loss);
        self.credit_all(|it| match it.property {
            _ if is_partial => true,
            _ if waives_order(it) => orders_cut,
            "RaceTolerant" => races_cut,
            // A waived loss names one survivor, and another holder may excuse another.
            "FailsSeparately" => has_separate,
            _ => false,
        });
    }

    /// Only neighbours in the owed order are findings, so a tolerance may waive just the pairs that
    /// other waivers make neighbours. They show in a search without the tolerances that seem unused.
    pub fn credit_uncovered(&mut self, search: &Search<'_>, behaviour: &Behaviour) {
        let has_broken = !behaviour.reorders_untolerated.is_empty();
        if has_broken
            && self.search_without_suspects(search, !behaviour.reorders.is_empty()).is_none()
        {
            self.credit_all(waives_order);
        }
    }

    /// Absent if the searches do not settle it.
    fn search_without_suspects(&mut self, search: &Search<'_>, has_findings: bool) -> Option<()> {
        let mut searches = 0..MAX_SEARCHES;
        let mut suspects = self.suspects();
        while !suspects.is_empty() {
            searches.next()?;
            self.credit(search.needed_among(&suspects)?);
            let before = std::mem::replace(&mut suspects, self.suspects());
            if before == suspects {
                break;
            }
        }
        // An order that is owed again can hide one behind a finding that is reported anyway.
        if has_findings && suspects.len() > 1 {
            (suspects.len() <= searches.len()).then_some(())?;
            for suspect in suspects {
                self.credit(search.needed_among(&BTreeSet::from([suspect]))?);
            }
        }
        Some(())
    }

    fn suspects(&self) -> BTreeSet<Span> {
        self.unused().filter(|it| waives_order(it)).map(|it| it.span).collect()
    }

    /// Adds what another round has shown.
    pub fn absorb(&mut self, other: Self) {
        self.add_written(other.written.into_values());
        self.used.extend(other.used);
    }

    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        self.unused().map(|Annotation { property, path, span }| {
            let place = if path.is_empty() { "the root".to_owned() } else { format!("`{path}`") };
            let message = format!("`Chaotic::{property}` on {place} waives nothing");
            Diagnostic::warning(codes::UNUSED_TOLERANCE, *span, message).with_help(
                "Remove it, unless `audit` or another comparison needs it. It could hide a later change.",
            )
        })
    }

    fn unused(&self) -> impl Iterator<Item = &Annotation> {
        self.written.values().filter(|it| !self.used.contains(&it.span))
    }

    fn add_written(&mut self, tolerances: impl Iterator<Item = Annotation>) {
        tolerances.for_each(|it| _ = self.written.entry(it.span).or_insert(it));
    }

    fn credit_all(&mut self, is_meant: impl Fn(&Annotation) -> bool) {
        self.used.extend(self.written.values().filter(|it| is_meant(it)).map(|it| it.span));
    }
}

/// What it takes to search the orders of a round again.
pub struct Search<'a> {
    pub pair: &'a Pair<'a>,
    pub links: &'a Links<'a>,
    pub footing: &'a Footing,
    pub orders: &'a Orders<'a>,
    pub options: &'a Options,
}

impl Search<'_> {
    /// The waivers of the orders that are findings without some tolerances. Absent if the search is
    /// cut short.
    fn needed_among(&self, dropped: &BTreeSet<Span>) -> Option<Vec<&Annotation>> {
        let Self { pair, links, footing, orders, options } = *self;
        let [base, variant] = &[pair.base, pair.variant].map(|it| without(it, dropped));
        let stricter = Pair { base, variant, ..pair.clone() };
        let (owed, options) =
            (Orders::new(&stricter, links), Options { certifier: None, ..options.clone() });
        let found = behaviour::compare_orders(pair, footing, &owed, &options).ok()?;
        let is_whole =
            found.undecided.is_empty() && !is_cut(found.reorders.iter().map(|it| it.second));
        is_whole
            .then(|| found.reorders.iter().flat_map(|it| orders.by(it.first, it.second)).collect())
    }
}

/// The design without some of its tolerances of order.
fn without(design: &Design, dropped: &BTreeSet<Span>) -> Design {
    let stays = |id: AnnotationId| !dropped.contains(&design.annotations[id].span);
    let sift = |mark: &mut Mark| *mark = mark.filter(|&id| stays(id));
    let mut stricter = design.clone();
    stricter.tasks.iter_mut().for_each(|task| sift(&mut task.tolerances.reorder));
    stricter.streams.iter_mut().for_each(|stream| sift(&mut stream.tolerances.reorder));
    stricter.order_irrelevant.retain(|&(_, id)| stays(id));
    sift(&mut stricter.data_flow_order_only);
    stricter
}

fn waives_order(tolerance: &Annotation) -> bool {
    matches!(tolerance.property, "ReorderTolerant" | "OrderIrrelevant" | "DataFlowOrderOnly")
}

fn is_cut(seconds: impl Iterator<Item = TaskId>) -> bool {
    !crowded(seconds).is_empty()
}
