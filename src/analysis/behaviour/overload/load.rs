//! Which tasks come after more work than their cores have time for.

use std::cmp::Reverse;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;

use crate::analysis::behaviour::side::Side;
use crate::analysis::execution::*;
use crate::design::{StreamId, TaskId};

/// Rounding must not make a core that is exactly full look overloaded.
const MARGIN: f64 = 1e-12;

/// Whether a task has a deadline, and what may run before it needs more time than its core has.
pub fn overloaded(side: &Side) -> IndexVec<TaskId, bool> {
    let graph = side.graph();
    let run_of = |leg: &Leg| graph.jobs[leg.jobs.start].run;
    let load = |leg: &&Leg| {
        let pools = each(&leg.jobs).filter_map(|job| graph.jobs[job].pool).dedup();
        let work: f64 = pools.map(|pool| graph.pools[pool] as f64).sum();
        work * side.paces.frames_per_pico(graph.runs[run_of(leg)].body)
    };
    let first_legs = graph.legs.iter().filter(|leg| graph.number_of(run_of(leg)) == 0);
    let mut overloaded = index_vec![false; side.design.tasks.len()];
    for (queues, legs) in first_legs.into_group_map_by(|leg| &leg.queues) {
        let share = |&queue| {
            graph.windows_of(queue).map_or(1.0, |it| it.supply(it.cycle) as f64 / it.cycle as f64)
        };
        let supply: f64 = queues.iter().map(share).sum();
        // Legs with no priority may run before all others, and after them. So their work can pile
        // up behind the least urgent, and then hold up the most urgent.
        let has_unranked_work = legs.iter().any(|leg| leg.priority.is_none() && load(leg) > 0.0);
        let levels = legs.iter().map(|leg| (lasting_priority(side, leg), load(leg)));
        let mut ahead = 0.0;
        let too_low = levels.sorted_by_key(|it| Reverse(it.0)).find(|&(_, load)| {
            ahead += load;
            ahead > supply + MARGIN
        });
        for leg in legs {
            let rank = leg.priority.filter(|_| !has_unranked_work);
            let is_over = too_low.is_some_and(|it| rank <= it.0);
            for job in each(&leg.jobs).map(|job| graph.jobs[job]) {
                overloaded[job.task] = is_over && graph.runs[job.run].due.is_some();
            }
        }
    }
    overloaded
}

/// Work that only less urgent writers on its own core set going stops when they are starved.
fn lasting_priority(side: &Side, leg: &Leg) -> Option<i64> {
    let (design, graph) = (side.design, side.graph());
    let run = &graph.runs[graph.jobs[leg.jobs.start].run];
    let pace = &side.paces.bodies[run.body];
    // While it waits for a lock or a reply, its writers can pass their whole backlog on.
    let can_wait = run.jobs != leg.jobs
        || run.end != leg.steps.end - 1
        || graph.takes_held(leg)
        || leg.thread != design.bodies[run.body].thread;
    let of_writer = |&stream: &StreamId| {
        let last = graph.run(writer(design, stream), 0).jobs.end - 1;
        let sender = &graph.legs[graph.jobs[last].leg];
        sender.priority.filter(|_| !design.streams[stream].remote && sender.queues == leg.queues)
    };
    let writers: Option<Vec<_>> = pace.triggers.iter().chain(&pace.waits).map(of_writer).collect();
    let feeding =
        writers.filter(|_| pace.drive != Drive::Hybrid && !can_wait).into_iter().flatten().max();
    leg.priority.map(|own| feeding.map_or(own, |it| it.min(own)))
}

#[test]
fn triggered_work_counts_if_it_can_wait_for_a_lock_while_its_writer_goes_on() {
    use crate::analysis::behaviour::setting::Setting;
    use crate::analysis::{Options, certify};

    let is_overloaded = |protocol: &str| {
        let model = format!(
            "package Model public
              data Store properties Concurrency_Control_Protocol => {protocol}; end Store;
              thread Task features i: in event port; o: out event port; d: requires data access Store;
              properties Period => 10 ms; Compute_Execution_Time => 0 ms .. 6 ms; end Task;
              process Top end Top;
              process implementation Top.impl subcomponents
                mid: thread Task {{Priority => 2;}}; feed: thread Task {{Priority => 1;}};
                high: thread Task {{Priority => 3; Dispatch_Protocol => Aperiodic;}}; store: data Store;
              connections e: port feed.o -> high.i; c: data access store <-> high.d;
              end Top.impl;
            end Model;"
        );
        let (design, options) = (certify::tests::design(&model, "Top.impl"), Options::default());
        let paces = Paces::of_design(&design);
        let setting = Setting::new(&[(&design, &paces)], 1).unwrap();
        let side = Side::new(&design, &paces, &setting, setting.late_unrolling(), &options);
        let mid = design.tasks.position(|task| task.element.path == "mid").unwrap();
        overloaded(&side.ok().unwrap())[mid]
    };
    assert_eq!(["None_Specified", "Semaphore"].map(is_overloaded), [false, true]);
}
