//! What the user sets in the editor.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::NAME;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Relative to the first workspace folder. If there are none, all workspace folders are read.
    pub paths: Vec<PathBuf>,
    /// Compared besides those that `Chaotic::Base` declares.
    pub pairs: Vec<Pair>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Pair {
    pub base: String,
    pub variant: String,
}

impl Settings {
    /// Reads the server's section, or an object that holds it. There may be neither.
    pub fn parse(value: &Value) -> Option<Result<Self, String>> {
        let section = value.get(NAME).unwrap_or(value);
        let is_meant = value.get(NAME).or(section.get("paths")).or(section.get("pairs")).is_some();
        let parsed = is_meant.then(|| Self::deserialize(section))?;
        Some(parsed.map_err(|error| format!("the settings of {NAME} are ignored: {error}")))
    }

    pub fn searched(&self, folders: &[PathBuf]) -> Vec<PathBuf> {
        if self.paths.is_empty() {
            return folders.to_vec();
        }
        let root = folders.first().cloned().unwrap_or_default();
        self.paths.iter().filter_map(|path| std::path::absolute(root.join(path)).ok()).collect()
    }
}
