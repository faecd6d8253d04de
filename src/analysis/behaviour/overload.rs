//! Finds the tasks behind work that piles up, and follows it until they are late.
//!
//! That can take far longer than the solver can look, so these executions are only simulated.

mod load;
mod tactics;

use std::rc::Rc;
use std::sync::Arc;

use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::load::overloaded;
use self::tactics::{Tactic, slow};
use super::clusters::Clusters;
use super::overrun::Lateness;
use super::setting::Setting;
use super::side::Side;
use crate::analysis::execution::*;
use crate::design::{Body, BodyId, TaskId};

/// The first longer span is that many times as long: the most for a design of up to so many jobs.
const FIRST_STRETCH: std::ops::RangeInclusive<usize> = 4..=32;
const FIRST_JOBS: usize = 16_000;
const LATER_STRETCH: usize = 8;

/// On one span, threads are singled out until their executions add up to this many events.
const EFFORT: usize = 8_000_000;

/// On the first longer span, work also piles up under so many random orders of the threads.
const SHUFFLES: u64 = 6;

/// Looks past the span of `side` for the lateness of those open tasks that are not seen late within it.
pub fn follow<'a>(
    side: &Rc<Side<'a>>,
    setting: &Setting,
    open: &[TaskId],
    lateness: &mut IndexVec<TaskId, Lateness<'a>>,
) {
    let (design, paces, options) = (side.design, side.paces, side.oracle.options);
    let overloaded = overloaded(side);
    let (mut side, mut setting, mut open) = (Rc::clone(side), setting.clone(), open.to_vec());
    let mut slowest = side.oracle.run(&slow(&side, []));
    // Work that piles up in one cluster holds up no other.
    let clusters = Clusters::of_design((design, paces));
    let is_behind = |&(id, body): &(BodyId, &Body)| {
        body.task_ids().any(|task| overloaded[task])
            || slowest.as_ref().is_none_or(|it| !keeps_up(&side, it, id))
    };
    let behind = design.bodies.iter_enumerated().filter(is_behind);
    let behind: FxHashSet<_> = behind.map(|(body, _)| clusters.of(0, body)).collect();
    open.retain(|&task| behind.contains(&clusters.of(0, design.tasks[task].body)));
    if open.is_empty() {
        return;
    }
    let is_suspect = |side: &Side, slowest: &Option<Arc<Sample>>, task: TaskId| {
        let body = design.tasks[task].body;
        overloaded[task] || slowest.as_ref().is_none_or(|it| falls_behind(side, it, body))
    };
    let mut factor =
        (FIRST_JOBS / side.graph().jobs.len()).clamp(*FIRST_STRETCH.start(), *FIRST_STRETCH.end());
    let mut shuffles = SHUFFLES;
    while !options.must_stop()
        && let Some(longer) = setting.stretched(factor, (design, paces))
    {
        let how = longer.late_unrolling();
        let Ok(next) = Side::with(design, paces, &longer, how, options, Oracle::for_plans) else {
            break;
        };
        (side, setting, factor) = (Rc::new(next), longer, LATER_STRETCH);
        slowest = side.oracle.run(&slow(&side, []));
        let mut note = |sample: &Arc<Sample>, open: &mut Vec<TaskId>| {
            open.retain(|&task| {
                let Some(job) = first_late(&side, sample, task) else { return true };
                lateness[task] = Lateness::Late(Rc::clone(&side), job, Witness::of(sample.clone()));
                false
            });
        };
        slowest.iter().for_each(|sample| note(sample, &mut open));
        let piles_up = design.tasks.indices().any(|task| {
            let body = design.tasks[task].body;
            overloaded[task] || slowest.as_ref().is_none_or(|it| lags_more(&side, it, body))
        });
        let (suspects, others): (Vec<_>, Vec<_>) =
            open.iter().filter(|_| piles_up).partition(|&&task| is_suspect(&side, &slowest, task));
        let [suspects, others] = [suspects, others].map(|tasks| {
            tasks.into_iter().map(|task: TaskId| design.tasks[task].body).collect_vec()
        });
        let most = (EFFORT / side.graph().events.len()).max(4);
        for (body, tactic) in
            Tactic::against(&suspects, &others, std::mem::take(&mut shuffles)).take(most)
        {
            if open.iter().any(|&it| design.tasks[it].body == body) && !options.must_stop() {
                side.oracle
                    .run(&tactic.plan(&side, body))
                    .inspect(|sample| note(sample, &mut open));
            }
        }
        if !open.iter().any(|&task| is_suspect(&side, &slowest, task)) {
            break;
        }
    }
    for task in open.into_iter().filter(|&task| is_suspect(&side, &slowest, task)) {
        lateness[task] = Lateness::PilingUp;
    }
}

/// Whether every run of the body ends by its next release.
fn keeps_up(side: &Side, sample: &Sample, body: BodyId) -> bool {
    side.runs(body).all(|run| {
        sample.time(run.end).is_some_and(|it| it <= run.frame.release + run.frame.period)
    })
}

/// Whether the later runs of the body take longer from their releases than any earlier one.
fn falls_behind(side: &Side, sample: &Sample, body: BodyId) -> bool {
    grows(side.runs(body).map(|run| Some(sample.time(run.end)? - sample.time(run.release)?)))
}

/// The same from the starts of their frames, which also shows it of what is triggered late.
fn lags_more(side: &Side, sample: &Sample, body: BodyId) -> bool {
    grows(side.runs(body).map(|run| Some(sample.time(run.end)? - run.frame.start)))
}

/// A run that is not over when the execution stops has no time, and tells nothing.
fn grows(times: impl Iterator<Item = Option<Picos>>) -> bool {
    let times = times.flatten().collect_vec();
    let (earlier, later) = times.split_at(times.len().div_ceil(2));
    later.iter().max() > earlier.iter().max()
}

fn first_late(side: &Side, sample: &Sample, task: TaskId) -> Option<JobId> {
    let graph = side.graph();
    side.jobs(task).find(|&job| {
        let due = graph.runs[graph.jobs[job].run].due;
        let goal = due.map(|due| Goal::overtakes(due, graph.jobs[job].end()));
        sample.reaches(graph, goal.iter()).contains(&true)
    })
}
