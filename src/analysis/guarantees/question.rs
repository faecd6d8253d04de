//! Asks why a design has a guarantee.

use std::str::FromStr;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::refusal;
use crate::analysis::behaviour::{self, Reasons};
use crate::analysis::faults::{self, Level};
use crate::analysis::{Options, codes, quantities};
use crate::design::{Design, TaskId};
use crate::diagnostic::{Diagnostic, Label};
use crate::prose::enumerate;

/// `a` asks why a task cannot be lost. `a,b` asks about the order of two tasks and the streams
/// from one to the other, and `a#2,b#3` about two of their jobs.
#[derive(Clone, Debug)]
pub struct Question(Subject, Option<Subject>);

#[derive(Clone, Debug)]
struct Subject {
    /// A task's path, or its last segments.
    name: String,
    /// Counted from zero.
    job: usize,
}

#[derive(Clone, Debug)]
pub struct Answer {
    /// The guarantee, or what can happen instead.
    pub claim: String,
    /// Absent if that was not decided.
    pub holds: Option<bool>,
    /// The parts of the model that it rests on.
    pub reasons: Vec<Label>,
    /// False if the search for reasons that can be spared was cut short.
    pub is_minimal: bool,
}

impl FromStr for Question {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let subject = |text: &str| {
            let (name, job) = text.trim().split_once('#').unwrap_or((text.trim(), "1"));
            let job = job.parse::<usize>().ok()?.checked_sub(1)?;
            (!name.is_empty()).then(|| Subject { name: name.to_lowercase(), job })
        };
        match text.split(',').map(subject).collect_vec().as_slice() {
            [Some(only)] => Ok(Self(only.clone(), None)),
            [Some(first), Some(second)] => Ok(Self(first.clone(), Some(second.clone()))),
            _ => Err("expected one task or two, such as `act`, `sense,act` or `sense#2,act#1`"),
        }
    }
}

impl Question {
    pub(super) fn answer(
        &self,
        design: &Design,
        options: &Options,
    ) -> Result<Vec<Answer>, Box<Diagnostic>> {
        let first = self.0.find(design)?;
        let Some(second) = &self.1 else { return Ok(vec![survival(design, first)]) };
        let jobs = [(first, self.0.job), (second.find(design)?, second.job)];
        let answers =
            behaviour::why(design, jobs, options).map_err(|reason| refusal(design, &reason))?;
        let answer = |(claim, holds, Reasons { labels, is_minimal })| Answer {
            claim,
            holds,
            reasons: labels,
            is_minimal,
        };
        let time = time_between(design, (first, jobs[1].0), options);
        Ok(answers.into_iter().map(answer).chain(time).collect())
    }
}

impl Subject {
    fn find(&self, design: &Design) -> Result<TaskId, Box<Diagnostic>> {
        let (name, ending) = (&self.name, format!(".{}", self.name));
        let path = |task: TaskId| &design.tasks[task].element.path;
        let those = |test: &dyn Fn(&str) -> bool| {
            design.tasks.indices().filter(|&task| test(&path(task).to_lowercase())).collect_vec()
        };
        let mut found = those(&|path| path == name);
        if found.is_empty() {
            found = those(&|path| path.ends_with(&ending));
        }
        let message = match found[..] {
            [only] => return Ok(only),
            [] => format!("no task is called `{name}`"),
            _ => format!("several tasks are called `{name}`"),
        };
        if found.is_empty() {
            found = those(&|_| true);
            let likeness = |&task: &TaskId| {
                let path = path(task).to_lowercase();
                let last = path.rsplit('.').next().unwrap_or(&path);
                (!path.contains(name), strsim::levenshtein(name, last))
            };
            found.sort_by_cached_key(likeness);
        }
        let names = enumerate(found.into_iter().map(|task| format!("`{}`", path(task))), 5);
        let error = Diagnostic::error(codes::UNKNOWN_SUBJECT, None, message);
        Err(error.with_help(format!("Name one by its path. There are {names}.")).into())
    }
}

/// Absent if no stream leads from one to the other, or nothing bounds the time.
fn time_between(design: &Design, tasks: (TaskId, TaskId), options: &Options) -> Option<Answer> {
    let latency = quantities::latency_between(design, tasks, options)?;
    let [first, last] = [tasks.0, tasks.1].map(|task| &design.tasks[task].element.path);
    let claim = format!(
        "From the release of `{first}` until `{last}` has ended with its value, {} to {} pass.",
        latency.least, latency.greatest?
    );
    let spans: FxHashMap<_, _> =
        design.tasks.iter().map(|task| (&task.element.path, task.element.span)).collect();
    let steps = latency.steps.iter();
    let reasons =
        steps.map(|(task, time)| Label::new(spans[task], format!("`{task}` adds up to {time}")));
    Some(Answer { claim, holds: Some(true), reasons: reasons.collect(), is_minimal: true })
}

fn survival(design: &Design, task: TaskId) -> Answer {
    let path = &design.tasks[task].element.path;
    let (claim, holds, reasons) = match faults::protection(design, task) {
        Err(reason) => (format!("`{path}` may be lost: {reason}."), None, Vec::new()),
        Ok(None) => (format!("A lost message can stop `{path}`."), Some(false), Vec::new()),
        Ok(Some((Level::Messages, reasons))) => {
            let claim = format!("No lost message stops `{path}`, but a faulty processor can.");
            (claim, Some(true), reasons)
        }
        Ok(Some((_, reasons))) => (format!("No fault stops `{path}`."), Some(true), reasons),
    };
    Answer { claim, holds, reasons, is_minimal: true }
}
