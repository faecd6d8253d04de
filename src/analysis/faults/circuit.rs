//! "This task is lost" as a circuit of any-of and all-of gates over faults.
//!
//! Equal gates are shared, and a gate has a greater number than its inputs.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::needs::{Needs, Step, step_of};
use super::{Fault, Level, Scenario};
use crate::design::{BodyId, StreamId, StreamKind, TaskId};
use crate::ids::ids;

ids!(Node);

/// Any of nothing.
pub const NEVER: Node = Node::from_raw_unchecked(0);
/// All of nothing. In a trigger cycle, it is what has not been sent yet.
const ALWAYS: Node = Node::from_raw_unchecked(1);

/// The inputs of wider gates are not searched for what one of them implies.
pub const NARROW: usize = 8;

/// Sorted, and none repeated.
pub type Nodes = SmallVec<[Node; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    Fault(Fault),
    Any(Nodes),
    All(Nodes),
}

impl Gate {
    pub fn inputs(&self) -> &[Node] {
        match self {
            Self::Fault(_) => &[],
            Self::Any(inputs) | Self::All(inputs) => inputs,
        }
    }

    /// The inputs of which each is enough.
    pub fn causes(&self) -> &[Node] {
        if let Self::Any(inputs) = self { inputs } else { &[] }
    }
}

pub struct Circuits {
    pub base: Circuit,
    pub variant: Circuit,
}

pub struct Circuit {
    pub gates: IndexVec<Node, Gate>,
    shared: FxHashMap<Gate, Node>,
    lost: IndexVec<Step, Node>,
    /// What the loss of a stream's message brings about at once, if anything waits for it.
    pub effects: IndexVec<StreamId, Option<Node>>,
}

impl Circuit {
    pub fn new(needs: &Needs<'_>, level: Level) -> Self {
        let mut circuit = Self {
            gates: index_vec![Gate::Any(Nodes::new()), Gate::All(Nodes::new())],
            shared: FxHashMap::default(),
            lost: index_vec![ALWAYS; needs.step_count()],
            effects: index_vec![None; needs.design.streams.len()],
        };
        for group in &needs.groups {
            for _ in 0..group.ticks {
                for &body in &needs.order[group.bodies.clone()] {
                    circuit.add_body(needs, body, level);
                }
            }
        }
        for (id, stream) in needs.design.streams.iter_enumerated() {
            if matches!(stream.kind, StreamKind::Request | StreamKind::Reply) {
                circuit.effects[id] = Some(circuit.lost[needs.waiter(id)]);
            }
        }
        circuit
    }

    fn add_body(&mut self, needs: &Needs<'_>, body: BodyId, level: Level) {
        let inputs = &needs.inputs[body];
        let mut causes = Nodes::new();
        for &stream in &inputs.all {
            causes.extend(self.causes_of_missing(needs, stream));
        }
        if !inputs.any.is_empty() {
            let missing = inputs.any.iter().map(|&stream| {
                let causes = self.causes_of_missing(needs, stream);
                let missing = self.any(causes.into_iter().collect());
                self.effects[stream] = Some(missing);
                missing
            });
            let missing = missing.collect();
            causes.push(self.all(missing));
        }
        for step in needs.steps(body) {
            causes.extend(needs.faults(step, level).map(|fault| self.share(Gate::Fault(fault))));
            self.lost[step] = self.any(std::mem::take(&mut causes));
            causes.push(self.lost[step]);
        }
        let first = self.lost(needs.design.bodies[body].first());
        inputs.all.iter().for_each(|&stream| self.effects[stream] = Some(first));
    }

    fn causes_of_missing(&mut self, needs: &Needs<'_>, stream: StreamId) -> [Node; 2] {
        let unsent = needs.sender(stream).map_or(NEVER, |(_, step)| self.lost[step]);
        [unsent, needs.drop_of(stream).map_or(NEVER, |fault| self.share(Gate::Fault(fault)))]
    }

    pub fn lost(&self, task: TaskId) -> Node {
        self.lost[step_of(task)]
    }

    pub fn fault(&self, fault: Fault) -> Node {
        self.shared.get(&Gate::Fault(fault)).copied().unwrap_or(NEVER)
    }

    pub fn any(&mut self, inputs: Nodes) -> Node {
        let Some(mut inputs) = tidy(inputs, NEVER, ALWAYS) else { return ALWAYS };
        if (2..=NARROW).contains(&inputs.len()) {
            let all = inputs.clone();
            let is_in =
                |inner: &Node, outer: &Node| self.gates[*outer].causes().binary_search(inner);
            inputs.retain(|input| !all.iter().any(|other| is_in(input, other).is_ok()));
        }
        match inputs[..] {
            [] => NEVER,
            [only] => only,
            _ => self.share(Gate::Any(inputs)),
        }
    }

    pub fn all(&mut self, inputs: Nodes) -> Node {
        let Some(inputs) = tidy(inputs, ALWAYS, NEVER) else { return NEVER };
        match inputs[..] {
            [] => ALWAYS,
            [only] => only,
            _ => self.share(Gate::All(inputs)),
        }
    }

    fn share(&mut self, gate: Gate) -> Node {
        *self.shared.entry(gate).or_insert_with_key(|gate| self.gates.push(gate.clone()))
    }

    /// Takes back the gates that were added since the circuit had this many.
    pub fn truncate(&mut self, len: usize) {
        for gate in self.gates.raw.drain(len..) {
            self.shared.remove(&gate);
        }
    }

    /// Works out every gate from the values of the faults, for one scenario in each bit.
    pub fn evaluate(&self, bits: &mut IndexVec<Node, u128>) {
        for (node, gate) in self.gates.iter_enumerated() {
            match gate {
                Gate::Fault(_) => {}
                Gate::Any(inputs) => bits[node] = inputs.iter().fold(0, |any, &i| any | bits[i]),
                Gate::All(inputs) => bits[node] = inputs.iter().fold(!0, |all, &i| all & bits[i]),
            }
        }
    }

    /// The faults among some nodes.
    pub fn scenario(&self, nodes: &[Node]) -> Scenario {
        let fault =
            |&node: &Node| if let Gate::Fault(f) = self.gates[node] { Some(f) } else { None };
        nodes.iter().filter_map(fault).collect()
    }
}

/// Absent if one input decides the gate.
fn tidy(mut inputs: Nodes, neutral: Node, deciding: Node) -> Option<Nodes> {
    inputs.retain(|input| *input != neutral);
    inputs.sort_unstable();
    inputs.dedup();
    (!inputs.contains(&deciding)).then_some(inputs)
}
