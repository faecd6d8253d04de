//! Which of a writer's values each job of a reader surely has, and which it can have.

use itertools::Itertools;

use super::side::Side;
use crate::analysis::execution::*;
use crate::design::{BodyId, Delivery, StreamId, StreamKind, TaskId};

/// A way for a value to pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    Stream(StreamId),
    /// The state that two calls share: the second has the value if the first has ended.
    State(TaskId, TaskId),
}

/// The number of a writer's run, or -1 for none. It lies in this range, which is wider than one
/// only where a question stayed open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Newest {
    pub least: isize,
    pub most: isize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extreme {
    /// The newest value that has always arrived when the job reads.
    Sure,
    /// The newest value that can have arrived.
    Possible,
}

impl Channel {
    pub fn of(side: &Side, id: StreamId) -> Self {
        let stream = &side.design.streams[id];
        match stream.kind {
            StreamKind::Port => Self::Stream(id),
            _ => Self::State(stream.producer, stream.consumers[0]),
        }
    }

    pub fn bodies(self, side: &Side) -> (BodyId, BodyId) {
        match self {
            Self::Stream(stream) => (writer(side.design, stream), reader(side.design, stream)),
            Self::State(first, second) => {
                (side.design.tasks[first].body, side.design.tasks[second].body)
            }
        }
    }

    pub fn is_delayed(self, side: &Side) -> bool {
        matches!(self, Self::Stream(stream) if side.design.streams[stream].delivery == Delivery::Delayed)
    }

    /// The state in which the reader's run has missed the writer's, or else has got it.
    pub fn goal(self, side: &Side, extreme: Extreme, written: usize, read: usize) -> Goal {
        let graph = side.graph();
        match self {
            Self::Stream(stream) => {
                let (arrival, run) =
                    (graph.messages[stream][written].arrive, graph.run(self.bodies(side).1, read));
                let start = graph.jobs[run.jobs.start].start;
                match extreme {
                    Extreme::Sure if side.design.streams[stream].is_blocking() => {
                        Goal::overtakes(start, arrival)
                    }
                    Extreme::Sure => Goal::overtakes(run.release, arrival),
                    Extreme::Possible => Goal::overtakes(arrival, start),
                }
            }
            Self::State(first, second) => match extreme {
                Extreme::Sure => side.overtaking(side.job(first, written), side.job(second, read)),
                Extreme::Possible => {
                    side.overtaking(side.job(second, read), side.job(first, written))
                }
            },
        }
    }
}

/// A galloping search for the last run for which something holds.
struct Search {
    channel: usize,
    read: usize,
    newest: Newest,
    probe: isize,
    stride: isize,
    is_open: bool,
    good_enough: Option<isize>,
}

/// For each channel, and each compared run of its reader.
pub fn newest(side: &mut Side, channels: &[Channel], extreme: Extreme) -> Vec<Vec<Newest>> {
    newest_unless(side, channels, extreme, &|_, _| None)
}

/// The same, where `good_enough` may give a value for a channel's position and a run. The search
/// ends once it is known that the sure value is no older, or the possible one no newer.
pub fn newest_unless(
    side: &mut Side,
    channels: &[Channel],
    extreme: Extreme,
    good_enough: &dyn Fn(usize, usize) -> Option<isize>,
) -> Vec<Vec<Newest>> {
    let mut searches = Vec::new();
    for (index, &channel) in channels.iter().enumerate() {
        let reads = 0..side.compared[channel.bodies(side).1];
        let delay = delay(side, channel);
        searches.extend(reads.map(|read| begin(side, (channel, delay), extreme, index, read)));
    }
    for search in &mut searches {
        search.aim(extreme, good_enough(search.channel, search.read));
    }
    loop {
        let open = searches.iter_mut().filter(|search| search.goes_on(extreme)).collect_vec();
        if open.is_empty() {
            break;
        }
        let goals = open
            .iter()
            .map(|search| {
                channels[search.channel].goal(side, extreme, search.probe as usize, search.read)
            })
            .collect_vec();
        for (search, outcome) in open.into_iter().zip(side.oracle.decide(&goals)) {
            match outcome {
                Outcome::Unknown => search.is_open = false,
                outcome => search
                    .advance(matches!(outcome, Outcome::Impossible) == (extreme == Extreme::Sure)),
            }
        }
    }
    let mut results = vec![Vec::new(); channels.len()];
    searches.into_iter().for_each(|search| results[search.channel].push(search.newest));
    results
}

