//! Finds what each call calls, and unfolds it in place.

use super::Builder;
use super::frames::{FrameId, Target};
use crate::diagnostic::Diagnostic;
use crate::instance::limits::COMPONENTS;
use crate::instance::{
    Access, Call, ComponentId, Element, End, FeatureId, Origin, Property, Value, codes,
};
use crate::names::codes::WRONG_CATEGORY;
use crate::names::{ClassifierId, Item, MemberKind, Problem};
use crate::syntax::ast::{Category, ClassifierRef, Direction, FeatureKind, Ident};

fn is_callable(kind: MemberKind) -> bool {
    matches!(kind, MemberKind::Feature | MemberKind::Subcomponent | MemberKind::Prototype)
}

type Resolved<'n, 'a> = Result<Target<'a>, Problem<'n>>;

impl<'n, 'a> Builder<'n, 'a> {
    /// Expands the calls of the components from `first` on, and the calls within those.
    pub(super) fn expand_calls(&mut self, first: ComponentId) {
        let mut callers: Vec<_> = self.components_from(first).rev().collect();
        while let Some(caller) = callers.pop().filter(|_| !self.stopped) {
            if self.instance.components[caller].sequences.is_empty() {
                continue;
            }
            let frame = self.component_frames[caller];
            let before = callers.len();
            for (index, member) in self.members(frame) {
                if let ((Item::Call(declaration), within), Some(Element::Component(id))) =
                    (member.declarations[0], self.elements(frame, index).next())
                {
                    let mut call = self.instance.components[id].call.take().unwrap_or_default();
                    let target = self.callee(id, &mut call, frame, within, &declaration.target);
                    self.instance.components[id].call = Some(call);
                    let parts = self.unfold_call(id, target);
                    let has_calls =
                        |&id: &ComponentId| !self.instance.components[id].sequences.is_empty();
                    callers.extend(
                        [id].into_iter().chain(self.components_from(parts)).filter(has_calls),
                    );
                }
            }
            callers[before..].reverse();
            self.wire_links(caller, true);
            self.join_open_groups();
        }
    }

    /// Gives a call its inside, and returns the first id that its parts have.
    fn unfold_call(&mut self, id: ComponentId, target: Resolved<'n, 'a>) -> ComponentId {
        let parts = self.instance.components.next_idx();
        match target {
            Ok(target) => {
                let target = self.settle_category(id, target);
                self.unfold(id, target);
                self.wire_from(id, parts);
                for (own, called) in self.counterparts(id) {
                    if let (Element::Feature(own), Element::Feature(called)) = (own, called) {
                        self.instance.wires.called.insert(own, called);
                    }
                }
            }
            Err(problem) => self.note_missing(id.into(), problem),
        }
        parts
    }

    /// A local name hides a classifier of the same name.
    fn callee(
        &mut self,
        id: ComponentId,
        call: &mut Call,
        frame: FrameId,
        within: ClassifierId,
        reference: &'a ClassifierRef,
    ) -> Resolved<'n, 'a> {
        let layout = self.frames[frame].layout;
        let (first, second) = match (&reference.type_name, &reference.implementation) {
            (first, Some(second)) if first.is("processor") => {
                let Some(proxy) = layout.find(second, is_callable) else {
                    return Ok(Target::default());
                };
                return self.member_target(frame, &layout.members[proxy], 0);
            }
            (first, second) => (first, second.as_ref()),
        };
        let local = layout.find(first, is_callable).filter(|_| reference.package.is_none());
        let declared = match (local, second) {
            (Some(index), _) => match self.callee_in(call, frame, index, first, second) {
                Err(problem) if second.is_some() => {
                    *call = Call { sequence: call.sequence, ..Call::default() };
                    self.named_target(frame, within, reference).map_err(|_| problem)
                }
                resolved => resolved,
            },
            (None, None) => self.named_target(frame, within, reference),
            (None, Some(second)) => {
                self.named_target(frame, within, reference).or_else(|problem| {
                    let names = self.names;
                    match names.resolve_before_dot(names.scope(within), reference) {
                        Ok(holder) if names.layout(holder).find(second, is_callable).is_some() => {
                            self.provided_by(id.into(), Target::of(holder), second)
                        }
                        _ => Err(problem),
                    }
                })
            }
        };
        let actual = [Some(id.into()), call.access.map(Element::from)]
            .into_iter()
            .flatten()
            .find_map(|at| {
                self.early
                    .of(at)
                    .find(|it| it.property == Property::ActualSubprogramCall)?
                    .value
                    .as_reference()
            });
        match actual {
            Some(Element::Feature(feature)) => {
                call.server = Some(feature).filter(|&it| self.serves(it));
                self.follow(call, feature)
                    .and_then(|it| if it.classifier.is_some() { Ok(it) } else { declared })
            }
            Some(Element::Component(provider)) => {
                call.server = self.server_of(provider, id)?;
                self.provided(call, End::Component(provider))
            }
            _ => declared,
        }
    }

