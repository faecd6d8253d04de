//! Finds the parts of a design that an order or an age rests on.
//!
//! A chain of calls and awaited messages explains itself. Otherwise priorities, times and waits are
//! dropped from the design for as long as the guarantee still holds.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::freshness::{Channel, Extreme};
use super::premise::{self, Premise};
use super::setting::Setting;
use super::side::Side;
use super::survey::{self, Freshness};
use super::{BadBase, grounds};
use crate::analysis::Options;
use crate::analysis::execution::*;
use crate::design::{BodyId, Design, StreamId, StreamKind, TaskId};
use crate::diagnostic::Label;

/// The designs that are tried for one guarantee may add up to this many events.
const MAX_EFFORT: usize = 5_000_000;
/// What trying even the smallest design counts for.
const LEAST_EFFORT: usize = 2_000;

#[derive(Clone, Debug)]
pub struct Reasons {
    pub labels: Vec<Label>,
    pub is_minimal: bool,
}

/// A sentence, whether it is a guarantee, and its reasons.
type Explained = (String, Option<bool>, Reasons);

/// The states that a guarantee rules out, in the design or a weaker copy of it.
type Claim<'a> = dyn Fn(&Side) -> Vec<Goal> + 'a;

const NONE: Reasons = Reasons { labels: Vec::new(), is_minimal: true };

/// Explains the order of two jobs, and the age on each stream between their threads.
pub fn why(
    design: &Design,
    jobs: [(TaskId, usize); 2],
    options: &Options,
) -> Result<Vec<Explained>, BadBase> {
    let paces = Paces::of_design(design);
    let setting = match Setting::new(&[(design, &paces)], 1).and_then(|it| it.covering(design)) {
        Ok(setting) => setting,
        Err(sentence) => return Ok(vec![(sentence, None, NONE)]),
    };
    let ends = jobs.map(|(task, _)| design.tasks[task].body);
    let streams = design.streams.indices().filter(|&it| {
        design.streams[it].kind == StreamKind::Port
            && [writer(design, it), reader(design, it)] == ends
    });
    let streams = streams.collect_vec();
    let explain = |second: bool| {
        let how = setting.unrolling(second);
        let side = Side::new(design, &paces, &setting, how, options)?;
        let mut inquiry = Why { side, setting: &setting, how, ends };
        let mut all = vec![inquiry.order(jobs)];
        all.extend(streams.iter().map(|&stream| inquiry.age(stream)));
        Ok::<_, BadBase>(all)
    };
    let mut all = explain(false)?;
    if setting.needs_second_comparison {
        for (index, (claim, holds, reasons)) in explain(true).into_iter().flatten().enumerate() {
            if holds == Some(true) && claim != all[index].0 {
                all.push((
                    format!("With unstated execution times as zero: {claim}"),
                    holds,
                    reasons,
                ));
            }
        }
    }
    Ok(all)
}

struct Why<'a> {
    side: Side<'a>,
    setting: &'a Setting,
    how: Unrolling,
    ends: [BodyId; 2],
}

