//! The tasks, streams and orders of a design as a Graphviz graph.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{harmless, outline};
use crate::analysis::guarantees::{Guaranteed, Guarantees};
use crate::design::{Design, TaskId, ThreadId};

const LEGEND: &str = "bold: awaited    dashed: lossy    dotted: order alone    shaded: can be lost";

pub fn graph(guarantees: &Guarantees) -> String {
    let root = guarantees.designs.first().map_or("", |it| &it.design.root.path);
    let mut lines = vec![
        format!("digraph {} {{", quoted(&[root])),
        format!("  label={}; rankdir=LR;", quoted(&[root, LEGEND])),
        "  node [shape=box, style=\"rounded,filled\", fillcolor=white];".to_owned(),
    ];
    for (index, it) in guarantees.designs.iter().enumerate() {
        let is_modal = !it.modes.is_empty();
        lines.extend(is_modal.then(|| cluster(1, &format!("m{index}"), &[&it.modes])));
        lines.extend(nodes(it, index).into_iter().chain(edges(it, index)));
        lines.extend(is_modal.then(|| "  }".to_owned()));
    }
    lines.join("\n") + "\n}\n"
}

/// Tasks in threads on processors.
fn nodes(it: &Guaranteed, mode: usize) -> Vec<String> {
    let design = &it.design;
    let node = |task: TaskId, label: &[&str]| {
        let can_be_lost = it.losses.get(task).is_some_and(Option::is_some);
        let shade = if can_be_lost { ", fillcolor=gray88" } else { "" };
        format!("    t{mode}_{} [label={}{shade}];", task.index(), quoted(label))
    };
    let placed = design.bodies.iter_enumerated().map(|(id, body)| (place(design, body.thread), id));
    let placed = placed.sorted().collect_vec();
    let mut lines = Vec::new();
    for (index, bodies) in placed.chunk_by(|a, b| a.0 == b.0).enumerate() {
        lines.push(cluster(1, &format!("p{mode}_{index}"), &[&bodies[0].0]));
        for &(_, id) in bodies {
            let (body, rate) = (&design.bodies[id], it.survey.rates[id].as_str());
            if !design.tasks[body.first()].is_call {
                lines.push(node(body.first(), &[outline::task(design, body.first()), rate]));
                continue;
            }
            let thread = &design.threads[body.thread].element.path;
            lines.push(cluster(2, &format!("b{mode}_{}", id.index()), &[thread, rate]));
            lines.extend(body.task_ids().map(|task| {
                let path = outline::task(design, task);
                let name = path.strip_prefix(thread).map_or(path, |it| it.trim_start_matches('.'));
                format!("  {}", node(task, &[name]))
            }));
            lines.push("    }".to_owned());
        }
        lines.push("  }".to_owned());
    }
    lines
}

fn edges(it: &Guaranteed, mode: usize) -> Vec<String> {
    let edge = |from: TaskId, to: TaskId, look: String| {
        format!("  t{mode}_{} -> t{mode}_{} [{look}];", from.index(), to.index())
    };
    let (mut lines, mut awaited) = (Vec::new(), FxHashSet::default());
    for stream in &it.design.streams {
        let (from, to) = (stream.producer, stream.consumers[0]);
        let is_awaited = stream.is_awaited();
        awaited.extend(is_awaited.then_some((from, to)));
        let styles = [(is_awaited, "bold"), (stream.lossy, "dashed")];
        let style = styles.into_iter().filter(|it| it.0).map(|it| it.1).join(",");
        let label = quoted(&[&stream.destination.name, &outline::manner(&it.design, stream)]);
        lines.push(edge(from, to, format!("label={label}, style=\"{style}\"")));
    }
    let orders = it.survey.promises.orders.iter().map(|order| (order.first, order.second));
    let unexplained = orders.filter(|pair| pair.0 != pair.1 && !awaited.contains(pair));
    lines.extend(unexplained.map(|(from, to)| edge(from, to, "style=dotted".to_owned())));
    lines
}

fn place(design: &Design, thread: ThreadId) -> String {
    outline::cores(design, thread).join(", ")
}

fn cluster(depth: usize, id: &str, label: &[&str]) -> String {
    format!("{}subgraph cluster_{id} {{ label={};", "  ".repeat(depth), quoted(label))
}

fn quoted(lines: &[&str]) -> String {
    let escaped = |line: &&str| harmless(line).replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", lines.iter().map(escaped).join("\\n"))
}
