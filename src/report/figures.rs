//! The numbers of flows, queues and losses in words, for the reports that people read.

use itertools::Itertools;

use crate::analysis::quantities::{Figure, Figures, Latency, Need, Occupancy, Risk, chance};

/// A row names this many steps of a flow.
const MAX_STEPS: usize = 8;

pub struct Table {
    pub title: &'static str,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub subject: String,
    /// Empty if that design has no such thing.
    pub base: String,
    pub variant: String,
}

/// Those that have any rows.
pub fn tables(figures: &Figures) -> Vec<Table> {
    let tables = [
        table("Latency of flows", &figures.flows, latency),
        table("Queues", &figures.queues, occupancy),
        table("Probability of loss in one iteration", &figures.risks, risk),
    ];
    tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
}

fn table<T>(title: &'static str, figures: &[Figure<T>], describe: fn(&T) -> String) -> Table {
    let row = |it: &Figure<T>| Row {
        subject: match it.modes.as_str() {
            "" => it.subject.clone(),
            modes => format!("{}, with {modes}", it.subject),
        },
        base: it.base.as_ref().map(describe).unwrap_or_default(),
        variant: it.variant.as_ref().map(describe).unwrap_or_default(),
    };
    Table { title, rows: figures.iter().map(row).collect() }
}

fn latency(it: &Latency) -> String {
    let mut text = match it.greatest {
        Some(greatest) => format!("{} to {greatest}", it.least),
        None => format!("{} or more, with no known bound", it.least),
    };
    text.extend(it.allowed.map(|allowed| format!(" ({allowed} allowed)")));
    text.extend(it.in_flight.map(|count| format!(", at most {count} in flight")));
    text.push_str(match (it.drains, it.greatest) {
        (false, _) => ", a queue never drains",
        (true, Some(_)) => ", always drains",
        (true, None) => "",
    });
    let steps = it.steps.iter().take(MAX_STEPS).map(|(task, time)| format!("{task} {time}"));
    let more = (it.steps.len() > MAX_STEPS).then(|| format!("{} more", it.steps.len() - MAX_STEPS));
    match steps.chain(more).join(" + ") {
        steps if it.steps.len() > 1 => format!("{text}; {steps}"),
        _ => text,
    }
}

fn occupancy(&Occupancy { size, need }: &Occupancy) -> String {
    match need {
        Need::Exactly(count) => format!("holds {size}, needs {count}"),
        Need::AtMost(count) => format!("holds {size}, needs at most {count}"),
        Need::AtLeast(count) => format!("holds {size}, needs at least {count}"),
        Need::Unbounded => format!("holds {size}, and no size is enough"),
    }
}

fn risk(it: &Risk) -> String {
    let (most, least) = if it.is_exact { ("", "") } else { ("at most ", "at least ") };
    let mut text = format!("{most}{}", chance(it.probability));
    text.extend(it.allowed.map(|allowed| format!(" ({} allowed)", chance(allowed))));
    let expected = it.seconds_to_loss().map(duration).or_else(|| {
        (it.probability > 0.0).then(|| format!("{} iterations", rounded(1.0 / it.probability)))
    });
    text.extend(expected.map(|time| format!(", first loss expected after {least}{time}")));
    text
}

fn duration(seconds: f64) -> String {
    const UNITS: [(&str, f64); 6] = [
        ("years", 31_557_600.0),
        ("days", 86_400.0),
        ("h", 3600.0),
        ("min", 60.0),
        ("s", 1.0),
        ("ms", 1e-3),
    ];
    let (unit, size) = UNITS.into_iter().find(|unit| 2.0 * unit.1 <= seconds).unwrap_or(UNITS[5]);
    format!("{} {unit}", rounded(seconds / size))
}

/// To three significant digits.
fn rounded(number: f64) -> String {
    let short = format!("{number:.2e}");
    short.parse().ok().filter(|&it: &f64| it < 1e9).map_or(short, |it| it.to_string())
}
