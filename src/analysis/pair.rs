//! Two designs with their tasks matched.

use index_vec::IndexVec;

use crate::design::{Design, TaskId};

/// One combination of modes. A task whose partner is not active in it has none.
#[derive(Clone, Debug)]
pub struct Pair<'a> {
    pub base: &'a Design,
    pub variant: &'a Design,
    /// The variant's task for each task of the base.
    pub in_variant: IndexVec<TaskId, Option<TaskId>>,
    /// The base's task for each task of the variant.
    pub in_base: IndexVec<TaskId, Option<TaskId>>,
}

impl Pair<'_> {
    /// Each matched task, in the base and in the variant.
    pub fn matched(&self) -> impl Iterator<Item = (TaskId, TaskId)> + '_ {
        self.in_variant.iter_enumerated().filter_map(|(base, variant)| Some((base, (*variant)?)))
    }
}
