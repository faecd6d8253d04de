//! How likely each task is to be lost, when each piece of hardware fails on its own.
//!
//! The circuit of faults becomes a decision diagram over the hardware, so that a cause which several
//! ways share counts once. Its probabilities are sums of products with no subtraction, and so stay
//! accurate however small they are.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::circuit::{Circuit, Gate, Node};
use super::needs::Needs;
use super::{Fault, Level};
use crate::design::{Design, HardwareId, TaskId};
use crate::ids::ids;

/// Past this many steps, and a few for each gate, the remaining gates get upper bounds.
const MAX_STEPS: usize = 2_000_000;
const STEPS_PER_GATE: usize = 16;

ids!(Choice);

const NO: Choice = Choice::from_raw_unchecked(0);
const YES: Choice = Choice::from_raw_unchecked(1);

pub struct Chances {
    circuit: Circuit,
    values: IndexVec<Node, Value>,
    diagram: Diagram,
}

#[derive(Clone, Copy)]
enum Value {
    Exact(Choice),
    AtMost(f64),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Join {
    Any,
    All,
}

impl Chances {
    /// An error is why nothing is known.
    pub fn new(design: &Design) -> Result<Self, &'static str> {
        let circuit = Circuit::new(&Needs::new(design)?, Level::Processors);
        let mut diagram = Diagram::new(design, MAX_STEPS + STEPS_PER_GATE * circuit.gates.len());
        let mut values = IndexVec::<Node, Value>::with_capacity(circuit.gates.len());
        for gate in &circuit.gates {
            let inputs = gate.inputs().iter().map(|&input| values[input]).collect();
            values.push(match *gate {
                Gate::Any(_) => diagram.join(Join::Any, inputs),
                Gate::All(_) => diagram.join(Join::All, inputs),
                Gate::Fault(Fault::Down(processor)) => diagram.failure(design, processor),
                Gate::Fault(Fault::Job(_)) => Value::Exact(NO),
                Gate::Fault(Fault::Drop(stream)) => {
                    let routes = design.streams[stream].routes.iter().map(|route| {
                        let hops = route.iter().map(|&hop| diagram.failure(design, hop)).collect();
                        diagram.join(Join::Any, hops)
                    });
                    let routes: Vec<Value> = routes.collect();
                    if routes.is_empty() {
                        Value::Exact(NO)
                    } else {
                        diagram.join(Join::All, routes)
                    }
                }
            });
        }
        Ok(Self { circuit, values, diagram })
    }

    /// The probability, and whether it is exact and not an upper bound.
    pub fn of(&self, task: TaskId) -> (f64, bool) {
        let value = self.values[self.circuit.lost(task)];
        (self.diagram.probability(value), matches!(value, Value::Exact(_)))
    }

    /// The likeliest set of hardware whose failure loses the task. Empty unless it is exact.
    pub fn likeliest(&self, task: TaskId) -> Vec<HardwareId> {
        let Value::Exact(top) = self.values[self.circuit.lost(task)] else { return Vec::new() };
        let forks = &self.diagram.forks;
        let (mut fork, mut failed) = (&forks[forks[top].next_failure], Vec::new());
        while fork.level > 0 {
            failed.push(self.diagram.hardware[fork.level - 1].0);
            fork = &forks[forks[fork.failed].next_failure];
        }
        failed
    }
}

/// Hardware that is met later is asked about first, so a gate along a chain adds only one fork.
struct Diagram {
    forks: IndexVec<Choice, Fork>,
    shared: FxHashMap<(usize, Choice, Choice), Choice>,
    joined: FxHashMap<(Join, Choice, Choice), Choice>,
    /// By level, from one on, with its probability.
    hardware: Vec<(HardwareId, f64)>,
    failures: IndexVec<HardwareId, Option<Choice>>,
    steps_left: usize,
}

/// Whether the hardware of one level has failed. The two answers are at level zero.
#[derive(Clone, Copy)]
struct Fork {
    level: usize,
    working: Choice,
    failed: Choice,
    probability: f64,
    /// The probability of the likeliest set of failures that leads to [`YES`], and its first fork.
    likeliest: f64,
    next_failure: Choice,
}

