//! Builds an instance, in this order:
//!
//! 1. components, features and modes, with an empty component for each call;
//! 2. the links between them, as wires;
//! 3. each call in turn, whose callee may lie at the end of those wires, by steps 1 and 2;
//! 4. property values;
//! 5. end-to-end connections, then flows.
//!
//! Nothing recurses along the hierarchy. After an error, building goes on to find further ones.

mod arrays;
mod associate;
mod callees;
mod calls;
mod components;
mod compound;
mod connections;
mod early;
mod ends;
mod evaluate;
mod features;
mod flows;
mod forecast;
mod frames;
mod groups;
mod legality;
mod links;
mod modes;
mod numbers;
mod owners;
mod paths;
mod references;
mod report;
mod values;
mod vocabulary;

use std::sync::Arc;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use self::arrays::{Pairing, Tuple};
use self::frames::{Frame, FrameId, Slot, Target};
pub(super) use self::report::Report;
pub(super) use self::vocabulary::Vocabulary;
use super::lookup::Associations;
use super::{ComponentId, Element, FeatureId, Instance, LinkId, ModeId};
use crate::diagnostic::Diagnostic;
use crate::names::{ClassifierId, Namespace};
use crate::source::Span;
use crate::syntax::ast::{List, Name};

pub(super) struct Builder<'n, 'a> {
    names: &'n Namespace<'a>,
    vocabulary: &'n Vocabulary<'a>,
    report: &'n mut Report,
    instance: Instance,
    frames: IndexVec<FrameId, Frame<'n, 'a>>,
    slots: Vec<Slot>,
    component_frames: IndexVec<ComponentId, FrameId>,
    group_frames: FxHashMap<FeatureId, FrameId>,
    /// The sizes of the array that an element belongs to.
    sizes: FxHashMap<Element, Tuple>,
    /// Why the classifier of an element is not known in full.
    missing: FxHashMap<Element, Diagnostic>,
    /// The modes that a required mode follows, by its frame and member.
    followed: FxHashMap<(FrameId, usize), List<ModeId>>,
    /// The values of the properties that decide the structure, which are needed before the rest.
    early: Associations,
    /// Those of them that apply to something in a call that is not unfolded yet.
    waiting: FxHashMap<ComponentId, Vec<early::Waiting<'a>>>,
    /// How the links between arrays pair their elements.
    pairings: FxHashMap<LinkId, Pairing>,
    /// Joins that wait for a group without a type to get its members.
    open_joins: Vec<groups::Join>,
    /// Where a property is constant on an element, by the property's set and name.
    constants: FxHashMap<(Element, Option<&'a Name>, &'a Name), Span>,
    unread: FxHashMap<(super::UnreadKind, Option<&'a Name>, Option<&'a Name>), Span>,
    /// The components that have one of some classifiers, for `in binding`.
    bindings: FxHashMap<Vec<ClassifierId>, Arc<[ComponentId]>>,
    value_parts: usize,
    /// The length of the path of each component, and the sum of those.
    path_lengths: (IndexVec<ComponentId, usize>, usize),
    /// A limit was passed, so nothing more is built or reported.
    stopped: bool,
}

impl<'n, 'a> Builder<'n, 'a> {
    pub fn new(
        names: &'n Namespace<'a>,
        vocabulary: &'n Vocabulary<'a>,
        report: &'n mut Report,
    ) -> Self {
        report.muted = false;
        Self {
            names,
            vocabulary,
            report,
            instance: Instance::default(),
            frames: IndexVec::new(),
            slots: Vec::new(),
            component_frames: IndexVec::new(),
            group_frames: FxHashMap::default(),
            sizes: FxHashMap::default(),
            missing: FxHashMap::default(),
            followed: FxHashMap::default(),
            early: Associations::default(),
            waiting: FxHashMap::default(),
            pairings: FxHashMap::default(),
            open_joins: Vec::new(),
            constants: FxHashMap::default(),
            unread: FxHashMap::default(),
            bindings: FxHashMap::default(),
            value_parts: 0,
            path_lengths: Default::default(),
            stopped: false,
        }
    }

    /// The instance of any classifier. A feature group type is the only feature of its root.
    pub fn build(mut self, root: ClassifierId) -> Instance {
        self.forecast(root);
        self.add_root(Target::of(root));
        self.wire_from(Instance::ROOT, Instance::ROOT);
        self.expand_calls(Instance::ROOT);
        self.associate_from(Instance::ROOT);
        self.expand_entrypoints();
        self.finish_calls();
        self.finish_values();
        let routes = self.trace_connections();
        self.expand_flows(&routes);
        self.instance
    }

    /// The components from `first` on, parents first.
    fn components_from(
        &self,
        first: ComponentId,
    ) -> impl DoubleEndedIterator<Item = ComponentId> + use<> {
        let end = if self.stopped { 0 } else { self.instance.components.len() };
        (first.index()..end).map(ComponentId::new)
    }
}
