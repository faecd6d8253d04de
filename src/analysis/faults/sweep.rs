//! Shows findings in linear time, by striking all faults one after another.
//!
//! If a task is lost before one that it takes with it in the base, the faults so far show a
//! finding. Few orders are tried, so what they miss stays open.

use std::hash::BuildHasher;

use index_vec::{IndexVec, index_vec};
use itertools::{Itertools, MinMaxResult};
use rustc_hash::FxBuildHasher;

use super::Search;
use super::circuit::{Circuit, Circuits, Gate, NEVER, Node, Nodes};
use crate::design::TaskId;

/// A task's scenario is worked out only if it takes at most this many gates.
const MAX_SCENARIO_GATES: usize = 64;

/// When each fault strikes. Upstream first names root causes, which many findings share.
const ORDERS: [fn(Node) -> u32; 4] = [
    |node| node.raw(),
    |node| !node.raw(),
    |node| FxBuildHasher.hash_one(node) as u32,
    |node| (FxBuildHasher.hash_one(!node.raw()) >> 32) as u32,
];

/// Records what it can show, and removes the tasks that this settles.
pub fn show(search: &mut Search<'_>, circuits: &Circuits, open: &mut Vec<TaskId>) {
    for order in ORDERS {
        if open.is_empty() {
            return;
        }
        let sweep = Sweep::new(&circuits.variant, order);
        let moment = |task| sweep.moment(circuits.variant.lost(search.partner(task)));
        let moments: Vec<_> = open.iter().map(|&task| moment(task)).collect();
        let last_lost = last_lost(search, &circuits.base, moment);
        for (&task, moment) in open.iter().zip(moments) {
            let node = circuits.base.lost(task);
            let survivor = last_lost[node].filter(|&(last, _)| node != NEVER && last > moment);
            if (node == NEVER || survivor.is_some())
                && let Some(faults) = sweep.faults(circuits.variant.lost(search.partner(task)))
            {
                search.record(task, circuits.variant.scenario(&faults), survivor.map(|(_, b)| b));
            }
        }
        open.retain(|&task| !search.is_settled(task));
    }
}

/// Gives findings of this level a scenario from further upstream where that shows the same. Many
/// then share one, which is replayed once.
pub fn share_scenarios(search: &mut Search<'_>, variant: &Circuit, tasks: &[TaskId]) {
    let sweep = Sweep::new(variant, ORDERS[0]);
    for &task in tasks {
        let node = |task: TaskId| variant.lost(search.partner(task));
        let loss = search.found[task].as_ref().filter(|loss| loss.level == search.level);
        let (lost, survivor) = (node(task), loss.and_then(|loss| loss.survivor).map(node));
        if survivor.is_some_and(|survivor| sweep.moment(survivor) > sweep.moment(lost))
            && let (Some(faults), Some(loss)) = (sweep.faults(lost), &mut search.found[task])
        {
            loss.scenario = variant.scenario(&faults);
        }
    }
}

/// For each node of the base, the task that it stops there and that the sweep loses last.
fn last_lost(
    search: &Search<'_>,
    base: &Circuit,
    moment: impl Fn(TaskId) -> u64,
) -> IndexVec<Node, Option<(u64, TaskId)>> {
    let mut last = index_vec![None; base.gates.len()];
    // Among equals the first task of the base is kept, which tends to be the nearest.
    let later = |known: Option<(u64, TaskId)>, offered| {
        std::cmp::max_by_key(known, offered, |entry| entry.map(|(at, task)| (at, !task.raw())))
    };
    for (task, _) in search.pair.matched() {
        let node = base.lost(task);
        last[node] = later(last[node], Some((moment(task), task)));
    }
    for (node, gate) in base.gates.iter_enumerated().rev() {
        gate.causes().iter().for_each(|&cause| last[cause] = later(last[cause], last[node]));
    }
    last
}

struct Sweep<'a> {
    circuit: &'a Circuit,
    /// When each node becomes true, and the fault or all-of gate that makes it so.
    strikes: IndexVec<Node, (u64, Node)>,
}

impl<'a> Sweep<'a> {
    fn new(circuit: &'a Circuit, order: fn(Node) -> u32) -> Self {
        let mut strikes = IndexVec::<Node, (u64, Node)>::with_capacity(circuit.gates.len());
        for (node, gate) in circuit.gates.iter_enumerated() {
            let inputs = gate.inputs().iter().map(|&input| strikes[input]);
            let strike = match gate {
                Gate::Fault(_) => (u64::from(order(node)), node),
                Gate::Any(_) => inputs.min().unwrap_or((u64::MAX, node)),
                Gate::All(_) => match inputs.minmax() {
                    MinMaxResult::MinMax(first, last) if first == last => last,
                    MinMaxResult::MinMax(_, (moment, _)) => (moment, node),
                    _ => (0, node),
                },
            };
            strikes.push(strike);
        }
        Self { circuit, strikes }
    }

    fn moment(&self, node: Node) -> u64 {
        self.strikes[node].0
    }

    /// The faults that make a node true in this sweep, and the gates between them.
    fn faults(&self, node: Node) -> Option<Nodes> {
        let mut seen = Nodes::from_slice(&[self.strikes[node].1]);
        let mut next = 0;
        while let Some(&at) = seen.get(next) {
            for &input in self.circuit.gates[at].inputs() {
                let cause = self.strikes[input].1;
                if seen.len() == MAX_SCENARIO_GATES {
                    return None;
                } else if !seen.contains(&cause) {
                    seen.push(cause);
                }
            }
            next += 1;
        }
        seen.sort_unstable();
        Some(seen)
    }
}

/// Rules out tasks that one design need not lose together with another.
pub struct Bounds<'a>([Sweep<'a>; ORDERS.len()]);

impl<'a> Bounds<'a> {
    pub fn new(circuit: &'a Circuit) -> Self {
        Self(ORDERS.map(|order| Sweep::new(circuit, order)))
    }

    /// False only if `first` can be lost while `second` completes.
    pub fn may_follow(&self, first: TaskId, second: TaskId) -> bool {
        let moment = |sweep: &Sweep<'_>, task| sweep.moment(sweep.circuit.lost(task));
        self.0.iter().all(|sweep| moment(sweep, second) <= moment(sweep, first))
    }
}
