//! A set of model files, and the operations that the command line and editors share.
//!
//! A [`Project`] is made of texts and does no I/O. [`disk`] and [`git`] fetch such texts.

mod check;
pub mod codes;
pub mod disk;
pub mod git;
mod relevance;
mod roots;
pub mod watch;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Component, Path};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use check::{Checked, Compared};
pub use roots::Roots;

use crate::diagnostic::Diagnostic;
use crate::instance::{self, Instance};
use crate::names::{Library, Namespace};
use crate::source::{FileId, SourceFile, Sources};
use crate::syntax::{self, ast};

/// Parsed files, with a second set if the base has a namespace of its own. A clone shares them.
#[derive(Clone, Debug)]
pub struct Project {
    sources: Sources,
    library: Arc<Library>,
    files: Files,
    base_files: Option<Files>,
}

/// The files of one namespace.
#[derive(Clone, Debug)]
struct Files {
    trees: Vec<Arc<ast::File>>,
    /// What the parser said about each tree.
    diagnostics: Vec<Vec<Diagnostic>>,
}

impl Project {
    /// Parses the files, which form one namespace.
    pub fn new(files: Vec<SourceFile>) -> Self {
        Self::reading(files, syntax::parse)
    }

    /// A project that knows only what is wrong with its syntax, and needs no memory for the rest.
    #[doc(hidden)]
    pub fn syntax_only(files: Vec<SourceFile>) -> Self {
        Self::reading(files, syntax::skim)
    }

    fn reading(files: Vec<SourceFile>, read: Reader) -> Self {
        let mut sources = Sources::default();
        let library = Arc::new(Library::load(&mut sources));
        let files = Files::parse(&mut sources, files, read);
        Self { sources, library, files, base_files: None }
    }

    /// Looks bases up in these files alone.
    ///
    /// An old copy often lies inside the variant's folder. A file that is in both sets therefore
    /// leaves the variant's if another file there declares one of its names.
    pub fn with_base(mut self, files: Vec<SourceFile>) -> Self {
        let base_files = Files::parse(&mut self.sources, files, syntax::parse);
        let path = |tree: &ast::File| plain(&self.sources.file(tree.id).path);
        let base_paths: FxHashSet<_> = base_files.trees.iter().map(|tree| path(tree)).collect();
        let is_shared = |tree: &ast::File| base_paths.contains(&path(tree));
        let own = self.files.trees.iter().filter(|tree| !is_shared(tree));
        let own_names: FxHashSet<_> = own.flat_map(|tree| declared_names(tree)).collect();
        let is_old_copy = |tree: &ast::File| {
            is_shared(tree) && declared_names(tree).any(|name| own_names.contains(&name))
        };
        let Files { trees, diagnostics } = self.files;
        let kept = trees.into_iter().zip(diagnostics).filter(|(tree, _)| !is_old_copy(tree));
        let (trees, diagnostics) = kept.unzip();
        self.files = Files { trees, diagnostics };
        self.base_files = Some(base_files);
        self
    }

    /// Gives one file a new text, and parses only that.
    pub fn replace(&mut self, id: FileId, file: SourceFile) {
        for files in std::iter::once(&mut self.files).chain(&mut self.base_files) {
            if let Some(at) = files.trees.iter().position(|tree| tree.id == id) {
                let (tree, diagnostics) = syntax::parse(id, &file.text);
                (files.trees[at], files.diagnostics[at]) = (Arc::new(tree), diagnostics);
            }
        }
        self.sources.replace(id, file);
    }

    /// The texts that spans refer to, the built-in ones included.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// The built-in files, then those of the variants.
    #[doc(hidden)]
    pub fn trees(&self) -> impl Iterator<Item = &ast::File> {
        self.library.files.iter().chain(self.files.trees.iter().map(Arc::as_ref))
    }

    /// The namespace of the variants.
    #[doc(hidden)]
    pub fn names(&self) -> Namespace<'_> {
        Namespace::new(&self.library, &self.files.trees)
    }

    /// What is wrong with each file, taken alone.
    pub fn lint_syntax(&self) -> Vec<Diagnostic> {
        self.files.diagnostics.concat()
    }

    /// What is wrong with any declaration, in the order of the text.
    pub fn lint(&self) -> Vec<Diagnostic> {
        let mut diagnostics = self.lint_syntax();
        diagnostics.extend(instance::lint(&self.names()).diagnostics);
        diagnostics.sort();
        diagnostics
    }

    /// Unfolds one root. The instance is absent exactly if a diagnostic is an error.
    #[doc(hidden)]
    pub fn instance(&self, root: &str) -> (Option<Instance>, Vec<Diagnostic>) {
        let names = self.names();
        let root = match names.root(root) {
            Ok(root) => root,
            Err(error) => {
                let (hiding, mut diagnostics) = (self.may_hide_roots(&[root]), vec![*error]);
                relevance::blame(&hiding, &mut diagnostics);
                diagnostics.extend(self.files.syntax_for(&[], &hiding));
                return (None, by_severity(diagnostics));
            }
        };
        let mut built = instance::instantiate(&names, root);
        let mut diagnostics = self.files.syntax_for(&[&built], &[]);
        diagnostics.append(&mut built.diagnostics);
        let is_sound = !diagnostics.iter().any(Diagnostic::is_error);
        (is_sound.then_some(built.instance), by_severity(diagnostics))
    }
}

type Reader = fn(FileId, &str) -> (ast::File, Vec<Diagnostic>);

impl Files {
    fn parse(sources: &mut Sources, files: Vec<SourceFile>, read: Reader) -> Self {
        let mut ids: Vec<_> = files.into_iter().map(|file| sources.add(file)).collect();
        // The largest files come first, so that no core is left with one at the end.
        ids.sort_by_key(|&id| Reverse(sources.file(id).text.len()));
        let parse = |id| {
            let (tree, said) = read(id, &sources.file(id).text);
            (id, (Arc::new(tree), said))
        };
        let parsed: BTreeMap<_, _> = ids.into_iter().par_bridge().map(parse).collect();
        let (trees, diagnostics) = parsed.into_values().unzip();
        Self { trees, diagnostics }
    }
}

/// The packages and property sets of a file. `None` is v1's global namespace.
fn declared_names(tree: &ast::File) -> impl Iterator<Item = Option<ast::Name>> {
    let packages = tree.packages.iter().map(|package| package.name.as_deref().cloned());
    packages.chain(tree.property_sets.iter().map(|set| Some(set.name.name.clone())))
}

fn plain(path: &Path) -> Vec<Component<'_>> {
    path.components().filter(|&part| part != Component::CurDir).collect()
}

/// Errors first, each severity in the order of the text, and none repeated.
fn by_severity(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by(|a, b| (a.severity, a).cmp(&(b.severity, b)));
    diagnostics.dedup();
    diagnostics
}
