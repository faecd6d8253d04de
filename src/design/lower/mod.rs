//! From an instance model to its design in each combination of modes.

use super::{Design, Element};
use crate::diagnostic::Diagnostic;
use crate::instance::Instance;

/// An instance, ready to be lowered any number of times. It is `Sync`.
#[derive(Debug)]
pub struct Lowering<'a> {
    pub instance: &'a Instance,
    /// The components whose modes can change the design, parents first.
    pub modal: Vec<Modal>,
}

/// A component with modes, or a thread or call with call sequences that nothing chooses between.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Modal {
    /// A component with both modes and such sequences is listed twice under one path.
    pub element: Element,
    /// The modes or sequences, spelt as declared; never empty.
    pub modes: Vec<String>,
    /// Whether `modes` names call sequences.
    pub sequences: bool,
}

impl<'a> Lowering<'a> {
    /// The instance must be free of errors.
    pub fn new(instance: &'a Instance) -> Self {
        Self { instance, modal: Vec::new() }
    }

    /// The design in which each of `modal` is in the mode at that position of `choice`.
    /// It must not be analysed if any diagnostic is an error.
    pub fn design(&self, _choice: &[usize]) -> (Design, Vec<Diagnostic>) {
        unimplemented!()
    }

    /// Every task of every combination of modes, once for each path and identity, for matching.
    /// Only `root`, `threads`, `bodies`, `tasks`, `annotations` and `removed` are meaningful.
    /// If `modal` is empty, `design(&[])` has the same tasks.
    pub fn all_tasks(&self) -> Design {
        unimplemented!()
    }
}
