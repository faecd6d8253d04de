//! Joins the rounds of a comparison, so that each finding stands once.

use std::collections::hash_map::Entry;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::behaviour::MAX_FINDINGS_PER_TASK;
use super::round::Round;
use super::{Comparison, Finding, KeptPair, Kind, Waived, codes};
use crate::design::Annotation;
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// A finding lists this many combinations of modes.
const MAX_MODES_LISTED: usize = 20;

#[derive(Default)]
pub struct Ledger {
    pub comparison: Comparison,
    pub diagnostics: Vec<Diagnostic>,
    /// Where each finding stands in the comparison, and in how many rounds it has appeared.
    findings: FxHashMap<Key, (usize, usize)>,
    waived: FxHashMap<Key, usize>,
    sentences: FxHashSet<(u8, String)>,
    claimed: FxHashSet<(Span, String)>,
    tolerances: FxHashMap<Span, Annotation>,
    needed: FxHashSet<Span>,
}

type Key = (Kind, Vec<String>);

impl Ledger {
    /// `modes` is empty if the designs have none.
    pub fn add(&mut self, round: Round, modes: &str) {
        let Round { comparison: new, diagnostics, tolerances, needed } = round;
        let all = &mut self.comparison;
        if all.designs.is_none() || all.findings.is_empty() && !new.findings.is_empty() {
            all.designs = new.designs.map(|kept| KeptPair { modes: modes.to_owned(), ..kept });
        }
        for finding in new.findings {
            let key = (finding.kind, finding.tasks.clone());
            let (place, rounds) = self.findings.entry(key).or_insert((all.findings.len(), 0));
            if *rounds == 0 {
                all.findings.push(finding);
            }
            *rounds += 1;
            if !modes.is_empty() && *rounds <= MAX_MODES_LISTED {
                all.findings[*place].modes.push(modes.to_owned());
            }
        }
        for waived in new.waived {
            match self.waived.entry((waived.kind, waived.tasks.clone())) {
                Entry::Occupied(known) => add_waivers(&mut all.waived[*known.get()], waived.by),
                Entry::Vacant(free) => {
                    free.insert(all.waived.len());
                    all.waived.push(waived);
                }
            }
        }
        all.figures.add(new.figures, modes);
        for (kind, count) in new.compared {
            *all.compared.entry(kind).or_default() += count;
        }
        if let Some(certificate) = new.certificate {
            all.certificate.get_or_insert_default().absorb(certificate);
        }
        let in_modes =
            |text: String| if modes.is_empty() { text } else { format!("With {modes}: {text}") };
        all.undecided.extend(new.undecided.into_iter().map(in_modes));
        let mut is_new = |list, text: &String| self.sentences.insert((list, text.clone()));
        all.assumptions.extend(new.assumptions.into_iter().filter(|text| is_new(0, text)));
        all.not_analysed.extend(new.not_analysed.into_iter().filter(|text| is_new(1, text)));
        let claims = new.claims.into_iter();
        all.claims
            .extend(claims.filter(|claim| self.claimed.insert((claim.span, claim.path.clone()))));
        for tolerance in tolerances {
            self.tolerances.entry(tolerance.span).or_insert(tolerance);
        }
        self.needed.extend(needed);
        self.diagnostics.extend(diagnostics);
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The comparison is absent exactly if a diagnostic is an error.
    pub fn close(mut self) -> (Option<Comparison>, Vec<Diagnostic>) {
        let is_valid = !self.has_errors();
        if is_valid && self.comparison.undecided.is_empty() {
            let unused = self.tolerances.values().filter(|t| !self.needed.contains(&t.span));
            self.diagnostics.extend(unused.map(unused_tolerance));
        }
        self.diagnostics.sort();
        self.diagnostics.dedup();

        let mut comparison = self.comparison;
        for &(place, rounds) in self.findings.values().filter(|(_, n)| *n > MAX_MODES_LISTED) {
            let more = format!("{} more combinations", rounds - MAX_MODES_LISTED);
            comparison.findings[place].modes.push(more);
        }
        collapse(&mut comparison.findings);
        comparison.waived.retain(|w| !self.findings.contains_key(&(w.kind, w.tasks.clone())));
        collapse(&mut comparison.waived);
        let general = comparison.findings.iter().filter(|finding| finding.tasks.len() == 1);
        let general: FxHashSet<_> = general.map(|finding| (finding.kind, &finding.tasks)).collect();
        comparison.waived.retain(|waived| !general.contains(&(waived.kind, &waived.tasks)));
        comparison.findings.sort_by_key(|finding| finding.kind);
        comparison.waived.sort_by_key(|waived| waived.kind);
        (is_valid.then_some(comparison), self.diagnostics)
    }
}

fn add_waivers(waived: &mut Waived, more: Vec<Annotation>) {
    for annotation in more {
        if waived.by.len() < MAX_FINDINGS_PER_TASK && !waived.by.contains(&annotation) {
            waived.by.push(annotation);
        }
    }
}

fn unused_tolerance(tolerance: &Annotation) -> Diagnostic {
    let place = if tolerance.path.is_empty() {
        "the root".to_owned()
    } else {
        format!("`{}`", tolerance.path)
    };
    let message = format!("`Chaotic::{}` on {place} waives nothing", tolerance.property);
    Diagnostic::warning(codes::UNUSED_TOLERANCE, tolerance.span, message).with_help(
        "Remove it, unless `audit` or another comparison needs it. It could hide a later change.",
    )
}

/// A finding, reported or waived.
trait Listed {
    fn parts(&mut self) -> (Kind, &mut Vec<String>, &mut String);
    fn absorb(&mut self, other: Self);
}

impl Listed for Finding {
    fn parts(&mut self) -> (Kind, &mut Vec<String>, &mut String) {
        (self.kind, &mut self.tasks, &mut self.message)
    }

