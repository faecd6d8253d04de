//! What makes each body run, and how often.

mod rate;

use index_vec::{IndexVec, index_vec};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
pub use rate::Rate;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::moment::{MAX_TIME, Picos, Windows, as_time, lcm, picos};
use crate::analysis::Pair;
use crate::design::{BodyId, Design, Protocol, StreamId, StreamKind, TaskId};

/// The pace of every body of one design.
#[derive(Clone, Debug)]
pub struct Paces {
    pub bodies: IndexVec<BodyId, Pace>,
    /// Bodies that drive each other, with drivers before those that they drive.
    pub groups: Vec<SmallVec<[BodyId; 1]>>,
    /// The period of bodies that nothing gives one, if any body of either design has one.
    pub default_period: Option<Picos>,
    /// The length of an iteration if there is none.
    nominal_period: Picos,
    /// The sampled streams whose messages are unrolled, unless all are.
    sampled: Option<FxHashSet<StreamId>>,
}

#[derive(Clone, Debug)]
pub struct Pace {
    pub drive: Drive,
    /// The plain triggers, each of which dispatches it.
    pub triggers: SmallVec<[StreamId; 2]>,
    /// The blocking streams, of which the triggers join into one dispatch.
    pub waits: SmallVec<[StreamId; 2]>,
    /// The length of its own frames, if it has any.
    pub own_period: Option<Picos>,
    /// The length of its shortest frame.
    pub period: Option<Picos>,
    pub rate: Rate,
    /// Whether it drives itself, directly or not.
    pub cyclic: bool,
    group: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Drive {
    Periodic,
    /// Once in each period, at any moment.
    Free,
    /// Once for each blocking message, and released at any moment.
    Blocked,
    Triggered,
    /// Both free and triggered.
    Hybrid,
}

/// The length of an iteration where no period is stated. It only orders frames.
const NOMINAL_PERIOD: Picos = 1_000_000_000_000_000;

/// How often a period is handed from one design to the other and on along its streams.
const BORROWING_ROUNDS: usize = 8;

impl Paces {
    /// The paces of the base and the variant, which lend each other the periods that they lack.
    pub fn of_pair(pair: &Pair) -> [Self; 2] {
        let (mut base, mut variant) = (Self::stated(pair.base), Self::stated(pair.variant));
        for _ in 0..BORROWING_ROUNDS {
            let for_base = base.borrowed(pair.base, &pair.in_variant, pair.variant, &variant);
            let for_variant = variant.borrowed(pair.variant, &pair.in_base, pair.base, &base);
            if for_base.is_empty() && for_variant.is_empty() {
                break;
            }
            base.adopt(pair.base, for_base);
            variant.adopt(pair.variant, for_variant);
        }
        let hyper_period = base.own_periods().chain(variant.own_periods()).reduce(lcm);
        let nominal_period = nominal_period(&[pair.base, pair.variant]);
        base.finish(pair.base, hyper_period, nominal_period);
        variant.finish(pair.variant, hyper_period, nominal_period);
        [base, variant]
    }

    pub fn of_design(design: &Design) -> Self {
        let mut paces = Self::stated(design);
        paces.finish(design, paces.own_periods().reduce(lcm), nominal_period(&[design]));
        paces
    }

    /// The other bodies never run, and of the messages that nobody waits for only some are sent.
    pub fn only(
        &self,
        runs: impl Fn(BodyId) -> bool,
        sampled: impl IntoIterator<Item = StreamId>,
    ) -> Self {
        let mut part = self.clone();
        for (_, pace) in part.bodies.iter_mut_enumerated().filter(|it| !runs(it.0)) {
            (pace.own_period, pace.rate) = (None, Rate::NONE);
        }
        part.groups.retain(|group| runs(group[0]));
        Self { sampled: Some(sampled.into_iter().collect()), ..part }
    }

    pub fn runs(&self, body: BodyId) -> bool {
        self.bodies[body].rate != Rate::NONE
    }

    /// Whether the messages of a stream are unrolled.
    pub fn follows(&self, design: &Design, id: StreamId) -> bool {
        let stream = &design.streams[id];
        let is_awaited = stream.kind != StreamKind::Port || stream.is_awaited();
        is_awaited || self.sampled.as_ref().is_none_or(|sampled| sampled.contains(&id))
    }

    pub fn own_periods(&self) -> impl Iterator<Item = Picos> + '_ {
        self.bodies.iter().filter_map(|pace| pace.own_period)
    }

    /// The time after which releases and windows repeat.
    pub fn hyper_period(&self, design: &Design) -> Picos {
        let cycles = design.partitions.iter().map(|partition| Windows::of(partition).cycle);
        self.own_periods().chain(cycles).fold(1, lcm)
    }

