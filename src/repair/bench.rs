//! Compares a pair again with other annotations.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::{self, Addition, Plan, Setting};
use crate::analysis::ProposedValue;
use crate::analysis::{self, Allowance, Comparison, KeptPair, Kind, Options, Proposal};
use crate::instance::{Association, Element, FlowStep, Instance, LinkId, Property, Value};
use crate::project::Compared;
use crate::source::{Sources, Span};
use crate::syntax::ast::{Category, Name};
use crate::syntax::{TokenKind, tokens};

/// A trial may take about half a second, or so many times the work of the first comparison.
const LEAST_ALLOWANCE: usize = 3_000_000;
const TIMES_THE_START: usize = 8;
const ALLOWANCES_TO_REFINE: usize = 2;

/// One base and one variant, ready for trials.
pub struct Bench<'a> {
    pub compared: &'a Compared,
    /// The variant, in which every connection has a name.
    pub variant: Cow<'a, Instance>,
    pub options: Options,
    /// What each trial may take, once it is known what a comparison does.
    allowance: Option<Allowance>,
    /// The work of all trials so far.
    spent: AtomicUsize,
    given_up: AtomicUsize,
    elements: FxHashMap<String, Element>,
    /// The written values with which one on a connection must agree, since they share a stream.
    rivals: FxHashMap<(Property, LinkId), Vec<Element>>,
    /// What a `constant` association keeps from being changed.
    constants: FxHashSet<(Property, Element)>,
}

/// A plan, and the comparison with it applied.
#[derive(Clone, Debug)]
pub struct State {
    pub plan: Plan,
    pub comparison: Comparison,
}

impl<'a> Bench<'a> {
    pub fn new(sources: &Sources, compared: &'a Compared, options: &Options) -> Self {
        let variant = with_names(sources, &compared.variant.instance);
        let components = variant.components.indices().map(Element::from);
        let links = variant.links.indices().map(Element::from);
        let elements = links.chain(components).map(|it| (variant.path(it), it)).collect();
        let is_constant = |it: &&Association| {
            tokens(sources.text(it.span)).any(|token| token.kind == TokenKind::Constant)
        };
        let chaotic = variant.associations().iter().filter(|it| it.property.is_chaotic());
        let constants = chaotic.filter(is_constant).map(|it| (it.property, it.holder)).collect();
        let (rivals, options) = (rivals(&variant), Options { is_trial: true, ..options.clone() });
        let (allowance, [spent, given_up]) = (None, [0, 0].map(AtomicUsize::new));
        Self { compared, variant, options, allowance, spent, given_up, elements, rivals, constants }
    }

    /// From now on a trial is given up if it takes far more than this comparison, or adds the first
    /// overrun, which no annotation can waive.
    pub fn allowing_for(self, start: &Comparison) -> Self {
        let units = LEAST_ALLOWANCE.max(TIMES_THE_START * start.work);
        let ends_with_overrun = start.findings.iter().all(|it| it.kind != Kind::Overrun);
        Self { allowance: Some(Allowance { units, ends_with_overrun }), ..self }
    }

    /// For a search that only refines an answer: tells whether it has had its share of work.
    pub(super) fn budget(&self) -> impl Fn() -> bool {
        let spent = || self.spent.load(Ordering::Relaxed);
        let until =
            self.allowance.map_or(usize::MAX, |it| spent() + ALLOWANCES_TO_REFINE * it.units);
        move || spent() >= until || self.options.must_stop()
    }

    /// How many trials have used up their allowance.
    pub(super) fn given_up(&self) -> usize {
        self.given_up.load(Ordering::Relaxed)
    }

