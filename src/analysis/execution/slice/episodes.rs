//! Finds the events that can bear on one question.
//!
//! An episode is a set of events that hold each other up: by an edge that their bounds do not
//! already imply, or by sharing a core or a lock at the same time. Leaving other episodes out loses
//! no execution of those that stay, so what is impossible in a slice is impossible in the whole.

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use crate::analysis::execution::graph::*;
use crate::analysis::execution::{Adjacency, Bounds, Goal, Moment, priority};
use crate::design::CoreId;

pub struct Episodes {
    /// One event stands for each episode.
    leader: IndexVec<EventId, EventId>,
    members: Adjacency,
}

/// The events that stand for some episodes, and further markers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SliceKey(Vec<EventId>);

impl Episodes {
    pub fn new(graph: &JobGraph, bounds: &Bounds) -> Self {
        let mut sets = UnionFind::<u32>::new(graph.events.len());
        let mut join = |a: EventId, b: EventId| sets.union(a.raw(), b.raw());
        for (from, to) in
            graph.before.all().filter(|&(from, to)| !graph.is_marker(from) && !graph.is_marker(to))
        {
            let one_leg = graph.leg_of(from).is_some()
                && graph.job_of(from).map(|job| graph.jobs[job].run)
                    == graph.job_of(to).map(|job| graph.jobs[job].run);
            let across = graph.events[from].clock != graph.events[to].clock;
            if one_leg || across || bounds.latest[from] >= bounds.earliest[to] {
                join(from, to);
            }
        }
        for (&dispatch, quorum) in &graph.quorums {
            quorum
                .causes
                .iter()
                .filter(|&&cause| !graph.is_marker(cause))
                .for_each(|&cause| _ = join(cause, dispatch));
        }
        for (&from, gaps) in graph.gaps.iter().filter(|&(&from, _)| !graph.is_marker(from)) {
            gaps.iter().for_each(|gap| _ = join(from, gap.to));
        }
        for mut rivals in rivals(graph) {
            rivals.sort_by_key(|&(first, _)| bounds.earliest[first]);
            let mut reach = None;
            for (index, &(first, last)) in rivals.iter().enumerate() {
                join(first, last);
                if reach >= Some(bounds.earliest[first]) {
                    join(rivals[index - 1].0, first);
                }
                reach = reach.max(Some(bounds.latest[last]));
            }
        }
        let leader: IndexVec<_, _> =
            sets.into_labeling().into_iter().map(EventId::from_raw).collect();
        let members = Adjacency::new(
            leader.len(),
            leader.iter_enumerated().map(|(event, &leader)| (leader, event)),
        );
        Self { leader, members }
    }

    /// The episodes of the goal's own events.
    pub fn narrow(&self, graph: &JobGraph, goal: &Goal) -> SliceKey {
        let events = goal.done.iter().chain(&goal.pending).copied();
        let (markers, mut leaders): (Vec<_>, Vec<_>) =
            events.map(|event| self.leader[event]).partition(|&event| graph.is_marker(event));
        // A marker that the episodes touch comes with them, and so more goals share a slice.
        let touched = |&marker: &EventId| {
            graph.before.of(marker).iter().any(|&next| leaders.contains(&self.leader[next]))
        };
        let apart = markers.into_iter().filter(|marker| !touched(marker)).collect_vec();
        leaders.extend(apart);
        SliceKey(leaders.into_iter().sorted().dedup().collect())
    }

