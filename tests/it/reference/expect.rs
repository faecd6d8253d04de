//! The findings of a pair, by their definitions. Faults have a reference of their own.

use std::collections::BTreeSet;

use super::explore::{Facts, Job, Values, explore};
use super::generate::Flavour;
use super::links::{Link, joined, links};
use super::machine::{Machine, Reading};
use super::model::*;
use super::product::{Answer, Finding};
use super::runs::{Paced, Unrolled, pace};
use super::waivers::Waivers;

/// Work that piles up is followed for this long, which is many times the longest deadline.
const LONG_ENOUGH: Time = 60;

/// Why the reference has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unknown {
    TooManyStates,
    /// A trigger cycle that something enters.
    Endless,
    /// No execution of the variant is in time, and it is open which tasks are late.
    SlowBacklog,
}

/// What the product must answer, but for findings about faults and queues. `further` hyper-periods
/// are compared behind those in which the product must find all.
pub fn expect(
    models: &[Model; 2],
    flavour: Flavour,
    further: Time,
    most_states: usize,
) -> Result<Answer, Unknown> {
    let refused = |code| Ok(Answer { errors: [code].into(), ..Answer::default() });
    let pair = Pair::new(models, flavour, further);
    let stuck = [0, 1].map(|side| pair.unrolled[side].stuck(&pair.paced[side]));
    if pair.matched.is_empty() {
        return refused("nothing-matched");
    } else if !stuck[0].is_empty() {
        return refused("base-deadlocks");
    } else if pair.unrolled.iter().zip(&stuck).any(|(it, stuck)| it.is_cyclic && stuck.is_empty()) {
        return Err(Unknown::Endless);
    }
    let facts = |side: usize, reading| {
        let machine = Machine::new(&pair.paced[side], &pair.unrolled[side], reading, pair.until);
        let is_stuck = !stuck[side].is_empty();
        if is_stuck { Ok(Facts::default()) } else { explore(&machine, most_states) }
    };
    let mut readings = Vec::new();
    for &reading in &pair.readings {
        readings.push([facts(0, reading)?, facts(1, reading)?]);
    }
    if !readings[0][0].is_feasible {
        return refused("base-infeasible");
    } else if pair
        .promises()
        .any(|[a, b]| !readings.iter().any(|it| it[0].precedes((a, 0), (b, 0))))
    {
        return refused("must-precede-unfounded");
    }
    let (mut unwaivable, mut open) = (BTreeSet::new(), BTreeSet::new());
    if !stuck[1].is_empty() {
        let calls = stuck[1].iter().flat_map(|&thread| &models[1].threads[thread].calls);
        let tasks: BTreeSet<_> =
            calls.map(|call| call.task).filter(|&it| models[0].has(it)).collect();
        unwaivable.insert(("deadlock", tasks.into_iter().collect()));
    } else if flavour != Flavour::OneIteration {
        let (old, is_old_all) = pair.late(0, most_states)?;
        let (new, is_new_all) = pair.late(1, most_states)?;
        for &task in pair.matched.iter().filter(|task| !old.contains(task)) {
            match new.contains(&task) {
                true if is_old_all => unwaivable.insert(("overrun", vec![task])),
                false if is_new_all => continue,
                _ => open.insert(("overrun", vec![task])),
            };
        }
    }
    if !readings[0][1].is_feasible && unwaivable.is_empty() && !open.is_empty() {
        return Err(Unknown::SlowBacklog);
    }
    // An order that cannot be compared is not silently taken to hold.
    let is_undecided =
        pair.promises().flatten().any(|it| models[1].has(it) && !pair.keeps_rate(it))
            || !readings[0][1].is_feasible && unwaivable.is_empty();
    let [raw, findings] = [None, Some(models)].map(Waivers).map(|waivers| {
        let mut found = unwaivable.clone();
        found.extend(pair.structure(waivers));
        for facts in readings.iter().filter(|facts| facts.iter().all(|it| it.is_feasible)) {
            found.extend(pair.reorders(facts, waivers));
            found.extend(pair.ages(facts, waivers));
            found.extend(pair.races(facts, waivers));
        }
        found
    });
    Ok(Answer { waived: &raw - &findings, findings, open, is_undecided, ..Answer::default() })
}

