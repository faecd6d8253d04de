//! Finds the orders that the base guarantees and the variant can break.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::covers::{self, Visit};
use super::side::Side;
use super::sides::Sides;
use super::{Behaviour, Inquiry, MAX_FINDINGS_PER_TASK, Reach, Reorder, margins, undecided_pairs};
use crate::analysis::execution::*;
use crate::design::TaskId;

/// With more pairs of jobs in doubt than this, the rest stay undecided.
const MAX_SUSPECTS: usize = 3_000_000;

type JobPair = (JobId, JobId);
type TaskPair = (TaskId, TaskId);

/// The pairs of jobs that the variant is not known to keep in order, by their tasks.
#[derive(Default)]
struct Suspects {
    pairs: FxHashMap<TaskPair, Vec<JobPair>>,
    firsts: FxHashMap<TaskId, usize>,
    count: usize,
    /// How many pairs were looked at.
    compared: usize,
}

#[derive(Default)]
struct Broken {
    shown: Vec<(TaskPair, JobPair, Witness)>,
    undecided: Vec<TaskPair>,
}

/// Tells whether a waived order may uncover one that the scope lacks.
pub fn compare(sides: &mut Sides, is_cut_short: bool, behaviour: &mut Behaviour) -> bool {
    let (inquiry, members) = (sides.inquiry, sides.members());
    let mut unsure =
        complete(&mut sides.base.oracle, &members, is_cut_short).unwrap_or_else(|TooManyPairs| {
            behaviour.undecided.push(
                "Orders that the base owes to its schedule: too many pairs of jobs are open."
                    .to_owned(),
            );
            Vec::new()
        });
    unsure.retain(|&(_, second)| sides.is_finished(second));
    let everything = suspects(sides, |visit| covers::of_all(&sides.base.oracle, &members, visit));
    behaviour.compared.orders = behaviour.compared.orders.max(everything.compared);
    let mut is_cut = everything.count > MAX_SUSPECTS;
    let untolerated = confirm(sides, everything);
    let known: FxHashSet<TaskPair> = behaviour.reorders_untolerated.iter().copied().collect();
    behaviour.reorders_untolerated.extend(
        untolerated.shown.iter().map(|entry| entry.0).filter(|tasks| !known.contains(tasks)),
    );

    let (waivers, jobs) = (inquiry.waivers, &sides.base.graph().jobs);
    let is_all_or_nothing = waivers.is_all_or_nothing();
    let is_waived = |&(first, second): &TaskPair| waivers.waives(first, second);
    let mut lost = untolerated.shown.iter().map(|entry| &entry.0).chain(&untolerated.undecided);
    // The order of a lost pair's neighbours in other clusters may be waived too.
    let hides = |pair: &TaskPair| is_waived(pair) || !is_all_or_nothing;
    let may_uncover = inquiry.scope.is_partial
        && (unsure
            .iter()
            .any(|&(first, second)| is_waived(&(jobs[first].task, jobs[second].task)))
            || (lost.any(hides) && !margins::are_kept(sides, &members)));
    // If the generating pairs hold, so does every pair that a waiver could uncover.
    let mut broken = if untolerated.shown.is_empty() && untolerated.undecided.is_empty() {
        untolerated
    } else if is_all_or_nothing {
        let is_owed = |&job: &JobId| matches!(waivers.reach(jobs[job].task), Reach::OnlyWith(_));
        let owed = members.iter().copied().filter(is_owed).collect_vec();
        if owed.len() == members.len() {
            untolerated
        } else {
            let suspects =
                suspects(sides, |visit| covers::of_all(&sides.base.oracle, &owed, visit));
            is_cut |= suspects.count > MAX_SUSPECTS;
            confirm(sides, suspects)
        }
    } else {
        let suspects =
            suspects(sides, |visit| covers::of_owed(&sides.base.oracle, &members, waivers, visit));
        is_cut |= suspects.count > MAX_SUSPECTS;
        confirm(sides, suspects)
    };
    broken.undecided.extend(possibly_lost(sides, &unsure));

    let mut known: FxHashSet<TaskPair> =
        behaviour.reorders.iter().map(|reorder| (reorder.first, reorder.second)).collect();
    for ((first, second), jobs, witness) in
        broken.shown.into_iter().filter(|entry| known.insert(entry.0))
    {
        let evidence = inquiry.narrator.reorder(sides, jobs, &witness);
        behaviour.reorders.push(Reorder { first, second, evidence });
    }
    broken.undecided.retain(|tasks| !known.contains(tasks));
    behaviour.undecided.extend(undecided_pairs(inquiry.pair, "The order", &broken.undecided));
    if is_cut || inquiry.options.must_stop() {
        behaviour
            .undecided
            .push("Some orders, which were not looked at within the limits.".to_owned());
    }
    may_uncover
}

