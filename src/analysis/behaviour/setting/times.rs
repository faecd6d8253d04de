//! What a design states about time.

use super::Paced;
use crate::analysis::execution::{Drive, Picos, picos};
use crate::design::{Design, Stated, TaskId, Thread, Time};

pub fn has_offset(thread: &Thread) -> bool {
    thread.offset.is_some_and(|offset| offset.value > Time(0))
}

/// Whether a job of no time may come before the periodic releases, and be at data or a server. Unlike
/// one that is very short, it cannot be preempted there by those releases.
pub fn has_instant_access((design, paces): Paced, is_unstated_zero: bool) -> bool {
    design.tasks.iter_enumerated().any(|(id, task)| {
        let is_zero = stated_times(design, id).any(|time| time == Time(0))
            || (is_unstated_zero && stated_times(design, id).next().is_none());
        is_zero
            && paces.bodies[task.body].drive != Drive::Periodic
            && !(task.accesses.is_empty() && design.bodies[task.body].sections.is_empty())
    })
}

/// Says that a thread may run on several clocks. With time it is only unrolled on the first, where a
/// base has too many guarantees and a variant too few executions.
pub fn roaming(design: &Design) -> Option<String> {
    let thread = design.threads.iter().find(|thread| design.roams(thread))?;
    Some(format!(
        "`{}` may run on processors with different clocks. Bind it to one, or give them one `Reference_Time`.",
        thread.element.path
    ))
}

/// How far a job can lie behind the start of its frame.
pub fn shift(thread: &Thread) -> Picos {
    [thread.offset, thread.deadline].into_iter().flatten().map(|time| picos(time.value)).sum()
}

pub fn times(design: &Design) -> impl Iterator<Item = Time> + '_ {
    let threads =
        design.threads.iter().flat_map(|t| [t.period, t.offset, t.deadline, t.execution_time]);
    let stated = threads
        .chain(design.tasks.iter().map(|task| task.execution_time))
        .chain(design.streams.iter().map(|stream| stream.delay));
    stated
        .flatten()
        .map(|Stated { value, .. }| value)
        .chain(design.partitions.iter().map(|partition| partition.cycle))
}

/// Whether a design states a non-zero offset, an execution time or a window.
pub fn states_time(design: &Design) -> bool {
    design.threads.iter().any(|thread| has_offset(thread) || thread.execution_time.is_some())
        || design.tasks.iter().any(|task| task.execution_time.is_some())
        || !design.partitions.is_empty()
}

pub fn lacks_time(design: &Design) -> bool {
    design.tasks.indices().any(|task| stated_times(design, task).next().is_none())
}

/// The execution times of a task and of the thread that runs it.
fn stated_times(design: &Design, task: TaskId) -> impl Iterator<Item = Time> {
    let own = design.tasks[task].execution_time;
    own.into_iter()
        .chain(design.threads[design.executor_of(task)].execution_time)
        .map(|it| it.value)
}
