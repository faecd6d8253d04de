//! Finds the tasks that faults can stop in the variant in a way that they cannot in the base.
//!
//! More faults never let more tasks complete. So task `a` has a finding at some level if the base
//! never loses it, or if some `b` is lost whenever `a` is in the base, and not in the variant.
//!
//! [`Engine::Auto`] tries the cheap ways first, each on the tasks that are still open: a linear
//! `proof` that there is no finding, linear `sweep`s that show one, then `rows` of simulated
//! scenarios, which are exact. What is too large for those goes to the `solver`.

mod certify;
mod chances;
mod circuit;
mod counterpart;
mod exposure;
mod needs;
mod odds;
mod proof;
mod replay;
mod rows;
mod solver;
mod sweep;

use std::sync::Arc;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Engine, Options, Pair};
use crate::design::{Design, HardwareId, StreamId, TaskId, ThreadId};
use crate::prose::listed;
pub use chances::Chances;
use circuit::{Circuit, Circuits, NEVER};
pub use counterpart::{Aftermath, Strike, repeat_in_base};
pub use exposure::{exposure, protection};
use needs::Needs;
pub use odds::are_within;
use replay::Replay;
use solver::Solver;

/// One solver answers the questions about this many tasks; its answers slow down as it grows.
const TASKS_PER_SOLVER: usize = 32;
/// [`Engine::Auto`] asks about as many tasks at one level as the designs fit into this many steps.
const MAX_SOLVER_STEPS: usize = 20_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Fault {
    /// The message of a lossy stream is lost.
    Drop(StreamId),
    Down(HardwareId),
    Job(TaskId),
}

/// Each level allows the faults of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Messages,
    Processors,
    Jobs,
}

impl Fault {
    pub fn level(self) -> Level {
        match self {
            Self::Drop(_) => Level::Messages,
            Self::Down(_) => Level::Processors,
            Self::Job(_) => Level::Jobs,
        }
    }
}

/// Faults of the variant that strike in one iteration.
pub type Scenario = Arc<[Fault]>;

#[derive(Debug, Default)]
pub struct Losses {
    /// At most one for each task, in the order of the base. Each has been replayed.
    pub losses: Vec<Loss>,
    pub undecided: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Loss {
    /// The base's.
    pub task: TaskId,
    pub level: Level,
    pub scenario: Scenario,
    /// A task of the base that completes. Absent if the base never loses `task` at this level.
    pub survivor: Option<TaskId>,
    /// Whether `FailsSeparately` sets every survivor apart from the task.
    pub is_separate: bool,
    /// The last few tasks of the variant that the loss passes through, ending with this one.
    pub trail: Vec<TaskId>,
}

pub fn faulty_processors(
    design: &Design,
    thread: ThreadId,
) -> impl Iterator<Item = HardwareId> + '_ {
    let processors = design.threads[thread].cores.iter().map(|&core| design.cores[core].processor);
    processors.filter(|&processor| design.hardware[processor].lossless.is_none()).dedup()
}

/// Neither design may deadlock.
pub fn compare(pair: &Pair<'_>, options: &Options) -> Losses {
    let variant = pair.variant;
    let can_fail = variant.streams.iter().any(|stream| stream.lossy)
        || variant.threads.indices().any(|t| faulty_processors(variant, t).next().is_some());
    if !can_fail && options.engine == Engine::Auto {
        return Losses::default();
    }
    let needs = match rayon::join(|| Needs::new(pair.base), || Needs::new(variant)) {
        (Ok(base), Ok(variant)) => [base, variant],
        (Err(reason), _) | (_, Err(reason)) => {
            let undecided = vec![format!("The loss of tasks was not analysed: {reason}.")];
            return Losses { losses: Vec::new(), undecided };
        }
    };
    let mut search = Search::new(pair, options);
    for level in [Level::Messages, Level::Processors, Level::Jobs] {
        search.level = level;
        let open =
            pair.matched().map(|(task, _)| task).filter(|&t| !search.is_settled(t)).collect();
        match options.engine {
            Engine::Sat => search.ask_about_all(&needs, open),
            Engine::Auto if needs.iter().any(|n| n.has_faults_of(level)) => {
                search.settle(&needs, open)
            }
            Engine::Auto => {}
        }
    }
    search.finish(&needs[1])
}

/// What is known so far. Tasks are the base's, and all matched.
struct Search<'a> {
    pair: &'a Pair<'a>,
    options: &'a Options,
    level: Level,
    /// Tasks are compared only with those that have the same `FailsSeparately` holders.
    class: IndexVec<TaskId, usize>,
    found: IndexVec<TaskId, Option<Loss>>,
    undecided: Vec<TaskId>,
}

impl<'a> Search<'a> {
    fn new(pair: &'a Pair<'a>, options: &'a Options) -> Self {
        let mut classes = FxHashMap::default();
        let mut class = index_vec![0; pair.base.tasks.len()];
        for (task, partner) in pair.matched() {
            let thread = &pair.variant.threads[pair.variant.executor_of(partner)];
            let holders = thread.fails_separately.iter().sorted().dedup().collect_vec();
            let next = classes.len();
            class[task] = *classes.entry(holders).or_insert(next);
        }
        let found = index_vec![None; class.len()];
        Self { pair, options, level: Level::Messages, class, found, undecided: Vec::new() }
    }

