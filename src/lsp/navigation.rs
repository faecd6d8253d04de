//! From a name to its declaration, and back.

use gen_lsp_types::{DefinitionParams, Location, ReferenceParams};

use super::snapshot::{Snapshot, covers};
use super::symbols;
use crate::source::Span;

pub fn definition(snapshot: &Snapshot, params: &DefinitionParams) -> Option<Location> {
    snapshot
        .location(declaration(snapshot, snapshot.place(&params.text_document_position_params)?)?)
}

pub fn references(snapshot: &Snapshot, params: &ReferenceParams) -> Option<Vec<Location>> {
    let declared = declaration(snapshot, snapshot.place(&params.text_document_position_params)?)?;
    let uses = snapshot.lint().references.iter().filter(|it| it.1 == declared).map(|it| it.0);
    let all = params.context.include_declaration.then_some(declared).into_iter().chain(uses);
    Some(all.filter_map(|span| snapshot.location(span)).collect())
}

/// The name in the declaration of what is used or declared at a place.
pub fn declaration(snapshot: &Snapshot, place: Span) -> Option<Span> {
    snapshot.lint().declaration_at(place.file, place.start).or_else(|| {
        let declared = symbols::outline(snapshot.tree(place.file));
        declared.iter().map(|symbol| symbol.name).find(|&name| covers(name, place))
    })
}
