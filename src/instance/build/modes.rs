//! Makes modes, and resolves `in modes`.

use super::Builder;
use super::frames::FrameId;
use crate::diagnostic::Diagnostic;
use crate::instance::{ComponentId, Element, InModes, Mode, ModeId, codes};
use crate::names::{Item, Member, MemberKind, Problem};
use crate::syntax::ast::{Ident, List, ModeRef, Name};

fn is_mode(kind: MemberKind) -> bool {
    kind == MemberKind::Mode
}

impl<'n, 'a> Builder<'n, 'a> {
    /// Required modes follow the parent's, by `mapping` or by name. If none does, they are free.
    pub(super) fn add_modes(&mut self, owner: ComponentId, mapping: &'a [ModeRef]) {
        let frame = self.component_frames[owner];
        let layout = self.frames[frame].layout;
        for inner in mapping.iter().filter_map(|it| it.inner.as_ref()) {
            if layout.find(inner, is_mode).is_none() {
                let problem = self.unknown_mode(frame, inner);
                self.report.add(problem);
            }
        }
        let modes = || layout.members.iter().enumerate().filter(|(_, it)| is_mode(it.kind));
        let mut followed = Vec::new();
        if let Some(parent) = self.instance.components[owner].parent {
            for (index, member) in modes() {
                if self.names.declaration(member.declarations[0].1).requires_modes {
                    let name = member.name.expect("a mode has a name");
                    followed.push(((frame, index), self.followed_by(parent, name, mapping)));
                }
            }
        }
        if followed.iter().any(|(_, modes)| !modes.is_empty()) {
            self.followed.extend(followed);
        }
        let is_initial = |member: &Member<'_>| {
            member.declarations.iter().any(|(item, _)| matches!(item, Item::Mode(it) if it.initial))
        };
        let own: Vec<_> =
            modes().filter(|&(it, _)| !self.followed.contains_key(&(frame, it))).collect();
        let initial = own.iter().position(|(_, member)| is_initial(member)).unwrap_or(0);
        for (position, (index, member)) in own.into_iter().enumerate() {
            let Ident { name, span } = member.name.expect("a mode has a name").clone();
            let id =
                self.instance.modes.push(Mode { name, owner, initial: position == initial, span });
            self.instance.components[owner].modes.push(id);
            self.fill(frame, index, id.index(), 1);
        }
    }

    fn followed_by(&self, parent: ComponentId, name: &Name, mapping: &[ModeRef]) -> List<ModeId> {
        let frame = self.component_frames[parent];
        if mapping.is_empty() {
            return self.mode(frame, name).unwrap_or_default();
        }
        let mapped =
            mapping.iter().filter(|it| it.inner.as_ref().unwrap_or(&it.name).name == *name);
        mapped.filter_map(|it| self.mode(frame, &it.name)).flatten().collect()
    }

    /// The modes that a name stands for: one, those that it follows, or none for a transition.
    fn mode(&self, frame: FrameId, name: &Name) -> Option<List<ModeId>> {
        let wanted = |kind| is_mode(kind) || kind == MemberKind::Transition;
        let index = self.frames[frame].layout.find(name, wanted)?;
        let own = self.elements(frame, index).filter_map(|element| match element {
            Element::Mode(id) => Some(id),
            _ => None,
        });
        Some(self.followed.get(&(frame, index)).cloned().unwrap_or_else(|| own.collect()))
    }

    pub(super) fn member_modes(&mut self, frame: FrameId, member: &Member<'a>) -> InModes {
        self.in_modes(frame, member.latest(Item::in_modes)?.0)
    }

    /// The first of the frames that has all the modes, so that the lists of one value agree.
    pub(super) fn frame_with<'m>(
        &self,
        frames: &[FrameId],
        modes: impl Iterator<Item = &'m ModeRef> + Clone,
    ) -> Option<FrameId> {
        let named = modes.filter(|it| !it.name.is("none"));
        frames
            .iter()
            .copied()
            .find(|&frame| named.clone().all(|it| self.mode(frame, &it.name).is_some()))
    }

    /// Resolves a list of the frame's modes.
    pub(super) fn in_modes(&mut self, frame: FrameId, list: &'a [ModeRef]) -> InModes {
        list.first()?;
        let layout = self.frames[frame].layout;
        let mut modes = List::new();
        for ModeRef { name, next, .. } in list.iter().filter(|it| !it.name.is("none")) {
            let declared = layout.find(name, is_mode).and_then(|it| layout.members[it].name);
            match (self.mode(frame, name), declared) {
                (Some(found), Some(declared)) if next.is_none() => {
                    self.report.refer(name.span, declared.span);
                    modes.extend(found);
                }
                (Some(_), _) => {
                    let message = "what holds only during a mode transition is not analysed";
                    self.report.add(Diagnostic::warning(
                        codes::NOT_INSTANTIATED,
                        name.span,
                        message,
                    ));
                }
                (None, _) => {
                    let problem = self.unknown_mode(frame, name);
                    self.report.add(problem);
                }
            }
        }
        Some(modes)
    }

    fn unknown_mode(&self, frame: FrameId, name: &'a Ident) -> Problem<'n> {
        let frame = self.frames[frame];
        let message = format!("{} has no mode `{name}`", self.describe(frame.element));
        Problem::unknown(name.span, message).with_hint(move || frame.layout.similar(name, is_mode))
    }

    /// Transitions are not analysed, so only `lint` looks at their names.
    pub(super) fn lint_transitions(&mut self, frame: FrameId) {
        for (_, member) in self.members(frame) {
            let Item::Transition(transition) = member.item() else { continue };
            for name in transition.sources.iter().chain([&transition.destination]) {
                if self.mode(frame, name).is_none() {
                    let problem = self.unknown_mode(frame, name);
                    self.report.illegal(problem);
                }
            }
            for trigger in &transition.triggers {
                let start = self.frames[frame].element;
                if let Err(problem) = self.resolve(start, trigger, super::paths::Goal::End) {
                    self.report.illegal(problem);
                }
            }
        }
    }
}