    pub fn base(&self) -> &'a Instance {
        &self.compared.base.instance
    }

    /// The comparison with a plan applied. It is absent if the plan causes an error, or the trial
    /// is given up.
    pub fn compare(&self, plan: &Plan) -> Option<Comparison> {
        let mut options = self.options.clone();
        options.work.allowance = self.allowance;
        (!options.must_stop()).then_some(())?;
        let comparison = analysis::compare(self.base(), &self.annotated(plan), &options).0?;
        let most = self.allowance.map_or(usize::MAX, |it| it.units);
        self.spent.fetch_add(comparison.work.min(most), Ordering::Relaxed);
        self.given_up.fetch_add(usize::from(comparison.work >= most), Ordering::Relaxed);
        (comparison.work < most).then_some(comparison)
    }

    pub fn state(&self, plan: Plan) -> Option<State> {
        Some(State { comparison: self.compare(&plan)?, plan })
    }

    /// The designs with a plan applied: in the first modes with a finding, else in the first.
    pub fn designs(&self, plan: &Plan) -> Option<KeptPair> {
        let options = Options { keep_designs: true, ..self.options.clone() };
        analysis::compare(self.base(), &self.annotated(plan), &options).0?.designs
    }

    pub fn annotated(&self, plan: &Plan) -> Instance {
        self.variant.reassociated(|_| true, plan::associations(plan, &self.variant))
    }

    /// Absent if one of the proposals cannot be written.
    pub fn plan(&self, proposals: &[Proposal]) -> Option<Plan> {
        let additions = proposals.iter().map(|it| self.additions(it));
        self.complete(additions.collect::<Option<Vec<_>>>()?.concat())
    }

    /// Adds what keeps the segments of each stream in agreement, unless something is illegal.
    pub fn complete(&self, mut pending: Vec<Addition>) -> Option<Plan> {
        let mut plan = Plan::new();
        while let Some(addition) = pending.pop() {
            if !self.may_hold(&addition) {
                return None;
            }
            if let (true, Element::Link(link)) = (plan.insert(addition.clone()), addition.holder) {
                let rivals = self.rivals.get(&(addition.property, link)).into_iter().flatten();
                pending.extend(rivals.map(|&holder| Addition { holder, ..addition.clone() }));
            }
        }
        Some(plan)
    }

    /// A component or a connection of the variant.
    pub fn element(&self, path: &str) -> Option<Element> {
        self.elements.get(path).copied()
    }

    fn additions(&self, Proposal { property, value, path }: &Proposal) -> Option<Vec<Addition>> {
        let property =
            *Property::ALL.iter().find(|it| it.is_chaotic() && it.name() == *property)?;
        let thread =
            |path: &String| Some(Setting::Thread(self.variant.component_of(self.element(path)?)));
        let settings = match value {
            ProposedValue::True => vec![Setting::True],
            ProposedValue::AtMost(most) => vec![Setting::AtMost(u32::try_from(*most).ok()?.into())],
            ProposedValue::Threads(paths) => paths.iter().map(thread).collect::<Option<_>>()?,
            ProposedValue::BasePaths(paths) => {
                paths.iter().cloned().map(Setting::BasePath).collect()
            }
        };
        let holder = self.element(path)?;
        Some(settings.into_iter().map(|setting| Addition { property, holder, setting }).collect())
    }

    fn may_hold(&self, addition: &Addition) -> bool {
        use Category::*;
        let fits = |category| match addition.property {
            Property::Lossless => matches!(
                category,
                Processor | VirtualProcessor | Bus | VirtualBus | Device | System | Abstract
            ),
            Property::LossTolerant | Property::ReorderTolerant | Property::RateTolerant => {
                matches!(category, Subprogram | Thread | Device | Abstract)
            }
            Property::RaceTolerant => matches!(category, Data | Abstract),
            _ => true,
        };
        !self.constants.contains(&addition.key())
            && match addition.holder {
                Element::Component(id) => fits(self.variant.components[id].category),
                _ => true,
            }
    }
}

/// Only a named connection can be the target of `applies to`. The names are like `a_out_to_b_in`.
fn with_names<'a>(sources: &Sources, instance: &'a Instance) -> Cow<'a, Instance> {
    let mut instance = Cow::Borrowed(instance);
    let nameless = instance.links.iter().positions(|link| link.name.is("")).collect_vec();
    if nameless.is_empty() {
        return instance;
    }
    let texts = sources.ids().map(|id| &*sources.file(id).text);
    let words = texts.flat_map(|text| {
        let names = tokens(text).filter(|token| token.kind == TokenKind::Name);
        names.map(|token| Name::new(&text[token.start as usize..token.end as usize]))
    });
    let mut taken: FxHashSet<Name> = words.collect();
    let mut uses = FxHashMap::<String, usize>::default();
    let mut names = FxHashMap::<Span, Name>::default();
    for position in nameless {
        let link = &mut instance.to_mut().links[position];
        let invent = || {
            let stem = name_stem(sources.text(link.span));
            let uses = uses.entry(stem.clone()).or_default();
            loop {
                *uses += 1;
                let name = if *uses == 1 { stem.clone() } else { format!("{stem}_{uses}") };
                if taken.insert(Name::new(&name)) {
                    return Name::new(&name);
                }
            }
        };
        link.name = names.entry(link.span).or_insert_with(invent).clone();
    }
    instance
}

fn name_stem(connection: &str) -> String {
    let ends = tokens(connection)
        .take_while(|it| !matches!(it.kind, TokenKind::OpenBrace | TokenKind::In))
        .map(|it| (it.kind, &connection[it.start as usize..it.end as usize]));
    let mut words = ends.filter_map(|(kind, text)| match kind {
        TokenKind::Name => Some(text),
        TokenKind::Comment => None,
        _ => text.contains("->").then_some("to"),
    });
    words.join("_")
}

fn rivals(variant: &Instance) -> FxHashMap<(Property, LinkId), Vec<Element>> {
    let differs = |it: &&Association| {
        it.property.is_chaotic()
            && matches!(it.holder, Element::Link(_) | Element::Flow(_))
            && it.value != Value::Boolean(true)
    };
    let written = variant.associations().iter().filter(differs);
    let written = written.map(|it| (it.holder, it.property)).into_group_map();
    let mut rivals = FxHashMap::<_, Vec<_>>::default();
    if written.is_empty() {
        return rivals;
    }
    let mut note = |holder: Element, links: &[LinkId]| {
        for (&property, &link) in
            written.get(&holder).into_iter().flatten().cartesian_product(links)
        {
            rivals.entry((property, link)).or_default().push(holder);
        }
    };
    for connection in &variant.connections {
        connection.segments.iter().for_each(|&link| note(link.into(), &connection.segments));
    }
    for (id, flow) in variant.flows.iter_enumerated() {
        for step in flow.paths.iter().flat_map(|path| &path.steps) {
            let FlowStep::Connections(connections) = step else { continue };
            let holder = flow.specification.unwrap_or(id).into();
            connections.iter().for_each(|&it| note(holder, &variant.connections[it].segments));
        }
    }
    rivals
}
