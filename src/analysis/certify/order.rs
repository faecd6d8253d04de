//! Checks the order that an oracle knows, edge by edge, and the answers that it takes from it.

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bounds::Proved;
use super::ranks::{Holders, Ranks};
use super::{Certifier, Claim, openness, paths};
use crate::analysis::execution::*;

/// The checker of one job graph.
pub struct Auditor {
    certifier: Certifier,
    proved: Proved,
    /// The orders that certified answers have established.
    answered: FxHashSet<(EventId, EventId)>,
}

impl Auditor {
    /// Loosens the bounds to what can be confirmed. `rules` proposes an order of the events.
    pub fn new(certifier: &Certifier, graph: &JobGraph, rules: &Dag, bounds: &mut Bounds) -> Self {
        let proved = Proved::new(graph, &rules.order, bounds);
        let auditor = Self { certifier: certifier.clone(), proved, answered: FxHashSet::default() };
        if graph.is_timed() {
            let earliest = bounds.earliest.iter().zip(&auditor.proved.earliest);
            certifier.record(Claim::TimeBound, earliest.map(|(claimed, own)| claimed <= own));
            let stated = graph.events.indices().filter(|&it| bounds.latest[it] != Moment::NEVER);
            auditor.loosen(&stated.collect_vec(), bounds);
        }
        auditor
    }

    /// Does the same for bounds on starts that have been added since.
    pub fn check_new_bounds(&mut self, graph: &JobGraph, bounds: &mut Bounds) {
        let new = graph.events.indices().filter(|&it| bounds.latest[it] < self.proved.latest[it]);
        let new = new.collect_vec();
        self.proved.bound_starts(graph, &new);
        self.loosen(&new, bounds);
    }

    fn loosen(&self, events: &[EventId], bounds: &mut Bounds) {
        let check = |&event: &EventId| {
            let (claimed, own) = (bounds.latest[event], self.proved.latest[event]);
            bounds.latest[event] = claimed.max(own);
            own <= claimed
        };
        self.certifier.sift(Claim::TimeBound, events.iter().map(check));
    }

    /// Nothing waits for ever if some order of all the events keeps every wait, since an event
    /// that has become possible stays so.
    pub fn check_progress(&self, graph: &JobGraph, order: impl Iterator<Item = EventId>) {
        // A late execution may stop short, and the same waits are checked where it is on time.
        if graph.may_stop {
            return;
        }
        let mut done = index_vec![false; graph.events.len()];
        for event in order {
            let has_quorum = graph.quorums.get(&event).is_none_or(|quorum| {
                quorum.causes.iter().filter(|&&cause| done[cause]).count() >= quorum.count
            });
            done[event] = has_quorum && graph.after.of(event).iter().all(|&cause| done[cause]);
        }
        self.certifier.record(Claim::NoDeadlock, [!done.raw.contains(&false)]);
    }

    /// Each edge must be a rule, or follow from priorities or from the bounds.
    pub fn check_order(&self, graph: &JobGraph, order: &Dag) {
        let ranks = Ranks::new(graph, &self.proved);
        let is_level = |node: EventId| node.index() >= graph.events.len();
        let mut rule_from: IndexVec<EventId, _> = index_vec![None; graph.events.len()];
        // A level stands for the ends that lead to it, and is checked where an edge leaves it.
        let mut levels = FxHashMap::<EventId, Option<Holders>>::default();
        let (mut by_priority, mut by_time) = (Vec::new(), Vec::new());
        let mut seen = index_vec![false; order.successors.node_count()];
        for &from in &order.order {
            seen[from] = true;
            if !is_level(from) {
                graph.before.of(from).iter().for_each(|&to| rule_from[to] = Some(from));
            }
            let holders = || match is_level(from) {
                true => levels.get(&from).copied().flatten(),
                false => ranks.holder(from),
            };
            let next = order.successors.of(from);
            let holders = (is_level(from) || next.iter().any(|&to| is_level(to))).then(holders);
            for &to in next {
                if is_level(to) {
                    let known = levels.entry(to).or_insert(holders.flatten());
                    *known = known.zip(holders.flatten()).and_then(|(a, b)| a.join(b));
                    by_priority.extend(seen[to].then_some(false));
                } else if is_level(from) {
                    by_priority.push(holders.flatten().is_some_and(|it| ranks.keep_out(it, to)));
                } else if rule_from[to] != Some(from) {
                    by_time.push(self.follows_from_time(graph, from, to));
                }
            }
        }
        by_time.extend(seen.raw.contains(&false).then_some(false));
        self.certifier.record(Claim::PriorityStep, by_priority);
        self.certifier.record(Claim::TimeStep, by_time);
    }

