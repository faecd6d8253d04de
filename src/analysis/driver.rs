//! Compares two models in every combination of their modes.

use rayon::prelude::*;

use super::ledger::Ledger;
use super::matching::{Matching, match_tasks};
use super::modes::{Combination, Combinations, MAX_COMBINATIONS};
use super::round::{self, Round};
use super::{Comparison, Options, Pair};
use crate::design::{Design, Lowering};
use crate::diagnostic::Diagnostic;
use crate::instance::Instance;

/// This many combinations of modes are compared at once, which bounds the memory in use.
const BATCH: usize = 16;

/// The comparison is absent exactly if a diagnostic is an error. Those of lowering are included.
pub fn compare(
    base: &Instance,
    variant: &Instance,
    options: &Options,
) -> (Option<Comparison>, Vec<Diagnostic>) {
    let options = &Options { work: options.work.afresh(), ..options.clone() };
    let (base, variant) = rayon::join(|| Lowering::new(base), || Lowering::new(variant));
    let (comparison, diagnostics) = if base.modal.is_empty() && variant.modal.is_empty() {
        let (designs, diagnostics) = lower([&base, &variant], &[Vec::new(), Vec::new()]);
        compare_once(&designs[0], &designs[1], diagnostics, options)
    } else {
        compare_in_all_modes([&base, &variant], options)
    };
    (comparison.map(|it| Comparison { work: options.work.spent(), ..it }), diagnostics)
}

/// Compares two designs that have no modes, or one combination of modes that is matched afresh.
pub fn compare_designs(
    base: &Design,
    variant: &Design,
    options: &Options,
) -> (Option<Comparison>, Vec<Diagnostic>) {
    compare_once(base, variant, Vec::new(), options)
}

fn compare_once(
    base: &Design,
    variant: &Design,
    diagnostics: Vec<Diagnostic>,
    options: &Options,
) -> (Option<Comparison>, Vec<Diagnostic>) {
    let mut ledger = Ledger::default();
    ledger.diagnostics = diagnostics;
    if let Some(pair) = open(&mut ledger, base, variant) {
        ledger.add(round::compare(&pair, options), "");
    }
    ledger.close()
}

fn compare_in_all_modes(
    models: [&Lowering<'_>; 2],
    options: &Options,
) -> (Option<Comparison>, Vec<Diagnostic>) {
    let mut ledger = Ledger::default();
    let (base, variant) = match rayon::join(|| models[0].all_tasks(), || models[1].all_tasks()) {
        (Ok(base), Ok(variant)) => (base, variant),
        (Err(error), _) | (_, Err(error)) => return (None, vec![*error]),
    };
    let Some(all) = open(&mut ledger, &base, &variant) else { return ledger.close() };
    let matching = Matching::new(&all);
    let combinations = Combinations::new(&models[0].modal, &models[1].modal);
    let compare = |combination: &Combination| {
        let ([base, variant], diagnostics) = lower(models, &combinations.choices(combination));
        let mut round = match diagnostics.iter().any(Diagnostic::is_error) {
            true => Round::default(),
            false => round::compare(&matching.apply(&base, &variant), options),
        };
        round.diagnostics.extend(diagnostics);
        round
    };
    let list = combinations.list();
    let mut compared = 0;
    for batch in list.chunks(BATCH) {
        if ledger.has_errors() || options.must_stop() {
            break;
        }
        let rounds: Vec<Round> = batch.par_iter().map(compare).collect();
        for (round, combination) in rounds.into_iter().zip(batch) {
            ledger.add(round, &combinations.describe(combination));
        }
        compared += batch.len();
    }
    let undecided = &mut ledger.comparison.undecided;
    if combinations.are_too_many() {
        undecided.push(format!(
            "There are more than {MAX_COMBINATIONS} combinations of modes. Only {compared} were \
             compared, in which at most one component has left its first mode."
        ));
    } else if compared < list.len() {
        undecided.push(format!(
            "Only {compared} of {} combinations of modes were compared.",
            list.len()
        ));
    }
    ledger.close()
}

fn lower(models: [&Lowering<'_>; 2], modes: &[Vec<usize>; 2]) -> ([Design; 2], Vec<Diagnostic>) {
    let (base, variant) =
        rayon::join(|| models[0].design(&modes[0]), || models[1].design(&modes[1]));
    ([base.0, variant.0], [base.1, variant.1].concat())
}

/// Matches the tasks, unless the input has an error.
fn open<'a>(ledger: &mut Ledger, base: &'a Design, variant: &'a Design) -> Option<Pair<'a>> {
    if ledger.has_errors() {
        return None;
    }
    let pair = match_tasks(base, variant, &mut ledger.diagnostics);
    ledger.comparison.base.clone_from(&base.root.path);
    ledger.comparison.variant.clone_from(&variant.root.path);
    ledger.comparison.matched_tasks = pair.matched().count();
    (!ledger.has_errors()).then_some(pair)
}
