//! Puts edited texts on disk. Every byte outside the edits stays as it was.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use tempfile::NamedTempFile;

use super::{Change, Edit, codes};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, SourceFile, Sources};

/// Replaces each file in one step, once the new content of all of them is on disk.
pub fn save(sources: &Sources, changes: &BTreeMap<FileId, Change>) -> Result<(), Box<Diagnostic>> {
    let failure = |file: FileId, error: io::Error| {
        let message = format!("`{}` is left as it was: {error}", sources.file(file).path.display());
        Box::new(Diagnostic::error(codes::NOT_SAVED, None, message))
    };
    let mut staged = Vec::new();
    for (&id, change) in changes {
        staged.push((id, Staged::new(sources.file(id), change).map_err(|it| failure(id, it))?));
    }
    for (id, it) in &staged {
        it.check().map_err(|error| failure(*id, error))?;
    }
    for (id, it) in staged {
        it.new.persist(&it.target).map_err(|it| failure(id, it.error))?;
    }
    Ok(())
}

/// A file, and those that the base has read from the same place on disk.
pub(super) fn copies(sources: &Sources, file: FileId) -> Vec<FileId> {
    let real = |id| sources.file(id).path.canonicalize().ok();
    let is_copy = |id| {
        sources.file(id).text == sources.file(file).text
            && real(id).is_some()
            && real(id) == real(file)
    };
    sources.ids().filter(|&id| id == file || is_copy(id)).collect()
}

struct Staged {
    /// Where the path leads, so that a symbolic link stays one.
    target: PathBuf,
    old: Vec<u8>,
    new: NamedTempFile,
}

impl Staged {
    fn new(file: &SourceFile, change: &Change) -> io::Result<Self> {
        let target = file.path.canonicalize()?;
        let metadata = fs::metadata(&target)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not an ordinary file"));
        }
        // A rename needs no permission on the file, but must not get round its lack.
        File::options().append(true).open(&target)?;
        let old = fs::read(&target)?;
        if SourceFile::decode("", &old).text != change.old {
            return Err(changed());
        }
        let bytes = change.steps.iter().fold(old.clone(), |bytes, edits| splice(&bytes, edits));
        if SourceFile::decode("", &bytes).text != file.text {
            return Err(io::Error::other("its encoding cannot hold the new text"));
        }
        let folder = target.parent().unwrap_or(Path::new("."));
        let mut new = tempfile::Builder::new().prefix(".aadl-equiv-").tempfile_in(folder)?;
        new.write_all(&bytes)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            if metadata.nlink() > 1 {
                return Err(io::Error::other(
                    "replacing it would part it from its other hard links",
                ));
            }
            // Only the superuser may give a file away, and others keep at least its group.
            fchown(&new, None, Some(metadata.gid())).ok();
            fchown(&new, Some(metadata.uid()), None).ok();
        }
        new.as_file().set_permissions(metadata.permissions())?;
        new.as_file().sync_all()?;
        Ok(Self { target, old, new })
    }

    fn check(&self) -> io::Result<()> {
        if fs::read(&self.target)? == self.old { Ok(()) } else { Err(changed()) }
    }
}

fn changed() -> io::Error {
    io::Error::other("it has changed since it was read")
}

/// Applies edits, whose spans count in the decoded text, to the bytes of a file.
fn splice(bytes: &[u8], edits: &[Edit]) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let text = SourceFile::decode("", bytes).text;
    // The size of each character in the text and in the file.
    let mut sizes: Box<dyn Iterator<Item = (usize, usize)>> = if encoding == UTF_8 {
        Box::new(bytes[mark..].utf8_chunks().flat_map(|chunk| {
            let valid = chunk.valid().chars().map(|it| (it.len_utf8(), it.len_utf8()));
            let invalid = (char::REPLACEMENT_CHARACTER.len_utf8(), chunk.invalid().len());
            valid.chain(Some(invalid).filter(|it| it.1 > 0))
        }))
    } else {
        Box::new(text.chars().map(|it| (it.len_utf8(), 2 * it.len_utf16())))
    };
    let mut at = (0, mark);
    let mut offset = |wanted: u32| {
        while at.0 < wanted as usize
            && let Some(size) = sizes.next()
        {
            at = (at.0 + size.0, at.1 + size.1);
        }
        at.1.min(bytes.len())
    };
    let (mut new, mut copied) = (Vec::new(), 0);
    for edit in edits {
        new.extend(&bytes[copied..offset(edit.span.start)]);
        copied = offset(edit.span.end);
        if encoding == UTF_8 {
            new.extend(edit.text.bytes());
        } else {
            let order = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
            new.extend(edit.text.encode_utf16().flat_map(order));
        }
    }
    new.extend(&bytes[copied..]);
    new
}
