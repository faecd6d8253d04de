//! Finds what a call calls.

use super::Builder;
use super::frames::{FrameId, Target};
use crate::diagnostic::Diagnostic;
use crate::instance::{Access, Call, ComponentId, Element, End, FeatureId, Property, codes};
use crate::names::codes::WRONG_CATEGORY;
use crate::names::{ClassifierId, Item, MemberKind, Problem};
use crate::syntax::ast::{Category, ClassifierRef, Direction, FeatureKind, Ident};

pub(super) fn is_callable(kind: MemberKind) -> bool {
    matches!(kind, MemberKind::Feature | MemberKind::Subcomponent | MemberKind::Prototype)
}

fn is_plainly_no_subprogram(item: Item<'_>) -> bool {
    match item {
        Item::Feature(it) => matches!(
            it.kind,
            FeatureKind::Port(_) | FeatureKind::Parameter | FeatureKind::Access(Category::Data)
        ),
        Item::Subcomponent(it) => it.category == Category::Data,
        _ => false,
    }
}

pub type Resolved<'n, 'a> = Result<Target<'a>, Problem<'n>>;

impl<'n, 'a> Builder<'n, 'a> {
    /// A local name hides a classifier of the same name, unless it is that of a port or of data.
    pub(super) fn callee(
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
        let names = self.names;
        let local = local.filter(|&index| {
            second.is_some()
                || !is_plainly_no_subprogram(layout.members[index].item())
                || names.resolve(names.scope(within), reference).is_err()
        });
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
}
