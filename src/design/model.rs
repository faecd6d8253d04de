//! The task and stream graph of one design in one combination of modes.

use std::ops::Range;

use index_vec::IndexVec;
use smallvec::SmallVec;

use super::Time;
use crate::ids::ids;
use crate::source::Span;

ids! {
    ThreadId, BodyId, TaskId, StreamId, HardwareId, CoreId, PartitionId, DataId, FlowId,
    AnnotationId,
    /// Processors with one `Reference_Time` have one clock.
    ClockId,
}

#[derive(Clone, Debug, Default)]
pub struct Design {
    /// The root's qualified name, with the span of its name in its declaration.
    pub root: Element,
    pub threads: IndexVec<ThreadId, Thread>,
    pub bodies: IndexVec<BodyId, Body>,
    pub tasks: IndexVec<TaskId, Task>,
    pub streams: IndexVec<StreamId, Stream>,
    pub hardware: IndexVec<HardwareId, Hardware>,
    pub cores: IndexVec<CoreId, Core>,
    pub partitions: IndexVec<PartitionId, Partition>,
    pub data: IndexVec<DataId, Data>,
    pub flows: IndexVec<FlowId, Flow>,
    pub annotations: IndexVec<AnnotationId, Annotation>,
    pub data_flow_order_only: Mark,
    /// The base paths that `Chaotic::Removed` lists.
    pub removed: Vec<(String, AnnotationId)>,
    /// Groups of threads whose order among each other is irrelevant, the holder included.
    pub order_irrelevant: Vec<(Vec<ThreadId>, AnnotationId)>,
    pub must_precede: Vec<(TaskId, TaskId, AnnotationId)>,
    /// Sentences on what was assumed where the model is silent.
    pub assumptions: Vec<String>,
    /// Sentences on what the model says and the design leaves out.
    pub not_analysed: Vec<String>,
}

impl Design {
    /// The time that a periodic receiver has, if a message may take longer than that. It would miss
    /// its deadline if it waited.
    pub fn time_too_short_for(&self, stream: &Stream) -> Option<Time> {
        let receiver = &self.threads[self.thread_of(stream.consumers[0])];
        let period = receiver.period.filter(|_| receiver.protocol == Protocol::Periodic)?;
        let due = receiver.deadline.unwrap_or(period).value;
        let offset = receiver.offset.map_or(0, |it| it.value.0);
        (stream.remote && stream.delay?.value.0 > due.0.saturating_add(offset)).then_some(due)
    }

    /// Whether the thread may run on cores with different clocks.
    pub fn roams(&self, thread: &Thread) -> bool {
        thread.cores.iter().any(|&core| self.cores[core].clock != self.cores[thread.cores[0]].clock)
    }

    pub fn thread_of(&self, task: TaskId) -> ThreadId {
        self.bodies[self.tasks[task].body].thread
    }

    /// The sender and the receiver.
    pub fn threads_of(&self, stream: &Stream) -> (ThreadId, ThreadId) {
        (self.thread_of(stream.producer), self.thread_of(stream.consumers[0]))
    }

    /// Whether it is the only task of its thread.
    pub fn is_alone(&self, task: TaskId) -> bool {
        let body = &self.bodies[self.tasks[task].body];
        self.threads[body.thread].bodies.len() == 1 && body.first() == body.last()
    }

    /// The thread on whose core the task runs: its server, else its own.
    pub fn executor_of(&self, task: TaskId) -> ThreadId {
        self.tasks[task].server.unwrap_or_else(|| self.thread_of(task))
    }
}

/// Something with an instance path and a declaration.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Element {
    /// Dotted and without the root, spelt as declared.
    pub path: String,
    pub span: Span,
}

/// One `Chaotic` value that is written in the model, as it applies to one element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Annotation {
    /// The name within `Chaotic`, such as `InOrder`.
    pub property: &'static str,
    /// The instance path of the element that it is written for; empty for the root.
    pub path: String,
    /// The property association.
    pub span: Span,
}

/// The annotation that makes a Boolean `Chaotic` property true, if any does.
pub type Mark = Option<AnnotationId>;

/// A task's marks include those of its enclosing calls and its thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tolerances {
    pub loss: Mark,
    pub reorder: Mark,
    pub rate: Mark,
    pub optional: Mark,
}

