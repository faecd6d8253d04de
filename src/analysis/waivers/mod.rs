//! Which annotations waive a difference. It depends on the annotations and the streams alone.

mod data_flow;
mod order;
mod threads;

use rustc_hash::FxHashMap;

use super::Pair;
use super::behaviour::Shift;
use super::difference::{Carried, Difference};
use super::faults::Loss;
use super::gateways::Link;
use super::links::Links;
use crate::design::{Annotation, AnnotationId, Design, Mark, TaskId, Tolerances};
pub use order::Orders;
use threads::TolerantThreads;

/// The properties that can waive a finding.
pub const TOLERANCES: [&str; 10] = [
    "LossTolerant",
    "ReorderTolerant",
    "OrderIrrelevant",
    "FailsSeparately",
    "Optional",
    "Removed",
    "RateTolerant",
    "RaceTolerant",
    "DataFlowOrderOnly",
    "MaxAge",
];

pub type By<'a> = Vec<&'a Annotation>;
type Tolerance = fn(&Tolerances) -> Mark;

const LOSS: Tolerance = |marks| marks.loss;
const REORDER: Tolerance = |marks| marks.reorder;
const OPTIONAL: Tolerance = |marks| marks.optional;

pub struct Waivers<'a> {
    pair: &'a Pair<'a>,
    pub orders: Orders<'a>,
    loss_tolerant: TolerantThreads,
    /// By path in lower case.
    removed: FxHashMap<String, AnnotationId>,
}

impl<'a> Waivers<'a> {
    pub fn new(pair: &'a Pair<'a>, links: &Links<'_>) -> Self {
        let removed = pair.variant.removed.iter().map(|(path, by)| (path.to_lowercase(), *by));
        Self {
            pair,
            orders: Orders::new(pair, links),
            loss_tolerant: TolerantThreads::new(pair.variant, &links.variant, LOSS),
            removed: removed.collect(),
        }
    }

    /// Empty if the difference is a finding.
    pub fn of(&self, difference: Difference<'_>) -> By<'a> {
        let Pair { base, variant, .. } = *self.pair;
        let tasks = difference.tasks();
        let on_tasks =
            |tolerance| tasks.iter().flat_map(move |&t| on_task(self.pair, t, tolerance));
        let removed =
            || tasks.iter().flat_map(|&task| self.removed(&base.tasks[task].element.path));
        match difference {
            Difference::Missing(_) => on_tasks(OPTIONAL).chain(removed()).collect(),
            Difference::Added(task) => {
                written(variant, variant.tasks[task].tolerances.optional).collect()
            }
            Difference::Disconnected(link) => {
                let segments = link.streams(base).flat_map(|stream| &stream.segments);
                let dropped = segments.flat_map(|segment| self.removed(&segment.path));
                on_link(base, link, OPTIONAL)
                    .chain(dropped)
                    .chain(on_tasks(OPTIONAL))
                    .chain(removed())
                    .collect()
            }
            Difference::Deadlock(_)
            | Difference::Overrun(_)
            | Difference::Latency(_)
            | Difference::LossProbability(_) => Vec::new(),
            Difference::Rate(_) => on_tasks(|marks| marks.rate).collect(),
            Difference::Age(Carried { link, producer, consumer, .. }, change) => {
                let young = link.streams(variant).filter_map(|stream| stream.max_age).min();
                let young =
                    young.filter(|&(most, _)| matches!(change.shift, Shift::Stale(n) if n <= most));
                on_link(variant, link, REORDER)
                    .chain(written(variant, young.map(|(_, by)| by)))
                    .chain(on_tasks(REORDER))
                    .chain(self.orders.irrelevant(producer, consumer))
                    .collect()
            }
            Difference::Race(race) => {
                written(variant, variant.data[race.data].race_tolerant).collect()
            }
            Difference::MessageLoss(carried) | Difference::Overflow(carried, _) => {
                on_link(variant, carried.link, LOSS).chain(on_tasks(LOSS)).collect()
            }
            Difference::Loss(loss) => on_tasks(LOSS).chain(self.around_lost(loss)).collect(),
            Difference::CommonCause(_) => on_tasks(LOSS).collect(),
            Difference::Reorder(order) => self.orders.by(order.first, order.second).collect(),
        }
    }

    pub fn tolerates_loss(&self, task: TaskId) -> bool {
        on_task(self.pair, task, LOSS).next().is_some()
    }

    /// The `Removed` that lists a path of the base, or something that encloses it.
    fn removed(&self, path: &str) -> impl Iterator<Item = &'a Annotation> + use<'a> {
        let path = path.to_lowercase();
        let mut ends = path.match_indices(['.', '[']).map(|(at, _)| at).chain([path.len()]);
        written(self.pair.variant, ends.find_map(|end| self.removed.get(&path[..end]).copied()))
    }

    /// The tolerances on all the streams of the task's thread, and the holders that set it apart.
    fn around_lost(&self, loss: &Loss) -> By<'a> {
        let Pair { variant, in_variant, .. } = self.pair;
        let Some(lost) = in_variant[loss.task] else { return Vec::new() };
        let mut marks = self.loss_tolerant.all_of(variant.thread_of(lost)).to_vec();
        if let Some(other) = loss.survivor.filter(|_| loss.is_separate).and_then(|b| in_variant[b])
        {
            let [own, others] =
                [lost, other].map(|t| &variant.threads[variant.executor_of(t)].fails_separately);
            marks
                .extend(own.iter().chain(others).filter(|h| own.contains(h) != others.contains(h)));
        }
        written(variant, marks).collect()
    }
}

fn written(
    design: &Design,
    marks: impl IntoIterator<Item = AnnotationId>,
) -> impl Iterator<Item = &Annotation> {
    marks.into_iter().map(|mark| &design.annotations[mark])
}

/// A tolerance on a task of the base or on its partner.
fn on_task<'a>(
    pair: &Pair<'a>,
    task: TaskId,
    tolerance: Tolerance,
) -> impl Iterator<Item = &'a Annotation> + use<'a> {
    let on_partner =
        pair.in_variant[task].and_then(|t| tolerance(&pair.variant.tasks[t].tolerances));
    written(pair.variant, on_partner)
        .chain(written(pair.base, tolerance(&pair.base.tasks[task].tolerances)))
}

/// A value on any hop holds for the whole link.
fn mark_of(design: &Design, link: &Link, tolerance: Tolerance) -> Mark {
    link.streams(design).find_map(|stream| tolerance(&stream.tolerances))
}

fn on_link<'a>(
    design: &'a Design,
    link: &Link,
    tolerance: Tolerance,
) -> impl Iterator<Item = &'a Annotation> + use<'a> {
    written(design, mark_of(design, link, tolerance))
}
