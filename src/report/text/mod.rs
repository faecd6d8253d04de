//! Reports for a terminal. They read the same without colour.

mod audit;
mod check;
mod diagnostics;
mod explain;
mod findings;
mod fix;
mod guarantees;
mod instance;
mod snippet;
mod timeline;

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};

pub use fix::Ending;

use super::harmless;

const PLAIN: Style = Style::new();
const STRONG: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const BAD: Style = AnsiColor::Red.on_default().bold();
const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const CODE: Style = AnsiColor::Cyan.on_default();

/// Stands for a space at which no line may break, in quotations up to this length.
const TIE: &str = "\u{a0}";
const MAX_TIED: usize = 40;

/// How text is laid out.
#[derive(Clone, Copy, Debug)]
pub struct Look {
    pub colour: bool,
    /// In columns; at least [`Look::MIN_WIDTH`].
    pub width: usize,
    /// Whether long lists are shown in full.
    pub all: bool,
}

impl Look {
    pub const MIN_WIDTH: usize = 60;
}

impl Default for Look {
    fn default() -> Self {
        Self { colour: false, width: 80, all: false }
    }
}

/// A text that is being written. All that comes from a model is made harmless on its way in.
#[derive(Debug)]
pub struct Page {
    look: Look,
    text: String,
}

impl Page {
    pub fn new(look: Look) -> Self {
        Self { look: Look { width: look.width.max(Look::MIN_WIDTH), ..look }, text: String::new() }
    }

    pub fn finish(mut self) -> String {
        if self.text.ends_with("\n\n") {
            self.text.pop();
        }
        self.text
    }

    /// One line of styled pieces, not wrapped.
    fn line(&mut self, indent: usize, pieces: &[(Style, &str)]) {
        self.text.extend(std::iter::repeat_n(' ', indent));
        for &(style, text) in pieces.iter().filter(|(_, text)| !text.is_empty()) {
            let style = if self.look.colour { style } else { PLAIN };
            write!(self.text, "{style}{}{style:#}", harmless(text))
                .expect("a string takes any text");
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    /// A wrapped text. Its first line starts with `lead`, and the others with `hang` spaces.
    fn hanging(&mut self, indent: usize, lead: (Style, &str), hang: usize, body: (Style, &str)) {
        let (first, rest) = (" ".repeat(columns(lead.1)), " ".repeat(hang));
        let options =
            wrapping(self.look.width - indent).initial_indent(&first).subsequent_indent(&rest);
        // An indented line holds a name, which must not be broken off its indentation.
        let tie = |line: &str| match line.starts_with(' ') {
            true => line.replace(' ', TIE),
            false => tie_quotes(line),
        };
        let text = body.1.split('\n').map(|line| tie(&harmless(line))).join("\n");
        for (number, line) in textwrap::wrap(&text, options).iter().enumerate() {
            let line = &line.replace(TIE, " ");
            match number {
                0 => self.line(indent, &[lead, (body.0, line.get(first.len()..).unwrap_or(""))]),
                _ => self.line(indent, &[(body.0, line)]),
            }
        }
    }

    /// A wrapped text that stands to the right of `lead`.
    fn item(&mut self, indent: usize, lead: (Style, &str), text: &str) {
        self.hanging(indent, lead, columns(lead.1), (PLAIN, text));
    }

    fn paragraph(&mut self, indent: usize, style: Style, text: &str) {
        self.hanging(indent, (PLAIN, ""), 0, (style, text));
    }

    /// One empty line, unless there is one or the page is empty.
    fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    fn heading(&mut self, title: &str) {
        self.gap();
        self.paragraph(0, STRONG, title);
    }

    /// How many items of a list are shown.
    fn limit(&self, usual: usize) -> usize {
        if self.look.all { usize::MAX } else { usual }
    }

    /// Shows the first items of a list, and counts the rest.
    fn list<T>(
        &mut self,
        indent: usize,
        items: &[T],
        usual: usize,
        mut show: impl FnMut(&mut Self, &T),
    ) {
        let shown = if items.len() <= usual + 1 { items.len() } else { self.limit(usual) };
        items.iter().take(shown).for_each(|item| show(self, item));
        if let rest @ 1.. = items.len().saturating_sub(shown) {
            self.line(indent, &[(FAINT, &format!("… and {rest} more, which --all shows"))]);
        }
    }
}

/// Breaks only at spaces, so that names and paths can be copied and searched for.
fn wrapping(width: usize) -> Options<'static> {
    Options::new(width)
        .break_words(false)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation)
        .wrap_algorithm(WrapAlgorithm::FirstFit)
}

/// Keeps a short quotation of AADL on one line.
fn tie_quotes(text: &str) -> String {
    let parts = text.split('`').enumerate().map(|(at, part)| match at % 2 {
        1 if part.len() <= MAX_TIED => part.replace(' ', TIE),
        _ => part.to_owned(),
    });
    parts.format("`").to_string()
}

fn columns(text: &str) -> usize {
    textwrap::core::display_width(text)
}
