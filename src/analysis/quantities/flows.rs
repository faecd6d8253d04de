//! Finds the flows that meet their `Latency` in the base and can exceed it in the variant.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::latency::{Course, Measured, Suspect, Timing, exceed};
use super::{Figure, Inquiry, Latency, Quantities};
use crate::analysis::behaviour::clusters::Clusters;
use crate::analysis::behaviour::setting::roaming;
use crate::analysis::certify::Claim;
use crate::analysis::execution::{Paces, picos};
use crate::analysis::names::Names;
use crate::analysis::{Engine, Kind, Options, Pair, Timeline, codes};
use crate::design::{BodyId, Design, Flow, FlowId, Stated, TaskId, Time};
use crate::diagnostic::Diagnostic;
use crate::prose::listed;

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
    /// A slow execution of the twin, if the options ask for it.
    pub timeline_in_base: Option<Timeline>,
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
    let adrift = near_roaming(design, paces);
    let of_course = |course: &Course| {
        let timing =
            timing.as_ref().filter(|_| !course.bodies(design).any(|it| adrift.contains(&it)));
        let unknown = || Measured {
            latency: Latency { drains: true, ..Latency::default() },
            ..Measured::default()
        };
        timing.map_or_else(unknown, |timing| timing.measure(course))
    };
    courses.iter().map(of_course).collect()
}

/// The bodies whose times can depend on a thread that has no one clock.
fn near_roaming(design: &Design, paces: &Paces) -> FxHashSet<BodyId> {
    let roams = |task: &TaskId| design.roams(&design.threads[design.executor_of(*task)]);
    let roaming = design.tasks.indices().filter(roams).collect_vec();
    if roaming.is_empty() {
        return FxHashSet::default();
    }
    let clusters = Clusters::of_design((design, paces));
    let theirs: FxHashSet<_> =
        roaming.iter().map(|&it| clusters.of(0, design.tasks[it].body)).collect();
    design.bodies.indices().filter(|&body| theirs.contains(&clusters.of(0, body))).collect()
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

/// The courses of both designs, with their bounds.
struct Flows<'a> {
    inquiry: &'a Inquiry<'a>,
    /// The base's flows come first, and then the runs that stand for some.
    old: Vec<Course>,
    new: Vec<Course>,
    before: Vec<Measured>,
    after: Vec<Measured>,
    twins: Vec<Vec<usize>>,
}

/// A flow of the variant that has a bound and matched ends.
struct Question {
    flow: FlowId,
    allowed: Stated<Time>,
    ends: (TaskId, TaskId),
}

pub(super) fn compare(inquiry: &Inquiry, quantities: &mut Quantities) {
    let Inquiry { pair, paces, options, .. } = *inquiry;
    let [mut old, new] = [pair.base, pair.variant]
        .map(|it| it.flows.iter().map(|flow| course(it, flow)).collect_vec());
    let twins = twins(pair, &mut old, &new);
    let (before, after) = rayon::join(
        || measure(pair.base, &paces[0], &old, options),
        || measure(pair.variant, &paces[1], &new, options),
    );
    let inquiry = &Inquiry { options: &with_bounds(options), ..*inquiry };
    let flows = Flows { inquiry, old, new, before, after, twins };
    flows.note_figures(quantities);
    let reason =
        roaming(pair.variant).or_else(|| roaming(pair.base)).filter(|_| !flows.new.is_empty());
    quantities
        .not_analysed
        .extend(reason.map(|it| format!("Bounds on latency around one thread, since {it}")));
    let open = flows.open_questions(quantities);
    let (open, mut undecided) = flows.met_by_base(open, quantities);
    undecided.extend(flows.show(open, quantities));
    if !undecided.is_empty() {
        quantities.undecided.push(format!(
            "The latency of {}: no safe bound is within its `Latency`, and no execution was found that exceeds it.",
            listed(undecided.iter().map(|&it| &*pair.variant.flows[it].element.path))
        ));
    }
}

