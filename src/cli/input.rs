//! The arguments that say which files to read and which designs to compare.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum, ValueHint};
use itertools::Itertools;

use super::certifying::Certifying;
use crate::analysis::{self, Comparison, Options};
use crate::diagnostic::Diagnostic;
use crate::instance::Instance;
use crate::project::{Project, Roots, disk, git};
use crate::report::Report;
use crate::source::SourceFile;

#[derive(Args)]
pub struct Paths {
    /// Files, or folders to search for .aadl and .aadl2 files [default: the current folder]
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
}

/// The arguments of every command that compares designs.
#[derive(Args)]
pub struct Comparing {
    #[command(flatten)]
    paths: Paths,
    /// The design that is known to work, as Package::Type.Impl; a unique name needs no package
    #[arg(long, value_name = "ROOT")]
    base: Option<String>,
    /// The changed design; may be repeated
    #[arg(long = "variant", value_name = "ROOT")]
    variants: Vec<String>,
    /// Read the base from these files alone, by default under the variant's name; may be repeated
    #[arg(long = "base-path", value_name = "PATH", value_hint = ValueHint::AnyPath)]
    base_paths: Vec<PathBuf>,
    /// Read the base from this git revision, by default under the variant's name
    #[arg(long, value_name = "REV")]
    base_rev: Option<String>,
    /// How questions are decided; the findings are the same
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    pub certifying: Certifying,
}

/// The arguments of every command that looks at one design.
#[derive(Args)]
pub struct Rooted {
    #[command(flatten)]
    paths: Paths,
    /// A component implementation, as Package::Type.Impl; a unique name needs no package
    #[arg(long, value_name = "ROOT")]
    root: String,
}

#[derive(Args)]
pub struct Timeout {
    /// Report what is not decided after this time as undecided
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

impl Timeout {
    /// The time starts to run now.
    pub fn deadline(&self) -> Option<Instant> {
        self.timeout.and_then(|timeout| Instant::now().checked_add(timeout))
    }
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Engine {
    /// By structure and bounds where they suffice, else by the solver
    #[default]
    Auto,
    /// By the solver alone
    Sat,
}

/// A project, and what reading its files had to say.
pub struct Loaded {
    /// It is never freed, since the process ends soon after.
    pub project: &'static mut Project,
    pub file_count: usize,
    /// Where the base comes from, if not from the variant's files.
    base_origin: Option<String>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Loaded {
    /// Whether every path that was named could be read.
    pub fn is_complete(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn report<'a>(&'a self, comparisons: &'a [Comparison]) -> Report<'a> {
        Report {
            sources: self.project.sources(),
            comparisons,
            diagnostics: &self.diagnostics,
            base_origin: self.base_origin.as_deref(),
        }
    }

    /// Adds what a later stage has to say. Errors stay first.
    pub fn add(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.diagnostics.extend(diagnostics);
        self.diagnostics.sort_by_key(|it| it.severity);
    }
}

impl Paths {
    pub fn load(&self) -> Loaded {
        self.load_with(Project::new)
    }

    pub fn load_with(&self, make: impl FnOnce(Vec<SourceFile>) -> Project) -> Loaded {
        let (files, diagnostics) = disk::read(&self.paths);
        let file_count = files.len();
        let project = Box::leak(Box::new(make(files)));
        Loaded { project, file_count, base_origin: None, diagnostics }
    }
}

impl Rooted {
    /// The instance is absent exactly if a diagnostic is an error. It is never freed.
    pub fn load(&self) -> (Loaded, Option<&'static Instance>) {
        let mut loaded = self.paths.load();
        let built = loaded.is_complete().then(|| loaded.project.instance(&self.root));
        let (instance, diagnostics) = built.unwrap_or_default();
        loaded.add(diagnostics);
        (loaded, instance.map(|it| &*Box::leak(Box::new(it))))
    }
}

impl Comparing {
    pub fn load(&self) -> Loaded {
        let (files, diagnostics) = match (&self.base_rev, self.base_paths.is_empty()) {
            (None, true) => return self.paths.load(),
            (None, false) => disk::read(&self.base_paths),
            (Some(revision), true) => git::read(revision, &self.paths.paths),
            (Some(revision), false) => git::read(revision, &self.base_paths),
        };
        let mut loaded = self.paths.load_with(|own| Project::new(own).with_base(files));
        let paths = self.base_paths.iter().map(|path| path.display()).join(", ");
        loaded.base_origin = self.base_rev.clone().or(Some(paths));
        loaded.add(diagnostics);
        loaded
    }

    /// The paths on disk that the result depends on.
    pub fn watched(&self) -> Vec<PathBuf> {
        let of_base = self.base_paths.iter().filter(|_| self.base_rev.is_none());
        disk::searched(&self.paths.paths).iter().chain(of_base).cloned().collect()
    }

    pub fn roots(&self) -> Roots {
        Roots { base: self.base.clone(), variants: self.variants.clone() }
    }

    /// The time starts to run now.
    pub fn options(&self) -> Result<Options, Box<Diagnostic>> {
        let engine = match self.engine {
            Engine::Auto => analysis::Engine::Auto,
            Engine::Sat => analysis::Engine::Sat,
        };
        let (deadline, certifier) = (self.timeout.deadline(), self.certifying.certifier()?);
        Ok(Options { engine, deadline, certifier, ..Options::default() })
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
    seconds.ok_or("expected a number of seconds, such as 30 or 0.5")
}
