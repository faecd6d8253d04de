//! All that a classifier declares and inherits, with each refinement beside what it refines.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{ClassifierId, Namespace, Problem, codes, did_you_mean};
use crate::diagnostic::{Diagnostic, Severity};
use crate::syntax::ast::{self, Category, ClassifierRef, FlowKind, Ident, Name, PropertyBlock};

/// How many classifiers may extend one another in a row.
const MAX_EXTENSIONS: usize = 1_000;

/// Up to this many members, a scan is quicker than a table.
const SCANNED: usize = 12;

#[derive(Debug, Default)]
pub(crate) struct Layout<'a> {
    /// The implementation and its ancestors, then the type and its ancestors.
    pub lineage: SmallVec<[ClassifierId; 2]>,
    /// Inherited ones first. The calls of a sequence follow it.
    pub members: Vec<Member<'a>>,
    /// The first member of each name, if there are too many to scan.
    table: FxHashMap<&'a Name, u32>,
    /// A feature group type that lists features of its own and is the inverse of another.
    pub mirrors_by_position: bool,
    pub has_prototypes: bool,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug)]
pub(crate) struct Member<'a> {
    pub kind: MemberKind,
    /// As the last declaration spells it.
    pub name: Option<&'a Ident>,
    /// The declaration, then its refinements, each with the classifier that it stands in.
    pub declarations: SmallVec<[(Item<'a>, ClassifierId); 1]>,
    /// It comes through an odd number of `inverse of`.
    pub inverted: bool,
    /// Another member of the same name.
    namesake: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemberKind {
    Prototype,
    Feature,
    Subcomponent,
    Sequence,
    Call,
    Connection,
    /// A flow specification or an end-to-end flow.
    Flow,
    FlowImplementation,
    Mode,
    Transition,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Item<'a> {
    Prototype(&'a ast::Prototype),
    Feature(&'a ast::Feature),
    Subcomponent(&'a ast::Subcomponent),
    Sequence(&'a ast::CallSequence),
    Call(&'a ast::Call),
    Connection(&'a ast::Connection),
    Flow(&'a ast::Flow),
    Mode(&'a ast::Mode),
    Transition(&'a ast::ModeTransition),
}

impl<'a> Layout<'a> {
    pub(super) fn new(names: &Namespace<'a>, classifier: ClassifierId) -> Self {
        let mut layout = Self::default();
        let mut inverted = SmallVec::<[bool; 4]>::new();
        layout.climb(names, classifier, &mut inverted);
        if names.declaration(classifier).implementation.is_some() {
            match names.type_of(classifier) {
                Ok(of_type) => {
                    layout.check_category(names, classifier, of_type, "implement");
                    layout.climb(names, of_type, &mut inverted);
                }
                Err(problem) => layout.diagnostics.push(*problem.diagnostic),
            }
        }
        for (within, inverted) in layout.lineage.clone().into_iter().zip(inverted).rev() {
            let declaration = names.declaration(within);
            if declaration.damaged {
                let message = format!("`{}` has a syntax error", names.name(within));
                let diagnostic =
                    Diagnostic::error(codes::DAMAGED, declaration.name_span(), message);
                layout.diagnostics.push(diagnostic);
            }
            layout.declare_all(declaration, within, inverted);
        }
        layout
    }

    /// The diagnostics. The hint for an unknown ancestor is found by asking for it again.
    pub fn problems<'n>(&'n self, names: &'n Namespace<'a>) -> impl Iterator<Item = Problem<'n>> {
        self.diagnostics.iter().map(move |diagnostic| {
            Problem::from(diagnostic.clone()).with_hint(move || {
                let problems = self.lineage.iter().flat_map(|&id| {
                    let declaration = names.declaration(id);
                    let references =
                        [&declaration.extends, &declaration.inverse_of].into_iter().flatten();
                    references
                        .map(move |it| names.resolve(names.scope(id), it))
                        .chain([names.type_of(id)])
                });
                let mut problems = problems.filter_map(Result::err);
                problems.find(|it| it.diagnostic.span == diagnostic.span)?.explained().help
            })
        })
    }

    /// The first member of this name whose kind is wanted.
    pub fn find(&self, name: &Name, wanted: impl Fn(MemberKind) -> bool) -> Option<usize> {
        self.named(name).find(|&index| wanted(self.members[index].kind))
    }

    pub fn similar(&self, name: &Name, wanted: impl Fn(MemberKind) -> bool) -> Option<String> {
        let members = self.members.iter().filter(|member| wanted(member.kind));
        did_you_mean(name.as_str(), members.filter_map(|member| member.name))
    }

    fn named(&self, name: &Name) -> impl Iterator<Item = usize> {
        let first = if self.members.len() > SCANNED {
            self.table.get(name).map(|&index| index as usize)
        } else {
            self.members.iter().position(|member| member.name.is_some_and(|own| own.name == *name))
        };
        std::iter::successors(first, |&index| Some(self.members[index].namesake? as usize))
    }

    /// Adds a classifier and its ancestors to the lineage.
    fn climb(
        &mut self,
        names: &Namespace<'a>,
        start: ClassifierId,
        inversions: &mut SmallVec<[bool; 4]>,
    ) {
        let (first, mut at, mut inverted) = (self.lineage.len(), start, false);
        loop {
            let halves: SmallVec<[ClassifierId; 2]> = match names.other_half(at) {
                None => smallvec![at],
                Some(other) if names.is_private(other) => smallvec![other, at],
                Some(other) => smallvec![at, other],
            };
            self.lineage.extend_from_slice(&halves);
            inversions.extend(halves.iter().map(|_| inverted));
            let declaration = names.declaration(at);
            let mirrored = declaration.inverse_of.as_deref();
            self.mirrors_by_position |= mirrored.is_some() && !declaration.features.is_empty();
            let mirrored = mirrored.filter(|_| declaration.features.is_empty());
            inverted ^= mirrored.is_some();
            let extended =
                || halves.iter().find_map(|&id| names.declaration(id).extends.as_deref());
            let Some(reference) = mirrored.or_else(extended) else { return };
            let parent = match names.resolve(names.scope(at), reference) {
                Ok(parent) => parent,
                Err(problem) => return self.diagnostics.push(*problem.diagnostic),
            };
            if self.lineage[first..].contains(&parent) {
                let message = format!("`{}` extends itself", names.name(parent));
                let diagnostic = Diagnostic::error(codes::CYCLE, reference.span, message)
                    .with_related(names.name(parent).span, "the cycle starts here");
                return self.diagnostics.push(diagnostic);
            }
            if self.lineage.len() - first >= MAX_EXTENSIONS {
                let name = names.name(start);
                let message = format!("`{name}` has more than {MAX_EXTENSIONS} ancestors");
                let diagnostic = Diagnostic::error(codes::MODEL_TOO_LARGE, name.span, message);
                return self.diagnostics.push(diagnostic);
            }
            self.check_category(names, at, parent, "extend");
            at = parent;
        }
    }

    fn check_category(
        &mut self,
        names: &Namespace<'a>,
        child: ClassifierId,
        parent: ClassifierId,
        verb: &str,
    ) {
        let (lower, upper) = (names.declaration(child), names.declaration(parent));
        let fits = lower.category == upper.category
            || lower.category.is_some() && upper.category == Some(Category::Abstract);
        if !fits
            || verb == "extend" && lower.implementation.is_some() != upper.implementation.is_some()
        {
            let message =
                format!("{} cannot {verb} {}", names.describe(child), names.describe(parent));
            let diagnostic = Diagnostic::error(codes::WRONG_CATEGORY, lower.name_span(), message);
            self.diagnostics.push(diagnostic.with_related(upper.name_span(), "declared here"));
        }
    }

    fn declare_all(&mut self, classifier: &'a ast::Classifier, within: ClassifierId, flip: bool) {
        use MemberKind as Kind;
        self.has_prototypes |= !classifier.prototypes.is_empty();
        self.members.reserve(
            classifier.features.len()
                + classifier.subcomponents.len()
                + classifier.connections.len(),
        );
        let mut declare = |kind, name, refined, item| {
            let declarations = smallvec![(item, within)];
            self.declare(
                Member { kind, name, declarations, inverted: flip, namesake: None },
                refined,
            );
        };
        for it in &classifier.prototypes {
            declare(Kind::Prototype, Some(&it.name), it.refined, Item::Prototype(it));
        }
        for it in &classifier.modes {
            declare(Kind::Mode, Some(&it.name), it.refined, Item::Mode(it));
        }
        for it in &classifier.transitions {
            declare(Kind::Transition, it.name.as_ref(), false, Item::Transition(it));
        }
        for it in &classifier.features {
            declare(Kind::Feature, Some(&it.name), it.refined, Item::Feature(it));
        }
        for it in &classifier.subcomponents {
            declare(Kind::Subcomponent, Some(&it.name), it.refined, Item::Subcomponent(it));
        }
        for it in &classifier.call_sequences {
            declare(Kind::Sequence, it.name.as_ref(), false, Item::Sequence(it));
            for call in &it.calls {
                declare(Kind::Call, Some(&call.name), false, Item::Call(call));
            }
        }
        for it in &classifier.connections {
            declare(Kind::Connection, it.name.as_ref(), it.refined, Item::Connection(it));
        }
        for it in &classifier.flows {
            let implements =
                classifier.implementation.is_some() && it.kind != FlowKind::EndToEnd && !it.refined;
            let kind = if implements { Kind::FlowImplementation } else { Kind::Flow };
            declare(kind, Some(&it.name), it.refined, Item::Flow(it));
        }
    }

    fn declare(&mut self, mut member: Member<'a>, refined: bool) {
        let index = self.members.len() as u32;
        let first = member.name.and_then(|name| self.named(name).next());
        if let Some(name) = member.name {
            let same = first.and_then(|_| self.find(name, |kind| kind == member.kind));
            if refined {
                return match same {
                    Some(same) => {
                        self.members[same].name = member.name;
                        self.members[same].declarations.extend(member.declarations);
                    }
                    None => self.diagnostics.push(self.nothing_to_refine(name, member.kind)),
                };
            }
            if let Some(first) = first {
                self.diagnostics.extend(self.members[same.unwrap_or(first)].clash(&member));
                member.namesake = self.members[first].namesake.replace(index);
            }
        }
        self.members.push(member);
        if self.members.len() > SCANNED {
            let from = if self.members.len() == SCANNED + 1 { 0 } else { index as usize };
            self.table.reserve(self.members.capacity() - self.table.len());
            for (index, member) in self.members.iter().enumerate().skip(from) {
                if let Some(name) = member.name {
                    self.table.entry(name).or_insert(index as u32);
                }
            }
        }
    }

    fn nothing_to_refine(&self, name: &Ident, kind: MemberKind) -> Diagnostic {
        // What an absent ancestor declares cannot be known.
        let absent = self.diagnostics.iter().take(2).find(|it| it.code == codes::ABSENT_LIBRARY);
        absent.cloned().unwrap_or_else(|| {
            let message = format!("no ancestor declares a `{name}` that this could refine");
            let is_first = self.diagnostics.is_empty();
            let help = is_first.then(|| self.similar(name, |other| other == kind)).flatten();
            Diagnostic { help, ..Diagnostic::error(codes::UNKNOWN_NAME, name.span, message) }
        })
    }
}

impl<'a> Member<'a> {
    /// The last declaration or refinement.
    pub fn item(&self) -> Item<'a> {
        self.declarations[self.declarations.len() - 1].0
    }

    /// What the last declaration that says anything about it says, and where that one stands.
    pub fn latest<T>(&self, part: impl Fn(Item<'a>) -> Option<T>) -> Option<(T, ClassifierId)> {
        self.declarations.iter().rev().find_map(|&(item, within)| Some((part(item)?, within)))
    }

    /// A name that is used twice is an error where it leaves open what a reference means.
    fn clash(&self, later: &Self) -> Option<Diagnostic> {
        use MemberKind::{Connection, Flow, FlowImplementation, Transition};
        if matches!((self.kind, later.kind), (Flow | FlowImplementation, FlowImplementation)) {
            return None;
        }
        let harmless = self.kind != later.kind || matches!(self.kind, Connection | Transition);
        let severity = if harmless { Severity::Warning } else { Severity::Error };
        let message = format!("`{}` is declared twice in this classifier", later.name?);
        let diagnostic =
            Diagnostic::new(severity, codes::DUPLICATE_NAME, later.name?.span, message)
                .with_related(self.name?.span, "the other declaration")
                .with_help("rename one, or write `refined to` if it refines an inherited one");
        Some(diagnostic)
    }
}

impl<'a> Item<'a> {
    pub fn properties(self) -> &'a PropertyBlock {
        match self {
            Self::Prototype(it) => &it.properties,
            Self::Feature(it) => &it.properties,
            Self::Subcomponent(it) => &it.properties,
            Self::Sequence(it) => &it.properties,
            Self::Call(it) => &it.properties,
            Self::Connection(it) => &it.properties,
            Self::Flow(it) => &it.properties,
            Self::Mode(it) => &it.properties,
            Self::Transition(it) => &it.properties,
        }
    }

    pub fn classifier(self) -> Option<&'a ClassifierRef> {
        match self {
            Self::Prototype(it) => it.classifier.as_deref(),
            Self::Feature(it) => it.classifier.as_deref(),
            Self::Subcomponent(it) => it.classifier.as_deref(),
            _ => None,
        }
    }

    pub fn dimensions(self) -> Option<&'a [ast::Dimension]> {
        match self {
            Self::Feature(it) => Some(&it.dimensions[..]),
            Self::Subcomponent(it) => Some(&it.dimensions[..]),
            _ => None,
        }
        .filter(|dimensions| !dimensions.is_empty())
    }

    pub fn in_modes(self) -> Option<&'a [ast::ModeRef]> {
        match self {
            Self::Subcomponent(it) => Some(&it.in_modes[..]),
            Self::Sequence(it) => Some(&it.in_modes[..]),
            Self::Connection(it) => Some(&it.in_modes[..]),
            Self::Flow(it) => Some(&it.in_modes[..]),
            _ => None,
        }
        .filter(|modes| !modes.is_empty())
    }
}

impl Namespace<'_> {
    /// Such as "the thread type `A::T`".
    pub(crate) fn describe(&self, classifier: ClassifierId) -> String {
        let declaration = self.declaration(classifier);
        let category = declaration.category.map_or("feature group", Category::as_str);
        let sort = if declaration.implementation.is_some() { "implementation" } else { "type" };
        format!("the {category} {sort} `{}`", self.name(classifier))
    }
}
