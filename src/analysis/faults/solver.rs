//! Asks the solver which tasks can be lost while others complete.
//!
//! Dispatch, completion, delivery and loss are relations over ticks. In one tick the bodies take
//! turns in order, so only a trigger cycle needs more than one. There a message from a later body
//! counts in the next tick, and so the cycle cannot start itself.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::needs::{Needs, Step, step_of};
use super::{Fault, Level, Scenario, Search};
use crate::analysis::Options;
use crate::analysis::sat::{Answer, Formula, Lit, Model, Relation};
use crate::design::{BodyId, StreamId, TaskId};

/// The executions of the base and of the variant.
pub struct Solver<'a> {
    base: Executions<'a>,
    variant: Executions<'a>,
}

struct GaveUp;

impl Solver<'_> {
    /// Decides `tasks` on the slices that they and `others`, their possible survivors, depend on.
    pub fn ask(
        search: &mut Search<'_>,
        needs: &[Needs<'_>; 2],
        tasks: &[TaskId],
        others: &[TaskId],
    ) {
        if search.options.must_stop() {
            return search.undecided.extend(tasks);
        }
        let named = || tasks.iter().chain(others).copied();
        let mut solver = Solver {
            base: Executions::new(&needs[0], search.level, named()),
            variant: Executions::new(&needs[1], search.level, named().map(|t| search.partner(t))),
        };
        for &task in tasks {
            if solver.decide(search, task, others.to_vec()).is_err() {
                search.undecided.push(task);
            }
        }
    }

    /// Each execution of the base rules out the survivors that it has, until the variant has one
    /// that the base cannot match, or none is left.
    fn decide(
        &mut self,
        search: &mut Search<'_>,
        task: TaskId,
        mut others: Vec<TaskId>,
    ) -> Result<(), GaveUp> {
        let (partner, options) = (search.partner(task), search.options);
        let Some(run) = self.variant.loses(partner, None, options)? else { return Ok(()) };
        let Some(mut answer) = self.base.loses(task, None, options)? else {
            search.record(task, self.variant.scenario(partner, &run), None);
            return Ok(());
        };
        loop {
            others.retain(|&other| !answer.holds(self.base.completes(other)));
            if search.found[task].is_some() {
                others.retain(|&other| search.class[other] == search.class[task]);
            }
            let partners = others.iter().map(|&other| search.partner(other)).collect_vec();
            let Some(run) = self.variant.loses(partner, Some(&partners), options)? else {
                return Ok(());
            };
            let survives =
                |&other: &TaskId| run.holds(self.variant.completes(search.partner(other)));
            let survivors = others.iter().copied().filter(survives).collect_vec();
            match self.base.loses(task, Some(&survivors), options)? {
                Some(matching) => answer = matching,
                None => {
                    let scenario = self.variant.scenario(partner, &run);
                    survivors.iter().for_each(|&b| search.record(task, scenario.clone(), Some(b)));
                    if search.is_settled(task) {
                        return Ok(());
                    }
                }
            }
        }
    }
}

/// The executions of a slice of one design, with any faults of one level.
struct Executions<'a> {
    needs: &'a Needs<'a>,
    level: Level,
    formula: Formula,
    /// Each says how things stand after the last tick that was encoded.
    dispatched: FxHashMap<BodyId, Lit>,
    completed: FxHashMap<Step, Lit>,
    delivered: FxHashMap<StreamId, Lit>,
    struck: FxHashMap<Fault, Lit>,
}

impl<'a> Executions<'a> {
    fn new(needs: &'a Needs<'a>, level: Level, tasks: impl Iterator<Item = TaskId>) -> Self {
        let mut slice = FxHashSet::default();
        let mut pending = tasks.map(|task| needs.design.tasks[task].body).collect_vec();
        while let Some(body) = pending.pop() {
            if slice.insert(body) {
                let inputs = needs.inputs[body].all.iter().chain(&needs.inputs[body].any);
                pending.extend(inputs.filter_map(|&stream| Some(needs.sender(stream)?.0)));
            }
        }
        let mut executions = Self {
            needs,
            level,
            formula: Formula::default(),
            dispatched: FxHashMap::default(),
            completed: FxHashMap::default(),
            delivered: FxHashMap::default(),
            struck: FxHashMap::default(),
        };
        for rank in slice.into_iter().map(|body| needs.rank[body]).sorted_unstable().dedup() {
            let group = &needs.groups[rank];
            executions.add_group(&needs.order[group.bodies.clone()], group.ticks);
        }
        executions
    }

