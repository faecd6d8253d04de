//! Finds a hyper-period shorter than the whole model's that still shows every finding.
//!
//! Threads fall into clusters that cannot hold each other up in either design. Between two
//! clusters only frames give order, and both designs have the same frames; any further order
//! passes through a job of the first cluster, where its loss is reported. So each cluster needs only
//! its own hyper-period, and a stream between two only that of its ends.

use index_vec::IndexVec;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::AgeQuestion;
use super::setting::states_time;
use crate::analysis::Pair;
use crate::analysis::execution::{Paces, Picos, lcm, open_ended_delay, reader, work, writer};
use crate::design::{BodyId, Design, Held, Scheduler, StreamId, TaskId, Thread};

/// Absent where the argument does not hold. It also needs that no lost order is waived, and that
/// no job lies outside its frame.
pub fn hyper_period(
    pair: &Pair,
    paces: &[Paces; 2],
    kept: &IndexVec<TaskId, Option<TaskId>>,
    ages: &[AgeQuestion],
) -> Option<Picos> {
    let designs = [pair.base, pair.variant];
    let is_direct =
        |age: &AgeQuestion| age.variant.len() == 1 && age.twins.iter().all(|twin| twin.len() == 1);
    if paces.iter().flat_map(Paces::own_periods).all_equal() || !ages.iter().all(is_direct) {
        return None;
    }
    let node = |side: usize, body: BodyId| side * pair.base.bodies.len() + body.index();
    let mut clusters = UnionFind::new(pair.base.bodies.len() + pair.variant.bodies.len());
    for (task, partner) in kept.iter_enumerated() {
        let (old, new) = (pair.base.tasks[task].body, pair.variant.tasks[(*partner)?].body);
        (paces[0].single_period(old)? == paces[1].single_period(new)?).then_some(())?;
        clusters.union(node(0, old), node(1, new));
    }
    // Times on a clock relate all its threads, and so do those taken as zero in a second comparison.
    let has_deadline =
        |design: &Design| design.threads.iter().any(|thread| thread.deadline.is_some());
    let is_timed = designs.iter().any(|design| states_time(design) || has_deadline(design));
    for (side, design) in designs.into_iter().enumerate() {
        for (first, second) in ties(design, is_timed)? {
            clusters.union(node(side, first), node(side, second));
        }
    }
    let mut periods = FxHashMap::<usize, Picos>::default();
    for (side, paces) in paces.iter().enumerate() {
        for (body, pace) in paces.bodies.iter_enumerated() {
            let period = periods.entry(clusters.find(node(side, body))).or_insert(1);
            *period = lcm(*period, pace.period?);
        }
    }
    let of_cluster = |body: BodyId| periods[&clusters.find(node(0, body))];
    let streams = ages.iter().map(|age| {
        let (from, to) = (pair.base.tasks[age.producer].body, pair.base.tasks[age.consumer].body);
        let is_late = |side: usize, path: &[StreamId]| {
            let (design, period) = (designs[side], paces[0].bodies[from].period.unwrap_or(1));
            open_ended_delay(design, path[0], work(design, writer(design, path[0])), period)
                .is_some()
        };
        // When a message is there depends on its sender's cluster only if it is not due by a frame.
        let by_frame = !age.twins.is_empty()
            && !is_late(1, &age.variant)
            && !age.twins.iter().any(|twin| is_late(0, twin));
        let own = |body: BodyId| paces[0].bodies[body].period.unwrap_or(1);
        lcm(of_cluster(to), own(from)).max(if by_frame {
            1
        } else {
            lcm(of_cluster(from), own(to))
        })
    });
    periods.values().copied().chain(streams).max()
}

#[derive(PartialEq, Eq, Hash)]
enum Shared {
    Clock(usize),
    Core(usize),
    Held(Held),
}

/// Pairs of bodies that can hold each other up or race. Absent if a slow message moves a frame.
fn ties(design: &Design, is_timed: bool) -> Option<Vec<(BodyId, BodyId)>> {
    let mut ties = Vec::new();
    for (id, stream) in design
        .streams
        .iter_enumerated()
        .filter(|(_, stream)| stream.is_blocking() || stream.triggers)
    {
        stream.delay.is_none().then_some(())?;
        ties.push((writer(design, id), reader(design, id)));
    }
    let is_ranked =
        |thread: &&Thread| thread.priority.is_some() || thread.scheduler != Scheduler::default();
    let ranked: FxHashSet<_> = design
        .threads
        .iter()
        .filter(is_ranked)
        .flat_map(|thread| thread.cores.iter().copied())
        .collect();
    let mut first_user = FxHashMap::<Shared, BodyId>::default();
    for (id, body) in design.bodies.iter_enumerated() {
        let cores = body
            .task_ids()
            .map(|task| design.executor_of(task))
            .dedup()
            .flat_map(|thread| &design.threads[thread].cores);
        let places = cores.filter_map(|&core| match is_timed {
            true => Some(Shared::Clock(design.cores[core].clock.index())),
            false => ranked.contains(&core).then_some(Shared::Core(core.index())),
        });
        let data = body
            .task_ids()
            .flat_map(|task| &design.tasks[task].accesses)
            .map(|access| Held::Lock(access.data));
        let held = body
            .sections
            .iter()
            .flat_map(|section| section.held.iter().copied())
            .chain(data)
            .chain([Held::Server(body.thread)]);
        ties.extend(
            places
                .chain(held.map(Shared::Held))
                .map(|shared| (*first_user.entry(shared).or_insert(id), id)),
        );
    }
    Some(ties)
}
