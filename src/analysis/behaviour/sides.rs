//! Both designs in one comparison, with job k of a task partnered with job k of its partner.

use super::Inquiry;
use super::side::Side;
use crate::analysis::execution::{JobId, each};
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

    /// The base's jobs that have partners, with those past the span that can meet the compared ones.
    pub fn members(&self) -> Vec<JobId> {
        let setting = &self.inquiry.scope.setting;
        let looks_on =
            !setting.is_shortened && setting.cut_off.is_none() && setting.span < setting.horizon;
        let unrolled = |side: &Side, task: TaskId| {
            let body = side.design.tasks[task].body;
            match looks_on && !side.cut_short[body] {
                true => each(&side.graph().runs_of[body]).len(),
                false => side.compared[body],
            }
        };
        let of_task = |(task, partner): (TaskId, &Option<TaskId>)| {
            let count =
                partner.map_or(0, |it| unrolled(&self.base, task).min(unrolled(&self.variant, it)));
            (0..count).map(move |number| self.base.job(task, number))
        };
        self.inquiry.kept.iter_enumerated().flat_map(of_task).collect()
    }

    /// Whether no job that is left out can come before this member starts, in either design. Any
    /// other is compared only as the first of a pair, and can lie between two.
    pub fn is_finished(&self, member: JobId) -> bool {
        self.base.is_finished(member) && self.variant.is_finished(self.partner(member))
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
