//! Times whole runs of `aadl-equiv check` on generated designs: `cargo bench --bench scale -- --help`.
//! If `SPAR` names a build of spar, its `instance` is timed on both roots too.

mod models;

use std::error::Error;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use clap::{Parser, ValueEnum};
use itertools::iproduct;
use models::{Damage, Pair, Shape};
use wait4::Wait4;

/// A run is repeated until this much time is spent, and the fastest counts.
const TIME_FOR_REPEATS: Duration = Duration::from_millis(600);

#[derive(Parser)]
struct Arguments {
    /// All of them by default.
    #[arg(long, value_delimiter = ',')]
    shape: Vec<Shape>,
    #[arg(long, value_delimiter = ',', default_value = "4,32,1000,10000")]
    tasks: Vec<usize>,
    /// How many links of the variant are broken.
    #[arg(long, value_delimiter = ',', default_value = "none,one,all")]
    damage: Vec<Damage>,
    #[arg(long, value_delimiter = ',', default_value = "true,false")]
    lossless: Vec<bool>,
    /// Further arguments for `check`, such as "--engine sat".
    #[arg(long, default_value = "--format json", allow_hyphen_values = true)]
    check: String,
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

struct Measure {
    time: Duration,
    mebibytes: u64,
    status: Option<i32>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Arguments::parse();
    let shapes =
        if arguments.shape.is_empty() { Shape::value_variants() } else { &arguments.shape };
    println!("| shape | broken links | lossless | tasks | MB | exit | ms | MiB | spar ms |");
    println!("|{}", " --- |".repeat(9));
    // A child starts with the peak memory of this process, so the largest models come last.
    for (&tasks, &shape, &damage, &lossless) in
        iproduct!(&arguments.tasks, shapes, &arguments.damage, &arguments.lossless)
    {
        let scratch = tempfile::tempdir()?;
        let folder = arguments.keep.as_deref().unwrap_or(scratch.path());
        let folder = folder.join(format!("{shape:?}-{damage:?}-{lossless}-{tasks}").to_lowercase());
        let texts = Pair { shape, tasks, damage, lossless }.files();
        let files = write(&folder, &texts)?;
        let roots = ["--base", "Base::Top.impl", "--variant", "Variant::Top.impl"];
        let check = ["check"].into_iter().chain(roots).chain(arguments.check.split_whitespace());
        let ours = measure(
            &arguments.program,
            check.map(OsStr::new).chain([folder.as_os_str()]).collect(),
        )?;
        let peer = std::env::var_os("SPAR")
            .map(|spar| instantiate_with(spar.as_ref(), &files))
            .transpose()?;
        println!(
            "| {shape:?} | {damage:?} | {lossless} | {tasks} | {:.1} | {} | {:.1} | {} | {} |",
            texts.iter().map(String::len).sum::<usize>() as f64 / 1e6,
            ours.status.unwrap_or(-1),
            ours.time.as_secs_f64() * 1e3,
            ours.mebibytes,
            peer.map_or(String::new(), |time| format!("{:.1}", time.as_secs_f64() * 1e3)),
        );
    }
    Ok(())
}

fn write(folder: &Path, texts: &[String]) -> std::io::Result<Vec<PathBuf>> {
    fs::create_dir_all(folder)?;
    let write = |(index, text)| {
        let path = folder.join(format!("model{index}.aadl"));
        fs::write(&path, text).map(|()| path)
    };
    texts.iter().enumerate().map(write).collect()
}

fn instantiate_with(spar: &Path, files: &[PathBuf]) -> std::io::Result<Duration> {
    let time = |root| {
        let command = ["instance", "--root", root].map(OsStr::new).into_iter();
        measure(spar, command.chain(files.iter().map(|file| file.as_os_str())).collect())
            .map(|run| run.time)
    };
    Ok(time("Base::Top.impl")? + time("Variant::Top.impl")?)
}

fn measure(program: &Path, arguments: Vec<&OsStr>) -> std::io::Result<Measure> {
    let begun = Instant::now();
    let mut best = Measure { time: Duration::MAX, mebibytes: 0, status: None };
    while begun.elapsed() < TIME_FOR_REPEATS {
        let started = Instant::now();
        let child = Command::new(program)
            .args(&arguments)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let usage = child.wait4()?;
        let time = started.elapsed().min(best.time);
        best = Measure { time, mebibytes: usage.rusage.maxrss >> 20, status: usage.status.code() };
    }
    Ok(best)
}
