//! Runs the base so as to break a guarantee as the variant does, and tells what happens instead.
//!
//! No verdict rests on this, so nothing is proved: a plan aims at the state that the variant
//! reaches, and the validator replays what comes of it.

use std::sync::Arc;

use itertools::Itertools;
use smallvec::smallvec;

use super::freshness::{Channel, Extreme};
use super::setting::Setting;
use super::side::Side;
use super::story::Story;
use crate::analysis::execution::*;
use crate::analysis::names::Names;
use crate::analysis::{Options, Pair, Timeline};
use crate::design::{Design, StreamId, StreamKind, TaskId};

/// Each scene gets a plan of its own while all plans add up to fewer events. Past that they share.
const MAX_EFFORT: usize = 300_000;
/// How many runs of each end are told of a stream's traffic.
const RUNS_TOLD: usize = 3;

/// A task of the base, and the number of one of its runs.
pub type Turn = (TaskId, usize);

/// What to look at in the base.
pub enum Scene {
    /// The second job tries to start before the first has ended.
    Order(Turn, Turn),
    /// Both jobs try to be under way at once.
    Overlap(Turn, Turn),
    /// The job is as late as it can be.
    Deadline(Turn),
    /// The reader tries to miss the writer's value, or else to get it, on any of the streams.
    Value { writer: Turn, reader: Turn, streams: Vec<StreamId>, extreme: Extreme },
    /// The first messages on a stream between threads, with a reader that is slow to take them.
    Traffic(StreamId),
    /// The first job of each task.
    Runs(Vec<TaskId>),
}

/// Each scene comes with whether unstated execution times are taken as zero. The names must be for
/// the base. A timeline is absent if its jobs lie past the limits.
pub fn play(
    pair: &Pair,
    paces: &[Paces; 2],
    names: &Names,
    scenes: &[(Scene, bool)],
    options: &Options,
) -> Vec<Option<Timeline>> {
    let mut timelines = vec![None; scenes.len()];
    let Ok(setting) = Setting::new(&[(pair.base, &paces[0]), (pair.variant, &paces[1])], 1) else {
        return timelines;
    };
    let unrollings = [setting.unrolling(false), setting.unrolling(true), setting.late_unrolling()];
    let mut casts = [Vec::new(), Vec::new(), Vec::new()];
    for ((scene, second), timeline) in scenes.iter().zip(&mut timelines) {
        let cast = if matches!(scene, Scene::Deadline(_)) { 2 } else { usize::from(*second) };
        casts[cast].push((scene, timeline));
    }
    for (how, mut cast) in unrollings.into_iter().zip(casts) {
        let side =
            (!cast.is_empty()).then(|| Side::new(pair.base, &paces[0], &setting, how, options));
        let Some(Ok(side)) = side else { continue };
        cast.retain(|(scene, _)| {
            scene.turns(pair.base).into_iter().all(|it| is_unrolled(&side, it))
        });
        let sharing = (cast.len() * side.graph().events.len()).div_ceil(MAX_EFFORT).max(1);
        for group in cast.chunks_mut(sharing).take_while(|_| !options.must_stop()) {
            let goals = group.iter().filter_map(|(scene, _)| scene.goal(&side)).collect_vec();
            let witness = attempt(&side, &goals);
            for (scene, timeline) in group {
                **timeline = Some(scene.tell(Story::new(names, &side, &witness), &side, &witness));
            }
        }
    }
    timelines
}

fn attempt(side: &Side, goals: &[Goal]) -> Witness {
    let oracle = &side.oracle;
    let slow = || oracle.steering(0).holding_back(&goals.iter().collect_vec(), !goals.is_empty());
    let prompt = || oracle.steering(0).prompt(goals.iter().flat_map(|it| it.done.iter().copied()));
    let slow = side.graph().is_timed().then(|| oracle.run(&slow())).flatten();
    let sample = slow.or_else(|| oracle.run(&prompt()));
    Witness::of(sample.unwrap_or_else(|| Arc::clone(&oracle.first_sample)))
}

fn is_unrolled(side: &Side, (task, number): Turn) -> bool {
    number < each(&side.graph().runs_of[side.design.tasks[task].body]).len()
}

fn job(side: &Side, (task, number): Turn) -> JobId {
    side.job(task, number)
}

