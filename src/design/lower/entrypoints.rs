//! Which code a dispatch or a call runs.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::builder::{Builder, Part};
use crate::instance::{ComponentId, Property, SequenceId, Value};

/// The entrypoints whose code is no part of a dispatch.
const OTHER_ENTRYPOINTS: [Property; 10] = [
    Property::InitializeEntrypoint,
    Property::InitializeEntrypointCallSequence,
    Property::ActivateEntrypoint,
    Property::ActivateEntrypointCallSequence,
    Property::DeactivateEntrypoint,
    Property::DeactivateEntrypointCallSequence,
    Property::RecoverEntrypoint,
    Property::RecoverEntrypointCallSequence,
    Property::FinalizeEntrypoint,
    Property::FinalizeEntrypointCallSequence,
];

/// In the order in which they are tried.
const COMPUTE_ENTRYPOINTS: [Property; 3] = [
    Property::ComputeEntrypointCallSequence,
    Property::ComputeEntrypoint,
    Property::ComputeEntrypointSourceText,
];

pub(super) type Sequences = SmallVec<[SequenceId; 2]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Code {
    Sequence(SequenceId),
    /// The call that stands for a `Compute_Entrypoint` classifier.
    Call(ComponentId),
    /// A function that only the source text has.
    Named(Arc<str>),
}

impl Builder<'_> {
    /// What a thread runs unless a port has an entrypoint, or what a call runs.
    pub fn own_code(&mut self, holder: ComponentId) -> Option<Code> {
        let sequences = self.alternatives(holder);
        let chosen = self.chosen.get(&holder).filter(|chosen| sequences.contains(chosen));
        if chosen.is_none() && sequences.len() > 1 {
            let topic = "Call sequences that are alternatives only in some combinations of modes";
            sequences[1..].iter().for_each(|&other| self.notes.leave_out(topic, other));
        }
        match chosen.or(sequences.first()) {
            Some(&sequence) => Some(Code::Sequence(sequence)),
            None if self.instance.components[holder].call.is_some() => None,
            None => self.entrypoint(holder.into()),
        }
    }

    /// The compute entrypoint that is written for a thread or one of its features.
    pub fn entrypoint(&self, part: Part) -> Option<Code> {
        COMPUTE_ENTRYPOINTS.into_iter().find_map(|property| {
            let value = self.written(part, property)?.value;
            let holder = self.instance.component_of(part);
            if let Value::Reference(Part::Sequence(id)) = value {
                let runs = self.instance.sequences[id].owner == holder && self.runs(id);
                return runs.then_some(Code::Sequence(id));
            }
            let sequences = self.active_sequences(holder);
            let named = sequences.iter().filter(|&&sequence| self.names(&value, sequence));
            let shortest = named.min_by_key(|&&it| self.instance.sequences[it].calls.len());
            match value {
                _ if let Some(&sequence) = shortest => Some(Code::Sequence(sequence)),
                Value::Classifier(_, call) => call.map(Code::Call),
                Value::String(name) => Some(Code::Named(name)),
                _ => None,
            }
        })
    }

    /// The sequences that may be the compute sequence of a thread or a call in the current modes.
    pub fn alternatives(&self, holder: ComponentId) -> Sequences {
        let mut sequences = self.active_sequences(holder);
        if sequences.is_empty() || self.instance.components[holder].call.is_some() {
            return sequences;
        }
        for found in COMPUTE_ENTRYPOINTS.into_iter().filter_map(|it| self.written(holder, it)) {
            if sequences.iter().any(|&sequence| self.names(&found.value, sequence)) {
                sequences.retain(|sequence| self.names(&found.value, *sequence));
                self.drop_other_entrypoints(holder, &mut sequences, false);
                return sequences;
            }
        }
        if COMPUTE_ENTRYPOINTS.into_iter().any(|property| self.instance.mentions(property)) {
            let features = self.leaf_features(holder).into_iter();
            let taken: FxHashSet<Code> =
                features.filter_map(|it| self.entrypoint(it.into())).collect();
            sequences.retain(|sequence| !taken.contains(&Code::Sequence(*sequence)));
        }
        self.drop_other_entrypoints(holder, &mut sequences, true);
        sequences
    }

    /// Removes the sequences of the initialize, recover and other entrypoints. A sequence that
    /// calls such an entrypoint among other things stays if it is all that the thread has.
    fn drop_other_entrypoints(&self, thread: ComponentId, all: &mut Sequences, may_empty: bool) {
        let values: SmallVec<[Value; 2]> = OTHER_ENTRYPOINTS
            .into_iter()
            .filter_map(|property| Some(self.written(thread, property)?.value))
            .collect();
        let is_named = |sequence| values.iter().any(|value| self.names(value, sequence));
        if !all.iter().all(|&sequence| is_named(sequence)) {
            all.retain(|sequence| !is_named(*sequence));
        } else if may_empty {
            all.retain(|&mut sequence| {
                let calls = &self.instance.sequences[sequence].calls;
                let is_other = |&call| values.iter().any(|value| self.is_call_of(value, call));
                calls.iter().any(is_other) && !calls.iter().all(is_other)
            });
        }
    }

    fn active_sequences(&self, holder: ComponentId) -> Sequences {
        self.instance.components[holder]
            .sequences
            .iter()
            .copied()
            .filter(|&it| self.runs(it))
            .collect()
    }

    fn runs(&self, sequence: SequenceId) -> bool {
        let sequence = &self.instance.sequences[sequence];
        self.modes.admits(&sequence.in_modes) && !sequence.calls.is_empty()
    }

    /// Whether an entrypoint stands for a sequence.
    fn names(&self, entrypoint: &Value, id: SequenceId) -> bool {
        let sequence = &self.instance.sequences[id];
        match entrypoint {
            Value::Reference(part) => *part == Part::Sequence(id),
            Value::String(name) => sequence.name.is(name),
            _ => sequence.calls.iter().any(|&call| self.is_call_of(entrypoint, call)),
        }
    }

    /// A type stands for any of its implementations.
    fn is_call_of(&self, entrypoint: &Value, call: ComponentId) -> bool {
        let Value::Classifier(named, _) = entrypoint else { return false };
        self.instance.components[call].classifier.as_ref().is_some_and(|called| {
            let implementations = named.implementation.as_ref().zip(called.implementation.as_ref());
            (&named.package, &named.type_name) == (&called.package, &called.type_name)
                && implementations.is_none_or(|(named, called)| named == called)
        })
    }
}
