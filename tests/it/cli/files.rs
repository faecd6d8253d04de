//! Projects as they lie on disk and in git.

use std::fs;
use std::process::Command;

use super::{PLANT, Run, folder, plant, run};

const SAME: &str = "check --base Top.base --variant Top.same --format json";
const BROKEN: &str = "package Other public thread T features p: out dta port; end T; end Other;";

fn outcome(run: &Run) -> (i32, String) {
    (run.status, run.codes().join(", "))
}

fn loosened() -> String {
    PLANT.replace("Timing => Immediate", "Timing => Sampled")
}

#[test]
fn folders_are_searched_and_each_file_is_read_once() {
    let folder = folder(&[
        ("a/b/plant.AADL2", PLANT),
        (".hidden/copy.aadl", PLANT),
        ("a/notes.txt", BROKEN),
    ]);
    assert_eq!(outcome(&run(&folder, &format!("{SAME} . a a/b/plant.AADL2"))), (0, "".into()));
}

#[test]
fn a_missing_file_or_an_empty_folder_is_bad_input() {
    assert_eq!(
        outcome(&run(plant(), &format!("{SAME} . absent.aadl"))),
        (2, "error unreadable-path".into())
    );
    assert_eq!(outcome(&run(folder(&[]), SAME)), (2, "error no-models".into()));
}

#[test]
fn a_huge_file_is_refused_unread() {
    let folder = folder(&[]);
    fs::File::create(folder.path().join("huge.aadl")).unwrap().set_len(1 << 30).unwrap();
    assert!(run(&folder, "lint huge.aadl").out.contains("more than 256 MiB"));
}

#[cfg(unix)]
#[test]
fn links_may_loop_or_lead_nowhere() {
    let plant = plant();
    let link = |target, name| std::os::unix::fs::symlink(target, plant.path().join(name)).unwrap();
    link(".", "again");
    link("plant.aadl", "twin.aadl");
    assert_eq!(outcome(&run(&plant, SAME)), (0, "".into()));
    link("itself.aadl", "itself.aadl");
    assert_eq!(outcome(&run(&plant, SAME)), (0, "warning unreadable-path".into()));
}

#[test]
fn errors_that_no_root_needs_are_a_few_warnings() {
    let names = (0..9).map(|number| format!("broken{number}.aadl")).collect::<Vec<_>>();
    let unused =
        PLANT.replace("end Plant;", "thread T features p: out dta port; end T; end Plant;");
    let mut files = vec![("a.aadl", &*unused)];
    files.extend(names.iter().map(|name| (&**name, BROKEN)));
    assert_eq!(
        outcome(&run(folder(&files), SAME)),
        (0, ["warning unrelated-errors"; 3].join(", "))
    );
}

#[test]
fn a_syntax_error_in_or_around_what_a_root_needs_stops_the_check() {
    for (good, bad) in
        [("act.level;", "act.level"), ("with Chaotic;", "with ;"), ("end Plant;", "")]
    {
        let run = run(folder(&[("plant.aadl", &PLANT.replace(good, bad))]), SAME);
        assert_eq!(run.status, 2, "{bad}");
        assert!(run.codes().contains(&"error syntax-error".into()), "{bad}");
        assert_eq!(run.json()["comparisons"], serde_json::json!([]));
    }
}

#[test]
fn a_syntax_error_cannot_hide_a_declared_pair() {
    let declared = "properties Chaotic::Base => classifier (Top.base); end Top.same;";
    let hidden = "package Other public process P end P; process implementation P.i
        properties Chaotic::Base => classifier (Plant::Top.base; end P.i; end Other;";
    let folder = folder(&[
        ("plant.aadl", &PLANT.replace("end Top.same;", declared)),
        ("other.aadl", hidden),
    ]);
    assert_eq!(run(&folder, "check").status, 2);
}

#[test]
fn the_base_may_be_an_old_copy_inside_the_folder() {
    let folder = folder(&[("plant.aadl", &loosened()), ("old/plant.aadl", PLANT)]);
    let run = run(&folder, "check --base-path old --variant Top.same --format json");
    assert_eq!(outcome(&run), (1, "".into()));
    let finding = &run.json()["comparisons"][0]["findings"][0];
    assert_eq!(finding["given"][0]["file"], "old/plant.aadl");
    assert_eq!(finding["lost"][0]["file"], "plant.aadl");
}

#[test]
fn the_base_may_be_a_git_revision() {
    let folder = folder(&[("models/plant.aadl", PLANT), ("models/.old/plant.aadl", PLANT)]);
    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.current_dir(&folder).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        git.args(["-c", "user.name=T", "-c", "user.email=t@example.com"]);
        let output = git.args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout
    };
    git("init");
    git("add .");
    git("commit -m first");
    let check =
        |more: &str| run(&folder, &format!("check --variant Top.same --format json {more}"));
    assert_eq!(outcome(&check("--base-rev HEAD")), (0, "".into()));

    fs::write(folder.path().join("models/plant.aadl"), loosened()).unwrap();
    let before = git("status --porcelain");
    for paths in ["", "models", "./models/", "models/plant.aadl models", "models/../models"] {
        assert_eq!(outcome(&check(&format!("--base-rev HEAD {paths}"))), (1, "".into()), "{paths}");
    }
    let report = check("--base-rev HEAD").json();
    assert_eq!(
        report["comparisons"][0]["findings"][0]["given"][0]["file"],
        "HEAD:models/plant.aadl"
    );
    assert_eq!(git("status --porcelain"), before);

    fs::rename(folder.path().join("models"), folder.path().join("moved")).unwrap();
    assert_eq!(outcome(&check("moved --base-rev HEAD")), (2, "error no-models".into()));
    assert_eq!(outcome(&check("moved --base-rev HEAD --base-path models")), (1, "".into()));
    for revision in ["absent", "--help"] {
        assert_eq!(
            outcome(&check(&format!("--base-rev={revision}"))),
            (2, "error git-revision".into())
        );
    }
}

#[test]
fn a_root_that_a_syntax_error_may_hide_leads_to_that_error() {
    let folder = folder(&[("plant.aadl", "package Plant public ; implementation Top.base")]);
    for command in ["check --base Top.base --variant Top.base", "instance --root Top.base"] {
        let said = run(&folder, command).err;
        assert!(said.contains("mend the syntax errors that follow"), "{said}");
    }
}
