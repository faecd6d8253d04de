//! A few heavy paths through a graph, which answer at once for every path that touches them.
//!
//! Releases and levels of priority join thousands of events to thousands of others. A search that
//! had to pass through them for each block of sources would be quadratic.

use std::ops::RangeInclusive;

use fixedbitset::FixedBitSet;
use index_vec::{IndexVec, index_vec};
use itertools::izip;

use super::Dag;
use crate::analysis::execution::EventId;

const MAX_SPINES: usize = 16;

/// Stands for no node of a spine among those that a node reaches.
const BEYOND: u32 = u32::MAX;

#[derive(Debug)]
pub struct Spines {
    count: usize,
    members: FixedBitSet,
    /// For each node and spine, the first place on the spine that it reaches, counted from 1.
    joins: Vec<u32>,
    /// The last place that reaches the node, or 0.
    leaves: Vec<u32>,
}

/// The least and greatest labels of some nodes.
pub struct Extent {
    positions: RangeInclusive<u32>,
    joins: Vec<RangeInclusive<u32>>,
    leaves: Vec<RangeInclusive<u32>>,
}

impl Spines {
    /// A path is taken while it has more than `least` edges that no earlier one has.
    pub fn new(dag: &Dag, least: u64) -> Self {
        let nodes = dag.position.len();
        let mut weights: IndexVec<EventId, u64> = index_vec![0; nodes];
        for (from, to) in dag.successors.all() {
            weights[from] += 1;
            weights[to] += 1;
        }
        let (mut members, mut paths) = (FixedBitSet::with_capacity(nodes), Vec::new());
        while let Some(path) = heaviest_path(dag, &weights, least) {
            for &node in &path {
                weights[node] = 0;
                members.insert(node.index());
            }
            paths.push(path);
            if paths.len() == MAX_SPINES {
                break;
            }
        }
        let count = paths.len();
        let (mut joins, mut leaves) = (vec![BEYOND; nodes * count], vec![0; nodes * count]);
        for (spine, path) in paths.iter().enumerate() {
            for (node, place) in path.iter().zip(1..) {
                let at = node.index() * count + spine;
                (joins[at], leaves[at]) = (place, place);
            }
        }
        let row = |node: EventId| node.index() * count..(node.index() + 1) * count;
        for (&early, &late) in dag.order.iter().zip(dag.order.iter().rev()) {
            for &next in dag.successors.of(early) {
                row(next)
                    .zip(row(early))
                    .for_each(|(to, at)| leaves[to] = leaves[to].max(leaves[at]));
            }
            for &next in dag.successors.of(late) {
                row(late).zip(row(next)).for_each(|(to, at)| joins[to] = joins[to].min(joins[at]));
            }
        }
        Self { count, members, joins, leaves }
    }

    pub fn holds(&self, node: EventId) -> bool {
        self.members.contains(node.index())
    }

    pub fn joins(&self, node: EventId) -> &[u32] {
        &self.joins[node.index() * self.count..][..self.count]
    }

    pub fn leaves(&self, node: EventId) -> &[u32] {
        &self.leaves[node.index() * self.count..][..self.count]
    }

    /// Whether a path that touches a spine leads from one node to the other.
    pub fn lead(&self, from: EventId, to: EventId) -> bool {
        self.joins(from).iter().zip(self.leaves(to)).any(|(joins, leaves)| joins <= leaves)
    }
}

fn heaviest_path(dag: &Dag, weights: &IndexVec<EventId, u64>, least: u64) -> Option<Vec<EventId>> {
    let mut totals = index_vec![0; weights.len()];
    let heaviest = |nodes: &[EventId], totals: &IndexVec<EventId, u64>| {
        nodes.iter().copied().max_by_key(|&node| totals[node])
    };
    for &node in dag.order.iter().rev() {
        let next = heaviest(dag.successors.of(node), &totals);
        totals[node] = weights[node] + next.map_or(0, |next| totals[next]);
    }
    let first = heaviest(&dag.order, &totals).filter(|&first| totals[first] > least)?;
    let next = |&node: &EventId| heaviest(dag.successors.of(node), &totals);
    Some(std::iter::successors(Some(first), next).collect())
}

impl Extent {
    /// Without spines it knows only the topological order.
    pub fn of(dag: &Dag, nodes: impl Iterator<Item = EventId> + Clone) -> Self {
        let spread = |label: &dyn Fn(EventId) -> u32| {
            let labels = nodes.clone().map(label);
            labels.clone().min().unwrap_or(0)..=labels.max().unwrap_or(0)
        };
        let each = |labels: fn(&Spines, EventId) -> &[u32]| {
            let Some(spines) = dag.spines() else { return Vec::new() };
            (0..spines.count).map(|spine| spread(&|node| labels(spines, node)[spine])).collect()
        };
        let positions = spread(&|node| dag.position[node]);
        Self { positions, joins: each(Spines::joins), leaves: each(Spines::leaves) }
    }

    /// True only if each of these nodes reaches each of the others.
    pub fn reaches_all(&self, other: &Self) -> bool {
        self.joins.iter().zip(&other.leaves).any(|(joins, leaves)| joins.end() <= leaves.start())
    }

    /// True only if none of these nodes reaches any of the others. No label falls along a path.
    pub fn reaches_none(&self, other: &Self) -> bool {
        let falls = |from: &RangeInclusive<u32>, to: &RangeInclusive<u32>| to.end() < from.start();
        falls(&self.positions, &other.positions)
            || izip!(&self.joins, &other.joins).any(|(from, to)| falls(from, to))
            || izip!(&self.leaves, &other.leaves).any(|(from, to)| falls(from, to))
    }
}
