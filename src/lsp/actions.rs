//! Quick fixes: strengthen the design, tolerate a finding, or declare a base.

use gen_lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, CodeActionResponse, Command,
    OptionalVersionedTextDocumentIdentifier, TextDocumentEdit, TextDocumentIdentifier, TextEdit,
    WorkspaceEdit,
};
use itertools::Itertools;
use lsp_server::ErrorCode;
use serde_json::json;

use super::diagnostics;
use super::requests::Refusal;
use super::snapshot::Snapshot;
use crate::analysis::{Comparison, Finding, Options, Proposal, Remedy};
use crate::project::Compared;
use crate::prose::enumerate;
use crate::repair::{self, Edit, Effect};
use crate::report::words;
use crate::source::Span;

/// Takes a workspace edit. It serves clients that know commands but no code actions.
pub const APPLY: &str = "aadl-equiv.apply";

/// How many remedies one request tries, since each takes a comparison.
const MAX_TRIALS: usize = 12;
/// How many bases are offered for a design.
const MAX_BASES: usize = 6;
/// How many annotations or findings a title names.
const NAMED: usize = 3;

struct Fix {
    title: String,
    edits: Vec<Edit>,
    /// The findings at the cursor that it is a remedy for.
    diagnostics: Vec<gen_lsp_types::Diagnostic>,
    is_preferred: bool,
}

pub fn offer(
    snapshot: &Snapshot,
    params: &CodeActionParams,
    options: &Options,
) -> Option<Vec<CodeActionResponse>> {
    let file = snapshot.file(&params.text_document.uri)?;
    let includes_fixes =
        |kind: &_| matches!(kind, CodeActionKind::QuickFix | CodeActionKind::Empty);
    if params.context.only.as_ref().is_some_and(|kinds| !kinds.iter().any(includes_fixes)) {
        return Some(Vec::new());
    }
    let is_selected = |span: Span| {
        let (start, end) = (params.range.start.line, params.range.end.line);
        let lines = || snapshot.range(span);
        span.file == file && lines().start.line <= end && start <= lines().end.line
    };
    let fixes = remedies(snapshot, &is_selected, options).into_iter();
    let fixes = fixes.chain(bases(snapshot, &is_selected)).filter(|fix| !fix.edits.is_empty());
    Some(fixes.filter_map(|fix| action(snapshot, fix)).collect())
}

/// Those that strengthen come first.
fn remedies(
    snapshot: &Snapshot,
    is_selected: &dyn Fn(Span) -> bool,
    options: &Options,
) -> Vec<Fix> {
    let mut trials = Vec::new();
    for (comparison, designs) in snapshot.comparisons() {
        let is_here = |it: &&Finding| {
            let others = it.lost.iter().map(|label| label.span);
            others.chain([diagnostics::place(snapshot, it, designs)]).any(is_selected)
        };
        let here = comparison.findings.iter().filter(is_here).collect_vec();
        let remedies = here.iter().flat_map(|finding| &finding.remedies).unique();
        for remedy in remedies.filter(|it| it.redesign().is_none()).take(MAX_TRIALS) {
            let findings = here.iter().copied().filter(|it| it.remedies.contains(remedy));
            trials.push((remedy, findings.collect_vec(), comparison, designs));
        }
    }
    trials.sort_by_key(|(remedy, ..)| matches!(remedy, Remedy::Tolerate(_)));
    let trials = trials.into_iter().take(MAX_TRIALS).take_while(|_| !options.must_stop());
    trials
        .filter_map(|(it, findings, comparison, designs)| {
            attempt(snapshot, it, &findings, (comparison, designs), options)
        })
        .collect()
}

fn attempt(
    snapshot: &Snapshot,
    remedy: &Remedy,
    findings: &[&Finding],
    (comparison, designs): (&Comparison, &Compared),
    options: &Options,
) -> Option<Fix> {
    let (Remedy::Strengthen(proposals) | Remedy::Tolerate(proposals)) = remedy else { return None };
    let effect = repair::effect(&snapshot.project, designs, comparison, proposals, options)?;
    let is_preferred = matches!(remedy, Remedy::Strengthen(_));
    let variant = comparison.variant.rsplit("::").next()?;
    let shown = |it: &&Finding| diagnostics::of_finding(snapshot, it, comparison, designs);
    Some(Fix {
        title: title(is_preferred, variant, proposals, &effect),
        edits: repair::edits(&snapshot.project, designs, proposals)?,
        diagnostics: findings.iter().take(MAX_TRIALS).map(shown).collect(),
        is_preferred,
    })
}