    /// The blocking streams that give a body its runs.
    pub fn joined<'a>(
        &'a self,
        design: &'a Design,
        body: BodyId,
    ) -> impl Iterator<Item = StreamId> + Clone + 'a {
        let pace = &self.bodies[body];
        let drives = move |stream: &StreamId| {
            pace.drive == Drive::Blocked || design.streams[*stream].triggers
        };
        pace.waits.iter().copied().filter(drives)
    }

    /// Every stream that gives a body runs.
    pub fn drivers<'a>(
        &'a self,
        design: &'a Design,
        body: BodyId,
    ) -> impl Iterator<Item = StreamId> + 'a {
        self.bodies[body].triggers.iter().copied().chain(self.joined(design, body))
    }

    /// The bodies outside a group that drive it.
    pub fn entering(&self, design: &Design, group: &[BodyId]) -> Vec<BodyId> {
        let drivers = group.iter().flat_map(|&body| self.drivers(design, body));
        let writers = drivers.map(|stream| writer(design, stream));
        writers.filter(|&writer| self.bodies[writer].group != self.bodies[group[0]].group).collect()
    }

    /// The period of a body that nothing else gives one.
    pub fn fallback_period(&self) -> Picos {
        self.default_period.unwrap_or(self.nominal_period)
    }

    /// The period of a body that runs exactly once in each.
    pub fn single_period(&self, body: BodyId) -> Option<Picos> {
        self.bodies[body].period.filter(|&period| self.bodies[body].rate == Rate::once(period))
    }

    /// Roughly how densely a body's runs are unrolled.
    pub fn frames_per_pico(&self, body: BodyId) -> f64 {
        let once = 1.0 / self.bodies[body].period.unwrap_or(self.fallback_period()) as f64;
        match self.bodies[body].rate {
            Rate::Exact { runs, time } => (runs as f64 / time as f64).min(8.0 * once),
            Rate::Unbounded => once,
        }
    }

    /// Such as "once every 10 ms".
    pub fn describe(&self, body: BodyId) -> String {
        let pace = &self.bodies[body];
        let Rate::Exact { runs, time } = pace.rate else { return "without bound".into() };
        let period = pace.period.unwrap_or(self.nominal_period) as u128;
        let (runs, time) = if period.is_multiple_of(time) {
            (runs.saturating_mul(period / time), period)
        } else {
            (runs, time)
        };
        let often = match runs {
            1 => "once".into(),
            2 => "twice".into(),
            _ => format!("{runs} times"),
        };
        match self.default_period {
            Some(_) => format!("{often} every {}", as_time(time.min(i64::MAX as u128) as Picos)),
            None => format!("{often} in each iteration"),
        }
    }

    fn stated(design: &Design) -> Self {
        let blank = Pace {
            drive: Drive::Free,
            triggers: SmallVec::new(),
            waits: SmallVec::new(),
            own_period: None,
            period: None,
            rate: Rate::Unbounded,
            cyclic: false,
            group: 0,
        };
        let mut bodies = index_vec![blank; design.bodies.len()];
        for (id, stream) in design.streams.iter_enumerated() {
            let pace = &mut bodies[reader(design, id)];
            match stream.kind {
                StreamKind::Port if stream.is_blocking() => pace.waits.push(id),
                StreamKind::Port if stream.triggers => pace.triggers.push(id),
                _ => {}
            }
        }
        for (id, pace) in bodies.iter_mut_enumerated() {
            let thread = &design.threads[design.bodies[id].thread];
            let triggered = !pace.triggers.is_empty()
                || pace.waits.iter().any(|&stream| design.streams[stream].triggers);
            pace.drive = match thread.protocol {
                Protocol::Periodic => Drive::Periodic,
                Protocol::Hybrid if triggered && thread.bodies[0] == id => Drive::Hybrid,
                _ if triggered => Drive::Triggered,
                _ if thread.period.is_none() && !pace.waits.is_empty() => Drive::Blocked,
                _ => Drive::Free,
            };
            pace.own_period =
                thread.period.filter(|_| pace.has_own_frames()).map(|p| picos(p.value));
        }
        let mut paces = Self {
            bodies,
            groups: Vec::new(),
            default_period: None,
            nominal_period: NOMINAL_PERIOD,
            sampled: None,
        };
        paces.find_groups(design);
        paces.spread_periods(design);
        paces
    }

    fn find_groups(&mut self, design: &Design) {
        let mut drives = DiGraph::<(), ()>::with_capacity(self.bodies.len(), design.streams.len());
        for _ in &self.bodies {
            drives.add_node(());
        }
        let node = |body: BodyId| NodeIndex::new(body.index());
        for body in self.bodies.indices() {
            for stream in self.drivers(design, body) {
                drives.add_edge(node(writer(design, stream)), node(body), ());
            }
        }
        for members in kosaraju_scc(&drives).into_iter().rev() {
            let cyclic = members.len() > 1 || drives.contains_edge(members[0], members[0]);
            let group: SmallVec<[BodyId; 1]> =
                members.iter().map(|node| BodyId::new(node.index())).collect();
            for &body in &group {
                (self.bodies[body].cyclic, self.bodies[body].group) = (cyclic, self.groups.len());
            }
            self.groups.push(group);
        }
    }

    fn spread_periods(&mut self, design: &Design) {
        for index in 0..self.groups.len() {
            let group = &self.groups[index];
            let own = group.iter().filter_map(|&body| self.bodies[body].own_period);
            let drivers = group.iter().flat_map(|&body| self.drivers(design, body));
            let driven = drivers.filter_map(|stream| self.bodies[writer(design, stream)].period);
            let shortest = own.chain(driven).min();
            for &body in group {
                self.bodies[body].period = shortest;
            }
        }
    }

    /// The shortest period among the partners of each body that lacks one.
    fn borrowed(
        &self,
        design: &Design,
        partners: &IndexVec<TaskId, Option<TaskId>>,
        other: &Design,
        others: &Self,
    ) -> Vec<(BodyId, Picos)> {
        let lacking = self.bodies.iter_enumerated();
        let lacking =
            lacking.filter(|(_, pace)| pace.has_own_frames() && pace.own_period.is_none());
        lacking
            .filter_map(|(body, _)| {
                let partners = design.bodies[body].task_ids().filter_map(|task| partners[task]);
                let periods =
                    partners.filter_map(|task| others.bodies[other.tasks[task].body].period);
                Some((body, periods.min()?))
            })
            .collect()
    }

    fn adopt(&mut self, design: &Design, periods: Vec<(BodyId, Picos)>) {
        if !periods.is_empty() {
            for (body, period) in periods {
                self.bodies[body].own_period = Some(period);
            }
            self.spread_periods(design);
        }
    }

    fn finish(&mut self, design: &Design, default_period: Option<Picos>, nominal_period: Picos) {
        (self.default_period, self.nominal_period) = (default_period, nominal_period);
        let fallback = self.fallback_period();
        for pace in self.bodies.iter_mut().filter(|pace| pace.has_own_frames()) {
            pace.own_period.get_or_insert(fallback);
        }
        self.spread_periods(design);
        for index in 0..self.groups.len() {
            let group = &self.groups[index];
            let rate = match group[..] {
                [body] if !self.bodies[body].cyclic => self.rate_of(design, body),
                _ => self.rate_in_cycle(design, group),
            };
            for &body in group {
                self.bodies[body].rate = rate;
            }
        }
    }

    fn rate_of(&self, design: &Design, body: BodyId) -> Rate {
        let pace = &self.bodies[body];
        let of_writer = |stream| self.bodies[writer(design, stream)].rate;
        let joined = self.joined(design, body).map(of_writer).reduce(Rate::max);
        let plain = pace.triggers.iter().copied().map(of_writer);
        plain.chain(joined).chain(pace.own_period.map(Rate::once)).fold(Rate::NONE, Rate::plus)
    }

    /// A cycle with a plain trigger in it runs on for ever. One without can only deadlock.
    fn rate_in_cycle(&self, design: &Design, group: &[BodyId]) -> Rate {
        let mut triggers = group.iter().flat_map(|&body| &self.bodies[body].triggers);
        let pace = &self.bodies[group[0]];
        if triggers.any(|&stream| self.bodies[writer(design, stream)].group == pace.group) {
            return Rate::Unbounded;
        }
        Rate::once(pace.period.unwrap_or(self.fallback_period()))
    }
}

