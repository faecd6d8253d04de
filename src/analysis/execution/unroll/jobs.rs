//! The steps of each run: the locks that it takes, its jobs, and the hops of its remote calls.

use std::ops::Range;

use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::Builder;
use crate::analysis::execution::frames::Frame;
use crate::analysis::execution::graph::*;
use crate::analysis::execution::moment::{Picos, picos};
use crate::analysis::execution::pace::Drive;
use crate::design::{BodyId, ClockId, Held, Policy, Section, StreamKind, TaskId, ThreadId};

/// One run while it is built.
struct Progress<'a> {
    run: RunId,
    body: BodyId,
    frame: Frame,
    /// The events that the next one comes after; none before the first.
    last: SmallVec<[EventId; 2]>,
    /// Ordered by their first tasks, from the end.
    sections: Vec<&'a Section>,
    /// Takes whose locks go back at the end of a task.
    open: Vec<(EventId, TaskId)>,
    shared_pool: Option<PoolId>,
}

impl<'a> Builder<'a> {
    pub(super) fn add_runs(&mut self, body: BodyId) {
        let first = self.graph.runs.next_idx();
        let mut sections: Vec<_> = self.design.bodies[body].sections.iter().collect();
        sections.sort_by_key(|section| section.first);
        sections.reverse();
        let frames = self.frames;
        for &frame in &frames.runs[body] {
            self.add_run(body, frame, sections.clone());
        }
        self.graph.runs_of.push(first..self.graph.runs.next_idx());
    }

    fn add_run(&mut self, body: BodyId, frame: Frame, sections: Vec<&'a Section>) {
        let design = self.design;
        let own = self.thread_of(body);
        let shared_pool = design.threads[own].execution_time.map(|time| picos(time.value));
        let mut progress = Progress {
            run: self.entries.push(SmallVec::new()),
            body,
            frame,
            last: SmallVec::new(),
            sections,
            open: Vec::new(),
            shared_pool: shared_pool.and_then(|time| self.pool(Some(time))),
        };
        let first_job = self.graph.jobs.next_idx();
        let mut tasks = design.bodies[body].task_ids().peekable();
        while let Some(first) = tasks.next() {
            let executor = design.executor_of(first);
            let mut last = first;
            while let Some(next) = tasks.next_if(|&next| self.continues(last, next)) {
                last = next;
            }
            self.add_hops(&mut progress, (first, StreamKind::Request), executor);
            self.add_leg(&mut progress, first..last + 1, executor);
            self.add_hops(
                &mut progress,
                (last, StreamKind::Reply),
                tasks.peek().map_or(own, |&next| design.executor_of(next)),
            );
        }
        let end = progress.last[0];
        let jobs = first_job..self.graph.jobs.next_idx();
        // The release is filled in once the messages that can cause it exist.
        self.graph.runs.push(Run { body, frame, release: end, jobs, end, due: None });
    }

    /// Whether one leg runs both of two consecutive tasks.
    fn continues(&self, task: TaskId, next: TaskId) -> bool {
        self.design.executor_of(task) == self.design.executor_of(next)
            && !self.calls.contains_key(&(task, StreamKind::Reply))
            && !self.calls.contains_key(&(next, StreamKind::Request))
    }

    /// Makes the events follow the run's last ones, and puts them in their place.
    fn follow(&mut self, progress: &mut Progress, events: SmallVec<[EventId; 2]>) {
        if progress.last.is_empty() {
            self.entries[progress.run] = events.iter().copied().collect();
        }
        self.waits.extend(progress.last.iter().copied().cartesian_product(events.iter().copied()));
        progress.last = events;
    }

    /// The remote requests or replies that bring the run to the thread `to`.
    fn add_hops(&mut self, progress: &mut Progress, key: (TaskId, StreamKind), to: ThreadId) {
        let clock = self.clock(to);
        for id in self.calls.get(&key).cloned().unwrap_or_default() {
            let stream = &self.design.streams[id];
            let from = progress.last.first().copied();
            let from_clock = from.map_or(Some(self.clock(self.thread_of(progress.body))), |e| {
                self.graph.events[e].clock
            });
            let instant = self.how.regime == Regime::Late && stream.delay.is_none();
            if from_clock == Some(clock) && (!stream.remote || instant) {
                continue;
            }
            if from.is_none() {
                // The caller sends once it is released and has its input.
                let ready = self.event(EventKind::Dispatch(progress.body), from_clock);
                self.follow(progress, smallvec![ready]);
            }
            let (sent, arrival) = (progress.last[0], self.event(EventKind::Arrive(id), clock));
            self.follow(progress, smallvec![arrival]);
            self.not_before(arrival, progress.frame.start);
            if let Some(delay) =
                stream.delay.filter(|_| self.graph.is_timed() && from_clock == Some(clock))
            {
                self.gap(sent, arrival, picos(delay.value), GapKind::AtMost);
            }
        }
    }

