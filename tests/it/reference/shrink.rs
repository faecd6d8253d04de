//! Makes a pair as small as it can be while it still shows a fault, and describes it briefly.

use std::fmt::Write;

use super::model::*;

pub fn shrink(mut models: [Model; 2], fails: impl Fn(&[Model; 2]) -> bool) -> [Model; 2] {
    loop {
        let before = models.clone();
        for simplify in simplifications() {
            for (sides, at) in [0..2, 0..1, 1..2]
                .into_iter()
                .flat_map(|it| (0..24).map(move |at| (it.clone(), at)))
            {
                let mut smaller = models.clone();
                smaller[sides].iter_mut().for_each(|model| {
                    simplify(model, at);
                    model.tidy();
                });
                let is_whole = smaller.iter().all(|model| !model.threads.is_empty());
                if smaller != models && is_whole && fails(&smaller) {
                    models = smaller;
                }
            }
        }
        if models == before {
            return models;
        }
    }
}

/// Each simplifies the task, stream, processor or bus of that number.
type Simplification = Box<dyn Fn(&mut Model, usize)>;

fn simplifications() -> Vec<Simplification> {
    let mut all: Vec<Simplification> = vec![
        Box::new(|model, task| {
            model.threads.iter_mut().for_each(|it| it.calls.retain(|call| call.task != task))
        }),
        Box::new(|model, port| model.streams.retain(|stream| stream.port != port)),
        Box::new(|model, _| model.data.clear()),
        Box::new(|model, _| model.buses.clear()),
        Box::new(|model, _| model.processors.truncate(1)),
        Box::new(|model, _| model.processors.truncate(2)),
        Box::new(|model, _| model.data_flow_order_only = false),
    ];
    macro_rules! reset {
        ($model:ident, $at:ident, $items:expr, $($field:ident)*) => {$(
            all.push(Box::new(|$model: &mut Model, $at| {
                $items.into_iter().for_each(|item| item.$field = Default::default())
            }));
        )*};
    }
    reset!(model, at, model.threads.iter_mut().filter(|it| it.calls[0].task == at),
        offset deadline time priority processor slot migrates tolerates fails_separately order_irrelevant);
    reset!(model, at, model.threads.iter_mut().flat_map(|it| &mut it.calls).filter(|it| it.task == at),
        time accesses tolerates optional must_precede);
    reset!(model, at, model.streams.iter_mut().filter(|it| it.port == at),
        source wired_in event timing in_order bus latency reorder_tolerant loss_tolerant optional max_age);
    reset!(model, at, model.processors.get_mut(at), faulty layout protocol non_preemptive shares_clock);
    reset!(model, at, model.buses.get_mut(at), faulty latency);
    all.push(Box::new(|model, task| {
        let threads =
            model.threads.iter_mut().filter(|it| it.calls[0].task == task && it.period.is_some());
        threads.for_each(|thread| thread.dispatch = Dispatch::Periodic);
    }));
    all
}

/// A line for each part, with the fields that are not at their defaults.
pub fn describe(model: &Model) -> String {
    let mut text = String::new();
    for thread in &model.threads {
        let calls = thread.calls.iter().map(|it| {
            format!("t{}{}", it.task, changed(it, Call { task: it.task, ..Call::default() }))
        });
        let fields = changed(thread, Thread { calls: thread.calls.clone(), ..Thread::default() });
        writeln!(text, "  [{}]{fields}", calls.collect::<Vec<_>>().join(", ")).unwrap();
    }
    for stream in model.connections().chain(model.parameters()) {
        let Stream { port, from, to, .. } = *stream;
        let fields = changed(stream, Stream { port, from, to, ..Stream::default() });
        writeln!(text, "  c{port} t{from} -> t{to}{fields}").unwrap();
    }
    let processors =
        model.processors.iter().map(|it| format!("cpu{}", changed(it, Processor::default())));
    let buses = model.buses.iter().map(|it| format!("bus{}", changed(it, Bus::default())));
    let data = model.data.iter().map(|it| format!("data{}", changed(it, Data::default())));
    let root = model.data_flow_order_only.then(|| "DataFlowOrderOnly".to_owned());
    format!(
        "{text}  {}\n",
        processors.chain(buses).chain(data).chain(root).collect::<Vec<_>>().join("; ")
    )
}

fn changed<T: std::fmt::Debug>(item: &T, plain: T) -> String {
    let fields = |item: &T| -> Vec<String> {
        let text = format!("{item:#?}").replace("\n        ", "").replace(",\n    )", ")");
        let text = text.replace(",\n    ]", "]").replace(",\n    }", "}").replace(' ', "");
        text.lines().map(|line| format!(" {}", line.trim_end_matches(','))).collect()
    };
    let plain = fields(&plain);
    fields(item).into_iter().filter(|field| !plain.contains(field)).collect()
}