    /// What a member of the caller, or the part `second` of that member, stands for.
    fn callee_in(
        &mut self,
        call: &mut Call,
        frame: FrameId,
        index: usize,
        first: &'a Ident,
        second: Option<&'a Ident>,
    ) -> Resolved<'n, 'a> {
        let (holder, member) =
            (self.frames[frame].element, &self.frames[frame].layout.members[index]);
        member.name.into_iter().for_each(|declared| self.report.refer(first.span, declared.span));
        let target = match self.elements(frame, index).next() {
            Some(Element::Component(id)) => self.provided(call, End::Component(id))?,
            Some(Element::Feature(id))
                if let (Some(group), Some(second)) = (self.frame_of(id.into()), second) =>
            {
                return self.callee_named(call, group, second);
            }
            Some(Element::Feature(id)) => {
                let feature = &self.instance.features[id];
                if matches!(feature.kind, FeatureKind::Port(_) | FeatureKind::Parameter) {
                    let message =
                        format!("`{first}` is not an access feature, so it cannot be called");
                    return Err(Diagnostic::error(WRONG_CATEGORY, first.span, message).into());
                }
                call.access.get_or_insert(id);
                self.follow(call, id)?
            }
            _ if member.kind == MemberKind::Prototype => self.bound_to(frame, member, 0)?,
            _ => Target::default(),
        };
        match (second, call.provider) {
            (None, _) => Ok(target),
            (Some(second), Some(End::Component(id))) => {
                self.callee_named(call, self.component_frames[id], second)
            }
            (Some(second), _) => self.provided_by(holder, target, second),
        }
    }

    fn callee_named(
        &mut self,
        call: &mut Call,
        frame: FrameId,
        name: &'a Ident,
    ) -> Resolved<'n, 'a> {
        let index = self.callable(frame, name)?;
        call.provider = None;
        self.callee_in(call, frame, index, name, None)
    }

    /// The classifier of the subprogram that a classifier provides under this name.
    fn provided_by(
        &mut self,
        user: Element,
        holder: Target<'a>,
        name: &'a Ident,
    ) -> Resolved<'n, 'a> {
        let Some(classifier) = holder.classifier else { return Ok(Target::default()) };
        self.need(user, classifier);
        let frame = self.add_frame(user, holder);
        let index = self.callable(frame, name)?;
        let member = &self.frames[frame].layout.members[index];
        member.name.into_iter().for_each(|declared| self.report.refer(name.span, declared.span));
        self.member_target(frame, member, 0)
    }

