//! The modes and alternative call sequences that can change a design.

use std::collections::BTreeMap;
use std::mem;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::Builder;
use super::notes::is_only_read;
use crate::design::{Body, Element, TaskId};
use crate::diagnostic::Diagnostic;
use crate::instance::{ComponentId, InModes, Instance, SequenceId};
use crate::names::codes::MODEL_TOO_LARGE;
use crate::syntax::ast::{Category, ConnectionKind};

/// How many combinations the modes around and within one thread may have.
const MAX_COMBINATIONS: usize = 4096;

/// A component with modes, or a thread or call with call sequences that nothing chooses between.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Modal {
    /// A component with both modes and such sequences is listed twice under one path.
    pub element: Element,
    /// The modes or sequences, spelt as declared; never empty.
    pub modes: Vec<String>,
    /// Whether `modes` names call sequences.
    pub sequences: bool,
}

/// A [`Modal`] in the terms of the instance.
#[derive(Debug)]
pub(super) struct Switch {
    owner: ComponentId,
    /// The alternatives; empty if it switches between the owner's modes.
    sequences: Vec<SequenceId>,
}

impl Switch {
    pub fn describe(&self, instance: &Instance) -> Modal {
        let owner = &instance.components[self.owner];
        let sequences = !self.sequences.is_empty();
        let modes = if sequences {
            let name = |(position, &id): (usize, &SequenceId)| match instance.name(id).as_str() {
                "" => format!("#{}", position + 1),
                name => name.to_owned(),
            };
            self.sequences.iter().enumerate().map(name).collect()
        } else {
            owner.modes.iter().map(|&mode| instance.modes[mode].name.to_string()).collect()
        };
        let element = Element { path: instance.path(self.owner), span: owner.span };
        Modal { element, modes, sequences }
    }

    fn len(&self, instance: &Instance) -> usize {
        match self.sequences.len() {
            0 => instance.components[self.owner].modes.len(),
            alternatives => alternatives,
        }
    }
}

pub(super) fn switches(instance: &Instance, threads: &[ComponentId]) -> Vec<Switch> {
    let mut switches = deciding_modes(instance);
    if instance.components.iter().any(|component| component.sequences.len() > 1) {
        let mut builder = Builder::new(instance);
        let mut runs = index_vec![false; instance.components.len()];
        threads.iter().for_each(|&thread| runs[thread] = true);
        for (owner, component) in instance.components.iter_enumerated() {
            runs[owner] |= component.call.is_some() && component.parent.is_some_and(|it| runs[it]);
            if runs[owner] {
                let sequences = builder.alternatives_in_any_mode(owner);
                switches.extend((!sequences.is_empty()).then_some(Switch { owner, sequences }));
            }
        }
    }
    switches.sort_by_key(|switch| switch.owner);
    switches
}

/// The components in only some of whose modes something exists that the design stands for.
fn deciding_modes(instance: &Instance) -> Vec<Switch> {
    if instance.modes.is_empty() {
        return Vec::new();
    }
    let components = instance.components.iter().filter(|it| it.category != Category::Memory);
    let is_plug = |kind| kind == ConnectionKind::Access(Some(Category::Bus));
    let associations = instance.associations().iter().filter(|it| !is_only_read(it.property));
    let conditions = (components.map(|it| &it.in_modes))
        .chain(instance.links.iter().filter(|it| !is_plug(it.kind)).map(|it| &it.in_modes))
        .chain(instance.sequences.iter().map(|it| &it.in_modes))
        .chain(instance.flows.iter().map(|it| &it.in_modes))
        .chain(associations.map(|it| &it.in_modes));
    let decider = |condition: &InModes| {
        let modes = condition.as_ref()?;
        let owner = instance.modes[*modes.first()?].owner;
        (modes.iter().unique().count() < instance.components[owner].modes.len()).then_some(owner)
    };
    let owners = conditions.filter_map(decider).unique();
    owners.map(|owner| Switch { owner, sequences: Vec::new() }).collect()
}

