//! Decides tasks exactly by simulating their least scenarios, 128 at a time.
//!
//! Whenever a task is lost, everything that one of its least scenarios stops is lost too. So `b`
//! is lost whenever `a` is, exactly if each least scenario of `a` stops `b`. A task that some
//! fault stops and nothing before it has just that one, however long the chain that leads to it.

use std::rc::Rc;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Search;
use super::circuit::{Circuit, Circuits, Gate, Node, Nodes};
use crate::design::TaskId;

/// The scenarios of one task must fit into one word.
const WIDTH: usize = u128::BITS as usize;
/// Scenarios are combined only while each has at most this many faults.
const MAX_FAULTS: usize = 64;

/// Sorted scenarios, of which none contains another.
type Least = Rc<[Nodes]>;

/// Tasks of one class with the same least scenarios in each design.
struct Row {
    tasks: Vec<TaskId>,
    scenarios: [Least; 2],
}

impl Row {
    fn width(&self) -> usize {
        self.scenarios[0].len().max(self.scenarios[1].len())
    }
}

/// Leaves open only the tasks that have too many least scenarios.
pub fn decide(search: &mut Search<'_>, circuits: &Circuits, open: &mut Vec<TaskId>) {
    let (base, variant) = (&circuits.base, &circuits.variant);
    let nodes = search.pair.matched().map(|(a, b)| (base.lost(a), variant.lost(b))).collect_vec();
    let in_base = least_scenarios(base, nodes.iter().map(|pair| pair.0));
    let in_variant = least_scenarios(variant, nodes.iter().map(|pair| pair.1));
    let (mut places, mut rows) = (FxHashMap::default(), Vec::new());
    open.retain(|&task| {
        let lost = variant.lost(search.partner(task));
        let (Some(old), Some(new)) = (&in_base[base.lost(task)], &in_variant[lost]) else {
            return true;
        };
        if old.is_empty() {
            search.record(task, variant.scenario(&new[0]), None);
            return false;
        }
        let key = (Rc::as_ptr(old), Rc::as_ptr(new), search.class[task]);
        let place = *places.entry(key).or_insert_with(|| {
            rows.push(Row { tasks: Vec::new(), scenarios: [old.clone(), new.clone()] });
            rows.len() - 1
        });
        rows[place].tasks.push(task);
        false
    });
    let mut rest = &rows[..];
    while !rest.is_empty() && !search.options.must_stop() {
        let mut used = 0;
        let fitting = rest.iter().take_while(|row| {
            used += row.width();
            used <= WIDTH
        });
        let (batch, later) = rest.split_at(fitting.count());
        simulate(search, circuits, &nodes, batch);
        rest = later;
    }
    search.undecided.extend(rest.iter().flat_map(|row| &row.tasks));
}

fn simulate(search: &mut Search<'_>, circuits: &Circuits, nodes: &[(Node, Node)], rows: &[Row]) {
    // For each bit: its row, the bits of that row, and its place among them.
    let mut bits = Vec::new();
    let mut of_class = FxHashMap::<usize, u128>::default();
    for row in rows {
        let mask = u128::MAX >> (WIDTH - row.width()) << bits.len();
        *of_class.entry(search.class[row.tasks[0]]).or_default() |= mask;
        bits.extend((0..row.width()).map(|place| (row, mask, place)));
    }
    // The design with fewer scenarios repeats them.
    let scenario = |bit: usize, side: usize| {
        let (row, _, place): (&Row, _, usize) = bits[bit];
        &row.scenarios[side][place % row.scenarios[side].len()]
    };
    let run = |circuit: &Circuit, side: usize| {
        let mut lost = index_vec![0_u128; circuit.gates.len()];
        for bit in 0..bits.len() {
            scenario(bit, side).iter().for_each(|&fault| lost[fault] |= 1 << bit);
        }
        circuit.evaluate(&mut lost);
        lost
    };
    let (base, variant) = (run(&circuits.base, 0), run(&circuits.variant, 1));
    let (mut unsettled, mut unshown) = (u128::MAX, u128::MAX);
    for ((other, _), &(old, new)) in search.pair.matched().zip(nodes) {
        let spared = base[old] & !variant[new] & unsettled;
        if spared == 0 {
            continue;
        }
        let same_class = of_class.get(&search.class[other]).copied().unwrap_or(0);
        let mut wanted = spared & (unshown | same_class);
        while wanted != 0 {
            let bit = wanted.trailing_zeros() as usize;
            let (row, mask, _) = bits[bit];
            wanted &= !mask;
            if base[old] & mask == mask {
                let faults = circuits.variant.scenario(scenario(bit, 1));
                row.tasks.iter().for_each(|&task| search.record(task, faults.clone(), Some(other)));
                unshown &= !mask;
                unsettled &= !(mask & same_class);
            }
        }
    }
}

