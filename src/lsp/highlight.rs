//! Semantic tokens: each name is coloured by what it refers to.

use gen_lsp_types::{Position, SemanticToken, SemanticTokens, SemanticTokensParams};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::client::Abilities;
use super::snapshot::Snapshot;
use super::symbols::{self, Role};
use crate::source::{FileId, Span};
use crate::syntax::{self, Token, TokenKind};

const TYPES: [&str; 15] = [
    "keyword",
    "comment",
    "string",
    "number",
    "namespace",
    "type",
    "class",
    "typeParameter",
    "parameter",
    "variable",
    "function",
    "method",
    "enumMember",
    "property",
    "macro",
];

/// The types that the client knows.
pub fn legend(can: &Abilities) -> Vec<&'static str> {
    TYPES.into_iter().filter(|name| can.token_types.iter().any(|known| known == name)).collect()
}

fn type_of(role: Role) -> &'static str {
    match role {
        Role::Package | Role::PropertySet => "namespace",
        Role::Type | Role::PropertyType => "type",
        Role::Implementation => "class",
        Role::Prototype => "typeParameter",
        Role::Feature => "parameter",
        Role::Subcomponent => "variable",
        Role::Sequence | Role::Call => "function",
        Role::Connection | Role::Flow | Role::Transition => "method",
        Role::Mode => "enumMember",
        Role::Property => "property",
        Role::Constant => "macro",
    }
}

pub fn tokens(snapshot: &Snapshot, params: &SemanticTokensParams) -> Option<SemanticTokens> {
    let file = snapshot.file(&params.text_document.uri)?;
    let text = &snapshot.source(file).text;
    let (legend, names) = (legend(&snapshot.client.can), names(snapshot, file));
    let mut data = Vec::new();
    let mut last = Position::new(0, 0);
    let mut tokens = syntax::tokens(text).peekable();
    while let Some(token) = tokens.next() {
        let name = classify(token, tokens.peek(), &names);
        let Some(index) = legend.iter().position(|&known| Some(known) == name) else { continue };
        // Few clients take a token that spans lines.
        let mut offset = token.start;
        for line in text[token.start as usize..token.end as usize].split(['\r', '\n']) {
            let range =
                snapshot.range(Span { file, start: offset, end: offset + line.len() as u32 });
            offset += line.len() as u32 + 1;
            if !line.is_empty() {
                let margin = if range.start.line == last.line { last.character } else { 0 };
                data.push(SemanticToken {
                    delta_line: range.start.line - last.line,
                    delta_start: range.start.character - margin,
                    length: range.end.character - range.start.character,
                    token_type: index as u32,
                    token_modifiers_bitset: 0,
                });
                last = range.start;
            }
        }
    }
    Some(SemanticTokens { result_id: None, data })
}

fn classify(token: Token, next: Option<&Token>, names: &[(Span, Role)]) -> Option<&'static str> {
    match token.kind {
        TokenKind::Comment => Some("comment"),
        TokenKind::String | TokenKind::UnclosedString => Some("string"),
        TokenKind::Integer | TokenKind::Real => Some("number"),
        kind if !kind.is_word() => None,
        _ if next.is_some_and(|next| next.kind == TokenKind::DoubleColon) => Some("namespace"),
        kind => {
            let before = &names[..names.partition_point(|(span, _)| span.start <= token.start)];
            let name = before.last().filter(|(span, _)| token.end <= span.end);
            name.map(|&(_, role)| type_of(role)).or((kind != TokenKind::Name).then_some("keyword"))
        }
    }
}

/// The names that a file declares or uses, in order. The heading `T.impl` follows the `T` in it.
fn names(snapshot: &Snapshot, file: FileId) -> Vec<(Span, Role)> {
    let uses = snapshot.lint().references.iter().filter(|it| it.0.file == file).collect_vec();
    let files = uses.iter().map(|it| it.1.file).chain([file]).unique();
    let declared = files.flat_map(|file| symbols::outline(snapshot.tree(file)));
    let roles: FxHashMap<_, _> = declared.map(|symbol| (symbol.name, symbol.role)).collect();
    let own = roles.iter().filter(|(name, _)| name.file == file).map(|(&name, &role)| (name, role));
    let used = uses.iter().filter_map(|(name, declared)| Some((*name, *roles.get(declared)?)));
    own.chain(used).sorted_by_key(|&(name, _)| name).collect()
}
