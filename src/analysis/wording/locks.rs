//! Places and remedies for a circular wait on locks and servers.

use itertools::Itertools;

use super::{Details, MAX_NAMED, Wording};
use crate::analysis::Remedy;
use crate::analysis::behaviour::{Deadlock, LockWait, held_name};
use crate::design::{Design, Held, TaskId};
use crate::diagnostic::Label;
use crate::prose::enumerate;

impl Wording<'_> {
    pub(super) fn lock_deadlock(&self, deadlock: &Deadlock) -> Details {
        let (variant, waits) = (self.variant, &deadlock.waits);
        let locks = || waits.iter().map(|wait| wait.held).unique();
        let is_server = |held| matches!(held, Some(Held::Server(_)));
        let names = enumerate(locks().map(|it| format!("`{}`", held_name(variant, it))), MAX_NAMED);
        let mut remedies = vec![match locks().all(is_server) {
            true => format!(
                "Let calls between the servers {names} go one way only, or serve the calls that \
                 come back from a thread of their own."
            ),
            false => format!("Take {names} in one order everywhere.{}", self.first_swap(waits)),
        }];
        if locks().all(|held| matches!(held, Some(Held::Lock(_)))) {
            let cores =
                waits.iter().flat_map(|w| &variant.threads[variant.executor_of(w.task)].cores);
            let place =
                if { cores }.all_equal() { "Give" } else { "Bind them to one core, and give" };
            remedies.push(format!(
                "{place} the locks `Concurrency_Control_Protocol => Priority_Ceiling`."
            ));
        }
        Details {
            lost: labels(variant, waits, |task| self.names.variant_task(task)),
            counterexample: Some(deadlock.timeline.clone()),
            remedies: remedies.into_iter().map(Remedy::Redesign).collect(),
            cause: "Threads hold what the others wait for".to_owned(),
            ..Details::default()
        }
    }

    /// A sentence on a task that takes two locks against the order of their declarations.
    fn first_swap(&self, waits: &[LockWait]) -> String {
        let variant = self.variant;
        let body = |task: TaskId| variant.tasks[task].body;
        let holding = waits.iter().into_group_map_by(|wait| body(wait.holder));
        let place = |wait: &LockWait| match wait.held? {
            Held::Lock(data) => Some((variant.data[data].element.span, data)),
            Held::Server(_) => None,
        };
        let swap = waits.iter().find_map(|wait| {
            let wanted = place(wait)?;
            let held = holding[&body(wait.task)].iter().find(|held| place(held) > Some(wanted))?;
            let [first, second] = [wait.held, held.held].map(|held| held_name(variant, held));
            let thread = self.names.thread(variant.executor_of(wait.task));
            Some(format!(" To begin with, let `{thread}` take `{first}` before `{second}`."))
        });
        swap.unwrap_or_default()
    }
}

/// Who waits for whom, at the first few tasks that wait.
pub(super) fn labels<'a>(
    design: &Design,
    waits: &[LockWait],
    name: impl Fn(TaskId) -> &'a str,
) -> Vec<Label> {
    let label = |wait: &LockWait| {
        let (held, holder) = (held_name(design, wait.held), name(wait.holder));
        let text = format!("`{}` waits for `{held}`, held by `{holder}`", name(wait.task));
        Label::new(design.tasks[wait.task].element.span, text)
    };
    waits.iter().unique_by(|wait| wait.task).take(MAX_NAMED).map(label).collect()
}
