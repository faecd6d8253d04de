//! What releases each run, what it waits for, and when it is due.

use itertools::Itertools;
use smallvec::SmallVec;

use super::Builder;
use crate::analysis::execution::frames::{Cause, Frame, Origin};
use crate::analysis::execution::graph::*;
use crate::analysis::execution::moment::{Picos, picos};
use crate::analysis::execution::pace::Drive;
use crate::design::{BodyId, Delivery, StreamId};

impl Builder<'_> {
    pub(super) fn add_releases(&mut self, body: BodyId) {
        let pace = &self.paces.bodies[body];
        let frames = &self.frames.runs[body];
        let releases: Vec<EventId> = match pace.drive {
            Drive::Periodic => {
                frames.iter().map(|&frame| self.periodic_release(body, frame)).collect()
            }
            Drive::Free | Drive::Blocked => {
                frames.iter().map(|&frame| self.free_release(body, frame)).collect()
            }
            Drive::Triggered | Drive::Hybrid => self.dispatches(body),
        };
        let runs = each(&self.graph.runs_of[body]);
        for (number, (run, release)) in runs.zip(releases).enumerate() {
            self.graph.runs[run].release = release;
            let previous = (number > 0).then(|| self.graph.runs[run - 1].end);
            let awaited = pace.waits.iter().flat_map(|&stream| self.awaited(stream, body, number));
            let mut inputs: SmallVec<[EventId; 4]> =
                awaited.chain([release]).chain(previous).collect();
            inputs.sort_unstable();
            inputs.dedup();
            self.waits
                .extend(inputs.into_iter().cartesian_product(self.entries[run].iter().copied()));
            if self.graph.is_timed() {
                self.add_deadline(run);
            }
        }
    }

    /// The arrivals on a blocking stream that a run of the reader waits for.
    fn awaited(
        &self,
        id: StreamId,
        reader: BodyId,
        number: usize,
    ) -> impl Iterator<Item = EventId> {
        let stream = &self.design.streams[id];
        let is_immediate = stream.delivery == Delivery::Immediate;
        let written = [
            (is_immediate || stream.also_immediate)
                .then(|| self.frames.awaited_immediately(id, reader, number)),
            (!is_immediate).then(|| self.frames.awaited_in_order(id, reader, number)),
        ];
        written.into_iter().flatten().flatten().map(move |run| self.graph.messages[id][run].arrive)
    }

    fn periodic_release(&mut self, body: BodyId, frame: Frame) -> EventId {
        let thread = &self.design.threads[self.thread_of(body)];
        if !self.graph.is_timed() {
            // Each clock releases at a moment of its own, though all events share one timeline.
            let clock = self.design.cores[thread.cores[0]].clock;
            let release = if self.design.roams(thread) {
                self.event(EventKind::Release(body), clock)
            } else {
                self.instant(clock, 0)
            };
            self.graph.events[release].clock = Some(self.clock(self.thread_of(body)));
            return release;
        }
        let release = self.instant(self.clock(self.thread_of(body)), frame.release);
        self.after_boundary(release, frame);
        release
    }

    fn free_release(&mut self, body: BodyId, frame: Frame) -> EventId {
        let clock = self.clock(self.thread_of(body));
        // A late run is still released early enough to fit into its frame if nothing is in its way.
        let last = frame.settled - self.frames.work[body].unwrap_or(0);
        let late = self.how.regime == Regime::Late;
        if late && (last <= frame.start || self.paces.bodies[body].drive == Drive::Blocked) {
            return self.instant(clock, frame.start);
        }
        let release = self.event(EventKind::Release(body), clock);
        self.not_before(release, frame.start);
        self.after_boundary(release, frame);
        if late {
            let instant = self.instant(clock, last);
            self.limits.push((release, instant));
        }
        release
    }

    fn after_boundary(&mut self, release: EventId, frame: Frame) {
        if self.is_punctual() {
            let boundary = self.boundary(frame.start);
            self.limits.push((boundary, release));
        }
    }

    /// The n-th run is released by the n-th cause to happen, whichever that is.
    fn dispatches(&mut self, body: BodyId) -> Vec<EventId> {
        let (frames, clock) = (self.frames, self.clock(self.thread_of(body)));
        let causes = frames.causes(body);
        let events: Vec<EventId> =
            causes.iter().map(|cause| self.cause(body, cause.origin, cause.frame)).collect();
        let come_in_order = causes.iter().all(|cause| match (cause.origin, causes[0].origin) {
            (Origin::Message(stream, run), Origin::Message(first, _)) => {
                let message = self.graph.messages[stream][run];
                stream == first && message.send == message.arrive
            }
            _ => false,
        });
        let slack = self.slack(body, &causes);
        let mut pending: Vec<usize> = Vec::new();
        let (mut next, mut same_frame) = (0, 0);
        let mut releases = Vec::new();
        for (number, &frame) in frames.runs[body].iter().enumerate() {
            let repeats = number > 0 && frames.runs[body][number - 1].start == frame.start;
            same_frame = if repeats { same_frame + 1 } else { 0 };
            let position =
                causes.partition_point(|cause| cause.frame.start < frame.start) + same_frame;
            while causes.get(next).is_some_and(|cause| cause.frame.start < frame.settled + slack) {
                pending.push(next);
                next += 1;
            }
            pending.retain(|&cause| causes[cause].frame.settled + slack > frame.start);
            // Of a cycle only the first round is unrolled, which the first cause sets off.
            let cyclic = self.paces.bodies[body].cyclic;
            let count =
                if cyclic { 1 } else { (position + 1).saturating_sub(next - pending.len()).max(1) };
            let mut open: Vec<EventId> = pending.iter().map(|&cause| events[cause]).collect();
            if come_in_order && !cyclic {
                open = vec![events[position]];
            }
            if !open.is_empty() && open.iter().all_equal() {
                releases.push(open[0]);
                continue;
            }
            let dispatch = self.event(EventKind::Dispatch(body), clock);
            self.within_frame(dispatch, body, frame);
            if count >= open.len() {
                self.waits.extend(open.into_iter().map(|cause| (cause, dispatch)));
            } else {
                self.add_quorum(dispatch, Quorum { count, causes: open }, frame);
            }
            releases.push(dispatch);
        }
        releases
    }

    /// How long after its frame a cause can still be overtaken by later ones. Where no deadline
    /// counts, its sender may be released at the end of a frame and take another period.
    fn slack(&self, body: BodyId, causes: &[Cause]) -> Picos {
        if self.how.regime != Regime::Late || self.paces.bodies[body].cyclic {
            return 0;
        }
        let delays =
            self.paces.drivers(self.design, body).filter_map(|it| self.design.streams[it].delay);
        let period = causes.iter().map(|cause| cause.frame.period).min().unwrap_or(0);
        2 * period + delays.map(|it| picos(it.value)).max().unwrap_or(0)
    }

    fn add_quorum(&mut self, dispatch: EventId, quorum: Quorum, frame: Frame) {
        for &cause in &quorum.causes {
            self.graph.counted_by.entry(cause).or_default().push(dispatch);
        }
        self.graph.quorums.insert(dispatch, quorum);
        if self.is_punctual() {
            let boundary = self.boundary(frame.start);
            self.graph.implied.push((boundary, dispatch));
        }
    }

    fn cause(&mut self, body: BodyId, origin: Origin, frame: Frame) -> EventId {
        let arrivals: Vec<EventId> = match origin {
            Origin::Own => vec![self.free_release(body, frame)],
            Origin::Message(stream, run) => vec![self.graph.messages[stream][run].arrive],
            Origin::Join(fastest, run) => (self.paces.joined(self.design, body))
                .filter_map(|stream| {
                    let written = self.frames.awaited_in_order(stream, fastest, run)?;
                    Some(self.graph.messages[stream][written].arrive)
                })
                .collect(),
        };
        let event = match arrivals[..] {
            [only] => only,
            _ => {
                let join = self.event(EventKind::Dispatch(body), self.clock(self.thread_of(body)));
                self.waits.extend(arrivals.into_iter().map(|arrival| (arrival, join)));
                join
            }
        };
        if matches!(self.graph.kind(event), EventKind::Arrive(_) | EventKind::Dispatch(_)) {
            self.within_frame(event, body, frame);
        }
        self.due_by(event, frame.settled);
        event
    }

    fn add_deadline(&mut self, id: RunId) {
        let Run { body, frame, release, end, .. } = self.graph.runs[id];
        let thread = &self.design.threads[self.thread_of(body)];
        let (drive, clock) = (self.paces.bodies[body].drive, self.clock(self.thread_of(body)));
        let deadline = self.deadline(body, frame);
        let default = thread.period.filter(|_| drive != Drive::Triggered && !self.is_punctual());
        let relative = thread.deadline.or(default).map(|time| picos(time.value));
        let instant = self.instant(clock, deadline);
        if self.is_punctual() {
            self.settling.push((end, frame.settled));
            if self.graph.leg_of(end).is_none() {
                self.due_by(end, deadline);
            }
        }
        match relative {
            _ if drive == Drive::Periodic && self.paces.default_period.is_some() => {
                self.graph.runs[id].due = Some(instant)
            }
            Some(time) if self.is_punctual() && self.graph.events[end].clock == Some(clock) => {
                self.gap(release, end, time, GapKind::AtMost);
            }
            Some(time) if self.how.regime == Regime::Late => {
                let overdue = self.event(EventKind::Overdue(id), clock);
                self.waits.push((release, overdue));
                self.gap(release, overdue, time, GapKind::MoreThan);
                self.instant(clock, frame.settled + 2 * time);
                self.graph.runs[id].due = Some(overdue);
            }
            _ => {}
        }
    }
}
