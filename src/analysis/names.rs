//! Short names for sentences.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{Lane, Pair};
use crate::design::{Design, HardwareKind, TaskId, ThreadId};

/// Worked out only if there is something to say.
pub struct Names<'a> {
    pair: &'a Pair<'a>,
    base_tasks: OnceLock<TaskNames>,
    variant_tasks: OnceLock<TaskNames>,
    threads: OnceLock<ShortNames>,
}

impl<'a> Names<'a> {
    pub fn new(pair: &'a Pair<'a>) -> Self {
        Self {
            pair,
            base_tasks: OnceLock::new(),
            variant_tasks: OnceLock::new(),
            threads: OnceLock::new(),
        }
    }

    /// A task of the base.
    pub fn task(&self, task: TaskId) -> &'a str {
        short_task(&self.base_tasks, self.pair.base, task)
    }

    /// A task keeps the name that it has in the base.
    pub fn variant_task(&self, task: TaskId) -> &'a str {
        let own = || short_task(&self.variant_tasks, self.pair.variant, task);
        self.pair.in_base[task].map_or_else(own, |task| self.task(task))
    }

    /// A thread of the variant.
    pub fn thread(&self, thread: ThreadId) -> &'a str {
        let threads = &self.pair.variant.threads;
        let names =
            self.threads.get_or_init(|| ShortNames::new(threads.iter().map(|t| &*t.element.path)));
        &threads[thread].element.path[names.0[thread.index()]..]
    }

    /// The lane of the thread that runs a task of the variant.
    pub fn lane(&self, task: TaskId) -> Lane {
        self.lane_of(self.pair.variant.executor_of(task))
    }

    pub fn lane_of(&self, thread: ThreadId) -> Lane {
        let variant = self.pair.variant;
        let core = &variant.cores[variant.threads[thread].cores[0]];
        let is_device = variant.hardware[core.processor].kind == HardwareKind::Device;
        let place = if is_device { String::new() } else { core.element.path.clone() };
        Lane { name: self.thread(thread).to_owned(), place, is_bus: false }
    }
}

/// The short names, and where in its path each ends.
type TaskNames = (ShortNames, Vec<usize>);

fn short_task<'a>(names: &OnceLock<TaskNames>, design: &'a Design, task: TaskId) -> &'a str {
    let names = names.get_or_init(|| {
        let calls = ShortNames::new(design.tasks.iter().map(|task| &*task.element.path));
        // A thread's only call goes by the thread's name, unless its own tells it apart.
        let is_plain =
            |task: TaskId| design.tasks[task].element.path[calls.0[task.index()]..].contains('.');
        let paths: Vec<&str> = design
            .tasks
            .indices()
            .map(|task| {
                if is_plain(task) {
                    sole_path(design, task)
                } else {
                    &design.tasks[task].element.path
                }
            })
            .collect();
        (ShortNames::new(paths.iter().copied()), paths.iter().map(|path| path.len()).collect())
    });
    &design.tasks[task].element.path[names.0.0[task.index()]..names.1[task.index()]]
}

/// The path of a task's thread if it has no other task, else the task's own.
fn sole_path(design: &Design, task: TaskId) -> &str {
    let (thread, path) =
        (&design.threads[design.thread_of(task)], &design.tasks[task].element.path);
    if design.is_alone(task)
        && path.starts_with(&thread.element.path)
        && !thread.element.path.is_empty()
    {
        &thread.element.path
    } else {
        path
    }
}

/// Where each path's last segment starts, or its last two, or all of it: the first that is unique.
struct ShortNames(Vec<usize>);

impl ShortNames {
    fn new<'p>(paths: impl Iterator<Item = &'p str>) -> Self {
        let paths: Vec<&str> = paths.collect();
        let mut starts = vec![0; paths.len()];
        for segments in [2, 1] {
            let start = |path: &str| {
                path.rmatch_indices('.').nth(segments - 1).map_or(0, |(dot, _)| dot + 1)
            };
            let mut uses = FxHashMap::<&str, usize>::default();
            paths.iter().for_each(|path| *uses.entry(&path[start(path)..]).or_default() += 1);
            for (known, path) in starts.iter_mut().zip(&paths) {
                if uses[&path[start(path)..]] == 1 {
                    *known = start(path);
                }
            }
        }
        Self(starts)
    }
}

#[test]
fn names_are_as_short_as_stays_unique() {
    let paths = ["a.b.one", "a.b.two", "a.c.two", "x.c.two", "top"];
    let starts = ShortNames::new(paths.into_iter()).0;
    let names: Vec<&str> = paths.iter().zip(starts).map(|(path, start)| &path[start..]).collect();
    assert_eq!(names, ["one", "b.two", "a.c.two", "x.c.two", "top"]);
}

/// The name of a task's job in the run with this number, counted from zero.
pub fn numbered(name: &str, run: usize) -> String {
    match run {
        0 => name.to_owned(),
        _ => format!("{name}#{}", run + 1),
    }
}
