//! The pairs of jobs that generate an order: those with no third job owed between them.

use std::rc::Rc;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{OrderWaivers, Reach};
use crate::analysis::execution::{BLOCK, EventId, EventKind, JobId, Oracle, Walk};
use crate::design::TaskId;

/// Up to [`BLOCK`] jobs, and for each later job the mask of those that come directly before it.
pub type Visit<'a> = dyn FnMut(&[JobId], Vec<(JobId, u64)>) + 'a;

/// So many successors make a crowd.
const CROWD: usize = 256;

#[derive(Clone, Copy, Default)]
struct Masks {
    reached: u64,
    /// Reached by way of a whole member.
    covered: u64,
}

impl Masks {
    fn open(self) -> u64 {
        self.reached & !self.covered
    }
}

/// The start or end of a member.
fn member_at(
    oracle: &Oracle,
    is_member: &IndexVec<JobId, bool>,
    node: EventId,
) -> Option<EventKind> {
    let kind = oracle.graph.events.get(node)?.kind;
    matches!(kind, EventKind::Start(job) | EventKind::End(job) if is_member[job]).then_some(kind)
}

fn membership(oracle: &Oracle, members: &[JobId]) -> IndexVec<JobId, bool> {
    let mut is_member = index_vec![false; oracle.graph.jobs.len()];
    members.iter().for_each(|&job| is_member[job] = true);
    is_member
}

/// Visits the covering pairs when every order among the members is owed.
pub fn of_all(oracle: &Oracle, members: &[JobId], visit: &mut Visit) {
    let (graph, order) = (&oracle.graph, &oracle.order);
    let is_member = membership(oracle, members);
    let is_crowded = |&node: &EventId| order.successors.of(node).len() > CROWD;
    if order.order.iter().any(is_crowded) {
        order.grow_spines();
    }
    // Sources that lead only to the same crowds have the same covers, and need one long walk.
    let crowds = |job: JobId| {
        let end = graph.jobs[job].end();
        let all = order.successors.of(end);
        all.iter().find(|it| is_crowded(it))?;
        let next = all.iter().copied().filter(|&it| !order.is_bypassed(end, it));
        let is_step = |node: EventId| node < graph.events.next_idx() && !graph.is_marker(node);
        (!next.clone().any(is_step)).then(|| next.collect_vec())
    };
    let place = |&job: &JobId| (crowds(job), order.position[graph.jobs[job].end()]);
    let sources = members.iter().copied().sorted_by_cached_key(place).collect_vec();
    let (mut walk, mut last) = (Walk::new(order), (None, Vec::new()));
    for block in sources.chunks(BLOCK).take_while(|_| !oracle.options.must_stop()) {
        let shared = block.iter().map(|&job| crowds(job)).all_equal_value().ok().flatten();
        let shared = shared.filter(|_| block.len() == BLOCK);
        if shared.is_none() || shared != last.0 {
            last = (shared, of_block(oracle, &is_member, &mut walk, block));
        }
        visit(block, last.1.clone());
    }
}

fn of_block(
    oracle: &Oracle,
    is_member: &IndexVec<JobId, bool>,
    walk: &mut Walk<Masks>,
    block: &[JobId],
) -> Vec<(JobId, u64)> {
    let (jobs, order) = (&oracle.graph.jobs, &oracle.order);
    walk.reset();
    // The walk ends when no node that is yet to be visited has an open source.
    let (mut live, mut found) = (block.len(), Vec::new());
    for (bit, &job) in block.iter().enumerate() {
        walk.reach(jobs[job].end()).0.reached |= 1 << bit;
    }
    while let Some(node) = walk.visit().filter(|_| live > 0) {
        let mut masks = *walk.value(node);
        live -= usize::from(masks.open() != 0);
        match member_at(oracle, is_member, node) {
            Some(EventKind::Start(job)) if masks.open() != 0 => found.push((job, masks.open())),
            Some(EventKind::End(job)) => masks.covered |= walk.value(jobs[job].start).reached,
            _ => {}
        }
        for &next in order.successors.of(node) {
            if masks.open() != 0 && order.is_bypassed(node, next) {
                continue;
            }
            let value = walk.reach(next).0;
            live -= usize::from(value.open() != 0);
            *value = Masks {
                reached: value.reached | masks.reached,
                covered: value.covered | masks.covered,
            };
            live += usize::from(value.open() != 0);
        }
    }
    found
}

