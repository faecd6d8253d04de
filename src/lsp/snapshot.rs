//! The workspace at one moment, and what has been worked out about it.

use std::fs;
use std::sync::{Arc, Mutex, OnceLock};

use gen_lsp_types::{Location, Position, Range, TextDocumentPositionParams, Uri};
use itertools::Itertools;

use super::client::Client;
use super::positions::Columns;
use super::scratch::Scratch;
use super::settings::Pair;
use super::workspace::Document;
use super::{contained, uri};
use crate::analysis::{Comparison, Options};
use crate::diagnostic::Diagnostic;
use crate::instance::{self, Lint};
use crate::project::{Checked, Compared, Project, Roots};
use crate::source::{FileId, SourceFile, Span};
use crate::syntax::ast;

pub struct Snapshot {
    pub project: Project,
    pub client: Arc<Client>,
    pub scratch: Arc<Scratch>,
    /// Its `cancelled` is set once the workspace has moved on.
    pub options: Options,
    pub pairs: Vec<Pair>,
    /// The files after the built-in ones.
    documents: Vec<Document>,
    columns: Vec<OnceLock<Columns>>,
    lint: OnceLock<Lint>,
    checked: OnceLock<Checked>,
    unneeded: OnceLock<Vec<Diagnostic>>,
    failures: Mutex<Vec<String>>,
}

impl Snapshot {
    pub fn new(
        (project, documents): (Project, Vec<Document>),
        pairs: Vec<Pair>,
        client: Arc<Client>,
        scratch: Arc<Scratch>,
    ) -> Self {
        Self {
            columns: project.sources().ids().map(|_| OnceLock::new()).collect(),
            project,
            client,
            scratch,
            options: Options::default(),
            pairs,
            documents,
            lint: OnceLock::new(),
            checked: OnceLock::new(),
            unneeded: OnceLock::new(),
            failures: Mutex::default(),
        }
    }

    /// Waits for it, or works it out.
    pub fn lint(&self) -> &Lint {
        let lint = || instance::lint(&self.project.names());
        self.lint.get_or_init(|| self.attempt("resolving names", lint))
    }

    pub fn linted(&self) -> Option<&Lint> {
        self.lint.get()
    }

    /// Compares the declared pairs and those of the settings.
    pub fn check(&self) {
        let check = || {
            let mut all = self.project.check(&Roots::default(), &self.options);
            for pair in self.pairs.iter().take_while(|_| !self.options.must_stop()) {
                let one =
                    self.project.check(&Roots::pair(&pair.base, &pair.variant), &self.options);
                all.diagnostics.extend(one.diagnostics);
                for (new, designs) in one.comparisons.into_iter().zip(one.designs) {
                    let is_same =
                        |it: &Comparison| it.base == new.base && it.variant == new.variant;
                    if !all.comparisons.iter().any(is_same) {
                        all.comparisons.push(new);
                        all.designs.push(designs);
                    }
                }
            }
            all
        };
        self.checked.get_or_init(|| self.attempt("comparing the designs", check));
    }

    pub fn checked(&self) -> Option<&Checked> {
        self.checked.get()
    }

    /// None before the check has ended.
    pub fn comparisons(&self) -> impl Iterator<Item = (&Comparison, &Compared)> {
        self.checked().into_iter().flat_map(|it| it.comparisons.iter().zip(&it.designs))
    }

    /// Finds the annotations that the comparisons can do without. It waits for the check.
    pub fn audit(&self) {
        self.check();
        let audit = || super::unneeded::find(self);
        self.unneeded.get_or_init(|| self.attempt("auditing the annotations", audit));
    }

    /// None before the audit has ended.
    pub fn unneeded(&self) -> &[Diagnostic] {
        self.unneeded.get().map_or(&[], Vec::as_slice)
    }

    fn attempt<T: Default>(&self, doing: &str, work: impl FnOnce() -> T) -> T {
        contained(doing, work).unwrap_or_else(|failure| {
            self.failures.lock().expect("no holder panics").push(failure);
            T::default()
        })
    }

    /// The work that ended in a panic.
    pub fn failures(&self) -> Vec<String> {
        self.failures.lock().expect("no holder panics").clone()
    }

    pub fn source(&self, file: FileId) -> &SourceFile {
        self.project.sources().file(file)
    }

    pub fn tree(&self, file: FileId) -> &ast::File {
        self.project.trees().find(|tree| tree.id == file).expect("every file has a tree")
    }

    /// Absent for a built-in file.
    pub fn document(&self, file: FileId) -> Option<&Document> {
        self.documents
            .get((file.0 as usize + self.documents.len()).checked_sub(self.columns.len())?)
    }

    pub fn file(&self, uri: &Uri) -> Option<FileId> {
        let files = || self.project.sources().ids();
        files().find(|&id| self.document(id).is_some_and(|it| it.uri == *uri)).or_else(|| {
            let identity = uri::identity(&uri::path(uri.as_ref())?);
            files().find(|&id| match self.document(id) {
                Some(document) => document.identity == identity,
                None => self.scratch.holds(&identity) && identity.ends_with(self.file_name(id)),
            })
        })
    }

    /// The empty span at a position.
    pub fn place(&self, at: &TextDocumentPositionParams) -> Option<Span> {
        let file = self.file(&at.text_document.uri)?;
        let offset = self.client.can.encoding.offset(self.source(file), at.position);
        Some(Span { file, start: offset, end: offset })
    }

    pub fn position(&self, file: FileId, offset: u32) -> Position {
        let source = self.source(file);
        let new = || Columns::new(&source.text, self.client.can.encoding);
        self.columns[file.0 as usize].get_or_init(new).position(source, offset)
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.file, span.start), self.position(span.file, span.end))
    }

    /// A built-in file is written to the scratch folder, so that the editor can open it.
    pub fn location(&self, span: Span) -> Option<Location> {
        let uri = match self.document(span.file) {
            Some(document) => document.uri.clone(),
            None => {
                let path = self.scratch.path(&self.file_name(span.file)).ok()?;
                if !path.exists() {
                    fs::write(&path, &*self.source(span.file).text).ok()?;
                }
                uri::of(&path)
            }
        };
        Some(Location::new(uri, self.range(span)))
    }

    /// `file:line`, for texts that cannot hold a location.
    pub fn describe(&self, span: Span) -> String {
        format!("{}:{}", self.file_name(span.file), self.position(span.file, span.start).line + 1)
    }

    fn file_name(&self, file: FileId) -> String {
        self.source(file).path.file_name().iter().map(|name| name.display()).join("")
    }
}

/// Whether `place` starts in `span` or at its end.
pub fn covers(span: Span, place: Span) -> bool {
    span.file == place.file && (span.start..=span.end).contains(&place.start)
}
