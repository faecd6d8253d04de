//! How often a body runs, as an exact fraction.

use num_integer::gcd;

use crate::analysis::execution::Picos;

/// So many runs in so much time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rate {
    Exact {
        runs: u128,
        time: u128,
    },
    /// In or behind a trigger cycle, or too large to count.
    Unbounded,
}

impl Rate {
    pub const NONE: Self = Self::Exact { runs: 0, time: 1 };

    pub fn once(period: Picos) -> Self {
        Self::Exact { runs: 1, time: period as u128 }
    }

    /// Both counts of runs in one common time, and that time.
    fn common(self, other: Self) -> Option<(u128, u128, u128)> {
        let (Self::Exact { runs: a, time: s }, Self::Exact { runs: b, time: t }) = (self, other)
        else {
            return None;
        };
        let time = (s / gcd(s, t)).checked_mul(t)?;
        Some((a.checked_mul(time / s)?, b.checked_mul(time / t)?, time))
    }

    pub fn plus(self, other: Self) -> Self {
        let sum = self.common(other).and_then(|(a, b, time)| Some((a.checked_add(b)?, time)));
        sum.map_or(Self::Unbounded, |(runs, time)| {
            let divisor = gcd(runs, time);
            Self::Exact { runs: runs / divisor, time: time / divisor }
        })
    }

    pub fn max(self, other: Self) -> Self {
        self.common(other).map_or(Self::Unbounded, |(a, b, _)| if a < b { other } else { self })
    }
}
