//! Bounds the end of each job by the work that can stand in its way, since no core idles.

mod drain;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::drain::{Done, Load, drain};
use super::bounds::Bounds;
use super::graph::*;
use super::moment::{MAX_TIME, Moment, Picos};

/// How many legs may be looked at in all when legs are bounded one by one, for each leg there is.
const EFFORT_PER_LEG: usize = 200;
const FREE_EFFORT: usize = 1_000_000;

const UNBOUNDED: Picos = 16 * MAX_TIME;

pub struct Workload<'a> {
    graph: &'a JobGraph,
    queues: IndexVec<QueueId, QueueLoad>,
    work: IndexVec<LegId, Picos>,
    /// Whether a leg can wait for a lock that a leg of another queue holds.
    waits_outside: IndexVec<LegId, bool>,
    effort: usize,
}

#[derive(Clone, Default)]
struct QueueLoad {
    /// By their earliest moments. Empty if the queue's windows are not its own.
    legs: Vec<LegId>,
    /// Those of them that can take time.
    busy: Vec<LegId>,
    /// The latest end among the busy legs up to each one.
    reach: Vec<Moment>,
    /// Whether bounding its legs one by one can gain nothing.
    settled: bool,
    /// Whether each leg keeps the core from its start to its end, and waits for no other lock.
    is_non_preemptive: bool,
}

impl<'a> Workload<'a> {
    pub fn new(graph: &'a JobGraph, bounds: &Bounds) -> Self {
        let mut queues = index_vec![QueueLoad::default(); graph.queues.len()];
        let by_core = graph.queues.indices().into_group_map_by(|&queue| graph.queues[queue].core);
        let alone: IndexVec<QueueId, bool> = (graph.queues.iter_enumerated())
            .map(|(id, queue)| {
                by_core[&queue.core]
                    .iter()
                    .all(|&other| other == id || take_turns(graph, id, other))
            })
            .collect();
        for (id, leg) in graph.legs.iter_enumerated() {
            for &queue in leg.queues.iter().filter(|&&queue| alone[queue]) {
                queues[queue].legs.push(id);
            }
        }
        let work: IndexVec<LegId, _> =
            graph.legs.iter().map(|leg| work_of(graph, each(&leg.jobs))).collect();
        for queue in &mut queues {
            queue.legs.sort_by_key(|&leg| bounds.earliest[graph.legs[leg].steps.start]);
            queue.busy = queue.legs.iter().copied().filter(|&leg| work[leg] > 0).collect();
            queue.is_non_preemptive = queue.legs.iter().all(|&leg| graph.only_keeps_core(leg));
        }
        let private = graph.private_locks();
        let outside =
            |step| matches!(graph.kind(step), EventKind::Take { lock, .. } if !private[lock]);
        // A holder that waits outside passes the wait on to all who need its other locks.
        let leaky: FxHashSet<QueueId> = (graph.legs.iter())
            .filter(|leg| leg.takes_locks && each(&leg.steps).any(outside))
            .flat_map(|leg| leg.queues.iter().copied())
            .collect();
        let waits_outside = graph
            .legs
            .iter()
            .map(|leg| leg.takes_locks && leaky.contains(&leg.queues[0]))
            .collect();
        let effort = FREE_EFFORT + EFFORT_PER_LEG * graph.legs.len();
        let mut workload = Self { graph, queues, work, waits_outside, effort };
        workload.note_reach(bounds);
        workload
    }

