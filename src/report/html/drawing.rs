//! One design as a picture: tasks in threads on cores, one below the other, with the streams on
//! tracks to their right. It takes linear time, and stays legible however long it gets.

use askama::Template;
use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{KeptPair, Kind};
use crate::design::{Design, Protocol, Stream, TaskId, Thread, ThreadId};
use crate::report::group::Group;
use crate::report::{outline, words};

/// Of more tasks or streams, those that findings name are drawn first.
const MAX_TASKS: usize = 2000;
const MAX_STREAMS: usize = 4000;
/// Lengths, in the units of the picture.
const ROW: usize = 24;
const TASK_RIGHT: usize = 344;
const FIRST_TRACK: usize = 376;
const TRACK_GAP: usize = 9;
const TRACKS: usize = 13;
/// How many characters fit into a box.
const NAME_LENGTH: usize = 40;

#[derive(Default, Template)]
#[template(path = "drawing.html")]
pub struct Drawing {
    pub title: &'static str,
    pub caption: String,
    height: usize,
    cores: Vec<Frame>,
    threads: Vec<Frame>,
    tasks: Vec<Node>,
    arrows: Vec<Arrow>,
}

struct Frame {
    top: usize,
    height: usize,
    name: String,
    facts: String,
}

struct Node {
    top: usize,
    name: String,
    /// The path by which findings name it, and which it shares with its partner.
    key: String,
    class: &'static str,
    badge: String,
    hint: String,
}

struct Arrow {
    /// The commands of an SVG path.
    course: String,
    class: String,
    is_broken: bool,
    hint: String,
}

/// One design, and what sets it apart from the other.
struct Side<'a> {
    design: &'a Design,
    other: &'a Design,
    partners: &'a IndexVec<TaskId, Option<TaskId>>,
    is_base: bool,
    findings: &'a Findings<'a>,
}

#[derive(Default)]
struct Findings<'a> {
    /// The numbers of those that name a task of the base.
    by_task: FxHashMap<&'a str, Vec<usize>>,
    /// The ends of the streams that any is about.
    streams: FxHashSet<(&'a str, &'a str)>,
}

pub fn both(pair: &KeptPair, groups: &[Group]) -> [Drawing; 2] {
    let mut findings = Findings::default();
    for &(number, finding) in groups.iter().flat_map(|group| &group.findings) {
        for task in finding.tasks.iter().filter(|_| finding.kind != Kind::Added) {
            findings.by_task.entry(task).or_default().push(number);
        }
        use Kind::{Disconnected, Early, MessageLoss, Overflow, Stale};
        if let (Disconnected | Early | MessageLoss | Overflow | Stale, [from, to]) =
            (finding.kind, &finding.tasks[..])
        {
            findings.streams.insert((from, to));
        }
    }
    let (KeptPair { base, variant, in_variant, in_base, modes }, findings) = (pair, &findings);
    [
        Side { design: base, other: variant, partners: in_variant, is_base: true, findings },
        Side { design: variant, other: base, partners: in_base, is_base: false, findings },
    ]
    .map(|side| side.draw(modes))
}

impl<'a> Side<'a> {
    fn draw(&self, modes: &str) -> Drawing {
        let Design { tasks, threads, streams, .. } = self.design;
        let mut drawing =
            Drawing { title: if self.is_base { "Base" } else { "Variant" }, ..Drawing::default() };
        let is_plain =
            |&task: &TaskId| self.partners[task].is_some() && self.numbers(task).is_empty();
        let mut drawn =
            tasks.indices().sorted_by_cached_key(is_plain).take(MAX_TASKS).collect_vec();
        let thread_of = |task: &TaskId| self.design.executor_of(*task);
        let cores_of = |task: &TaskId| &threads[thread_of(task)].cores;
        drawn.sort_by_key(|task| (cores_of(task), thread_of(task), *task));

        let mut middles = FxHashMap::default();
        let mut bottom = 2;
        for on_core in drawn.chunk_by(|a, b| cores_of(a) == cores_of(b)) {
            let core_top = bottom;
            bottom += ROW;
            for in_thread in on_core.chunk_by(|a, b| thread_of(a) == thread_of(b)) {
                let thread = &threads[thread_of(&in_thread[0])];
                let top = bottom;
                bottom += ROW - 4;
                for &task in in_thread {
                    drawing.tasks.push(self.node(task, bottom));
                    middles.insert(task, bottom + ROW / 2 - 2);
                    bottom += ROW;
                }
                drawing.threads.push(Frame::new(
                    top..bottom + 2,
                    &thread.element.path,
                    timing(thread),
                ));
                bottom += 8;
            }
            drawing.cores.push(self.core(core_top..bottom, thread_of(&on_core[0])));
            bottom += 10;
        }
        drawing.height = bottom;
        drawing.arrows = self.arrows(&middles);
        let counts = [(tasks.len(), "task"), (threads.len(), "thread"), (streams.len(), "stream")];
        drawing.caption = counts.map(|(count, noun)| words::count(count, noun)).join(", ");
        if drawn.len() < tasks.len() || drawing.arrows.len() == MAX_STREAMS {
            drawing.caption += "; only some are drawn, those with findings first";
        }
        if !modes.is_empty() {
            drawing.caption += &format!("; with {modes}");
        }
        drawing
    }

