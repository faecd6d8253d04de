//! Source excerpts with labels, drawn by miette.

use std::fmt;

use itertools::Itertools;
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents,
};

use super::{Page, columns, wrapping};
use crate::diagnostic::Label;
use crate::report::excerpt::{Excerpt, excerpts};
use crate::report::harmless;
use crate::source::Sources;

/// The columns that line numbers, the frame and the marks of a cut line take.
const GUTTER: usize = 10;
/// The least room that a label's words get.
const LABEL_ROOM: usize = 28;

impl Page {
    pub(super) fn snippets(&mut self, indent: usize, sources: &Sources, labels: &[&Label]) {
        let width = self.look.width - indent - GUTTER;
        let theme = match self.look.colour {
            true => GraphicalTheme::unicode(),
            false => GraphicalTheme::unicode_nocolor(),
        };
        let handler = GraphicalReportHandler::new_themed(theme).without_primary_span_start();
        for excerpt in excerpts(sources, labels, width) {
            let mut drawn = String::new();
            let snippet = Snippet::new(excerpt, width);
            handler.render_report(&mut drawn, &snippet).expect("a string takes any text");
            // The first line is for a message, and a snippet has none.
            for line in drawn.lines().skip(1) {
                self.text.extend([&" ".repeat(indent), line.trim_end(), "\n"]);
            }
        }
    }
}

/// An excerpt as a whole source, since miette would scan a file from its start for each label.
#[derive(Debug)]
struct Snippet {
    place: String,
    first_line: usize,
    line_count: usize,
    text: String,
    labels: Vec<LabeledSpan>,
}

impl Snippet {
    fn new(Excerpt { place, first_line, lines }: Excerpt, width: usize) -> Self {
        let mut text = String::new();
        let mut labels = Vec::new();
        for line in &lines {
            for (range, words) in &line.marks {
                // The words hang from the middle of the mark, so a long mark is shortened.
                let before = columns(&line.text[..range.start]);
                let longest = (2 * width.saturating_sub(before + LABEL_ROOM)).max(8);
                let end = line.text.floor_char_boundary(range.end.min(range.start + longest));
                let end = if words.is_empty() { range.end } else { end };
                let room = width.saturating_sub(before + (end - range.start) / 2 + 3);
                let words =
                    textwrap::wrap(&harmless(words), wrapping(room.max(16))).iter().join("\n");
                let words = Some(words).filter(|words| !words.is_empty());
                labels.push(LabeledSpan::new(words, text.len() + range.start, end - range.start));
            }
            // The space gives a mark at the end of the line something to point at.
            text.extend([&line.text, " \n"]);
        }
        Self { place, first_line, line_count: lines.len(), text, labels }
    }
}

impl SourceCode for Snippet {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        Ok(Box::new(MietteSpanContents::new_named(
            self.place.clone(),
            self.text.as_bytes(),
            (0..self.text.len()).into(),
            self.first_line - 1,
            0,
            self.line_count,
        )))
    }
}

impl miette::Diagnostic for Snippet {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}

impl std::error::Error for Snippet {}

impl fmt::Display for Snippet {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}
