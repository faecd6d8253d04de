//! A timeline as a table with a column for each lane.

use askama::Template;

use crate::analysis::{Action, Lane, Timeline};
use crate::report::chart::Chart;
use crate::report::words;

const MAX_EVENTS: usize = 60;

#[derive(Template)]
#[template(path = "sequence.html")]
pub struct Sequence {
    /// Empty if no lane has a place.
    places: Vec<(String, usize)>,
    lanes: Vec<Lane>,
    steps: Vec<Step>,
}

struct Step {
    /// The time, or the number of the step if there are no times.
    when: String,
    skipped: usize,
    decisive: bool,
    /// For each lane, a class that draws its line, and the event if it happens there.
    cells: Vec<(&'static str, String)>,
}

impl Sequence {
    pub fn new(timeline: &Timeline) -> Self {
        let chart = Chart::new(timeline, MAX_EVENTS);
        let has_times = timeline.events.iter().any(|event| event.time.is_some());
        let steps = chart.rows.iter().zip(chart.times()).zip(1..).map(|((row, time), number)| {
            let idle = |&busy| (if busy { "busy" } else { "" }, String::new());
            let mut cells: Vec<_> = row.busy.iter().map(idle).collect();
            let class = match row.event.action {
                Action::Starts => "event starts",
                Action::Ends => "event ends",
                Action::Waits | Action::Lost | Action::Fails | Action::Skipped => "event fault",
                _ if row.busy[row.column] => "event busy",
                _ => "event",
            };
            cells[row.column] = (class, words::event(row.event));
            let when = if has_times { time } else { usize::to_string(&number) };
            Step { when, skipped: row.skipped, decisive: row.event.decisive, cells }
        });
        let mut places: Vec<_> = chart.places().iter().map(|&(it, n)| (it.to_owned(), n)).collect();
        if places.iter().all(|(place, _)| place.is_empty()) {
            places.clear();
        }
        Self {
            places,
            lanes: chart.lanes.iter().copied().cloned().collect(),
            steps: steps.collect(),
        }
    }
}
