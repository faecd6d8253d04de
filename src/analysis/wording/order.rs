//! Places and remedies for lost order, for values of the wrong age, and for races.

use itertools::Itertools;

use super::{Details, Wording, at_stream, connection, flag};
use crate::analysis::ProposedValue;
use crate::analysis::behaviour::{AgeChange, Evidence, Race, Shift};
use crate::analysis::difference::{Carried, Order};
use crate::analysis::{Proposal, Remedy};
use crate::design::{Delivery, HardwareKind, Protocol, Stream, StreamId, TaskId, ThreadId};
use crate::diagnostic::Label;

const NOT_AWAITED: &str = "its receiver does not wait for this";

impl Wording<'_> {
    /// One cause for all that goes wrong from one thread of the variant to another.
    fn threads_cause(&self, from: ThreadId, to: ThreadId) -> String {
        let (sender, receiver) = (self.names.thread(from), self.names.thread(to));
        if from == to {
            format!("`{sender}` runs its calls in another order")
        } else if self.blocking().waits_for(to, from) {
            format!("`{receiver}` waits for only part of what `{sender}` does")
        } else {
            format!("`{receiver}` does not wait for `{sender}`")
        }
    }

    pub(super) fn age(&self, carried: Carried<'_>, change: &AgeChange) -> Details {
        let Carried { link, producer, consumer, twin, .. } = carried;
        let culprit = link.streams(self.variant).find(|stream| !stream.is_blocking());
        let culprit = culprit.unwrap_or(link.last(self.variant));
        let (from, to) = link.threads(self.variant);
        let (sender, receiver, name) =
            (self.names.thread(from), self.names.thread(to), self.stream(culprit));
        let is_periodic =
            |thread: ThreadId| self.variant.threads[thread].protocol == Protocol::Periodic;
        let mut cause = self.threads_cause(from, to);
        let (why, repair) = match (change.shift, culprit.delivery) {
            (shift, _) if from == to => {
                let (first, second) =
                    if shift == Shift::Early { (consumer, producer) } else { (producer, consumer) };
                ("the value comes this way", self.call_in_order(first, second))
            }
            (Shift::Early, _) => {
                cause = format!("`{receiver}` can get values from `{sender}` too soon");
                let repair = if is_periodic(from) && is_periodic(to) {
                    format!("Give {name} `Timing => Delayed`, and no `Chaotic::InOrder`.")
                } else {
                    format!(
                        "Make `{sender}` wait for `{receiver}`, by a `Chaotic::InOrder` connection."
                    )
                };
                ("this can deliver the new value at once", Remedy::Redesign(repair))
            }
            (_, Delivery::Delayed) => {
                let repair = format!("Give {name} `Timing => Immediate` in place of `Delayed`.");
                ("this delivers the previous value", Remedy::Redesign(repair))
            }
            (_, Delivery::Sampled) => {
                (NOT_AWAITED, self.wait_along(&link.path, producer, consumer))
            }
            _ => ("this waits for an earlier job", self.wait_along(&link.path, producer, consumer)),
        };
        let given = twin.map_or_else(
            || self.order_in_base(producer, consumer),
            |twin| vec![at_stream(twin.last(self.base), "the base passes the value here")],
        );
        let mut remedies = vec![repair];
        remedies.extend(self.offset(&change.evidence, to));
        remedies.extend(self.tolerate_age(carried, culprit, change.shift));
        let before = twin.and_then(|twin| twin.last(self.base).delay).map(|it| it.value);
        let slower =
            culprit.delay.filter(|it| change.shift != Shift::Early && Some(it.value) > before);
        let slower =
            slower.map(|it| Label::new(it.span, format!("its message can take {}", it.value)));
        let lost = [at_stream(culprit, why)].into_iter().chain(slower).collect();
        let lost = self.with_changes(lost, producer, consumer);
        let details = Details { given, lost, remedies, cause, ..Details::default() };
        details.shown_by(&change.evidence)
    }

    fn tolerate_age(&self, carried: Carried<'_>, stream: &Stream, shift: Shift) -> Option<Remedy> {
        let Some(path) = connection(stream) else {
            return self.tolerate_task("ReorderTolerant", carried.consumer);
        };
        let has_period =
            self.variant.threads[self.variant.thread_of(stream.producer)].period.is_some();
        let has_limit = carried.link.streams(self.variant).any(|stream| stream.max_age.is_some());
        let proposal = match shift {
            Shift::Stale(older) if has_period && !has_limit => Proposal {
                property: "MaxAge",
                value: ProposedValue::AtMost(older),
                path: path.to_owned(),
            },
            _ => flag("ReorderTolerant", path),
        };
        Some(Remedy::Tolerate(vec![proposal]))
    }

    pub(super) fn reorder(&self, order: Order<'_>) -> Details {
        let Order { first, second, evidence, .. } = order;
        let (from, to) = self.homes(first, second);
        let route = self.blocking().route(from, to);
        let mut lost =
            vec![self.at_partner(
                second,
                format!("this need not wait for `{}`", self.names.task(first)),
            )];
        let repair = if from == to {
            lost.push(self.at_partner(first, format!("`{}` runs here", self.names.task(first))));
            self.call_in_order(first, second)
        } else if let Some(route) = &route {
            let mut streams = route.iter().map(|&stream| &self.variant.streams[stream]);
            if let Some(plain) = streams.find(|stream| !stream.is_blocking()) {
                lost = vec![at_stream(plain, NOT_AWAITED)];
            }
            self.wait_along(route, first, second)
        } else {
            self.connect(from, to)
        };
        let mut remedies = vec![repair];
        remedies.extend(evidence.and_then(|evidence| self.offset(evidence, to)));
        remedies.extend(self.tolerate_order(order));
        let lost = self.with_changes(lost, first, second);
        let (given, cause) = (self.order_in_base(first, second), self.threads_cause(from, to));
        let details = Details { given, lost, remedies, cause, ..Details::default() };
        evidence.into_iter().fold(details, Details::shown_by)
    }

    fn order_in_base(&self, first: TaskId, second: TaskId) -> Vec<Label> {
        if self.base.tasks[first].body == self.base.tasks[second].body {
            let (first, second) = (first.min(second), first.max(second));
            let ends =
                self.at_task(first, format!("ends before `{}` starts", self.names.task(second)));
            return vec![ends, self.at_task(second, "comes later in the sequence")];
        }
        [first, second]
            .map(|task| self.at_task(task, format!("`{}` in the base", self.names.task(task))))
            .into()
    }

    fn call_in_order(&self, first: TaskId, second: TaskId) -> Remedy {
        let (first, second) = (self.names.task(first), self.names.task(second));
        Remedy::Redesign(format!("Call `{first}` before `{second}`, in one call sequence."))
    }

    /// `InOrder` along some streams, if that is safe.
    fn wait_along(&self, streams: &[StreamId], first: TaskId, second: TaskId) -> Remedy {
        let is_too_slow = |&id: &StreamId| {
            let stream = &self.variant.streams[id];
            let time = self.variant.time_too_short_for(stream).filter(|_| !stream.is_blocking())?;
            Some((stream, stream.delay?.value, time))
        };
        if let Some((stream, delay, time)) = streams.iter().find_map(is_too_slow) {
            let receiver = self.names.thread(self.variant.threads_of(stream).1);
            return Remedy::Redesign(format!(
                "Give {} a faster route. It can take {delay}, and `{receiver}` has only {time}, so \
                 it cannot wait for it.",
                self.stream(stream)
            ));
        }
        let proposals = self.blocking().propose(streams);
        proposals.map(Remedy::Strengthen).unwrap_or_else(|| {
            let (from, to) = self.homes(first, second);
            Remedy::Redesign(format!(
                "`Chaotic::InOrder` on the present connections cannot do it. Let `{}` wait for the \
                 end of `{}` on a named connection of its own, or run `{}` and `{}` in one thread.",
                self.names.thread(to),
                self.names.thread(from),
                self.names.task(first),
                self.names.task(second)
            ))
        })
    }

    fn connect(&self, from: ThreadId, to: ThreadId) -> Remedy {
        let (sender, receiver) = (self.names.thread(from), self.names.thread(to));
        Remedy::Redesign(if self.blocking().waits_for(from, to) {
            format!("`{sender}` waits for `{receiver}`: turn that connection round.")
        } else {
            format!(
                "Add a connection from `{sender}` to `{receiver}` with `Chaotic::InOrder => true`."
            )
        })
    }

    fn offset(&self, evidence: &Evidence, thread: ThreadId) -> Option<Remedy> {
        let (offset, name) = (evidence.safe_offset?, self.names.thread(thread));
        Some(Remedy::Redesign(format!("Release `{name}` with a `Dispatch_Offset` of {offset}.")))
    }

    /// On the connections between the two threads, else on the pair of threads, else on the task.
    fn tolerate_order(&self, order: Order<'_>) -> Option<Remedy> {
        let (from, to) = self.homes(order.first, order.second);
        let on_task = || {
            let mut tasks = [order.second, order.first].into_iter();
            tasks.find_map(|task| self.tolerate_task("ReorderTolerant", task))
        };
        if order.is_demanded {
            return None;
        } else if from == to || order.is_one_of_many {
            return on_task();
        }
        let between = self.blocking().between(from, to);
        let paths: Option<Vec<_>> =
            between.iter().map(|&s| connection(&self.variant.streams[s])).collect();
        if let Some(paths) = paths.filter(|paths| !paths.is_empty()) {
            let proposals = paths.into_iter().unique().map(|path| flag("ReorderTolerant", path));
            return Some(Remedy::Tolerate(proposals.collect()));
        }
        let [from, to] = [from, to].map(|thread| &self.variant.threads[thread]);
        let are_threads = [from, to].iter().all(|thread| {
            let processor = self.variant.cores[thread.cores[0]].processor;
            !thread.stands_in && self.variant.hardware[processor].kind != HardwareKind::Device
        });
        let mut choices = [(to, from), (from, to)].into_iter().filter(|_| are_threads);
        let free = choices
            .find(|(holder, _)| self.order_holders.borrow_mut().insert(&holder.element.path));
        let Some((holder, other)) = free else { return on_task() };
        let value = ProposedValue::Threads(vec![other.element.path.clone()]);
        let path = holder.element.path.clone();
        Some(Remedy::Tolerate(vec![Proposal { property: "OrderIrrelevant", value, path }]))
    }

    pub(super) fn race(&self, race: &Race) -> Details {
        let data = &self.variant.data[race.data].element;
        let access = |task: TaskId| {
            let accesses = &self.variant.tasks[self.partner(task)].accesses;
            let access = accesses.iter().find(|access| access.data == race.data)?;
            let verb = if access.may_write { "may write" } else { "reads" };
            Some(Label::new(access.span, format!("`{}` {verb} it", self.names.task(task))))
        };
        let mut lost = vec![Label::new(data.span, "no lock protects this")];
        lost.extend([race.first, race.second].into_iter().filter_map(access));
        let lost = self.with_changes(lost, race.first, race.second);
        let lock = format!("Give `{}` a `Concurrency_Control_Protocol`.", data.path);
        let details = Details {
            given: self.order_in_base(race.first, race.second),
            lost,
            remedies: vec![
                Remedy::Redesign(lock),
                Remedy::Tolerate(vec![flag("RaceTolerant", &data.path)]),
            ],
            cause: format!("No lock protects `{}`", data.path),
            ..Details::default()
        };
        details.shown_by(&race.evidence)
    }
}
