//! Compares one pair of designs: one round of a comparison, in one combination of modes.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::behaviour::{self, Behaviour, Footing};
use super::certify::Certifier;
use super::crowds::{crowded, generalise};
use super::difference::{Carried, Difference, Order};
use super::faults::{self, Losses};
use super::finding::MAX_WAIVERS_NAMED;
use super::links::Links;
use super::quantities::{self, Quantities};
use super::unused::{Search, Usage};
use super::waivers::Waivers;
use super::wording::Wording;
use super::{Comparison, KeptPair, Kind, Options, Pair, Waived, contrast, replicas};
use crate::design::TaskId;
use crate::diagnostic::Diagnostic;

/// Findings are not yet merged or collapsed, and have no modes.
#[derive(Default)]
pub struct Round {
    pub comparison: Comparison,
    pub diagnostics: Vec<Diagnostic>,
    pub usage: Usage,
}

pub fn compare(pair: &Pair<'_>, options: &Options) -> Round {
    let options = &Options {
        certifier: options.certifier.as_ref().map(Certifier::afresh),
        ..options.clone()
    };
    let links = Links::new(pair);
    let waivers = Waivers::new(pair, &links);
    let (questions, asked) = links.age_questions();
    let footing = Footing::new(pair, options);
    let (behaviour, (mut losses, mut quantities)) = rayon::join(
        || behaviour::compare(pair, &footing, &questions, &waivers.orders, options),
        || (faults::compare(pair, options), quantities::compare(pair, &footing, &links, options)),
    );
    let wording = Wording::new(pair);
    let mut behaviour = match behaviour {
        Ok(behaviour) => behaviour,
        Err(reason) => {
            return Round { diagnostics: vec![wording.bad_base(&reason)], ..Round::default() };
        }
    };
    if behaviour.deadlock.is_some() {
        (losses, quantities) = (Losses::default(), Quantities::default());
        behaviour
            .not_analysed
            .push("The loss of tasks, since the variant can deadlock.".to_owned());
    }
    let (common_causes, replicas) =
        replicas::common_causes(pair, |task| waivers.tolerates_loss(task));
    let carried = |place: usize| {
        let link = &links.variant[place];
        let (producer, consumer) = links.base_ends(link);
        Carried { link, place, producer, consumer, twin: links.twins(place).next() }
    };
    let unmatched =
        |partners: &[Option<TaskId>]| partners.iter().positions(Option::is_none).collect_vec();

    let mut judge = Judge {
        waivers: &waivers,
        wording: &wording,
        round: Round { usage: Usage::new(pair), ..Round::default() },
        seen: FxHashSet::default(),
        reported: Vec::new(),
    };
    judge.all(unmatched(&pair.in_variant.raw).into_iter().map(|t| Difference::Missing(t.into())));
    judge.all(unmatched(&pair.in_base.raw).into_iter().map(|t| Difference::Added(t.into())));
    judge.all(links.disconnected().into_iter().map(Difference::Disconnected));
    judge.all(behaviour.deadlock.iter().map(Difference::Deadlock));
    judge.all(behaviour.rates.iter().map(Difference::Rate));
    judge.all(behaviour.overruns.iter().map(Difference::Overrun));
    judge.all(behaviour.ages.iter().map(|age| Difference::Age(carried(asked[age.question]), age)));
    judge.all(behaviour.races.iter().map(Difference::Race));
    judge.all(quantities.overflows.iter().map(|it| Difference::Overflow(carried(it.link), it)));
    judge.all(quantities.latencies.iter().map(Difference::Latency));
    judge.all(quantities.risks.iter().map(Difference::LossProbability));
    judge.all(links.newly_lossy().map(|place| Difference::MessageLoss(carried(place))));
    judge.all(losses.losses.iter().map(Difference::Loss));
    judge.all(common_causes.iter().map(Difference::CommonCause));
    judge.reorders(&behaviour);

    let Judge { mut round, reported, .. } = judge;
    if options.show_base {
        contrast::add(&mut round.comparison.findings, &reported, (pair, &links, &footing), options);
    }
    round.diagnostics.extend(wording.base_overruns(&behaviour.base_overruns));
    round.count(pair, &links, &behaviour, replicas);
    round.note_what_it_rests_on(pair, &behaviour);
    round.comparison.undecided = [behaviour.undecided.clone(), losses.undecided].concat();
    if !links.complete {
        let sentence = "Too many paths lead through unmatched tasks, so not all were compared.";
        round.comparison.undecided.push(sentence.to_owned());
    }
    options.certifier.iter().for_each(|certifier| certifier.report(&mut round.comparison));
    round.note_quantities(quantities);
    round.usage.credit_unseen(&behaviour, &round.comparison);
    if !options.is_trial {
        let search =
            Search { pair, links: &links, footing: &footing, orders: &waivers.orders, options };
        round.usage.credit_uncovered(&search, &behaviour);
    }
    round.comparison.designs = options.keep_designs.then(|| KeptPair::new(pair, String::new()));
    round
}

