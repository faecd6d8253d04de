//! Checks that the takes which the search for deadlocks leaves out lie on no circular wait.

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::execution::*;
use crate::design::{Design, Held};

/// Nothing is confirmed past this many pairs of a lock that is held and one that is wanted.
const MAX_PAIRS: usize = 2_000_000;

/// A circular wait follows a cycle of locks, each wanted while the one before is held. It needs two
/// bodies unless a run wants what it holds, and the ceiling protocol prevents it on one core.
pub fn covers_all_cycles(design: &Design, graph: &JobGraph, suspects: &[EventId]) -> bool {
    let Some(nested) = nested_takes(graph) else { return false };
    let ends = |&(held, wanted): &(Take, Take)| (held.lock, wanted.lock);
    let parts = kosaraju_scc(&DiGraphMap::<_, ()>::from_edges(nested.iter().map(ends)));
    let part: FxHashMap<LockId, usize> = parts
        .iter()
        .zip(0..)
        .flat_map(|(locks, at)| locks.iter().map(move |&it| (it, at)))
        .collect();
    let suspects: FxHashSet<_> = suspects.iter().collect();
    let ceiling_core = |take: Take| {
        let Guarded::Held(Held::Lock(data)) = graph.locks[take.lock].guards else { return None };
        let thread = &design.threads[graph.legs[take.job.leg].thread];
        thread
            .cores
            .iter()
            .exactly_one()
            .ok()
            .filter(|_| design.data[data].lock.is_some_and(|it| it.ceiling))
    };
    let is_covered = |waits: Vec<&(Take, Take)>| {
        let (again, others): (Vec<_>, Vec<_>) =
            waits.into_iter().partition(|it| it.0.lock == it.1.lock);
        let wanted = || others.iter().map(|it: &&(Take, Take)| it.1);
        let is_harmless = wanted().map(|take| graph.runs[take.job.run].body).all_equal()
            || wanted().map(ceiling_core).all_equal_value().is_ok_and(|core| core.is_some());
        let mut owed = again.iter().map(|it| it.1).chain(wanted().filter(|_| !is_harmless));
        owed.all(|take| suspects.contains(&take.event))
    };
    let on_cycles = nested.iter().filter(|it| part[&it.0.lock] == part[&it.1.lock]);
    on_cycles.into_group_map_by(|it| part[&it.0.lock]).into_values().all(is_covered)
}

#[derive(Clone, Copy)]
struct Take {
    event: EventId,
    job: Job,
    lock: LockId,
    until: EventId,
}

/// Each take that a run can have made and not given back when it comes to another.
fn nested_takes(graph: &JobGraph) -> Option<Vec<(Take, Take)>> {
    let takes = graph.events.iter_enumerated().filter_map(|(event, it)| match it.kind {
        EventKind::Take { job, lock, until } => {
            Some(Take { event, job: graph.jobs[job], lock, until })
        }
        _ => None,
    });
    let (mut held, mut nested) = (Vec::<Take>::new(), Vec::new());
    // The events of a run have consecutive numbers.
    for take in takes {
        held.retain(|it| it.until > take.event);
        for &other in &held {
            nested.push((other, take));
            let is_unordered = graph.after.of(other.event) == graph.after.of(take.event);
            nested.extend(is_unordered.then_some((take, other)));
        }
        held.push(take);
        (nested.len() <= MAX_PAIRS).then_some(())?;
    }
    Some(nested)
}
