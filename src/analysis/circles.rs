//! Which threads send to each other in a circle, and so could come to wait for each other.

use index_vec::{IndexVec, index_vec};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use crate::design::{Delivery, Design, Stream, ThreadId};

/// A number for each thread, which those of one circle share. A delayed stream never counts.
pub fn circles(design: &Design, counts: impl Fn(&Stream) -> bool) -> IndexVec<ThreadId, usize> {
    let mut graph = DiGraph::<(), ()>::default();
    design.threads.iter().for_each(|_| _ = graph.add_node(()));
    let prompt = design.streams.iter().filter(|it| it.delivery != Delivery::Delayed && counts(it));
    let ends = prompt.map(|stream| design.threads_of(stream));
    graph.extend_with_edges(ends.map(|(from, to)| (from.raw(), to.raw())));
    let mut numbers = index_vec![0; design.threads.len()];
    for (number, threads) in kosaraju_scc(&graph).into_iter().enumerate() {
        threads.into_iter().for_each(|thread| numbers[thread.index()] = number);
    }
    numbers
}
