//! Points at what the variant states differently about the threads of a finding.

use std::fmt::Display;

use itertools::Itertools;

use super::Wording;
use crate::design::{Delivery, Design, Partition, Stated, TaskId};
use crate::diagnostic::Label;

/// A finding points at this many changes.
const MAX_CHANGES: usize = 3;

impl<'a> Wording<'a> {
    /// Adds the binding, offsets, priorities, times and windows that can bear on two tasks' order.
    /// They lead the places, unless the base had one task's thread wait for the other's.
    pub(super) fn with_changes(
        &self,
        lost: Vec<Label>,
        first: TaskId,
        second: TaskId,
    ) -> Vec<Label> {
        // The values of a thread that was split say nothing about the order of its parts.
        let threads = (self.base.executor_of(first), self.base.executor_of(second));
        let were_apart = threads.0 != threads.1;
        let stated = [second, first].into_iter().filter(|_| were_apart);
        let stated = stated.flat_map(|task| self.changes(task));
        let changes = self.moved_apart(first, second).into_iter().chain(stated);
        let changes = changes.unique_by(|it| it.span).take(MAX_CHANGES);
        let awaited = self.awaited_in_base.get_or_init(|| {
            let streams = self.base.streams.iter();
            let decided = streams.filter(|it| it.delivery != Delivery::Sampled || it.triggers);
            let thread = |task| self.base.executor_of(task);
            decided.map(|it| (thread(it.producer), thread(it.consumers[0]))).collect()
        });
        match were_apart && !awaited.contains(&threads) {
            true => changes.chain(lost).collect(),
            false => lost.into_iter().chain(changes).collect(),
        }
    }

    /// What the variant states differently about the thread of one task.
    pub(super) fn changes(&self, task: TaskId) -> impl Iterator<Item = Label> {
        let old = &self.base.threads[self.base.executor_of(task)];
        let new = &self.variant.threads[self.variant.executor_of(self.partner(task))];
        let name = self.names.task(task);
        let before = old.partition.map(|it| &self.base.partitions[it]);
        let partition = new.partition.map(|it| &self.variant.partitions[it]).filter(|it| {
            before.is_none_or(|before| (&before.windows, before.cycle) != (&it.windows, it.cycle))
        });
        let windows = |it: &Partition| {
            Label::new(it.schedule, format!("`{name}` has other windows than in the base"))
        };
        [
            changed(name, "offset", old.offset, new.offset),
            changed(name, "priority", old.priority, new.priority),
            changed(name, "longest time", old.execution_time, new.execution_time),
            partition.map(windows),
        ]
        .into_iter()
        .flatten()
    }

    /// The binding that has moved one of two tasks off the core that they share in the base.
    pub(super) fn moved_apart(&self, first: TaskId, second: TaskId) -> Option<Label> {
        let cores = |design: &'a Design, task| &design.threads[design.executor_of(task)].cores;
        let name = |design: &'a Design, task| &design.cores[cores(design, task)[0]].element.path;
        let were_together = cores(self.base, first) == cores(self.base, second);
        let are_apart =
            cores(self.variant, self.partner(first)) != cores(self.variant, self.partner(second));
        let has_moved =
            |&task: &TaskId| name(self.base, task) != name(self.variant, self.partner(task));
        let moved =
            [second, first].into_iter().filter(|_| were_together && are_apart).find(has_moved)?;
        let binding = self.variant.threads[self.variant.executor_of(self.partner(moved))].binding?;
        let core = name(self.variant, self.partner(moved));
        Some(Label::new(binding, format!("`{}` now runs on `{core}`", self.names.task(moved))))
    }
}

fn changed<T: Display + PartialEq>(
    task: &str,
    what: &str,
    old: Option<Stated<T>>,
    new: Option<Stated<T>>,
) -> Option<Label> {
    let new = new?;
    let text = match old {
        Some(old) if old.value == new.value => return None,
        Some(old) => format!("the {what} of `{task}` was {}", old.value),
        None => format!("the base states no {what} for `{task}`"),
    };
    Some(Label::new(new.span, text))
}
