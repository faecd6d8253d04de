//! The part of an execution that shows a point, in the model's own words.

use crate::design::Time;

/// The events that matter, in the order in which they happen.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timeline {
    pub lanes: Vec<Lane>,
    pub events: Vec<TimelineEvent>,
}

/// A thread or a bus. With times, the threads of one core are drawn together.
#[derive(Clone, Debug, PartialEq)]
pub struct Lane {
    pub name: String,
    /// The core or processor that a thread runs on; empty for a bus or the implicit processor.
    pub place: String,
    pub is_bus: bool,
}

/// One thing that happens in a [`Timeline`].
#[derive(Clone, Debug, PartialEq)]
pub struct TimelineEvent {
    /// An index into the lanes.
    pub lane: usize,
    pub action: Action,
    /// The short name of the task, message, lock or hardware; `#2` marks a later job.
    pub subject: String,
    /// On the clock of its own lane; absent if the designs state no times.
    pub time: Option<Time>,
    /// Whether it is one of the events that break the guarantee.
    pub decisive: bool,
}

/// What happens in a [`TimelineEvent`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Released,
    Starts,
    Ends,
    Sends,
    Arrives,
    Reads,
    Takes,
    /// Waits for ever, for the subject.
    Waits,
    /// The deadline of the subject passes.
    Due,
    /// A message is lost.
    Lost,
    /// Hardware is down, or a job fails.
    Fails,
    /// A task does not run.
    Skipped,
}

impl Timeline {
    /// Appends an event that has no time.
    pub(super) fn add(&mut self, lane: Lane, action: Action, subject: &str, decisive: bool) {
        let (lane, subject) = (self.lane(lane), subject.to_owned());
        self.events.push(TimelineEvent { lane, action, subject, time: None, decisive });
    }

    /// The index of the lane, which is added if it is new.
    #[doc(hidden)]
    pub fn lane(&mut self, lane: Lane) -> usize {
        self.lanes.iter().position(|known| *known == lane).unwrap_or_else(|| {
            self.lanes.push(lane);
            self.lanes.len() - 1
        })
    }
}
