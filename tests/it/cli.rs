//! The program as its users meet it.

mod files;
mod formats;
mod harmless;
mod options;
mod reference;
mod text;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// `Top.base` senses and then acts. `Top.same` does too, and `Top.loose` does so in any order.
const PLANT: &str = "\
package Plant
public
  with Chaotic;
  thread Sensor features level: out data port; properties Period => 10 ms; end Sensor;
  thread Valve features level: in data port; properties Period => 10 ms; end Valve;
  process Top end Top;
  process implementation Top.loose
  subcomponents
    sense: thread Sensor;
    act: thread Valve;
  connections
    feed: port sense.level -> act.level;
  end Top.loose;
  process implementation Top.base extends Top.loose
  properties
    Timing => Immediate applies to feed;
  end Top.base;
  process implementation Top.same extends Top.base end Top.same;
end Plant;
";

pub struct Run {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{}{}", self.out, self.err))
    }

    /// The severity and code of each diagnostic.
    fn codes(&self) -> Vec<String> {
        let spelt = |it: &Value| format!("{} {}", text(&it["severity"]), text(&it["code"]));
        list(&self.json()["diagnostics"]).iter().map(spelt).collect()
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

pub fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_aadl-equiv"));
    command.current_dir(folder).args(arguments.split_whitespace()).env_remove("CLICOLOR_FORCE");
    command
}

/// Runs the program in a folder. Spaces separate the arguments.
pub fn run(folder: impl AsRef<Path>, arguments: &str) -> Run {
    let output = command(folder.as_ref(), arguments).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Run { status: output.status.code().expect("no signal"), out, err }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A new folder with these files.
fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn plant() -> TempDir {
    folder(&[("plant.aadl", PLANT)])
}
