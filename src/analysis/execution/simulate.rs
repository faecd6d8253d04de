//! Runs a job graph as close to a plan as its rules allow.
//!
//! Each clock keeps an agenda of events with the moments at which they are wanted. An event that
//! must happen now is pushed through: since any job may end at any moment, whatever stands in its
//! way is cut short.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::bounds::Bounds;
use super::graph::*;
use super::moment::{Moment, Picos};
use super::plan::Plan;
use super::trace::{Spell, Step, Trace};
use crate::design::{ClockId, CoreId};

mod cores;
mod events;

/// The execution as far as it gets. It stops early at a deadlock, or at a deadline that the plan
/// has made it miss.
pub fn simulate(graph: &JobGraph, bounds: &Bounds, plan: &Plan) -> Trace {
    let mut simulator = Simulator::new(graph, bounds, plan);
    simulator.begin();
    loop {
        while let Some(Reverse((_, clock))) = simulator.runnable.pop() {
            simulator.run(clock);
        }
        if simulator.is_over() || !simulator.deliver_for_markers() && !simulator.give_up_a_wait() {
            return simulator.trace;
        }
    }
}

struct Simulator<'a> {
    graph: &'a JobGraph,
    bounds: &'a Bounds,
    plan: &'a Plan,
    trace: Trace,
    done: IndexVec<EventId, bool>,
    /// How many of an event's causes are still to come. A quorum counts as one.
    missing: IndexVec<EventId, u32>,
    quorum_missing: FxHashMap<EventId, usize>,
    not_until: FxHashMap<EventId, Moment>,
    /// The markers that wait for each slow message.
    awaited_by: FxHashMap<EventId, SmallVec<[EventId; 2]>>,
    /// For a marker, the messages across clocks that are sent and that it waits for.
    in_flight: FxHashMap<EventId, Vec<EventId>>,
    boundaries_passed: usize,
    /// Events that happen as soon as they can.
    eager: Vec<EventId>,
    clocks: IndexVec<ClockId, Clock>,
    runnable: BinaryHeap<Reverse<(Picos, ClockId)>>,
    cores: cores::Cores,
    /// Those of the plan's last events that are still to come.
    last: FxHashSet<EventId>,
    shares_locks: bool,
}

#[derive(Clone, Default)]
struct Clock {
    now: Picos,
    instants_passed: usize,
    agenda: BinaryHeap<Reverse<Entry>>,
    /// Events that must happen before the clock goes on.
    overdue: Vec<EventId>,
    /// The spells since its last step.
    spells: Vec<Spell>,
    is_runnable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    moment: Moment,
    rank: u32,
    event: EventId,
    need: Need,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    /// If nothing that is wanted later stands in its way.
    Wanted,
    /// If others can be cut short for it.
    Urgent,
    Required,
}

#[derive(PartialEq)]
enum Push {
    Done,
    /// It waits for another clock.
    Stalled,
    Refused,
}

impl<'a> Simulator<'a> {
    fn new(graph: &'a JobGraph, bounds: &'a Bounds, plan: &'a Plan) -> Self {
        let mut missing: IndexVec<_, _> =
            graph.events.indices().map(|e| graph.after.of(e).len() as u32).collect();
        graph.quorums.keys().for_each(|&dispatch| missing[dispatch] += 1);
        Self {
            graph,
            bounds,
            plan,
            trace: Trace { steps: Vec::with_capacity(graph.events.len()), ..Trace::default() },
            done: index_vec![false; graph.events.len()],
            missing,
            quorum_missing: graph
                .quorums
                .iter()
                .map(|(&dispatch, quorum)| (dispatch, quorum.count))
                .collect(),
            not_until: FxHashMap::default(),
            awaited_by: FxHashMap::default(),
            in_flight: FxHashMap::default(),
            boundaries_passed: 0,
            eager: Vec::new(),
            clocks: index_vec![Clock::default(); graph.instants.len()],
            runnable: BinaryHeap::new(),
            cores: cores::Cores::new(graph),
            last: plan.last.iter().copied().collect(),
            shares_locks: graph.locks.indices().any(|lock| graph.spans_clocks(lock)),
        }
    }

    fn is_over(&self) -> bool {
        !self.plan.last.is_empty() && self.last.is_empty()
    }

