//! Finds and reads model files.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ignore::WalkBuilder;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::codes;
use crate::diagnostic::{Diagnostic, Severity};
use crate::source::SourceFile;
use crate::syntax::MAX_FILE_BYTES;

/// Reads files, and the models in folders, each once and in a fixed order.
///
/// No paths stand for the current folder.
pub fn read(paths: &[PathBuf]) -> (Vec<SourceFile>, Vec<Diagnostic>) {
    let mut diagnostics = Vec::new();
    let mut found = Vec::new();
    let searched = searched(paths);
    let are_folders: Vec<_> = searched.par_iter().map(|path| path.is_dir()).collect();
    for (path, is_folder) in searched.iter().zip(are_folders) {
        if !is_folder {
            found.push((path.clone(), Severity::Error));
            continue;
        }
        for model in models_in(path, &mut diagnostics) {
            let short = model.strip_prefix(".").ok().filter(|_| paths.is_empty());
            found.push((short.unwrap_or(&model).to_owned(), Severity::Warning));
        }
    }
    let read = found.into_par_iter().map(|(path, severity)| {
        read_file(&path).map_err(|error| unreadable(severity, &path, error))
    });
    let (mut files, failures): (Vec<_>, Vec<_>) =
        read.collect::<Vec<_>>().into_iter().partition_result();
    // Resolving a path is slow, and only a file whose size comes twice can have been found twice.
    let counts = files.iter().map(|file| file.text.len()).counts();
    let resolve = |file: &SourceFile| {
        (counts[&file.text.len()] > 1)
            .then(|| file.path.canonicalize().unwrap_or_else(|_| file.path.clone()))
    };
    let mut resolved = files.par_iter().map(resolve).collect::<Vec<_>>().into_iter();
    let mut seen = FxHashSet::default();
    files.retain(|_| resolved.next().flatten().is_none_or(|path| seen.insert(path)));
    diagnostics.extend(failures.into_iter().unique());
    if files.is_empty() && !diagnostics.iter().any(Diagnostic::is_error) {
        let message = format!("there is no AADL file in {}", quoted(&searched));
        let help = "name the model's `.aadl` files, or a folder that holds them";
        diagnostics.push(Diagnostic::error(codes::NO_MODELS, None, message).with_help(help));
    }
    (files, diagnostics)
}

/// The paths, or the current folder if there are none.
pub fn searched(paths: &[PathBuf]) -> Cow<'_, [PathBuf]> {
    if paths.is_empty() { vec![PathBuf::from(".")].into() } else { paths.into() }
}

/// Whether a file that is found in a folder counts as a model.
pub fn is_model(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("aadl") || extension.eq_ignore_ascii_case("aadl2")
}

pub(super) fn quoted(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| format!("`{}`", path.display())).join(", ")
}

fn models_in(folder: &Path, diagnostics: &mut Vec<Diagnostic>) -> Vec<PathBuf> {
    // Links can lead to one folder in exponentially many ways, so each is entered once.
    let entered = Mutex::new(FxHashSet::default());
    let walk = WalkBuilder::new(folder)
        .standard_filters(false)
        .hidden(true)
        .follow_links(true)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(move |entry| {
            !entry.file_type().is_some_and(|kind| kind.is_dir())
                || entered
                    .lock()
                    .expect("no holder panics")
                    .insert(entry.path().canonicalize().ok())
        })
        .build();
    let mut models = Vec::new();
    for entry in walk {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                models.extend(Some(entry.into_path()).filter(|path| is_model(path)));
            }
            // An error that is not about I/O is a link to a folder that is being searched anyway.
            Err(error) if error.is_io() => {
                let message = format!("cannot read all of `{}`: {error}", folder.display());
                diagnostics.push(Diagnostic::warning(codes::UNREADABLE, None, message));
            }
            _ => {}
        }
    }
    models
}

fn read_file(path: &Path) -> io::Result<SourceFile> {
    let too_large = || io::Error::other(format!("it has more than {} MiB", MAX_FILE_BYTES >> 20));
    let file = File::open(path)?;
    let size = usize::try_from(file.metadata()?.len()).ok();
    let size = size.filter(|&size| size <= MAX_FILE_BYTES).ok_or_else(too_large)?;
    let mut bytes = Vec::with_capacity(size);
    // A pipe or a device states no size.
    if file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_FILE_BYTES {
        return Err(too_large());
    }
    Ok(SourceFile::decode(path, &bytes))
}

fn unreadable(severity: Severity, path: &Path, error: impl Display) -> Diagnostic {
    let message = format!("cannot read `{}`: {error}", path.display());
    Diagnostic::new(severity, codes::UNREADABLE, None, message)
}
