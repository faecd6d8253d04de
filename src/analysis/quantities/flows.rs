//! Finds the flows that meet their `Latency` in the base and can exceed it in the variant.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::latency::{Course, Measured, Timing, Trial};
use super::{Figure, Inquiry, Latency, Quantities};
use crate::analysis::behaviour::listed;
use crate::analysis::certify::Claim;
use crate::analysis::execution::{Paces, picos};
use crate::analysis::names::Names;
use crate::analysis::{Engine, Kind, Options, Pair, Timeline, codes};
use crate::design::{Design, Flow, FlowId, Stated, TaskId, Time};
use crate::diagnostic::Diagnostic;

pub struct Exceeded {
    /// The base's.
    pub first: TaskId,
    pub last: TaskId,
    /// The variant's.
    pub flow: FlowId,
    pub allowed: Stated<Time>,
    /// The base's flow, and its greatest latency.
    pub twin: Option<FlowId>,
    pub in_base: Option<Time>,
    /// What the execution takes.
    pub reached: Time,
    pub timeline: Timeline,
    /// The task that adds most.
    pub slowest: Option<(String, Time)>,
}

/// The latency of each flow of one design.
pub fn of_design(design: &Design, paces: &Paces, options: &Options) -> Vec<(String, Latency)> {
    let courses = design.flows.iter().map(|flow| course(design, flow)).collect_vec();
    let measured = design.flows.iter().zip(measure(design, paces, &courses, options));
    measured.map(|(flow, it)| (flow.element.path.clone(), with_bound(&it, flow.bound))).collect()
}

/// Along a shortest chain of streams. Absent if there is none.
pub fn latency_between(
    design: &Design,
    (first, last): (TaskId, TaskId),
    options: &Options,
) -> Option<Latency> {
    let courses = [Course::between(design, first, last)?];
    measure(design, &Paces::of_design(design), &courses, options).pop().map(|it| it.latency)
}

fn course(design: &Design, flow: &Flow) -> Course {
    let (from, to) = (flow.streams[0], flow.streams[flow.streams.len() - 1]);
    let last = design.streams[to].consumers.iter().copied().max().expect("a stream has a consumer");
    Course { first: design.streams[from].producer, streams: flow.streams.clone(), last }
}

/// The numbers come from bounds, which only the automatic engine works out.
fn with_bounds(options: &Options) -> Options {
    Options { engine: Engine::Auto, ..options.clone() }
}

fn measure(design: &Design, paces: &Paces, courses: &[Course], options: &Options) -> Vec<Measured> {
    let options = with_bounds(options);
    let timing =
        (!courses.is_empty()).then(|| Timing::new(design, paces, courses, &options)).flatten();
    courses
        .iter()
        .map(|it| timing.as_ref().map(|timing| timing.measure(it)).unwrap_or_default())
        .collect()
}

fn with_bound(measured: &Measured, bound: Option<Stated<Time>>) -> Latency {
    Latency { allowed: bound.map(|it| it.value), ..measured.latency.clone() }
}

fn is_within(measured: &Measured, bound: Stated<Time>) -> bool {
    measured.latency.greatest.is_some_and(|greatest| greatest <= bound.value)
}

/// The first and last matched tasks on a course of the variant, as tasks of the base.
fn base_ends(pair: &Pair, course: &Course) -> Option<(TaskId, TaskId)> {
    let bodies = course.bodies(pair.variant);
    let tasks = bodies.flat_map(|body| pair.variant.bodies[body].task_ids());
    let mut matched = tasks.filter_map(|task| pair.in_base[task]);
    let first = pair.in_base[course.first].or_else(|| matched.clone().next())?;
    Some((first, pair.in_base[course.last].or_else(|| matched.by_ref().last())?))
}

/// Ways to name a flow in both designs, from the closest to the loosest.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Same(String, TaskId, TaskId),
    Named(String, TaskId, TaskId),
    Path(String),
    Ends(TaskId, TaskId),
}

fn likenesses(flow: &Flow, (first, last): (TaskId, TaskId)) -> [Likeness; 4] {
    let path = flow.element.path.to_lowercase();
    let name = path.rsplit('.').next().unwrap_or_default().to_owned();
    [
        Likeness::Same(path.clone(), first, last),
        Likeness::Named(name, first, last),
        Likeness::Path(path),
        Likeness::Ends(first, last),
    ]
}

/// For each course of the variant, the base's courses that it stands for. Where the base has no
/// flow, but runs both ends in one thread, that run is added to its courses.
fn twins(pair: &Pair, old: &mut Vec<Course>, new: &[Course]) -> Vec<Vec<usize>> {
    let mut alike = FxHashMap::<Likeness, Vec<usize>>::default();
    for (place, (flow, course)) in pair.base.flows.iter().zip(&*old).enumerate() {
        for name in likenesses(flow, (course.first, course.last)) {
            alike.entry(name).or_default().push(place);
        }
    }
    let twins_of = |(flow, course): (&Flow, &Course)| {
        let (first, last) = base_ends(pair, course)?;
        likenesses(flow, (first, last)).iter().find_map(|name| alike.get(name)).cloned().or_else(
            || {
                (pair.base.tasks[first].body == pair.base.tasks[last].body && first <= last).then(
                    || {
                        old.push(Course { first, streams: Vec::new(), last });
                        vec![old.len() - 1]
                    },
                )
            },
        )
    };
    pair.variant.flows.iter().zip(new).map(twins_of).map(Option::unwrap_or_default).collect()
}

