//! Decides whether time matters to a comparison, and how much of it is looked at.

mod times;

use itertools::Itertools;

use self::times::{has_instant_access, has_offset, shift, times};
pub use self::times::{lacks_time, roaming, states_time};
use crate::analysis::execution::{
    Drive, Frames, MAX_TIME, Pace, Paces, Picos, Regime, Unrolling, as_time, lcm, picos,
};
use crate::design::{Design, Thread};

/// The most jobs, messages and windows of one design that are unrolled, besides a few for each task.
const MAX_JOBS: f64 = 400_000.0;
const JOBS_PER_TASK: f64 = 32.0;

/// So many more jobs cost less than asking each question of fewer threads saves.
const FEW_JOBS: f64 = 1000.0;

/// Past the limit no proof is possible, and only so many are searched for differences.
const SEARCHED_JOBS: f64 = 8_000.0;
const SEARCHED_PER_TASK: f64 = 2.0;

#[derive(Clone)]
pub struct Setting {
    /// The regime in which order and age are compared.
    pub regime: Regime,
    /// The jobs whose frames start before this are compared.
    pub span: Picos,
    /// Later jobs cannot meet those that are compared.
    pub horizon: Picos,
    /// The part of the span after which all repeats, unless work is left over.
    repeats_after: Picos,
    pub needs_second_comparison: bool,
    /// Whether one iteration stands for all, although time is analysed.
    may_lead: bool,
    /// Why the span is shorter than it has to be.
    pub cut_off: Option<String>,
    /// Whether the span is less than the hyper-period of the whole model.
    pub is_shortened: bool,
    /// Whether every job lies within its frame, and nothing but periods repeats.
    pub keeps_to_frames: bool,
    pub has_periods: bool,
    /// Roughly how many jobs and messages of one design are unrolled.
    pub size: f64,
}

pub type Paced<'a> = (&'a Design, &'a Paces);

impl Setting {
    /// The first design is the base. `hops` is the longest path of streams whose age is compared.
    /// An error is a sentence on why nothing can be.
    pub fn new(designs: &[Paced], hops: usize) -> Result<Self, String> {
        Self::with_hyper_period(designs, hops, None)
    }

    /// `enough` replaces the hyper-period if no job lies outside its frame.
    pub fn with_hyper_period(
        designs: &[Paced],
        hops: usize,
        enough: Option<Picos>,
    ) -> Result<Self, String> {
        let periods = designs
            .iter()
            .flat_map(|(_, paces)| paces.own_periods())
            .sorted()
            .dedup()
            .collect_vec();
        let longest = periods.last().copied().unwrap_or(designs[0].1.fallback_period());
        if longest >= MAX_TIME
            || designs.iter().any(|(design, _)| times(design).any(|time| picos(time) >= MAX_TIME))
        {
            return Err(format!(
                "Order and age, since a time or the hyper-period is longer than {}.",
                as_time(MAX_TIME)
            ));
        }
        let has_periods = designs[0].1.default_period.is_some();
        let any = |test: &dyn Fn(Paced) -> bool| designs.iter().copied().any(test);
        let any_periodic = |test: fn(&Thread, &Pace) -> bool| {
            any(&|(design, paces)| {
                let mut bodies = design.bodies.iter().zip(&paces.bodies);
                bodies.any(|(body, pace)| {
                    pace.drive == Drive::Periodic && test(&design.threads[body.thread], pace)
                })
            })
        };
        let outlasts_period = any_periodic(|thread, pace| {
            thread.deadline.is_some_and(|it| Some(picos(it.value)) > pace.own_period)
        });
        let shifted = outlasts_period || any_periodic(|thread, _| has_offset(thread));
        let delay = designs
            .iter()
            .map(|&(design, paces)| Frames::longest_open_delay(design, paces))
            .max()
            .flatten();
        let windows = any(&|(design, _)| !design.partitions.is_empty());
        let relayed_in_time = hops > 1 && has_periods && any(&|(design, _)| states_time(design));
        // With one period and no shift, an iteration can run in no time, and so in any order.
        let is_timed = periods.len() > 1
            || shifted
            || windows
            || (has_periods && delay.is_some())
            || relayed_in_time;
        let is_compared_twice = states_time(designs[0].0) && any(&|(design, _)| lacks_time(design));
        let may_lead = !is_timed
            && any_periodic(|_, _| true)
            && has_periods
            && any(&|paced| has_instant_access(paced, is_compared_twice));
        let is_timed = is_timed || may_lead;

        let hyper_period =
            designs.iter().map(|(design, paces)| paces.hyper_period(design)).fold(longest, lcm);
        let keeps_to_frames = !shifted && !windows;
        let enough = enough.filter(|&enough| enough < hyper_period && keeps_to_frames);
        let hyper_period = enough.unwrap_or(hyper_period);
        let reach = (hops as Picos).saturating_mul(longest + delay.unwrap_or(0));
        let repeats_after = match (has_periods, shifted, delay.is_some() || hops > 1) {
            (false, ..) => longest,
            (true, false, false) => hyper_period,
            (true, false, true) => hyper_period.saturating_add(reach),
            (true, true, _) => {
                let shift = designs
                    .iter()
                    .flat_map(|(design, _)| &design.threads)
                    .map(shift)
                    .max()
                    .unwrap_or(0);
                (2 * hyper_period)
                    .max(hyper_period.saturating_add(reach).saturating_add(shift - shift % longest))
            }
        };
        // Work that is left over from the first hyper-period can add up with that of the second.
        let span = repeats_after.max(if outlasts_period { 3 * hyper_period } else { 0 });
        let mut setting = Self {
            regime: if is_timed { Regime::Punctual } else { Regime::Untimed },
            span,
            horizon: span,
            repeats_after,
            needs_second_comparison: is_timed && is_compared_twice,
            may_lead,
            cut_off: None,
            is_shortened: enough.is_some(),
            keeps_to_frames,
            has_periods,
            size: 0.0,
        };
        setting.fit(designs, &periods, hyper_period)?;
        Ok(setting)
    }

