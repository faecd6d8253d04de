//! Finds the tasks that can newly be at the same unprotected data at once.

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::side::Side;
use super::sides::Sides;
use super::{Behaviour, MAX_FINDINGS_PER_TASK, Race, undecided_pairs};
use crate::analysis::execution::{Goal, JobId, Outcome};
use crate::design::{DataId, Design, TaskId};

/// With more pairs of tasks at shared data than this, the rest stay undecided.
const MAX_PAIRS: usize = 1_000_000;

pub fn compare(sides: &mut Sides, behaviour: &mut Behaviour) {
    let (inquiry, pair) = (sides.inquiry, sides.inquiry.pair);
    let mut users: IndexVec<DataId, Vec<(TaskId, bool)>> =
        index_vec![Vec::new(); pair.variant.data.len()];
    for (_, task) in pair.matched().filter(|it| sides.variant.job_count(it.1) > 0) {
        unprotected(pair.variant, task)
            .for_each(|(data, may_write)| users[data].push((task, may_write)));
    }
    let is_tolerated = |data: DataId| pair.variant.data[data].race_tolerant.is_some();
    let mut known: FxHashSet<_> = behaviour
        .races
        .iter()
        .map(|race| (race.first, race.second, is_tolerated(race.data)))
        .collect();
    let mut shown =
        behaviour.races.iter().map(|race| (race.second, is_tolerated(race.data))).counts();
    let (mut undecided, mut compared) = (Vec::new(), 0);
    let in_base = |task: TaskId| pair.in_base[task].expect("only matched tasks are users");
    for (data, users) in
        users.iter_enumerated().filter(|(_, users)| users.iter().any(|user| user.1))
    {
        if take_turns(&mut sides.variant, users.iter().map(|user| user.0)) {
            compared += users.len() - 1;
            continue;
        }
        // Each user meets those just before it first, and further ones while it has few findings.
        let mut distances = 1..2 * MAX_FINDINGS_PER_TASK;
        while distances.start < users.len() && compared <= MAX_PAIRS {
            let is_full = |task: TaskId| {
                shown
                    .get(&(in_base(task), is_tolerated(data)))
                    .is_some_and(|&n| n > MAX_FINDINGS_PER_TASK)
            };
            let seconds = users.iter().enumerate().filter(|(_, user)| !is_full(user.0));
            let near = seconds.flat_map(|(index, &second)| {
                distances
                    .clone()
                    .take_while(move |&d| d <= index)
                    .map(move |d| (users[index - d], second))
            });
            let conflicts = near.filter(|(a, b)| {
                (a.1 || b.1) && pair.variant.thread_of(a.0) != pair.variant.thread_of(b.0)
            });
            let pairs = conflicts.map(|(a, b)| (a.0, b.0)).take(MAX_PAIRS).collect_vec();
            compared += pairs.len();
            let raced = races_in_base(
                &mut sides.base,
                &pairs.iter().map(|&(a, b)| (in_base(a), in_base(b))).collect_vec(),
            );
            let pairs = pairs
                .into_iter()
                .zip(raced)
                .filter(|&(_, raced)| raced != Some(true))
                .collect_vec();
            let jobs =
                pairs.iter().map(|&((a, b), _)| meetings(&sides.variant, a, b)).collect_vec();
            let goals = jobs.iter().map(|jobs| overlaps(&sides.variant, jobs)).collect_vec();
            for ((((a, b), raced), jobs), answer) in
                pairs.into_iter().zip(jobs).zip(sides.variant.oracle.first_reachable(&goals))
            {
                let (first, second) = (in_base(a), in_base(b));
                match answer {
                    Ok(None) => {}
                    Ok(Some((index, witness))) if raced.is_some() => {
                        let shown = shown.entry((second, is_tolerated(data))).or_default();
                        if *shown <= MAX_FINDINGS_PER_TASK
                            && known.insert((first, second, is_tolerated(data)))
                        {
                            *shown += 1;
                            let evidence = inquiry.narrator.race(sides, jobs[index], &witness);
                            behaviour.races.push(Race { first, second, data, evidence });
                        }
                    }
                    _ => undecided.extend((!is_tolerated(data)).then_some((first, second))),
                }
            }
            distances = distances.end..distances.end * 8;
        }
    }
    if compared > MAX_PAIRS {
        behaviour
            .undecided
            .push("Some races, since too many pairs of tasks share data.".to_owned());
    }
    behaviour.compared.exclusions = behaviour.compared.exclusions.max(compared);
    behaviour.undecided.extend(undecided_pairs(pair, "A race", &undecided));
}

/// The data without a lock that a task reaches, and whether it may write there.
fn unprotected(design: &Design, task: TaskId) -> impl Iterator<Item = (DataId, bool)> {
    let mut reached = FxHashMap::<DataId, bool>::default();
    for access in
        design.tasks[task].accesses.iter().filter(|access| design.data[access.data].lock.is_none())
    {
        *reached.entry(access.data).or_default() |= access.may_write;
    }
    reached.into_iter()
}

/// Whether all the jobs of the tasks always run one after another, in one order.
fn take_turns(side: &mut Side, tasks: impl Iterator<Item = TaskId>) -> bool {
    let place = |&job: &JobId| side.oracle.order.position[side.graph().jobs[job].start];
    let jobs = tasks.flat_map(|task| side.jobs(task)).sorted_by_key(place);
    let goals =
        jobs.tuple_windows().map(|(first, second)| side.overtaking(first, second)).collect_vec();
    side.oracle.decide(&goals).iter().all(|outcome| matches!(outcome, Outcome::Impossible))
}

/// `None` where it is not known.
fn races_in_base(base: &mut Side, pairs: &[(TaskId, TaskId)]) -> Vec<Option<bool>> {
    let conflict = |first, second| {
        let mut shared = unprotected(base.design, first)
            .cartesian_product(unprotected(base.design, second).collect_vec());
        base.design.thread_of(first) != base.design.thread_of(second)
            && shared.any(|(a, b)| a.0 == b.0 && (a.1 || b.1))
    };
    let goals = pairs
        .iter()
        .map(
            |&(a, b)| {
                if conflict(a, b) { overlaps(base, &meetings(base, a, b)) } else { Vec::new() }
            },
        )
        .collect_vec();
    base.oracle
        .first_reachable(&goals)
        .into_iter()
        .map(|answer| answer.ok().map(|found| found.is_some()))
        .collect()
}

/// The pairs of jobs of two tasks that their frames do not keep apart.
fn meetings(side: &Side, first: TaskId, second: TaskId) -> Vec<(JobId, JobId)> {
    let frame = |job: JobId| side.graph().runs[side.graph().jobs[job].run].frame;
    let others = side.jobs(second).collect_vec();
    let near = |job: JobId| {
        let from = others.partition_point(|&other| frame(other).settled <= frame(job).start);
        others[from..]
            .iter()
            .take_while(move |&&other| frame(other).start < frame(job).settled)
            .map(move |&other| (job, other))
    };
    side.jobs(first).flat_map(near).collect()
}

fn overlaps(side: &Side, pairs: &[(JobId, JobId)]) -> Vec<Goal> {
    let jobs = &side.graph().jobs;
    let both_running = |&(a, b): &(JobId, JobId)| Goal {
        done: smallvec![jobs[a].start, jobs[b].start],
        pending: smallvec![jobs[a].end(), jobs[b].end()],
    };
    pairs.iter().map(both_running).collect()
}