/// The tasks whose jobs can still be uncovered behind a node; `None` for all.
type Open = Option<Rc<[TaskId]>>;

/// Visits the covering pairs when some pairs are waived, which makes the owed order intransitive.
/// Behind a job that is owed after the source, only those that it is waived with stay uncovered.
pub fn of_owed(oracle: &Oracle, members: &[JobId], waivers: &dyn OrderWaivers, visit: &mut Visit) {
    let (jobs, order) = (&oracle.graph.jobs, &oracle.order);
    let is_member = membership(oracle, members);
    let tasks = members.iter().map(|&job| jobs[job].task).dedup().collect_vec();
    // Tasks that are waived with nearly all appear in no other task's reach.
    let mut exceptions = FxHashMap::<TaskId, Vec<TaskId>>::default();
    for &task in &tasks {
        if let Reach::AllBut(owed) = waivers.reach(task) {
            owed.into_iter().for_each(|other| exceptions.entry(other).or_default().push(task));
        }
    }
    let sorted =
        |tasks: &mut dyn Iterator<Item = TaskId>| Some(tasks.sorted_unstable().dedup().collect());
    let mut walk = Walk::<Open>::new(order);
    for &source in members.iter().take_while(|_| !oracle.options.must_stop()) {
        let first = jobs[source].task;
        let all: Open = match waivers.reach(first) {
            Reach::AllBut(owed) => sorted(
                &mut owed.into_iter().filter(|&task| !waivers.waives(first, task)).chain([first]),
            ),
            Reach::OnlyWith(_) => None,
        };
        if all.as_deref() == Some(&[first]) {
            continue;
        }
        let behind = |open: &Open, between: TaskId| {
            let is_waived = |&task: &TaskId| waivers.waives(between, task);
            match (open, || waivers.reach(between)) {
                (Some(open), _) => Some(open.iter().copied().filter(is_waived).collect()),
                (None, reach) => match reach() {
                    Reach::OnlyWith(some) => {
                        let exceptions = exceptions.get(&first).into_iter().flatten().copied();
                        sorted(&mut some.into_iter().chain(exceptions).filter(is_waived))
                    }
                    Reach::AllBut(_) => sorted(&mut tasks.iter().copied().filter(is_waived)),
                },
            }
        };
        let is_live =
            |open: &Open| usize::from(open.as_ref().is_none_or(|tasks| !tasks.is_empty()));
        walk.reset();
        *walk.reach(jobs[source].end()).0 = all;
        let (mut live, mut found, mut started) = (1, Vec::new(), Vec::new());
        while let Some(node) = walk.visit().filter(|_| live > 0) {
            let mut open = walk.value(node).clone();
            live -= is_live(&open);
            match member_at(oracle, &is_member, node) {
                Some(EventKind::Start(job)) if !waivers.waives(first, jobs[job].task) => {
                    started.push(job);
                    if open
                        .as_ref()
                        .is_none_or(|tasks| tasks.binary_search(&jobs[job].task).is_ok())
                    {
                        found.push((job, 1));
                    }
                }
                Some(EventKind::End(job)) => {
                    if let Some(index) = started.iter().rposition(|&other| other == job) {
                        started.swap_remove(index);
                        open = behind(&open, jobs[job].task);
                    }
                }
                _ => {}
            }
            for &next in
                order.successors.of(node).iter().filter(|&&it| !order.is_bypassed(node, it))
            {
                let (value, is_new) = walk.reach(next);
                live -= if is_new { 0 } else { is_live(value) };
                *value = intersection(value, &open);
                live += is_live(value);
            }
        }
        visit(&[source], found);
    }
}

fn intersection(first: &Open, second: &Open) -> Open {
    match (first, second) {
        (Some(a), Some(b)) if !Rc::ptr_eq(a, b) => {
            Some(a.iter().copied().filter(|task| b.binary_search(task).is_ok()).collect())
        }
        _ => first.clone().or_else(|| second.clone()),
    }
}
