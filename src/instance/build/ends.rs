//! Joins two single ends by wires, if their kinds and directions go together.

use super::Builder;
use super::groups::Join;
use crate::diagnostic::Diagnostic;
use crate::instance::limits::SEGMENTS;
use crate::instance::wires::Wire;
use crate::instance::{End, Link, LinkId, codes};
use crate::names::codes::WRONG_CATEGORY;
use crate::syntax::ast::{Arrow, Category, ConnectionKind, Direction, FeatureKind, PortKind};

/// What an end is, as far as that decides what it can be joined to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    Port(PortKind),
    Access(Category),
    Any,
}

impl Builder<'_, '_> {
    /// Adds a wire for each direction in which two ends without members can be joined.
    pub(super) fn join_leaves(&mut self, join: Join) {
        let Join { link, source, destination, .. } = join;
        let Link { kind, arrow, span, .. } = self.instance.links[link];
        let Some(access) = self.joins_access(join) else { return };
        let sends = |end| self.passes(end, link, access, true);
        let receives = |end| self.passes(end, link, access, false);
        let forward = sends(source) && receives(destination);
        let possible = sends(destination) && receives(source);
        // Parameters say themselves which way they go, so a swapped arrow leaves no doubt.
        let is_swapped = possible
            && !forward
            && kind == ConnectionKind::Parameter
            && arrow != Arrow::Bidirectional;
        let backward =
            possible && (arrow == Arrow::Bidirectional || access && !forward || is_swapped);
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
        if is_swapped || !(forward || backward) {
            let diagnostic = self.wrong_direction(join, possible);
            if is_swapped {
                self.report.illegal(diagnostic)
            } else {
                self.report_link(link, diagnostic)
            }
        }
    }

    /// Routes are never deduced from bus access, so a fault in that leaves the analysis unharmed.
    pub(super) fn report_link(&mut self, link: LinkId, diagnostic: Diagnostic) {
        match self.instance.links[link].kind {
            ConnectionKind::Access(Some(Category::Bus | Category::VirtualBus)) => {
                self.report.illegal(diagnostic)
            }
            _ => self.report.add(diagnostic),
        }
    }

    /// The opposite direction may be `possible`.
    fn wrong_direction(&self, join: Join, possible: bool) -> Diagnostic {
        let Join { link, source, destination, .. } = join;
        let span = self.instance.links[link].span;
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
        diagnostic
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
        self.report_link(join.link, diagnostic);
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
