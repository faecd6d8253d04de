//! When the jobs of one design can run, and how long its threads can take to respond.

use std::collections::BTreeMap;

use index_vec::IndexVec;
use itertools::Itertools;

use super::setting::Setting;
use super::side::Side;
use crate::analysis::Options;
use crate::analysis::execution::*;
use crate::design::{Design, TaskId, ThreadId, Time};

/// A job neither starts before its window nor ends after it, on its own clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub from: Time,
    pub until: Option<Time>,
}

/// The longest time from a thread's release to the end of its run, with unstated times as zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Response {
    pub thread: ThreadId,
    /// A replayed execution takes this long.
    pub reached: Time,
    /// No execution takes longer. Absent if a run can last into the next.
    pub bound: Option<Time>,
    /// Whether one of those executions misses the deadline.
    pub is_late: bool,
}

pub fn windows(
    design: &Design,
    paces: &Paces,
    setting: &Setting,
    options: &Options,
) -> IndexVec<TaskId, Vec<Window>> {
    let how = Unrolling::new(Regime::Punctual, setting.horizon);
    let Ok(side) = Side::new(design, paces, setting, how, options) else { return IndexVec::new() };
    let window = |job: JobId| {
        let (job, bounds) = (side.graph().jobs[job], &side.oracle.bounds);
        let until = Some(bounds.latest[job.end()]).filter(|&moment| moment != Moment::NEVER);
        Window {
            from: as_time(bounds.earliest[job.start].time()),
            until: until.map(|moment| as_time(moment.time())),
        }
    };
    design.tasks.indices().map(|task| side.jobs(task).map(window).collect()).collect()
}

/// For each thread that states an execution time.
pub fn responses(
    design: &Design,
    paces: &Paces,
    setting: &Setting,
    options: &Options,
) -> Vec<Response> {
    let timed = design.bodies.iter_enumerated().filter(|(_, body)| {
        design.threads[body.thread].execution_time.is_some()
            || body.task_ids().any(|task| design.tasks[task].execution_time.is_some())
    });
    let timed = timed.collect_vec();
    let side = (!timed.is_empty())
        .then(|| Side::new(design, paces, setting, setting.late_unrolling(), options).ok());
    let Some(side) = side.flatten() else { return Vec::new() };
    let (graph, bounds, samples) = (side.graph(), &side.oracle.bounds, slow_executions(&side));
    let mut responses = BTreeMap::new();
    for (id, body) in timed {
        let blank = Response {
            thread: body.thread,
            reached: Time(0),
            bound: Some(Time(0)),
            is_late: false,
        };
        let response = responses.entry(body.thread).or_insert(blank);
        for run in side.runs(id) {
            let end = bounds.latest[run.end].time();
            let bound = as_time(end - bounds.earliest[run.release].time());
            response.bound =
                response.bound.map(|most| most.max(bound)).filter(|_| end <= run.frame.settled);
            for sample in &samples {
                let times = sample.time(run.end).zip(sample.time(run.release));
                let taken = times.map_or(0, |(end, release)| end - release);
                response.reached = response.reached.max(as_time(taken));
                let late = run.due.map(|due| Goal::overtakes(due, run.end));
                response.is_late |= sample.reaches(graph, late.iter()).contains(&true);
            }
        }
    }
    responses.into_values().collect()
}

/// Executions in which every job takes all its time, with the threads in different orders.
fn slow_executions(side: &Side) -> Vec<std::sync::Arc<Sample>> {
    const ORDERS: u64 = 6;
    let (oracle, graph) = (&side.oracle, side.graph());
    let execution = |seed: u64| {
        let mut steering = oracle.steering(seed);
        let mut runs = graph.runs.iter().map(|run| run.end).collect_vec();
        match seed {
            0 => {}
            1 => runs.reverse(),
            _ => steering.random.shuffle(&mut runs),
        }
        let mut plan = steering.prompt(runs);
        plan.slow_down(graph, |_| true);
        if seed % 2 == 1 {
            plan.delay_messages(graph);
        }
        oracle.run(&plan)
    };
    (0..ORDERS).take_while(|_| !oracle.options.must_stop()).filter_map(execution).collect()
}
