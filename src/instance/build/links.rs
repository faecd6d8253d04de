//! Makes links, and takes each apart into wires between single features.

use super::Builder;
use super::arrays::{Pairing, Shape, positions};
use super::groups::Join;
use super::paths::Goal;
use crate::instance::limits::SEGMENTS;
use crate::instance::{ComponentId, Element, End, Link, LinkId};
use crate::names::{Item, Member, MemberKind};
use crate::syntax::ast::{self, Arrow, ConnectionEnds, Path};

fn ends<'a>(member: &Member<'a>) -> Option<&'a ConnectionEnds> {
    let ends = |item| if let Item::Connection(it) = item { it.ends.as_ref() } else { None };
    member.latest(ends).map(|(ends, _)| ends)
}

impl<'n, 'a> Builder<'n, 'a> {
    pub(super) fn add_link(
        &mut self,
        owner: ComponentId,
        index: usize,
        member: &'n Member<'a>,
        declaration: &'a ast::Connection,
    ) {
        let frame = self.component_frames[owner];
        let link = Link {
            name: declaration.name.as_deref().cloned().unwrap_or_default(),
            owner,
            kind: declaration.kind,
            arrow: ends(member).map_or(Arrow::Directed, |ends| ends.arrow),
            in_modes: self.member_modes(frame, member),
            span: declaration.span,
        };
        let id = self.instance.links.push(link);
        self.fill(frame, index, id.index(), 1);
    }

    /// Wires `top` and the components from `first` on, but for the links that touch calls.
    pub(super) fn wire_from(&mut self, top: ComponentId, first: ComponentId) {
        self.associate_early(top, first);
        for component in self.components_from(first).chain((top < first).then_some(top)) {
            self.wire_links(component, false);
        }
        self.join_open_groups();
    }

    pub(super) fn wire_links(&mut self, owner: ComponentId, of_calls: bool) {
        let frame = self.component_frames[owner];
        let layout = self.frames[frame].layout;
        let has_calls = self.has_calls(owner);
        let starts_at_call = |path: &Path| {
            has_calls && layout.find(&path.segments[0].name, |it| it == MemberKind::Call).is_some()
        };
        for (index, member) in self.members(frame) {
            if member.kind == MemberKind::Connection
                && !self.stopped
                && let (Some(ends), Some(Element::Link(link))) =
                    (ends(member), self.elements(frame, index).next())
                && (starts_at_call(&ends.source) || starts_at_call(&ends.destination)) == of_calls
            {
                self.wire_link(link, ends);
            }
        }
    }

    fn wire_link(&mut self, link: LinkId, ends: &'a ConnectionEnds) {
        let owner = self.instance.links[link].owner;
        let paths = [&ends.source, &ends.destination];
        let [sources, destinations] = paths.map(|path| {
            let found = self.resolve(owner.into(), path, Goal::End);
            found.map_err(|problem| self.report.add(problem)).unwrap_or_default()
        });
        let (Some(&source), Some(&destination)) = (sources.first(), destinations.first()) else {
            return;
        };
        let (from, to) = (self.place(source, owner).sizes, self.place(destination, owner).sizes);
        let shape = self.shape(link);
        let is_indexed = paths.iter().flat_map(|it| &it.segments).any(|it| !it.indices.is_empty());
        let shape = match shape {
            Some(shape) if is_indexed || !shape.fits(&from, &to) => {
                self.pairings.insert(link, Pairing::EndToEnd(shape));
                return self.join_each(link, &sources, &destinations);
            }
            Some(shape) => {
                self.pairings.insert(link, Pairing::Chosen);
                shape
            }
            None if is_indexed => {
                self.pairings.insert(link, Pairing::Chosen);
                if sources.len() != destinations.len() {
                    return self.join_each(link, &sources, &destinations);
                }
                let pairs = sources.iter().zip(&destinations);
                return pairs.for_each(|(&from, &to)| self.join_elements(link, from, to));
            }
            None if from.is_empty() || to.is_empty() => {
                return self.join_each(link, &sources, &destinations);
            }
            None => {
                self.pairings.insert(link, Pairing::Default);
                Shape::default_for(&from, &to)
            }
        };
        let is_regular = |elements: &[Element], sizes: &[u32]| {
            let same = |&element: &Element| self.place(element, owner).sizes[..] == *sizes;
            elements.iter().all(same)
                && elements.len() == sizes.iter().map(|&n| n as usize).product::<usize>()
        };
        if !(shape.fits(&from, &to)
            && is_regular(&sources, &from)
            && is_regular(&destinations, &to))
        {
            return self.report_misfit(link, &from, &to);
        }
        for &source in &sources {
            let indices = self.place(source, owner).indices;
            let blocks = shape.partners(&indices, &to);
            let mut partners: Vec<_> =
                blocks.flat_map(|it| positions(it.into_iter(), &to)).collect();
            partners.sort_unstable();
            partners.dedup();
            self.join_each(
                link,
                &[source],
                &partners.iter().map(|&at| destinations[at]).collect::<Vec<_>>(),
            );
            if self.stopped {
                return;
            }
        }
    }

    fn join_each(&mut self, link: LinkId, sources: &[Element], destinations: &[Element]) {
        let count = self.instance.wires.all.len() + sources.len() * destinations.len();
        if self.fits(SEGMENTS, count, self.instance.links[link].span) {
            for &source in sources {
                destinations.iter().for_each(|&to| self.join_elements(link, source, to));
            }
        }
    }

    fn join_elements(&mut self, link: LinkId, source: Element, destination: Element) {
        let [source, destination] = [source, destination].map(|element| match element {
            Element::Feature(id) => End::Feature(id),
            other => End::Component(self.instance.component_of(other)),
        });
        self.join(Join { link, source, destination, in_group: false });
    }
}