/// The comparisons that a pair needs.
fn readings(paced: &[Paced; 2], flavour: Flavour, has_gateway: bool) -> Vec<Reading> {
    let threads = |paced: &Paced| 0..paced.model.threads.len();
    let has_windows = |it: &Paced| it.model.processors.iter().any(|it| it.major_frame().is_some());
    let states_time = |paced: &Paced| {
        let states = |it: &Thread| it.offset > 0 || it.time.is_some();
        paced.model.threads.iter().any(states)
            || paced.model.calls().any(|call| call.time.is_some())
            || has_windows(paced)
    };
    let own = paced
        .iter()
        .flat_map(|it| threads(it).filter(|&at| it.keeps_own_period(at)).map(|at| it.periods[at]));
    let periods: BTreeSet<_> = own.collect();
    let has_periods = paced.iter().flat_map(|it| &it.model.threads).any(|it| it.period.is_some());
    let leaves_frame = |paced: &Paced| {
        let is_shifted = |at: usize| {
            let thread = &paced.model.threads[at];
            paced.is_periodic(at) && (thread.offset > 0 || thread.deadline > thread.period)
        };
        let is_slow = |stream: usize| {
            let has_time = paced.time(paced.writer(stream)).is_some();
            paced.delay(stream).is_some_and(|delay| has_time || Some(&delay) > periods.first())
        };
        threads(paced).any(is_shifted)
            || (0..paced.streams.len()).any(is_slow)
            || has_gateway && states_time(paced)
    };
    let is_timed = periods.len() > 1
        || paced.iter().any(|paced| has_windows(paced) || has_periods && leaves_frame(paced));
    let lacks_time = |paced: &Paced| threads(paced).any(|at| paced.time(at).is_none());
    let both = match is_timed {
        true => [Reading::AsStated, Reading::UnstatedTimesZero],
        false if flavour != Flavour::OneIteration && has_periods => {
            [Reading::AlikeIterations, Reading::AlikeWithTimesZero]
        }
        false => return vec![Reading::OneIteration],
    };
    both[..1 + usize::from(states_time(&paced[0]) && paced.iter().any(lacks_time))].to_vec()
}

