//! Unfolds components into their parts.

use super::Builder;
use super::frames::Target;
use crate::diagnostic::Diagnostic;
use crate::instance::limits::{COMPONENTS, DEPTH, PATHS};
use crate::instance::{Call, Component, ComponentId, Element, Indices, Instance, Sequence};
use crate::names::codes::{CYCLE, WRONG_CATEGORY};
use crate::names::{Item, Member, MemberKind};
use crate::source::Span;
use crate::syntax::ast::{self, ActualKind, Category, List, ModeRef, Name};

/// A component whose parts are still to be made.
struct Folded<'a> {
    component: ComponentId,
    target: Target<'a>,
    /// The `in modes` of its declaration, which may map its required modes.
    mapping: &'a [ModeRef],
    depth: usize,
}

impl<'n, 'a> Builder<'n, 'a> {
    pub(super) fn add_root(&mut self, target: Target<'a>) {
        let classifier = target.classifier.expect("a root is a classifier");
        let declaration = self.names.declaration(classifier);
        let category = declaration.category.unwrap_or(Category::Abstract);
        let name = declaration.type_name.name.clone();
        self.add_component(name, None, category, declaration.name_span());
        if declaration.category.is_some() {
            self.unfold(Instance::ROOT, target);
        } else {
            self.add_root_group(target);
        }
    }

    /// Adds a component that has no classifier yet.
    pub(super) fn add_component(
        &mut self,
        name: Name,
        parent: Option<ComponentId>,
        category: Category,
        span: Span,
    ) -> ComponentId {
        let (lengths, sum) = &mut self.path_lengths;
        let length = parent.map_or(0, |parent| lengths[parent] + 1 + name.as_str().len());
        lengths.push(length);
        *sum += length;
        self.fits(PATHS, self.path_lengths.1, span);
        let id = self.instance.components.push(Component {
            name,
            indices: Indices::new(),
            parent,
            category,
            classifier: None,
            span,
            in_modes: None,
            children: List::new(),
            features: List::new(),
            sequences: List::new(),
            modes: List::new(),
            call: None,
        });
        let frame = self.add_frame(id.into(), Target::default());
        self.component_frames.push(frame);
        id
    }

    /// Gives a component its classifier, and all the parts below it but the insides of calls.
    pub(super) fn unfold(&mut self, component: ComponentId, target: Target<'a>) {
        let depth = self.instance.ancestors(component).count();
        let mut pending = vec![Folded { component, target, mapping: &[], depth }];
        while let Some(folded) = pending.pop() {
            if !self.fits(DEPTH, folded.depth, self.instance.components[folded.component].span) {
                return;
            }
            let first = pending.len();
            self.add_parts(&folded, &mut pending);
            pending[first..].reverse();
            self.require_classifier(folded.component);
        }
    }

    fn add_parts(&mut self, folded: &Folded<'a>, pending: &mut Vec<Folded<'a>>) {
        let Folded { component, target, mapping, .. } = *folded;
        let Some(classifier) = target.classifier else { return };
        self.instance.components[component].classifier = Some(self.names.name(classifier).clone());
        self.need(component.into(), classifier);
        if self.recurs(component, target) {
            return;
        }
        let frame = self.add_frame(component.into(), target);
        self.component_frames[component] = frame;
        self.add_modes(component, mapping);
        self.instance.components[component].features = self.add_features(frame, false, 0);
        for (index, member) in self.members(frame) {
            self.check_member(component, member.item());
            match member.item() {
                Item::Subcomponent(it) => self.add_subcomponent(folded, index, member, it, pending),
                Item::Sequence(it) => self.add_sequence(component, index, member, it),
                Item::Connection(it) => self.add_link(component, index, member, it),
                Item::Flow(it) => self.add_flow(component, index, member, it),
                _ => {}
            }
        }
    }

    /// Refuses a component from an absent library, unless the analysis never looks inside it.
    /// For a subprogram, that depends on the calls.
    fn require_classifier(&mut self, component: ComponentId) {
        use Category::{Data, Memory, Subprogram, SubprogramGroup};
        let category = self.instance.components[component].category;
        if let Some(cause) = self.missing.get(&component.into())
            && !matches!(category, Data | Memory | Subprogram | SubprogramGroup)
        {
            self.report.add(cause.clone());
        }
    }

