//! Lets the faults of a counterexample strike the base.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::needs::Needs;
use super::replay::Replay;
use super::{Fault, faulty_processors};
use crate::analysis::Pair;
use crate::design::TaskId;

/// Faults of the variant. The tasks are the base's.
pub struct Strike {
    pub faults: Vec<Fault>,
    /// Tasks that the faults stop in the variant. A processor stands for the one that the first
    /// of them on it has in the base.
    pub hit: Vec<TaskId>,
    pub watched: Vec<TaskId>,
}

/// A replayed iteration of the base.
pub struct Aftermath {
    pub faults: Vec<Fault>,
    /// Each watched task, and whether it completes.
    pub tasks: Vec<(TaskId, bool)>,
}

/// Absent where the base has none of the faults.
pub fn repeat_in_base(pair: &Pair, strikes: &[Option<Strike>]) -> Vec<Option<Aftermath>> {
    let Pair { base, variant, .. } = *pair;
    let needs = strikes.iter().any(Option::is_some).then(|| Needs::new(base).ok()).flatten();
    let replay = needs.as_ref().and_then(|it| Replay::new(base, &it.rank, &it.carried));
    let lossy = base.streams.iter_enumerated().filter(|(_, stream)| stream.lossy);
    let lossy: FxHashMap<_, _> =
        lossy.map(|(id, stream)| ((stream.producer, stream.consumers[0]), id)).collect();
    let processor = |task| faulty_processors(base, base.executor_of(task)).next();
    let counterpart = |strike: &Strike, fault: Fault| match fault {
        Fault::Drop(id) => {
            let stream = &variant.streams[id];
            let ends = (pair.in_base[stream.producer]?, pair.in_base[stream.consumers[0]]?);
            lossy.get(&ends).copied().map(Fault::Drop)
        }
        Fault::Down(down) => {
            let is_on_it =
                |task| faulty_processors(variant, variant.executor_of(task)).contains(&down);
            let task = strike.hit.iter().find(|&&task| pair.in_variant[task].is_some_and(is_on_it));
            processor(*task?).map(Fault::Down)
        }
        Fault::Job(task) => {
            pair.in_base[task].filter(|&it| processor(it).is_some()).map(Fault::Job)
        }
    };
    let outcome = |strike: &Strike| {
        let faults = strike.faults.iter().filter_map(|&fault| counterpart(strike, fault));
        let faults = Some(faults.unique().collect_vec()).filter(|it| !it.is_empty())?;
        let run = replay.as_ref()?.run(&faults, &strike.watched)?;
        let tasks = strike.watched.iter().map(|&task| (task, run.completes(task))).collect();
        Some(Aftermath { faults, tasks })
    };
    strikes.iter().map(|strike| outcome(strike.as_ref()?)).collect()
}
