//! The statements of a design that rule executions out, and can be dropped without changing its jobs.

use crate::analysis::execution::{Drive, Paces, reader, writer};
use crate::design::{BodyId, Delivery, Design, StreamId, TaskId, ThreadId, Time};
use crate::diagnostic::Label;

#[derive(Clone, Copy, Debug)]
pub enum Premise {
    ThreadTime(ThreadId),
    TaskTime(TaskId),
    Delay(StreamId),
    Deadline(ThreadId),
    Policy(ThreadId),
    /// With the policy, which would else take its place.
    Priority(ThreadId),
    Blocking(StreamId),
}

/// Times come first, so that they are spared where a priority or a wait will do.
pub fn all(design: &Design, paces: &Paces) -> Vec<Premise> {
    let (threads, streams) = (design.threads.indices(), design.streams.indices());
    let candidates = (threads.clone().map(Premise::ThreadTime))
        .chain(design.tasks.indices().map(Premise::TaskTime))
        .chain(streams.clone().map(Premise::Delay))
        .chain(threads.clone().map(Premise::Deadline))
        .chain(threads.clone().map(Premise::Policy))
        .chain(threads.map(Premise::Priority))
        .chain(streams.map(Premise::Blocking));
    let only_restricts = |premise: &Premise| match *premise {
        Premise::Deadline(id) => {
            let thread = &design.threads[id];
            let times = thread.deadline.zip(thread.period);
            times.is_none_or(|(deadline, period)| deadline.value <= period.value)
        }
        Premise::Policy(id) => design.threads[id].priority.is_none(),
        Premise::Blocking(id) => {
            !design.streams[id].triggers && paces.bodies[reader(design, id)].drive != Drive::Blocked
        }
        _ => true,
    };
    candidates.filter(|it| only_restricts(it) && it.label(design).is_some()).collect()
}

impl Premise {
    pub fn remove_from(self, design: &mut Design) {
        match self {
            Self::ThreadTime(id) => design.threads[id].execution_time = None,
            Self::TaskTime(id) => design.tasks[id].execution_time = None,
            Self::Delay(id) => design.streams[id].delay = None,
            Self::Deadline(id) => design.threads[id].deadline = None,
            Self::Policy(id) | Self::Priority(id) => {
                (design.threads[id].priority, design.threads[id].scheduler.policy) = (None, None);
            }
            Self::Blocking(id) => design.streams[id].delivery = Delivery::Sampled,
        }
    }

    /// Absent if the design does not state it.
    pub fn label(self, design: &Design) -> Option<Label> {
        let path = |id: ThreadId| &design.threads[id].element.path;
        let (span, text) = match self {
            Self::ThreadTime(id) => {
                let time = design.threads[id].execution_time?;
                (time.span, format!("`{}` takes at most {}", path(id), time.value))
            }
            Self::TaskTime(id) => {
                let (task, time) = (&design.tasks[id].element, design.tasks[id].execution_time?);
                (time.span, format!("`{}` takes at most {}", task.path, time.value))
            }
            Self::Delay(id) => {
                let delay = design.streams[id].delay?;
                (delay.span, format!("the message arrives within {}", delay.value))
            }
            Self::Deadline(id) => {
                let time = design.threads[id].deadline?;
                (time.span, format!("`{}` has ended {} after its release", path(id), time.value))
            }
            Self::Policy(id) => {
                (design.threads[id].scheduler.policy?.span, format!("this ranks `{}`", path(id)))
            }
            Self::Priority(id) => {
                let priority = design.threads[id].priority?;
                (priority.span, format!("`{}` has priority {}", path(id), priority.value))
            }
            Self::Blocking(id) => {
                return design.streams[id].is_blocking().then(|| awaited(design, id));
            }
        };
        Some(Label::new(span, text))
    }

    pub fn bodies(self, design: &Design) -> Vec<BodyId> {
        match self {
            Self::ThreadTime(id) | Self::Deadline(id) | Self::Policy(id) | Self::Priority(id) => {
                design.threads[id].bodies.to_vec()
            }
            Self::TaskTime(id) => vec![design.tasks[id].body],
            Self::Delay(id) | Self::Blocking(id) => vec![writer(design, id), reader(design, id)],
        }
    }
}

/// For a stream that blocks or triggers its reader.
pub fn awaited(design: &Design, id: StreamId) -> Label {
    let stream = &design.streams[id];
    let [writer, reader] = [stream.producer, stream.consumers[0]]
        .map(|task| &design.threads[design.thread_of(task)].element.path);
    match stream.delivery_span.filter(|_| stream.is_blocking()) {
        Some(span) => Label::new(span, format!("`{reader}` waits for the message of `{writer}`")),
        None => Label::new(stream.span(), format!("`{writer}` dispatches `{reader}`")),
    }
}

/// The period, offset and windows of a body's thread.
pub fn releases(design: &Design, paces: &Paces, body: BodyId, is_timed: bool) -> Vec<Label> {
    let thread = &design.threads[design.bodies[body].thread];
    let (path, drive) = (&thread.element.path, paces.bodies[body].drive);
    let has_clock = drive == Drive::Periodic || (is_timed && drive != Drive::Triggered);
    let period = thread.period.filter(|_| has_clock).map(|period| {
        let verb = if drive == Drive::Periodic { "is released" } else { "runs" };
        Label::new(period.span, format!("`{path}` {verb} every {}", period.value))
    });
    let offset = thread.offset.filter(|offset| offset.value > Time(0)).map(|offset| {
        Label::new(offset.span, format!("`{path}` is released {} into its period", offset.value))
    });
    let windows = thread.partition.map(|partition| {
        let partition = &design.partitions[partition];
        let text = format!("`{path}` runs only in the windows of `{}`", partition.element.path);
        Label::new(partition.schedule, text)
    });
    period.into_iter().chain(offset).chain(windows).collect()
}