impl Pace {
    fn has_own_frames(&self) -> bool {
        matches!(self.drive, Drive::Periodic | Drive::Free | Drive::Hybrid)
    }
}

/// Where there are windows, an iteration holds just enough major frames that every chain of
/// threads can wait for a window at each link, and still run before or after any other thread.
fn nominal_period(designs: &[&Design]) -> Picos {
    let partitions = designs.iter().flat_map(|design| &design.partitions);
    let cycle = partitions.map(|partition| Windows::of(partition).cycle).reduce(lcm);
    let Some(cycle) = cycle.or_else(|| designs.iter().filter_map(|it| busy_time(it)).max()) else {
        return NOMINAL_PERIOD;
    };
    let threads = designs.iter().map(|design| design.threads.len()).max().unwrap_or(0);
    cycle.saturating_mul(threads as Picos + 1).min(MAX_TIME)
}

/// All of a design's times together, if it has deadlines. The solver can count through an iteration
/// of that order, and not through [`NOMINAL_PERIOD`].
fn busy_time(design: &Design) -> Option<Picos> {
    design.threads.iter().find(|thread| thread.deadline.is_some())?;
    let of_threads = design.threads.iter().flat_map(|it| [it.deadline, it.execution_time]);
    let of_tasks = design.tasks.iter().map(|task| task.execution_time);
    let times = of_threads.chain(of_tasks).chain(design.streams.iter().map(|it| it.delay));
    Some(times.flatten().map(|time| picos(time.value)).fold(0, Picos::saturating_add).max(1))
}

pub fn writer(design: &Design, stream: StreamId) -> BodyId {
    design.tasks[design.streams[stream].producer].body
}

pub fn reader(design: &Design, stream: StreamId) -> BodyId {
    design.tasks[design.streams[stream].consumers[0]].body
}
