//! Places, timelines and remedies for lost messages, lost tasks and common causes.

use itertools::Itertools;

use super::{Details, Wording, at_stream, capitalised, connection, flag};
use crate::analysis::difference::Carried;
use crate::analysis::faults::{Aftermath, Fault, Level, Loss, faulty_processors};
use crate::analysis::replicas::CommonCause;
use crate::analysis::{Action, Lane, Remedy, Timeline};
use crate::design::{HardwareId, Stream, StreamId, StreamKind};
use crate::diagnostic::Label;
use crate::prose::enumerate;

/// A finding spells out this many faults of its scenario.
pub const MAX_FAULTS: usize = 4;

impl Wording<'_> {
    pub(super) fn message_loss(&self, carried: Carried<'_>) -> Details {
        let link = carried.link;
        let lossy = link.path.iter().filter(|&&stream| self.variant.streams[stream].lossy);
        let faults = lossy.map(|&stream| Fault::Drop(stream)).collect_vec();
        let (mut details, mut timeline) = (self.faults(&faults), Timeline::default());
        let sent = self.message_name(link.path[0]);
        timeline.add(self.names.lane(link.producer), Action::Sends, sent, false);
        self.strike(&mut timeline, faults[0]);
        details.lost.extend(self.moved_apart(carried.producer, carried.consumer));
        details.given = vec![match carried.twin {
            Some(twin) => at_stream(twin.last(self.base), "the base cannot lose this"),
            None => self.at_task(carried.consumer, "this needs no such message"),
        }];
        details.remedies.extend(self.tolerate_loss_on(carried));
        Details { counterexample: Some(timeline), ..details }
    }

    pub(super) fn loss(&self, loss: &Loss) -> Details {
        let lost = self.partner(loss.task);
        let (mut details, mut timeline) = (self.faults(&loss.scenario), Timeline::default());
        details.remedies.extend(self.tolerate_loss(loss));
        details.given = vec![self.at_task(loss.task, "no such fault stops this")];
        // A processor is down from the start. Other faults may need the survivor to come first.
        let faults = loss.scenario.iter().take(MAX_FAULTS);
        let (down, later): (Vec<Fault>, Vec<_>) = faults.partition(|f| matches!(f, Fault::Down(_)));
        down.into_iter().for_each(|fault| self.strike(&mut timeline, fault));
        if let Some(survivor) = loss.survivor {
            let (task, other) = (self.names.task(loss.task), self.names.task(survivor));
            timeline.add(self.names.lane(self.partner(survivor)), Action::Ends, other, true);
            details.given = vec![
                self.at_task(loss.task, format!("not lost without `{other}`")),
                self.at_task(survivor, format!("stops whenever `{task}` does")),
            ];
            details.lost.extend(self.moved_apart(loss.task, survivor));
            details.remedies.extend(self.fails_separately(loss));
        }
        later.into_iter().for_each(|fault| self.strike(&mut timeline, fault));
        for &skipped in loss.trail.iter().filter(|&&t| !loss.scenario.contains(&Fault::Job(t))) {
            let (lane, name) = (self.names.lane(skipped), self.names.variant_task(skipped));
            timeline.add(lane, Action::Skipped, name, skipped == lost);
        }
        Details { counterexample: Some(timeline), ..details }
    }

    /// The faults, and what becomes of the tasks.
    pub fn outcome(&self, outcome: &Aftermath) -> Timeline {
        let mut timeline = Timeline::default();
        outcome.faults.iter().take(MAX_FAULTS).for_each(|&fault| self.strike(&mut timeline, fault));
        let others = outcome.tasks.iter().filter(|it| !outcome.faults.contains(&Fault::Job(it.0)));
        for &(task, completes) in others {
            let action = if completes { Action::Ends } else { Action::Skipped };
            timeline.add(self.names.lane(task), action, self.names.task(task), true);
        }
        timeline
    }

    /// If a thread has nothing but a few lossy streams, their own tolerances excuse it too.
    /// They are offered only where messages are at fault.
    fn tolerate_loss(&self, &Loss { task, level, .. }: &Loss) -> Option<Remedy> {
        let thread = self.variant.thread_of(self.partner(task));
        let blocking = self.blocking();
        let streams = blocking.streams_of(thread).iter().map(|&id| &self.variant.streams[id]);
        let is_input = |stream: &Stream| self.variant.thread_of(stream.producer) != thread;
        let on_stream =
            |stream| Some(flag("LossTolerant", connection(stream).filter(|_| stream.lossy)?));
        let on_streams = (level == Level::Messages
            && streams.len() <= MAX_FAULTS
            && streams.clone().any(is_input))
        .then(|| streams.map(on_stream).collect::<Option<Vec<_>>>())
        .flatten();
        on_streams.map(Remedy::Tolerate).or_else(|| self.tolerate_task("LossTolerant", task))
    }

    fn fails_separately(&self, loss: &Loss) -> Option<Remedy> {
        let [Fault::Down(processor)] = loss.scenario[..] else { return None };
        let path = &self.variant.hardware[processor].element.path;
        let is_on_it = self.hardware_of(Fault::Job(self.partner(loss.task))).contains(&processor);
        (is_on_it && !path.is_empty())
            .then(|| Remedy::Tolerate(vec![flag("FailsSeparately", path)]))
    }

    pub(super) fn common_cause(&self, shared: &CommonCause) -> Details {
        let fault = Fault::Down(shared.processor);
        let (mut details, mut timeline) = (self.faults(&[fault]), Timeline::default());
        self.strike(&mut timeline, fault);
        for task in [shared.first, shared.second] {
            let (name, partner) = (self.names.task(task), self.partner(task));
            timeline.add(self.names.lane(partner), Action::Skipped, name, true);
            let [old, new] = [(self.base, task), (self.variant, partner)].map(|(design, task)| {
                let thread = &design.threads[design.executor_of(task)];
                thread.binding.unwrap_or(thread.element.span)
            });
            details.given.push(Label::new(old, format!("places `{name}`")));
            details.lost.push(Label::new(new, format!("places `{name}` on the shared one")));
        }
        let part = format!("Bind `{}` to another processor.", self.names.task(shared.second));
        details.remedies.insert(0, Remedy::Redesign(part));
        details.remedies.extend(self.tolerate_task("LossTolerant", shared.second));
        Details { counterexample: Some(timeline), ..details }
    }

    /// The cause, the places and the strengthening remedy for some faults, at least one.
    fn faults(&self, faults: &[Fault]) -> Details {
        let faults = &faults[..faults.len().min(MAX_FAULTS)];
        let hardware =
            faults.iter().flat_map(|&fault| self.hardware_of(fault)).unique().collect_vec();
        let mut streams = faults.iter().filter_map(|fault| match fault {
            Fault::Drop(stream) => Some(&self.variant.streams[*stream]),
            _ => None,
        });
        let messages = streams.clone().map(|stream| at_stream(stream, "this message can be lost"));
        let parts = hardware.iter().map(|&id| &self.variant.hardware[id].element);
        let faulty = parts.clone().map(|part| match part.path.is_empty() {
            true => Label::new(part.span, "its unbound threads share a processor that can fail"),
            false => Label::new(part.span, "this is not `Lossless`"),
        });
        let mut remedies = Vec::new();
        if !hardware.is_empty() {
            remedies
                .push(Remedy::Strengthen(parts.map(|part| flag("Lossless", &part.path)).collect()));
        }
        remedies.extend(streams.find(|stream| self.faulty_hops(stream).is_empty()).map(|stream| {
            Remedy::Redesign(format!(
                "Give {} an `Actual_Connection_Binding` to a bus that is `Chaotic::Lossless`.",
                self.stream(stream)
            ))
        }));
        let names = enumerate(hardware.iter().map(|&id| self.hardware(id)), MAX_FAULTS);
        let cause = match faults[0] {
            _ if hardware.is_empty() => "Connections between processors have no route".to_owned(),
            Fault::Drop(_) => format!("{} can lose messages", capitalised(&names)),
            Fault::Down(_) | Fault::Job(_) => format!("{} can fail", capitalised(&names)),
        };
        Details { lost: messages.chain(faulty).collect(), remedies, cause, ..Details::default() }
    }

    /// What would have to be `Lossless` to rule a fault out.
    fn hardware_of(&self, fault: Fault) -> Vec<HardwareId> {
        match fault {
            Fault::Drop(stream) => self.faulty_hops(&self.variant.streams[stream]),
            Fault::Down(processor) => vec![processor],
            Fault::Job(task) => {
                faulty_processors(self.variant, self.variant.executor_of(task)).collect()
            }
        }
    }

    /// On the route that has the fewest. Empty if there is no route.
    fn faulty_hops(&self, stream: &Stream) -> Vec<HardwareId> {
        let is_faulty = |hop: &HardwareId| self.variant.hardware[*hop].lossless.is_none();
        let routes = stream.routes.iter().filter(|route| !route.is_empty());
        let faulty = routes.map(|route| route.iter().copied().filter(is_faulty).collect_vec());
        faulty.min_by_key(Vec::len).unwrap_or_default()
    }

    fn message_name(&self, stream: StreamId) -> &str {
        let stream = &self.variant.streams[stream];
        let named = connection(stream).and_then(|path| path.rsplit('.').next());
        match stream.kind {
            StreamKind::Request => "request",
            StreamKind::Reply => "reply",
            _ => named.unwrap_or(&stream.source.name),
        }
    }

    pub(super) fn strike(&self, timeline: &mut Timeline, fault: Fault) {
        let name = |id: HardwareId| {
            Some(&*self.variant.hardware[id].element.path).filter(|p| !p.is_empty())
        };

        match fault {
            Fault::Drop(stream) => {
                let hop = self.hardware_of(fault).first().and_then(|&hop| name(hop));
                let name = hop.unwrap_or("no route").to_owned();
                let lane = Lane { name, place: String::new(), is_bus: true };
                timeline.add(lane, Action::Lost, self.message_name(stream), true);
            }
            Fault::Down(processor) => {
                let place = name(processor).unwrap_or_default().to_owned();
                let name = name(processor).unwrap_or("processor");
                let lane = Lane { name: name.to_owned(), place, is_bus: false };
                timeline.add(lane, Action::Fails, name, true);
            }
            Fault::Job(task) => {
                timeline.add(
                    self.names.lane(task),
                    Action::Fails,
                    self.names.variant_task(task),
                    true,
                );
            }
        }
    }
}
