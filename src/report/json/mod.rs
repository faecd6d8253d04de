//! The JSON format. It has types of its own, since it is a contract with scripts.

mod check;
mod figures;
mod guarantees;
mod instance;
mod repair;

use std::borrow::Cow;
use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;

pub use check::CheckOutput;
pub(super) use figures::Figures;
pub use guarantees::GuaranteesOutput;
pub use instance::InstanceOutput;
pub use repair::{AuditOutput, FixOutput};

use super::words::steers;
use crate::diagnostic::{self, Label};
use crate::source::{Sources, Span};

/// Rises when a field is removed or changes its meaning.
pub const FORMAT_VERSION: u32 = 1;

/// Writes one object and a line end.
pub fn write(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(Escaping(out), value)?;
    writeln!(out)
}

/// Escapes the characters that JSON admits as they are, but that could steer a terminal.
struct Escaping<'a, W>(&'a mut W);

impl<W: Write> Write for Escaping<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|&byte| byte < 0x7f) {
            return self.0.write(bytes);
        }
        // The serializer never splits a character.
        for character in String::from_utf8_lossy(bytes).chars() {
            match steers(character) {
                true => write!(self.0, "\\u{:04x}", u32::from(character))?,
                false => write!(self.0, "{character}")?,
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// What `lint` prints.
#[derive(Serialize, JsonSchema)]
pub struct LintOutput<'a> {
    format_version: u32,
    /// How many files were read.
    files: usize,
    diagnostics: Vec<Diagnostic<'a>>,
}

impl<'a> LintOutput<'a> {
    pub fn new(sources: &'a Sources, files: usize, said: &'a [diagnostic::Diagnostic]) -> Self {
        Self { format_version: FORMAT_VERSION, files, diagnostics: diagnostics(sources, said) }
    }
}

/// Something about the input.
#[derive(Serialize, JsonSchema)]
pub struct Diagnostic<'a> {
    severity: Severity,
    /// A name that `explain` knows.
    code: &'static str,
    message: &'a str,
    /// Absent where no place is at fault, as for a missing file.
    #[serde(flatten)]
    location: Option<Location<'a>>,
    /// What to try next.
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<&'a str>,
    related: Vec<Remark<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Severity {
    Error,
    Warning,
    Note,
}

/// A range of text. Lines and columns count from 1, and columns count characters.
#[derive(Serialize, JsonSchema)]
pub struct Location<'a> {
    /// The path as it was given or found.
    file: Cow<'a, str>,
    line: u32,
    column: u32,
    end_line: u32,
    /// The column after the last character.
    end_column: u32,
}

/// A few words about a place.
#[derive(Serialize, JsonSchema)]
pub struct Remark<'a> {
    message: &'a str,
    #[serde(flatten)]
    location: Location<'a>,
}

pub fn diagnostics<'a>(
    sources: &'a Sources,
    diagnostics: &'a [diagnostic::Diagnostic],
) -> Vec<Diagnostic<'a>> {
    let convert = |it: &'a diagnostic::Diagnostic| Diagnostic {
        severity: match it.severity {
            diagnostic::Severity::Error => Severity::Error,
            diagnostic::Severity::Warning => Severity::Warning,
            diagnostic::Severity::Note => Severity::Note,
        },
        code: it.code.name,
        message: &it.message,
        location: it.span.map(|span| Location::new(sources, span)),
        help: it.help.as_deref(),
        related: remarks(sources, &it.related),
    };
    diagnostics.iter().map(convert).collect()
}

fn remarks<'a>(sources: &'a Sources, labels: &'a [Label]) -> Vec<Remark<'a>> {
    let remark =
        |it: &'a Label| Remark { message: &it.text, location: Location::new(sources, it.span) };
    labels.iter().map(remark).collect()
}

impl<'a> Location<'a> {
    pub fn new(sources: &'a Sources, span: Span) -> Self {
        let file = sources.file(span.file);
        let (start, end) = (file.position(span.start), file.position(span.end));
        Self {
            file: file.path.to_string_lossy(),
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
        }
    }
}
