//! Checks that the tasks which the linear proof or the rows have cleared have no finding.
//!
//! Whenever the variant loses such a task, some faults of the base must lose it there and nothing
//! of its class that the variant completes. The search proposes those faults: as the images of
//! the variant's, or as a list. Only the circuits are taken on trust.

use std::rc::Rc;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::circuit::{Circuit, Circuits, Gate, NEVER, Node, Nodes};
use super::needs::Needs;
use super::replay::Replay;
use super::{Fault, Search, proof, rows};
use crate::analysis::certify::{Certifier, Claim};
use crate::design::{HardwareId, TaskId};

/// How many gates deep an implication is followed, and how many inputs of one gate are tried.
const DEPTH: u8 = 5;
const NARROW: usize = 16;
const MAX_OUTCOMES: usize = 256;
const WIDTH: usize = u128::BITS as usize;

/// The tasks must complete when every fault of the level strikes.
pub fn never_lost(search: &Search, needs: &Needs, tasks: &[TaskId], certifier: &Certifier) {
    if tasks.is_empty() {
        return;
    }
    let design = needs.design;
    let drops = design.streams.indices().filter(|&it| design.streams[it].lossy).map(Fault::Drop);
    let is_faulty = |it: HardwareId| design.hardware[it].lossless.is_none();
    let downs = design.hardware.indices().filter(|&it| is_faulty(it)).map(Fault::Down);
    let jobs = design.tasks.indices().filter(|&task| {
        let mut cores = design.threads[design.executor_of(task)].cores.iter();
        cores.any(|&core| is_faulty(design.cores[core].processor))
    });
    let faults = drops.chain(downs).chain(jobs.map(Fault::Job));
    let faults = faults.filter(|fault| fault.level() <= search.level).collect_vec();
    let partners = tasks.iter().map(|&task| search.partner(task)).collect_vec();
    let replay = Replay::new(design, &needs.rank, &needs.carried);
    let run = replay.as_ref().and_then(|replay| replay.run(&faults, &partners));
    let completes = |&task: &TaskId| run.as_ref().is_some_and(|run| run.completes(task));
    certifier.record(Claim::NeverLost, partners.iter().map(completes));
}

/// Those of the cleared tasks that could not be confirmed.
pub fn doubted(
    search: &Search,
    circuits: &mut Circuits,
    mut tasks: Vec<TaskId>,
    certifier: &Certifier,
) -> Vec<TaskId> {
    let (all, size) = (tasks.len(), circuits.variant.gates.len());
    let nodes = |circuits: &Circuits, task: TaskId| {
        (circuits.base.lost(task), circuits.variant.lost(search.partner(task)))
    };
    let matched = search.pair.matched().map(|(task, _)| nodes(circuits, task)).collect_vec();
    if !tasks.is_empty() {
        let (images, doubts) = proof::images(search.pair, &circuits.base, &mut circuits.variant);
        let struck = proof::clean_nodes(&circuits.base, &circuits.variant, &images, &doubts);
        if let Some(mirrored) = mirrored(circuits, &matched, &images, &struck) {
            tasks.retain(|&task| {
                let (old, new) = nodes(circuits, task);
                !mirrored[old] || !leads(&circuits.variant, new, &[images[old]], DEPTH)
            });
        }
        circuits.variant.truncate(size);
    }
    if !tasks.is_empty() {
        let in_base = rows::least_scenarios(&circuits.base, matched.iter().map(|it| it.0));
        let cases = cases(&circuits.variant, matched.iter().map(|it| it.1));
        let lists = |task: TaskId| {
            let (old, new) = nodes(circuits, task);
            Some([in_base[old].as_ref()?, cases[new].as_ref()?])
        };
        let key = |&task: &TaskId| Some((lists(task)?.map(Rc::as_ptr), search.class[task]));
        let alike = tasks.iter().copied().into_group_map_by(key);
        let rows = alike.into_values().filter_map(|tasks| Some((lists(tasks[0])?, tasks)));
        let confirmed = by_cases(search, circuits, &rows.collect_vec());
        tasks.retain(|task| !confirmed.contains(task));
    }
    certifier.sift(Claim::NoNewLoss, (0..all).map(|index| index >= tasks.len()));
    tasks
}

