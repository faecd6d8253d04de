//! Both designs in one comparison, with job k of a task partnered with job k of its partner.

use super::Inquiry;
use super::side::Side;
use crate::analysis::execution::JobId;
use crate::design::TaskId;
use crate::prose::listed;

pub struct Sides<'a> {
    pub inquiry: &'a Inquiry<'a>,
    pub base: Side<'a>,
    pub variant: Side<'a>,
    /// Whether unstated execution times are taken as zero.
    pub second: bool,
}

impl Sides<'_> {
    /// How many jobs of a task of the base have partners; none unless it keeps its rate.
    pub fn job_count(&self, task: TaskId) -> usize {
        self.inquiry.kept[task]
            .map_or(0, |partner| self.base.job_count(task).min(self.variant.job_count(partner)))
    }

    /// The base's jobs that have partners.
    pub fn members(&self) -> Vec<JobId> {
        self.inquiry
            .kept
            .indices()
            .flat_map(|task| self.base.jobs(task).take(self.job_count(task)))
            .collect()
    }

    pub fn partner(&self, member: JobId) -> JobId {
        let job = self.base.graph().jobs[member];
        let task =
            self.inquiry.kept[job.task].expect("only tasks that keep their rates have members");
        self.variant.job(task, self.base.graph().number_of(job.run))
    }

    /// Says so if runs that may matter to the compared tasks were not unrolled.
    pub fn cut_short(&self) -> Option<String> {
        let pair = self.inquiry.pair;
        let kept = || pair.matched().filter(|&(task, _)| self.inquiry.kept[task].is_some());
        let affected = |side: &Side, task: TaskId| {
            // Otherwise a run that is left out can change nothing for those that do not wait for it.
            let competes = |side: &Side| side.graph().is_timed() || !side.graph().locks.is_empty();
            side.cut_short[side.design.tasks[task].body] || (competes(side) && side.is_cut_short())
        };
        if !self.base.is_cut_short() && !self.variant.is_cut_short() {
            return None;
        }
        kept().find(|&(task, partner)| {
            affected(&self.base, task) || affected(&self.variant, partner)
        })?;
        let threads = [&self.base, &self.variant].into_iter().flat_map(|side| {
            let bodies = side.design.bodies.iter().zip(&side.cut_short).filter(|&(_, &cut)| cut);
            bodies.map(|(body, _)| &*side.design.threads[body.thread].element.path)
        });
        Some(format!(
            "Order and age past the first runs of {}, which trigger each other or run very often in one frame. `Dispatch_Trigger` can name the ports that really dispatch them.",
            listed(threads)
        ))
    }
}
