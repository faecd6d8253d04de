//! Plans under which work piles up, and then holds up one thread.

use fastrand::Rng;
use itertools::Itertools;

use crate::analysis::behaviour::side::Side;
use crate::analysis::execution::*;
use crate::design::BodyId;

/// A way to make the runs of one body late.
#[derive(Clone, Copy)]
pub enum Tactic {
    Starve,
    Flood,
    Shuffle(u64),
}

impl Tactic {
    /// In the order in which they are worth trying. Only suspects get shuffles.
    pub fn against<'a>(
        suspects: &'a [BodyId],
        others: &'a [BodyId],
        shuffles: u64,
    ) -> impl Iterator<Item = (BodyId, Self)> + 'a {
        let all = suspects.iter().chain(others).copied().unique();
        let shuffled = (0..shuffles).cartesian_product(suspects.iter().copied().unique());
        let shuffled = shuffled.map(|(seed, body)| (body, Self::Shuffle(seed)));
        all.cartesian_product([Self::Starve, Self::Flood]).chain(shuffled)
    }

    pub fn plan(self, side: &Side, body: BodyId) -> Plan {
        let graph = side.graph();
        match self {
            Self::Starve => starve(side, body),
            Self::Flood => {
                let feeds = graph.messages.iter().flatten().map(|message| message.send);
                flood(side, body, feeds.sorted_by_key(|&send| side.oracle.bounds.earliest[send]))
            }
            Self::Shuffle(seed) => {
                let mut others =
                    side.design.bodies.indices().filter(|&it| it != body).collect_vec();
                Rng::with_seed(seed).shuffle(&mut others);
                flood(
                    side,
                    body,
                    others.into_iter().flat_map(|it| side.runs(it)).map(|run| run.end),
                )
            }
        }
    }
}

/// All jobs and messages take as long as they can, and after the favourites the oldest go first.
pub fn slow(side: &Side, favourites: impl IntoIterator<Item = EventId>) -> Plan {
    let mut plan = side.oracle.steering(0).prompt(favourites);
    plan.slow_down(side.graph(), |_| true);
    plan.delay_messages(side.graph());
    Plan { grabbing: true, ..plan }
}

/// The runs of the body come last, on cores where all is slow. The other cores keep them fed.
fn starve(side: &Side, body: BodyId) -> Plan {
    let goals = side.runs(body).filter_map(|run| Some(Goal::overtakes(run.due?, run.end)));
    side.oracle.steering(0).holding_back(&goals.collect_vec().iter().collect_vec(), false)
}

/// Work piles up everywhere, behind the body and behind the favourites. When a late run of the
/// body is released, it comes last, and the other cores pass all that they owe on at once.
fn flood(side: &Side, body: BodyId, favourites: impl Iterator<Item = EventId>) -> Plan {
    let (graph, number) = (side.graph(), side.compared[body] * 7 / 8);
    let mut plan = slow(side, side.runs(body).take(number).map(|run| run.end).chain(favourites));
    let run = graph.run(body, number);
    let (now, core) = (side.oracle.bounds.earliest[run.release], |leg: LegId| {
        graph.queues[graph.legs[leg].queues[0]].core
    });
    let own = core(graph.jobs[run.jobs.end - 1].leg);
    for event in graph.events.indices().filter(|&it| graph.leg_of(it).map(core) != Some(own)) {
        plan.wanted[event] = plan.wanted[event].min(now.max(side.oracle.bounds.earliest[event]));
    }
    plan.hold_back(graph, run.end);
    plan
}
