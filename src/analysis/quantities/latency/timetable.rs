//! When the runs of each body can happen, and which messages they have, for all time.
//!
//! Each cluster is unrolled for its own hyper-period, and two of them for a stream between them.

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Course, ENDLESS};
use crate::analysis::Options;
use crate::analysis::behaviour::clusters::{Clusters, Demand, Part, gather};
use crate::analysis::behaviour::setting::{Paced, Setting};
use crate::analysis::behaviour::side::Side;
use crate::analysis::execution::*;
use crate::analysis::quantities::series::{self, Counts, Series, runs_in};
use crate::design::{BodyId, ClockId, Design, StreamId, TaskId};

/// The most values of one course that are followed one by one.
const MAX_ITEMS: usize = 400_000;

/// So many frames pass before queues and slow messages have found their rhythm.
const LEAD_FRAMES: usize = 2;

pub struct Timetable {
    pub bodies: IndexVec<BodyId, Runs>,
    pub counts: FxHashMap<StreamId, Counts>,
    rhythms: FxHashMap<StreamId, Option<Rhythm>>,
}

/// The runs of one body that were unrolled.
#[derive(Clone, Default)]
pub struct Runs {
    pub known: Vec<Timed>,
    /// The longest time that a frame leaves after its release.
    pub longest_frame: Picos,
    pub is_cut_short: bool,
    /// Absent if less than a hyper-period was unrolled.
    pub rhythm: Option<Rhythm>,
    /// The start of each run's frame, if the runs repeat.
    starts: Option<Series>,
}

/// After a lead, everything repeats with a cycle.
#[derive(Clone, Copy)]
pub struct Rhythm {
    lead: Picos,
    cycle: Picos,
}

#[derive(Clone)]
pub struct Timed {
    pub frame: Frame,
    pub release: Bounded,
    pub end: Bounded,
    first_task: TaskId,
    task_ends: SmallVec<[Bounded; 1]>,
}

/// The times between which an event happens on its clock.
#[derive(Clone, Copy)]
pub struct Bounded {
    pub clock: Option<ClockId>,
    pub earliest: Picos,
    pub latest: Picos,
}

/// What is unrolled at once.
struct Piece {
    paces: Paces,
    setting: Setting,
    streams: Vec<StreamId>,
    has_runs: bool,
}

impl Timetable {
    /// Absent if the design has no execution that meets its deadlines, its times are too long, or time has run out.
    pub fn new(paced: Paced, streams: Vec<StreamId>, options: &Options) -> Option<Self> {
        let design = paced.0;
        let mut setting = Setting::new(&[paced], LEAD_FRAMES).ok()?;
        setting.regime = Regime::Punctual;
        let pieces = split(paced, &setting, &streams).unwrap_or_else(|| {
            let paces = paced.1.only(|_| true, streams.iter().copied());
            vec![Piece { paces, setting, streams, has_runs: true }]
        });
        let tables = pieces.par_iter().with_max_len(1).map(|it| it.unroll(design, options));
        let mut all = Self {
            bodies: index_vec![Runs::default(); design.bodies.len()],
            counts: FxHashMap::default(),
            rhythms: FxHashMap::default(),
        };
        for (piece, (runs, counts)) in pieces.iter().zip(tables.collect::<Option<Vec<_>>>()?) {
            let rhythm = piece.rhythm(design);
            runs.into_iter().for_each(|(body, runs)| all.bodies[body] = runs);
            all.counts.extend(piece.streams.iter().copied().zip(counts));
            all.rhythms.extend(piece.streams.iter().map(|&stream| (stream, rhythm)));
        }
        Some(all)
    }

    /// How many runs of its first body show all that a course can do. Absent if they do not repeat.
    pub fn items(&self, design: &Design, course: &Course) -> Option<usize> {
        let source = &self.bodies[design.tasks[course.first].body];
        let of_bodies = course.bodies(design).map(|body| self.bodies[body].rhythm);
        let mut rhythms = of_bodies.chain(course.streams.iter().map(|it| self.rhythms[it]));
        let (lead, cycle) = rhythms.try_fold((0, 1), |(lead, cycle), rhythm| {
            rhythm.map(|it| (it.lead.max(lead), lcm(it.cycle, cycle)))
        })?;
        let Some(starts) = &source.starts else { return Some(source.known.len()) };
        Some(starts.first_above(lead + cycle - 1)).filter(|&it| it <= MAX_ITEMS && cycle < MAX_TIME)
    }
}

impl Runs {
    /// The known run that a run is or repeats, and how much earlier that is.
    pub fn at(&self, number: usize) -> Option<(&Timed, Picos)> {
        let (known, cycles) = self.starts.as_ref()?.fold(number);
        let shift = cycles.checked_mul(self.rhythm?.cycle).filter(|&shift| shift < ENDLESS)?;
        Some((&self.known[known], shift))
    }

    /// The same for one of a course's items, which is known if the runs do not repeat.
    pub fn item(&self, number: usize) -> (&Timed, Picos) {
        self.at(number).unwrap_or_else(|| (&self.known[number], 0))
    }

