//! Finds replicas that one faulty processor stops together in the variant and not in the base.

use std::collections::BTreeMap;

use itertools::Itertools;
use smallvec::SmallVec;

use super::Pair;
use super::behaviour::MAX_FINDINGS_PER_TASK;
use crate::design::{Design, HardwareId, TaskId};

/// Two tasks of the base, and the variant's processor that they share.
#[derive(Clone, Copy, Debug)]
pub struct CommonCause {
    pub first: TaskId,
    pub second: TaskId,
    pub processor: HardwareId,
}

/// The pairs, and how many replicas were compared. So that the report stays linear, each of very
/// many replicas on one processor is paired with one other, if possible one that is not tolerant.
pub fn common_causes(
    pair: &Pair<'_>,
    is_tolerant: impl Fn(TaskId) -> bool,
) -> (Vec<CommonCause>, usize) {
    let mut groups = BTreeMap::<(HardwareId, &str), Vec<TaskId>>::new();
    for (task, partner) in pair.matched() {
        let identities = [&pair.base.tasks[task].identity, &pair.variant.tasks[partner].identity];
        for processor in faulty_processors(pair.variant, partner) {
            for identity in identities.into_iter().dedup().filter(|name| !name.is_empty()) {
                groups.entry((processor, identity)).or_default().push(task);
            }
        }
    }
    let apart = |a: TaskId, b: TaskId| {
        let shared = faulty_processors(pair.base, a);
        a != b && !faulty_processors(pair.base, b).iter().any(|other| shared.contains(other))
    };
    let (mut found, mut compared) = (Vec::new(), 0);
    for ((processor, _), mut replicas) in groups.into_iter().filter(|(_, all)| all.len() > 1) {
        compared += replicas.len();
        replicas.sort_by_key(|&task| &pair.base.tasks[task].element.path);
        let mut add = |first, second| found.push(CommonCause { first, second, processor });
        if replicas.len() <= MAX_FINDINGS_PER_TASK {
            for (at, &first) in replicas.iter().enumerate() {
                replicas[at + 1..]
                    .iter()
                    .filter(|&&b| apart(first, b))
                    .for_each(|&b| add(first, b));
            }
            continue;
        }
        replicas.sort_by_key(|&task| is_tolerant(task));
        let first = replicas[0];
        let Some(&second) = replicas.iter().find(|&&task| apart(first, task)) else { continue };
        for &task in &replicas[1..] {
            if let Some(other) = [first, second].into_iter().find(|&other| apart(other, task)) {
                add(other, task);
            }
        }
    }
    (found, compared)
}

fn faulty_processors(design: &Design, task: TaskId) -> SmallVec<[HardwareId; 1]> {
    super::faults::faulty_processors(design, design.executor_of(task)).collect()
}
