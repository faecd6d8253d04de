//! A slice with no names and no absolute times. The encoding reads nothing else, so what the solver
//! says of one shape holds for every slice that has it.
//!
//! Clocks, cores, queues, legs, pools and locks are numbered afresh in each shape.

use std::ops::Range;

use index_vec::IndexVec;
use smallvec::SmallVec;

use super::graph::{LegId, LockId, PoolId, QueueId, Regime};
use super::moment::{Moment, Picos};
use crate::design::{ClockId, CoreId};
use crate::ids::ids;

ids! { NodeId }

pub type Nodes = SmallVec<[NodeId; 2]>;

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    pub regime: Regime,
    pub nodes: IndexVec<NodeId, Node>,
    pub clocks: IndexVec<ClockId, Timeline>,
    pub legs: IndexVec<LegId, Leg>,
    pub queues: IndexVec<QueueId, Queue>,
    pub pools: IndexVec<PoolId, Picos>,
    pub locks: IndexVec<LockId, Lock>,
}

/// An event, or a level of priority in the known order.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Node {
    pub kind: Kind,
    pub clock: Option<ClockId>,
    /// The phases in which it can happen. They run past the last if it need not happen at all.
    pub phases: Range<usize>,
    /// What the rules let it wait for. Nothing for instants and boundaries, which time brings.
    pub waits: Nodes,
    /// What is known to precede it.
    pub follows: Nodes,
    /// It also waits for so many of these.
    pub quorum: Option<(usize, Nodes)>,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Needs no core, and comes at any moment after its causes.
    #[default]
    Free,
    Instant,
    /// Comes as soon as its causes have happened.
    Dispatch,
    Step(LegId),
    Take(LegId, LockId),
}

/// A bound on the time from one node to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gap {
    AtMost(NodeId, Picos),
    MoreThan(NodeId, Picos),
    /// If the node happens by the end of the phase, its message arrives before the boundary or instant.
    Before {
        phase: usize,
        arrival: NodeId,
        boundary: NodeId,
    },
}

/// Time on one clock is cut into points. At each come the phase before its instant and, if there is
/// an instant, the instant's own phase and the one after it.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Timeline {
    pub phases: Vec<Phase>,
    /// The time between two points, or zero where only instants are points.
    pub step: Picos,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Phase {
    pub moment: Moment,
    pub is_instant: bool,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Leg {
    pub clock: ClockId,
    pub steps: Range<NodeId>,
    pub jobs: SmallVec<[Job; 1]>,
    pub queue: QueueId,
    /// Zero is the most urgent in its queue. Absent if it neither outranks nor yields.
    pub rank: Option<usize>,
    pub takes_locks: bool,
    /// Whether its only take is its first step, for a core that is not preempted.
    pub only_keeps_core: bool,
}

/// One job, or several that follow each other with nothing of interest between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Job {
    pub start: NodeId,
    pub pool: Option<PoolId>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Queue {
    pub core: CoreId,
    /// From the most urgent down.
    pub legs: Vec<LegId>,
    /// For each phase, whether its partition is out of its windows. Empty if it has none.
    pub is_closed: Vec<bool>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Lock {
    pub capacity: usize,
    pub spans_clocks: bool,
    /// Each take, with the end that gives the lock back.
    pub holds: Vec<(NodeId, NodeId)>,
}

/// A goal, in the nodes of a shape.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Question {
    pub done: Nodes,
    pub pending: Nodes,
}

/// What a model of the formula says happens.
#[derive(Debug)]
pub struct Course {
    pub places: IndexVec<NodeId, Place>,
    /// Who runs on a core from each point to the next, in the order of time on each core.
    pub runs: Vec<(CoreId, Picos, Option<LegId>)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub tick: usize,
    /// Absent if it happens after the last phase, or has no clock.
    pub moment: Option<Moment>,
    pub is_in_cut: bool,
}

impl Shape {
    pub fn is_timed(&self) -> bool {
        self.regime != Regime::Untimed
    }

    pub fn leg_of(&self, node: NodeId) -> Option<&Leg> {
        match self.nodes[node].kind {
            Kind::Step(leg) | Kind::Take(leg, _) => Some(&self.legs[leg]),
            _ => None,
        }
    }

    /// Roughly how many entries it holds.
    pub fn size(&self) -> usize {
        self.nodes.len() + self.clocks.iter().map(|clock| clock.phases.len()).sum::<usize>()
    }
}

impl Node {
    /// Instants have a tick already, and a dispatch shares that of its cause.
    pub fn needs_own_tick(&self) -> bool {
        self.clock.is_some() && !matches!(self.kind, Kind::Instant | Kind::Dispatch)
    }
}

impl Job {
    pub fn end(self) -> NodeId {
        self.start + 1
    }
}

impl Queue {
    pub fn is_open(&self, phase: usize) -> bool {
        self.is_closed.get(phase) != Some(&true)
    }
}
