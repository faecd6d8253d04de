//! Recognises by their first tokens the places where sections and declarations start. The grammar
//! chooses its branches by them, and recovery goes on from them.

use super::state::State;
use crate::syntax::ast::Category;
use crate::syntax::token::Kind as T;

/// The kind of declaration that a list holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Package,
    Classifier,
    Prototype,
    Feature,
    Subcomponent,
    CallSequence,
    Call,
    Connection,
    Flow,
    Mode,
    Association,
    /// An association between braces.
    BlockAssociation,
    PropertyDeclaration,
}

impl Scope {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Package | Self::Classifier | Self::PropertyDeclaration => "declaration",
            Self::Prototype => "prototype",
            Self::Feature => "feature",
            Self::Subcomponent => "subcomponent",
            Self::CallSequence => "call sequence",
            Self::Call => "call",
            Self::Connection => "connection",
            Self::Flow => "flow",
            Self::Mode => "mode or transition",
            Self::Association | Self::BlockAssociation => "property association",
        }
    }

    pub fn is_braced(self) -> bool {
        matches!(self, Self::Call | Self::BlockAssociation)
    }
}

/// The sections of a classifier, in the order that the standard gives them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Heading {
    Prototypes,
    RefinesType,
    Features,
    InverseOf,
    Subcomponents,
    InternalFeatures,
    ProcessorFeatures,
    Calls,
    Connections,
    Flows,
    RequiresModes,
    Modes,
    Properties,
    Annex,
}

