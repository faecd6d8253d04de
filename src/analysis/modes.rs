//! Which modes of the base are compared with which modes of the variant.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::grouping::{Entry, groups_by, settle_by_path_ends};
use crate::design::Modal;

/// Combinations past this many are undecided.
pub const MAX_COMBINATIONS: usize = 4096;

/// Where they are too many, those compared times the modal components stay within this.
const MAX_SAMPLED_SETTINGS: usize = 50_000;

/// Every combination of modes that is to be compared.
pub struct Combinations<'a> {
    modal: [&'a [Modal]; 2],
    axes: Vec<Axis>,
}

/// A modal component, or two partners, which switch independently of all others.
struct Axis {
    members: Vec<Entry>,
    /// Each has one mode for each member.
    settings: Vec<Vec<usize>>,
}

/// One setting of each axis.
#[derive(Clone, Debug)]
pub struct Combination(Vec<usize>);

impl<'a> Combinations<'a> {
    pub fn new(base: &'a [Modal], variant: &'a [Modal]) -> Self {
        let modal = [base, variant];
        let of = |at: Entry| &modal[at.side][at.index];
        let paths =
            modal.map(|all| all.iter().map(|m| m.element.path.to_lowercase()).collect_vec());
        let path = |at: Entry| paths[at.side][at.index].as_str();
        let mut free = modal.map(|all| vec![true; all.len()]);
        let entries = |free: &[Vec<bool>; 2]| {
            let all = |side: usize| (0..modal[side].len()).map(move |index| Entry { side, index });
            all(0).chain(all(1)).filter(|at| free[at.side][at.index]).collect_vec().into_iter()
        };
        let mut axes = Vec::new();
        let mut partner = |group: &mut Vec<Entry>, free: &mut [Vec<bool>; 2]| {
            if let [first @ Entry { side: 0, .. }, second @ Entry { side: 1, .. }] = group[..] {
                (free[0][first.index], free[1][second.index]) = (false, false);
                let settings = partner_modes(of(first), of(second));
                axes.push(Axis { members: std::mem::take(group), settings });
            }
        };
        for mut group in groups_by(entries(&free), |at| Some((path(at), of(at).sequences))) {
            partner(&mut group, &mut free);
        }
        let names = |at| Some(of(at).modes.iter().map(|m| m.to_lowercase()).sorted().collect_vec());
        for group in groups_by(entries(&free), names) {
            settle_by_path_ends(group, path, &mut |tied| partner(tied, &mut free));
        }
        axes.extend(entries(&free).map(|alone| Axis {
            members: vec![alone],
            settings: (0..of(alone).modes.len()).map(|mode| vec![mode]).collect(),
        }));
        Self { modal, axes }
    }

    pub fn are_too_many(&self) -> bool {
        let count = self.axes.iter().fold(1_usize, |n, axis| n.saturating_mul(axis.settings.len()));
        count > MAX_COMBINATIONS
    }

    /// All of them; or, if they are too many, those in which one axis leaves its first setting.
    pub fn list(&self) -> Vec<Combination> {
        if !self.are_too_many() {
            let settings = self.axes.iter().map(|axis| 0..axis.settings.len());
            return settings.multi_cartesian_product().map(Combination).collect();
        }
        let first = Combination(vec![0; self.axes.len()]);
        let changes = self.axes.iter().enumerate();
        let changes = changes.flat_map(|(at, axis)| (1..axis.settings.len()).map(move |s| (at, s)));
        let changed = changes.map(|(axis, setting)| {
            let mut combination = first.clone();
            combination.0[axis] = setting;
            combination
        });
        let most = (MAX_SAMPLED_SETTINGS / self.axes.len()).clamp(1, MAX_COMBINATIONS);
        std::iter::once(first.clone()).chain(changed).take(most).collect()
    }