impl Why<'_> {
    fn order(&mut self, jobs: [(TaskId, usize); 2]) -> Explained {
        let side = &self.side;
        let is_plain = jobs.iter().all(|&(task, job)| side.job_count(task) == 1 && job == 0);
        let [first, second] = jobs.map(|(task, job)| match &side.design.tasks[task].element.path {
            path if is_plain => format!("`{path}`"),
            path => format!("job {} of `{path}`", job + 1),
        });
        if let Some(&(task, _)) = jobs.iter().find(|&&(task, job)| job >= side.job_count(task)) {
            let (path, count) = (&side.design.tasks[task].element.path, side.job_count(task));
            return (format!("The analysis ends with job {count} of `{path}`."), None, NONE);
        }
        let claim = |side: &Side| {
            let [first, second] = jobs.map(|(task, job)| side.job(task, job));
            vec![side.overtaking(first, second)]
        };
        let goals = claim(side);
        let (sentence, holds) = match self.side.oracle.decide(&goals)[0] {
            Outcome::Impossible => {
                (format!("{first} always ends before {second} starts."), Some(true))
            }
            Outcome::Possible(_) => {
                (format!("{second} can start before {first} ends."), Some(false))
            }
            Outcome::Unknown => (format!("{second} may start before {first} ends."), None),
        };
        let sentence = sentence.strip_prefix('j').map_or(sentence.clone(), |it| format!("J{it}"));
        (sentence, holds, if holds == Some(true) { self.reasons(&claim) } else { NONE })
    }

    fn age(&mut self, id: StreamId) -> Explained {
        let (stream, channel) = (&self.side.design.streams[id], Channel::Stream(id));
        let port = &stream.destination.name;
        let Some(input) = survey::inputs(&mut self.side, self.how, &[id]).pop() else {
            return (format!("No job that was analysed reads port `{port}`."), None, NONE);
        };
        let sentence = format!("At port `{port}`: {}.", input.describe_value());
        let extreme = match input.freshness() {
            Freshness::Varies => return (sentence, input.is_exact.then_some(false), NONE),
            _ if channel.is_delayed(&self.side) => {
                let span = stream.delivery_span.unwrap_or(stream.span());
                let labels = vec![Label::new(span, "the value is handed over at its deadline")];
                return (sentence, Some(true), Reasons { labels, ..NONE });
            }
            Freshness::Fresh => Extreme::Sure,
            Freshness::Delayed => Extreme::Possible,
        };
        let frames = Frames::new(self.side.design, self.side.paces, self.how.horizon);
        let runs = (0..self.side.compared[self.ends[1]])
            .filter_map(|read| Some((frames.awaited_in_order(id, self.ends[1], read)?, read)));
        let runs = runs.collect_vec();
        let claim = |side: &Side| {
            runs.iter().map(|&(written, read)| channel.goal(side, extreme, written, read)).collect()
        };
        let mut reasons = self.reasons(&claim);
        if !stream.remote && extreme == Extreme::Sure && !stream.is_blocking() {
            let text = "this stays on one processor, so it arrives as it is sent";
            reasons.labels.push(Label::new(stream.span(), text));
        }
        (sentence, Some(true), reasons)
    }

    fn reasons(&self, claim: &Claim) -> Reasons {
        let (side, goals) = (&self.side, claim(&self.side));
        let chains = goals.iter().map(|goal| chain(side, goal.pending[0], goal.done[0]));
        if let Some(chains) = chains.collect::<Option<Vec<_>>>() {
            return Reasons { labels: chains.concat().into_iter().unique().collect(), ..NONE };
        }
        let premises = premise::all(side.design, side.paces);
        let (mut spared, mut effort) = (Vec::new(), 0);
        let mut is_minimal = true;
        let (mut needed, mut groups) = (Vec::new(), vec![&premises[..]]);
        while let Some(group) = groups.pop().filter(|group| !group.is_empty()) {
            effort += side.graph().events.len().max(LEAST_EFFORT);
            if effort > MAX_EFFORT || side.oracle.options.must_stop() {
                is_minimal = false;
                needed.extend_from_slice(group);
                continue;
            }
            match self.holds_without(spared.iter().chain(group), claim) {
                Some(true) => spared.extend_from_slice(group),
                answer if group.len() == 1 => {
                    is_minimal &= answer.is_some();
                    needed.push(group[0]);
                }
                _ => groups.extend(group.chunks(group.len().div_ceil(2)).rev()),
            }
        }
        let mut labels = needed.iter().filter_map(|it| it.label(side.design)).collect_vec();
        labels.extend(self.setting_of(&needed));
        Reasons { labels: labels.into_iter().unique().collect(), is_minimal }
    }

    /// Absent if that is not decided.
    fn holds_without<'p>(
        &self,
        spared: impl Iterator<Item = &'p Premise>,
        claim: &Claim,
    ) -> Option<bool> {
        let mut design = self.side.design.clone();
        spared.for_each(|premise| premise.remove_from(&mut design));
        let (paces, options) = (Paces::of_design(&design), self.side.oracle.options);
        let mut side = Side::new(&design, &paces, self.setting, self.how, options).ok()?;
        if side.graph().runs_of != self.side.graph().runs_of {
            return Some(false);
        }
        let goals = claim(&side);
        let outcomes = side.oracle.decide(&goals);
        let any = |test: fn(&Outcome) -> bool| outcomes.iter().any(test);
        let is_broken = any(|it| matches!(it, Outcome::Possible(_)));
        (is_broken || !any(|it| matches!(it, Outcome::Unknown))).then_some(!is_broken)
    }

    /// What says when the threads in question run. It cannot be dropped without changing the jobs.
    fn setting_of(&self, needed: &[Premise]) -> Vec<Label> {
        let Side { design, paces, .. } = self.side;
        let named = needed.iter().flat_map(|premise| premise.bodies(design));
        let mut bodies = self.ends.into_iter().chain(named).unique().collect_vec();
        let mut seen: FxHashSet<BodyId> = bodies.iter().copied().collect();
        let (mut labels, mut next) = (Vec::new(), 0);
        while let Some(&body) = bodies.get(next) {
            next += 1;
            labels.extend(premise::releases(design, paces, body, self.side.graph().is_timed()));
            // What comes before the first of the two only matters if it has to be in time.
            if self.side.graph().is_timed() || body != self.ends[0] {
                for stream in paces.drivers(design, body) {
                    labels.push(premise::awaited(design, stream));
                    bodies.extend(Some(writer(design, stream)).filter(|&it| seen.insert(it)));
                }
            }
        }
        labels
    }
}

