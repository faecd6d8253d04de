//! `loss` and `message-loss`, against a reference that tries every set of faults.

mod plan;
mod reference;

use std::collections::BTreeSet;

use aadl_equiv::analysis::{Comparison, Engine, Kind, Options, compare_designs};
use fastrand::Rng;
use plan::{Plan, Runner, Wire};
use rayon::prelude::*;

/// Absent if a design deadlocks, as one with a cycle of triggers may.
fn compare(base: &Plan, variant: &Plan, engine: Engine) -> Option<Comparison> {
    let options = Options { engine, ..Options::default() };
    let (comparison, diagnostics) = compare_designs(&base.design(), &variant.design(), &options);
    if diagnostics.iter().any(|error| error.code.name == "base-deadlocks") {
        return None;
    }
    let comparison = comparison.unwrap_or_else(|| panic!("{diagnostics:?}\n{base:?}"));
    let about_loss = |text: &&String| text.contains(" lose ") || text.contains(" loss ");
    assert_eq!(comparison.undecided.iter().find(about_loss), None, "{base:?}\n{variant:?}");
    Some(comparison).filter(|found| reported(found, Kind::Deadlock).next().is_none())
}

fn number(path: &str) -> usize {
    path.rsplit_once(".t").unwrap().1.parse().unwrap()
}

fn reported(comparison: &Comparison, kind: Kind) -> impl Iterator<Item = &Vec<String>> {
    comparison.findings.iter().filter(move |found| found.kind == kind).map(|found| &found.tasks)
}

fn untolerated(comparison: &Comparison, kind: Kind) -> impl Iterator<Item = &Vec<String>> {
    let waived = comparison.waived.iter().filter(move |waived| waived.kind == kind);
    reported(comparison, kind).chain(waived.map(|waived| &waived.tasks))
}

fn lost(comparison: &Comparison) -> BTreeSet<usize> {
    reported(comparison, Kind::Loss).map(|tasks| number(&tasks[0])).collect()
}

/// Half the variants are unrelated to their bases, and half differ in a few places.
fn random_pair(seed: u64) -> (Plan, Plan) {
    let rng = &mut Rng::with_seed(seed);
    let tasks = rng.usize(2..7);
    let base = Plan::random(rng, tasks);
    let mut variant = base.clone();
    if rng.bool() {
        let tasks = tasks + usize::from(rng.u8(..4) == 0);
        variant = Plan::random(rng, tasks);
    }
    for _ in 0..rng.usize(1..3) {
        variant.mutate(rng);
    }
    for runner in &mut variant.threads {
        (runner.fails_separately, runner.loss_tolerant) = (rng.u8(..8) == 0, rng.u8(..12) == 0);
    }
    if rng.bool() { (base, variant) } else { (variant, base) }
}

#[test]
fn both_engines_agree_with_trying_every_fault() {
    let check = |seed: u64| {
        let (base, variant) = random_pair(seed);
        let [all, owed] = reference::losses(&base, &variant)?;
        let engines =
            if seed.is_multiple_of(3) { &[Engine::Auto, Engine::Sat][..] } else { &[Engine::Auto] };
        for &engine in engines {
            let found = compare(&base, &variant, engine)?;
            let context = format!("seed {seed}, {engine:?}\n{base:?}\n{variant:?}");
            assert_eq!(lost(&found), owed, "{context}");
            let any = untolerated(&found, Kind::Loss).map(|tasks| number(&tasks[0]));
            assert_eq!(any.collect::<BTreeSet<_>>(), all, "{context}");
            let has_only_wires = variant.threads.iter().all(|runner| runner.remote.is_none());
            if has_only_wires
                && untolerated(&found, Kind::Missing)
                    .chain(untolerated(&found, Kind::Added))
                    .count()
                    == 0
            {
                let messages =
                    untolerated(&found, Kind::MessageLoss).map(|t| (number(&t[0]), number(&t[1])));
                let expected = reference::lost_messages(&base, &variant);
                assert_eq!(messages.collect::<BTreeSet<_>>(), expected, "{context}");
            }
        }
        Some(owed.is_empty())
    };
    let clean: Vec<bool> = (0..3000_u64).into_par_iter().filter_map(check).collect();
    let count = |wanted| clean.iter().filter(|&&is_clean| is_clean == wanted).count();
    assert!(count(true) > 800 && count(false) > 800, "{} and {}", count(true), count(false));
}

#[test]
fn a_design_has_no_finding_against_itself() {
    for seed in 0..300 {
        let plan = Plan::random(&mut Rng::with_seed(seed), 9);
        let Some(found) = compare(&plan, &plan, Engine::Auto) else { continue };
        assert!(found.findings.is_empty(), "{:?}\n{plan:?}", found.findings);
    }
}

#[test]
fn the_engines_agree_on_designs_too_large_for_the_reference() {
    (0..60_u64).into_par_iter().for_each(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let base = Plan::random(rng, 16);
        let mut variant = base.clone();
        (0..3).for_each(|_| variant.mutate(rng));
        let [auto, sat] =
            [Engine::Auto, Engine::Sat].map(|e| compare(&base, &variant, e).as_ref().map(lost));
        assert_eq!(auto, sat, "seed {seed}");
    });
}

/// Threads with one call each, on the given processors.
fn threads(processors: impl Iterator<Item = usize>) -> Vec<Runner> {
    let runner = |(call, processor)| Runner { calls: vec![call], processor, ..Runner::default() };
    processors.enumerate().map(runner).collect()
}

#[test]
fn a_task_with_too_many_least_scenarios_is_still_decided() {
    // Two reliable sinks wait for 140 sources, each on a faulty processor of its own.
    let (sources, sink, other) = (140, 140, 141);
    let wires =
        (0..sources).flat_map(|from| [sink, other].map(|to| Wire::blocking(from, to, false)));
    let base = Plan {
        processors: (0..=sources).map(|processor| processor < sources).collect(),
        threads: threads((0..=sources).chain([sources])),
        wires: wires.collect(),
    };
    let mut variant = base.clone();
    variant.wires.retain(|wire| (wire.from, wire.to) != (77, other));
    assert_eq!(lost(&compare(&base, &variant, Engine::Auto).unwrap()), [77, sink].into());
}

#[test]
fn a_break_in_a_long_chain_affects_every_task_before_it() {
    let length = 3000;
    let wires = (1..length).map(|to| Wire::blocking(to - 1, to, true)).collect();
    let base =
        Plan { processors: vec![true; 8], threads: threads((0..length).map(|n| n % 8)), wires };
    let mut variant = base.clone();
    variant.wires[1999].blocks = false;
    assert_eq!(lost(&compare(&base, &variant, Engine::Auto).unwrap()), (0..2000).collect());
}
