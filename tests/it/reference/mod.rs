//! The engine against a reference that tries every execution of small random pairs.
//!
//! The reference uses none of the product's types. `runs` says when threads run, `machine` gives
//! the steps, `explore` tries them all, and `expect` turns what it saw into findings.
//! `AADL_EQUIV_SEEDS=FIRST..END` replaces the seeds of these tests and of the laws.

mod expect;
mod explore;
pub mod generate;
mod links;
mod machine;
pub mod model;
pub mod product;
mod regressions;
mod runs;
mod shrink;
pub mod text;
mod waivers;

use std::collections::BTreeMap;
use std::ops::Range;

use aadl_equiv::analysis::Engine;
use expect::{Unknown, expect};
use generate::{Flavour, pair};
use model::Model;
use product::{Answer, Finding};
use rayon::prelude::*;

/// The reference gives up on a design with more states.
const MOST_STATES: usize = 25_000;

/// How many disagreements of one test are shrunk and shown.
const SHOWN: usize = 6;

/// The outcome of every pair on which the reference does not give up.
const ANSWERED: &str = "answered";

/// What must each be the outcome of one pair in a hundred, or more.
const COMMON: [&str; 11] = [
    "equivalent",
    "missing",
    "added",
    "disconnected",
    "rate",
    "reorder",
    "stale",
    "early",
    "race",
    "waived reorder",
    "waived stale",
];

#[test]
fn one_iteration_agrees_with_every_execution() {
    let seeds = seeds(600);
    let tally = agree(Flavour::OneIteration, Engine::Auto, seeds.clone().collect());
    assert_varied(&tally, seeds.count(), "base-deadlocks");
    assert!(tally.contains_key("deadlock"));
}

#[test]
fn time_agrees_with_every_execution() {
    let seeds = seeds(120);
    let tally = agree(Flavour::Timed, Engine::Auto, seeds.clone().collect());
    assert_varied(&tally, seeds.count(), "overrun");
}

#[test]
fn blocking_agrees_with_every_execution() {
    let tally = agree(Flavour::Blocking, Engine::Auto, seeds(80).collect());
    assert!(tally["overrun"] * 20 > tally[ANSWERED], "{tally:?}");
}

#[test]
fn the_solver_alone_agrees_in_one_iteration() {
    agree(Flavour::OneIteration, Engine::Sat, seeds(150).collect());
}

#[test]
fn the_solver_alone_agrees_in_time() {
    agree(Flavour::Timed, Engine::Sat, seeds(12).collect());
}

#[test]
fn a_connection_that_is_in_order_and_immediate_waits_for_both_jobs() {
    assert_agree(&[248]);
}

#[test]
fn a_message_from_another_clock_has_arrived_before_the_releases_of_later_frames() {
    assert_agree(&[1081, 1612]);
}

#[test]
fn an_awaited_message_is_the_newest_even_if_it_overtakes_others() {
    assert_agree(&[2045, 2081, 2745]);
}

#[test]
fn models_in_which_clocks_wait_for_each_other_are_ruled_out() {
    assert_agree(&[363, 2145, 2776]);
}

#[test]
fn the_reference_trusts_neither_its_last_jobs_nor_a_backlog_that_still_grows() {
    assert_agree(&[1180, 1368]);
}

#[test]
fn only_the_variant_accepts_a_race() {
    assert_agree(&[1474]);
}

#[test]
fn a_hybrid_thread_is_not_stuck_for_want_of_a_cause_past_the_horizon() {
    assert_agree(&[3498]);
}

#[test]
fn a_message_is_stale_if_it_is_overtaken_or_only_late_in_the_third_hyper_period() {
    assert_agree(&[7553, 8590]);
}

#[test]
fn a_race_of_the_base_counts_in_any_hyper_period() {
    assert_agree(&[11471]);
}

#[test]
fn a_trigger_arrives_within_the_frame_of_its_run() {
    assert_agree(&[15973]);
}

#[test]
fn jobs_just_past_the_span_are_compared_and_can_lie_between_others() {
    assert_agree(&[53, 11972, 22617]);
}

#[test]
fn work_that_outlasts_its_period_can_break_an_order_only_in_the_third_hyper_period() {
    assert_agree(&[21151]);
}

#[test]
fn the_solver_sees_within_a_tick_that_an_urgent_reader_follows_its_writer() {
    assert_agree(&[3119, 44499]);
}

#[test]
fn a_backlog_gets_a_core_without_preemption_before_a_more_urgent_thread() {
    assert_agree(&[1664, 54485]);
}

/// For timed pairs that the reference must be able to answer.
fn assert_agree(seeds: &[u64]) {
    let tally = agree(Flavour::Timed, Engine::Auto, seeds.to_vec());
    assert_eq!(tally.get(ANSWERED), Some(&seeds.len()), "{tally:?}");
}

fn assert_varied(tally: &BTreeMap<String, usize>, pairs: usize, further: &str) {
    let count = |outcome: &str| tally.get(outcome).copied().unwrap_or(0);
    for outcome in COMMON.into_iter().chain([further]) {
        assert!(count(outcome) >= pairs / 100, "too few pairs have `{outcome}`: {tally:?}");
    }
    assert!(count(ANSWERED) * 5 > pairs * 4, "the reference gives up too often: {tally:?}");
}

