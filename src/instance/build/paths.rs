//! Resolves dotted paths to the elements that they name.

use smallvec::{SmallVec, smallvec};

use super::Builder;
use super::frames::FrameId;
use crate::diagnostic::Diagnostic;
use crate::instance::{Element, codes};
use crate::names::{MemberKind, Problem};
use crate::syntax::ast::{Category, FeatureKind, Ident, IndexRange, Path, Segment};

/// What a path names: several elements if it passes through arrays, in the order of their indices.
pub type Elements = SmallVec<[Element; 2]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// The end of a connection. A part of a port or of unknown data stands for the whole.
    End,
    Any,
}

impl Goal {
    fn admits(self, kind: MemberKind) -> bool {
        use MemberKind::{Call, Feature, FlowImplementation, Subcomponent};
        match self {
            Self::End => matches!(kind, Feature | Subcomponent | Call),
            Self::Any => kind != FlowImplementation,
        }
    }
}

impl<'n, 'a> Builder<'n, 'a> {
    /// It finds nothing for what the instance has no element for, such as a part of an annex.
    pub(super) fn resolve(
        &mut self,
        start: Element,
        path: &'a Path,
        goal: Goal,
    ) -> Result<Elements, Problem<'n>> {
        let segments = match &path.segments[..] {
            _ if path.into_annex => return Ok(Elements::new()),
            [first, rest @ ..] if first.name.is("self") || first.name.is("processor") => {
                let found = rest.first().and_then(|it| self.find_member(start, &it.name, goal));
                if found.is_none() {
                    let message =
                        format!("`{path}` is not declared as a feature, so it is left out");
                    self.report.add(Diagnostic::warning(
                        codes::NOT_INSTANTIATED,
                        path.span,
                        message,
                    ));
                    return Ok(Elements::new());
                }
                rest
            }
            all => all,
        };
        let mut found: Elements = smallvec![start];
        for segment in segments {
            if let [holder] = found[..] {
                found.clear();
                self.step(holder, segment, goal, &mut found)?;
                continue;
            }
            for holder in std::mem::take(&mut found) {
                self.step(holder, segment, goal, &mut found)?;
            }
        }
        Ok(found)
    }

    fn find_member(&self, holder: Element, name: &Ident, goal: Goal) -> Option<(FrameId, usize)> {
        let frame = self.frame_of(holder)?;
        Some((frame, self.frames[frame].layout.find(name, |kind| goal.admits(kind))?))
    }

    pub(super) fn step(
        &mut self,
        holder: Element,
        segment: &'a Segment,
        goal: Goal,
        found: &mut Elements,
    ) -> Result<(), Problem<'n>> {
        let Segment { name, indices } = segment;
        let Some((frame, index)) = self.find_member(holder, name, goal) else {
            found.extend(self.undeclared(holder, name, goal)?);
            return Ok(());
        };
        if self.report.linting
            && let Some(declared) = self.frames[frame].layout.members[index].name
        {
            self.report.refer(name.span, declared.span);
        }
        let mut elements = self.elements(frame, index);
        let Some(last) = indices.last() else {
            elements.for_each(|element| found.push(element));
            return Ok(());
        };
        let sizes = elements.clone().next().and_then(|first| self.sizes.get(&first));
        let sizes = sizes.map_or(&[][..], |sizes| sizes);
        let is_outside = |(range, &size): (&IndexRange, &u32)| {
            range.first < 1 || range.first > range.last || range.last > size.into()
        };
        if indices.len() > sizes.len() || indices.iter().zip(sizes).any(is_outside) {
            let message = match sizes {
                [] => format!("`{name}` is not an array"),
                _ => format!("this index is outside `{name}`, whose size is {sizes:?}"),
            };
            return Err(Diagnostic::error(codes::ARRAY_SIZE, last.span, message).into());
        }
        let ranges = sizes.iter().enumerate().map(|(dimension, &size)| {
            indices.get(dimension).map_or((1, size), |it| (it.first as u32, it.last as u32))
        });
        let mut passed = 0;
        for position in super::arrays::positions(ranges, sizes) {
            found.extend(elements.nth(position - passed));
            passed = position + 1;
        }
        Ok(())
    }

    /// What a name stands for that the classifier of its holder does not declare.
    fn undeclared(
        &mut self,
        holder: Element,
        name: &'a Ident,
        goal: Goal,
    ) -> Result<Option<Element>, Problem<'n>> {
        let whole = Some(holder).filter(|_| goal == Goal::End);
        let cause = self.missing.get(&holder).cloned();
        match (holder, cause) {
            (Element::Component(id), Some(cause)) => {
                if self.instance.components[id].category != Category::Data {
                    let message = format!("`{name}` is left out, since {}", cause.message);
                    let warning = Diagnostic::warning(cause.code, name.span, message);
                    // A fault of any other kind has been reported as an error.
                    if cause.code == crate::names::codes::ABSENT_LIBRARY {
                        self.report.add(warning);
                    }
                    return Ok(None);
                }
                return Ok(whole);
            }
            (_, Some(cause)) => return Err(cause.into()),
            (Element::Component(id), None) if let Some(port) = self.implicit_port(id, name) => {
                return Ok(Some(port.into()));
            }
            (Element::Feature(id), None)
                if !matches!(self.instance.features[id].kind, FeatureKind::Group { .. }) =>
            {
                return Ok(whole);
            }
            _ => {}
        }
        let layout = self.frame_of(holder).map(|frame| self.frames[frame].layout);
        let what = if goal == Goal::End { "feature or subcomponent" } else { "part" };
        let message = format!("{} has no {what} `{name}`", self.describe(holder));
        Err(Problem::unknown(name.span, message).with_hint(move || {
            let layout = layout.filter(|layout| !layout.lineage.is_empty());
            layout.map_or(Some("it is declared without a classifier".to_owned()), |layout| {
                layout.similar(name, |kind| goal.admits(kind))
            })
        }))
    }
}
