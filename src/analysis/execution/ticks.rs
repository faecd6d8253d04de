//! How many ticks a slice needs, and the moment for which each stands.
//!
//! Time is cut at every multiple of the greatest common divisor of the slice's times. At each such
//! point come the ticks before its instant, the instant's own, and the ticks after it. To allow
//! every order, a phase has a tick for each event that can fall into it.

use std::ops::Range;

use itertools::Itertools;
use num_integer::gcd;

use super::bounds::Bounds;
use super::graph::*;
use super::moment::{Moment, Picos};
use crate::design::ClockId;

/// More points than this on one clock would only make a formula that cannot be solved.
const MAX_POINTS: Picos = 20_000;

/// Up to this many pairs of a job and a point, the solver needs no help.
const FEW_JOB_POINTS: Picos = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Precision {
    /// One tick for each phase, in which any causally closed set of events may happen. What is
    /// impossible here is impossible; what is possible may not be.
    Coarse,
    /// One event in each tick.
    Exact,
}

pub struct Ticks {
    pub phases: Vec<Phase>,
    /// The time between two points, or zero where only instants are points.
    pub step: Picos,
    /// Instants at which a window changes, and that the slice did not hold.
    pub window_instants: Vec<EventId>,
}

#[derive(Clone, Debug)]
pub struct Phase {
    pub moment: Moment,
    pub is_instant: bool,
    pub ticks: Range<usize>,
}

impl Ticks {
    /// For the events of a slice that lie on one clock. Absent if there would be too many.
    pub fn new(
        graph: &JobGraph,
        bounds: &Bounds,
        clock: ClockId,
        events: &[EventId],
        precision: Precision,
    ) -> Option<Self> {
        let mut ticks = Self { phases: Vec::new(), step: 0, window_instants: Vec::new() };
        if graph.is_timed() {
            ticks.lay_out_phases(graph, bounds, clock, events)?;
        } else {
            ticks.add_phase(Moment::default(), false);
        }
        let mut entering = vec![0_isize; ticks.phases.len() + 1];
        for &event in events
            .iter()
            .filter(|&&event| needs_own_tick(graph, event) && precision == Precision::Exact)
        {
            let phases = ticks.phases_of(bounds, event);
            entering[phases.start] += 1;
            entering[phases.end.clamp(phases.start, ticks.phases.len())] -= 1;
        }
        let (mut next, mut live) = (0, 0);
        for (phase, change) in ticks.phases.iter_mut().zip(entering) {
            live += change;
            phase.ticks = next..next + if phase.is_instant { 1 } else { live.max(1) as usize };
            next = phase.ticks.end;
        }
        Some(ticks)
    }

    pub fn count(&self) -> usize {
        self.phases.last().map_or(0, |phase| phase.ticks.end)
    }

    pub fn phase_of(&self, tick: usize) -> Option<&Phase> {
        self.phases.get(self.phases.partition_point(|phase| phase.ticks.end <= tick))
    }

    /// The last tick that is not after the moment.
    pub fn last_by(&self, moment: Moment) -> Option<usize> {
        let passed = self.phases.partition_point(|phase| phase.moment <= moment);
        passed.checked_sub(1).map(|last| self.phases[last].ticks.end - 1)
    }

    /// The ticks at which it is unknown whether the event has happened.
    pub fn unknown(&self, graph: &JobGraph, bounds: &Bounds, event: EventId) -> Range<usize> {
        let phases = self.phases_of(bounds, event);
        let first = self.phases.get(phases.start).map_or(self.count(), |phase| phase.ticks.start);
        match self.phases.get(phases.end.saturating_sub(1)) {
            _ if graph.instant_time(event).is_some() => first..first,
            Some(last) => first..(last.ticks.end - 1).max(first),
            None => first..self.count(),
        }
    }

