//! The events of one design and the rules between them. An execution is any order of the events,
//! with times, that keeps the rules; the search and the validator each read them on their own.

use std::ops::Range;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::adjacency::Adjacency;
use super::frames::Frame;
use super::moment::{Moment, Picos, Windows};
use crate::design::{BodyId, ClockId, CoreId, Held, PartitionId, StreamId, TaskId, ThreadId};
use crate::ids::ids;

ids! { EventId, JobId, RunId, LegId, QueueId, PoolId, LockId }

/// Which rules of time apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Regime {
    /// One iteration, in which only order counts.
    #[default]
    Untimed,
    /// Only executions that meet every deadline count.
    Punctual,
    /// Late jobs run on. Clocks are aligned, and unstated delays are zero.
    Late,
    /// No deadline counts and clocks are apart. A job's time may also pass between its takes.
    Adrift,
}

#[derive(Debug, Default)]
pub struct JobGraph {
    pub regime: Regime,
    /// Whether an execution counts even if it cannot be completed.
    pub may_stop: bool,
    pub events: IndexVec<EventId, Event>,
    /// What each event comes after, deadlines and frames included.
    pub after: Adjacency,
    /// The same edges, from the other end.
    pub before: Adjacency,
    /// Edges that the rules imply but do not state.
    pub implied: Vec<(EventId, EventId)>,
    /// A dispatch that needs only some of its causes.
    pub quorums: FxHashMap<EventId, Quorum>,
    /// The dispatches whose quorums hold an event, once for each time that they do.
    pub counted_by: FxHashMap<EventId, SmallVec<[EventId; 2]>>,
    /// By the event that they are measured from.
    pub gaps: FxHashMap<EventId, SmallVec<[Gap; 1]>>,
    /// The instants of each clock, in order.
    pub instants: IndexVec<ClockId, Vec<(Picos, EventId)>>,
    /// The frame boundaries, in order.
    pub boundaries: Vec<(Picos, EventId)>,
    pub runs: IndexVec<RunId, Run>,
    pub runs_of: IndexVec<BodyId, Range<RunId>>,
    pub jobs: IndexVec<JobId, Job>,
    pub legs: IndexVec<LegId, Leg>,
    pub queues: IndexVec<QueueId, Queue>,
    pub core_count: usize,
    pub windows: IndexVec<PartitionId, Windows>,
    /// The time that the jobs of a pool may take together.
    pub pools: IndexVec<PoolId, Picos>,
    pub locks: IndexVec<LockId, Lock>,
    /// The locks that an end gives back, by their `Take`.
    pub returns: FxHashMap<EventId, SmallVec<[EventId; 2]>>,
    /// For each stream between threads, the message of each run of its writer.
    pub messages: IndexVec<StreamId, Vec<Message>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub kind: EventKind,
    /// Absent for events that only order others: boundaries, and sampled arrivals across clocks.
    pub clock: Option<ClockId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// A clock reaches a time: deadlines are checked, windows change and jobs are released.
    Instant(Picos),
    /// On all clocks, the frames that end by this time are over.
    Boundary(Picos),
    /// At any moment.
    Release(BodyId),
    /// As soon as its causes have happened.
    Dispatch(BodyId),
    Take {
        job: JobId,
        lock: LockId,
        until: EventId,
    },
    Start(JobId),
    End(JobId),
    Send(StreamId),
    Arrive(StreamId),
    /// The deadline of a run that is not periodic has passed.
    Overdue(RunId),
}

#[derive(Clone, Debug)]
pub struct Quorum {
    pub count: usize,
    pub causes: Vec<EventId>,
}