/// Sorts differences into findings and waived findings.
struct Judge<'a> {
    waivers: &'a Waivers<'a>,
    wording: &'a Wording<'a>,
    round: Round,
    /// Two streams between the same tasks give one finding, so the second needs no words.
    seen: FxHashSet<(Kind, SmallVec<[TaskId; 2]>)>,
    /// The difference behind each finding.
    reported: Vec<Difference<'a>>,
}

impl<'a> Judge<'a> {
    fn all(&mut self, differences: impl Iterator<Item = Difference<'a>>) {
        for difference in differences {
            if let Some(waived) = self.waived(difference) {
                self.round.comparison.waived.push(waived);
            } else if self.seen.insert((difference.kind(), difference.tasks())) {
                self.round.comparison.findings.push(self.wording.finding(difference));
                self.reported.push(difference);
            }
        }
    }

    fn waived(&mut self, difference: Difference<'_>) -> Option<Waived> {
        let by = Some(self.waivers.of(difference)).filter(|by| !by.is_empty())?;
        self.round.usage.credit(by.iter().copied());
        let by = by.into_iter().unique_by(|annotation| (annotation.span, &annotation.path));
        Some(Waived {
            kind: difference.kind(),
            tasks: self.wording.paths(difference),
            message: self.wording.message(difference),
            by: by.take(MAX_WAIVERS_NAMED).cloned().collect(),
        })
    }

    /// A waiver can uncover a pair, so the waived are taken from a search without any.
    fn reorders(&mut self, behaviour: &'a Behaviour) {
        let orders = &self.waivers.orders;
        let broken = crowded(behaviour.reorders.iter().map(|reorder| reorder.second));
        self.all(behaviour.reorders.iter().map(|reorder| {
            let (first, second, evidence) =
                (reorder.first, reorder.second, Some(&reorder.evidence));
            let is_one_of_many = broken.contains(&second);
            let is_demanded = orders.is_demanded(first, second);
            Difference::Reorder(Order { first, second, evidence, is_one_of_many, is_demanded })
        }));
        let many = crowded(behaviour.reorders_untolerated.iter().map(|&(_, second)| second));
        for &(first, second) in &behaviour.reorders_untolerated {
            let is_one_of_many = many.contains(&second);
            let order = Order { first, second, evidence: None, is_one_of_many, is_demanded: false };
            if let Some(mut waived) = self.waived(Difference::Reorder(order)) {
                if is_one_of_many {
                    generalise(waived.kind, &mut waived.tasks, &mut waived.message);
                }
                self.round.comparison.waived.push(waived);
            }
        }
    }
}

impl Round {
    fn count(
        &mut self,
        pair: &Pair<'_>,
        links: &Links<'_>,
        behaviour: &Behaviour,
        replicas: usize,
    ) {
        let compared = behaviour.compared;
        let matched = pair.matched().count();
        let counts = [
            (Kind::Missing, pair.base.tasks.len()),
            (Kind::Added, pair.variant.tasks.len()),
            (Kind::Disconnected, links.base.iter().filter(|link| link.carries_values()).count()),
            (Kind::Deadlock, 1),
            (Kind::Rate, compared.rates),
            (Kind::Overrun, compared.deadlines),
            (Kind::Stale, compared.fresh_inputs),
            (Kind::Early, compared.delayed_inputs),
            (Kind::Race, compared.exclusions),
            (Kind::MessageLoss, links.variant.len()),
            (Kind::Loss, if behaviour.deadlock.is_some() { 0 } else { matched }),
            (Kind::CommonCause, replicas),
            (Kind::Reorder, compared.orders),
        ];
        self.comparison.compared = counts.into();
    }

    fn note_what_it_rests_on(&mut self, pair: &Pair<'_>, behaviour: &Behaviour) {
        let Pair { base, variant, .. } = *pair;
        let in_order = variant.streams.iter().map(|stream| stream.in_order);
        let lossless = variant.hardware.iter().map(|hardware| hardware.lossless);
        let claims = in_order.chain(lossless).flatten().sorted_unstable().dedup();
        let result = &mut self.comparison;
        result.claims = claims.map(|claim| variant.annotations[claim].clone()).collect();
        result.assumptions = of_both(&base.assumptions, &variant.assumptions);
        result.assumptions.extend_from_slice(&behaviour.assumptions);
        result.not_analysed = of_both(&base.not_analysed, &variant.not_analysed);
        result.not_analysed.extend_from_slice(&behaviour.not_analysed);
    }

    fn note_quantities(&mut self, quantities: Quantities) {
        let result = &mut self.comparison;
        result.figures = quantities.figures;
        result.compared.extend(quantities.compared);
        result.undecided.extend(quantities.undecided);
        result.assumptions.extend(quantities.assumptions);
        result.not_analysed.extend(quantities.not_analysed);
        self.diagnostics.extend(quantities.warnings);
    }
}

/// What only one design says is marked as its own.
fn of_both(base: &[String], variant: &[String]) -> Vec<String> {
    let [in_base, in_variant] = [base, variant].map(FxHashSet::from_iter);
    let own = |side: &str, sentence| format!("In the {side}: {sentence}");
    let shared =
        variant.iter().map(|s| if in_base.contains(s) { s.clone() } else { own("variant", s) });
    shared.chain(base.iter().filter(|s| !in_variant.contains(s)).map(|s| own("base", s))).collect()
}
