//! From an instance model to its design in each combination of modes.

mod annotations;
mod builder;
mod channels;
mod data;
mod dispatch;
mod entrypoints;
mod flows;
mod hardware;
mod legality;
mod modal;
mod notes;
mod partitions;
mod routes;
mod segments;
mod streams;
mod tasks;
mod threads;
mod triggers;

use builder::Builder;
pub use modal::Modal;

use super::Design;
use crate::diagnostic::Diagnostic;
use crate::instance::{ComponentId, Instance};

/// An instance, ready to be lowered any number of times. It is `Sync`.
#[derive(Debug)]
pub struct Lowering<'a> {
    pub instance: &'a Instance,
    /// The components whose modes can change the design, parents first.
    pub modal: Vec<Modal>,
    /// What each of `modal` stands for.
    switches: Vec<modal::Switch>,
    /// The components that are or count as threads in any mode, in the order of declaration.
    threads: Vec<ComponentId>,
}

impl<'a> Lowering<'a> {
    /// The instance must be free of errors.
    pub fn new(instance: &'a Instance) -> Self {
        let threads = threads::find(instance);
        let switches = modal::switches(instance, &threads);
        let modal = switches.iter().map(|switch| switch.describe(instance)).collect();
        Self { instance, modal, switches, threads }
    }

    /// The design in which each of `modal` is in the mode at that position of `choice`.
    /// It must not be analysed if any diagnostic is an error.
    pub fn design(&self, choice: &[usize]) -> (Design, Vec<Diagnostic>) {
        assert_eq!(choice.len(), self.switches.len(), "each modal component needs a mode");
        let mut builder = Builder::new(self.instance);
        for (switch, &position) in self.switches.iter().zip(choice) {
            builder.select(switch, position);
        }
        for &component in &self.threads {
            if builder.is_active(component) {
                builder.add_thread(component);
            }
        }
        builder.place_threads();
        for thread in builder.design.threads.indices() {
            builder.add_bodies(thread);
        }
        builder.add_streams();
        builder.spread_accesses_to_parts();
        builder.release_unentered_cycles();
        builder.add_flows();
        builder.add_root_annotations();
        builder.add_order_annotations();
        builder.account_for_other_annotations();
        builder.finish()
    }

    /// Every task of every combination of modes, once for each path and identity, for matching.
    /// Only `root`, `threads`, `bodies`, `tasks`, `annotations` and `removed` are meaningful.
    /// If `modal` is empty, `design(&[])` has the same tasks.
    pub fn all_tasks(&self) -> Result<Design, Box<Diagnostic>> {
        let mut builder = Builder::new(self.instance);
        for &component in &self.threads {
            builder.add_thread(component);
        }
        builder.add_tasks_of_all_modes(&self.switches)?;
        builder.add_root_annotations();
        Ok(builder.design)
    }
}
