//! Sorts goals into lots that share a slice, and lots into batches.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::execution::shape::Shape;
use crate::analysis::execution::slice::{Chains, Episodes, Facts, Slice, SliceKey, extract};
use crate::analysis::execution::{EventId, Goal};

/// However small a contracted slice is, the goals of one lot may keep this many more of its events.
const FEW_ANCHORS: usize = 64;

/// A larger graph is not tried as a whole.
const MAX_WHOLE_EVENTS: usize = 2_000;

/// A batch of more than two lots has at most so many, with so many events in all.
const MAX_BATCH_LOTS: usize = 256;
const MAX_BATCH_EVENTS: usize = 1_000_000;

/// How much of the graph a slice holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The episodes of the goal.
    Narrow,
    /// Also what happens meanwhile on their clocks.
    Wide,
    /// All of it, with no chain contracted.
    Whole,
}

pub struct Cutter {
    episodes: Episodes,
    chains: Chains,
}

pub struct Lot {
    pub goals: Vec<usize>,
    events: Arc<[EventId]>,
    /// The events that are not contracted away. Absent if none is.
    anchors: Option<FxHashSet<EventId>>,
}

impl Lot {
    pub fn size(&self) -> usize {
        self.events.len()
    }
}

impl Cutter {
    pub fn new(Facts { graph, bounds, .. }: Facts) -> Self {
        Self { episodes: Episodes::new(graph, bounds), chains: Chains::new(graph) }
    }

    /// Batches begin small, since one execution often reaches many of the goals that are left.
    pub fn batches(&self, facts: Facts, goals: &[&Goal]) -> Vec<Vec<usize>> {
        let keys = goals.iter().map(|goal| self.episodes.narrow(facts.graph, goal));
        let (mut batches, mut room, mut width) = (Vec::<Vec<usize>>::new(), 0, 1);
        let (mut lots, mut events) = (0, 0);
        for (key, sharing) in grouped(keys.zip(0..)) {
            let size = self.episodes.members(&key).count();
            for (lot, _) in self.divide(facts, &key, goals, &sharing) {
                if room == 0 || lots >= 2 && events + size > MAX_BATCH_EVENTS {
                    width = MAX_BATCH_LOTS.min(2 * width);
                    (room, lots, events) = (width, 0, 0);
                    batches.push(Vec::new());
                }
                (room, lots, events) = (room - 1, lots + 1, events + size);
                batches.last_mut().expect("one was just begun").extend(lot);
            }
        }
        batches
    }

    /// Leaves out the open goals for which there is no slice of that reach.
    pub fn lots(&self, facts: Facts, goals: &[&Goal], open: &[usize], reach: Reach) -> Vec<Lot> {
        let Facts { graph, bounds, .. } = facts;
        let events = |key: &SliceKey| Arc::from(self.episodes.events(graph, bounds, key));
        if reach == Reach::Whole {
            let whole = (graph.events.len() <= MAX_WHOLE_EVENTS).then(|| self.episodes.whole());
            let lot = |key| Lot { goals: open.to_vec(), events: events(&key), anchors: None };
            return whole.map(lot).into_iter().collect();
        }
        let mut slices =
            grouped(open.iter().map(|&it| (self.episodes.narrow(graph, goals[it]), it)));
        if reach == Reach::Wide {
            let wide = slices.into_iter().filter_map(|(narrow, sharing)| {
                Some((self.episodes.wide(graph, bounds, &narrow)?, sharing))
            });
            slices = grouped(wide).into_iter().map(|(key, lists)| (key, lists.concat())).collect();
        }
        let lots = slices.into_iter().flat_map(|(key, sharing)| {
            let (events, lots) = (events(&key), self.divide(facts, &key, goals, &sharing));
            lots.into_iter().map(move |(goals, anchors)| Lot {
                goals,
                events: Arc::clone(&events),
                anchors: Some(anchors),
            })
        });
        lots.collect()
    }

    pub fn cut(&self, facts: Facts, lot: &Lot) -> Option<(Shape, Slice)> {
        let is_kept = |event| lot.anchors.as_ref().is_none_or(|anchors| anchors.contains(&event));
        extract(facts, &self.chains, &lot.events, &is_kept)
    }

    /// Each lot costs a pass over the slice, and each question one over what is left of it. So the
    /// anchors of a lot may double what is left, or add a few times the root of the slice's size.
    fn divide(
        &self,
        facts: Facts,
        key: &SliceKey,
        goals: &[&Goal],
        sharing: &[usize],
    ) -> Vec<(Vec<usize>, FxHashSet<EventId>)> {
        let members = || self.episodes.members(key);
        let left = members().filter(|&event| self.chains.next(event).is_none()).count();
        let most = FEW_ANCHORS.max(left).max(4 * members().count().isqrt());
        let mut lots = vec![(Vec::new(), FxHashSet::default())];
        for &goal in sharing {
            let anchors = || self.chains.anchors(facts.graph, goals[goal]);
            let kept = &lots[lots.len() - 1].1;
            if kept.len() >= most && anchors().any(|anchor| !kept.contains(&anchor)) {
                lots.push(Default::default());
            }
            let lot = lots.last_mut().expect("there is always one");
            lot.0.push(goal);
            lot.1.extend(anchors());
        }
        lots
    }
}

/// The values of each key, in the order in which the keys first come.
fn grouped<T>(pairs: impl Iterator<Item = (SliceKey, T)>) -> Vec<(SliceKey, Vec<T>)> {
    let mut groups = FxHashMap::<_, (usize, Vec<T>)>::default();
    for (place, (key, value)) in pairs.enumerate() {
        groups.entry(key).or_insert((place, Vec::new())).1.push(value);
    }
    groups.into_iter().sorted_by_key(|it| it.1.0).map(|(key, (_, values))| (key, values)).collect()
}
