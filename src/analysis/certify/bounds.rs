//! Proves bounds on the moments of events, each from those that are proved already.
//!
//! The claimed bounds only say when to stop. Taking them as premises would let two wrong bounds
//! confirm each other.

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;

use super::demand::Demand;
use super::ranks::Ranks;
use crate::analysis::execution::*;

/// Twice as many as the search makes.
const MAX_ROUNDS: usize = 6;

pub struct Proved {
    pub earliest: IndexVec<EventId, Moment>,
    pub latest: IndexVec<EventId, Moment>,
}

impl Proved {
    /// Every step holds whatever the `order`, which only decides how far they get.
    pub fn new(graph: &JobGraph, order: &[EventId], claimed: &Bounds) -> Self {
        let mut proved = Self {
            earliest: index_vec![Moment::default(); graph.events.len()],
            latest: index_vec![Moment::NEVER; graph.events.len()],
        };
        if !graph.is_timed() {
            return proved;
        }
        order.iter().for_each(|&event| proved.not_before_causes(graph, event));
        order.iter().rev().for_each(|&event| proved.not_after_effects(graph, event));
        order.iter().for_each(|&event| proved.not_put_off(graph, event));
        let is_enough = |it: &Self| it.latest.iter().zip(&claimed.latest).all(|(a, b)| a <= b);
        let mut demand = None;
        for _ in 0..MAX_ROUNDS {
            if is_enough(&proved) {
                break;
            }
            let before = proved.latest.clone();
            let demand = demand.get_or_insert_with(|| Demand::new(graph, &proved));
            demand.bound_busy_periods(&mut proved);
            for &event in order {
                let leg = graph.leg_of(event).filter(|&leg| graph.legs[leg].steps.start == event);
                let is_open = |&leg: &LegId| {
                    let mut ends = each(&graph.legs[leg].jobs).map(|job| graph.jobs[job].end());
                    ends.any(|end| claimed.latest[end] < proved.latest[end])
                };
                if let Some(leg) = leg.filter(is_open) {
                    demand.bound_ends(&mut proved, leg);
                }
                proved.not_put_off(graph, event);
            }
            order.iter().rev().for_each(|&event| proved.not_after_effects(graph, event));
            if !is_enough(&proved) {
                for (end, moment) in Ranks::new(graph, &proved).hurried() {
                    proved.cap(end, moment);
                }
                order.iter().rev().for_each(|&event| proved.not_after_effects(graph, event));
            }
            if before == proved.latest {
                break;
            }
        }
        proved
    }

    /// Bounds those of the events that start the first job of a leg.
    pub fn bound_starts(&mut self, graph: &JobGraph, events: &[EventId]) {
        if !events.is_empty() {
            let mut demand = Demand::new(graph, self);
            for leg in events.iter().filter_map(|&event| graph.leg_of(event)).dedup() {
                demand.bound_start(self, leg);
            }
        }
    }

    pub fn cap(&mut self, event: EventId, moment: Moment) {
        self.latest[event] = moment.min(self.latest[event]);
    }

    /// The latest moment of an event on the clock of another.
    pub fn latest_for(&self, graph: &JobGraph, event: EventId, other: EventId) -> Moment {
        if share_a_clock(graph, event, other) { self.latest[event] } else { Moment::NEVER }
    }

    /// By when all that an event comes after has happened.
    pub fn enabled_by(&self, graph: &JobGraph, event: EventId) -> Moment {
        let latest = |&cause: &EventId| self.latest_for(graph, cause, event);
        let by_quorum = graph.quorums.get(&event).map(|quorum| {
            quorum
                .causes
                .iter()
                .map(latest)
                .k_smallest(quorum.count)
                .last()
                .unwrap_or(Moment::NEVER)
        });
        let by_causes = graph.after.of(event).iter().map(latest).chain(by_quorum).max();
        by_causes.unwrap_or_default().min(self.latest[event])
    }

    fn not_before_causes(&mut self, graph: &JobGraph, event: EventId) {
        if let Some(time) = graph.instant_time(event) {
            self.earliest[event] = Moment::after(time);
            self.latest[event] = Moment::after(time);
        } else {
            let causes =
                graph.after.of(event).iter().filter(|&&it| share_a_clock(graph, it, event));
            let moment =
                causes.chain([&event]).map(|&it| self.earliest[it]).max().unwrap_or_default();
            self.earliest[event] = windows(graph, event).map_or(moment, |it| it.next_open(moment));
        }
        for gap in graph.gaps_from(event).iter().filter(|gap| gap.kind == GapKind::MoreThan) {
            let moment = graph.overdue_from(gap, self.earliest[event].time());
            self.earliest[gap.to] = moment.max(self.earliest[gap.to]);
        }
    }

    fn not_after_effects(&mut self, graph: &JobGraph, event: EventId) {
        if graph.is_marker(event) {
            return;
        }
        for &effect in graph.before.of(event).iter().filter(|&&it| share_a_clock(graph, it, event))
        {
            self.cap(event, graph.instant_time(effect).map_or(self.latest[effect], Moment::before));
        }
        if let Some(windows) = windows(graph, event) {
            self.cap(event, windows.last_open(self.latest[event]));
        }
    }

    fn not_put_off(&mut self, graph: &JobGraph, event: EventId) {
        match graph.kind(event) {
            EventKind::Dispatch(_) => self.cap(event, self.enabled_by(graph, event)),
            EventKind::Send(_) => self.not_after_effects(graph, event),
            _ => {}
        }
        for gap in graph.gaps_from(event).iter().filter(|gap| gap.kind == GapKind::AtMost) {
            self.cap(gap.to, self.latest_for(graph, event, gap.to).within(gap.time));
        }
    }
}

fn share_a_clock(graph: &JobGraph, first: EventId, second: EventId) -> bool {
    graph.events[first].clock.is_some() && graph.events[first].clock == graph.events[second].clock
}

fn windows(graph: &JobGraph, step: EventId) -> Option<&Windows> {
    graph.leg_of(step).and_then(|leg| graph.windows_of(graph.legs[leg].queues[0]))
}
