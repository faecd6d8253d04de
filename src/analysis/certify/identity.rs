//! Checks that two designs are one, by writing each in a form that has no names.
//!
//! Every field of a thread, task and stream is named here, so that a new one has to be judged.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::analysis::Pair;
use crate::design::*;

/// Whether they differ in nothing that bears on their fault-free executions.
pub fn are_identical(pair: &Pair) -> bool {
    let partners: Option<Vec<TaskId>> = pair.in_variant.iter().copied().collect();
    let is_onto = |it: &Vec<TaskId>| it.len() == pair.variant.tasks.len() && it.iter().all_unique();
    partners.filter(is_onto).is_some_and(|partners| {
        Form::of(pair.base, &pair.base.tasks.indices().collect_vec())
            == Form::of(pair.variant, &partners)
    })
}

#[derive(Default, PartialEq)]
struct Form<'a> {
    tasks: Vec<Word>,
    /// Sorted, each with the names of its ports.
    streams: Vec<(Vec<Word>, [&'a str; 2])>,
}

type Word = Option<i128>;

/// Numbers things in the order in which they are first met, and describes each then.
struct Writer<'a> {
    design: &'a Design,
    numbers: FxHashMap<(&'static str, usize), usize>,
    words: Vec<Word>,
}

impl<'a> Form<'a> {
    fn of(design: &'a Design, order: &[TaskId]) -> Self {
        let mut place = index_vec::index_vec![None; design.tasks.len()];
        order.iter().zip(0..).for_each(|(&task, at)| place[task] = Some(at));
        let mut writer = Writer { design, numbers: FxHashMap::default(), words: Vec::new() };
        order.iter().for_each(|&task| writer.task(task));
        let streams = design.streams.iter().map(|stream| {
            let Stream {
                kind,
                producer,
                consumers,
                source,
                destination,
                delivery,
                also_immediate,
                triggers,
                departure,
                remote,
                delay,
                segments: _,
                delivery_span: _,
                routes: _,
                lossy: _,
                queue: _,
                in_order: _,
                tolerances: _,
                max_age: _,
            } = stream;
            let manner = [*kind as i128, *delivery as i128, *departure as i128];
            let flags = [*triggers, *remote, *also_immediate].map(i128::from);
            let ends = [producer].into_iter().chain(consumers).map(|&task| place[task]);
            let words = manner.into_iter().chain(flags).map(Some).chain([time(delay)]).chain(ends);
            (words.collect(), [&*source.name, &*destination.name])
        });
        Self { tasks: writer.words, streams: streams.sorted_unstable().collect() }
    }
}

impl Writer<'_> {
    fn write(&mut self, number: impl TryInto<i128>) {
        self.words.push(number.try_into().ok());
    }

    /// Tells whether it is met for the first time.
    fn meet(&mut self, sort: &'static str, index: usize) -> bool {
        let next = self.numbers.len();
        let number = *self.numbers.entry((sort, index)).or_insert(next);
        self.write(number);
        number == next
    }

    fn task(&mut self, id: TaskId) {
        let Task {
            body,
            server,
            execution_time,
            accesses,
            element: _,
            is_call: _,
            identity: _,
            id: _,
            tolerances: _,
            max_loss_probability: _,
        } = &self.design.tasks[id];
        self.body(*body);
        self.write(id.index() - self.design.bodies[*body].first().index());
        self.words.push(time(execution_time));
        self.write(server.is_some());
        server.iter().for_each(|&server| self.thread(server));
        self.write(accesses.len());
        for access in accesses {
            self.write(access.may_write);
            self.data(access.data);
        }
    }

    fn body(&mut self, id: BodyId) {
        let Body { thread, tasks, sections } = &self.design.bodies[id];
        if !self.meet("body", id.index()) {
            return;
        }
        self.thread(*thread);
        self.write(self.design.threads[*thread].bodies[0] == id);
        self.write(sections.len());
        for Section { first, last, held, holder: _ } in sections {
            [first, last].iter().for_each(|task| self.write(task.index() - tasks.start.index()));
            self.write(held.len());
            for &held in held {
                self.write(matches!(held, Held::Lock(_)));
                match held {
                    Held::Lock(data) => self.data(data),
                    Held::Server(thread) => self.thread(thread),
                }
            }
        }
    }

    fn data(&mut self, id: DataId) {
        if self.meet("data", id.index()) {
            let lock = self.design.data[id].lock;
            self.words
                .extend([lock.map(|it| it.capacity.into()), lock.map(|it| it.ceiling.into())]);
        }
    }

    fn thread(&mut self, id: ThreadId) {
        let Thread {
            protocol,
            period,
            offset,
            deadline,
            execution_time,
            priority,
            cores,
            partition,
            scheduler: Scheduler { policy, non_preemptive },
            element: _,
            classifier: _,
            stands_in: _,
            bodies: _,
            binding: _,
            fails_separately: _,
        } = &self.design.threads[id];
        if !self.meet("thread", id.index()) {
            return;
        }
        self.words.extend([period, offset, deadline, execution_time].map(time));
        self.words.extend([priority.map(|it| it.value.into()), policy.map(|it| it.value as i128)]);
        self.words.extend([*protocol as i128, (*non_preemptive).into()].map(Some));
        self.write(cores.len());
        for &core in cores {
            self.meet("core", core.index());
            self.meet("clock", self.design.cores[core].clock.index());
        }
        self.write(partition.is_some());
        if let Some(partition) = partition.filter(|it| self.meet("partition", it.index())) {
            let Partition { windows, cycle, .. } = &self.design.partitions[partition];
            self.write(windows.len());
            let times = windows.iter().flat_map(|it| [it.start, it.end]).chain([*cycle]);
            times.for_each(|time| self.write(time.0));
        }
    }
}

fn time(stated: &Option<Stated<Time>>) -> Word {
    stated.map(|it| it.value.0.into())
}
