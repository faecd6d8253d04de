//! Recognises two designs that differ in nothing that bears on their fault-free executions.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::certify::{Certifier, Claim, are_identical};
use crate::analysis::execution::{Paces, writer};
use crate::analysis::{Options, Pair};
use crate::design::*;

pub fn holds(pair: &Pair, options: &Options) -> bool {
    let is_confirmed = |certifier: &Certifier| {
        let holds = are_identical(pair);
        certifier.sift(Claim::SameDesign, [holds]);
        holds
    };
    can_be_identified(pair, None) && options.certifier.as_ref().is_none_or(is_confirmed)
}

/// The same for the bodies that run in a scope and the streams that it follows. No checker confirms
/// this, so it is not used when answers are certified.
pub fn holds_within(pair: &Pair, paces: &[Paces; 2], options: &Options) -> bool {
    options.certifier.is_none() && can_be_identified(pair, Some(paces))
}

fn can_be_identified(pair: &Pair, paces: Option<&[Paces; 2]>) -> bool {
    let designs = [pair.base, pair.variant];
    let runs = move |side: usize, body: BodyId| paces.is_none_or(|it| it[side].runs(body));
    let bodies = |side: usize| {
        designs[side].bodies.iter_enumerated().filter(move |it| runs(side, it.0)).map(|it| it.1)
    };
    let streams = |side: usize| {
        let design = designs[side];
        let is_unrolled = move |&(id, _): &(StreamId, _)| {
            runs(side, writer(design, id)) && paces.is_none_or(|it| it[side].follows(design, id))
        };
        design.streams.iter_enumerated().filter(is_unrolled).map(|it| it.1)
    };
    let mut same = Sameness { pair, names: FxHashMap::default() };
    bodies(0).count() == bodies(1).count()
        && bodies(0).all(|body| same.bodies(body))
        && facts(streams(0), |task| pair.in_variant[task]) == facts(streams(1), Some)
}

struct Sameness<'a> {
    pair: &'a Pair<'a>,
    /// What each thing of one design has been taken for in the other.
    names: FxHashMap<(Sort, bool, usize), usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sort {
    Thread,
    Core,
    Clock,
    Partition,
    Data,
}

fn all_pairs<T>(old: &[T], new: &[T], mut same: impl FnMut(&T, &T) -> bool) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| same(old, new))
}

fn value<T>(stated: Option<Stated<T>>) -> Option<T> {
    stated.map(|stated| stated.value)
}

impl Sameness<'_> {
    /// Takes one thing for another, unless either is taken for something else.
    fn identify(&mut self, sort: Sort, old: usize, new: usize) -> bool {
        *self.names.entry((sort, false, old)).or_insert(new) == new
            && *self.names.entry((sort, true, new)).or_insert(old) == old
    }

    fn bodies(&mut self, old: &Body) -> bool {
        let pair = self.pair;
        let Some(new) = pair.in_variant[old.first()]
            .map(|task| &pair.variant.bodies[pair.variant.tasks[task].body])
        else {
            return false;
        };
        let is_main = |design: &Design, body: &Body| {
            design.threads[body.thread].bodies[0] == design.tasks[body.first()].body
        };
        old.task_ids().map(|task| pair.in_variant[task]).eq(new.task_ids().map(Some))
            && is_main(pair.base, old) == is_main(pair.variant, new)
            && self.threads(old.thread, new.thread)
            && old
                .task_ids()
                .zip(new.task_ids())
                .all(|(old, new)| self.tasks(&pair.base.tasks[old], &pair.variant.tasks[new]))
            && all_pairs(&old.sections, &new.sections, |old, new| {
                [old.first, old.last].map(|task| pair.in_variant[task])
                    == [new.first, new.last].map(Some)
                    && all_pairs(&old.held, &new.held, |&old, &new| match (old, new) {
                        (Held::Lock(old), Held::Lock(new)) => self.data(old, new),
                        (Held::Server(old), Held::Server(new)) => self.threads(old, new),
                        _ => false,
                    })
            })
    }

    fn tasks(&mut self, old: &Task, new: &Task) -> bool {
        value(old.execution_time) == value(new.execution_time)
            && all_pairs(old.server.as_slice(), new.server.as_slice(), |&old, &new| {
                self.threads(old, new)
            })
            && all_pairs(&old.accesses, &new.accesses, |old, new| {
                old.may_write == new.may_write && self.data(old.data, new.data)
            })
    }

    fn data(&mut self, old: DataId, new: DataId) -> bool {
        self.pair.base.data[old].lock == self.pair.variant.data[new].lock
            && self.identify(Sort::Data, old.index(), new.index())
    }

    fn threads(&mut self, old_id: ThreadId, new_id: ThreadId) -> bool {
        let Pair { base, variant, .. } = *self.pair;
        let (old, new) = (&base.threads[old_id], &variant.threads[new_id]);
        let facts = |thread: &Thread| {
            let times =
                [thread.period, thread.offset, thread.deadline, thread.execution_time].map(value);
            (
                thread.protocol,
                times,
                value(thread.priority),
                value(thread.scheduler.policy),
                thread.scheduler.non_preemptive,
            )
        };
        facts(old) == facts(new)
            && self.identify(Sort::Thread, old_id.index(), new_id.index())
            && all_pairs(&old.cores, &new.cores, |&old, &new| {
                self.identify(Sort::Core, old.index(), new.index())
                    && self.identify(
                        Sort::Clock,
                        base.cores[old].clock.index(),
                        variant.cores[new].clock.index(),
                    )
            })
            && all_pairs(old.partition.as_slice(), new.partition.as_slice(), |&old, &new| {
                let (a, b) = (&base.partitions[old], &variant.partitions[new]);
                (&a.windows, a.cycle) == (&b.windows, b.cycle)
                    && self.identify(Sort::Partition, old.index(), new.index())
            })
    }
}

/// All that tells one stream's behaviour from another's.
#[derive(PartialEq, Eq, Hash)]
struct StreamFacts<'a> {
    /// The variant's producer and consumers.
    tasks: SmallVec<[Option<TaskId>; 2]>,
    ports: [&'a str; 2],
    manner: (StreamKind, Delivery, Departure),
    also_immediate: bool,
    triggers: bool,
    remote: bool,
    delay: Option<Time>,
}

fn facts<'a>(
    streams: impl Iterator<Item = &'a Stream>,
    in_variant: impl Fn(TaskId) -> Option<TaskId>,
) -> FxHashMap<StreamFacts<'a>, usize> {
    let mut counts = FxHashMap::default();
    for stream in streams {
        let facts = StreamFacts {
            tasks: [stream.producer]
                .iter()
                .chain(&stream.consumers)
                .map(|&task| in_variant(task))
                .collect(),
            ports: [&stream.source.name, &stream.destination.name],
            manner: (stream.kind, stream.delivery, stream.departure),
            also_immediate: stream.also_immediate,
            triggers: stream.triggers,
            remote: stream.remote,
            delay: value(stream.delay),
        };
        *counts.entry(facts).or_default() += 1;
    }
    counts
}
