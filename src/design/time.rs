//! Durations as AADL states them.

use std::fmt;

/// A duration, or a moment counted from time zero, in picoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Time(pub u64);

const UNITS: [(&str, u64); 5] =
    [("s", 1_000_000_000_000), ("ms", 1_000_000_000), ("µs", 1_000_000), ("ns", 1_000), ("ps", 1)];

impl fmt::Display for Time {
    /// Exact, in the largest unit that leaves a whole part.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((unit, size)) = UNITS.into_iter().find(|&(_, size)| size <= self.0) else {
            return f.pad("0");
        };
        let digits = size.ilog10() as usize;
        let number = format!("{}.{:0digits$}", self.0 / size, self.0 % size);
        f.pad(&format!("{} {unit}", number.trim_end_matches('0').trim_end_matches('.')))
    }
}

#[test]
fn times_print_exactly() {
    let printed = [0, 10, 600_000_000, 1_250_000_000, 20_000_000_000].map(|t| Time(t).to_string());
    assert_eq!(printed, ["0", "10 ps", "600 µs", "1.25 ms", "20 ms"]);
}
