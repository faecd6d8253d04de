//! The loop that keeps the workspace current and hands out the work.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use gen_lsp_types::{DidCloseTextDocumentParams, DidOpenTextDocumentParams, MessageType};
use lsp_server::{ErrorCode, Message, Notification, RequestId};
use serde_json::{Value, from_value, json};

use super::client::Client;
use super::diagnostics::Published;
use super::requests::Requests;
use super::scratch::Scratch;
use super::settings::Settings;
use super::snapshot::Snapshot;
use super::workspace::Workspace;
use super::{Ending, NAME, contained, stages, uri};
use crate::project::codes::NO_MODELS;
use crate::project::watch::{Reading, Watch};
use crate::report::words;

/// How long the results of one stage wait for the others. Publishing them together avoids flicker.
const PATIENCE: Duration = Duration::from_millis(250);

pub enum Event {
    Message(Message),
    Malformed,
    Closed,
    /// What these paths hold now.
    Disk(Vec<PathBuf>, Reading),
    /// A stage has finished with the snapshot that was current.
    Progress,
    Answered(lsp_server::Response),
}

pub struct Server {
    client: Arc<Client>,
    events: Sender<Event>,
    scratch: Arc<Scratch>,
    folders: Vec<PathBuf>,
    settings: Settings,
    /// The last request for the settings.
    asked: Option<RequestId>,
    watch: Option<Watch>,
    /// What reading and watching the disk has to say.
    disk_notices: Vec<String>,
    workspace: Workspace,
    snapshot: Option<Arc<Snapshot>>,
    /// The workspace has changed since the snapshot was taken.
    is_stale: bool,
    /// Until when partial results are held back.
    deadline: Option<Instant>,
    has_news: bool,
    /// The client has been asked to refresh what it shows of this snapshot.
    has_refreshed: bool,
    stages: [Sender<Arc<Snapshot>>; 3],
    requests: Requests,
    published: Published,
    is_shut_down: bool,
}

impl Server {
    /// `params` are those of `initialize`.
    pub fn new(client: Arc<Client>, events: Sender<Event>, params: &Value) -> Self {
        let mut folders = folders(&params["workspaceFolders"]);
        if folders.is_empty() {
            let root = params["rootUri"].as_str().and_then(uri::path);
            folders.extend(root.or_else(|| params["rootPath"].as_str().map(Into::into)));
        }
        let mut server = Self {
            stages: stages::start(&events),
            requests: Requests::new(client.clone(), events.clone()),
            client,
            events,
            scratch: Arc::default(),
            folders,
            settings: Settings::default(),
            asked: None,
            watch: None,
            disk_notices: Vec::new(),
            workspace: Workspace::default(),
            snapshot: None,
            is_stale: true,
            deadline: None,
            has_news: false,
            has_refreshed: false,
            published: Published::default(),
            is_shut_down: false,
        };
        server.configure(&params["initializationOptions"]);
        if server.watch.is_none() {
            server.watch_disk();
        }
        server
    }

    pub fn run(mut self, events: &Receiver<Event>) -> Ending {
        loop {
            // Edits that have queued up are all applied before any is analysed.
            let event = events.try_recv().ok().or_else(|| {
                self.guard(Self::advance);
                match self.deadline {
                    Some(at) => events.recv_timeout(at.duration_since(Instant::now())).ok(),
                    None => events.recv().ok(),
                }
            });
            match event {
                Some(Event::Closed) => break,
                Some(Event::Message(Message::Notification(it))) if it.method == "exit" => break,
                Some(event) => self.guard(|server| server.handle(event)),
                None => {}
            }
        }
        self.invalidate();
        self.scratch.clear();
        if self.is_shut_down { Ending::Orderly } else { Ending::Abrupt }
    }

    fn guard(&mut self, work: impl FnOnce(&mut Self)) {
        if let Err(failure) = contained("handling a message", || work(self)) {
            self.client.show(MessageType::Error, failure);
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Message(Message::Request(request)) => self.request(request),
            Event::Malformed => self.client.reject_malformed(),
            _ if self.is_shut_down => {}
            Event::Message(Message::Notification(notification)) => {
                let method = notification.method.clone();
                if let Err(error) = self.notified(notification) {
                    self.client
                        .show(MessageType::Error, format!("cannot read `{method}`: {error}"));
                }
            }
            Event::Message(Message::Response(response)) => {
                if let (Some(_), Ok(sections)) =
                    (self.asked.take_if(|id| *id == response.id), response.response_result)
                {
                    // An empty section takes the settings back, whereas `null` knows of none.
                    self.configure(&json!(sections[0].as_object().map(|it| json!({NAME: it}))));
                }
            }
            Event::Disk(paths, reading) if paths == self.settings.searched(&self.folders) => {
                self.take_reading(reading);
            }
            Event::Progress => self.has_news = true,
            Event::Answered(response) => self.requests.finish(response),
            Event::Disk(..) | Event::Closed => {}
        }
    }

    fn request(&mut self, request: lsp_server::Request) {
        let id = request.id.clone();
        let refuse = |code: ErrorCode, reason: &str| {
            lsp_server::Response::new_err(id.clone(), code as i32, reason.into())
        };
        let response = match &*request.method {
            _ if self.is_shut_down => refuse(ErrorCode::InvalidRequest, "the server is shut down"),
            "initialize" => refuse(ErrorCode::InvalidRequest, "the server is initialized already"),
            "shutdown" => {
                self.requests.cancel_all();
                self.invalidate();
                (self.is_shut_down, self.watch, self.deadline) = (true, None, None);
                lsp_server::Response::new_ok(id, ())
            }
            _ => match contained("parsing", || self.current()) {
                Ok(snapshot) => return self.requests.accept(request, &snapshot),
                Err(failure) => refuse(ErrorCode::InternalError, &failure),
            },
        };
        self.client.send(response);
    }

