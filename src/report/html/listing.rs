//! Source excerpts, cut into the pieces that are marked and those that are not.

use askama::Template;

use super::prose::Prose;
use crate::diagnostic::Label;
use crate::report::excerpt::{self, Excerpt, excerpts};
use crate::source::Sources;

const WIDTH: usize = 160;

#[derive(Template)]
#[template(path = "listing.html")]
pub struct Listing {
    place: String,
    lines: Vec<Line>,
}

struct Line {
    number: usize,
    /// Plain text, and the marked text after it.
    pieces: Vec<(String, String)>,
    notes: Vec<String>,
}

pub fn listings(sources: &Sources, labels: &[&Label]) -> Vec<Listing> {
    let listing = |Excerpt { place, first_line, lines }| Listing {
        place,
        lines: lines.iter().zip(first_line..).map(line).collect(),
    };
    excerpts(sources, labels, WIDTH).into_iter().map(listing).collect()
}

fn line((excerpt::Line { text, marks }, number): (&excerpt::Line, usize)) -> Line {
    let mut pieces = Vec::new();
    let mut done = 0;
    for (range, _) in marks {
        let (start, end) = (range.start.max(done), range.end.max(done));
        pieces.push((text[done..start].to_owned(), text[start..end].to_owned()));
        done = end;
    }
    pieces.push((text[done..].to_owned(), String::new()));
    let notes = marks.iter().map(|&(_, words)| words.to_owned()).filter(|it| !it.is_empty());
    Line { number, pieces, notes: notes.collect() }
}