    /// Bounds all the legs of each queue, tightly where its work arrives at known times.
    pub fn bound_queues(&mut self, bounds: &mut Bounds) {
        let graph = self.graph;
        for queue in self.queues.indices() {
            let legs = &self.queues[queue].legs;
            let mut levels = legs
                .iter()
                .all(|&leg| graph.legs[leg].priority.is_some() && !graph.legs[leg].takes_locks);
            let mut independent = true;
            let known = legs.iter().all(|&leg| {
                let inner = self.inner_causes(bounds, leg).filter(|_| !self.waits_outside[leg]);
                for &cause in inner.iter().flatten() {
                    levels &= graph.legs[cause].priority >= graph.legs[leg].priority;
                    independent &= graph.legs[cause].thread == graph.legs[leg].thread;
                }
                inner.is_some()
            });
            let flat = legs.iter().all(|&leg| graph.legs[leg].priority.is_none());
            if known {
                let load = |&leg: &LegId| {
                    let arrival = bounds.earliest[graph.legs[leg].steps.start].time();
                    let level = graph.legs[leg].priority.filter(|_| levels).unwrap_or(0);
                    self.load(bounds, queue, leg, (arrival, arrival), level)
                };
                let ends = drain(&legs.iter().map(load).collect_vec());
                for (&leg, end) in legs.iter().zip(ends) {
                    self.apply(
                        bounds,
                        queue,
                        leg,
                        bounds.earliest[graph.legs[leg].steps.start],
                        end,
                    );
                }
            }
            if !known {
                self.bound_bursts(bounds, queue);
            }
            self.queues[queue].settled = known && independent && (levels || flat);
        }
        self.note_reach(bounds);
    }

    /// Legs that can meet form a burst, which is over once the last has come and all have had their time.
    fn bound_bursts(&self, bounds: &mut Bounds, queue: QueueId) {
        let (graph, mut rest) = (self.graph, &self.queues[queue].legs[..]);
        while !rest.is_empty() {
            let (mut ready, mut work, mut end, mut count) = (Moment::default(), 0, 0, 0);
            for &leg in rest {
                let first = graph.legs[leg].steps.start;
                if count > 0 && self.supply(queue, bounds.earliest[first].time()) > end {
                    break;
                }
                // What it waits for on this core can come no later than itself, and so is in the burst.
                let is_outer = |cause: &&EventId| !self.takes_turn_with(leg, **cause);
                let causes = graph.after.of(first).iter().filter(is_outer);
                ready = causes
                    .map(|&it| bounds.latest_for(graph, it, first))
                    .fold(ready.max(bounds.earliest[first]), Moment::max);
                work = (work + self.work[leg]).min(UNBOUNDED);
                (end, count) = (self.supply(queue, ready.time()) + work, count + 1);
                if ready == Moment::NEVER || work == UNBOUNDED || self.waits_outside[leg] {
                    return;
                }
            }
            for &leg in rest.split_off(..count).unwrap_or_default() {
                self.apply(bounds, queue, leg, ready, Done { end, after_expiry: true });
            }
        }
    }

    /// Whether the event is a step on the one core of the leg.
    fn takes_turn_with(&self, leg: LegId, event: EventId) -> bool {
        let queues = &self.graph.legs[leg].queues;
        queues.len() == 1
            && self.graph.leg_of(event).is_some_and(|it| self.graph.legs[it].queues == *queues)
    }

    fn note_reach(&mut self, bounds: &Bounds) {
        for queue in &mut self.queues {
            let ends =
                queue.busy.iter().map(|&leg| bounds.latest[self.graph.legs[leg].steps.end - 1]);
            let reach = ends.scan(Moment::default(), |most, end| {
                *most = end.max(*most);
                Some(*most)
            });
            queue.reach = reach.collect();
        }
    }

    /// Bounds the ends of one leg's jobs.
    pub fn bound_leg(&mut self, bounds: &mut Bounds, id: LegId) {
        let queue = self.graph.legs[id].queues[0];
        // A leg that may take any time is bounded by its deadline alone.
        if self.queues[queue].settled || self.work[id] >= UNBOUNDED {
            return;
        }
        // Nothing comes between a leg that keeps the core and the rest of its work.
        let rest =
            if self.queues[queue].is_non_preemptive { (self.work[id] - 1).max(0) } else { 0 };
        if let Some(done) = self.served_by(bounds, id, self.work[id] - rest) {
            let done = Done { end: done.end + rest, ..done };
            self.apply(bounds, queue, id, bounds.latest_ready(self.graph, id), done);
        }
    }

