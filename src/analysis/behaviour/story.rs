//! Picks the events that matter out of an execution.

use itertools::Itertools;

use super::side::Side;
use crate::analysis::execution::*;
use crate::analysis::names::{Names, numbered};
use crate::analysis::{Action, Lane, Timeline, TimelineEvent};
use crate::design::{StreamId, Time};

/// How many of the jobs that hold a late one up are shown, and how far back they are looked for.
const MAX_RIVALS: usize = 3;
const RIVAL_SEARCH: usize = 64;

pub struct Story<'a> {
    names: &'a Names<'a>,
    side: &'a Side<'a>,
    witness: &'a Witness,
    told: Vec<Told>,
}

struct Told {
    event: EventId,
    /// Orders what is told at one event.
    turn: i8,
    lane: Lane,
    action: Action,
    subject: String,
    decisive: bool,
}

impl<'a> Story<'a> {
    pub fn new(names: &'a Names<'a>, side: &'a Side<'a>, witness: &'a Witness) -> Self {
        Self { names, side, witness, told: Vec::new() }
    }

    pub fn name(&self, job: JobId) -> String {
        let (graph, job) = (self.side.graph(), self.side.graph().jobs[job]);
        numbered(self.names.variant_task(job.task), graph.number_of(job.run))
    }

    pub fn time(&self, event: EventId) -> Option<Time> {
        let graph = self.side.graph();
        let has_time = graph.is_timed() && graph.events[event].clock.is_some();
        self.witness.sample.time(event).filter(|_| has_time).map(as_time)
    }

    /// The release, start and end of a job; the last two may be decisive.
    pub fn job(&mut self, id: JobId, [start, end]: [bool; 2]) {
        let graph = self.side.graph();
        let job = graph.jobs[id];
        self.tell(graph.runs[job.run].release, 2, id, Action::Released, String::new(), false);
        self.tell(job.start, 0, id, Action::Starts, self.name(id), start);
        self.tell(job.end(), 0, id, Action::Ends, self.name(id), end);
    }

    /// The last jobs that take time on a job's core while it waits.
    pub fn rivals(&mut self, late: JobId) {
        let (graph, trace) = (self.side.graph(), &self.witness.sample.trace);
        let (job, released) =
            (graph.jobs[late], self.witness.sample.time(graph.runs[graph.jobs[late].run].release));
        let core = graph.queues[graph.legs[job.leg].queues[0]].core;
        let steps =
            self.witness.sample.steps_up_to(job.end()).iter().rev().take(if graph.is_timed() {
                RIVAL_SEARCH
            } else {
                0
            });
        let spells = steps
            .flat_map(|step| trace.spells_before(step).iter().rev())
            .filter(|spell| Some(spell.until) > released);
        let running = spells.flat_map(|spell| trace.running_in(spell)).filter(|&&(on, leg)| {
            on == core && graph.jobs[graph.legs[leg].jobs.start].run != job.run
        });
        for leg in running.map(|&(_, leg)| leg).unique().take(MAX_RIVALS).collect_vec() {
            let (first, last) = (graph.legs[leg].jobs.start, graph.legs[leg].jobs.end - 1);
            self.tell(graph.jobs[first].start, 0, first, Action::Starts, self.name(first), false);
            self.tell(graph.jobs[last].end(), 0, last, Action::Ends, self.name(last), false);
        }
    }

    pub fn message(&mut self, id: StreamId, sender: JobId, message: Message, decisive: bool) {
        let (design, stream) = (self.side.design, &self.side.design.streams[id]);
        let is_local = message.send == message.arrive;
        self.tell(
            message.send,
            1,
            sender,
            Action::Sends,
            stream.source.name.clone(),
            decisive && is_local,
        );
        if !is_local {
            let hop = stream
                .routes
                .iter()
                .flatten()
                .next()
                .map(|&hop| &*design.hardware[hop].element.path);
            let lane = Lane {
                name: hop.unwrap_or("network").to_owned(),
                place: String::new(),
                is_bus: true,
            };
            let subject = stream.source.name.clone();
            self.told.push(Told {
                event: message.arrive,
                turn: 0,
                lane,
                action: Action::Arrives,
                subject,
                decisive,
            });
        }
    }

    /// A job reads just after its release, or just before its start.
    pub fn read(&mut self, stream: StreamId, job: JobId, event: EventId, old: bool) {
        let is_release = event == self.side.graph().runs[self.side.graph().jobs[job].run].release;
        let subject = format!(
            "{} {}",
            if old { "old" } else { "new" },
            self.side.design.streams[stream].destination.name
        );
        self.tell(event, if is_release { 3 } else { -1 }, job, Action::Reads, subject, true);
    }

    pub fn deadline(&mut self, job: JobId, due: EventId) {
        self.tell(due, -1, job, Action::Due, self.name(job), true);
    }

    /// In words, how the event of a job comes after what another does.
    pub fn lateness(
        &self,
        job: JobId,
        event: EventId,
        other: EventId,
        does: &str,
    ) -> Option<String> {
        let (graph, name, at) = (self.side.graph(), self.name(job), self.time(other)?);
        if graph.events[event].clock != graph.events[other].clock
            || graph.events[graph.jobs[job].end()].clock != graph.events[other].clock
        {
            return Some(format!(
                "{does} at {at}, on a clock that the times of `{name}` say nothing about"
            ));
        }
        let (released, time) =
            (self.time(graph.runs[graph.jobs[job].run].release)?, self.time(event)?);
        Some(match graph.kind(event) {
            _ if released > at => {
                format!("{does} at {at}, and `{name}` is not released until {released}")
            }
            _ if time == at => format!("{does} at {at}, when `{name}` need not be done yet"),
            EventKind::Arrive(_) => {
                format!("The message of `{name}` can take until {time}, and {does} at {at}")
            }
            _ => format!("`{name}` can run until {time}, and {does} at {at}"),
        })
    }

    /// In words, how the event of a job comes before what another does.
    pub fn earliness(
        &self,
        job: JobId,
        event: EventId,
        other: EventId,
        does: &str,
    ) -> Option<String> {
        let graph = self.side.graph();
        if graph.events[event].clock != graph.events[other].clock {
            return self.lateness(job, event, other, does);
        }
        Some(format!(
            "The value of `{}` can be there at {}, and {does} as late as {}",
            self.name(job),
            self.time(event)?,
            self.time(other)?
        ))
    }

    pub fn timeline(mut self) -> Timeline {
        let told = std::mem::take(&mut self.told)
            .into_iter()
            .filter(|told| self.witness.sample.has(told.event));
        let told = told.sorted_by_key(|told| (self.witness.place(told.event), told.turn));
        let mut timeline = Timeline::default();
        for Told { event, lane, action, subject, decisive, .. } in told {
            let event = TimelineEvent {
                lane: timeline.lane(lane),
                action,
                subject,
                time: self.time(event),
                decisive,
            };
            if !timeline
                .events
                .iter()
                .any(|known| TimelineEvent { decisive, ..known.clone() } == event)
            {
                timeline.events.push(event);
            }
        }
        timeline
    }

    fn tell(
        &mut self,
        event: EventId,
        turn: i8,
        job: JobId,
        action: Action,
        subject: String,
        decisive: bool,
    ) {
        let lane = self.names.lane(self.side.graph().jobs[job].task);
        self.told.push(Told { event, turn, lane, action, subject, decisive });
    }
}
