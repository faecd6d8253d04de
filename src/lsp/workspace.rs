//! The files on disk, with the editor's buffers laid over them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use gen_lsp_types::{
    DidChangeTextDocumentParams, TextDocumentContentChangeEvent as Change, TextDocumentItem, Uri,
};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::positions::Encoding;
use super::uri;
use crate::project::Project;
use crate::source::SourceFile;

#[derive(Default)]
pub struct Workspace {
    /// In the order in which `check` reads them.
    on_disk: Vec<Document>,
    /// By URI.
    open: BTreeMap<String, Document>,
    /// The last project and the paths of its files, so that only what changed is parsed again.
    parsed: Option<(Project, Vec<PathBuf>)>,
}

#[derive(Clone, Debug)]
pub struct Document {
    /// As the client spells it, if the document is open.
    pub uri: Uri,
    pub identity: PathBuf,
    /// Present exactly if it is open.
    pub version: Option<i32>,
    source: Arc<SourceFile>,
}

impl Workspace {
    pub fn set_disk(&mut self, files: Vec<SourceFile>) {
        let document = |file: SourceFile| Document {
            uri: uri::of(&file.path),
            identity: uri::identity(&file.path),
            version: None,
            source: Arc::new(file),
        };
        self.on_disk = files.into_iter().map(document).collect();
    }

    pub fn open(&mut self, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) {
        let path = uri::path(uri.as_ref()).unwrap_or_else(|| uri.as_ref().into());
        let identity = uri::identity(&path);
        let source = Arc::new(SourceFile::new(path, text));
        self.open
            .insert(uri.to_string(), Document { uri, identity, version: Some(version), source });
    }

    pub fn close(&mut self, uri: &Uri) {
        self.open.remove(uri.as_ref());
    }

    /// Each change refers to the text that the one before it left.
    pub fn change(&mut self, params: DidChangeTextDocumentParams, encoding: Encoding) {
        let uri = &params.text_document.text_document_identifier.uri;
        let Some(document) = self.open.get_mut(uri.as_ref()) else { return };
        document.version = Some(params.text_document.version);
        for change in params.content_changes {
            let old = &document.source;
            let text = match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => whole.text,
                Change::TextDocumentContentChangePartial(part) => {
                    let [a, b] = [part.range.start, part.range.end]
                        .map(|position| encoding.offset(old, position) as usize);
                    [&old.text[..a.min(b)], &part.text, &old.text[a.max(b)..]].concat()
                }
            };
            document.source = Arc::new(SourceFile::new(old.path.clone(), text));
        }
    }

    /// The project as it is now, and its documents in the order of their file ids.
    pub fn project(&mut self) -> (Project, Vec<Document>) {
        let documents = self.documents();
        let paths = documents.iter().map(|it| it.source.path.clone()).collect_vec();
        let copy = |it: &Document| SourceFile::new(&it.source.path, it.source.text.clone());
        let project = match self.parsed.take() {
            Some((mut project, known)) if known == paths => {
                let built_in = project.sources().ids().count() - documents.len();
                for (id, document) in project.sources().ids().skip(built_in).zip(&documents) {
                    let (old, new) = (&project.sources().file(id).text, &document.source.text);
                    if !Arc::ptr_eq(old, new) && old != new {
                        project.replace(id, copy(document));
                    }
                }
                project
            }
            _ => Project::new(documents.iter().map(copy).collect()),
        };
        self.parsed = Some((project.clone(), paths));
        (project, documents)
    }

    fn documents(&self) -> Vec<Document> {
        let open: FxHashMap<_, _> = self.open.values().map(|it| (&it.identity, it)).collect();
        let all = self.on_disk.iter().chain(self.open.values()).unique_by(|it| &it.identity);
        all.map(|it| open.get(&it.identity).copied().unwrap_or(it).clone()).collect()
    }
}
