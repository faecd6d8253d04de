//! Puts a difference into an architect's words, with its places and its remedies.

mod blocking;
mod changes;
mod faults;
mod input;
mod locks;
mod messages;
mod order;
mod quantities;
mod structure;
mod windows;

use std::cell::{OnceCell, RefCell, RefMut};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::ProposedValue;
use super::behaviour::Evidence;
use super::difference::{Carried, Difference};
use super::names::Names;
use super::{Finding, Pair, Proposal, Remedy, Timeline};
use crate::design::{Design, HardwareId, HardwareKind, Stream, TaskId, ThreadId};
use crate::diagnostic::Label;
use crate::source::Span;
use blocking::Blocking;

/// A sentence lists this many names.
const MAX_NAMED: usize = 6;

pub struct Wording<'a> {
    pair: &'a Pair<'a>,
    base: &'a Design,
    variant: &'a Design,
    names: Names<'a>,
    blocking: OnceCell<RefCell<Blocking<'a>>>,
    /// The pairs of the base's threads of which the second waits for the first.
    awaited_in_base: OnceCell<FxHashSet<(ThreadId, ThreadId)>>,
    /// The threads that have an `OrderIrrelevant`, written or proposed; there is room for one.
    order_holders: RefCell<FxHashSet<&'a str>>,
}

/// All of a finding but its kind, its tasks and its message.
#[derive(Default)]
struct Details {
    given: Vec<Label>,
    lost: Vec<Label>,
    counterexample: Option<Timeline>,
    remedies: Vec<Remedy>,
    cause: String,
}

impl Details {
    /// What the evidence says of the base replaces what is known without it.
    fn shown_by(mut self, evidence: &Evidence) -> Self {
        if !evidence.given.is_empty() {
            self.given.clone_from(&evidence.given);
        }
        Self { counterexample: Some(evidence.timeline.clone()), ..self }
    }
}

impl<'a> Wording<'a> {
    pub fn new(pair: &'a Pair<'a>) -> Self {
        let Pair { base, variant, .. } = *pair;
        let holders =
            variant.order_irrelevant.iter().map(|(_, by)| &*variant.annotations[*by].path);
        let order_holders = RefCell::new(holders.collect());
        Self {
            pair,
            base,
            variant,
            names: Names::new(pair),
            blocking: OnceCell::new(),
            awaited_in_base: OnceCell::new(),
            order_holders,
        }
    }

    /// The remedies that it proposes can be applied together with all that were proposed before.
    pub fn finding(&self, difference: Difference<'_>) -> Finding {
        let Details { given, lost, counterexample, remedies, cause } = match difference {
            Difference::Missing(task) => self.missing(task),
            Difference::Added(task) => self.added(task),
            Difference::Disconnected(link) => self.disconnected(link),
            Difference::Deadlock(it) if !it.waits.is_empty() => self.lock_deadlock(it),
            Difference::Deadlock(deadlock) => self.deadlock(deadlock),
            Difference::Rate(change) => self.rate(change),
            Difference::Overrun(overrun) => self.overrun(overrun),
            Difference::Age(carried, change) => self.age(carried, change),
            Difference::Race(race) => self.race(race),
            Difference::Overflow(carried, overflow) => self.overflow(carried, overflow),
            Difference::Latency(exceeded) => self.latency(exceeded),
            Difference::LossProbability(risk) => self.risk(risk),
            Difference::MessageLoss(carried) => self.message_loss(carried),
            Difference::Loss(loss) => self.loss(loss),
            Difference::CommonCause(shared) => self.common_cause(shared),
            Difference::Reorder(order) => self.reorder(order),
        };
        let (kind, tasks) = (difference.kind(), self.paths(difference));
        let (message, modes, in_base) = (self.message(difference), Vec::new(), None);
        Finding {
            kind,
            tasks,
            message,
            given,
            lost,
            counterexample,
            in_base,
            remedies,
            cause,
            modes,
        }
    }

