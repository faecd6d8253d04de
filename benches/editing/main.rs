//! Times an edit until its finding is published: `cargo bench --bench editing`.
//!
//! `AADLIB` names a checkout of AADLib, for ROSACE. `PROGRAM` names another build to time.

#[path = "../../tests/it/lsp/editor.rs"]
mod editor;
#[path = "../scale/models.rs"]
mod models;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use editor::{Editor, modern};
use models::{Damage, Pair, Shape};
use serde_json::{Value, json};

const TIMED_EDITS: usize = 50;
const TASKS: usize = 1000;
const SUSTAINED_EDITS: usize = 10_000;
const ORDERED: &str = "InOrder => true";

/// A buffer in which one change of text brings findings about, and the reverse removes them.
struct Typing {
    editor: Editor,
    file: &'static str,
    at: usize,
    /// The text with the findings, and that without.
    texts: [&'static str; 2],
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    println!(
        "| model | findings | median ms | 90th percentile ms | least ms |\n|{}",
        " --- |".repeat(5)
    );
    match env::var_os("AADLIB") {
        Some(aadlib) => rosace(&PathBuf::from(aadlib).canonicalize()?)?.time("ROSACE"),
        None => eprintln!("ROSACE is left out, since AADLIB is not set"),
    }
    for shape in [Shape::Chain, Shape::Layered] {
        generated(folder.path(), shape, TASKS)
            .time(&format!("{shape:?}, {TASKS} tasks in one file"));
    }

    println!("\n| edits | resident memory |\n| --- | --- |");
    let mut typing = generated(folder.path(), Shape::Chain, 16);
    for edits in 1..=SUSTAINED_EDITS {
        typing.switch(edits % 2);
        if edits == 100 || edits % (SUSTAINED_EDITS / 4) == 0 {
            let status = fs::read_to_string(format!("/proc/{}/status", typing.editor.server.id()));
            let status = status.unwrap_or_default();
            let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
            println!("| {edits} | {} |", resident.map_or("known only on Linux", str::trim));
        }
    }
    Ok(())
}

fn start(folder: &Path, settings: Value) -> Editor {
    let program = env::var_os("PROGRAM").unwrap_or(env!("CARGO_BIN_EXE_aadl-equiv").into());
    Editor::spawn(program.as_ref(), folder).initialize(modern(), settings)
}

/// The edit points a copy of the single-core design at the four-core one.
fn rosace(aadlib: &Path) -> std::io::Result<Typing> {
    let mut editor = start(aadlib, json!({"paths": ["examples/rosace", "src"]}));
    let file = "examples/rosace/rosace-posix.aadl";
    let mut text =
        fs::read_to_string(aadlib.join(file))?.replacen("public", "public with Chaotic;", 1);
    let variant = "system implementation ROSACE_POSIX.Next extends ROSACE_POSIX.Monocore\n\
                   properties Chaotic::Base => classifier (ROSACE_POSIX.Monocore);\n\
                   end ROSACE_POSIX.Next;\n";
    let end = text.rfind("end ROSACE::POSIX").expect("the package ends");
    text.insert_str(end, variant);
    editor.open(file, &text);
    let at = end + variant.find("Monocore").expect("it extends that");
    Ok(Typing { editor, file, at, texts: ["Multicore", "Monocore"] })
}

/// The edit takes `InOrder` from a connection in the middle of the variant.
fn generated(folder: &Path, shape: Shape, tasks: usize) -> Typing {
    let pairs = json!({"pairs": [{"base": "Base::Top.impl", "variant": "Variant::Top.impl"}]});
    let (mut editor, file) = (start(folder, pairs), "model.aadl");
    let text = Pair { shape, tasks, damage: Damage::None, lossless: true }.files().concat();
    let variant = text.find("package Variant").expect("there is a variant");
    let links: Vec<_> = text[variant..].match_indices(ORDERED).collect();
    editor.open(file, &text);
    let at = variant + links[links.len() / 2].0;
    Typing { editor, file, at, texts: ["InOrder => false", ORDERED] }
}

impl Typing {
    fn time(mut self, name: &str) {
        self.editor.settle(self.file);
        let (mut times, mut findings) = (Vec::new(), 0);
        for _ in 0..TIMED_EDITS {
            let started = Instant::now();
            findings = self.switch(0);
            times.push(started.elapsed().as_secs_f64() * 1e3);
            assert!(findings > 0 && self.switch(1) == 0, "{:#?}", self.editor.published);
        }
        times.sort_by(f64::total_cmp);
        let [median, high, least] = [5, 9, 0].map(|tenths| times[TIMED_EDITS * tenths / 10]);
        println!("| {name} | {findings} | {median:.1} | {high:.1} | {least:.1} |");
    }

    /// Types one of the texts, waits for its diagnostics, and counts the findings among them.
    fn switch(&mut self, to: usize) -> usize {
        let (editor, file) = (&mut self.editor, self.file);
        let is_there = |text: &&&str| editor.buffers[file].1[self.at..].starts_with(**text);
        let old = self.texts.iter().find(is_there).expect("one of the texts is there");
        editor.splice(file, self.at..self.at + old.len(), self.texts[to]);
        editor.settle(file);
        let all = editor.published.values().flat_map(|it| it["diagnostics"].as_array()).flatten();
        all.filter(|it| it["code"] == "reorder" || it["code"] == "stale").count()
    }
}
