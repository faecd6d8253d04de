//! Finds the inputs that can be older or newer than in the base.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::freshness::{self, Channel, Extreme, Newest};
use super::side::Side;
use super::sides::Sides;
use super::{AgeChange, Behaviour, Path, Shift, undecided_pairs};
use crate::analysis::execution::{Undecided, Witness};

/// The newest values on some channels of one design.
struct Ages {
    index: FxHashMap<Channel, usize>,
    newest: Vec<Vec<Newest>>,
}

/// The job of a consumer at which the variant differs most.
struct Worst {
    question: usize,
    by: isize,
    /// The hop that the counterexample shows, with the runs of its writer and its reader.
    hop: (Channel, usize, usize),
}

pub fn compare(sides: &mut Sides, behaviour: &mut Behaviour) {
    let inquiry = sides.inquiry;
    let is_kept = |&index: &usize| {
        [inquiry.ages[index].producer, inquiry.ages[index].consumer]
            .iter()
            .all(|&task| sides.job_count(task) > 0)
    };
    let asked = inquiry.scope.ages.iter().copied().filter(is_kept).collect_vec();
    let channels = |side: &Side, path: &Path| {
        path.iter().map(|&stream| Channel::of(side, stream)).collect_vec()
    };
    let variant = asked
        .iter()
        .map(|&index| channels(&sides.variant, &inquiry.ages[index].variant))
        .collect_vec();
    let twins = asked.iter().map(|&index| match &inquiry.ages[index] {
        question if question.twins.is_empty() => {
            vec![vec![Channel::State(question.producer, question.consumer)]]
        }
        question => question.twins.iter().map(|twin| channels(&sides.base, twin)).collect(),
    });
    let twins = twins.collect_vec();
    // The twins of each channel that is all of one question, and part of no other.
    let uses = variant.iter().flatten().counts();
    let alone =
        variant.iter().zip(&twins).filter(|(path, _)| path.len() == 1 && uses[&path[0]] == 1);
    let alone: FxHashMap<_, _> = alone.map(|(path, twins)| (path[0], twins)).collect();
    let mut undecided = Vec::new();
    for extreme in [Extreme::Sure, Extreme::Possible] {
        let all = twins.iter().flatten().flatten();
        let old = Ages::new(&mut sides.base, all, extreme, &|_, _| None);
        // Of a variant that is no worse, nobody needs to know how good it is.
        let as_in_base = |channel: Channel, read: usize| {
            let of_twins =
                alone.get(&channel)?.iter().filter_map(|it| old.through(it, read, isize::MAX));
            let was = of_twins.reduce(|a, b| stronger(extreme, a, b))?;
            Some(if extreme == Extreme::Sure { was.most } else { was.least })
        };
        let new = Ages::new(&mut sides.variant, variant.iter().flatten(), extreme, &as_in_base);
        let (mut differences, mut compared) = (Vec::new(), 0);
        for ((&index, twins), path) in asked.iter().zip(&twins).zip(&variant) {
            let question = &inquiry.ages[index];
            let runs = |side: &Side, channel: Channel| {
                side.graph().runs_of[channel.bodies(side).0].clone()
            };
            let written = [runs(&sides.base, twins[0][0]), runs(&sides.variant, path[0])];
            let last = written
                .iter()
                .map(|runs| (runs.end.index() - runs.start.index()) as isize - 1)
                .min()
                .unwrap_or(-1);
            let (mut worst, mut is_open, mut guaranteed) = (None, false, false);
            for read in 0..sides.job_count(question.consumer) {
                let of_twins = twins.iter().filter_map(|twin| old.through(twin, read, last));
                let Some((was, is)) = of_twins
                    .reduce(|a, b| stronger(extreme, a, b))
                    .zip(new.through(path, read, last))
                else {
                    continue;
                };
                let (at_least, at_most) = match extreme {
                    Extreme::Sure => (was.least - is.most, was.most - is.least),
                    Extreme::Possible => (is.least - was.most, is.most - was.least),
                };
                guaranteed |=
                    if extreme == Extreme::Sure { was.least >= 0 } else { was.most < last };
                is_open |= at_most > at_least.max(0);
                if at_least > worst.map_or(0, |(by, _)| by) {
                    worst = Some((at_least, read));
                }
            }
            compared += usize::from(guaranteed);
            undecided.extend(is_open.then_some((question.producer, question.consumer)));
            differences.extend(worst.map(|(by, read)| Worst {
                question: index,
                by,
                hop: new.telling_hop(&sides.variant, path, read, extreme),
            }));
        }
        let count = if extreme == Extreme::Sure {
            &mut behaviour.compared.fresh_inputs
        } else {
            &mut behaviour.compared.delayed_inputs
        };
        *count = compared.max(*count);
        let failed = show(sides, differences, extreme, behaviour);
        undecided.extend(
            failed
                .into_iter()
                .map(|index| (inquiry.ages[index].producer, inquiry.ages[index].consumer)),
        );
    }
    behaviour.undecided.extend(undecided_pairs(inquiry.pair, "The age of the values", &undecided));
}

