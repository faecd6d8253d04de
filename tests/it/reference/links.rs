//! The streams of one model as the comparison sees them: from matched task to matched task.

use super::explore::{Facts, Values};
use super::model::*;

/// A stream, or a path through unmatched tasks.
#[derive(Clone)]
pub struct Link<'a> {
    pub ends: [Task; 2],
    /// Each stream with its position: the connections come first, then the parameters.
    pub hops: Vec<(usize, &'a Stream)>,
}

/// The links of a model. A path counts only if the other model joins its ends too.
pub fn links<'a>(model: &'a Model, other: &Model) -> Vec<Link<'a>> {
    let (mut own, others) = (paths(model, other), paths(other, model));
    own.retain(|link| {
        let (from, to) = link.threads(other);
        link.hops.len() == 1 || from == to || joined(other, &others).contains(&(from, to))
    });
    own
}

/// The pairs of threads that a connection or a link joins.
pub fn joined(model: &Model, links: &[Link]) -> Vec<(usize, usize)> {
    let straight = model.connections().map(|stream| model.ends(stream));
    straight.chain(links.iter().map(|link| link.threads(model))).collect()
}

fn paths<'a>(model: &'a Model, other: &Model) -> Vec<Link<'a>> {
    let streams: Vec<_> = model.connections().chain(model.parameters()).enumerate().collect();
    let calls =
        |task: Task| model.threads[model.thread_of(task)].calls.iter().map(|call| call.task);
    // A port that is wired to no call belongs to the thread's last or first matched task.
    let producer = |stream: &Stream| match model.is_wired(stream)[0] {
        true => Some(stream.from).filter(|&task| other.has(task)),
        false => calls(stream.from).rfind(|&task| other.has(task)),
    };
    let consumer = |stream: &Stream| match model.is_wired(stream)[1] {
        true => Some(stream.to).filter(|&task| other.has(task)),
        false => calls(stream.to).find(|&task| other.has(task)),
    };
    let mut open: Vec<_> =
        streams.iter().filter_map(|&hop| Some((producer(hop.1)?, vec![hop]))).collect();
    let mut found = Vec::new();
    while let Some((from, hops)) = open.pop() {
        let last = hops[hops.len() - 1].1;
        if let Some(to) = consumer(last) {
            found.extend((from != to).then_some(Link { ends: [from, to], hops }));
            continue;
        }
        let entry = model.consumer(last);
        let gateway =
            calls(entry).skip_while(|&task| task != entry).take_while(|&task| !other.has(task));
        for task in gateway.take_while(|&task| hops.iter().all(|hop| model.producer(hop.1) != task))
        {
            let exits = streams.iter().filter(|hop| model.producer(hop.1) == task);
            open.extend(exits.map(|&exit| (from, [&hops[..], &[exit]].concat())));
        }
    }
    found
}

impl Link<'_> {
    pub fn threads(&self, model: &Model) -> (usize, usize) {
        (model.thread_of(self.ends[0]), model.thread_of(self.ends[1]))
    }

    pub fn streams(&self) -> impl Iterator<Item = &Stream> {
        self.hops.iter().map(|hop| hop.1)
    }

    pub fn first(&self) -> &Stream {
        self.hops[0].1
    }

    pub fn last(&self) -> &Stream {
        self.hops[self.hops.len() - 1].1
    }

    /// What a run of the consumer can read. A parameter hands on the value of its own run.
    pub fn values(&self, facts: &Facts, run: usize) -> Values {
        let follow = |pick: fn(Values) -> usize| {
            let connections = self.hops.iter().rev().filter_map(|hop| facts.reads.get(hop.0));
            connections
                .fold(run + 1, |run, reads| run.checked_sub(1).map_or(0, |at| pick(reads[at])))
        };
        Values { oldest: follow(|read| read.oldest), newest: follow(|read| read.newest) }
    }
}
