//! The threads that lint, check and audit each snapshot.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use super::server::Event;
use super::snapshot::Snapshot;

/// An audit compares the designs many times, so it waits for this pause in the typing.
const PAUSE: Duration = Duration::from_millis(300);

/// Each thread ends when its sender is dropped.
pub fn start(events: &Sender<Event>) -> [Sender<Arc<Snapshot>>; 3] {
    let stages: [(fn(&Snapshot), _); 3] = [
        (Snapshot::check, Duration::ZERO),
        (|snapshot| _ = snapshot.lint(), Duration::ZERO),
        (Snapshot::audit, PAUSE),
    ];
    stages.map(|(work, pause)| {
        let (sender, queue) = mpsc::channel();
        let events = events.clone();
        std::thread::spawn(move || {
            while let Some(snapshot) = latest(&queue, pause) {
                if !snapshot.options.must_stop() {
                    work(&snapshot);
                    events.send(Event::Progress).ok();
                }
            }
        });
        sender
    })
}

/// The first snapshot that no other follows within the pause.
fn latest(queue: &Receiver<Arc<Snapshot>>, pause: Duration) -> Option<Arc<Snapshot>> {
    let first = queue.recv().ok()?;
    Some(std::iter::from_fn(|| queue.recv_timeout(pause).ok()).fold(first, |_, newer| newer))
}