/// Groups switches so that none in a group lies within another. A task depends only on the
/// switches around it, so those of a group can be turned together.
fn levels<'a>(
    instance: &Instance,
    switches: impl Iterator<Item = &'a Switch>,
) -> Vec<Vec<&'a Switch>> {
    let mut levels: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for switch in switches {
        let depth = instance.ancestors(switch.owner).count();
        levels.entry((depth, switch.sequences.is_empty())).or_default().push(switch);
    }
    levels.into_values().collect()
}

impl Builder<'_> {
    pub fn select(&mut self, switch: &Switch, position: usize) {
        if switch.sequences.is_empty() {
            let mode = self.instance.components[switch.owner].modes[position];
            self.modes.select(self.instance, mode);
        } else {
            self.chosen.insert(switch.owner, switch.sequences[position]);
        }
    }

    /// The sequences that have a rival in the initial modes, or when one of those changes.
    fn alternatives_in_any_mode(&mut self, holder: ComponentId) -> Vec<SequenceId> {
        let instance = self.instance;
        if instance.components[holder].sequences.len() < 2 {
            return Vec::new();
        }
        let mut choices = vec![self.alternatives(holder)];
        for modes in instance.ancestors(holder).map(|at| &instance.components[at].modes) {
            for &mode in modes.iter().sorted_by_key(|&&mode| instance.modes[mode].initial) {
                self.modes.select(instance, mode);
                choices.push(self.alternatives(holder));
            }
        }
        choices.into_iter().filter(|it| it.len() > 1).flatten().sorted().dedup().collect()
    }

    /// Gives each thread a body for each combination of modes that shows new tasks.
    pub fn add_tasks_of_all_modes(&mut self, switches: &[Switch]) -> Result<(), Box<Diagnostic>> {
        let instance = self.instance;
        let mut around: FxHashMap<ComponentId, Vec<&Switch>> = FxHashMap::default();
        for switch in switches {
            let thread = self.thread_at(switch.owner);
            around
                .entry(thread.map_or(switch.owner, |it| self.components[it]))
                .or_default()
                .push(switch);
        }
        let (mut tasks, mut bodies) = (IndexVec::<TaskId, _>::new(), IndexVec::new());
        for (thread, component) in self.components.clone().into_iter_enumerated() {
            let deciding = instance.ancestors(component).filter_map(|at| around.get(&at));
            let levels = levels(instance, deciding.flatten().copied());
            let positions = levels
                .iter()
                .map(|level| 0..level.iter().fold(0, |most, it| it.len(instance).max(most)));
            if positions.clone().map(|it| it.len()).fold(1, usize::saturating_mul)
                > MAX_COMBINATIONS
            {
                return Err(too_many_modes(self.element(component)).into());
            }
            let mut seen = FxHashSet::default();
            let mut own = smallvec::SmallVec::new();
            for choice in positions.multi_cartesian_product() {
                for (level, position) in levels.iter().zip(choice) {
                    level.iter().for_each(|it| self.select(it, position % it.len(instance)));
                }
                if !self.is_active(component) {
                    continue;
                }
                self.design.threads[thread].protocol = self.protocol(component);
                self.add_bodies(thread);
                self.design.bodies.clear();
                self.design.threads[thread].bodies.clear();
                let start = tasks.next_idx();
                for mut task in mem::take(&mut self.design.tasks) {
                    if seen.insert((task.element.path.clone(), task.identity.clone())) {
                        task.body = bodies.next_idx();
                        tasks.push(task);
                    }
                }
                if start < tasks.next_idx() {
                    let tasks = start..tasks.next_idx();
                    own.push(bodies.push(Body { thread, tasks, sections: Vec::new() }));
                }
            }
            self.design.threads[thread].bodies = own;
        }
        (self.design.tasks, self.design.bodies) = (tasks, bodies);
        Ok(())
    }
}

fn too_many_modes(Element { path, span }: Element) -> Diagnostic {
    let message = format!(
        "the modes around and within `{path}` have more than {MAX_COMBINATIONS} combinations"
    );
    Diagnostic::error(MODEL_TOO_LARGE, span, message)
        .with_help("compare a part of the design by naming it as the root")
}
