//! Puts one question to the solver, on ever more precise encodings until the answer stands.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::encode::{Encoding, Facts};
use super::graph::EventId;
use super::plan::Plan;
use super::sample::{Goal, Sample};
use super::slice::{Episodes, SliceKey};
use super::ticks::Precision;
use crate::analysis::sat::Answer;
use crate::analysis::{Engine, Options};

/// No further slice of one design is encoded once its formulas add up to this many clauses.
const MAX_CLAUSES: usize = 40_000_000;

/// Encodings are kept for further questions while they hold fewer clauses than this in all.
const KEPT_CLAUSES: usize = 3_000_000;
const KEPT_ENCODINGS: usize = 256;

/// Once the solver has given up this often on one design, it is asked nothing more by default.
const MAX_FAILURES: usize = 2;

/// How many earlier steps are tried as a reason why a later event cannot come first.
const MAX_STEPPING_STONES: usize = 16;

pub enum Proof {
    Impossible,
    Execution(Arc<Sample>),
    None,
}

/// Runs a default plan as the decoder changes it, and returns the execution if it reaches the goal.
pub type Replay<'a> = dyn FnMut(&dyn Fn(&mut Plan)) -> Option<Arc<Sample>> + 'a;

#[derive(Default)]
pub struct Prover {
    episodes: Option<Episodes>,
    /// `None` for a slice that is too large, or on which the solver has given up.
    encodings: BTreeMap<(SliceKey, Precision), Option<Encoding>>,
    kept_clauses: usize,
    all_clauses: usize,
    failures: usize,
}

impl Prover {
    pub fn prove(
        &mut self,
        facts: Facts,
        goal: &Goal,
        options: &Options,
        replay: &mut Replay,
    ) -> Proof {
        let episodes =
            self.episodes.get_or_insert_with(|| Episodes::new(facts.graph, facts.bounds));
        let narrow = episodes.narrow(facts.graph, goal);
        if let Some(proof) =
            self.attempt(facts, (narrow.clone(), Precision::Coarse), goal, options, replay)
        {
            return proof;
        }
        let wide = self
            .episodes
            .as_ref()
            .and_then(|episodes| episodes.wide(facts.graph, facts.bounds, &narrow));
        let exact =
            [Some(narrow), wide.clone()].into_iter().flatten().map(|key| (key, Precision::Exact));
        let mut keys = wide.map(|key| (key, Precision::Coarse)).into_iter().chain(exact);
        keys.find_map(|key| self.attempt(facts, key, goal, options, replay)).unwrap_or(Proof::None)
    }

    fn attempt(
        &mut self,
        facts: Facts,
        key: (SliceKey, Precision),
        goal: &Goal,
        options: &Options,
        replay: &mut Replay,
    ) -> Option<Proof> {
        let is_coarse = key.1 == Precision::Coarse;
        if options.engine == Engine::Auto && self.failures >= MAX_FAILURES {
            return None;
        }
        let slot = self.encoding(facts, key)?;
        let encoding = slot.as_mut()?;
        let model = match encoding.solve(facts, goal, options) {
            Answer::Model(model) => Some(model),
            Answer::Impossible => None,
            Answer::GaveUp => {
                *slot = None;
                self.failures += 1;
                return None;
            }
        };
        if let Some(model) = model {
            if let Some(sample) = replay(&|plan| encoding.decode(facts, goal, &model, plan)) {
                return Some(Proof::Execution(sample));
            }
            if !is_coarse || !is_impossible_earlier(facts, encoding, goal, options) {
                return None;
            }
        }
        if let ([done], [pending]) = (&goal.done[..], &goal.pending[..]) {
            encoding.learn(*pending, *done);
        }
        Some(Proof::Impossible)
    }

    fn encoding(
        &mut self,
        facts: Facts,
        key: (SliceKey, Precision),
    ) -> Option<&mut Option<Encoding>> {
        if !self.encodings.contains_key(&key) {
            if self.all_clauses > MAX_CLAUSES {
                return None;
            }
            if self.kept_clauses > KEPT_CLAUSES || self.encodings.len() > KEPT_ENCODINGS {
                self.encodings.clear();
                self.kept_clauses = 0;
            }
            let events = self.episodes.as_ref()?.events(facts.graph, facts.bounds, &key.0);
            let size = events.len();
            let encoding = Encoding::new(facts, events, key.1);
            let size = encoding.as_ref().map_or(size, Encoding::size);
            (self.kept_clauses, self.all_clauses) =
                (self.kept_clauses + size, self.all_clauses + size);
            self.encodings.insert(key.clone(), encoding);
        }
        self.encodings.get_mut(&key)
    }
}

/// A coarse encoding weighs priorities only at the cut. So the cut is also put before the earlier
/// steps that the goal needs, in case one of them is already impossible.
fn is_impossible_earlier(
    facts: Facts,
    encoding: &mut Encoding,
    goal: &Goal,
    options: &Options,
) -> bool {
    let graph = facts.graph;
    let (mut frontier, mut seen) =
        (VecDeque::from_iter(goal.done.iter().copied()), FxHashSet::default());
    let mut stones = Vec::<EventId>::new();
    while let Some(event) = frontier.pop_front().filter(|_| stones.len() < MAX_STEPPING_STONES) {
        let leg = graph.leg_of(event).map(|leg| &graph.legs[leg]);
        if leg.is_some_and(|leg| leg.priority.is_some()) && goal.done[..] != [event] {
            stones.push(event);
        }
        let causes = graph.after.of(event).iter().copied();
        frontier.extend(causes.filter(|&cause| {
            encoding.holds(cause) && !graph.is_marker(cause) && seen.insert(cause)
        }));
    }
    stones.into_iter().filter(|stone| !goal.pending.contains(stone)).any(|stone| {
        let earlier = Goal { done: [stone].into_iter().collect(), pending: goal.pending.clone() };
        matches!(encoding.solve(facts, &earlier, options), Answer::Impossible)
    })
}