    fn add_leg(&mut self, progress: &mut Progress, tasks: Range<TaskId>, executor: ThreadId) {
        let design = self.design;
        let (own, clock) = (self.thread_of(progress.body), self.clock(executor));
        let queues = self.queues_of(executor);
        let (leg, first_step) = (self.graph.legs.next_idx(), self.graph.events.next_idx());
        let first_job = self.graph.jobs.next_idx();
        let served = design.threads[executor].execution_time.filter(|_| executor != own);
        let served_pool = served.and_then(|time| self.pool(Some(picos(time.value))));
        for task in each(&tasks) {
            if task == tasks.start
                && design.threads[executor].scheduler.non_preemptive
                && queues.len() == 1
            {
                self.take(progress, [Guarded::Queue(queues[0])], tasks.end - 1, clock);
            }
            if task == design.bodies[progress.body].first() && self.shared[own] {
                let last = design.bodies[progress.body].last();
                self.take(progress, [Guarded::Held(Held::Server(own))], last, clock);
            }
            while let Some(section) = progress.sections.pop_if(|section| section.first == task) {
                self.take(
                    progress,
                    section.held.iter().map(|&held| Guarded::Held(held)),
                    section.last,
                    clock,
                );
            }
            let stated = design.tasks[task].execution_time.map(|time| picos(time.value));
            let pool = match (executor == own, stated) {
                (true, _) if progress.shared_pool.is_some() => progress.shared_pool,
                (true, _) => self.pool(stated.filter(|_| {
                    self.how.unstated_as_zero || self.frames.work[progress.body].is_some()
                })),
                (false, None) if served_pool.is_some() => served_pool,
                (false, _) => self.pool(stated),
            };
            self.add_job(
                progress,
                Job { task, run: progress.run, leg, start: self.graph.events.next_idx(), pool },
                clock,
            );
        }
        let (steps, jobs) =
            (first_step..self.graph.events.next_idx(), first_job..self.graph.jobs.next_idx());
        let takes_locks = each(&steps).len() > 2 * each(&jobs).len();
        let priority =
            self.priority(progress, executor).filter(|_| design.threads[executor].cores.len() == 1);
        self.graph.legs.push(Leg { thread: executor, steps, jobs, queues, priority, takes_locks });
        let on_own_clock = clock == self.clock(own);
        let due = if on_own_clock {
            self.deadline(progress.body, progress.frame)
        } else {
            progress.frame.settled
        };
        self.due_by(progress.last[0], due);
    }

    fn add_job(&mut self, progress: &mut Progress, job: Job, clock: ClockId) {
        let id = self.graph.jobs.push(job);
        for kind in [EventKind::Start(id), EventKind::End(id)] {
            let event = self.event(kind, clock);
            self.follow(progress, smallvec![event]);
        }
        for (take, _) in progress.open.extract_if(.., |&mut (_, last)| last == job.task) {
            if let EventKind::Take { until, .. } = &mut self.graph.events[take].kind {
                *until = job.end();
            }
            self.graph.returns.entry(job.end()).or_default().push(take);
        }
    }

    /// Takes the locks, in any order, before the next job, and holds them to the end of `last`.
    fn take(
        &mut self,
        progress: &mut Progress,
        locks: impl IntoIterator<Item = Guarded>,
        last: TaskId,
        clock: ClockId,
    ) {
        let mut takes = SmallVec::new();
        for guards in locks {
            let capacity = match guards {
                Guarded::Held(Held::Lock(data)) => {
                    self.design.data[data].lock.map_or(1, |lock| lock.capacity)
                }
                _ => 1,
            };
            let new = Lock { guards, capacity: capacity as usize, takes: Vec::new() };
            let lock = *self.locks.entry(guards).or_insert_with(|| self.graph.locks.push(new));
            let (job, until) = (self.graph.jobs.next_idx(), self.graph.events.next_idx());
            let take = self.event(EventKind::Take { job, lock, until }, clock);
            self.graph.locks[lock].takes.push(take);
            progress.open.push((take, last));
            takes.push(take);
        }
        if !takes.is_empty() {
            self.follow(progress, takes);
        }
    }

    fn pool(&mut self, stated: Option<Picos>) -> Option<PoolId> {
        let time = stated.or(self.how.unstated_as_zero.then_some(0));
        time.filter(|_| self.graph.is_timed()).map(|time| self.graph.pools.push(time))
    }

    fn queues_of(&mut self, thread: ThreadId) -> SmallVec<[QueueId; 1]> {
        let (design, apart) = (self.design, self.keeps_clocks_apart());
        let thread = &design.threads[thread];
        let clock = design.cores[thread.cores[0]].clock;
        let cores =
            thread.cores.iter().filter(|&&core| !apart || design.cores[core].clock == clock);
        let partition = thread.partition.filter(|_| self.graph.is_timed());
        cores
            .map(|&core| {
                let queue = Queue { core, partition };
                *self.queues.entry(queue).or_insert_with(|| self.graph.queues.push(queue))
            })
            .collect()
    }

    fn priority(&self, progress: &Progress, executor: ThreadId) -> Option<i64> {
        let thread = &self.design.threads[executor];
        let by_policy = || {
            let period = thread.period.map(|period| picos(period.value));
            let deadline = thread.deadline.map(|deadline| picos(deadline.value)).or(period);
            let periodic = executor == self.thread_of(progress.body)
                && self.paces.bodies[progress.body].drive == Drive::Periodic;
            match thread.scheduler.policy?.value {
                Policy::RateMonotonic => period,
                Policy::DeadlineMonotonic => deadline,
                Policy::EarliestDeadline => {
                    periodic.then(|| self.deadline(progress.body, progress.frame))
                }
            }
        };
        let scheduler = Queue { core: thread.cores[0], partition: thread.partition };
        match thread.priority {
            Some(priority) => Some(priority.value),
            // A priority and a period cannot be compared.
            None if self.with_priorities.contains(&scheduler) => None,
            None => by_policy().map(|time| -time),
        }
    }
}
