//! Turns the events of a slice into its shape.
//!
//! Nodes keep the order of their events, with the markers last and by time. So two slices get one
//! shape if they differ only in names and by a shift in time.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::hash::Hash;

use index_vec::{Idx, IndexVec};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Chains, Facts, Slice, timeline};
use crate::analysis::execution::graph::{
    self, EventId, EventKind, GapKind, LegId, LockId, PoolId, QueueId, each,
};
use crate::analysis::execution::moment::MAX_TIME;
use crate::analysis::execution::shape::*;
use crate::design::{ClockId, CoreId};

/// The events are in order of id. Those in chains stay only if they are `kept`. Absent if a clock
/// has too many points.
pub fn extract(
    facts: Facts,
    chains: &Chains,
    events: &[EventId],
    kept: &dyn Fn(EventId) -> bool,
) -> Option<(Shape, Slice)> {
    let graph = facts.graph;
    let (shown, hidden): (Vec<_>, Vec<_>) =
        events.iter().partition(|&&event| chains.next(event).is_none() || kept(event));
    let (markers, steps): (Vec<_>, Vec<_>) = shown.iter().partition(|&&it| graph.is_marker(it));
    let shape = Shape { regime: graph.regime, ..Shape::default() };
    let mut builder = Builder {
        facts,
        chains,
        shape,
        slice: Slice::default(),
        clocks: Numbering::default(),
        queues: Numbering::default(),
    };
    steps.into_iter().for_each(|event| builder.add_node(event));
    builder.add_legs();
    let window_changes = builder.add_timelines(&shown)?;
    builder.add_markers(markers.into_iter().chain(window_changes));
    builder.hide(&hidden);
    builder.add_edges();
    builder.add_times();
    Some((builder.shape, builder.slice))
}

struct Builder<'a> {
    facts: Facts<'a>,
    chains: &'a Chains,
    shape: Shape,
    slice: Slice,
    clocks: Numbering<ClockId>,
    queues: Numbering<QueueId>,
}

/// New numbers for some of a graph's ids, in the order in which they come up.
struct Numbering<I: Idx> {
    new: FxHashMap<I, I>,
    old: IndexVec<I, I>,
}

impl<I: Idx> Default for Numbering<I> {
    fn default() -> Self {
        Self { new: FxHashMap::default(), old: IndexVec::new() }
    }
}

impl<I: Idx + Hash> Numbering<I> {
    fn of(&mut self, old: I) -> I {
        *self.new.entry(old).or_insert_with(|| self.old.push(old))
    }
}