    fn follows_from_time(&self, graph: &JobGraph, from: EventId, to: EventId) -> bool {
        let Proved { earliest, latest, .. } = &self.proved;
        let clock = graph.events[from].clock;
        let same_clock = graph.is_timed() && clock.is_some() && clock == graph.events[to].clock;
        match (graph.kind(from), graph.kind(to)) {
            (EventKind::Instant(time), _) => same_clock && Moment::after(time) <= earliest[to],
            (EventKind::Arrive(_), EventKind::Instant(time)) if !same_clock => {
                graph.after.of(from).iter().any(|&send| {
                    graph.gaps_from(send).iter().any(|gap| {
                        let is_its_clock =
                            graph.events[to].clock.map(GapKind::ByInstant) == Some(gap.kind);
                        gap.to == from
                            && is_its_clock
                            && latest[send].within(gap.time) < Moment::after(time)
                    })
                })
            }
            (_, EventKind::Instant(time)) => same_clock && latest[from] < Moment::after(time),
            // Too few of its causes come from frames before the boundary.
            (EventKind::Boundary(time), EventKind::Dispatch(_)) => {
                graph.quorums.get(&to).is_some_and(|quorum| {
                    let earlier = quorum.causes.iter().filter(|&&it| !is_behind(graph, it, time));
                    graph.regime == Regime::Punctual && earlier.count() < quorum.count
                })
            }
            (EventKind::Arrive(_), EventKind::Boundary(time)) => {
                graph.after.of(from).iter().any(|&send| {
                    graph.gaps_from(send).iter().any(|gap| {
                        let due = latest[send].time().saturating_add(gap.time);
                        let is_due = matches!(gap.kind, GapKind::ByBoundary(it) if it <= time);
                        gap.to == from && is_due && due <= time
                    })
                })
            }
            _ => false,
        }
    }

    /// The edges that answers or bounds bear out.
    pub fn confirmed(
        &self,
        graph: &JobGraph,
        edges: &[(EventId, EventId)],
    ) -> Vec<(EventId, EventId)> {
        let (answered, timed): (Vec<_>, Vec<_>) =
            edges.iter().partition(|edge| self.answered.contains(edge));
        let holds = |&(from, to): &(EventId, EventId)| self.follows_from_time(graph, from, to);
        self.certifier.sift(Claim::TimeStep, timed.iter().map(holds));
        answered.into_iter().chain(timed.into_iter().filter(holds)).collect()
    }

    /// Whether all that the order allows can happen.
    pub fn is_complete(&self, graph: &JobGraph, order: &Dag) -> bool {
        let holds = openness::holds(graph, order);
        self.certifier.sift(Claim::CompleteOrder, [holds]);
        holds
    }

    /// Each goal must want an event done that a pending one leads to.
    pub fn check_ruled_out<'g>(&self, order: &Dag, goals: impl Iterator<Item = &'g Goal> + Clone) {
        let pairs = |goal: &'g Goal| {
            goal.pending.iter().copied().cartesian_product(goal.done.iter().copied())
        };
        let found = paths::exist(order, &goals.clone().flat_map(pairs).collect_vec());
        let mut rest = &found[..];
        let checks = goals.map(|goal| {
            let own = rest.split_off(..goal.pending.len() * goal.done.len());
            own.is_some_and(|own| own.contains(&true))
        });
        self.certifier.record(Claim::Path, checks);
    }

    /// Each target must be reached by the sources in its mask.
    pub fn check_reached(&self, order: &Dag, sources: &[EventId], targets: &[(EventId, u64)]) {
        let found = paths::reached(order, sources, &targets.iter().map(|it| it.0).collect_vec());
        let count = |mask: u64| mask.count_ones() as usize;
        let confirmed = targets.iter().zip(found).map(|(target, found)| count(target.1 & found));
        self.certifier.rely_on(Claim::Path, targets.iter().map(|target| count(target.1)).sum());
        self.certifier.confirm(Claim::Path, confirmed.sum());
    }

    /// The first event must be over before the second can come.
    pub fn check_in_time(&self, graph: &JobGraph, first: EventId, second: EventId) {
        let holds = graph.events[first].clock == graph.events[second].clock
            && self.proved.latest[first] < self.proved.earliest[second];
        self.certifier.record(Claim::TimeStep, [holds]);
    }

    /// The goals have been ruled out, each by a path or a proof that is checked.
    pub fn note_impossible<'g>(&mut self, goals: impl Iterator<Item = &'g Goal>) {
        let simple = goals.filter(|goal| goal.done.len() == 1 && goal.pending.len() == 1);
        self.answered.extend(simple.map(|goal| (goal.pending[0], goal.done[0])));
    }
}

/// Whether the event comes after the release of a run whose frame starts at the time or later. No
/// run is released before the boundary at the start of its frame.
fn is_behind(graph: &JobGraph, event: EventId, time: Picos) -> bool {
    match (graph.kind(event), graph.job_of(event)) {
        (_, Some(job)) => graph.runs[graph.jobs[job].run].frame.start >= time,
        (EventKind::Boundary(at), _) => at >= time,
        (EventKind::Instant(_), _) => false,
        _ => graph.after.of(event).iter().any(|&cause| is_behind(graph, cause, time)),
    }
}
