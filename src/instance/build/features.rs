//! Makes the features of components, and the members of feature groups.

use super::Builder;
use super::frames::{FrameId, Target};
use crate::diagnostic::Diagnostic;
use crate::instance::limits::{GROUP_DEPTH, PARTS};
use crate::instance::{ComponentId, Element, Feature, FeatureId, Indices, Instance};
use crate::names::codes::{CYCLE, WRONG_CATEGORY};
use crate::names::{ClassifierId, Item, Member};
use crate::source::Span;
use crate::syntax::ast::{
    self, ActualKind, Category, Direction, FeatureKind, List, Name, PortKind,
};

pub(super) fn opposite(direction: Direction) -> Direction {
    match direction {
        Direction::In => Direction::Out,
        Direction::Out => Direction::In,
        Direction::InOut => Direction::InOut,
        Direction::Provides => Direction::Requires,
        Direction::Requires => Direction::Provides,
    }
}

impl<'n, 'a> Builder<'n, 'a> {
    /// Makes the features of a component or group, which lies in `depth` groups.
    pub(super) fn add_features(
        &mut self,
        frame: FrameId,
        inverted: bool,
        depth: usize,
    ) -> List<FeatureId> {
        let holder = self.frames[frame].element;
        let mut features = List::new();
        for (index, member) in self.members(frame) {
            let Item::Feature(ast::Feature { name, kind, .. }) = member.item() else { continue };
            let (sizes, count) = self.array_sizes(member);
            let first = self.instance.features.len();
            if !self.fits(PARTS, first.saturating_add(count), name.span) {
                break;
            }
            for position in 0..count {
                let id = self.add_feature(holder, name.name.clone(), *kind, name.span);
                self.instance.features[id].indices =
                    self.place_in_array(id.into(), &sizes, position);
                features.push(id);
            }
            self.fill(frame, index, first, count);
            for position in 0..count {
                let id = FeatureId::new(first + position);
                self.classify(id, (frame, member, position), inverted ^ member.inverted, depth);
            }
        }
        features
    }

    pub(super) fn add_feature(
        &mut self,
        holder: Element,
        name: Name,
        kind: FeatureKind,
        span: Span,
    ) -> FeatureId {
        self.instance.features.push(Feature {
            name,
            indices: Indices::new(),
            owner: self.instance.component_of(holder),
            group: if let Element::Feature(group) = holder { Some(group) } else { None },
            kind,
            direction: None,
            classifier: None,
            members: List::new(),
            span,
        })
    }

    /// Gives a feature its direction, its classifier and its members.
    fn classify(
        &mut self,
        id: FeatureId,
        (frame, member, position): (FrameId, &'n Member<'a>, usize),
        inverted: bool,
        depth: usize,
    ) {
        let target = self.member_target(frame, member, position);
        let feature = &mut self.instance.features[id];
        let declared = |item| if let Item::Feature(it) = item { it.direction } else { None };
        let mut direction = member.latest(declared).map(|(direction, _)| direction);
        if let (FeatureKind::Abstract, Ok(Target { actual: Some(actual), .. })) =
            (feature.kind, &target)
            && let ActualKind::Feature(bound, kind) = *actual
        {
            (feature.kind, direction) = (kind, bound.or(direction));
        }
        feature.direction = direction.map(|it| if inverted { opposite(it) } else { it });
        let kind = feature.kind;
        match (target, kind) {
            (Ok(target), _) => {
                let Some(classifier) = target.classifier else { return };
                feature.classifier = Some(self.names.name(classifier).clone());
                if self.has_category_for(id, classifier)
                    && let FeatureKind::Group { inverse } = kind
                {
                    self.add_members(id, target, inverted ^ inverse, depth + 1);
                }
            }
            (Err(problem), FeatureKind::Group { .. }) => self.note_missing(id.into(), problem),
            (Err(problem), _) => self.report.illegal(problem),
        }
    }

    fn has_category_for(&mut self, id: FeatureId, classifier: ClassifierId) -> bool {
        let Feature { name, kind, span, .. } = &self.instance.features[id];
        let (wanted, found) = match (*kind, self.names.declaration(classifier).category) {
            (FeatureKind::Group { .. }, None) | (FeatureKind::Abstract, _) => return true,
            (FeatureKind::Group { .. }, Some(_)) => ("feature group", None),
            (_, Some(Category::Abstract)) => return true,
            (FeatureKind::Access(Category::Bus), Some(Category::VirtualBus)) => return true,
            (FeatureKind::Access(category), found) => (category.as_str(), found),
            (FeatureKind::SubprogramProxy, found) => ("subprogram", found),
            (_, found) => ("data", found),
        };
        if found.is_some_and(|found| found.as_str() == wanted) {
            return true;
        }
        let found = self.names.describe(classifier);
        let message = format!("`{name}` needs a {wanted} classifier, and not {found}");
        let diagnostic = Diagnostic::error(WRONG_CATEGORY, *span, message);
        match kind {
            FeatureKind::Group { .. } => self.note_missing(id.into(), diagnostic.into()),
            _ => self.report.illegal(diagnostic),
        }
        false
    }

    fn add_members(&mut self, group: FeatureId, target: Target<'a>, inverted: bool, depth: usize) {
        let Some(classifier) = target.classifier else { return };
        let features = &self.instance.features;
        let span = features[group].span;
        let mut outer = std::iter::successors(features[group].group, |&at| features[at].group);
        if target.given.is_none()
            && outer
                .any(|at| features[at].classifier.as_ref().is_some_and(|it| it.id == classifier))
        {
            let message = format!("`{}` contains itself", self.names.name(classifier));
            return self.note_missing(group.into(), Diagnostic::error(CYCLE, span, message).into());
        }
        if self.fits(GROUP_DEPTH, depth, span) {
            self.need(group.into(), classifier);
            let frame = self.add_frame(group.into(), target);
            self.group_frames.insert(group, frame);
            self.instance.features[group].members = self.add_features(frame, inverted, depth);
        }
    }

    /// Makes a feature group type the only feature of the root, and checks its properties.
    pub(super) fn add_root_group(&mut self, target: Target<'a>) {
        let root = &self.instance.components[Instance::ROOT];
        let (name, kind) = (root.name.clone(), FeatureKind::Group { inverse: false });
        let group = self.add_feature(Instance::ROOT.into(), name, kind, root.span);
        self.instance.components[Instance::ROOT].features.push(group);
        self.add_members(group, target, false, 1);
        if let Some(&frame) = self.group_frames.get(&group) {
            self.associate_frame(frame, None);
        }
    }

    /// The `Complete` and `Error` ports that a thread has without declaring them.
    pub(super) fn implicit_port(&mut self, thread: ComponentId, name: &Name) -> Option<FeatureId> {
        let component = &self.instance.components[thread];
        let (kind, span) = match component.category {
            Category::Thread if name.is("Complete") => (PortKind::Event, component.span),
            Category::Thread if name.is("Error") => (PortKind::EventData, component.span),
            _ => return None,
        };
        let mut made = component.features.iter().rev().take(2).copied();
        made.find(|&id| self.instance.features[id].name == *name).or_else(|| {
            let id = self.add_feature(thread.into(), name.clone(), FeatureKind::Port(kind), span);
            self.instance.features[id].direction = Some(Direction::Out);
            self.instance.components[thread].features.push(id);
            Some(id)
        })
    }
}
