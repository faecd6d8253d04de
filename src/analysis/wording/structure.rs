//! Places and remedies for what comes or goes, and for rates, deadlines and deadlocks.

use itertools::Itertools;

use super::deadline_of;
use super::{Details, MAX_NAMED, Wording, at_stream, connection, flag};
use crate::analysis::ProposedValue;
use crate::analysis::behaviour::{Deadlock, Overrun, RateChange};
use crate::analysis::gateways::Link;
use crate::analysis::{Proposal, Remedy};
use crate::design::{Design, StreamKind, TaskId, Thread};
use crate::diagnostic::Label;

impl Wording<'_> {
    pub(super) fn missing(&self, task: TaskId) -> Details {
        Details {
            given: vec![self.at_task(task, "the base runs this")],
            lost: vec![Label::new(self.variant.root.span, "no task in here matches it")],
            remedies: vec![renamed(), removed(&self.base.tasks[task].element.path)],
            cause: "The variant lacks tasks of the base".to_owned(),
            ..Details::default()
        }
    }

    pub(super) fn added(&self, task: TaskId) -> Details {
        let span = self.variant.tasks[task].element.span;
        Details {
            lost: vec![Label::new(span, "no task of the base matches this")],
            remedies: vec![renamed(), Remedy::Tolerate(vec![flag("Optional", self.holder(task))])],
            cause: "The variant has tasks that the base lacks".to_owned(),
            ..Details::default()
        }
    }

    pub(super) fn disconnected(&self, link: &Link) -> Details {
        let (first, last) = (link.first(self.base), link.last(self.base));
        let (from, to) = self.homes(link.producer, link.consumer);
        let (from, to) = (self.names.thread(from), self.names.thread(to));
        let connect = match link.kind {
            StreamKind::Port => {
                format!(
                    "Connect `{from}.{}` to `{to}.{}`.",
                    first.source.name, last.destination.name
                )
            }
            _ => format!("Add a port connection from `{from}` to `{to}`."),
        };
        let dropped = connection(last).unwrap_or(&self.base.tasks[link.consumer].element.path);
        Details {
            given: vec![at_stream(last, "the base connects them here")],
            lost: vec![self.at_partner(link.consumer, "this no longer gets the value")],
            remedies: vec![Remedy::Redesign(connect), removed(dropped)],
            cause: format!("A connection from `{from}` to `{to}` is gone"),
            ..Details::default()
        }
    }

    pub(super) fn deadlock(&self, deadlock: &Deadlock) -> Details {
        let variant = self.variant;
        let waits = deadlock.cycle.iter().take(MAX_NAMED).map(|&stream| {
            let stream = &variant.streams[stream];
            let [from, to] =
                [stream.producer, stream.consumers[0]].map(|t| self.names.variant_task(t));
            at_stream(stream, format!("`{to}` waits for `{from}`"))
        });
        let stuck = deadlock.stuck.iter().take(MAX_NAMED);
        let stuck =
            stuck.map(|&t| Label::new(variant.tasks[t].element.span, "this can wait for ever"));
        let (lost, remedy) = match deadlock.cycle.last() {
            None => {
                (stuck.collect(), "Take locks and call servers in one order everywhere.".to_owned())
            }
            Some(&stream) => {
                let name = self.stream(&variant.streams[stream]);
                let remedy = format!(
                    "Let one connection on the circle, such as {name}, carry the previous value: \
                     neither `InOrder` nor immediate, but sampled or `Timing => Delayed`."
                );
                (waits.collect(), remedy)
            }
        };
        Details {
            lost,
            counterexample: Some(deadlock.timeline.clone()),
            remedies: vec![Remedy::Redesign(remedy)],
            cause: "Threads wait for each other in a circle".to_owned(),
            ..Details::default()
        }
    }

    pub(super) fn rate(&self, change: &RateChange) -> Details {
        let partner = self.partner(change.task);
        let (old, new) = (thread_of(self.base, change.task), thread_of(self.variant, partner));
        let name = self.names.thread(self.variant.thread_of(partner));
        let at_period = |thread: &Thread, rate: &str| {
            Label::new(
                thread.period.map_or(thread.element.span, |p| p.span),
                format!("runs {rate}"),
            )
        };
        let triggers = self.blocking().plain_triggers(self.variant.tasks[partner].body);
        let joined = (triggers.len() > 1).then(|| self.blocking().propose(&triggers)).flatten();
        let restore = match (joined, old.period) {
            (Some(proposals), _) => Remedy::Strengthen(proposals),
            (None, Some(period)) => Remedy::Redesign(format!(
                "Dispatch `{name}` every {}, or by one trigger that comes as often.",
                period.value
            )),
            (None, None) => Remedy::Redesign(format!("Let `{name}` run {}.", change.base)),
        };
        Details {
            given: vec![at_period(old, &change.base)],
            lost: vec![at_period(new, &change.variant)],
            remedies: [restore]
                .into_iter()
                .chain(self.tolerate_task("RateTolerant", change.task))
                .collect(),
            cause: format!("`{name}` is dispatched at another rate"),
            ..Details::default()
        }
    }

    pub(super) fn overrun(&self, overrun: &Overrun) -> Details {
        let partner = self.partner(overrun.task);
        let thread = thread_of(self.variant, partner);
        let name = self.names.thread(self.variant.thread_of(partner));
        let core = match &*self.variant.cores[thread.cores[0]].element.path {
            "" => "the processor".to_owned(),
            path => format!("`{path}`"),
        };

        let schedule = super::windows::schedule(self.variant, partner);
        let first = match schedule {
            Some(_) => "Give its partition more time before each deadline".to_owned(),
            None => format!("Move work off {core}"),
        };
        let remedy =
            format!("{first}, raise the priority of `{name}`, or give it a later deadline.");
        let mut lost =
            vec![Label::new(deadline_of(self.variant, partner), "this deadline can pass first")];
        lost.extend(schedule.into_iter().chain(self.changes(overrun.task)).unique_by(|it| it.span));
        let details = Details {
            given: vec![Label::new(deadline_of(self.base, overrun.task), "this is always met")],
            lost,
            remedies: vec![Remedy::Redesign(remedy)],
            cause: format!("Work on {core} can end too late"),
            ..Details::default()
        };
        details.shown_by(&overrun.evidence)
    }
}

fn thread_of(design: &Design, task: TaskId) -> &Thread {
    &design.threads[design.thread_of(task)]
}

fn renamed() -> Remedy {
    Remedy::Redesign(
        "If a task has a partner under another name, give both one `Chaotic::Id`.".into(),
    )
}

fn removed(path: &str) -> Remedy {
    let value = ProposedValue::BasePaths(vec![path.to_owned()]);
    Remedy::Tolerate(vec![Proposal { property: "Removed", value, path: String::new() }])
}
