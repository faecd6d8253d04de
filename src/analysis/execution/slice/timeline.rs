//! Cuts the time of one clock of a slice at every multiple of the greatest common divisor of its
//! times.

use std::ops::Range;

use itertools::Itertools;
use num_integer::gcd;

use super::Facts;
use crate::analysis::execution::graph::*;
use crate::analysis::execution::shape::{Phase, Timeline};
use crate::analysis::execution::{Bounds, Moment, Picos};
use crate::design::ClockId;

/// More points than this on one clock would only make a formula that cannot be solved.
const MAX_POINTS: Picos = 20_000;

/// For the events of a slice that lie on one clock, and the times that their jobs may take. Also
/// gives the instants at which a window changes meanwhile. Absent if there are too many points.
pub fn lay_out(
    Facts { graph, bounds, .. }: Facts,
    clock: ClockId,
    events: &[EventId],
    pools: impl Iterator<Item = Picos>,
) -> Option<(Timeline, Vec<EventId>)> {
    if !graph.is_timed() {
        return Some((Timeline { phases: vec![Phase::default()], step: 0 }, Vec::new()));
    }
    let end_of_time = graph.instants[clock].last()?.0;
    let latest = |&event: &EventId| match bounds.latest[event] {
        Moment::NEVER if graph.may_stop => end_of_time,
        Moment::NEVER => bounds.earliest[event].time(),
        moment => moment.time().min(end_of_time),
    };
    let from = events.iter().map(|&event| bounds.earliest[event].time()).min()?;
    let to = events.iter().map(latest).max()?.max(from);
    let queues =
        events.iter().filter_map(|&event| Some(graph.legs[graph.leg_of(event)?].queues[0]));
    let windows = queues.unique().filter_map(|queue| graph.windows_of(queue));
    let changes = windows.flat_map(|windows| windows.changes(from..=to)).collect_vec();
    let instants = events.iter().filter_map(|&event| graph.instant_time(event));
    let instants = instants.chain(changes.iter().copied()).sorted_unstable().dedup().collect_vec();
    let gaps = events.iter().flat_map(|&event| graph.gaps_from(event)).map(|gap| gap.time);
    let mut timeline = Timeline::default();
    let points = match pools.chain(gaps).fold(0, gcd) {
        0 => instants.iter().copied().chain([from, to]).sorted().dedup().collect_vec(),
        durations => {
            timeline.step = instants.iter().map(|time| time - from).fold(durations, gcd);
            let steps = Some(num_integer::div_ceil(to - from, timeline.step));
            (0..=steps.filter(|&it| it <= MAX_POINTS)?).map(|n| from + n * timeline.step).collect()
        }
    };
    for time in points {
        timeline.phases.push(Phase { moment: Moment::before(time), is_instant: false });
        if instants.binary_search(&time).is_ok() {
            let moment = Moment::after(time);
            timeline.phases.extend([true, false].map(|is_instant| Phase { moment, is_instant }));
        }
    }
    let changes = changes.into_iter().filter_map(|it| graph.instant_by(clock, Moment::after(it)));
    Some((timeline, changes.collect()))
}

/// The range runs past the last phase if the event need not happen at all.
pub fn phases_of(timeline: &Timeline, bounds: &Bounds, event: EventId) -> Range<usize> {
    let (phases, earliest, latest) =
        (&timeline.phases, bounds.earliest[event], bounds.latest[event]);
    let first = phases.partition_point(|phase| phase.moment < earliest);
    let up_to = phases.partition_point(|phase| phase.moment <= latest);
    let on_a_point = up_to > 0 && phases[up_to - 1].moment.time() == latest.time();
    first..if on_a_point { up_to } else { up_to + 1 }
}