impl Flows<'_> {
    fn own_bound(&self, twin: usize) -> Option<Stated<Time>> {
        self.inquiry.pair.base.flows.raw.get(twin)?.bound
    }

    fn is_like(&self, twin: usize, flow: FlowId) -> bool {
        self.before[twin].latency == self.after[flow.index()].latency
    }

    /// The one of a flow's twins that is shown beside it.
    fn twin(&self, flow: FlowId) -> Option<usize> {
        let twins = &self.twins[flow.index()];
        twins.iter().find(|&&twin| self.is_like(twin, flow)).or(twins.first()).copied()
    }

    fn bound(&self, flow: FlowId) -> Option<Stated<Time>> {
        self.inquiry.pair.variant.flows[flow].bound.or_else(|| self.own_bound(self.twin(flow)?))
    }

    fn note_figures(&self, quantities: &mut Quantities) {
        let (Pair { base, variant, .. }, figures) =
            (self.inquiry.pair, &mut quantities.figures.flows);
        for (id, flow) in variant.flows.iter_enumerated() {
            let bound = self.bound(id);
            let old =
                self.twin(id).map(|it| with_bound(&self.before[it], self.own_bound(it).or(bound)));
            let new = with_bound(&self.after[id.index()], bound);
            figures.push(Figure::new(&flow.element.path, old, Some(new)));
        }
        let kept: FxHashSet<usize> = self.twins.iter().flatten().copied().collect();
        let dropped = base.flows.iter().enumerate().filter(|(twin, _)| !kept.contains(twin));
        for (twin, flow) in dropped.clone() {
            let old = with_bound(&self.before[twin], flow.bound);
            figures.push(Figure::new(&flow.element.path, Some(old), None));
        }
        let names = listed(dropped.map(|it| &*it.1.element.path));
        if !names.is_empty() {
            quantities
                .not_analysed
                .push(format!("The latency of flows that only the base has: {names}."));
        }
    }

    /// The flows that have changed, and whose bounds do not prove them fast enough.
    fn open_questions(&self, quantities: &mut Quantities) -> Vec<Question> {
        let Inquiry { pair, paces, options, is_same } = *self.inquiry;
        let question = |flow: FlowId| {
            Some(Question {
                flow,
                allowed: self.bound(flow)?,
                ends: base_ends(pair, &self.new[flow.index()])?,
            })
        };
        let mut questions = pair.variant.flows.indices().filter_map(question).collect_vec();
        quantities.compared.insert(Kind::Latency, questions.len());
        questions.retain(|&Question { flow, allowed, .. }| {
            let is_unchanged = |&twin: &usize| {
                self.is_like(twin, flow)
                    && self.own_bound(twin).is_none_or(|it| it.value <= allowed.value)
            };
            !is_same || !self.twins[flow.index()].iter().any(is_unchanged)
        });
        let (within, open): (Vec<_>, _) = questions
            .into_iter()
            .partition(|it| is_within(&self.after[it.flow.index()], it.allowed));
        if let Some(certifier) = options.certifier.as_ref().filter(|_| !within.is_empty()) {
            let timing = Timing::new(pair.variant, &paces[1], &self.new, options);
            let holds = |it: &Question| {
                let (course, bound) = (&self.new[it.flow.index()], picos(it.allowed.value));
                timing.as_ref().is_some_and(|timing| timing.confirms(course, bound))
            };
            certifier.record(Claim::LatencyBound, within.iter().map(holds));
        }
        open
    }

    /// The questions whose bounds the base meets, and the flows of which that is not known.
    fn met_by_base(
        &self,
        open: Vec<Question>,
        quantities: &mut Quantities,
    ) -> (Vec<Question>, Vec<FlowId>) {
        let Inquiry { pair, paces, options, .. } = *self.inquiry;
        let duties = |it: &Question| {
            let twins = self.twins[it.flow.index()].iter();
            twins.map(|&twin| (twin, self.own_bound(twin).unwrap_or(it.allowed))).collect_vec()
        };
        let own = (0..self.old.len()).filter_map(|twin| Some((twin, self.own_bound(twin)?)));
        let all = own.chain(open.iter().flat_map(duties)).unique_by(|&(twin, it)| (twin, it.value));
        let doubted =
            all.filter(|&(twin, bound)| !is_within(&self.before[twin], bound)).collect_vec();
        let suspects = doubted.iter().map(|&(twin, bound)| Suspect {
            course: &self.old[twin],
            measured: &self.before[twin],
            allowed: bound.value,
        });
        let slow = exceed((pair.base, &paces[0]), &suspects.collect_vec(), None, options);
        let mut is_shown = FxHashMap::default();
        for ((twin, bound), slow) in doubted.into_iter().zip(slow) {
            is_shown.insert((twin, bound.value), slow.is_some());
            if slow.is_some() && self.own_bound(twin).is_some() {
                let path = &pair.base.flows.raw[twin].element.path;
                let message = format!("`{path}` can take longer than {} in the base", bound.value);
                let warning = Diagnostic::warning(codes::BASE_OVER_BOUND, bound.span, message);
                quantities
                    .warnings
                    .push(warning.with_help("So the variant is not held to this `Latency`."));
            }
        }
        let (mut met, mut unknown) = (Vec::new(), Vec::new());
        for question in open {
            let doubts = duties(&question).into_iter();
            match doubts.filter_map(|(twin, bound)| is_shown.get(&(twin, bound.value))).max() {
                None => met.push(question),
                Some(false) => unknown.push(question.flow),
                Some(true) => {}
            }
        }
        (met, unknown)
    }

    fn tell(&self, twin: usize) -> Option<Timeline> {
        let Inquiry { pair, paces, options, .. } = *self.inquiry;
        let (alone, options) =
            (Pair::alone(pair.base), &Options { certifier: None, ..options.clone() });
        let suspect =
            Suspect { course: &self.old[twin], measured: &self.before[twin], allowed: Time(0) };
        let mut slow =
            exceed((pair.base, &paces[0]), &[suspect], Some(&Names::new(&alone)), options);
        Some(slow.pop()??.timeline)
    }

    /// Returns the flows for which no execution was found.
    fn show(&self, open: Vec<Question>, quantities: &mut Quantities) -> Vec<FlowId> {
        let Inquiry { pair, paces, options, .. } = *self.inquiry;
        let suspects = open.iter().map(|it| Suspect {
            course: &self.new[it.flow.index()],
            measured: &self.after[it.flow.index()],
            allowed: it.allowed.value,
        });
        let names = Names::new(pair);
        let slow =
            exceed((pair.variant, &paces[1]), &suspects.collect_vec(), Some(&names), options);
        let mut unknown = Vec::new();
        for (Question { flow, allowed, ends: (first, last) }, slow) in open.into_iter().zip(slow) {
            let Some(slow) = slow else {
                unknown.push(flow);
                continue;
            };
            let (twin, steps) = (self.twin(flow), &self.after[flow.index()].latency.steps);
            quantities.latencies.push(Exceeded {
                first,
                last,
                flow,
                allowed,
                twin: twin.filter(|&it| it < pair.base.flows.len()).map(FlowId::new),
                in_base: twin.and_then(|it| self.before[it].latency.greatest),
                reached: slow.latency,
                timeline: slow.timeline,
                timeline_in_base: twin.filter(|_| options.show_base).and_then(|it| self.tell(it)),
                slowest: steps.iter().max_by_key(|step| step.1).cloned(),
            });
        }
        unknown
    }
}
