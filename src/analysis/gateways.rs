//! The streams of one design as the comparison sees them: from matched task to matched task,
//! straight or through gateways.

use index_vec::{IndexSlice, IndexVec, index_vec};
use smallvec::{SmallVec, smallvec};

use super::behaviour::Path;
use crate::design::{Design, Stream, StreamId, StreamKind, TaskId, ThreadId};

/// The search for paths through unmatched tasks ends after this many steps, and a few more for
/// each stream.
const MAX_GATEWAY_STEPS: usize = 2_000_000;

pub type Partners = IndexSlice<TaskId, [Option<TaskId>]>;

/// A stream, or a path through unmatched tasks. Its tasks are those of its own design.
#[derive(Clone, Debug)]
pub struct Link {
    pub path: Path,
    pub producer: TaskId,
    pub consumer: TaskId,
    pub kind: StreamKind,
    pub lossy: bool,
}

impl Link {
    pub fn streams<'d>(&self, design: &'d Design) -> impl Iterator<Item = &'d Stream> + Clone {
        self.path.iter().map(|&stream| &design.streams[stream])
    }

    pub fn first<'d>(&self, design: &'d Design) -> &'d Stream {
        &design.streams[self.path[0]]
    }

    pub fn last<'d>(&self, design: &'d Design) -> &'d Stream {
        &design.streams[self.path[self.path.len() - 1]]
    }

    pub fn threads(&self, design: &Design) -> (ThreadId, ThreadId) {
        (design.thread_of(self.producer), design.thread_of(self.consumer))
    }

    pub fn has_gateway(&self) -> bool {
        self.path.len() > 1
    }

    /// Whether it carries data or events, and is not part of a remote call.
    pub fn carries_values(&self) -> bool {
        matches!(self.kind, StreamKind::Port | StreamKind::Parameter)
    }
}

/// Every link, whether or not the other design joins its ends, and whether the list is complete.
pub fn links(design: &Design, partners: &Partners) -> (Vec<Link>, bool) {
    let mut search = Search::new(design, partners);
    let mut complete = true;
    for (id, stream) in design.streams.iter_enumerated() {
        if let Some(producer) = search.end(stream, stream.producer, stream.source.wired, LAST) {
            complete &= search.follow(producer, id);
        }
    }
    (search.links, complete)
}

const FIRST: usize = 0;
const LAST: usize = 1;

struct Search<'a> {
    design: &'a Design,
    partners: &'a Partners,
    /// The first and the last matched task of each body.
    matched_ends: Vec<Option<[TaskId; 2]>>,
    /// The streams that an unmatched task produces.
    exits: IndexVec<TaskId, SmallVec<[StreamId; 2]>>,
    on_path: IndexVec<TaskId, bool>,
    steps_left: usize,
    links: Vec<Link>,
}

enum Step {
    Take(StreamId),
    Untake,
    Enter(TaskId),
    Leave(TaskId),
}

impl<'a> Search<'a> {
    fn new(design: &'a Design, partners: &'a Partners) -> Self {
        let matched_ends = design.bodies.iter().map(|body| {
            let mut matched = body.task_ids().filter(|&task| partners[task].is_some());
            let first = matched.next()?;
            Some([first, matched.next_back().unwrap_or(first)])
        });
        let mut search = Self {
            design,
            partners,
            matched_ends: matched_ends.collect(),
            exits: index_vec![SmallVec::new(); design.tasks.len()],
            on_path: index_vec![false; design.tasks.len()],
            steps_left: MAX_GATEWAY_STEPS + 8 * design.streams.len(),
            links: Vec::with_capacity(design.streams.len()),
        };
        search.keep_exits_that_lead_on();
        search
    }

    /// The matched task at one end of a stream. A port that is wired to no call belongs to the
    /// whole thread, so an added or dropped call at its edge does not take the stream with it.
    fn end(&self, stream: &Stream, task: TaskId, wired: bool, edge: usize) -> Option<TaskId> {
        if self.partners[task].is_some() {
            return Some(task);
        }
        let ends = self.matched_ends[self.design.tasks[task].body.index()]?;
        (!wired && stream.kind == StreamKind::Port).then_some(ends[edge])
    }