/// A value with the property association that gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stated<T> {
    pub value: T,
    pub span: Span,
}

/// A thread, a device, or a component that counts as one thread.
#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub element: Element,
    /// The qualified name of its component type, in lower case.
    pub classifier: String,
    /// It is a process, system or abstract component that counts as a thread.
    pub stands_in: bool,
    /// Empty for a thread that only serves calls. A clock runs only the first.
    pub bodies: SmallVec<[BodyId; 1]>,
    pub protocol: Protocol,
    /// Never zero.
    pub period: Option<Stated<Time>>,
    /// Only periodic threads have one.
    pub offset: Option<Stated<Time>>,
    /// Only a stated `Deadline`, not the default.
    pub deadline: Option<Stated<Time>>,
    /// The largest time that its own tasks take together, as the thread, its ports or enclosing
    /// calls state it. Absent if only the tasks themselves state theirs.
    pub execution_time: Option<Stated<Time>>,
    pub priority: Option<Stated<i64>>,
    /// Where it may run; never empty.
    pub cores: SmallVec<[CoreId; 1]>,
    pub partition: Option<PartitionId>,
    pub scheduler: Scheduler,
    /// The `Actual_Processor_Binding` that places it.
    pub binding: Option<Span>,
    /// The `FailsSeparately` holders that it is in or on. Equal ids mean one holder.
    pub fails_separately: SmallVec<[AnnotationId; 1]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Protocol {
    /// Also a thread with a `Period` and no `Dispatch_Protocol`.
    Periodic,
    /// Aperiodic or sporadic.
    EventDriven,
    Hybrid,
    Background,
    /// Timed, unknown or unstated.
    #[default]
    Unconstrained,
}

/// The scheduler nearest to a thread: its partition's, its core's or its processor's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scheduler {
    /// What orders threads that have no `Priority`.
    pub policy: Option<Stated<Policy>>,
    pub non_preemptive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    RateMonotonic,
    DeadlineMonotonic,
    EarliestDeadline,
}

/// What one dispatch of a thread runs: its compute entrypoint, or an event port's own.
#[derive(Clone, Debug)]
pub struct Body {
    pub thread: ThreadId,
    /// Consecutive ids in call order; never empty.
    pub tasks: Range<TaskId>,
    /// Outer sections come before those that they contain.
    pub sections: Vec<Section>,
}

impl Body {
    pub fn first(&self) -> TaskId {
        self.tasks.start
    }

    pub fn last(&self) -> TaskId {
        self.tasks.end - 1
    }

    pub fn task_ids(&self) -> impl DoubleEndedIterator<Item = TaskId> + Clone + use<> {
        (self.tasks.start.index()..self.tasks.end.index()).map(TaskId::new)
    }
}

