//! Property associations, values and property sets.

use std::fmt;

use super::{Annex, ClassifierRef, Ident, List, ModeRef, Name, Path, With};
use crate::source::Span;

/// The `{ … }` after a declaration.
#[derive(Clone, Debug, Default)]
pub struct PropertyBlock {
    pub associations: List<PropertyAssociation>,
    /// From `{` through `}`. Without a block, the empty span where one would go.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct PropertyAssociation {
    pub property: PropertyName,
    /// It was written with `+=>`.
    pub append: bool,
    pub constant: bool,
    /// Never empty. There are several only if they depend on the mode.
    pub values: List<ModalValue>,
    pub applies_to: List<Path>,
    pub in_binding: List<ClassifierRef>,
    pub span: Span,
}

/// `Set::Name` or `Name`, for a property, a property type or a constant.
#[derive(Clone, Debug)]
pub struct PropertyName {
    pub set: Option<Ident>,
    pub name: Ident,
}

impl PropertyName {
    pub fn span(&self) -> Span {
        Span { start: self.set.as_ref().unwrap_or(&self.name).span.start, ..self.name.span }
    }
}

impl fmt::Display for PropertyName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.set.iter().try_for_each(|set| write!(f, "{set}::"))?;
        self.name.fmt(f)
    }
}

#[derive(Clone, Debug)]
pub struct ModalValue {
    pub value: Value,
    /// Empty if the value holds in every (other) mode.
    pub in_modes: List<ModeRef>,
}

#[derive(Clone, Debug)]
pub struct Value {
    pub kind: ValueKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ValueKind {
    Boolean(bool),
    /// A number, with its sign, and its unit.
    Number(Number, Option<Ident>),
    /// The text between the quotes, with escapes resolved.
    String(Box<str>),
    /// An enumeration literal, a unit, a constant or another property; also v1's `value (name)`.
    Named(Box<PropertyName>),
    /// `- constant`
    Negated(Box<Value>),
    Range(Box<Range>),
    /// `(a, b)`. Parentheses around one value also give a list, except under a Boolean operator.
    List(List<Value>),
    Record(List<Field>),
    /// `reference (a.b)`, or v1's `reference a.b`.
    Reference(Path),
    /// `classifier (A::T.impl)`, or v1's `thread A::T.impl`, where the name may be left out.
    Classifier(Option<Box<ClassifierRef>>),
    /// `compute (function)`
    Computed(Ident),
    Not(Box<Value>),
    And(List<Value>),
    Or(List<Value>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Its magnitude fits in 64 bits, or it is 2 to the 64th.
    Integer(i128),
    /// Always finite.
    Real(f64),
}

/// `low .. high delta step`
#[derive(Clone, Debug)]
pub struct Range {
    pub low: Value,
    pub high: Value,
    pub delta: Option<Value>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Ident,
    pub value: Value,
}

#[derive(Clone, Debug, Default)]
pub struct PropertySet {
    pub name: Ident,
    pub withs: List<With>,
    pub declarations: Vec<PropertyDeclaration>,
    pub annexes: List<Annex>,
    pub span: Span,
    /// A syntax error lies in it, so declarations may be missing.
    pub damaged: bool,
}

#[derive(Clone, Debug)]
pub struct PropertyDeclaration {
    pub name: Ident,
    pub ty: PropertyType,
    pub kind: DeclarationKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum DeclarationKind {
    /// `Name: type …;`
    Type,
    /// `Name: constant … => value;`
    Constant(Value),
    /// `Name: inherit … => default applies to (owners);`
    Property { inherit: bool, default: Option<Value>, applies_to: List<Owner> },
}

/// A kind of element, in `applies to (…)`, `reference (…)` or `classifier (…)`.
#[derive(Clone, Debug)]
pub struct Owner {
    /// The words, joined by single spaces: `all`, `thread group`, `port connections`.
    /// Empty where a classifier stands alone.
    pub words: Name,
    /// The annex in `{emv2}**error type`.
    pub annex: Option<Ident>,
    pub classifier: Option<Box<ClassifierRef>>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct PropertyType {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    Boolean,
    String,
    Enumeration(List<Ident>),
    Units(List<Unit>),
    /// `aadlinteger` or `aadlreal`. `units` is a `Units` or a `Named` type.
    Number {
        real: bool,
        range: Option<Box<Range>>,
        units: Option<Box<PropertyType>>,
    },
    Range(Box<PropertyType>),
    /// An empty list allows any.
    Classifier(List<Owner>),
    /// An empty list allows any.
    Reference(List<Owner>),
    Record(List<FieldType>),
    List(Box<PropertyType>),
    Named(Box<PropertyName>),
}

/// `name`, or `name => base * factor`.
#[derive(Clone, Debug)]
pub struct Unit {
    pub name: Ident,
    pub conversion: Option<(Ident, Number)>,
}

#[derive(Clone, Debug)]
pub struct FieldType {
    pub name: Ident,
    pub ty: PropertyType,
}
