//! Asks the product, and keeps what a reference can be compared with.

use std::collections::BTreeSet;

use aadl_equiv::analysis::{Engine, Options};
use aadl_equiv::project::{Checked, Project, Roots};
use aadl_equiv::source::SourceFile;

use super::model::Task;

/// A kind, by its name in reports, and its tasks.
pub type Finding = (&'static str, Vec<Task>);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    /// The codes of the errors for which the pair is refused.
    pub errors: BTreeSet<&'static str>,
    pub findings: BTreeSet<Finding>,
    pub waived: BTreeSet<Finding>,
    /// The overruns that a reference could neither find nor rule out.
    pub open: BTreeSet<Finding>,
    pub is_undecided: bool,
}

impl Answer {
    pub fn is_equivalent(&self) -> bool {
        self.errors.is_empty() && self.findings.is_empty() && !self.is_undecided
    }
}

/// Compares the packages `Base` and `Variant` of the text.
pub fn check(text: &str, engine: Engine) -> Checked {
    let project = Project::new(vec![SourceFile::new("pair.aadl", text)]);
    let options = Options { engine, ..Options::default() };
    project.check(&Roots::pair("Base::Top.impl", "Variant::Top.impl"), &options)
}

pub fn answer(text: &str, engine: Engine) -> Answer {
    let checked = check(text, engine);
    let errors = checked.diagnostics.iter().filter(|it| it.is_error()).map(|it| it.code.name);
    let mut answer = Answer { errors: errors.collect(), ..Answer::default() };
    for comparison in checked.comparisons {
        answer
            .findings
            .extend(comparison.findings.iter().map(|it| finding(it.kind.name(), &it.tasks)));
        answer.waived.extend(comparison.waived.iter().map(|it| finding(it.kind.name(), &it.tasks)));
        answer.is_undecided |= !comparison.undecided.is_empty();
    }
    answer
}

fn finding(kind: &'static str, paths: &[String]) -> Finding {
    let task = |path: &String| path.rsplit(['t', 'T']).next().unwrap().parse().expect(path);
    let mut tasks: Vec<Task> = paths.iter().map(task).collect();
    if matches!(kind, "race" | "deadlock" | "common-cause") {
        tasks.sort();
    }
    (kind, tasks)
}

impl std::fmt::Display for Answer {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let errors = self.errors.iter().map(|code| code.to_string());
        let findings = self.findings.iter().map(|(kind, tasks)| format!("{kind} {tasks:?}"));
        let waived = self.waived.iter().map(|(kind, tasks)| format!("waived {kind} {tasks:?}"));
        let undecided = self.is_undecided.then(|| "undecided".to_owned());
        let all: Vec<_> = errors.chain(findings).chain(waived).chain(undecided).collect();
        write!(out, "{{{}}}", all.join(", "))
    }
}
