//! Annotates the variants of a project one after another, and checks each edited text.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::effect::{harms, is_as_good};
use super::{Bench, Edit, Effect, Plan, Solution, State, codes, edited, save};
use crate::analysis::{Comparison, Options, Proposal};
use crate::diagnostic::{Diagnostic, Severity};
use crate::instance::{Association, Instance, Property, Value};
use crate::project::{Checked, Project, Roots};
use crate::source::{FileId, SourceFile};

/// Annotating a root can change another pair, which is then looked at again, this often at most.
const MAX_PASSES: usize = 4;

/// What [`repair`] has done to the project's texts. Nothing is on disk yet.
#[derive(Debug, Default)]
pub struct Repair {
    /// Whether findings may be left that annotations would remove.
    pub is_out_of_time: bool,
    /// The comparisons of the texts as they were.
    pub before: Vec<Comparison>,
    /// The check of the edited texts.
    pub after: Checked,
    /// One for each comparison.
    pub pairs: Vec<Repaired>,
    pub changes: BTreeMap<FileId, Change>,
}

#[derive(Debug, Default)]
pub struct Repaired {
    pub added: Vec<Proposal>,
    /// Whether the solver has shown that no smaller set of the candidates does as well.
    pub is_minimum: bool,
    pub effect: Effect,
}

#[derive(Debug)]
pub struct Change {
    pub old: Arc<str>,
    /// Each list applies to the text that the ones before it leave.
    pub steps: Vec<Vec<Edit>>,
}

/// Has `choose` pick a plan for each pair with findings, and edits the project to match.
///
/// If the input has an error, nothing is edited and `after` holds it. After any other error the
/// project's texts must not be saved.
pub fn repair(
    project: &mut Project,
    roots: &Roots,
    options: &Options,
    choose: &mut dyn FnMut(&Project, &Bench, State) -> Solution,
) -> Result<Repair, Box<Diagnostic>> {
    let after = project.check(roots, options);
    let pairs = after.comparisons.iter().map(|_| Repaired::default()).collect();
    let repair = Repair { before: after.comparisons.clone(), after, pairs, ..Repair::default() };
    if repair.after.diagnostics.iter().any(Diagnostic::is_error) {
        return Ok(repair);
    }
    let order = parents_first(project, &repair.after);
    let mut session = Session { project, roots, options, repair, annotated: Vec::new() };
    let mut settled: Vec<Option<Comparison>> = vec![None; order.len()];
    for pair in order.iter().copied().cycle().take(order.len() * MAX_PASSES) {
        let now = &session.repair.after.comparisons[pair];
        if !now.findings.is_empty() && settled[pair].as_ref().is_none_or(|it| !is_as_good(it, now))
        {
            settled[pair] = Some(session.annotate(pair, choose)?);
        }
    }
    let Session { project, mut repair, annotated, .. } = session;
    repair.is_out_of_time = options.must_stop();
    for ((pair, before), after) in
        repair.pairs.iter_mut().zip(&repair.before).zip(&repair.after.comparisons)
    {
        pair.effect = Effect::between(before, after);
    }
    for pair in annotated.into_iter().unique() {
        let bench = Bench::new(project.sources(), &repair.after.designs[pair], options);
        let message = format!(
            "the implementation here builds on `{}`, and so gets its new annotations too",
            repair.before[pair].variant
        );
        let note = |span| Diagnostic::new(Severity::Note, codes::INHERITED, span, &message);
        repair.after.diagnostics.extend(bench.heirs(project).into_iter().map(note));
    }
    Ok(repair)
}

/// A variant that extends another should not repeat what it comes to inherit.
fn parents_first(project: &Project, checked: &Checked) -> Vec<usize> {
    let names = project.names();
    let depth = |&pair: &usize| {
        let root = &checked.designs[pair].variant.instance.components[Instance::ROOT];
        root.classifier.as_ref().map(|it| names.layout(it.id).lineage.len())
    };
    (0..checked.designs.len()).sorted_by_key(depth).collect()
}

struct Session<'a> {
    project: &'a mut Project,
    roots: &'a Roots,
    options: &'a Options,
    repair: Repair,
    /// The pairs whose roots were annotated.
    annotated: Vec<usize>,
}

