//! Sentences, places and remedies for queues, latency and the probability of loss.

use super::faults::MAX_FAULTS;
use super::{Details, Wording, at_stream, flag};
use crate::analysis::difference::Carried;
use crate::analysis::faults::Fault;
use crate::analysis::names::numbered;
use crate::analysis::quantities::{Exceeded, Need, Occupancy, Overflow, Overrisk, chance};
use crate::analysis::{Action, Remedy, Timeline};
use crate::design::{Delivery, TaskId};
use crate::diagnostic::Label;
use crate::prose::enumerate;

/// A timeline shows this many of the messages that fill a queue.
const MAX_MESSAGES_TOLD: usize = 6;

impl Wording<'_> {
    fn port(&self, carried: Carried<'_>) -> String {
        let receiver = self.names.thread(carried.link.threads(self.variant).1);
        format!("`{receiver}.{}`", carried.link.last(self.variant).destination.name)
    }

    pub(super) fn overflow_statement(&self, carried: Carried<'_>, it: &Overflow) -> String {
        let (port, sender) = (self.port(carried), self.names.task(carried.producer));
        let Occupancy { size, need } = it.occupancy;
        let what = match need {
            Need::Unbounded => format!(
                "Messages from `{sender}` reach {port} faster than they are taken, so no \
                 `Queue_Size` is enough."
            ),
            Need::AtLeast(count) => format!(
                "At least {count} messages can wait at {port}, which `{sender}` feeds and whose queue holds {size}."
            ),
            Need::Exactly(count) | Need::AtMost(count) => format!(
                "{count} messages can wait at {port}, which `{sender}` feeds and whose queue holds {size}."
            ),
        };
        format!("{what} In the base none is dropped.")
    }

    pub(super) fn overflow(&self, carried: Carried<'_>, overflow: &Overflow) -> Details {
        let (stream, port) = (carried.link.last(self.variant), self.port(carried));
        let enlarge = match overflow.occupancy.need {
            Need::Exactly(count) | Need::AtMost(count) => {
                format!("Give {port} `Queue_Size => {count}`, the smallest that is enough.")
            }
            Need::AtLeast(count) => format!("Give {port} a `Queue_Size` of {count} or more."),
            Need::Unbounded => format!(
                "Give {port} `Dequeue_Protocol => AllItems`, or run its thread as often as messages come."
            ),
        };
        let tolerate = self.tolerate_loss_on(carried);
        let given = match carried.twin.map(|twin| twin.last(self.base)) {
            Some(twin) if twin.queue.is_some() => {
                Label::new(twin.destination.span, "this never overflows")
            }
            Some(twin) => at_stream(twin, "this needs no queue"),
            None => self.at_task(carried.consumer, "this needs no such message"),
        };
        let holds = format!("this holds {}", overflow.occupancy.size);
        Details {
            given: vec![given],
            lost: vec![
                Label::new(stream.destination.span, holds),
                at_stream(stream, "this fills it"),
            ],
            counterexample: self.filling(carried, overflow),
            remedies: [Remedy::Redesign(enlarge)].into_iter().chain(tolerate).collect(),
            cause: format!("The queue of {port} is too short"),
        }
    }

    /// The early read, the messages that follow it, and the late read.
    fn filling(&self, carried: Carried<'_>, overflow: &Overflow) -> Option<Timeline> {
        let (fill, mut timeline) = (overflow.fill.as_ref()?, Timeline::default());
        let (consumer, port) =
            (carried.link.consumer, &carried.link.last(self.variant).destination.name);
        let job = |run| numbered(self.names.variant_task(consumer), run);
        if let Some(run) = fill.early {
            timeline.add(
                self.names.lane(consumer),
                Action::Reads,
                &format!("{port} for {}", job(run)),
                false,
            );
        }
        let messages =
            fill.messages.iter().flat_map(|(stream, runs)| runs.clone().map(|run| (*stream, run)));
        let count = messages.clone().count();
        let told = messages
            .enumerate()
            .filter(|&(at, _)| at < MAX_MESSAGES_TOLD / 2 || at + MAX_MESSAGES_TOLD / 2 >= count);
        for (at, (stream, run)) in told {
            let stream = &self.variant.streams[stream];
            let (lane, message) =
                (self.names.lane(stream.producer), numbered(&stream.source.name, run));
            timeline.add(lane, Action::Sends, &message, at + 1 == count);
        }
        timeline.add(self.names.lane(consumer), Action::Starts, &job(fill.late), false);
        Some(timeline)
    }

    pub(super) fn latency_statement(&self, it: &Exceeded) -> String {
        let [first, last] = [it.first, it.last].map(|task| self.names.task(task));
        let base = it.in_base.map_or("The base has no such flow.".to_owned(), |time| {
            format!("In the base it takes at most {time}.")
        });
        format!(
            "From the release of `{first}` to the end of `{last}`, `{}` can take {}, where {} is allowed. {base}",
            self.variant.flows[it.flow].element.path, it.reached, it.allowed.value
        )
    }

    pub(super) fn latency(&self, it: &Exceeded) -> Details {
        let flow = &self.variant.flows[it.flow];
        let streams = || flow.streams.iter().map(|&id| (id, &self.variant.streams[id]));
        let waiting = streams().filter(|(_, stream)| !stream.is_awaited());
        let places = waiting.clone().take(MAX_FAULTS).map(|(_, stream)| match stream.delivery {
            Delivery::Delayed => at_stream(stream, "this holds a value until its deadline"),
            _ => at_stream(stream, "a value can just miss its reader"),
        });
        let sampled: Vec<_> = waiting.map(|(id, _)| id).collect();
        let strengthen = self.blocking().propose(&sampled).map(Remedy::Strengthen);
        let most =
            it.slowest.iter().map(|(task, time)| format!(" `{task}` adds most, up to {time}."));
        let redesign = format!(
            "Let each thread on the flow wait for its input, shorten their periods or deadlines, or \
             allow more.{}",
            most.collect::<String>()
        );
        let given = match it.twin {
            Some(twin) => Label::new(self.base.flows[twin].element.span, "this is fast enough"),
            None => self.at_task(it.last, "the base runs this in time"),
        };
        let own = Label::new(flow.element.span, format!("this can take {}", it.reached));
        Details {
            given: vec![given],
            lost: [own].into_iter().chain(places).collect(),
            counterexample: Some(it.timeline.clone()),
            remedies: strengthen.into_iter().chain([Remedy::Redesign(redesign)]).collect(),
            cause: format!("The flow `{}` is too slow", flow.element.path),
        }
    }

    pub(super) fn risk_statement(&self, it: &Overrisk) -> String {
        format!(
            "`{}` is lost with probability {} in each iteration, where {} is allowed. In the base it is {}{}.",
            self.names.task(it.task),
            chance(it.variant.probability),
            chance(it.variant.allowed.unwrap_or(0.0)),
            if it.base.is_exact { "" } else { "at most " },
            chance(it.base.probability),
        )
    }

    pub(super) fn risk(&self, it: &Overrisk) -> Details {
        let (lost, mut timeline): (TaskId, _) = (self.partner(it.task), Timeline::default());
        let likeliest = it.likeliest.iter().copied().take(MAX_FAULTS);
        likeliest.clone().for_each(|hardware| self.strike(&mut timeline, Fault::Down(hardware)));
        timeline.add(self.names.lane(lost), Action::Skipped, self.names.task(it.task), true);
        let parts = likeliest.clone().map(|id| &self.variant.hardware[id]);
        let places = parts.clone().map(|part| {
            let probability = chance(part.loss_probability.unwrap_or(0.0));
            Label::new(part.element.span, format!("this fails with probability {probability}"))
        });
        let names = enumerate(likeliest.map(|id| self.hardware(id)), MAX_FAULTS);
        let lossless = parts
            .take(1)
            .map(|part| Remedy::Strengthen(vec![flag("Lossless", &part.element.path)]));
        let redesign = format!("Make {names} more reliable, or add a second route or trigger.");
        Details {
            given: vec![self.at_task(it.task, "this is within its bound")],
            lost: places.chain([Label::new(it.span, "this bound is exceeded")]).collect(),
            counterexample: Some(timeline),
            remedies: lossless.chain([Remedy::Redesign(redesign)]).collect(),
            cause: format!("The likeliest cause of loss is {names}"),
        }
    }
}
