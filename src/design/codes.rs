//! What can be wrong with a design whose names and types are right.

crate::diagnostic::codes! {}