impl Builder<'_> {
    fn add_node(&mut self, event: EventId) {
        let graph = self.facts.graph;
        let kind = match graph.kind(event) {
            EventKind::Dispatch(_) => Kind::Dispatch,
            _ if graph.instant_time(event).is_some() => Kind::Instant,
            _ => Kind::Free,
        };
        let clock = graph.events[event].clock.map(|clock| self.clocks.of(clock));
        self.shape.nodes.push(Node { kind, clock, ..Node::default() });
        self.slice.nodes.insert(event, self.slice.events.push(event));
    }

    fn add_markers(&mut self, markers: impl Iterator<Item = EventId>) {
        let graph = self.facts.graph;
        let place = |&event: &EventId| {
            let (EventKind::Instant(time) | EventKind::Boundary(time)) = graph.kind(event) else {
                unreachable!("not a marker")
            };
            // Without time, the releases of all processors lie on one clock.
            let first = graph.before.of(event).iter().filter_map(|it| self.slice.nodes.get(it));
            let first = (!graph.is_timed()).then(|| first.min().copied());
            (graph.events[event].clock.map(|clock| self.clocks.new[&clock]), time, first, event)
        };
        for event in markers.sorted_by_cached_key(place).dedup() {
            self.add_node(event);
        }
        let nodes = &mut self.shape.nodes;
        let boundaries = self.slice.events.iter_enumerated();
        let boundaries =
            boundaries.filter(|it| matches!(graph.kind(*it.1), EventKind::Boundary(_)));
        for ((earlier, _), (later, _)) in boundaries.tuple_windows() {
            nodes[later].follows.push(earlier);
        }
    }

    fn add_legs(&mut self) {
        let graph = self.facts.graph;
        let steps = self.slice.events.iter_enumerated();
        let steps = steps.filter_map(|(node, &it)| Some((self.chains.leg_of(graph, it)?, node)));
        let (mut locks, mut pools) = (Numbering::<LockId>::default(), Numbering::default());
        let mut cores = Numbering::<CoreId>::default();
        for steps in steps.collect_vec().chunk_by(|a, b| a.0 == b.0) {
            let (id, old) = (self.slice.legs.push(steps[0].0), &graph.legs[steps[0].0]);
            let steps = steps[0].1..steps[0].1 + steps.len();
            let mut jobs = smallvec::SmallVec::new();
            for node in each(&steps) {
                self.shape.nodes[node].kind = Kind::Step(id);
                match graph.kind(self.slice.events[node]) {
                    EventKind::Start(_) => jobs.push(self.job(node, &mut pools)),
                    EventKind::Take { lock, until, .. } => {
                        let new = locks.of(lock);
                        if new == self.shape.locks.next_idx() {
                            let (capacity, spans_clocks) =
                                (graph.locks[lock].capacity, graph.spans_clocks(lock));
                            self.shape.locks.push(Lock { capacity, spans_clocks, holds: vec![] });
                        }
                        self.shape.locks[new].holds.push((node, self.slice.nodes[&until]));
                        self.shape.nodes[node].kind = Kind::Take(id, new);
                    }
                    _ => {}
                }
            }
            for &queue in &old.queues {
                let (new, core) = (self.queues.of(queue), cores.of(graph.queues[queue].core));
                if new == self.shape.queues.next_idx() {
                    self.shape.queues.push(Queue { core, legs: vec![], is_closed: vec![] });
                }
                self.shape.queues[new].legs.push(id);
            }
            self.shape.legs.push(Leg {
                clock: self.clocks.of(graph.clock_of(self.slice.legs[id])),
                steps,
                jobs,
                queue: self.queues.of(old.queues[0]),
                rank: None,
                takes_locks: old.takes_locks,
                only_keeps_core: graph.only_keeps_core(self.slice.legs[id]),
            });
        }
        self.slice.cores = cores.old;
        self.rank_legs();
    }

    /// The job that starts at the node, with those that are contracted into it.
    fn job(&mut self, start: NodeId, pools: &mut Numbering<PoolId>) -> Job {
        let graph = self.facts.graph;
        let [first, last] = [start, start + 1]
            .map(|node| graph.job_of(self.slice.events[node]).expect("a job has two steps"));
        let pool = graph.jobs[first].pool.map(|pool| pools.of(pool));
        if pool == Some(self.shape.pools.next_idx()) {
            let own = each(&(first..last + 1)).filter_map(|job| graph.jobs[job].pool).dedup();
            self.shape.pools.push(own.fold(0, |sum, it| (sum + graph.pools[it]).min(MAX_TIME)));
        }
        Job { start, pool }
    }

    /// Ranks are the same in every frame, where the priorities of earliest deadline first are not.
    fn rank_legs(&mut self) {
        let priority = |leg: LegId| self.facts.graph.legs[self.slice.legs[leg]].priority;
        for queue in &mut self.shape.queues {
            queue.legs.sort_by_key(|&leg| Reverse(priority(leg)));
            for (rank, level) in
                queue.legs.chunk_by(|&a, &b| priority(a) == priority(b)).enumerate()
            {
                level
                    .iter()
                    .for_each(|&leg| self.shape.legs[leg].rank = priority(leg).and(Some(rank)));
            }
        }
    }

    /// Returns the instants at which windows change.
    fn add_timelines(&mut self, events: &[EventId]) -> Option<Vec<EventId>> {
        let graph = self.facts.graph;
        let timed = events.iter().filter_map(|&it| Some((graph.events[it].clock?, it)));
        let members = timed.map(|(clock, event)| (self.clocks.of(clock), event)).into_group_map();
        let mut window_changes = Vec::new();
        for (new, &old) in self.clocks.old.iter_enumerated() {
            let jobs = self.shape.legs.iter().filter(|it| it.clock == new).flat_map(|it| &it.jobs);
            let pools = jobs.filter_map(|job| Some(self.shape.pools[job.pool?]));
            let (timeline, changes) = timeline::lay_out(self.facts, old, &members[&new], pools)?;
            self.slice.steps.insert(old, timeline.step);
            self.shape.clocks.push(timeline);
            window_changes.extend(changes);
        }
        Some(window_changes)
    }

    fn hide(&mut self, hidden: &[EventId]) {
        let mut heirs = FxHashMap::default();
        let mut chain = Vec::new();
        for &first in hidden.iter().rev() {
            let mut event = first;
            let heir = loop {
                if let Some(&heir) = self.slice.nodes.get(&event).or_else(|| heirs.get(&event)) {
                    break heir;
                }
                chain.push(event);
                event = self.chains.next(event).expect("only links of chains are hidden");
            };
            heirs.extend(chain.drain(..).map(|event| (event, heir)));
        }
        self.slice.hidden = hidden.iter().map(|&event| (event, heirs[&event])).collect();
    }

    /// The bounds have put an event outside the slice before those that wait for it.
    fn add_edges(&mut self) {
        let (Facts { graph, bounds, causes }, slice) = (self.facts, &self.slice);
        let nodes = &mut self.shape.nodes;
        let node = |event: &EventId| slice.nodes.get(event).copied();
        for (id, &event) in slice.events.iter_enumerated().filter(|it| !graph.is_marker(*it.1)) {
            let clock = graph.events[event].clock;
            let instant = clock.and_then(|clock| graph.instant_by(clock, bounds.earliest[event]));
            nodes[id].waits.extend(instant.as_ref().and_then(node));
            nodes[id].quorum = graph.quorums.get(&event).map(|graph::Quorum { count, causes }| {
                (*count, causes.iter().map(|cause| slice.nodes[cause]).collect())
            });
        }
        let shown = slice.events.iter_enumerated().map(|(id, &event)| (event, id));
        let mut open = shown.chain(slice.hidden.iter().copied()).rev().collect_vec();
        let mut levels = FxHashMap::default();
        while let Some((event, id)) = open.pop() {
            if event.index() < graph.events.len() && !graph.is_marker(event) {
                nodes[id].waits.extend(graph.after.of(event).iter().filter_map(node));
            }
            for &cause in causes.of(event) {
                let known = match (cause.index() >= graph.events.len()).then(|| levels.entry(cause))
                {
                    Some(Entry::Occupied(level)) => Some(*level.get()),
                    Some(Entry::Vacant(level)) => {
                        open.push((cause, nodes.next_idx()));
                        Some(*level.insert(nodes.push(Node::default())))
                    }
                    None => node(&cause),
                };
                nodes[id].follows.extend(known);
            }
        }
        for edges in nodes.iter_mut().flat_map(|node| [&mut node.waits, &mut node.follows]) {
            edges.sort_unstable();
            edges.dedup();
        }
    }

    /// Puts the nodes and the windows on the timelines, and then moves those to time zero.
    fn add_times(&mut self) {
        let Facts { graph, bounds, .. } = self.facts;
        for (id, &event) in self.slice.events.iter_enumerated() {
            let Some(clock) = self.shape.nodes[id].clock else { continue };
            let timeline = &self.shape.clocks[clock];
            let phases = timeline::phases_of(timeline, bounds, event);
            let gaps = graph.gaps_from(event).iter();
            let gaps = gaps.flat_map(|gap| self.gaps(gap, timeline, phases.start)).collect();
            (self.shape.nodes[id].phases, self.shape.nodes[id].gaps) = (phases, gaps);
        }
        for (queue, &old) in self.shape.queues.iter_mut().zip(&self.queues.old) {
            let Some(windows) = graph.windows_of(old) else { continue };
            let phases = &self.shape.clocks[self.shape.legs[queue.legs[0]].clock].phases;
            queue.is_closed = phases.iter().map(|phase| !windows.is_open(phase.moment)).collect();
        }
        let starts = self.shape.clocks.iter().map(|clock| clock.phases[0].moment.time());
        self.slice.origin = starts.min().unwrap_or(0);
        for phase in self.shape.clocks.iter_mut().flat_map(|clock| &mut clock.phases) {
            phase.moment = phase.moment.shifted(-self.slice.origin);
        }
    }

    /// For a gap from an event that can happen from the phase `first` on.
    fn gaps(&self, gap: &graph::Gap, timeline: &Timeline, first: usize) -> Vec<Gap> {
        let Some(&to) = self.slice.nodes.get(&gap.to) else { return Vec::new() };
        let boundary = |phase: usize| {
            let boundary = self.facts.graph.marker_for(gap, timeline.phases[phase].moment);
            Some((phase, *self.slice.nodes.get(&boundary?)?))
        };
        match gap.kind {
            GapKind::AtMost => vec![Gap::AtMost(to, gap.time)],
            GapKind::MoreThan => vec![Gap::MoreThan(to, gap.time)],
            GapKind::ByBoundary(_) | GapKind::ByInstant(_) => {
                ((first..timeline.phases.len()).rev().filter_map(boundary))
                    .dedup_by(|a, b| a.1 == b.1)
                    .map(|(phase, boundary)| Gap::Before { phase, arrival: to, boundary })
                    .collect()
            }
        }
    }
}
