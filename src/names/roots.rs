//! The implementations that a comparison starts from.

use itertools::Itertools;

use super::classifiers::dotted;
use super::{ClassifierId, Namespace, Problem, codes, did_you_mean};
use crate::diagnostic::Diagnostic;
use crate::prose::column;
use crate::source::Span;
use crate::syntax::ast::{Category, Name, PropertyAssociation, ValueKind};

/// How many roots a message lists.
const LISTED: usize = 40;

/// A base and a variant that `Chaotic::Base` declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeclaredPair {
    pub base: ClassifierId,
    pub variant: ClassifierId,
    /// The association.
    pub span: Span,
}

impl<'a> Namespace<'a> {
    /// Finds an implementation by `Package::Type.Impl`, or by `Type.Impl` if that is unique.
    pub fn root(&self, name: &str) -> Result<ClassifierId, Box<Diagnostic>> {
        let (package, local) = match name.rsplit_once("::") {
            Some((package, local)) => (Some(Name::new(package)), local),
            None => (None, name),
        };
        let (type_name, implementation) = local.split_once('.').unwrap_or((local, ""));
        let of_type = self.implementations().filter(|&id| {
            let own = self.scopes[self.scope(id)].declaration.name.as_deref();
            self.declaration(id).type_name.is(type_name)
                && (package.is_none() || own == package.as_ref())
        });
        let of_type = of_type.collect_vec();
        let is_wanted = |id: &ClassifierId| {
            self.declaration(*id).implementation.as_ref().is_some_and(|it| it.is(implementation))
        };
        let found = of_type.iter().copied().filter(is_wanted).collect_vec();
        let error = |message: String| Diagnostic::error(codes::UNKNOWN_ROOT, None, message);
        Err(Box::new(match found[..] {
            [only] => return Ok(only),
            [first, second, ..] if self.name(first).package == self.name(second).package => {
                self.clash(self.scope(first)).unwrap_or_else(|| self.declared_twice(first, second))
            }
            [_, _, ..] => error(format!("several packages have an implementation `{name}`"))
                .with_help(format!("name one of these:{}", self.list(&found))),
            [] => Diagnostic {
                help: self.root_hint(package.is_some(), name, &of_type),
                ..error(format!("there is no component implementation `{name}`"))
            },
        }))
    }

    fn root_hint(&self, qualified: bool, name: &str, of_type: &[ClassifierId]) -> Option<String> {
        let ending = name.to_ascii_lowercase();
        let ends_so = |&id: &ClassifierId| {
            let whole = self.name(id).to_string().to_ascii_lowercase();
            whole.strip_suffix(&ending).is_some_and(|rest| rest.ends_with([':', '.']))
        };
        let longer = self.implementations().filter(ends_so).collect_vec();
        if !longer.is_empty() {
            return Some(format!("give more of its name, as in:{}", self.list(&longer)));
        }
        let spellings = self.implementations().map(|id| self.name(id)).map(|it| {
            if qualified {
                it.to_string()
            } else {
                dotted((&it.type_name, it.implementation.as_ref()))
            }
        });
        did_you_mean(name, spellings).or_else(|| {
            let roots = if of_type.is_empty() { self.likely_roots() } else { of_type.to_vec() };
            (!roots.is_empty()).then(|| format!("the likely roots are:{}", self.list(&roots)))
        })
    }

    /// Their whole names, one on each line.
    pub fn list(&self, roots: &[ClassifierId]) -> String {
        column(roots.iter().map(|&id| self.name(id).to_string()), LISTED)
    }

    /// Every component implementation. One that is in both parts of its package counts once.
    pub fn implementations(&self) -> impl Iterator<Item = ClassifierId> {
        self.classifiers().filter(|&id| {
            self.declaration(id).implementation.is_some()
                && !(self.is_private(id) && self.other_half(id).is_some())
        })
    }

    /// The implementations that can hold threads, and that nothing contains or that bind threads to
    /// processors themselves. Systems come first.
    pub fn likely_roots(&self) -> Vec<ClassifierId> {
        use Category::{Abstract, Process, System};
        let contained = self.contained();
        let rank = |id| {
            let category = self.declaration(id).category;
            [System, Abstract, Process].into_iter().position(|it| Some(it) == category)
        };
        let deploys = |id| {
            let mut properties = self.declaration(id).properties.iter();
            rank(id) == Some(0)
                && properties.any(|it| it.property.name.is("Actual_Processor_Binding"))
        };
        self.implementations()
            .filter(|&id| (!contained[id.index()] || deploys(id)) && rank(id).is_some())
            .sorted_by_key(|&id| rank(id))
            .collect()
    }

    /// For each classifier, whether it is that of some subcomponent.
    pub(crate) fn contained(&self) -> Vec<bool> {
        let mut contained = vec![false; self.classifiers.len()];
        for holder in self.classifiers() {
            let subcomponents = self.declaration(holder).subcomponents.iter();
            for reference in subcomponents.filter_map(|it| it.classifier.as_deref()) {
                if let Ok(id) = self.resolve(self.scope(holder), reference) {
                    contained[id.index()] = true;
                }
            }
        }
        contained
    }

    /// The pairs in the order of their variants, and errors for those that name no implementation.
    pub fn declared_pairs(&self) -> (Vec<DeclaredPair>, Vec<Diagnostic>) {
        let associations = self.classifiers().flat_map(|variant| {
            let own = self.declaration(variant).properties.iter();
            own.filter(|it| it.property.name.is("Base"))
                .filter(|it| it.property.set.as_ref().is_some_and(|set| set.is("Chaotic")))
                .map(move |association| (variant, association))
        });
        associations
            .map(|(variant, it)| self.declared_pair(variant, it).map_err(Problem::explained))
            .partition_result()
    }

    /// What an association of `Chaotic::Base` in `variant` declares.
    pub(crate) fn declared_pair(
        &self,
        variant: ClassifierId,
        association: &'a PropertyAssociation,
    ) -> Result<DeclaredPair, Problem<'_>> {
        let span = association.span;
        let wrong = |message: &str| {
            Diagnostic::error(codes::WRONG_CATEGORY, span, format!("`Chaotic::Base` {message}"))
                .with_help("write `Chaotic::Base => classifier (Top.base);` in the variant")
                .into()
        };
        let holder = self.declaration(variant);
        let is_own = holder.properties.iter().any(|own| std::ptr::eq(own, association));
        if holder.implementation.is_none() || !is_own || !association.applies_to.is_empty() {
            return Err(wrong("belongs in the properties of an implementation"));
        }
        let ValueKind::Classifier(Some(reference)) = &association.values[0].value.kind else {
            return Err(wrong("takes a classifier"));
        };
        let base = self.resolve(self.scope(variant), reference)?;
        match self.declaration(base).implementation {
            Some(_) => Ok(DeclaredPair { base, variant, span }),
            None => Err(wrong("must name an implementation")),
        }
    }
}