    /// Bounds the start of a leg's first job: it starts just before it would end if it needed
    /// the least time there is.
    pub fn bound_start(&mut self, bounds: &mut Bounds, id: LegId) {
        let (graph, leg) = (self.graph, &self.graph.legs[id]);
        let windows = graph.windows_of(leg.queues[0]);
        let end = self.served_by(bounds, id, 1).map(|done| done.end).filter(|&end| end < UNBOUNDED);
        if let Some(end) = end.and_then(|end| windows.map_or(Some(end), |w| w.time_of(end))) {
            bounds.cap(graph.jobs[leg.jobs.start].start, Moment::after(end - 1));
        }
    }

    /// By when a leg has had so much time, with the others arriving whenever that is worst for it.
    fn served_by(&mut self, bounds: &Bounds, id: LegId, work: Picos) -> Option<Done> {
        let graph = self.graph;
        let (leg, ready) = (&graph.legs[id], bounds.latest_ready(graph, id));
        let (queue, load) = (leg.queues[0], &self.queues[leg.queues[0]]);
        if self.effort == 0
            || ready == Moment::NEVER
            || self.waits_outside[id]
            || load.legs.is_empty()
        {
            return None;
        }
        let earliest = |other: LegId| bounds.earliest[graph.legs[other].steps.start];
        let latest = |other: LegId| bounds.latest[graph.legs[other].steps.end - 1];
        // While it waits for a lock, any leg can run.
        let rank = |leg: &Leg| leg.priority.filter(|_| !leg.takes_locks || load.is_non_preemptive);
        let level = rank(leg);
        let in_the_way = |other: LegId| {
            let later_run = other > id
                && graph.same_body(other, id)
                && graph.jobs[graph.legs[other].jobs.start].run != graph.jobs[leg.jobs.start].run;
            other != id
                && !later_run
                && level.zip(graph.legs[other].priority).is_none_or(|(own, theirs)| theirs >= own)
        };
        // A leg that can be held up by those that this one outranks may come at any time.
        let latest_arrival = |other: LegId| {
            let ranked = rank(&graph.legs[other]).is_some();
            let steady = !self.waits_outside[other] && (level.is_none() || ranked);
            if steady { bounds.latest_ready(graph, other) } else { latest(other) }
        };
        let pending_from =
            |moment: Moment| &load.busy[load.reach.partition_point(|&reach| reach < moment)..];
        let mut released =
            pending_from(ready).iter().copied().take_while(|&other| earliest(other) <= ready);
        let oldest =
            released.find(|&other| in_the_way(other) && latest(other) >= ready).map(earliest);
        let mut seen = 0;
        // Work from before the origin counts only as far as its bounds let it last.
        let from_origin = |origin: Moment| {
            // One less urgent leg may have the core when the others become ready.
            let begun = pending_from(origin)
                .iter()
                .take_while(|&&it| load.is_non_preemptive && earliest(it) <= ready);
            let blockers = begun
                .inspect(|_| seen += 1)
                .filter(|&&it| graph.legs[it].priority.is_some_and(|it| Some(it) < level));
            let blocking =
                blockers.filter(|&&it| latest(it) >= origin).map(|&it| self.work[it]).max();
            let mut loads = vec![Load {
                arrival: self.supply(queue, ready.time()),
                work: work + blocking.unwrap_or(0),
                expiry: UNBOUNDED,
                level: 0,
            }];
            let mut total = loads[0].arrival.saturating_add(loads[0].work);
            for &other in pending_from(origin) {
                seen += 1;
                if earliest(other) > latest(id)
                    || self.supply(queue, earliest(other).time()) > total
                {
                    break;
                }
                if in_the_way(other) && latest(other) >= origin {
                    let from = origin.max(earliest(other));
                    let worst = latest_arrival(other).min(ready).max(from);
                    let load = self.load(bounds, queue, other, (from.time(), worst.time()), 0);
                    // Had it come earlier, it would have put off work that outlasts it.
                    let expiry = if from.time() < worst.time() { UNBOUNDED } else { load.expiry };
                    loads.push(Load { expiry, ..load });
                    total = total.saturating_add(loads[loads.len() - 1].work);
                }
            }
            drain(&loads)[0]
        };
        let end = oldest
            .filter(|&oldest| oldest < ready)
            .into_iter()
            .chain([ready])
            .map(from_origin)
            .min();
        self.effort = self.effort.saturating_sub(seen);
        end
    }