/// The seeds of a test that runs `count` of them unless told otherwise.
pub fn seeds(count: u64) -> Range<u64> {
    let Ok(range) = std::env::var("AADL_EQUIV_SEEDS") else { return 0..count };
    let (first, end) = range.split_once("..").expect("AADL_EQUIV_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Compares the answers for each seed, and counts the seeds with each kind of outcome.
fn agree(flavour: Flavour, engine: Engine, seeds: Vec<u64>) -> BTreeMap<String, usize> {
    let trial = |seed| (seed, Trial::new(&pair(flavour, seed), seed, flavour, engine));
    let trials: Vec<_> = seeds.into_par_iter().map(trial).collect();
    let mut tally = BTreeMap::new();
    let mut wrong = BTreeMap::<_, Vec<_>>::new();
    for (seed, trial) in trials {
        let outcomes = trial.as_ref().map_or_else(|why| vec![format!("{why:?}")], Trial::outcomes);
        outcomes.into_iter().for_each(|outcome| *tally.entry(outcome).or_default() += 1);
        if let Some(symptom) = trial.ok().and_then(|trial| trial.symptom()) {
            wrong.entry(symptom).or_default().push(seed);
        }
    }
    println!("{tally:?}");
    wrong.iter().for_each(|(symptom, seeds)| {
        println!("{symptom}: {} seeds, {:?}", seeds.len(), &seeds[..seeds.len().min(8)])
    });
    let shown = (0..SHOWN)
        .flat_map(|at| wrong.iter().filter_map(move |(it, seeds)| Some((it, *seeds.get(at)?))));
    shown.take(SHOWN).par_bridge().for_each(|(symptom, seed)| {
        let trial = |models: &_| Trial::new(models, seed, flavour, engine);
        let fails = |models: &_| trial(models).is_ok_and(|it| it.symptom().as_ref() == Some(symptom));
        let models = shrink::shrink(pair(flavour, seed), fails);
        let [base, variant] = models.each_ref().map(shrink::describe);
        let Trial { expected, found } = trial(&models).unwrap();
        let path = format!("{}/{flavour:?}-{seed}.aadl", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&path, shuffled_text(&models, seed)).unwrap();
        println!("\n{symptom}: {path}\nbase\n{base}variant\n{variant}expected {expected}\nfound    {found}");
    });
    assert!(wrong.is_empty(), "the product and the reference disagree");
    tally
}

/// Most streams lead to a higher task, and the product must not profit from that order.
fn shuffled_text([base, variant]: &[Model; 2], seed: u64) -> String {
    let style = || text::Style { shuffle: Some(seed), ..text::Style::default() };
    text::text(base, "Base", style()) + &text::text(variant, "Variant", style())
}

/// Both answers for one pair, with only the kinds that the reference decides.
struct Trial {
    expected: Answer,
    found: Answer,
}

impl Trial {
    /// A finding that the reference lacks must show once it compares a further hyper-period.
    fn new(
        models: &[Model; 2],
        seed: u64,
        flavour: Flavour,
        engine: Engine,
    ) -> Result<Self, Unknown> {
        let expected = expect(models, flavour, 0, MOST_STATES)?;
        let text = shuffled_text(models, seed);
        let panicked = |_| Answer { errors: ["panic"].into(), ..Answer::default() };
        let found =
            std::panic::catch_unwind(|| product::answer(&text, engine)).unwrap_or_else(panicked);
        let trial = Self::of(expected, found.clone());
        let longer = trial.symptom().filter(|it| it.starts_with("invents"));
        let longer = longer.and_then(|_| expect(models, flavour, 1, 4 * MOST_STATES).ok());
        Ok(longer.map_or(trial, |expected| Self::of(expected, found)))
    }

    fn of(mut expected: Answer, mut found: Answer) -> Self {
        let deadlocks = expected.findings.iter().any(|finding| finding.0 == "deadlock");
        let is_compared = |(kind, _): &Finding| match *kind {
            "missing" | "added" | "disconnected" | "deadlock" => true,
            "rate" | "reorder" | "stale" | "early" | "overrun" | "race" => !deadlocks,
            _ => false,
        };
        found.findings = &found.findings - &expected.open;
        for answer in [&mut expected, &mut found] {
            answer.findings.retain(is_compared);
            answer.waived.retain(is_compared);
        }
        Self { expected, found }
    }

    /// The gravest way in which the answers differ.
    fn symptom(&self) -> Option<String> {
        let Self { expected, found } = self;
        if expected.errors != found.errors {
            return Some(format!("errors {:?} for {:?}", found.errors, expected.errors));
        } else if found.is_undecided != expected.is_undecided {
            return Some(format!("undecided: {}", found.is_undecided));
        }
        let differences = [
            ("lacks", &expected.findings - &found.findings),
            ("invents", &found.findings - &expected.findings),
            ("lacks waived", &expected.waived - &found.waived),
            ("invents waived", &found.waived - &expected.waived),
        ];
        differences
            .iter()
            .find_map(|(how, findings)| Some(format!("{how} {}", findings.first()?.0)))
    }

    fn outcomes(&self) -> Vec<String> {
        let Answer { errors, findings, waived, .. } = &self.expected;
        let kinds = findings.iter().map(|finding| finding.0).chain(errors.iter().copied());
        let kinds = kinds.chain(self.expected.is_equivalent().then_some("equivalent"));
        let kinds = kinds.chain(self.expected.is_undecided.then_some("undecided"));
        let kinds = kinds
            .chain((!self.expected.open.is_empty()).then_some("with open overruns"))
            .chain([ANSWERED]);
        let waived = waived.iter().map(|finding| format!("waived {}", finding.0));
        let mut outcomes: Vec<_> = kinds.map(String::from).chain(waived).collect();
        outcomes.dedup();
        outcomes
    }
}
