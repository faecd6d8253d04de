//! How a file is laid out, so that new lines look like the old ones.

use itertools::Itertools;

use super::Edit;
use crate::source::{Sources, Span};
use crate::syntax::{TokenKind, tokens};

const BLANKS: [char; 2] = [' ', '\t'];
const LINE_ENDS: [char; 2] = ['\r', '\n'];

pub struct Text<'a> {
    text: &'a str,
    pub line_end: &'static str,
}

impl<'a> Text<'a> {
    /// The file of a span, with the line end that is used there.
    pub fn new(sources: &'a Sources, near: Span) -> Self {
        let text = &*sources.file(near.file).text;
        let rest = &text[near.start as usize..];
        let end = [rest, text].into_iter().find_map(|it| Some(&it[it.find(LINE_ENDS)?..]));
        let line_end = ["\r\n", "\r"].into_iter().find(|it| end.is_some_and(|e| e.starts_with(it)));
        Self { text, line_end: line_end.unwrap_or("\n") }
    }

    pub fn at(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    /// Without comments.
    pub fn tokens(&self, span: Span) -> impl Iterator<Item = (TokenKind, Span)> + use<'a> {
        let place =
            move |start, end| Span { start: span.start + start, end: span.start + end, ..span };
        let significant = tokens(self.at(span)).filter(|it| it.kind != TokenKind::Comment);
        significant.map(move |it| (it.kind, place(it.start, it.end)))
    }

    /// The last token of `within` that stands before `next`.
    pub fn before(&self, within: Span, next: Span) -> Span {
        self.tokens(Span { end: next.start, ..within }).last().map_or(within, |it| it.1)
    }

    /// Absent unless the span is the first thing on its line.
    pub fn indent(&self, span: Span) -> Option<&'a str> {
        let before = &self.text[..span.start as usize];
        let rest = before.trim_end_matches(BLANKS);
        (rest.is_empty() || rest.ends_with(LINE_ENDS)).then(|| &before[rest.len()..])
    }

    /// The indentation of a section's heading and of its members: in a classifier, else in its file.
    pub fn indents(&self, classifier: Span) -> [String; 2] {
        use TokenKind::{Calls, Connections, Features, Properties, Subcomponents};
        let of_section = |within| {
            self.tokens(within).tuple_windows().find_map(|((kind, heading), (_, member))| {
                matches!(kind, Calls | Connections | Features | Properties | Subcomponents).then(
                    || Some([self.indent(heading)?, self.indent(member)?].map(str::to_owned)),
                )?
            })
        };
        let file = Span { start: 0, end: self.text.len() as u32, ..classifier };
        of_section(classifier).or_else(|| of_section(file)).unwrap_or_else(|| {
            let own = self.indent(classifier).unwrap_or_default();
            [own.to_owned(), format!("{own}  ")]
        })
    }

    /// Puts lines below a span and its comment, or beside it if its line goes on.
    pub fn after(&self, span: Span, indent: &str, lines: &[String]) -> Edit {
        let rest = self.rest_of_line(span);
        if rest.trim_start().starts_with("--") || rest.trim_start().is_empty() {
            let lines = lines.iter().map(|line| match line.as_str() {
                "" => self.line_end.to_owned(),
                line => format!("{}{indent}{line}", self.line_end),
            });
            return Edit::insert(span, span.end + rest.len() as u32, lines.collect::<String>());
        }
        let lines = lines.iter().filter(|line| !line.is_empty());
        Edit::insert(span, span.end, lines.map(|line| format!(" {}", line.trim())).join(""))
    }

    /// Deletes a span, and its line if nothing else stands there.
    pub fn delete(&self, span: Span) -> Edit {
        let alone = self.indent(span).filter(|_| self.rest_of_line(span).trim().is_empty());
        let start = alone.map_or(span.start as usize, |indent| {
            let before = &self.text[..span.start as usize - indent.len()];
            before.strip_suffix(self.line_end).unwrap_or(before).len()
        });
        Edit::replace(Span { start: start as u32, ..span }, "")
    }

    fn rest_of_line(&self, span: Span) -> &'a str {
        self.text[span.end as usize..].split(LINE_ENDS).next().unwrap_or_default()
    }
}
