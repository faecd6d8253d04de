//! Small changes to a model, of the kind that often leave it readable.

use aadl_equiv::syntax::{Token, TokenKind, tokens};

const NUMBERS: &str =
    "0 1 2 -1 0.0 0.5 65 1e-300 1e300 4294967296 9223372036854775807 18446744073709551616";
const PHRASES: &str = "[2]|[0]|[]|[1..2]|[2][2]|refined to|inverse of|in modes (m)|constant|\
    feature group|in out|event data port|requires data access|provides subprogram access|<->|+=>|\
    self.|processor.|()|ps|hr|\"\"|all|none|{}";

/// Deletes, repeats or replaces one token or one statement.
pub fn mutate(text: &str, seed: u64) -> String {
    let random = &mut fastrand::Rng::with_seed(seed);
    let all: Vec<_> = tokens(text).filter(|it| it.kind != TokenKind::Comment).collect();
    let statements = all.split_inclusive(|it| it.kind == TokenKind::Semicolon);
    let statements: Vec<_> =
        statements.map(|it| range(it[0]).start..range(it[it.len() - 1]).end).collect();
    let Some(&token) = random.choice(&all) else { return text.into() };
    let mut any_of = |wanted: &dyn Fn(TokenKind) -> bool| {
        let fitting: Vec<_> = all.iter().filter(|it| wanted(it.kind)).collect();
        range(random.choice(fitting).map_or(token, |it| *it))
    };
    let (name, other_name) =
        (any_of(&|it| it == TokenKind::Name), any_of(&|it| it == TokenKind::Name));
    let (number, any) = (any_of(&|it| it == TokenKind::Integer), any_of(&|_| true));
    let [statement, other] = [(); 2].map(|()| random.choice(&statements).unwrap().clone());
    let mut pick = |list: &str, gap: char| {
        random.choice(list.split(gap).collect::<Vec<_>>()).unwrap().to_owned()
    };
    let (new_number, phrase) = (pick(NUMBERS, ' '), pick(PHRASES, '|'));
    let (old, new) = match random.u8(..11) {
        0 => (range(token), String::new()),
        1 => (range(token), text[any].into()),
        2 => (range(token), random.choice(TokenKind::keywords().collect::<Vec<_>>()).unwrap()),
        3 => (range(token), phrase),
        4 => (name.end..name.end, phrase),
        5 | 6 => (name, text[other_name].into()),
        7 => (number, new_number),
        8 => (statement, String::new()),
        9 => (statement, text[other].into()),
        _ => (statement.end..statement.end, text[other].into()),
    };
    format!(
        "{} {new} {}",
        text[..old.start].trim_end_matches(' '),
        text[old.end..].trim_start_matches(' ')
    )
}

fn range(token: Token) -> std::ops::Range<usize> {
    token.start as usize..token.end as usize
}
