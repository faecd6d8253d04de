//! The language server, through the real program.

mod editor;
mod features;
mod findings;
mod neovim;
mod protocol;
mod typing;
mod watch;

use std::fs;
use std::path::Path;

use editor::{Editor, modern};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cli::{list, repository, text};

const PROGRAM: &str = env!("CARGO_BIN_EXE_aadl-equiv");
const FILE: &str = "plant.aadl";

/// `Top.split` moves `act` to another computer, where it can start before `sense` ends.
const PLANT: &str = "\
package Plant
public
  with Chaotic;
  -- Mesure le niveau, 😀 à 100 Hz.
  thread Sensor features level: out data port; end Sensor;
  thread Valve features level: in data port; end Valve;
  process App properties Period => 10 ms; end App;
  process implementation App.impl
  subcomponents
    sense: thread Sensor {Source_Name => \"é😀\"; Priority => 2;};
    act: thread Valve {Priority => 1;};
  connections
    feed: port sense.level -> act.level;
  end App.impl;
  processor Cpu end Cpu;
  bus Net end Net;
  system Top properties Chaotic::Lossless => true; end Top;
  system implementation Top.single
  subcomponents
    app: process App.impl;
    cpu: processor Cpu;
  properties
    Actual_Processor_Binding => (reference (cpu)) applies to app;
  end Top.single;
  system implementation Top.split extends Top.single
  subcomponents
    far: processor Cpu;
    net: bus Net;
  properties
    Chaotic::Base => classifier (Top.single);
    Actual_Processor_Binding => (reference (far)) applies to app.act;
    Actual_Connection_Binding => (reference (net)) applies to app.feed;
  end Top.split;
end Plant;
";

const BASE: &str = "    Chaotic::Base => classifier (Top.single);\n";

fn start(folder: &Path, capabilities: Value) -> Editor {
    Editor::spawn(PROGRAM.as_ref(), folder).initialize(capabilities, Value::Null)
}

/// An editor in an empty folder, with one unsaved file.
fn editing(model: &str, capabilities: Value) -> (Editor, TempDir) {
    let folder = TempDir::new().unwrap();
    let mut editor = start(folder.path(), capabilities);
    editor.open(FILE, model);
    editor.settle(FILE);
    (editor, folder)
}

fn sample(name: &str) -> String {
    fs::read_to_string(repository().join("aadl-samples").join(name)).unwrap()
}

impl Editor {
    fn text(&self) -> &str {
        &self.buffers[FILE].1
    }

    fn diagnostics(&self, name: &str) -> &[Value] {
        self.published.get(&self.uri(name)).map_or(&[], |it| it["diagnostics"].as_array().unwrap())
    }

    fn codes(&self, name: &str) -> Vec<&str> {
        self.diagnostics(name).iter().map(|it| text(&it["code"])).collect()
    }

    fn replace(&mut self, old: &str, new: &str) {
        let at = self.text().find(old).expect(old);
        self.splice(FILE, at..at + old.len(), new);
    }

    /// The parameters of a request at the `|` in a piece of the text.
    fn cursor(&self, piece: &str) -> Value {
        let at = self.text().find(&piece.replace('|', "")).expect(piece) + piece.find('|').unwrap();
        let position = self.position(FILE, at);
        json!({
            "textDocument": {"uri": self.uri(FILE)},
            "position": position,
            "range": {"start": position, "end": position},
            "context": {"includeDeclaration": true, "triggerKind": 1, "diagnostics": []},
        })
    }

    fn ask(&mut self, feature: &str, piece: &str) -> Value {
        self.request(&format!("textDocument/{feature}"), self.cursor(piece)).unwrap()
    }

    /// The bytes of a range in UTF-16.
    fn bytes(&self, range: &Value) -> std::ops::Range<usize> {
        let offset = |position: &Value| {
            let lines = self.text().split_inclusive('\n');
            let start: usize = lines.take(number(&position["line"])).map(str::len).sum();
            let units = self.text()[start..].encode_utf16().take(number(&position["character"]));
            start + String::from_utf16(&units.collect::<Vec<_>>()).unwrap().len()
        };
        offset(&range["start"])..offset(&range["end"])
    }

    fn quote(&self, range: &Value) -> &str {
        &self.text()[self.bytes(range)]
    }

    fn fixes(&mut self, diagnostic: &Value) -> Vec<Value> {
        let params = json!({
            "textDocument": {"uri": self.uri(FILE)},
            "range": diagnostic["range"],
            "context": {"diagnostics": [diagnostic]},
        });
        list(&self.request("textDocument/codeAction", params).unwrap()).to_vec()
    }

    fn apply(&mut self, edit: &Value) {
        let edits = match edit.get("documentChanges") {
            Some(changes) => {
                assert_eq!(changes[0]["textDocument"]["version"], self.buffers[FILE].0);
                &changes[0]["edits"]
            }
            None => &edit["changes"][self.uri(FILE)],
        };
        for edit in list(edits).iter().rev() {
            self.splice(FILE, self.bytes(&edit["range"]), text(&edit["newText"]));
        }
        self.settle(FILE);
    }

    fn last_heard(&self, method: &str) -> Option<&Value> {
        self.heard.iter().rfind(|it| it.0 == method).map(|it| &it.1)
    }
}

fn number(value: &Value) -> usize {
    value.as_u64().expect("a number") as usize
}

/// One string from each item of a list.
fn column<'a>(items: &'a [Value], pointer: &str) -> Vec<&'a str> {
    items.iter().map(|item| text(item.pointer(pointer).expect(pointer))).collect()
}
