//! Proves in linear time that tasks have no finding, where the variant keeps the base's structure.
//!
//! Each node of the base's circuit gets an *image* in the variant's. Given a scenario of the
//! variant that loses a task, strike those faults of the base whose images are true. The task is
//! lost there too if no gate on the way has gained a cause. And whatever is lost there is lost in
//! the variant, if each gate's inputs still lead to its image, or the struck faults do so by
//! another way. Any choice of images is sound; a good one proves more.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::Fault;
use super::circuit::{Circuit, Circuits, Gate, NARROW, NEVER, Node};
use crate::analysis::Pair;
use crate::design::{Design, HardwareId, Stream, StreamId, StreamKind, TaskId};

/// How many gates deep one implication is looked for.
const DEPTH: u8 = 4;

/// Removes the tasks that have no finding.
pub fn discharge(pair: &Pair<'_>, circuits: &mut Circuits, open: &mut Vec<TaskId>) {
    let Circuits { base, variant } = circuits;
    let size = variant.gates.len();
    let (images, doubts) = images(pair, base, variant);
    let clean = clean_nodes(base, variant, &images, &doubts);
    let mut safe = index_vec![false; base.gates.len()];
    for (node, gate) in base.gates.iter_enumerated() {
        let safe_inputs = gate.inputs().iter().filter(|&&input| safe[input]).map(|&i| images[i]);
        let explained = match gate {
            Gate::Fault(_) if clean[node] => images[node],
            Gate::Any(_) => variant.any(safe_inputs.collect()),
            Gate::All(inputs) if inputs.iter().all(|&i| safe[i]) => {
                variant.all(safe_inputs.collect())
            }
            _ => NEVER,
        };
        safe[node] = implies(variant, images[node], explained, DEPTH);
    }
    open.retain(|&task| {
        let (node, partner) = (base.lost(task), pair.in_variant[task]);
        !(safe[node]
            && partner.is_some_and(|p| implies(variant, variant.lost(p), images[node], DEPTH)))
    });
    variant.truncate(size);
}

/// A node of the base, and a node of the variant that should follow from it but may not.
type Doubt = (Node, Node);

pub fn images(
    pair: &Pair<'_>,
    base: &Circuit,
    variant: &mut Circuit,
) -> (IndexVec<Node, Node>, Vec<Doubt>) {
    let mut partners = index_vec![None; base.gates.len()];
    for (task, partner) in pair.matched() {
        let (known, lost): (&mut Option<Node>, _) =
            (&mut partners[base.lost(task)], variant.lost(partner));
        *known = Some(known.map_or(lost, |known| known.min(lost)));
    }
    let faults = FaultImages::new(pair);
    let (mut images, mut doubts) = (IndexVec::<Node, Node>::new(), Vec::new());
    for (node, gate) in base.gates.iter_enumerated() {
        let inputs = gate.inputs().iter().map(|&input| images[input]);
        let image = match (gate, partners[node].filter(|_| node != NEVER)) {
            (Gate::Fault(fault), _) => faults.image(*fault, variant).unwrap_or(NEVER),
            (Gate::Any(_), None) => variant.any(inputs.collect()),
            (Gate::All(_), None) => variant.all(inputs.collect()),
            (Gate::Any(causes), Some(image)) => {
                let cut =
                    causes.iter().filter(|&&cause| !implies(variant, images[cause], image, DEPTH));
                doubts.extend(cut.map(|&cause| (cause, image)));
                image
            }
            (Gate::All(_), Some(image)) => {
                let together = variant.all(inputs.collect());
                doubts.extend((!implies(variant, together, image, DEPTH)).then_some((node, image)));
                image
            }
        };
        images.push(image);
    }
    let tasks = pair.matched().map(|(task, partner)| (base.lost(task), variant.lost(partner)));
    doubts.extend(tasks.filter(|&(node, lost)| !implies(variant, images[node], lost, DEPTH)));
    (images, doubts)
}

