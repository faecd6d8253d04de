//! What holds for `fix` and `audit` on random pairs.

use std::collections::BTreeSet;

use aadl_equiv::analysis::{Comparison, Kind, Options};
use aadl_equiv::project::Roots;
use aadl_equiv::repair::{self, Need};
use itertools::Itertools;

use super::{added, fix, project};
use crate::reference::generate::{Flavour, pair};
use crate::reference::seeds;
use crate::reference::text::pair_text;

fn roots() -> Roots {
    Roots::pair("Base::Top.impl", "Variant::Top.impl")
}

fn compare(text: &str) -> Option<Comparison> {
    project(text).check(&roots(), &Options::default()).comparisons.pop()
}

/// The texts of the pairs that are valid and decided.
fn pairs(count: u64) -> impl Iterator<Item = (String, Comparison)> {
    let flavours = seeds(count).cartesian_product([Flavour::OneIteration, Flavour::Timed]);
    flavours.filter_map(|(seed, flavour)| {
        let text = format!("-- seed {seed}\n{}", pair_text(&pair(flavour, seed)));
        compare(&text).filter(|it| it.undecided.is_empty()).map(|it| (text, it))
    })
}

fn findings(comparison: &Comparison) -> BTreeSet<(Kind, &[String])> {
    comparison.findings.iter().map(|it| (it.kind, &it.tasks[..])).collect()
}

#[test]
fn fix_leaves_only_what_no_annotation_waives_and_adds_nothing_spare() {
    let mut repaired = 0;
    for (text, before) in pairs(12) {
        let (fixed, _) = fix(&text, &roots(), true);
        let after = compare(&fixed).unwrap();
        for finding @ (kind, _) in findings(&after) {
            use Kind::{Deadlock, Latency, LossProbability, Overrun, Reorder};
            let is_firm = matches!(kind, Deadlock | Overrun | Latency | LossProbability);
            let is_old = findings(&before).contains(&finding);
            let is_demanded = kind == Reorder && text.contains("MustPrecede");
            assert!(is_firm && is_old || is_demanded, "{finding:?} is left in\n{fixed}");
        }
        let new_lines = fixed.lines().filter(|it| it.contains("Chaotic::") && !text.contains(it));
        for line in
            new_lines.filter(|it| !it.contains("Removed") && !it.contains("OrderIrrelevant"))
        {
            let (head, tail) = fixed.rsplit_once(line).unwrap();
            let without = compare(&format!("{head}{tail}"));
            let is_spare = without.is_some_and(|it| {
                findings(&it).is_subset(&findings(&after)) && it.undecided.is_empty()
            });
            assert!(!is_spare, "{line} is spare in\n{fixed}");
        }
        assert_eq!(fix(&fixed, &roots(), true).0, fixed);
        repaired += usize::from(after.findings.len() < before.findings.len());
    }
    assert!(repaired > 2, "only {repaired} pairs were repaired");
}

#[test]
fn fix_waives_only_if_allowed_and_only_if_claims_do_not_suffice() {
    let is_claim = |it: &String| it.starts_with("InOrder") || it.starts_with("Lossless");
    for (text, before) in pairs(12) {
        let (fixed, repair) = fix(&text, &roots(), false);
        assert!(added(&repair).iter().all(is_claim), "{fixed}");
        assert_eq!(fix(&fixed, &roots(), false).0, fixed, "from\n{text}");
        let after = &repair.after.comparisons[0];
        let deadlocks = |it: &Comparison| it.findings.iter().any(|it| it.kind == Kind::Deadlock);
        assert!(deadlocks(&before) || !deadlocks(after), "{fixed}");
        if after.findings.is_empty() {
            assert!(added(&fix(&text, &roots(), true).1).iter().all(is_claim), "{text}");
        }
    }
}

#[test]
fn the_shortcuts_of_audit_agree_with_single_trials() {
    let mut needed = 0;
    for (text, _) in pairs(12) {
        for text in [fix(&text, &roots(), true).0, text] {
            let checked = project(&text).check(&roots(), &Options::default());
            let [quick, slow] = [0, usize::MAX].map(|effort| {
                let all = repair::audit(
                    &checked.designs[0],
                    &checked.comparisons[0],
                    &Options::default(),
                    effort,
                );
                all.into_iter()
                    .map(|it| (it.annotation, matches!(it.need, Need::Needed(_))))
                    .collect_vec()
            });
            assert_eq!(quick, slow, "{text}");
            needed += slow.iter().filter(|it| it.1).count();
        }
    }
    assert!(needed > 5, "only {needed} annotations were needed");
}
