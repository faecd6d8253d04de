//! How many ticks each phase of a shape needs. To allow every order, a phase has a tick for each
//! event that can fall into it.

use std::ops::Range;

use num_integer::gcd;

use super::bounds::Bounds;
use super::graph::{Job, JobGraph};
use super::moment::Picos;
use super::shape::{Kind, Node, Timeline};

/// Up to this many pairs of a job and a point, the solver needs no help.
const FEW_JOB_POINTS: Picos = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    /// One tick for each phase, in which any causally closed set of events may happen. What is
    /// impossible here is impossible; what is possible may not be.
    Coarse,
    /// One event in each tick.
    Exact,
}

/// The first tick of each phase of one clock, and then the number of ticks.
pub struct Ticks(Vec<usize>);

impl Ticks {
    pub fn new(timeline: &Timeline, nodes: &[&Node], precision: Precision) -> Self {
        let count = timeline.phases.len();
        let mut entering = vec![0_isize; count + 1];
        for node in nodes.iter().filter(|it| it.needs_own_tick() && precision == Precision::Exact) {
            entering[node.phases.start] += 1;
            entering[node.phases.end.clamp(node.phases.start, count)] -= 1;
        }
        let (mut firsts, mut live) = (vec![0], 0);
        for (index, (phase, change)) in timeline.phases.iter().zip(entering).enumerate() {
            live += change;
            firsts.push(firsts[index] + if phase.is_instant { 1 } else { live.max(1) as usize });
        }
        Self(firsts)
    }

    pub fn count(&self) -> usize {
        self.0[self.0.len() - 1]
    }

    pub fn of(&self, phase: usize) -> Range<usize> {
        self.0[phase]..self.0[phase + 1]
    }

    pub fn last_of(&self, phase: usize) -> usize {
        self.0[phase + 1] - 1
    }

    /// One past the last phase for a tick that is.
    pub fn phase_of(&self, tick: usize) -> usize {
        self.0[1..].partition_point(|&end| end <= tick)
    }

    /// The ticks at which it is unknown whether the node has happened.
    pub fn unknown(&self, node: &Node) -> Range<usize> {
        let first = self.0[node.phases.start];
        match self.0.get(node.phases.end.max(1)) {
            _ if node.kind == Kind::Instant => first..first,
            Some(&end) => first..(end - 1).max(first),
            None => first..self.count(),
        }
    }
}

/// Whether the jobs have so many ticks between their releases and their deadlines that the solver
/// needs the ranges that execution times leave. It is slow at counting units of work.
pub fn are_many(graph: &JobGraph, bounds: &Bounds) -> bool {
    let instants = graph.instants.iter().flatten().map(|&(time, _)| time);
    let (end, step) = (
        instants.clone().max().unwrap_or(0),
        instants.chain(graph.pools.iter().copied()).fold(0, gcd),
    );
    let room = |job: &Job| {
        (bounds.latest[job.end()].time().min(end) - bounds.earliest[job.start].time()) / step.max(1)
    };
    graph.jobs.iter().map(room).fold(0, Picos::saturating_add) > FEW_JOB_POINTS
}
