//! What may stand at the cursor. It goes by tokens, since the line being typed does not parse.

use itertools::Itertools;

use crate::syntax::{self, Token, TokenKind as Kind};

#[derive(Debug, PartialEq)]
pub struct Context<'a> {
    pub wanted: Wanted<'a>,
    /// The names before the word at the cursor, such as `a` and `b` in `a.b.c` or `a::b::c`.
    pub qualifiers: Vec<&'a str>,
    /// The part of the word before the cursor.
    pub typed: &'a str,
}

#[derive(Debug, PartialEq)]
pub enum Wanted<'a> {
    Keyword,
    /// A package or a property set.
    Library,
    /// With the words of its category, which are empty if any will do.
    Classifier(String),
    /// The name of the classifier that ends here.
    OwnName,
    /// One end of a connection.
    End,
    Element,
    Mode,
    Property,
    /// With the parts of the property's name.
    Value(Vec<&'a str>),
    Unit(Vec<&'a str>),
}

impl<'a> Context<'a> {
    /// Nothing is wanted in comments, strings and annexes, nor after the colon of a declaration.
    pub fn at(text: &'a str, offset: u32) -> Option<Self> {
        let mut tokens = syntax::tokens(text).take_while(|it| it.start < offset).collect_vec();
        let mut typed = "";
        if let Some(&last) = tokens.last().filter(|last| last.end >= offset) {
            if last.kind.is_word() {
                typed = &text[last.start as usize..offset as usize];
                tokens.pop();
            } else if last.end > offset || is_open_ended(last.kind) {
                return None;
            }
        }
        tokens.retain(|token| token.kind != Kind::Comment);
        let spelling = |token: &Token| &text[token.start as usize..token.end as usize];
        let mut qualifiers = Vec::new();
        while let Some(at) = qualifier(&tokens) {
            qualifiers.push(spelling(&tokens[at]));
            tokens.truncate(at);
        }
        qualifiers.reverse();
        let (section, statement) = statement(&tokens);
        let kinds = statement.iter().map(|token| token.kind).collect_vec();
        let property = || {
            let name =
                statement.iter().take_while(|it| !matches!(it.kind, Kind::Assign | Kind::Append));
            name.filter(|it| it.kind.is_word()).map(spelling).collect()
        };
        let in_modes = kinds.iter().rposition(|&kind| kind == Kind::Modes);
        let wanted = match (section, &kinds[..]) {
            (_, [Kind::With, ..]) => Wanted::Library,
            (_, [Kind::End] | [.., Kind::Name, Kind::End]) => Wanted::OwnName,
            _ if in_modes.is_some_and(|at| !kinds[at..].contains(&Kind::CloseParen)) => {
                Wanted::Mode
            }
            (Kind::Properties, []) => Wanted::Property,
            (Kind::Properties, [.., Kind::Classifier, Kind::OpenParen]) => {
                Wanted::Classifier(String::new())
            }
            (Kind::Properties, [.., Kind::Reference, Kind::OpenParen] | [.., Kind::Reference]) => {
                Wanted::Element
            }
            (Kind::Properties, [.., Kind::To | Kind::Comma]) if kinds.contains(&Kind::Applies) => {
                Wanted::Element
            }
            (Kind::Properties, [.., Kind::Integer | Kind::Real]) => Wanted::Unit(property()),
            (
                Kind::Properties,
                [.., Kind::Assign | Kind::Append | Kind::OpenParen | Kind::Comma | Kind::DoubleDot],
            ) => Wanted::Value(property()),
            (Kind::Properties, _) | (_, [] | [.., Kind::Colon]) => Wanted::Keyword,
            (Kind::Connections, _) => Wanted::End,
            (Kind::Flows | Kind::Modes, _) => Wanted::Element,
            (_, [.., Kind::Name] | [_]) => Wanted::Keyword,
            _ => category(statement, text).map_or(Wanted::Keyword, Wanted::Classifier),
        };
        Some(Self { wanted, qualifiers, typed })
    }
}

/// Whether more of the same token, or no word at all, would follow directly.
fn is_open_ended(kind: Kind) -> bool {
    matches!(kind, Kind::Comment | Kind::UnclosedString | Kind::UnclosedAnnex | Kind::Colon)
}

/// The position of `a` if the tokens end in `a.`, `a::` or `a[…].`
fn qualifier(tokens: &[Token]) -> Option<usize> {
    let (_, mut before) =
        tokens.split_last().filter(|(it, _)| matches!(it.kind, Kind::Dot | Kind::DoubleColon))?;
    while before.last()?.kind == Kind::CloseBracket {
        before = &before[..before.iter().rposition(|it| it.kind == Kind::OpenBracket)?];
    }
    before.last()?.kind.is_word().then(|| before.len() - 1)
}

/// The keyword of the section that the tokens end in, and the statement that they end with.
/// A property block counts as a section, and `Public` stands for none.
fn statement(tokens: &[Token]) -> (Kind, &[Token]) {
    let (mut section, mut in_block, mut start) = (Kind::Public, false, 0);
    let mut previous = Kind::Semicolon;
    for (at, token) in tokens.iter().enumerate() {
        match token.kind {
            Kind::Modes if previous == Kind::In => {}
            Kind::Public
            | Kind::Private
            | Kind::Is
            | Kind::Prototypes
            | Kind::Features
            | Kind::Subcomponents
            | Kind::Calls
            | Kind::Connections
            | Kind::Flows
            | Kind::Modes
            | Kind::Properties => (section, in_block, start) = (token.kind, false, at + 1),
            Kind::End if at == start => (section, in_block) = (Kind::Public, false),
            Kind::OpenBrace => {
                (in_block, start) = (!matches!(previous, Kind::Colon | Kind::Calls), at + 1);
            }
            Kind::CloseBrace => (in_block, start) = (false, at + 1),
            Kind::Semicolon => start = at + 1,
            _ => {}
        }
        previous = token.kind;
    }
    (if in_block { Kind::Properties } else { section }, &tokens[start..])
}

/// The category of the classifier that a declaration goes on to name.
fn category(statement: &[Token], text: &str) -> Option<String> {
    use Kind::*;
    let has = |wanted: &[Kind]| statement.iter().any(|token| wanted.contains(&token.kind));
    if has(&[Port, Parameter]) && !has(&[Group]) {
        return Some("data".into());
    }
    let words = [
        Abstract, Bus, Data, Device, Feature, Group, Memory, Process, Processor, Subprogram,
        System, Thread, Virtual,
    ];
    let words = statement.iter().filter(|token| words.contains(&token.kind));
    let words = words.map(|it| text[it.start as usize..it.end as usize].to_lowercase()).join(" ");
    let is_named = has(&[Colon, Extends, Implementation, Renames]);
    (is_named && !words.is_empty())
        .then_some(words)
        .or_else(|| has(&[Of]).then(|| "feature group".into()))
}
