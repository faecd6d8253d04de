//! What the tolerances excuse, by their plain definitions.

use super::links::Link;
use super::model::*;

/// `Waivers(None)` reads the models as if they had no tolerance.
#[derive(Clone, Copy)]
pub struct Waivers<'a>(pub Option<&'a [Model; 2]>);

impl Waivers<'_> {
    pub fn presence(self, task: Task) -> bool {
        self.holding(task).any(|model| model.call(task).optional)
    }

    pub fn connection(self, link: &Link) -> bool {
        let Some([base, _]) = self.0 else { return false };
        link.streams().any(|stream| stream.optional && !base.is_parameter(stream))
            || link.ends.iter().any(|&end| self.presence(end))
    }

    pub fn rate(self, task: Task) -> bool {
        self.on_task(task, |tolerates| tolerates.rate)
    }

    /// Data is not matched between the models, so only the variant's can accept a race.
    pub fn race(self, data: usize) -> bool {
        self.0.is_some_and(|[_, variant]| variant.data[data].race_tolerant)
    }

    /// For a variant stream whose value is `older` by so many periods, or else early.
    pub fn age(self, link: &Link, older: Option<usize>) -> bool {
        let Some([_, variant]) = self.0 else { return false };
        let is_young =
            |it: &Stream| older.zip(it.max_age).is_some_and(|(age, most)| age <= most as usize);
        let mut connections = link.streams().filter(|stream| !variant.is_parameter(stream));
        self.tasks_tolerate_order(link.ends[0], link.ends[1])
            || connections.any(|stream| stream.reorder_tolerant || is_young(stream))
    }

    pub fn order(self, a: Task, b: Task) -> bool {
        let Some(models @ [_, variant]) = self.0 else { return false };
        if models.iter().any(|model| model.call(a).must_precede == Some(b)) {
            return false;
        }
        let (first, second) = (variant.thread_of(a), variant.thread_of(b));
        let all_tolerant = |wanted: &dyn Fn(usize, usize) -> bool| {
            let mut streams = variant.connections().filter(|stream| {
                let (from, to) = variant.ends(stream);
                wanted(from, to) || wanted(to, from)
            });
            streams.next().is_some_and(|it| it.reorder_tolerant)
                && streams.all(|it| it.reorder_tolerant)
        };
        let is_excused = |thread: usize| {
            variant.connections().any(|stream| variant.ends(stream).1 == thread)
                && all_tolerant(&|end, _| end == thread)
        };
        let by_streams = all_tolerant(&|from, to| (from, to) == (first, second))
            || is_excused(first)
            || is_excused(second);
        let are_joined =
            |model| flows(model, a, b) || flows(model, b, a) || share_data(model, a, b);
        self.tasks_tolerate_order(a, b)
            || first != second && by_streams
            || models.iter().any(|model| model.data_flow_order_only)
                && !models.iter().any(are_joined)
    }

    fn tasks_tolerate_order(self, a: Task, b: Task) -> bool {
        let lists = |model: &Model, holder: Task, other: Task| {
            let listed = model.threads[model.thread_of(holder)].order_irrelevant;
            listed.is_some_and(|listed| model.thread_of(listed) == model.thread_of(other))
        };
        [a, b].iter().any(|&task| self.on_task(task, |tolerates| tolerates.reorder))
            || self.holding(a).any(|model| lists(model, a, b) || lists(model, b, a))
    }

    fn on_task(self, task: Task, is_set: fn(Tolerates) -> bool) -> bool {
        self.holding(task).any(|model| {
            is_set(model.call(task).tolerates)
                || is_set(model.threads[model.thread_of(task)].tolerates)
        })
    }

    fn holding(&self, task: Task) -> impl Iterator<Item = &Model> {
        self.0.into_iter().flatten().filter(move |model| model.has(task))
    }
}

/// Whether a directed path of streams leads from one task to the other.
fn flows(model: &Model, from: Task, to: Task) -> bool {
    let mut reached = vec![from];
    let streams = || model.connections().chain(model.parameters());
    while let Some(stream) = streams().find(|stream| {
        reached.contains(&model.producer(stream)) && !reached.contains(&model.consumer(stream))
    }) {
        reached.push(model.consumer(stream));
    }
    reached.contains(&to)
}

fn share_data(model: &Model, a: Task, b: Task) -> bool {
    let data = |task| model.call(task).accesses.iter().map(|access| access.data);
    data(a).any(|own| data(b).any(|other| other == own))
}
