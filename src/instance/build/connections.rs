//! Follows wires from each ultimate source to each ultimate destination.

use fixedbitset::FixedBitSet;
use index_vec::IndexVec;
use smallvec::SmallVec;

use super::Builder;
use super::arrays::Pairing;
use super::associate::OF_DATA;
use crate::diagnostic::Diagnostic;
use crate::instance::limits::{CONNECTIONS, STEPS};
use crate::instance::wires::{Wire, WireId};
use crate::instance::{
    Carries, ComponentId, Connection, ConnectionId, End, FeatureId, Instance, codes,
};
use crate::syntax::ast::{Arrow, Category, Direction, FeatureKind};

/// The wires of each connection.
pub type Routes = IndexVec<ConnectionId, SmallVec<[WireId; 4]>>;

impl Builder<'_, '_> {
    pub(super) fn trace_connections(&mut self) -> Routes {
        self.instance.wires.sort();
        let count = self.instance.wires.all.len();
        let by_default = !self.pairings.values().any(|it| matches!(it, Pairing::EndToEnd(_)));
        let mut routes = Routes::new();
        let (mut route, mut on_route) = (Vec::<WireId>::new(), FixedBitSet::with_capacity(count));
        let mut pending = Vec::new();
        let mut steps = 0;
        for start in (0..count).map(WireId::new) {
            if self.is_start(self.instance.wires.all[start]) {
                pending.push((0, start));
            }
            while let Some((depth, id)) = pending.pop() {
                route.drain(depth..).for_each(|left| on_route.remove(left.index()));
                // A loop of links that only pass things on has no destination.
                if on_route.put(id.index()) {
                    continue;
                }
                route.push(id);
                let before = pending.len();
                self.onward(&route, by_default, &mut |next| pending.push((depth + 1, next)));
                pending[before..].reverse();
                let is_end = pending.len() == before;
                steps += if is_end { route.len() } else { pending.len() - before };
                let span = self.instance.links[self.instance.wires.all[id].link].span;
                if !(self.fits(STEPS, steps, span) && self.fits(CONNECTIONS, routes.len(), span)) {
                    return routes;
                }
                if is_end && self.add_connection(&route) {
                    routes.push(SmallVec::from_slice(&route));
                }
            }
        }
        routes
    }

    /// Whether connections end at a feature, and others begin on its far side.
    fn is_stop(&self, feature: FeatureId, access: bool) -> bool {
        let feature = &self.instance.features[feature];
        let category = self.instance.components[feature.owner].category;
        matches!(category, Category::Thread | Category::Device)
            && !(access && feature.direction == Some(Direction::Provides))
    }

    /// Whether `next` carries on what `wire` does, on the other side of the feature between them.
    fn continues(&self, feature: FeatureId, wire: &Wire, next: &Wire) -> bool {
        let is_inside = |wire: &Wire| self.instance.is_inside(feature, wire.link);
        wire.access == next.access && is_inside(wire) != is_inside(next)
    }

    fn is_start(&self, wire: Wire) -> bool {
        let End::Feature(feature) = wire.source else { return true };
        let wires = &self.instance.wires;
        self.is_stop(feature, wire.access)
            || !wires
                .entering(feature)
                .iter()
                .any(|&id| self.continues(feature, &wires.all[id], &wire))
    }

    /// Visits the wires that carry on a route. If arrays are paired `by_default`, it passes over
    /// those that lead to the wrong element, so that wide arrays take linear time.
    fn onward(&self, route: &[WireId], by_default: bool, visit: &mut dyn FnMut(WireId)) {
        let wires = &self.instance.wires;
        let wire = &wires.all[route[route.len() - 1]];
        let Some(feature) = wire.destination.as_feature() else { return };
        if self.is_stop(feature, wire.access) {
            return;
        }
        let mut rest = wires.leaving(feature);
        while let Some(&first) = rest.first() {
            let link = wires.all[first].link;
            let count = rest.partition_point(|&id| wires.all[id].link == link);
            let (same_link, later) = rest.split_at(count);
            rest = later;
            if self.continues(feature, wire, &wires.all[first]) {
                match self.partner(route, same_link).filter(|_| by_default) {
                    Some(partner) => visit(partner),
                    None => same_link.iter().copied().for_each(&mut *visit),
                }
            }
        }
    }

    /// Among wires that fan out to the first array on the destination's side, the one to the
    /// element that has the index of the route's source.
    fn partner(&self, route: &[WireId], fan: &[WireId]) -> Option<WireId> {
        let wires = &self.instance.wires.all;
        let first = *fan.get(..2)?.first()?;
        let whole = || route.iter().copied().chain([first]);
        if whole().any(|id| matches!(self.pairings.get(&wires[id].link), Some(Pairing::Chosen))) {
            return None;
        }
        let top = self.top(whole())?;
        let source = self.place(wires[route[0]].source.into(), top);
        let partner = *fan.get(*source.indices.first()? as usize - 1)?;
        let destination = self.place(wires[partner].destination.into(), top);
        let is_whole_array = destination.sizes[..] == [fan.len() as u32];
        (is_whole_array
            && source.sizes[0] == destination.sizes[0]
            && source.indices[0] == destination.indices[0])
            .then_some(partner)
    }

