//! Compares the executions of both designs within one scope.

use index_vec::IndexVec;
use itertools::Itertools;

use super::evidence::Narrator;
use super::scopes::Scope;
use super::side::{Refusal, Side};
use super::sides::Sides;
use super::{AgeQuestion, BadBase, Behaviour, OrderWaivers, age, order, overrun, race};
use crate::analysis::{Engine, Options, Pair};
use crate::design::TaskId;

/// All that is known before any execution is looked at.
#[derive(Clone, Copy)]
pub struct Inquiry<'a> {
    pub pair: &'a Pair<'a>,
    pub scope: &'a Scope<'a>,
    /// The partner of each task of the base that keeps its rate.
    pub kept: &'a IndexVec<TaskId, Option<TaskId>>,
    /// Whether the designs have the same executions within the scope.
    pub is_same: bool,
    /// Whether the variant is known to deadlock, so that only the base is looked at.
    pub is_stuck: bool,
    /// Whether races and deadlines are left out.
    pub is_order_only: bool,
    pub ages: &'a [AgeQuestion],
    pub waivers: &'a dyn OrderWaivers,
    pub narrator: &'a Narrator<'a>,
    pub options: &'a Options,
}

/// What one scope shows.
#[derive(Default)]
pub struct Seen {
    pub behaviour: Behaviour,
    /// In one of the comparisons, no execution of the variant meets every deadline.
    pub is_infeasible: bool,
    /// With unstated execution times as zero, no execution of the base meets every deadline.
    pub base_is_infeasible: bool,
    /// A waived order may uncover one that the scope lacks.
    pub may_uncover: bool,
}

impl Seen {
    /// Whether both designs could be run to the end, as the other scopes assume.
    pub fn is_complete(&self) -> bool {
        !self.is_infeasible && !self.base_is_infeasible && self.behaviour.deadlock.is_none()
    }
}

impl Inquiry<'_> {
    pub fn compare(&self) -> Result<Seen, BadBase> {
        let deadlines = || {
            let mut behaviour = Behaviour::default();
            if self.scope.has_order && !self.is_stuck && !self.is_order_only {
                overrun::compare(self, &mut behaviour);
            }
            if !behaviour.overruns.is_empty() {
                self.options.work.note_overrun();
            }
            behaviour
        };
        let (deadlines, seen) = rayon::join(deadlines, || self.compare_punctual());
        let mut seen = seen?;
        let behaviour = &mut seen.behaviour;
        if behaviour.deadlock.is_none() {
            behaviour.absorb(deadlines);
            if seen.is_infeasible {
                let text = "Order and age, since no execution of the variant meets every deadline.";
                behaviour.not_analysed.push(text.to_owned());
                behaviour.undecided.extend(behaviour.overruns.is_empty().then(|| text.to_owned()));
            }
        }
        Ok(seen)
    }

    /// Order, age and races, in the first comparison and in the second.
    pub fn compare_punctual(&self) -> Result<Seen, BadBase> {
        let designs = [self.pair.base, self.pair.variant];
        let demands_order = designs.iter().any(|design| !design.must_precede.is_empty());
        let twice = self.scope.setting.needs_second_comparison
            && (demands_order || self.options.engine == Engine::Sat || !self.is_same);
        let (mut seen, mut unproved) = (Seen::default(), None);
        for second in [false, true].into_iter().take(1 + usize::from(twice)) {
            let not_in_base = match self.compare_executions(second, &mut seen) {
                // A deadline that counts from a message can need its sender to be slow.
                Err(BadBase::MissesDeadline(_)) if second => {
                    let text =
                        "Unstated execution times as zero, since the base then misses a deadline.";
                    seen.behaviour.not_analysed.push(text.to_owned());
                    seen.base_is_infeasible = true;
                    break;
                }
                compared => compared?,
            };
            // An order that the base has in either comparison may be demanded.
            let before: Vec<_> = unproved.take().unwrap_or_else(|| not_in_base.clone());
            unproved = Some(before.into_iter().filter(|it| not_in_base.contains(it)).collect_vec());
        }
        match unproved.iter().flatten().next() {
            Some(&(first, second)) => Err(BadBase::DoesNotPrecede(first, second)),
            None => Ok(seen),
        }
    }

    /// Returns the demanded orders that the base lacks.
    fn compare_executions(
        &self,
        second: bool,
        seen: &mut Seen,
    ) -> Result<Vec<(TaskId, TaskId)>, BadBase> {
        if self.options.must_stop() {
            seen.behaviour.undecided.push("Order and age, since time ran out.".to_owned());
            return Ok(Vec::new());
        }
        let (Scope { paces, setting, has_order, .. }, behaviour) =
            (self.scope, &mut seen.behaviour);
        let side = |design, paces| {
            Side::new(design, paces, setting, setting.unrolling(second), self.options)
        };
        let is_auto = self.options.engine == Engine::Auto;
        let is_settled = self.is_stuck || behaviour.deadlock.is_some() || (is_auto && self.is_same);
        let (base, variant) = rayon::join(
            || side(self.pair.base, &paces[0]),
            || (!is_settled).then(|| side(self.pair.variant, &paces[1])),
        );
        let mut base = base.map_err(|refusal| match refusal {
            Refusal::Deadlock(deadlock) => BadBase::Deadlock(deadlock),
            Refusal::MissesDeadline(task) => BadBase::MissesDeadline(task),
        })?;
        let not_in_base = order::undemandable(self, &mut base, behaviour);
        if self.is_stuck || behaviour.deadlock.is_some() {
            return Ok(not_in_base);
        }
        let is_whole = setting.cut_off.is_none() && !base.is_cut_short();
        let Some(variant) = variant.filter(|_| is_whole || !self.is_same) else {
            behaviour.compared.orders = if *has_order { order::count(&base) } else { 0 };
            behaviour.compared.fresh_inputs = self.scope.ages.len();
            // With time, every read also has later values that it never gets.
            behaviour.compared.delayed_inputs =
                self.scope.ages.len() * usize::from(base.graph().is_timed());
            return Ok(not_in_base);
        };
        match variant {
            Ok(variant) => {
                let mut sides = Sides { inquiry: self, base, variant, second };
                behaviour.undecided.extend(setting.cut_off.clone());
                let cut_short = sides.cut_short();
                let is_cut_short = cut_short.is_some();
                behaviour.undecided.extend(cut_short);
                if is_cut_short {
                    sides.base.oracle.only_search();
                    sides.variant.oracle.only_search();
                }
                seen.may_uncover |=
                    *has_order && order::compare(&mut sides, is_cut_short, behaviour);
                age::compare(&mut sides, behaviour);
                if *has_order && !self.is_order_only {
                    race::compare(&mut sides, behaviour);
                }
            }
            Err(Refusal::Deadlock(mut deadlock)) => {
                self.narrator.tell_deadlock(&mut deadlock);
                behaviour.deadlock = Some(deadlock);
            }
            Err(Refusal::MissesDeadline(_)) => seen.is_infeasible = true,
        }
        Ok(not_in_base)
    }
}