/// Strikes each of the `struck` faults of the base whenever its image is true. Absent unless the
/// variant then loses all that the base does; else whether each node is true whenever its image is.
fn mirrored(
    Circuits { base, variant }: &Circuits,
    matched: &[(Node, Node)],
    images: &IndexVec<Node, Node>,
    struck: &IndexVec<Node, bool>,
) -> Option<IndexVec<Node, bool>> {
    let mut mirrored = index_vec![false; base.gates.len()];
    // The nodes that have to bring each outcome about in some other way than by their images.
    let mut owed = FxHashMap::<Node, Vec<Node>>::default();
    let mut demand = |node: Node, holds: bool, outcome: Node| {
        if !holds {
            owed.entry(outcome).or_default().push(node);
        }
    };
    for (node, gate) in base.gates.iter_enumerated() {
        let (image, inputs) = (images[node], gate.inputs().iter().copied());
        let sorted = |nodes: Nodes| nodes.into_iter().sorted_unstable().collect::<Nodes>();
        let sure = sorted(inputs.clone().filter(|&it| mirrored[it]).map(|it| images[it]).collect());
        mirrored[node] = image == NEVER
            || match gate {
                Gate::Fault(_) => struck[node],
                Gate::Any(_) => leads(variant, image, &sure, DEPTH),
                Gate::All(inputs) => {
                    sure.len() == inputs.len()
                        && sure.iter().all(|&it| leads(variant, image, &[it], DEPTH))
                }
            };
        if let Gate::All(_) = gate {
            let together = sorted(inputs.map(|it| images[it]).collect());
            demand(node, follows(variant, &together, image, DEPTH), image);
        } else {
            inputs.for_each(|it| demand(it, leads(variant, images[it], &[image], DEPTH), image));
        }
    }
    for &(old, new) in matched {
        demand(old, leads(variant, images[old], &[new], DEPTH), new);
    }
    let mut can_be_true = index_vec![false; base.gates.len()];
    for (node, gate) in base.gates.iter_enumerated() {
        can_be_true[node] = match gate {
            Gate::Fault(_) => struck[node] && images[node] != NEVER,
            Gate::Any(inputs) => inputs.iter().any(|&it| can_be_true[it]),
            Gate::All(inputs) => inputs.iter().all(|&it| can_be_true[it]),
        };
    }
    owed.retain(|_, nodes| nodes.iter().any(|&node| can_be_true[node]));
    let is_paid = |(&outcome, nodes): (&Node, &Vec<Node>)| {
        let enough = below(variant, vec![outcome], Gate::causes);
        let behind = below(base, nodes.clone(), Gate::inputs);
        behind.iter_enumerated().filter(|&(it, &is)| is && can_be_true[it]).all(|(node, _)| {
            match &base.gates[node] {
                Gate::Fault(_) => enough[images[node]],
                gate => !gate.inputs().is_empty(),
            }
        })
    };
    (owed.len() <= MAX_OUTCOMES && owed.iter().all(is_paid)).then_some(mirrored)
}

fn below(
    circuit: &Circuit,
    mut open: Vec<Node>,
    along: fn(&Gate) -> &[Node],
) -> IndexVec<Node, bool> {
    let mut found = index_vec![false; circuit.gates.len()];
    while let Some(node) = open.pop() {
        if !std::mem::replace(&mut found[node], true) {
            open.extend(along(&circuit.gates[node]));
        }
    }
    found
}

/// True only if one of the sorted `effects` is true whenever the cause is.
fn leads(circuit: &Circuit, cause: Node, effects: &[Node], depth: u8) -> bool {
    let among = |nodes: &[Node], node: Node| nodes.binary_search(&node).is_ok();
    let few = || effects.iter().take(NARROW).map(|&effect| &circuit.gates[effect]);
    if cause == NEVER || among(effects, cause) || few().any(|it| among(it.causes(), cause)) {
        return true;
    }
    let Some(depth) = depth.checked_sub(1) else { return false };
    let passes_on = |&input: &Node| leads(circuit, input, effects, depth);
    let from_inputs = match &circuit.gates[cause] {
        Gate::Fault(_) => false,
        Gate::Any(inputs) => inputs.iter().all(passes_on),
        Gate::All(inputs) => {
            effects.iter().any(|&it| among(inputs, it)) || inputs.iter().take(NARROW).any(passes_on)
        }
    };
    from_inputs
        || few().any(|effect| match effect {
            Gate::Fault(_) => false,
            Gate::Any(inputs) => leads(circuit, cause, inputs, depth),
            Gate::All(inputs) => inputs.iter().all(|&it| leads(circuit, cause, &[it], depth)),
        })
}

