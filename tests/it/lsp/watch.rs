//! `check --watch`

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use super::*;
use crate::cli::run;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[test]
fn a_file_that_is_saved_by_renaming_is_checked_again() {
    let folder = TempDir::new().unwrap();
    let save = |text: &str| {
        fs::write(folder.path().join("draft"), text).unwrap();
        fs::rename(folder.path().join("draft"), folder.path().join(FILE)).unwrap();
    };
    save(PLANT);
    let mut command = Command::new(PROGRAM);
    command.args(["check", "--watch", FILE]).current_dir(&folder);
    let mut watch = Running(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let output = BufReader::new(watch.0.stdout.take().unwrap());
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        output.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
    });
    let expect = |verdict: &str| {
        let mut lines = std::iter::from_fn(|| lines.recv_timeout(Duration::from_secs(120)).ok());
        assert!(lines.any(|line| line.starts_with(verdict)), "no {verdict}");
    };
    expect("DIFFERENT");
    save(&PLANT.replace("(far)", "(cpu)").replace("(net)) applies to app.feed", "(net))"));
    expect("EQUIVALENT");
    save(PLANT);
    expect("DIFFERENT");
}

#[test]
fn a_path_that_is_not_there_is_refused() {
    let refused = run(TempDir::new().unwrap(), "check --watch absent/model.aadl");
    assert_eq!(refused.status, 2);
    assert!(refused.err.contains("absent/model.aadl"));
}
