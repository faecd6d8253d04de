//! Finds packages and classifiers by name, through `renames` and private parts.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    ClassifierId, ClassifierKey, Namespace, PackageId, Problem, Scope, ScopeId, codes, did_you_mean,
};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{ClassifierRef, Dialect, Ident, Name, Renamed, Renames};

/// How many aliases may stand for one another in a row.
const MAX_ALIASES: u32 = 16;

/// A classifier's name where it is used.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    package: Option<&'a Ident>,
    type_name: &'a Ident,
    implementation: Option<&'a Ident>,
    span: Span,
}

impl<'a> Wanted<'a> {
    fn new(reference: &'a ClassifierRef) -> Self {
        let ClassifierRef { package, type_name, implementation, span, .. } = reference;
        let (package, implementation) = (package.as_ref(), implementation.as_ref());
        Self { package, type_name, implementation, span: *span }
    }

    fn key(self) -> ClassifierKey<'a> {
        (self.type_name, self.implementation.map(|name| &name.name))
    }
}

pub(super) fn dotted((type_name, implementation): ClassifierKey<'_>) -> String {
    implementation.map_or_else(|| type_name.to_string(), |name| format!("{type_name}.{name}"))
}

impl<'a> Namespace<'a> {
    /// The classifier that a name in `scope` refers to.
    pub(crate) fn resolve(
        &self,
        scope: ScopeId,
        reference: &'a ClassifierRef,
    ) -> Result<ClassifierId, Problem<'_>> {
        self.search(scope, Wanted::new(reference), MAX_ALIASES)
    }

    /// The classifier that `T` refers to in `T.x`.
    pub(crate) fn resolve_before_dot(
        &self,
        scope: ScopeId,
        reference: &'a ClassifierRef,
    ) -> Result<ClassifierId, Problem<'_>> {
        self.search(scope, Wanted { implementation: None, ..Wanted::new(reference) }, MAX_ALIASES)
    }

    pub(crate) fn type_of(
        &self,
        implementation: ClassifierId,
    ) -> Result<ClassifierId, Problem<'_>> {
        let type_name = &self.declaration(implementation).type_name;
        let wanted =
            Wanted { package: None, type_name, implementation: None, span: type_name.span };
        self.search(self.scope(implementation), wanted, MAX_ALIASES)
    }

    fn search(
        &self,
        scope: ScopeId,
        wanted: Wanted<'a>,
        aliases: u32,
    ) -> Result<ClassifierId, Problem<'_>> {
        let home = self.scopes[scope].package;
        let package = match wanted.package {
            None => home,
            Some(name) => {
                self.package(scope, name).ok_or_else(|| self.absent_package(scope, name, wanted))?
            }
        };
        if let Some(found) = self.pick(package, scope, wanted)? {
            return Ok(found);
        }
        let mut absent = None;
        for (within, renames) in self.renames(package).filter(|_| aliases > 0) {
            let renamed = match &renames.target {
                Renamed::Classifier(_, target)
                    if renames.alias.as_ref().unwrap_or(&target.type_name).name
                        == wanted.type_name.name =>
                {
                    let target = Wanted::new(target);
                    let implementation = wanted.implementation.or(target.implementation);
                    let renamed = Wanted { implementation, span: wanted.span, ..target };
                    return self.search(within, renamed, aliases - 1);
                }
                Renamed::All(name) if package == home => name,
                _ => continue,
            };
            match self.package(within, renamed) {
                None => absent = Some(renamed),
                Some(other) if let Some(found) = self.pick(other, scope, wanted)? => {
                    return Ok(found);
                }
                Some(_) => {}
            }
        }
        if let (None, Dialect::V1) = (wanted.package, self.scopes[scope].dialect)
            && let Some(&global) = self.package_ids.get(&None)
            && let Some(found) = self.pick(global, scope, wanted)?
        {
            return Ok(found);
        }
        Err(match absent {
            Some(library) => self.absent_package(scope, library, wanted),
            None => self.unknown_classifier(package, wanted),
        })
    }

    /// Chooses among the declarations of one name in a package.
    fn pick(
        &self,
        package: PackageId,
        scope: ScopeId,
        wanted: Wanted<'a>,
    ) -> Result<Option<ClassifierId>, Problem<'_>> {
        let Some(namesakes) = self.table(package).get(&wanted.key()) else { return Ok(None) };
        let from = &self.scopes[scope];
        let rank = |&id: &ClassifierId| {
            let other_file = self.declaration(id).span.file != from.declaration.span.file;
            (other_file, self.is_private(id))
        };
        let found = namesakes.iter().copied().min_by_key(rank).expect("a table has no empty list");
        if from.package != package && namesakes.iter().all(|&id| self.is_private(id)) {
            let message = format!("`{}` is private to its package", self.name(found));
            return Err(Diagnostic::error(codes::UNKNOWN_NAME, wanted.span, message)
                .with_related(self.name(found).span, "declared in the private part")
                .with_help("move it to the public part")
                .into());
        }
        // A package that is declared twice is reported as a whole.
        let rival = namesakes.iter().find(|&id| *id != found && rank(id) == rank(&found));
        match rival.filter(|_| self.packages[package].clash.is_none()) {
            Some(&rival) => Err(self.declared_twice(found, rival).into()),
            None => Ok(Some(found)),
        }
    }

    pub(super) fn table(
        &self,
        package: PackageId,
    ) -> &FxHashMap<ClassifierKey<'a>, SmallVec<[ClassifierId; 2]>> {
        let package = &self.packages[package];
        package.table.get_or_init(|| {
            let ranges = package.scopes.iter().map(|&scope| self.scopes[scope].classifiers.clone());
            let mut table = FxHashMap::<_, SmallVec<_>>::default();
            table.reserve(ranges.clone().map(|range| range.len()).sum());
            for id in ranges.flatten().map(ClassifierId::new) {
                table.entry(self.key(id)).or_default().push(id);
            }
            table
        })
    }

    fn key(&self, classifier: ClassifierId) -> ClassifierKey<'a> {
        let declaration = self.declaration(classifier);
        (&declaration.type_name, declaration.implementation.as_deref())
    }

    /// The other declarations of a classifier's name in its package.
    fn namesakes(&self, classifier: ClassifierId) -> impl Iterator<Item = ClassifierId> {
        let table = self.table(self.scopes[self.scope(classifier)].package);
        table[&self.key(classifier)].iter().copied().filter(move |&other| other != classifier)
    }

    /// The other half of an implementation that is declared in both parts of its package.
    pub(super) fn other_half(&self, classifier: ClassifierId) -> Option<ClassifierId> {
        let package = &self.packages[self.scopes[self.scope(classifier)].package];
        self.declaration(classifier)
            .implementation
            .as_ref()
            .filter(|_| package.scopes.len() > 1)?;
        self.namesakes(classifier).find(|&id| self.is_private(id) != self.is_private(classifier))
    }

    /// An error if a classifier's name is declared earlier in the same file and part.
    pub(crate) fn redeclaration(&self, classifier: ClassifierId) -> Option<Diagnostic> {
        self.namesakes(classifier)
            .find(|&other| other < classifier && self.scope(other) == self.scope(classifier))
            .map(|other| self.declared_twice(other, classifier))
    }

    pub(super) fn is_private(&self, classifier: ClassifierId) -> bool {
        self.scopes[self.scope(classifier)].section.private
    }

    fn package(&self, scope: ScopeId, name: &'a Name) -> Option<PackageId> {
        self.package_ids.get(&Some(self.unalias(scope, name))).copied()
    }

    /// The package that `name` is an alias for, or else `name`.
    fn unalias(&self, scope: ScopeId, name: &'a Name) -> &'a Name {
        self.renames(self.scopes[scope].package)
            .find_map(|(_, renames)| match &renames.target {
                Renamed::Package(target) if renames.alias.as_deref() == Some(name) => Some(target),
                _ => None,
            })
            .map_or(name, |target| &target.name)
    }

    fn renames(&self, package: PackageId) -> impl Iterator<Item = (ScopeId, &'a Renames)> {
        self.package_scopes(package).flat_map(|scope| {
            self.scopes[scope].section.renames.iter().map(move |renames| (scope, renames))
        })
    }

    /// The sections of a named package. The global namespace has one for each file, and no clauses.
    fn package_scopes(&self, package: PackageId) -> impl Iterator<Item = ScopeId> {
        let scopes = self.packages[package].scopes.iter().copied();
        scopes.take_while(|&scope| self.scopes[scope].declaration.name.is_some())
    }

    /// Where a package or property set is declared.
    pub(crate) fn library(&self, name: &'a Name) -> Option<Span> {
        let package = self.package_ids.get(&Some(name)).and_then(|&package| {
            self.scopes[*self.packages[package].scopes.first()?].declaration.name.as_ref()
        });
        package.map(|name| name.span).or_else(|| self.sets.place(name))
    }

    /// Whether `scope` may use a package or property set: it has the `with`, or needs none.
    pub(crate) fn imports(&self, scope: ScopeId, library: &'a Name) -> bool {
        let Scope { declaration, dialect, package, .. } = &self.scopes[scope];
        let library = self.unalias(scope, library);
        *dialect == Dialect::V1
            || declaration.name.as_deref().is_none_or(|own| own == library)
            || self.sets.is_predeclared(library)
            || self
                .package_scopes(*package)
                .flat_map(|scope| &self.scopes[scope].section.withs)
                .any(|with| with.names.iter().any(|name| name.name == *library))
    }

    /// An error if the package of `scope` is declared twice.
    pub(crate) fn clash(&self, scope: ScopeId) -> Option<Diagnostic> {
        let Scope { declaration, package, .. } = &self.scopes[scope];
        let (first, second) = self.packages[*package].clash?;
        let message = format!("package `{}` is declared twice", declaration.name.as_ref()?);
        let diagnostic = Diagnostic::error(codes::DUPLICATE_NAME, second, message)
            .with_related(first, "the other declaration")
            .with_help("load only one of the two files, or give the base's with --base-path");
        Some(diagnostic)
    }

    /// A package or property set with a name like this one.
    pub(crate) fn similar_library(&self, name: &Name) -> Option<String> {
        let packages = self.package_ids.keys().copied().flatten();
        // Libraries are often absent and often named alike, so only a near miss is a slip.
        let wanted = name.as_str().to_ascii_lowercase();
        let is_near =
            |it: &&Name| strsim::osa_distance(&wanted, &it.as_str().to_ascii_lowercase()) <= 2;
        did_you_mean(&wanted, packages.chain(self.sets.names()).filter(is_near))
    }

    pub(super) fn declared_twice(&self, first: ClassifierId, second: ClassifierId) -> Diagnostic {
        let message = format!("`{}` is declared twice", self.name(second));
        Diagnostic::error(codes::DUPLICATE_NAME, self.name(second).span, message)
            .with_related(self.name(first).span, "the other declaration")
            .with_help("rename or remove one of them")
    }

    fn absent_package(&self, scope: ScopeId, name: &'a Name, wanted: Wanted<'a>) -> Problem<'_> {
        let problem = Problem::absent(wanted.span, dotted(wanted.key()), self.unalias(scope, name));
        problem.with_hint(move || self.similar_library(name))
    }

    fn unknown_classifier(&self, package: PackageId, wanted: Wanted<'a>) -> Problem<'_> {
        let name = dotted(wanted.key());
        let scope = self.packages[package].scopes.first().map(|&scope| &self.scopes[scope]);
        let message = match scope.and_then(|scope| Some((scope, scope.declaration.name.as_ref()?)))
        {
            Some((scope, library)) if scope.built_in => {
                return Problem::absent(wanted.span, name, library);
            }
            Some((_, package)) => format!("package `{package}` has no classifier `{name}`"),
            None => format!("there is no classifier `{name}`"),
        };
        Problem::unknown(wanted.span, message).with_hint(move || {
            let elsewhere = self.packages.indices().find_map(|p| self.table(p).get(&wanted.key()));
            elsewhere
                .map(|found| format!("did you mean `{}`?", self.name(found[0])))
                .or_else(|| did_you_mean(&name, self.table(package).keys().map(|&key| dotted(key))))
        })
    }
}