/// Counts the generating pairs that are known without a search.
pub fn count(side: &Side) -> usize {
    let members = side.design.tasks.indices().flat_map(|task| side.jobs(task)).collect_vec();
    let mut count = 0;
    covers::of_all(&side.oracle, &members, &mut |_, found| count += pair_count(&found));
    count
}

/// The orders that `MustPrecede` demands and that the base does not have.
pub fn undemandable(
    inquiry: &Inquiry,
    base: &mut Side,
    behaviour: &mut Behaviour,
) -> Vec<TaskPair> {
    let pair = inquiry.pair;
    let of_variant = pair
        .variant
        .must_precede
        .iter()
        .filter_map(|&(first, second, _)| pair.in_base[first].zip(pair.in_base[second]));
    let demanded = pair
        .base
        .must_precede
        .iter()
        .map(|&(first, second, _)| (first, second))
        .chain(of_variant)
        .collect_vec();
    let goals = demanded
        .iter()
        .map(|&(first, second)| base.overtaking(base.job(first, 0), base.job(second, 0)))
        .collect_vec();
    let (mut lacking, mut unsure) = (Vec::new(), Vec::new());
    for (tasks, outcome) in demanded.into_iter().zip(base.oracle.decide(&goals)) {
        let changed_rate =
            |task: TaskId| pair.in_variant[task].is_some() && inquiry.kept[task].is_none();
        match outcome {
            Outcome::Possible(_) => lacking.push(tasks),
            Outcome::Impossible if !changed_rate(tasks.0) && !changed_rate(tasks.1) => {}
            _ => unsure.push(tasks),
        }
    }
    behaviour.undecided.extend(undecided_pairs(pair, "The demanded order", &unsure));
    lacking
}

fn pair_count(found: &[(JobId, u64)]) -> usize {
    found.iter().map(|(_, mask)| mask.count_ones() as usize).sum()
}

/// Drops the covering pairs that the variant is known to keep.
fn suspects(sides: &Sides, covers: impl FnOnce(&mut Visit)) -> Suspects {
    let (oracle, base_jobs) = (&sides.variant.oracle, &sides.base.graph().jobs);
    let partner = |job: JobId| oracle.graph.jobs[sides.partner(job)];
    let (mut suspects, mut sweep) = (Suspects::default(), Sweep::new(&oracle.order));
    covers(&mut |sources, mut found| {
        found.retain(|&(second, _)| sides.is_finished(second));
        suspects.compared += pair_count(&found);
        if oracle.is_auto() && !found.is_empty() {
            sweep.run(
                sources.iter().map(|&job| partner(job).end()),
                found.iter().map(|&(job, _)| partner(job).start),
            );
            if let Some(auditor) = &oracle.auditor {
                let ends = sources.iter().map(|&job| partner(job).end()).collect_vec();
                let starts = found.iter().map(|&(job, mask)| (partner(job).start, mask));
                let kept = starts.map(|(start, mask)| (start, mask & sweep.mask(start)));
                auditor.check_reached(&oracle.order, &ends, &kept.collect_vec());
            }
            found.iter_mut().for_each(|(job, mask)| *mask &= !sweep.mask(partner(*job).start));
        }
        for (second, mask) in found.into_iter().filter(|&(_, mask)| mask != 0) {
            let firsts = suspects.firsts.entry(base_jobs[second].task).or_default();
            for first in bits(mask).map(|bit| sources[bit]) {
                // Where every suspect is guilty, a few for each task are enough.
                if (oracle.is_exact && *firsts > MAX_FINDINGS_PER_TASK)
                    || suspects.count > MAX_SUSPECTS
                {
                    break;
                }
                let jobs = suspects
                    .pairs
                    .entry((base_jobs[first].task, base_jobs[second].task))
                    .or_default();
                *firsts += usize::from(jobs.is_empty());
                suspects.count += 1;
                jobs.push((first, second));
            }
        }
    });
    suspects
}

