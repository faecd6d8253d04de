//! The tutorial and the README's picture show real output. `UPDATE_DOCS=1` renews the picture.

use std::fs;

use anstyle::RgbColor;
use itertools::Itertools;
use tempfile::TempDir;

use super::command::answer;
use crate::cli::{repository, run};

#[test]
fn the_tutorial_does_what_it_says() {
    let folder = TempDir::new().unwrap();
    let model = folder.path().join("car.aadl");
    fs::copy(repository().join("aadl-samples/stability-control.aadl"), &model).unwrap();
    let tutorial = fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let mut status = None;
    for block in tutorial.split("```").skip(1).step_by(2) {
        match block.lines().collect_vec()[..] {
            ["diff", old, new] => {
                let text = fs::read_to_string(&model).unwrap();
                fs::write(&model, text.replace(&old[1..], &new[1..])).unwrap();
            }
            ["console", command, ref shown @ ..] => {
                let arguments = command.strip_prefix("$ aadl-equiv ").unwrap();
                // What is typed follows a question, and does not come back through a pipe.
                let typed = shown.iter().map(|line| line.rsplit_once("? ").unwrap_or((line, "")));
                let answers = typed.clone().map(|it| it.1).filter(|it| !it.is_empty()).join("\n");
                let (code, output) = match arguments.strip_prefix("fix ") {
                    Some(rest) if !answers.is_empty() => answer(folder.path(), rest, &answers),
                    _ => Some(run(&folder, arguments)).map(|it| (it.status, it.out)).unwrap(),
                };
                let mut lines = output.lines().map(|it| it.trim_end_matches("? "));
                for (line, _) in typed.filter(|it| it.0 != "…") {
                    assert!(
                        lines.contains(line),
                        "`{command}` does not print\n{line}\nin\n{output}"
                    );
                }
                status = Some(code);
            }
            _ => {}
        }
    }
    assert_eq!(status, Some(0), "the tutorial ends with an equivalent design");
}

#[test]
fn the_picture_of_a_finding_is_current() {
    let folder = repository().join("aadl-samples");
    let report =
        run(folder, "check stability-control.aadl --variant Car.hazard --color always").out;
    let finding = report.lines().take_while(|line| !line.contains("In the base:")).join("\n");
    let [black, white] = [0, 255].map(|it| RgbColor(it, it, it).into());
    let current =
        anstyle_svg::Term::new().fg_color(black).bg_color(white).render_svg(finding.trim_end());
    let path = repository().join("docs/finding.svg");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &current).unwrap();
    }
    let is_current = fs::read_to_string(path).unwrap().lines().eq(current.lines());
    assert!(is_current, "docs/finding.svg is out of date: run `UPDATE_DOCS=1 cargo test picture`");
}
