//! What a file declares: its outline, and the search for symbols.

use gen_lsp_types::{
    BaseSymbolInformation, DocumentSymbol, DocumentSymbolParams, DocumentSymbolResponse,
    SymbolInformation, SymbolKind, WorkspaceSymbolParams,
};
use itertools::Itertools;

use super::snapshot::Snapshot;
use crate::source::Span;
use crate::syntax::ast::{self, Category, DeclarationKind, Ident};

/// How many symbols one search returns. Clients ask again as the query grows.
const MAX_FOUND: usize = 500;

/// One named declaration.
pub struct Symbol {
    pub name: Span,
    pub whole: Span,
    pub role: Role,
    /// Such as `thread`; empty if the role says it all.
    category: &'static str,
    /// Its position in the outline, which lists a symbol before those in it.
    parent: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Package,
    PropertySet,
    Type,
    Implementation,
    Prototype,
    Feature,
    Subcomponent,
    Sequence,
    Call,
    Connection,
    Flow,
    Mode,
    Transition,
    Property,
    PropertyType,
    Constant,
}

impl Role {
    /// Only kinds that every client knows.
    fn look(self) -> (SymbolKind, &'static str) {
        match self {
            Self::Package => (SymbolKind::Package, "package"),
            Self::PropertySet => (SymbolKind::Namespace, "property set"),
            Self::Type => (SymbolKind::Interface, "type"),
            Self::Implementation => (SymbolKind::Class, "implementation"),
            Self::Prototype => (SymbolKind::Variable, "prototype"),
            Self::Feature => (SymbolKind::Field, "feature"),
            Self::Subcomponent => (SymbolKind::Variable, "subcomponent"),
            Self::Sequence => (SymbolKind::Array, "call sequence"),
            Self::Call => (SymbolKind::Function, "call"),
            Self::Connection => (SymbolKind::Method, "connection"),
            Self::Flow => (SymbolKind::Method, "flow"),
            Self::Mode => (SymbolKind::Enum, "mode"),
            Self::Transition => (SymbolKind::Method, "mode transition"),
            Self::Property => (SymbolKind::Property, "property"),
            Self::PropertyType => (SymbolKind::Interface, "property type"),
            Self::Constant => (SymbolKind::Constant, "constant"),
        }
    }
}

impl Symbol {
    /// Such as `thread implementation`.
    pub fn detail(&self) -> String {
        format!("{} {}", self.category, self.role.look().1).trim_start().to_owned()
    }
}

pub fn outline(tree: &ast::File) -> Vec<Symbol> {
    let mut outline = Outline(Vec::new());
    for package in &tree.packages {
        let parent = outline.member(None, Role::Package, package.name.as_ref(), package.span);
        for classifier in package.sections.iter().flat_map(|section| &section.classifiers) {
            outline.classifier(parent, classifier);
        }
    }
    for set in &tree.property_sets {
        let parent = outline.member(None, Role::PropertySet, Some(&set.name), set.span);
        for declaration in &set.declarations {
            let role = match declaration.kind {
                DeclarationKind::Type => Role::PropertyType,
                DeclarationKind::Constant(_) => Role::Constant,
                DeclarationKind::Property { .. } => Role::Property,
            };
            outline.member(parent, role, Some(&declaration.name), declaration.span);
        }
    }
    outline.0
}

struct Outline(Vec<Symbol>);

impl Outline {
    fn classifier(&mut self, parent: Option<usize>, it: &ast::Classifier) {
        let role = if it.implementation.is_some() { Role::Implementation } else { Role::Type };
        let category = it.category.map_or("feature group", Category::as_str);
        let parent =
            self.add(Symbol { name: it.name_span(), whole: it.span, role, category, parent });
        for it in &it.prototypes {
            self.member(parent, Role::Prototype, Some(&it.name), it.span);
        }
        for it in &it.features {
            self.member(parent, Role::Feature, Some(&it.name), it.span);
        }
        for it in &it.subcomponents {
            let (role, category) = (Role::Subcomponent, it.category.as_str());
            self.add(Symbol { name: it.name.span, whole: it.span, role, category, parent });
        }
        for it in &it.call_sequences {
            let parent = self.member(parent, Role::Sequence, it.name.as_ref(), it.span);
            for call in &it.calls {
                self.member(parent, Role::Call, Some(&call.name), call.span);
            }
        }
        for it in &it.connections {
            self.member(parent, Role::Connection, it.name.as_ref(), it.span);
        }
        for it in &it.flows {
            self.member(parent, Role::Flow, Some(&it.name), it.span);
        }
        for it in &it.modes {
            self.member(parent, Role::Mode, Some(&it.name), it.span);
        }
        for it in &it.transitions {
            self.member(parent, Role::Transition, it.name.as_ref(), it.span);
        }
    }

