//! Runs the models under `tests/cases` with both engines.
//!
//! The comment lines at the top of a case say what to run and what must come out:
//!
//! | line | meaning |
//! | --- | --- |
//! | `args: …` | Arguments for `check`, after the file itself. |
//! | `expect: equivalent` | No finding. |
//! | `expect: KIND TASK…` | One finding; all must be listed. A task is any run of path segments. |
//! | `only: KIND…` | Compare these kinds alone. Without it, unexpected `overflow` is left out. |
//! | `includes:`, `excludes:` | This finding must, or must not, be among the others. |
//! | `waived: KIND TASK…` | This must be among the waived. |
//! | `undecided: TEXT` | Exit status 3, with an open question that holds this text. |
//! | `error: WORD…` | Exit status 2, with an error that holds these words. |

use std::fs;
use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::Value;

use crate::cli::{Run, list, repository, run, text};

#[test]
fn cases_hold_with_the_automatic_engine() {
    run_all("auto");
}

#[test]
fn cases_hold_with_the_solver_alone() {
    run_all("sat");
}

#[test]
fn cases_hold_when_certified() {
    run_all("auto --certify");
    run_all("sat --certify");
}

fn run_all(engine: &str) {
    let files =
        ignore::Walk::new(repository().join("tests/cases")).map(|it| it.unwrap().into_path());
    let cases = files.filter(|path| path.is_file()).map(|path| (Header::of(&path), path));
    let cases = cases.filter(|(header, _)| header.has("args")).collect_vec();
    assert!(!cases.is_empty());
    let run_one = |(header, path): &(Header, std::path::PathBuf)| {
        let (name, arguments) = (path.file_name().unwrap().display(), header.all("args").join(" "));
        let run = run(
            path.parent().unwrap(),
            &format!("check {name} {arguments} --format json --engine {engine}"),
        );
        problems(header, &run).into_iter().map(|problem| format!("{name}: {problem}")).collect_vec()
    };
    let problems: Vec<_> = cases.par_iter().flat_map(run_one).collect();
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

struct Header(Vec<(String, String)>);

impl Header {
    fn of(path: &Path) -> Self {
        Self::new(&String::from_utf8_lossy(&fs::read(path).unwrap()))
    }

    fn new(text: &str) -> Self {
        let comments = text.lines().map_while(|line| line.strip_prefix("--"));
        let fields = comments.filter_map(|line| line.split_once(':'));
        Self(fields.map(|(key, value)| (key.trim().into(), value.trim().into())).collect())
    }

    fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |field| field.0 == key).map(|field| &*field.1)
    }

    fn has(&self, key: &str) -> bool {
        self.all(key).next().is_some()
    }
}

fn problems(header: &Header, run: &Run) -> Vec<String> {
    let report = run.json();
    let errors = list(&report["diagnostics"]).iter().filter(|it| it["severity"] == "error");
    if header.has("error") {
        let said = errors
            .map(|it| {
                ["code", "message", "help"].map(|key| it[key].to_string().to_lowercase()).concat()
            })
            .collect_vec();
        let is_said = |words: &str| {
            said.iter().any(|it| words.to_lowercase().split(' ').all(|word| it.contains(word)))
        };
        let absent = header.all("error").filter(|words| run.status != 2 || !is_said(words));
        return absent.map(|words| format!("no error with `{words}`")).collect();
    }
    let [comparison] = list(&report["comparisons"]) else {
        return vec![format!("not one comparison: {}", errors.format(" "))];
    };
    if let Some(wanted) = header.all("undecided").next() {
        let is_open = run.status == 3 && comparison["undecided"].to_string().contains(wanted);
        return Vec::from_iter((!is_open).then(|| format!("not undecided: {wanted}")));
    }
    let mut found = list(&comparison["findings"]).iter().collect_vec();
    let mut problems = Vec::new();
    if run.status != i32::from(!found.is_empty()) {
        problems.push(format!("exit status {} with {} findings", run.status, found.len()));
    }
    let absent = |wanted: &str, among: &[&Value]| !among.iter().any(|it| fits(wanted, it));
    let waived = list(&comparison["waived"]).iter().collect_vec();
    problems.extend(
        header.all("waived").filter(|it| absent(it, &waived)).map(|it| format!("not waived: {it}")),
    );
    problems.extend(
        header.all("excludes").filter(|it| !absent(it, &found)).map(|it| format!("found: {it}")),
    );

    let expected = header.all("expect").filter(|&it| it != "equivalent").collect_vec();
    let wanted = header.all("includes").chain(expected.iter().copied());
    problems.extend(wanted.filter(|it| absent(it, &found)).map(|it| format!("not found: {it}")));
    if header.has("only") {
        found.retain(|it| {
            header.all("only").flat_map(|kinds| kinds.split(' ')).any(|kind| it["kind"] == kind)
        });
    } else if !expected.is_empty() && !expected.iter().any(|it| it.starts_with("overflow")) {
        found.retain(|it| it["kind"] != "overflow");
    }
    if header.has("expect") {
        found.retain(|finding| !expected.iter().any(|it| fits(it, finding)));
        problems
            .extend(found.iter().map(|it| format!("unexpected: {} {}", it["kind"], it["tasks"])));
    } else if !header.has("includes") {
        problems.push("the case expects nothing".into());
    }
    problems
}

/// Whether `KIND TASK…` describes a finding.
fn fits(wanted: &str, finding: &Value) -> bool {
    let mut words = wanted.split_whitespace();
    let kind = words.next().unwrap();
    let dotted = |path: &str| format!(".{}.", path.to_lowercase());
    let names = words.map(dotted).collect_vec();
    let paths = list(&finding["tasks"]).iter().map(|path| dotted(text(path))).collect_vec();
    let tasks_fit = match kind {
        "deadlock" | "race" | "common-cause" => {
            names.iter().all(|name| paths.iter().any(|it| it.contains(name)))
        }
        _ => names.iter().zip(&paths).all(|(name, path)| path.contains(name)),
    };
    finding["kind"] == kind && (names.is_empty() || (names.len() == paths.len() && tasks_fit))
}

#[test]
fn a_wrong_expectation_fails() {
    let arguments = "check aadl-samples --variant Car.hazard --format json";
    let run = run(repository(), arguments);
    let count = |header: &str| problems(&Header::new(header), &run).len();
    assert_eq!(count("-- expect: reorder cruise_off brake"), 0);
    for wrong in ["expect: equivalent", "includes: reorder brake cruise_off", "error:", "args:"] {
        assert_eq!(count(&format!("-- {wrong}")), 1, "{wrong}");
    }
}