fn begin(
    side: &Side,
    (channel, delay): (Channel, Option<Picos>),
    extreme: Extreme,
    index: usize,
    read: usize,
) -> Search {
    let (graph, (writer, reader)) = (side.graph(), channel.bodies(side));
    let (writes, frame) =
        (&graph.runs[graph.runs_of[writer].clone()].raw, graph.run(reader, read).frame);
    let last_with = |test: &dyn Fn(&Run) -> bool| writes.partition_point(test) as isize - 1;
    let mut newest = Newest { least: -1, most: last_with(&|run| run.frame.start < frame.settled) };
    if let (Channel::Stream(stream), true) = (channel, channel.is_delayed(side)) {
        newest.most =
            last_with(&|run| handed_over(side.design, stream, run.frame) <= frame.release);
        let delay = side.design.streams[stream].delay.map_or(0, |delay| picos(delay.value));
        if extreme == Extreme::Possible || delay <= writes[0].frame.period {
            newest.least = newest.most;
        }
    }
    let is_due = |run: &Run| {
        let sent = side.oracle.bounds.latest[run.end].time().min(run.frame.settled);
        run.frame.settled.max(sent + delay.unwrap_or(0)) <= frame.start
    };
    let guess = match extreme {
        // An awaited message may overtake earlier ones, so the search must not begin below it.
        Extreme::Sure => last_with(&is_due).max(awaited(side, channel, read, newest.most)),
        Extreme::Possible => newest.most,
    };
    Search {
        channel: index,
        read,
        newest,
        probe: guess.max(0).min(newest.most),
        stride: 1,
        is_open: true,
        good_enough: None,
    }
}

/// The delay of a channel's messages, unless they are due by their senders' next releases.
fn delay(side: &Side, channel: Channel) -> Option<Picos> {
    let Channel::Stream(stream) = channel else { return None };
    let body = channel.bodies(side).0;
    open_ended_delay(side.design, stream, work(side.design, body), side.paces.bodies[body].period?)
}

/// The last run of the writer, up to `last`, whose message the reader's run waits for; or -1.
fn awaited(side: &Side, channel: Channel, read: usize, last: isize) -> isize {
    let Channel::Stream(stream) = channel else { return -1 };
    let (graph, messages) = (side.graph(), &side.graph().messages[stream]);
    let first_leg = graph.jobs[graph.run(channel.bodies(side).1, read).jobs.start].leg;
    let causes = graph.after.of(graph.legs[first_leg].steps.start);
    // A single message cannot be overtaken, and a local one never is.
    let can_overtake =
        last > 0 && side.design.streams[stream].remote && side.design.streams[stream].is_blocking();
    let candidates = &messages[..if can_overtake { last as usize + 1 } else { 0 }];
    candidates
        .iter()
        .rposition(|message| causes.contains(&message.arrive))
        .map_or(-1, |run| run as isize)
}

impl Search {
    fn aim(&mut self, extreme: Extreme, good_enough: Option<isize>) {
        self.good_enough = good_enough;
        if let (Extreme::Possible, Some(value)) = (extreme, good_enough) {
            self.probe = self.probe.min(value + 1);
        }
    }

    fn goes_on(&self, extreme: Extreme) -> bool {
        let Newest { least, most } = self.newest;
        let is_good = |value| if extreme == Extreme::Sure { least >= value } else { most <= value };
        self.is_open && least < most && !self.good_enough.is_some_and(is_good)
    }

    fn advance(&mut self, holds: bool) {
        let Newest { least, most } = &mut self.newest;
        let reach = |room: isize| self.stride.min((room + 1) / 2).max(1);
        if holds {
            *least = self.probe;
            self.probe = *least + reach(*most - *least);
        } else {
            *most = self.probe - 1;
            self.probe = *most + 1 - reach(*most - *least);
        }
        self.stride *= 2;
    }
}
