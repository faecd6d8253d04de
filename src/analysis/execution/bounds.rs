//! The earliest and latest moment of each event on its own clock, true of every execution.

use index_vec::{IndexVec, index_vec};

use super::dag::Dag;
use super::graph::{EventId, EventKind, GapKind, JobGraph, LegId};
use super::moment::{Moment, Windows};
use super::{priority, workload};

/// Each round feeds the bounds of the last into the next. More rarely gain anything.
const ROUNDS: usize = 3;

#[derive(Clone, Debug)]
pub struct Bounds {
    /// Reached by the execution in which nothing takes time, except behind a quorum or a lock.
    pub earliest: IndexVec<EventId, Moment>,
    pub latest: IndexVec<EventId, Moment>,
}

impl Bounds {
    /// What releases, windows, delays and deadlines say, with no reasoning about scheduling.
    pub fn stated(graph: &JobGraph, rules: &Dag) -> Self {
        let earliest = index_vec![Moment::default(); graph.events.len()];
        let mut bounds = Self { earliest, latest: index_vec![Moment::NEVER; graph.events.len()] };
        if graph.is_timed() {
            bounds.find_earliest(graph, rules);
            bounds.pull_back(graph, rules);
            bounds.push_on(graph, rules, |_, _| {});
        }
        bounds
    }

    /// Also uses execution times and priorities.
    pub fn tighten(&mut self, graph: &JobGraph, rules: &Dag) {
        if !graph.is_timed() {
            return;
        }
        let mut workload = workload::Workload::new(graph, self);
        for _ in 0..ROUNDS {
            let before = self.latest.clone();
            workload.bound_queues(self);
            self.push_on(graph, rules, |bounds, leg| workload.bound_leg(bounds, leg));
            self.pull_back(graph, rules);
            if priority::hurry_the_urgent(graph, self) {
                self.pull_back(graph, rules);
            }
            if before == self.latest {
                break;
            }
        }
    }

    /// Lowers the latest moment of an event.
    pub fn cap(&mut self, event: EventId, moment: Moment) {
        self.latest[event] = self.latest[event].min(moment);
    }

    /// The latest moment at which all that a leg waits for has happened.
    pub fn latest_ready(&self, graph: &JobGraph, leg: LegId) -> Moment {
        let first = graph.legs[leg].steps.start;
        self.latest_cause(graph, first).min(self.latest[first])
    }

    /// The latest moment of a cause on the clock of its effect.
    pub fn latest_for(&self, graph: &JobGraph, cause: EventId, effect: EventId) -> Moment {
        let same_clock = graph.events[cause].clock == graph.events[effect].clock;
        if same_clock { self.latest[cause] } else { Moment::NEVER }
    }

    fn latest_cause(&self, graph: &JobGraph, event: EventId) -> Moment {
        let latest = |&cause: &EventId| self.latest_for(graph, cause, event);
        let by_quorum = graph.quorums.get(&event).map(|quorum| {
            let mut moments: Vec<Moment> = quorum.causes.iter().map(latest).collect();
            *moments.select_nth_unstable(quorum.count - 1).1
        });
        graph.after.of(event).iter().map(latest).chain(by_quorum).max().unwrap_or_default()
    }

    fn find_earliest(&mut self, graph: &JobGraph, rules: &Dag) {
        for &event in &rules.order {
            if let Some(time) = graph.instant_time(event) {
                (self.earliest[event], self.latest[event]) =
                    (Moment::after(time), Moment::after(time));
                continue;
            }
            let causes = on_same_clock(graph, event, graph.after.of(event));
            let mut moment =
                causes.map(|cause| self.earliest[cause]).fold(self.earliest[event], Moment::max);
            if let Some(windows) = windows_of(graph, event) {
                moment = windows.next_open(moment);
            }
            self.earliest[event] = moment;
            for gap in graph.gaps_from(event).iter().filter(|gap| gap.kind == GapKind::MoreThan) {
                self.earliest[gap.to] = graph.overdue_from(gap, moment.time());
            }
        }
    }

    /// An event is no later than those that come after it.
    fn pull_back(&mut self, graph: &JobGraph, rules: &Dag) {
        for &event in rules.order.iter().rev().filter(|&&event| !graph.is_marker(event)) {
            let limits = on_same_clock(graph, event, graph.before.of(event))
                .map(|next| graph.instant_time(next).map_or(self.latest[next], Moment::before));
            let moment = limits.fold(self.latest[event], Moment::min);
            self.latest[event] =
                windows_of(graph, event).map_or(moment, |windows| windows.last_open(moment));
        }
    }

    /// What cannot put itself off is no later than its causes allow.
    fn push_on(
        &mut self,
        graph: &JobGraph,
        rules: &Dag,
        mut bound_leg: impl FnMut(&mut Self, LegId),
    ) {
        for &event in &rules.order {
            if matches!(graph.kind(event), EventKind::Dispatch(_)) {
                self.cap(event, self.latest_cause(graph, event));
            }
            if let Some(leg) =
                graph.leg_of(event).filter(|&leg| graph.legs[leg].steps.start == event)
            {
                bound_leg(self, leg);
            }
            for gap in graph.gaps_from(event).iter().filter(|gap| gap.kind == GapKind::AtMost) {
                self.cap(gap.to, self.latest[event].within(gap.time));
            }
            // A send is no later than the end that waits for it, which may have just been bounded.
            if matches!(graph.kind(event), EventKind::Send(_)) {
                let end = graph.before.of(event).iter().find(|&&next| graph.job_of(next).is_some());
                self.cap(event, end.map_or(Moment::NEVER, |&end| self.latest[end]));
            }
        }
    }
}

fn on_same_clock<'a>(
    graph: &'a JobGraph,
    event: EventId,
    others: &'a [EventId],
) -> impl Iterator<Item = EventId> + 'a {
    let clock = graph.events[event].clock;
    others
        .iter()
        .copied()
        .filter(move |&other| clock.is_some() && graph.events[other].clock == clock)
}

fn windows_of(graph: &JobGraph, event: EventId) -> Option<&Windows> {
    graph.windows.first()?;
    graph.windows_of(graph.legs[graph.leg_of(event)?].queues[0])
}
