//! Which designs are compared, and how a run ends.

use std::fs;
use std::process::Stdio;

use super::{PLANT, command, folder, list, plant, run, text};

fn verdicts(folder: &tempfile::TempDir, arguments: &str) -> (i32, Vec<String>) {
    let run = run(folder, &format!("check --format json {arguments}"));
    let report = run.json();
    let spelt =
        |it: &serde_json::Value| ["base", "variant", "verdict"].map(|key| text(&it[key])).join(" ");
    (run.status, list(&report["comparisons"]).iter().map(spelt).collect())
}

#[test]
fn the_worst_of_several_outcomes_is_the_exit_status() {
    let plant = plant();
    let same = "Plant::Top.base Plant::Top.same equivalent".to_owned();
    let loose = "Plant::Top.base Plant::Top.loose different".to_owned();
    let mut arguments = "--base top.BASE --variant plant::Top.same".to_owned();
    assert_eq!(verdicts(&plant, &arguments), (0, vec![same.clone()]));
    arguments += " --variant Top.loose --engine sat";
    assert_eq!(verdicts(&plant, &arguments), (1, vec![same.clone(), loose.clone()]));
    arguments += " --variant Top.absent";
    assert_eq!(verdicts(&plant, &arguments), (2, vec![same, loose]));
}

#[test]
fn declared_pairs_need_no_arguments() {
    let declared = "properties Chaotic::Base => classifier (Top.base); end Top.same;";
    let folder = folder(&[("plant.aadl", &PLANT.replace("end Top.same;", declared))]);
    for arguments in ["", "--variant Top.same", "--base Top.base"] {
        let pair = "Plant::Top.base Plant::Top.same equivalent".to_owned();
        assert_eq!(verdicts(&folder, arguments), (0, vec![pair]), "{arguments}");
    }
    assert_eq!(verdicts(&folder, "--variant Top.loose"), (2, vec![]));
}

#[test]
fn without_roots_the_likely_ones_are_listed() {
    let run = run(plant(), "check");
    assert_eq!((run.status, &*run.out), (2, ""));
    insta::assert_snapshot!(run.err, @r"
    error[no-roots]: nothing says which designs to compare
      help: pass `--base` and `--variant`, or write `Chaotic::Base` in the variant.
            The likely roots are:
              Plant::Top.loose
              Plant::Top.base
              Plant::Top.same
    ");
}

#[test]
fn what_is_not_decided_in_time_is_undecided() {
    let plant = plant();
    let pair = "--base Top.base --variant Top.loose --engine sat";
    assert_eq!(verdicts(&plant, &format!("{pair} --timeout 0")).0, 3);
    assert_eq!(verdicts(&plant, &format!("{pair} --timeout 1e19")).0, 1);
    assert_eq!(verdicts(&plant, &format!("{pair} --timeout NaN")).0, 2);
}

#[test]
fn bad_usage_is_json_too() {
    let run = run(plant(), "check --format json --engine fast");
    assert_eq!((run.status, run.codes()), (2, vec!["error usage".into()]));
}

#[test]
fn output_goes_to_a_file_but_never_over_a_model() {
    let plant = plant();
    let check = "check --base Top.base --variant Top.loose";
    let written = run(&plant, &format!("{check} --output report.txt"));
    assert_eq!((written.status, &*written.out), (1, ""));
    assert_eq!(
        fs::read_to_string(plant.path().join("report.txt")).unwrap(),
        run(&plant, check).out
    );

    assert_eq!(run(&plant, &format!("{check} --output plant.aadl")).status, 2);
    assert_eq!(fs::read_to_string(plant.path().join("plant.aadl")).unwrap(), PLANT);
    let failed = run(&plant, &format!("{check} --output absent/report.txt"));
    assert!(failed.status == 2 && failed.err.contains("cannot write `absent/report.txt`"));
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let plant = plant();
    for (arguments, status) in
        [("check --base Top.base --variant Top.loose", 1), ("export completions bash", 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command(plant.path(), arguments)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(status), Vec::new()));
    }
}

#[test]
fn lint_tells_errors_from_bad_input() {
    let folder = folder(&[("plant.aadl", &PLANT.replace("thread Valve;", "thread Vlave;"))]);
    assert_eq!(run(&folder, "lint --syntax-only").out, "No errors in 1 file.\n");
    assert_eq!(run(&folder, "lint absent.aadl").status, 2);
    let run = run(&folder, "lint --format json");
    let first = &run.json()["diagnostics"][0];
    assert_eq!(
        (run.status, text(&first["file"]), first["line"].as_u64()),
        (1, "plant.aadl", Some(10))
    );
}

#[test]
fn explain_suggests_the_nearest_code() {
    assert!(run(".", "explain Stale").out.starts_with("stale\n"));
    let run = run(".", "explain reoder");
    assert!(run.status == 2 && run.err.contains("did you mean `reorder`?"));
}

#[test]
fn the_exported_property_set_can_stand_beside_a_model() {
    let exported = run(".", "export property-set").out;
    assert!(exported.contains("property set Chaotic is"));
    let folder = folder(&[("plant.aadl", PLANT), ("Chaotic.aadl", &exported)]);
    assert_eq!(run(&folder, "lint").out, "No errors in 2 files.\n");
}

#[test]
fn a_root_that_is_named_in_part_is_completed() {
    let run = run(plant(), "check --base base --variant Top.loose");
    assert!(run.err.contains("give more of its name") && run.err.contains("Plant::Top.base"));
    assert!(!run.err.contains("Top.same"), "{}", run.err);
}
