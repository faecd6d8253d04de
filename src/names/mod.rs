//! What the names in a set of files refer to. Nothing is resolved until it is asked for.

pub mod codes;

use std::fmt;
use std::sync::Arc;

use crate::diagnostic::Diagnostic;
use crate::ids::ids;
use crate::source::{Sources, Span};
use crate::syntax::ast::{self, Name};

ids!(ClassifierId);

/// The text of the `Chaotic` property set, for other tools to load.
pub const CHAOTIC: &str = "";

/// The built-in property sets and packages. One serves any number of namespaces.
#[derive(Debug, Default)]
pub struct Library {}

impl Library {
    /// Parses the built-in files, and adds them to `sources` so that their spans can be shown.
    pub fn load(_sources: &mut Sources) -> Self {
        Self {}
    }
}

/// The declarations of some files. It is `Sync`, and cheap to build.
#[derive(Debug)]
pub struct Namespace<'a> {
    pub files: &'a [Arc<ast::File>],
}

/// A base and a variant that `Chaotic::Base` declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeclaredPair {
    pub base: ClassifierId,
    pub variant: ClassifierId,
    /// The association.
    pub span: Span,
}

impl<'a> Namespace<'a> {
    pub fn new(_library: &'a Library, files: &'a [Arc<ast::File>]) -> Self {
        Self { files }
    }

    /// Finds an implementation by `Package::Type.Impl`, or by `Type.Impl` if that is unique.
    pub fn root(&self, _name: &str) -> Result<ClassifierId, Box<Diagnostic>> {
        unimplemented!()
    }

    /// The implementations that nothing contains, systems first.
    pub fn likely_roots(&self) -> Vec<ClassifierId> {
        Vec::new()
    }

    /// The pairs in the order of their variants, and errors for those that name no implementation.
    pub fn declared_pairs(&self) -> (Vec<DeclaredPair>, Vec<Diagnostic>) {
        Default::default()
    }

    pub fn name(&self, _classifier: ClassifierId) -> &Arc<ClassifierName> {
        unimplemented!()
    }

    pub fn declaration(&self, _classifier: ClassifierId) -> &'a ast::Classifier {
        unimplemented!()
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
}

impl fmt::Display for ClassifierName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.package.iter().try_for_each(|package| write!(f, "{package}::"))?;
        write!(f, "{}", self.type_name)?;
        self.implementation.iter().try_for_each(|name| write!(f, ".{name}"))
    }
}
