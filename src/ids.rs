//! Typed indices, so that a task cannot be taken for a thread.

/// Declares index types for `index_vec::IndexVec`.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {
        $(index_vec::define_index_type! { $(#[$doc])* pub struct $name = u32; })*
    };
}
pub(crate) use ids;
