//! A counterexample with a lane for each thread and bus. Time runs down the page.

use anstyle::Style;
use itertools::Itertools;

use super::{BAD, FAINT, PLAIN, Page, STRONG, columns};
use crate::analysis::{Action, Timeline};
use crate::report::chart::{Chart, Row};
use crate::report::words;

/// How many events are drawn, also if all are asked for.
const USUAL_EVENTS: usize = 20;
const MAX_EVENTS: usize = 200;
/// The space between two lanes.
const GAP: usize = 2;

/// Some text that starts at a column.
type Piece = (usize, Style, String);

impl Page {
    pub(crate) fn timeline(&mut self, indent: usize, timeline: &Timeline) {
        let chart = Chart::new(timeline, self.limit(USUAL_EVENTS).min(MAX_EVENTS));
        let times = chart.times();
        let time_width = times.iter().map(|time| columns(time)).max().unwrap_or(0);
        let margin = indent + if time_width == 0 { 2 } else { time_width + 3 };
        let texts =
            chart.rows.iter().map(|row| format!("{} {}", glyph(row), words::event(row.event)));
        let texts = texts.collect_vec();
        let starts = lane_starts(&chart, &texts, margin, self.look.width);

        self.lane_headings(&chart, &starts);
        for ((row, text), time) in chart.rows.iter().zip(texts).zip(times) {
            if row.skipped > 0 {
                let skipped = format!("⋮ {}", words::count(row.skipped, "event"));
                self.pieces(vec![(margin, FAINT, skipped)]);
            }
            let style = if row.event.decisive { BAD } else { PLAIN };
            let mut pieces = vec![(indent, PLAIN, format!("{time:>time_width$}"))];
            pieces.extend(row.event.decisive.then(|| (margin - 2, BAD, "!".into())));
            pieces.extend(starts.iter().zip(&row.busy).map(|(&start, &busy)| match busy {
                true => (start, PLAIN, "┃".into()),
                false => (start, FAINT, "┊".into()),
            }));
            let own = pieces.len() - starts.len() + row.column;
            pieces[own] = (starts[row.column], style, text);
            self.pieces(pieces);
        }
    }

    /// Names in one row with their cores above, or else like a staircase.
    fn lane_headings(&mut self, chart: &Chart, starts: &[usize]) {
        let ends =
            starts.iter().skip(1).map(|next| next - 1).chain([self.look.width]).collect_vec();
        let mut column = 0;
        let mut fits =
            (0..starts.len()).all(|at| starts[at] + columns(&chart.lanes[at].name) <= ends[at]);
        let mut places = Vec::new();
        for (place, count) in chart.places() {
            fits &= starts[column] + columns(place) + 2 <= ends[column + count - 1];
            places
                .extend((!place.is_empty()).then(|| (starts[column], FAINT, format!("[{place}]"))));
            column += count;
        }
        if fits {
            if !places.is_empty() {
                self.pieces(places);
            }
            let names = starts.iter().zip(&chart.lanes);
            return self.pieces(names.map(|(&at, lane)| (at, STRONG, lane.name.clone())).collect());
        }
        for (at, lane) in chart.lanes.iter().enumerate() {
            let mut pieces = starts[..at].iter().map(|&it| (it, FAINT, "┊".into())).collect_vec();
            pieces.push((starts[at], STRONG, lane.name.clone()));
            let place = if lane.is_bus { "bus" } else { &lane.place };
            let after = starts[at] + columns(&lane.name) + 1;
            pieces.extend((!place.is_empty()).then(|| (after, FAINT, format!("[{place}]"))));
            self.pieces(pieces);
        }
    }

    /// One line. A piece that the one before it runs into is left out.
    fn pieces(&mut self, pieces: Vec<Piece>) {
        let mut free = 0;
        let mut padded = Vec::new();
        for (start, style, text) in pieces.into_iter().filter(|piece| !piece.2.is_empty()) {
            if start > free || free == 0 {
                padded.push((PLAIN, " ".repeat(start - free)));
                free = start + columns(&text);
                padded.push((style, text));
            }
        }
        self.line(0, &padded.iter().map(|(style, text)| (*style, &**text)).collect_vec());
    }
}

/// Gives each lane room for its texts. If that is too wide, texts run into the next lanes.
fn lane_starts(chart: &Chart, texts: &[String], margin: usize, width: usize) -> Vec<usize> {
    let mut needs = chart.lanes.iter().map(|lane| columns(&lane.name)).collect_vec();
    for (row, text) in chart.rows.iter().zip(texts) {
        needs[row.column] = needs[row.column].max(columns(text));
    }
    let mut last = 0;
    for (place, count) in chart.places() {
        last += count;
        let others: usize = needs[last - count..last - 1].iter().map(|need| need + GAP).sum();
        needs[last - 1] = needs[last - 1].max((columns(place) + 2).saturating_sub(others));
    }
    let starts = |widest: usize| {
        let steps = needs.iter().map(|need| (need + GAP).min(widest));
        steps.scan(margin, |next, step| Some(std::mem::replace(next, *next + step))).collect_vec()
    };
    let fits = |starts: &Vec<usize>| starts.iter().zip(&needs).all(|(at, need)| at + need <= width);
    (GAP..width).rev().map(starts).find(fits).unwrap_or_else(|| starts(GAP))
}

fn glyph(row: &Row) -> char {
    match row.event.action {
        Action::Starts => '┏',
        Action::Ends => '┗',
        Action::Waits | Action::Lost | Action::Fails | Action::Skipped => '×',
        _ if row.busy[row.column] => '┣',
        _ => '•',
    }
}
