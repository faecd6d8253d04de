//! Finds the tasks that can newly be unfinished at their deadlines.

use std::rc::Rc;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;

use super::setting::{Setting, states_time};
use super::side::Side;
use super::{Behaviour, Inquiry, Overrun, overload};
use crate::analysis::execution::{Drive, Goal, JobId, Paces, Undecided, Witness, picos};
use crate::design::{Design, TaskId, Thread};
use crate::prose::listed;

const ON_TIME_FOR_EVER: &str = "A task that is on time for two hyper-periods, and before which no work piles up in longer simulations, stays on time.";

/// Whether a task can be unfinished at a deadline.
#[derive(Clone)]
pub enum Lateness<'a> {
    Never,
    /// A job that is, in an execution of the design as it is unrolled there.
    Late(Rc<Side<'a>>, JobId, Witness),
    /// It is on time as far as was looked, but falls behind or has more work than time before it.
    PilingUp,
    Unknown,
}

type Tasks<'a> = IndexVec<TaskId, Lateness<'a>>;

pub fn compare(inquiry: &Inquiry, behaviour: &mut Behaviour) {
    let (pair, paces) = (inquiry.pair, &inquiry.scope.paces);
    let never = |design: &Design| index_vec![Lateness::Never; design.tasks.len()];
    let is_same = can_be_late(pair.base, &paces[0]) && inquiry.is_same;
    let variant = (!is_same).then(|| lateness(inquiry, pair.variant, &paces[1], &|_| true));
    let variant = variant.flatten();
    if variant.as_ref().is_some_and(|it| rests_on_span(&inquiry.scope.setting, &paces[1], it)) {
        behaviour.assumptions.push(ON_TIME_FOR_EVER.to_owned());
    }
    let variant = variant.unwrap_or_else(|| never(pair.variant));
    // Where the variant is on time, the base's being late is only worth a warning.
    let matters = |task: TaskId| {
        pair.in_variant[task].is_some_and(|it| !matches!(variant[it], Lateness::Never))
    };
    let base =
        lateness(inquiry, pair.base, &paces[0], &matters).unwrap_or_else(|| never(pair.base));
    let is_late = |task: TaskId| matches!(base[task], Lateness::Late(..));
    behaviour.base_overruns = pair.base.tasks.indices().filter(|&task| is_late(task)).collect();
    let has_deadline = |task| {
        let thread = &pair.base.threads[pair.base.thread_of(task)];
        paces[0].runs(pair.base.tasks[task].body)
            && (thread.period.is_some() || thread.deadline.is_some())
    };
    behaviour.compared.deadlines =
        pair.matched().filter(|&(task, _)| has_deadline(task) && !is_late(task)).count();
    let (mut undecided, mut piling_up) = (Vec::new(), Vec::new());
    for (task, partner) in pair.matched() {
        let name = &*pair.base.tasks[task].element.path;
        match (&base[task], &variant[partner]) {
            (Lateness::Late(..), _) | (_, Lateness::Never) => {}
            (Lateness::Never, Lateness::Late(side, job, witness)) => {
                let evidence = inquiry.narrator.overrun(side, *job, witness);
                behaviour.overruns.push(Overrun { task, evidence });
            }
            (Lateness::PilingUp, _) | (_, Lateness::PilingUp) => piling_up.push(name),
            _ => undecided.push(name),
        }
    }
    if !piling_up.is_empty() {
        behaviour.undecided.push(format!(
            "The deadlines of {}: work piles up before them, too slowly to make them late within the limits.",
            listed(piling_up.into_iter())
        ));
    }
    if !undecided.is_empty() {
        let names = listed(undecided.into_iter());
        behaviour.undecided.push(format!(
            "The deadlines of {names}: no proof and no execution was found within the limits."
        ));
    }
}

/// Whether some task is taken to be on time although work can be left over at the end of the span.
fn rests_on_span(setting: &Setting, paces: &Paces, tasks: &Tasks) -> bool {
    let starts_afresh = setting.horizon == setting.span
        && paces.bodies.iter().all(|pace| pace.drive == Drive::Periodic)
        && !tasks.iter().any(|it| matches!(it, Lateness::Late(..)));
    setting.has_periods && !starts_afresh && tasks.iter().any(|it| matches!(it, Lateness::Never))
}

fn can_be_late(design: &Design, paces: &Paces) -> bool {
    let has_deadlines =
        design.threads.iter().any(|thread| thread.period.is_some() || thread.deadline.is_some());
    let waits_for_delay = design.streams.iter().any(|stream| stream.delay.is_some());
    // A writer that is released at any moment can come after a deadline within the frame.
    let is_short = |thread: &Thread| {
        thread.deadline.is_some_and(|it| thread.period.is_none_or(|period| it.value < period.value))
    };
    let floats = paces.bodies.iter().any(|it| matches!(it.drive, Drive::Free | Drive::Hybrid));
    let can_wait_long =
        !paces.own_periods().all_equal() || floats && design.threads.iter().any(is_short);
    let waits_long = can_wait_long && design.streams.iter().any(|stream| stream.is_blocking());
    has_deadlines && (states_time(design) || waits_for_delay || waits_long)
}

