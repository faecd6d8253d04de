//! Turns annotations into changes of text.
//!
//! They go into the properties of the variant's root, since the base often shares all else.

mod layout;
mod split;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Bench, Plan, plan};
use crate::analysis::ProposedValue;
use crate::analysis::{Options, Proposal};
use crate::instance::{Association, Element, Instance, Property, Value};
use crate::names::{ClassifierId, Namespace, Scope};
use crate::project::{Compared, Project};
use crate::source::{Sources, Span};
use crate::syntax::TokenKind;
use crate::syntax::ast::{Classifier, Dialect, Name, PropertyAssociation, Section, ValueKind};
use layout::Text;

/// Replaces a span. A list of them is sorted, and none overlaps another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    fn insert(file: Span, at: u32, text: impl Into<String>) -> Self {
        Self::replace(Span { start: at, end: at, ..file }, text)
    }

    fn replace(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }
}

/// The edits that give the variant of `compared` these annotations, and hide them from its base.
///
/// They may touch several files. Absent if a proposal cannot be written, as against a `constant`.
pub fn edits(project: &Project, compared: &Compared, proposals: &[Proposal]) -> Option<Vec<Edit>> {
    let bench = Bench::new(project.sources(), compared, &Options::default());
    Some(bench.edits(project, &bench.plan(proposals)?))
}

/// The edits that write `Chaotic::Base` in an implementation. Both ids are of `project.names()`.
pub fn declare_base(project: &Project, variant: ClassifierId, base: ClassifierId) -> Vec<Edit> {
    let names = project.names();
    let mut writer = Writer::new(project.sources(), &names, variant);
    let mut name = (**names.name(base)).clone();
    name.package = name.package.filter(|it| Some(it) != names.name(variant).package.as_ref());
    let value = match (writer.dialect, names.declaration(base).category) {
        (Dialect::V1, Some(category)) => format!("{category} {name}"),
        _ => format!("classifier ({name})"),
    };
    match writer.own(Property::Base).next() {
        Some(old) => writer.edits.push(Edit::replace(old.values[0].value.span, value)),
        None => writer.append(&[format!("{} => {value};", Property::Base)]),
    }
    writer.finish(name.package)
}

/// A text after the edits of its file.
pub fn edited(text: &str, edits: &[Edit]) -> String {
    let (mut new, mut copied) = (String::new(), 0);
    for edit in edits {
        new.extend([&text[copied..edit.span.start as usize], &edit.text]);
        copied = edit.span.end as usize;
    }
    new + &text[copied..]
}

impl Bench<'_> {
    pub fn edits(&self, project: &Project, plan: &Plan) -> Vec<Edit> {
        self.edits_hidden_from(project, plan, &|user| self.compared.base.needs(user))
    }

    /// Where implementations that are not part of the base extend or contain the root.
    pub fn heirs(&self, project: &Project) -> Vec<Span> {
        split::uses(&project.names(), self.root(), &|user| !self.compared.base.needs(user))
    }

    pub fn root(&self) -> ClassifierId {
        let root = self.variant.components[Instance::ROOT].classifier.as_ref();
        root.expect("a root is an implementation").id
    }

    /// The classifiers whose declarations `is_blind` picks do not get the annotations.
    pub fn edits_hidden_from(
        &self,
        project: &Project,
        plan: &Plan,
        is_blind: &dyn Fn(Span) -> bool,
    ) -> Vec<Edit> {
        if plan.is_empty() {
            return Vec::new();
        }
        let (names, root) = (project.names(), self.root());
        let mut writer = Writer::new(project.sources(), &names, root);
        let mut new = self.associations(plan);

        let nameless = new.iter().map(|it| it.holder).filter(|&holder| {
            matches!(holder, Element::Link(_)) && self.compared.variant.instance.name(holder).is("")
        });
        for link in nameless.unique_by(|&link| self.variant.span(link)) {
            let (span, name) = (self.variant.span(link), self.variant.name(link));
            writer.edits.push(Edit::insert(span, span.start, format!("{name}: ")));
        }
        let uses = split::uses(&names, root, is_blind);
        if uses.is_empty() {
            new = writer.change_existing(new, &self.variant);
        }
        let lines = new.iter().map(|it| writer.line(it, &self.variant)).collect_vec();
        if uses.is_empty() {
            writer.append(&lines);
        } else {
            writer.split(&names, &uses, lines);
        }
        writer.finish(None)
    }

    /// The annotations of a plan. A list has its old items too.
    pub fn proposals(&self, plan: &Plan) -> Vec<Proposal> {
        let proposal = |it: Association| Proposal {
            property: it.property.name(),
            value: proposed(&it.value, &self.variant),
            path: self.variant.path(it.holder),
        };
        self.associations(plan).into_iter().map(proposal).collect()
    }

    /// By property, and then in the order of their elements' declarations.
    fn associations(&self, plan: &Plan) -> Vec<Association> {
        let mut all = plan::associations(plan, &self.variant);
        all.sort_by_key(|it| (it.property, self.variant.span(it.holder), it.holder));
        all
    }
}