    fn callable(&self, frame: FrameId, name: &'a Ident) -> Result<usize, Problem<'n>> {
        let layout = self.frames[frame].layout;
        layout.find(name, is_callable).ok_or_else(|| {
            let message = format!("no subprogram `{name}` is provided there");
            Problem::unknown(name.span, message).with_hint(|| layout.similar(name, is_callable))
        })
    }

    /// Follows access connections from a feature to what provides it.
    fn follow(&mut self, call: &mut Call, feature: FeatureId) -> Resolved<'n, 'a> {
        let ways = self.instance.accessed(feature);
        let server = |way: &Access| {
            way.through.iter().copied().chain(way.provider.as_feature()).find(|&it| self.serves(it))
        };
        let Some(way) = ways.first() else {
            if self.instance.features[feature].direction == Some(Direction::Provides) {
                call.provider = Some(End::Feature(feature));
            }
            return self.feature_target(feature);
        };
        if let Some(other) =
            ways.iter().find(|it| it.provider != way.provider || server(it) != server(way))
        {
            let (name, span) = (self.instance.name(feature), self.instance.span(feature));
            let message = format!("calls through `{name}` can reach more than one subprogram");
            return Err(Diagnostic::error(codes::NOT_INSTANTIATED, span, message)
                .with_related(self.instance.span(way.provider), "this one")
                .with_related(self.instance.span(other.provider), "and this one")
                .with_help("give each its own access feature, and its own call sequence if the mode decides")
                .into());
        }
        call.server = call.server.or(server(way));
        call.segments.splice(0..0, way.segments.iter().copied());
        let provided = self.provided(call, way.provider)?;
        let nearer = way.through.iter().rev().copied().chain([feature]);
        let mut classified = nearer.filter(|&it| self.instance.features[it].classifier.is_some());
        match (provided.classifier, classified.next()) {
            (None, Some(declared)) => self.feature_target(declared),
            _ => Ok(provided),
        }
    }

    /// Whether a call that passes this feature leaves its own thread.
    fn serves(&self, feature: FeatureId) -> bool {
        use Category::{Device, Processor, Thread, VirtualProcessor};
        let feature = &self.instance.features[feature];
        let category = self.instance.components[feature.owner].category;
        feature.direction == Some(Direction::Provides)
            && feature.kind != FeatureKind::Access(Category::Data)
            && matches!(category, Thread | Device | Processor | VirtualProcessor)
    }

    /// The access through which another thread provides a subprogram that a call names directly.
    fn server_of(
        &self,
        provider: ComponentId,
        call: ComponentId,
    ) -> Result<Option<FeatureId>, Problem<'n>> {
        let instance = &self.instance;
        let thread = instance
            .ancestors(provider)
            .find(|&it| instance.components[it].category == Category::Thread);
        let Some(thread) = thread.filter(|&it| !instance.is_within(call, it)) else {
            return Ok(None);
        };
        let provides = |&feature: &FeatureId| {
            self.serves(feature)
                && instance
                    .accessed(feature)
                    .iter()
                    .any(|way| way.provider == End::Component(provider))
        };
        instance.components[thread].features.iter().copied().find(provides).map(Some).ok_or_else(
            || {
                let message = format!(
                    "this calls `{}`, which its thread does not provide",
                    instance.path(provider)
                );
                Diagnostic::error(codes::NOT_INSTANTIATED, instance.span(call), message)
                    .with_help("connect the subprogram to a provided access of that thread")
                    .into()
            },
        )
    }

    fn provided(&mut self, call: &mut Call, provider: End) -> Resolved<'n, 'a> {
        call.provider = Some(provider);
        match provider {
            End::Feature(id) => self.feature_target(id),
            End::Component(id) if let Some(cause) = self.missing.get(&id.into()) => {
                Err(cause.clone().into())
            }
            End::Component(id) => Ok(Target {
                classifier: self.instance.components[id].classifier.as_ref().map(|it| it.id),
                given: self.frames[self.component_frames[id]].given,
                actual: None,
            }),
        }
    }

