//! A small design as plain data. Times are whole milliseconds.
//!
//! Streams and annotations name tasks by number, so a call can move to another thread and keep
//! them. A task has the same number in a base and in its variant.

pub type Task = usize;
pub type Time = i32;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub threads: Vec<Thread>,
    pub streams: Vec<Stream>,
    pub processors: Vec<Processor>,
    pub buses: Vec<Bus>,
    pub data: Vec<Data>,
    pub data_flow_order_only: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thread {
    pub calls: Vec<Call>,
    pub dispatch: Dispatch,
    pub period: Option<Time>,
    pub offset: Time,
    pub deadline: Option<Time>,
    /// The largest `Compute_Execution_Time`.
    pub time: Option<Time>,
    pub priority: Option<u8>,
    pub processor: usize,
    /// The core or partition, 0 or 1, if the processor has them.
    pub slot: usize,
    /// May run on either core, if the processor has two.
    pub migrates: bool,
    pub tolerates: Tolerates,
    pub fails_separately: bool,
    /// Lists the thread of this task.
    pub order_irrelevant: Option<Task>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Dispatch {
    #[default]
    Unstated,
    Periodic,
    Aperiodic,
    Sporadic,
    Hybrid,
    Timed,
    Background,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    pub task: Task,
    pub time: Option<Time>,
    pub accesses: Vec<Access>,
    pub tolerates: Tolerates,
    pub optional: bool,
    pub must_precede: Option<Task>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Access {
    pub data: usize,
    pub writes: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerates {
    pub reorder: bool,
    pub loss: bool,
    pub rate: bool,
}

/// Between two threads a port connection. Forwards in one thread a parameter connection, which
/// has no properties. Backwards in one thread it is left out of the text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stream {
    /// Names its ports, alike in a base and its variant.
    pub port: usize,
    pub from: Task,
    pub to: Task,
    pub source: Source,
    /// Whether the destination port is wired to the call `to`.
    pub wired_in: bool,
    /// Joins event data ports, not data ports.
    pub event: bool,
    pub timing: Timing,
    pub in_order: bool,
    pub bus: Option<usize>,
    pub latency: Option<Time>,
    pub reorder_tolerant: bool,
    pub loss_tolerant: bool,
    pub optional: bool,
    pub max_age: Option<u32>,
}

/// What the source port is wired to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Source {
    #[default]
    Nothing,
    Parameter,
    /// The subprogram's own event port, so the message leaves during the call.
    EventPort,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Timing {
    #[default]
    Sampled,
    Immediate,
    Delayed,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Processor {
    pub faulty: bool,
    pub layout: Layout,
    pub protocol: Protocol,
    pub non_preemptive: bool,
    /// All processors with this have one `Reference_Time`.
    pub shares_clock: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Layout {
    #[default]
    OneCore,
    TwoCores,
    /// Each window's partition and duration.
    Windows(Vec<(usize, Time)>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Protocol {
    #[default]
    Unstated,
    FixedPriority,
    RateMonotonic,
    DeadlineMonotonic,
    EarliestDeadline,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bus {
    pub faulty: bool,
    pub latency: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Data {
    pub race_tolerant: bool,
}

impl Processor {
    pub fn major_frame(&self) -> Option<Time> {
        let Layout::Windows(windows) = &self.layout else { return None };
        Some(windows.iter().map(|window| window.1).sum())
    }
}

impl Model {
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.threads.iter().flat_map(|thread| &thread.calls)
    }

    pub fn tasks(&self) -> impl Iterator<Item = Task> {
        self.calls().map(|call| call.task)
    }

    pub fn has(&self, task: Task) -> bool {
        self.tasks().any(|other| other == task)
    }

    /// The task's thread, and its position there.
    pub fn place(&self, task: Task) -> (usize, usize) {
        let position = |thread: &Thread| thread.calls.iter().position(|call| call.task == task);
        let mut threads = self.threads.iter().enumerate();
        threads.find_map(|(at, thread)| Some((at, position(thread)?))).expect("a task of the model")
    }

    pub fn thread_of(&self, task: Task) -> usize {
        self.place(task).0
    }

    pub fn call(&self, task: Task) -> &Call {
        let (thread, position) = self.place(task);
        &self.threads[thread].calls[position]
    }

    /// The sending and the receiving thread.
    pub fn ends(&self, stream: &Stream) -> (usize, usize) {
        (self.thread_of(stream.from), self.thread_of(stream.to))
    }

    /// The streams between threads.
    pub fn connections(&self) -> impl Iterator<Item = &Stream> {
        self.streams.iter().filter(|it| !self.is_parameter(it))
    }

    /// The streams between the calls of one thread.
    pub fn parameters(&self) -> impl Iterator<Item = &Stream> {
        self.streams.iter().filter(|it| {
            let (from, to) = (self.place(it.from), self.place(it.to));
            from.0 == to.0 && from.1 < to.1
        })
    }

    pub fn is_parameter(&self, stream: &Stream) -> bool {
        self.thread_of(stream.from) == self.thread_of(stream.to)
    }

    /// Whether its source and its destination are wired to calls.
    pub fn is_wired(&self, stream: &Stream) -> [bool; 2] {
        [stream.source != Source::Nothing, stream.wired_in]
            .map(|it| it || self.is_parameter(stream))
    }

    pub fn producer(&self, stream: &Stream) -> Task {
        let calls = &self.threads[self.thread_of(stream.from)].calls;
        if self.is_wired(stream)[0] { stream.from } else { calls[calls.len() - 1].task }
    }

    pub fn consumer(&self, stream: &Stream) -> Task {
        let calls = &self.threads[self.thread_of(stream.to)].calls;
        if self.is_wired(stream)[1] { stream.to } else { calls[0].task }
    }

    /// Drops what an edit has left dangling or illegal.
    pub fn tidy(&mut self) {
        self.threads.retain(|thread| !thread.calls.is_empty());
        let tasks: Vec<_> = self.tasks().collect();
        self.streams.retain(|it| tasks.contains(&it.from) && tasks.contains(&it.to));
        for stream in &mut self.streams {
            stream.bus = stream.bus.filter(|&bus| bus < self.buses.len());
            if stream.event {
                stream.timing = Timing::Sampled;
            } else if stream.source == Source::EventPort {
                stream.source = Source::Parameter;
            }
            stream.in_order &= stream.timing != Timing::Delayed;
        }
        for thread in &mut self.threads {
            thread.processor %= self.processors.len();
            let layout = &self.processors[thread.processor].layout;
            thread.migrates &= *layout == Layout::TwoCores;
            if *layout == Layout::OneCore || thread.migrates {
                thread.slot = 0;
            }
            let is_periodic = matches!(thread.dispatch, Dispatch::Periodic | Dispatch::Unstated);
            thread.offset = thread.period.filter(|_| is_periodic).map_or(0, |p| thread.offset % p);
            let is_foreign = |task: &Task| thread.calls.iter().all(|call| call.task != *task);
            thread.order_irrelevant =
                thread.order_irrelevant.filter(|task| tasks.contains(task) && is_foreign(task));
            for call in &mut thread.calls {
                call.accesses.retain(|access| access.data < self.data.len());
                call.must_precede =
                    call.must_precede.filter(|task| tasks.contains(task) && *task != call.task);
            }
        }
    }
}
