//! What ties an element to its classifier: the members that became its parts, and its prototypes.

use rustc_hash::FxHashSet;

use super::Builder;
use crate::diagnostic::Diagnostic;
use crate::ids::ids;
use crate::instance::limits::PARTS;
use crate::instance::{
    ComponentId, Element, FeatureId, FlowId, Instance, LinkId, ModeId, SequenceId, UnreadKind,
};
use crate::names::codes::CYCLE;
use crate::names::{ClassifierId, Item, Layout, Member, MemberKind, Problem};
use crate::syntax::ast::{ActualKind, ClassifierRef, PrototypeBinding};

ids!(FrameId);

/// A classifier, as one component or feature group has it.
#[derive(Clone, Copy)]
pub struct Frame<'n, 'a> {
    pub layout: &'n Layout<'a>,
    pub given: Option<Given<'a>>,
    pub element: Element,
    /// Where the slots of the layout's members start.
    first_slot: u32,
}

/// Prototype bindings, and the place where they are written.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    bindings: &'a [PrototypeBinding],
    within: ClassifierId,
    frame: FrameId,
}

/// The elements that one member became. Their ids are consecutive.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    first: u32,
    count: u32,
}

/// What a classifier's name stands for once prototypes are replaced.
#[derive(Clone, Copy, Default)]
pub struct Target<'a> {
    /// Absent for a prototype that nothing binds.
    pub classifier: Option<ClassifierId>,
    pub given: Option<Given<'a>>,
    /// What the prototype is bound to, if it is one.
    pub actual: Option<ActualKind>,
}

impl Target<'_> {
    pub fn of(classifier: ClassifierId) -> Self {
        Self { classifier: Some(classifier), ..Self::default() }
    }
}

impl<'n, 'a> Builder<'n, 'a> {
    pub(super) fn add_frame(&mut self, element: Element, target: Target<'a>) -> FrameId {
        let names = self.names;
        let mut layout = target.classifier.map_or(&names.empty_layout, |id| names.layout(id));
        let first_slot = self.slots.len();
        if !self.fits(PARTS, first_slot + layout.members.len(), self.instance.span(element)) {
            layout = &names.empty_layout;
        }
        self.slots.resize(first_slot + layout.members.len(), Slot::default());
        let given = target.given;
        self.frames.push(Frame { layout, given, element, first_slot: first_slot as u32 })
    }

    /// Takes a classifier into use. What it lacks from absent libraries is noted in `missing`.
    pub(super) fn need(&mut self, element: Element, classifier: ClassifierId) {
        let names = self.names;
        let layout = names.layout(classifier);
        for &ancestor in &layout.lineage {
            if self.report.need(names, ancestor) && self.report.linting {
                self.lint_heading(ancestor);
            }
            let declaration = names.declaration(ancestor);
            for annex in declaration.annexes.iter().filter(|annex| annex.body.is_some()) {
                self.unread
                    .entry((UnreadKind::Annex, None, Some(&annex.name)))
                    .or_insert(annex.span);
            }
            if let Some(transition) = declaration.transitions.first() {
                let key = (UnreadKind::ModeTransition, None, None);
                self.unread.entry(key).or_insert(transition.span);
            }
        }
        layout.problems(names).for_each(|problem| self.note_missing(element, problem));
    }

    /// Reports a fault in the classifier of an element. Whether an absent library matters is left
    /// to the caller, who finds it in `missing`.
    pub(super) fn note_missing(&mut self, element: Element, problem: Problem<'_>) {
        if problem.diagnostic.is_error() {
            self.missing.entry(element).or_insert_with(|| (*problem.diagnostic).clone());
        }
        if !problem.is_absent() {
            self.report.add(problem);
        }
    }

    fn lint_heading(&mut self, classifier: ClassifierId) {
        let declaration = self.names.declaration(classifier);
        self.names.redeclaration(classifier).into_iter().for_each(|it| self.report.add(it));
        let frame = self.component_frames[Instance::ROOT];
        let prototypes = declaration.prototypes.iter().map(|it| &it.classifier);
        let references = prototypes.chain([&declaration.extends, &declaration.inverse_of]);
        for reference in references.flatten() {
            if let Err(problem) = self.named_target(frame, classifier, reference) {
                self.report.illegal(problem);
            }
        }
    }

    pub(super) fn frame_of(&self, element: Element) -> Option<FrameId> {
        match element {
            Element::Component(id) => Some(self.component_frames[id]),
            Element::Feature(id) => self.group_frames.get(&id).copied(),
            Element::Sequence(id) => Some(self.component_frames[self.instance.sequences[id].owner]),
            _ => None,
        }
    }

    pub(super) fn members(
        &self,
        frame: FrameId,
    ) -> impl Iterator<Item = (usize, &'n Member<'a>)> + use<'n, 'a> {
        self.frames[frame].layout.members.iter().enumerate()
    }

    /// Records that a member became the elements with these indices.
    pub(super) fn fill(&mut self, frame: FrameId, member: usize, first: usize, count: usize) {
        let slot = Slot { first: first as u32, count: count as u32 };
        self.slots[self.frames[frame].first_slot as usize + member] = slot;
    }

