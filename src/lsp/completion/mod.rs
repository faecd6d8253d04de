//! Completion of names, properties, values and keywords.

mod context;

use gen_lsp_types::{CompletionItem, CompletionItemKind as Kind, CompletionList, CompletionParams};
use itertools::Itertools;

use super::snapshot::{Snapshot, covers};
use super::symbols::resembles;
use crate::names::{ClassifierId, Declared, Item, MemberKind, Namespace};
use crate::source::{Sources, Span};
use crate::syntax::TokenKind;
use crate::syntax::ast::{Category, DeclarationKind, Ident, Name, PropertyName, TypeKind};
use context::{Context, Wanted};

/// A longer list is marked as incomplete, so that the client asks again as the word grows.
const MAX_ITEMS: usize = 300;
/// How many property types may stand for one another in a row.
const MAX_ALIASES: usize = 32;

/// A whole name, its kind and a few words about it.
type Candidate = (String, Kind, String);

pub fn complete(snapshot: &Snapshot, params: &CompletionParams) -> Option<CompletionList> {
    let place = snapshot.place(&params.text_document_position_params)?;
    let context = Context::at(&snapshot.source(place.file).text, place.start)?;
    let names = snapshot.project.names();
    let scene = Scene { names: &names, sources: snapshot.project.sources(), place };
    let candidates = scene.candidates(&context);
    let is_incomplete = candidates.len() > MAX_ITEMS;
    let fitting =
        candidates.into_iter().filter(|it| !is_incomplete || resembles(&it.0, context.typed));
    let items = fitting.unique_by(|it| it.0.to_lowercase());
    let items = items.k_smallest_by_key(MAX_ITEMS, |it| (it.0.len(), it.0.clone()));
    let items = items.map(|(label, kind, detail)| CompletionItem {
        label,
        kind: Some(kind),
        detail: Some(detail).filter(|detail| !detail.is_empty()),
        ..CompletionItem::default()
    });
    Some(CompletionList { is_incomplete, items: items.collect(), ..CompletionList::default() })
}

/// The classifier whose declaration holds a place, also if its end is not written yet.
pub fn enclosing(names: &Namespace, place: Span) -> Option<ClassifierId> {
    let starts_before = |span: Span| span.file == place.file && span.start <= place.start;
    let last = names.classifiers().rfind(|&id| starts_before(names.declaration(id).span))?;
    let declaration = names.declaration(last);
    (covers(declaration.span, place) || declaration.damaged).then_some(last)
}

struct Scene<'n, 'a> {
    names: &'n Namespace<'a>,
    sources: &'n Sources,
    place: Span,
}

