//! Finds the circular waits for locks and servers that an execution can reach.
//!
//! No states are listed. The order in which locks are taken names the `suspects`, and one formula
//! over a single `state` proposes a circular wait among them. A proposal is replayed, or refuted by
//! the encoding of whole executions and then ruled out of the formula.

mod fate;
mod state;
mod suspects;

use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::state::{Knot, Proposal, States};
pub use self::suspects::suspects;
use super::bounds::Bounds;
use super::graph::*;
use super::moment::Moment;
use super::plan::Plan;
use super::precedence;
use super::prover::{Proof, Prover};
use super::sample::{Goal, Sample};
use super::simulate::simulate;
use super::slice::Facts;
use super::steer::Steering;
use crate::analysis::certify::Auditor;
use crate::analysis::{Engine, Options};
use crate::design::{Design, TaskId};

/// Proposals are tried until their graphs add up to this many events, and at least a few.
const EFFORT: usize = 1_000_000;
const PROPOSALS: std::ops::RangeInclusive<usize> = 8..=2_000;

/// How many plans are tried for a proposal before the solver is asked.
const PLANS: usize = 6;

/// A take that never happens, and one of the takes that keep its lock full.
#[derive(Clone, Copy, Debug)]
pub struct Wait {
    pub wanted: EventId,
    pub held: EventId,
}

#[derive(Default)]
pub struct Circles {
    /// A replayed execution, and the waits from which it cannot go on.
    pub example: Option<(Arc<Sample>, Vec<Wait>)>,
    /// The tasks that wait for ever in this or another replayed execution.
    pub stuck: FxHashSet<TaskId>,
    /// Whether some circular wait was neither replayed nor refuted.
    pub is_open: bool,
}

/// The graph's executions must be allowed to stop short. A run that states no execution time is
/// taken to outlast its frame only if it waits for ever.
pub fn circles(design: &Design, graph: &JobGraph, options: &Options) -> Circles {
    let mut circles = Circles::default();
    let suspects = suspects(design, graph, options);
    // A cycle among the rules is a wait for messages, which is found without any search.
    let Ok(rules) = precedence::in_time_order(graph, graph.before.clone()) else { return circles };
    let audit = |bounds: &mut Bounds| {
        options.certifier.as_ref().map(|certifier| Auditor::new(certifier, graph, &rules, bounds))
    };
    let mut bounds = Bounds::stated(graph, &rules);
    audit(&mut bounds);
    // What priorities and execution times imply holds up to the first deadlock, and no further.
    let until_stuck = (options.engine == Engine::Auto).then(|| {
        let mut tight = bounds.clone();
        tight.tighten(graph, &rules);
        let auditor = audit(&mut tight);
        let order = precedence::derive(graph, &tight).ok();
        order.inspect(|order| auditor.iter().for_each(|it| it.check_order(graph, order)))
    });
    let causes = until_stuck.flatten().map(|order| order.successors.reversed());
    let mut states = States::new(design, graph, causes.as_ref().unwrap_or(&graph.after), &suspects);
    let random = Rng::with_seed(0);
    let mut search = Search {
        steering: Steering { graph, bounds: &bounds, order: &rules, causes: &graph.after, random },
        prover: Prover::default(),
        options,
    };
    for _ in 0..(EFFORT / graph.events.len()).clamp(*PROPOSALS.start(), *PROPOSALS.end()) {
        let knot = match states.propose(&circles.stuck, options) {
            Proposal::Knot(knot) => knot,
            Proposal::None => return circles,
            Proposal::GaveUp => break,
        };
        if fate::is_under_ceiling(design, graph, &knot.waits) {
            continue;
        }
        match search.reach(&knot) {
            Proof::Impossible => {}
            Proof::None => circles.is_open = true,
            Proof::Execution(sample) => {
                let stuck = fate::never_happen(design, graph, &sample);
                let jobs = graph.jobs.iter().filter(|job| stuck[job.end()]);
                circles.stuck.extend(jobs.map(|job| job.task));
                let is_shown = knot.waits.iter().all(|wait| stuck[wait.wanted]);
                if is_shown {
                    circles.example.get_or_insert((sample, knot.waits));
                }
                circles.is_open |= !is_shown;
            }
        }
    }
    Circles { is_open: true, ..circles }
}

