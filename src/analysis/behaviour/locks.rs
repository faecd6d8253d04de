//! Whether a design can deadlock on locks, semaphores and servers.

use itertools::Itertools;

use super::setting::{Setting, lacks_time, roaming, states_time};
use super::{BadBase, Behaviour, Deadlock, Footing, LockWait};
use crate::analysis::execution::*;
use crate::analysis::names::Names;
use crate::analysis::{Action, Options, Pair, Timeline, TimelineEvent};
use crate::design::{Design, Held};

/// The timeline of a longer circular wait shows this many of its waits.
const MAX_WAITS_TOLD: usize = 8;

/// Sets the variant's deadlock, if it has one.
pub fn compare(
    pair: &Pair,
    Footing { paces, is_same }: &Footing,
    options: &Options,
    behaviour: &mut Behaviour,
) -> Result<(), BadBase> {
    const NO_ANSWER: &str = "no proof and no execution was found within the limits";
    match deadlock(pair.base, &paces[0], options) {
        Ok(Some(deadlock)) => return Err(BadBase::Deadlock(deadlock)),
        Ok(None) => {}
        // Two designs that are alike deadlock alike, so there the verdict does not rest on it.
        Err(Undecided) if *is_same => {
            behaviour.not_analysed.push(format!("Deadlock on locks in both designs: {NO_ANSWER}."));
        }
        Err(Undecided) => {
            behaviour.undecided.push(format!("Deadlock on locks in the base: {NO_ANSWER}."))
        }
    }
    if !has_locks(pair.variant) || *is_same {
        return Ok(());
    }
    match deadlock(pair.variant, &paces[1], options) {
        Ok(found) => {
            let tell = |it: Deadlock| Deadlock { timeline: timeline(pair, &it.waits), ..it };
            behaviour.deadlock = found.map(tell);
        }
        Err(Undecided) => behaviour.undecided.push(format!("Deadlock on locks: {NO_ANSWER}.")),
    }
    Ok(())
}

fn has_locks(design: &Design) -> bool {
    design.bodies.iter().any(|body| !body.sections.is_empty())
}

/// The timeline is left empty.
pub fn deadlock(
    design: &Design,
    paces: &Paces,
    options: &Options,
) -> Result<Option<Deadlock>, Undecided> {
    if !has_locks(design) {
        return Ok(None);
    }
    let once = Unrolling::new(Regime::Untimed, 1);
    let untimed = unroll(design, paces, once);
    if suspects(design, &untimed.graph, options).is_empty() {
        return Ok(None);
    }
    let setting = Setting::new(&[(design, paces)], 1).map_err(|_| Undecided)?;
    let has_times = states_time(design) && paces.default_period.is_some();
    if setting.regime == Regime::Untimed && !has_times {
        return search(design, untimed, options);
    }
    // A late job of the first hyper-period meets those of the second.
    let horizon = setting.horizon.max(if has_times { 2 * setting.span } else { 0 }).min(MAX_TIME);
    let mut is_open = setting.cut_off.is_some() || roaming(design).is_some();
    for unstated_as_zero in [false, true] {
        if unstated_as_zero && !(has_times && lacks_time(design)) {
            break;
        }
        let how = Unrolling { unstated_as_zero, ..Unrolling::new(Regime::Adrift, horizon) };
        match search(design, unroll(design, paces, how), options) {
            Ok(None) => {}
            Err(Undecided) => is_open = true,
            found => return found,
        }
    }
    if is_open { Err(Undecided) } else { Ok(None) }
}

fn search(
    design: &Design,
    Unrolled { graph, cut_short, .. }: Unrolled,
    options: &Options,
) -> Result<Option<Deadlock>, Undecided> {
    let graph = JobGraph { may_stop: true, ..graph };
    let Circles { example, stuck, is_open } = circles(design, &graph, options);
    let Some((sample, mut waits)) = example else {
        let is_cut = |take: EventId| {
            graph.job_of(take).is_some_and(|job| cut_short[graph.runs[graph.jobs[job].run].body])
        };
        let is_partial = cut_short.raw.contains(&true)
            && suspects(design, &graph, options).into_iter().any(is_cut);
        return if is_open || is_partial { Err(Undecided) } else { Ok(None) };
    };
    let witness = Witness::of(sample);
    waits.sort_by_key(|wait| witness.place(wait.held));
    let task = |take| graph.jobs[graph.job_of(take).expect("a take is a step of a job")].task;
    let wait = |&Wait { wanted, held }: &Wait| LockWait {
        task: task(wanted),
        holder: task(held),
        held: graph.held_by(held),
        since: witness.sample.time(held).filter(|_| graph.is_timed()).map(as_time),
    };
    Ok(Some(Deadlock {
        stuck: stuck.into_iter().sorted().collect(),
        cycle: Vec::new(),
        waits: waits.iter().map(wait).collect(),
        timeline: Timeline::default(),
    }))
}

/// Who takes what, in the order of the execution, and then who waits for it.
fn timeline(pair: &Pair, waits: &[LockWait]) -> Timeline {
    let (names, mut timeline) = (Names::new(pair), Timeline::default());
    let waits = &waits[..waits.len().min(MAX_WAITS_TOLD)];
    let takes = waits.iter().unique_by(|wait| (wait.holder, wait.held));
    let takes = takes.map(|wait| (wait.holder, Action::Takes, wait.held, wait.since));
    let stops = waits.iter().unique_by(|wait| wait.task).sorted_by_key(|wait| wait.task);
    for (task, action, held, time) in
        takes.chain(stops.map(|wait| (wait.task, Action::Waits, wait.held, None)))
    {
        // A server is taken for the thread whose call it serves.
        let lane = timeline.lane(names.lane_of(pair.variant.thread_of(task)));
        let subject = held_name(pair.variant, held);
        let decisive = action == Action::Waits;
        timeline.events.push(TimelineEvent {
            lane,
            action,
            subject: subject.into(),
            time,
            decisive,
        });
    }
    timeline
}

/// The last segment of the path of a lock or a server.
pub fn held_name(design: &Design, held: Option<Held>) -> &str {
    let path = match held {
        Some(Held::Lock(data)) => &design.data[data].element.path,
        Some(Held::Server(thread)) => &design.threads[thread].element.path,
        None => "the core",
    };
    path.rsplit('.').next().unwrap_or(path)
}
