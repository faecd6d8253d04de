//! Reads model files again whenever they change.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use itertools::Itertools;
use notify::event::{EventKind, ModifyKind};
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::{codes, disk};
use crate::diagnostic::Diagnostic;
use crate::source::SourceFile;

/// Saving a file or switching a branch is many events. They are gathered for this long.
const SETTLING: Duration = Duration::from_millis(50);

/// What [`disk::read`] returns.
pub type Reading = (Vec<SourceFile>, Vec<Diagnostic>);

/// Watches some paths until it is dropped.
pub struct Watch {
    _watcher: Option<RecommendedWatcher>,
    alarm: Sender<()>,
    /// A warning for each path whose changes will go unnoticed.
    pub failures: Vec<Diagnostic>,
}

impl Watch {
    /// Reads the paths now. Each later reading that differs from the last goes to `on_change`.
    pub fn start(
        paths: Vec<PathBuf>,
        on_change: impl Fn(Reading) + Send + 'static,
    ) -> (Self, Reading) {
        let (alarm, alarms) = mpsc::channel();
        let (watcher, failures) = match watcher(&paths, alarm.clone()) {
            Ok((watcher, failures)) => (Some(watcher), failures),
            Err(error) => (None, vec![unwatched(&paths, &error)]),
        };
        let first = disk::read(&paths);
        let last = content(&first);
        std::thread::spawn(move || follow(&paths, &alarms, last, &on_change));
        (Self { _watcher: watcher, alarm, failures }, first)
    }

    /// Looks for changes now, since something else has reported one.
    pub fn look(&self) {
        self.alarm.send(()).ok();
    }
}

fn watcher(
    paths: &[PathBuf],
    alarm: Sender<()>,
) -> notify::Result<(RecommendedWatcher, Vec<Diagnostic>)> {
    let named = paths.iter().filter_map(|it| Some(it.file_name()?.to_owned())).collect_vec();
    let is_named = move |path: &Path| named.iter().any(|name| path.ends_with(name));
    let on_event = move |event: notify::Result<notify::Event>| {
        let matters = event.ok().is_none_or(|event| {
            event.need_rescan()
                || event.paths.iter().any(|path| {
                    disk::is_model(path) || is_named(path) || may_move_models(event.kind, path)
                })
        });
        if matters {
            alarm.send(()).ok();
        }
    };
    let config = Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher = RecommendedWatcher::new(on_event, config)?;
    // Editors save a file by replacing it, which only the folder around it shows.
    let parents = paths.iter().filter_map(|path| surrounding(path)).unique().collect_vec();
    let mut failures = Vec::new();
    for parent in parents {
        let watched = watcher.watch(&parent, RecursiveMode::NonRecursive);
        failures.extend(watched.err().map(|error| unwatched(&[parent], &error)));
    }
    for folder in paths.iter().filter(|path| path.is_dir()) {
        let watched = watcher.watch(folder, RecursiveMode::Recursive);
        failures.extend(watched.err().map(|error| unwatched(std::slice::from_ref(folder), &error)));
    }
    Ok((watcher, failures))
}

/// The folder that holds what is not a folder itself.
fn surrounding(path: &Path) -> Option<PathBuf> {
    let real = path.canonicalize().or_else(|_| std::path::absolute(path)).ok()?;
    real.parent().filter(|parent| !path.is_dir() && parent.is_dir()).map(Path::to_owned)
}

/// Whether a folder may have come or gone.
fn may_move_models(kind: EventKind, path: &Path) -> bool {
    match kind {
        EventKind::Create(_) => path.is_dir(),
        EventKind::Remove(kind) => kind != notify::event::RemoveKind::File,
        EventKind::Modify(ModifyKind::Name(_)) => !path.is_file(),
        _ => false,
    }
}

type Content = (Vec<(PathBuf, Arc<str>)>, Vec<Diagnostic>);

fn content((files, diagnostics): &Reading) -> Content {
    (files.iter().map(|it| (it.path.clone(), it.text.clone())).collect(), diagnostics.clone())
}

fn follow(paths: &[PathBuf], alarms: &Receiver<()>, mut last: Content, report: &dyn Fn(Reading)) {
    while alarms.recv().is_ok() {
        let settled = Instant::now() + SETTLING;
        while let Some(left) = settled.checked_duration_since(Instant::now())
            && alarms.recv_timeout(left).is_ok()
        {}
        let reading = disk::read(paths);
        let now = content(&reading);
        if now != last {
            last = now;
            report(reading);
        }
    }
}

fn unwatched(paths: &[PathBuf], error: &notify::Error) -> Diagnostic {
    let message = format!("cannot watch {} for changes: {error}", disk::quoted(paths));
    Diagnostic::warning(codes::UNREADABLE, None, message)
        .with_help("name only the folders that hold the model")
}