    fn add_group(&mut self, bodies: &[BodyId], ticks: usize) {
        let needs = self.needs;
        let dispatch = Relation::new(&mut self.formula, bodies.iter().map(|_| 0..ticks));
        for tick in 0..ticks {
            for (atom, &body) in bodies.iter().enumerate() {
                let inputs = &needs.inputs[body];
                let mut awaited =
                    inputs.all.iter().map(|&stream| self.deliver(stream)).collect_vec();
                if !inputs.any.is_empty() {
                    let triggers = inputs.any.iter().map(|&s| self.deliver(s)).collect_vec();
                    awaited.push(self.formula.or(triggers));
                }
                let (ready, mut running) = (self.formula.and(awaited), dispatch.at(atom, tick));
                self.formula.implies(ready, running);
                self.formula.implies(running, ready);
                self.dispatched.insert(body, running);
                for step in needs.steps(body) {
                    let spared =
                        needs.faults(step, self.level).map(|f| !self.strike(f)).collect_vec();
                    running = self.formula.and(spared.into_iter().chain([running]));
                    self.completed.insert(step, running);
                }
            }
        }
    }

    fn strike(&mut self, fault: Fault) -> Lit {
        *self.struck.entry(fault).or_insert_with(|| self.formula.fresh())
    }

    fn deliver(&mut self, stream: StreamId) -> Lit {
        let sent = self.needs.sender(stream).map(|(_, step)| {
            self.completed.get(&step).copied().unwrap_or(self.formula.constant(false))
        });
        let kept = self.needs.drop_of(stream).map(|fault| !self.strike(fault));
        let delivered = self.formula.and(sent.into_iter().chain(kept));
        self.delivered.insert(stream, delivered);
        delivered
    }

    fn completes(&self, task: TaskId) -> Lit {
        self.completed[&step_of(task)]
    }

    /// An execution that loses a task, while one of `survivors` completes if they are given.
    fn loses(
        &mut self,
        task: TaskId,
        survivors: Option<&[TaskId]>,
        options: &Options,
    ) -> Result<Option<Model>, GaveUp> {
        let asked = self.formula.fresh();
        if let Some(survivors) = survivors {
            let any = survivors.iter().map(|&other| self.completes(other)).collect_vec();
            self.formula.clause(any.into_iter().chain([!asked]));
        }
        let answer = self.formula.solve(&[asked, !self.completes(task)], options);
        self.formula.clause([!asked]);
        match answer {
            Answer::Model(model) => Ok(Some(model)),
            Answer::Impossible => Ok(None),
            Answer::GaveUp => Err(GaveUp),
        }
    }

    /// Those faults of an execution that the loss of a task goes back to.
    fn scenario(&self, task: TaskId, run: &Model) -> Scenario {
        let needs = self.needs;
        let (mut faults, mut seen) = (Vec::new(), FxHashSet::default());
        let mut stopped = vec![needs.design.tasks[task].body];
        while let Some(body) = stopped.pop() {
            if !seen.insert(body) {
                continue;
            }
            if run.holds(self.dispatched[&body]) {
                let mut own = needs.steps(body).flat_map(|step| needs.faults(step, self.level));
                faults.extend(own.find(|fault| run.holds(self.struck[fault])));
                continue;
            }
            let inputs = &needs.inputs[body];
            let missing = inputs.all.iter().find(|stream| !run.holds(self.delivered[stream]));
            for &stream in missing.map_or(&inputs.any[..], std::slice::from_ref) {
                match needs.sender(stream).filter(|(_, step)| !run.holds(self.completed[step])) {
                    Some((sender, _)) => stopped.push(sender),
                    None => faults.push(Fault::Drop(stream)),
                }
            }
        }
        faults.into_iter().sorted_unstable().dedup().collect()
    }
}
