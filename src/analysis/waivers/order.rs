//! Which orders between tasks of the base are waived.

use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::data_flow::DataFlow;
use super::threads::TolerantThreads;
use super::{REORDER, on_task, written};
use crate::analysis::behaviour::{OrderWaivers, Reach};
use crate::analysis::links::Links;
use crate::analysis::{BASE, Pair, VARIANT};
use crate::design::{Annotation, Design, TaskId, ThreadId};

pub struct Orders<'a> {
    pair: &'a Pair<'a>,
    streams: TolerantThreads,
    /// The variant's threads with which a thread has only tolerant streams.
    neighbours: FxHashMap<ThreadId, Vec<ThreadId>>,
    /// For the base and the variant, the `OrderIrrelevant` groups that each thread is in.
    groups: [FxHashMap<ThreadId, SmallVec<[usize; 1]>>; 2],
    data_flow: Option<DataFlow<'a>>,
    owed: FxHashSet<(TaskId, TaskId)>,
    /// The other ends of a task's `MustPrecede` pairs.
    bound: FxHashMap<TaskId, Vec<TaskId>>,
}

impl<'a> Orders<'a> {
    pub fn new(pair: &'a Pair<'a>, links: &Links<'_>) -> Self {
        let streams = TolerantThreads::new(pair.variant, &links.variant, REORDER);
        let groups = [pair.base, pair.variant].map(|design| {
            let mut groups = FxHashMap::<_, SmallVec<_>>::default();
            for (group, (threads, _)) in design.order_irrelevant.iter().enumerate() {
                threads.iter().for_each(|&thread| groups.entry(thread).or_default().push(group));
            }
            groups
        });
        let in_variant = pair.variant.must_precede.iter();
        let in_variant = in_variant.filter_map(|&(a, b, _)| pair.in_base[a].zip(pair.in_base[b]));
        let owed: FxHashSet<_> =
            pair.base.must_precede.iter().map(|&(a, b, _)| (a, b)).chain(in_variant).collect();
        let only_data_flow = pair.base.data_flow_order_only.or(pair.variant.data_flow_order_only);
        Self {
            pair,
            neighbours: both_ways(streams.pairs.keys().copied()),
            streams,
            groups,
            data_flow: only_data_flow.map(|_| DataFlow::new(pair)),
            bound: both_ways(owed.iter().copied()),
            owed,
        }
    }

    /// The annotations that waive `first` before `second`, two different tasks.
    pub fn by(&self, first: TaskId, second: TaskId) -> impl Iterator<Item = &'a Annotation> {
        let Pair { base, variant, .. } = *self.pair;
        let threads = self.thread(VARIANT, first).zip(self.thread(VARIANT, second));
        let on_streams = threads.into_iter().filter(|(a, b)| a != b).flat_map(|(a, b)| {
            [self.streams.between(a, b), self.streams.all_of(a), self.streams.all_of(b)]
        });
        let roots = [variant, base].into_iter().flat_map(|d| written(d, d.data_flow_order_only));
        let unrelated = move |_: &&Annotation| {
            self.data_flow.as_ref().is_some_and(|flow| !flow.joins(first, second))
        };
        let is_owed = self.is_demanded(first, second);
        on_task(self.pair, first, REORDER)
            .chain(on_task(self.pair, second, REORDER))
            .chain(self.irrelevant(first, second))
            .chain(written(variant, on_streams.flatten().copied()))
            .chain(roots.filter(unrelated))
            .take_while(move |_| !is_owed)
    }

    pub fn is_demanded(&self, first: TaskId, second: TaskId) -> bool {
        self.owed.contains(&(first, second))
    }

    /// The `OrderIrrelevant` groups, of either design, that have the tasks in two of their threads.
    pub fn irrelevant(
        &self,
        first: TaskId,
        second: TaskId,
    ) -> impl Iterator<Item = &'a Annotation> {
        [VARIANT, BASE].into_iter().flat_map(move |side| {
            let design = self.design(side);
            let (one, other) = (self.groups_of(side, first), self.groups_of(side, second));
            let (few, many) = if one.len() < other.len() { (one, other) } else { (other, one) };
            let apart = self.thread(side, first) != self.thread(side, second);
            let shared = few.iter().filter(move |group| apart && many.binary_search(group).is_ok());
            written(design, shared.map(|&group| design.order_irrelevant[group].1))
        })
    }

    fn design(&self, side: usize) -> &'a Design {
        [self.pair.base, self.pair.variant][side]
    }

    fn thread(&self, side: usize, task: TaskId) -> Option<ThreadId> {
        [Some(task), self.pair.in_variant[task]][side].map(|task| self.design(side).thread_of(task))
    }

    fn groups_of(&self, side: usize, task: TaskId) -> &[usize] {
        let groups = self.thread(side, task).and_then(|thread| self.groups[side].get(&thread));
        groups.map_or(&[], |groups| groups)
    }

    /// The tasks of a thread of either design, as tasks of the base.
    fn tasks_of(&self, side: usize, thread: ThreadId) -> impl Iterator<Item = TaskId> {
        let design = self.design(side);
        let tasks = design.threads[thread].bodies.iter().flat_map(|&b| design.bodies[b].task_ids());
        tasks
            .filter_map(move |task| if side == BASE { Some(task) } else { self.pair.in_base[task] })
    }
}

impl OrderWaivers for Orders<'_> {
    fn waives(&self, first: TaskId, second: TaskId) -> bool {
        first != second && self.by(first, second).next().is_some()
    }

    /// A task whose own reach is `AllBut` need not be named in the `OnlyWith` of others.
    fn reach(&self, first: TaskId) -> Reach {
        let home = self.thread(VARIANT, first);
        let bound = || self.bound.get(&first).into_iter().flatten().copied();
        let others = |tasks: &mut dyn Iterator<Item = TaskId>| {
            tasks.filter(|&task| task != first).sorted_unstable().dedup().collect()
        };
        if on_task(self.pair, first, REORDER).next().is_some() {
            return Reach::AllBut(others(&mut bound()));
        }
        if let Some(home) = home.filter(|&home| !self.streams.all_of(home).is_empty()) {
            return Reach::AllBut(others(&mut self.tasks_of(VARIANT, home).chain(bound())));
        }
        if let Some(flow) = &self.data_flow {
            return Reach::AllBut(others(&mut flow.joined_with(first).chain(bound())));
        }
        let grouped = [BASE, VARIANT].into_iter().flat_map(|side| {
            let groups = self.groups_of(side, first).iter();
            let threads =
                groups.flat_map(move |&group| &self.design(side).order_irrelevant[group].0);
            threads.flat_map(move |&thread| self.tasks_of(side, thread))
        });
        let neighbours = home.and_then(|home| self.neighbours.get(&home)).into_iter().flatten();
        let neighbours = neighbours.filter(|&&thread| self.streams.all_of(thread).is_empty());
        Reach::OnlyWith(others(
            &mut grouped.chain(neighbours.flat_map(|&t| self.tasks_of(VARIANT, t))),
        ))
    }

    fn is_all_or_nothing(&self) -> bool {
        let costs_nothing = |(task, _)| match self.reach(task) {
            Reach::OnlyWith(tasks) | Reach::AllBut(tasks) => tasks.is_empty(),
        };
        self.data_flow.is_none() && self.pair.matched().all(costs_nothing)
    }
}

fn both_ways<T: Copy + Eq + Hash>(pairs: impl Iterator<Item = (T, T)>) -> FxHashMap<T, Vec<T>> {
    pairs.flat_map(|(a, b)| [(a, b), (b, a)]).into_group_map().into_iter().collect()
}