/// Collects the edits for one implementation.
struct Writer<'a> {
    root: &'a Classifier,
    section: &'a Section,
    text: Text<'a>,
    dialect: Dialect,
    edits: Vec<Edit>,
}

impl<'a> Writer<'a> {
    fn new(sources: &'a Sources, names: &Namespace<'a>, root: ClassifierId) -> Self {
        let (Scope { section, dialect, .. }, root) =
            (&names.scopes[names.scope(root)], names.declaration(root));
        let text = Text::new(sources, root.span);
        Self { root, section, text, dialect: *dialect, edits: Vec::new() }
    }

    fn own(&self, property: Property) -> impl Iterator<Item = &'a PropertyAssociation> + use<'a> {
        self.root.properties.iter().filter(move |it| {
            it.property.name.is(property.name())
                && it.property.set.as_ref().is_some_and(|set| set.is(property.set()))
        })
    }

    fn line(&self, association: &Association, variant: &Instance) -> String {
        let value = value_text(&association.value, variant, self.dialect);
        match &*variant.path(association.holder) {
            "" => format!("{} => {value};", association.property),
            path => format!("{} => {value} applies to {path};", association.property),
        }
    }

    /// Changes what the root already says about these elements. Yields what is still to be added.
    fn change_existing(&mut self, new: Vec<Association>, variant: &Instance) -> Vec<Association> {
        let key = |it: &Association| (it.property, variant.path(it.holder).to_ascii_lowercase());
        let wanted: FxHashMap<_, _> = new.iter().map(|it| (key(it), it)).collect();
        let mut done = FxHashSet::default();
        for property in new.iter().map(|it| it.property).dedup() {
            for old in self.own(property) {
                let paths = old.applies_to.iter().map(|it| it.to_string().to_ascii_lowercase());
                let paths = paths.pad_using(1, |_| String::new());
                let hits = paths.map(|path| wanted.get(&(property, path)).copied()).collect_vec();
                let Some(all) = hits.iter().copied().collect::<Option<Vec<_>>>() else {
                    self.drop_targets(old, &hits.iter().map(Option::is_some).collect_vec());
                    continue;
                };
                let is_plain =
                    old.in_binding.is_empty() && old.values.iter().all(|it| it.in_modes.is_empty());
                if is_plain && all.iter().map(|it| &it.value).all_equal() {
                    self.change_value(old, all[0], variant);
                    done.extend(all.iter().map(|it| (property, it.holder)));
                } else {
                    self.edits.push(self.text.delete(old.span));
                }
            }
        }
        new.iter().filter(|it| !done.contains(&(it.property, it.holder))).cloned().collect()
    }

    /// A list gets its new items at its end, so that its comments stay.
    fn change_value(&mut self, old: &PropertyAssociation, new: &Association, variant: &Instance) {
        let text = |value| value_text(value, variant, self.dialect);
        let known = variant.property(new.holder, new.property, &variant.initial_modes());
        let known = known.map_or(0, |found| found.value.items().len());
        let written = &old.values[0].value;
        self.edits.push(match (&written.kind, &new.value) {
            (ValueKind::List(items), Value::List(all)) if let Some(last) = items.last() => {
                let more = all[known..].iter().map(|item| format!(", {}", text(item)));
                Edit::insert(last.span, last.span.end, more.collect::<String>())
            }
            _ => Edit::replace(written.span, text(&new.value)),
        });
    }