impl Scene {
    fn turns(&self, design: &Design) -> Vec<Turn> {
        match *self {
            Self::Order(first, second)
            | Self::Overlap(first, second)
            | Self::Value { writer: first, reader: second, .. } => vec![first, second],
            Self::Deadline(turn) => vec![turn],
            Self::Traffic(id) => {
                vec![(design.streams[id].producer, 0), (design.streams[id].consumers[0], 0)]
            }
            Self::Runs(ref tasks) => tasks.iter().map(|&task| (task, 0)).collect(),
        }
    }

    /// The state that the variant reaches and the base does not.
    fn goal(&self, side: &Side) -> Option<Goal> {
        let graph = side.graph();
        Some(match *self {
            Self::Order(first, second) => side.overtaking(job(side, first), job(side, second)),
            Self::Overlap(first, second) => {
                let [first, second] = [first, second].map(|turn| graph.jobs[job(side, turn)]);
                Goal { done: smallvec![second.start], pending: smallvec![first.end()] }
            }
            Self::Deadline(turn) => {
                let late = graph.jobs[job(side, turn)];
                Goal::overtakes(graph.runs[late.run].due?, late.end())
            }
            Self::Value { writer, reader, ref streams, extreme } => {
                let shared = Channel::State(writer.0, reader.0);
                let channel = streams.first().map_or(shared, |&id| Channel::of(side, id));
                channel.goal(side, extreme, writer.1, reader.1)
            }
            Self::Traffic(id) => Channel::Stream(id).goal(side, Extreme::Possible, 0, 0),
            Self::Runs(_) => return None,
        })
    }

    fn tell(&self, mut story: Story, side: &Side, witness: &Witness) -> Timeline {
        let graph = side.graph();
        match *self {
            Self::Order(first, second) | Self::Overlap(first, second) => {
                let mut jobs = [first, second].map(|turn| job(side, turn));
                jobs.sort_by_key(|&job| witness.place(graph.jobs[job].start));
                story.job(jobs[0], [false, true]);
                story.job(jobs[1], [true, false]);
                story.rivals(jobs[0]);
            }
            Self::Deadline(turn) => {
                let late = job(side, turn);
                story.job(late, [false, true]);
                story.rivals(late);
                let due = graph.runs[graph.jobs[late].run].due;
                due.into_iter().for_each(|due| story.deadline(late, due));
            }
            Self::Value { writer, reader, ref streams, extreme } => {
                let (sender, receiver) = (job(side, writer), job(side, reader));
                let is_missed = extreme == Extreme::Possible;
                let ports = streams.iter().filter(|&&id| is_between_threads(side, id));
                let mut reads = ports.map(|&id| (id, read(side, witness, id, writer, reader)));
                // Any one twin may be the one that gives the guarantee.
                let kept = reads.find(|&(_, (_, missed))| missed == is_missed);
                let is_plain = kept.is_none();
                story.job(sender, [is_plain && is_missed, is_plain && !is_missed]);
                story.job(receiver, [is_plain && !is_missed, is_plain && is_missed]);
                if let Some((id, (reading, _))) = kept {
                    let message = graph.messages[id][writer.1];
                    story.message(id, sender, message, !Channel::Stream(id).is_delayed(side));
                    story.read(id, receiver, reading, is_missed);
                }
                story.rivals(sender);
            }
            Self::Traffic(id) => {
                let stream = &side.design.streams[id];
                let sent = side.jobs(stream.producer).zip(&graph.messages[id]).take(RUNS_TOLD);
                for (sender, &message) in sent {
                    story.job(sender, [false, false]);
                    story.message(id, sender, message, true);
                }
                let taken = side.jobs(stream.consumers[0]).take(RUNS_TOLD);
                taken.for_each(|receiver| story.job(receiver, [false, false]));
            }
            Self::Runs(ref tasks) => {
                tasks.iter().for_each(|&task| story.job(side.job(task, 0), [false, true]));
            }
        }
        story.timeline()
    }
}

fn is_between_threads(side: &Side, id: StreamId) -> bool {
    side.design.streams[id].kind == StreamKind::Port
}

/// The event at which the reader reads, and whether it misses the writer's value.
fn read(side: &Side, witness: &Witness, id: StreamId, from: Turn, to: Turn) -> (EventId, bool) {
    let (graph, channel) = (side.graph(), Channel::Stream(id));
    let (written, run) = (from.1, graph.run(reader(side.design, id), to.1));
    if channel.is_delayed(side) {
        let sent = graph.run(writer(side.design, id), written).frame;
        return (run.release, run.frame.release < handed_over(side.design, id, sent));
    }
    let start = graph.jobs[run.jobs.start].start;
    (start, witness.place(start) < witness.place(graph.messages[id][written].arrive))
}
