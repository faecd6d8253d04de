//! Long sequences of random edits.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;
use crate::cli::run;

const PIECES: [&str; 14] =
    ["", "", ";", "x", " ", "\r\n", "\r", "\n", "--", "\"", "é😀", "end ", "{", "-- é😀\n"];
/// Edits that leave the model legal, and change what is found.
const CHANGES: [(&str, &str); 5] = [
    ("Priority => 2", "Priority => 0"),
    ("Lossless => true", "Lossless => false"),
    ("act.level;", "act.level {Timing => Immediate;};"),
    ("(far)", "(cpu)"),
    (
        "net: bus Net;",
        "net: bus Net; more: device {Source_Name => \"😀\"; Chaotic::Optional => true;};",
    ),
];

/// Makes a random edit, and returns the one that undoes it.
fn edit(editor: &mut Editor, random: &mut Rng) -> (std::ops::Range<usize>, String) {
    let text = editor.text();
    let (old, new) = CHANGES[random.usize(..CHANGES.len())];
    let (bytes, new) = match text.find(old).filter(|_| random.bool()) {
        Some(at) => (at..at + old.len(), new),
        None => {
            let is_place = |&at: &usize| text.is_char_boundary(at) && !text[..at].ends_with('\r');
            let mut places = (random.usize(..text.len())..=text.len()).filter(is_place);
            let start = places.next().unwrap_or(0);
            let end = places.take(random.usize(..4)).last().unwrap_or(start);
            (start..end, PIECES[random.usize(..PIECES.len())])
        }
    };
    // A lone CR before an LF would leave no position between the two for the undo.
    let new = if new == "\r" { "\r " } else { new };
    let undo = (bytes.start..bytes.start + new.len(), text[bytes.clone()].to_owned());
    editor.splice(FILE, bytes, new);
    undo
}

/// What `lint` and `check` say about the buffer, as a code, a message and a position each.
fn from_scratch(editor: &Editor) -> BTreeSet<String> {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(FILE), editor.text()).unwrap();
    let [lint, check] =
        ["lint", "check"].map(|it| run(&folder, &format!("{it} --format json")).json());
    let position = |place: &Value| {
        let mut lines = editor.text().match_indices(['\r', '\n']).map(|(at, _)| at + 1);
        let starts = [0]
            .into_iter()
            .chain(lines.by_ref().filter(|&at| !editor.text()[at - 1..].starts_with("\r\n")));
        let start = starts.take(number(&place["line"])).last().unwrap();
        let before = editor.text()[start..].chars().take(number(&place["column"]) - 1);
        editor.position(FILE, start + before.map(char::len_utf8).sum::<usize>())
    };
    let said = list(&lint["diagnostics"]).iter().chain(list(&check["diagnostics"]));
    let said =
        said.filter(|it| !["no-roots", "unrelated-errors", DAMAGED].contains(&text(&it["code"])));
    let said = said.map(|it| line(&it["code"], &it["message"], &position(it)));
    let findings = list(&check["comparisons"]).iter().flat_map(|it| list(&it["findings"]));
    said.chain(findings.map(|it| line(&it["kind"], &it["message"], &position(&it["lost"][0]))))
        .collect()
}

const DAMAGED: &str = aadl_equiv::names::codes::DAMAGED.name;

fn line(code: &Value, message: &Value, position: &Value) -> String {
    format!("{code} {position} {}", text(message).lines().next().unwrap())
}

#[test]
fn diagnostics_equal_those_of_a_fresh_check() {
    let mut with_findings = 0;
    for (seed, encoding) in [(1, "utf-8"), (2, "utf-16"), (3, "utf-32")] {
        let random = &mut Rng::with_seed(seed);
        let (mut editor, _folder) =
            editing(PLANT, json!({"general": {"positionEncodings": [encoding]}}));
        assert_eq!(editor.offer["capabilities"]["positionEncoding"], encoding);
        for _ in 0..20 {
            let undos: Vec<_> =
                (0..random.usize(1..4)).map(|_| edit(&mut editor, random)).collect();
            editor.settle(FILE);
            // Only `audit` knows of these.
            let shown =
                editor.diagnostics(FILE).iter().filter(|it| it["code"] != "unneeded-annotation");
            let shown = shown.map(|it| line(&it["code"], &it["message"], &it["range"]["start"]));
            assert_eq!(shown.collect::<BTreeSet<_>>(), from_scratch(&editor), "{}", editor.text());
            with_findings += usize::from(editor.codes(FILE).contains(&"reorder"));
            for (bytes, old) in undos.into_iter().rev() {
                editor.splice(FILE, bytes, &old);
            }
        }
    }
    assert!(with_findings >= 5);
}

#[test]
fn every_feature_copes_with_broken_text() {
    let random = &mut Rng::with_seed(4);
    let (mut editor, _folder) = editing(PLANT, modern());
    let features = [
        "hover",
        "definition",
        "references",
        "completion",
        "documentSymbol",
        "codeAction",
        "semanticTokens/full",
    ];
    for _ in 0..60 {
        let (bytes, _) = edit(&mut editor, random);
        let mut params = editor.cursor("|");
        params["position"] = editor.position(FILE, bytes.end);
        params["range"]["end"] = editor.position(FILE, editor.text().len());
        for feature in features {
            let answer = editor.request(&format!("textDocument/{feature}"), params.clone());
            assert!(answer.is_ok(), "{answer:?}\n{}", editor.text());
        }
    }
    assert_eq!(editor.last_heard("window/showMessage"), None);
}