    fn feature_target(&mut self, id: FeatureId) -> Resolved<'n, 'a> {
        let frame = self.instance.parent(id).and_then(|holder| self.frame_of(holder));
        let feature = &self.instance.features[id];
        let member = frame.and_then(|frame| {
            let layout = self.frames[frame].layout;
            Some((
                frame,
                &layout.members[layout.find(&feature.name, |it| it == MemberKind::Feature)?],
            ))
        });
        match member {
            Some((frame, member)) => self.member_target(frame, member, 0),
            None => {
                Ok(feature.classifier.as_ref().map_or(Target::default(), |it| Target::of(it.id)))
            }
        }
    }

    /// Each part of a call, beside the same part of the subcomponent that it calls.
    fn counterparts(&self, call: ComponentId) -> Vec<(Element, Element)> {
        let provider = self.instance.components[call].call.as_ref().and_then(|it| it.provider);
        let Some(End::Component(provider)) = provider else { return Vec::new() };
        let mut pairs = vec![(call.into(), provider.into())];
        let mut next = 0;
        while let Some(&(own, called)) = pairs.get(next) {
            next += 1;
            if !matches!(own, Element::Sequence(_))
                && let (Some(own), Some(called)) = (self.frame_of(own), self.frame_of(called))
                && std::ptr::eq(self.frames[own].layout, self.frames[called].layout)
            {
                for (index, _) in self.members(own) {
                    pairs.extend(self.elements(own, index).zip(self.elements(called, index)));
                }
            }
        }
        pairs
    }

    /// Adds a call for each `Compute_Entrypoint` classifier, and points the value at it.
    pub(super) fn expand_entrypoints(&mut self) {
        if !self.instance.mentions(Property::ComputeEntrypoint) {
            return;
        }
        for id in self.instance.associations.all.indices() {
            let association = &self.instance.associations.all[id];
            let (Property::ComputeEntrypoint, Value::Classifier(name, _)) =
                (association.property, association.value.clone())
            else {
                continue;
            };
            let (holder, span) = (self.instance.component_of(association.holder), association.span);
            if !self.fits(COMPONENTS, self.instance.components.len(), span) {
                return;
            }
            let call = self.add_call(name.type_name.clone(), holder, span);
            self.instance.components[call].call = Some(Box::default());
            self.unfold_call(call, Ok(Target::of(name.id)));
            self.expand_calls(call);
            self.associate_from(call);
            self.instance.associations.all[id].value = Value::Classifier(name, Some(call));
        }
    }

    /// Gives calls the properties of what they call, and refuses those whose inside is unknown.
    pub(super) fn finish_calls(&mut self) {
        for id in self.components_from(ComponentId::new(0)) {
            let Some(call) = &self.instance.components[id].call else { continue };
            let features = [call.access, call.server, call.provider.and_then(End::as_feature)];
            for (own, called) in self.counterparts(id) {
                self.share_values(called, own, Origin::Classifier);
            }
            for feature in features.into_iter().flatten() {
                self.share_values(feature.into(), id.into(), Origin::Classifier);
            }
            if let Some(cause) = self.missing.get(&id.into()).filter(|_| self.may_run(id)) {
                self.report.add(cause.clone());
            }
        }
    }

    /// Whether a call may be part of a thread's work: not of its start or recovery, and not merely
    /// declared in a subprogram subcomponent.
    fn may_run(&self, call: ComponentId) -> bool {
        let components = &self.instance.components;
        let calls = self.instance.ancestors(call).take_while(|&it| components[it].call.is_some());
        let outermost = &components[calls.last().unwrap_or(call)];
        let (Some(holder), Some(sequence)) =
            (outermost.parent, outermost.call.as_ref().and_then(|it| it.sequence))
        else {
            return true;
        };
        let named = || {
            self.instance
                .associations
                .of(holder.into())
                .filter(|it| it.value.as_reference() == Some(sequence.into()))
        };
        components[holder].category != Category::Subprogram
            && (named().next().is_none()
                || named().any(|it| it.property == Property::ComputeEntrypointCallSequence))
    }
}