/// The calls and streams on a shortest path of rules that owes nothing to time.
fn chain(side: &Side, first: EventId, second: EventId) -> Option<Vec<Label>> {
    let (design, graph) = (side.design, side.graph());
    let (mut next, mut frontier) = (FxHashMap::default(), VecDeque::from([second]));
    let place = |event: EventId| side.oracle.order.position[event];
    while let Some(event) = frontier.pop_front().filter(|_| !next.contains_key(&first)) {
        for &cause in graph.after.of(event) {
            if !graph.is_marker(cause) && place(cause) >= place(first) && !next.contains_key(&cause)
            {
                next.insert(cause, event);
                frontier.push_back(cause);
            }
        }
    }
    if first != second && !next.contains_key(&first) {
        return None;
    }
    let path = std::iter::successors(Some(first), |event| next.get(event).copied()).collect_vec();
    let job = |event: EventId| graph.job_of(event).map(|job| graph.jobs[job]);
    let mut labels = Vec::new();
    for stretch in path.chunk_by(|&a, &b| job(a).zip(job(b)).is_some_and(|(a, b)| a.run == b.run)) {
        let [from, to] = [stretch[0], stretch[stretch.len() - 1]];
        let tasks = job(from).zip(job(to)).map(|(from, to)| (from.task, to.task));
        if let Some((earlier, later)) = tasks.filter(|tasks| tasks.0 != tasks.1) {
            let [earlier, later] = [earlier, later].map(|task| &design.tasks[task].element);
            labels.push(Label::new(later.span, format!("this is called after `{}`", earlier.path)));
        }
        let Some(&after) = next.get(&to) else { continue };
        match (grounds::stream_between(side, to, after), job(to).zip(job(after))) {
            (Some(stream), _) => labels.push(premise::awaited(design, stream)),
            (None, Some((job, _))) => {
                let thread = &design.threads[design.thread_of(job.task)].element;
                labels.push(Label::new(thread.span, "the runs of this thread follow each other"));
            }
            (None, None) => {}
        }
    }
    if first == second || labels.is_empty() {
        // The message is itself what releases the reader.
        let triggers = side.paces.bodies.iter().flat_map(|pace| &pace.triggers).copied();
        let mut arriving =
            triggers.filter(|&it| graph.messages[it].iter().any(|m| m.arrive == first));
        labels.extend(arriving.next().map(|stream| premise::awaited(design, stream)));
    }
    Some(labels)
}
