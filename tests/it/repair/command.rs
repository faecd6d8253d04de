//! The two commands, and what they do to files.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::{PLANT, fix, roots};
use crate::cli::{list, repository, run, text};

const PAIR: &str = "--base Top.base --variant Top.variant";

fn folder(content: &[u8]) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("plant.aadl"), content).unwrap();
    folder
}

fn content(folder: &TempDir) -> Vec<u8> {
    fs::read(folder.path().join("plant.aadl")).unwrap()
}

fn start(folder: &Path, arguments: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_aadl-equiv"));
    command
        .current_dir(folder)
        .args(["fix", "--interactive", "--color=never"])
        .args(arguments.split(' '));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The exit status and the output of a dialogue.
pub fn answer(folder: &Path, arguments: &str, answers: &str) -> (i32, String) {
    let mut child = start(folder, arguments);
    child.stdin.take().unwrap().write_all(answers.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn without_write_it_prints_a_diff_and_changes_nothing() {
    let folder = folder(PLANT.as_bytes());
    let shown = run(&folder, &format!("fix {PAIR}"));
    assert_eq!((shown.status, content(&folder)), (1, PLANT.into()));
    insta::assert_snapshot!(shown.out);

    let json = run(&folder, &format!("fix {PAIR} --format json")).json();
    assert_eq!(json["written"], false);
    assert_eq!(json["repairs"][0]["annotations"][0], "Chaotic::InOrder => true applies to feed;");
    assert!(shown.out.ends_with(text(&json["files"][0]["diff"])));
}

#[test]
fn every_other_byte_stays_in_each_encoding() {
    fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{feff}-- 𝛼µ\r\n{}", text.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(order)
            .collect()
    }
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| [b"-- caf\xe9 \xf0\x9f \xff\n", text.as_bytes(), b"-- \xb5"].concat(),
        |text| format!("\u{feff}-- µ\n{text}").into(),
        |text| utf16(text, u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
    ];
    for encode in encodings {
        let folder = folder(&encode(PLANT));
        assert_eq!(run(&folder, &format!("fix {PAIR} --write")).status, 0);
        assert_eq!(content(&folder), encode(&fix(PLANT, &roots(), false).0));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

#[cfg(unix)]
#[test]
fn permissions_and_links_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = folder(PLANT.as_bytes());
    let [real, soft, hard] = ["plant.aadl", "soft.aadl", "hard"].map(|it| folder.path().join(it));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("plant.aadl", &soft).unwrap();
    fs::hard_link(&real, &hard).unwrap();
    let refused = run(&folder, &format!("fix soft.aadl {PAIR} --write --format json"));
    assert_eq!((refused.status, content(&folder)), (2, PLANT.into()));
    assert_eq!(refused.json()["diagnostics"][0]["code"], "not-saved");

    fs::remove_file(hard).unwrap();
    assert_eq!(run(&folder, &format!("fix soft.aadl {PAIR} --write")).status, 0);
    assert!(soft.is_symlink() && content(&folder) != PLANT.as_bytes());
    assert_eq!(fs::metadata(real).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_file_that_changes_meanwhile_is_not_overwritten() {
    let folder = folder(PLANT.as_bytes());
    let mut child = start(folder.path(), PAIR);
    // The first question shows that the file has been read.
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let newer = format!("{PLANT}-- newer\n");
    fs::write(folder.path().join("plant.aadl"), &newer).unwrap();
    child.stdin.take().unwrap().write_all(b"1\ny\n").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), content(&folder)), (Some(2), newer.into()));
    assert!(String::from_utf8(output.stderr).unwrap().contains("it has changed"));
}

#[test]
fn a_base_that_reads_the_same_file_is_not_changed() {
    let shared =
        PLANT.replace("Top.base\n", "Top.old\n").replace("end Top.base;", "end Top.old;").replace(
            "end Plant;",
            "process implementation Top.base extends Top.variant properties \
         Timing => Immediate applies to feed; end Top.base; end Plant;",
        );
    let folder = folder(shared.as_bytes());
    let done = run(&folder, &format!("fix {PAIR} --base-path plant.aadl --write"));
    assert_eq!(done.status, 0, "{}", done.err);
    assert!(
        String::from_utf8(content(&folder))
            .unwrap()
            .contains("extends Top.variant_shared properties")
    );
}

#[test]
fn the_dialogue_writes_only_what_was_chosen_and_confirmed() {
    let folder = folder(PLANT.as_bytes());
    for unwritten in ["", "q\n", "1\n", "1\nn\n", "s\ns\n", "7\nwhat\ns\nu\nq\n"] {
        assert_eq!(answer(folder.path(), PAIR, unwritten).0, 1, "{unwritten}");
        assert_eq!(content(&folder), PLANT.as_bytes(), "{unwritten}");
    }
    assert_eq!(answer(folder.path(), PAIR, "2\nu\na\ny\n").0, 0);
    assert_eq!(content(&folder), fix(PLANT, &roots(), false).0.as_bytes());
}

#[test]
fn audit_tells_needed_from_spare() {
    let json = run(repository(), "audit aadl-samples --variant Car.repaired --format json").json();
    let all = list(&json["annotations"]);
    assert!(all.len() == 6 && all.iter().all(|it| it["needed"] == true));
    let lamp = all.iter().find(|it| it["id"] == "ReorderTolerant warning").unwrap();
    assert!(!list(&lamp["waives"]).is_empty() && list(&lamp["obligations"]).is_empty());

    let spare = fix(PLANT, &roots(), false)
        .0
        .replace("to feed;", "to feed; Chaotic::LossTolerant => true applies to act;");
    let shown = run(folder(spare.as_bytes()), &format!("audit {PAIR}"));
    assert_eq!(shown.status, 0);
    insta::assert_snapshot!(shown.out);
}

#[test]
fn bad_input_is_reported_in_json_and_nothing_is_written() {
    let folder = folder(PLANT.as_bytes());
    for command in ["fix --write", "audit"] {
        let done = run(&folder, &format!("{command} {PAIR} --variant Top.nothing --format json"));
        assert_eq!((done.status, content(&folder)), (2, PLANT.into()));
        assert_eq!(done.json()["diagnostics"][0]["code"], "unknown-root");
    }
}

#[test]
fn what_is_left_when_time_runs_out_is_not_said_to_need_a_tolerance() {
    let shown = run(repository(), "fix aadl-samples --variant Car.unannotated --timeout 0").out;
    assert!(
        shown.contains("Left when --timeout ran out") && !shown.contains("Left, for"),
        "{shown}"
    );
}