/// Looks for an execution for each pair of tasks, until its second task has enough.
fn confirm(sides: &mut Sides, suspects: Suspects) -> Broken {
    let (order, jobs) = (&sides.base.oracle.order, &sides.base.oracle.graph.jobs);
    let place = |&(first, second): &JobPair| {
        (order.position[jobs[second].start], order.position[jobs[first].start])
    };
    let mut waiting = suspects.pairs.into_iter().collect_vec();
    waiting.iter_mut().for_each(|(_, pairs)| pairs.sort_unstable_by_key(place));
    waiting.sort_unstable_by_key(|(_, pairs)| place(&pairs[0]));
    let (mut broken, mut shown, mut width) =
        (Broken::default(), FxHashMap::<TaskId, usize>::default(), 2 * MAX_FINDINGS_PER_TASK);
    while !waiting.is_empty() {
        let mut taken = FxHashMap::<TaskId, usize>::default();
        let in_wave = |((_, second), _): &mut (TaskPair, _)| {
            let taken = taken.entry(*second).or_default();
            *taken += 1;
            *taken <= width
        };
        let wave = waiting.extract_if(.., in_wave).collect_vec();
        let goal = |&(first, second): &JobPair| {
            sides.variant.overtaking(sides.partner(first), sides.partner(second))
        };
        let goals = wave.iter().map(|(_, pairs)| pairs.iter().map(goal).collect()).collect_vec();
        for ((tasks, pairs), answer) in
            wave.into_iter().zip(sides.variant.oracle.first_reachable(&goals))
        {
            let shown = shown.entry(tasks.1).or_default();
            match answer {
                Ok(Some((index, witness))) if *shown <= MAX_FINDINGS_PER_TASK => {
                    *shown += 1;
                    broken.shown.push((tasks, pairs[index], witness));
                }
                Err(Undecided) => broken.undecided.push(tasks),
                Ok(_) => {}
            }
        }
        waiting.retain(|((_, second), _)| {
            shown.get(second).is_none_or(|&shown| shown <= MAX_FINDINGS_PER_TASK)
        });
        width = width.saturating_mul(8);
    }
    broken
}

/// Of the pairs that the base may order, those that the variant is not proved to keep.
fn possibly_lost(sides: &mut Sides, unsure: &[JobPair]) -> Vec<TaskPair> {
    let jobs = &sides.base.oracle.graph.jobs;
    let tasks = |&(first, second): &JobPair| (jobs[first].task, jobs[second].task);
    let owed = unsure
        .iter()
        .filter(|pair| !sides.inquiry.waivers.waives(tasks(pair).0, tasks(pair).1))
        .collect_vec();
    let goals = owed
        .iter()
        .map(|&&(first, second)| {
            sides.variant.overtaking(sides.partner(first), sides.partner(second))
        })
        .collect_vec();
    let outcomes = sides.variant.oracle.decide(&goals);
    owed.into_iter()
        .zip(outcomes)
        .filter(|(_, outcome)| !matches!(outcome, Outcome::Impossible))
        .map(|(pair, _)| tasks(pair))
        .collect()
}
