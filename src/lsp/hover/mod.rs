//! What there is to know about the text under the pointer.

mod note;
mod properties;
mod streams;

use std::sync::Arc;

use gen_lsp_types::{Hover, HoverParams, MarkupContent, MarkupKind};
use itertools::Itertools;

use super::completion::enclosing;
use super::snapshot::{Snapshot, covers};
use super::symbols::{self, Role};
use super::{diagnostics, navigation};
use crate::analysis::Remedy;
use crate::instance::{self, Instantiation};
use crate::report::text::{Look, Page};
use crate::source::Span;
use crate::syntax::{self, TokenKind};
use note::Note;

/// How many findings at one place are told in full.
const TOLD: usize = 3;
/// In how many designs an element is looked up.
const DESIGNS: usize = 4;
/// How many roots are unfolded in search of a place that no compared design holds.
const SEARCHED_ROOTS: usize = 16;
/// How many lines of a declaration are quoted.
const QUOTED_LINES: usize = 12;

pub fn hover(snapshot: &Snapshot, params: &HoverParams) -> Option<Hover> {
    let place = snapshot.place(&params.text_document_position_params)?;
    let text = &snapshot.source(place.file).text;
    let tokens = syntax::tokens(text).take_while(|token| token.start <= place.start);
    let token = tokens.last().filter(|it| it.kind != TokenKind::Comment)?;
    let is_markdown = snapshot.client.can.markdown_hover;
    let mut note = Note::new(is_markdown);
    findings(&mut note, snapshot, place);
    waivers(&mut note, snapshot, place);

    let name = navigation::declaration(snapshot, place);
    let designs = designs(snapshot, place);
    properties::of_association(&mut note, snapshot, &designs, place);
    streams::through(&mut note, &designs, name.filter(|&it| !covers(it, place)), place);
    if let Some(name) = name {
        properties::of_element(&mut note, snapshot, &designs, name);
        declaration(&mut note, snapshot, name, place);
    }
    let kind = if is_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText };
    let span = Span { start: token.start, end: token.end, ..place };
    let range = covers(span, place).then(|| snapshot.range(span));
    Some(Hover { contents: MarkupContent { kind, value: note.finish()? }.into(), range })
}

fn findings(note: &mut Note, snapshot: &Snapshot, place: Span) {
    let mut here = snapshot.comparisons().flat_map(|(comparison, designs)| {
        let findings = comparison.findings.iter();
        let is_here = move |it: &_| covers(diagnostics::place(snapshot, it, designs), place);
        findings.filter(move |it| is_here(it)).map(move |it| (it, diagnostics::pair(comparison)))
    });
    for (finding, pair) in here.by_ref().take(TOLD) {
        note.paragraph(&format!("`{}` in {pair}: {}", finding.kind.name(), finding.message));
        if let Some(timeline) = &finding.counterexample {
            let mut page = Page::new(Look::default());
            page.timeline(0, timeline);
            note.paragraph("The variant can do this, where `!` marks what goes wrong:");
            note.code("text", &page.finish());
        }
        // The other remedies are quick fixes.
        let redesigns = finding.remedies.iter().filter_map(Remedy::redesign);
        note.list("To change the design:", redesigns.map(str::to_owned));
    }
    let rest =
        here.map(|(it, pair)| format!("`{}` {} in {pair}", it.kind.name(), quoted(&it.tasks)));
    note.list("Also here:", rest);
}

/// What the tolerance at a place waives.
fn waivers(note: &mut Note, snapshot: &Snapshot, place: Span) {
    for (comparison, _) in snapshot.comparisons() {
        let waived = comparison.waived.iter();
        let waived = waived.filter(|it| it.by.iter().any(|by| covers(by.span, place)));
        let title = format!("In {} this waives:", diagnostics::pair(comparison));
        note.list(&title, waived.map(|it| format!("`{}`: {}", it.kind.name(), it.message)));
    }
}

/// The designs that a place is part of: compared ones, else other roots, else its own classifier.
fn designs(snapshot: &Snapshot, place: Span) -> Vec<Arc<Instantiation>> {
    let variants = snapshot.comparisons().map(|(_, it)| &it.variant);
    let compared = variants.chain(snapshot.comparisons().map(|(_, it)| &it.base));
    let compared = compared.filter(|it| it.needs(place)).unique_by(|it| root_name(it));
    let mut found = compared.take(DESIGNS).cloned().collect_vec();
    let names = snapshot.project.names();
    if let (true, Some(own)) = (found.is_empty(), enclosing(&names, place)) {
        let unfold = |root| Arc::new(instance::instantiate(&names, root));
        let roots = names.likely_roots().into_iter();
        let roots = roots.sorted_by_key(|&it| (it != own, names.name(it).span.file != place.file));
        let holding = roots.take(SEARCHED_ROOTS).map(unfold).filter(|it| it.needs(place));
        found.extend(holding.take(DESIGNS));
        if found.is_empty() {
            found.push(unfold(own));
        }
    }
    found
}

fn root_name(design: &Instantiation) -> String {
    let root = design.instance.components.first().and_then(|root| root.classifier.as_ref());
    root.map(ToString::to_string).unwrap_or_default()
}

/// Quotes the declaration of a name that is used at `place`, with the comment above it.
fn declaration(note: &mut Note, snapshot: &Snapshot, name: Span, place: Span) {
    let outline = symbols::outline(snapshot.tree(name.file));
    let Some(symbol) = outline.iter().find(|it| it.name == name && !covers(name, place)) else {
        return;
    };
    let source = snapshot.source(name.file);
    let line = |number| source.text[source.line(number)].trim_start();
    let first = source.line_of(symbol.whole.start);
    let comments = (0..first).rev().map(line).take_while(|it| it.starts_with("--")).collect_vec();
    let is_brief = matches!(symbol.role, Role::Package | Role::PropertySet);
    let quoted = if is_brief { Span { end: name.end, ..symbol.whole } } else { symbol.whole };
    let body =
        snapshot.project.sources().text(quoted).split(['\r', '\n']).filter(|it| !it.is_empty());
    let comments = comments.into_iter().take(QUOTED_LINES).rev();
    let body = body.take(QUOTED_LINES + 1).enumerate();
    let body = body.map(|(number, line)| if number == QUOTED_LINES { "  …" } else { line });
    note.code("aadl", &comments.chain(body).join("\n"));
}

fn quoted(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).join(", ")
}
