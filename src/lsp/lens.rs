//! The verdict above each variant, and the report that it opens.

use std::fs;

use gen_lsp_types::{CodeLens, CodeLensParams, Command, MessageType, Uri};
use itertools::Itertools;
use lsp_server::ErrorCode;
use serde_json::json;

use super::diagnostics::heading;
use super::requests::{Refusal, unless_stopped};
use super::snapshot::Snapshot;
use super::uri;
use crate::analysis::{Comparison, Options};
use crate::project::Roots;
use crate::report::{Report, words};

/// Takes the names of a base and a variant.
pub const REPORT: &str = "aadl-equiv.report";

pub fn lenses(snapshot: &Snapshot, params: &CodeLensParams) -> Option<Vec<CodeLens>> {
    let file = snapshot.file(&params.text_document.uri)?;
    let compared = snapshot
        .comparisons()
        .map(|(it, designs)| (heading(designs), it.base.clone(), it.variant.clone(), title(it)));
    let names = snapshot.project.names();
    let declared = names.declared_pairs().0.into_iter().map(|it| (it.base, it.variant));
    let set = snapshot.pairs.iter().map(|it| (names.root(&it.base), names.root(&it.variant)));
    let set = set.filter_map(|(base, variant)| base.ok().zip(variant.ok()));
    let wanted = declared.chain(set).map(|(base, variant)| {
        let (base, variant) = (names.name(base), names.name(variant));
        let title = format!("not compared with {base}: the model has errors");
        (variant.span, base.to_string(), variant.to_string(), title)
    });
    let all = compared.chain(wanted).filter(|it| it.0.file == file);
    let lenses = all.unique_by(|it| (it.0, it.1.clone())).map(|(span, base, variant, title)| {
        let arguments = Some(vec![json!(base), json!(variant)]);
        let command = Command { title, tooltip: None, command: REPORT.into(), arguments };
        CodeLens { range: snapshot.range(span), command: Some(command), data: None }
    });
    Some(lenses.collect())
}

fn title(comparison: &Comparison) -> String {
    let waived = Some(comparison.waived.len()).filter(|&count| count > 0);
    let counts =
        [Some(words::tally(&comparison.findings)), waived.map(|it| format!("{it} waived"))];
    let counts = counts.into_iter().flatten().filter(|it| !it.is_empty()).join(", ");
    let verdict = format!("{} against {}", words::verdict(comparison.verdict()), comparison.base);
    if counts.is_empty() { verdict } else { format!("{verdict}: {counts}") }
}

/// Writes the HTML report of one pair, and has the client show it.
pub fn report(
    snapshot: &Snapshot,
    (base, variant): (String, String),
    options: &Options,
) -> Result<Uri, Refusal> {
    let name = variant.replace(|it: char| !it.is_ascii_alphanumeric(), "_") + ".html";
    let options = &options.clone().for_html();
    let checked = snapshot.project.check(&Roots::pair(base, variant), options);
    unless_stopped(options)?;
    let written = snapshot.scratch.path(&name).and_then(|path| {
        let mut page = Vec::new();
        Report::new(&snapshot.project, &checked).write_html(&mut page)?;
        fs::write(&path, page).map(|()| path)
    });
    let path = written
        .map_err(|error| (ErrorCode::RequestFailed, format!("cannot write the report: {error}")))?;
    let (client, uri) = (&snapshot.client, uri::of(&path));
    if client.can.show_document {
        client.request("window/showDocument", json!({"uri": uri, "external": true}));
    } else {
        client.show(MessageType::Info, format!("The report is at {uri}"));
    }
    Ok(uri)
}
