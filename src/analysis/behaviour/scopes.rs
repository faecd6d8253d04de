//! Chooses how much of two designs is unrolled, and for how long, so that every finding shows.
//!
//! Where both designs have the same frames and no job lies outside its frame, only frames give order
//! between two clusters. Any further order passes through a job of one of them, where its loss is
//! reported. So order needs each cluster's own hyper-period, and a stream that of its two ends.

use std::borrow::Cow;

use index_vec::IndexVec;
use itertools::Itertools;

use super::AgeQuestion;
use super::clusters::{Clusters, Demand, Part, Tie, gather};
use super::setting::{Paced, Setting, states_time};
use crate::analysis::Pair;
use crate::analysis::execution::*;
use crate::design::{BodyId, Departure, Design, Protocol, StreamId, StreamKind, TaskId};

/// What is unrolled for some of the questions.
pub struct Scope<'a> {
    pub paces: Cow<'a, [Paces; 2]>,
    pub setting: Setting,
    /// Positions among the questions about age.
    pub ages: Vec<usize>,
    /// Whether the order, races and deadlines of its tasks are compared here.
    pub has_order: bool,
    /// Whether it lacks the order between some clusters.
    pub is_partial: bool,
}

pub struct Scopes<'a> {
    /// Both designs with all their threads.
    pub whole: Scope<'a>,
    /// The same questions in smaller scopes. Empty if that saves nothing.
    pub parts: Vec<Scope<'a>>,
}

/// An error is a sentence on why nothing can be compared.
pub fn choose<'a>(
    pair: &Pair,
    paces: &'a [Paces; 2],
    kept: &IndexVec<TaskId, Option<TaskId>>,
    ages: &[AgeQuestion],
) -> Result<Scopes<'a>, String> {
    let designs = paced(pair, paces);
    let paths = ages.iter().flat_map(|age| age.twins.iter().chain([&age.variant]));
    let hops = paths.map(|path| path.len()).max().unwrap_or(1);
    let partners = (hops == 1).then(|| in_same_frames(pair, paces, kept)).flatten();
    let (clusters, demands) = partners.map(|it| demands(designs, &it, ages)).unzip();
    let enough = demands.iter().flatten().map(|it| it.hyper_period).max();
    let setting = Setting::with_hyper_period(&designs, hops, enough)?.covering(pair.base)?;
    let may_split =
        setting.keeps_to_frames && designs.iter().all(|it| it.0.must_precede.is_empty());
    let scope = |clusters: &Clusters, part: &Part| {
        let asked = part.demands.iter().copied().filter(|&it| it < ages.len()).collect_vec();
        let old = asked.iter().flat_map(|&it| ages[it].twins.iter().map(|twin| twin[0]));
        let new = asked.iter().map(|&it| ages[it].variant[0]);
        let paces = [
            clusters.paces_in(part, (0, &paces[0]), old),
            clusters.paces_in(part, (1, &paces[1]), new),
        ];
        let setting = setting.of_part(&paced(pair, &paces), 1, Some(part.hyper_period))?;
        let (paces, has_order) = (Cow::Owned(paces), !part.is_crossing);
        Some(Scope { paces, setting, ages: asked, has_order, is_partial: true })
    };
    let split = |(clusters, demands): (Clusters, Vec<Demand>)| {
        gather(&demands)?.iter().map(|part| scope(&clusters, part)).collect::<Option<Vec<_>>>()
    };
    let parts = clusters.zip(demands).filter(|_| may_split).and_then(split);
    let parts = parts.filter(|all| setting.is_worth_splitting(all.iter().map(|it| &it.setting)));
    let whole = Scope {
        paces: Cow::Borrowed(paces),
        is_partial: setting.is_shortened,
        setting,
        ages: (0..ages.len()).collect(),
        has_order: true,
    };
    // The largest come first, so that no core is left with one at the end.
    let mut parts = parts.unwrap_or_default();
    parts.sort_by(|a, b| b.setting.size.total_cmp(&a.setting.size));
    Ok(Scopes { whole, parts })
}

impl Scope<'_> {
    /// The same threads for their whole hyper-period, with order as the only question.
    pub fn for_all_orders(&self, pair: &Pair) -> Option<Scope<'static>> {
        let paces = self.paces.each_ref().map(|paces| paces.only(|_| true, []));
        let setting = self.setting.of_part(&paced(pair, &paces), 1, None)?;
        let paces = Cow::Owned(paces);
        Some(Scope { paces, setting, ages: Vec::new(), has_order: true, is_partial: false })
    }
}

