//! Pairs the tasks of two designs: by `Id`, by identity, and last by path.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::grouping::{Entry, groups_by, settle_by_path_ends, sides};
use super::{Pair, codes};
use crate::design::{Design, TaskId};
use crate::diagnostic::Diagnostic;
use crate::prose::enumerate;

/// An error about a tie lists this many tasks of each design.
const MAX_LISTED: usize = 20;

/// The pair must not be compared if any of the new diagnostics is an error.
pub fn match_tasks<'a>(
    base: &'a Design,
    variant: &'a Design,
    diagnostics: &mut Vec<Diagnostic>,
) -> Pair<'a> {
    let designs = [base, variant];
    let paths = designs.map(|d| d.tasks.iter().map(|t| t.element.path.to_lowercase()).collect());
    let mut matcher = Matcher { pair: Pair::unmatched(base, variant), designs, paths: &paths };
    let path = |at: Entry| paths[at.side][at.index].as_str();
    let task = |at: Entry| &designs[at.side].tasks[at.index];
    let identity = |at: Entry| Some(task(at).identity.as_str()).filter(|name| !name.is_empty());
    let unqualified = |at: Entry| identity(at)?.rsplit("::").next();

    for group in matcher.groups(|at| task(at).id.as_ref().map(|(id, _)| id)) {
        if !matcher.pair_if_unique(&group) {
            diagnostics.extend(sides(&group).into_iter().filter_map(|s| matcher.duplicate_id(s)));
        }
    }
    for group in matcher.groups(|at| Some((&task(at).identity, path(at)))) {
        matcher.pair_if_unique(&group);
    }
    for group in matcher.groups(identity) {
        matcher.pair_by_path_ends(group);
    }
    for group in matcher.groups(unqualified) {
        matcher.pair_by_path_ends(group);
    }
    for group in matcher.groups(|at| Some(path(at))) {
        if matcher.pair_if_unique(&group) {
            diagnostics.push(matcher.matched_by_path(group[0], group[1]));
        }
    }
    let ties = matcher.groups(unqualified);
    let tied = ties.iter().filter_map(|group| matcher.ambiguity(group));
    let before = diagnostics.len();
    diagnostics.extend(tied);
    if diagnostics.len() == before && matcher.pair.matched().next().is_none() {
        diagnostics.push(nothing_matched(base, variant));
    }
    matcher.pair
}

/// Carries a matching of all tasks over to the designs of each combination of modes.
pub struct Matching<'a> {
    partners: FxHashMap<Key<'a>, Key<'a>>,
}

type Key<'a> = (&'a str, &'a str);

fn key(design: &Design, task: TaskId) -> Key<'_> {
    (&design.tasks[task].element.path, &design.tasks[task].identity)
}

impl<'a> Matching<'a> {
    pub fn new(all: &Pair<'a>) -> Self {
        let keys = |(base, variant)| (key(all.base, base), key(all.variant, variant));
        Self { partners: all.matched().map(keys).collect() }
    }

    pub fn apply<'d>(&self, base: &'d Design, variant: &'d Design) -> Pair<'d> {
        let active: FxHashMap<Key<'_>, TaskId> =
            variant.tasks.indices().map(|task| (key(variant, task), task)).collect();
        let mut pair = Pair::unmatched(base, variant);
        for task in base.tasks.indices() {
            if let Some(&partner) = self.partners.get(&key(base, task)).and_then(|k| active.get(k))
            {
                pair.join(task, partner);
            }
        }
        pair
    }
}

struct Matcher<'a, 'p> {
    pair: Pair<'a>,
    designs: [&'a Design; 2],
    /// In lower case.
    paths: &'p [Vec<String>; 2],
}

impl Matcher<'_, '_> {
    fn is_free(&self, entry: Entry) -> bool {
        [&self.pair.in_variant, &self.pair.in_base][entry.side][entry.index].is_none()
    }

    fn groups<K: Eq + std::hash::Hash>(&self, key: impl Fn(Entry) -> Option<K>) -> Vec<Vec<Entry>> {
        let all = |side: usize| (0..self.paths[side].len()).map(move |index| Entry { side, index });
        groups_by(all(0).chain(all(1)).filter(|&entry| self.is_free(entry)), key)
    }

    fn pair_in_order(&mut self, group: &[Entry]) {
        let [base, variant] = sides(group);
        for (base, variant) in base.iter().zip(variant) {
            self.pair.join(base.index.into(), variant.index.into());
        }
    }

