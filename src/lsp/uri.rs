//! Between paths and `file` URIs.

use std::path::{Path, PathBuf};

use gen_lsp_types::Uri;
use percent_encoding::percent_decode_str;

use crate::report::words;

/// The URI of an absolute path.
pub fn of(path: &Path) -> Uri {
    let path = path.to_string_lossy();
    let path = if cfg!(windows) { path.replace('\\', "/").into() } else { path };
    let start = match path.as_bytes() {
        [b'/', b'/', ..] if cfg!(windows) => "file:",
        [b'/', ..] => "file://",
        _ => "file:///",
    };
    format!("{start}{}", words::escaped_path(&path)).into()
}

/// The path of a `file` URI.
pub fn path(uri: &str) -> Option<PathBuf> {
    let (_, rest) =
        uri.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let rest = percent_decode_str(rest).decode_utf8().ok()?;
    let local = ["//localhost", "//"]
        .into_iter()
        .find_map(|host| rest.strip_prefix(host).filter(|path| path.starts_with('/')));
    let path = local.unwrap_or(&rest);
    let has_drive = cfg!(windows) && path.as_bytes().get(2) == Some(&b':');
    Some(path[usize::from(has_drive)..].into())
}

/// What is equal for all ways to name one file, whether or not it exists yet.
pub fn identity(path: &Path) -> PathBuf {
    let unsaved = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(unsaved).unwrap_or_else(|| path.to_owned())
}

#[cfg(unix)]
#[test]
fn paths_survive_every_spelling() {
    let file = Path::new("/a b/é#1.aadl");
    assert_eq!(of(file).as_ref(), "file:///a%20b/%C3%A9%231.aadl");
    for start in ["file://", "file:", "FILE://localhost"] {
        assert_eq!(path(&format!("{start}/a%20b/%c3%a9%231.aadl")).as_deref(), Some(file));
    }
    assert_eq!(path("untitled:Untitled-1"), None);
}
