//! The state of one lowering, and the look-ups that every step needs.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::hardware::Platform;
use super::notes::Notes;
use super::tasks::RemoteCall;
use crate::design::{
    AnnotationId, BodyId, DataId, Design, Element, Stated, StreamId, TaskId, ThreadId, Time,
};
use crate::diagnostic::Diagnostic;
pub(super) use crate::instance::Element as Part;
use crate::instance::{
    ComponentId, ConnectionId, End, FeatureId, Found, Instance, ModeSelection, Origin, Property,
    SequenceId,
};
use crate::names::codes::MODEL_TOO_LARGE;
use crate::source::Span;
use crate::syntax::ast::Category;

/// How many cores, hops and `OrderIrrelevant` partners all threads and streams may have together.
/// One list can hold for a whole array, so the size of the instance does not bound this.
const MAX_LISTED: usize = 4_000_000;

/// A design under construction, with the ways from the instance's ids to its own.
pub(super) struct Builder<'a> {
    pub instance: &'a Instance,
    pub modes: ModeSelection,
    /// The call sequence of each thread or call that has alternatives.
    pub chosen: FxHashMap<ComponentId, SequenceId>,
    pub design: Design,
    pub diagnostics: Vec<Diagnostic>,
    pub notes: Notes,
    pub platform: Platform,
    pub components: IndexVec<ThreadId, ComponentId>,
    pub threads: IndexVec<ComponentId, Option<ThreadId>>,
    /// The tasks of each call that runs.
    pub calls: IndexVec<ComponentId, Option<Range<TaskId>>>,
    pub remote_calls: Vec<RemoteCall>,
    /// The body that an arrival at a port dispatches.
    pub dispatched: FxHashMap<FeatureId, BodyId>,
    /// Whether any connection, in any mode, starts or ends at a feature that is no access.
    pub connected: IndexVec<FeatureId, bool>,
    pub data: FxHashMap<End, DataId>,
    /// The port streams that run through each connection between threads.
    pub streams: FxHashMap<ConnectionId, SmallVec<[StreamId; 1]>>,
    pub annotations: FxHashMap<(Part, Property), AnnotationId>,
    listed: usize,
}

impl<'a> Builder<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        let root = &instance.components[Instance::ROOT];
        let path = root.classifier.as_ref().map(ToString::to_string).unwrap_or_default();
        Self {
            instance,
            modes: instance.initial_modes(),
            chosen: FxHashMap::default(),
            design: Design { root: Element { path, span: root.span }, ..Design::default() },
            diagnostics: Vec::new(),
            notes: Notes::default(),
            platform: Platform::default(),
            components: IndexVec::new(),
            threads: index_vec![None; instance.components.len()],
            calls: index_vec![None; instance.components.len()],
            remote_calls: Vec::new(),
            dispatched: FxHashMap::default(),
            connected: super::threads::connected_features(instance),
            data: FxHashMap::default(),
            streams: FxHashMap::default(),
            annotations: FxHashMap::default(),
            listed: 0,
        }
    }

    pub fn finish(mut self) -> (Design, Vec<Diagnostic>) {
        self.note_what_is_only_read();
        (self.design.assumptions, self.design.not_analysed) = self.notes.sentences(self.instance);
        self.diagnostics.sort();
        self.diagnostics.dedup_by(|a, b| (a.span, a.code) == (b.span, b.code));
        (self.design, self.diagnostics)
    }

    /// Counts the items of a list that one thread or stream has, towards [`MAX_LISTED`].
    pub fn count_listed(&mut self, count: usize, span: Span) {
        let had_room = self.has_room();
        self.listed += count;
        if had_room && !self.has_room() {
            let message = format!(
                "here the design grows past {MAX_LISTED} cores of threads, hops of streams and OrderIrrelevant partners"
            );
            let error = Diagnostic::error(MODEL_TOO_LARGE, span, message);
            self.diagnostics
                .push(error.with_help("look for a long list that holds for a large array"));
        }
    }

    pub fn has_room(&self) -> bool {
        self.listed <= MAX_LISTED
    }

    pub fn is_active(&self, part: impl Into<Part>) -> bool {
        self.instance.is_active(part, &self.modes)
    }

    pub fn category(&self, component: ComponentId) -> Category {
        self.instance.components[component].category
    }

    pub fn element(&self, part: impl Into<Part>) -> Element {
        let part = part.into();
        Element { path: self.instance.path(part), span: self.instance.span(part) }
    }

    /// The thread that a part is or lies in.
    pub fn thread_at(&self, part: impl Into<Part>) -> Option<ThreadId> {
        self.instance.ancestors(self.instance.component_of(part)).find_map(|at| self.threads[at])
    }

    /// A value that the model gives, itself or by inheritance.
    pub fn stated(&self, part: impl Into<Part>, property: Property) -> Option<Found> {
        stated(self.instance, &self.modes, part.into(), property)
    }

    /// A value that is given for the part itself or its classifier.
    pub fn written(&self, part: impl Into<Part>, property: Property) -> Option<Found> {
        self.stated(part, property).filter(|found| found.origin.is_written())
    }

    /// A value that is given for a feature, else for the nearest group that it lies in.
    pub fn written_on_feature(&self, feature: FeatureId, property: Property) -> Option<Found> {
        self.instance.with_groups(feature).find_map(|at| self.written(at, property))
    }

    pub fn time(&self, part: impl Into<Part>, property: Property) -> Option<Stated<Time>> {
        let found = self.stated(part, property)?;
        Some(Stated { value: Time(found.value.as_time()?), span: found.span })
    }

    pub fn duration(&self, part: impl Into<Part>, property: Property) -> Option<Duration> {
        Duration::of(&self.stated(part, property)?)
    }

    /// The features of a component, with each group replaced by its members.
    pub fn leaf_features(&self, component: ComponentId) -> SmallVec<[FeatureId; 8]> {
        let mut leaves = SmallVec::new();
        let mut waiting: SmallVec<[FeatureId; 8]> =
            self.instance.components[component].features.iter().rev().copied().collect();
        while let Some(feature) = waiting.pop() {
            match &self.instance.features[feature].members[..] {
                [] => leaves.push(feature),
                members => waiting.extend(members.iter().rev().copied()),
            }
        }
        leaves
    }
}

pub(super) fn stated(
    instance: &Instance,
    modes: &ModeSelection,
    part: Part,
    property: Property,
) -> Option<Found> {
    if !instance.mentions(property) {
        return None;
    }
    instance.property(part, property, modes).filter(|found| found.origin != Origin::Default)
}

/// The upper end of a range of time. Its span is that of one association that adds to it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Duration {
    pub most: Stated<Time>,
}

impl Duration {
    pub fn of(found: &Found) -> Option<Self> {
        Some(Self::new(found.value.as_time_range()?, found))
    }

    pub fn new((_, most): (u64, u64), found: &Found) -> Self {
        Self { most: Stated { value: Time(most), span: found.span } }
    }

    /// One after the other.
    pub fn then(mut self, other: Self) -> Self {
        if other.most.value > self.most.value {
            self.most.span = other.most.span;
        }
        self.most.value.0 = self.most.value.0.saturating_add(other.most.value.0);
        self
    }

    /// One or the other.
    pub fn or(self, other: Self) -> Self {
        if other.most.value > self.most.value { other } else { self }
    }

    /// The longest of several alternatives, if there are any and each is known.
    pub fn of_any(alternatives: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        alternatives.into_iter().reduce(|a, b| Some(a?.or(b?))).flatten()
    }
}