    /// Also all that happens meanwhile on their clocks, through which order can pass to others.
    /// Absent if the narrow slice lies on one clock.
    pub fn wide(&self, graph: &JobGraph, bounds: &Bounds, narrow: &SliceKey) -> Option<SliceKey> {
        let events = self.events(graph, bounds, narrow);
        let clocks =
            events.iter().filter_map(|&event| graph.events[event].clock).unique().collect_vec();
        let timed = events.iter().filter(|&&event| graph.events[event].clock.is_some());
        let moments = timed.flat_map(|&event| [bounds.earliest[event], bounds.latest[event]]);
        let (from, to) =
            moments.filter(|&moment| moment != Moment::NEVER).minmax().into_option()?;
        let meanwhile = graph.events.iter_enumerated().filter(|&(id, event)| {
            let overlaps = bounds.earliest[id] <= to
                && from <= bounds.latest[id]
                && bounds.latest[id] != Moment::NEVER;
            overlaps && event.clock.is_some_and(|clock| clocks.contains(&clock))
        });
        let leaders = meanwhile.map(|(id, _)| self.leader[id]).chain(narrow.0.iter().copied());
        (clocks.len() > 1).then(|| SliceKey(leaders.sorted().dedup().collect()))
    }

    /// Every episode.
    pub fn whole(&self) -> SliceKey {
        SliceKey(self.leader.iter().copied().sorted().dedup().collect())
    }

    /// The events of the episodes, without the markers that they touch.
    pub fn members(&self, key: &SliceKey) -> impl Iterator<Item = EventId> {
        key.0.iter().flat_map(|&leader| self.members.of(leader)).copied()
    }

    /// The events of a slice, with the instants and boundaries that they touch, in order of id.
    pub fn events(&self, graph: &JobGraph, bounds: &Bounds, key: &SliceKey) -> Vec<EventId> {
        let mut events = self.members(key).collect_vec();
        let mut markers = Vec::new();
        for &event in events.iter().filter(|&&event| !graph.is_marker(event)) {
            let quorum = graph.quorums.get(&event).into_iter().flat_map(|quorum| &quorum.causes);
            let neighbours =
                graph.after.of(event).iter().chain(graph.before.of(event)).chain(quorum);
            markers.extend(neighbours.filter(|&&other| graph.is_marker(other)));
            markers.extend(
                graph.events[event]
                    .clock
                    .and_then(|clock| graph.instant_by(clock, bounds.earliest[event])),
            );
            let gaps = graph.gaps_from(event).iter();
            for gap in gaps.filter(|gap| matches!(gap.kind, GapKind::ByBoundary(_))) {
                let [first, last] = [&bounds.earliest, &bounds.latest]
                    .map(|bound| graph.marker_for(gap, bound[event]));
                let from_first =
                    graph.boundaries.iter().map(|&(_, id)| id).skip_while(|&id| Some(id) != first);
                markers.extend(
                    first.into_iter().flat_map(|_| {
                        from_first.clone().take_while_inclusive(|&id| Some(id) != last)
                    }),
                );
            }
        }
        events.append(&mut markers);
        events.sort_unstable();
        events.dedup();
        let instants = events.iter().filter(|&&event| graph.instant_time(event).is_some());
        let boundaries = instants
            .flat_map(|&instant| graph.after.of(instant))
            .filter(|&&cause| matches!(graph.kind(cause), EventKind::Boundary(_)));
        markers.extend(boundaries);
        events.into_iter().chain(markers).sorted().dedup().collect()
    }
}

/// Sets of stretches, each from one event to another, that compete for a core or a lock.
fn rivals(graph: &JobGraph) -> impl Iterator<Item = Vec<(EventId, EventId)>> + '_ {
    let stretch = |leg: LegId| (graph.legs[leg].steps.start, graph.legs[leg].steps.end - 1);
    let mut cores: IndexVec<CoreId, Vec<LegId>> = index_vec![Vec::new(); graph.core_count];
    for (id, leg) in graph.legs.iter_enumerated().filter(|_| graph.is_timed()) {
        leg.queues.iter().for_each(|&queue| cores[graph.queues[queue].core].push(id));
    }
    let holding = |&take: &EventId| match graph.kind(take) {
        EventKind::Take { until, .. } => (take, until),
        _ => (take, take),
    };
    let legs = cores.into_iter().chain(priority::contested(graph));
    let locks = graph.locks.iter().map(move |lock| lock.takes.iter().map(holding).collect());
    legs.map(move |legs| legs.into_iter().map(stretch).collect()).chain(locks)
}