impl Session<'_> {
    /// Yields the comparison that the chosen plan leads to.
    fn annotate(
        &mut self,
        pair: usize,
        choose: &mut dyn FnMut(&Project, &Bench, State) -> Solution,
    ) -> Result<Comparison, Box<Diagnostic>> {
        let compared = self.repair.after.designs[pair].clone();
        let bench = Bench::new(self.project.sources(), &compared, self.options);
        // A trial names nameless connections, and so has remedies that the check had not.
        let Some(start) = bench.state(Plan::new()) else {
            return Ok(self.repair.after.comparisons[pair].clone());
        };
        let bench = bench.allowing_for(&start.comparison);
        let Solution { state, is_minimum } = choose(self.project, &bench, start);
        if state.plan.is_empty() {
            return Ok(state.comparison);
        }
        let plain = bench.edits(self.project, &state.plan);
        if let Err(error) = self.apply(pair, plain, &state.comparison) {
            // Another variant may extend this one, and not bear the annotations.
            let hidden = bench.edits_hidden_from(self.project, &state.plan, &|_| true);
            match self.apply(pair, hidden, &state.comparison) {
                Err(_) if self.options.must_stop() => return Ok(state.comparison),
                result => result.map_err(|_| error)?,
            }
        }
        let repaired = &mut self.repair.pairs[pair];
        repaired.is_minimum = is_minimum && repaired.added.is_empty();
        repaired.added.extend(bench.proposals(&state.plan));
        self.annotated.push(pair);
        Ok(state.comparison)
    }

    /// Edits the project, or leaves it as it was if the check of the new text is not as expected.
    fn apply(
        &mut self,
        pair: usize,
        edits: Vec<Edit>,
        expected: &Comparison,
    ) -> Result<(), Box<Diagnostic>> {
        let old = self.project.sources().clone();
        let files =
            edits.chunk_by(|a, b| a.span.file == b.span.file).map(|it| (it[0].span.file, it));
        let files = files.collect_vec();
        let mut touched = Vec::new();
        for &(file, edits) in &files {
            let text: Arc<str> = edited(&old.file(file).text, edits).into();
            for copy in save::copies(&old, file) {
                self.project.replace(copy, SourceFile::new(&old.file(copy).path, text.clone()));
                touched.push(copy);
            }
        }
        let checked = self.project.check(self.roots, self.options);
        if let Some(fault) = self.fault(pair, &checked, expected) {
            for id in touched {
                self.project
                    .replace(id, SourceFile::new(&old.file(id).path, old.file(id).text.clone()));
            }
            let root = self.repair.after.designs[pair].variant.instance.span(Instance::ROOT);
            let message =
                format!("the annotations for `{}` are not written: {fault}", expected.variant);
            return Err(Diagnostic::error(codes::UNSAFE_EDIT, root, message).into());
        }
        self.repair.after = checked;
        for (file, edits) in files {
            let new = || Change { old: old.file(file).text.clone(), steps: Vec::new() };
            self.repair.changes.entry(file).or_insert_with(new).steps.push(edits.to_vec());
        }
        Ok(())
    }

    fn fault(&self, pair: usize, new: &Checked, expected: &Comparison) -> Option<String> {
        let old = &self.repair.after;
        if let Some(error) = new.diagnostics.iter().find(|it| it.is_error()) {
            return Some(format!("they cause an error: {}", error.message));
        }
        let names = |it: &Checked| it.comparisons.iter().map(|it| it.variant.clone()).collect_vec();
        if names(old) != names(new) {
            return Some("they change which designs are compared".to_owned());
        }
        let others = old.comparisons.iter().zip(&new.comparisons);
        if !means_the_same(&old.designs[pair].base.instance, &new.designs[pair].base.instance) {
            Some("the base would see them too".to_owned())
        } else if !is_as_good(expected, &new.comparisons[pair]) {
            Some("the edited text has findings that the trials had not".to_owned())
        } else {
            let mut harmed = others.filter(|(old, new)| harms(old, new));
            harmed.next().map(|it| format!("they would harm `{}`", it.0.variant))
        }
    }
}

/// Edits only name connections and roots and write associations, so the same elements with the
/// same values are the same design.
fn means_the_same(old: &Instance, new: &Instance) -> bool {
    let sizes = |it: &Instance| [it.components.len(), it.features.len(), it.connections.len()];
    let is_same = |(a, b): (&Association, &Association)| {
        (a.holder, a.property, a.origin, &a.in_modes)
            == (b.holder, b.property, b.origin, &b.in_modes)
            && match (&a.value, &b.value) {
                (Value::Classifier(a, _), Value::Classifier(b, _)) => {
                    a.to_string() == b.to_string()
                }
                (a, b) => a == b,
            }
    };
    // `Base` is no part of a design, and moves when a root is split.
    let [old_values, new_values] = [old, new].map(|it| {
        it.associations().iter().filter(|it| it.property != Property::Base).collect_vec()
    });
    sizes(old) == sizes(new)
        && old_values.len() == new_values.len()
        && old_values.into_iter().zip(new_values).all(is_same)
}
