//! Puts an execution of the base beside each counterexample: the same jobs, or the same faults.

use itertools::Itertools;

use super::behaviour::Footing;
use super::behaviour::freshness::Extreme;
use super::behaviour::scene::{self, Scene};
use super::behaviour::{Evidence, Shift};
use super::difference::{Carried, Difference};
use super::faults::{self, Fault, Strike};
use super::links::Links;
use super::names::Names;
use super::wording::Wording;
use super::{Engine, Finding, Options, Pair};
use crate::design::{StreamId, StreamKind, TaskId};

/// How many of the tasks of a deadlock are shown to complete in the base.
const MAX_STUCK_SHOWN: usize = 6;

/// The differences are those of the findings, in the same order.
pub fn add(
    findings: &mut [Finding],
    differences: &[Difference],
    (pair, links, footing): (&Pair, &Links, &Footing),
    options: &Options,
) {
    let options = &Options { engine: Engine::Auto, certifier: None, ..options.clone() };
    let alone = Pair::alone(pair.base);
    let strikes = differences.iter().map(|&difference| strike(pair, difference)).collect_vec();
    let wording = Wording::new(&alone);
    let (mut open, mut scenes) = (Vec::new(), Vec::new());
    let outcomes = faults::repeat_in_base(pair, &strikes);
    for ((finding, &difference), outcome) in findings.iter_mut().zip(differences).zip(outcomes) {
        finding.in_base = match difference {
            Difference::Latency(exceeded) => exceeded.timeline_in_base.clone(),
            _ => outcome.map(|outcome| wording.outcome(&outcome)),
        };
        if finding.counterexample.is_some() && finding.in_base.is_none() {
            open.push(finding);
            scenes.push((scene(pair, links, difference), difference.is_from_second_comparison()));
        }
    }
    let timelines = scene::play(pair, &footing.paces, &Names::new(&alone), &scenes, options);
    for (finding, timeline) in open.into_iter().zip(timelines) {
        finding.in_base = timeline.filter(|timeline| !timeline.events.is_empty());
    }
}

fn strike(pair: &Pair, difference: Difference) -> Option<Strike> {
    Some(match difference {
        Difference::Loss(loss) => Strike {
            faults: loss.scenario.to_vec(),
            hit: loss.trail.iter().rev().filter_map(|&task| pair.in_base[task]).collect(),
            watched: loss.survivor.into_iter().chain([loss.task]).sorted().collect(),
        },
        Difference::CommonCause(shared) => Strike {
            faults: vec![Fault::Down(shared.processor)],
            hit: vec![shared.first],
            watched: vec![shared.first, shared.second],
        },
        _ => return None,
    })
}

fn scene(pair: &Pair, links: &Links, difference: Difference) -> Scene {
    let turns = |first: TaskId, second: TaskId, evidence: &Evidence| {
        ((first, evidence.runs[0]), (second, evidence.runs[1]))
    };
    let runs = || Scene::Runs(difference.tasks().to_vec());
    match difference {
        Difference::Reorder(order) => order.evidence.map_or_else(runs, |evidence| {
            let (first, second) = turns(order.first, order.second, evidence);
            Scene::Order(first, second)
        }),
        Difference::Race(race) => {
            let (first, second) = turns(race.first, race.second, &race.evidence);
            Scene::Overlap(first, second)
        }
        Difference::Overrun(overrun) => Scene::Deadline((overrun.task, overrun.evidence.runs[0])),
        Difference::Age(carried, change) => {
            let (writer, reader) = turns(carried.producer, carried.consumer, &change.evidence);
            let twins = links.twins(carried.place).filter(|twin| !twin.has_gateway());
            let joins_them = |&stream: &StreamId| {
                let (base, stream) = (pair.base, &pair.base.streams[stream]);
                [(stream.producer, writer.0), (stream.consumers[0], reader.0)]
                    .iter()
                    .all(|&(end, task)| base.tasks[end].body == base.tasks[task].body)
            };
            let streams = twins.map(|twin| twin.path[0]).filter(joins_them).collect();
            let extreme =
                if change.shift == Shift::Early { Extreme::Possible } else { Extreme::Sure };
            Scene::Value { writer, reader, streams, extreme }
        }
        Difference::MessageLoss(Carried { twin: Some(twin), .. })
        | Difference::Overflow(Carried { twin: Some(twin), .. }, _)
            if twin.kind == StreamKind::Port =>
        {
            Scene::Traffic(twin.path[twin.path.len() - 1])
        }
        Difference::Loss(loss) => {
            Scene::Runs(loss.survivor.into_iter().chain([loss.task]).collect())
        }
        Difference::Deadlock(deadlock) => {
            let stuck = deadlock.stuck.iter().filter_map(|&task| pair.in_base[task]);
            Scene::Runs(stuck.take(MAX_STUCK_SHOWN).collect())
        }
        _ => runs(),
    }
}
