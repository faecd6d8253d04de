//! The few lines of a file around some places, made safe to show.

use std::ops::Range;

use itertools::Itertools;

use super::words::{self, harmless};
use crate::diagnostic::Label;
use crate::source::{SourceFile, Sources};

/// Places that have more lines than this between them get separate excerpts.
const MAX_GAP: usize = 2;
/// How much of a long line is kept before a place.
const LEAD: usize = 12;

/// Consecutive lines of one file.
pub struct Excerpt<'a> {
    /// Where the first mark is, as `file:line:column`.
    pub place: String,
    /// Counting from 1.
    pub first_line: usize,
    pub lines: Vec<Line<'a>>,
}

pub struct Line<'a> {
    pub text: String,
    /// Ranges of `text` in order, with the words about each. They may overlap.
    pub marks: Vec<(Range<usize>, &'a str)>,
}

/// What is shown of one line, as offsets into its file.
struct Window<'a> {
    line: usize,
    shown: Range<usize>,
    labels: Vec<&'a Label>,
}

/// Excerpts that show every label, with lines cut to about `width` characters.
///
/// A label that spans several lines marks the first.
pub fn excerpts<'a>(sources: &Sources, labels: &[&'a Label], width: usize) -> Vec<Excerpt<'a>> {
    let mut runs = Vec::<Vec<Window>>::new();
    for &label in labels.iter().sorted_by_key(|label| label.span) {
        let file = sources.file(label.span.file);
        let start = label.span.start as usize;
        let line = file.line_of(label.span.start);
        let run = runs.last_mut().filter(|run| run[0].labels[0].span.file == label.span.file);
        let last = run.as_ref().and_then(|run| run.last()).map(|it| (it.line, it.shown.end));
        match (run, last) {
            (Some(run), Some((last, end))) if last == line && start < end => {
                run.last_mut().expect("a run has a line").labels.push(label);
            }
            (Some(run), Some((last, _))) if (last + 1..=last + 1 + MAX_GAP).contains(&line) => {
                run.extend((last + 1..line).map(|between| window(file, between, None, width)));
                run.push(window(file, line, Some(label), width));
            }
            _ => runs.push(vec![window(file, line, Some(label), width)]),
        }
    }
    let excerpt = |run: Vec<Window<'a>>| {
        let first = run[0].labels[0].span;
        let file = sources.file(first.file);
        Excerpt {
            place: harmless(&words::place(sources, first)).into_owned(),
            first_line: run[0].line + 1,
            lines: run.iter().map(|window| cut(file, window)).collect(),
        }
    };
    runs.into_iter().map(excerpt).collect()
}

fn window<'a>(
    file: &SourceFile,
    line: usize,
    label: Option<&'a Label>,
    width: usize,
) -> Window<'a> {
    let whole = file.line(line);
    let wanted = label.map_or(whole.start..whole.start, |label| label.span.range());
    let wanted = wanted.start.min(whole.end)..wanted.end.min(whole.end);
    let start = if wanted.end <= whole.start + width || wanted.start <= whole.start + LEAD {
        whole.start
    } else {
        file.text.floor_char_boundary(wanted.start - LEAD)
    };
    let end = file.text.floor_char_boundary(whole.end.min(start + width));
    Window { line, shown: start..end, labels: label.into_iter().collect() }
}

fn cut<'a>(file: &SourceFile, Window { line, shown, labels }: &Window<'a>) -> Line<'a> {
    let whole = file.line(*line);
    let ellipsis = |is_cut| if is_cut { "…" } else { "" };
    let (before, after) = (ellipsis(whole.start < shown.start), ellipsis(shown.end < whole.end));
    let offset = |at: u32| {
        let at = (at as usize).clamp(shown.start, shown.end);
        before.len() + harmless(&file.text[shown.start..at]).len()
    };
    let marks = labels.iter().map(|it| (offset(it.span.start)..offset(it.span.end), &*it.text));
    let text = format!("{before}{}{after}", harmless(&file.text[shown.clone()]));
    Line { text, marks: marks.collect() }
}

#[test]
fn a_long_line_is_cut_around_each_place() {
    let mut sources = Sources::default();
    let text = format!("first {} \x1bsecond {}\rlast", "é".repeat(100), "x".repeat(100));
    let file = sources.add(SourceFile::new("a", &*text));
    let labels = ["first", "second", "last"].map(|word| {
        let start = text.find(word).unwrap() as u32;
        Label::new(crate::source::Span { file, start, end: start + word.len() as u32 }, word)
    });
    let found = excerpts(&sources, &labels.iter().collect_vec(), 24);
    let lines = found.iter().flat_map(|it| &it.lines).collect_vec();
    let texts = lines.iter().map(|line| &*line.text).collect_vec();
    assert_eq!(texts, ["first ééééééééé…", "…ééééé \u{fffd}second xxxxx…", "last"]);
    assert!(lines.iter().all(|line| line.text[line.marks[0].0.clone()] == *line.marks[0].1));
}
