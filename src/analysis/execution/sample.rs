//! A validated execution, which also stands for every other way to interleave its clocks.

use std::collections::hash_map::Entry;
use std::sync::{Arc, OnceLock};

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::adjacency::Adjacency;
use super::dag::Dag;
use super::graph::{EventId, JobGraph};
use super::moment::{Moment, Picos};
use super::trace::{Step, Trace};
use super::validate::validate;

/// A state to be reached: these events have happened, and those have not.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Goal {
    pub done: SmallVec<[EventId; 2]>,
    pub pending: SmallVec<[EventId; 2]>,
}

impl Goal {
    /// The one event happens while the other is still to come.
    pub fn overtakes(done: EventId, pending: EventId) -> Self {
        Self { done: smallvec![done], pending: smallvec![pending] }
    }

    /// The orders, each of which rules the goal out.
    fn obstacles(&self) -> impl Iterator<Item = (EventId, EventId)> + '_ {
        self.pending.iter().flat_map(|&pending| self.done.iter().map(move |&done| (pending, done)))
    }
}

/// For each goal, whether no order in the graph rules it out.
pub fn allowed_by<'a>(dag: &Dag, goals: impl Iterator<Item = &'a Goal> + Clone) -> Vec<bool> {
    let mut ordered =
        dag.reaches(&goals.clone().flat_map(Goal::obstacles).collect::<Vec<_>>()).into_iter();
    goals
        .map(|goal| ordered.by_ref().take(goal.obstacles().count()).filter(|&o| o).count() == 0)
        .collect()
}

#[derive(Debug)]
pub struct Sample {
    pub trace: Trace,
    position: IndexVec<EventId, u32>,
    /// Whether the order between clocks is as binding as that on each.
    is_total: bool,
    dag: OnceLock<Dag>,
}

const ABSENT: u32 = u32::MAX;

impl Sample {
    /// Only a late execution may stop short; any other must show that it can be completed.
    pub fn new(graph: &JobGraph, trace: Trace) -> Option<Arc<Self>> {
        if trace.steps.len() < graph.events.len() && !graph.may_stop {
            return None;
        }
        Self::of_prefix(graph, trace)
    }

    pub fn of_prefix(graph: &JobGraph, trace: Trace) -> Option<Arc<Self>> {
        let verdict = validate(graph, &trace, &trace.steps);
        debug_assert_eq!(verdict, Ok(()), "the simulator broke a rule");
        verdict.ok()?;
        let mut position = index_vec![ABSENT; graph.events.len()];
        for (index, step) in trace.steps.iter().enumerate() {
            position[step.event] = index as u32;
        }
        let one_clock = graph.instants.iter().filter(|instants| !instants.is_empty()).count() <= 1;
        let is_total = one_clock || graph.locks.indices().any(|lock| graph.spans_clocks(lock));
        Some(Arc::new(Self { trace, position, is_total, dag: OnceLock::new() }))
    }

    pub fn has(&self, event: EventId) -> bool {
        self.position[event] != ABSENT
    }

    pub fn time(&self, event: EventId) -> Option<Picos> {
        self.trace.steps.get(self.position[event] as usize).map(|step| step.time)
    }

    /// The steps that end with the event, or all if it never happens.
    pub fn steps_up_to(&self, event: EventId) -> &[Step] {
        self.trace.steps.get(..=self.position[event] as usize).unwrap_or(&self.trace.steps)
    }

    /// The order on each clock, and the rules between clocks.
    pub fn dag(&self, graph: &JobGraph) -> &Dag {
        self.dag.get_or_init(|| {
            let mut last = vec![None; graph.instants.len()];
            let mut passed = vec![None; graph.instants.len()];
            let mut edges = Vec::with_capacity(self.trace.steps.len() * 5 / 4);
            for step in &self.trace.steps {
                let (event, clock) = (step.event, graph.events[step.event].clock);
                if let Some(line) =
                    if self.is_total { Some(0) } else { clock.map(|clock| clock.index()) }
                {
                    edges.extend(last[line].replace(event).map(|previous| (previous, event)));
                }
                let foreign =
                    |&&cause: &&EventId| clock.is_none() || graph.events[cause].clock != clock;
                edges.extend(
                    graph.after.of(event).iter().filter(foreign).map(|&cause| (cause, event)),
                );
                let Some(clock) = clock else { continue };
                passed[clock.index()] = graph.instant_time(event).or(passed[clock.index()]);
                let moment = match passed[clock.index()] == Some(step.time) {
                    true => Moment::after(step.time),
                    false => Moment::before(step.time),
                };
                for gap in graph.gaps_from(event) {
                    let marker = graph.marker_for(gap, moment).filter(|&marker| self.has(marker));
                    edges.extend(marker.map(|marker| (gap.to, marker)));
                }
            }
            let order = self.trace.steps.iter().map(|step| step.event).collect();
            Dag::ordered(Adjacency::new(graph.events.len(), edges.iter().copied()), order)
        })
    }

