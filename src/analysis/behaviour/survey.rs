//! The orders and ages that one design guarantees.

use std::collections::BTreeMap;

use index_vec::IndexVec;
use itertools::Itertools;

use super::freshness::{self, Channel, Extreme};
use super::schedule::{self, Response, Window};
use super::setting::Setting;
use super::side::{Refusal, Side};
use super::{BadBase, covers, locks};
use crate::analysis::Options;
use crate::analysis::execution::*;
use crate::design::{BodyId, Design, StreamId, StreamKind, TaskId, Time};

/// Priorities can order every task of one half before every task of the other.
const MAX_JOB_PAIRS: usize = 1_000_000;

#[derive(Debug, Default)]
pub struct Survey {
    /// Such as "once every 10 ms".
    pub rates: IndexVec<BodyId, String>,
    /// The jobs whose frames start before this are listed. Absent if there is no period.
    pub span: Option<Time>,
    pub promises: Promises,
    /// What holds when unstated execution times are zero, if a comparison would look at that too.
    pub with_zero_times: Option<Promises>,
    /// For each task, one for each job. Empty if there is no period.
    pub windows: IndexVec<TaskId, Vec<Window>>,
    pub responses: Vec<Response>,
    pub assumptions: Vec<String>,
    pub undecided: Vec<String>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Promises {
    /// Every order that holds follows from these.
    pub orders: Vec<Order>,
    pub inputs: Vec<Input>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Order {
    pub first: TaskId,
    pub second: TaskId,
    /// Counted from zero. The one ends before the other starts, with no job between them.
    pub jobs: Vec<(usize, usize)>,
}

/// How many runs of the writer lie between the value that is read and that of the reader's frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    pub stream: StreamId,
    pub oldest: usize,
    pub newest: usize,
    /// False if a question stayed open, so that both are only bounds.
    pub is_exact: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Freshness {
    /// Never older than the value of the reader's frame.
    Fresh,
    /// Always older.
    Delayed,
    Varies,
}

impl Input {
    pub fn freshness(self) -> Freshness {
        match self {
            Self { oldest: 0, .. } => Freshness::Fresh,
            Self { newest: 1.., .. } => Freshness::Delayed,
            _ => Freshness::Varies,
        }
    }

    pub fn describe_value(self) -> String {
        let runs =
            |count| format!("{count} run{} of the writer", if count == 1 { "" } else { "s" });
        let words = match (self.freshness(), self.oldest) {
            (Freshness::Fresh, _) => "always this frame's value".to_owned(),
            (Freshness::Varies, most) => {
                format!("this frame's value, or one up to {} old", runs(most))
            }
            (_, most) if most == self.newest => format!("always a value {} old", runs(most)),
            (_, most) => format!("a value {} to {} old", self.newest, runs(most)),
        };
        if self.is_exact { words } else { format!("{words} (a bound)") }
    }
}

pub fn survey(design: &Design, options: &Options) -> Result<Survey, BadBase> {
    let paces = Paces::of_design(design);
    let rates = design.bodies.indices().map(|body| paces.describe(body)).collect();
    let mut survey = Survey { rates, ..Survey::default() };
    match locks::deadlock(design, &paces, options) {
        Ok(None) => {}
        Ok(Some(deadlock)) => return Err(BadBase::Deadlock(deadlock)),
        Err(Undecided) => survey.undecided.push("Deadlock on locks.".to_owned()),
    }
    let setting = match Setting::new(&[(design, &paces)], 1).and_then(|it| it.covering(design)) {
        Ok(setting) => setting,
        Err(sentence) => return Ok(Survey { undecided: vec![sentence], ..survey }),
    };
    survey.assumptions = setting.assumptions(&[design]);
    survey.undecided.extend(setting.cut_off.clone());
    let mut promises = |second| {
        let how = setting.unrolling(second);
        let mut side = Side::new(design, &paces, &setting, how, options)?;
        if side.is_cut_short() {
            let sentence = "Order and age past the first runs of threads that trigger each other \
                            or run very often in one frame.";
            survey.undecided.push(sentence.to_owned());
        }
        let orders = orders(&mut side, &mut survey.undecided);
        let streams = design.streams.indices();
        let streams = streams.filter(|&it| design.streams[it].kind == StreamKind::Port);
        let inputs = inputs(&mut side, how, &streams.collect_vec());
        Ok::<_, Refusal>(Promises { orders, inputs })
    };
    let first = promises(false)?;
    // A design that needs a slow sender has no second comparison as a base.
    let second = setting.needs_second_comparison.then(|| promises(true)).and_then(Result::ok);
    (survey.with_zero_times, survey.promises) = (second.filter(|it| *it != first), first);
    if paces.default_period.is_some() {
        survey.span = Some(as_time(setting.span));
        (survey.windows, survey.responses) = rayon::join(
            || schedule::windows(design, &paces, &setting, options),
            || schedule::responses(design, &paces, &setting, options),
        );
    }
    if options.must_stop() {
        survey.undecided.push("Whatever was not looked at in time.".to_owned());
    }
    survey.undecided = survey.undecided.into_iter().unique().collect();
    Ok(survey)
}

impl From<Refusal> for BadBase {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Deadlock(deadlock) => Self::Deadlock(deadlock),
            Refusal::MissesDeadline(task) => Self::MissesDeadline(task),
        }
    }
}

