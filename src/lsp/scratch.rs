//! A private folder for reports and built-in files.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::TempDir;

use super::{NAME, uri};

/// The folder is made when it is first needed.
#[derive(Default)]
pub struct Scratch(Mutex<Option<TempDir>>);

impl Scratch {
    pub fn path(&self, name: &str) -> io::Result<PathBuf> {
        let mut folder = self.0.lock().expect("no holder panics");
        let folder = match &mut *folder {
            Some(folder) => folder,
            none => none.insert(TempDir::with_prefix(format!("{NAME}-"))?),
        };
        Ok(folder.path().join(name))
    }

    pub fn holds(&self, identity: &Path) -> bool {
        let folder = self.0.lock().expect("no holder panics");
        folder.as_ref().is_some_and(|it| identity.starts_with(uri::identity(it.path())))
    }

    /// Removes the folder, which threads that are still at work would otherwise keep.
    pub fn clear(&self) {
        self.0.lock().expect("no holder panics").take();
    }
}