    fn member(
        &mut self,
        parent: Option<usize>,
        role: Role,
        name: Option<&Ident>,
        whole: Span,
    ) -> Option<usize> {
        let name = name.filter(|name| !name.as_str().is_empty());
        name.map_or(parent, |it| {
            self.add(Symbol { name: it.span, whole, role, category: "", parent })
        })
    }

    /// Returns the parent of what lies in it. The protocol forbids a symbol without a name, or
    /// whose name lies outside it.
    fn add(&mut self, mut symbol: Symbol) -> Option<usize> {
        if symbol.name.start >= symbol.name.end {
            return symbol.parent;
        }
        symbol.whole.start = symbol.whole.start.min(symbol.name.start);
        symbol.whole.end = symbol.whole.end.max(symbol.name.end);
        self.0.push(symbol);
        Some(self.0.len() - 1)
    }
}

pub fn of_document(
    snapshot: &Snapshot,
    params: &DocumentSymbolParams,
) -> Option<DocumentSymbolResponse> {
    let outline = outline(snapshot.tree(snapshot.file(&params.text_document.uri)?));
    if !snapshot.client.can.nested_symbols {
        let flat = outline.iter().filter_map(|symbol| information(snapshot, symbol, &outline));
        return Some(flat.collect_vec().into());
    }
    let mut children = vec![Vec::<DocumentSymbol>::new(); outline.len() + 1];
    for (at, symbol) in outline.iter().enumerate().rev() {
        let mut own = std::mem::take(&mut children[at]);
        own.reverse();
        #[expect(deprecated, reason = "the type has no default")]
        children[symbol.parent.unwrap_or(outline.len())].push(DocumentSymbol {
            name: snapshot.project.sources().text(symbol.name).to_owned(),
            detail: Some(symbol.detail()),
            kind: symbol.role.look().0,
            tags: None,
            deprecated: None,
            range: snapshot.range(symbol.whole),
            selection_range: snapshot.range(symbol.name),
            children: Some(own),
        });
    }
    Some(children.pop()?.into_iter().rev().collect_vec().into())
}

/// The shortest names come first, since they are nearest to the query.
pub fn search(snapshot: &Snapshot, params: &WorkspaceSymbolParams) -> Vec<SymbolInformation> {
    let trees = snapshot.project.trees().filter(|tree| snapshot.document(tree.id).is_some());
    let outlines = trees.map(outline).collect_vec();
    let all = outlines.iter().flat_map(|outline| outline.iter().map(move |it| (it, outline)));
    all.filter(|(it, _)| resembles(snapshot.project.sources().text(it.name), &params.query))
        .k_smallest_by_key(MAX_FOUND, |(it, _)| (it.name.range().len(), it.name))
        .filter_map(|(symbol, outline)| information(snapshot, symbol, outline))
        .collect()
}

/// Whether the letters of the query appear in the name in order, in any letter case.
pub fn resembles(name: &str, query: &str) -> bool {
    let mut letters = name.bytes();
    query.bytes().all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted)))
}

#[expect(deprecated, reason = "the type has no default")]
fn information(snapshot: &Snapshot, symbol: &Symbol, all: &[Symbol]) -> Option<SymbolInformation> {
    let name = |symbol: &Symbol| snapshot.project.sources().text(symbol.name).to_owned();
    Some(SymbolInformation {
        deprecated: None,
        location: snapshot.location(symbol.whole)?,
        base_symbol_information: BaseSymbolInformation {
            name: name(symbol),
            kind: symbol.role.look().0,
            tags: None,
            container_name: symbol.parent.map(|parent| name(&all[parent])),
        },
    })
}
