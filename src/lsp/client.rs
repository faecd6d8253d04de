//! The editor at the other end: what it can do, and how to reach it.

use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering};

use gen_lsp_types::{MessageType, ShowMessageParams};
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId};
use serde::Serialize;
use serde_json::{Value, json};

use super::positions::Encoding;

pub struct Client {
    pub can: Abilities,
    output: Mutex<Box<dyn Write + Send>>,
    next_id: AtomicI32,
}

/// What the client announced. Nothing else is assumed.
#[derive(Default)]
pub struct Abilities {
    pub encoding: Encoding,
    pub related_information: bool,
    pub unnecessary_tag: bool,
    pub diagnostic_versions: bool,
    pub markdown_hover: bool,
    pub nested_symbols: bool,
    pub action_literals: bool,
    pub preferred_actions: bool,
    pub versioned_edits: bool,
    pub apply_edit: bool,
    pub show_document: bool,
    pub configuration: bool,
    pub register_configuration: bool,
    pub refresh_lenses: bool,
    pub refresh_tokens: bool,
    pub token_types: Vec<String>,
}

impl Client {
    pub fn new(output: Box<dyn Write + Send>) -> Self {
        Self { can: Abilities::default(), output: Mutex::new(output), next_id: AtomicI32::new(0) }
    }

    /// Reads each capability by itself, so that an odd one does not void the others.
    pub fn learn(&mut self, capabilities: &Value) {
        let get = |path: &str| path.split('.').fold(capabilities, |value, key| &value[key]);
        let has = |path| get(path) == true;
        let list = |path| get(path).as_array().map_or(&[][..], Vec::as_slice);
        let words = |path| list(path).iter().filter_map(Value::as_str);
        self.can = Abilities {
            encoding: words("general.positionEncodings")
                .find_map(Encoding::named)
                .unwrap_or_default(),
            related_information: has("textDocument.publishDiagnostics.relatedInformation"),
            unnecessary_tag: list("textDocument.publishDiagnostics.tagSupport.valueSet")
                .contains(&json!(gen_lsp_types::DiagnosticTag::Unnecessary)),
            diagnostic_versions: has("textDocument.publishDiagnostics.versionSupport"),
            markdown_hover: words("textDocument.hover.contentFormat").next() == Some("markdown"),
            nested_symbols: has("textDocument.documentSymbol.hierarchicalDocumentSymbolSupport"),
            action_literals: get("textDocument.codeAction.codeActionLiteralSupport").is_object(),
            preferred_actions: has("textDocument.codeAction.isPreferredSupport"),
            versioned_edits: has("workspace.workspaceEdit.documentChanges"),
            apply_edit: has("workspace.applyEdit"),
            show_document: has("window.showDocument.support"),
            configuration: has("workspace.configuration"),
            register_configuration: has("workspace.didChangeConfiguration.dynamicRegistration"),
            refresh_lenses: has("workspace.codeLens.refreshSupport"),
            refresh_tokens: has("workspace.semanticTokens.refreshSupport"),
            token_types: words("textDocument.semanticTokens.tokenTypes").map(Into::into).collect(),
        };
    }

    /// A client that no longer listens also closes the input, which ends the server.
    pub fn send(&self, message: impl Into<Message>) {
        message.into().write(&mut *self.output.lock().expect("no writer panics")).ok();
    }

    pub fn notify(&self, method: &str, params: impl Serialize) {
        self.send(Notification::new(method.into(), params));
    }

    pub fn request(&self, method: &str, params: impl Serialize) -> RequestId {
        let id = RequestId::from(self.next_id.fetch_add(1, Ordering::Relaxed));
        self.send(Request::new(id.clone(), method.into(), params));
        id
    }

    pub fn show(&self, kind: MessageType, message: String) {
        self.notify("window/showMessage", ShowMessageParams { kind, message });
    }

    /// This answer has a null id, which [`Message`] cannot express.
    pub fn reject_malformed(&self) {
        let error = json!({"code": ErrorCode::ParseError as i32, "message": "malformed message"});
        let body = json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string();
        let mut output = self.output.lock().expect("no writer panics");
        write!(output, "Content-Length: {}\r\n\r\n{body}", body.len()).and(output.flush()).ok();
    }
}
