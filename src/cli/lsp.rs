//! `lsp`

use clap::Args;

use super::{Outcome, Status};
use crate::lsp;

/// Serve the Language Server Protocol on standard input and output
///
/// An editor starts this command. It then shows errors and findings as you type, with quick fixes,
/// timelines, navigation and completion.
#[derive(Args)]
pub struct Lsp {
    /// Accepted because some editors pass it; there is no other transport
    #[arg(long)]
    stdio: bool,
    /// Accepted because some editors pass it; the server ends when its input closes
    #[arg(long = "clientProcessId", value_name = "PID")]
    client_process_id: Option<u32>,
}

impl Lsp {
    pub fn run(self) -> Outcome {
        Ok(match lsp::serve(std::io::stdin(), std::io::stdout()) {
            lsp::Ending::Orderly => Status::Success,
            // The protocol prescribes exit status 1.
            lsp::Ending::Abrupt => Status::Different,
        })
    }
}
