//! The language server. Protocol types stay in this module.
//!
//! The `server` loop only applies edits to the `workspace` and takes a `snapshot` of it. The
//! `stages` and the `requests` work on that snapshot in other threads, so nothing holds up typing.

mod actions;
mod client;
pub mod codes;
mod completion;
mod diagnostics;
mod highlight;
mod hover;
mod lens;
mod navigation;
mod positions;
mod requests;
mod scratch;
mod server;
mod settings;
mod snapshot;
mod stages;
mod symbols;
mod unneeded;
mod uri;
mod workspace;

use std::io::{BufReader, ErrorKind, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use lsp_server::{ErrorCode, Message, Response};

use client::Client;
use server::{Event, Server};

/// The name of the server, the source of its diagnostics and the section of its settings.
const NAME: &str = "aadl-equiv";

/// Whether the client asked the server to shut down before it left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Orderly,
    Abrupt,
}

/// Serves one client until it says `exit` or closes the input.
pub fn serve(input: impl Read + Send + 'static, output: impl Write + Send + 'static) -> Ending {
    let (sender, events) = mpsc::channel();
    let reader = sender.clone();
    std::thread::spawn(move || read(&mut BufReader::new(input), &reader));
    let mut client = Client::new(Box::new(output));
    for event in &events {
        match event {
            Event::Message(Message::Request(request)) if request.method == "initialize" => {
                client.learn(&request.params["capabilities"]);
                client.send(Response::new_ok(request.id, requests::offer(&client)));
                return Server::new(Arc::new(client), sender, &request.params).run(&events);
            }
            Event::Message(Message::Request(request)) => {
                let code = ErrorCode::ServerNotInitialized as i32;
                client.send(Response::new_err(request.id, code, "send `initialize` first".into()));
            }
            Event::Message(Message::Notification(it)) if it.method == "exit" => break,
            Event::Malformed => client.reject_malformed(),
            Event::Closed => break,
            _ => {}
        }
    }
    Ending::Abrupt
}

fn read(input: &mut impl std::io::BufRead, events: &Sender<Event>) {
    loop {
        let event = match Message::read(input) {
            Ok(Some(message)) => Event::Message(message),
            Err(error) if error.kind() == ErrorKind::InvalidData => Event::Malformed,
            Ok(None) | Err(_) => return events.send(Event::Closed).unwrap_or(()),
        };
        if events.send(event).is_err() {
            return;
        }
    }
}

/// Keeps a panic within one piece of work, and puts it in words.
fn contained<T>(doing: &str, work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        let reason = owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no reason given");
        format!("{doing} failed because of a bug in {NAME}: {reason}")
    })
}
