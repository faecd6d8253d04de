//! Which bodies a thread has, and which ports dispatch each.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::builder::{Builder, Part};
use super::entrypoints::Code;
use crate::design::{Protocol, ThreadId};
use crate::instance::{ComponentId, FeatureId, Property, Value};
use crate::syntax::ast::{Category, Direction, FeatureKind, PortKind};

/// One body before it is expanded.
pub(super) struct Entry {
    /// The thread, or the first port with this entrypoint.
    pub holder: Part,
    pub code: Option<Code>,
    /// The ports that dispatch it.
    pub ports: SmallVec<[FeatureId; 2]>,
}

impl Builder<'_> {
    /// The thread's own entry if it can run, then those of its ports.
    pub fn entries(&mut self, thread: ThreadId) -> SmallVec<[Entry; 1]> {
        let (component, protocol) = (self.components[thread], self.design.threads[thread].protocol);
        let code = self.own_code(component);
        let mut entries: SmallVec<[Entry; 1]> =
            smallvec![Entry { holder: component.into(), code, ports: SmallVec::new() }];
        let mut positions: FxHashMap<Code, usize> = FxHashMap::default();
        let listed = self.stated(component, Property::DispatchTrigger);
        if listed.is_some() && !matches!(protocol, Protocol::EventDriven | Protocol::Hybrid) {
            let topic = "Dispatch_Trigger of threads that are not aperiodic, sporadic or hybrid";
            self.notes.leave_out(topic, component);
        }
        let listed =
            listed.map(|it| it.value.items().iter().filter_map(Value::as_reference).collect());
        let features = self.leaf_features(component);
        for &feature in &features {
            let dispatches = !matches!(protocol, Protocol::Periodic | Protocol::Background)
                && self.is_trigger(feature, listed.as_ref());
            match self.entrypoint(feature.into()) {
                None if !dispatches => {}
                Some(_) if !dispatches => {
                    let topic = "Entrypoints of features that do not dispatch their thread";
                    self.notes.leave_out(topic, feature);
                }
                Some(code) if entries[0].code.as_ref() != Some(&code) => {
                    let position = *positions.entry(code.clone()).or_insert(entries.len());
                    if position == entries.len() {
                        let (code, ports) = (Some(code), SmallVec::new());
                        entries.push(Entry { holder: feature.into(), code, ports });
                    }
                    entries[position].ports.push(feature);
                }
                _ => entries[0].ports.push(feature),
            }
        }
        self.note_idle_sequences(component, &positions);
        let own = &entries[0];
        let runs = match (&own.code, protocol) {
            (_, Protocol::Periodic | Protocol::Background | Protocol::Hybrid) => true,
            (None, _) if entries.len() > 1 => own.ports.iter().any(|&port| self.connected[port]),
            (None, _) => !self.only_serves(&features),
            (Some(_), Protocol::EventDriven) => entries.len() == 1 || !own.ports.is_empty(),
            (Some(_), Protocol::Unconstrained) => true,
        };
        if !runs && entries.remove(0).code.is_some() {
            let topic = "The entrypoint of a thread whose triggers all have their own";
            self.notes.leave_out(topic, component);
        }
        entries
    }

    /// `listed` is the thread's `Dispatch_Trigger`, which may name whole groups.
    fn is_trigger(&self, feature: FeatureId, listed: Option<&FxHashSet<Part>>) -> bool {
        let declared = &self.instance.features[feature];
        let by_default = match declared.kind {
            FeatureKind::Port(kind) => kind != PortKind::Data,
            FeatureKind::Abstract => false,
            _ => return false,
        };
        declared.direction != Some(Direction::Out)
            && listed.map_or(by_default, |listed| {
                self.instance.with_groups(feature).any(|at| listed.contains(&at.into()))
            })
    }

    fn only_serves(&self, features: &[FeatureId]) -> bool {
        let is_service = |&feature: &FeatureId| {
            let feature = &self.instance.features[feature];
            let code = [Category::Subprogram, Category::SubprogramGroup].map(FeatureKind::Access);
            feature.direction == Some(Direction::Provides) && code.contains(&feature.kind)
        };
        features.iter().any(is_service) && !features.iter().any(|&feature| self.connected[feature])
    }

    fn note_idle_sequences(&mut self, thread: ComponentId, of_ports: &FxHashMap<Code, usize>) {
        let compute = self.alternatives(thread);
        if !compute.is_empty() && matches!(self.entrypoint(thread.into()), Some(Code::Call(_))) {
            self.notes.leave_out(
                "A Compute_Entrypoint that none of its thread's sequences calls",
                thread,
            );
        }
        for &sequence in &self.instance.components[thread].sequences {
            if !compute.contains(&sequence)
                && !of_ports.contains_key(&Code::Sequence(sequence))
                && self.is_active(sequence)
            {
                self.notes.leave_out("Call sequences other than the compute sequence", sequence);
            }
        }
    }
}
