//! Reachability in an acyclic graph of events, for 64 sources at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use index_vec::{IndexVec, index_vec};

use super::graph::EventId;
use super::links::Links;
use super::stuck::Stuck;

/// How many sources one sweep follows.
pub const BLOCK: usize = u64::BITS as usize;

#[derive(Debug)]
pub struct Dag {
    /// A topological order.
    pub order: Vec<EventId>,
    pub position: IndexVec<EventId, u32>,
    pub successors: Links,
}

impl Dag {
    /// Orders the nodes, those with a smaller key first where there is a choice, and otherwise
    /// depth first, so that a sweep stays local. A cycle gives the nodes that it holds up.
    pub fn new(successors: Links, key: impl Fn(EventId) -> i64) -> Result<Self, Stuck> {
        let mut missing: IndexVec<EventId, u32> = index_vec![0; successors.node_count()];
        for (_, to) in successors.all() {
            missing[to] += 1;
        }
        let mut now: Vec<EventId> =
            missing.indices().rev().filter(|&node| missing[node] == 0).collect();
        let mut later = BinaryHeap::new();
        let mut order = Vec::with_capacity(missing.len());
        let mut level = i64::MIN;
        loop {
            let Some(node) = now.pop() else {
                let Some(Reverse((next, node))) = later.pop() else { break };
                level = next;
                now.push(node);
                continue;
            };
            if key(node) > level {
                later.push(Reverse((key(node), node)));
                continue;
            }
            order.push(node);
            for &next in successors.of(node).iter().rev() {
                missing[next] -= 1;
                if missing[next] == 0 {
                    now.push(next);
                }
            }
        }
        if order.len() < missing.len() {
            return Err(missing.iter().map(|&missing| missing > 0).collect());
        }
        Ok(Self::ordered(successors, order))
    }

    /// For edges that all point forward in `order`. Nodes that are not in it come last.
    pub fn ordered(successors: Links, order: Vec<EventId>) -> Self {
        let mut position = index_vec![u32::MAX; successors.node_count()];
        for (index, &node) in order.iter().enumerate() {
            position[node] = index as u32;
        }
        Self { order, position, successors }
    }

    /// For each pair, whether the first is the second or has a path to it.
    pub fn reaches(&self, pairs: &[(EventId, EventId)]) -> Vec<bool> {
        let mut answers: Vec<bool> = pairs.iter().map(|(from, to)| from == to).collect();
        let forward =
            |&index: &usize| self.position[pairs[index].0] < self.position[pairs[index].1];
        let mut open: Vec<usize> = (0..pairs.len()).filter(forward).collect();
        if open.is_empty() {
            return answers;
        }
        open.sort_unstable_by_key(|&index| self.position[pairs[index].0]);
        let by_source: Vec<&[usize]> = open.chunk_by(|&a, &b| pairs[a].0 == pairs[b].0).collect();
        let mut sweep = Sweep::new(self);
        for block in by_source.chunks(BLOCK) {
            let sources = block.iter().map(|indices| pairs[indices[0]].0);
            sweep.run(
                sources,
                block.iter().flat_map(|indices| indices.iter().map(|&index| pairs[index].1)),
            );
            for (bit, indices) in block.iter().enumerate() {
                for &index in *indices {
                    answers[index] = sweep.mask(pairs[index].1) >> bit & 1 == 1;
                }
            }
        }
        answers
    }
}

/// Visits the nodes behind some sources in topological order, each with a value.
pub struct Walk<'a, T> {
    pub dag: &'a Dag,
    /// By position.
    values: Vec<T>,
    pending: Vec<u64>,
    touched: Vec<u32>,
    cursor: usize,
    waiting: usize,
}

impl<'a, T: Default> Walk<'a, T> {
    pub fn new(dag: &'a Dag) -> Self {
        let values = std::iter::repeat_with(T::default).take(dag.order.len()).collect();
        let pending = vec![0; dag.order.len().div_ceil(64)];
        Self { dag, values, pending, touched: Vec::new(), cursor: usize::MAX, waiting: 0 }
    }

    pub fn reset(&mut self) {
        for position in self.touched.drain(..) {
            self.values[position as usize] = T::default();
            self.pending[position as usize / 64] = 0;
        }
        (self.cursor, self.waiting) = (usize::MAX, 0);
    }

    pub fn value(&self, node: EventId) -> &T {
        &self.values[self.dag.position[node] as usize]
    }

    /// The value of a node that is yet to be visited, and whether it was reached just now.
    pub fn reach(&mut self, node: EventId) -> (&mut T, bool) {
        let position = self.dag.position[node] as usize;
        let (word, bit) = (position / 64, 1 << (position % 64));
        let new = self.pending[word] & bit == 0;
        if new {
            self.pending[word] |= bit;
            self.touched.push(position as u32);
            self.cursor = self.cursor.min(word);
            self.waiting += 1;
        }
        (&mut self.values[position], new)
    }

    pub fn visit(&mut self) -> Option<EventId> {
        self.waiting = self.waiting.checked_sub(1)?;
        while self.pending[self.cursor] == 0 {
            self.cursor += 1;
        }
        let word = &mut self.pending[self.cursor];
        let bit = word.trailing_zeros() as usize;
        *word &= *word - 1;
        Some(self.dag.order[self.cursor * 64 + bit])
    }
}

/// Finds which of up to [`BLOCK`] sources reach each node.
pub struct Sweep<'a>(Walk<'a, u64>);

impl<'a> Sweep<'a> {
    pub fn new(dag: &'a Dag) -> Self {
        Self(Walk::new(dag))
    }

    /// Goes just far enough for the masks of the targets to be right.
    pub fn run(
        &mut self,
        sources: impl Iterator<Item = EventId>,
        targets: impl Iterator<Item = EventId>,
    ) {
        let dag = self.0.dag;
        let last = targets.map(|target| dag.position[target]).max().unwrap_or(0);
        self.0.reset();
        for (bit, source) in sources.enumerate() {
            *self.0.reach(source).0 |= 1 << bit;
        }
        while let Some(node) = self.0.visit().filter(|&node| dag.position[node] < last) {
            let mask = *self.0.value(node);
            for &next in dag.successors.of(node).iter().filter(|&&next| dag.position[next] <= last)
            {
                *self.0.reach(next).0 |= mask;
            }
        }
    }

    pub fn mask(&self, node: EventId) -> u64 {
        *self.0.value(node)
    }
}

/// The numbers of the bits that are set.
pub fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

#[test]
fn reachability_agrees_with_the_transitive_closure() {
    let mut random = fastrand::Rng::with_seed(1);
    let nodes = 150;
    let edges: Vec<(usize, usize)> = (0..260)
        .map(|_| (random.usize(..nodes), random.usize(..nodes)))
        .filter(|(a, b)| a > b)
        .collect();
    let mut closure: Vec<Vec<bool>> =
        (0..nodes).map(|a| (0..nodes).map(|b| a == b).collect()).collect();
    for from in 0..nodes {
        for &(_, to) in edges.iter().filter(|edge| edge.0 == from) {
            closure[from] = closure[from].iter().zip(&closure[to]).map(|(a, b)| a | b).collect();
        }
    }
    let ids = |(a, b): (usize, usize)| (EventId::new(a), EventId::new(b));
    let dag = Dag::new(Links::new(nodes, edges.iter().copied().map(ids)), |_| 0).unwrap();
    let pairs: Vec<_> = (0..nodes).flat_map(|a| (0..nodes).map(move |b| ids((a, b)))).collect();
    assert_eq!(dag.reaches(&pairs), closure.concat());
}
