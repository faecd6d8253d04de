//! Reachability in an acyclic graph of events, for 64 sources at a time.

mod spines;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::OnceLock;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
pub use spines::Extent;

use self::spines::Spines;
use super::adjacency::Adjacency;
use super::graph::EventId;
use super::stuck::Stuck;

/// How many sources one sweep follows.
pub const BLOCK: usize = u64::BITS as usize;

/// Searches may add up to so many passes over a graph before it gets spines, which cost as much.
const PASSES_WITHOUT_SPINES: usize = 16;
/// A path with fewer edges at its nodes holds up no search.
const LIGHTEST_SPINE: u64 = 512;

#[derive(Debug)]
pub struct Dag {
    /// A topological order.
    pub order: Vec<EventId>,
    pub position: IndexVec<EventId, u32>,
    pub successors: Adjacency,
    /// They change no answer.
    spines: OnceLock<Spines>,
}

impl Dag {
    /// Orders the nodes, those with a smaller key first where there is a choice, and otherwise
    /// depth first, so that a sweep stays local. A cycle gives the nodes that it holds up.
    pub fn new(successors: Adjacency, key: impl Fn(EventId) -> i64) -> Result<Self, Stuck> {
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
    pub fn ordered(successors: Adjacency, order: Vec<EventId>) -> Self {
        let mut position = index_vec![u32::MAX; successors.node_count()];
        for (index, &node) in order.iter().enumerate() {
            position[node] = index as u32;
        }
        Self { order, position, successors, spines: OnceLock::new() }
    }

    fn spines(&self) -> Option<&Spines> {
        self.spines.get()
    }

    /// Prepares for many searches.
    pub fn grow_spines(&self) {
        self.spines.get_or_init(|| Spines::new(self, LIGHTEST_SPINE));
    }

    /// True only if another successor of the node also leads to this one.
    pub fn is_bypassed(&self, node: EventId, next: EventId) -> bool {
        const FEW: usize = 8;
        let all = self.successors.of(node);
        let spines = self.spines().filter(|_| (2..=FEW).contains(&all.len()));
        spines.is_some_and(|it| all.iter().any(|&other| other != next && it.lead(other, next)))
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
    /// How many edges were followed in all.
    effort: usize,
}

impl<'a, T: Default> Walk<'a, T> {
    pub fn new(dag: &'a Dag) -> Self {
        let values = std::iter::repeat_with(T::default).take(dag.order.len()).collect();
        let pending = vec![0; dag.order.len().div_ceil(64)];
        Self {
            dag,
            values,
            pending,
            touched: Vec::new(),
            cursor: usize::MAX,
            waiting: 0,
            effort: 0,
        }
    }

    pub fn reset(&mut self) {
        if self.effort > PASSES_WITHOUT_SPINES * self.values.len() {
            self.dag.grow_spines();
        }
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
        self.effort += 1;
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
pub struct Sweep<'a> {
    walk: Walk<'a, u64>,
    spines: Option<&'a Spines>,
    /// For each spine, the places at which sources join it, each with all that have by then.
    joined: Vec<Vec<(u32, u64)>>,
}

impl<'a> Sweep<'a> {
    pub fn new(dag: &'a Dag) -> Self {
        Self { walk: Walk::new(dag), spines: None, joined: Vec::new() }
    }

    /// Goes just far enough for the masks of the targets to be right.
    pub fn run(
        &mut self,
        sources: impl Iterator<Item = EventId>,
        targets: impl Iterator<Item = EventId>,
    ) {
        let (dag, sources) = (self.walk.dag, sources.collect_vec());
        let last = targets.map(|target| dag.position[target]).max().unwrap_or(0);
        self.walk.reset();
        self.join_spines(&sources);
        for (bit, &source) in sources.iter().enumerate() {
            *self.walk.reach(source).0 |= 1 << bit;
        }
        while let Some(node) = self.walk.visit().filter(|&node| dag.position[node] < last) {
            if self.spines.is_some_and(|spines| spines.holds(node)) {
                continue;
            }
            let (mask, successors) = (*self.walk.value(node), dag.successors.of(node));
            self.walk.effort += successors.len() / 4;
            for &next in successors.iter().filter(|&&next| dag.position[next] <= last) {
                *self.walk.reach(next).0 |= mask;
            }
        }
    }

    fn join_spines(&mut self, sources: &[EventId]) {
        self.spines = self.walk.dag.spines().filter(|_| !sources.is_empty());
        let Some(spines) = self.spines else { return };
        let on_spine = |spine: usize| {
            let places = sources.iter().map(|&source| spines.joins(source)[spine]);
            let places = places.zip((0..BLOCK).map(|bit| 1 << bit)).sorted_unstable();
            let gathered = places.scan(0, |mask, (place, bit): (u32, u64)| {
                *mask |= bit;
                Some((place, *mask))
            });
            gathered.coalesce(|a, b| if a.0 == b.0 { Ok(b) } else { Err((a, b)) }).collect()
        };
        self.joined = (0..spines.joins(sources[0]).len()).map(on_spine).collect();
    }

    pub fn mask(&self, node: EventId) -> u64 {
        let leaves = self.spines.map_or(&[][..], |spines| spines.leaves(node));
        let by_spines = leaves.iter().zip(&self.joined).filter_map(|(leaves, joined)| {
            Some(joined[joined.partition_point(|it| it.0 <= *leaves).checked_sub(1)?].1)
        });
        by_spines.fold(*self.walk.value(node), |all, mask| all | mask)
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

#[cfg(test)]
mod tests {
    use super::*;

    const NODES: usize = 150;

    /// With as many spines as there are paths of more than `least` edges, and its closure.
    fn random_dag(seed: u64, least: u64) -> (Dag, Vec<Vec<bool>>) {
        let mut random = fastrand::Rng::with_seed(seed);
        let edges = (0..400).map(|_| (random.usize(..NODES), random.usize(..NODES)));
        let edges = edges.filter(|(from, to)| from > to).collect_vec();
        let mut closure =
            (0..NODES).map(|a| (0..NODES).map(|b| a == b).collect_vec()).collect_vec();
        for &(from, to) in edges.iter().sorted() {
            closure[from] = closure[from].iter().zip(&closure[to]).map(|(a, b)| a | b).collect();
        }
        let links = Adjacency::new(NODES, edges.iter().map(|&(from, to)| (from.into(), to.into())));
        let dag = Dag::new(links, |_| 0).unwrap();
        dag.spines.set(Spines::new(&dag, least)).unwrap();
        (dag, closure)
    }

    fn all_pairs() -> Vec<(EventId, EventId)> {
        (0..NODES).map(EventId::new).cartesian_product((0..NODES).map(EventId::new)).collect()
    }

    #[test]
    fn reachability_agrees_with_the_transitive_closure_with_any_spines() {
        for (seed, least) in (0..4).cartesian_product([0, 20, 1000]) {
            let (dag, closure) = random_dag(seed, least);
            assert_eq!(dag.reaches(&all_pairs()), closure.concat());
            let steps = dag.successors.all().filter(|&(node, next)| !dag.is_bypassed(node, next));
            let fewer = Dag::ordered(Adjacency::new(NODES, steps), dag.order.clone());
            assert_eq!(fewer.reaches(&all_pairs()), closure.concat());
        }
    }

    #[test]
    fn extents_never_contradict_the_transitive_closure() {
        let (dag, closure) = random_dag(1, 0);
        let groups = dag.order.chunks(2).map(|it| (it, Extent::of(&dag, it.iter().copied())));
        let (groups, mut told) = (groups.collect_vec(), [0, 0]);
        for ((sources, from), (targets, to)) in groups.iter().cartesian_product(&groups) {
            let pairs = sources.iter().cartesian_product(*targets);
            let count = pairs.filter(|(a, b)| closure[a.index()][b.index()]).count();
            assert!(!from.reaches_all(to) || count == 4);
            assert!(!from.reaches_none(to) || count == 0);
            told[0] += usize::from(from.reaches_all(to));
            told[1] += usize::from(from.reaches_none(to) && !to.reaches_none(from));
        }
        assert!(told[0] > 0 && told[1] > 0);
    }
}
