//! Reads model files from a git revision, and leaves the working tree alone.

use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustc_hash::FxHashSet;

use super::{codes, disk};
use crate::diagnostic::Diagnostic;
use crate::source::SourceFile;

const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

/// What [`disk::read`] would have found at a revision. Each file is named `REVISION:PATH`.
///
/// A path that did not exist then is passed over.
pub fn read(revision: &str, paths: &[PathBuf]) -> (Vec<SourceFile>, Vec<Diagnostic>) {
    let mut reader = Reader { revision, ..Reader::default() };
    let paths = &*disk::searched(paths);
    for path in paths {
        if let Err(error) = reader.read(path) {
            let message = format!("cannot read `{}` at `{revision}`: {error}", path.display());
            reader.diagnostics.push(Diagnostic::error(codes::GIT, None, message));
        }
    }
    if reader.files.is_empty() && !reader.diagnostics.iter().any(Diagnostic::is_error) {
        let message = format!("`{revision}` has no AADL file in {}", disk::quoted(paths));
        let help = "if the files have moved, name their old place with `--base-path`";
        reader.diagnostics.push(Diagnostic::error(codes::NO_MODELS, None, message).with_help(help));
    }
    (reader.files, reader.diagnostics)
}

#[derive(Default)]
struct Reader<'a> {
    revision: &'a str,
    seen: FxHashSet<PathBuf>,
    files: Vec<SourceFile>,
    diagnostics: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn read(&mut self, path: &Path) -> io::Result<()> {
        // Git runs in the nearest folder that still exists, since paths may lie in any repository.
        let folder = path.ancestors().find(|it| it.is_dir()).unwrap_or(Path::new(""));
        let inner = path.strip_prefix(folder).unwrap_or(path);
        let real_folder = folder.join(".").canonicalize()?;
        let mut list = git(&real_folder);
        list.args(["ls-tree", "-r", "-z", "--end-of-options", self.revision]);
        let listing = output(list.arg(Path::new(".").join(inner)))?;

        let mut requests = tempfile::tempfile()?;
        let mut names = Vec::new();
        for entry in String::from_utf8_lossy(&listing).split_terminator('\0') {
            let Some(([mode, _, object], file)) = fields(entry) else { continue };
            let is_named = file == inner;
            let below = file.strip_prefix(inner).unwrap_or(file);
            if below.iter().any(|part| part.as_encoded_bytes().starts_with(b".")) {
                continue;
            }
            let shown = folder.join(file);
            let shown = shown.strip_prefix(".").unwrap_or(&shown);
            let name = format!("{}:{}", self.revision, shown.display());
            let is_model = is_named || disk::is_model(file);
            if mode == SUBMODULE || (mode == LINK && (is_model || shown.is_dir())) {
                let message = format!("`{name}` is a link or a submodule, and is not followed");
                let help = "if the base needs what it leads to, add that to the paths";
                self.diagnostics
                    .push(Diagnostic::warning(codes::GIT, None, message).with_help(help));
            } else if is_model && self.seen.insert(real_folder.join(file)) {
                writeln!(requests, "{object}")?;
                names.push(name);
            }
        }
        requests.rewind()?;

        let mut fetch = git(&real_folder);
        let answers = output(fetch.args(["cat-file", "--batch=%(objectsize)"]).stdin(requests))?;
        let mut rest = &answers[..];
        for name in names {
            let missing = || io::Error::other(format!("git does not have the text of `{name}`"));
            let (text, after) = next_object(rest).ok_or_else(missing)?;
            self.files.push(SourceFile::decode(name, text));
            rest = after;
        }
        Ok(())
    }
}

/// The mode, type and object of a line of `ls-tree`, and its path.
fn fields(entry: &str) -> Option<([&str; 3], &Path)> {
    let (facts, path) = entry.split_once('\t')?;
    Some((facts.split(' ').collect::<Vec<_>>().try_into().ok()?, Path::new(path)))
}

/// Splits off a line with a size, that many bytes, and a line end.
fn next_object(answers: &[u8]) -> Option<(&[u8], &[u8])> {
    let (size, rest) = answers.split_at(memchr::memchr(b'\n', answers)?);
    let (text, rest) = rest[1..].split_at_checked(str::from_utf8(size).ok()?.parse().ok()?)?;
    Some((text, rest.get(1..)?))
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).arg("--literal-pathspecs").stdin(Stdio::null());
    // Hooks set these relative to the top of the repository, which may not be this folder.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
    command
}

fn output(command: &mut Command) -> io::Result<Vec<u8>> {
    let cannot_run = |error| io::Error::other(format!("`git` does not run: {error}"));
    let output = command.output().map_err(cannot_run)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(io::Error::other(said.trim().trim_start_matches("fatal: ").to_owned()))
}
