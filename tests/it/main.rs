//! The integration tests, as one binary with a module for each topic.

mod design;
mod faults;
mod instance;
mod syntax;