    fn consumer(&self, stream: &Stream, task: TaskId) -> Option<TaskId> {
        self.end(stream, task, stream.destination.wired, FIRST)
    }

    /// The unmatched task beside an unmatched task. Calls of one thread share state freely.
    fn neighbour(&self, task: TaskId, index: usize) -> Option<TaskId> {
        let same_body =
            self.design.tasks.get(TaskId::new(index))?.body == self.design.tasks[task].body;
        (same_body && self.partners[index].is_none()).then(|| index.into())
    }

    /// Leaves out what cannot reach a matched task, so that an added subsystem costs no search.
    fn keep_exits_that_lead_on(&mut self) {
        let design = self.design;
        let mut entries = index_vec![SmallVec::<[StreamId; 2]>::new(); design.tasks.len()];
        let mut useful = Vec::new();
        for (id, stream) in design.streams.iter_enumerated() {
            if self.partners[stream.producer].is_some() || stream.producer == stream.consumers[0] {
                continue;
            }
            for &task in &stream.consumers {
                match self.consumer(stream, task) {
                    Some(_) => useful.push(id),
                    None => entries[task].push(id),
                }
            }
        }
        let mut kept = vec![false; design.streams.len()];
        let mut leads_on = vec![false; design.tasks.len()];
        while let Some(id) = useful.pop() {
            if std::mem::replace(&mut kept[id.index()], true) {
                continue;
            }
            let mut task = Some(design.streams[id].producer);
            self.exits[design.streams[id].producer].push(id);
            while let Some(at) = task.filter(|at| !leads_on[at.index()]) {
                leads_on[at.index()] = true;
                let entries: &IndexVec<TaskId, _> = &entries;
                useful.extend(&entries[at]);
                task = at.index().checked_sub(1).and_then(|before| self.neighbour(at, before));
            }
        }
    }

    /// Adds the links that start with one stream. False if the search had to stop.
    fn follow(&mut self, producer: TaskId, first: StreamId) -> bool {
        let design = self.design;
        let mut path = Path::new();
        let mut steps: SmallVec<[Step; 8]> = smallvec![Step::Take(first)];
        let mut complete = true;
        while let Some(step) = steps.pop() {
            match step {
                Step::Take(id) => {
                    path.push(id);
                    steps.push(Step::Untake);
                    let stream = &design.streams[id];
                    for &task in &stream.consumers {
                        match self.consumer(stream, task) {
                            Some(consumer) => self.add(&path, producer, consumer),
                            None => steps.push(Step::Enter(task)),
                        }
                    }
                }
                Step::Untake => _ = path.pop(),
                Step::Enter(task) if self.on_path[task] => {}
                Step::Enter(_) if self.steps_left == 0 => complete = false,
                Step::Enter(task) => {
                    self.on_path[task] = true;
                    self.steps_left = self.steps_left.saturating_sub(1 + self.exits[task].len());
                    steps.push(Step::Leave(task));
                    steps.extend(self.neighbour(task, task.index() + 1).map(Step::Enter));
                    steps.extend(self.exits[task].iter().map(|&exit| Step::Take(exit)));
                }
                Step::Leave(task) => self.on_path[task] = false,
            }
        }
        complete
    }

    fn add(&mut self, path: &Path, producer: TaskId, consumer: TaskId) {
        let streams = || path.iter().map(|&stream| &self.design.streams[stream]);
        let kind = match path[..] {
            [only] => self.design.streams[only].kind,
            _ if producer == consumer => return,
            _ if streams().any(|stream| stream.kind == StreamKind::Port) => StreamKind::Port,
            _ if streams().all(|stream| stream.kind == StreamKind::Parameter) => {
                StreamKind::Parameter
            }
            // The way to and from an unmatched remote call.
            _ => StreamKind::Reply,
        };
        let lossy = streams().any(|stream| stream.lossy);
        self.steps_left = self.steps_left.saturating_sub(path.len() - 1);
        self.links.push(Link { path: path.clone(), producer, consumer, kind, lossy });
    }
}
