//! Time as the engine counts it.

use std::ops::RangeInclusive;

use num_integer::gcd;

use crate::design::{Partition, Time};

/// Picoseconds, signed so that differences need no care.
pub type Picos = i64;

/// The longest time that is analysed, about 40 hours. Sums of a few such times cannot overflow.
pub const MAX_TIME: Picos = 1 << 57;

pub fn picos(time: Time) -> Picos {
    time.0.min(MAX_TIME as u64) as Picos
}

pub fn as_time(picos: Picos) -> Time {
    Time(picos.max(0) as u64)
}

/// The least common multiple, or [`MAX_TIME`] if that is smaller.
pub fn lcm(a: Picos, b: Picos) -> Picos {
    (a / gcd(a, b)).saturating_mul(b).min(MAX_TIME)
}

/// A time, and whether the releases at that time have happened yet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Moment(i64);

impl Moment {
    pub const NEVER: Self = Self(i64::MAX / 2);

    pub fn before(time: Picos) -> Self {
        Self(time.saturating_mul(2)).min(Self::NEVER)
    }

    pub fn after(time: Picos) -> Self {
        Self(time.saturating_mul(2).saturating_add(1)).min(Self::NEVER)
    }

    pub fn time(self) -> Picos {
        self.0 / 2
    }

    pub fn is_after_releases(self) -> bool {
        self.0 % 2 == 1
    }

    pub fn shifted(self, by: Picos) -> Self {
        Self(self.0 + 2 * by)
    }

    /// The last moment that is within `delay` of this one.
    pub fn within(self, delay: Picos) -> Self {
        if self == Self::NEVER { self } else { self.max(Self::before(self.time() + delay)) }
    }
}

/// The repeating windows of one partition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Windows {
    pub open: Vec<(Picos, Picos)>,
    pub cycle: Picos,
}

impl Windows {
    pub fn of(partition: &Partition) -> Self {
        let open = partition.windows.iter().map(|w| (picos(w.start), picos(w.end))).collect();
        Self { open, cycle: picos(partition.cycle) }
    }

    /// The first and last moment of each window, from the cycle before the one that holds `time`.
    fn around(&self, time: Picos) -> impl DoubleEndedIterator<Item = (Moment, Moment)> + '_ {
        let cycle = time / self.cycle;
        ((cycle - 1).max(0)..=cycle + 1).flat_map(move |n| {
            let origin = n * self.cycle;
            self.open
                .iter()
                .map(move |w| (Moment::after(origin + w.0), Moment::before(origin + w.1)))
        })
    }

    pub fn is_open(&self, moment: Moment) -> bool {
        self.next_open(moment) == moment
    }

    /// The first open moment from this one on.
    pub fn next_open(&self, moment: Moment) -> Moment {
        if moment == Moment::NEVER {
            return moment;
        }
        let window = self.around(moment.time()).find(|&(_, last)| moment <= last);
        window.map_or(Moment::NEVER, |(first, _)| first.max(moment))
    }

    /// The last open moment up to this one, or the very first moment if there is none.
    pub fn last_open(&self, moment: Moment) -> Moment {
        if moment == Moment::NEVER {
            return moment;
        }
        let window = self.around(moment.time()).rfind(|&(first, _)| first <= moment);
        window.map_or(Moment::default(), |(_, last)| last.min(moment))
    }

    fn supply_within_cycle(&self, time: Picos) -> Picos {
        self.open.iter().map(|&(from, to)| (time.min(to) - from).max(0)).sum()
    }

    /// How long the windows are open before `time`.
    pub fn supply(&self, time: Picos) -> Picos {
        time / self.cycle * self.supply_within_cycle(self.cycle)
            + self.supply_within_cycle(time % self.cycle)
    }

    /// The first time by which the windows have been open for `supply`, which is positive.
    pub fn time_of(&self, supply: Picos) -> Option<Picos> {
        let each_cycle = self.supply_within_cycle(self.cycle);
        let cycles = (supply - 1).checked_div(each_cycle)?;
        let mut left = supply - cycles * each_cycle;
        for &(from, to) in &self.open {
            if left <= to - from {
                return cycles.checked_mul(self.cycle)?.checked_add(from + left);
            }
            left -= to - from;
        }
        None
    }

    /// Each of the times at which a window opens or closes.
    pub fn changes(&self, times: RangeInclusive<Picos>) -> impl Iterator<Item = Picos> + '_ {
        ((times.start() / self.cycle - 1).max(0)..=times.end() / self.cycle)
            .flat_map(move |n| {
                self.open.iter().flat_map(move |w| [w.0, w.1].map(|t| n * self.cycle + t))
            })
            .filter(move |time| times.contains(time))
    }
}

#[test]
fn windows_repeat_and_close_after_the_jobs_that_end_with_them() {
    let windows = Windows { open: vec![(2, 4), (8, 10)], cycle: 10 };
    assert!(windows.is_open(Moment::before(10)) && !windows.is_open(Moment::after(10)));
    assert_eq!(windows.next_open(Moment::before(12)), Moment::after(12));
    assert_eq!(windows.last_open(Moment::after(11)), Moment::before(10));
    assert_eq!(
        (windows.supply(13), windows.time_of(4), windows.time_of(5)),
        (5, Some(10), Some(13))
    );
}
