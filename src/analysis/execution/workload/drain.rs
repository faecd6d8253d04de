//! Finds when a core that never idles has done the work that arrives at it.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::UNBOUNDED;
use crate::analysis::execution::Picos;

/// Work that arrives at a time, both counted in the time for which the queue's windows are open.
pub struct Load {
    pub arrival: Picos,
    pub work: Picos,
    /// What is left of the work by then is never done, since the leg has ended.
    pub expiry: Picos,
    pub level: i64,
}

/// When a load is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Done {
    pub end: Picos,
    /// Whether work expired while it waited, so that less of its own need not end it sooner.
    pub after_expiry: bool,
}

/// The work at one level since it last had none.
#[derive(Default)]
struct Backlog {
    left: Picos,
    /// The work of those loads that have not expired.
    alive: i128,
    loads: Vec<usize>,
}

/// For each load, the first time after its arrival with no work left at its level or above.
pub fn drain(loads: &[Load]) -> Vec<Done> {
    let mut ends = vec![None; loads.len()];
    let arrivals = loads.iter().enumerate().map(|(index, load)| (load.arrival, true, index));
    let expiries = loads
        .iter()
        .enumerate()
        .filter(|(_, load)| load.work > 0)
        .map(|(index, load)| (load.expiry, false, index));
    let changes = arrivals.chain(expiries).sorted_unstable().collect_vec();
    let mut changes = changes.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
    let mut levels = BTreeMap::<i64, Backlog>::new();
    let (mut now, mut last_cut) = (0, -1);
    loop {
        let changing = changes.next();
        let next = changing.map_or(UNBOUNDED, |changes| changes[0].0);
        while let Some(mut top) = levels.last_entry() {
            if now + top.get().left > next {
                top.get_mut().left -= next - now;
                break;
            }
            now += top.get().left;
            for index in top.remove().loads {
                ends[index] =
                    Some(Done { end: now, after_expiry: last_cut > loads[index].arrival });
            }
        }
        let Some(changing) = changing else {
            let never = Done { end: UNBOUNDED, after_expiry: false };
            return ends.into_iter().map(|end| end.unwrap_or(never)).collect();
        };
        now = next;
        for &(_, arrives, index) in changing.iter().filter(|change| ends[change.2].is_none()) {
            let (work, level) = (loads[index].work, levels.entry(loads[index].level).or_default());
            if arrives {
                level.loads.push(index);
                (level.left, level.alive) =
                    ((level.left + work).min(UNBOUNDED), level.alive + i128::from(work));
            } else {
                level.alive -= i128::from(work);
                if level.alive < level.left.into() {
                    (level.left, last_cut) = (level.alive as Picos, now);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(arrival: Picos, work: Picos, expiry: Picos, level: i64) -> Load {
        Load { arrival, work, expiry, level }
    }

    fn ends(loads: &[Load]) -> Vec<Picos> {
        drain(loads).into_iter().map(|done| done.end).collect()
    }

    #[test]
    fn the_slowest_of_three_rates_is_preempted_until_its_level_drains() {
        let fast = (0..4).map(|k| load(4 * k, 1, UNBOUNDED, 3));
        let medium = (0..2).map(|k| load(8 * k, 2, UNBOUNDED, 2));
        let loads = fast.chain(medium).chain([load(0, 5, UNBOUNDED, 1)]).collect_vec();
        assert_eq!(ends(&loads), [1, 5, 9, 13, 3, 11, 12]);
    }

    #[test]
    fn work_that_would_miss_its_deadline_holds_nobody_up_afterwards() {
        let loads = [load(0, 8, 10, 0), load(0, 8, 10, 0), load(9, 0, 20, 0), load(10, 8, 20, 0)];
        assert_eq!(ends(&loads), [10, 10, 10, 18]);
    }
}