/// What the base guarantees is what any twin guarantees.
fn stronger(extreme: Extreme, a: Newest, b: Newest) -> Newest {
    let pick = if extreme == Extreme::Sure { isize::max } else { isize::min };
    Newest { least: pick(a.least, b.least), most: pick(a.most, b.most) }
}

/// Adds the differences that an execution shows, and returns the questions of the others.
fn show(
    sides: &mut Sides,
    differences: Vec<Worst>,
    extreme: Extreme,
    behaviour: &mut Behaviour,
) -> Vec<usize> {
    let earlier = behaviour
        .ages
        .iter()
        .enumerate()
        .filter(|(_, age)| (age.shift == Shift::Early) == (extreme == Extreme::Possible));
    let earlier: FxHashMap<usize, usize> =
        earlier.map(|(place, age)| (age.question, place)).collect();
    let shift = |worst: &Worst| match extreme {
        Extreme::Sure => Shift::Stale(worst.by as u64),
        Extreme::Possible => Shift::Early,
    };
    let is_new = |worst: &Worst| {
        earlier.get(&worst.question).is_none_or(|&place| behaviour.ages[place].shift < shift(worst))
    };
    let variant = &mut sides.variant;
    // What a delayed stream hands over is fixed, so any execution shows it.
    let (fixed, searched): (Vec<_>, Vec<_>) =
        differences.into_iter().filter(is_new).partition(|worst| worst.hop.0.is_delayed(variant));
    let goals = searched
        .iter()
        .map(|worst| worst.hop.0.goal(variant, extreme, worst.hop.1, worst.hop.2))
        .collect_vec();
    let any: Result<_, Undecided> = Ok(Some(Witness::of(variant.oracle.first_sample.clone())));
    let witnesses = variant.oracle.witnesses(&goals).into_iter().chain(std::iter::repeat(any));
    let mut failed = Vec::new();
    for (worst, witness) in searched.into_iter().chain(fixed).zip(witnesses) {
        let Ok(Some(witness)) = witness else {
            failed.push(worst.question);
            continue;
        };
        let shift = shift(&worst);
        let change = || {
            let evidence = sides.inquiry.narrator.age(
                sides,
                &sides.inquiry.ages[worst.question],
                worst.hop,
                extreme,
                &witness,
            );
            AgeChange { question: worst.question, shift, evidence }
        };
        match earlier.get(&worst.question).map(|&place| &mut behaviour.ages[place]) {
            Some(age) => age.shift = shift,
            None => behaviour.ages.push(change()),
        }
    }
    failed
}

impl Ages {
    fn new<'c>(
        side: &mut Side,
        channels: impl Iterator<Item = &'c Channel>,
        extreme: Extreme,
        good_enough: &dyn Fn(Channel, usize) -> Option<isize>,
    ) -> Self {
        let mut index = FxHashMap::default();
        let distinct = channels.copied().filter(|&channel| {
            let next = index.len();
            *index.entry(channel).or_insert(next) == next
        });
        let distinct = distinct.collect_vec();
        let good_enough = |place: usize, read| good_enough(distinct[place], read);
        let newest = freshness::newest_unless(side, &distinct, extreme, &good_enough);
        Self { index, newest }
    }

    fn at(&self, channel: Channel, read: isize) -> Option<Newest> {
        let Ok(read) = usize::try_from(read) else { return Some(Newest { least: -1, most: -1 }) };
        self.newest[self.index[&channel]].get(read).copied()
    }

    /// A path is as late as its hops together. Absent if it leads past the compared runs.
    fn through(&self, path: &[Channel], read: usize, last: isize) -> Option<Newest> {
        let start = Newest { least: read as isize, most: read as isize };
        let hop = |run: Newest, &channel: &Channel| {
            Some(Newest {
                least: self.at(channel, run.least)?.least,
                most: self.at(channel, run.most)?.most,
            })
        };
        let newest = path.iter().rev().try_fold(start, hop)?;
        Some(Newest { least: newest.least.min(last), most: newest.most.min(last) })
    }

    /// The last hop that does not wait, else the first; with the run that it misses or gets.
    fn telling_hop(
        &self,
        side: &Side,
        path: &[Channel],
        mut read: usize,
        extreme: Extreme,
    ) -> (Channel, usize, usize) {
        let mut told = None;
        for &channel in path.iter().rev() {
            let Some(newest) = self.at(channel, read as isize) else { break };
            let runs = &side.graph().runs_of[channel.bodies(side).0];
            let written = if extreme == Extreme::Sure { newest.most + 1 } else { newest.least };
            if (0..(runs.end.index() - runs.start.index()) as isize).contains(&written) {
                told = Some((channel, written as usize, read));
                if !matches!(channel, Channel::Stream(stream) if side.design.streams[stream].is_blocking())
                {
                    break;
                }
            }
            let Ok(previous) = usize::try_from(newest.least) else { break };
            read = previous;
        }
        told.unwrap_or((path[path.len() - 1], 0, read))
    }
}
