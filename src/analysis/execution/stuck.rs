//! Finds the events that wait for ever, through blocking streams and triggers.

use index_vec::{IndexVec, index_vec};

use super::adjacency::Adjacency;
use super::graph::{EventId, JobGraph};
use crate::analysis::sat::{Answer, Formula, Lit};
use crate::analysis::{Engine, Options};

/// Whether each event never happens.
pub type Stuck = IndexVec<EventId, bool>;

/// Absent if every event happens.
pub fn stuck(graph: &JobGraph, waits: &[(EventId, EventId)], options: &Options) -> Option<Stuck> {
    if options.engine == Engine::Sat && cannot_stop_early(graph, waits, options) {
        return None;
    }
    let next = Adjacency::new(graph.events.len(), waits.iter().copied());
    let mut missing: IndexVec<EventId, usize> = index_vec![0; graph.events.len()];
    waits.iter().for_each(|&(_, to)| missing[to] += 1);
    let mut votes = index_vec![0; graph.events.len()];
    graph.quorums.keys().for_each(|&dispatch| missing[dispatch] += 1);
    let mut ready: Vec<EventId> = missing.indices().filter(|&event| missing[event] == 0).collect();
    while let Some(event) = ready.pop() {
        let counted = graph.counted_by.get(&event).into_iter().flatten().filter(|&&dispatch| {
            votes[dispatch] += 1;
            votes[dispatch] == graph.quorums[&dispatch].count
        });
        for &later in next.of(event).iter().chain(counted) {
            missing[later] -= 1;
            ready.extend((missing[later] == 0).then_some(later));
        }
    }
    let stuck: Stuck = missing.iter().map(|&missing| missing > 0).collect();
    stuck.raw.contains(&true).then_some(stuck)
}

/// Whether there is no state in which an event is still to come and none can happen.
fn cannot_stop_early(graph: &JobGraph, waits: &[(EventId, EventId)], options: &Options) -> bool {
    let mut formula = Formula::default();
    let done: IndexVec<EventId, Lit> = graph.events.iter().map(|_| formula.fresh()).collect();
    let causes = Adjacency::new(graph.events.len(), waits.iter().map(|&(from, to)| (to, from)));
    for event in graph.events.indices() {
        let by_quorum = graph.quorums.get(&event).map(|quorum| {
            let causes: Vec<Lit> = quorum.causes.iter().map(|&cause| done[cause]).collect();
            formula.at_least(quorum.count, &causes)
        });
        let unmet =
            causes.of(event).iter().map(|&cause| done[cause]).chain(by_quorum).map(|lit| !lit);
        formula.clause(unmet.chain([done[event]]));
    }
    formula.clause(done.iter().map(|&lit| !lit));
    matches!(formula.solve(&[], options), Answer::Impossible)
}
