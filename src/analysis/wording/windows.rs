//! Says how the windows of its partition keep a task from its deadline.

use crate::analysis::execution::{Moment, Windows, as_time, picos};
use crate::design::{Design, Protocol, TaskId};
use crate::diagnostic::Label;

/// How many of a thread's jobs are looked at.
const MAX_JOBS: i64 = 10_000;

/// The schedule of a task's partition, if it is in one, with the first job that finds no window.
pub fn schedule(design: &Design, task: TaskId) -> Option<Label> {
    let thread = &design.threads[design.executor_of(task)];
    let partition = &design.partitions[thread.partition?];
    let (name, windows) = (&partition.element.path, Windows::of(partition));
    let shut_out = || {
        let period = picos(thread.period.filter(|_| thread.protocol == Protocol::Periodic)?.value);
        let offset = thread.offset.map_or(0, |it| picos(it.value));
        let deadline = thread.deadline.map_or(period, |it| picos(it.value));
        let frames = (0..MAX_JOBS).map_while(|job| period.checked_mul(job));
        let mut releases =
            frames.take_while(|&it| it < Moment::NEVER.time() / 2).map(|it| it + offset);
        releases.find_map(|release| {
            let opens = windows.next_open(Moment::after(release)).time();
            let [release, due, opens] = [release, release + deadline, opens].map(as_time);
            (opens >= due).then(|| {
                format!("a job is released at {release} and due at {due}, but `{name}` next opens at {opens}")
            })
        })
    };
    let text = match partition.windows.is_empty() {
        true => format!("`{name}` has no window here, so it never runs"),
        false => shut_out().unwrap_or_else(|| format!("`{name}` runs only in its windows here")),
    };
    Some(Label::new(partition.schedule, text))
}
