//! Finds properties, property types and constants by name.

use std::sync::Arc;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Library, Problem, codes, did_you_mean};
use crate::diagnostic::Diagnostic;
use crate::ids::ids;
use crate::source::Span;
use crate::syntax::ast::{self, Name, PropertyDeclaration, PropertyName, PropertySet};

ids!(SetId);

/// A property, a property type or a constant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Declared<'a> {
    pub declaration: &'a PropertyDeclaration,
    pub set: SetId,
}

#[derive(Debug)]
pub(crate) struct Set<'a> {
    pub declaration: &'a PropertySet,
    pub built_in: bool,
    /// It is built in, and holds only a part of the real set.
    partial: bool,
    table: FxHashMap<&'a Name, &'a PropertyDeclaration>,
}

#[derive(Debug, Default)]
pub(crate) struct Sets<'a> {
    /// The built-in ones first.
    pub all: IndexVec<SetId, Set<'a>>,
    by_name: FxHashMap<&'a Name, SmallVec<[SetId; 2]>>,
    /// What needs no set's name, as it is built in.
    standard: FxHashMap<&'a Name, Declared<'a>>,
    /// The same, from the files' own copies of the predeclared sets.
    overrides: FxHashMap<&'a Name, Declared<'a>>,
    predeclared_sets: usize,
}

impl<'a> Sets<'a> {
    pub(super) fn new(library: &'a Library, files: &'a [Arc<ast::File>]) -> Self {
        let [predeclared, chaotic, partial] = &library.files;
        let mut sets =
            Self { predeclared_sets: predeclared.property_sets.len(), ..Self::default() };
        for (file, partial) in [(predeclared, false), (chaotic, false), (partial, true)] {
            file.property_sets.iter().for_each(|set| sets.add(set, true, partial));
        }
        // A copy of `Chaotic` is there for other tools, and may be of any age.
        let own = files.iter().flat_map(|file| &file.property_sets);
        own.filter(|set| !set.name.is("Chaotic")).for_each(|set| sets.add(set, false, false));
        sets
    }

    fn add(&mut self, declaration: &'a PropertySet, built_in: bool, partial: bool) {
        let named = declaration.declarations.iter().rev().map(|it| (&it.name.name, it));
        let set =
            self.all.push(Set { declaration, built_in, partial, table: named.clone().collect() });
        self.by_name.entry(&declaration.name).or_default().push(set);
        if self.is_predeclared(&declaration.name) {
            let table = if built_in { &mut self.standard } else { &mut self.overrides };
            table.extend(named.map(|(name, declaration)| (name, Declared { declaration, set })));
        }
    }

    pub fn is_predeclared(&self, set: &Name) -> bool {
        self.by_name.get(set).is_some_and(|sets| sets[0] < self.predeclared_sets)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'a Name> {
        self.by_name.keys().copied()
    }

    pub(super) fn place(&self, set: &Name) -> Option<Span> {
        Some(self.all[*self.by_name.get(set)?.last()?].declaration.name.span)
    }

    /// A built-in declaration, whatever the files declare.
    pub fn built_in(&self, set: &str, name: &str) -> Option<Declared<'a>> {
        let set = *self.by_name.get(&Name::new(set))?.first()?;
        Some(Declared { declaration: self.all[set].table.get(&Name::new(name))?, set })
    }

    /// What a name refers to, in a package or `within` a property set.
    pub fn find(&self, within: Option<SetId>, name: &PropertyName) -> Option<Declared<'a>> {
        let built_in = within.is_some_and(|set| self.all[set].built_in);
        let in_set = |set: SetId| {
            Some(Declared { declaration: self.all[set].table.get(&name.name.name)?, set })
        };
        let predeclared = || {
            let own = self.overrides.get(&name.name.name).filter(|_| !built_in);
            own.or_else(|| self.standard.get(&name.name.name)).copied()
        };
        let Some(set) = &name.set else {
            return within.filter(|_| !built_in).and_then(in_set).or_else(predeclared);
        };
        let own = within.filter(|&within| self.all[within].declaration.name.name == set.name);
        let found = || self.by_name.get(&set.name)?.iter().rev().copied().find_map(in_set);
        own.and_then(in_set)
            .or_else(found)
            .or_else(|| predeclared().filter(|_| self.is_predeclared(set)))
    }

    /// Why [`Self::find`] found nothing.
    pub fn not_found<'n>(&'n self, name: &'a PropertyName) -> Problem<'n> {
        let wanted = name.name.as_str();
        let Some(set) = &name.set else {
            let message = format!("there is no predeclared `{name}`");
            return Problem::unknown(name.span(), message).with_hint(move || {
                let holder = self.all.iter().find(|set| set.table.contains_key(&name.name.name));
                holder
                    .map(|set| format!("did you mean `{}::{name}`?", set.declaration.name))
                    .or_else(|| did_you_mean(wanted, self.standard.keys()))
            });
        };
        match self.by_name.get(&set.name).and_then(|sets| Some(&self.all[*sets.last()?])) {
            Some(found) if !found.partial => {
                let message = format!("property set `{set}` has no `{}`", name.name);
                Problem::unknown(name.span(), message)
                    .with_hint(move || did_you_mean(wanted, found.table.keys()))
            }
            _ => Problem::absent(name.span(), name, set),
        }
    }

    /// An error if what is taken from this set cannot be relied on.
    pub fn fault(&self, set: SetId) -> Option<Diagnostic> {
        let Set { declaration, built_in, .. } = &self.all[set];
        let name = Some(&declaration.name).filter(|_| !built_in)?;
        let mut own = self.by_name[&name.name].iter().filter(|&&id| !self.all[id].built_in);
        if let Some((&first, &second)) = own.next().zip(own.next()) {
            let place = |id: SetId| self.all[id].declaration.name.span;
            let message = format!("property set `{name}` is declared twice");
            let diagnostic = Diagnostic::error(codes::DUPLICATE_NAME, place(second), message)
                .with_related(place(first), "the other declaration")
                .with_help("load only one of the two files");
            return Some(diagnostic);
        }
        let message = || format!("property set `{name}` has a syntax error");
        declaration.damaged.then(|| Diagnostic::error(codes::DAMAGED, name.span, message()))
    }
}
