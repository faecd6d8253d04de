//! Finds the tasks that the variant loses more often than they allow, and the base does not.

use itertools::Itertools;

use super::{Figure, Inquiry, Quantities, Risk, chance};
use crate::analysis::certify::Claim;
use crate::analysis::execution::{Paces, as_time};
use crate::analysis::faults::{self, Chances};
use crate::analysis::{Kind, codes};
use crate::design::{Design, HardwareId, TaskId};
use crate::diagnostic::Diagnostic;
use crate::prose::listed;
use crate::source::Span;

/// A probability is over its bound only by more than this share, which rounding cannot explain.
const ROUNDING: f64 = 1e-13;

pub struct Overrisk {
    /// The base's.
    pub task: TaskId,
    pub base: Risk,
    pub variant: Risk,
    /// Where the bound is written.
    pub span: Span,
    /// The likeliest hardware of the variant whose failure together loses the task.
    pub likeliest: Vec<HardwareId>,
}

pub(super) fn are_stated(design: &Design) -> bool {
    design.hardware.iter().any(|it| it.loss_probability.is_some())
        || design.tasks.iter().any(|it| it.max_loss_probability.is_some())
}

/// Empty if no probability is stated, or the losses cannot be analysed.
pub fn of_design(design: &Design, paces: &Paces) -> Vec<(String, Risk)> {
    let Some(Ok(chances)) = are_stated(design).then(|| Chances::new(design)) else {
        return Vec::new();
    };
    let tasks = design.tasks.iter_enumerated();
    tasks.map(|(id, task)| (task.element.path.clone(), risk(design, paces, &chances, id))).collect()
}

fn risk(design: &Design, paces: &Paces, chances: &Chances, task: TaskId) -> Risk {
    let (probability, is_exact) = chances.of(task);
    let period = paces.default_period.and(paces.bodies[design.tasks[task].body].period);
    let allowed = design.tasks[task].max_loss_probability.map(|it| it.0);
    Risk { probability, is_exact, allowed, period: period.map(as_time) }
}

/// Absent if only an upper bound is over.
fn is_over(risk: &Risk) -> Option<bool> {
    let is_over = risk.allowed.is_some_and(|it| risk.probability > it * (1.0 + ROUNDING));
    (risk.is_exact || !is_over).then_some(is_over)
}

pub(super) fn compare(inquiry: &Inquiry, quantities: &mut Quantities) {
    let (pair, paces) = (inquiry.pair, inquiry.paces);
    let (old, new) = match rayon::join(|| Chances::new(pair.base), || Chances::new(pair.variant)) {
        (Ok(old), Ok(new)) => (old, new),
        (Err(reason), _) | (_, Err(reason)) => {
            return quantities.undecided.push(format!("The probability of loss, since {reason}."));
        }
    };
    let bound = |design: &Design, task: TaskId| {
        design.tasks[task].max_loss_probability.map(|(_, by)| design.annotations[by].span)
    };
    let (mut undecided, mut over_in_base, mut within) = (Vec::new(), Vec::new(), Vec::new());
    for (task, partner) in pair.matched() {
        let path = &*pair.base.tasks[task].element.path;
        let mut base = risk(pair.base, &paces[0], &old, task);
        let mut variant = risk(pair.variant, &paces[1], &new, partner);
        (base.allowed, variant.allowed) =
            (base.allowed.or(variant.allowed), variant.allowed.or(base.allowed));
        quantities.figures.risks.push(Figure::new(path, Some(base), Some(variant)));
        let spans = [bound(pair.base, task), bound(pair.variant, partner)];
        let Some(span) = spans[1].or(spans[0]) else { continue };
        *quantities.compared.entry(Kind::LossProbability).or_default() += 1;
        match (is_over(&base), is_over(&variant)) {
            (Some(true), _) => over_in_base.push((spans[0].unwrap_or(span), path, base)),
            (_, Some(false)) => within.extend(variant.allowed.map(|it| (partner, it))),
            (Some(false), Some(true)) => {
                let likeliest = new.likeliest(partner);
                quantities.risks.push(Overrisk { task, base, variant, span, likeliest })
            }
            _ if inquiry.is_same && base == variant => {}
            _ => undecided.push(path),
        }
    }
    if let Some(certifier) = inquiry.options.certifier.as_ref().filter(|_| !within.is_empty()) {
        certifier.record(Claim::ProbabilityBound, faults::are_within(pair.variant, &within));
    }
    for (span, path, risk) in over_in_base.into_iter().unique_by(|it| it.0) {
        let message = format!(
            "the base loses `{path}` with probability {}, which is over this bound",
            chance(risk.probability)
        );
        let warning = Diagnostic::warning(codes::BASE_OVER_BOUND, span, message);
        quantities.warnings.push(warning.with_help("So the variant is not held to it."));
    }
    if !undecided.is_empty() {
        quantities.undecided.push(format!(
            "The probability of losing {}: only an upper bound is known, which is too high.",
            listed(undecided.into_iter())
        ));
    }
    quantities.assumptions.push("Hardware fails independently in each iteration.".to_owned());
    let hardware = [pair.variant, pair.base].into_iter().flat_map(|design| &design.hardware);
    let unstated = hardware.filter(|it| it.lossless.is_none() && it.loss_probability.is_none());
    let names = unstated.map(|it| {
        if it.element.path.is_empty() { "the implicit processor" } else { &it.element.path }
    });
    let names = listed(names);
    if !names.is_empty() {
        quantities
            .assumptions
            .push(format!("Hardware with no `LossProbability` never fails: {names}."));
    }
    let is_unrouted = |design: &Design| {
        design.streams.iter().any(|it| it.lossy && it.routes.iter().any(Vec::is_empty))
    };
    if is_unrouted(pair.base) || is_unrouted(pair.variant) {
        let sentence = "A connection with no route adds nothing to the probability of loss.";
        quantities.assumptions.push(sentence.to_owned());
    }
}
