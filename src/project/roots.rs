//! Which designs a check compares.

use itertools::Itertools;

use super::codes;
use crate::diagnostic::Diagnostic;
use crate::names::{ClassifierId, Namespace};
use crate::source::Span;

/// Names of component implementations. The default is every pair that `Chaotic::Base` declares.
#[derive(Clone, Debug, Default)]
pub struct Roots {
    /// If absent, each variant's namesake in the base's own files, else its declared base.
    pub base: Option<String>,
    pub variants: Vec<String>,
}

impl Roots {
    /// One base and one variant.
    pub fn pair(base: impl Into<String>, variant: impl Into<String>) -> Self {
        Self { base: Some(base.into()), variants: vec![variant.into()] }
    }
}

/// The pairs that [`Roots`] stand for.
#[derive(Default)]
pub(super) struct Selection {
    /// A base in its namespace and a variant in its own.
    pub pairs: Vec<(ClassifierId, ClassifierId)>,
    pub errors: Vec<Diagnostic>,
    /// What was searched for in vain.
    pub not_found: Vec<String>,
    /// The associations of `Chaotic::Base`, if all the declared pairs are wanted.
    pub declared: Option<Vec<Span>>,
}

impl Selection {
    pub fn new<'a>(
        roots: &Roots,
        names: &Namespace<'a>,
        base_names: Option<&Namespace<'a>>,
    ) -> Self {
        let mut selection = Self::default();
        let base = roots.base.as_ref().map(|name| selection.find_base(name, names, base_names));
        let namesake = roots.base.as_ref().filter(|_| base_names.is_some());
        let variants = namesake.filter(|_| roots.variants.is_empty());
        let variants = roots.variants.iter().chain(variants).collect_vec();
        if variants.is_empty() && base != Some(None) {
            selection.add_declared(base.flatten(), names, base_names);
        }
        for name in variants {
            let Some(variant) = selection.find(name, names) else { continue };
            let base = base.unwrap_or_else(|| match base_names {
                Some(_) => selection.find_base(&names.name(variant).to_string(), names, base_names),
                None => selection.declared_base(variant, names),
            });
            selection.pairs.extend(base.map(|base| (base, variant)));
        }
        selection.pairs = selection.pairs.into_iter().unique().collect();
        selection
    }

    fn find(&mut self, name: &str, names: &Namespace) -> Option<ClassifierId> {
        let not_found = |error: Box<Diagnostic>| {
            self.errors.push(*error);
            self.not_found.push(name.to_owned());
        };
        names.root(name).map_err(not_found).ok()
    }

    fn find_base<'a>(
        &mut self,
        name: &str,
        names: &Namespace<'a>,
        base_names: Option<&Namespace<'a>>,
    ) -> Option<ClassifierId> {
        let found = self.find(name, base_names.unwrap_or(names));
        if let (None, Some(_), Some(error)) = (found, base_names, self.errors.last_mut()) {
            error.message.insert_str(0, "in the base's files, ");
        }
        found
    }

    /// Adds the declared pairs: all of them, or those of one base.
    fn add_declared<'a>(
        &mut self,
        wanted: Option<ClassifierId>,
        names: &Namespace<'a>,
        base_names: Option<&Namespace<'a>>,
    ) {
        let (declared, errors) = names.declared_pairs();
        self.declared = Some(declared.iter().map(|pair| pair.span).collect());
        self.errors.extend(errors);
        for pair in declared.iter().filter(|pair| wanted.is_none_or(|base| base == pair.base)) {
            let base = match base_names {
                Some(_) => self.find_base(&names.name(pair.base).to_string(), names, base_names),
                None => Some(pair.base),
            };
            self.pairs.extend(base.map(|base| (base, pair.variant)));
        }
        if self.pairs.is_empty() && self.errors.is_empty() {
            let (message, options) = match (wanted, base_names) {
                (None, None) => {
                    ("nothing says which designs to compare", "`--base` and `--variant`")
                }
                _ => ("nothing says which design is the variant", "`--variant`"),
            };
            self.errors.push(no_roots(message.to_owned(), options, names));
        }
    }

    fn declared_base(&mut self, variant: ClassifierId, names: &Namespace) -> Option<ClassifierId> {
        let (declared, errors) = names.declared_pairs();
        let base = declared.iter().find(|pair| pair.variant == variant).map(|pair| pair.base);
        if base.is_none() {
            let within = names.declaration(variant).span;
            let is_own = |error: &Diagnostic| {
                error.span.is_some_and(|at| {
                    at.file == within.file && within.range().contains(&at.range().start)
                })
            };
            self.errors.push(errors.into_iter().find(is_own).unwrap_or_else(|| {
                let message = format!("nothing says what the base of `{}` is", names.name(variant));
                no_roots(message, "`--base`", names)
            }));
        }
        base
    }
}

fn no_roots(message: String, options: &str, names: &Namespace) -> Diagnostic {
    let mut roots = names.likely_roots();
    if roots.is_empty() {
        roots = names.implementations().collect();
    }
    let listed = match roots.is_empty() {
        true => "These files have no component implementation.".to_owned(),
        false => format!("The likely roots are:{}", names.list(&roots)),
    };
    Diagnostic::error(codes::NO_ROOTS, None, message)
        .with_help(format!("pass {options}, or write `Chaotic::Base` in the variant. {listed}"))
}
