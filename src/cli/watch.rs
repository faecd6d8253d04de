//! `check --watch`
//!
//! Each check is a process of its own. A change ends it at once, and all its memory is returned.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use super::Outcome;
use crate::diagnostic::{Diagnostic, Severity};
use crate::project::codes;
use crate::project::watch::Watch;

/// How often a running check is asked whether it has ended.
const POLLING: Duration = Duration::from_millis(20);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

/// Runs the command line without `--watch`, and again after each change, until it is interrupted.
pub fn run(paths: Vec<PathBuf>, arguments: &[OsString]) -> Outcome {
    let (changed, changes) = mpsc::channel();
    let (watch, (_, unread)) = Watch::start(paths, move |_| changed.send(()).unwrap_or(()));
    let missing = unread.into_iter().find(|it| it.is_error() && it.code == codes::UNREADABLE);
    if let Some(failure) = missing.or_else(|| watch.failures.first().cloned()) {
        return Err(Diagnostic { severity: Severity::Error, ..failure }.into());
    }
    let failed = |error: io::Error| {
        Box::new(Diagnostic::error(codes::USAGE, None, format!("cannot start a check: {error}")))
    };
    let mut arguments = arguments[1..].to_vec();
    arguments.remove(arguments.iter().position(|it| it == "--watch").expect("it led here"));
    let mut check = Command::new(std::env::current_exe().map_err(failed)?);
    check.args(arguments).stdin(Stdio::null());
    loop {
        if io::stdout().is_terminal() && io::stderr().is_terminal() {
            eprint!("{CLEAR_SCREEN}");
        }
        if let Some(status) = until_changed(&mut check, &changes).map_err(failed)? {
            eprintln!("\nThe check ended with {status}. Watching for changes; Ctrl-C stops.");
            changes.recv().expect("the watch outlives this loop");
        }
    }
}

/// Runs one check. It has no status if a change cut it short.
fn until_changed(check: &mut Command, changes: &Receiver<()>) -> io::Result<Option<ExitStatus>> {
    let mut child = check.spawn()?;
    while changes.recv_timeout(POLLING).is_err() {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
    }
    child.kill()?;
    child.wait().map(|_| None)
}