/// True only if the effect is true whenever all of the sorted `causes` are.
fn follows(circuit: &Circuit, causes: &[Node], effect: Node, depth: u8) -> bool {
    if causes.binary_search(&effect).is_ok() || causes.contains(&NEVER) {
        return true;
    }
    let Some(depth) = depth.checked_sub(1) else { return false };
    let is_given = |&input: &Node| follows(circuit, causes, input, depth);
    let from_inputs = match &circuit.gates[effect] {
        Gate::Fault(_) => false,
        Gate::Any(inputs) => inputs.iter().take(NARROW).any(is_given),
        Gate::All(inputs) => inputs.iter().all(is_given),
    };
    from_inputs || causes.iter().take(NARROW).any(|&it| leads(circuit, it, &[effect], depth))
}

/// Sets of nodes, of which one is wholly true whenever the node in question is.
type Cases = Rc<[Nodes]>;

/// Any node may stand for itself. One does so if it has a cause that nothing else feels, since
/// then no more can follow from it than follows from the gates behind it.
fn cases(circuit: &Circuit, watched: impl Iterator<Item = Node>) -> IndexVec<Node, Option<Cases>> {
    let mut uses = index_vec![0_usize; circuit.gates.len()];
    circuit
        .gates
        .iter()
        .flat_map(Gate::inputs)
        .copied()
        .chain(watched)
        .for_each(|it| uses[it] += 1);
    let mut is_own = index_vec![false; circuit.gates.len()];
    let mut all = IndexVec::<Node, Option<Cases>>::new();
    let mut known = FxHashSet::<Cases>::default();
    for (node, gate) in circuit.gates.iter_enumerated() {
        let is_private = |&input: &Node| is_own[input] && uses[input] == 1;
        let stands_alone = match gate {
            Gate::Fault(_) => true,
            Gate::Any(inputs) => inputs.iter().any(is_private),
            Gate::All(inputs) => inputs.iter().all(is_private),
        };
        is_own[node] = stands_alone;
        let inputs = gate.inputs().iter().map(|&it| all[it].as_ref());
        let found = match (gate, inputs.collect::<Option<Vec<_>>>()) {
            _ if stands_alone => Some(vec![Nodes::from_slice(&[node])]),
            (_, None) => None,
            (Gate::All(_), Some(lists)) => {
                lists.into_iter().try_fold(vec![Nodes::new()], |sets, list| {
                    let pairs = sets.iter().cartesian_product(list.iter());
                    weakest(pairs.map(|(a, b)| a.iter().merge(b).dedup().copied().collect()))
                })
            }
            (_, Some(lists)) => {
                let distinct = lists.into_iter().unique_by(|list| Rc::as_ptr(list));
                weakest(distinct.flat_map(|list| list.iter().cloned()))
            }
        };
        all.push(found.map(Cases::from).and_then(|found| {
            known.insert(found.clone());
            known.get(&found).cloned()
        }));
    }
    all
}

/// Leaves out each set that holds another. Absent if too many are left.
fn weakest(sets: impl Iterator<Item = Nodes>) -> Option<Vec<Nodes>> {
    let mut kept = Vec::<Nodes>::new();
    for set in sets.sorted_unstable_by(|a, b| a.len().cmp(&b.len()).then_with(|| a.cmp(b))) {
        if !kept.iter().any(|other| other.iter().all(|it| set.binary_search(it).is_ok())) {
            (kept.len() < WIDTH).then(|| kept.push(set))?;
        }
    }
    Some(kept)
}

/// Faults of the base and cases of the variant, for some tasks of one class.
type Row<'a> = ([&'a Cases; 2], Vec<TaskId>);