    /// The first run whose frame starts at the time or later.
    pub fn first_from(&self, time: Picos) -> Option<usize> {
        Some(self.starts.as_ref()?.first_above(time - 1))
    }

    /// Across clocks, all that is settled by a time is over when this body's next frame begins.
    pub fn next_release(&self, time: Picos) -> Option<Picos> {
        let (run, shift) = self.at(self.first_from(time)?)?;
        Some(run.release.latest.min(run.frame.settled) + shift)
    }

    fn of(side: &Side, body: BodyId, rhythm: Option<Rhythm>) -> Self {
        let (graph, bounds) = (side.graph(), &side.oracle.bounds);
        let bounded = |event: EventId| Bounded {
            clock: graph.events[event].clock,
            earliest: bounds.earliest[event].time(),
            latest: bounds.latest[event].time(),
        };
        let timed = |run: &Run| Timed {
            frame: run.frame,
            release: bounded(run.release),
            end: bounded(run.end),
            first_task: graph.jobs[run.jobs.start].task,
            task_ends: each(&run.jobs).map(|job| bounded(graph.jobs[job].end())).collect(),
        };
        let runs = &graph.runs[graph.runs_of[body].clone()].raw;
        let known = runs[..side.compared[body]].iter().map(timed).collect_vec();
        let frames = runs.iter().map(|run| run.frame.settled - run.frame.release);
        let starts = rhythm.filter(|_| !side.cut_short[body]).map(|Rhythm { cycle, .. }| {
            let starts = known.iter().map(|run| run.frame.start).collect();
            Series::new(starts, runs_in(side.paces, body, cycle).map(|runs| (runs, cycle)))
        });
        Self {
            known,
            longest_frame: frames.max().unwrap_or(ENDLESS),
            is_cut_short: side.cut_short[body],
            rhythm,
            starts: starts.filter(Series::is_endless),
        }
    }
}

impl Timed {
    pub fn end_of(&self, task: TaskId) -> Bounded {
        self.task_ends[task.index() - self.first_task.index()]
    }
}

/// Absent if that saves nothing.
fn split((design, paces): Paced, whole: &Setting, streams: &[StreamId]) -> Option<Vec<Piece>> {
    (!paces.own_periods().all_equal()).then_some(())?;
    let clusters = Clusters::of_design((design, paces));
    let of_stream = |&stream: &StreamId| {
        let ends = [writer(design, stream), reader(design, stream)];
        let [from, to] = ends.map(|body| clusters.hyper_period_of(0, body));
        let is_slow = design.streams[stream].delay.is_some();
        Demand { clusters: ends.map(|it| clusters.of(0, it)), hyper_period: lcm(from, to), is_slow }
    };
    let of_clusters = clusters.hyper_periods.iter_enumerated();
    let of_clusters = of_clusters.map(|(cluster, &time)| Demand::within(cluster, time));
    let piece = |part: &Part| {
        let streams = part.demands.iter().filter_map(|&it| streams.get(it)).copied().collect_vec();
        let paces = clusters.paces_in(part, (0, paces), streams.iter().copied());
        // Without slow messages, all that is unrolled repeats from time zero.
        let lead = Frames::longest_open_delay(design, &paces).map_or(1, |_| LEAD_FRAMES);
        let setting = whole.of_part(&[(design, &paces)], lead, None)?;
        Some(Piece { paces, setting, streams, has_runs: !part.is_crossing })
    };
    let parts = gather(&streams.iter().map(of_stream).chain(of_clusters).collect_vec())?;
    let pieces = parts.iter().map(piece).collect::<Option<Vec<_>>>()?;
    whole.is_worth_splitting(pieces.iter().map(|it| &it.setting)).then_some(pieces)
}

impl Piece {
    fn rhythm(&self, design: &Design) -> Option<Rhythm> {
        let cycle = self.setting.cut_off.is_none().then(|| self.paces.hyper_period(design))?;
        let frames = self.paces.own_periods().max().unwrap_or(0) * LEAD_FRAMES as Picos;
        Some(Rhythm { lead: frames.max(self.setting.span - cycle), cycle })
    }

    fn unroll(&self, design: &Design, options: &Options) -> Option<Table> {
        let Self { paces, setting, streams, has_runs } = self;
        (!options.must_stop()).then_some(())?;
        let mut side = Side::new(design, paces, setting, setting.unrolling(false), options).ok()?;
        // Bounds stay safe if all is taken as possible that the known order allows.
        side.oracle.is_exact = true;
        let rhythm = self.rhythm(design);
        let counts = series::counts(&mut side, streams, rhythm.map(|it| it.cycle));
        let bodies = design.bodies.indices().filter(|&body| *has_runs && paces.runs(body));
        Some((bodies.map(|body| (body, Runs::of(&side, body, rhythm))).collect(), counts))
    }
}

/// The runs of a piece's bodies, and the counts of its streams.
type Table = (Vec<(BodyId, Runs)>, Vec<Counts>);
