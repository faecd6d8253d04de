//! How many messages can wait at the ports of one design.
//!
//! The most wait just before a late read, when an earlier read has just missed a message. Frames
//! alone bound that number. Only where the bound is more than the queue holds is the oracle asked,
//! and both reads are then replayed.

use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::series::{self, Counts, Series};
use super::{Need, occupancy};
use crate::analysis::Options;
use crate::analysis::behaviour::freshness::{Channel, Extreme};
use crate::analysis::behaviour::setting::Setting;
use crate::analysis::behaviour::side::Side;
use crate::analysis::certify::Claim;
use crate::analysis::execution::*;
use crate::design::{BodyId, Design, Queue, StreamId};

/// An event or event data port, with those of its streams that were asked for.
pub struct Port {
    pub reader: BodyId,
    pub streams: Vec<StreamId>,
    pub queue: Queue,
    /// Whether each arrival is a dispatch of its own.
    pub dispatches: bool,
    /// The time after which its arrivals and reads repeat.
    cycle: Picos,
}

#[derive(Clone, Debug)]
pub struct Backlog {
    pub need: Need,
    /// Absent unless executions show the need.
    pub fill: Option<Fill>,
}

/// Runs are counted from zero.
#[derive(Clone, Debug)]
pub struct Fill {
    /// The last run of the reader that finds the queue empty, or leaves it so.
    pub early: Option<usize>,
    pub late: usize,
    /// The runs of each stream's writer whose messages arrive between the two.
    pub messages: Vec<(StreamId, std::ops::Range<usize>)>,
}

impl Backlog {
    /// Absent if it is neither proved nor shown.
    pub fn overflows(&self, port: &Port) -> Option<bool> {
        match self.need {
            Need::Unbounded => Some(true),
            Need::Exactly(most) => Some(most > port.queue.size),
            Need::AtMost(most) => (most <= port.queue.size).then_some(false),
            Need::AtLeast(least) => (least > port.queue.size).then_some(true),
        }
    }
}

/// The ports at which the streams end.
pub fn ports(design: &Design, paces: &Paces, streams: impl Iterator<Item = StreamId>) -> Vec<Port> {
    let mut cycles: IndexVec<BodyId, Picos> = index_vec![1; design.bodies.len()];
    for &body in paces.groups.iter().flatten() {
        let drivers = paces.drivers(design, body).map(|stream| cycles[writer(design, stream)]);
        cycles[body] = drivers.chain(paces.bodies[body].own_period).fold(1, lcm);
    }
    let (mut ports, mut places) = (Vec::new(), FxHashMap::default());
    for id in streams {
        let (stream, reader) = (&design.streams[id], reader(design, id));
        let Some(queue) = stream.queue else { continue };
        let place = *places.entry((reader, &stream.destination.name)).or_insert_with(|| {
            let cycle = cycles[reader];
            ports.push(Port { reader, streams: Vec::new(), queue, dispatches: true, cycle });
            ports.len() - 1
        });
        let port = &mut ports[place];
        port.streams.push(id);
        port.dispatches &= stream.triggers && !stream.is_blocking();
        port.cycle = lcm(port.cycle, cycles[writer(design, id)]);
    }
    ports
}

impl Port {
    /// Whether messages arrive faster than they are taken.
    pub fn grows(&self, design: &Design, paces: &Paces) -> bool {
        let rates = self.streams.iter().map(|&it| paces.bodies[writer(design, it)].rate);
        let (arrivals, reads) =
            (rates.fold(Rate::NONE, Rate::plus), paces.bodies[self.reader].rate);
        !self.queue.takes_all && !self.dispatches && arrivals.max(reads) != reads
    }
}

