//! Compares what two designs can do without faults: rates, order, age, races and deadlines.

mod age;
pub(super) mod clusters;
mod covers;
mod deadlock;
mod evidence;
pub(super) mod freshness;
mod grounds;
mod inquiry;
mod locks;
mod margins;
mod order;
mod outcome;
mod overload;
mod overrun;
mod premise;
mod race;
mod sameness;
pub(super) mod scene;
mod schedule;
mod scopes;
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
use rayon::prelude::*;
pub use schedule::Window;
pub use survey::{Freshness, Input, Order, Promises, Survey, survey};
pub use why::{Reasons, why};

use self::evidence::Narrator;
use self::inquiry::{Inquiry, Seen};
use self::scopes::{Scope, Scopes};
use super::execution::{Drive, Paces};
use super::{Options, Pair};
use crate::design::{Protocol, TaskId};
use crate::prose::listed;

/// What the parts of a round share about the executions of a pair.
pub struct Footing {
    pub paces: [Paces; 2],
    /// Whether the designs have the same executions.
    pub is_same: bool,
}

impl Footing {
    pub fn new(pair: &Pair, options: &Options) -> Self {
        let (paces, is_same) =
            rayon::join(|| Paces::of_pair(pair), || sameness::holds(pair, options));
        Self { paces, is_same }
    }
}

pub fn compare(
    pair: &Pair,
    footing: &Footing,
    ages: &[AgeQuestion],
    waivers: &dyn OrderWaivers,
    options: &Options,
) -> Result<Behaviour, BadBase> {
    let mut behaviour = Behaviour::default();
    locks::compare(pair, footing, options, &mut behaviour)?;
    compare_runs(pair, footing, Some(ages), waivers, options, behaviour)
}

/// The same for designs that do not deadlock, with rates and order as the only questions.
pub fn compare_orders(
    pair: &Pair,
    footing: &Footing,
    waivers: &dyn OrderWaivers,
    options: &Options,
) -> Result<Behaviour, BadBase> {
    compare_runs(pair, footing, None, waivers, options, Behaviour::default())
}

/// Without `ages`, races and deadlines are not compared either.
fn compare_runs(
    pair: &Pair,
    footing: &Footing,
    ages: Option<&[AgeQuestion]>,
    waivers: &dyn OrderWaivers,
    options: &Options,
    mut behaviour: Behaviour,
) -> Result<Behaviour, BadBase> {
    let (is_order_only, ages, is_same) =
        (ages.is_none(), ages.unwrap_or_default(), footing.is_same);
    let kept = &compare_rates(pair, &footing.paces, &mut behaviour);
    let Scopes { whole, parts } = match scopes::choose(pair, &footing.paces, kept, ages) {
        Ok(scopes) => scopes,
        Err(sentence) => {
            behaviour.undecided.extend((!is_same).then_some(sentence));
            return Ok(behaviour);
        }
    };
    behaviour.assumptions.extend(whole.setting.assumptions(&[pair.base, pair.variant]));
    behaviour.undecided.extend(whole.setting.clone().covering(pair.variant).err());
    let (narrator, is_stuck) = (&Narrator::new(pair), behaviour.deadlock.is_some());
    let inquiry = Inquiry {
        pair,
        scope: &whole,
        kept,
        is_same,
        is_stuck,
        is_order_only,
        ages,
        waivers,
        narrator,
        options,
    };
    let mut seen = compare_parts(inquiry, &parts)?.map_or_else(|| inquiry.compare(), Ok)?;
    if seen.may_uncover {
        compare_all_orders(inquiry, &mut seen.behaviour)?;
    }
    behaviour.absorb(seen.behaviour);
    behaviour.undecided = std::mem::take(&mut behaviour.undecided).into_iter().unique().collect();
    Ok(behaviour)
}

/// Absent if there are none, or if one gets stuck, which says something about all.
fn compare_parts(whole: Inquiry, parts: &[Scope]) -> Result<Option<Seen>, BadBase> {
    let compare = |scope: &Scope| {
        let is_same =
            whole.is_same || sameness::holds_within(whole.pair, &scope.paces, whole.options);
        Inquiry { scope, is_same, ..whole }.compare()
    };
    let each: Vec<_> = parts.par_iter().with_max_len(1).map(compare).collect();
    let mut all = None;
    for seen in each {
        let seen = match seen {
            Ok(seen) if seen.is_complete() => seen,
            Ok(_) | Err(BadBase::Deadlock(_)) => return Ok(None),
            Err(reason) => return Err(reason),
        };
        let all: &mut Seen = all.get_or_insert_default();
        all.may_uncover |= seen.may_uncover;
        all.behaviour.absorb(seen.behaviour);
    }
    Ok(all)
}

/// Replaces the orders with those of the whole hyper-period, which has those between clusters.
fn compare_all_orders(whole: Inquiry, behaviour: &mut Behaviour) -> Result<(), BadBase> {
    const OPEN: &str = "The orders between processors that waived orders imply.";
    let Some(scope) = &whole.scope.for_all_orders(whole.pair) else {
        behaviour.undecided.push(OPEN.to_owned());
        return Ok(());
    };
    let Seen { behaviour: all, is_infeasible, .. } =
        Inquiry { scope, is_order_only: true, ..whole }.compare_punctual()?;
    behaviour.undecided.extend(is_infeasible.then(|| OPEN.to_owned()));
    // Past the limits only a beginning was searched, and what the clusters have shown stands.
    if scope.setting.cut_off.is_none() && !is_infeasible {
        behaviour.reorders.clear();
        behaviour.reorders_untolerated.clear();
    }
    let shown = behaviour.reorders.drain(..).chain(all.reorders);
    behaviour.reorders = shown.unique_by(|it| (it.first, it.second)).collect();
    let shown = behaviour.reorders_untolerated.drain(..).chain(all.reorders_untolerated);
    behaviour.reorders_untolerated = shown.unique().collect();
    behaviour.compared.orders = all.compared.orders;
    behaviour.undecided.extend(all.undecided);
    Ok(())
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
