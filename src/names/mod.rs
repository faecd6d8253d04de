//! What the names in a set of files refer to. Nothing is resolved until it is asked for.

mod classifiers;
pub mod codes;
mod layout;
mod library;
mod problem;
mod property_sets;
mod roots;

use std::fmt;
use std::sync::{Arc, OnceLock};

use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) use layout::{Item, Layout, Member, MemberKind};
pub use library::{CHAOTIC, Library};
pub(crate) use problem::{Problem, did_you_mean};
pub(crate) use property_sets::{Declared, SetId};

use crate::ids::ids;
use crate::source::Span;
use crate::syntax::ast::{self, Dialect, Name};

ids!(ClassifierId, PackageId, ScopeId);

/// The declarations of some files. It is `Sync`, and cheap to build.
#[derive(Debug)]
pub struct Namespace<'a> {
    classifiers: IndexVec<ClassifierId, Entry<'a>>,
    pub(crate) scopes: IndexVec<ScopeId, Scope<'a>>,
    packages: IndexVec<PackageId, Package<'a>>,
    /// `None` is v1's global namespace.
    package_ids: FxHashMap<Option<&'a Name>, PackageId>,
    pub(crate) sets: property_sets::Sets<'a>,
    /// What a component without a classifier has.
    pub(crate) empty_layout: Layout<'a>,
}

#[derive(Debug)]
struct Entry<'a> {
    declaration: &'a ast::Classifier,
    scope: ScopeId,
    name: OnceLock<Arc<ClassifierName>>,
    layout: OnceLock<Layout<'a>>,
}

/// One section of a package, from which names are looked up.
#[derive(Debug)]
pub(crate) struct Scope<'a> {
    pub section: &'a ast::Section,
    pub declaration: &'a ast::Package,
    pub dialect: Dialect,
    pub built_in: bool,
    package: PackageId,
    classifiers: std::ops::Range<usize>,
}

type ClassifierKey<'a> = (&'a Name, Option<&'a Name>);

/// All the sections that bear one package name.
#[derive(Debug, Default)]
struct Package<'a> {
    scopes: Vec<ScopeId>,
    table: OnceLock<FxHashMap<ClassifierKey<'a>, SmallVec<[ClassifierId; 2]>>>,
    /// The names of two declarations that both have a public part, or both a private one.
    clash: Option<(Span, Span)>,
}

impl<'a> Namespace<'a> {
    /// A package or property set in `files` takes the place of a built-in one of the same name.
    pub fn new(library: &'a Library, files: &'a [Arc<ast::File>]) -> Self {
        let mut names = Self {
            classifiers: IndexVec::new(),
            scopes: IndexVec::new(),
            packages: IndexVec::new(),
            package_ids: FxHashMap::default(),
            sets: property_sets::Sets::new(library, files),
            empty_layout: Layout::default(),
        };
        for file in files {
            file.packages.iter().for_each(|package| names.add(package, file.dialect, false));
        }
        for package in library.files.iter().flat_map(|file| &file.packages) {
            if !names.package_ids.contains_key(&package.name.as_deref()) {
                names.add(package, Dialect::V2, true);
            }
        }
        names
    }

    fn add(&mut self, declaration: &'a ast::Package, dialect: Dialect, built_in: bool) {
        let package = *self
            .package_ids
            .entry(declaration.name.as_deref())
            .or_insert_with(|| self.packages.push(Package::default()));
        for section in &declaration.sections {
            let Package { scopes, clash, .. } = &mut self.packages[package];
            if let (Some(name), None) = (&declaration.name, &clash) {
                *clash = scopes
                    .iter()
                    .map(|&earlier| &self.scopes[earlier])
                    .filter(|earlier| !std::ptr::eq(earlier.declaration, declaration))
                    .find(|earlier| earlier.section.private == section.private)
                    .and_then(|earlier| Some((earlier.declaration.name.as_ref()?.span, name.span)));
            }
            let first = self.classifiers.len();
            let classifiers = first..first + section.classifiers.len();
            let scope = Scope { section, declaration, dialect, built_in, package, classifiers };
            let scope = self.scopes.push(scope);
            scopes.push(scope);
            self.classifiers.extend(section.classifiers.iter().map(|declaration| Entry {
                declaration,
                scope,
                name: OnceLock::new(),
                layout: OnceLock::new(),
            }));
        }
    }

    /// Every classifier of the files, in the order of their declarations.
    pub fn classifiers(&self) -> impl DoubleEndedIterator<Item = ClassifierId> {
        self.classifiers.indices().filter(|&id| !self.scopes[self.scope(id)].built_in)
    }

    pub fn name(&self, classifier: ClassifierId) -> &Arc<ClassifierName> {
        let Entry { declaration, scope, name, .. } = &self.classifiers[classifier];
        name.get_or_init(|| {
            Arc::new(ClassifierName {
                package: self.scopes[*scope].declaration.name.as_deref().cloned(),
                type_name: declaration.type_name.name.clone(),
                implementation: declaration.implementation.as_deref().cloned(),
                span: declaration.name_span(),
                id: classifier,
            })
        })
    }

    pub fn declaration(&self, classifier: ClassifierId) -> &'a ast::Classifier {
        self.classifiers[classifier].declaration
    }

    pub(crate) fn scope(&self, classifier: ClassifierId) -> ScopeId {
        self.classifiers[classifier].scope
    }

    /// All that a classifier declares and inherits. It is worked out once.
    pub(crate) fn layout(&self, classifier: ClassifierId) -> &Layout<'a> {
        self.classifiers[classifier].layout.get_or_init(|| Layout::new(self, classifier))
    }
}

/// The full name of a classifier, as it is declared. It prints as `Package::Type.Impl`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ClassifierName {
    /// Absent in v1's global namespace.
    pub package: Option<Name>,
    pub type_name: Name,
    pub implementation: Option<Name>,
    /// The name in the classifier's heading.
    pub span: Span,
    /// Its place in the namespace that it came from.
    pub id: ClassifierId,
}

impl fmt::Display for ClassifierName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.package.iter().try_for_each(|package| write!(f, "{package}::"))?;
        write!(f, "{}", self.type_name)?;
        self.implementation.iter().try_for_each(|name| write!(f, ".{name}"))
    }
}