    /// The mode of each modal component of the base, and of the variant.
    pub fn choices(&self, combination: &Combination) -> [Vec<usize>; 2] {
        let mut choices = self.modal.map(|all| vec![0; all.len()]);
        for (axis, &setting) in self.axes.iter().zip(&combination.0) {
            for (member, &mode) in axis.members.iter().zip(&axis.settings[setting]) {
                choices[member.side][member.index] = mode;
            }
        }
        choices
    }

    /// Such as "app in cruise, variant's radio in off".
    pub fn describe(&self, combination: &Combination) -> String {
        let describe = |(axis, &setting): (&Axis, &usize)| {
            let states = axis.members.iter().zip(&axis.settings[setting]).map(|(at, &mode)| {
                let modal = &self.modal[at.side][at.index];
                let name = Some(modal.element.path.as_str()).filter(|path| !path.is_empty());
                (["base", "variant"][at.side], name.unwrap_or("root"), &modal.modes[mode])
            });
            match states.collect_vec()[..] {
                [(_, _, first), (_, name, mode)] if first.eq_ignore_ascii_case(mode) => {
                    format!("{name} in {mode}")
                }
                ref states => states
                    .iter()
                    .map(|(side, name, mode)| format!("{side}'s {name} in {mode}"))
                    .join(", "),
            }
        };
        self.axes.iter().zip(&combination.0).map(describe).join(", ")
    }
}

/// Modes of one name go together, and a mode without a namesake with every mode of the other.
fn partner_modes(base: &Modal, variant: &Modal) -> Vec<Vec<usize>> {
    let named: FxHashMap<String, usize> =
        variant.modes.iter().map(|name| name.to_lowercase()).zip(0..).collect();
    let namesakes = base.modes.iter().map(|m| named.get(&m.to_lowercase()).copied()).collect_vec();
    let mut unnamed = vec![true; variant.modes.len()];
    namesakes.iter().flatten().for_each(|&other| unnamed[other] = false);
    let unnamed = unnamed.iter().positions(|&alone| alone).collect_vec();
    let settings = namesakes.iter().enumerate().flat_map(|(mode, namesake)| {
        let others = match namesake {
            Some(namesake) => std::iter::once(namesake).chain(&unnamed).copied().collect_vec(),
            None => (0..variant.modes.len()).collect(),
        };
        others.into_iter().map(move |other| vec![mode, other])
    });
    settings.take(MAX_COMBINATIONS + 1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::design::Element;

    fn modal(path: &str, modes: &str) -> Modal {
        let element = Element { path: path.into(), ..Element::default() };
        Modal { element, modes: modes.split(' ').map(Into::into).collect(), sequences: false }
    }

    fn described(base: &[Modal], variant: &[Modal]) -> Vec<String> {
        let all = Combinations::new(base, variant);
        all.list().iter().map(|combination| all.describe(combination)).collect()
    }

    #[test]
    fn designs_without_modes_are_compared_once() {
        assert_eq!(described(&[], &[]), [""]);
    }

    #[test]
    fn a_renamed_component_is_partnered_by_its_mode_names() {
        let found = described(&[modal("app", "up down")], &[modal("main", "DOWN UP")]);
        assert_eq!(found, ["main in UP", "main in DOWN"]);
    }

    #[test]
    fn a_mode_without_a_namesake_meets_every_mode() {
        let found = described(&[modal("a", "x y")], &[modal("a", "x z")]);
        let mixed = |b, v| format!("base's a in {b}, variant's a in {v}");
        assert_eq!(found, ["a in x".into(), mixed("x", "z"), mixed("y", "x"), mixed("y", "z")]);
    }

    #[test]
    fn past_the_limit_every_mode_is_still_seen_once() {
        let many = (0..70).map(|n| modal(&format!("c{n}"), "x y")).collect_vec();
        let all = Combinations::new(&many, &many);
        assert!(all.are_too_many());
        assert_eq!(all.list().len(), 71);
    }
}
