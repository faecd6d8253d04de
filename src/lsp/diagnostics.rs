//! Errors and findings, as the editor shows them.

use std::collections::BTreeMap;

use gen_lsp_types::{
    self as lsp, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, MessageType,
    PublishDiagnosticsParams, Uri,
};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::NAME;
use super::codes::{UNDECIDED, UNNEEDED};
use super::snapshot::Snapshot;
use crate::analysis::codes::UNUSED_TOLERANCE;
use crate::analysis::{Comparison, Finding};
use crate::diagnostic::{Label, Severity};
use crate::instance::Instance;
use crate::names::codes::DAMAGED;
use crate::project::Compared;
use crate::project::codes::{NO_ROOTS, UNRELATED};
use crate::report::words;
use crate::source::{FileId, Span};

/// Editors slow down with more diagnostics than this in one file.
const MAX_PER_FILE: usize = 2000;

/// What the client has been told, so that only changes are sent.
#[derive(Default)]
pub struct Published {
    files: FxHashMap<Uri, (Option<i32>, Vec<lsp::Diagnostic>)>,
    notices: Vec<String>,
}

impl Published {
    /// Publishes all that is known about the snapshot. What has no place becomes a message.
    pub fn update(&mut self, snapshot: &Snapshot, disk_notices: &[String]) {
        let (mut by_file, mut notices) = collect(snapshot);
        let mut old = std::mem::take(&mut self.files);
        let publish = |uri: Uri, version: Option<i32>, diagnostics| {
            let version = version.filter(|_| snapshot.client.can.diagnostic_versions);
            let params = PublishDiagnosticsParams { uri, version, diagnostics };
            snapshot.client.notify("textDocument/publishDiagnostics", params);
        };
        let documents = snapshot.project.sources().ids();
        for (file, document) in documents.filter_map(|id| Some((id, snapshot.document(id)?))) {
            let new = (document.version, by_file.remove(&file).unwrap_or_default());
            // An editor moves diagnostics along with the text, so each version gets its own.
            if new != old.remove(&document.uri).unwrap_or_default() {
                publish(document.uri.clone(), new.0, new.1.clone());
            }
            if new != Default::default() {
                self.files.insert(document.uri.clone(), new);
            }
        }
        // One file may have gone by two spellings, which the client takes for the same.
        for uri in old.into_keys().sorted_by_key(Uri::to_string) {
            let twin = snapshot.file(&uri).and_then(|file| snapshot.document(file));
            publish(uri, None, Vec::new());
            if let Some((uri, now)) = twin.and_then(|it| self.files.get_key_value(&it.uri)) {
                publish(uri.clone(), now.0, now.1.clone());
            }
        }

        notices.extend_from_slice(disk_notices);
        for notice in notices.iter().unique().filter(|it| !self.notices.contains(it)) {
            snapshot.client.show(MessageType::Warning, notice.clone());
        }
        if snapshot.checked().is_none() {
            notices.append(&mut self.notices);
        }
        self.notices = notices.into_iter().unique().collect();
    }
}