/// What a thread or a call holds from the start of one task to the end of another.
#[derive(Clone, Debug)]
pub struct Section {
    /// The thread or call.
    pub holder: Element,
    pub first: TaskId,
    pub last: TaskId,
    /// Taken in any order. None is held by an enclosing section already, except a server
    /// that is called again while it serves.
    pub held: SmallVec<[Held; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Held {
    Lock(DataId),
    /// A thread that serves the call. It stands alone in its section.
    Server(ThreadId),
}

#[derive(Clone, Debug)]
pub struct Task {
    /// The call, or the thread or port if there is no call.
    pub element: Element,
    pub is_call: bool,
    pub body: BodyId,
    /// The qualified name that matching goes by, in lower case.
    pub identity: String,
    pub id: Option<(String, AnnotationId)>,
    /// The other thread that runs this call while its own thread waits.
    pub server: Option<ThreadId>,
    /// The largest time of the call itself.
    pub execution_time: Option<Stated<Time>>,
    pub accesses: Vec<Access>,
    pub tolerances: Tolerances,
    pub max_loss_probability: Option<(f64, AnnotationId)>,
}

/// A task reaches a data component, itself or through its thread or an enclosing call.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub data: DataId,
    pub may_write: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Data {
    pub element: Element,
    pub lock: Option<Lock>,
    pub race_tolerant: Mark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lock {
    /// How many holders it admits; at least one.
    pub capacity: u32,
    pub ceiling: bool,
}

/// One message for each run of the producer.
#[derive(Clone, Debug)]
pub struct Stream {
    pub kind: StreamKind,
    /// The connections that it runs through. A nameless one has an empty path. The first is
    /// the one declared highest, on which an annotation reaches the fewest other streams.
    pub segments: SmallVec<[Element; 1]>,
    pub producer: TaskId,
    /// Every call that is wired to the destination, else the first task that the port's
    /// dispatch runs; never empty, and all of one body.
    pub consumers: SmallVec<[TaskId; 1]>,
    pub source: Port,
    pub destination: Port,
    pub delivery: Delivery,
    /// The annotation or `Timing` behind a delivery that is not sampled.
    pub delivery_span: Option<Span>,
    /// Whether an `InOrder` stream is immediate too. With offsets the two wait for different jobs.
    pub also_immediate: bool,
    /// Whether an arrival dispatches the consumers' body. False in a trigger cycle that
    /// nothing enters, and for all but event-driven and hybrid threads.
    pub triggers: bool,
    pub departure: Departure,
    pub remote: bool,
    /// The hops of each connection that joins the two ports; a connection with no route has an
    /// empty one. Virtual buses that are not `Lossless` themselves are replaced by what they are
    /// bound to, and the processors at the ends are left out. Empty for a local stream.
    /// A route that names only those processors is empty too, and then the stream is not `lossy`.
    pub routes: Vec<Vec<HardwareId>>,
    pub lossy: bool,
    /// The largest stated delay of a remote stream.
    pub delay: Option<Stated<Time>>,
    /// Present at an event or event data port.
    pub queue: Option<Queue>,
    pub in_order: Mark,
    pub tolerances: Tolerances,
    pub max_age: Option<(u64, AnnotationId)>,
}

impl Stream {
    /// Its highest connection, else the port at which it ends.
    pub fn span(&self) -> Span {
        self.segments.first().map_or(self.destination.span, |segment| segment.span)
    }

    pub fn is_blocking(&self) -> bool {
        matches!(self.delivery, Delivery::Immediate | Delivery::InOrder)
    }

    /// Whether it blocks or dispatches its receiver.
    pub fn is_awaited(&self) -> bool {
        self.is_blocking() || self.triggers
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StreamKind {
    /// Between two threads.
    Port,
    /// Between two calls of one body.
    Parameter,
    /// From the task before a remote call to the call's first task. If the call comes first in
    /// its body, both ends are that first task.
    Request,
    /// From a remote call's last task to the next one. If the call comes last in its body,
    /// both ends are that last task.
    Reply,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Port {
    /// The feature's dotted name within its thread or call, in lower case.
    pub name: String,
    /// Whether a connection inside the thread joins it to the call.
    pub wired: bool,
    pub span: Span,
}

/// `Immediate` and `Delayed` stand only where they have a meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Delivery {
    Sampled,
    Immediate,
    InOrder,
    Delayed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Departure {
    /// When the last task of the producer's body ends.
    AtEnd,
    /// At any moment during the producer, from its event port.
    DuringCall,
    /// At any moment while the body runs, by `Output_Time`.
    DuringBody,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Queue {
    /// At least one.
    pub size: u64,
    pub takes_all: bool,
}

/// A processor, a device or a hop: something that can fail on its own.
#[derive(Clone, Debug)]
pub struct Hardware {
    /// The implicit processor has an empty path and the root's span.
    pub element: Element,
    pub kind: HardwareKind,
    pub lossless: Mark,
    pub loss_probability: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HardwareKind {
    Processor,
    Device,
    Bus,
}

/// Runs one job at a time. A processor with no `Core_Id`s, or a device, has exactly one.
#[derive(Clone, Debug)]
pub struct Core {
    pub element: Element,
    pub processor: HardwareId,
    pub clock: ClockId,
}

/// A virtual processor under a `Module_Schedule`.
#[derive(Clone, Debug)]
pub struct Partition {
    pub element: Element,
    /// Where it may run in each cycle: in order, disjoint and none empty. There may be none.
    pub windows: Vec<Range<Time>>,
    /// The time after which the windows repeat; never zero.
    pub cycle: Time,
    pub schedule: Span,
}

/// An end-to-end flow.
#[derive(Clone, Debug)]
pub struct Flow {
    pub element: Element,
    /// The streams between threads, in order; never empty.
    pub streams: Vec<StreamId>,
    /// The upper end of its `Latency`.
    pub bound: Option<Stated<Time>>,
}