/// The tasks that each list of faults loses in the base, where what all of them lose there is lost
/// in every case of the variant.
fn by_cases(search: &Search, circuits: &Circuits, rows: &[Row]) -> FxHashSet<TaskId> {
    let (mut confirmed, mut rest) = (FxHashSet::default(), rows);
    let width = |row: &Row| row.0[0].len().max(row.0[1].len());
    while !rest.is_empty() && !search.options.must_stop() {
        let (mut masks, mut used) = (Vec::new(), 0);
        let mut forced =
            [&circuits.base, &circuits.variant].map(|it| index_vec![0; it.gates.len()]);
        let mut of_class = FxHashMap::<usize, u128>::default();
        for row in rest.iter().take_while(|row| row.0.iter().all(|it| !it.is_empty())) {
            if used + width(row) > WIDTH {
                break;
            }
            for (forced, sets) in forced.iter_mut().zip(row.0) {
                for (set, bit) in sets.iter().cycle().zip(used..used + width(row)) {
                    set.iter().for_each(|&node| forced[node] |= 1_u128 << bit);
                }
            }
            masks.push(u128::MAX >> (WIDTH - width(row)) << used);
            *of_class.entry(search.class[row.1[0]]).or_default() |= masks[masks.len() - 1];
            used += width(row);
        }
        let [mut old, mut new] = forced;
        // In the base only faults can be struck, which this sees to.
        circuits.base.evaluate(&mut old);
        for (node, gate) in circuits.variant.gates.iter_enumerated() {
            new[node] |= match gate {
                Gate::Fault(_) => 0,
                Gate::Any(inputs) => inputs.iter().fold(0, |any, &it| any | new[it]),
                Gate::All(inputs) => inputs.iter().fold(!0, |all, &it| all & new[it]),
            };
        }
        let mut refuted = 0;
        for (task, partner) in search.pair.matched() {
            let (old, new) = (old[circuits.base.lost(task)], new[circuits.variant.lost(partner)]);
            if old & !new != 0 {
                let class = of_class.get(&search.class[task]).copied().unwrap_or(0);
                let spared = masks.iter().filter(|&&mask| old & mask == mask && new & mask != mask);
                refuted |= spared.fold(0, |all, mask| all | mask) & class;
            }
        }
        for (row, &mask) in rest.iter().zip(&masks).filter(|(_, mask)| refuted & **mask == 0) {
            confirmed
                .extend(row.1.iter().filter(|&&it| old[circuits.base.lost(it)] & mask == mask));
        }
        rest = &rest[masks.len().max(1)..];
    }
    confirmed
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Options;
    use crate::analysis::certify::tests::{design, pair};
    use crate::analysis::faults::Level;

    const MODEL: &str = "
    package Model public
      thread Work end Work;
      process App end App;
      process implementation App.impl subcomponents a: thread Work; b: thread Work; end App.impl;
      processor Cpu end Cpu;
      system Top end Top;
      system implementation Top.joined
        subcomponents app: process App.impl; one: processor Cpu; two: processor Cpu;
        properties Actual_Processor_Binding => (reference (one)) applies to app;
      end Top.joined;
      system implementation Top.split extends Top.joined
        properties Actual_Processor_Binding => (reference (two)) applies to app.b;
      end Top.split;
    end Model;";

    #[test]
    fn tasks_that_were_wrongly_cleared_are_not_confirmed() {
        let (base, options) = (design(MODEL, "Top.joined"), Options::default());
        for (root, wrong) in [("Top.joined", 0), ("Top.split", 2)] {
            let (variant, certifier) = (design(MODEL, root), Certifier::default());
            let (pair, level) = (pair(&base, &variant), Level::Processors);
            let search = Search { level, ..Search::new(&pair, &options) };
            let needs = [&base, &variant].map(|it| Needs::new(it).unwrap());
            let tasks = base.tasks.indices().collect_vec();
            never_lost(&search, &needs[1], &tasks, &certifier);
            assert_eq!(certifier.certificate().rejected[&Claim::NeverLost], 2);

            let [base, variant] = needs.each_ref().map(|it| Circuit::new(it, level));
            let doubted = doubted(&search, &mut Circuits { base, variant }, tasks, &certifier);
            assert_eq!(doubted.len(), wrong);
        }
    }
}
