//! Compact adjacency lists.

use super::graph::EventId;

/// For each node, the nodes that it is linked to, in the order in which they were given.
#[derive(Clone, Debug, Default)]
pub struct Adjacency {
    starts: Vec<u32>,
    targets: Vec<EventId>,
}

impl Adjacency {
    pub fn new(nodes: usize, links: impl Iterator<Item = (EventId, EventId)> + Clone) -> Self {
        let mut starts = vec![0_u32; nodes + 2];
        for (node, _) in links.clone() {
            starts[node.index() + 2] += 1;
        }
        for node in 2..starts.len() {
            starts[node] += starts[node - 1];
        }
        let mut targets = vec![EventId::new(0); starts[nodes + 1] as usize];
        for (node, target) in links {
            let next = &mut starts[node.index() + 1];
            targets[*next as usize] = target;
            *next += 1;
        }
        starts.pop();
        Self { starts, targets }
    }

    pub fn of(&self, node: EventId) -> &[EventId] {
        &self.targets[self.starts[node.index()] as usize..self.starts[node.index() + 1] as usize]
    }

    pub fn node_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn all(&self) -> impl Iterator<Item = (EventId, EventId)> + Clone + '_ {
        let nodes = (0..self.node_count()).map(EventId::new);
        nodes.flat_map(|node| self.of(node).iter().map(move |&target| (node, target)))
    }

    pub fn reversed(&self) -> Self {
        Self::new(self.node_count(), self.all().map(|(node, target)| (target, node)))
    }
}
