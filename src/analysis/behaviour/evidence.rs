//! Tells an execution of the variant as a short timeline and a sentence about its times.

use super::freshness::{Channel, Extreme};
use super::side::Side;
use super::sides::Sides;
use super::story::Story;
use super::{AgeQuestion, Deadlock, Evidence, grounds};
use crate::analysis::execution::*;
use crate::analysis::names::Names;
use crate::analysis::{Action, Pair};
use crate::design::{Protocol, Time};
use crate::diagnostic::Label;

/// A longer circular wait is shown in part.
const MAX_WAITS_SHOWN: usize = 6;

pub struct Narrator<'a> {
    names: Names<'a>,
    pair: &'a Pair<'a>,
}

impl<'a> Narrator<'a> {
    pub fn new(pair: &'a Pair<'a>) -> Self {
        Self { names: Names::new(pair), pair }
    }

    /// The jobs are the base's.
    pub fn reorder(
        &self,
        sides: &Sides,
        (first, second): (JobId, JobId),
        witness: &Witness,
    ) -> Evidence {
        let old = &sides.base.graph().jobs;
        let given = grounds::of_order(&sides.base, old[first].end(), old[second].start);
        let (first, second) = (sides.partner(first), sides.partner(second));
        let (jobs, mut story) =
            (&sides.variant.graph().jobs, Story::new(&self.names, &sides.variant, witness));
        story.job(first, [false, true]);
        story.job(second, [true, false]);
        story.rivals(first);
        let timing = story.lateness(
            first,
            jobs[first].end(),
            jobs[second].start,
            &format!("`{}` starts", story.name(second)),
        );
        let safe_offset = safe_offset(&sides.variant, jobs[first].end(), second);
        Evidence {
            timeline: story.timeline(),
            runs: runs(&sides.variant, [first, second]),
            timing,
            safe_offset,
            given,
            second_comparison: sides.second,
        }
    }

    pub fn age(
        &self,
        sides: &Sides,
        question: &AgeQuestion,
        (channel, written, read): (Channel, usize, usize),
        extreme: Extreme,
        witness: &Witness,
    ) -> Evidence {
        let (side, graph) = (&sides.variant, sides.variant.graph());
        let mut story = Story::new(&self.names, side, witness);
        let (producer, consumer) = match channel {
            Channel::Stream(stream) => {
                (side.design.streams[stream].producer, side.design.streams[stream].consumers[0])
            }
            Channel::State(producer, consumer) => (producer, consumer),
        };
        let (producer, consumer) = (side.job(producer, written), side.job(consumer, read));
        let goal = channel.goal(side, extreme, written, read);
        let (arrival, mut reading) = if extreme == Extreme::Sure {
            (goal.pending[0], goal.done[0])
        } else {
            (goal.done[0], goal.pending[0])
        };
        let is_delayed = channel.is_delayed(side);
        if is_delayed {
            reading = graph.runs[graph.jobs[consumer].run].release;
        }
        story.job(producer, [false, false]);
        story.job(consumer, [false, false]);
        if let Channel::Stream(stream) = channel {
            story.message(stream, producer, graph.messages[stream][written], !is_delayed);
            story.read(stream, consumer, reading, extreme == Extreme::Sure);
        }
        let reads = format!("`{}` reads", story.name(consumer));
        let timing = match extreme {
            _ if is_delayed => {
                story.time(reading).map(|time| format!("{reads} at {time} what was due by then"))
            }
            Extreme::Sure => {
                story.rivals(producer);
                story.lateness(producer, arrival, reading, &reads)
            }
            Extreme::Possible => story.earliness(producer, arrival, reading, &reads),
        };
        let safe_offset = safe_offset(side, arrival, consumer)
            .filter(|_| extreme == Extreme::Sure && !is_delayed);
        let given = match &question.twins[..] {
            [twin] if twin.len() == 1 && extreme == Extreme::Sure => {
                grounds_of_freshness(&sides.base, Channel::of(&sides.base, twin[0]), written, read)
            }
            _ => Vec::new(),
        };
        Evidence {
            timeline: story.timeline(),
            runs: [written, read],
            timing,
            safe_offset,
            given,
            second_comparison: sides.second,
        }
    }

