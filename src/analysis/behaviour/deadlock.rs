//! Names the tasks and streams of a circular wait.

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashMap;

use super::Deadlock;
use crate::analysis::Timeline;
use crate::analysis::execution::{JobGraph, Stuck, reader, writer};
use crate::design::{BodyId, Design, StreamId};

/// The timeline is left to whoever knows the names to use.
pub fn among(design: &Design, graph: &JobGraph, stuck: &Stuck) -> Deadlock {
    let jobs = graph.jobs.iter().filter(|job| stuck[job.end()]);
    let holds_up = |&stream: &StreamId| {
        let awaited = design.streams[stream].is_awaited();
        awaited && graph.messages[stream].iter().any(|message| stuck[message.arrive])
    };
    let streams = design.streams.indices().filter(holds_up).collect_vec();
    let ends = |stream: StreamId| (writer(design, stream), reader(design, stream));
    let waits = DiGraphMap::<BodyId, ()>::from_edges(streams.iter().map(|&stream| ends(stream)));
    let circles = kosaraju_scc(&waits).into_iter().enumerate();
    let circle: FxHashMap<BodyId, usize> = circles
        .flat_map(|(index, bodies)| bodies.into_iter().map(move |body| (body, index)))
        .collect();
    Deadlock {
        stuck: jobs.map(|job| job.task).sorted().dedup().collect(),
        cycle: streams
            .into_iter()
            .filter(|&stream| circle[&ends(stream).0] == circle[&ends(stream).1])
            .collect(),
        waits: Vec::new(),
        timeline: Timeline::default(),
    }
}
