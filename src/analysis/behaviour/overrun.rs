//! Finds the tasks that can newly be unfinished at their deadlines.

use index_vec::IndexVec;
use itertools::Itertools;

use super::setting::{Setting, states_time};
use super::side::Side;
use super::{Behaviour, Inquiry, Overrun, overload};
use crate::analysis::execution::{Drive, Goal, JobId, Paces, Undecided, Witness};
use crate::design::{Design, TaskId};
use crate::prose::listed;

/// For each task, a job that can be late, with the execution.
type Lateness = IndexVec<TaskId, Result<Option<(JobId, Witness)>, Undecided>>;

pub fn compare(inquiry: &Inquiry, behaviour: &mut Behaviour) {
    let pair = inquiry.pair;
    let is_same = can_be_late(pair.base, &inquiry.scope.paces[0]) && inquiry.is_same;
    let variant = (!is_same)
        .then(|| lateness(inquiry, pair.variant, &inquiry.scope.paces[1], &|_| true))
        .flatten();
    // Where the variant is on time, the base's being late is only worth a warning.
    let matters = |task: TaskId| {
        let late = variant.as_ref().zip(pair.in_variant[task]).map(|((_, late), task)| &late[task]);
        late.is_some_and(|answer| !matches!(answer, Ok(None)))
    };
    let base = lateness(inquiry, pair.base, &inquiry.scope.paces[0], &matters);
    let in_base = |task: TaskId| {
        base.as_ref().map_or(Ok(false), |(_, late)| {
            late[task].as_ref().map(Option::is_some).map_err(|_| Undecided)
        })
    };
    behaviour.base_overruns =
        pair.base.tasks.indices().filter(|&task| matches!(in_base(task), Ok(true))).collect();
    let has_deadline = |task| {
        let thread = &pair.base.threads[pair.base.thread_of(task)];
        inquiry.scope.paces[0].runs(pair.base.tasks[task].body)
            && (thread.period.is_some() || thread.deadline.is_some())
    };
    behaviour.compared.deadlines = pair
        .matched()
        .filter(|&(task, _)| has_deadline(task) && !matches!(in_base(task), Ok(true)))
        .count();
    let Some((variant, late)) = variant else { return };
    let (old, new) =
        (base.as_ref().map(|base| overload::of_tasks(&base.0)), overload::of_tasks(&variant));
    let (mut undecided, mut piling_up) = (Vec::new(), Vec::new());
    for (task, partner) in pair.matched() {
        match (in_base(task), &late[partner]) {
            (Ok(true), _) => {}
            (_, Ok(None)) if new[partner] && !old.as_ref().is_some_and(|old| old[task]) => {
                piling_up.push(&*pair.base.tasks[task].element.path);
            }
            (_, Ok(None)) => {}
            (Ok(false), Ok(Some((job, witness)))) => {
                behaviour.overruns.push(Overrun {
                    task,
                    evidence: inquiry.narrator.overrun(&variant, *job, witness),
                });
            }
            _ => undecided.push(&*pair.base.tasks[task].element.path),
        }
    }
    if !piling_up.is_empty() {
        behaviour.undecided.push(format!(
            "The deadlines of {}: they are met in the first hyper-periods, but the core has more work than time.",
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

fn can_be_late(design: &Design, paces: &Paces) -> bool {
    let has_deadlines =
        design.threads.iter().any(|thread| thread.period.is_some() || thread.deadline.is_some());
    let waits_for_delay = design.streams.iter().any(|stream| stream.delay.is_some());
    let waits_across_rates =
        !paces.own_periods().all_equal() && design.streams.iter().any(|s| s.is_blocking());
    has_deadlines && (states_time(design) || waits_for_delay || waits_across_rates)
}

/// Absent if nothing in the design can make a job late. Little is spent on tasks that do not matter.
fn lateness<'a>(
    inquiry: &'a Inquiry,
    design: &'a Design,
    paces: &'a Paces,
    matters: &dyn Fn(TaskId) -> bool,
) -> Option<(Side<'a>, Lateness)> {
    if !can_be_late(design, paces) {
        return None;
    }
    // One span stands for all only if no work is left over at its end. Of threads that are not
    // periodic, work can be left over with no deadline missed.
    let longer = inquiry.scope.setting.doubled().filter(|_| design.tasks.indices().any(matters));
    let is_periodic = paces.bodies.iter().all(|pace| pace.drive == Drive::Periodic);
    if is_periodic || longer.is_none() {
        let (side, late) =
            lateness_within(inquiry, &inquiry.scope.setting, design, paces, matters)?;
        let count = late.iter().filter(|answer| matches!(answer, Ok(Some(_)))).count();
        if count == 0 || count == late.len() || longer.is_none() {
            return Some((side, late));
        }
    }
    lateness_within(inquiry, &longer?, design, paces, matters)
}

fn lateness_within<'a>(
    inquiry: &'a Inquiry,
    setting: &Setting,
    design: &'a Design,
    paces: &'a Paces,
    matters: &dyn Fn(TaskId) -> bool,
) -> Option<(Side<'a>, Lateness)> {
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
    let late = answers
        .map(|(answer, jobs)| {
            answer.map(|found| found.map(|(index, witness)| (jobs[index], witness)))
        })
        .collect();
    Some((side, late))
}
