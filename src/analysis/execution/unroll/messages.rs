//! When each message of a stream can leave and arrive.

use super::Builder;
use crate::analysis::execution::graph::*;
use crate::analysis::execution::moment::picos;
use crate::analysis::execution::pace::{reader, writer};
use crate::design::{Departure, StreamId, StreamKind};

impl Builder<'_> {
    pub(super) fn add_messages(&mut self, id: StreamId) {
        let stream = &self.design.streams[id];
        // Only what a job waits for can make it late.
        let matters = self.how.regime != Regime::Late || stream.is_awaited();
        if stream.kind == StreamKind::Port && matters && self.paces.follows(self.design, id) {
            let runs = each(&self.graph.runs_of[writer(self.design, id)]);
            self.graph.messages[id] = runs.map(|run| self.message(id, run)).collect();
        }
    }

    fn message(&mut self, id: StreamId, run: RunId) -> Message {
        let stream = &self.design.streams[id];
        let send = self.departure(id, run);
        let clock = self.clock(self.thread_of(reader(self.design, id)));
        let same_clock = self.graph.events[send].clock == Some(clock);
        let at_once = !stream.remote || (self.how.regime == Regime::Late && stream.delay.is_none());
        if same_clock && at_once {
            return Message { send, arrive: send };
        }
        let awaited = stream.is_awaited();
        let arrive = self.event(EventKind::Arrive(id), (same_clock || awaited).then_some(clock));
        self.waits.push((send, arrive));
        if !self.graph.is_timed() {
            return Message { send, arrive };
        }
        let frame = self.graph.runs[run].frame;
        match stream.delay {
            Some(delay) if same_clock => {
                self.gap(send, arrive, picos(delay.value), GapKind::AtMost)
            }
            _ if same_clock => self.within_frame(arrive, writer(self.design, id), frame),
            _ => {}
        }
        if !self.is_punctual() {
            return Message { send, arrive };
        }
        // What its sender's clock sets off later cannot come before the message.
        let origin = self.graph.events[send].clock.filter(|_| !same_clock);
        if let Some((origin, delay)) = origin.zip(stream.delay) {
            self.gap(send, arrive, picos(delay.value), GapKind::ByInstant(origin));
        }
        match self.frames.open_ended_delay(id, frame) {
            Some(delay) if !same_clock => {
                self.gap(send, arrive, delay, GapKind::ByBoundary(frame.settled))
            }
            Some(_) => {}
            None => {
                self.settling.push((arrive, frame.settled));
                if same_clock {
                    self.due_by(arrive, frame.settled);
                } else if let Some(origin) = origin {
                    let instant = self.instant(origin, frame.settled);
                    self.limits.push((arrive, instant));
                }
            }
        }
        Message { send, arrive }
    }

    fn departure(&mut self, id: StreamId, run: RunId) -> EventId {
        let (stream, run) = (&self.design.streams[id], &self.graph.runs[run]);
        let producer = self.graph.job_in(run, stream.producer);
        let (first, last) = match stream.departure {
            Departure::AtEnd => return run.end,
            Departure::DuringCall => (producer, producer),
            Departure::DuringBody => (run.jobs.start, run.jobs.end - 1),
        };
        let (from, to) = (self.graph.jobs[first].start, self.graph.jobs[last].end());
        let send = self.event(EventKind::Send(id), self.graph.events[to].clock);
        self.waits.extend([(from, send), (send, to)]);
        send
    }
}