/// Whether the image of a node leads to the outcome of every doubt that the node can reach.
pub fn clean_nodes(
    base: &Circuit,
    variant: &Circuit,
    images: &IndexVec<Node, Node>,
    doubts: &[Doubt],
) -> IndexVec<Node, bool> {
    let mut owed = index_vec![0_u128; base.gates.len()];
    let mut given = index_vec![0_u128; variant.gates.len()];
    let mut bits = FxHashMap::default();
    // The last bit stands for all the doubts that there is no room for, and is never given.
    let last = u128::BITS as usize - 1;
    for &(node, outcome) in doubts {
        let next = bits.len().min(last);
        let bit = *bits.entry(outcome).or_insert(next);
        owed[node] |= 1 << bit;
        given[outcome] |= u128::from(bit != last) << bit;
    }
    let spread =
        |circuit: &Circuit, bits: &mut IndexVec<Node, u128>, along: fn(&Gate) -> &[Node]| {
            for (node, gate) in circuit.gates.iter_enumerated().rev() {
                let reached = bits[node];
                along(gate).iter().for_each(|&input| bits[input] |= reached);
            }
        };
    spread(base, &mut owed, Gate::inputs);
    spread(variant, &mut given, Gate::causes);
    images.iter().zip(owed).map(|(&image, owed)| owed & !given[image] == 0).collect()
}

/// True only if `effect` holds whenever `cause` does.
fn implies(circuit: &Circuit, cause: Node, effect: Node, depth: u8) -> bool {
    let (from, to) = (&circuit.gates[cause], &circuit.gates[effect]);
    if cause == NEVER || cause == effect || to.causes().binary_search(&cause).is_ok() {
        return true;
    }
    let Some(depth) = depth.checked_sub(1).filter(|_| effect != NEVER) else { return false };
    let leads = |&input: &Node| implies(circuit, input, effect, depth);
    let follows = |&input: &Node| implies(circuit, cause, input, depth);
    let narrow = |inputs: &[Node]| inputs.len() <= NARROW;
    match (from, to) {
        (Gate::Any(inputs), _) if inputs.iter().all(leads) => true,
        (_, Gate::All(inputs)) if inputs.iter().all(follows) => true,
        (_, Gate::Any(inputs)) if narrow(inputs) && inputs.iter().any(follows) => true,
        (Gate::All(inputs), _) => {
            inputs.binary_search(&effect).is_ok() || narrow(inputs) && inputs.iter().any(leads)
        }
        _ => false,
    }
}

/// A fault's image is what the like fault brings about in the variant.
struct FaultImages<'a> {
    pair: &'a Pair<'a>,
    streams: FxHashMap<StreamKey<'a>, StreamId>,
    processors: FxHashMap<HardwareId, HardwareId>,
}

type StreamKey<'a> = (StreamKind, TaskId, TaskId, &'a str);

fn key(stream: &Stream, task: impl Fn(TaskId) -> Option<TaskId>) -> Option<StreamKey<'_>> {
    Some((
        stream.kind,
        task(stream.producer)?,
        task(stream.consumers[0])?,
        &stream.destination.name,
    ))
}

impl<'a> FaultImages<'a> {
    fn new(pair: &'a Pair<'a>) -> Self {
        let streams = pair.variant.streams.iter_enumerated().filter(|(_, stream)| stream.remote);
        let streams = streams.filter_map(|(id, stream)| Some((key(stream, Some)?, id))).collect();
        let mut processors = FxHashMap::default();
        for (task, partner) in pair.matched() {
            let on = |design: &'a Design, task| {
                super::faulty_processors(design, design.executor_of(task))
            };
            for (old, new) in on(pair.base, task).zip(on(pair.variant, partner)) {
                processors.entry(old).or_insert(new);
            }
        }
        Self { pair, streams, processors }
    }

    fn image(&self, fault: Fault, variant: &Circuit) -> Option<Node> {
        let partner = |task: TaskId| self.pair.in_variant[task];
        match fault {
            Fault::Job(task) => Some(variant.lost(partner(task)?)),
            Fault::Down(old) => Some(variant.fault(Fault::Down(*self.processors.get(&old)?))),
            Fault::Drop(id) => {
                let stream = &self.pair.base.streams[id];
                let like = key(stream, partner).and_then(|key| self.streams.get(&key));
                like.and_then(|&like| variant.effects[like])
                    .or_else(|| Some(variant.lost(partner(stream.consumers[0])?)))
            }
        }
    }
}
