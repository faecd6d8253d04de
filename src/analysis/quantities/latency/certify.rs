//! Checks a bound on a latency from certified facts alone: which messages each run surely has, and
//! by when each run has ended. It knows no response time of a thread that is released at any moment
//! but its frame and its deadline, so it can fail to confirm a bound that is right.

use super::{Course, ENDLESS, Timing};
use crate::analysis::execution::*;
use crate::design::{BodyId, Delivery, StreamId};

/// A run that lies further ahead than this is not looked for.
const MAX_RUN: usize = 1 << 40;

impl Timing<'_> {
    pub fn confirms(&self, course: &Course, allowed: Picos) -> bool {
        let repeating = self.table.items(self.design, course);
        let known = self.table.bodies[self.design.tasks[course.first].body].known.len();
        let is_in_time = |item| {
            self.through_by(course, item, repeating.is_some()).is_some_and(|it| it <= allowed)
        };
        known > 0 && (0..repeating.unwrap_or(known)).all(is_in_time)
    }

    /// How long after its release the value of one run has passed the last task.
    fn through_by(&self, course: &Course, item: usize, repeats: bool) -> Option<Picos> {
        let design = self.design;
        let source = &self.table.bodies[design.tasks[course.first].body];
        let (first, since) = source.item(item);
        let (mut number, mut released, mut ended) = (repeats.then_some(item), 0, 0);
        let mut stays_in_frame = true;
        for (step, body) in course.bodies(design).enumerate() {
            if let Some(&stream) = course.streams[..step].last() {
                number = number.and_then(|written| self.taker(stream, written));
                released = self.taken_by(stream, released, ended).min(ENDLESS);
                stays_in_frame &= design.streams[stream].triggers;
            }
            let run = number.and_then(|number| self.table.bodies[body].at(number));
            let by_run = run.and_then(|(run, shift)| {
                let is_last = step == course.streams.len();
                let end = if is_last { run.end_of(course.last) } else { run.end };
                let time = match end.clock == first.release.clock {
                    true => end.latest.min(run.frame.settled) + shift,
                    false if stays_in_frame => run.frame.settled + shift,
                    false => source.next_release(run.frame.settled + shift)?,
                };
                Some(time - first.release.earliest - since)
            });
            ended = (released + self.longest_run(body)).min(by_run.unwrap_or(ENDLESS)).max(0);
            released = released.min(ended);
        }
        (ended < ENDLESS).then_some(ended)
    }

    /// A run of the reader by which the message has been taken, with a full queue ahead of it.
    fn taker(&self, stream: StreamId, written: usize) -> Option<usize> {
        let sure = Some(&self.table.counts[&stream].sure).filter(|it| it.is_endless())?;
        let (mut lacks, mut has) = (0, MAX_RUN);
        while lacks < has {
            let middle = lacks.midpoint(has);
            if sure.at(middle) > written as i64 { has = middle } else { lacks = middle + 1 }
        }
        (has < MAX_RUN).then(|| has + self.ahead(stream))
    }

    /// The latest release of that run, given those of the writer's run and its end.
    fn taken_by(&self, id: StreamId, released: Picos, ended: Picos) -> Picos {
        let (design, paces) = (self.design, self.paces);
        let (stream, from, to) = (&design.streams[id], writer(design, id), reader(design, id));
        let delay = stream.delay.map(|it| picos(it.value));
        let by_delay = delay.or((!stream.remote).then_some(0)).map_or(ENDLESS, |it| ended + it);
        let period = paces.bodies[from].period.unwrap_or(ENDLESS);
        let by_frame = match open_ended_delay(design, id, work(design, from), period) {
            Some(_) => ENDLESS,
            None => ended.max(released + self.longest_frame(from)),
        };
        let mut arrival = by_delay.min(by_frame);
        if stream.delivery == Delivery::Delayed {
            let deadline = design.threads[design.bodies[from].thread].deadline;
            let handed_over = released + deadline.map_or(period, |it| picos(it.value));
            arrival = handed_over.max(if delay > Some(period) { arrival } else { 0 });
        }
        let pace = &paces.bodies[to];
        let jitter = if pace.drive == Drive::Periodic { 0 } else { self.longest_frame(to) };
        let turns = (self.ahead(id) + usize::from(!stream.triggers)) as Picos;
        arrival.saturating_add((pace.period.unwrap_or(ENDLESS) + jitter).saturating_mul(turns))
    }

    fn ahead(&self, stream: StreamId) -> usize {
        self.queues.get(&stream).map_or(0, |queue| queue.size - 1)
    }

    fn longest_run(&self, body: BodyId) -> Picos {
        self.responses.plain[body].min(ENDLESS)
    }
}
