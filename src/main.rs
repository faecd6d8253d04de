//! The `aadl-equiv` program.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    aadl_equiv::cli::run(std::env::args_os().collect()).into()
}
