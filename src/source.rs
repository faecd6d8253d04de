//! Model files as text, and places in them. Nothing here touches the disk.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// The position of a file in [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// A range of bytes in the decoded text of one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A line and a column in characters, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// One decoded file.
#[derive(Debug)]
pub struct SourceFile {
    /// The path as it was given or found.
    pub path: PathBuf,
    pub text: Arc<str>,
    line_starts: OnceLock<Vec<u32>>,
    /// The bytes that start no character, so that a column on a long line costs no scan.
    continuations: OnceLock<Vec<u32>>,
}

impl SourceFile {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<Arc<str>>) -> Self {
        Self {
            path: path.into(),
            text: text.into(),
            line_starts: OnceLock::new(),
            continuations: OnceLock::new(),
        }
    }

    /// Decodes UTF-8, or UTF-16 behind a byte order mark. Other bytes become U+FFFD.
    pub fn decode(path: impl Into<PathBuf>, bytes: &[u8]) -> Self {
        Self::new(path, encoding_rs::UTF_8.decode(bytes).0)
    }

    /// The offset of each line. A line ends with LF, CRLF or CR.
    #[doc(hidden)]
    pub fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'));
            std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }

    /// The line that holds an offset, counted from 0.
    pub(crate) fn line_of(&self, offset: u32) -> usize {
        self.line_starts().partition_point(|&start| start <= offset) - 1
    }

    /// The offsets of a line, without the white space at its end.
    pub(crate) fn line(&self, line: usize) -> Range<usize> {
        let starts = self.line_starts();
        let start = starts[line] as usize;
        let end = starts.get(line + 1).map_or(self.text.len(), |&next| next as usize);
        start..start + self.text[start..end].trim_end().len()
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_of(offset);
        let continuations = self.continuations.get_or_init(|| {
            let inside = |&at: &u32| !self.text.is_char_boundary(at as usize);
            (0..self.text.len() as u32).filter(inside).collect()
        });
        let characters =
            |offset: u32| offset - continuations.partition_point(|&at| at < offset) as u32;
        Position {
            line: line as u32 + 1,
            column: characters(offset) - characters(self.line_starts()[line]) + 1,
        }
    }
}

/// Every file of one run, whichever design it belongs to.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<Arc<SourceFile>>,
}

impl Sources {
    #[doc(hidden)]
    pub fn add(&mut self, file: SourceFile) -> FileId {
        self.files.push(Arc::new(file));
        FileId(self.files.len() as u32 - 1)
    }

    /// Gives a file new content under the same id.
    #[doc(hidden)]
    pub fn replace(&mut self, id: FileId, file: SourceFile) {
        self.files[id.0 as usize] = Arc::new(file);
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    pub fn ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    pub fn path(&self, span: Span) -> &Path {
        &self.file(span.file).path
    }

    pub fn text(&self, span: Span) -> &str {
        &self.file(span.file).text[span.range()]
    }

    pub fn position(&self, span: Span) -> Position {
        self.file(span.file).position(span.start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_end_counts_once_and_columns_count_characters() {
        let file = SourceFile::new("a", "a\r\nb\rc\néx");
        assert_eq!(file.position(3), Position { line: 2, column: 1 });
        assert_eq!(file.position(5), Position { line: 3, column: 1 });
        assert_eq!(file.position(9), Position { line: 4, column: 2 });
    }
}
