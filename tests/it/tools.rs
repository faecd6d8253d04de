//! Runs the outside programs that some tests compare with.

use std::io::{ErrorKind, Write};
use std::process::{Command, Output};

/// Absent, with a notice, if the program is not installed. In CI that is a failure.
pub fn output_of(command: &mut Command) -> Option<Output> {
    match command.output() {
        Err(error) if error.kind() == ErrorKind::NotFound && std::env::var_os("CI").is_none() => {
            // The test harness would hide what `eprintln!` prints.
            let notice = format!("SKIPPED a test: no {:?}\n", command.get_program());
            std::io::stderr().write_all(notice.as_bytes()).unwrap();
            None
        }
        output => Some(output.expect("the program runs")),
    }
}
