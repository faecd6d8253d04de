//! Which legs are ready, which hold locks, and which run.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use index_vec::{IndexVec, index_vec};
use smallvec::{SmallVec, smallvec};

use super::Simulator;
use crate::analysis::execution::graph::*;
use crate::analysis::execution::moment::{Moment, Picos};
use crate::design::{ClockId, CoreId};

pub struct Cores {
    queues: IndexVec<QueueId, Queued>,
    /// The queues of each clock that hold a leg, by core.
    busy: IndexVec<ClockId, BTreeSet<(CoreId, QueueId)>>,
    /// The first step of each leg that is still to come.
    cursors: IndexVec<LegId, EventId>,
    is_queued: IndexVec<LegId, bool>,
    time_left: IndexVec<PoolId, Picos>,
    /// The ends at which each lock comes back from its holders.
    returns: IndexVec<LockId, Vec<EventId>>,
    /// The clocks on which each lock has been wanted.
    waiting_on: IndexVec<LockId, BTreeSet<ClockId>>,
}

/// The legs that have their input and are unfinished. Those that a lock blocks stay here, or each
/// take would have to visit them all.
#[derive(Clone, Default)]
struct Queued {
    ranked: BTreeSet<(Reverse<i64>, u32, LegId)>,
    unranked: BTreeSet<(u32, LegId)>,
    /// The lock of a scheduler that preempts none of its legs.
    entrance: Option<LockId>,
}

impl Cores {
    pub fn new(graph: &JobGraph) -> Self {
        let mut entrances = index_vec![None; graph.queues.len()];
        for leg in &graph.legs {
            let first = match graph.kind(leg.steps.start) {
                EventKind::Take { lock, .. } if graph.held_by(leg.steps.start).is_none() => {
                    Some(lock)
                }
                _ => None,
            };
            for &queue in &leg.queues {
                entrances[queue] =
                    Some(first.filter(|_| entrances[queue].is_none_or(|it| it == first)));
            }
        }
        let queued = |it: Option<_>| Queued { entrance: it.flatten(), ..Queued::default() };
        Self {
            queues: entrances.into_iter().map(queued).collect(),
            busy: index_vec![BTreeSet::new(); graph.instants.len()],
            cursors: graph.legs.iter().map(|leg| leg.steps.start).collect(),
            is_queued: index_vec![false; graph.legs.len()],
            time_left: graph.pools.clone(),
            returns: index_vec![Vec::new(); graph.locks.len()],
            waiting_on: index_vec![BTreeSet::new(); graph.locks.len()],
        }
    }

    /// An end that makes room in a lock, if it is full.
    pub fn next_return(&self, graph: &JobGraph, lock: LockId) -> Option<EventId> {
        let returns = &self.returns[lock];
        (returns.len() == graph.locks[lock].capacity).then(|| returns[0])
    }
}

