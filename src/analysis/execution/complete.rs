//! Makes the known order between jobs exact: every pair that it leaves open is either shown in the
//! other order by an execution, or proved and added.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::dag::{BLOCK, Dag, Extent, Sweep, bits};
use super::graph::{EventId, Job, JobGraph, JobId};
use super::moment::Picos;
use super::oracle::{Oracle, Outcome};
use super::plan::Plan;
use super::sample::{Goal, Sample};

/// With more open pairs than this, the order is left incomplete.
const MAX_OPEN_PAIRS: usize = 4_000_000;

/// Past this many, further random executions are used to thin the open pairs out.
const FEW_OPEN_PAIRS: usize = 50_000;
const MAX_THINNING_ROUNDS: u64 = 4;

/// Past this many, whole blocks of pairs are settled by their labels.
const MANY_JOBS: usize = 2048;

/// There were too many pairs to look at.
pub struct TooManyPairs;

/// Returns the pairs of jobs that may be ordered and are not known to be.
///
/// Where runs were left out, nothing can be proved of the whole, and only few pairs are looked at.
pub fn complete(
    oracle: &mut Oracle,
    jobs: &[JobId],
    is_cut_short: bool,
) -> Result<Vec<(JobId, JobId)>, TooManyPairs> {
    if oracle.is_exact {
        return Ok(Vec::new());
    }
    if oracle.options.must_stop() {
        return Err(TooManyPairs);
    }
    let mut samples = vec![Arc::clone(&oracle.first_sample)];
    let mut pairs = Err(TooManyPairs);
    for round in 0..=MAX_THINNING_ROUNDS {
        let limit = if round < MAX_THINNING_ROUNDS || is_cut_short {
            FEW_OPEN_PAIRS + 4 * jobs.len()
        } else {
            MAX_OPEN_PAIRS
        };
        if oracle.is_auto() || round > 0 {
            samples.extend(varied_samples(oracle, jobs, round));
        }
        pairs = open_pairs(oracle, jobs, &samples, limit);
        if pairs.is_ok() || oracle.options.must_stop() {
            break;
        }
    }
    let (mut pairs, graph) = (pairs?, &oracle.graph);
    // Near pairs come first, so that the solver can use them for those further apart.
    let place = |job: JobId| oracle.first_sample.dag(graph).position[graph.jobs[job].start];
    pairs.sort_unstable_by_key(|&(first, second)| (place(second), u32::MAX - place(first)));
    let edge =
        |&(first, second): &(JobId, JobId)| (graph.jobs[first].end(), graph.jobs[second].start);
    let edges = pairs.iter().map(edge).collect_vec();
    let outcomes =
        oracle.decide(&edges.iter().map(|&(end, start)| Goal::overtakes(start, end)).collect_vec());
    let proved = edges
        .into_iter()
        .zip(&outcomes)
        .filter(|(_, outcome)| matches!(outcome, Outcome::Impossible));
    let proved = proved.map(|(edge, _)| edge).collect_vec();
    if !proved.is_empty() {
        oracle.extend_order(&proved);
    }
    let unknown =
        pairs.into_iter().zip(&outcomes).filter(|(_, outcome)| matches!(outcome, Outcome::Unknown));
    Ok(unknown.map(|(pair, _)| pair).collect())
}

/// Executions that order the jobs otherwise than the first one does.
fn varied_samples(oracle: &Oracle, jobs: &[JobId], round: u64) -> Vec<Arc<Sample>> {
    let (graph, mut steering) = (&oracle.graph, oracle.steering(round));
    let place = |&start: &_| u32::MAX - oracle.first_sample.dag(graph).position[start];
    let mut starts =
        jobs.iter().map(|&job| graph.jobs[job].start).sorted_by_key(place).collect_vec();
    let mut plans = Vec::new();
    for index in 0..1 + 2 * round {
        if round > 0 {
            steering.random.shuffle(&mut starts);
        }
        plans.push(steering.prompt(starts.iter().copied()));
        if graph.is_timed() {
            let mut slow = plans[plans.len() - 1].clone();
            let chosen =
                (0..graph.core_count).map(|_| index == 0 || steering.random.bool()).collect_vec();
            slow.slow_down(graph, |leg| {
                chosen[graph.queues[graph.legs[leg].queues[0]].core.index()]
            });
            plans.push(Plan { lingering: true, ..slow });
        }
    }
    plans.iter().filter_map(|plan| oracle.run(plan)).collect()
}

