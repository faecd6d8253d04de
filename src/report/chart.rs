//! A timeline, arranged to be drawn: a column for each lane and a row for each event.

use itertools::Itertools;

use crate::analysis::{Action, Lane, Timeline, TimelineEvent};

pub struct Chart<'a> {
    /// Those that have events, with the threads of one core side by side.
    pub lanes: Vec<&'a Lane>,
    pub rows: Vec<Row<'a>>,
}

pub struct Row<'a> {
    pub event: &'a TimelineEvent,
    pub column: usize,
    /// For each column, whether a task has started there before this event and not ended.
    pub busy: Vec<bool>,
    /// How many events are left out just before this one.
    pub skipped: usize,
}

impl<'a> Chart<'a> {
    /// Of more than `limit` events, it keeps those nearest to the decisive ones.
    pub fn new(timeline: &'a Timeline, limit: usize) -> Self {
        let Timeline { lanes, events } = timeline;
        let decisive = events.iter().positions(|event| event.decisive).collect_vec();
        let distance = |&at: &usize| {
            let next = decisive.partition_point(|&it| it < at);
            let near = decisive[next.saturating_sub(1)..].iter().take(2);
            near.map(|&it| it.abs_diff(at)).min()
        };
        let kept = (0..events.len()).sorted_by_key(distance).take(limit).sorted().collect_vec();

        let used = kept.iter().map(|&at| events[at].lane).unique().collect_vec();
        let first_beside = |&lane: &usize| {
            let own = &lanes[lane].place;
            used.iter().position(|&it| it == lane || (!own.is_empty() && lanes[it].place == *own))
        };
        let columns = used.iter().copied().sorted_by_cached_key(first_beside).collect_vec();

        let mut busy = vec![false; lanes.len()];
        let mut rows = Vec::new();
        let mut skipped = 0;
        for (at, event) in events.iter().enumerate() {
            match columns.iter().position(|&it| it == event.lane) {
                Some(column) if kept.binary_search(&at).is_ok() => {
                    let busy = columns.iter().map(|&lane| busy[lane]).collect();
                    rows.push(Row { event, column, busy, skipped: std::mem::take(&mut skipped) });
                }
                _ => skipped += 1,
            }
            match event.action {
                Action::Starts => busy[event.lane] = true,
                Action::Ends | Action::Fails => busy[event.lane] = false,
                _ => {}
            }
        }
        Self { lanes: columns.iter().map(|&lane| &lanes[lane]).collect(), rows }
    }

    /// The time of each row, left out where it repeats the one before.
    pub fn times(&self) -> Vec<String> {
        let mut last = None;
        let time = |row: &Row| match row.event.time {
            Some(time) if last.replace(time) != Some(time) => time.to_string(),
            _ => String::new(),
        };
        self.rows.iter().map(time).collect()
    }

    /// The runs of columns on one core or bus: their name and how many columns they cover.
    pub fn places(&self) -> Vec<(&'a str, usize)> {
        let runs = self.lanes.chunk_by(|a, b| a.place == b.place && a.is_bus == b.is_bus);
        runs.map(|run| (if run[0].is_bus { "bus" } else { &*run[0].place }, run.len())).collect()
    }
}
