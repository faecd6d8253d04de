//! Queues, against a search of all states.

use std::collections::HashSet;

use aadl_equiv::analysis::quantities::Need;
use aadl_equiv::analysis::{Comparison, Kind};
use fastrand::Rng;

use super::net::{APERIODIC, IN_ORDER, Link, Net, periodic};
use super::{compare, found};
use crate::reference::seeds;

/// A queue that gets this long is taken to grow without bound.
const ENDLESS: u64 = 40;

/// Periods and offsets of threads that write to one port, and of its reader.
#[derive(Clone, Debug)]
struct Port {
    writers: Vec<(u64, u64)>,
    /// Absent if each message dispatches it.
    reader: Option<(u64, u64)>,
    takes_all: bool,
    in_order: bool,
}

impl Port {
    fn plain(writer: u64, reader: u64) -> Self {
        Self {
            writers: vec![(writer, 0)],
            reader: Some((reader, 0)),
            takes_all: false,
            in_order: false,
        }
    }

    fn net(&self, size: u64) -> Net {
        let protocol = if self.takes_all { "AllItems" } else { "OneItem" };
        let link = |from| Link {
            from,
            to: self.writers.len(),
            queue: Some(format!("Queue_Size => {size}; Dequeue_Protocol => {protocol};")),
            properties: if self.in_order { IN_ORDER.to_owned() } else { String::new() },
            ..Link::default()
        };
        let threads = self.writers.iter().copied().map(Some).chain([self.reader]);
        let threads = threads
            .map(|it| it.map_or(APERIODIC.to_owned(), |(period, offset)| periodic(period, offset)));
        Net::on_one_processor(threads, (0..self.writers.len()).map(link).collect())
    }

    /// Compares it with a base whose queue is long.
    fn with_size(&self, size: u64) -> Comparison {
        let base = Self { takes_all: true, ..self.clone() };
        compare(&base.net(1000).aadl("Base"), &self.net(size).aadl("Variant"))
    }

    /// Between two milliseconds the jobs that are released may run in any order, and each has run
    /// by its next release. A message that dispatches is taken by its sender's next release.
    fn most_waiting(&self) -> u64 {
        let is_due = |(period, offset): (u64, u64), time: u64| time % period == offset;
        let count = self.writers.len();
        // The time, who has yet to run with the reader last, whose dispatches wait, and the queue.
        let mut pending = vec![(u64::MAX, vec![false; count + 1], vec![false; count], 0)];
        let (mut seen, mut most) = (HashSet::new(), 0);
        while let Some(state) = pending.pop().filter(|_| most < ENDLESS) {
            if !seen.insert(state.clone()) {
                continue;
            }
            let (time, to_run, dispatches, queue) = state;
            most = most.max(queue);
            let with = |flags: &[bool], at: usize, value| {
                [&flags[..at], &[value], &flags[at + 1..]].concat()
            };
            for at in 0..count {
                if to_run[at] {
                    let dispatches = with(&dispatches, at, self.reader.is_none());
                    pending.push((time, with(&to_run, at, false), dispatches, queue + 1));
                }
                if dispatches[at] {
                    pending.push((time, to_run.clone(), with(&dispatches, at, false), queue - 1));
                }
            }
            if let Some((period, _)) = self.reader.filter(|_| to_run[count]) {
                let is_awaited =
                    |at: usize| to_run[at] && time % self.writers[at].0 >= time % period;
                if !self.in_order || !(0..count).any(is_awaited) {
                    let left = if self.takes_all { 0 } else { queue.saturating_sub(1) };
                    pending.push((time, with(&to_run, count, false), dispatches.clone(), left));
                }
            }
            let next = time.wrapping_add(1) % 12;
            let due: Vec<bool> = self
                .writers
                .iter()
                .copied()
                .map(Some)
                .chain([self.reader])
                .map(|it| it.is_some_and(|it| is_due(it, next)))
                .collect();
            if (0..=count).all(|at| !due[at] || !to_run[at] && dispatches.get(at) != Some(&true)) {
                pending.push((
                    next,
                    to_run.iter().zip(due).map(|(&old, new)| old || new).collect(),
                    dispatches,
                    queue,
                ));
            }
        }
        most
    }
}

#[test]
fn the_size_that_is_needed_is_that_of_a_search_of_all_states() {
    for seed in seeds(150) {
        let mut rng = Rng::with_seed(seed);
        let (in_order, is_triggered) =
            [(false, false), (false, false), (true, false), (false, true)][rng.usize(..4)];
        let (count, takes_all, has_offsets) =
            (rng.usize(1..=2), rng.bool(), !in_order && rng.bool());
        let mut clock = || {
            let period = [2, 3, 4, 6, 12][rng.usize(..5)];
            (period, if has_offsets { rng.u64(..period) } else { 0 })
        };
        let port = Port {
            writers: (0..count).map(|_| clock()).collect(),
            reader: (!is_triggered).then(clock),
            takes_all,
            in_order,
        };
        let most = port.most_waiting();
        for size in [1, most - 1, most].into_iter().filter(|&size| 0 < size && size < ENDLESS - 1) {
            let comparison = port.with_size(size);
            assert_eq!(comparison.undecided, [""; 0], "seed {seed}: {port:?}");
            let expected = if most > size { count } else { 0 };
            assert_eq!(
                found(&comparison, Kind::Overflow).len(),
                expected,
                "seed {seed}: {port:?} needs {most}, has {size}"
            );
            let need = comparison.figures.queues[0].variant.unwrap().need;
            let exact = if most >= ENDLESS { Need::Unbounded } else { Need::Exactly(most) };
            assert!(
                most <= size || need == exact,
                "seed {seed}: {port:?} needs {most}, not {need:?}"
            );
        }
    }
}

#[test]
fn a_reader_that_can_just_miss_a_message_needs_room_for_two() {
    let sampled = Port::plain(10, 10);
    assert_eq!(found(&sampled.with_size(1), Kind::Overflow), ["app.t0 app.t1"]);
    assert!(sampled.with_size(2).findings.is_empty());
    assert!(Port { in_order: true, ..sampled }.with_size(1).findings.is_empty());
}

#[test]
fn a_queue_that_overflows_in_the_base_too_is_no_finding() {
    let [base, variant] =
        [(3, "Base"), (1, "Variant")].map(|(size, name)| Port::plain(5, 10).net(size).aadl(name));
    let comparison = compare(&base, &variant);
    assert!(comparison.findings.is_empty() && comparison.undecided.is_empty());
}

#[test]
fn a_tolerance_on_the_connection_waives_it() {
    let (base, mut variant) = (Port::plain(10, 10).net(2), Port::plain(10, 10).net(1));
    variant.links[0].properties = "Chaotic::LossTolerant => true;".to_owned();
    let comparison = compare(&base.aadl("Base"), &variant.aadl("Variant"));
    assert!(comparison.findings.is_empty());
    assert_eq!(comparison.waived[0].kind, Kind::Overflow);
}

#[test]
fn a_period_that_is_taken_from_a_partner_does_not_count() {
    let (base, mut variant) = (Port::plain(10, 10).net(2), Port::plain(10, 10).net(1));
    variant.threads[1].1.clear();
    let comparison = compare(&base.aadl("Base"), &variant.aadl("Variant"));
    assert!(found(&comparison, Kind::Overflow).is_empty());
    assert!(comparison.not_analysed.iter().any(|it| it.contains("rates are not known")));
}
