//! Makes flows, and follows each through flow implementations down to its connections.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Builder;
use super::connections::Routes;
use super::paths::{Elements, Goal};
use crate::diagnostic::{Diagnostic, Severity};
use crate::instance::limits::{DEPTH, FLOW_STEPS};
use crate::instance::{
    ComponentId, ConnectionId, Element, End, FeatureId, Flow, FlowId, FlowPath, FlowStep, Instance,
    LinkId, Origin, codes,
};
use crate::names::codes::CYCLE;
use crate::names::{Item, Member, MemberKind, Problem};
use crate::syntax::ast::{self, Category, FlowKind};

/// What a flow's declaration names.
#[derive(Clone, Default)]
struct Outline {
    /// Each step has several elements if it names an array.
    steps: Vec<Elements>,
    implementations: SmallVec<[FlowId; 1]>,
}

/// The flows' outlines, and the connections of the links in them.
struct Map<'r> {
    outlines: IndexVec<FlowId, Outline>,
    routes: &'r Routes,
    /// By a link, and by the part that its wire leaves, or `None` for any.
    connections: FxHashMap<(LinkId, Option<ComponentId>), Vec<ConnectionId>>,
    steps: usize,
}

/// A path that is partly followed.
#[derive(Clone, Default)]
struct Walk {
    /// The flows that it is inside, and the next step of each.
    stack: SmallVec<[(FlowId, usize); 4]>,
    path: FlowPath,
    /// The links since the last component.
    run: SmallVec<[LinkId; 4]>,
    /// Where the run starts.
    from: Option<Element>,
    /// The part that was left last, at the level of the run's last link.
    left: Option<ComponentId>,
    /// The element that is chosen for the next step, if that names an array or has alternatives.
    choice: Option<Element>,
}

impl<'n, 'a> Builder<'n, 'a> {
    pub(super) fn add_flow(
        &mut self,
        owner: ComponentId,
        index: usize,
        member: &'n Member<'a>,
        declaration: &'a ast::Flow,
    ) {
        let frame = self.component_frames[owner];
        let (layout, name) = (self.frames[frame].layout, &declaration.name);
        let is_flow = |kind| kind == MemberKind::Flow;
        let mut specification = None;
        if member.kind == MemberKind::FlowImplementation {
            let found = layout.find(name, is_flow).and_then(|it| self.elements(frame, it).next());
            let Some(Element::Flow(found)) = found else {
                let message = format!("the type has no flow specification `{name}`");
                let problem = Problem::unknown(name.span, message);
                return self.report.add(problem.with_hint(|| layout.similar(name, is_flow)));
            };
            specification = Some(found);
        }
        let flow = Flow {
            name: name.name.clone(),
            owner,
            kind: declaration.kind,
            specification,
            in_modes: self.member_modes(frame, member),
            paths: Vec::new(),
            span: name.span,
        };
        let id = self.instance.flows.push(flow);
        self.fill(frame, index, id.index(), 1);
    }

    pub(super) fn expand_flows(&mut self, routes: &Routes) {
        if self.instance.flows.is_empty() || self.stopped {
            return;
        }
        let outlines = self.outline_flows();
        let mut map = Map { outlines, routes, connections: FxHashMap::default(), steps: 0 };
        for (connection, route) in routes.iter_enumerated() {
            for wire in route.iter().map(|&id| &self.instance.wires.all[id]) {
                for part in [None, Some(self.instance.component_of(wire.source))] {
                    map.connections.entry((wire.link, part)).or_default().push(connection);
                }
            }
        }
        // The flows inside threads come first, since those around them take their connections.
        for id in self.instance.flows.indices().rev() {
            let Flow { kind, specification, .. } = self.instance.flows[id];
            if let Some(specification) = specification {
                self.share_values(specification.into(), id.into(), Origin::Declaration);
            }
            if kind == FlowKind::EndToEnd || specification.is_some() {
                self.instance.flows[id].paths = self.follow_flow(id, &mut map);
            }
        }
    }

    fn outline_flows(&mut self) -> IndexVec<FlowId, Outline> {
        let mut outlines = index_vec::index_vec![Outline::default(); self.instance.flows.len()];
        for owner in self.components_from(Instance::ROOT) {
            let frame = self.component_frames[owner];
            for (index, member) in self.members(frame) {
                let Item::Flow(_) = member.item() else { continue };
                let Some(Element::Flow(id)) = self.elements(frame, index).next() else { continue };
                let written = member.latest(|item| match item {
                    Item::Flow(it) if !it.elements.is_empty() => Some(&it.elements),
                    _ => None,
                });
                for path in written.into_iter().flat_map(|(paths, _)| paths) {
                    let found = self.resolve(owner.into(), path, Goal::Any);
                    let found = found.map_err(|problem| self.report_for(id, problem));
                    outlines[id].steps.push(found.unwrap_or_default());
                }
                if let Some(specification) = self.instance.flows[id].specification {
                    outlines[specification].implementations.push(id);
                }
            }
        }
        outlines
    }

