//! A check as one web page that needs no other file. The templates escape all text.

mod cause;
mod drawing;
mod listing;
mod prose;
mod sequence;

use std::io::{self, Write};

use askama::Template;
use itertools::Itertools;

use super::group::by_cause;
use super::{Report, figures, harmless, words};
use crate::analysis::Comparison;
use crate::design::Annotation;
use crate::diagnostic::{Diagnostic, Label};
use crate::source::{Sources, Span};
use cause::Cause;
use drawing::Drawing;
use listing::Listing;
use prose::Prose;

/// How many diagnostics get excerpts.
const DETAILED_DIAGNOSTICS: usize = 50;

/// The designs are drawn if the comparisons have kept them.
pub fn write(out: &mut impl Write, report: Report) -> io::Result<()> {
    let sections = report.comparisons.iter().zip(1..).map(|(it, at)| Section::new(report, it, at));
    let notices = report.diagnostics.iter().enumerate();
    let notices =
        notices.map(|(at, it)| Notice::new(report.sources, it, at < DETAILED_DIAGNOSTICS));
    let (errors, warnings) = notices.partition(|notice| notice.diagnostic.is_error());
    let page = Page { report, sections: sections.collect(), errors, warnings };
    let text = page.render().map_err(io::Error::other)?;
    text.lines().try_for_each(|line| writeln!(out, "{}", harmless(line)))
}

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    report: Report<'a>,
    sections: Vec<Section<'a>>,
    errors: Vec<Notice<'a>>,
    warnings: Vec<Notice<'a>>,
}

impl Page<'_> {
    fn place(&self, span: &Span) -> String {
        words::place(self.report.sources, *span)
    }
}

struct Section<'a> {
    /// Starts the ids of its elements.
    id: String,
    comparison: &'a Comparison,
    verdict: &'static str,
    causes: Vec<Cause<'a>>,
    drawings: Vec<Drawing>,
    claims: Vec<&'a Annotation>,
}

impl<'a> Section<'a> {
    fn new(report: Report<'a>, comparison: &'a Comparison, number: usize) -> Self {
        let groups = by_cause(&comparison.findings);
        let designs = comparison.designs.as_ref();
        Self {
            id: format!("c{number}"),
            comparison,
            verdict: words::verdict(comparison.verdict()),
            causes: cause::causes(report.sources, &groups),
            drawings: designs.into_iter().flat_map(|it| drawing::both(it, &groups)).collect(),
            claims: comparison.claims.iter().sorted_by_key(|claim| claim.property).collect(),
        }
    }

    fn figures(&self) -> Vec<figures::Table> {
        figures::tables(&self.comparison.figures)
    }

    fn sentences(&self) -> [(&'static str, &[String]); 2] {
        [
            ("Assumptions", &self.comparison.assumptions),
            ("Not analysed", &self.comparison.not_analysed),
        ]
    }
}

struct Notice<'a> {
    diagnostic: &'a Diagnostic,
    severity: &'static str,
    listings: Vec<Listing>,
}

impl<'a> Notice<'a> {
    fn new(sources: &Sources, diagnostic: &'a Diagnostic, is_detailed: bool) -> Self {
        let own = diagnostic.span.map(|span| Label::new(span, ""));
        let labels = own.iter().chain(&diagnostic.related).filter(|_| is_detailed).collect_vec();
        let severity = words::severity(diagnostic.severity);
        Self { diagnostic, severity, listings: listing::listings(sources, &labels) }
    }
}
