//! Finds the tasks behind work that piles up, and follows it until they are late.
//!
//! That can take far longer than the solver can look, so these executions are only simulated.

use std::rc::Rc;
use std::sync::Arc;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::clusters::Clusters;
use super::overrun::Lateness;
use super::setting::Setting;
use super::side::Side;
use crate::analysis::execution::*;
use crate::design::{Body, BodyId, TaskId};

/// Rounding must not make a core that is exactly full look overloaded.
const MARGIN: f64 = 1e-12;

/// The first longer span is that many times as long: the most for a design of up to so many jobs.
const FIRST_STRETCH: std::ops::RangeInclusive<usize> = 4..=32;
const FIRST_JOBS: usize = 16_000;
const LATER_STRETCH: usize = 8;

/// On one span, threads are singled out until their executions add up to this many events.
const EFFORT: usize = 8_000_000;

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
        let victims = open.iter().sorted_by_key(|&&task| !is_suspect(&side, &slowest, task));
        let victims = victims.map(|&task| design.tasks[task].body).unique().filter(|_| piles_up);
        let most = (EFFORT / side.graph().events.len()).max(4);
        for (body, plan) in victims.cartesian_product([starve, flood]).take(most).collect_vec() {
            if open.iter().any(|&it| design.tasks[it].body == body) && !options.must_stop() {
                side.oracle.run(&plan(&side, body)).inspect(|sample| note(sample, &mut open));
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

/// Whether a task has a deadline, and what may run before it needs more time than its core has.
fn overloaded(side: &Side) -> IndexVec<TaskId, bool> {
    let graph = side.graph();
    let run_of = |leg: &Leg| graph.jobs[leg.jobs.start].run;
    let load = |leg: &&Leg| {
        let pools = each(&leg.jobs).filter_map(|job| graph.jobs[job].pool).dedup();
        let work: f64 = pools.map(|pool| graph.pools[pool] as f64).sum();
        work * side.paces.frames_per_pico(graph.runs[run_of(leg)].body)
    };
    let first_legs = graph.legs.iter().filter(|leg| graph.number_of(run_of(leg)) == 0);
    let mut overloaded = index_vec![false; side.design.tasks.len()];
    for (queues, mut legs) in first_legs.into_group_map_by(|leg| &leg.queues) {
        let share = |&queue| {
            graph.windows_of(queue).map_or(1.0, |it| it.supply(it.cycle) as f64 / it.cycle as f64)
        };
        let (supply, all) =
            (queues.iter().map(share).sum::<f64>(), legs.iter().map(load).sum::<f64>());
        // Legs with no priority may run before all others, and after them.
        legs.sort_by_key(|leg| leg.priority.map(std::cmp::Reverse));
        // So their work can pile up behind the least urgent, and then hold up the most urgent.
        let has_unranked_work = legs.iter().any(|leg| leg.priority.is_none() && load(leg) > 0.0);
        let mut ahead = 0.0;
        for level in legs.chunk_by(|a, b| a.priority == b.priority) {
            ahead += level.iter().map(load).sum::<f64>();
            let rank = level[0].priority.filter(|_| !has_unranked_work);
            let is_over = rank.map_or(all, |_| ahead) > supply + MARGIN;
            for job in level.iter().flat_map(|leg| each(&leg.jobs)).map(|job| graph.jobs[job]) {
                overloaded[job.task] = is_over && graph.runs[job.run].due.is_some();
            }
        }
    }
    overloaded
}

fn runs<'s>(side: &'s Side, body: BodyId) -> impl Iterator<Item = &'s Run> + Clone {
    (0..side.compared[body]).map(move |number| side.graph().run(body, number))
}

/// Whether every run of the body ends by its next release.
fn keeps_up(side: &Side, sample: &Sample, body: BodyId) -> bool {
    runs(side, body).all(|run| {
        sample.time(run.end).is_some_and(|it| it <= run.frame.release + run.frame.period)
    })
}

/// Whether the later runs of the body take longer from their releases than any earlier one.
fn falls_behind(side: &Side, sample: &Sample, body: BodyId) -> bool {
    grows(runs(side, body).map(|run| Some(sample.time(run.end)? - sample.time(run.release)?)))
}

/// The same from the starts of their frames, which also shows it of what is triggered late.
fn lags_more(side: &Side, sample: &Sample, body: BodyId) -> bool {
    grows(runs(side, body).map(|run| Some(sample.time(run.end)? - run.frame.start)))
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

/// All jobs and messages take as long as they can, and after the favourites the oldest go first.
fn slow(side: &Side, favourites: impl IntoIterator<Item = EventId>) -> Plan {
    let mut plan = side.oracle.steering(0).prompt(favourites);
    plan.slow_down(side.graph(), |_| true);
    plan.delay_messages(side.graph());
    plan
}

/// The runs of the body come last, on cores where all is slow. The other cores keep them fed.
fn starve(side: &Side, body: BodyId) -> Plan {
    let goals = runs(side, body).filter_map(|run| Some(Goal::overtakes(run.due?, run.end)));
    side.oracle.steering(0).holding_back(&goals.collect_vec().iter().collect_vec(), false)
}

/// Work piles up everywhere, behind the body and behind what feeds others. When a late run of the
/// body is released, it comes last, and the other cores pass all that they owe on at once.
fn flood(side: &Side, body: BodyId) -> Plan {
    let (graph, number) = (side.graph(), side.compared[body] * 7 / 8);
    let feeds = graph.messages.iter().flatten().map(|message| message.send);
    let feeds = feeds.sorted_by_key(|&send| side.oracle.bounds.earliest[send]);
    let mut plan = slow(side, runs(side, body).take(number).map(|run| run.end).chain(feeds));
    let run = graph.run(body, number);
    let (now, core) = (side.oracle.bounds.earliest[run.release], |leg: LegId| {
        graph.queues[graph.legs[leg].queues[0]].core
    });
    let own = core(graph.jobs[run.jobs.end - 1].leg);
    for event in graph.events.indices().filter(|&it| graph.leg_of(it).map(core) != Some(own)) {
        plan.wanted[event] = plan.wanted[event].min(now.max(side.oracle.bounds.earliest[event]));
    }
    plan.hold_back(graph, run.end);
    plan
}
