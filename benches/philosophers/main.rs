//! Times `aadl-equiv check` and Spin on dining philosophers:
//! `cargo bench --bench philosophers -- --help`. The base is a room with one place.
//! Times are CPU times, so they hold on a busy machine.

#[path = "../../tests/it/resources/locking.rs"]
mod locking;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use clap::Parser;
use locking::Locking;
use wait4::Wait4;

#[derive(Parser)]
struct Arguments {
    #[arg(long, value_delimiter = ',', default_value = "10,12,1000,10000")]
    philosophers: Vec<usize>,
    /// Spin is run on at most this many.
    #[arg(long, default_value_t = 12)]
    spin_up_to: usize,
    /// Spin's search is stopped after this many seconds.
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    /// The program to time.
    #[arg(long, default_value = env!("CARGO_BIN_EXE_aadl-equiv"))]
    program: PathBuf,
    /// Writes the models here and keeps them.
    #[arg(long)]
    keep: Option<PathBuf>,
    /// Passed by Cargo.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<(), Box<dyn Error>> {
    let (arguments, scratch) = (Arguments::parse(), tempfile::tempdir()?);
    let folder = arguments.keep.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(folder)?;
    println!("| table | philosophers | aadl-equiv | Spin |\n| --- | --- | --- | --- |");
    for table in ["plain", "left-handed", "host"] {
        for &count in &arguments.philosophers {
            let places = (table == "host").then_some(count - 1);
            let design = Locking::philosophers(count, places, table == "left-handed");
            let base = Locking::philosophers(count, Some(1), false).aadl("Base", "Semaphore");
            // Without a host the room admits all, so that each task has the same path in both.
            let room = Locking::philosophers(count, places.or(Some(count)), table == "left-handed");
            let model = folder.join(format!("{table}-{count}.aadl"));
            fs::write(&model, base + &room.aadl("Variant", "Semaphore"))?;
            let ours = check(&arguments.program, &model)?;
            let theirs = match count <= arguments.spin_up_to {
                true => spin(&design, scratch.path(), arguments.seconds)?,
                false => String::new(),
            };
            println!("| {table} | {count} | {ours} | {theirs} |");
        }
    }
    Ok(())
}

fn check(program: &Path, model: &Path) -> std::io::Result<String> {
    let roots = ["--base", "Base::Top.impl", "--variant", "Variant::Top.impl"];
    let (status, seconds) =
        timed(Command::new(program).arg("check").arg(model).args(roots).stdout(Stdio::null()))?;
    let verdict = match status.code() {
        Some(0) => "safe",
        Some(1) => "deadlock",
        _ => "no answer",
    };
    Ok(format!("{verdict}, {seconds:.3} s"))
}

/// The time to compile the verifier is not counted.
fn spin(design: &Locking, folder: &Path, seconds: u64) -> Result<String, Box<dyn Error>> {
    fs::write(folder.join("model.pml"), design.promela())?;
    let command = |line: &str| {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).current_dir(folder);
        command
    };
    for line in ["spin -a model.pml", "cc -O2 -w -DSAFETY -DMEMLIM=2048 -o pan pan.c"] {
        command(line).output()?.status.success().then_some(()).ok_or(format!("`{line}` failed"))?;
    }
    let log = folder.join("pan.log");
    let (_, seconds) =
        timed(command(&format!("timeout {seconds} ./pan")).stdout(fs::File::create(&log)?))?;
    let said = fs::read_to_string(log)?;
    let verdict = match said.contains("pan:1: invalid end state") {
        true => "deadlock",
        false if said.contains("errors: 0") && !said.contains("not completed") => "safe",
        false => "no answer",
    };
    Ok(format!("{verdict}, {seconds:.3} s"))
}

fn timed(command: &mut Command) -> std::io::Result<(ExitStatus, f64)> {
    let usage = command.spawn()?.wait4()?;
    Ok((usage.status, (usage.rusage.utime + usage.rusage.stime).as_secs_f64()))
}
