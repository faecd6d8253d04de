//! Two designs with their tasks matched.

use index_vec::{IndexVec, index_vec};

use crate::design::{Design, TaskId};

/// The positions of the two designs in an array.
pub const BASE: usize = 0;
pub const VARIANT: usize = 1;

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

impl<'a> Pair<'a> {
    /// A design as its own variant.
    pub fn alone(design: &'a Design) -> Self {
        let same: IndexVec<_, _> = design.tasks.indices().map(Some).collect();
        Self { base: design, variant: design, in_variant: same.clone(), in_base: same }
    }

    pub(super) fn unmatched(base: &'a Design, variant: &'a Design) -> Self {
        let none = |design: &Design| index_vec![None; design.tasks.len()];
        Self { base, variant, in_variant: none(base), in_base: none(variant) }
    }

    pub(super) fn join(&mut self, base: TaskId, variant: TaskId) {
        self.in_variant[base] = Some(variant);
        self.in_base[variant] = Some(base);
    }

    /// Each matched task, in the base and in the variant.
    pub fn matched(&self) -> impl Iterator<Item = (TaskId, TaskId)> + '_ {
        self.in_variant.iter_enumerated().filter_map(|(base, variant)| Some((base, (*variant)?)))
    }
}

/// A [`Pair`] that outlives its comparison.
#[derive(Clone, Debug)]
pub struct KeptPair {
    pub base: Design,
    pub variant: Design,
    pub in_variant: IndexVec<TaskId, Option<TaskId>>,
    pub in_base: IndexVec<TaskId, Option<TaskId>>,
    /// The combination of modes in words; empty if the designs have none.
    pub modes: String,
}

impl KeptPair {
    pub fn new(pair: &Pair, modes: String) -> Self {
        let Pair { base, variant, in_variant, in_base } = pair.clone();
        Self { base: base.clone(), variant: variant.clone(), in_variant, in_base, modes }
    }
}
