//! One design, unrolled and ready for questions.

use index_vec::IndexVec;

use super::setting::Setting;
use super::{Deadlock, deadlock};
use crate::analysis::Options;
use crate::analysis::execution::*;
use crate::design::{BodyId, Design, TaskId};

/// What it takes to unroll an event, bound it and run it for the first time.
const SETUP_WORK: usize = 2;

pub struct Side<'a> {
    pub design: &'a Design,
    pub paces: &'a Paces,
    pub oracle: Oracle<'a>,
    /// How many runs of each body are compared.
    pub compared: IndexVec<BodyId, usize>,
    horizon: Picos,
    pub cut_short: IndexVec<BodyId, bool>,
}

/// Why a design has no execution that completes.
pub enum Refusal {
    Deadlock(Deadlock),
    MissesDeadline(TaskId),
}

impl<'a> Side<'a> {
    pub fn new(
        design: &'a Design,
        paces: &'a Paces,
        setting: &Setting,
        how: Unrolling,
        options: &'a Options,
    ) -> Result<Self, Refusal> {
        Self::with(design, paces, setting, how, options, Oracle::new)
    }

    pub fn with(
        design: &'a Design,
        paces: &'a Paces,
        setting: &Setting,
        how: Unrolling,
        options: &'a Options,
        oracle: fn(JobGraph, &'a Options) -> Result<Oracle<'a>, Box<Infeasible>>,
    ) -> Result<Self, Refusal> {
        let Unrolled { graph, waits, cut_short } = unroll(design, paces, how);
        options.work.spend(SETUP_WORK * graph.events.len());
        if let Some(stuck) = stuck(&graph, &waits, options) {
            return Err(Refusal::Deadlock(deadlock::among(design, &graph, &stuck)));
        }
        let compared = (graph.runs_of.iter_enumerated())
            .map(|(body, runs)| {
                let frames = each(runs).map(|run| graph.runs[run].frame);
                // Job numbers agree between the designs only up to the first run that is left out.
                let span = if cut_short[body] { 1 } else { setting.span };
                let is_whole = |settled| setting.cut_off.is_none() || settled <= setting.horizon;
                frames.take_while(|frame| frame.start < span && is_whole(frame.settled)).count()
            })
            .collect();
        let mut oracle = oracle(graph, options).map_err(|failure| refusal(design, &failure))?;
        if setting.cut_off.is_some() {
            oracle.only_search();
        }
        Ok(Self { design, paces, oracle, compared, horizon: setting.horizon, cut_short })
    }

    pub fn graph(&self) -> &JobGraph {
        &self.oracle.graph
    }

    pub fn is_cut_short(&self) -> bool {
        self.cut_short.raw.contains(&true)
    }

    /// The runs of a body that are compared.
    pub fn runs(&self, body: BodyId) -> impl Iterator<Item = &Run> + Clone {
        (0..self.compared[body]).map(move |number| self.graph().run(body, number))
    }

    /// How many jobs of a task are compared.
    pub fn job_count(&self, task: TaskId) -> usize {
        self.compared[self.design.tasks[task].body]
    }

    /// Whether no job that is left out can meet this one.
    pub fn is_finished(&self, job: JobId) -> bool {
        let run = self.graph().jobs[job].run;
        let Run { body, frame, .. } = self.graph().runs[run];
        self.graph().number_of(run) < self.compared[body]
            || (!self.cut_short[body] && frame.settled <= self.horizon)
    }

    pub fn job(&self, task: TaskId, number: usize) -> JobId {
        let graph = self.graph();
        graph.job_in(graph.run(self.design.tasks[task].body, number), task)
    }

    pub fn jobs(&self, task: TaskId) -> impl Iterator<Item = JobId> + Clone + '_ {
        (0..self.job_count(task)).map(move |number| self.job(task, number))
    }

    /// The state in which `second` has started and `first` has not ended.
    pub fn overtaking(&self, first: JobId, second: JobId) -> Goal {
        let jobs = &self.graph().jobs;
        Goal::overtakes(jobs[second].start, jobs[first].end())
    }
}

fn refusal(design: &Design, Infeasible { graph, stuck }: &Infeasible) -> Refusal {
    let waits_for_lock = graph.events.indices().any(|take| {
        stuck[take]
            && graph.held_by(take).is_some()
            && graph.after.of(take).iter().all(|&cause| !stuck[cause])
    });
    if !graph.is_timed() || (waits_for_lock && graph.windows.is_empty()) {
        return Refusal::Deadlock(deadlock::among(design, graph, stuck));
    }
    let due = |job: &&Job| {
        let run = &graph.runs[job.run];
        (
            run.due.and_then(|due| graph.instant_time(due)).unwrap_or(run.frame.settled),
            usize::MAX - job.task.index(),
        )
    };
    let late = graph.jobs.iter().filter(|job| stuck[job.end()]).min_by_key(due);
    Refusal::MissesDeadline(late.map_or(TaskId::new(0), |job| job.task))
}