    /// The range runs past the last phase if the event need not happen at all.
    fn phases_of(&self, bounds: &Bounds, event: EventId) -> Range<usize> {
        let (earliest, latest) = (bounds.earliest[event], bounds.latest[event]);
        let first = self.phases.partition_point(|phase| phase.moment < earliest);
        let up_to = self.phases.partition_point(|phase| phase.moment <= latest);
        let on_a_point = up_to > 0 && self.phases[up_to - 1].moment.time() == latest.time();
        first..if on_a_point { up_to } else { up_to + 1 }
    }

    fn add_phase(&mut self, moment: Moment, is_instant: bool) {
        self.phases.push(Phase { moment, is_instant, ticks: 0..0 });
    }

    fn lay_out_phases(
        &mut self,
        graph: &JobGraph,
        bounds: &Bounds,
        clock: ClockId,
        events: &[EventId],
    ) -> Option<()> {
        let end_of_time = graph.instants[clock].last()?.0;
        let latest = |&event: &EventId| match bounds.latest[event] {
            Moment::NEVER if graph.may_stop => end_of_time,
            Moment::NEVER => bounds.earliest[event].time(),
            moment => moment.time().min(end_of_time),
        };
        let from = events.iter().map(|&event| bounds.earliest[event].time()).min()?;
        let to = events.iter().map(latest).max()?.max(from);
        let mut instants =
            events.iter().filter_map(|&event| graph.instant_time(event)).collect_vec();
        let legs = events.iter().filter_map(|&event| graph.leg_of(event));
        let all_windows = legs
            .map(|leg| graph.legs[leg].queues[0])
            .unique()
            .filter_map(|queue| graph.windows_of(queue));
        for time in all_windows
            .flat_map(|windows| windows.changes(to))
            .filter(|&time| time >= from)
            .unique()
        {
            self.window_instants.extend(graph.instant_by(clock, Moment::after(time)));
            instants.push(time);
        }
        instants.sort_unstable();
        instants.dedup();
        let pools = events
            .iter()
            .filter_map(|&event| graph.jobs[graph.job_of(event)?].pool)
            .map(|pool| graph.pools[pool]);
        let gaps = events.iter().flat_map(|&event| graph.gaps_from(event)).map(|gap| gap.time);
        let durations = pools.chain(gaps).fold(0, gcd);
        let points = if durations == 0 {
            instants.iter().copied().chain([from, to]).sorted().dedup().collect_vec()
        } else {
            self.step = instants.iter().map(|time| time - from).fold(durations, gcd);
            let steps = Some(num_integer::div_ceil(to - from, self.step))
                .filter(|&steps| steps <= MAX_POINTS)?;
            (0..=steps).map(|n| from + n * self.step).collect()
        };
        for time in points {
            self.add_phase(Moment::before(time), false);
            if instants.binary_search(&time).is_ok() {
                self.add_phase(Moment::after(time), true);
                self.add_phase(Moment::after(time), false);
            }
        }
        Some(())
    }
}

/// Whether the jobs have so many ticks between their releases and their deadlines that the solver
/// needs the ranges that execution times leave. It is slow at counting units of work.
pub fn are_many(graph: &JobGraph, bounds: &Bounds) -> bool {
    let instants = graph.instants.iter().flatten().map(|&(time, _)| time);
    let (end, step) = (
        instants.clone().max().unwrap_or(0),
        instants.chain(graph.pools.iter().copied()).fold(0, gcd),
    );
    let room = |job: &Job| {
        (bounds.latest[job.end()].time().min(end) - bounds.earliest[job.start].time()) / step.max(1)
    };
    graph.jobs.iter().map(room).fold(0, Picos::saturating_add) > FEW_JOB_POINTS
}

/// Instants have a tick already, and a dispatch shares that of its cause.
pub fn needs_own_tick(graph: &JobGraph, event: EventId) -> bool {
    graph.instant_time(event).is_none() && !matches!(graph.kind(event), EventKind::Dispatch(_))
}
