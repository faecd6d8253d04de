//! Compares what two designs can do without faults: rates, order, age, races and deadlines.

mod age;
mod clusters;
mod covers;
mod deadlock;
mod evidence;
pub(super) mod freshness;
mod grounds;
mod locks;
mod order;
mod outcome;
mod overload;
mod overrun;
mod premise;
mod race;
pub(super) mod sameness;
pub(super) mod scene;
mod schedule;
pub(super) mod setting;
pub(super) mod side;
mod sides;
pub(super) mod story;
mod survey;
mod why;

use index_vec::IndexVec;
use itertools::Itertools;
pub use locks::held_name;
pub use outcome::*;
pub use schedule::{Response, Window};
pub use survey::{Freshness, Input, Order, Promises, Survey, survey};
pub use why::{Reasons, why};

use self::evidence::Narrator;
use self::setting::Setting;
use self::side::{Refusal, Side};
use self::sides::Sides;
use super::execution::{Drive, Paces};
use super::{Engine, Options, Pair};
use crate::design::{Protocol, TaskId};

pub fn compare(
    pair: &Pair,
    ages: &[AgeQuestion],
    waivers: &dyn OrderWaivers,
    options: &Options,
) -> Result<Behaviour, BadBase> {
    let paces = Paces::of_pair(pair);
    let (behaviour, was_shortened) = compare_paced(pair, &paces, ages, waivers, options, true)?;
    let is_waived = |&(first, second): &(TaskId, TaskId)| waivers.waives(first, second);
    // A waived order can uncover one between clusters, which only the whole hyper-period shows.
    if was_shortened && behaviour.reorders_untolerated.iter().any(is_waived) {
        return Ok(compare_paced(pair, &paces, ages, waivers, options, false)?.0);
    }
    Ok(behaviour)
}

/// Also tells whether it took less than the hyper-period of the whole model.
fn compare_paced(
    pair: &Pair,
    paces: &[Paces; 2],
    ages: &[AgeQuestion],
    waivers: &dyn OrderWaivers,
    options: &Options,
    may_shorten: bool,
) -> Result<(Behaviour, bool), BadBase> {
    let mut behaviour = Behaviour::default();
    let kept = compare_rates(pair, paces, &mut behaviour);
    locks::compare(pair, paces, options, &mut behaviour)?;
    let hops =
        ages.iter().flat_map(|age| age.twins.iter().chain([&age.variant])).map(Path::len).max();
    let designs = [pair.base, pair.variant];
    let enough = may_shorten.then(|| clusters::hyper_period(pair, paces, &kept, ages)).flatten();
    let paced = [(designs[0], &paces[0]), (designs[1], &paces[1])];
    let setting = match Setting::with_hyper_period(&paced, hops.unwrap_or(1), enough) {
        Ok(setting) => setting,
        Err(sentence) => {
            behaviour.undecided.extend((!sameness::holds(pair, options)).then_some(sentence));
            return Ok((behaviour, false));
        }
    };
    behaviour.assumptions.extend(setting.assumptions(&designs));
    let narrator = Narrator::new(pair);
    let inquiry =
        Inquiry { pair, paces, kept, setting, ages, waivers, narrator: &narrator, options };
    let mut unproved = None;
    let mut is_feasible = true;
    let demands_order = designs.iter().any(|design| !design.must_precede.is_empty());
    let twice = inquiry.setting.needs_second_comparison
        && (demands_order || options.engine == Engine::Sat || !sameness::holds(pair, options));
    for second in [false, true].into_iter().take(1 + usize::from(twice)) {
        let (not_in_base, feasible) = match inquiry.compare_executions(second, &mut behaviour) {
            // A deadline that counts from a message can need its sender to be slow.
            Err(BadBase::MissesDeadline(_)) if second => {
                let sentence =
                    "Unstated execution times as zero, since the base then misses a deadline.";
                behaviour.not_analysed.push(sentence.to_owned());
                break;
            }
            compared => compared?,
        };
        is_feasible &= feasible;
        // An order that the base has in either comparison may be demanded.
        let before: Vec<_> = unproved.take().unwrap_or_else(|| not_in_base.clone());
        unproved = Some(before.into_iter().filter(|pair| not_in_base.contains(pair)).collect_vec());
    }
    if let Some(&(first, second)) = unproved.iter().flatten().next() {
        return Err(BadBase::DoesNotPrecede(first, second));
    }
    if behaviour.deadlock.is_none() {
        overrun::compare(&inquiry, &mut behaviour);
        if !is_feasible {
            let sentence = "Order and age, since no execution of the variant meets every deadline.";
            behaviour.not_analysed.push(sentence.to_owned());
            behaviour.undecided.extend(behaviour.overruns.is_empty().then(|| sentence.to_owned()));
        }
    }
    behaviour.undecided = std::mem::take(&mut behaviour.undecided).into_iter().unique().collect();
    Ok((behaviour, inquiry.setting.is_shortened))
}

