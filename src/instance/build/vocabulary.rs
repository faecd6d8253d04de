//! Tells the properties that the analysis reads from those that it does not.

use rustc_hash::FxHashMap;

use super::Builder;
use super::owners::{self, Kinds};
use crate::diagnostic::Diagnostic;
use crate::instance::{Property, UnreadKind, codes};
use crate::names::{Declared, Namespace, Problem, did_you_mean};
use crate::syntax::ast::{DeclarationKind, Name, PropertyName};

/// The built-in declaration of each [`Property`].
pub struct Vocabulary<'a> {
    by_name: FxHashMap<&'a Name, Property>,
    definitions: Vec<Definition<'a>>,
}

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub declared: Declared<'a>,
    pub owners: Kinds,
    /// Absent for a property that only `lint` looks at.
    pub property: Option<Property>,
}

impl<'a> Definition<'a> {
    fn new(declared: Declared<'a>, property: Option<Property>) -> Option<Self> {
        let DeclarationKind::Property { applies_to, .. } = &declared.declaration.kind else {
            return None;
        };
        let chaotic = property.and_then(owners::of_chaotic);
        let owners = chaotic.map_or_else(|| owners::listed(applies_to), |(kinds, _)| kinds);
        Some(Self { declared, owners, property })
    }

    /// Whether a fault in its value leaves the analysis without something that it needs.
    pub fn is_essential(&self) -> bool {
        use Property::*;
        self.property.is_some_and(|property| {
            !matches!(
                property,
                ActualMemoryBinding
                    | DataSize
                    | SourceDataSize
                    | ComputeEntrypointSourceText
                    | InitializeEntrypoint
                    | ActivateEntrypoint
                    | DeactivateEntrypoint
                    | RecoverEntrypoint
                    | FinalizeEntrypoint
            )
        })
    }
}

impl<'a> Vocabulary<'a> {
    pub fn new(names: &Namespace<'a>) -> Self {
        let define = |&property: &Property| {
            let declared = names.sets.built_in(property.set(), property.name());
            declared
                .and_then(|it| Definition::new(it, Some(property)))
                .expect("it is in property-sets/")
        };
        let definitions: Vec<_> = Property::ALL.iter().map(define).collect();
        let names = definitions.iter().map(|it| &it.declared.declaration.name.name);
        Self { by_name: names.zip(Property::ALL.iter().copied()).collect(), definitions }
    }

    pub(super) fn definition(&self, property: Property) -> Definition<'a> {
        self.definitions[property as usize]
    }
}

impl<'n, 'a> Builder<'n, 'a> {
    /// Properties are told apart by their set as well as their name.
    pub(super) fn analysed(&self, name: &PropertyName) -> Option<Property> {
        let property = *self.vocabulary.by_name.get(&name.name.name)?;
        let is_its_set = |set: &Name| {
            set.is(property.set())
                || property.is_predeclared() && self.names.sets.is_predeclared(set)
        };
        name.set.as_deref().map_or(property.is_predeclared(), is_its_set).then_some(property)
    }

    /// Notes a property that is not analysed, and gives its definition if `lint` is to check it.
    pub(super) fn not_analysed(&mut self, name: &'a PropertyName) -> Option<Definition<'a>> {
        let key = (UnreadKind::Property, name.set.as_deref(), Some(&name.name.name));
        let is_new = *self.unread.entry(key).or_insert(name.span()) == name.span();
        if !(is_new || self.report.linting) {
            return None;
        }
        let sets = &self.names.sets;
        let Some(declared) = sets.find(None, name) else {
            if self.report.unknown_properties.insert(name.span()) {
                self.report_unknown(name);
            }
            return None;
        };
        let definition = Definition::new(declared, None);
        if definition.is_none() {
            let message = format!("`{name}` is a type or a constant, and not a property");
            self.report.illegal(Diagnostic::error(codes::UNKNOWN_PROPERTY, name.span(), message));
        }
        definition.filter(|_| self.report.linting)
    }

    /// An unknown property is an error if it may be a slip for one that is analysed.
    fn report_unknown(&mut self, name: &'a PropertyName) {
        let sets = &self.names.sets;
        let mut problem = sets.not_found(name);
        let is_near = |word: &str, other: &str| did_you_mean(word, [other]).is_some();
        let is_ours = name.set.as_ref().is_some_and(|set| set.is("Chaotic"));
        let meant =
            Property::ALL.iter().filter(|it| is_near(name.name.as_str(), it.name())).find(|it| {
                match &name.set {
                    None => it.is_predeclared() || name.name.is(it.name()),
                    Some(set) if problem.is_absent() => {
                        it.is_chaotic() && is_near(set.as_str(), it.set())
                    }
                    Some(set) => it.is_predeclared() && sets.is_predeclared(set),
                }
            });
        if let (Some(meant), true) = (meant, problem.is_absent()) {
            let message = format!("there is no property `{name}`");
            problem = Problem::unknown(name.span(), message)
                .with_hint(move || Some(format!("did you mean `{meant}`?")));
        }
        if problem.is_absent() {
            return;
        }
        problem.diagnostic.code = codes::UNKNOWN_PROPERTY;
        if is_ours || meant.is_some() {
            self.report.add(problem);
        } else {
            self.report.illegal(problem);
        }
    }
}
