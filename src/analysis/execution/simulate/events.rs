//! Makes events happen, with whatever has to happen first.

use smallvec::{SmallVec, smallvec};

use super::{Need, Push, Simulator};
use crate::analysis::execution::graph::*;
use crate::analysis::execution::moment::Moment;
use crate::design::ClockId;

/// What keeps an event from happening now.
enum Obstacle {
    None,
    Event(EventId),
    Time,
}

impl Simulator<'_> {
    /// Makes the event happen now. Unless `forced`, nothing is cut short that is wanted later.
    pub(super) fn push(&mut self, goal: EventId, clock: ClockId, forced: bool) -> Push {
        let mut stack: SmallVec<[EventId; 8]> = smallvec![goal];
        let moment = self.moment(clock);
        while let Some(&event) = stack.last().filter(|_| !self.is_over()) {
            if self.done[event] {
                stack.pop();
                continue;
            }
            if self.graph.events[event].clock != Some(clock) {
                return Push::Stalled;
            }
            let premature = self.graph.instant_time(event).is_some()
                || (!forced && self.plan.wanted[event] > moment);
            if event != goal && premature {
                return Push::Refused;
            }
            match self.obstacle(event, moment) {
                Obstacle::None => self.fire(event),
                // Looking for a circular wait only now and then keeps long chains linear.
                Obstacle::Event(first)
                    if stack.len().is_power_of_two() && stack.contains(&first) =>
                {
                    return Push::Refused;
                }
                Obstacle::Event(first) => stack.push(first),
                Obstacle::Time => return Push::Refused,
            }
        }
        Push::Done
    }

    fn obstacle(&self, event: EventId, moment: Moment) -> Obstacle {
        let graph = self.graph;
        if self.missing[event] > 0 {
            let pending = |cause: &EventId| !self.done[*cause];
            let local_first =
                |&cause: &EventId| graph.events[cause].clock != graph.events[event].clock;
            let cause = graph
                .after
                .of(event)
                .iter()
                .copied()
                .filter(pending)
                .min_by_key(local_first)
                .or_else(|| {
                    let causes = graph.quorums.get(&event)?.causes.iter().copied().filter(pending);
                    causes.min_by_key(|&cause| {
                        (
                            self.bounds.earliest[cause] > moment,
                            self.plan.wanted[cause],
                            self.plan.rank[cause],
                        )
                    })
                });
            return cause.map_or(Obstacle::Time, Obstacle::Event);
        }
        if self.not_until.get(&event).is_some_and(|&first| moment < first) {
            return Obstacle::Time;
        }
        let Some(leg) = graph.leg_of(event) else { return Obstacle::None };
        if !graph.is_open(graph.legs[leg].queues[0], moment) {
            return Obstacle::Time;
        }
        let by_lock = || match graph.kind(event) {
            EventKind::Take { lock, .. } => self.cores.next_return(graph, lock),
            _ => None,
        };
        let by_priority = || self.outranking(leg).map(|other| self.next_step(other));
        by_lock().or_else(by_priority).map_or(Obstacle::None, Obstacle::Event)
    }

    pub(super) fn fire(&mut self, event: EventId) {
        self.eager.push(event);
        self.fire_eager();
    }

    pub(super) fn fire_eager(&mut self) {
        while let Some(event) = self.eager.pop() {
            self.happen(event);
        }
    }

    fn happen(&mut self, event: EventId) {
        let graph = self.graph;
        self.done[event] = true;
        self.last.remove(&event);
        self.record(event);
        match (graph.kind(event), graph.events[event].clock) {
            (EventKind::Instant(_), Some(clock)) if graph.is_timed() => {
                self.clocks[clock].instants_passed += 1
            }
            (EventKind::Boundary(_), _) => self.boundaries_passed += 1,
            _ => {}
        }
        if !graph.gaps.is_empty() {
            self.start_gaps(event);
        }
        self.take_step(event);
        for &next in graph.before.of(event) {
            self.count_cause(next, event);
        }
        for &dispatch in graph.counted_by.get(&event).into_iter().flatten() {
            if let Some(missing) =
                self.quorum_missing.get_mut(&dispatch).filter(|missing| **missing > 0)
            {
                *missing -= 1;
                if *missing == 0 {
                    self.count_cause(dispatch, event);
                }
            }
        }
    }

    fn start_gaps(&mut self, event: EventId) {
        let graph = self.graph;
        for marker in self.awaited_by.remove(&event).into_iter().flatten() {
            self.count_cause(marker, event);
        }
        let Some(clock) = graph.events[event].clock else { return };
        let moment = self.moment(clock);
        for gap in graph.gaps_from(event) {
            match gap.kind {
                GapKind::AtMost => self.schedule(gap.to, moment.within(gap.time), Need::Required),
                GapKind::MoreThan => {
                    self.not_until.insert(gap.to, graph.overdue_from(gap, moment.time()));
                }
                // A message that no clock waits for arrives at once.
                GapKind::ByInstant(_) if graph.events[gap.to].clock.is_none() => {}
                GapKind::ByBoundary(_) | GapKind::ByInstant(_) => {
                    if let Some(marker) = graph.marker_for(gap, moment) {
                        self.missing[marker] += 1;
                        self.awaited_by.entry(gap.to).or_default().push(marker);
                    }
                }
            }
        }
    }

    fn count_cause(&mut self, event: EventId, cause: EventId) {
        self.missing[event] -= 1;
        if self.missing[event] == 0 {
            self.enable(event);
        }
        let clock = self.graph.events[event].clock;
        if let Some(clock) = clock.filter(|_| clock != self.graph.events[cause].clock) {
            self.wake(clock);
        }
    }

    pub(super) fn enable(&mut self, event: EventId) {
        let graph = self.graph;
        match graph.kind(event) {
            _ if graph.events[event].clock.is_none() => self.eager.push(event),
            EventKind::Dispatch(_) => self.eager.push(event),
            EventKind::Instant(_) if graph.is_timed() => {}
            kind => {
                self.offer_step(event);
                self.schedule_as_planned(event);
                if matches!(kind, EventKind::Arrive(_)) {
                    let by_delay = self.awaited_by.get(&event).into_iter().flatten();
                    for &marker in graph.before.of(event).iter().chain(by_delay) {
                        if graph.is_marker(marker)
                            && graph.events[marker].clock != graph.events[event].clock
                        {
                            self.in_flight.entry(marker).or_default().push(event);
                        }
                    }
                }
            }
        }
    }
}