/// The pairs that all the samples order and the known order does not.
fn open_pairs(
    oracle: &Oracle,
    jobs: &[JobId],
    samples: &[Arc<Sample>],
    limit: usize,
) -> Result<Vec<(JobId, JobId)>, TooManyPairs> {
    let graph = &oracle.graph;
    let dags = samples.iter().map(|sample| sample.dag(graph));
    let dags = [&oracle.order].into_iter().chain(dags).collect_vec();
    if jobs.len() > MANY_JOBS {
        dags.par_iter().for_each(|dag| dag.grow_spines());
    }
    let frame = |job: JobId| graph.runs[graph.jobs[job].run].frame;
    // Jobs that are alike go together, so that each block covers little time and few labels.
    let length = |job: JobId| (frame(job).settled - frame(job).start).ilog2() / 3;
    let sorted = jobs.iter().copied().sorted_by_cached_key(|&job| {
        let start = graph.jobs[job].start;
        let place = (graph.events[start].clock, dags[1].position[start]);
        (length(job), frame(job).start, frame(job).settled, place)
    });
    let sorted = sorted.collect_vec();
    let blocks = sorted.chunk_by(|&a, &b| length(a) == length(b)).flat_map(|it| it.chunks(BLOCK));
    let blocks = blocks.map(|jobs| Block::new(graph, &dags, jobs)).collect_vec();
    let mut sweeps = dags.iter().map(|dag| Sweep::new(dag)).collect_vec();
    let mut pairs = Vec::new();
    for sources in &blocks {
        let (block, everyone) = (sources.jobs, u64::MAX >> (BLOCK - sources.jobs.len()));
        let near = blocks.iter().filter(|it| sources.may_precede_unknown(it));
        let near = near
            .flat_map(|it| it.jobs)
            .filter(|&&job| sources.meets(frame(job).start..frame(job).settled));
        let mut targets = near.map(|&job| (job, everyone)).collect_vec();
        narrow(graph, &mut sweeps[0], block, &mut targets, |mask| !mask);
        for sweep in &mut sweeps[1..] {
            narrow(graph, sweep, block, &mut targets, |mask| mask);
        }
        pairs.extend(
            targets
                .into_iter()
                .flat_map(|(job, mask)| bits(mask).map(move |bit| (block[bit], job))),
        );
        if pairs.len() > limit || oracle.options.must_stop() {
            return Err(TooManyPairs);
        }
    }
    Ok(pairs)
}

/// Up to [`BLOCK`] jobs, and where they lie in the known order and then in each sample.
struct Block<'a> {
    jobs: &'a [JobId],
    frames: Range<Picos>,
    starts: Vec<Extent>,
    ends: Vec<Extent>,
}

impl<'a> Block<'a> {
    fn new(graph: &JobGraph, dags: &[&Dag], jobs: &'a [JobId]) -> Self {
        let frames = jobs.iter().map(|&job| graph.runs[graph.jobs[job].run].frame);
        let from = frames.clone().map(|it| it.start).min().unwrap_or(0);
        let extents = |event: fn(Job) -> EventId| {
            let events = jobs.iter().map(move |&job| event(graph.jobs[job]));
            dags.iter().map(|dag| Extent::of(dag, events.clone())).collect()
        };
        let frames = from..frames.map(|it| it.settled).max().unwrap_or(0);
        Self { jobs, frames, starts: extents(|job| job.start), ends: extents(Job::end) }
    }

    /// Frames put every job outside its own before or after the whole block.
    fn meets(&self, frames: Range<Picos>) -> bool {
        frames.start < self.frames.end && self.frames.start < frames.end
    }

    /// False only if no pair from here to there is open.
    fn may_precede_unknown(&self, other: &Self) -> bool {
        self.meets(other.frames.clone())
            && !self.ends[0].reaches_all(&other.starts[0])
            && !self.ends.iter().zip(&other.starts).skip(1).any(|(a, b)| a.reaches_none(b))
    }
}

/// Keeps, of each target's sources, those that `keep` chooses among the ones that precede it.
fn narrow(
    graph: &JobGraph,
    sweep: &mut Sweep,
    block: &[JobId],
    targets: &mut Vec<(JobId, u64)>,
    keep: impl Fn(u64) -> u64,
) {
    sweep.run(
        block.iter().map(|&job| graph.jobs[job].end()),
        targets.iter().map(|&(job, _)| graph.jobs[job].start),
    );
    targets.retain_mut(|(job, mask)| {
        *mask &= keep(sweep.mask(graph.jobs[*job].start));
        *mask != 0
    });
}
