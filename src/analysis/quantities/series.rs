//! Carries what is known of the runs that were unrolled on to all later runs.

use crate::analysis::behaviour::freshness::{self, Channel, Extreme, Newest};
use crate::analysis::behaviour::side::Side;
use crate::analysis::execution::{Paces, Picos, Rate, reader, writer};
use crate::design::{BodyId, Design, StreamId};

/// A number for each run of a body. The last `runs` of those that are known repeat for ever, and
/// grow by `step` each time.
#[derive(Clone, Debug)]
pub struct Series {
    known: Vec<i64>,
    pub runs: usize,
    pub step: i64,
}

impl Series {
    /// With no cycle, or less than one known, the series ends with what is known.
    pub fn new(known: Vec<i64>, cycle: Option<(usize, i64)>) -> Self {
        let (runs, step) = cycle.filter(|&(runs, _)| runs <= known.len()).unwrap_or_default();
        Self { known, runs, step }
    }

    /// How many messages of a stream each run of its reader has.
    pub fn of_messages(
        (design, paces): (&Design, &Paces),
        stream: StreamId,
        known: Vec<i64>,
        cycle: Option<Picos>,
    ) -> Self {
        let count = |body| runs_in(paces, body, cycle?);
        let (reads, writes) = (count(reader(design, stream)), count(writer(design, stream)));
        Self::new(known, reads.zip(writes.map(|writes| writes as i64)))
    }

    pub fn is_endless(&self) -> bool {
        self.runs > 0
    }

    /// So many runs show all that the series can do over two of its cycles.
    pub fn telling_runs(&self) -> usize {
        self.known.len() + 2 * self.runs
    }

    /// The known run that a run repeats, and how many cycles lie between them.
    pub fn fold(&self, run: usize) -> (usize, i64) {
        let Some(beyond) = run.checked_sub(self.known.len()) else { return (run, 0) };
        let cycles = beyond / self.runs + 1;
        (run - cycles * self.runs, cycles as i64)
    }

    pub fn at(&self, run: usize) -> i64 {
        let (known, cycles) = self.fold(run);
        self.known[known].saturating_add(cycles.saturating_mul(self.step))
    }

    /// The first run whose number is above the limit, in an endless series that never falls.
    pub fn first_above(&self, limit: i64) -> usize {
        let short = (limit - self.known[self.known.len() - 1] + 1).max(0);
        let cycles = num_integer::div_ceil(short, self.step);
        let from = if cycles > 0 { self.known.len() - self.runs } else { 0 };
        let within = self.known[from..].partition_point(|&it| it + cycles * self.step <= limit);
        from + within + cycles as usize * self.runs
    }
}

/// How often a body runs in a time after which its runs repeat.
pub fn runs_in(paces: &Paces, body: BodyId, cycle: Picos) -> Option<usize> {
    let Rate::Exact { runs, time } = paces.bodies[body].rate else { return None };
    let scaled = runs.checked_mul(cycle as u128).filter(|it| it.is_multiple_of(time))?;
    usize::try_from(scaled / time).ok()
}

/// How many messages of a stream each run of its reader has when it reads.
pub struct Counts {
    /// No execution has fewer, or more.
    pub sure: Series,
    pub possible: Series,
}

/// The counts that the oracle proves. The cycle is absent if less than one was unrolled.
pub fn counts(side: &mut Side, streams: &[StreamId], cycle: Option<Picos>) -> Vec<Counts> {
    let channels: Vec<Channel> = streams.iter().copied().map(Channel::Stream).collect();
    let [sure, possible] =
        [Extreme::Sure, Extreme::Possible].map(|it| freshness::newest(side, &channels, it));
    let count = |(&stream, sure, possible): (&StreamId, Vec<Newest>, Vec<Newest>)| {
        let bodies = [writer(side.design, stream), reader(side.design, stream)];
        let cycle = cycle.filter(|_| !bodies.iter().any(|&body| side.cut_short[body]));
        let series = |newest: &mut dyn Iterator<Item = isize>| {
            let rising = newest.scan(0, |most, run| {
                *most = (run as i64 + 1).max(*most);
                Some(*most)
            });
            Series::of_messages((side.design, side.paces), stream, rising.collect(), cycle)
        };
        Counts {
            sure: series(&mut sure.iter().map(|it| it.least)),
            possible: series(&mut possible.iter().map(|it| it.most)),
        }
    };
    itertools::multizip((streams, sure, possible)).map(count).collect()
}

#[test]
fn a_series_repeats_its_last_cycle() {
    let series = Series::new(vec![0, 0, 1, 3], Some((2, 3)));
    let values: Vec<i64> = (0..9).map(|run| series.at(run)).collect();
    assert_eq!(values, [0, 0, 1, 3, 4, 6, 7, 9, 10]);
    for limit in -1..10 {
        assert_eq!(Some(series.first_above(limit)), values.iter().position(|&it| it > limit));
    }
}