    /// The component in which a route crosses from one part to another, if it does.
    fn top(&self, route: impl Iterator<Item = WireId>) -> Option<ComponentId> {
        let wires = route.map(|id| &self.instance.wires.all[id]);
        let owners = wires.filter(|wire| self.crosses(wire));
        owners.map(|wire| self.instance.links[wire.link].owner).min()
    }

    fn crosses(&self, wire: &Wire) -> bool {
        let is_own =
            |end: End| end.as_feature().is_some_and(|it| self.instance.is_inside(it, wire.link));
        !is_own(wire.source) && !is_own(wire.destination)
    }

    /// Adds the connection along a route, unless it joins array elements that are not paired.
    fn add_connection(&mut self, route: &[WireId]) -> bool {
        let top = self.top(route.iter().copied());
        let has_arrays = !self.sizes.is_empty();
        if top.is_some_and(|top| has_arrays && !self.is_paired(route, top)) {
            return false;
        }
        let wires = || route.iter().map(|&id| &self.instance.wires.all[id]);
        let (first, last) =
            (self.instance.wires.all[route[0]], self.instance.wires.all[route[route.len() - 1]]);
        let has_value = |feature: FeatureId| {
            self.instance.associations.of(feature.into()).any(|it| !OF_DATA.contains(&it.property))
        };
        let passed = wires().skip(1).filter_map(|wire| wire.source.as_feature());
        let connection = Connection {
            valued_features: passed
                .filter(|&it| self.instance.with_groups(it).any(has_value))
                .collect(),
            kind: self.carries(first.source, last.destination, first.access),
            source: first.source,
            destination: last.destination,
            segments: wires().map(|wire| wire.link).collect(),
            complete: top.is_some(),
            bidirectional: wires()
                .all(|it| self.instance.links[it.link].arrow == Arrow::Bidirectional),
        };
        self.instance.connections.push(connection);
        true
    }

    /// Arrays are paired from end to end, even where the links between them pass single features.
    fn is_paired(&mut self, route: &[WireId], top: ComponentId) -> bool {
        let wires = &self.instance.wires.all;
        let source = self.place(wires[route[0]].source.into(), top);
        let destination = self.place(wires[route[route.len() - 1]].destination.into(), top);
        let pairings = || {
            route.iter().filter_map(|&id| Some((wires[id], self.pairings.get(&wires[id].link)?)))
        };
        let shaped = pairings().find_map(|(wire, pairing)| match pairing {
            Pairing::EndToEnd(shape) => Some((wire, shape)),
            _ => None,
        });
        let Some((wire, shape)) = shaped else {
            let sizes = source.sizes.iter().zip(&destination.sizes);
            let shared = sizes.take_while(|(from, to)| from == to).count();
            if pairings().any(|(_, pairing)| matches!(pairing, Pairing::Chosen)) {
                return true;
            }
            if shared < source.sizes.len().min(destination.sizes.len()) {
                self.warn_of_unequal_arrays(route, top, [&source.sizes, &destination.sizes]);
            }
            return source.indices[..shared] == destination.indices[..shared];
        };
        let (from, to) = if wire.reversed { (destination, source) } else { (source, destination) };
        if pairings().any(|(wire, it)| matches!(it, Pairing::Default) && self.crosses(&wire)) {
            let message = "this pattern is about arrays that another segment pairs one to one";
            let span = self.instance.links[wire.link].span;
            let diagnostic = Diagnostic::error(codes::NOT_INSTANTIATED, span, message);
            self.report.add(diagnostic.with_help("write it on the segment that joins the arrays"));
        } else if shape.fits(&from.sizes, &to.sizes) {
            return shape.joins(&from, &to);
        } else if !(from.sizes.is_empty() && to.sizes.is_empty()) {
            self.report_misfit(wire.link, &from.sizes, &to.sizes);
        }
        true
    }

    fn warn_of_unequal_arrays(&mut self, route: &[WireId], top: ComponentId, sizes: [&[u32]; 2]) {
        let Instance { links, wires, .. } = &self.instance;
        let crossing =
            route.iter().map(|&id| &links[wires.all[id].link]).find(|it| it.owner == top);
        let (span, [from, to]) = (crossing.expect("a route crosses at its top").span, sizes);
        if !self.report.has_warning(codes::UNMATCHED_ENDS, span) {
            let message = format!(
                "this connection leads from an array of size {from:?} to one of size {to:?}, so each element is joined to each"
            );
            let warning = Diagnostic::warning(codes::UNMATCHED_ENDS, span, message);
            self.report.add(warning.with_help(
                "say which elements are joined with Connection_Pattern or Connection_Set",
            ));
        }
    }

    fn carries(&self, source: End, destination: End, access: bool) -> Carries {
        let kinds = [source, destination].map(|end| match end {
            End::Feature(id) => self.instance.features[id].kind,
            End::Component(id) => FeatureKind::Access(self.instance.components[id].category),
        });
        match kinds {
            [_, FeatureKind::Access(category)] | [FeatureKind::Access(category), _] if access => {
                Carries::Access(category)
            }
            _ if access => Carries::Access(Category::Abstract),
            [FeatureKind::Parameter, _] | [_, FeatureKind::Parameter] => Carries::Parameter,
            [FeatureKind::Group { .. }, FeatureKind::Group { .. }] => Carries::FeatureGroup,
            [
                FeatureKind::Abstract | FeatureKind::Group { .. },
                FeatureKind::Abstract | FeatureKind::Group { .. },
            ] => Carries::Feature,
            _ => Carries::Port,
        }
    }
}