    fn notified(
        &mut self,
        Notification { method, params }: Notification,
    ) -> serde_json::Result<()> {
        match &*method {
            "initialized" => {
                if self.client.can.register_configuration {
                    let method = "workspace/didChangeConfiguration";
                    let options = json!({"section": NAME});
                    let wish = json!({"id": method, "method": method, "registerOptions": options});
                    self.client
                        .request("client/registerCapability", json!({"registrations": [wish]}));
                }
                self.ask_for_settings();
            }
            "$/cancelRequest" => self.requests.cancel(from_value(params["id"].clone())?),
            "textDocument/didOpen" => {
                let document = from_value::<DidOpenTextDocumentParams>(params)?.text_document;
                let path = uri::path(document.uri.as_ref());
                // The copy of a built-in file is only there to be read.
                if !path.is_some_and(|path| self.scratch.holds(&uri::identity(&path))) {
                    self.workspace.open(document);
                    self.invalidate();
                }
            }
            "textDocument/didChange" => {
                self.workspace.change(from_value(params)?, self.client.can.encoding);
                self.invalidate();
            }
            "textDocument/didClose" => {
                let document = from_value::<DidCloseTextDocumentParams>(params)?.text_document;
                self.workspace.close(&document.uri);
                self.watch.iter().for_each(Watch::look);
                self.invalidate();
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                self.watch.iter().for_each(Watch::look);
            }
            "workspace/didChangeConfiguration" => {
                self.configure(&params["settings"]);
                self.ask_for_settings();
            }
            "workspace/didChangeWorkspaceFolders" => {
                let removed = folders(&params["event"]["removed"]);
                self.folders.retain(|folder| !removed.contains(folder));
                self.folders.extend(folders(&params["event"]["added"]));
                self.watch_disk();
            }
            _ => {}
        }
        Ok(())
    }

    fn ask_for_settings(&mut self) {
        if self.client.can.configuration {
            let params = json!({"items": [{"section": NAME}]});
            self.asked = Some(self.client.request("workspace/configuration", params));
        }
    }

    fn configure(&mut self, value: &Value) {
        match Settings::parse(value) {
            Some(Err(complaint)) => self.client.show(MessageType::Error, complaint),
            Some(Ok(settings)) if settings != self.settings => {
                let old = std::mem::replace(&mut self.settings, settings);
                if old.paths != self.settings.paths {
                    self.watch_disk();
                }
                self.invalidate();
            }
            _ => {}
        }
    }

    fn watch_disk(&mut self) {
        let paths = self.settings.searched(&self.folders);
        self.watch = None;
        if paths.is_empty() {
            return self.take_reading(Reading::default());
        }
        let (events, watched) = (self.events.clone(), paths.clone());
        let report =
            move |reading| events.send(Event::Disk(watched.clone(), reading)).unwrap_or(());
        let (watch, reading) = Watch::start(paths, report);
        self.watch = Some(watch);
        self.take_reading(reading);
    }

    fn take_reading(&mut self, (files, said): Reading) {
        let unwatched = self.watch.iter().flat_map(|watch| &watch.failures);
        let said = said.iter().filter(|it| it.code != NO_MODELS).chain(unwatched);
        self.disk_notices = said.map(words::with_help).collect();
        self.workspace.set_disk(files);
        self.invalidate();
    }

    /// Stops the work on the snapshot, which no longer shows the workspace.
    fn invalidate(&mut self) {
        self.is_stale = true;
        self.requests.outdate();
        if let Some(snapshot) = &self.snapshot {
            snapshot.options.cancelled.store(true, Ordering::Relaxed);
        }
    }

    /// The snapshot of the workspace as it is now. The stages start on a new one at once.
    fn current(&mut self) -> Arc<Snapshot> {
        if let (Some(snapshot), false) = (&self.snapshot, self.is_stale) {
            return snapshot.clone();
        }
        self.deadline = None;
        let (client, scratch) = (self.client.clone(), self.scratch.clone());
        let pairs = self.settings.pairs.clone();
        let snapshot = Arc::new(Snapshot::new(self.workspace.project(), pairs, client, scratch));
        for stage in &self.stages {
            stage.send(snapshot.clone()).expect("a stage ends only with the server");
        }
        (self.is_stale, self.has_refreshed) = (false, false);
        self.deadline = Some(Instant::now() + PATIENCE);
        self.snapshot.insert(snapshot).clone()
    }

    /// Publishes what is known, and starts the requests that were waiting for it.
    fn advance(&mut self) {
        if self.is_shut_down {
            return;
        }
        let snapshot = self.current();
        let is_complete = snapshot.linted().is_some() && snapshot.checked().is_some();
        self.has_news |= self.deadline.take_if(|at| is_complete || *at <= Instant::now()).is_some();
        if self.deadline.is_some() {
            return;
        }
        if std::mem::take(&mut self.has_news) {
            self.published.update(&snapshot, &self.disk_notices);
        }
        if is_complete && !std::mem::replace(&mut self.has_refreshed, true) {
            // An edit in one file changes the verdicts and the names in others.
            if self.client.can.refresh_lenses {
                self.client.request("workspace/codeLens/refresh", ());
            }
            if self.client.can.refresh_tokens {
                self.client.request("workspace/semanticTokens/refresh", ());
            }
        }
        self.requests.release(&snapshot, is_complete);
    }
}

fn folders(list: &Value) -> Vec<PathBuf> {
    list.as_array().into_iter().flatten().filter_map(|it| uri::path(it["uri"].as_str()?)).collect()
}
