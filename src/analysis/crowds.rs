//! Keeps reports linear in size: too many findings with one second task become one.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::behaviour::MAX_FINDINGS_PER_TASK;
use super::finding::MAX_MODES_LISTED;
use super::{Finding, Kind, Waived};
use crate::design::TaskId;

/// Too many `reorder` or `race` findings with the same second task become one.
pub fn collapse<T: Listed>(list: &mut Vec<T>) {
    let key = |entry: &mut T| {
        let (kind, tasks, _) = entry.parts();
        let second = tasks.last().filter(|_| matches!(kind, Kind::Reorder | Kind::Race))?;
        let stands_for = if tasks.len() == 1 { MAX_FINDINGS_PER_TASK + 1 } else { 1 };
        Some(((kind, second.clone()), stands_for))
    };
    let mut groups = FxHashMap::<_, (usize, Option<usize>)>::default();
    for (key, stands_for) in list.iter_mut().filter_map(key) {
        groups.entry(key).or_default().0 += stands_for;
    }
    groups.retain(|_, (count, _)| *count > MAX_FINDINGS_PER_TASK);
    if groups.is_empty() {
        return;
    }
    for mut entry in std::mem::take(list) {
        match key(&mut entry).and_then(|(key, _)| groups.get_mut(&key)) {
            None => list.push(entry),
            Some((_, Some(place))) => list[*place].absorb(entry),
            Some((_, place)) => {
                let (kind, tasks, message) = entry.parts();
                generalise(kind, tasks, message);
                *place = Some(list.len());
                list.push(entry);
            }
        }
    }
}

/// Turns a finding about two tasks into the example for all those with its second task.
pub fn generalise(kind: Kind, tasks: &mut Vec<String>, message: &mut String) {
    if let [_, second] = &tasks[..] {
        let what = if kind == Kind::Race { "races with" } else { "loses its place after" };
        *message = format!(
            "`{second}` {what} more than {MAX_FINDINGS_PER_TASK} tasks. One example: {message}"
        );
        tasks.remove(0);
    }
}

/// The second tasks of so many findings that the list of them may be cut.
pub fn crowded(seconds: impl Iterator<Item = TaskId>) -> FxHashSet<TaskId> {
    let counts = seconds.counts().into_iter();
    counts.filter(|&(_, count)| count > MAX_FINDINGS_PER_TASK).map(|(task, _)| task).collect()
}

/// A finding, reported or waived.
pub trait Listed {
    fn parts(&mut self) -> (Kind, &mut Vec<String>, &mut String);
    fn absorb(&mut self, other: Self);
}

impl Listed for Finding {
    fn parts(&mut self) -> (Kind, &mut Vec<String>, &mut String) {
        (self.kind, &mut self.tasks, &mut self.message)
    }

    fn absorb(&mut self, other: Self) {
        self.modes =
            self.modes.drain(..).chain(other.modes).unique().take(MAX_MODES_LISTED).collect();
    }
}

impl Listed for Waived {
    fn parts(&mut self) -> (Kind, &mut Vec<String>, &mut String) {
        (self.kind, &mut self.tasks, &mut self.message)
    }

    fn absorb(&mut self, other: Self) {
        self.add_waivers(other.by);
    }
}