    fn partner(&self, task: TaskId) -> TaskId {
        self.pair.in_variant[task].expect("only matched tasks are compared")
    }

    fn is_settled(&self, task: TaskId) -> bool {
        self.found[task].as_ref().is_some_and(|loss| !loss.is_separate)
    }

    fn record(&mut self, task: TaskId, scenario: Scenario, survivor: Option<TaskId>) {
        let is_separate = survivor.is_some_and(|other| self.class[other] != self.class[task]);
        if self.found[task].as_ref().is_none_or(|known| known.is_separate && !is_separate) {
            let (level, trail) = (self.level, Vec::new());
            self.found[task] = Some(Loss { task, level, scenario, survivor, is_separate, trail });
        }
    }

    fn settle(&mut self, needs: &[Needs<'_>; 2], mut open: Vec<TaskId>) {
        let level = self.level;
        let variant = Circuit::new(&needs[1], level);
        let safe = open.extract_if(.., |task| variant.lost(self.partner(*task)) == NEVER);
        let (safe, certifier) = (safe.collect_vec(), self.options.certifier.as_ref());
        certifier.into_iter().for_each(|it| certify::never_lost(self, &needs[1], &safe, it));
        if open.is_empty() {
            return;
        }
        let mut circuits = Circuits { base: Circuit::new(&needs[0], level), variant };
        let asked = certifier.map(|it| (it, open.clone()));
        proof::discharge(self.pair, &mut circuits, &mut open);
        sweep::show(self, &circuits, &mut open);
        if !open.is_empty() {
            let simulated = open.clone();
            rows::decide(self, &circuits, &mut open);
            sweep::share_scenarios(self, &circuits.variant, &simulated);
        }
        if let Some((certifier, mut cleared)) = asked {
            let left: FxHashSet<_> = open.iter().chain(&self.undecided).copied().collect();
            cleared.retain(|&task| !self.is_settled(task) && !left.contains(&task));
            open.extend(certify::doubted(self, &mut circuits, cleared, certifier));
        }
        let affordable = MAX_SOLVER_STEPS / (needs[0].step_count() + needs[1].step_count());
        self.undecided.extend(open.split_off(affordable.min(open.len())));
        if !open.is_empty() {
            self.ask_about_each(needs, &circuits.base, open);
        }
    }

    fn ask_about_each(&mut self, needs: &[Needs<'_>; 2], base: &Circuit, open: Vec<TaskId>) {
        let bounds = sweep::Bounds::new(base);
        for task in open {
            let others = self.pair.matched().map(|(other, _)| other);
            let others = others.filter(|&other| bounds.may_follow(task, other)).collect_vec();
            Solver::ask(self, needs, &[task], &others);
        }
    }

    fn ask_about_all(&mut self, needs: &[Needs<'_>; 2], open: Vec<TaskId>) {
        let all = self.pair.matched().map(|(task, _)| task).collect_vec();
        for tasks in open.chunks(TASKS_PER_SOLVER) {
            Solver::ask(self, needs, tasks, &all);
        }
    }

    /// Replays each scenario once, for all the tasks that it is said to stop.
    fn finish(mut self, variant: &Needs<'_>) -> Losses {
        self.undecided.retain(|&task| self.found[task].as_ref().is_none_or(|l| l.is_separate));
        let mut losses = self.found.iter_mut().filter_map(Option::take).collect_vec();
        losses.sort_by(|a, b| a.scenario.cmp(&b.scenario));
        let mut confirmed = Vec::with_capacity(losses.len());
        let replay = (!losses.is_empty())
            .then(|| Replay::new(self.pair.variant, &variant.rank, &variant.carried))
            .flatten();
        for group in losses.chunk_by(|a, b| a.scenario == b.scenario) {
            let named = group.iter().flat_map(|loss| loss.survivor.into_iter().chain([loss.task]));
            let named = named.map(|task| self.partner(task)).collect_vec();
            let run = replay.as_ref().and_then(|replay| replay.run(&group[0].scenario, &named));
            for loss in group {
                let lost = self.partner(loss.task);
                let shown = run.as_ref().filter(|run| {
                    !run.completes(lost)
                        && loss.survivor.is_none_or(|other| run.completes(self.partner(other)))
                        && loss.scenario.iter().all(|fault| fault.level() <= loss.level)
                });
                match shown {
                    Some(run) => confirmed.push(Loss { trail: run.trail(lost), ..loss.clone() }),
                    None => self.undecided.push(loss.task),
                }
            }
        }
        confirmed.sort_by_key(|loss| loss.task);
        let paths = self.undecided.iter().sorted().dedup();
        let paths = paths.map(|&task| &*self.pair.base.tasks[task].element.path);
        let undecided = (!self.undecided.is_empty()).then(|| {
            let tasks = listed(paths);
            format!(
                "Whether the variant can lose {tasks} in a new way was neither proved nor shown."
            )
        });
        Losses { losses: confirmed, undecided: undecided.into_iter().collect() }
    }
}