impl<'a> Scene<'_, 'a> {
    /// Each without the qualifiers that are typed already.
    fn candidates(&self, Context { wanted, qualifiers, .. }: &Context) -> Vec<Candidate> {
        use MemberKind::{Call, Feature, Mode, Subcomponent};
        let whole = match wanted {
            Wanted::End => {
                return self.members(qualifiers, |it| matches!(it, Feature | Subcomponent | Call));
            }
            Wanted::Element => return self.members(qualifiers, |_| true),
            Wanted::Mode => return self.members(qualifiers, |it| it == Mode),
            Wanted::Keyword => keywords(TokenKind::keywords()),
            Wanted::Library => self.libraries(),
            Wanted::Classifier(category) => self.classifiers(category),
            Wanted::OwnName => self.own_name(),
            Wanted::Property => {
                self.declarations(|it| matches!(it, DeclarationKind::Property { .. }))
            }
            Wanted::Value(property) => self.values(property),
            Wanted::Unit(property) => self.units(property),
        };
        let rest = |(name, kind, detail): Candidate| {
            let rest = qualifiers.iter().try_fold(name.as_str(), |rest, qualifier| {
                let (first, rest) = rest.split_once([':', '.'])?;
                first.eq_ignore_ascii_case(qualifier).then(|| rest.trim_start_matches(':'))
            });
            Some((rest?.to_owned(), kind, detail))
        };
        whole.into_iter().filter_map(rest).collect()
    }

    fn libraries(&self) -> Vec<Candidate> {
        let packages = self.names.scopes.iter().filter_map(|it| it.declaration.name.as_ref());
        let sets = self.names.sets.all.iter().map(|it| &it.declaration.name);
        let sets = sets.filter(|name| !self.names.sets.is_predeclared(name));
        let all = packages.map(|it| (it, "package")).chain(sets.map(|it| (it, "property set")));
        all.map(|(name, detail)| (name.to_string(), Kind::Module, detail.to_owned())).collect()
    }

    /// Those of the package at the cursor are also offered without its name.
    fn classifiers(&self, category: &str) -> Vec<Candidate> {
        let mut packages = self.names.scopes.iter().map(|scope| scope.declaration);
        let home = packages
            .rfind(|it| it.span.file == self.place.file && it.span.start <= self.place.start);
        let home = home.and_then(|package| package.name.as_deref());
        let mut found = Vec::new();
        for scope in &self.names.scopes {
            let package = scope.declaration.name.as_deref();
            for it in scope
                .section
                .classifiers
                .iter()
                .filter(|_| package == home || !scope.section.private)
            {
                let own = it.category.map_or("feature group", Category::as_str);
                if category.is_empty() || own == category {
                    let local = [&it.type_name].into_iter().chain(&it.implementation).join(".");
                    let kind =
                        if it.implementation.is_some() { Kind::Class } else { Kind::Interface };
                    let qualified = package.map(|package| format!("{package}::{local}"));
                    let short = Some(local).filter(|_| package.is_none() || package == home);
                    found.extend(
                        short.into_iter().chain(qualified).map(|it| (it, kind, own.into())),
                    );
                }
            }
        }
        found
    }

    fn own_name(&self) -> Vec<Candidate> {
        let own = enclosing(self.names, self.place).map(|id| self.names.name(id).span);
        own.map(|it| (self.sources.text(it).into(), Kind::Class, String::new()))
            .into_iter()
            .collect()
    }

    /// What the element at the end of a path declares and inherits.
    fn members(&self, path: &[&str], wanted: fn(MemberKind) -> bool) -> Vec<Candidate> {
        let names = self.names;
        let holder = path.iter().fold(enclosing(names, self.place), |holder, name| {
            let layout = names.layout(holder?);
            let member = &layout.members[layout.find(&Name::new(name), |_| true)?];
            let (reference, within) = member.latest(|item| match item {
                Item::Call(call) => Some(&call.target),
                other => other.classifier(),
            })?;
            names.resolve(names.scope(within), reference).ok()
        });
        let members = holder.into_iter().flat_map(|holder| &names.layout(holder).members);
        let candidates = members.filter(|it| wanted(it.kind)).filter_map(|member| {
            let kind =
                if member.kind == MemberKind::Feature { Kind::Field } else { Kind::Variable };
            let classifier = member.latest(Item::classifier).map(|(it, _)| it.to_string());
            Some((member.name?.to_string(), kind, classifier.unwrap_or_default()))
        });
        candidates.collect()
    }

    /// Properties or constants, each with its type.
    fn declarations(&self, wanted: fn(&DeclarationKind) -> bool) -> Vec<Candidate> {
        let sets = self.names.sets.all.iter().map(|set| set.declaration);
        let all = sets.flat_map(|set| set.declarations.iter().map(move |it| (&set.name, it)));
        let candidates = all.filter(|(_, it)| wanted(&it.kind)).map(|(set, it)| {
            let name = match self.names.sets.is_predeclared(set) {
                true => it.name.to_string(),
                false => format!("{set}::{}", it.name),
            };
            let is_constant = matches!(it.kind, DeclarationKind::Constant(_));
            let kind = if is_constant { Kind::Value } else { Kind::Property };
            (name, kind, self.sources.text(it.ty.span).split_whitespace().join(" "))
        });
        candidates.collect()
    }

    fn values(&self, property: &[&str]) -> Vec<Candidate> {
        let spelt = |words: &[&str]| keywords(words.iter().map(|&word| word.to_owned()));
        match self.plain_type(property, false) {
            Some(TypeKind::Boolean) => spelt(&["true", "false"]),
            Some(TypeKind::Reference(_)) => spelt(&["reference"]),
            Some(TypeKind::Classifier(_)) => spelt(&["classifier"]),
            Some(TypeKind::Enumeration(literals)) => {
                literals.iter().map(|it| (it.to_string(), Kind::Enum, String::new())).collect()
            }
            _ => self.declarations(|it| matches!(it, DeclarationKind::Constant(_))),
        }
    }

    fn units(&self, property: &[&str]) -> Vec<Candidate> {
        let Some(TypeKind::Units(units)) = self.plain_type(property, true) else {
            return Vec::new();
        };
        units.iter().map(|it| (it.name.to_string(), Kind::Unit, String::new())).collect()
    }

    /// The type of a property's single values, or of their units.
    fn plain_type(&self, property: &[&str], of_units: bool) -> Option<&'a TypeKind> {
        let mut parts =
            property.iter().rev().map(|it| Ident { name: Name::new(it), span: self.place });
        let name = PropertyName { name: parts.next()?, set: parts.next() };
        let Declared { declaration, mut set } = self.names.sets.find(None, &name)?;
        let mut ty = &declaration.ty;
        for _ in 0..MAX_ALIASES {
            ty = match &ty.kind {
                TypeKind::List(inner) | TypeKind::Range(inner) => inner,
                TypeKind::Number { units: Some(units), .. } if of_units => units,
                TypeKind::Named(name) => {
                    let found = self.names.sets.find(Some(set), name)?;
                    set = found.set;
                    &found.declaration.ty
                }
                plain => return Some(plain),
            };
        }
        None
    }
}

fn keywords(words: impl Iterator<Item = String>) -> Vec<Candidate> {
    words.map(|word| (word, Kind::Keyword, String::new())).collect()
}