/// What rates and frames say of each port.
pub fn by_frames(
    design: &Design,
    paces: &Paces,
    ports: &[Port],
    options: &Options,
) -> Vec<Backlog> {
    let enough = ports.iter().map(|port| port.cycle).max();
    let setting =
        enough.and_then(|_| Setting::with_hyper_period(&[(design, paces)], 1, enough).ok());
    let laid_out = setting.filter(|it| it.cut_off.is_none());
    let laid_out = laid_out.map(|it| (Frames::new(design, paces, it.horizon), it.span));
    let bound = |port: &Port| {
        let (frames, span) = laid_out.as_ref()?;
        let writers = port.streams.iter().map(|&stream| writer(design, stream));
        if writers.chain((!port.dispatches).then_some(port.reader)).any(|it| frames.cut_short[it]) {
            return None;
        }
        if port.dispatches {
            return Some(most_frames_at_once(design, frames, port));
        }
        let count =
            |&stream: &StreamId| counts_by_frames(design, paces, frames, *span, port, stream);
        let counts = port.streams.iter().map(count).collect_vec();
        let is_endless = counts.iter().all(|it| it.sure.is_endless());
        is_endless.then(|| worst_read(&counts, port.queue.takes_all).0)
    };
    // The checker lays the cycles out that the search only extrapolates.
    let checker = options.certifier.as_ref().zip(laid_out.as_ref()).map(|(certifier, it)| {
        let until = (3 * it.1).max(it.0.last_settled());
        (certifier, Frames::new(design, paces, until), until)
    });
    let is_confirmed = |port: &Port, most: u64| {
        checker.as_ref().is_none_or(|(certifier, frames, until)| {
            let holds = occupancy::holds_at_most(design, frames, *until, port, most);
            certifier.sift(Claim::QueueBound, [holds]);
            holds
        })
    };
    let need = |port: &Port| match port.grows(design, paces) {
        true => Need::Unbounded,
        false => {
            bound(port).filter(|&it| is_confirmed(port, it)).map_or(Need::AtLeast(1), Need::AtMost)
        }
    };
    ports.iter().map(|port| Backlog { need: need(port), fill: None }).collect()
}

/// A message that dispatches is taken within the frame of its sender.
fn most_frames_at_once(design: &Design, frames: &Frames, port: &Port) -> u64 {
    let mut changes = BTreeMap::<Picos, i64>::new();
    for &stream in &port.streams {
        for (run, frame) in frames.runs[writer(design, stream)].iter().enumerate() {
            *changes.entry(frame.release).or_default() += 1;
            *changes.entry(frames.arrival(stream, run).settled).or_default() -= 1;
        }
    }
    let open = changes.values().scan(0, |open, change| {
        *open += change;
        Some(*open as u64)
    });
    open.max().unwrap_or(0)
}

fn counts_by_frames(
    design: &Design,
    paces: &Paces,
    frames: &Frames,
    span: Picos,
    port: &Port,
    stream: StreamId,
) -> Counts {
    let writes = &frames.runs[writer(design, stream)];
    let reads = frames.runs[port.reader].iter().take_while(|frame| frame.start < span);
    let sure = reads.clone().enumerate().map(|(run, read)| {
        let is_there = |&write: &_| {
            frames.open_ended_delay(stream, write).unwrap_or(0) + write.settled <= read.start
        };
        let is_blocking = design.streams[stream].is_blocking();
        let awaited = is_blocking.then(|| frames.awaited_in_order(stream, port.reader, run));
        writes.partition_point(is_there).max(awaited.flatten().map_or(0, |run| run + 1)) as i64
    });
    let possible = reads.map(|read| writes.partition_point(|it| it.start < read.settled) as i64);
    let series = |known| Series::of_messages((design, paces), stream, known, Some(port.cycle));
    Counts { sure: series(sure.collect()), possible: series(possible.collect()) }
}

/// The most messages that wait, with the early and the late read that let them.
fn worst_read(counts: &[Counts], takes_all: bool) -> (u64, Option<usize>, usize) {
    let runs = counts.iter().map(|it| it.sure.telling_runs()).min().unwrap_or(0);
    // After a read that leaves the queue empty, `gone` messages have arrived.
    let (mut worst, mut early, mut gone) = ((0, None, 0), None, 0);
    for run in 0..runs {
        let possible: i64 = counts.iter().map(|it| it.possible.at(run)).sum();
        if possible - gone > worst.0 as i64 {
            worst = ((possible - gone) as u64, early, run);
        }
        let sure: i64 = counts.iter().map(|it| it.sure.at(run)).sum();
        (early, gone) =
            if takes_all || sure <= gone + 1 { (Some(run), sure) } else { (early, gone + 1) };
    }
    worst
}

