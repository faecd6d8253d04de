//! What is asked about fault-free executions, and what comes back. Tasks are the base's.

use crate::analysis::Timeline;
use crate::design::{DataId, Held, StreamId, TaskId, Time};
use crate::diagnostic::Label;

/// More findings than this with one second task become one.
pub const MAX_FINDINGS_PER_TASK: usize = 20;

/// The streams that carry a value from one matched task to another; several past a gateway.
pub type Path = smallvec::SmallVec<[StreamId; 1]>;

/// A port or parameter stream of the variant, whose age is compared with the base's.
#[derive(Clone, Debug)]
pub struct AgeQuestion {
    pub producer: TaskId,
    pub consumer: TaskId,
    pub variant: Path,
    pub twins: Vec<Path>,
}

/// Which orders between two tasks of the base are waived. The relation is symmetric, except that
/// `MustPrecede` makes one direction owed.
pub trait OrderWaivers: Sync {
    /// Whether `first` before `second` is waived. Never for a task and itself.
    fn waives(&self, first: TaskId, second: TaskId) -> bool;
    /// Bounds the tasks `second` for which `waives(first, second)`, in either direction.
    fn reach(&self, first: TaskId) -> Reach;
    /// Whether every task's reach is `OnlyWith` or `AllBut` no task, and so costs nothing.
    fn is_all_or_nothing(&self) -> bool;
}

/// A list may name more tasks than it must; `waives` has the last word on those that it names.
pub enum Reach {
    /// The order is owed with every task that is not listed.
    OnlyWith(Vec<TaskId>),
    /// The order is waived with every other task that is not listed.
    AllBut(Vec<TaskId>),
}

/// Everything that differs, before tolerances; only `reorders` takes them into account.
#[derive(Debug, Default)]
pub struct Behaviour {
    pub rates: Vec<RateChange>,
    pub deadlock: Option<Deadlock>,
    /// The owed pairs that break. Past [`MAX_FINDINGS_PER_TASK`] for one second task, one more
    /// is listed and the rest may be left out.
    pub reorders: Vec<Reorder>,
    /// The pairs that break when no order is waived, cut in the same way.
    pub reorders_untolerated: Vec<(TaskId, TaskId)>,
    pub ages: Vec<AgeChange>,
    /// Cut like `reorders`, separately for those that `RaceTolerant` waives.
    pub races: Vec<Race>,
    pub overruns: Vec<Overrun>,
    pub base_overruns: Vec<TaskId>,
    pub compared: Tally,
    pub undecided: Vec<String>,
    pub assumptions: Vec<String>,
    pub not_analysed: Vec<String>,
}

impl Behaviour {
    /// Adds what was found about other tasks, or about other kinds of guarantee.
    pub(super) fn absorb(&mut self, other: Self) {
        self.rates.extend(other.rates);
        self.deadlock = self.deadlock.take().or(other.deadlock);
        self.reorders.extend(other.reorders);
        self.reorders_untolerated.extend(other.reorders_untolerated);
        self.ages.extend(other.ages);
        self.races.extend(other.races);
        self.overruns.extend(other.overruns);
        self.base_overruns.extend(other.base_overruns);
        self.undecided.extend(other.undecided);
        self.assumptions.extend(other.assumptions);
        self.not_analysed.extend(other.not_analysed);
        let (counts, more) = (&mut self.compared, other.compared);
        counts.rates += more.rates;
        counts.orders += more.orders;
        counts.fresh_inputs += more.fresh_inputs;
        counts.delayed_inputs += more.delayed_inputs;
        counts.exclusions += more.exclusions;
        counts.deadlines += more.deadlines;
    }
}

/// How many guarantees of the base were compared.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub rates: usize,
    pub orders: usize,
    pub fresh_inputs: usize,
    pub delayed_inputs: usize,
    pub exclusions: usize,
    pub deadlines: usize,
}

/// Why the base cannot be compared with anything.
#[derive(Debug)]
pub enum BadBase {
    Deadlock(Deadlock),
    /// No execution lets this task meet its deadline.
    MissesDeadline(TaskId),
    /// A `MustPrecede` of either model does not hold in the base.
    DoesNotPrecede(TaskId, TaskId),
}

/// A replayed execution of the variant.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub timeline: Timeline,
    /// The numbers of the runs in which its tasks break the guarantee.
    pub runs: [usize; 2],
    /// With times, such as "Q_filter can run until 600 µs, and Vz_control reads at 500 µs".
    pub timing: Option<String>,
    /// A `Dispatch_Offset` for the second task's thread that would keep the guarantee.
    pub safe_offset: Option<Time>,
    /// What the base's guarantee rests on.
    pub given: Vec<Label>,
    /// Whether it shows only when unstated execution times are taken as zero.
    pub second_comparison: bool,
}

#[derive(Debug)]
pub struct RateChange {
    pub task: TaskId,
    /// Such as "once every 10 ms" or "twice in each iteration".
    pub base: String,
    pub variant: String,
}

/// Tasks and streams are those of the design that deadlocks.
#[derive(Debug)]
pub struct Deadlock {
    pub stuck: Vec<TaskId>,
    /// The streams on the circular waits.
    pub cycle: Vec<StreamId>,
    /// A circular wait on locks and servers, in the order in which they were taken.
    pub waits: Vec<LockWait>,
    pub timeline: Timeline,
}

#[derive(Debug)]
pub struct LockWait {
    pub task: TaskId,
    /// Absent for a core that is not preempted.
    pub held: Option<Held>,
    pub holder: TaskId,
    pub since: Option<Time>,
}

#[derive(Debug)]
pub struct Reorder {
    pub first: TaskId,
    pub second: TaskId,
    pub evidence: Evidence,
}

#[derive(Debug)]
pub struct AgeChange {
    /// An index into the questions.
    pub question: usize,
    pub shift: Shift,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shift {
    /// The value can be this many producer periods older than in the base.
    Stale(u64),
    Early,
}

#[derive(Debug)]
pub struct Race {
    pub first: TaskId,
    pub second: TaskId,
    /// The variant's.
    pub data: DataId,
    pub evidence: Evidence,
}

#[derive(Debug)]
pub struct Overrun {
    pub task: TaskId,
    pub evidence: Evidence,
}
