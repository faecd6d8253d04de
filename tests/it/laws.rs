//! The first three laws of the semantics, on seeded random models.

use aadl_equiv::analysis::Engine;
use rayon::prelude::*;

use crate::reference::generate::{Dice, Flavour, pair};
use crate::reference::product::{Answer, answer};
use crate::reference::seeds;
use crate::reference::text::{Style, pair_text, text};

/// The errors that a well-formed pair can earn.
const REFUSALS: [&str; 3] = ["base-deadlocks", "base-infeasible", "must-precede-unfounded"];

#[test]
fn a_model_is_equivalent_to_itself_unless_it_is_refused() {
    holds_often(60, |flavour, seed| {
        let [_, model] = pair(flavour, seed);
        let other = Style { shuffle: Some(seed), ..Style::default() };
        let text = text(&model, "Base", Style::default()) + &text(&model, "Variant", other);
        let found = ask(&text);
        let is_refused = !found.errors.is_empty();
        assert!(is_refused || found.is_equivalent(), "{flavour:?} {seed}: {found:?}\n{text}");
        assert!(found.waived.is_empty(), "{flavour:?} {seed}: {found:?}\n{text}");
        !is_refused
    });
}

#[test]
fn names_order_case_and_depth_change_no_finding() {
    holds_often(40, |flavour, seed| {
        let models = pair(flavour, seed);
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut style = || {
            let [rename, shuffle, recase] =
                [(); 3].map(|()| (rng.u8(..4) > 0).then(|| rng.u64(..)));
            Style { rename, shuffle, recase, deepen: rng.bool() }
        };
        let restyled = text(&models[0], "Base", style()) + &text(&models[1], "Variant", style());
        let plain = ask(&pair_text(&models));
        assert_eq!(ask(&restyled), plain, "{flavour:?} {seed}\n{restyled}");
        !plain.findings.is_empty()
    });
}

#[test]
fn a_tolerance_never_turns_equivalent_into_different() {
    holds_often(60, |flavour, seed| {
        let mut models = pair(flavour, seed);
        let before = ask(&pair_text(&models));
        let mut dice = Dice::new(flavour, !seed);
        [1, 1, 0].into_iter().for_each(|side| dice.tolerate(&mut models[side]));
        let text = pair_text(&models);
        let after = ask(&text);
        assert_eq!(after.errors, before.errors, "{flavour:?} {seed}\n{text}");
        let holds = !before.is_equivalent() || after.is_equivalent();
        assert!(holds, "{flavour:?} {seed}: {after:?}\n{text}");
        before.is_equivalent()
    });
}

fn ask(text: &str) -> Answer {
    let found = answer(text, Engine::Auto);
    assert!(found.errors.iter().all(|code| REFUSALS.contains(code)), "{found:?}\n{text}");
    found
}

/// Tries a law in both flavours. It returns whether the seed put it to the test.
fn holds_often(count: u64, law: impl Fn(Flavour, u64) -> bool + Sync) {
    for flavour in [Flavour::OneIteration, Flavour::Timed] {
        let tested = seeds(count).into_par_iter().filter(|&seed| law(flavour, seed)).count();
        assert!(tested * 5 > seeds(count).count(), "{flavour:?}: only {tested} seeds tested it");
    }
}