struct Pair<'a> {
    models: &'a [Model; 2],
    paced: [Paced<'a>; 2],
    unrolled: [Unrolled; 2],
    hyper_period: Time,
    /// Jobs whose frames start before this are compared.
    compared: Time,
    /// Jobs whose frames start before this can affect those.
    until: Time,
    matched: Vec<Task>,
    links: [Vec<Link<'a>>; 2],
    readings: Vec<Reading>,
}

impl<'a> Pair<'a> {
    fn new(models: &'a [Model; 2], flavour: Flavour, further: Time) -> Self {
        let (paced, hyper_period) = pace(models);
        let links = [links(&models[0], &models[1]), links(&models[1], &models[0])];
        let has_gateway = links.iter().flatten().any(|link| link.hops.len() > 1);
        let readings = readings(&paced, flavour, has_gateway);
        let has_periods = models.iter().flat_map(|it| &it.threads).any(|it| it.period.is_some());
        let is_single = match readings[0] {
            Reading::OneIteration => true,
            Reading::AlikeIterations => has_gateway,
            _ => !has_periods,
        };
        // What a job or a message leaves to a later frame can first differ in a later hyper-period.
        let is_long = |it: &Thread| it.period.is_some() && it.deadline > it.period;
        let has_long_jobs = models.iter().flat_map(|it| &it.threads).any(is_long);
        let delays = paced.iter().flat_map(|it| (0..it.streams.len()).map(|at| it.delay(at)));
        let in_flight = delays.flatten().max().map_or(0, |it| (it / hyper_period).max(1));
        let periods = if is_single { 1 } else { 2 + in_flight.max(has_long_jobs.into()) + further };
        let compared = hyper_period * periods;
        let runs = paced.iter().flat_map(|paced| paced.unroll(compared).runs).flatten();
        let passes_time = readings[0] != Reading::OneIteration;
        let last = runs.map(|run| run.horizon).max().filter(|_| passes_time).unwrap_or(compared);
        let until = (last + hyper_period - 1) / hyper_period * hyper_period;
        let unrolled = paced.each_ref().map(|paced| paced.unroll(until));
        let matched = models[0].tasks().filter(|&task| models[1].has(task)).collect();
        Self { models, paced, unrolled, hyper_period, compared, until, matched, links, readings }
    }

    /// The tasks that can be unfinished at their deadlines, and whether that is all of them. Time
    /// goes on while runs lag ever more.
    fn late(&self, side: usize, most_states: usize) -> Result<(BTreeSet<Task>, bool), Unknown> {
        // The `Period` of a triggered thread paces nothing, and iterations do not overlap.
        let is_paced = self.paced.iter().any(|it| {
            let mut threads = it.model.threads.iter().enumerate();
            threads.any(|(at, thread)| thread.period.is_some() && it.keeps_own_period(at))
        });
        let within = |periods: Time| {
            let (paced, until) = (&self.paced[side], periods * self.hyper_period);
            let unrolled = paced.unroll(if is_paced { until } else { self.hyper_period });
            explore(&Machine::new(paced, &unrolled, Reading::Overrun, until), most_states)
        };
        let (mut periods, mut known) = (2, within(2)?);
        while known.late.len() < self.models[side].tasks().count() {
            periods = periods * 5 / 2;
            let Ok(longer) = within(periods) else { return Ok((known.late, false)) };
            let is_steady = !is_paced || longer.lags == known.lags;
            let is_long = periods * self.hyper_period >= LONG_ENOUGH;
            let is_same = longer.late == known.late;
            if is_long || is_steady && is_same {
                return Ok((longer.late, is_same));
            }
            known = longer;
        }
        Ok((known.late, true))
    }

    /// The pairs that `MustPrecede` names, where the base has both.
    fn promises(&self) -> impl Iterator<Item = [Task; 2]> {
        let calls = self.models.iter().flat_map(Model::calls);
        let promises = calls.filter_map(|call| Some([call.task, call.must_precede?]));
        promises.filter(|tasks| tasks.iter().all(|&task| self.models[0].has(task)))
    }

    /// `missing`, `added`, `rate` and `disconnected`.
    fn structure(&self, waivers: Waivers) -> Vec<Finding> {
        let [base, variant] = self.models;
        let mut found = Vec::new();
        for (kind, model) in [("missing", base), ("added", variant)] {
            let alone = model.tasks().filter(|task| !self.matched.contains(task));
            found.extend(alone.filter(|&it| !waivers.presence(it)).map(|it| (kind, vec![it])));
        }
        let changed = self.matched.iter().filter(|&&it| !self.keeps_rate(it) && !waivers.rate(it));
        found.extend(changed.map(|&task| ("rate", vec![task])));
        let joined = joined(variant, &self.links[1]);
        for link in &self.links[0] {
            let stand_ins = |end: Task, is_wired: bool| -> Vec<usize> {
                let mates =
                    self.matched.iter().filter(|&&it| base.thread_of(it) == base.thread_of(end));
                let mates = mates.filter(|&&it| it == end || !is_wired);
                mates.map(|&task| variant.thread_of(task)).collect()
            };
            let from = stand_ins(link.ends[0], base.is_wired(link.first())[0]);
            let to = stand_ins(link.ends[1], base.is_wired(link.last())[1]);
            let is_kept = from.iter().any(|thread| to.contains(thread))
                || joined.iter().any(|(p, c)| from.contains(p) && to.contains(c));
            if !is_kept && !waivers.connection(link) {
                found.push(("disconnected", link.ends.to_vec()));
            }
        }
        found
    }

    fn keeps_rate(&self, task: Task) -> bool {
        use Dispatch::*;
        let [old, new] = self.models.each_ref().map(|model| model.thread_of(task));
        let is_idle = match self.models[1].threads[new].dispatch {
            Background => true,
            Aperiodic | Sporadic => self.paced[1].triggers(new).is_empty(),
            _ => false,
        };
        self.unrolled[0].runs[old].len() == self.unrolled[1].runs[new].len()
            && !(self.paced[0].is_periodic(old) && is_idle)
    }

    /// The jobs of a task of the base whose frames start before the time.
    fn jobs(&self, task: Task, before: Time) -> impl Iterator<Item = Job> + use<> {
        let runs = &self.unrolled[0].runs[self.models[0].thread_of(task)];
        (0..runs.iter().filter(|run| run.frame < before).count()).map(move |run| (task, run))
    }

    fn reorders(&self, [old, new]: &[Facts; 2], waivers: Waivers) -> Vec<Finding> {
        let tasks = || self.matched.iter().copied().filter(|&task| self.keeps_rate(task));
        let jobs = |before| tasks().flat_map(|task| self.jobs(task, before)).collect::<Vec<_>>();
        let (compared, all) = (jobs(self.compared), jobs(self.until));
        let pairs = tasks().flat_map(|a| tasks().map(move |b| (a, b)));
        let waived: BTreeSet<_> = pairs.filter(|&(a, b)| waivers.order(a, b)).collect();
        let is_owed = |a: Job, b: Job| old.precedes(a, b) && !waived.contains(&(a.0, b.0));
        let pairs = compared.iter().flat_map(|&a| compared.iter().map(move |&b| (a, b)));
        let broken = pairs.filter(|&(a, b)| is_owed(a, b) && !new.precedes(a, b));
        let direct = broken.filter(|&(a, b)| !all.iter().any(|&c| is_owed(a, c) && is_owed(c, b)));
        direct.map(|(a, b)| ("reorder", vec![a.0, b.0])).collect()
    }

    fn ages(&self, [old, new]: &[Facts; 2], waivers: Waivers) -> Vec<Finding> {
        let mut found = Vec::new();
        for link in
            self.links[1].iter().filter(|it| it.ends.iter().all(|&end| self.keeps_rate(end)))
        {
            for (_, run) in self.jobs(link.ends[1], self.compared) {
                let (owed, read) = (self.guaranteed(old, link, run), link.values(new, run));
                let older = owed.oldest.saturating_sub(read.oldest);
                if older > 0 && !waivers.age(link, Some(older)) {
                    found.push(("stale", link.ends.to_vec()));
                }
                if read.newest > owed.newest && !waivers.age(link, None) {
                    found.push(("early", link.ends.to_vec()));
                }
            }
        }
        found
    }

    /// What the twins of a variant link guarantee to one run, or else the order of the base.
    fn guaranteed(&self, old: &Facts, link: &Link, run: usize) -> Values {
        let (base, [p, c]) = (&self.models[0], link.ends);
        let threads = link.threads(base);
        let is_twin = |it: &&Link| it.threads(base) == threads && threads.0 != threads.1;
        let mut twins: Vec<_> = self.links[0].iter().filter(is_twin).collect();
        if twins.iter().any(|twin| twin.last().port == link.last().port) {
            twins.retain(|twin| twin.last().port == link.last().port);
        }
        let is_same = |twin: &&Link| {
            (twin.ends, twin.first().port, twin.last().port)
                == (link.ends, link.first().port, link.last().port)
        };
        if twins.iter().any(is_same) {
            twins.retain(is_same);
        }
        let best = |a: Values, b: Values| Values {
            oldest: a.oldest.max(b.oldest),
            newest: a.newest.min(b.newest),
        };
        twins.iter().map(|twin| twin.values(old, run)).reduce(best).unwrap_or_else(|| Values {
            oldest: old.ended_before(p, (c, run)),
            newest: self.jobs(p, self.until).filter(|&job| !old.precedes((c, run), job)).count(),
        })
    }

    fn races(&self, facts: &[Facts; 2], waivers: Waivers) -> Vec<Finding> {
        let contested = |side: usize, a: Task, b: Task| -> Vec<usize> {
            // The last jobs lack the later releases that would keep them apart.
            let is_whole = |(task, run): Job| {
                let thread = self.models[side].thread_of(task);
                self.unrolled[side].runs[thread][run].horizon <= self.until
            };
            let overlap = facts[side].overlaps.iter().any(|&(x, y)| {
                [(a, b), (b, a)].contains(&(x.0, y.0)) && is_whole(x) && is_whole(y)
            });
            let [first, second] = [a, b].map(|task| &self.models[side].call(task).accesses);
            let clashes =
                |x: &&Access| second.iter().any(|y| x.data == y.data && (x.writes || y.writes));
            first.iter().filter(clashes).map(|access| access.data).filter(|_| overlap).collect()
        };
        let pairs = self.matched.iter().flat_map(|&a| self.matched.iter().map(move |&b| (a, b)));
        let is_new = |&(a, b): &(Task, Task)| {
            a < b
                && contested(0, a, b).is_empty()
                && contested(1, a, b).iter().any(|&it| !waivers.race(it))
        };
        pairs.filter(is_new).map(|(a, b)| ("race", vec![a, b])).collect()
    }
}