pub(super) fn compare(inquiry: &Inquiry, quantities: &mut Quantities) {
    let Inquiry { pair, paces, options, .. } = *inquiry;
    let Pair { base, variant, .. } = *pair;
    let [mut old, new] =
        [base, variant].map(|it| it.flows.iter().map(|flow| course(it, flow)).collect_vec());
    let twins = twins(pair, &mut old, &new);
    let (before, after) = rayon::join(
        || measure(base, &paces[0], &old, options),
        || measure(variant, &paces[1], &new, options),
    );
    let (options, names) = (&with_bounds(options), Names::new(pair));
    let mut trials =
        [Trial::new(base, &paces[0], options), Trial::new(variant, &paces[1], options)];
    let own_bound = |twin: usize| base.flows.raw.get(twin).and_then(|flow| flow.bound);
    let mut verdicts = FxHashMap::default();
    // Absent if it is neither proved nor shown.
    let mut base_meets = |twin: usize, bound: Stated<Time>| {
        *verdicts.entry((twin, bound.value)).or_insert_with(|| {
            match is_within(&before[twin], bound) {
                true => Some(true),
                false => {
                    trials[0].exceed(&old[twin], &before[twin], bound.value, None).map(|_| false)
                }
            }
        })
    };
    for (twin, flow) in base.flows.iter().enumerate() {
        if let Some(bound) = flow.bound.filter(|&bound| base_meets(twin, bound) == Some(false)) {
            let message =
                format!("`{}` can take longer than {} in the base", flow.element.path, bound.value);
            let warning = Diagnostic::warning(codes::BASE_OVER_BOUND, bound.span, message);
            quantities
                .warnings
                .push(warning.with_help("So the variant is not held to this `Latency`."));
        }
    }
    let (mut suspects, mut undecided, mut within) = (Vec::new(), Vec::new(), Vec::new());
    for (id, flow) in variant.flows.iter_enumerated() {
        let (twins, measured) = (&twins[id.index()], &after[id.index()]);
        let is_like = |&&twin: &&usize| before[twin].latency == measured.latency;
        let twin = twins.iter().find(is_like).or(twins.first()).copied();
        let bound = flow.bound.or_else(|| own_bound(twin?));
        let figure = twin.map(|twin| with_bound(&before[twin], own_bound(twin).or(bound)));
        quantities.figures.flows.push(Figure::new(
            &flow.element.path,
            figure,
            Some(with_bound(measured, bound)),
        ));
        let Some((bound, ends)) = bound.zip(base_ends(pair, &new[id.index()])) else { continue };
        *quantities.compared.entry(Kind::Latency).or_default() += 1;
        let is_unchanged = |twin: &usize| {
            inquiry.is_same
                && is_like(&twin)
                && own_bound(*twin).is_none_or(|it| it.value <= bound.value)
        };
        if twins.iter().any(is_unchanged) {
            continue;
        }
        if is_within(measured, bound) {
            within.push((&new[id.index()], picos(bound.value)));
            continue;
        }
        let in_base =
            twins.iter().map(|&it| base_meets(it, own_bound(it).unwrap_or(bound))).collect_vec();
        match () {
            () if in_base.contains(&Some(false)) => {}
            () if in_base.contains(&None) => undecided.push(&*flow.element.path),
            () => suspects.push((id, twin, bound, ends)),
        }
    }
    if let Some(certifier) = options.certifier.as_ref().filter(|_| !within.is_empty()) {
        let timing = Timing::new(variant, &paces[1], &new, options);
        let holds = |(course, bound)| timing.as_ref().is_some_and(|it| it.confirms(course, bound));
        certifier.record(Claim::LatencyBound, within.into_iter().map(holds));
    }
    for (flow, twin, allowed, (first, last)) in suspects {
        let (course, measured) = (&new[flow.index()], &after[flow.index()]);
        let Some(slow) = trials[1].exceed(course, measured, allowed.value, Some(&names)) else {
            undecided.push(&variant.flows[flow].element.path);
            continue;
        };
        quantities.latencies.push(Exceeded {
            first,
            last,
            flow,
            allowed,
            twin: twin.filter(|&it| it < base.flows.len()).map(FlowId::new),
            in_base: twin.and_then(|it| before[it].latency.greatest),
            reached: slow.latency,
            timeline: slow.timeline,
            slowest: measured.latency.steps.iter().max_by_key(|step| step.1).cloned(),
        });
    }
    if !undecided.is_empty() {
        quantities.undecided.push(format!(
            "The latency of {}: a safe bound is above its `Latency`, and no execution was found that is.",
            listed(undecided.into_iter())
        ));
    }
    let kept: FxHashSet<usize> = twins.into_iter().flatten().collect();
    let dropped =
        base.flows.iter().enumerate().filter(|(twin, _)| !kept.contains(twin)).collect_vec();
    for &(twin, flow) in &dropped {
        let figure = Some(with_bound(&before[twin], flow.bound));
        quantities.figures.flows.push(Figure::new(&flow.element.path, figure, None));
    }
    if !dropped.is_empty() {
        let names = listed(dropped.iter().map(|it| &*it.1.element.path));
        quantities
            .not_analysed
            .push(format!("The latency of flows that only the base has: {names}."));
    }
}