fn collect(snapshot: &Snapshot) -> (BTreeMap<FileId, Vec<lsp::Diagnostic>>, Vec<String>) {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    let mut notices = snapshot.failures();
    let syntax = snapshot.project.lint_syntax();
    let linted = snapshot.linted().into_iter().flat_map(|lint| &lint.diagnostics);
    // These only point to errors that the editor shows anyway, or to options of the command line.
    let checked = snapshot.checked().into_iter().flat_map(|checked| &checked.diagnostics);
    let checked = checked.filter(|it| ![DAMAGED, UNRELATED, NO_ROOTS].contains(&it.code));
    let all = syntax.iter().chain(linted).chain(checked).chain(snapshot.unneeded());
    let all =
        all.sorted_by_key(|it| it.severity).unique_by(|it| (it.span, it.code.name, &it.message));

    let waivers = snapshot.comparisons().flat_map(|(it, _)| &it.waived).flat_map(|it| &it.by);
    let waivers: FxHashSet<_> = waivers.map(|annotation| annotation.span).collect();
    for diagnostic in all {
        let Some(span) = diagnostic.span.filter(|it| snapshot.document(it.file).is_some()) else {
            notices.push(words::with_help(diagnostic));
            continue;
        };
        let severity = match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            Severity::Note if diagnostic.code == UNNEEDED => DiagnosticSeverity::Hint,
            Severity::Note => DiagnosticSeverity::Information,
        };
        let (code, related) = (diagnostic.code.name, &diagnostic.related);
        let mut shown =
            convert(snapshot, span, severity, code, words::with_help(diagnostic), related);
        let is_unneeded = (diagnostic.code == UNUSED_TOLERANCE && !waivers.contains(&span))
            || diagnostic.code == UNNEEDED;
        if is_unneeded && snapshot.client.can.unnecessary_tag {
            shown.tags = Some(vec![DiagnosticTag::Unnecessary]);
        }
        by_file.entry(span.file).or_default().push(shown);
    }
    for (comparison, designs) in snapshot.comparisons() {
        for finding in &comparison.findings {
            let shown = of_finding(snapshot, finding, comparison, designs);
            by_file.entry(place(snapshot, finding, designs).file).or_default().push(shown);
        }
        if !comparison.undecided.is_empty() {
            let message = format!("{}\n{}", comparison.undecided.join("\n"), pair(comparison));
            let (span, severity) = (heading(designs), DiagnosticSeverity::Warning);
            let shown = convert(snapshot, span, severity, UNDECIDED.name, message, &[]);
            by_file.entry(span.file).or_default().push(shown);
        }
    }
    by_file.values_mut().for_each(shorten);
    (by_file, notices)
}

/// Keeps the errors first, and says how much is left out.
fn shorten(diagnostics: &mut Vec<lsp::Diagnostic>) {
    if let more @ 2.. = diagnostics.len().saturating_sub(MAX_PER_FILE) {
        diagnostics.sort_by_key(|it| it.severity != Some(DiagnosticSeverity::Error));
        diagnostics.truncate(MAX_PER_FILE + 1);
        let message = format!(
            "this file has {more} more diagnostics, which `{NAME} check` and `{NAME} lint` show"
        );
        let last = &mut diagnostics[MAX_PER_FILE];
        (last.message, last.code, last.related_information) = (message.into(), None, None);
    }
}

/// The name of the variant in its declaration.
pub fn heading(designs: &Compared) -> Span {
    designs.variant.instance.span(Instance::ROOT)
}

/// Where the variant loses the guarantee.
pub fn place(snapshot: &Snapshot, finding: &Finding, designs: &Compared) -> Span {
    let mut places = finding.lost.iter().map(|label| label.span);
    places.find(|span| snapshot.document(span.file).is_some()).unwrap_or_else(|| heading(designs))
}

/// Variants share declarations, so a place alone does not tell which comparison is meant.
pub fn pair(comparison: &Comparison) -> String {
    format!("`{}` against `{}`", comparison.variant, comparison.base)
}

pub fn of_finding(
    snapshot: &Snapshot,
    finding: &Finding,
    comparison: &Comparison,
    designs: &Compared,
) -> lsp::Diagnostic {
    let sides = [("base", &finding.given), ("variant", &finding.lost)];
    let related = sides.into_iter().flat_map(|(side, labels)| {
        labels.iter().map(move |it| Label::new(it.span, format!("in the {side}: {}", it.text)))
    });
    let modes = finding.modes.iter().map(|modes| format!("\nin modes: {modes}")).join("");
    let message = format!("{}\n{}{modes}", finding.message, pair(comparison));
    let (span, code) = (place(snapshot, finding, designs), finding.kind.name());
    convert(snapshot, span, DiagnosticSeverity::Error, code, message, &related.collect_vec())
}

fn convert(
    snapshot: &Snapshot,
    span: Span,
    severity: DiagnosticSeverity,
    code: &str,
    mut message: String,
    related: &[Label],
) -> lsp::Diagnostic {
    let mut information = Vec::new();
    for label in related {
        if !snapshot.client.can.related_information {
            message += &format!("\n{}: {}", snapshot.describe(label.span), label.text);
        } else if let Some(location) = snapshot.location(label.span) {
            information.push(DiagnosticRelatedInformation::new(location, label.text.clone()));
        }
    }
    lsp::Diagnostic {
        range: snapshot.range(span),
        severity: Some(severity),
        code: Some(code.to_owned().into()),
        code_description: None,
        source: Some(NAME.into()),
        message: message.into(),
        tags: None,
        related_information: Some(information).filter(|it| !it.is_empty()),
        data: None,
    }
}