fn orders(side: &mut Side, undecided: &mut Vec<String>) -> Vec<Order> {
    let members = side.design.tasks.indices().flat_map(|task| side.jobs(task)).collect_vec();
    let is_cut_short = side.is_cut_short();
    if !complete(&mut side.oracle, &members, is_cut_short).is_ok_and(|unsure| unsure.is_empty()) {
        undecided.push("Whether the schedule gives further orders.".to_owned());
    }
    let graph = side.graph();
    let (mut orders, mut count) = (BTreeMap::<_, Vec<_>>::new(), 0);
    covers::of_all(&side.oracle, &members, &mut |sources, found| {
        for (second, mask) in found {
            count += mask.count_ones() as usize;
            for first in bits(mask).map(|bit| sources[bit]).filter(|_| count <= MAX_JOB_PAIRS) {
                let [first, second] = [first, second].map(|job| graph.jobs[job]);
                let jobs = (graph.number_of(first.run), graph.number_of(second.run));
                orders.entry((first.task, second.task)).or_default().push(jobs);
            }
        }
    });
    if count > MAX_JOB_PAIRS {
        undecided.push(format!("The orders past the first {MAX_JOB_PAIRS} of {count}."));
    }
    let order = |((first, second), mut jobs): (_, Vec<_>)| {
        jobs.sort_unstable();
        Order { first, second, jobs }
    };
    orders.into_iter().map(order).collect()
}

pub(super) fn inputs(side: &mut Side, how: Unrolling, streams: &[StreamId]) -> Vec<Input> {
    let channels = streams.iter().copied().map(Channel::Stream).collect_vec();
    let [sure, possible] =
        [Extreme::Sure, Extreme::Possible].map(|it| freshness::newest(side, &channels, it));
    let frames = Frames::new(side.design, side.paces, how.horizon);
    let input = |(&stream, sure, possible): (_, Vec<_>, Vec<_>)| {
        let mut input = Input { stream, oldest: 0, newest: usize::MAX, is_exact: true };
        for (read, (sure, possible)) in sure.iter().zip(possible).enumerate() {
            let [sure, possible]: [freshness::Newest; 2] = [*sure, possible];
            let current = frames.awaited_in_order(stream, reader(side.design, stream), read);
            let age = |run: isize| (current.map_or(-1, |it| it as isize) - run).max(0) as usize;
            input.oldest = input.oldest.max(age(sure.least));
            input.newest = input.newest.min(age(possible.most));
            input.is_exact &= sure.least == sure.most && possible.least == possible.most;
        }
        (!sure.is_empty()).then_some(input)
    };
    itertools::multizip((streams, sure, possible)).filter_map(input).collect()
}
