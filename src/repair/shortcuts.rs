//! Shows the need for many annotations with a few comparisons.
//!
//! Removing a group shows findings, but not which member holds each off. So each shortcut takes only
//! findings that, by the structure of the design, depend on one member alone. What none of them
//! settles needs a trial of its own.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::effect::new_findings;
use super::need::{Guarantee, Need, Removals, Subject};
use crate::analysis::VARIANT;
use crate::analysis::{Finding, KeptPair, Kind, Remedy};
use crate::design::{CoreId, Delivery, Design, Protocol, Stream, StreamKind, TaskId};
use crate::instance::{Element, Property};

/// A property with the path of its element.
type Named = (&'static str, String);

struct Shortcuts<'a> {
    removals: &'a Removals<'a>,
    pair: &'a KeptPair,
    subjects: &'a [Subject],
    /// The subjects behind which no other value of their property hides.
    alone: FxHashMap<Named, usize>,
}

/// Findings, each with a subject that it shows to be needed if it appears.
type Witnesses = Vec<((Kind, Vec<String>), usize)>;

impl Removals<'_> {
    /// What is known about each subject without a trial of its own.
    pub fn shortcuts(&self, pair: &KeptPair, subjects: &[Subject]) -> Vec<Option<Need>> {
        let alone = self.alone(pair, subjects);
        let all = Shortcuts { removals: self, pair, subjects, alone };
        let (waits, faults) = rayon::join(
            || [all.witnessed(all.fresh_inputs()), all.witnessed(all.joined_triggers())].concat(),
            || all.lossless(),
        );
        let mut needs = vec![None; subjects.len()];
        for (subject, guarantee) in [waits, faults, all.sole_waivers()].concat() {
            if let Need::Needed(all) = needs[subject].get_or_insert(Need::Needed(Vec::new())) {
                all.push(guarantee);
            }
        }
        needs
    }

    fn alone(&self, pair: &KeptPair, subjects: &[Subject]) -> FxHashMap<Named, usize> {
        let variant = self.models[VARIANT];
        let chaotic = variant.associations().iter().filter(|it| it.property.is_chaotic());
        let counts = chaotic.map(|it| (it.property, it.holder)).counts();
        let mut crowded = FxHashSet::default();
        let mut on_links = FxHashMap::<String, Vec<_>>::default();
        let mut untraced = FxHashSet::default();
        for (&own @ (property, holder), &count) in &counts {
            let outer = std::iter::successors(variant.parent(holder), |&at| variant.parent(at));
            let outer = outer.map(|it| (property, it)).filter(|it| counts.contains_key(it));
            crowded.extend(outer.flat_map(|it| [it, own]).chain((count > 1).then_some(own)));
            match holder {
                Element::Link(_) => on_links.entry(variant.path(holder)).or_default().push(own),
                Element::Flow(_) => _ = untraced.insert(property),
                _ => {}
            }
        }
        // A nameless connection cannot be told from the others of its component.
        let nameless = counts.keys().filter(|it| matches!(it.1, Element::Link(_)));
        untraced.extend(nameless.filter(|it| variant.name(it.1).is("")).map(|it| it.0));
        for stream in &pair.variant.streams {
            let written = stream.segments.iter().filter_map(|it| on_links.get(&it.path)).flatten();
            let is_hop = ends(stream).iter().any(|&task| pair.in_base[task].is_none());
            let has_peer = |own: &&(Property, Element)| {
                is_hop || written.clone().any(|other| other.0 == own.0 && other.1 != own.1)
            };
            crowded.extend(written.clone().filter(has_peer));
        }
        let own = subjects.iter().map(|it| self.only_in_variant(it)).enumerate();
        own.filter_map(|(at, it)| Some((at, it?)))
            .filter(|(_, it)| !crowded.contains(&(it.property, it.holder)))
            .filter(|(_, it)| {
                !matches!(it.holder, Element::Link(_)) || !untraced.contains(&it.property)
            })
            .map(|(at, it)| ((it.property.name(), variant.path(it.holder)), at))
            .collect()
    }
}

