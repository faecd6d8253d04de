//! The numbers of flows, queues and losses as JSON. Times are in picoseconds.

use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::quantities::{self, Need};

#[derive(Serialize, JsonSchema)]
pub struct Figures<'a> {
    /// One for each end-to-end flow, or each branch of one that forks.
    flows: Vec<Figure<'a, Latency<'a>>>,
    /// The ports that hold more than one message, or need to.
    queues: Vec<Figure<'a, Occupancy>>,
    /// One for each matched task, if any probability is stated.
    loss_probabilities: Vec<Figure<'a, Risk>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Figure")]
struct Figure<'a, T> {
    /// The path of a flow, a port or a task.
    subject: &'a str,
    /// Empty if the designs have none.
    modes: &'a str,
    /// Absent if the base has no such thing, and in `guarantees`.
    #[serde(skip_serializing_if = "Option::is_none")]
    base: Option<T>,
    /// In `guarantees`, the one design.
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<T>,
}

/// From the release of a flow's first task to the end of its last.
#[derive(Serialize, JsonSchema)]
struct Latency<'a> {
    least_ps: u64,
    /// Null if no bound is known.
    greatest_ps: Option<u64>,
    allowed_ps: Option<u64>,
    /// They add up to the greatest latency.
    steps: Vec<Step<'a>>,
    in_flight: Option<u64>,
    /// False if a queue on the way gets messages faster than they are taken.
    drains: bool,
}

#[derive(Serialize, JsonSchema)]
struct Step<'a> {
    task: &'a str,
    adds_ps: u64,
}

#[derive(Serialize, JsonSchema)]
struct Occupancy {
    size: u64,
    /// How many messages can wait. Null if no size is enough.
    needed: Option<u64>,
    #[schemars(extend("enum" = ["exactly", "at-most", "at-least", "unbounded"]))]
    precision: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct Risk {
    /// In one iteration.
    probability: f64,
    /// False if it is an upper bound.
    exact: bool,
    allowed: Option<f64>,
    /// Null if there is no period, or no loss.
    seconds_to_first_loss: Option<f64>,
}

impl<'a> Figures<'a> {
    pub fn new(figures: &'a quantities::Figures) -> Self {
        Self {
            flows: convert(&figures.flows, latency),
            queues: convert(&figures.queues, occupancy),
            loss_probabilities: convert(&figures.risks, risk),
        }
    }
}

fn convert<'a, T, U>(all: &'a [quantities::Figure<T>], one: fn(&'a T) -> U) -> Vec<Figure<'a, U>> {
    let figure = |it: &'a quantities::Figure<T>| Figure {
        subject: &it.subject,
        modes: &it.modes,
        base: it.base.as_ref().map(one),
        variant: it.variant.as_ref().map(one),
    };
    all.iter().map(figure).collect()
}

fn latency(it: &quantities::Latency) -> Latency<'_> {
    Latency {
        least_ps: it.least.0,
        greatest_ps: it.greatest.map(|time| time.0),
        allowed_ps: it.allowed.map(|time| time.0),
        steps: it.steps.iter().map(|(task, time)| Step { task, adds_ps: time.0 }).collect(),
        in_flight: it.in_flight,
        drains: it.drains,
    }
}

fn occupancy(it: &quantities::Occupancy) -> Occupancy {
    let (needed, precision) = match it.need {
        Need::Exactly(count) => (Some(count), "exactly"),
        Need::AtMost(count) => (Some(count), "at-most"),
        Need::AtLeast(count) => (Some(count), "at-least"),
        Need::Unbounded => (None, "unbounded"),
    };
    Occupancy { size: it.size, needed, precision }
}

fn risk(it: &quantities::Risk) -> Risk {
    Risk {
        probability: it.probability,
        exact: it.is_exact,
        allowed: it.allowed,
        seconds_to_first_loss: it.seconds_to_loss(),
    }
}