/// Absent if nothing in the design can make a job late. Little is spent on tasks that do not matter.
fn lateness<'a>(
    inquiry: &'a Inquiry,
    design: &'a Design,
    paces: &'a Paces,
    matters: &dyn Fn(TaskId) -> bool,
) -> Option<Tasks<'a>> {
    if !can_be_late(design, paces) {
        return None;
    }
    if inquiry.options.must_stop() {
        return Some(index_vec![Lateness::Unknown; design.tasks.len()]);
    }
    // One span stands for all only if no work is left over at its end. Of threads that are not
    // periodic, work can be left over with no deadline missed.
    let mut setting = &inquiry.scope.setting;
    let floating =
        design.bodies.iter().zip(&paces.bodies).filter(|it| it.1.drive != Drive::Periodic);
    let deadlines = floating.filter_map(|(body, pace)| {
        let thread = &design.threads[body.thread];
        thread.deadline.or(thread.period.filter(|_| pace.drive != Drive::Triggered))
    });
    let beyond = deadlines.map(|deadline| picos(deadline.value)).max().unwrap_or(0);
    let longer = setting.doubled(beyond).filter(|_| design.tasks.indices().any(matters));
    let is_periodic = paces.bodies.iter().all(|pace| pace.drive == Drive::Periodic);
    let within = |setting| lateness_within(inquiry, setting, design, paces, matters);
    setting = longer.as_ref().filter(|_| !is_periodic).unwrap_or(setting);
    let (mut side, mut tasks) = within(setting)?;
    let count = tasks.iter().filter(|it| matches!(it, Lateness::Late(..))).count();
    if let Some(longer) =
        longer.as_ref().filter(|_| is_periodic && 0 < count && count < tasks.len())
        && !inquiry.options.must_stop()
    {
        (setting, (side, tasks)) = (longer, within(longer)?);
    }
    let is_open = |&task: &TaskId| {
        let mut runs = side.jobs(task).map(|job| &side.graph().runs[side.graph().jobs[job].run]);
        !matches!(tasks[task], Lateness::Late(..))
            && matters(task)
            && runs.any(|it| it.due.is_some())
    };
    let open = design.tasks.indices().filter(is_open).collect_vec();
    if !open.is_empty() && inquiry.scope.setting.has_periods {
        overload::follow(&side, setting, &open, &mut tasks);
    }
    // The longer spans may have been left out.
    for task in open.into_iter().filter(|_| inquiry.options.must_stop()) {
        if matches!(tasks[task], Lateness::Never) {
            tasks[task] = Lateness::Unknown;
        }
    }
    Some(tasks)
}

fn lateness_within<'a>(
    inquiry: &'a Inquiry,
    setting: &Setting,
    design: &'a Design,
    paces: &'a Paces,
    matters: &dyn Fn(TaskId) -> bool,
) -> Option<(Rc<Side<'a>>, Tasks<'a>)> {
    let mut side =
        Side::new(design, paces, setting, setting.late_unrolling(), inquiry.options).ok()?;
    let (graph, bounds) = (side.graph(), &side.oracle.bounds);
    let in_doubt = |job: JobId| {
        let (end, due) = (graph.jobs[job].end(), graph.runs[graph.jobs[job].run].due?);
        let is_safe = side.oracle.is_auto() && bounds.latest[end] < bounds.earliest[due];
        if let Some(auditor) = side.oracle.auditor.as_ref().filter(|_| is_safe) {
            auditor.check_in_time(graph, end, due);
        }
        (!is_safe).then(|| (job, Goal::overtakes(due, end)))
    };
    let (jobs, mut goals): (Vec<Vec<_>>, Vec<Vec<_>>) =
        design.tasks.indices().map(|task| side.jobs(task).filter_map(in_doubt).unzip()).unzip();
    let minor = goals
        .iter_mut()
        .enumerate()
        .map(|(task, goals)| if matters(task.into()) { Vec::new() } else { std::mem::take(goals) });
    let minor = minor.collect_vec();
    let thorough = side.oracle.first_reachable(&goals);
    side.oracle.hasten();
    let both = thorough.into_iter().zip(side.oracle.first_reachable(&minor));
    let answers = both
        .map(|(thorough, hasty)| if matches!(thorough, Ok(None)) { hasty } else { thorough })
        .zip(jobs);
    let answers = answers.collect_vec();
    let side = Rc::new(side);
    let tasks = answers.into_iter().map(|(answer, jobs)| match answer {
        Ok(Some((index, witness))) => Lateness::Late(Rc::clone(&side), jobs[index], witness),
        Ok(None) => Lateness::Never,
        Err(Undecided) => Lateness::Unknown,
    });
    Some((Rc::clone(&side), tasks.collect()))
}