    /// A fault in a flow is an error if the flow has a property that the analysis reads.
    fn report_for(&mut self, flow: FlowId, problem: Problem<'_>) {
        let specification = self.instance.flows[flow].specification;
        let mut values = [flow]
            .into_iter()
            .chain(specification)
            .flat_map(|it| self.instance.associations.of(it.into()));
        if values.any(|it| it.property.is_chaotic()) {
            self.report.add(problem);
        } else {
            self.report.illegal(problem);
        }
    }

    fn follow_flow(&mut self, flow: FlowId, map: &mut Map<'_>) -> Vec<FlowPath> {
        let span = self.instance.flows[flow].span;
        let mut paths = Vec::new();
        let mut walks = vec![Walk { stack: smallvec::smallvec![(flow, 0)], ..Walk::default() }];
        let mut broken = None;
        while let Some(mut walk) = walks.pop() {
            let outcome = loop {
                map.steps += 1;
                if !(self.fits(FLOW_STEPS, map.steps, span)
                    && self.fits(DEPTH, walk.stack.len(), span))
                {
                    return paths;
                }
                match self.advance(&mut walk, &mut walks, map) {
                    Ok(true) => {}
                    Ok(false) => break self.close_run(&mut walk, None, map),
                    Err(fault) => break Err(fault),
                }
            };
            match outcome {
                Ok(()) => paths.push(walk.path),
                Err(fault) => broken = broken.or(fault),
            }
        }
        // Among alternatives and array elements, some choices are bound not to be joined.
        if let Some(fault) = broken.filter(|_| paths.is_empty()) {
            let mut values = self.instance.associations.of(flow.into());
            let is_annotated = values.any(|it| it.property.is_chaotic());
            let severity = if is_annotated { Severity::Error } else { fault.severity };
            self.report.add(Diagnostic { severity, span: Some(span), ..*fault });
        }
        paths
    }

    /// Takes one step, and says whether there was one. A fault without a diagnostic has been reported.
    fn advance(
        &self,
        walk: &mut Walk,
        others: &mut Vec<Walk>,
        map: &mut Map<'_>,
    ) -> Result<bool, Option<Box<Diagnostic>>> {
        let Some(&(flow, position)) = walk.stack.last() else { return Ok(false) };
        let Some(candidates) = map.outlines[flow].steps.get(position) else {
            walk.stack.pop();
            walk.left = Some(self.instance.flows[flow].owner);
            return Ok(true);
        };
        let chosen = match (walk.choice.take(), &candidates[..]) {
            (Some(chosen), _) | (None, &[chosen]) if self.alternatives(chosen, map).is_empty() => {
                chosen
            }
            (chosen, _) => {
                let choices = match chosen
                    .or(candidates.first().copied().filter(|_| candidates.len() == 1))
                {
                    Some(chosen) => {
                        self.alternatives(chosen, map).iter().map(|&it| it.into()).collect()
                    }
                    None => self.reachable(walk, candidates, map),
                };
                let (&first, rest) = choices.split_first().ok_or(None)?;
                map.steps += rest.len() * (1 + walk.path.steps.len());
                if map.steps <= FLOW_STEPS.most {
                    others.extend(
                        rest.iter().rev().map(|&it| Walk { choice: Some(it), ..walk.clone() }),
                    );
                }
                walk.choice = Some(first);
                return Ok(true);
            }
        };
        *walk.stack.last_mut().expect("it was just read") = (flow, position + 1);
        let owner = self.instance.flows[flow].owner;
        match chosen {
            Element::Link(link) => walk.run.push(link),
            Element::Flow(inner) => self.enter(walk, inner, map)?,
            Element::Component(component) => self.pass(walk, component, (None, None), map)?,
            Element::Feature(id) if self.instance.features[id].owner != owner => {
                self.pass(walk, self.instance.features[id].owner, (Some(id), Some(id)), map)?;
            }
            // The features of the outermost flow's owner bound it. Others lie within a run.
            Element::Feature(_) if walk.stack.len() == 1 => {
                self.close_run(walk, Some(chosen), map)?;
                walk.from = Some(chosen);
            }
            _ => {}
        }
        Ok(true)
    }

    /// The implementations that a flow specification stands for, outside threads and devices.
    fn alternatives<'m>(&self, element: Element, map: &'m Map<'_>) -> &'m [FlowId] {
        let Element::Flow(flow) = element else { return &[] };
        match self.instance.components[self.instance.flows[flow].owner].category {
            Category::Thread | Category::Device => &[],
            _ => &map.outlines[flow].implementations,
        }
    }