/// Settles the backlogs of the chosen ports by their executions. Tells if it finds that none counts.
pub fn by_executions(
    (design, paces): (&Design, &Paces),
    chosen: Vec<(&Port, &mut Backlog)>,
    unstated_as_zero: bool,
    options: &Options,
) -> bool {
    let setting =
        (!chosen.is_empty()).then(|| Setting::new(&[(design, paces)], 1)?.covering(design));
    let Some(Ok(setting)) = setting else { return false };
    let how = setting.unrolling(unstated_as_zero);
    let Ok(mut side) = Side::new(design, paces, &setting, how, options) else { return true };
    let cycle = setting.cut_off.is_none().then(|| paces.hyper_period(design));
    let streams = chosen.iter().flat_map(|(port, _)| port.streams.iter().copied()).collect_vec();
    let counts = series::counts(&mut side, &streams, cycle);
    let (mut rest, mut goals, mut claims) = (&counts[..], Vec::new(), Vec::new());
    for (port, backlog) in chosen {
        let own = rest.split_off(..port.streams.len()).unwrap_or_default();
        let known = if let Need::AtMost(most) = backlog.need { Some(most) } else { None };
        let (most, early, late) = match port.dispatches {
            true => worst_dispatch(&side, port, own),
            false => worst_read(own, port.queue.takes_all),
        };
        let is_bound = own.iter().all(|it| it.sure.is_endless());
        let most = known.map_or(most, |known| most.min(known));
        if is_bound {
            backlog.need = Need::AtMost(most);
        }
        if most > port.queue.size {
            let from = |it: &Counts| early.map_or(0, |run| it.sure.at(run)) as usize;
            let messages = own.iter().map(|it| from(it)..it.possible.at(late) as usize);
            let fill = Fill {
                early,
                late,
                messages: port.streams.iter().copied().zip(messages).collect(),
            };
            let first = goals.len();
            goals.extend(
                early
                    .filter(|_| !port.dispatches)
                    .and_then(|run| goal(&side, port, own, Extreme::Sure, run)),
            );
            goals.extend(goal(&side, port, own, Extreme::Possible, late));
            let need = if is_bound || known == Some(most) {
                Need::Exactly(most)
            } else {
                Need::AtLeast(most)
            };
            claims.push((backlog, first..goals.len(), Backlog { need, fill: Some(fill) }));
        }
    }
    let witnesses = side.oracle.witnesses(&goals);
    for (backlog, own, claim) in claims {
        if witnesses[own].iter().all(|witness| matches!(witness, Ok(Some(_)))) {
            *backlog = claim;
        }
    }
    false
}

/// Each run takes the message that dispatched it, which may have come to another port.
fn worst_dispatch(side: &Side, port: &Port, counts: &[Counts]) -> (u64, Option<usize>, usize) {
    let (graph, pace) = (side.graph(), &side.paces.bodies[port.reader]);
    let is_alone = pace.drive == Drive::Triggered
        && pace.triggers.len() == port.streams.len()
        && side.paces.joined(side.design, port.reader).next().is_none();
    let waiting = |run: usize| {
        let frame = graph.run(port.reader, run).frame;
        let past = port.streams.iter().map(|&stream| {
            let writes = &graph.runs[graph.runs_of[writer(side.design, stream)].clone()].raw;
            writes.partition_point(|write| write.frame.settled <= frame.start)
        });
        let taken = if is_alone { run } else { past.sum::<usize>().min(run) };
        let arrived: i64 = counts.iter().map(|it| it.possible.at(run)).sum();
        (arrived - taken as i64).max(0) as u64
    };
    let runs = (0..side.compared[port.reader]).rev();
    let worst = runs.map(|run| (waiting(run), run.checked_sub(1), run)).max_by_key(|it| it.0);
    worst.unwrap_or_default()
}

/// The state in which a run has as few, or as many, messages of all the port's streams as it can.
fn goal(side: &Side, port: &Port, counts: &[Counts], extreme: Extreme, run: usize) -> Option<Goal> {
    let parts = port.streams.iter().zip(counts).filter_map(|(&stream, counts)| {
        let (read, _) = counts.sure.fold(run);
        let written = match extreme {
            Extreme::Sure => counts.sure.at(read),
            Extreme::Possible => counts.possible.at(read) - 1,
        };
        let written =
            usize::try_from(written).ok().filter(|&it| it < side.graph().messages[stream].len())?;
        Some(Channel::Stream(stream).goal(side, extreme, written, read))
    });
    let (done, pending): (Vec<_>, Vec<_>) = parts.map(|it| (it.done[0], it.pending[0])).unzip();
    let [done, pending] = [done, pending].map(|events| events.into_iter().unique().collect());
    Some(Goal { done, pending }).filter(|goal| !goal.done.is_empty())
}