    fn begin(&mut self) {
        let graph = self.graph;
        for &event in &self.plan.urgent {
            self.schedule(event, self.plan.wanted[event], Need::Urgent);
        }
        for (id, event) in graph.events.iter_enumerated() {
            // A clock that did not wait for other clocks could not keep to the plan.
            let foreign = |&cause: &EventId| graph.events[cause].clock != event.clock;
            if self.missing[id] == 0 {
                self.enable(id);
            } else if self.clocks.len() > 1
                && graph.is_chosen_freely(id)
                && graph.after.of(id).iter().any(foreign)
            {
                self.schedule_as_planned(id);
            }
        }
        self.fire_eager();
        self.clocks.indices().for_each(|clock| self.wake(clock));
    }

    fn schedule(&mut self, event: EventId, moment: Moment, need: Need) {
        if let Some(clock) = self.graph.events[event].clock {
            let entry = Entry { moment, rank: self.plan.rank[event], event, need };
            self.clocks[clock].agenda.push(Reverse(entry));
        }
    }

    fn schedule_as_planned(&mut self, event: EventId) {
        let wanted =
            self.plan.wanted[event].max(self.not_until.get(&event).copied().unwrap_or_default());
        match self.bounds.latest[event] {
            _ if !self.graph.is_timed() => self.schedule(event, Moment::default(), Need::Urgent),
            latest if latest <= wanted => self.schedule(event, latest, Need::Required),
            _ => self.schedule(event, wanted, Need::Wanted),
        }
    }

    fn wake(&mut self, clock: ClockId) {
        if !std::mem::replace(&mut self.clocks[clock].is_runnable, true) {
            let key = if self.plan.leader == Some(clock) { -1 } else { self.clocks[clock].now };
            self.runnable.push(Reverse((key, clock)));
        }
    }

    fn next_instant(&self, clock: ClockId) -> Option<(Picos, EventId)> {
        self.graph.instants[clock].get(self.clocks[clock].instants_passed).copied()
    }

    fn moment(&self, clock: ClockId) -> Moment {
        let now = self.clocks[clock].now;
        let pending = self.next_instant(clock).is_some_and(|(time, _)| time == now);
        if pending { Moment::before(now) } else { Moment::after(now) }
    }

    fn due_entry(&self, clock: ClockId) -> Option<Entry> {
        let top = self.clocks[clock].agenda.peek().map(|top| top.0);
        top.filter(|entry| entry.moment <= self.moment(clock))
    }

    /// Runs one clock until its time advances or it has to wait for another.
    fn run(&mut self, clock: ClockId) {
        let start = self.clocks[clock].now;
        while !self.is_over() && self.advance(clock) {
            if self.clocks[clock].now > start && !self.runnable.is_empty() {
                self.clocks[clock].is_runnable = false;
                return self.wake(clock);
            }
        }
        self.clocks[clock].is_runnable = false;
    }

    /// Does the next thing on a clock, and tells whether there was one.
    fn advance(&mut self, clock: ClockId) -> bool {
        if let Some(entry) = self.due_entry(clock) {
            self.clocks[clock].agenda.pop();
            match self.push(entry.event, clock, entry.need != Need::Wanted) {
                Push::Done => {}
                Push::Refused => self.put_off(entry, clock),
                Push::Stalled => {
                    self.clocks[clock].agenda.push(Reverse(entry));
                    return false;
                }
            }
            return true;
        }
        if !self.graph.is_timed() {
            return self.retry_refused(clock);
        }
        if let Some(event) = self.clocks[clock].overdue.pop() {
            let pushed = self.push(event, clock, true) == Push::Done;
            self.clocks[clock].overdue.extend((!pushed).then_some(event));
            return pushed;
        }
        let running = self.choose_running(clock);
        if let Some(step) = running.iter().find_map(|&(_, leg)| self.step_now(leg, clock)) {
            return self.push(step, clock, true) == Push::Done;
        }
        match self.next_instant(clock) {
            Some((time, instant)) if time == self.clocks[clock].now => {
                self.push(instant, clock, true) == Push::Done
            }
            next => self.pass_time(clock, next.map(|(time, _)| time), &running),
        }
    }

    fn put_off(&mut self, entry: Entry, clock: ClockId) {
        let latest = self.bounds.latest[entry.event];
        if entry.need == Need::Required || !self.graph.is_timed() {
            self.clocks[clock].overdue.push(entry.event);
        } else if latest != Moment::NEVER && self.missing[entry.event] == 0 {
            self.schedule(entry.event, latest, Need::Required);
        }
    }

