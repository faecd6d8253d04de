//! Answers each request exactly once, in a thread of its own.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Sender;

use lsp_server::{ErrorCode, Request, RequestId, Response};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::client::Client;
use super::server::Event;
use super::snapshot::Snapshot;
use super::{NAME, actions, completion, contained, highlight, hover, lens, navigation, symbols};
use crate::analysis::Options;

/// Why a request has no result.
pub type Refusal = (ErrorCode, String);

type Handler = fn(&Snapshot, Value, &Options) -> Result<Value, Refusal>;

/// What a request waits for.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    Nothing,
    /// The check, if it is quick.
    QuickCheck,
    Check,
    /// The check of whichever text is the latest, since the request holds no position.
    LatestCheck,
}

/// The result of `initialize`.
pub fn offer(client: &Client) -> Value {
    let can = &client.can;
    let mut capabilities = json!({
        "positionEncoding": can.encoding.name(),
        "textDocumentSync": {
            "openClose": true,
            "change": gen_lsp_types::TextDocumentSyncKind::Incremental,
            "save": true,
        },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "completionProvider": {"triggerCharacters": [".", ":"]},
        "codeActionProvider": match can.action_literals {
            true => json!({"codeActionKinds": ["quickfix"]}),
            false => json!(can.apply_edit),
        },
        "codeLensProvider": {"resolveProvider": false},
        "executeCommandProvider": {"commands": [lens::REPORT, actions::APPLY]},
        "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
    });
    if !can.token_types.is_empty() {
        let legend = json!({"tokenTypes": highlight::legend(can), "tokenModifiers": []});
        capabilities["semanticTokensProvider"] = json!({"legend": legend, "full": true});
    }
    let version = env!("CARGO_PKG_VERSION");
    json!({"capabilities": capabilities, "serverInfo": {"name": NAME, "version": version}})
}

/// Turns a function of a snapshot and typed parameters into a [`Handler`].
macro_rules! reading {
    ($function:path) => {
        |snapshot, params, _| Ok(json!($function(snapshot, &parse(params)?)))
    };
}

fn route(method: &str) -> Option<(Needs, Handler)> {
    Some(match method {
        "textDocument/definition" => (Needs::Nothing, reading!(navigation::definition)),
        "textDocument/references" => (Needs::Nothing, reading!(navigation::references)),
        "textDocument/documentSymbol" => (Needs::Nothing, reading!(symbols::of_document)),
        "workspace/symbol" => (Needs::Nothing, reading!(symbols::search)),
        "textDocument/completion" => (Needs::Nothing, reading!(completion::complete)),
        "textDocument/semanticTokens/full" => (Needs::Nothing, reading!(highlight::tokens)),
        "textDocument/hover" => (Needs::QuickCheck, reading!(hover::hover)),
        "textDocument/codeLens" => (Needs::LatestCheck, reading!(lens::lenses)),
        "textDocument/codeAction" => (Needs::Check, |snapshot, params, options| {
            let actions = actions::offer(snapshot, &parse(params)?, options);
            unless_stopped(options).map(|()| json!(actions))
        }),
        "workspace/executeCommand" => (Needs::Nothing, execute),
        _ => return None,
    })
}

fn execute(snapshot: &Snapshot, mut params: Value, options: &Options) -> Result<Value, Refusal> {
    let arguments = params.get_mut("arguments").map(Value::take).unwrap_or_default();
    match params["command"].as_str().unwrap_or_default() {
        lens::REPORT => lens::report(snapshot, parse(arguments)?, options).map(|uri| json!(uri)),
        actions::APPLY => actions::apply(snapshot, parse(arguments)?).map(|()| Value::Null),
        other => Err((ErrorCode::InvalidParams, format!("there is no command `{other}`"))),
    }
}

fn parse<T: serde::de::DeserializeOwned>(params: Value) -> Result<T, Refusal> {
    serde_json::from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))
}

