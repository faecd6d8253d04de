//! Shows at a terminal that long work is under way.
//!
//! Progress bars pad their line to the terminal's width. The `^C` that a terminal echoes then
//! starts a new line, and the bar can no longer be taken off the screen.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// A run that is shorter shows no spinner.
const PATIENCE: Duration = Duration::from_millis(500);
const FRAME_TIME: Duration = Duration::from_millis(100);
const FRAMES: &str = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const CLEAR_LINE: &str = "\r\x1b[2K";
const INTERRUPTED: i32 = 130;

pub fn with_spinner<T>(doing: &str, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let ((done, waiting), start) = (mpsc::channel::<()>(), Instant::now());
    let is_running = move |time| waiting.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            if !is_running(PATIENCE) {
                return;
            }
            // The only failure is that an earlier spinner has set it already.
            ctrlc::set_handler(interrupt).ok();
            for frame in FRAMES.chars().cycle().take_while(|_| is_running(FRAME_TIME)) {
                draw(&format!("{frame} {doing} ({} s)", start.elapsed().as_secs()));
            }
            draw("");
        });
        let _done = done;
        work()
    })
}

fn interrupt() {
    // The lock keeps the spinner from being drawn again.
    let _held = io::stderr().lock();
    draw("");
    std::process::exit(INTERRUPTED);
}

/// A terminal that has gone needs no spinner.
fn draw(line: &str) {
    io::stderr().write_all(format!("{CLEAR_LINE}{line}").as_bytes()).ok();
}