/// A bound on the time from one event to another.
#[derive(Clone, Copy, Debug)]
pub struct Gap {
    pub to: EventId,
    pub time: Picos,
    pub kind: GapKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GapKind {
    AtMost,
    /// Or just that time, if an instant then lies between: it checks deadlines before all else.
    MoreThan,
    /// Across clocks: before the first boundary that is neither within the time nor before this.
    ByBoundary(Picos),
    /// Across clocks: before the first instant of the sender's clock that is not within the time.
    ByInstant(ClockId),
}

/// One dispatch of a body.
#[derive(Clone, Debug)]
pub struct Run {
    pub body: BodyId,
    pub frame: Frame,
    pub release: EventId,
    pub jobs: Range<JobId>,
    /// When its output is sent.
    pub end: EventId,
    /// The event at which its deadline has passed.
    pub due: Option<EventId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub task: TaskId,
    pub run: RunId,
    pub leg: LegId,
    pub start: EventId,
    /// Absent if it may take any time.
    pub pool: Option<PoolId>,
}

impl Job {
    pub fn end(self) -> EventId {
        self.start + 1
    }
}

/// The consecutive jobs of a run that one thread executes.
#[derive(Clone, Debug)]
pub struct Leg {
    pub thread: ThreadId,
    /// Its takes, starts and ends.
    pub steps: Range<EventId>,
    pub jobs: Range<JobId>,
    pub queues: SmallVec<[QueueId; 1]>,
    /// Larger is more urgent. Absent if it neither outranks nor yields.
    pub priority: Option<i64>,
    pub takes_locks: bool,
}

/// The legs of one partition, or of none, on one core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Queue {
    pub core: CoreId,
    pub partition: Option<PartitionId>,
}

#[derive(Clone, Debug)]
pub struct Lock {
    pub guards: Guarded,
    pub capacity: usize,
    pub takes: Vec<EventId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guarded {
    /// Data, or a thread that does one thing at a time.
    Held(Held),
    /// A scheduler that does not preempt.
    Queue(QueueId),
}

/// A local message has one event for both.
#[derive(Clone, Copy, Debug)]
pub struct Message {
    pub send: EventId,
    pub arrive: EventId,
}

/// The ids in a range.
pub fn each<I: index_vec::Idx>(
    range: &Range<I>,
) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + Clone + use<I> {
    (range.start.index()..range.end.index()).map(I::from_usize)
}

impl JobGraph {
    pub fn is_timed(&self) -> bool {
        self.regime != Regime::Untimed
    }

    pub fn kind(&self, event: EventId) -> EventKind {
        self.events[event].kind
    }

    /// The job of a step, which is an event that needs a core.
    pub fn job_of(&self, event: EventId) -> Option<JobId> {
        match self.kind(event) {
            EventKind::Take { job, .. } | EventKind::Start(job) | EventKind::End(job) => Some(job),
            _ => None,
        }
    }

    pub fn leg_of(&self, event: EventId) -> Option<LegId> {
        self.job_of(event).map(|job| self.jobs[job].leg)
    }

    /// The time of an instant, which in one iteration is an event like any other.
    pub fn instant_time(&self, event: EventId) -> Option<Picos> {
        match self.kind(event) {
            EventKind::Instant(time) if self.is_timed() => Some(time),
            _ => None,
        }
    }

    /// Whether the event stands for the passing of time and not for anything that the design does.
    pub fn is_marker(&self, event: EventId) -> bool {
        matches!(self.kind(event), EventKind::Instant(_) | EventKind::Boundary(_))
    }

    /// Whether the event needs no core and may come at any moment that its edges allow.
    pub fn is_chosen_freely(&self, event: EventId) -> bool {
        matches!(
            self.kind(event),
            EventKind::Release(_) | EventKind::Send(_) | EventKind::Arrive(_)
        )
    }

    pub fn windows_of(&self, queue: QueueId) -> Option<&Windows> {
        self.queues[queue].partition.map(|partition| &self.windows[partition])
    }

    pub fn is_open(&self, queue: QueueId, moment: Moment) -> bool {
        self.windows_of(queue).is_none_or(|windows| windows.is_open(moment))
    }

    pub fn clock_of(&self, leg: LegId) -> ClockId {
        self.events[self.legs[leg].steps.start].clock.unwrap_or(ClockId::new(0))
    }

    /// The run with this number, counted from zero.
    pub fn run(&self, body: BodyId, number: usize) -> &Run {
        &self.runs[self.runs_of[body].start + number]
    }

    pub fn number_of(&self, run: RunId) -> usize {
        run.index() - self.runs_of[self.runs[run].body].start.index()
    }

    /// The job of a task in one run of its body.
    pub fn job_in(&self, run: &Run, task: TaskId) -> JobId {
        run.jobs.start + (task.index() - self.jobs[run.jobs.start].task.index())
    }

