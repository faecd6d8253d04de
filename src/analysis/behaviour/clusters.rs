//! Bodies that can hold each other up, and parts of designs that are unrolled on their own.
//!
//! Only frames and sampled messages tie two clusters, and neither rules out an execution of one of
//! them. So a question needs only the clusters that it names, for their own hyper-period.

use std::collections::BTreeMap;

use index_vec::IndexVec;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::setting::Paced;
use crate::analysis::execution::{Paces, Picos, lcm, reader, writer};
use crate::design::{BodyId, Design, Held, Scheduler, StreamId, Thread};
use crate::ids::ids;

ids! { ClusterId }

/// Each part takes a pass over the whole design, so with more than this it is not split.
const MAX_PARTS: usize = 24;

pub struct Clusters {
    /// For each design.
    of_bodies: Vec<IndexVec<BodyId, ClusterId>>,
    pub hyper_periods: IndexVec<ClusterId, Picos>,
}

/// What ties the threads of one processor, besides their messages and their data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    /// All that share a clock. A cluster then has the same executions without the others.
    Clock,
    /// Those of a core that ranks them. Where no time is stated, the others can at any time hold a
    /// job up or let it be, so a cluster needs them but not their hyper-period.
    Rank,
}

/// The one or two clusters that a question is about.
#[derive(Clone, Copy)]
pub struct Demand {
    pub clusters: [ClusterId; 2],
    pub hyper_period: Picos,
    /// Whether it follows a message that can arrive in a later frame, which takes longer.
    pub is_slow: bool,
}

/// Clusters that are unrolled together, since their questions need as much time.
pub struct Part {
    pub hyper_period: Picos,
    /// Whether its questions are those between two clusters. Each cluster is in one other part.
    pub is_crossing: bool,
    /// Positions among the demands.
    pub demands: Vec<usize>,
    clusters: FxHashSet<ClusterId>,
}

impl Clusters {
    /// `partners` joins bodies of the first design to those of the second.
    pub fn new(designs: &[Paced], partners: &[(BodyId, BodyId)], tie: Tie) -> Self {
        let node = |side: usize, body: BodyId| side * designs[0].0.bodies.len() + body.index();
        let mut joined = UnionFind::new(designs.iter().map(|it| it.0.bodies.len()).sum());
        for &(old, new) in partners {
            joined.union(node(0, old), node(1, new));
        }
        for (side, (design, _)) in designs.iter().enumerate() {
            for (first, second) in ties(design, tie) {
                joined.union(node(side, first), node(side, second));
            }
        }
        let (mut hyper_periods, mut by_root) = (IndexVec::new(), FxHashMap::default());
        let of_design = |(side, (_, paces)): (usize, &Paced)| {
            let of_body = |body| {
                let root = joined.find_mut(node(side, body));
                let cluster = *by_root.entry(root).or_insert_with(|| hyper_periods.push(1));
                let period = paces.bodies[body].period.unwrap_or(paces.fallback_period());
                let periods = paces.bodies[body].own_period.into_iter().chain([period]);
                hyper_periods[cluster] = periods.fold(hyper_periods[cluster], lcm);
                cluster
            };
            paces.bodies.indices().map(of_body).collect()
        };
        Self { of_bodies: designs.iter().enumerate().map(of_design).collect(), hyper_periods }
    }

    /// The clusters of one design that have the same executions without each other.
    pub fn of_design(paced: Paced) -> Self {
        Self::new(&[paced], &[], Tie::Clock)
    }

    pub fn of(&self, side: usize, body: BodyId) -> ClusterId {
        self.of_bodies[side][body]
    }

    pub fn hyper_period_of(&self, side: usize, body: BodyId) -> Picos {
        self.hyper_periods[self.of(side, body)]
    }

    /// The paces of one design in which only a part runs, and only these streams are sampled.
    pub fn paces_in(
        &self,
        part: &Part,
        (side, paces): (usize, &Paces),
        sampled: impl IntoIterator<Item = StreamId>,
    ) -> Paces {
        paces.only(|body| part.clusters.contains(&self.of(side, body)), sampled)
    }
}

impl Demand {
    pub fn within(cluster: ClusterId, hyper_period: Picos) -> Self {
        Self { clusters: [cluster; 2], hyper_period, is_slow: false }
    }

    fn is_crossing(&self) -> bool {
        self.clusters[0] != self.clusters[1]
    }
}

/// Absent if the demands are all alike, or too many kinds.
pub fn gather(demands: &[Demand]) -> Option<Vec<Part>> {
    let within = demands.iter().filter(|it| !it.is_crossing());
    let longest = within.map(|it| (it.clusters[0], it.hyper_period)).into_grouping_map().max();
    let mut parts = BTreeMap::new();
    for (place, demand) in demands.iter().enumerate() {
        let is_crossing = demand.is_crossing();
        let hyper_period =
            if is_crossing { demand.hyper_period } else { longest[&demand.clusters[0]] };
        let key = (is_crossing, is_crossing && demand.is_slow, hyper_period);
        let empty = || Part {
            hyper_period,
            is_crossing,
            demands: Vec::new(),
            clusters: FxHashSet::default(),
        };
        let part = parts.entry(key).or_insert_with(empty);
        part.demands.push(place);
        part.clusters.extend(demand.clusters);
    }
    (2..=MAX_PARTS).contains(&parts.len()).then(|| parts.into_values().collect())
}

#[derive(PartialEq, Eq, Hash)]
enum Shared {
    Clock(usize),
    Core(usize),
    Held(Held),
}

/// Pairs of bodies that can hold each other up or race.
fn ties(design: &Design, tie: Tie) -> Vec<(BodyId, BodyId)> {
    let awaited = design.streams.iter_enumerated().filter(|(_, it)| it.is_awaited());
    let mut ties = awaited.map(|(id, _)| (writer(design, id), reader(design, id))).collect_vec();
    let is_ranked =
        |thread: &&Thread| thread.priority.is_some() || thread.scheduler != Scheduler::default();
    let ranked = design.threads.iter().filter(is_ranked).flat_map(|thread| &thread.cores);
    let ranked: FxHashSet<_> = ranked.collect();
    let mut first_user = FxHashMap::<Shared, BodyId>::default();
    for (id, body) in design.bodies.iter_enumerated() {
        let executors = body.task_ids().map(|task| design.executor_of(task)).chain([body.thread]);
        let cores = executors.dedup().flat_map(|thread| &design.threads[thread].cores);
        let places = cores.filter_map(|&core| match tie {
            Tie::Clock => Some(Shared::Clock(design.cores[core].clock.index())),
            Tie::Rank => ranked.contains(&core).then_some(Shared::Core(core.index())),
        });
        let accesses = body.task_ids().flat_map(|task| &design.tasks[task].accesses);
        let held = (body.sections.iter().flat_map(|section| section.held.iter().copied()))
            .chain(accesses.map(|access| Held::Lock(access.data)))
            .chain([Held::Server(body.thread)]);
        let shared = places.chain(held.map(Shared::Held));
        ties.extend(shared.map(|shared| (*first_user.entry(shared).or_insert(id), id)));
    }
    ties
}