    pub fn race(
        &self,
        sides: &Sides,
        (first, second): (JobId, JobId),
        witness: &Witness,
    ) -> Evidence {
        let mut story = Story::new(&self.names, &sides.variant, witness);
        story.job(first, [true, false]);
        story.job(second, [true, false]);
        Evidence {
            timeline: story.timeline(),
            runs: runs(&sides.variant, [first, second]),
            timing: None,
            safe_offset: None,
            given: Vec::new(),
            second_comparison: sides.second,
        }
    }

    pub fn overrun(&self, side: &Side, job: JobId, witness: &Witness) -> Evidence {
        let (graph, mut story) = (side.graph(), Story::new(&self.names, side, witness));
        story.job(job, [false, true]);
        story.rivals(job);
        let (due, name) = (graph.runs[graph.jobs[job].run].due, story.name(job));
        due.into_iter().for_each(|due| story.deadline(job, due));
        // The event for a deadline that is not periodic can come after it.
        let release = graph.runs[graph.jobs[job].run].release;
        let deadline = match graph.gaps_from(release).iter().find(|gap| Some(gap.to) == due) {
            Some(gap) => story.time(release).map(|time| as_time(picos(time) + gap.time)),
            None => due.and_then(|due| story.time(due)),
        };
        let timing = deadline.map(|deadline| match story.time(graph.jobs[job].end()) {
            Some(end) if end.0 > deadline.0 + 1 => {
                format!("`{name}` is due at {deadline}, and can run until {end}")
            }
            _ => format!("`{name}` is due at {deadline}, and can still be unfinished then"),
        });
        Evidence {
            timeline: story.timeline(),
            runs: runs(side, [job, job]),
            timing,
            safe_offset: None,
            given: Vec::new(),
            second_comparison: false,
        }
    }

    pub fn tell_deadlock(&self, deadlock: &mut Deadlock) {
        for &id in deadlock.cycle.iter().take(MAX_WAITS_SHOWN) {
            let stream = &self.pair.variant.streams[id];
            let (lane, subject) =
                (self.names.lane(stream.consumers[0]), self.names.variant_task(stream.producer));
            deadlock.timeline.add(lane, Action::Waits, subject, true);
        }
    }
}

fn runs(side: &Side, jobs: [JobId; 2]) -> [usize; 2] {
    jobs.map(|job| side.graph().number_of(side.graph().jobs[job].run))
}

/// Only a sampled stream is fresh for reasons that lie elsewhere than on its connection.
fn grounds_of_freshness(base: &Side, channel: Channel, written: usize, read: usize) -> Vec<Label> {
    let Channel::Stream(id) = channel else { return Vec::new() };
    let (stream, graph) = (&base.design.streams[id], base.graph());
    let known = written < graph.messages[id].len() && read < base.job_count(stream.consumers[0]);
    if !known || !graph.is_timed() || stream.is_awaited() || stream.remote {
        return Vec::new();
    }
    let reader = graph.jobs[base.job(stream.consumers[0], read)];
    grounds::of_order(base, graph.messages[id][written].arrive, reader.start)
}

/// An offset that releases the job after the event, where execution times bound that event.
fn safe_offset(side: &Side, event: EventId, job: JobId) -> Option<Time> {
    let (graph, bounds) = (side.graph(), &side.oracle.bounds);
    let (job, run) = (graph.jobs[job], &graph.runs[graph.jobs[job].run]);
    let is_periodic =
        side.design.threads[side.design.bodies[run.body].thread].protocol == Protocol::Periodic;
    let same_clock = graph.is_timed() && graph.events[event].clock == graph.events[job.start].clock;
    let offset = bounds.latest[event].time() - run.frame.start;
    let fits = run.frame.release - run.frame.start < offset && offset < run.frame.period;
    (is_periodic && same_clock && fits && !bounds.latest[event].is_after_releases())
        .then(|| as_time(offset))
}