    fn absorb(&mut self, other: Self) {
        self.modes =
            self.modes.drain(..).chain(other.modes).unique().take(MAX_MODES_LISTED).collect();
    }
}

impl Listed for Waived {
    fn parts(&mut self) -> (Kind, &mut Vec<String>, &mut String) {
        (self.kind, &mut self.tasks, &mut self.message)
    }

    fn absorb(&mut self, other: Self) {
        add_waivers(self, other.by);
    }
}

/// Too many `reorder` or `race` findings with the same second task become one.
fn collapse<T: Listed>(list: &mut Vec<T>) {
    let key = |entry: &mut T| {
        let (kind, tasks, _) = entry.parts();
        let second = tasks.last().filter(|_| matches!(kind, Kind::Reorder | Kind::Race))?;
        let stands_for = if tasks.len() == 1 { MAX_FINDINGS_PER_TASK + 1 } else { 1 };
        Some(((kind, second.clone()), stands_for))
    };
    let mut groups = FxHashMap::<_, (usize, Option<usize>)>::default();
    for (key, stands_for) in list.iter_mut().filter_map(key) {
        groups.entry(key).or_default().0 += stands_for;
    }
    groups.retain(|_, (count, _)| *count > MAX_FINDINGS_PER_TASK);
    if groups.is_empty() {
        return;
    }
    for mut entry in std::mem::take(list) {
        match key(&mut entry).and_then(|(key, _)| groups.get_mut(&key)) {
            None => list.push(entry),
            Some((_, Some(place))) => list[*place].absorb(entry),
            Some((_, place)) => {
                let (kind, tasks, message) = entry.parts();
                generalise(kind, tasks, message);
                *place = Some(list.len());
                list.push(entry);
            }
        }
    }
}

/// Turns a finding about two tasks into the example for all those with its second task.
pub fn generalise(kind: Kind, tasks: &mut Vec<String>, message: &mut String) {
    if let [_, second] = &tasks[..] {
        let what = if kind == Kind::Race { "races with" } else { "loses its place after" };
        *message = format!(
            "`{second}` {what} more than {MAX_FINDINGS_PER_TASK} tasks. One example: {message}"
        );
        tasks.remove(0);
    }
}