    pub fn paths(&self, difference: Difference<'_>) -> Vec<String> {
        let tasks = difference.tasks().into_iter();
        let path = |design: &Design, task: TaskId| design.tasks[task].element.path.clone();
        let matched = tasks.clone().filter_map(|task| self.pair.in_base[task]);
        match difference {
            Difference::Deadlock(_) if matched.clone().next().is_some() => {
                matched.sorted().map(|task| path(self.base, task)).collect()
            }
            Difference::Added(_) | Difference::Deadlock(_) => {
                tasks.map(|task| path(self.variant, task)).collect()
            }
            _ => tasks.map(|task| path(self.base, task)).collect(),
        }
    }

    fn blocking(&self) -> RefMut<'_, Blocking<'a>> {
        self.blocking.get_or_init(|| RefCell::new(Blocking::new(self.variant))).borrow_mut()
    }

    /// A stream of the variant, such as "`app.feed`".
    fn stream(&self, stream: &Stream) -> String {
        let receiver = self.names.thread(self.variant.threads_of(stream).1);
        let nameless = || format!("the connection to `{receiver}.{}`", stream.destination.name);
        connection(stream).map_or_else(nameless, |path| format!("`{path}`"))
    }

    /// Such as "bus `cable`".
    fn hardware(&self, id: HardwareId) -> String {
        let hardware = &self.variant.hardware[id];
        let kind = match hardware.kind {
            HardwareKind::Processor => "processor",
            HardwareKind::Device => "device",
            HardwareKind::Bus => "bus",
        };
        match &*hardware.element.path {
            "" => "the implicit processor".to_owned(),
            path => format!("{kind} `{path}`"),
        }
    }

    fn partner(&self, task: TaskId) -> TaskId {
        self.pair.in_variant[task].expect("this kind of finding is about matched tasks")
    }

    /// The variant's threads for two tasks of the base.
    fn homes(&self, first: TaskId, second: TaskId) -> (ThreadId, ThreadId) {
        [first, second].map(|task| self.variant.thread_of(self.partner(task))).into()
    }

    fn at_task(&self, task: TaskId, text: impl Into<String>) -> Label {
        Label::new(self.base.tasks[task].element.span, text)
    }

    fn at_partner(&self, task: TaskId, text: impl Into<String>) -> Label {
        Label::new(self.variant.tasks[self.partner(task)].element.span, text)
    }

    /// The call or thread of the variant that holds annotations for a task.
    fn holder(&self, task: TaskId) -> &'a str {
        let thread = &self.variant.threads[self.variant.thread_of(task)];
        let (is_alone, task) = (self.variant.is_alone(task), &self.variant.tasks[task]);
        if task.is_call && !is_alone { &task.element.path } else { &thread.element.path }
    }

    /// On a connection of the link that has a name, else on its consumer.
    fn tolerate_loss_on(&self, carried: Carried<'_>) -> Option<Remedy> {
        match carried.link.streams(self.variant).find_map(connection) {
            Some(path) => Some(Remedy::Tolerate(vec![flag("LossTolerant", path)])),
            None => self.tolerate_task("LossTolerant", carried.consumer),
        }
    }

    /// Absent for a system or process that counts as a thread, which cannot hold the property.
    fn tolerate_task(&self, property: &'static str, task: TaskId) -> Option<Remedy> {
        let partner = self.partner(task);
        let can_hold = !self.variant.threads[self.variant.thread_of(partner)].stands_in;
        can_hold.then(|| Remedy::Tolerate(vec![flag(property, self.holder(partner))]))
    }
}

fn capitalised(text: &str) -> String {
    let mut rest = text.chars();
    rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).collect()
}

fn flag(property: &'static str, path: &str) -> Proposal {
    Proposal { property, value: ProposedValue::True, path: path.to_owned() }
}

/// The path of the connection on which to annotate a stream, unless none has a name.
fn connection(stream: &Stream) -> Option<&str> {
    stream.segments.iter().map(|segment| &*segment.path).find(|path| !path.is_empty())
}

fn at_stream(stream: &Stream, text: impl Into<String>) -> Label {
    Label::new(stream.span(), text)
}

/// What gives a task its deadline, else its thread.
fn deadline_of(design: &Design, task: TaskId) -> Span {
    let thread = &design.threads[design.thread_of(task)];
    thread.deadline.or(thread.period).map_or(thread.element.span, |deadline| deadline.span)
}