    /// The elements of an array that the last link of a walk leads to.
    fn reachable(&self, walk: &Walk, candidates: &[Element], map: &Map<'_>) -> Elements {
        let Some(&link) = walk.run.last() else { return candidates.into() };
        let connections =
            map.connections.get(&(link, walk.left)).or(map.connections.get(&(link, None)));
        let wires = connections.into_iter().flatten().flat_map(|&it| &map.routes[it]);
        let wires = wires.map(|&id| &self.instance.wires.all[id]).filter(|wire| wire.link == link);
        let part = |element: Element| self.instance.component_of(element);
        let mut found: Elements = wires
            .flat_map(|wire| {
                let first =
                    candidates.partition_point(|&it| part(it) < part(wire.destination.into()));
                candidates[first..]
                    .iter()
                    .take_while(move |&&it| part(it) == part(wire.destination.into()))
            })
            .copied()
            .collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    fn enter(
        &self,
        walk: &mut Walk,
        id: FlowId,
        map: &Map<'_>,
    ) -> Result<(), Option<Box<Diagnostic>>> {
        let flow = &self.instance.flows[id];
        walk.path.through.extend(flow.specification.into_iter().chain([id]));
        if flow.kind == FlowKind::EndToEnd || flow.specification.is_some() {
            if walk.stack.iter().any(|&(outer, _)| outer == id) {
                let message = format!("flow `{}` contains itself", flow.name);
                return Err(Some(Box::new(Diagnostic::error(CYCLE, flow.span, message))));
            }
            let has_links =
                map.outlines[id].steps.iter().any(|it| matches!(it[..], [Element::Link(_)]));
            if has_links || flow.specification.is_none() {
                walk.stack.push((id, 0));
                walk.left = Some(flow.owner);
                return Ok(());
            }
        }
        let outline = &map.outlines[flow.specification.unwrap_or(id)];
        for path in outline.implementations.iter().flat_map(|&it| &self.instance.flows[it].paths) {
            for step in &path.steps {
                if let FlowStep::Connections(connections) = step {
                    walk.path.inside.extend(connections);
                }
            }
        }
        let feature = |step: Option<&Elements>| match step?[..] {
            [Element::Feature(id)] => Some(id),
            _ => None,
        };
        let input = feature(outline.steps.first()).filter(|_| flow.kind != FlowKind::Source);
        let output = feature(outline.steps.last()).filter(|_| flow.kind != FlowKind::Sink);
        self.pass(walk, flow.owner, (input, output), map)
    }

    fn pass(
        &self,
        walk: &mut Walk,
        component: ComponentId,
        (input, output): (Option<FeatureId>, Option<FeatureId>),
        map: &Map<'_>,
    ) -> Result<(), Option<Box<Diagnostic>>> {
        self.close_run(walk, Some(input.map_or(component.into(), Element::from)), map)?;
        walk.path.steps.push(FlowStep::Component { component, input, output });
        walk.from = Some(output.map_or(component.into(), Element::from));
        walk.left = Some(component);
        Ok(())
    }

    /// Ends the run of links at `to`, and adds the connections that follow it.
    fn close_run(
        &self,
        walk: &mut Walk,
        to: Option<Element>,
        map: &Map<'_>,
    ) -> Result<(), Option<Box<Diagnostic>>> {
        let run = std::mem::take(&mut walk.run);
        let Some(&first) = run.first() else { return Ok(()) };
        let touches = |end: End, bound: Option<Element>| {
            bound.is_none_or(|it| {
                self.instance.is_within(end, it)
                    || matches!((end, it), (End::Feature(_), Element::Feature(_)))
                        && self.instance.is_within(it, end)
            })
        };
        let follows = |&connection: &ConnectionId| {
            map.routes[connection].windows(run.len()).any(|window| {
                let wires = || window.iter().map(|&id| &self.instance.wires.all[id]);
                let (head, tail) = (
                    self.instance.wires.all[window[0]],
                    self.instance.wires.all[window[run.len() - 1]],
                );
                let along = |from, to| touches(head.source, from) && touches(tail.destination, to);
                let links = || wires().map(|wire| wire.link);
                // Data may flow either way over an access connection.
                links().eq(run.iter().copied()) && along(walk.from, to)
                    || head.access && links().rev().eq(run.iter().copied()) && along(to, walk.from)
            })
        };
        let part = walk.from.map(|it| self.instance.component_of(it));
        let among = |part| {
            map.connections.get(&(first, part)).into_iter().flatten().copied().filter(follows)
        };
        let mut connections: Vec<_> = among(part).collect();
        if connections.is_empty() {
            connections.extend(among(None));
        }
        if connections.is_empty() {
            let message = "no connection joins the steps of this flow, so it is left out";
            let fault = Diagnostic::warning(codes::BROKEN_FLOW, None, message)
                .with_related(self.instance.links[first].span, "it breaks off at or after this");
            return Err(Some(Box::new(fault)));
        }
        connections.dedup();
        walk.path.steps.push(FlowStep::Connections(connections));
        Ok(())
    }
}
