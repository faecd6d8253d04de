//! Shared data, its locks, and who reaches it.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::builder::{Builder, Part};
use crate::design::{Access, Data, DataId, Lock, codes};
use crate::diagnostic::Diagnostic;
use crate::instance::{ComponentId, End, FeatureId, Property};
use crate::syntax::ast::{Category, Direction, FeatureKind};

const NO_LOCK: [&str; 4] = ["none_specified", "nonespecified", "none", "read_only"];
/// The locks of OSATE and Ocarina that are no ceiling locks.
const PLAIN_LOCKS: [&str; 6] = [
    "interrupt_masking",
    "maximum_priority",
    "priority_inheritance",
    "spin_lock",
    "semaphore",
    "protected_access",
];

/// The spellings of the ceiling protocol that lack the word.
const CEILING: [&str; 4] = ["pcp", "ipcp", "icpp", "ocpp"];

/// Adds an access to a sorted list with one entry for each data component, and says whether it is new.
pub(super) fn merge(accesses: &mut Vec<Access>, access: Access) -> bool {
    let position = accesses.binary_search_by_key(&access.data, |known| known.data);
    match position {
        Err(gap) => accesses.insert(gap, access),
        Ok(known) if access.may_write && !accesses[known].may_write => accesses[known] = access,
        Ok(_) => {}
    }
    position.is_err()
}

impl Builder<'_> {
    /// The data that a thread or a call reaches and does not hand on to its calls.
    pub fn kept_accesses(&mut self, holder: ComponentId) -> Vec<Access> {
        let instance = self.instance;
        let mut kept = Vec::new();
        let mut handed_on = Vec::new();
        for feature in self.leaf_features(holder) {
            let declared = &instance.features[feature];
            if declared.kind != FeatureKind::Access(Category::Data) {
                continue;
            }
            let provides = declared.direction == Some(Direction::Provides);
            let mut ways: SmallVec<[_; 1]> = (instance.accessed(feature).into_iter())
                .filter(|way| way.segments.iter().all(|&link| self.is_active(link)))
                .filter(|way| self.is_active(way.provider))
                .map(|way| (way.provider, way.through))
                .collect();
            if provides && ways.is_empty() {
                ways = smallvec![(End::Feature(feature), SmallVec::new())];
            }
            for (provider, through) in ways {
                let data = self.data_at(provider);
                // The calls of a provider name its own data themselves.
                let has_calls = !instance.components[holder].sequences.is_empty();
                if self.hands_on(feature)
                    || provides && has_calls && provider != End::Feature(feature)
                {
                    handed_on.push(data);
                    continue;
                }
                let outwards = through.iter().map(|&it| it.into()).chain([provider.into()]);
                let may_write = self.may_write([feature.into()].into_iter().chain(outwards));
                kept.push(Access { data, may_write, span: declared.span });
            }
        }
        if let Some(object) = self.object_of(holder) {
            let data = self.data_at(End::Component(object));
            if !handed_on.contains(&data) && !kept.iter().any(|access| access.data == data) {
                kept.push(Access { data, may_write: true, span: instance.span(holder) });
            }
        }
        kept
    }

    fn hands_on(&self, feature: FeatureId) -> bool {
        self.instance.handed_on(feature).any(|(end, link)| {
            self.category(self.instance.component_of(end)) == Category::Subprogram
                && self.is_active(link)
        })
    }

    /// The data component whose subprogram a call runs.
    fn object_of(&self, call: ComponentId) -> Option<ComponentId> {
        let provider = self.instance.components[call].call.as_ref()?.provider?;
        let mut outwards = self.instance.ancestors(self.instance.component_of(provider));
        outwards.find(|&at| self.category(at) == Category::Data)
    }

    /// The right that is written nearest to the user decides.
    fn may_write(&self, mut way: impl Iterator<Item = Part>) -> bool {
        let rights = [Property::AccessRight, Property::RequiredAccess, Property::ProvidedAccess];
        way.find_map(|part| rights.into_iter().find_map(|right| self.written(part, right)))
            .is_none_or(|right| !right.value.as_literal().is_some_and(|it| it.is("read_only")))
    }

    /// A data component, or a feature that stands for one that the model does not show.
    pub fn data_at(&mut self, end: End) -> DataId {
        if let Some(&data) = self.data.get(&end) {
            return data;
        }
        let data = Data {
            element: self.element(end),
            lock: self.lock(end.into()),
            race_tolerant: self.mark(end, Property::RaceTolerant),
        };
        *self.data.entry(end).or_insert(self.design.data.push(data))
    }

    fn lock(&mut self, data: Part) -> Option<Lock> {
        let protocol = self.stated(data, Property::ConcurrencyControlProtocol)?;
        let protocol = protocol.value.as_literal()?.as_str().to_ascii_lowercase();
        if NO_LOCK.contains(&protocol.as_str()) {
            return None;
        }
        let ceiling = protocol.contains("ceiling") || CEILING.contains(&protocol.as_str());
        if !ceiling && !PLAIN_LOCKS.contains(&protocol.as_str()) {
            self.notes.assume("An unknown Concurrency_Control_Protocol is a lock", data);
        }
        let mut capacity = 1;
        if let Some((value, annotation)) = self.annotated(data, Property::Capacity) {
            capacity = value.as_integer()?;
            if capacity < 1 {
                let message = format!("a Chaotic::Capacity of {capacity} admits no holder");
                let span = self.design.annotations[annotation].span;
                let error = Diagnostic::error(codes::UNUSABLE_VALUE, span, message);
                self.diagnostics.push(error.with_help("write 1 or more"));
            }
        }
        Some(Lock { capacity: u32::try_from(capacity.max(1)).unwrap_or(u32::MAX), ceiling })
    }

    /// Whoever reaches a data component also reaches those inside it that others name.
    pub fn spread_accesses_to_parts(&mut self) {
        let mut parts: FxHashMap<DataId, Vec<DataId>> = FxHashMap::default();
        for (&end, &part) in self.data.iter().sorted_unstable_by_key(|&(_, &data)| data) {
            let outwards = self.instance.ancestors(self.instance.component_of(end));
            for &whole in outwards.filter_map(|at| self.data.get(&End::Component(at))) {
                if whole != part {
                    parts.entry(whole).or_default().push(part);
                }
            }
        }
        if parts.is_empty() {
            return;
        }
        for task in &mut self.design.tasks {
            for whole in task.accesses.clone() {
                for &data in parts.get(&whole.data).into_iter().flatten() {
                    merge(&mut task.accesses, Access { data, ..whole });
                }
            }
        }
    }
}
