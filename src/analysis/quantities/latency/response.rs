//! The longest time from the release of a run to its end, whenever it is released.

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;

use super::timetable::Timetable;
use super::{Course, Timing};
use crate::analysis::behaviour::setting::Paced;
use crate::analysis::execution::*;
use crate::design::{BodyId, CoreId, Thread};

/// On a core with more bodies than this, only frames and deadlines bound a response.
const MAX_RIVALS: usize = 256;

pub struct Responses {
    /// What frames, deadlines and the bounds of periodic runs say.
    pub plain: IndexVec<BodyId, Picos>,
    /// The bodies that have work on each core.
    rivals: IndexVec<CoreId, Vec<BodyId>>,
}

impl Responses {
    pub fn new((design, paces): Paced, table: &Timetable) -> Self {
        let plain = design.bodies.iter_enumerated().map(|(id, body)| {
            let runs = &table.bodies[id];
            let deadline = design.threads[body.thread].deadline.map(|it| picos(it.value));
            let on_own_clock = runs.known.iter().all(|it| it.end.clock == it.release.clock);
            // The bounds of the runs count only if they repeat.
            let is_bounded = runs.rhythm.is_some() && paces.bodies[id].drive == Drive::Periodic;
            let ends = runs.known.iter().map(|it| it.end.latest - it.frame.release);
            let limits = [deadline, ends.max().filter(|_| is_bounded)].into_iter().flatten();
            limits.filter(|_| on_own_clock).fold(runs.longest_frame, Picos::min)
        });
        let mut rivals = index_vec![Vec::new(); design.cores.len()];
        for (id, body) in design.bodies.iter_enumerated() {
            let executors = body.task_ids().map(|task| design.executor_of(task)).dedup();
            executors
                .flat_map(|it| &design.threads[it].cores)
                .unique()
                .for_each(|&core| rivals[core].push(id));
        }
        Self { plain: plain.collect(), rivals }
    }

    /// For each body of a course.
    pub fn along(&self, timing: &Timing, course: &Course) -> Vec<Picos> {
        let bodies = course.bodies(timing.design).collect_vec();
        let is_set_off = |body: BodyId| {
            let pace = &timing.paces.bodies[body];
            pace.drive == Drive::Triggered && pace.triggers.len() + pace.waits.len() == 1
        };
        // Bodies that set each other off take turns within a frame.
        let steps = (0..bodies.len()).collect_vec();
        let relays = steps.chunk_by(|&step, &next| {
            timing.design.streams[course.streams[step]].triggers && is_set_off(bodies[next])
        });
        let relays = relays.flat_map(|steps| {
            let relay = &bodies[steps[0]..=steps[steps.len() - 1]];
            relay.iter().map(move |&body| {
                let is_ready = is_set_off(body) || timing.paces.bodies[body].waits.is_empty();
                let by_work = is_ready.then(|| self.by_work(timing, body, relay)).flatten();
                by_work.map_or(self.plain[body], |time| time.min(self.plain[body]))
            })
        });
        relays.collect()
    }

    /// The body's own work and all that can get in its way. Absent if some is not stated, or the
    /// body can wait for more than its core.
    fn by_work(&self, timing: &Timing, body: BodyId, relay: &[BodyId]) -> Option<Picos> {
        let (design, paces) = (timing.design, timing.paces);
        let thread = |body: BodyId| &design.threads[design.bodies[body].thread];
        let own = thread(body);
        let rivals = &self.rivals[own.cores[0]];
        let is_plain = own.cores.len() == 1
            && own.partition.is_none()
            && own.bodies.len() == 1
            && design.bodies[body].sections.is_empty()
            && rivals.len() <= MAX_RIVALS;
        is_plain.then_some(())?;
        let yields = |other: &Thread| {
            let is_lower = own.priority.zip(other.priority).is_some_and(|(a, b)| b.value < a.value);
            is_lower && other.partition.is_none() && !own.scheduler.non_preemptive
        };
        // One run in each frame, and every frame from one multiple of the period to the next.
        let regular = |body: BodyId| {
            let period =
                paces.single_period(body).filter(|&it| it == timing.longest_frame(body))?;
            let first = timing.table.bodies[body].known.first()?.frame;
            (first.release == 0 && paces.bodies[body].rate == Rate::once(period)).then_some(period)
        };
        let mut loads = Vec::new();
        for &rival in rivals {
            let is_served =
                design.bodies[rival].task_ids().any(|it| design.tasks[it].server.is_some());
            (!is_served && !timing.table.bodies[rival].is_cut_short).then_some(())?;
            let periods = regular(body).zip(regular(rival));
            let takes_turns = periods.is_some_and(|(a, b)| a == b) && relay.contains(&rival);
            if !takes_turns && !yields(thread(rival)) {
                let in_frame = periods.map(|(a, b)| {
                    num_integer::div_ceil(a, b) + Picos::from(a % b != 0 && b % a != 0)
                });
                loads.push((rival, work(design, rival)?, in_frame));
            }
        }
        let jobs = |rival: BodyId, time: Picos| {
            let Rate::Exact { runs, time: cycle } = paces.bodies[rival].rate else { return None };
            let cycles = ((time + timing.longest_frame(rival)) as u128).div_ceil(cycle);
            Picos::try_from(cycles.checked_mul(runs)?).ok()
        };
        let (own_work, mut time) = (work(design, body)?, -1);
        // The time only grows, so it stands or passes the frame. Slow growth is cut off.
        for _ in 0..MAX_RIVALS {
            let needed = loads.iter().try_fold(own_work, |sum, &(rival, work, in_frame)| {
                let jobs = jobs(rival, time.max(0) + 1)?.min(in_frame.unwrap_or(Picos::MAX));
                sum.checked_add(jobs.checked_mul(work)?).filter(|&sum| sum < self.plain[body])
            })?;
            if std::mem::replace(&mut time, needed) == needed {
                return Some(time);
            }
        }
        None
    }
}