fn title(strengthens: bool, variant: &str, proposals: &[Proposal], effect: &Effect) -> String {
    let annotations = proposals.iter().map(|it| match it.path.as_str() {
        "" => it.property.to_owned(),
        path => format!("{} on {path}", it.property),
    });
    let annotations = enumerate(annotations, NAMED);
    let waived = effect.waived.iter().map(|it| {
        let tasks = it.tasks.iter().map(|path| path.rsplit('.').next().unwrap_or(path));
        format!("{} ({})", it.kind.name(), tasks.format(", "))
    });
    let title = match strengthens {
        true => format!("Strengthen {variant}: {annotations}"),
        false if effect.waived.is_empty() => format!("Tolerate in {variant}: {annotations}"),
        false => format!(
            "Tolerate in {variant}: {annotations}, which waives {}",
            enumerate(waived, NAMED)
        ),
    };
    match effect.uncovered.is_empty() {
        true => title,
        false => format!("{title}; then {} would show", words::tally(&effect.uncovered)),
    }
}

/// For the heading of a design without a base: its ancestors, then the other roots, nearest first.
fn bases(snapshot: &Snapshot, is_selected: &dyn Fn(Span) -> bool) -> Vec<Fix> {
    let names = snapshot.project.names();
    let Some(variant) = names.implementations().find(|&id| is_selected(names.name(id).span)) else {
        return Vec::new();
    };
    let (roots, own) = (names.likely_roots(), names.name(variant));
    let (declared, _) = names.declared_pairs();
    if !roots.contains(&variant) || declared.iter().any(|pair| pair.variant == variant) {
        return Vec::new();
    }
    let ancestors = names.layout(variant).lineage.iter().copied();
    let others = roots.into_iter().sorted_by_key(|&id| {
        let name = names.name(id);
        (name.package != own.package, name.type_name != own.type_name)
    });
    let can_be_base = |&id: &_| {
        id != variant
            && names.declaration(id).implementation.is_some()
            && !declared.iter().any(|pair| (pair.base, pair.variant) == (variant, id))
    };
    let bases = ancestors.chain(others).filter(can_be_base).unique().take(MAX_BASES);
    let fixes = bases.map(|base| Fix {
        title: format!("Declare {} as the base of this design", names.name(base)),
        edits: repair::declare_base(&snapshot.project, variant, base),
        diagnostics: Vec::new(),
        is_preferred: false,
    });
    fixes.collect()
}

fn action(snapshot: &Snapshot, fix: Fix) -> Option<CodeActionResponse> {
    let (can, edit) = (&snapshot.client.can, workspace_edit(snapshot, &fix.edits)?);
    if !can.action_literals {
        let arguments = Some(vec![json!(edit)]);
        let command = Command { title: fix.title, tooltip: None, command: APPLY.into(), arguments };
        return can.apply_edit.then(|| command.into());
    }
    let action = CodeAction {
        title: fix.title,
        kind: Some(CodeActionKind::QuickFix),
        diagnostics: Some(fix.diagnostics).filter(|it| !it.is_empty()),
        is_preferred: can.preferred_actions.then_some(fix.is_preferred),
        edit: Some(edit),
        ..CodeAction::default()
    };
    Some(action.into())
}

/// Absent if a built-in file would have to change.
fn workspace_edit(snapshot: &Snapshot, edits: &[Edit]) -> Option<WorkspaceEdit> {
    let mut whole = WorkspaceEdit::default();
    for of_file in edits.chunk_by(|a, b| a.span.file == b.span.file) {
        let document = snapshot.document(of_file[0].span.file)?;
        let edits =
            of_file.iter().map(|it| TextEdit::new(snapshot.range(it.span), it.text.clone()));
        if snapshot.client.can.versioned_edits {
            let text_document = OptionalVersionedTextDocumentIdentifier {
                version: document.version,
                text_document_identifier: TextDocumentIdentifier::new(document.uri.clone()),
            };
            let change = TextDocumentEdit { text_document, edits: edits.map(Into::into).collect() };
            whole.document_changes.get_or_insert_default().push(change.into());
        } else {
            whole.changes.get_or_insert_default().insert(document.uri.clone(), edits.collect());
        }
    }
    Some(whole)
}

pub fn apply(snapshot: &Snapshot, (edit,): (WorkspaceEdit,)) -> Result<(), Refusal> {
    if !snapshot.client.can.apply_edit {
        return Err((ErrorCode::RequestFailed, "this editor does not apply edits".into()));
    }
    snapshot.client.request("workspace/applyEdit", json!({"edit": edit}));
    Ok(())
}