    /// Without time, only a lock can refuse an event, and it may be free by now.
    fn retry_refused(&mut self, clock: ClockId) -> bool {
        let steps = self.trace.steps.len();
        for event in std::mem::take(&mut self.clocks[clock].overdue) {
            if self.push(event, clock, true) != Push::Done {
                self.clocks[clock].overdue.push(event);
            }
        }
        self.trace.steps.len() > steps
    }

    fn pass_time(
        &mut self,
        clock: ClockId,
        instant: Option<Picos>,
        running: &[(CoreId, LegId)],
    ) -> bool {
        let now = self.clocks[clock].now;
        while self.clocks[clock].agenda.peek().is_some_and(|top| self.done[top.0.event]) {
            self.clocks[clock].agenda.pop();
        }
        let wanted = self.clocks[clock].agenda.peek().map(|top| top.0.moment);
        if instant.is_none() && self.graph.regime == Regime::Late {
            return false;
        }
        let turns = running.iter().flat_map(|&(core, leg)| self.next_turn(core, leg, now));
        let wanted_time = wanted.filter(|&moment| moment != Moment::NEVER).map(Moment::time);
        let Some(until) = instant.into_iter().chain(wanted_time).chain(turns).min() else {
            // Time is up, so what was put off for ever happens now.
            let last = self.clocks[clock].agenda.pop();
            return last.is_some_and(|last| {
                self.missing[last.0.event] > 0 || self.push(last.0.event, clock, true) == Push::Done
            });
        };
        self.spend(running, until - now);
        let first = self.trace.running.len() as u32;
        self.trace.running.extend(running);
        let line = self.line_of(clock);
        let running = first..self.trace.running.len() as u32;
        self.clocks[line].spells.push(Spell { clock, until, running });
        self.clocks[clock].now = until;
        true
    }

    /// When all clocks wait, delivers the messages that their instants need, or else the next boundary.
    fn deliver_for_markers(&mut self) -> bool {
        let reached = |clock| self.next_instant(clock).filter(|it| it.0 == self.clocks[clock].now);
        let boundary = self.graph.boundaries.get(self.boundaries_passed).copied();
        let markers: Vec<_> = self.clocks.indices().filter_map(reached).chain(boundary).collect();
        markers.into_iter().any(|(_, marker)| self.deliver_for(marker))
    }

    fn deliver_for(&mut self, marker: EventId) -> bool {
        let (mut arrivals, mut delivered) =
            (self.in_flight.remove(&marker).unwrap_or_default(), false);
        arrivals.sort_unstable();
        for arrival in arrivals {
            if let Some(clock) = self.graph.events[arrival].clock.filter(|_| !self.done[arrival]) {
                self.fire(arrival);
                self.wake(clock);
                delivered = true;
            }
        }
        delivered
    }

    /// When all clocks wait for each other, lets one go on without the event that it waits for.
    fn give_up_a_wait(&mut self) -> bool {
        let waiting =
            self.clocks.indices().filter_map(|clock| Some((self.due_entry(clock)?, clock)));
        let Some((entry, clock)) = waiting.min_by_key(|(entry, _)| (entry.need, entry.moment))
        else {
            return false;
        };
        self.clocks[clock].agenda.pop();
        self.put_off(entry, clock);
        let latest = self.bounds.latest[entry.event];
        if entry.need != Need::Required && latest != Moment::NEVER {
            self.schedule(entry.event, latest, Need::Required);
        }
        self.wake(clock);
        true
    }

    /// The clock that keeps the spells of this one. A wait for a lock that another clock holds must
    /// be told before the step that frees it, so then one keeps them all.
    fn line_of(&self, clock: ClockId) -> ClockId {
        if self.shares_locks { ClockId::new(0) } else { clock }
    }

    fn record(&mut self, event: EventId) {
        let first = self.trace.spells.len() as u32;
        let time = self.graph.events[event].clock.map_or(0, |clock| {
            let line = self.line_of(clock);
            self.trace.spells.append(&mut self.clocks[line].spells);
            self.clocks[clock].now
        });
        self.trace.steps.push(Step { event, time, spells: first..self.trace.spells.len() as u32 });
    }
}
