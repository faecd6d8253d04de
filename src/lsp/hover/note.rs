//! The text of a hover, as Markdown or plain text. What comes from a model stays text in both.

use itertools::Itertools;

use crate::report::harmless;

/// How many items of a list are shown.
const LISTED: usize = 12;

pub struct Note {
    is_markdown: bool,
    blocks: Vec<String>,
}

impl Note {
    pub fn new(is_markdown: bool) -> Self {
        Self { is_markdown, blocks: Vec::new() }
    }

    pub fn finish(self) -> Option<String> {
        (!self.blocks.is_empty()).then(|| self.blocks.join("\n\n"))
    }

    /// Words with names between backticks.
    pub fn paragraph(&mut self, text: &str) {
        self.blocks.push(self.inline(text));
    }

    /// Nothing is shown if there are no items.
    pub fn list(&mut self, title: &str, mut items: impl Iterator<Item = String>) {
        let mut shown = items.by_ref().take(LISTED).collect_vec();
        if let more @ 1.. = items.count() {
            shown.push(format!("and {more} more"));
        }
        if !shown.is_empty() {
            self.paragraph(title);
            self.blocks.push(shown.iter().map(|it| format!("- {}", self.inline(it))).join("\n"));
        }
    }

    pub fn code(&mut self, language: &str, text: &str) {
        let text = text.lines().flat_map(|line| line.split('\r')).map(harmless).join("\n");
        let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        self.blocks.push(match self.is_markdown {
            true => format!("{fence}{language}\n{text}\n{fence}"),
            false => text,
        });
    }

    fn inline(&self, text: &str) -> String {
        let text = harmless(text);
        if !self.is_markdown {
            return text.into();
        }
        let escape = |words: &str| {
            let marks = |it| if r"\*_[]<>&#!|~$".contains(it) { Some('\\') } else { None };
            words.chars().flat_map(|it| marks(it).into_iter().chain([it])).collect::<String>()
        };
        // Two code spans must not touch, and a backtick without a partner must not open one.
        let mut pieces = text.split('`');
        let mut marked = escape(pieces.next().unwrap_or_default());
        while let Some(name) = pieces.next() {
            marked += &match pieces.next() {
                Some(words) if !name.is_empty() => {
                    let gap = if marked.ends_with('`') { " " } else { "" };
                    format!("{gap}`{name}`{}", escape(words))
                }
                words => escape(name) + &escape(words.unwrap_or_default()),
            };
        }
        marked
    }
}

#[test]
fn text_from_a_model_cannot_become_markup() {
    let mut note = Note::new(true);
    note.paragraph("`a_b` ![x](y) `c``d` `<i>");
    note.code("aadl", "-- ``` x");
    let expected = "`a_b` \\!\\[x\\](y) `c` `d` \\<i\\>\n\n````aadl\n-- ``` x\n````";
    assert_eq!(note.finish().unwrap(), expected);
}
