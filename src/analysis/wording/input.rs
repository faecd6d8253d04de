//! Words for a base that cannot be compared, or only in part.

use super::deadline_of;
use super::{MAX_NAMED, Wording, at_stream};
use crate::analysis::behaviour::BadBase;
use crate::analysis::codes;
use crate::design::{Design, TaskId};
use crate::diagnostic::Diagnostic;
use crate::prose::enumerate;

impl Wording<'_> {
    pub fn bad_base(&self, reason: &BadBase) -> Diagnostic {
        let base = self.base;
        let path = |task: TaskId| format!("`{}`", base.tasks[task].element.path);
        match *reason {
            BadBase::Deadlock(ref deadlock) => {
                let stuck = enumerate(deadlock.stuck.iter().map(|&task| path(task)), MAX_NAMED);
                let span =
                    deadlock.stuck.first().map_or(base.root.span, |&t| base.tasks[t].element.span);
                let message = format!("the base can deadlock: {stuck} can wait for ever");
                let mut error = Diagnostic::error(codes::BASE_DEADLOCKS, span, message);
                let cycle = deadlock.cycle.iter().take(MAX_NAMED);
                error.related.extend(
                    cycle.map(|&s| at_stream(&base.streams[s], "its receiver waits for this")),
                );
                let name = |task| self.names.task(task);
                error.related.extend(super::locks::labels(base, &deadlock.waits, name));
                error.with_help("Break the circular wait first. A base must be known to work.")
            }
            BadBase::MissesDeadline(task) => {
                let message =
                    format!("no execution of the base lets {} meet its deadline", path(task));
                let mut error =
                    Diagnostic::error(codes::BASE_INFEASIBLE, deadline_of(base, task), message);
                let (schedule, body) =
                    (super::windows::schedule(base, task), base.tasks[task].body);
                let help = match schedule {
                    Some(_) => {
                        "Give its partition a window between each release and its deadline, or \
                         change the thread's `Period`, `Dispatch_Offset` or `Deadline` to fit the \
                         windows. Windows do not move releases."
                    }
                    None => {
                        "Correct the deadline, or the offsets of the threads that it waits for."
                    }
                };
                let inputs =
                    base.streams.iter().filter(|it| base.tasks[it.consumers[0]].body == body);
                let awaited = inputs.filter(|it| it.is_blocking()).take(MAX_NAMED);
                error.related.extend(schedule);
                error.related.extend(awaited.map(|it| at_stream(it, "it waits for this")));
                error.with_help(help)
            }
            BadBase::DoesNotPrecede(first, second) => {
                let written = |design: &Design, tasks: Option<(TaskId, TaskId)>| {
                    let rule =
                        design.must_precede.iter().find(|rule| Some((rule.0, rule.1)) == tasks);
                    rule.map(|rule| design.annotations[rule.2].span)
                };
                let partners = self.pair.in_variant[first].zip(self.pair.in_variant[second]);
                let span = written(base, Some((first, second)))
                    .or_else(|| written(self.variant, partners));
                let message = format!(
                    "`Chaotic::MustPrecede` asks for {} before {}, which does not hold in the base",
                    path(first),
                    path(second)
                );
                Diagnostic::error(codes::MUST_PRECEDE, span.unwrap_or(base.root.span), message)
                    .with_related(base.tasks[second].element.span, "this can start first")
                    .with_help("Write it on the task that runs first, or give the base that order.")
            }
        }
    }

    pub fn base_overruns(&self, tasks: &[TaskId]) -> Option<Diagnostic> {
        let span = deadline_of(self.base, *tasks.first()?);
        let late =
            enumerate(tasks.iter().map(|&task| format!("`{}`", self.names.task(task))), MAX_NAMED);
        let message = format!("{late} can miss a deadline in the base");
        let help = "Only the executions that meet every deadline are compared.";
        Some(Diagnostic::warning(codes::BASE_OVERRUNS, span, message).with_help(help))
    }
}