struct Search<'a> {
    steering: Steering<'a>,
    prover: Prover,
    options: &'a Options,
}

impl Search<'_> {
    fn reach(&mut self, knot: &Knot) -> Proof {
        let Steering { graph, bounds, causes, .. } = self.steering;
        let wanted = knot.waits.iter().map(|wait| wait.wanted);
        let goal = Goal {
            done: knot.waits.iter().map(|wait| wait.held).unique().collect(),
            pending: wanted.chain(knot.frame_ends.iter().copied()).unique().collect(),
        };
        let run = |plan: Plan| {
            let trace = simulate(graph, bounds, &Plan { last: goal.done.to_vec(), ..plan });
            Sample::of_prefix(graph, trace).filter(|sample| {
                goal.done.iter().all(|&take| sample.has(take))
                    && !goal.pending.iter().any(|&event| sample.has(event))
            })
        };
        if let Some(sample) = (0..PLANS).find_map(|attempt| run(self.plan(&goal, attempt))) {
            return Proof::Execution(sample);
        }
        let prompt = self.steering.prompt(goal.done.iter().copied());
        let replay = |_, decode: &dyn Fn(&mut Plan)| {
            let mut plan = prompt.clone();
            decode(&mut plan);
            run(plan)
        };
        self.prover.prove(Facts { graph, bounds, causes }, &goal, self.options, &replay)
    }

    /// The least urgent take their locks first, and all put off their next takes.
    fn plan(&mut self, goal: &Goal, attempt: usize) -> Plan {
        let Steering { graph, bounds, .. } = self.steering;
        let priority = |&take: &EventId| graph.leg_of(take).map(|leg| graph.legs[leg].priority);
        let mut held = goal.done.to_vec();
        if attempt >= PLANS / 2 {
            self.steering.random.shuffle(&mut held);
        }
        held.sort_by_key(priority);
        // A run may have to pass through a lock before another keeps it for good.
        let approaches = held.iter().filter(|_| attempt % 2 == 1).flat_map(|&take| {
            graph.after.of(take).iter().copied().filter(|&cause| graph.job_of(cause).is_some())
        });
        let mut plan = self.steering.prompt(approaches.chain(held.iter().copied()));
        let last = held.iter().map(|&take| bounds.earliest[take]).max().unwrap_or_default();
        for &wanted in goal.pending.iter().filter(|&&event| !graph.is_marker(event)) {
            plan.wanted[wanted] = if attempt.is_multiple_of(3) { last } else { Moment::NEVER };
        }
        if attempt % 3 == 2 {
            plan.slow_down(graph, |_| true);
        }
        plan
    }
}

fn lock_of(graph: &JobGraph, take: EventId) -> LockId {
    let EventKind::Take { lock, .. } = graph.kind(take) else { unreachable!("not a take") };
    lock
}

/// The end at which the lock goes back.
fn return_of(graph: &JobGraph, take: EventId) -> EventId {
    let EventKind::Take { until, .. } = graph.kind(take) else { unreachable!("not a take") };
    until
}

fn run_of(graph: &JobGraph, take: EventId) -> RunId {
    graph.jobs[graph.job_of(take).expect("a take is a step of a job")].run
}

fn takes_of(graph: &JobGraph, run: RunId) -> impl Iterator<Item = EventId> + '_ {
    let legs = each(&graph.runs[run].jobs).map(|job| graph.jobs[job].leg).dedup();
    let steps = legs.flat_map(|leg| each(&graph.legs[leg].steps));
    steps.filter(|&step| matches!(graph.kind(step), EventKind::Take { .. }))
}