    fn key(&self, task: TaskId) -> &'a str {
        match self.partners[task].filter(|_| !self.is_base) {
            Some(partner) => &self.other.tasks[partner].element.path,
            None => &self.design.tasks[task].element.path,
        }
    }

    fn numbers(&self, task: TaskId) -> &[usize] {
        self.findings.by_task.get(self.key(task)).map_or(&[], |numbers| numbers)
    }

    fn node(&self, task: TaskId, top: usize) -> Node {
        let path = &self.design.tasks[task].element.path;
        let own = whereabouts(self.design, task);
        let other = self.partners[task].map(|partner| whereabouts(self.other, partner));
        let (class, badge) = match (&other, self.numbers(task)) {
            (None, _) => ("alone", if self.is_base { "missing" } else { "added" }.into()),
            (Some(other), []) if other.eq_ignore_ascii_case(&own) => ("", String::new()),
            (Some(_), []) => ("moved", "moved".into()),
            (Some(_), numbers @ ([_] | [_, _] | [_, _, _])) => {
                ("broken", numbers.iter().join(", "))
            }
            (Some(_), numbers) => {
                ("broken", format!("{}, {} +{}", numbers[0], numbers[1], numbers.len() - 2))
            }
        };
        let elsewhere = other.map(|it| format!("\nIn the other design: {it}")).unwrap_or_default();
        Node {
            top,
            name: tail(path.rsplit('.').next().unwrap_or_default(), NAME_LENGTH - badge.len()),
            key: self.key(task).to_owned(),
            class,
            badge,
            hint: format!("{path}\nHere: {own}{elsewhere}"),
        }
    }

    fn core(&self, extent: std::ops::Range<usize>, thread: ThreadId) -> Frame {
        let cores = outline::cores(self.design, thread).join(" or ");
        let thread = &self.design.threads[thread];
        let processor = &self.design.hardware[self.design.cores[thread.cores[0]].processor];
        let facts = if processor.lossless.is_some() { "lossless" } else { "can fail" };
        Frame::new(extent, &cores, facts.to_owned())
    }

    /// Each takes the innermost track that is free, else the one that has been busy the longest.
    fn arrows(&self, middles: &FxHashMap<TaskId, usize>) -> Vec<Arrow> {
        let ends =
            self.design.streams.iter().flat_map(|it| it.consumers.iter().map(move |&to| (it, to)));
        let visible = ends.filter_map(|(stream, to)| {
            let heights = (middles.get(&stream.producer)? + 4, middles.get(&to)? - 4);
            let is_broken =
                self.findings.streams.contains(&(self.key(stream.producer), self.key(to)));
            Some((stream, to, heights, is_broken))
        });
        let chosen = visible.sorted_by_key(|&(.., is_broken)| !is_broken).take(MAX_STREAMS);
        let mut busy_until = [0; TRACKS];
        let downwards =
            chosen.sorted_by_key(|&(_, _, (from, to), _)| (from.min(to), from.abs_diff(to)));
        let arrow =
            |(stream, consumer, (from, to), is_broken): (&Stream, TaskId, (usize, usize), bool)| {
                let free = busy_until.iter().position(|&until| until < from.min(to));
                let track = free.or(busy_until.iter().position_min()).unwrap_or(0);
                busy_until[track] = busy_until[track].max(from.max(to));
                let turn = FIRST_TRACK + track * TRACK_GAP;
                let classes = [
                    (stream.is_blocking(), "blocking"),
                    (stream.lossy, "lossy"),
                    (is_broken, "broken"),
                ];
                Arrow {
                    course: format!("M{TASK_RIGHT} {from}H{turn}V{to}H{}", TASK_RIGHT + 7),
                    class: classes
                        .iter()
                        .filter(|(holds, _)| *holds)
                        .map(|(_, class)| class)
                        .join(" "),
                    is_broken,
                    hint: describe(self.design, stream, consumer),
                }
            };
        // Those with a finding are drawn last, over any that share their way.
        downwards.map(arrow).sorted_by_key(|it| it.is_broken).collect()
    }
}

impl Frame {
    fn new(extent: std::ops::Range<usize>, name: &str, facts: String) -> Self {
        let name = tail(name, (NAME_LENGTH + 8).saturating_sub(facts.chars().count()).max(12));
        Self { top: extent.start, height: extent.len(), name, facts }
    }
}

fn whereabouts(design: &Design, task: TaskId) -> String {
    let thread = design.executor_of(task);
    let cores = outline::cores(design, thread).join(" or ");
    format!("{} on {cores}", design.threads[thread].element.path)
}

fn timing(thread: &Thread) -> String {
    let release = match (thread.protocol, thread.period) {
        (Protocol::Periodic, Some(period)) => period.value.to_string(),
        (Protocol::Periodic, None) => "periodic".into(),
        (Protocol::EventDriven, _) => "triggered".into(),
        (Protocol::Hybrid, _) => "hybrid".into(),
        (Protocol::Background | Protocol::Unconstrained, _) => "any time".into(),
    };
    let offset = thread.offset.map(|it| format!(" + {}", it.value)).unwrap_or_default();
    let priority = thread.priority.map(|it| format!(", priority {}", it.value)).unwrap_or_default();
    format!("{release}{offset}{priority}")
}

fn describe(design: &Design, stream: &Stream, consumer: TaskId) -> String {
    let [from, to] = [stream.producer, consumer].map(|task| &design.tasks[task].element.path);
    let delivery = words::delivery(stream.delivery);
    let hops = stream.routes.iter().flatten().map(|&hop| &design.hardware[hop].element.path);
    let route = hops.map(|hop| format!(", over {hop}")).join("");
    let name = stream.segments.first().map_or("", |segment| &segment.path);
    format!("{name}\n{from} → {to}\n{delivery}{route}{}", if stream.lossy { ", lossy" } else { "" })
}

/// The end of a name says most about it.
fn tail(name: &str, length: usize) -> String {
    match name.char_indices().rev().nth(length) {
        Some((cut, _)) => format!("…{}", name[cut..].chars().skip(2).collect::<String>()),
        None => name.to_owned(),
    }
}