impl Shortcuts<'_> {
    /// A tolerance that alone waives something leaves that finding behind.
    fn sole_waivers(&self) -> Vec<(usize, Guarantee)> {
        let comparison = self.removals.comparison;
        // An order that is owed again may be left out in favour of one that is reported already.
        let has_reorders = comparison.findings.iter().any(|it| it.kind == Kind::Reorder);
        let waived = comparison.waived.iter().filter(|_| self.pair.modes.is_empty());
        waived
            .filter(|it| !(has_reorders && it.kind == Kind::Reorder))
            .filter_map(|it| {
                let [by] = &it.by[..] else { return None };
                let subject = *self.alone.get(&(by.property, by.path.clone()))?;
                let own = self.removals.only_in_variant(&self.subjects[subject])?;
                // One of these may stand in for another that names the same thing.
                let is_plain =
                    !matches!(own.property, Property::FailsSeparately | Property::Removed);
                let (kind, tasks, message) = (it.kind, it.tasks.clone(), it.message.clone());
                (is_plain && own.span == by.span)
                    .then_some((subject, Guarantee { kind, tasks, message }))
            })
            .collect()
    }

    /// The faults of a counterexample stay possible when all other hardware is `Lossless` again.
    fn lossless(&self) -> Vec<(usize, Guarantee)> {
        if !self.pair.modes.is_empty()
            || self.pair.variant.streams.iter().any(|it| it.routes.len() > 1)
        {
            return Vec::new();
        }
        let claims = self.alone.iter().filter(|it| it.0.0 == Property::Lossless.name());
        self.remove(claims.map(|it| *it.1), &|finding| {
            let hardware = finding.remedies.iter().find_map(|remedy| match remedy {
                Remedy::Strengthen(all) if let [only] = &all[..] => Some(only),
                _ => None,
            });
            let hardware = hardware.filter(|it| it.property == Property::Lossless.name());
            let subject = hardware.and_then(|it| self.alone.get(&(it.property, it.path.clone())));
            subject.into_iter().copied().collect()
        })
    }

    /// A thread without triggers can read as soon as it is released, whatever else it waits for. Only the
    /// schedule of a shared clock can put that after the message.
    fn fresh_inputs(&self) -> Witnesses {
        let design = &self.pair.variant;
        let is_timed = !design.partitions.is_empty()
            || design.threads.iter().any(|it| it.offset.is_some_and(|offset| offset.value.0 > 0));
        let mut threads = design.threads.iter().chain(&self.pair.base.threads);
        let has_periods = threads.any(|it| it.period.is_some());
        let receiver = |stream: &Stream| design.threads_of(stream).1;
        let waits = design.streams.iter().filter(|it| it.is_blocking()).map(receiver).counts();
        let streams = self.in_order().filter(|(stream, _)| {
            let [from, to] = ends(stream).map(|task| &design.threads[design.executor_of(task)]);
            let clock = |core: CoreId| design.cores[core].clock;
            let mut cores = from.cores.iter().cartesian_product(&to.cores);
            let may_wait = match (from.priority, to.priority) {
                (Some(sender), Some(receiver)) => sender.value > receiver.value,
                _ => to.scheduler.policy.is_some(),
            };
            let is_free = match to.protocol {
                Protocol::EventDriven | Protocol::Hybrid => false,
                // Among periods, a thread that has none is released by what it waits for.
                _ => to.period.is_some() || !has_periods || waits[&receiver(stream)] == 1,
            };
            (is_free || to.protocol == Protocol::Periodic)
                && cores.all(|(&a, &b)| !(a == b && may_wait || clock(a) == clock(b) && is_timed))
        });
        // Of two streams between the same tasks, a finding does not say which is late.
        let pairs = design.streams.iter().map(ends).counts();
        streams
            .filter(|(stream, _)| pairs[&ends(stream)] == 1)
            .filter_map(|(stream, subject)| {
                let [from, to] = ends(stream).map(|task| self.path(task));
                Some(((Kind::Stale, vec![from?, to?]), subject))
            })
            .collect()
    }

    /// A trigger that leaves a join adds a dispatch, whatever happens upstream.
    fn joined_triggers(&self) -> Witnesses {
        let design = &self.pair.variant;
        let body = |stream: &Stream| design.tasks[stream.consumers[0]].body;
        let triggers =
            design.streams.iter().filter(|it| it.triggers).into_group_map_by(|it| body(it));
        let comparison = self.removals.comparison;
        let keeps_rates = comparison.findings.iter().all(|it| it.kind != Kind::Rate)
            && comparison.waived.iter().all(|it| it.kind != Kind::Rate)
            && [&self.pair.base, design].into_iter().all(has_one_rate);
        let joins: FxHashSet<_> = triggers
            .iter()
            .filter(|(_, all)| {
                keeps_rates && all.len() > 1 && all.iter().all(|it| it.is_blocking())
            })
            .map(|it| *it.0)
            .collect();
        self.in_order()
            .filter(|(stream, _)| stream.triggers && joins.contains(&body(stream)))
            .filter_map(|(it, subject)| {
                Some(((Kind::Rate, vec![self.path(it.consumers[0])?]), subject))
            })
            .collect()
    }

    /// The streams whose `InOrder` is a subject and makes no other stream wait.
    fn in_order(&self) -> impl Iterator<Item = (&Stream, usize)> {
        let design = &self.pair.variant;
        let uses = design.streams.iter().filter_map(|it| it.in_order).counts();
        let waiting = design.streams.iter().filter(|it| it.kind == StreamKind::Port);
        waiting.filter(|it| it.delivery == Delivery::InOrder && !it.also_immediate).filter_map(
            move |stream| {
                let by = &design.annotations[stream.in_order.filter(|mark| uses[mark] == 1)?];
                Some((stream, *self.alone.get(&(by.property, by.path.clone()))?))
            },
        )
    }

    fn witnessed(&self, witnesses: Witnesses) -> Vec<(usize, Guarantee)> {
        let witnesses = witnesses.into_iter().into_group_map();
        let subjects = witnesses.values().flatten().copied();
        let shown = |it: &Finding| {
            let is_here = self.pair.modes.is_empty() || it.modes.contains(&self.pair.modes);
            witnesses.get(&(it.kind, it.tasks.clone())).filter(|_| is_here).cloned()
        };
        self.remove(subjects, &|finding| shown(finding).unwrap_or_default())
    }

    /// Removes some subjects together, and hands each new finding to those that it is about.
    fn remove(
        &self,
        subjects: impl Iterator<Item = usize>,
        about: &dyn Fn(&Finding) -> Vec<usize>,
    ) -> Vec<(usize, Guarantee)> {
        let subjects = subjects.map(|at| &self.subjects[at]).collect_vec();
        let after = (!subjects.is_empty()).then(|| self.removals.without(&subjects)).flatten();
        let added = after.iter().flat_map(|after| new_findings(self.removals.comparison, after));
        added
            .flat_map(|it| about(it).into_iter().map(move |subject| (subject, it.into())))
            .collect()
    }

    /// The path in the base of a task of the variant.
    fn path(&self, task: TaskId) -> Option<String> {
        Some(self.pair.base.tasks[self.pair.in_base[task]?].element.path.clone())
    }
}

fn ends(stream: &Stream) -> [TaskId; 2] {
    [stream.producer, stream.consumers[0]]
}

fn has_one_rate(design: &Design) -> bool {
    let periods = design.threads.iter().filter_map(|it| it.period).map(|it| it.value);
    let is_driven = |protocol| matches!(protocol, Protocol::Periodic | Protocol::EventDriven);
    periods.dedup().count() <= 1 && design.threads.iter().all(|it| is_driven(it.protocol))
}
