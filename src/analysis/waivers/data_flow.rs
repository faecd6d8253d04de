//! Which tasks data flows between, for `DataFlowOrderOnly`.

use std::sync::OnceLock;

use fixedbitset::FixedBitSet;
use index_vec::{IndexVec, index_vec};
use petgraph::graph::DiGraph;
use petgraph::visit::{Dfs, Reversed, Walker};

use crate::analysis::Pair;
use crate::design::{DataId, Design, TaskId};

pub struct DataFlow<'a> {
    pair: &'a Pair<'a>,
    flows: [Flow<'a>; 2],
    /// For each task of the base that was asked about, the tasks of the base that it is joined to.
    joined: IndexVec<TaskId, OnceLock<FixedBitSet>>,
}

struct Flow<'a> {
    design: &'a Design,
    streams: DiGraph<(), ()>,
    users: IndexVec<DataId, Vec<TaskId>>,
}

impl<'a> DataFlow<'a> {
    pub fn new(pair: &'a Pair<'a>) -> Self {
        let joined = index_vec![OnceLock::new(); pair.base.tasks.len()];
        Self { pair, flows: [pair.base, pair.variant].map(Flow::new), joined }
    }

    /// Whether a directed path of streams or shared data joins two tasks in either design.
    pub fn joins(&self, first: TaskId, second: TaskId) -> bool {
        self.set(first).contains(second.index())
    }

    pub fn joined_with(&self, task: TaskId) -> impl Iterator<Item = TaskId> {
        self.set(task).ones().map(TaskId::new)
    }

    fn set(&self, task: TaskId) -> &FixedBitSet {
        self.joined[task].get_or_init(|| {
            let partner = self.pair.in_variant[task].into_iter();
            let in_variant = partner.flat_map(|partner| self.flows[1].around(partner));
            let in_variant = in_variant.filter_map(|other| self.pair.in_base[other]);
            self.flows[0].around(task).chain(in_variant).map(TaskId::index).collect()
        })
    }
}

impl<'a> Flow<'a> {
    fn new(design: &'a Design) -> Self {
        let mut streams = DiGraph::default();
        let mut users = index_vec![Vec::new(); design.data.len()];
        for (id, task) in design.tasks.iter_enumerated() {
            streams.add_node(());
            task.accesses.iter().for_each(|access| users[access.data].push(id));
        }
        for stream in &design.streams {
            streams.extend_with_edges(
                stream.consumers.iter().map(|c| (stream.producer.raw(), c.raw())),
            );
        }
        Self { design, streams, users }
    }

    fn around(&self, task: TaskId) -> impl Iterator<Item = TaskId> {
        let (forward, backward) = (&self.streams, Reversed(&self.streams));
        let after = Dfs::new(forward, task.raw().into()).iter(forward);
        let before = Dfs::new(backward, task.raw().into()).iter(backward);
        let sharing =
            self.design.tasks[task].accesses.iter().flat_map(|access| &self.users[access.data]);
        after.chain(before).map(|node| TaskId::new(node.index())).chain(sharing.copied())
    }
}
