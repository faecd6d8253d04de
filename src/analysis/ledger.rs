//! Joins the rounds of a comparison, so that each finding stands once.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::crowds::collapse;
use super::finding::MAX_MODES_LISTED;
use super::round::Round;
use super::unused::Usage;
use super::{Comparison, KeptPair, Kind};
use crate::diagnostic::Diagnostic;
use crate::source::Span;

#[derive(Default)]
pub struct Ledger {
    pub comparison: Comparison,
    pub diagnostics: Vec<Diagnostic>,
    /// Where each finding stands in the comparison, and in how many rounds it has appeared.
    findings: FxHashMap<Key, (usize, usize)>,
    waived: FxHashMap<Key, usize>,
    sentences: FxHashSet<(u8, String)>,
    claimed: FxHashSet<(Span, String)>,
    usage: Usage,
}

type Key = (Kind, Vec<String>);

impl Ledger {
    /// `modes` is empty if the designs have none.
    pub fn add(&mut self, round: Round, modes: &str) {
        let Round { comparison: new, diagnostics, usage } = round;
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
                Entry::Occupied(known) => all.waived[*known.get()].add_waivers(waived.by),
                Entry::Vacant(free) => {
                    free.insert(all.waived.len());
                    all.waived.push(waived);
                }
            }
        }
        let not_shown = all.figures.add(new.figures, modes);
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
        all.not_analysed
            .extend(new.not_analysed.into_iter().chain(not_shown).filter(|text| is_new(1, text)));
        let claims = new.claims.into_iter();
        all.claims
            .extend(claims.filter(|claim| self.claimed.insert((claim.span, claim.path.clone()))));
        self.usage.absorb(usage);
        self.diagnostics.extend(diagnostics);
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The comparison is absent exactly if a diagnostic is an error.
    pub fn close(mut self) -> (Option<Comparison>, Vec<Diagnostic>) {
        let is_valid = !self.has_errors();
        if is_valid && self.comparison.undecided.is_empty() {
            self.diagnostics.extend(self.usage.warnings());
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