    /// The elements that a member became.
    pub(super) fn elements(
        &self,
        frame: FrameId,
        member: usize,
    ) -> impl ExactSizeIterator<Item = Element> + Clone + use<> {
        let frame = &self.frames[frame];
        let Slot { first, count } = self.slots[frame.first_slot as usize + member];
        let kind = frame.layout.members[member].kind;
        (first..first + count).map(move |index| match kind {
            MemberKind::Subcomponent | MemberKind::Call => ComponentId::from_raw(index).into(),
            MemberKind::Feature => FeatureId::from_raw(index).into(),
            MemberKind::Connection => LinkId::from_raw(index).into(),
            MemberKind::Sequence => SequenceId::from_raw(index).into(),
            MemberKind::Flow | MemberKind::FlowImplementation => FlowId::from_raw(index).into(),
            MemberKind::Mode => ModeId::from_raw(index).into(),
            MemberKind::Prototype | MemberKind::Transition => unreachable!("their slots are empty"),
        })
    }

    /// The classifier of a feature or subcomponent; `position` is its place in an array.
    pub(super) fn member_target(
        &mut self,
        frame: FrameId,
        member: &Member<'a>,
        position: usize,
    ) -> Result<Target<'a>, Problem<'n>> {
        let own = member.latest(|item| match item {
            Item::Subcomponent(it) => it.element_classifiers.get(position).or(item.classifier()),
            _ => item.classifier(),
        });
        own.map_or(Ok(Target::default()), |(it, within)| self.target(frame, within, it, position))
    }

    /// What a name that stands in the classifier `within` means in a frame.
    pub(super) fn target(
        &mut self,
        frame: FrameId,
        within: ClassifierId,
        reference: &'a ClassifierRef,
        position: usize,
    ) -> Result<Target<'a>, Problem<'n>> {
        match self.prototype(frame, reference) {
            Some(prototype) => self.bound_to(frame, prototype, position),
            None => self.named_target(frame, within, reference),
        }
    }

    fn prototype(&mut self, frame: FrameId, reference: &ClassifierRef) -> Option<&'n Member<'a>> {
        let layout = self.frames[frame].layout;
        if !layout.has_prototypes
            || reference.package.is_some()
            || reference.implementation.is_some()
        {
            return None;
        }
        let found = layout.find(&reference.type_name, |kind| kind == MemberKind::Prototype)?;
        self.report.refer(reference.type_name.span, layout.members[found].name?.span);
        Some(&layout.members[found])
    }

    pub(super) fn named_target(
        &mut self,
        frame: FrameId,
        within: ClassifierId,
        reference: &'a ClassifierRef,
    ) -> Result<Target<'a>, Problem<'n>> {
        let names = self.names;
        if let Some(package) = &reference.package {
            self.report.check_import(names, names.scope(within), package);
        }
        let classifier = names.resolve(names.scope(within), reference)?;
        self.report.refer(reference.span, names.declaration(classifier).name_span());
        for binding in &reference.bindings {
            let (layout, formal) = (names.layout(classifier), &binding.formal);
            let is_prototype = |kind| kind == MemberKind::Prototype;
            if layout.find(formal, is_prototype).is_none() && layout.diagnostics.is_empty() {
                let message = format!("`{reference}` has no prototype `{formal}`");
                let problem = Problem::unknown(formal.span, message);
                self.report.add(problem.with_hint(|| layout.similar(formal, is_prototype)));
            }
        }
        let given = Some(Given { bindings: &reference.bindings, within, frame });
        let given = given.filter(|_| !reference.bindings.is_empty());
        Ok(Target { given, ..Target::of(classifier) })
    }

    /// What a prototype of a frame is bound to, or else what its declaration asks for.
    pub(super) fn bound_to(
        &mut self,
        mut frame: FrameId,
        mut prototype: &'n Member<'a>,
        position: usize,
    ) -> Result<Target<'a>, Problem<'n>> {
        let start = prototype.name.expect("a prototype has a name");
        let mut actual = None;
        let mut passed = FxHashSet::default();
        loop {
            let asked = frame;
            let (reference, within);
            if let Some((binding, given)) = self.binding(frame, prototype) {
                let bound = binding.actuals.get(position).or(binding.actuals.last());
                actual = bound.map(|it| it.kind).or(actual);
                (reference, within) = (bound.and_then(|it| it.classifier.as_deref()), given.within);
                frame = given.frame;
            } else if let Some(constraint) = prototype.latest(Item::classifier) {
                (reference, within) = (Some(constraint.0), constraint.1);
            } else {
                return Ok(Target { actual, ..Target::default() });
            }
            let Some(reference) = reference else {
                return Ok(Target { actual, ..Target::default() });
            };
            match self.prototype(frame, reference) {
                // A prototype may bear the name of the classifier that it is bound to.
                Some(next) if frame != asked || !std::ptr::eq(next, prototype) => prototype = next,
                _ => return Ok(Target { actual, ..self.named_target(frame, within, reference)? }),
            }
            // Bindings lead only outwards, so a cycle lies within one frame.
            if frame == asked && !passed.insert((frame, std::ptr::from_ref(prototype))) {
                let message = format!("prototype `{start}` is bound to itself");
                return Err(Diagnostic::error(CYCLE, start.span, message).into());
            }
        }
    }

    /// The binding where the classifier is used, or else in the nearest `extends`.
    fn binding(
        &self,
        frame: FrameId,
        prototype: &Member<'a>,
    ) -> Option<(&'a PrototypeBinding, Given<'a>)> {
        let Frame { layout, given, .. } = self.frames[frame];
        let inherited = layout.lineage.iter().map(|&within| {
            let declaration = self.names.declaration(within);
            let bindings =
                declaration.extends.as_ref().map_or(&declaration.bindings, |it| &it.bindings);
            Given { bindings, within, frame }
        });
        let name = &prototype.name?.name;
        given.into_iter().chain(inherited).find_map(|given| {
            Some((given.bindings.iter().find(|it| it.formal.name == *name)?, given))
        })
    }
}
