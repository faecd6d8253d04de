//! Tries every execution of one design, and notes what happens in those that count.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::expect::Unknown;
use super::machine::{Machine, State};
use super::model::{Task, Time, Timing};

/// A task, and the run that it belongs to.
pub type Job = (Task, usize);

/// Task numbers are below this.
const TASKS: usize = 24;

/// The oldest and the newest value that a run can read: runs of the writer, counting from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Values {
    pub oldest: usize,
    pub newest: usize,
}

#[derive(Debug, Default)]
pub struct Facts {
    /// Whether any execution meets every deadline.
    pub is_feasible: bool,
    /// For each job, how many jobs of each task have always ended when it starts.
    ended: BTreeMap<Job, [usize; TASKS]>,
    /// For each stream and run of its reader.
    pub reads: Vec<Vec<Values>>,
    /// The first job can start while the second is under way.
    pub overlaps: BTreeSet<(Job, Job)>,
    /// Can be unfinished at its deadline.
    pub late: BTreeSet<Task>,
    /// For each thread, the longest time from the start of a frame in which its run is unfinished.
    pub lags: [Time; 4],
}

impl Facts {
    pub fn ended_before(&self, task: Task, later: Job) -> usize {
        self.ended.get(&later).map_or(0, |ended| ended[task])
    }

    pub fn precedes(&self, (task, run): Job, later: Job) -> bool {
        run < self.ended_before(task, later)
    }
}

pub fn explore(machine: &Machine, most_states: usize) -> Result<Facts, Unknown> {
    let unread = |stream| {
        let runs = machine.unrolled.runs[machine.paced.reader(stream)].len();
        vec![Values { oldest: usize::MAX, newest: 0 }; runs]
    };
    let reads = (0..machine.paced.streams.len()).map(unread).collect();
    let facts = Facts { reads, ..Facts::default() };
    let mut search = Search { machine, most_states, seen: FxHashMap::default(), facts };
    search.facts.is_feasible = search.can_complete(&machine.start())?;
    search.hold_back_delayed();
    Ok(search.facts)
}

struct Search<'a> {
    machine: &'a Machine<'a>,
    most_states: usize,
    seen: FxHashMap<State, bool>,
    facts: Facts,
}

impl Search<'_> {
    fn can_complete(&mut self, state: &State) -> Result<bool, Unknown> {
        if let Some(&known) = self.seen.get(state) {
            return Ok(known);
        }
        if self.seen.len() > self.most_states {
            return Err(Unknown::TooManyStates);
        }
        let mut can = self.machine.is_complete(state);
        for after in self.machine.successors(state) {
            if self.can_complete(&after)? {
                can = true;
                self.machine.threads().for_each(|thread| self.observe(state, &after, thread));
            }
        }
        self.seen.insert(state.clone(), can);
        Ok(can)
    }

    fn observe(&mut self, before: &State, after: &State, thread: usize) {
        let (paced, facts) = (self.machine.paced, &mut self.facts);
        let (old, new) = (before.threads[thread], after.threads[thread]);
        let calls = &paced.model.threads[thread].calls;
        for run in old.released..new.released {
            for stream in paced.inputs(thread).filter(|&stream| !paced.blocks(stream)) {
                let read = &mut facts.reads[stream][run as usize];
                // A message that no longer arrives in time is stale, even if a later one does.
                read.oldest = read.oldest.min(after.unbroken(stream));
            }
        }
        if !before.clocks[0].is_past_instant && after.clocks[0].is_past_instant {
            let unfinished = self.machine.unrolled.runs[thread].get(old.run as usize);
            let lag = unfinished.map_or(0, |run| Time::from(before.clocks[0].now) - run.frame);
            facts.lags[thread] = facts.lags[thread].max(lag);
            let first_late = match self.machine.late_runs(before, thread) {
                0 => calls.len(),
                1 => old.call as usize,
                _ => 0,
            };
            facts.late.extend(calls[first_late..].iter().map(|call| call.task));
        }
        if old.has_started || !new.has_started {
            return;
        }
        let (task, run) = (calls[new.call as usize].task, new.run as usize);
        for stream in paced.inputs(thread).filter(|_| new.call == 0) {
            let read = &mut facts.reads[stream][run];
            read.oldest = read.oldest.min(after.newest(stream));
            read.newest = read.newest.max(after.newest(stream));
        }
        let ended = facts.ended.entry((task, run)).or_insert([usize::MAX; TASKS]);
        for (other, progress) in paced.model.threads.iter().zip(before.threads) {
            for (position, call) in other.calls.iter().enumerate() {
                let count = progress.run as usize + usize::from(position < progress.call as usize);
                ended[call.task] = ended[call.task].min(count);
            }
            if progress.has_started {
                let busy = (other.calls[progress.call as usize].task, progress.run as usize);
                facts.overlaps.insert(((task, run), busy));
            }
        }
    }

    /// A delayed stream gives the value of the last run whose deadline has passed.
    fn hold_back_delayed(&mut self) {
        let (paced, runs) = (self.machine.paced, &self.machine.unrolled.runs);
        for stream in (0..paced.streams.len()).filter(|&it| paced.timing(it) == Timing::Delayed) {
            let (from, to) = (paced.writer(stream), paced.reader(stream));
            let (writer, reader) = (&paced.model.threads[from], &paced.model.threads[to]);
            let deadline = writer.offset + writer.deadline.or(writer.period).unwrap();
            for (run, read) in runs[to].iter().zip(&mut self.facts.reads[stream]) {
                let release = run.frame + reader.offset;
                let due = runs[from].iter().filter(|it| it.frame + deadline <= release).count();
                *read = match paced.delay(stream) > writer.period {
                    true => Values { oldest: read.oldest.min(due), newest: read.newest.min(due) },
                    false => Values { oldest: due, newest: due },
                };
            }
        }
    }
}
