//! The names by which the reports on one design refer to its parts.

use itertools::Itertools;

use crate::analysis::guarantees::Level;
use crate::design::{Delivery, Design, Element, HardwareId, Stream, StreamKind, TaskId, ThreadId};

pub fn task(design: &Design, task: TaskId) -> &str {
    &design.tasks[task].element.path
}

pub fn hardware(element: &Element) -> &str {
    if element.path.is_empty() { "(implicit processor)" } else { &element.path }
}

/// The cores on which a thread may run.
pub fn cores(design: &Design, thread: ThreadId) -> Vec<&str> {
    design.threads[thread].cores.iter().map(|&core| hardware(&design.cores[core].element)).collect()
}

/// The hops of each connection that makes up the stream.
pub fn routes<'a>(design: &'a Design, stream: &Stream) -> Vec<Vec<&'a str>> {
    let hops = |route: &Vec<HardwareId>| {
        route.iter().map(|&hop| hardware(&design.hardware[hop].element)).collect()
    };
    stream.routes.iter().map(hops).collect()
}

pub fn kind(stream: &Stream) -> &'static str {
    match stream.kind {
        StreamKind::Port => "port",
        StreamKind::Parameter => "parameter",
        StreamKind::Request => "request",
        StreamKind::Reply => "reply",
    }
}

pub fn delivery(stream: &Stream) -> &'static str {
    match stream.delivery {
        Delivery::Sampled => "sampled",
        Delivery::Immediate => "immediate",
        Delivery::InOrder => "in-order",
        Delivery::Delayed => "delayed",
    }
}

/// Such as `blocking, over can, lossy`.
pub fn manner(design: &Design, stream: &Stream) -> String {
    let hops = routes(design, stream).into_iter().filter(|hops| !hops.is_empty());
    let route = match hops.map(|hops| hops.join(" + ")).join(" or ") {
        _ if !stream.remote => "local".to_owned(),
        hops if hops.is_empty() => "remote with no route".to_owned(),
        hops => format!("over {hops}"),
    };
    let words = [
        (stream.kind != StreamKind::Port, kind(stream)),
        (stream.is_blocking(), "blocking"),
        (stream.delivery == Delivery::Delayed, "delayed"),
        (stream.triggers, "dispatches"),
        (true, &route),
        (stream.lossy, "lossy"),
    ];
    words.into_iter().filter(|word| word.0).map(|word| word.1).join(", ")
}

pub fn level(level: Level) -> &'static str {
    match level {
        Level::Messages => "messages",
        Level::Processors => "processors",
        Level::Jobs => "jobs",
    }
}
