//! The sentences of a finding: what the base guarantees, and what can happen in the variant.

use super::{MAX_NAMED, Wording, capitalised};
use crate::analysis::behaviour::Shift;
use crate::analysis::difference::{Carried, Difference};
use crate::analysis::faults::{Fault, Level, Loss};
use crate::design::StreamKind;
use crate::prose::enumerate;

impl Wording<'_> {
    pub fn message(&self, difference: Difference<'_>) -> String {
        let mut text = self.statement(difference);
        if let Some(timing) = difference.evidence().and_then(|it| it.timing.as_ref()) {
            text = format!("{text} {timing}.");
        }
        if difference.is_from_second_comparison() {
            text.push_str(" This shows only if unstated execution times are taken as zero.");
        }
        text
    }

    fn statement(&self, difference: Difference<'_>) -> String {
        let tasks = difference.tasks();
        let name = |&task| match difference {
            Difference::Added(_) | Difference::Deadlock(_) => self.names.variant_task(task),
            _ => self.names.task(task),
        };
        let [a, b] = [tasks.first(), tasks.last()].map(|task| task.map_or("", name));
        match difference {
            Difference::Missing(_) => format!("The base runs `{a}`, and the variant does not."),
            Difference::Added(_) => format!("The variant runs `{a}`, and the base does not."),
            Difference::Disconnected(link) => format!(
                "In the base `{a}` passes `{}` to `{b}`. The variant has no such connection.",
                link.first(self.base).source.name
            ),
            Difference::Deadlock(_) => {
                let stuck =
                    enumerate(tasks.iter().map(|task| format!("`{}`", name(task))), MAX_NAMED);
                format!("{stuck} can wait for ever. In the base no task can.")
            }
            Difference::Rate(change) => {
                let (old, new) = (&change.base, &change.variant);
                format!("In the base `{a}` runs {old}. In the variant it runs {new}.")
            }
            Difference::Overrun(_) => {
                format!("`{a}` can miss its deadline, which it never does in the base.")
            }
            Difference::Age(carried, change) => match change.shift {
                Shift::Early => format!(
                    "`{b}` can read a value from `{a}` too soon: in the base it always gets an \
                     earlier one."
                ),
                Shift::Stale(older) => format!(
                    "`{b}` can read an old value from `{a}`: {} older than it ever gets in the base.",
                    self.periods(carried, older)
                ),
            },
            Difference::Race(race) => format!(
                "`{a}` and `{b}` can use `{}` at once, and one of them may write. In the base they \
                 never race.",
                self.variant.data[race.data].element.path
            ),
            Difference::MessageLoss(carried) => {
                let message = capitalised(&message(carried.link.kind, a, b));
                match carried.twin {
                    Some(_) => format!("{message} can be lost. In the base it always arrives."),
                    None => format!("{message} can be lost. The base has no such message to lose."),
                }
            }
            Difference::Overflow(carried, overflow) => self.overflow_statement(carried, overflow),
            Difference::Latency(exceeded) => self.latency_statement(exceeded),
            Difference::LossProbability(risk) => self.risk_statement(risk),
            Difference::Loss(loss) => self.loss_statement(loss, a),
            Difference::CommonCause(shared) => format!(
                "The replicas `{a}` and `{b}` both stop if {} fails. In the base they share no \
                 processor that can fail.",
                self.hardware(shared.processor)
            ),
            Difference::Reorder(_) => format!(
                "In the base `{a}` always ends before `{b}` starts. In the variant `{b}` can start \
                 before that."
            ),
        }
    }

    fn periods(&self, carried: Carried<'_>, count: u64) -> String {
        let sender = &self.variant.threads[carried.link.threads(self.variant).0];
        let unit = if sender.period.is_some() { "period" } else { "iteration" };
        if count == 1 { format!("one {unit}") } else { format!("{count} {unit}s") }
    }

    fn loss_statement(&self, loss: &Loss, task: &str) -> String {
        let what = if loss.scenario[..] == [Fault::Job(self.partner(loss.task))] {
            format!("`{task}` can fail")
        } else {
            let faults = loss.scenario.iter().map(|&fault| self.fault(fault));
            format!("If {}, `{task}` is lost", enumerate(faults, super::faults::MAX_FAULTS))
        };
        let fault = match loss.level {
            Level::Messages => "loss of messages",
            Level::Processors => "processor failure",
            Level::Jobs => "fault",
        };
        match loss.survivor.map(|other| self.names.task(other)) {
            None => format!("{what}. In the base no {fault} stops it."),
            Some(other) => format!(
                "{what} while `{other}` completes. In the base any {fault} that stops `{task}` \
                 stops `{other}` too."
            ),
        }
    }

    /// A clause such as "processor `cpu` is down".
    fn fault(&self, fault: Fault) -> String {
        match fault {
            Fault::Drop(stream) => {
                let stream = &self.variant.streams[stream];
                let [from, to] =
                    [stream.producer, stream.consumers[0]].map(|t| self.names.variant_task(t));
                format!("{} does not arrive", message(stream.kind, from, to))
            }
            Fault::Down(processor) => format!("{} is down", self.hardware(processor)),
            Fault::Job(task) => format!("`{}` fails", self.names.variant_task(task)),
        }
    }
}

fn message(kind: StreamKind, producer: &str, consumer: &str) -> String {
    match kind {
        StreamKind::Request => format!("the request to run `{consumer}`"),
        StreamKind::Reply => format!("the reply after `{producer}`"),
        _ => format!("the message from `{producer}` to `{consumer}`"),
    }
}