/// A comparison that was cut short must not pass for an answer.
pub fn unless_stopped(options: &Options) -> Result<(), Refusal> {
    if options.must_stop() { Err(modified()) } else { Ok(()) }
}

fn modified() -> Refusal {
    (ErrorCode::ContentModified, "the model has changed".into())
}

/// The requests that have no answer yet.
pub struct Requests {
    client: Arc<Client>,
    events: Sender<Event>,
    /// Each with the options that stop it.
    open: FxHashMap<RequestId, Options>,
    waiting: Vec<(Request, Needs, Handler)>,
}

impl Requests {
    pub fn new(client: Arc<Client>, events: Sender<Event>) -> Self {
        Self { client, events, open: FxHashMap::default(), waiting: Vec::new() }
    }

    pub fn accept(&mut self, request: Request, snapshot: &Arc<Snapshot>) {
        self.open.insert(request.id.clone(), Options::default());
        match route(&request.method) {
            Some((Needs::Nothing, handler)) => self.start(request, handler, snapshot),
            Some((needs, handler)) => self.waiting.push((request, needs, handler)),
            None => {
                let reason = format!("`{}` is not supported", request.method);
                self.finish(response(request.id, Err((ErrorCode::MethodNotFound, reason))));
            }
        }
    }

    /// Starts what waited for the check, which has either ended or taken too long.
    pub fn release(&mut self, snapshot: &Arc<Snapshot>, is_checked: bool) {
        let ready = self.waiting.extract_if(.., |it| is_checked || it.1 == Needs::QuickCheck);
        for (request, _, handler) in ready.collect::<Vec<_>>() {
            self.start(request, handler, snapshot);
        }
    }

    fn start(&mut self, request: Request, handler: Handler, snapshot: &Arc<Snapshot>) {
        let options = Options::default();
        self.open.insert(request.id.clone(), options.clone());
        let (snapshot, events) = (snapshot.clone(), self.events.clone());
        std::thread::spawn(move || {
            let work = || handler(&snapshot, request.params, &options);
            events.send(Event::Answered(answer(request.id, &request.method, work))).ok();
        });
    }

    /// Sends a response, unless the request has had one.
    pub fn finish(&mut self, response: Response) {
        if let Some(options) = self.open.remove(&response.id) {
            options.cancelled.store(true, Ordering::Relaxed);
            self.waiting.retain(|(request, ..)| request.id != response.id);
            self.client.send(response);
        }
    }

    pub fn cancel(&mut self, id: RequestId) {
        self.finish(response(id, Err((ErrorCode::RequestCanceled, "cancelled".into()))));
    }

    pub fn cancel_all(&mut self) {
        for id in self.open.keys().cloned().collect::<Vec<_>>() {
            self.cancel(id);
        }
    }

    /// Stops the comparisons, and refuses what waits with a position in the old text.
    pub fn outdate(&mut self) {
        self.open.values().for_each(|options| options.cancelled.store(true, Ordering::Relaxed));
        let outdated = self.waiting.extract_if(.., |it| it.1 != Needs::LatestCheck);
        for (request, ..) in outdated.collect::<Vec<_>>() {
            self.finish(response(request.id, Err(modified())));
        }
    }
}

fn answer(id: RequestId, method: &str, work: impl FnOnce() -> Result<Value, Refusal>) -> Response {
    let outcome = contained(&format!("`{method}`"), work);
    response(id, outcome.unwrap_or_else(|failure| Err((ErrorCode::InternalError, failure))))
}

fn response(id: RequestId, outcome: Result<Value, Refusal>) -> Response {
    match outcome {
        Ok(result) => Response { id, response_result: Ok(result) },
        Err((code, reason)) => Response::new_err(id, code as i32, reason),
    }
}

#[test]
fn a_panic_becomes_the_error_of_its_request() {
    let error = answer(7.into(), "hover", || panic!("out of range")).response_result.unwrap_err();
    assert_eq!(error.code, ErrorCode::InternalError as i32);
    assert_eq!(error.message, "`hover` failed because of a bug in aadl-equiv: out of range");
}
