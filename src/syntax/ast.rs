//! The syntax tree. One tree serves both dialects: v1 forms take the shape of their v2 successors.
//!
//! The `span` of a declaration runs from its first token through its `;`.

mod member;
mod property;

use std::fmt;

pub use member::*;
pub use property::*;

pub use super::name::{Ident, Name};
use crate::source::{FileId, Span};

/// A vector that is one pointer wide, since most lists in a tree are empty.
pub type List<T> = thin_vec::ThinVec<T>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    V1,
    #[default]
    V2,
}

#[derive(Clone, Debug, Default)]
pub struct File {
    pub id: FileId,
    pub dialect: Dialect,
    pub packages: Vec<Package>,
    pub property_sets: Vec<PropertySet>,
}

#[derive(Clone, Debug, Default)]
pub struct Package {
    /// The whole name, such as `A::B`. `None` holds what a v1 file declares outside any package.
    /// The name is empty if it is missing, which is a syntax error.
    pub name: Option<Ident>,
    pub sections: Vec<Section>,
    pub properties: List<PropertyAssociation>,
    pub span: Span,
}

/// The public or private part of a package.
#[derive(Clone, Debug, Default)]
pub struct Section {
    pub private: bool,
    /// The word `public` or `private`; an empty span at the start of the section if there is none.
    pub keyword: Span,
    pub withs: List<With>,
    pub renames: List<Renames>,
    pub classifiers: Vec<Classifier>,
    pub annexes: List<Annex>,
}

#[derive(Clone, Debug)]
pub struct With {
    /// Whole names of packages and property sets, such as `A::B`.
    pub names: List<Ident>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Renames {
    pub alias: Option<Ident>,
    pub target: Renamed,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Renamed {
    /// `alias renames package A::B;`
    Package(Ident),
    /// `renames A::B::all;`
    All(Ident),
    /// `alias renames thread A::T;`, with no category for a feature group type.
    Classifier(Option<Category>, ClassifierRef),
}

/// A component type, a component implementation or a feature group type.
#[derive(Clone, Debug, Default)]
pub struct Classifier {
    /// `None` for a feature group type (a port group type in v1).
    pub category: Option<Category>,
    /// `T` in both `T` and `T.impl`.
    pub type_name: Ident,
    /// `impl` in `T.impl`; present exactly in implementations.
    pub implementation: Option<Ident>,
    pub extends: Option<Box<ClassifierRef>>,
    /// The prototype bindings of an implementation that extends nothing.
    pub bindings: List<PrototypeBinding>,
    pub inverse_of: Option<Box<ClassifierRef>>,
    pub prototypes: List<Prototype>,
    /// In an implementation: internal and processor features, and v1's `refines type`.
    pub features: List<Feature>,
    pub subcomponents: List<Subcomponent>,
    pub call_sequences: List<CallSequence>,
    pub connections: List<Connection>,
    pub flows: List<Flow>,
    /// The modes were declared under `requires modes`.
    pub requires_modes: bool,
    pub modes: List<Mode>,
    pub transitions: List<ModeTransition>,
    pub properties: List<PropertyAssociation>,
    /// From the word `properties` through the last association, or through `none;`.
    pub properties_section: Option<Span>,
    pub annexes: List<Annex>,
    /// `end T.impl;`, or an empty span where that is missing.
    pub end: Span,
    pub span: Span,
    /// A syntax error lies in it, so parts may be missing. It must not be analysed.
    pub damaged: bool,
}

impl Classifier {
    /// The place of `T` or `T.impl` in the heading.
    pub fn name_span(&self) -> Span {
        let last = self.implementation.as_ref().unwrap_or(&self.type_name);
        Span { end: last.span.end, ..self.type_name.span }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Category {
    Abstract,
    Bus,
    Data,
    Device,
    Memory,
    Process,
    Processor,
    Subprogram,
    SubprogramGroup,
    System,
    Thread,
    ThreadGroup,
    VirtualBus,
    VirtualProcessor,
}

impl Category {
    /// The words that AADL uses for it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Abstract => "abstract",
            Self::Bus => "bus",
            Self::Data => "data",
            Self::Device => "device",
            Self::Memory => "memory",
            Self::Process => "process",
            Self::Processor => "processor",
            Self::Subprogram => "subprogram",
            Self::SubprogramGroup => "subprogram group",
            Self::System => "system",
            Self::Thread => "thread",
            Self::ThreadGroup => "thread group",
            Self::VirtualBus => "virtual bus",
            Self::VirtualProcessor => "virtual processor",
        }
    }
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// `A::B::T.impl (bindings)`. A bare `T` may also name a prototype.
#[derive(Clone, Debug)]
pub struct ClassifierRef {
    /// The whole package name, such as `A::B`.
    pub package: Option<Ident>,
    pub type_name: Ident,
    pub implementation: Option<Ident>,
    pub bindings: List<PrototypeBinding>,
    /// The name, without the bindings.
    pub span: Span,
}

impl fmt::Display for ClassifierRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(package) = &self.package {
            write!(f, "{package}::")?;
        }
        write!(f, "{}", self.type_name)?;
        self.implementation.iter().try_for_each(|name| write!(f, ".{name}"))
    }
}

/// An annex library or subclause, whose text is not read.
#[derive(Clone, Debug)]
pub struct Annex {
    pub name: Ident,
    /// From `{**` through `**}`; `None` for `annex X none;`.
    pub body: Option<Span>,
    pub in_modes: List<ModeRef>,
    pub span: Span,
}

/// A dotted path to an element, such as `app.worker[2].input`. It is never empty.
///
/// The words `self` and `processor` are ordinary segments.
#[derive(Clone, Debug)]
pub struct Path {
    pub segments: List<Segment>,
    /// The path leads into an annex (`x annex EMV2 {** y **}`, `x@y`); `segments` stops there,
    /// and holds the annex's name alone if the path starts in it.
    pub into_annex: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Segment {
    pub name: Ident,
    pub indices: List<IndexRange>,
}

/// `[first .. last]`, counting from 1. In `[n]` both are `n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexRange {
    pub first: u64,
    pub last: u64,
    pub span: Span,
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, segment) in self.segments.iter().enumerate() {
            write!(f, "{}{}", if position == 0 { "" } else { "." }, segment.name)?;
            for IndexRange { first, last, .. } in &segment.indices {
                if first == last {
                    write!(f, "[{first}]")
                } else {
                    write!(f, "[{first}..{last}]")
                }?;
            }
        }
        Ok(())
    }
}