    /// An error is a sentence on why the executions that are unrolled are not all of the design's.
    pub fn covering(self, design: &Design) -> Result<Self, String> {
        match roaming(design).filter(|_| self.regime != Regime::Untimed) {
            Some(reason) => Err(format!("Order and age, since {reason}")),
            None => Ok(self),
        }
    }

    /// For the same designs with fewer threads or streams, under the same rules.
    pub fn of_part(&self, designs: &[Paced], hops: usize, enough: Option<Picos>) -> Option<Self> {
        let Self { regime, needs_second_comparison, may_lead, .. } = *self;
        let part = Self::with_hyper_period(designs, hops, enough).ok()?;
        Some(Self { regime, needs_second_comparison, may_lead, ..part })
    }

    pub fn is_worth_splitting<'a>(&self, parts: impl Iterator<Item = &'a Self>) -> bool {
        self.cut_off.is_some() || parts.map(|it| it.size).sum::<f64>() <= self.size + FEW_JOBS
    }

    pub fn unrolling(&self, second_comparison: bool) -> Unrolling {
        let horizon = if self.regime == Regime::Untimed { 1 } else { self.horizon };
        let Self { regime, may_lead, .. } = *self;
        Unrolling { regime, horizon, unstated_as_zero: second_comparison, may_lead }
    }

    /// Twice as long, for work that is left over from the first. Absent past the limits.
    /// `beyond` is for how long after their frames its runs can still be due, and meet later ones.
    pub fn doubled(&self, beyond: Picos) -> Option<Self> {
        let span = self.span.max(2 * self.repeats_after);
        let horizon = self.horizon - self.span + span + beyond.min(2 * span);
        let fits = self.has_periods && self.cut_off.is_none() && horizon < MAX_TIME;
        fits.then(|| Self { span, horizon, ..self.clone() })
    }

    /// So many times the span, or as much as the limit on jobs allows. Absent if that is no more.
    pub fn stretched(&self, factor: usize, paced: Paced) -> Option<Self> {
        let lag = self.horizon - self.span;
        let most = ((job_limit(&[paced]) / jobs_per_pico(paced)) as Picos).min(MAX_TIME - 1) - lag;
        let span = self.span.saturating_mul(factor as Picos).min(most);
        let fits = self.cut_off.is_none() && span > self.span;
        fits.then(|| Self { span, horizon: span + lag, ..self.clone() })
    }

    pub fn late_unrolling(&self) -> Unrolling {
        Unrolling { unstated_as_zero: true, ..Unrolling::new(Regime::Late, self.horizon) }
    }

    pub fn assumptions(&self, designs: &[&Design]) -> Vec<String> {
        let streams =
            || designs.iter().flat_map(|design| &design.streams).filter(|stream| stream.remote);
        let (timed, has_deadlines) = (self.regime == Regime::Punctual, self.has_periods);
        let sentences = [
            (
                !timed,
                "An iteration is over, and its messages are delivered, before the next begins.",
            ),
            (
                timed && has_deadlines,
                "Only executions that meet every deadline count, and a thread that is not periodic runs within its frame.",
            ),
            (
                timed && streams().any(|stream| stream.delay.is_none()),
                "A message with no stated delay arrives by its sender's next release.",
            ),
            (
                timed
                    && streams().any(|stream| stream.delay.is_some())
                    && designs.iter().any(|design| lacks_time(design)),
                "A message from a thread with no execution time arrives by that thread's next release, unless its delay is longer than the period.",
            ),
        ];
        sentences
            .into_iter()
            .filter(|&(applies, _)| applies)
            .map(|(_, sentence)| sentence.to_owned())
            .collect()
    }

    /// Sets the horizon, and shortens the span if it holds too many jobs.
    fn fit(
        &mut self,
        designs: &[Paced],
        periods: &[Picos],
        hyper_period: Picos,
    ) -> Result<(), String> {
        let density = designs.iter().map(|&paced| jobs_per_pico(paced)).fold(0.0, f64::max);
        let limit = job_limit(designs);
        // Windows are unrolled up to the last deadline, however short the span is.
        let stated = designs.iter().flat_map(|(design, _)| times(design)).map(picos);
        let longest = stated.chain(periods.last().copied()).max().unwrap_or(1);
        let window_changes =
            designs.iter().flat_map(|(design, _)| &design.partitions).map(|partition| {
                partition.windows.len() as f64 * longest as f64 / picos(partition.cycle) as f64
            });
        let causes = || periods.iter().rev().take(8).map(|&period| as_time(period)).join(", ");
        if window_changes.sum::<f64>() > limit {
            return Err(format!(
                "Order and age, since a time of {} holds too many partition windows.",
                as_time(longest)
            ));
        }
        let fits = |span: Picos| span < MAX_TIME && span as f64 * density <= limit;
        if fits(self.span) {
            let lag =
                |&(design, paces): &Paced| Frames::new(design, paces, self.span).last_settled();
            let is_plain = (self.span == hyper_period && !self.is_shortened) || !self.has_periods;
            self.horizon = if is_plain {
                self.span
            } else {
                designs.iter().map(lag).fold(self.span, Picos::max)
            };
        }
        if !fits(self.horizon) {
            let searched = SEARCHED_JOBS + SEARCHED_PER_TASK * tasks_and_streams(designs);
            self.span = ((searched / density) as Picos).clamp(1, self.span.min(MAX_TIME));
            self.horizon = self.span;
            let length = if hyper_period < MAX_TIME { "" } else { "over " };
            self.cut_off = Some(format!(
                "Order, age and deadlines after the first {}. The periods {} give a hyper-period of {length}{}, with more than {limit} jobs. Periods that divide each other make it shorter.",
                as_time(self.span),
                causes(),
                as_time(hyper_period),
            ));
        }
        self.size = self.horizon as f64 * density;
        Ok(())
    }
}

fn job_limit(designs: &[Paced]) -> f64 {
    MAX_JOBS + JOBS_PER_TASK * tasks_and_streams(designs)
}

fn tasks_and_streams(designs: &[Paced]) -> f64 {
    let counts = designs.iter().map(|(design, _)| design.tasks.len() + design.streams.len());
    counts.max().unwrap_or(0) as f64
}

pub fn jobs_per_pico((design, paces): Paced) -> f64 {
    let rate = |body| paces.frames_per_pico(body);
    let jobs = design.tasks.iter().map(|task| rate(task.body));
    let messages = design
        .streams
        .iter_enumerated()
        .filter(|&(id, stream)| stream.remote && paces.follows(design, id))
        .map(|(_, stream)| rate(design.tasks[stream.producer].body) / 2.0);
    let windows = design
        .partitions
        .iter()
        .map(|partition| partition.windows.len() as f64 / picos(partition.cycle) as f64);
    jobs.chain(messages).chain(windows).sum()
}
