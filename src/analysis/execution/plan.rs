//! The choices with which a simulation is steered.

use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};

use super::adjacency::Adjacency;
use super::bounds::Bounds;
use super::dag::Dag;
use super::graph::{EventId, EventKind, JobGraph, LegId, Quorum};
use super::moment::{Moment, Picos};
use crate::design::{ClockId, CoreId};

/// Wishes only. The simulator keeps to the rules where the two conflict.
#[derive(Clone, Debug)]
pub struct Plan {
    /// When each event should happen.
    pub wanted: IndexVec<EventId, Moment>,
    /// Smaller goes first among events of one moment, and among legs that may run.
    pub rank: IndexVec<EventId, u32>,
    /// Events for which others are cut short, so that they happen when they are wanted.
    pub urgent: Vec<EventId>,
    /// Who runs on a core from each time on.
    pub script: BTreeMap<(CoreId, Picos), Option<LegId>>,
    /// Whether a job that has used up its time stays unfinished while others on its core still have
    /// some, as it does if it falls just short of its largest time.
    pub lingering: bool,
    /// Whether a leg takes a core that is not preempted even just before more urgent ones are released.
    pub grabbing: bool,
    /// A clock that runs ahead of the others as far as it can.
    pub leader: Option<ClockId>,
    /// The execution stops once all of these have happened, if there are any.
    pub last: Vec<EventId>,
}

impl Plan {
    /// Nothing takes any time, and the targets come in this order, each as soon as it can. Events
    /// that no target needs follow in topological order. `choose` picks the causes of a dispatch.
    pub fn prompt(
        graph: &JobGraph,
        bounds: &Bounds,
        order: &Dag,
        causes: &Adjacency,
        targets: impl IntoIterator<Item = EventId>,
        mut choose: impl FnMut(&Quorum) -> Vec<EventId>,
    ) -> Self {
        const UNSEEN: u32 = u32::MAX;
        const OPEN: u32 = u32::MAX - 1;
        let mut rank = index_vec![UNSEEN; causes.node_count()];
        let (mut next, mut stack) = (0, Vec::new());
        for target in targets.into_iter().chain(order.order.iter().copied()) {
            stack.push((target, false));
            while let Some((event, expanded)) = stack.pop() {
                if expanded {
                    (rank[event], next) = (next, next + 1);
                } else if rank[event] == UNSEEN {
                    rank[event] = OPEN;
                    stack.push((event, true));
                    // What time puts first needs no rank, and would only keep the core.
                    if !graph.is_timed()
                        || graph.events.get(event).is_some_and(|_| !graph.is_marker(event))
                    {
                        stack.extend(causes.of(event).iter().map(|&cause| (cause, false)));
                    }
                    if let Some(quorum) = graph.quorums.get(&event) {
                        stack.extend(choose(quorum).into_iter().map(|cause| (cause, false)));
                    }
                }
            }
        }
        let wanted = bounds.earliest.clone();
        Self {
            wanted,
            rank,
            urgent: Vec::new(),
            script: BTreeMap::new(),
            lingering: false,
            grabbing: false,
            leader: None,
            last: Vec::new(),
        }
    }

    /// The jobs of the chosen legs take as long as they can.
    pub fn slow_down(&mut self, graph: &JobGraph, chosen: impl Fn(LegId) -> bool) {
        for job in graph.jobs.iter().filter(|job| chosen(job.leg)) {
            self.wanted[job.end()] = Moment::NEVER;
        }
        // Ranks decide who keeps a core that is not preempted, and not who asks first.
        for leg in graph.legs.indices().filter(|&leg| chosen(leg) && graph.only_keeps_core(leg)) {
            self.wanted[graph.legs[leg].steps.start] = Moment::NEVER;
        }
    }

    /// All messages take as long as they can.
    pub fn delay_messages(&mut self, graph: &JobGraph) {
        for event in graph.events.indices() {
            if matches!(graph.kind(event), EventKind::Arrive(_) | EventKind::Send(_)) {
                self.wanted[event] = Moment::NEVER;
            }
        }
    }

    /// The event comes after all that it need not come before.
    pub fn hold_back(&mut self, graph: &JobGraph, event: EventId) {
        let last = self.rank.len() as u32;
        self.wanted[event] = Moment::NEVER;
        self.rank[event] = self.rank[event] % last + last;
        if let Some(leg) = graph.leg_of(event) {
            let first = graph.legs[leg].steps.start;
            self.rank[first] = self.rank[first] % last + last;
        }
    }
}
