//! Which tasks of one design faults can stop, and what protects the others.

use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Level;
use super::circuit::{Circuit, NEVER};
use super::needs::Needs;
use crate::design::{Design, HardwareId, Held, StreamId, StreamKind, TaskId};
use crate::diagnostic::Label;

/// The first level at which each task can be lost. An error is why that is not known.
pub fn exposure(design: &Design) -> Result<IndexVec<TaskId, Option<Level>>, &'static str> {
    let needs = Needs::new(design)?;
    let circuits = [Level::Messages, Level::Processors, Level::Jobs]
        .map(|level| (level, Circuit::new(&needs, level)));
    let first = |task| circuits.iter().find(|it| it.1.lost(task) != NEVER).map(|it| it.0);
    Ok(design.tasks.indices().map(first).collect())
}

/// The last level at which a task cannot be lost, with the claims and streams that this rests on.
pub fn protection(
    design: &Design,
    task: TaskId,
) -> Result<Option<(Level, Vec<Label>)>, &'static str> {
    let needs = Needs::new(design)?;
    let mut circuits =
        [Level::Jobs, Level::Messages].into_iter().map(|it| (it, Circuit::new(&needs, it)));
    let Some((level, circuit)) = circuits.find(|it| it.1.lost(task) == NEVER) else {
        return Ok(None);
    };
    let calls = (design.streams.iter_enumerated())
        .filter(|(_, it)| matches!(it.kind, StreamKind::Request | StreamKind::Reply))
        .map(|(id, it)| (design.tasks[it.producer].body, id))
        .into_group_map();
    let (mut labels, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![task]);
    let claim = |hardware: HardwareId| {
        let hardware = &design.hardware[hardware];
        let name = match hardware.element.path.as_str() {
            "" => "the processor".to_owned(),
            path => format!("`{path}`"),
        };
        Some(Label::new(design.annotations[hardware.lossless?].span, format!("{name} never fails")))
    };
    let route = |stream: StreamId| {
        let mut routes = design.streams[stream].routes.iter();
        let sound = routes.find_map(|hops| hops.iter().map(|&hop| claim(hop)).collect());
        sound.unwrap_or_else(Vec::new)
    };
    while let Some(last) = pending.pop() {
        if !seen.insert(last) {
            continue;
        }
        let id = design.tasks[last].body;
        let (body, inputs) = (&design.bodies[id], &needs.inputs[id]);
        if level == Level::Jobs {
            let sections = body.sections.iter().filter(|section| section.first <= last);
            let servers = sections.flat_map(|it| &it.held).filter_map(|held| match held {
                Held::Server(server) => Some(*server),
                Held::Lock(_) => None,
            });
            let tasks = body.task_ids().take_while(|&task| task <= last);
            let threads = tasks.map(|task| design.executor_of(task)).chain(servers);
            let cores = threads.chain([body.thread]).flat_map(|it| &design.threads[it].cores);
            labels.extend(cores.dedup().filter_map(|&core| claim(design.cores[core].processor)));
        }
        let calls = calls.get(&id).into_iter().flatten().copied();
        labels.extend(calls.filter(|&it| design.streams[it].consumers[0] <= last).flat_map(route));
        let sure = inputs.any.iter().find(|&&stream| circuit.effects[stream] == Some(NEVER));
        for &id in inputs.all.iter().chain(sure) {
            let stream = &design.streams[id];
            let text = match stream.remote {
                true => "this is needed, and its route loses nothing",
                false => "this is needed, and stays on one processor",
            };
            labels.push(Label::new(stream.span(), text));
            labels.extend(route(id));
            pending.extend(
                needs.sender(id).map(|(sender, step)| {
                    TaskId::new(step.index()).min(design.bodies[sender].last())
                }),
            );
        }
    }
    Ok(Some((level, labels.into_iter().unique().collect())))
}
