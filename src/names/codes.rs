//! The diagnostics of this module.

crate::diagnostic::codes! {}