    /// Takes some paths, not all, out of an `applies to`, each with one comma.
    fn drop_targets(&mut self, old: &PropertyAssociation, dropped: &[bool]) {
        let first_kept = dropped.iter().position(|it| !it).unwrap_or_default();
        for at in dropped.iter().positions(|it| *it).filter(|_| !old.applies_to.is_empty()) {
            let path = old.applies_to[at].span;
            let left = if at < first_kept { at } else { at - 1 };
            let [left, right] = [left, left + 1].map(|at| old.applies_to[at].span);
            let gap = Span { start: left.end, end: right.start, ..path };
            let comma = self.text.tokens(gap).find(|it| it.0 == TokenKind::Comma).map(|it| it.1);
            let separator = comma.filter(|_| self.text.at(gap).trim() != ",").unwrap_or(gap);
            self.edits.extend([path, separator].map(|span| Edit::replace(span, "")));
        }
    }

    fn append(&mut self, lines: &[String]) {
        if lines.is_empty() {
            return;
        }
        let root = self.root;
        let [heading, member] = self.text.indents(root.span);
        let none = root.properties_section.and_then(|section| {
            self.text.tokens(section).find(|it| it.0 == TokenKind::None).map(|it| (it.1, section))
        });
        let edit = match (root.properties.last(), none) {
            (Some(last), _) => {
                self.text.after(last.span, self.text.indent(last.span).unwrap_or(&member), lines)
            }
            (None, Some((none, section))) => {
                let indent = self.text.indent(none).unwrap_or(&member);
                let text = lines.join(&format!("{}{indent}", self.text.line_end));
                Edit::replace(Span { end: section.end, ..none }, text)
            }
            (None, None) if let Some(section) = root.properties_section => {
                self.text.after(section, &member, lines)
            }
            (None, None) => {
                let next = root.annexes.first().map_or(root.end, |annex| annex.span);
                let lines = lines.iter().map(|line| format!("{member}{line}"));
                let section = [format!("{heading}properties")].into_iter().chain(lines);
                self.text.after(self.text.before(root.span, next), "", &section.collect_vec())
            }
        };
        self.edits.push(edit);
    }

    /// Adds the `with` clauses that are missing: for `Chaotic`, and for one more package.
    fn finish(mut self, package: Option<Name>) -> Vec<Edit> {
        let section = self.section;
        let imported = || section.withs.iter().flat_map(|with| &with.names);
        let libraries = [Name::new(Property::Base.set())].into_iter().chain(package);
        let missing = libraries.filter(|library| !imported().any(|it| it.name == *library));
        let lines = missing.map(|library| format!("with {library};")).collect_vec();
        if self.dialect == Dialect::V2 && !lines.is_empty() {
            let last = section.withs.last().map(|with| with.span);
            let peer = last.or(section.classifiers.first().map(|it| it.span));
            let indent = peer.and_then(|peer| self.text.indent(peer)).unwrap_or_default();
            self.edits.push(self.text.after(last.unwrap_or(section.keyword), indent, &lines));
        }
        self.edits.sort_by_key(|edit| edit.span);
        self.edits
    }
}

fn proposed(value: &Value, variant: &Instance) -> ProposedValue {
    let threads = value.items().iter().filter_map(Value::as_reference).map(|it| variant.path(it));
    let strings = value.items().iter().filter_map(Value::as_str).map(str::to_owned);
    match (value, value.items()) {
        (Value::Integer(most), _) => ProposedValue::AtMost(most.unsigned_abs()),
        (_, [Value::Reference(_), ..]) => ProposedValue::Threads(threads.collect()),
        (_, [Value::String(_), ..]) => ProposedValue::BasePaths(strings.collect()),
        _ => ProposedValue::True,
    }
}

fn value_text(value: &Value, variant: &Instance, dialect: Dialect) -> String {
    match (value, dialect) {
        (Value::Boolean(value), _) => value.to_string(),
        (Value::Integer(value), _) => value.to_string(),
        (Value::String(text), _) => format!("\"{}\"", text.replace('"', "\"\"")),
        (Value::Reference(it), Dialect::V1) => format!("reference {}", variant.path(*it)),
        (Value::Reference(it), Dialect::V2) => format!("reference ({})", variant.path(*it)),
        (Value::List(items), _) => {
            format!("({})", items.iter().map(|it| value_text(it, variant, dialect)).format(", "))
        }
        _ => unreachable!("no annotation that is proposed has another type"),
    }
}
