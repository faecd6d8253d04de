//! What a classifier declares.

use super::{
    Category, ClassifierRef, Ident, List, Path, PropertyAssociation, PropertyBlock, PropertyName,
};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Prototype {
    pub name: Ident,
    pub refined: bool,
    pub kind: PrototypeKind,
    pub classifier: Option<Box<ClassifierRef>>,
    /// It was declared with `[]`.
    pub array: bool,
    pub properties: PropertyBlock,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrototypeKind {
    Component(Category),
    FeatureGroup,
    Feature(Option<Direction>),
}

/// `formal => actual`, or `formal => (actual, actual)` for an array.
#[derive(Clone, Debug)]
pub struct PrototypeBinding {
    pub formal: Ident,
    pub actuals: List<PrototypeActual>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct PrototypeActual {
    pub kind: ActualKind,
    /// A classifier, or a prototype of the enclosing classifier.
    pub classifier: Option<Box<ClassifierRef>>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActualKind {
    Component(Category),
    /// A feature or a feature group.
    Feature(Option<Direction>, FeatureKind),
}

#[derive(Clone, Debug)]
pub struct Feature {
    pub name: Ident,
    pub refined: bool,
    pub direction: Option<Direction>,
    pub kind: FeatureKind,
    /// A classifier or a prototype.
    pub classifier: Option<Box<ClassifierRef>>,
    pub dimensions: List<Dimension>,
    pub properties: PropertyBlock,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    In,
    Out,
    InOut,
    Provides,
    Requires,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FeatureKind {
    Port(PortKind),
    Parameter,
    /// Also v1's `subprogram` and `server subprogram` features, which provide subprogram access.
    Access(Category),
    /// Also v1's `port group`. `inverse` stands for `feature group inverse of T`.
    Group {
        inverse: bool,
    },
    /// `feature`, or `prototype` when a feature prototype follows.
    Abstract,
    /// Under `internal features`: `event` or `event data`, named by `self.name`.
    Internal(PortKind),
    /// Under `processor features`, named by `processor.name`.
    PortProxy,
    SubprogramProxy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PortKind {
    Data,
    Event,
    EventData,
}

/// One `[size]` of an array declaration.
#[derive(Clone, Debug)]
pub struct Dimension {
    /// `None` for `[]`.
    pub size: Option<ArraySize>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ArraySize {
    Literal(u64),
    /// A property constant or a property.
    Named(PropertyName),
}

#[derive(Clone, Debug)]
pub struct Subcomponent {
    pub name: Ident,
    pub refined: bool,
    pub category: Category,
    /// A classifier or a prototype.
    pub classifier: Option<Box<ClassifierRef>>,
    pub dimensions: List<Dimension>,
    /// The implementation of each array element, as in `[2] (T.a, T.b)`.
    pub element_classifiers: List<ClassifierRef>,
    pub properties: PropertyBlock,
    pub in_modes: List<ModeRef>,
    pub span: Span,
}

/// One entry of `in modes (…)`: a mode, a named transition, or the word `none`.
#[derive(Clone, Debug)]
pub struct ModeRef {
    pub name: Ident,
    /// The subcomponent's own mode in `name => inner`.
    pub inner: Option<Ident>,
    /// The new mode in v1's `name -> next`, which stands for a transition.
    pub next: Option<Ident>,
}

#[derive(Clone, Debug)]
pub struct CallSequence {
    /// Optional in v1.
    pub name: Option<Ident>,
    pub calls: List<Call>,
    pub properties: PropertyBlock,
    pub in_modes: List<ModeRef>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub name: Ident,
    /// Only names can tell what `a` or `a.b` is: a classifier, a prototype, a subcomponent, an
    /// access feature, or an access feature `b` of any of these. `a` may be the word `processor`.
    pub target: ClassifierRef,
    pub properties: PropertyBlock,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Connection {
    /// Optional in v1, and missing with a warning in v2.
    pub name: Option<Ident>,
    pub refined: bool,
    pub kind: ConnectionKind,
    /// `None` in a refinement.
    pub ends: Option<ConnectionEnds>,
    pub properties: PropertyBlock,
    pub in_modes: List<ModeRef>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct ConnectionEnds {
    pub source: Path,
    pub arrow: Arrow,
    pub arrow_span: Span,
    pub destination: Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConnectionKind {
    /// v1 says which kind of port; v2 does not.
    Port(Option<PortKind>),
    Parameter,
    Access(Option<Category>),
    /// Also v1's `port group`.
    FeatureGroup,
    Feature,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arrow {
    /// `->`
    Directed,
    /// `<->`, and the `->` of v1's `port group` connections, whose members go both ways.
    Bidirectional,
    /// `->` in v1's `data port` connections.
    Immediate,
    /// v1's `->>`.
    Delayed,
}

/// A flow specification (in a type), a flow implementation or an end-to-end flow.
#[derive(Clone, Debug)]
pub struct Flow {
    pub name: Ident,
    pub refined: bool,
    pub kind: FlowKind,
    /// What stands between the arrows. Empty in a refinement.
    pub elements: List<Path>,
    pub properties: PropertyBlock,
    pub in_modes: List<ModeRef>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FlowKind {
    Source,
    Sink,
    Path,
    EndToEnd,
}

#[derive(Clone, Debug)]
pub struct Mode {
    pub name: Ident,
    /// v1 can refine a mode.
    pub refined: bool,
    pub initial: bool,
    pub properties: PropertyBlock,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct ModeTransition {
    pub name: Option<Ident>,
    /// v1 allows several; v2 has one.
    pub sources: List<Ident>,
    pub triggers: List<Path>,
    pub destination: Ident,
    pub properties: PropertyBlock,
    pub span: Span,
}

impl<'a> IntoIterator for &'a PropertyBlock {
    type Item = &'a PropertyAssociation;
    type IntoIter = std::slice::Iter<'a, PropertyAssociation>;

    fn into_iter(self) -> Self::IntoIter {
        self.associations.iter()
    }
}
