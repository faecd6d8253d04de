//! The values that a stream takes from its segments and from the flows through it.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::builder::Builder;
use crate::design::{Element, Stream, codes};
use crate::diagnostic::Diagnostic;
use crate::instance::{ConnectionId, FlowId, FlowStep, Found, LinkId, Property};

/// What a flow passes on to its connections.
const OF_FLOWS: [Property; 3] =
    [Property::InOrder, Property::LossTolerant, Property::ReorderTolerant];

/// The annotated flows through each connection.
pub(super) type AnnotatedFlows = FxHashMap<ConnectionId, Vec<FlowId>>;

/// Everything on which a value of one stream can be written.
#[derive(Default)]
pub(super) struct Segments {
    /// The highest first.
    pub links: SmallVec<[LinkId; 4]>,
    flows: SmallVec<[FlowId; 2]>,
}

impl Builder<'_> {
    pub fn annotated_flows(&self) -> AnnotatedFlows {
        let mut through = AnnotatedFlows::default();
        for (id, flow) in self.instance.flows.iter_enumerated() {
            if !OF_FLOWS.into_iter().any(|it| self.written(id, it).is_some()) || !self.is_active(id)
            {
                continue;
            }
            for path in flow.paths.iter().filter(|path| self.is_open(path)) {
                let between = path.steps.iter().flat_map(|step| match step {
                    FlowStep::Connections(connections) => &connections[..],
                    FlowStep::Component { .. } => &[],
                });
                for &connection in between.chain(&path.inside) {
                    let flows = through.entry(connection).or_default();
                    if flows.last() != Some(&id) {
                        flows.push(id);
                    }
                }
            }
        }
        through
    }

    pub fn segments(&self, connections: &[ConnectionId], flows: &AnnotatedFlows) -> Segments {
        let links = connections.iter().flat_map(|&it| &self.instance.connections[it].segments);
        let flows = connections.iter().filter_map(|connection| flows.get(connection)).flatten();
        Segments {
            flows: flows.copied().collect(),
            ..self.segments_of_links(links.copied().collect())
        }
    }

    pub fn segments_of_links(&self, mut links: SmallVec<[LinkId; 4]>) -> Segments {
        let depth = |link: LinkId| self.instance.ancestors(self.instance.links[link].owner).count();
        // Equally high links keep their order along the connection, not that of their declarations.
        links.sort_by_key(|&link| depth(link));
        if links.len() > 1 {
            let mut seen = FxHashSet::default();
            links.retain(|link| seen.insert(*link));
        }
        Segments { links, ..Segments::default() }
    }

    /// The written value, on which all must agree, else the one that the highest segment inherits.
    pub fn agreed(&mut self, segments: &Segments, property: Property) -> Option<Found> {
        if !self.instance.mentions(property) {
            return None;
        }
        let flows = if OF_FLOWS.contains(&property) { &segments.flows[..] } else { &[] };
        let on_links = segments.links.iter().filter_map(|&link| self.stated(link, property));
        let on_flows = flows.iter().filter_map(|&flow| self.written(flow, property));
        let mut values: SmallVec<[Found; 2]> = on_links.chain(on_flows).collect();
        if values.iter().any(|found| found.origin.is_written()) {
            values.retain(|found| found.origin.is_written());
            if let Some(other) = values.iter().find(|other| other.value != values[0].value) {
                self.report_disagreement(property, &values[0], other);
            }
        }
        values.into_iter().next()
    }

    fn report_disagreement(&mut self, property: Property, first: &Found, second: &Found) {
        let [first_path, second_path] = [first, second].map(|it| self.instance.path(it.holder));
        let message = format!(
            "`{first_path}` and `{second_path}` carry one stream, and give {property} different values"
        );
        let error = Diagnostic::error(codes::SEGMENTS_DISAGREE, second.span, message)
            .with_related(first.span, "the other value")
            .with_help("a value on any segment holds for the whole stream, so keep only one");
        self.diagnostics.push(error);
    }

    /// Fills in the segments of a stream and its `Chaotic` values.
    pub fn annotate(&mut self, stream: &mut Stream, segments: &Segments) {
        let element = |&link: &LinkId| match self.instance.name(link).as_str() {
            "" => Element { path: String::new(), span: self.instance.span(link) },
            _ => self.element(link),
        };
        stream.segments = segments.links.iter().map(element).collect();
        let mut mark = |property| {
            let found = self.agreed(segments, property);
            self.mark_of(found, property)
        };
        stream.in_order = mark(Property::InOrder);
        stream.tolerances.loss = mark(Property::LossTolerant);
        stream.tolerances.reorder = mark(Property::ReorderTolerant);
        stream.tolerances.optional = mark(Property::Optional);
        let Some(found) = self.agreed(segments, Property::MaxAge) else { return };
        match found.value.as_integer().map(u64::try_from) {
            Some(Ok(age)) => {
                stream.max_age = Some((age, self.annotation(&found, Property::MaxAge)))
            }
            _ => {
                let message = "Chaotic::MaxAge counts periods, so it cannot be negative";
                self.diagnostics.push(Diagnostic::error(
                    codes::UNUSABLE_VALUE,
                    found.span,
                    message,
                ));
            }
        }
    }
}