impl Diagram {
    fn new(design: &Design, steps_left: usize) -> Self {
        let answer = |it: Choice, probability: f64| Fork {
            level: 0,
            working: it,
            failed: it,
            probability,
            likeliest: probability,
            next_failure: it,
        };
        Self {
            forks: index_vec![answer(NO, 0.0), answer(YES, 1.0)],
            shared: FxHashMap::default(),
            joined: FxHashMap::default(),
            hardware: Vec::new(),
            failures: index_vec![None; design.hardware.len()],
            steps_left,
        }
    }

    fn probability(&self, value: Value) -> f64 {
        match value {
            Value::Exact(choice) => self.forks[choice].probability,
            Value::AtMost(bound) => bound,
        }
    }

    fn failure(&mut self, design: &Design, id: HardwareId) -> Value {
        let hardware = &design.hardware[id];
        let stated =
            hardware.loss_probability.filter(|&it| it > 0.0 && hardware.lossless.is_none());
        if let (None, Some(probability)) = (self.failures[id], stated) {
            self.hardware.push((id, probability.min(1.0)));
            self.failures[id] = Some(self.fork(self.hardware.len(), NO, YES));
        }
        Value::Exact(self.failures[id].unwrap_or(NO))
    }

    fn fork(&mut self, level: usize, working: Choice, failed: Choice) -> Choice {
        if working == failed {
            return working;
        }
        *self.shared.entry((level, working, failed)).or_insert_with(|| {
            let (chance, low, high) =
                (self.hardware[level - 1].1, self.forks[working], self.forks[failed]);
            let probability = chance * high.probability + (1.0 - chance) * low.probability;
            let (likeliest, next_failure) = match chance * high.likeliest {
                own if own > low.likeliest => (own, self.forks.next_idx()),
                _ => (low.likeliest, low.next_failure),
            };
            self.forks.push(Fork { level, working, failed, probability, likeliest, next_failure })
        })
    }

    fn join(&mut self, join: Join, mut inputs: Vec<Value>) -> Value {
        let level = |value: &Value| match *value {
            Value::Exact(choice) => self.forks[choice].level,
            Value::AtMost(_) => usize::MAX,
        };
        inputs.sort_by_key(level);
        let neutral = Value::Exact(if join == Join::Any { NO } else { YES });
        inputs.into_iter().fold(neutral, |so_far, input| {
            let exact = match (so_far, input) {
                (Value::Exact(a), Value::Exact(b)) => self.apply(join, a, b),
                _ => None,
            };
            // More faults never save a task, so losses can only make each other likelier.
            let (a, b) = (self.probability(so_far), self.probability(input));
            let bound = if join == Join::Any { a + (1.0 - a) * b } else { a.min(b) };
            exact.map_or(Value::AtMost(bound), Value::Exact)
        })
    }

    /// Absent once the steps are used up.
    fn apply(&mut self, join: Join, a: Choice, b: Choice) -> Option<Choice> {
        let mut pending = vec![(a, b)];
        while let Some(&(a, b)) = pending.last() {
            if self.known(join, a, b).is_some() {
                pending.pop();
                continue;
            }
            self.steps_left = self.steps_left.checked_sub(1)?;
            let level = self.forks[a].level.max(self.forks[b].level);
            let [x, y] = [a, b].map(|it| match self.forks[it] {
                fork if fork.level == level => (fork.working, fork.failed),
                _ => (it, it),
            });
            match (self.known(join, x.0, y.0), self.known(join, x.1, y.1)) {
                (Some(working), Some(failed)) => {
                    let fork = self.fork(level, working, failed);
                    self.joined.insert((join, a.min(b), a.max(b)), fork);
                }
                _ => pending.extend([(x.0, y.0), (x.1, y.1)]),
            }
        }
        self.known(join, a, b)
    }

    fn known(&self, join: Join, a: Choice, b: Choice) -> Option<Choice> {
        match (join, a.min(b), a.max(b)) {
            (_, a, b) if a == b => Some(a),
            (Join::Any, NO, other) | (Join::All, YES, other) => Some(other),
            (Join::Any, YES, _) => Some(YES),
            (Join::All, NO, _) => Some(NO),
            key => self.joined.get(&key).copied(),
        }
    }
}
