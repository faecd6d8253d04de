//! The integration tests, as one binary with a module for each topic.

mod cases;
mod certify;
mod cli;
mod clusters;
mod compare;
mod design;
mod faults;
mod fuzz;
mod guarantees;
mod instance;
mod laws;
mod limits;
mod lsp;
mod reference;
mod repair;
mod resources;
mod samples;
mod syntax;
mod tools;
