//! The numbers that a report shows for both designs.

use crate::design::Time;

#[derive(Clone, Debug, Default)]
pub struct Figures {
    pub flows: Vec<Figure<Latency>>,
    /// Only the ports that hold more than one message, or need to.
    pub queues: Vec<Figure<Occupancy>>,
    pub risks: Vec<Figure<Risk>>,
}

/// One number of a flow, a port or a task, in each design that has it.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure<T> {
    pub subject: String,
    /// Empty if the designs have none.
    pub modes: String,
    pub base: Option<T>,
    pub variant: Option<T>,
}

/// From the release of a flow's first task to the end of its last. Both bounds are safe.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Latency {
    pub least: Time,
    /// Absent if no bound is known.
    pub greatest: Option<Time>,
    /// The flow's `Latency`.
    pub allowed: Option<Time>,
    /// What each task adds to the greatest latency.
    pub steps: Vec<(String, Time)>,
    /// The most runs of the first task whose values are on their way at once.
    pub in_flight: Option<u64>,
    /// False if a queue on the way gets messages faster than they are taken.
    pub drains: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupancy {
    pub size: u64,
    pub need: Need,
}

/// How many messages can wait at a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Exactly(u64),
    AtMost(u64),
    AtLeast(u64),
    /// They arrive faster than they are taken.
    Unbounded,
}

/// The chance that a task is lost in one iteration.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Risk {
    pub probability: f64,
    /// False if the probability is an upper bound.
    pub is_exact: bool,
    /// The task's `MaxLossProbability`.
    pub allowed: Option<f64>,
    /// The length of an iteration, if there is a period.
    pub period: Option<Time>,
}

impl Risk {
    /// The expected time to the first loss. Absent if there is no period, or no loss.
    pub fn seconds_to_loss(&self) -> Option<f64> {
        self.period
            .filter(|_| self.probability > 0.0)
            .map(|it| it.0 as f64 / 1e12 / self.probability)
    }
}

/// A probability to six significant digits.
pub fn chance(probability: f64) -> String {
    let rounded: f64 = format!("{probability:.5e}").parse().unwrap_or(probability);
    if rounded == 0.0 || rounded >= 1e-4 { rounded.to_string() } else { format!("{rounded:e}") }
}

impl<T> Figure<T> {
    pub(super) fn new(subject: &str, base: Option<T>, variant: Option<T>) -> Self {
        Self { subject: subject.to_owned(), modes: String::new(), base, variant }
    }
}

impl Figures {
    /// Past this many figures of one kind, those of further combinations of modes are left out.
    const MAX_OVER_MODES: usize = 2_000;

    /// Adds those of one combination of modes, and gives a sentence if some are left out.
    pub fn add(&mut self, new: Self, modes: &str) -> Option<String> {
        fn add<T>(all: &mut Vec<Figure<T>>, new: Vec<Figure<T>>, modes: &str) -> bool {
            let fits = all.len() < Figures::MAX_OVER_MODES || new.is_empty();
            if fits {
                all.extend(new.into_iter().map(|it| Figure { modes: modes.to_owned(), ..it }));
            }
            fits
        }
        let fit = [
            add(&mut self.flows, new.flows, modes),
            add(&mut self.queues, new.queues, modes),
            add(&mut self.risks, new.risks, modes),
        ];
        fit.contains(&false).then(|| {
            let most = Self::MAX_OVER_MODES;
            format!("Past {most} figures of one kind, those of further modes are compared and not shown.")
        })
    }
}

#[test]
fn figures_that_are_left_out_are_mentioned() {
    let figure = Figure { subject: String::new(), modes: String::new(), base: None, variant: None };
    let many =
        || Figures { risks: vec![figure.clone(); Figures::MAX_OVER_MODES], ..Figures::default() };
    let mut all = Figures::default();
    let said = [many(), Figures::default(), many()].map(|new| all.add(new, "m").is_some());
    assert_eq!((said, all.risks.len()), ([false, false, true], Figures::MAX_OVER_MODES));
}