/// Absent for a node that has too many. Equal lists are one allocation.
pub fn least_scenarios(
    circuit: &Circuit,
    watched: impl Iterator<Item = Node>,
) -> IndexVec<Node, Option<Least>> {
    let mut uses = index_vec![0_u32; circuit.gates.len()];
    for node in watched.chain(circuit.gates.iter().flat_map(Gate::inputs).copied()) {
        uses[node] += 1;
    }
    // Whether some faults make the node true and nothing that it does not cause.
    let mut alone = index_vec![false; circuit.gates.len()];
    let mut least = IndexVec::<Node, Option<Least>>::with_capacity(circuit.gates.len());
    let (mut combined, mut lists) = (FxHashMap::default(), FxHashSet::<Least>::default());
    for (node, gate) in circuit.gates.iter_enumerated() {
        let is_private = |input: &&Node| alone[**input] && uses[**input] == 1;
        let private_cause = gate.causes().iter().find(is_private);
        let is_all = matches!(gate, Gate::All(_));
        let list = if let Gate::Fault(_) = gate {
            Some(Least::from([Nodes::from_slice(&[node])]))
        } else if let Some(&cause) = private_cause {
            least[cause].clone()
        } else {
            let inputs: Option<Vec<&Least>> =
                gate.inputs().iter().map(|&i| least[i].as_ref()).collect();
            inputs.and_then(|inputs| {
                let key = inputs.iter().map(|list| Rc::as_ptr(list)).collect_vec();
                let combine = || {
                    let list: Least =
                        if is_all { all_of(&inputs) } else { any_of(&inputs) }?.into();
                    lists.insert(list.clone());
                    lists.get(&list).cloned()
                };
                combined.entry((is_all, key)).or_insert_with(combine).clone()
            })
        };
        alone[node] = match gate {
            Gate::Fault(_) => true,
            Gate::Any(_) => private_cause.is_some(),
            Gate::All(inputs) => inputs.iter().all(|input| is_private(&input)),
        };
        least.push(list);
    }
    least
}

fn any_of(lists: &[&Least]) -> Option<Vec<Nodes>> {
    minimal(lists.iter().flat_map(|list| list.iter().cloned()).collect())
}

fn all_of(lists: &[&Least]) -> Option<Vec<Nodes>> {
    let (fixed, choices): (Vec<&Least>, Vec<&Least>) =
        lists.iter().partition(|list| list.len() == 1);
    let common = fixed.iter().flat_map(|list| &list[0]).copied().sorted_unstable().dedup();
    let mut product = vec![common.collect::<Nodes>()];
    for list in choices {
        if product.iter().any(|faults| faults.len() > MAX_FAULTS) {
            return None;
        }
        let pairs = product.iter().cartesian_product(list.iter());
        product =
            minimal(pairs.map(|(a, b)| a.iter().merge(b).dedup().copied().collect()).collect())?;
    }
    let limit = MAX_FAULTS.max(lists.len());
    product.iter().all(|faults| faults.len() <= limit).then_some(product)
}

fn minimal(mut scenarios: Vec<Nodes>) -> Option<Vec<Nodes>> {
    scenarios.sort_unstable_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    scenarios.dedup();
    let mut kept = Vec::<Nodes>::new();
    for faults in scenarios {
        let mut smaller = kept.iter().take_while(|other| other.len() < faults.len());
        if !smaller.any(|other| other.iter().all(|fault| faults.binary_search(fault).is_ok())) {
            kept.push(faults);
        }
        if kept.len() > WIDTH {
            return None;
        }
    }
    Some(kept)
}
