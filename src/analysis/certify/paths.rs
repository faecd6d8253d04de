//! Follows the edges of a graph, whatever the search said that they reach.

use itertools::Itertools;

use crate::analysis::execution::{BLOCK, Dag, EventId};

/// For each target, the mask of the sources that are it or lead to it. The order of the graph is
/// only a hint: a wrong one finds fewer paths, never more.
pub fn reached(dag: &Dag, sources: &[EventId], targets: &[EventId]) -> Vec<u64> {
    let place = |node: &EventId| dag.position[*node] as usize;
    let first = sources.iter().chain(targets).map(place).min().unwrap_or(0);
    let last = sources.iter().chain(targets).map(place).max().unwrap_or(0);
    // Two nodes that are given one place must not share their paths.
    let slot = |node: &EventId| {
        let at = place(node);
        ((first..=last).contains(&at) && dag.order[at] == *node).then(|| at - first)
    };
    let mut masks = vec![0_u64; last - first + 1];
    for (bit, at) in sources.iter().map(slot).enumerate() {
        at.into_iter().for_each(|at| masks[at] |= 1 << bit);
    }
    for at in 0..last - first {
        let mask = masks[at];
        if mask != 0 {
            let next = dag.successors.of(dag.order[first + at]);
            next.iter().filter_map(slot).for_each(|next| masks[next] |= mask);
        }
    }
    targets.iter().map(|target| slot(target).map_or(0, |at| masks[at])).collect()
}

/// For each pair, whether the first is the second or leads to it.
pub fn exist(dag: &Dag, pairs: &[(EventId, EventId)]) -> Vec<bool> {
    const FEW: usize = 8;
    let is_near = |&(from, to): &(EventId, EventId)| {
        let near = |node: EventId| dag.successors.of(node).iter().take(FEW);
        from == to || near(from).any(|&next| next == to || near(next).contains(&to))
    };
    let mut found = pairs.iter().map(is_near).collect_vec();
    let place = |node: EventId| dag.position[node];
    let far = (0..pairs.len()).filter(|&at| !found[at] && place(pairs[at].0) < place(pairs[at].1));
    let far = far.sorted_unstable_by_key(|&at| place(pairs[at].0)).collect_vec();
    let groups = far.chunk_by(|&a, &b| pairs[a].0 == pairs[b].0).collect_vec();
    for block in groups.chunks(BLOCK) {
        let sources = block.iter().map(|group| pairs[group[0]].0).collect_vec();
        let asked =
            block.iter().enumerate().flat_map(|(bit, it)| it.iter().map(move |&at| (bit, at)));
        let targets = asked.clone().map(|(_, at)| pairs[at].1).collect_vec();
        for ((bit, at), mask) in asked.zip(reached(dag, &sources, &targets)) {
            found[at] = mask >> bit & 1 == 1;
        }
    }
    found
}