    /// The steps with which a leg can begin: its first, or any of the locks that it takes first.
    pub fn first_steps(&self, leg: LegId) -> impl Iterator<Item = EventId> + Clone + '_ {
        let steps = &self.legs[leg].steps;
        each(steps)
            .take_while(|&step| !self.after.of(step).iter().any(|cause| steps.contains(cause)))
    }

    pub fn same_body(&self, first: LegId, second: LegId) -> bool {
        let body = |leg: LegId| self.runs[self.jobs[self.legs[leg].jobs.start].run].body;
        body(first) == body(second)
    }

    /// Whether each lock is taken in one queue only, and given back by the leg that took it.
    pub fn private_locks(&self) -> IndexVec<LockId, bool> {
        let home = |take: EventId| {
            let EventKind::Take { job, until, .. } = self.kind(take) else { return None };
            let leg = &self.legs[self.jobs[job].leg];
            (leg.queues.len() == 1 && leg.steps.contains(&until)).then(|| leg.queues[0])
        };
        let private = |lock: &Lock| {
            let first = home(lock.takes[0]);
            first.is_some() && lock.takes.iter().all(|&take| home(take) == first)
        };
        self.locks.iter().map(private).collect()
    }

    /// Whether a leg takes data or a thread, and not just its core.
    pub fn takes_held(&self, leg: &Leg) -> bool {
        each(&leg.steps).any(|step| self.held_by(step).is_some())
    }

    /// Whether the only lock of a leg is that of a scheduler that does not preempt.
    pub fn only_keeps_core(&self, leg: LegId) -> bool {
        let leg = &self.legs[leg];
        leg.takes_locks && !self.takes_held(leg)
    }

    pub fn spans_clocks(&self, lock: LockId) -> bool {
        let mut clocks = self.locks[lock].takes.iter().map(|&take| self.events[take].clock);
        clocks.next().is_some_and(|first| clocks.any(|clock| clock != first))
    }

    /// The last instant of the event's clock that has passed at the moment.
    pub fn instant_by(&self, clock: ClockId, moment: Moment) -> Option<EventId> {
        let instants = &self.instants[clock];
        let passed = instants.partition_point(|&(time, _)| Moment::after(time) <= moment);
        passed.checked_sub(1).map(|last| instants[last].1)
    }

    /// The first instant of the clock that has not passed at the moment.
    pub fn instant_from(&self, clock: ClockId, moment: Moment) -> Option<EventId> {
        let instants = &self.instants[clock];
        instants
            .get(instants.partition_point(|&(time, _)| Moment::after(time) <= moment))
            .map(|i| i.1)
    }

    /// The first moment at which the end of a `MoreThan` gap can come, if it begins at the time.
    pub fn overdue_from(&self, gap: &Gap, begun: Picos) -> Moment {
        let (due, clock) = (begun + gap.time, self.events[gap.to].clock);
        let has_instant =
            |clock: ClockId| self.instants[clock].binary_search_by_key(&due, |it| it.0).is_ok();
        match gap.time > 0 && clock.is_some_and(has_instant) {
            true => Moment::after(due),
            false => Moment::before(due + 1),
        }
    }

    /// The first boundary at or after the time.
    pub fn boundary_from(&self, time: Picos) -> Option<EventId> {
        self.boundaries.get(self.boundaries.partition_point(|&(at, _)| at < time)).map(|b| b.1)
    }

    /// The boundary or instant before which a message across clocks arrives, if it is sent then.
    pub fn marker_for(&self, gap: &Gap, sent: Moment) -> Option<EventId> {
        match gap.kind {
            GapKind::ByBoundary(settled) => self.boundary_from(settled.max(sent.time() + gap.time)),
            GapKind::ByInstant(clock) => self.instant_from(clock, sent.within(gap.time)),
            GapKind::AtMost | GapKind::MoreThan => None,
        }
    }

    /// The data or thread that a step takes.
    pub fn held_by(&self, event: EventId) -> Option<Held> {
        let EventKind::Take { lock, .. } = self.kind(event) else { return None };
        match self.locks[lock].guards {
            Guarded::Held(held) => Some(held),
            Guarded::Queue(_) => None,
        }
    }

    pub fn gaps_from(&self, event: EventId) -> &[Gap] {
        self.gaps.get(&event).map_or(&[], |gaps| gaps)
    }
}