/// All that is known before any execution is looked at.
struct Inquiry<'a> {
    pair: &'a Pair<'a>,
    paces: &'a [Paces; 2],
    /// The partner of each task of the base that keeps its rate.
    kept: IndexVec<TaskId, Option<TaskId>>,
    setting: Setting,
    ages: &'a [AgeQuestion],
    waivers: &'a dyn OrderWaivers,
    narrator: &'a Narrator<'a>,
    options: &'a Options,
}

impl Inquiry<'_> {
    /// Returns the demanded orders that the base lacks, and whether the variant can meet its
    /// deadlines.
    fn compare_executions(
        &self,
        second: bool,
        behaviour: &mut Behaviour,
    ) -> Result<(Vec<(TaskId, TaskId)>, bool), BadBase> {
        let (pair, how) = (self.pair, self.setting.unrolling(second));
        let mut base = match Side::new(pair.base, &self.paces[0], &self.setting, how, self.options)
        {
            Ok(base) => base,
            Err(Refusal::Deadlock(deadlock)) => return Err(BadBase::Deadlock(deadlock)),
            Err(Refusal::MissesDeadline(task)) => return Err(BadBase::MissesDeadline(task)),
        };
        let not_in_base = order::undemandable(self, &mut base, behaviour);
        if behaviour.deadlock.is_some() {
            return Ok((not_in_base, true));
        }
        let shortcut = self.options.engine == Engine::Auto
            || self.setting.cut_off.is_some()
            || base.is_cut_short();
        if shortcut && sameness::holds(pair, self.options) {
            order::count(&base, &mut behaviour.compared);
            behaviour.compared.fresh_inputs = self.ages.len();
            return Ok((not_in_base, true));
        }
        let variant =
            match Side::new(pair.variant, &self.paces[1], &self.setting, how, self.options) {
                Ok(variant) => variant,
                Err(Refusal::Deadlock(mut deadlock)) => {
                    self.narrator.tell_deadlock(&mut deadlock);
                    behaviour.deadlock = Some(deadlock);
                    return Ok((not_in_base, true));
                }
                Err(Refusal::MissesDeadline(_)) => return Ok((not_in_base, false)),
            };
        let mut sides = Sides { inquiry: self, base, variant, second };
        behaviour.undecided.extend(self.setting.cut_off.clone());
        behaviour.undecided.extend(sides.cut_short());
        order::compare(&mut sides, behaviour);
        age::compare(&mut sides, behaviour);
        race::compare(&mut sides, behaviour);
        Ok((not_in_base, true))
    }
}

fn compare_rates(
    pair: &Pair,
    [base, variant]: &[Paces; 2],
    behaviour: &mut Behaviour,
) -> IndexVec<TaskId, Option<TaskId>> {
    let mut kept = pair.in_variant.clone();
    for (task, partner) in pair.matched() {
        let (old, new) = (pair.base.tasks[task].body, pair.variant.tasks[partner].body);
        let undriven = match pair.variant.threads[pair.variant.bodies[new].thread].protocol {
            _ if base.bodies[old].drive != Drive::Periodic => None,
            Protocol::Background => Some("in the background, at no set rate"),
            Protocol::EventDriven if variant.bodies[new].drive != Drive::Triggered => {
                Some("only on triggers that nothing in the model sends")
            }
            _ => None,
        };
        behaviour.compared.rates += 1;
        if undriven.is_some() || base.bodies[old].rate != variant.bodies[new].rate {
            kept[task] = None;
            let variant = undriven.map_or_else(|| variant.describe(new), str::to_owned);
            behaviour.rates.push(RateChange { task, base: base.describe(old), variant });
        }
    }
    if !behaviour.rates.is_empty() {
        let names = listed(
            behaviour.rates.iter().map(|change| &*pair.base.tasks[change.task].element.path),
        );
        behaviour
            .not_analysed
            .push(format!("The order and age of tasks whose rates differ: {names}."));
    }
    kept
}

/// The first few names, and how many more there are.
pub(super) fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    const SHOWN: usize = 5;
    let names = names.unique().collect_vec();
    let shown = names.iter().take(SHOWN).map(|name| format!("`{name}`")).join(", ");
    match names.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// One sentence for all the pairs of the base's tasks about which a question stays open.
fn undecided_pairs(pair: &Pair, what: &str, pairs: &[(TaskId, TaskId)]) -> Option<String> {
    let (first, second) = pairs.first()?;
    let [first, second] = [first, second].map(|&task| &pair.base.tasks[task].element.path);
    let more = match pairs.iter().unique().count() - 1 {
        0 => String::new(),
        more => format!(", and of {more} more pairs"),
    };
    Some(format!(
        "{what} of `{first}` and `{second}`{more}: no proof and no execution was found within the limits."
    ))
}