    /// Reports a component or call that would unfold exactly as one that encloses it.
    fn recurs(&mut self, component: ComponentId, target: Target<'a>) -> bool {
        let components = &self.instance.components;
        let provider = |id: ComponentId| components[id].call.as_ref().and_then(|it| it.provider);
        let is_same = |&outer: &ComponentId| {
            let frame = &self.frames[self.component_frames[outer]];
            components[outer].classifier.as_ref().map(|it| it.id) == target.classifier
                && frame.given.is_none()
                && provider(outer) == provider(component)
        };
        let outer = self.instance.ancestors(component).skip(1).find(is_same);
        let Some(outer) = outer.filter(|_| target.given.is_none()) else { return false };
        let inner = &components[component];
        let name = inner.classifier.as_ref().expect("it was just given one");
        let verb = if inner.call.is_some() { "calls" } else { "contains" };
        let diagnostic = Diagnostic::error(CYCLE, inner.span, format!("`{name}` {verb} itself"))
            .with_related(components[outer].span, "the cycle starts here")
            .with_help("break the cycle, since it would unfold without end");
        self.note_missing(component.into(), diagnostic.into());
        true
    }

    fn add_subcomponent(
        &mut self,
        parent: &Folded<'a>,
        index: usize,
        member: &'n Member<'a>,
        declaration: &'a ast::Subcomponent,
        pending: &mut Vec<Folded<'a>>,
    ) {
        let frame = self.component_frames[parent.component];
        let ast::Subcomponent { name, category, .. } = declaration;
        let (sizes, count) = self.array_sizes(member);
        let first = self.instance.components.len();
        if !self.fits(COMPONENTS, first.saturating_add(count), name.span) {
            return;
        }
        let in_modes = self.member_modes(frame, member);
        let mapping = member.latest(Item::in_modes).map_or(&[][..], |(modes, _)| modes);
        for position in 0..count {
            let id =
                self.add_component(name.name.clone(), Some(parent.component), *category, name.span);
            let target = self.member_target(frame, member, position).unwrap_or_else(|problem| {
                self.note_missing(id.into(), problem);
                Target::default()
            });
            let target = self.settle_category(id, target);
            self.instance.components[id].in_modes = in_modes.clone();
            self.instance.components[id].indices = self.place_in_array(id.into(), &sizes, position);
            self.instance.components[parent.component].children.push(id);
            pending.push(Folded { component: id, target, mapping, depth: parent.depth + 1 });
        }
        self.fill(frame, index, first, count);
    }

    /// An abstract component takes the category of its classifier. Any other must have it already.
    pub(super) fn settle_category(&mut self, id: ComponentId, target: Target<'a>) -> Target<'a> {
        let component = &mut self.instance.components[id];
        if let (Category::Abstract, Some(ActualKind::Component(actual))) =
            (component.category, target.actual)
        {
            component.category = actual;
        }
        let Some(classifier) = target.classifier else { return target };
        match (component.category, self.names.declaration(classifier).category) {
            (Category::Abstract, Some(category)) => component.category = category,
            (own, Some(category)) if category == own || category == Category::Abstract => {}
            (own, _) => {
                let Component { name, span, .. } = component;
                let found = self.names.describe(classifier);
                let message = format!("`{name}` is declared as {own}, but names {found}");
                let diagnostic = Diagnostic::error(WRONG_CATEGORY, *span, message)
                    .with_related(self.names.name(classifier).span, "declared here");
                self.note_missing(id.into(), diagnostic.into());
                return Target::default();
            }
        }
        target
    }

    /// Adds a sequence, with an empty component for each call.
    fn add_sequence(
        &mut self,
        owner: ComponentId,
        index: usize,
        member: &'n Member<'a>,
        declaration: &'a ast::CallSequence,
    ) {
        let frame = self.component_frames[owner];
        let span = declaration.name.as_ref().map_or(declaration.span, |name| name.span);
        let count = self.instance.components.len() + declaration.calls.len();
        if !self.fits(COMPONENTS, count, span) {
            return;
        }
        let in_modes = self.member_modes(frame, member);
        let sequence = self.instance.sequences.next_idx();
        let mut calls = Vec::with_capacity(declaration.calls.len());
        for (index, member) in self.members(frame).skip(index + 1) {
            let (MemberKind::Call, Some(name)) = (member.kind, member.name) else { break };
            let id = self.add_call(name.name.clone(), owner, name.span);
            let component = &mut self.instance.components[id];
            component.in_modes = in_modes.clone();
            component.call = Some(Box::new(Call { sequence: Some(sequence), ..Call::default() }));
            self.fill(frame, index, id.index(), 1);
            calls.push(id);
        }
        let name = declaration.name.as_deref().cloned().unwrap_or_default();
        self.instance.sequences.push(Sequence { name, owner, calls, in_modes, span });
        self.instance.components[owner].sequences.push(sequence);
        self.fill(frame, index, sequence.index(), 1);
    }

    pub(super) fn add_call(&mut self, name: Name, caller: ComponentId, span: Span) -> ComponentId {
        self.add_component(name, Some(caller), Category::Subprogram, span)
    }

    /// How messages name an element.
    pub(super) fn describe(&self, element: Element) -> String {
        match element {
            Element::Component(id) if let Some(name) = &self.instance.components[id].classifier => {
                format!("`{name}`")
            }
            _ => format!("`{}`", self.instance.name(element)),
        }
    }
}
