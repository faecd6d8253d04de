//! The kinds of token, and the words that AADL reserves.

use logos::Logos;

use super::lexer::{annex_text, comment, string};

/// A token and the bytes that it covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
}

macro_rules! kinds {
    (
        free: $($free:ident)*;
        tolerated: $($tolerated:ident)*;
        reserved: $($reserved:ident)*;
        symbols: $($symbol:ident $text:literal)*;
    ) => {
        /// Words come first, ordered by how firmly they are reserved.
        #[derive(Logos, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[logos(skip r"[ \t\r\n\x0B\x0C\x1A]+")]
        pub enum Kind {
            #[regex("[a-zA-Z_][a-zA-Z0-9_]*")]
            Name,
            $($free,)*
            $($tolerated,)*
            $($reserved,)*
            #[regex(r"[0-9][0-9_]*(#[0-9a-fA-F_]+#)?([eE]\+?[0-9]+)?")]
            Integer,
            #[regex(r"[0-9][0-9_]*(\.[0-9][0-9_]*([eE][+-]?[0-9]+)?|[eE]-[0-9]+)")]
            #[regex(r"[0-9][0-9_]*#[0-9a-fA-F_]+\.[0-9a-fA-F_]+#([eE][+-]?[0-9]+)?")]
            Real,
            #[regex("[\"']", string)]
            String,
            #[token("{**", annex_text)]
            AnnexText,
            #[token("--", comment)]
            Comment,
            $(#[token($text)] $symbol,)*
            UnclosedString,
            UnclosedAnnex,
            /// A stray backslash takes its quote along, or that would open a string.
            #[regex(r#"\\["'\\]"#)]
            Invalid,
            EndOfFile,
        }

        const KEYWORDS: &[(&str, Kind)] = &[
            $((stringify!($free), Kind::$free),)*
            $((stringify!($tolerated), Kind::$tolerated),)*
            $((stringify!($reserved), Kind::$reserved),)*
        ];
        const FIRST_TOLERATED: Kind = [$(Kind::$tolerated),*][0];
        const FIRST_RESERVED: Kind = [$(Kind::$reserved),*][0];

        impl Kind {
            /// How a keyword or a symbol is written.
            pub(super) fn spelling(self) -> String {
                match self {
                    $(Kind::$symbol => $text.to_owned(),)*
                    keyword => format!("{keyword:?}").to_lowercase(),
                }
            }
        }
    };
}

kinds! {
    // Ordinary names in one dialect or in one of the common tools.
    free: Abstract And Compute Feature Internal Not Or Prototype Prototypes Record Refines Renames
        SELF Server Value Virtual With;
    // Reserved, but never ambiguous where a name belongs.
    tolerated: Binding Initial List Path Range Set Sink Source Type;
    reserved: AadlBoolean AadlInteger AadlReal AadlString Access All Annex Applies Bus Calls
        Classifier Connections Constant Data Delta Device End Enumeration Event Extends False
        Features Flow Flows Group Implementation In Inherit Inverse Is Memory Mode Modes None Of Out
        Package Parameter Port Private Process Processor Properties Property Provides Public
        Reference Refined Requires Subcomponents Subprogram System Thread To True Units;
    symbols: Semicolon ";" Colon ":" DoubleColon "::" Comma "," Dot "." DoubleDot ".."
        OpenParen "(" CloseParen ")" OpenBrace "{" CloseBrace "}" OpenBracket "[" CloseBracket "]"
        Assign "=>" Append "+=>" Arrow "->" DelayedArrow "->>" TwoWayArrow "<->"
        Plus "+" Minus "-" Star "*" At "@";
}

impl Kind {
    /// Whether this is a name or a keyword.
    pub fn is_word(self) -> bool {
        self < Kind::Integer
    }

    /// Every keyword of either dialect, in lower case.
    pub fn keywords() -> impl Iterator<Item = String> {
        KEYWORDS.iter().map(|(_, keyword)| keyword.spelling())
    }

    /// Whether it can stand for a name. [`Kind::Name`] can be nothing else.
    pub fn can_name(self) -> bool {
        self < FIRST_RESERVED
    }

    /// Whether every dialect reserves this word.
    pub fn is_reserved(self) -> bool {
        self >= FIRST_TOLERATED && self.is_word()
    }

    /// The keyword that `word` spells in any letter case, or [`Kind::Name`].
    ///
    /// One hashed probe is quicker, to run and to compile, than a lexer state for each letter.
    pub(super) fn of_word(word: &[u8]) -> Kind {
        let mut slot = slot_of(word);
        while let Some(&(keyword, kind)) = KEYWORDS.get(usize::from(SLOTS[slot])) {
            if word.eq_ignore_ascii_case(keyword.as_bytes()) {
                return kind;
            }
            slot = (slot + 1) % SLOTS.len();
        }
        Kind::Name
    }
}

const SLOT_BITS: u32 = 11;
const EMPTY: u8 = u8::MAX;

/// An open hash table of positions in [`KEYWORDS`].
static SLOTS: [u8; 1 << SLOT_BITS] = {
    let mut slots = [EMPTY; 1 << SLOT_BITS];
    let mut keyword = 0;
    while keyword < KEYWORDS.len() {
        let mut slot = slot_of(KEYWORDS[keyword].0.as_bytes());
        while slots[slot] != EMPTY {
            slot = (slot + 1) % slots.len();
        }
        slots[slot] = keyword as u8;
        keyword += 1;
    }
    slots
};

const fn slot_of(word: &[u8]) -> usize {
    let length = word.len();
    let sample = u32::from_le_bytes([word[0], word[length / 2], word[length - 1], length as u8]);
    ((sample | 0x0020_2020).wrapping_mul(0x9E37_79B1) >> (32 - SLOT_BITS)) as usize
}