    /// The legs of its own queue that a leg waits for, if it waits for nothing else of unknown time.
    fn inner_causes(&self, bounds: &Bounds, leg: LegId) -> Option<Vec<LegId>> {
        let graph = self.graph;
        let first = graph.legs[leg].steps.start;
        let (mut inner, mut joins) = (Vec::new(), Vec::new());
        let mut event = first;
        loop {
            for &cause in graph.after.of(event) {
                let same_clock = graph.events[cause].clock == graph.events[first].clock;
                if graph.instant_time(cause).is_some()
                    || (same_clock && bounds.latest[cause] < bounds.earliest[first])
                {
                    continue;
                }
                match (graph.leg_of(cause), graph.kind(cause)) {
                    (Some(other), _) if self.takes_turn_with(leg, cause) => inner.push(other),
                    (_, EventKind::Dispatch(_)) if !graph.quorums.contains_key(&cause) => {
                        joins.push(cause)
                    }
                    _ => return None,
                }
            }
            match joins.pop() {
                Some(join) => event = join,
                None => return Some(inner),
            }
        }
    }

    fn supply(&self, queue: QueueId, time: Picos) -> Picos {
        let time = time.min(UNBOUNDED);
        self.graph.windows_of(queue).map_or(time, |windows| windows.supply(time))
    }

    /// A leg that cannot run before the first of the times, and arrives at the second.
    fn load(
        &self,
        bounds: &Bounds,
        queue: QueueId,
        leg: LegId,
        (from, arrival): (Picos, Picos),
        level: i64,
    ) -> Load {
        let end = bounds.latest[self.graph.legs[leg].steps.end - 1];
        let (last, arrival) = (self.supply(queue, end.time()), self.supply(queue, arrival));
        let work = self.work[leg].min(last - self.supply(queue, from)).max(0);
        let expiry = (last + Picos::from(end.is_after_releases()))
            .clamp(arrival + 1, UNBOUNDED.max(arrival + 1));
        Load { arrival, work, expiry, level }
    }

    /// Caps the ends of a leg's jobs, given that the leg is done once the queue has had `end`.
    fn apply(&self, bounds: &mut Bounds, queue: QueueId, id: LegId, ready: Moment, done: Done) {
        let mut end = done.end;
        let (graph, leg) = (self.graph, &self.graph.legs[id]);
        let windows = graph.windows_of(queue);
        let (ready, arrival) =
            (windows.map_or(ready, |w| w.next_open(ready)), self.supply(queue, ready.time()));
        // The later jobs' time comes off only if all of it was counted.
        let last = bounds.latest[leg.steps.end - 1].time();
        let counted = !done.after_expiry && self.work[id] <= self.supply(queue, last) - arrival;
        for job in each(&leg.jobs).rev() {
            if end >= UNBOUNDED {
                return;
            }
            let time = if end <= arrival {
                Some(0)
            } else {
                windows.map_or(Some(end), |w| w.time_of(end))
            };
            bounds
                .cap(graph.jobs[job].end(), time.map_or(Moment::NEVER, Moment::before).max(ready));
            let pool = graph.jobs[job]
                .pool
                .filter(|&pool| job > leg.jobs.start && graph.jobs[job - 1].pool != Some(pool));
            end -= pool.filter(|_| counted).map_or(0, |pool| graph.pools[pool]);
        }
    }
}

/// Whether two queues of one core are never open together.
fn take_turns(graph: &JobGraph, first: QueueId, second: QueueId) -> bool {
    graph.windows_of(first).zip(graph.windows_of(second)).is_some_and(|(a, b)| {
        a.cycle == b.cycle && a.open.iter().all(|x| b.open.iter().all(|y| x.1 <= y.0 || y.1 <= x.0))
    })
}

fn work_of(graph: &JobGraph, jobs: impl Iterator<Item = JobId>) -> Picos {
    let pools = jobs.map(|job| graph.jobs[job].pool).dedup();
    pools.fold(0, |sum, pool| {
        (sum + pool.map_or(UNBOUNDED, |pool| graph.pools[pool])).min(UNBOUNDED)
    })
}
