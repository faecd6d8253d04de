//! Finds the tasks behind work that piles up without end, however slowly.

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;

use super::side::Side;
use crate::analysis::execution::{Leg, each};
use crate::design::TaskId;

/// Rounding must not make a core that is exactly full look overloaded.
const MARGIN: f64 = 1e-12;

/// Whether a task has a deadline, and what may run before it needs more time than its core has.
pub fn of_tasks(side: &Side) -> IndexVec<TaskId, bool> {
    let graph = side.graph();
    let run_of = |leg: &Leg| graph.jobs[leg.jobs.start].run;
    let load = |leg: &&Leg| {
        let pools = each(&leg.jobs).filter_map(|job| graph.jobs[job].pool).dedup();
        let work: f64 = pools.map(|pool| graph.pools[pool] as f64).sum();
        work * side.paces.frames_per_pico(graph.runs[run_of(leg)].body)
    };
    let first_legs = graph.legs.iter().filter(|leg| graph.number_of(run_of(leg)) == 0);
    let mut overloaded = index_vec![false; side.design.tasks.len()];
    for (queues, mut legs) in first_legs.into_group_map_by(|leg| &leg.queues) {
        let share = |&queue| {
            graph.windows_of(queue).map_or(1.0, |it| it.supply(it.cycle) as f64 / it.cycle as f64)
        };
        let (supply, all) =
            (queues.iter().map(share).sum::<f64>(), legs.iter().map(load).sum::<f64>());
        // Legs with no priority may run before all others, and after them.
        legs.sort_by_key(|leg| leg.priority.map(std::cmp::Reverse));
        let mut ahead = 0.0;
        for level in legs.chunk_by(|a, b| a.priority == b.priority) {
            ahead += level.iter().map(load).sum::<f64>();
            let is_over = level[0].priority.map_or(all, |_| ahead) > supply + MARGIN;
            for job in level.iter().flat_map(|leg| each(&leg.jobs)).map(|job| graph.jobs[job]) {
                overloaded[job.task] = is_over && graph.runs[job.run].due.is_some();
            }
        }
    }
    overloaded
}