fn paced<'a>(pair: &Pair<'a>, paces: &'a [Paces; 2]) -> [Paced<'a>; 2] {
    [(pair.base, &paces[0]), (pair.variant, &paces[1])]
}

/// The bodies that are partners, if there are several periods and no frame differs.
fn in_same_frames(
    pair: &Pair,
    paces: &[Paces; 2],
    kept: &IndexVec<TaskId, Option<TaskId>>,
) -> Option<Vec<(BodyId, BodyId)>> {
    let has_fixed_frames = |(design, paces): Paced| {
        // A slow message moves the frame of the run that it causes, and a burst shares one.
        let is_steady = |stream: StreamId| {
            design.streams[stream].delay.is_none()
                && paces.single_period(writer(design, stream)).is_some()
        };
        design.bodies.indices().all(|body| {
            paces.bodies[body].period.is_some() && paces.drivers(design, body).all(is_steady)
        })
    };
    if paces.iter().flat_map(Paces::own_periods).all_equal()
        || !paced(pair, paces).into_iter().all(|it| has_fixed_frames(it) && can_end_at_once(it.0))
    {
        return None;
    }
    let partners = kept.iter_enumerated().map(|(task, partner)| {
        let (old, new) = (pair.base.tasks[task].body, pair.variant.tasks[(*partner)?].body);
        (paces[0].single_period(old)? == paces[1].single_period(new)?).then_some((old, new))
    });
    partners.collect()
}

/// Whether any job that has started can end next. Then what always ends before a job ends, also
/// ends before it starts. A message that leaves during a job can set off another that preempts it,
/// and a deadline that counts from a message can need its sender to be slow.
fn can_end_at_once(design: &Design) -> bool {
    let mut awaited = design.streams.iter().filter(|it| it.is_awaited());
    awaited.all(|it| it.kind != StreamKind::Port || it.departure == Departure::AtEnd)
        && design
            .threads
            .iter()
            .all(|it| it.deadline.is_none() || it.protocol == Protocol::Periodic)
}

/// The clusters by clock, with a demand for each question about age and then for each body.
fn demands(
    designs: [Paced; 2],
    partners: &[(BodyId, BodyId)],
    ages: &[AgeQuestion],
) -> (Clusters, Vec<Demand>) {
    // Times on a clock relate all its threads, and so do those taken as zero in a second comparison.
    let has_deadline = |design: &Design| design.threads.iter().any(|it| it.deadline.is_some());
    let is_timed = designs.iter().any(|it| states_time(it.0) || has_deadline(it.0));
    let by_clock = Clusters::new(&designs, partners, Tie::Clock);
    let by_rank = (!is_timed).then(|| Clusters::new(&designs, partners, Tie::Rank));
    let (finest, (base, paces)) = (by_rank.as_ref().unwrap_or(&by_clock), designs[0]);
    let of_age = |age: &AgeQuestion| {
        let ends = [age.producer, age.consumer].map(|task| base.tasks[task].body);
        let from = paces.bodies[ends[0]].period.unwrap_or(1);
        let [around_from, around_to] = ends.map(|body| finest.hyper_period_of(0, body));
        let is_late = |design: &Design, stream: StreamId| {
            open_ended_delay(design, stream, work(design, writer(design, stream)), from).is_some()
        };
        let twins = age.twins.iter().map(|twin| (base, twin[0]));
        let mut streams = twins.chain([(designs[1].0, age.variant[0])]);
        let is_slow = streams.clone().any(|(design, stream)| is_late(design, stream));
        let clusters = ends.map(|body| by_clock.of(0, body));
        let has_delay = streams.any(|(design, stream)| design.streams[stream].delay.is_some());
        // Across clocks, a message that is only due by a frame is there whatever its sender's cluster does.
        let by_frame = clusters[0] != clusters[1] && !has_delay && !age.twins.is_empty();
        let hyper_period = lcm(around_to, if by_frame { from } else { around_from });
        Demand { clusters, hyper_period, is_slow }
    };
    let bodies = (0..2).flat_map(|side| designs[side].0.bodies.indices().map(move |it| (side, it)));
    let of_body =
        |(side, body)| Demand::within(by_clock.of(side, body), finest.hyper_period_of(side, body));
    let demands = ages.iter().map(of_age).chain(bodies.map(of_body)).collect();
    (by_clock, demands)
}