    fn pair_if_unique(&mut self, group: &[Entry]) -> bool {
        let unique = sides(group).iter().all(|side| side.len() == 1);
        if unique {
            self.pair_in_order(group);
        }
        unique
    }

    fn pair_by_path_ends(&mut self, group: Vec<Entry>) {
        if self.pair_if_unique(&group) {
            return;
        }
        let paths = self.paths;
        settle_by_path_ends(group, |at| &paths[at.side][at.index], &mut |tied| {
            if !self.pair_if_unique(tied) {
                self.pair_calls(tied);
            }
            tied.retain(|&entry| self.is_free(entry));
        });
    }

    /// Pairs tied calls in call order, if it is plain which thread stands for which.
    fn pair_calls(&mut self, tied: &[Entry]) {
        let designs = self.designs;
        let caller = |at: Entry| {
            let design = designs[at.side];
            let thread = &design.threads[design.thread_of(at.index.into())];
            design.tasks[at.index].is_call.then_some(&thread.element.path)
        };
        let in_one_thread = |side: &&[Entry]| {
            side.iter().map(|&at| caller(at)).all_equal_value().is_ok_and(|t| t.is_some())
        };
        if sides(tied).iter().all(in_one_thread) {
            return self.pair_in_order(tied);
        }
        for calls in groups_by(tied.iter().copied(), |at| Some(caller(at)?.to_lowercase())) {
            if sides(&calls).iter().map(|side| side.len()).all_equal() {
                self.pair_in_order(&calls);
            }
        }
    }

    fn task(&self, entry: Entry) -> &crate::design::Task {
        &self.designs[entry.side].tasks[entry.index]
    }

    fn list(&self, entries: &[Entry]) -> String {
        let paths = entries.iter().map(|&entry| format!("`{}`", self.task(entry).element.path));
        enumerate(paths, MAX_LISTED)
    }

    fn duplicate_id(&self, holders: &[Entry]) -> Option<Diagnostic> {
        let &second = holders.get(1)?;
        let (id, annotation) = self.task(second).id.as_ref()?;
        let span = self.designs[second.side].annotations[*annotation].span;
        let message = format!("{} have the same `Chaotic::Id`, \"{id}\"", self.list(holders));
        let error = Diagnostic::error(codes::DUPLICATE_ID, span, message);
        Some(error.with_help("Give each task an `Id` of its own."))
    }

    fn matched_by_path(&self, base: Entry, variant: Entry) -> Diagnostic {
        let (base, variant) = (self.task(base), self.task(variant));
        let message = format!(
            "`{}` is matched by its path alone: it is `{}` in the base and `{}` in the variant",
            base.element.path, base.identity, variant.identity
        );
        Diagnostic::warning(codes::MATCHED_BY_PATH, variant.element.span, message)
            .with_related(base.element.span, "its partner in the base")
            .with_help("If they do the same work, give both one `Chaotic::Id`.")
    }

    fn ambiguity(&self, tied: &[Entry]) -> Option<Diagnostic> {
        let [base, variant] = sides(tied);
        let (example, other) = (self.task(*base.first()?), self.task(*variant.first()?));
        let message = format!(
            "cannot tell which `{}` is which: the base has {}, and the variant has {}",
            example.identity,
            self.list(base),
            self.list(variant)
        );
        let error = Diagnostic::error(codes::AMBIGUOUS_MATCH, other.element.span, message)
            .with_related(example.element.span, "one of them in the base");
        Some(error.with_help("Give each task and its partner the same `Chaotic::Id`."))
    }
}

fn nothing_matched(base: &Design, variant: &Design) -> Diagnostic {
    let (first, second) = (&base.root.path, &variant.root.path);
    let (message, help) = match [base, variant].into_iter().find(|d| d.tasks.is_empty()) {
        Some(empty) => (
            format!("`{}` has no task, so there is nothing to compare", empty.root.path),
            "Choose a root that holds threads or devices.",
        ),
        None => (
            format!("no task of `{first}` matches a task of `{second}`"),
            "Give tasks that do the same work the same `Chaotic::Id`.",
        ),
    };
    Diagnostic::error(codes::NOTHING_MATCHED, variant.root.span, message)
        .with_related(base.root.span, "the base")
        .with_help(help)
}