impl Simulator<'_> {
    /// The steps that a leg may take next: one, or several locks.
    fn next_steps(&self, leg: LegId) -> impl Iterator<Item = EventId> + '_ {
        let first = self.cores.cursors[leg];
        let is_take = |step: EventId| matches!(self.graph.kind(step), EventKind::Take { .. });
        let steps = each(&(first..self.graph.legs[leg].steps.end));
        steps
            .take_while(move |&step| step == first || (is_take(step) && self.missing[step] == 0))
            .filter(|&step| !self.done[step])
    }

    pub(super) fn next_step(&self, leg: LegId) -> EventId {
        let by_plan = |&step: &EventId| (self.plan.wanted[step], self.plan.rank[step]);
        self.next_steps(leg).min_by_key(by_plan).unwrap_or(self.cores.cursors[leg])
    }

    fn is_blocked(&self, leg: LegId) -> bool {
        let is_refused = |step: EventId| match self.graph.kind(step) {
            EventKind::Take { lock, .. } => {
                self.missing[step] == 0 && self.cores.next_return(self.graph, lock).is_some()
            }
            _ => false,
        };
        self.graph.legs[leg].takes_locks && self.next_steps(leg).any(is_refused)
    }

    pub(super) fn outranking(&self, leg: LegId) -> Option<LegId> {
        let leg = &self.graph.legs[leg];
        let (own, ranked) = (Reverse(leg.priority?), &self.cores.queues[leg.queues[0]].ranked);
        ranked.iter().take_while(|it| it.0 < own).map(|it| it.2).find(|&it| !self.is_blocked(it))
    }

    /// The plan's favourite among the allowed legs that are ready and that nothing outranks.
    fn best_in(&self, queue: QueueId, allowed: impl Fn(LegId) -> bool) -> Option<(u32, LegId)> {
        let Queued { ranked, unranked, entrance } = &self.cores.queues[queue];
        let held_until = entrance.and_then(|lock| self.cores.next_return(self.graph, lock));
        if let Some(holder) = held_until.and_then(|end| self.graph.leg_of(end)) {
            let rank = self.plan.rank[self.graph.legs[holder].steps.start];
            return (allowed(holder) && !self.is_blocked(holder)).then_some((rank, holder));
        }
        let mut ranked = ranked.iter().filter(|it| !self.is_blocked(it.2)).peekable();
        let top = ranked.peek().map(|first| first.0);
        let ranked = ranked
            .take_while(|it| Some(it.0) == top)
            .map(|it| (it.1, it.2))
            .find(|it| allowed(it.1));
        let unranked = unranked.iter().copied().find(|it| allowed(it.1) && !self.is_blocked(it.1));
        ranked.into_iter().chain(unranked).min()
    }

    /// Notes that all the causes of an event have happened.
    pub(super) fn offer_step(&mut self, event: EventId) {
        let Some(leg) = self.graph.leg_of(event) else { return };
        if let EventKind::Take { lock, .. } = self.graph.kind(event) {
            self.cores.waiting_on[lock].insert(self.graph.clock_of(leg));
        }
        self.update_queues(leg);
    }

    /// Notes that an event has happened.
    pub(super) fn take_step(&mut self, event: EventId) {
        let graph = self.graph;
        let Some(leg) = graph.leg_of(event) else { return };
        let end = graph.legs[leg].steps.end;
        while self.cores.cursors[leg] < end && self.done[self.cores.cursors[leg]] {
            self.cores.cursors[leg] += 1;
        }
        if self.cores.cursors[leg] == end {
            self.update_queues(leg);
        }
        if let EventKind::Take { lock, until, .. } = graph.kind(event) {
            self.cores.returns[lock].push(until);
            if self.cores.next_return(graph, lock).is_some() {
                self.wake_takers(lock);
            }
        }
        for &take in graph.returns.get(&event).into_iter().flatten() {
            let EventKind::Take { lock, .. } = graph.kind(take) else { continue };
            let was_full = self.cores.next_return(graph, lock).is_some();
            self.cores.returns[lock].retain(|&end| end != event);
            if was_full {
                self.wake_takers(lock);
            }
        }
    }

    fn wake_takers(&mut self, lock: LockId) {
        self.cores.waiting_on[lock].clone().into_iter().for_each(|clock| self.wake(clock));
    }

    fn update_queues(&mut self, id: LegId) {
        let (graph, leg) = (self.graph, &self.graph.legs[id]);
        let is_queued = self.cores.cursors[id] < leg.steps.end;
        if std::mem::replace(&mut self.cores.is_queued[id], is_queued) == is_queued {
            return;
        }
        let rank = self.plan.rank[leg.steps.start];
        for &queue in &leg.queues {
            let legs = &mut self.cores.queues[queue];
            match leg.priority {
                Some(priority) => set(&mut legs.ranked, (Reverse(priority), rank, id), is_queued),
                None if graph.is_timed() => set(&mut legs.unranked, (rank, id), is_queued),
                None => continue,
            }
            let has_work = !legs.ranked.is_empty() || !legs.unranked.is_empty();
            set(
                &mut self.cores.busy[graph.clock_of(id)],
                (graph.queues[queue].core, queue),
                has_work,
            );
        }
    }

    fn pool_of(&self, leg: LegId) -> Option<PoolId> {
        self.graph.jobs[self.graph.job_of(self.cores.cursors[leg])?].pool
    }

    fn has_time(&self, leg: LegId) -> bool {
        self.pool_of(leg).is_none_or(|pool| self.cores.time_left[pool] > 0)
    }

    /// The leg that each busy core turns to.
    pub(super) fn choose_running(&self, clock: ClockId) -> SmallVec<[(CoreId, LegId); 4]> {
        let moment = self.moment(clock);
        let mut running = SmallVec::<[(CoreId, LegId); 4]>::new();
        let mut busy = self.cores.busy[clock]
            .iter()
            .filter(|&&(_, queue)| self.graph.is_open(queue, moment))
            .peekable();
        while let Some(&(core, first)) = busy.next() {
            let mut queues: SmallVec<[QueueId; 2]> = smallvec![first];
            while let Some(&(_, queue)) = busy.next_if(|next| next.0 == core) {
                queues.push(queue);
            }
            let is_free = |leg: LegId| {
                self.graph.legs[leg].queues.len() == 1
                    || running.iter().all(|&(_, other)| other != leg)
            };
            let best = |allowed: &dyn Fn(LegId) -> bool| {
                let of_queue =
                    |&queue: &QueueId| self.best_in(queue, |leg| is_free(leg) && allowed(leg));
                queues.iter().filter_map(of_queue).min().map(|(_, leg)| leg)
            };
            let script = self.plan.script.range((core, 0)..=(core, moment.time())).next_back();
            let scripted = script
                .and_then(|(_, &leg)| best(&|other| Some(other) == leg && self.has_time(other)));
            let lingering =
                || self.plan.lingering.then(|| best(&|other| self.has_time(other))).flatten();
            running.extend(
                scripted.or_else(lingering).or_else(|| best(&|_| true)).map(|leg| (core, leg)),
            );
        }
        running
    }

    /// The step that a leg takes before time can go on, now that a core has turned to it.
    pub(super) fn step_now(&self, leg: LegId, clock: ClockId) -> Option<EventId> {
        let (step, moment) = (self.next_step(leg), self.moment(clock));
        let can_wait = match self.graph.kind(step) {
            EventKind::Take { .. } => self.graph.regime == Regime::Adrift,
            kind => matches!(kind, EventKind::End(_)),
        };
        let must_start = moment.is_after_releases() && !can_wait;
        let grabs = self.plan.grabbing
            && step == self.graph.legs[leg].steps.start
            && self.graph.only_keeps_core(leg);
        (must_start || grabs || self.plan.wanted[step] <= moment || !self.has_time(leg))
            .then_some(step)
    }

    /// The times after `now` at which the core may have to turn to something else.
    pub(super) fn next_turn(
        &self,
        core: CoreId,
        leg: LegId,
        now: Picos,
    ) -> impl Iterator<Item = Picos> + use<> {
        let used_up = self.pool_of(leg).map(|pool| now + self.cores.time_left[pool]);
        let scripted = self.plan.script.range((core, now + 1)..=(core, Picos::MAX)).next();
        let wanted =
            Some(self.plan.wanted[self.next_step(leg)]).filter(|&moment| moment != Moment::NEVER);
        [used_up, scripted.map(|(&(_, time), _)| time), wanted.map(Moment::time)]
            .into_iter()
            .flatten()
    }

    pub(super) fn spend(&mut self, running: &[(CoreId, LegId)], time: Picos) {
        for &(_, leg) in running {
            if let Some(pool) = self.pool_of(leg) {
                self.cores.time_left[pool] -= time;
            }
        }
    }
}

fn set<T: Ord>(members: &mut BTreeSet<T>, member: T, present: bool) {
    if present {
        members.insert(member);
    } else {
        members.remove(&member);
    }
}
