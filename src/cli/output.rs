//! Where a command's answer goes, and how it looks.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;

use anstream::AutoStream;
use clap::{Args, ColorChoice, ValueEnum};

use crate::diagnostic::Diagnostic;
use crate::project::{codes, disk};
use crate::report::text::{Look, Page};
use crate::source::Sources;

/// Wider lines are hard to read.
const MAX_WIDTH: usize = 100;

#[derive(Args, Default)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Write to this file in place of standard output
    #[arg(short, long, value_name = "FILE", value_parser = not_a_model)]
    output: Option<PathBuf>,
    /// Show every item of long lists, and every finding in detail
    #[arg(long)]
    all: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
}

/// The formats that every command has.
#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
}

pub type Sink = BufWriter<Box<dyn Write>>;

impl Output {
    pub fn is_file(&self) -> bool {
        self.output.is_some()
    }

    /// Writes the answer. A reader that has seen enough and closed the pipe is no error.
    pub fn write(
        &self,
        write: impl FnOnce(&mut Sink) -> io::Result<()>,
    ) -> Result<(), Box<Diagnostic>> {
        let target: io::Result<Box<dyn Write>> = match &self.output {
            Some(path) => File::create(path).map(|file| Box::new(file) as _),
            None => Ok(Box::new(io::stdout().lock())),
        };
        let written = target.and_then(|target| {
            let mut sink = BufWriter::with_capacity(1 << 16, target);
            write(&mut sink)?;
            sink.flush()
        });
        match written {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                let target = self.output.as_ref().map(|path| format!("`{}`", path.display()));
                let message =
                    format!("cannot write {}: {error}", target.as_deref().unwrap_or("the output"));
                Err(Diagnostic::error(codes::USAGE, None, message).into())
            }
            _ => Ok(()),
        }
    }

    /// Writes the answer as text for people.
    pub fn page(&self, fill: impl FnOnce(&mut Page)) -> Result<(), Box<Diagnostic>> {
        let mut page = Page::new(match self.output {
            Some(_) => self.look(anstream::ColorChoice::Never, None),
            None => self.look(
                AutoStream::choice(&io::stdout()),
                terminal_size::terminal_size_of(io::stdout()),
            ),
        });
        fill(&mut page);
        self.write(|out| out.write_all(page.finish().as_bytes()))
    }

    /// Shows errors, and the warnings that go with them, on standard error.
    pub fn complain(&self, sources: &Sources, diagnostics: &[Diagnostic]) {
        let size = terminal_size::terminal_size_of(io::stderr());
        let mut page = Page::new(self.look(AutoStream::choice(&io::stderr()), size));
        let (errors, warnings): (Vec<_>, Vec<_>) = diagnostics.iter().partition(|it| it.is_error());
        page.diagnostics(sources, &errors);
        page.asides(sources, &warnings);
        // Warnings alone follow an answer, from which they are set apart.
        let gap = if errors.is_empty() && !warnings.is_empty() { "\n" } else { "" };
        // There is nowhere left to report that this cannot be printed.
        write!(io::stderr(), "{gap}{}", page.finish()).ok();
    }

    fn look(
        &self,
        detected: anstream::ColorChoice,
        size: Option<(terminal_size::Width, terminal_size::Height)>,
    ) -> Look {
        let colour = match self.color {
            ColorChoice::Auto => detected != anstream::ColorChoice::Never,
            choice => choice == ColorChoice::Always,
        };
        let width = size.map_or(Look::default().width, |(width, _)| MAX_WIDTH.min(width.0.into()));
        Look { colour, width, all: self.all }
    }
}

/// A slip such as `--output *.aadl` must not overwrite a model.
fn not_a_model(path: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(path);
    if disk::is_model(&path) { Err("a report does not belong in an AADL file") } else { Ok(path) }
}
