//! Checks that a design guarantees no more order than is known.
//!
//! To start one job while another has not ended, run just what is known to precede the start, one
//! run after another. That is an execution if no time has to pass, no lock is left held on the way,
//! and no more urgent leg is left ready.

use itertools::Itertools;

use super::paths;
use crate::analysis::execution::*;

/// Past this many pairs of neighbouring priorities for each leg, executions have to show the same.
const PAIRS_PER_LEG: usize = 16;
const FREE_PAIRS: usize = 100_000;

pub fn holds(graph: &JobGraph, order: &Dag) -> bool {
    // Only a message that leaves early lets another run follow half of one.
    let cuts_runs = graph.events.iter().any(|event| matches!(event.kind, EventKind::Send(_)));
    if graph.is_timed() || !graph.quorums.is_empty() || (cuts_runs && !graph.locks.is_empty()) {
        return false;
    }
    let ranked = graph.legs.iter().filter(|leg| leg.priority.is_some());
    let (mut pairs, limit) = (Vec::new(), FREE_PAIRS + PAIRS_PER_LEG * graph.legs.len());
    for mut legs in ranked.into_group_map_by(|leg| leg.queues[0]).into_values() {
        if legs.iter().map(|leg| leg.priority).all_equal() {
            continue;
        }
        if cuts_runs || !legs.iter().all(|leg| can_run_first(graph, leg)) {
            return false;
        }
        // A leg that is released at any moment is simply released when its turn has come.
        let release = |leg: &Leg| graph.after.of(leg.steps.start)[0];
        legs.retain(|leg| graph.is_marker(release(leg)));
        legs.sort_by_key(|leg| (release(leg), leg.priority));
        for together in legs.chunk_by(|a, b| release(a) == release(b)) {
            for (lower, higher) in
                together.chunk_by(|a, b| a.priority == b.priority).tuple_windows()
            {
                if pairs.len() + lower.len() * higher.len() > limit {
                    return false;
                }
                let ends = higher.iter().map(|leg| leg.steps.end - 1);
                pairs.extend(ends.cartesian_product(lower.iter().map(|leg| leg.steps.start)));
            }
        }
    }
    !paths::exist(order, &pairs).contains(&false)
}

/// It is a whole run, takes no data and waits only for a release that waits for nothing.
fn can_run_first(graph: &JobGraph, leg: &Leg) -> bool {
    let run = &graph.runs[graph.jobs[leg.jobs.start].run];
    let is_unbidden =
        matches!(graph.kind(run.release), EventKind::Instant(_) | EventKind::Release(_));
    is_unbidden
        && graph.after.of(run.release).is_empty()
        && graph.after.of(leg.steps.start) == [run.release]
        && run.end == leg.steps.end - 1
        && each(&leg.steps).all(|step| graph.held_by(step).is_none())
}
