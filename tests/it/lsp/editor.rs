//! A small editor that drives the real program. The benchmark uses it too.

use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, Response, ResponseError};
use serde_json::{Value, json};

/// Only ends a test that would otherwise hang.
const GIVE_UP: Duration = Duration::from_secs(120);

pub struct Editor {
    pub server: Child,
    incoming: Receiver<Message>,
    next_id: i32,
    pub root: String,
    /// The result of `initialize`.
    pub offer: Value,
    /// The version and text of each open file, by name.
    pub buffers: BTreeMap<String, (i64, String)>,
    /// The last `publishDiagnostics` of each URI.
    pub published: BTreeMap<String, Value>,
    /// The method and parameters of all else that the server sent.
    pub heard: Vec<(String, Value)>,
    pub responses: Vec<Response>,
    /// The answer to `workspace/configuration`.
    pub settings: Value,
}

pub fn modern() -> Value {
    json!({
        "textDocument": {
            "publishDiagnostics": {
                "relatedInformation": true, "versionSupport": true, "tagSupport": {"valueSet": [1]},
            },
            "hover": {"contentFormat": ["markdown"]},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
            "codeAction": {"codeActionLiteralSupport": {}, "isPreferredSupport": true},
            "semanticTokens": {"tokenTypes": [
                "comment", "keyword", "namespace", "type", "class", "variable", "parameter",
                "method", "property", "string",
            ]},
        },
        "workspace": {"workspaceEdit": {"documentChanges": true}, "configuration": true},
        "window": {"showDocument": {"support": true}},
    })
}

impl Editor {
    pub fn spawn(program: &Path, folder: &Path) -> Self {
        let mut command = Command::new(program);
        let command = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, incoming) = mpsc::channel();
        std::thread::spawn(move || {
            let mut messages = std::iter::from_fn(|| Message::read(&mut output).transpose());
            messages.try_for_each(|message| message.map_or(Ok(()), |it| sender.send(it)))
        });
        Self {
            server,
            incoming,
            next_id: 0,
            root: format!("file://{}", folder.display()),
            offer: Value::Null,
            buffers: BTreeMap::new(),
            published: BTreeMap::new(),
            heard: Vec::new(),
            responses: Vec::new(),
            settings: Value::Null,
        }
    }

    pub fn initialize(mut self, capabilities: Value, options: Value) -> Self {
        let params = json!({
            "rootUri": self.root, "capabilities": capabilities, "initializationOptions": options,
        });
        self.offer = self.request("initialize", params).unwrap();
        self.notify("initialized", json!({}));
        self
    }

    pub fn uri(&self, name: &str) -> String {
        format!("{}/{name}", self.root)
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    fn send(&mut self, message: impl Into<Message>) {
        let mut bytes = Vec::new();
        message.into().write(&mut bytes).unwrap();
        self.write(&bytes);
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params));
    }

    pub fn post(&mut self, method: &str, params: Value) -> i32 {
        self.next_id += 1;
        self.send(Request::new(self.next_id.into(), method.into(), params));
        self.next_id
    }

    pub fn answer(&mut self, id: i32) -> Result<Value, ResponseError> {
        let find = |editor: &Self| editor.responses.iter().position(|it| it.id == id.into());
        self.until(|editor| find(editor).is_some());
        self.responses.remove(find(self).unwrap()).response_result
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        let id = self.post(method, params);
        self.answer(id)
    }

    /// Listens until something has come about.
    pub fn until(&mut self, is_done: impl Fn(&Self) -> bool) {
        while !is_done(self) {
            let message = self.incoming.recv_timeout(GIVE_UP);
            match message.unwrap_or_else(|why| panic!("{why}: {:#?}", self.published)) {
                Message::Response(response) => self.responses.push(response),
                Message::Notification(it) if it.method == "textDocument/publishDiagnostics" => {
                    self.published.insert(it.params["uri"].as_str().unwrap().into(), it.params);
                }
                Message::Notification(it) => self.heard.push((it.method, it.params)),
                Message::Request(it) => {
                    self.send(Response::new_ok(it.id, [self.settings.clone()]));
                    self.heard.push((it.method, it.params));
                }
            }
        }
    }

    pub fn open(&mut self, name: &str, text: &str) {
        self.buffers.insert(name.into(), (1, text.into()));
        let document =
            json!({"uri": self.uri(name), "languageId": "aadl", "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    /// Replaces some bytes of a buffer, and returns its new version.
    pub fn splice(&mut self, name: &str, bytes: std::ops::Range<usize>, new: &str) -> i64 {
        let range = json!({"start": self.position(name, bytes.start), "end": self.position(name, bytes.end)});
        let (version, text) = self.buffers.get_mut(name).unwrap();
        text.replace_range(bytes, new);
        *version += 1;
        let version = *version;
        let params = json!({
            "textDocument": {"uri": self.uri(name), "version": version},
            "contentChanges": [{"range": range, "text": new}],
        });
        self.notify("textDocument/didChange", params);
        version
    }

    /// Counts in the encoding that the server chose.
    pub fn position(&self, name: &str, offset: usize) -> Value {
        let before = &self.buffers[name].1[..offset];
        let line = before.matches('\n').count() + before.matches('\r').count()
            - before.matches("\r\n").count();
        let last = before.rsplit(['\r', '\n']).next().unwrap();
        let character = match self.offer["capabilities"]["positionEncoding"].as_str().unwrap() {
            "utf-8" => last.len(),
            "utf-16" => last.encode_utf16().count(),
            _ => last.chars().count(),
        };
        json!({"line": line, "character": character})
    }

    /// The lenses of a file. They are answered only once the latest text's diagnostics are out.
    pub fn settle(&mut self, name: &str) -> Value {
        let params = json!({"textDocument": {"uri": self.uri(name)}});
        self.request("textDocument/codeLens", params).unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.stdin.take();
        self.server.wait().ok();
    }
}
