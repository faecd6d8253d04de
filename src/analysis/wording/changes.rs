//! Points at what the variant states differently about the threads of a finding.

use std::fmt::Display;

use super::Wording;
use crate::design::{Design, Stated, TaskId};
use crate::diagnostic::Label;

/// A finding points at this many changes.
const MAX_CHANGES: usize = 3;

impl<'a> Wording<'a> {
    /// The binding, offsets, priorities and execution times that can bear on two tasks' order.
    pub(super) fn changes(&self, first: TaskId, second: TaskId) -> impl Iterator<Item = Label> {
        let of_task = |task: TaskId| {
            let old = &self.base.threads[self.base.executor_of(task)];
            let new = &self.variant.threads[self.variant.executor_of(self.partner(task))];
            let name = self.names.task(task);
            [
                changed(name, "offset", old.offset, new.offset),
                changed(name, "priority", old.priority, new.priority),
                changed(name, "longest time", old.execution_time, new.execution_time),
            ]
        };
        // The values of a thread that was split say nothing about the order of its parts.
        let were_apart = self.base.executor_of(first) != self.base.executor_of(second);
        let stated = [second, first].into_iter().filter(move |_| were_apart).flat_map(of_task);
        self.moved_apart(first, second).into_iter().chain(stated.flatten()).take(MAX_CHANGES)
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