impl State<'_> {
    /// The section that starts here, and the number of words in its heading.
    pub fn heading(&self, at: usize) -> Option<(Heading, usize)> {
        Some(match (self.kind(at), self.kind(at + 1)) {
            // A reserved word was used as a name.
            (_, T::Colon | T::Assign | T::DoubleColon) => return None,
            (T::Prototypes, _) => (Heading::Prototypes, 1),
            (T::Refines, T::Type) => (Heading::RefinesType, 2),
            (T::Features, _) => (Heading::Features, 1),
            (T::Inverse, T::Of) => (Heading::InverseOf, 2),
            (T::Subcomponents, _) => (Heading::Subcomponents, 1),
            (T::Internal, T::Features) => (Heading::InternalFeatures, 2),
            (T::Processor, T::Features) => (Heading::ProcessorFeatures, 2),
            (T::Calls, _) => (Heading::Calls, 1),
            (T::Connections, _) => (Heading::Connections, 1),
            (T::Flows, _) => (Heading::Flows, 1),
            (T::Requires, T::Modes) => (Heading::RequiresModes, 2),
            (T::Modes, _) => (Heading::Modes, 1),
            (T::Properties, _) => (Heading::Properties, 1),
            (T::Annex, _) => (Heading::Annex, 1),
            _ => return None,
        })
    }

    /// The component category that starts here, and the number of its words.
    #[inline]
    pub fn category(&self, at: usize) -> Option<(Category, usize)> {
        Some(match (self.kind(at), self.kind(at + 1)) {
            (T::Thread, T::Group) => (Category::ThreadGroup, 2),
            (T::Subprogram, T::Group) => (Category::SubprogramGroup, 2),
            (T::Virtual, T::Bus) => (Category::VirtualBus, 2),
            (T::Virtual, T::Processor) => (Category::VirtualProcessor, 2),
            (T::Abstract, _) => (Category::Abstract, 1),
            (T::Bus, _) => (Category::Bus, 1),
            (T::Data, _) => (Category::Data, 1),
            (T::Device, _) => (Category::Device, 1),
            (T::Memory, _) => (Category::Memory, 1),
            (T::Process, _) => (Category::Process, 1),
            (T::Processor, _) => (Category::Processor, 1),
            (T::Subprogram, _) => (Category::Subprogram, 1),
            (T::System, _) => (Category::System, 1),
            (T::Thread, _) => (Category::Thread, 1),
            _ => return None,
        })
    }

    pub fn starts_group_type(&self, at: usize) -> bool {
        matches!(self.kind(at), T::Feature | T::Port) && self.kind(at + 1) == T::Group
    }

    /// Tells `thread T` from the rest of a subcomponent, and `port group G` from a connection.
    pub fn starts_classifier(&self, at: usize) -> bool {
        let group = self.starts_group_type(at).then_some(2);
        let Some(words) = group.or(self.category(at).map(|(_, words)| words)) else { return false };
        let (name, after) = (self.kind(at + words), self.kind(at + words + 1));
        name == T::Implementation || name.can_name() && (after.is_word() || after == T::EndOfFile)
    }

    pub fn starts_package_or_set(&self, at: usize) -> bool {
        match self.kind(at) {
            T::Package => self.kind(at + 1).can_name() || self.kind(at + 1) == T::Public,
            T::Property => self.kind(at + 1) == T::Set,
            kind => kind == T::EndOfFile,
        }
    }

    /// Whether what starts here cannot lie inside a classifier.
    pub fn leaves_classifier(&self, at: usize) -> bool {
        matches!(self.kind(at), T::Public | T::Private) && self.kind(at + 1) != T::Colon
            || self.starts_package_or_set(at)
            || self.starts_classifier(at)
    }

    /// Tells `end T` from `end to end flow`, and from a half-typed line above a declaration.
    pub fn starts_end(&self, at: usize) -> bool {
        self.kind(at) == T::End
            && match self.kind(at + 1) {
                T::Semicolon | T::EndOfFile => true,
                next => next.can_name() && !self.is_label(at + 1) && !self.is_association(at + 1),
            }
    }

    /// Whether the `end` here names the current package and is the last thing in it.
    pub fn ends_package(&self, at: usize) -> bool {
        self.names_package(at) && self.is_last_end(at)
    }

    /// Whether an `end` here is followed by the first part of the current package's name.
    pub fn names_package(&self, at: usize) -> bool {
        let first_part = || self.package.as_str().split("::").next().unwrap_or_default();
        self.kind(at) == T::End
            && self.kind(at + 1).can_name()
            && self.text(self.span(at + 1)).eq_ignore_ascii_case(first_part())
    }

    /// Whether an `end` here has only a package, a property set or nothing after it.
    pub fn is_last_end(&self, at: usize) -> bool {
        let in_name = |at: &usize| self.kind(*at).can_name() || self.kind(*at) == T::DoubleColon;
        self.kind(at) == T::End && {
            let after = at + 1 + (at + 1..).take_while(in_name).count();
            self.starts_package_or_set(after + usize::from(self.kind(after) == T::Semicolon))
        }
    }

    /// `name :`
    pub fn is_label(&self, at: usize) -> bool {
        self.kind(at).is_word() && self.kind(at + 1) == T::Colon
    }

    /// `Set::Name =>`
    pub fn is_association(&self, at: usize) -> bool {
        let length = if self.kind(at + 1) == T::DoubleColon { 3 } else { 1 };
        self.kind(at).is_word() && matches!(self.kind(at + length), T::Assign | T::Append)
    }

    /// Whether the list of the current scope ends here.
    #[inline]
    pub fn ends_list(&self, at: usize) -> bool {
        match (self.kind(at), self.scope) {
            (T::Name, Scope::BlockAssociation) => self.is_label(at),
            (T::Name, Scope::Call) => self.is_label(at) && self.kind(at + 2) == T::OpenBrace,
            (T::Name, _) => false,
            (T::CloseBrace, scope) => scope.is_braced(),
            _ => self.heading(at).is_some() || self.starts_end(at) || self.leaves_classifier(at),
        }
    }

    /// Whether another declaration of the current scope starts here.
    pub fn starts_member(&self, at: usize) -> bool {
        match self.scope {
            Scope::Package | Scope::Classifier => false,
            Scope::Association | Scope::BlockAssociation => self.is_association(at),
            _ if self.is_label(at) => true,
            Scope::Connection => match self.kind(at) {
                T::Port | T::Event | T::Parameter | T::Feature => true,
                _ => self.category(at).is_some(),
            },
            Scope::Mode => (self.kind(at + 1), self.kind(at + 2)) == (T::Minus, T::OpenBracket),
            _ => false,
        }
    }

    /// Whether something new starts here, whatever came before. Keywords also occur inside
    /// declarations (`in modes`, `end to end`), so most count only at the start of a line.
    pub fn is_fresh_start(&self, at: usize) -> bool {
        let previous = self.kind(at.wrapping_sub(1));
        let apart = self.starts_line(at) || previous == T::Semicolon;
        if self.scope == Scope::Package {
            let keyword =
                matches!(self.kind(at), T::With | T::Renames) || self.leaves_classifier(at);
            return self.ends_package(at)
                || apart && (keyword || self.is_last_end(at) && !self.package.is(""));
        }
        self.starts_end(at)
            || self.kind(at) == T::CloseBrace && self.scope.is_braced()
            || apart && (self.ends_list(at) || self.starts_member(at))
    }
}
