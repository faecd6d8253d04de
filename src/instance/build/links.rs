//! Makes links, and takes each apart into wires between single features.

use super::Builder;
use super::arrays::{Pairing, Shape, positions};
use super::groups::Join;
use super::paths::Goal;
use crate::diagnostic::Diagnostic;
use crate::instance::limits::SEGMENTS;
use crate::instance::wires::Wire;
use crate::instance::{ComponentId, Element, End, Link, LinkId, codes};
use crate::names::codes::WRONG_CATEGORY;
use crate::names::{Item, Member, MemberKind};
use crate::syntax::ast::{
    self, Arrow, Category, ConnectionEnds, ConnectionKind, Direction, FeatureKind, Path, PortKind,
};

fn ends<'a>(member: &Member<'a>) -> Option<&'a ConnectionEnds> {
    let ends = |item| if let Item::Connection(it) = item { it.ends.as_ref() } else { None };
    member.latest(ends).map(|(ends, _)| ends)
}

/// What an end is, as far as that decides what it can be joined to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    Port(PortKind),
    Access(Category),
    Any,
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
        let has_calls = !self.instance.components[owner].sequences.is_empty();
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

    /// Adds a wire for each direction in which two ends without members can be joined.
    pub(super) fn join_leaves(&mut self, join: Join) {
        let Join { link, source, destination, .. } = join;
        let Link { kind, arrow, span, .. } = self.instance.links[link];
        let Some(access) = self.joins_access(join) else { return };
        let sends = |end| self.passes(end, link, access, true);
        let receives = |end| self.passes(end, link, access, false);
        let forward = sends(source) && receives(destination);
        let possible = sends(destination) && receives(source);
        let backward = possible && (arrow == Arrow::Bidirectional || access && !forward);
        if !self.fits(SEGMENTS, self.instance.wires.all.len(), span) {
            return;
        }
        let wire = Wire { source, destination, link, access, reversed: false };
        if forward {
            self.instance.wires.push(wire);
        }
        if backward {
            let (source, destination) = (destination, source);
            self.instance.wires.push(Wire { source, destination, reversed: true, ..wire });
        }
        if forward || backward {
            return;
        }
        let (from, to) = (self.end_name(source, link), self.end_name(destination, link));
        let mut diagnostic = if possible && join.in_group {
            let message =
                format!("`{to}` is not connected to `{from}`, which lies against the arrow");
            Diagnostic::warning(codes::WRONG_DIRECTION, span, message)
                .with_help("write `<->` to connect the members of both directions")
        } else {
            let message =
                format!("the directions of `{from}` and `{to}` do not allow this connection");
            Diagnostic::error(codes::WRONG_DIRECTION, span, message)
        };
        if possible && !join.in_group {
            diagnostic = diagnostic.with_help("swap the two ends");
        }
        for end in [source, destination] {
            diagnostic = diagnostic.with_related(self.instance.span(end), "declared here");
        }
        match kind {
            // Routes are never deduced from bus access.
            ConnectionKind::Access(Some(Category::Bus | Category::VirtualBus)) => {
                self.report.illegal(diagnostic);
            }
            _ => self.report.add(diagnostic),
        }
    }

    /// Whether an end can be the source of a wire of this link, or else its destination.
    fn passes(&self, end: End, link: LinkId, access: bool, as_source: bool) -> bool {
        let End::Feature(id) = end else { return as_source || !access };
        let outward = as_source != self.instance.is_inside(id, link);
        match self.instance.features[id].direction {
            None | Some(Direction::InOut) => true,
            Some(Direction::Provides | Direction::Requires) if !access => true,
            Some(Direction::Out | Direction::Provides) => outward,
            Some(Direction::In | Direction::Requires) => !outward,
        }
    }

    /// Whether a join hands on access, or `None` after an error if its ends do not go together.
    fn joins_access(&mut self, join: Join) -> Option<bool> {
        use Category::{Bus, Data, Subprogram, SubprogramGroup, VirtualBus};
        let Link { kind, span, .. } = self.instance.links[join.link];
        let carries_data = matches!(kind, ConnectionKind::Port(_) | ConnectionKind::Parameter);
        let is_access = matches!(kind, ConnectionKind::Access(_));
        let names =
            || (self.end_name(join.source, join.link), self.end_name(join.destination, join.link));
        let accessible = |it| matches!(it, Bus | VirtualBus | Data | Subprogram | SubprogramGroup);
        match (self.sort(join.source), self.sort(join.destination)) {
            (Sort::Any, Sort::Any) => return Some(is_access),
            (Sort::Port(PortKind::Event), Sort::Port(PortKind::Data | PortKind::EventData))
                if self.report.linting && !is_access && !join.in_group =>
            {
                let (from, to) = names();
                let message = format!("`{from}` is an event port, so it has no data for `{to}`");
                self.report.add(Diagnostic::error(WRONG_CATEGORY, span, message));
                return Some(false);
            }
            (Sort::Port(_) | Sort::Any, Sort::Port(_) | Sort::Any) if !is_access => {
                return Some(false);
            }
            (Sort::Access(Data), _) | (_, Sort::Access(Data)) if carries_data => {
                return Some(false);
            }
            (Sort::Access(it), Sort::Any) | (Sort::Any, Sort::Access(it)) if accessible(it) => {
                return Some(true);
            }
            (Sort::Access(from), Sort::Access(to)) if !carries_data && accessible(from) => {
                let mixed = |a, b| (from, to) == (a, b) || (from, to) == (b, a);
                if from == to
                    || mixed(Bus, VirtualBus)
                    || mixed(Subprogram, SubprogramGroup)
                    || mixed(Subprogram, Data)
                {
                    return Some(true);
                }
            }
            _ => {}
        }
        let (from, to) = names();
        let message = format!("this kind of connection cannot join `{from}` and `{to}`");
        let diagnostic = Diagnostic::error(codes::UNMATCHED_ENDS, span, message)
            .with_related(self.instance.span(join.source), "declared here")
            .with_related(self.instance.span(join.destination), "declared here");
        self.report.add(diagnostic);
        None
    }

    fn sort(&self, end: End) -> Sort {
        match end {
            End::Component(id) => match self.instance.components[id].category {
                Category::Abstract => Sort::Any,
                category => Sort::Access(category),
            },
            End::Feature(id) => match self.instance.features[id].kind {
                FeatureKind::Port(kind) => Sort::Port(kind),
                FeatureKind::Parameter => Sort::Port(PortKind::Data),
                FeatureKind::Access(category) => Sort::Access(category),
                _ => Sort::Any,
            },
        }
    }

    /// The path of an end from the owner of a link.
    pub(super) fn end_name(&self, end: End, link: LinkId) -> String {
        let (path, owner) =
            (self.instance.path(end), self.instance.path(self.instance.links[link].owner));
        path[owner.len()..].trim_start_matches('.').to_owned()
    }
}