    /// For each goal, whether some interleaving of this execution reaches it.
    pub fn reaches<'a>(
        &self,
        graph: &JobGraph,
        goals: impl Iterator<Item = &'a Goal> + Clone,
    ) -> Vec<bool> {
        if self.is_total || self.trace.steps.len() < graph.events.len() {
            return goals.map(|goal| self.reaches_as_it_is(goal)).collect();
        }
        allowed_by(self.dag(graph), goals)
    }

    fn reaches_as_it_is(&self, goal: &Goal) -> bool {
        goal.obstacles().all(|(pending, done)| self.position[done] < self.position[pending])
    }

    /// One interleaving for each goal that the sample reaches. Many goals share one.
    pub fn witnesses(self: &Arc<Self>, graph: &JobGraph, goals: &[&Goal]) -> Vec<Option<Witness>> {
        let as_it_is =
            |goal: &&Goal| self.reaches_as_it_is(goal).then(|| Witness::of(Arc::clone(self)));
        let mut witnesses: Vec<Option<Witness>> = goals.iter().map(as_it_is).collect();
        let mut open: Vec<usize> =
            (0..goals.len()).filter(|&index| witnesses[index].is_none()).collect();
        if open.is_empty() {
            return witnesses;
        }
        let causes = self.dag(graph).successors.reversed();
        open.sort_by_key(|&index| self.position[goals[index].done[0]]);
        while !open.is_empty() {
            let mut first = FxHashMap::<EventId, u32>::default();
            let mut served = Vec::new();
            open.retain(|&index| {
                let too_late =
                    goals[index].pending.iter().any(|pending| first.contains_key(pending));
                if !too_late {
                    self.bring_forward(&causes, &goals[index].done, &mut first);
                    served.push(index);
                }
                too_late
            });
            let mut order: Vec<(u32, EventId)> =
                first.iter().map(|(&event, &place)| (place, event)).collect();
            order.sort_unstable();
            let steps =
                order.iter().map(|&(_, event)| &self.trace.steps[self.position[event] as usize]);
            let verdict = validate(graph, &self.trace, steps);
            debug_assert_eq!(verdict, Ok(()), "an interleaving broke a rule");
            let witness = Witness { sample: Arc::clone(self), first: Arc::new(first) };
            for index in served.into_iter().filter(|_| verdict.is_ok()) {
                let reached = goals[index]
                    .obstacles()
                    .all(|(pending, done)| witness.place(done) < witness.place(pending));
                witnesses[index] = reached.then(|| witness.clone());
            }
        }
        witnesses
    }

    /// Appends the events and all that must come before them.
    fn bring_forward(
        &self,
        causes: &Adjacency,
        events: &[EventId],
        first: &mut FxHashMap<EventId, u32>,
    ) {
        let (count, mut stack, mut added) = (first.len(), events.to_vec(), Vec::new());
        while let Some(event) = stack.pop() {
            if let Entry::Vacant(slot) = first.entry(event) {
                slot.insert(0);
                added.push(event);
                stack.extend(causes.of(event));
            }
        }
        added.sort_unstable_by_key(|&event| self.position[event]);
        first.extend(added.into_iter().zip(count as u32..));
    }
}

/// One validated execution: some events first, then the rest of a sample in its own order.
#[derive(Clone, Debug)]
pub struct Witness {
    pub sample: Arc<Sample>,
    first: Arc<FxHashMap<EventId, u32>>,
}

impl Witness {
    pub fn of(sample: Arc<Sample>) -> Self {
        Self { sample, first: Arc::default() }
    }

    /// Sorts the events in the order in which they happen; those that never do come last.
    pub fn place(&self, event: EventId) -> u64 {
        self.first
            .get(&event)
            .map_or(1 << 32 | u64::from(self.sample.position[event]), |&place| place.into())
    }
}
