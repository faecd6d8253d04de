//! Groups the tasks or the modal components of two designs that may be partners.

use itertools::Itertools;
use rustc_hash::FxHashMap;

/// Something of the base (side 0) or of the variant (side 1). Groups are kept in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub side: usize,
    pub index: usize,
}

pub fn sides(group: &[Entry]) -> [&[Entry]; 2] {
    group.split_at(group.partition_point(|entry| entry.side == 0)).into()
}

/// The groups of two or more entries with one key, in the order of their first entries.
pub fn groups_by<K: Eq + std::hash::Hash>(
    entries: impl Iterator<Item = Entry>,
    key: impl Fn(Entry) -> Option<K>,
) -> Vec<Vec<Entry>> {
    let (mut places, mut groups) = (FxHashMap::default(), Vec::<Vec<Entry>>::new());
    for entry in entries {
        let Some(key) = key(entry) else { continue };
        let place = *places.entry(key).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::with_capacity(2));
        }
        groups[place].push(entry);
    }
    groups.retain(|group| group.len() > 1);
    groups
}

/// Offers `settle` the entries whose paths end in the most equal segments, then what it leaves of
/// them together with those that have one segment less in common, and so on.
pub fn settle_by_path_ends<'p>(
    group: Vec<Entry>,
    path: impl Fn(Entry) -> &'p str,
    settle: &mut dyn FnMut(&mut Vec<Entry>),
) {
    fn descend(paths: &[(Vec<&str>, Entry)], depth: usize, settle: Settle<'_>) -> Vec<Entry> {
        let mut left = Vec::new();
        for run in paths.chunk_by(|a, b| a.0.get(depth) == b.0.get(depth)) {
            if run.len() > 1 && depth < run[0].0.len() {
                left.extend(descend(run, depth + 1, settle));
            } else {
                left.extend(run.iter().map(|&(_, entry)| entry));
            }
        }
        left.sort_unstable();
        settle(&mut left);
        left
    }
    type Settle<'s> = &'s mut dyn FnMut(&mut Vec<Entry>);
    let reversed = |entry| (path(entry).rsplit('.').collect(), entry);
    descend(&group.into_iter().map(reversed).sorted_unstable().collect_vec(), 0, settle);
}
