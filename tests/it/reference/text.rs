//! Writes a model as AADL.

use std::fmt::Write;

use fastrand::Rng;

use super::model::*;

/// The packages `Base` and `Variant`, each with the root `Top.impl`.
pub fn pair_text([base, variant]: &[Model; 2]) -> String {
    [(base, "Base"), (variant, "Variant")]
        .map(|(it, name)| text(it, name, Style::default()))
        .concat()
}

/// Choices of the text that must change no finding.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Seeds other names, which sort in another order. A call's name still ends in its task.
    pub rename: Option<u64>,
    /// Seeds the order of declarations.
    pub shuffle: Option<u64>,
    /// Seeds the case of each letter.
    pub recase: Option<u64>,
    /// Puts each thread in a group of its own, and the process in a further system.
    pub deepen: bool,
}

/// One package. The path of task 3 is like `app.th0.t3`.
pub fn text(model: &Model, package: &str, style: Style) -> String {
    let shuffle = style.shuffle.map(Rng::with_seed);
    let mut writer = Writer { model, package, style, shuffle, declarations: Vec::new() };
    (0..model.threads.len()).for_each(|thread| writer.thread(thread));
    writer.process();
    writer.root();
    let mut declarations = writer.declarations;
    writer.shuffle.iter_mut().for_each(|rng| rng.shuffle(&mut declarations));
    let text = format!(
        "package {package}\npublic\n  with Chaotic, ARINC653, Processor_Properties;\n  \
         data Item end Item;\n{}end {package};\n\n",
        declarations.concat()
    );
    let Some(mut rng) = style.recase.map(Rng::with_seed) else { return text };
    let recase = |c: char| if rng.bool() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() };
    text.chars().map(recase).collect()
}

struct Writer<'a> {
    model: &'a Model,
    package: &'a str,
    style: Style,
    shuffle: Option<Rng>,
    declarations: Vec<String>,
}

/// Items of one section, without their semicolons.
type Lines = Vec<String>;

impl Writer<'_> {
    fn thread(&mut self, at: usize) {
        let (model, thread) = (self.model, &self.model.threads[at]);
        let (mut ports, mut wires, mut passes) = (Lines::new(), Lines::new(), Lines::new());
        let inner = self.name("th", at);
        for stream in model.connections() {
            let (kind, port) = (port_kind(stream), stream.port);
            let (from, to) = (self.name("t", stream.from), self.name("t", stream.to));
            if model.ends(stream).0 == at {
                ports.push(format!("o{port}: out {kind} Item"));
                passes.push(format!("w{port}: port {inner}.o{port} -> o{port}"));
                wires.extend(match stream.source {
                    Source::Nothing => None,
                    Source::Parameter => {
                        Some(format!("w{port}: parameter {from}.o{port} -> o{port}"))
                    }
                    Source::EventPort => Some(format!("w{port}: port {from}.o{port} -> o{port}")),
                });
            } else if model.ends(stream).1 == at {
                ports.push(format!("i{port}: in {kind} Item"));
                passes.push(format!("w{port}: port i{port} -> {inner}.i{port}"));
                wires.extend(
                    stream.wired_in.then(|| format!("w{port}: parameter i{port} -> {to}.i{port}")),
                );
            }
        }
        for stream in model.parameters().filter(|stream| model.ends(stream).0 == at) {
            let (from, to, port) =
                (self.name("t", stream.from), self.name("t", stream.to), stream.port);
            wires.push(format!("w{port}: parameter {from}.o{port} -> {to}.i{port}"));
        }
        for data in reached(model, thread) {
            ports.push(format!("d{data}: requires data access Item"));
            passes.push(format!("a{data}: data access d{data} <-> {inner}.d{data}"));
        }
        let mut calls = String::new();
        for call in &thread.calls {
            let (task, name) = (call.task, self.name("t", call.task));
            self.subprogram(call);
            let mut properties = tolerances(call.tolerates);
            properties.extend(flag("Optional", call.optional));
            write!(calls, " {name}: subprogram Do_{task}{};", block(properties)).unwrap();
            for Access { data, .. } in &call.accesses {
                wires.push(format!("a{data}_{task}: data access d{data} <-> {name}.d{data}"));
            }
        }
        let mut properties = tolerances(thread.tolerates);
        properties.extend(flag("FailsSeparately", thread.fails_separately));
        let dispatch = Some(thread.dispatch).filter(|&it| it != Dispatch::Unstated);
        properties.extend(dispatch.map(|it| format!("Dispatch_Protocol => {it:?}")));
        properties.extend(time("Period", thread.period));
        properties.extend(time("Dispatch_Offset", Some(thread.offset).filter(|&it| it > 0)));
        properties.extend(time("Deadline", thread.deadline));
        properties.extend(range("Compute_Execution_Time", thread.time));
        properties.extend(thread.priority.map(|it| format!("Priority => {it}")));
        let name = self.thread_type(at);
        self.declare("thread", &name, [("features", ports.clone()), ("properties", properties)]);
        let calls = vec![format!("main: {{{calls} }}")];
        self.implement("thread", &name, [("calls", calls), ("connections", wires)]);
        if self.style.deepen {
            let (group, parts) =
                (format!("Group_{at}"), vec![format!("{inner}: thread {name}.impl")]);
            self.declare("thread group", &group, [("features", ports)]);
            self.implement(
                "thread group",
                &group,
                [("subcomponents", parts), ("connections", passes)],
            );
        }
    }

    fn subprogram(&mut self, call: &Call) {
        let model = self.model;
        let mut features = Lines::new();
        let parameters = model.parameters().map(|it| (it, Source::Parameter, true));
        let connections = model.connections().map(|it| (it, it.source, it.wired_in));
        for (stream, source, wired_in) in parameters.chain(connections) {
            let port = stream.port;
            if stream.from == call.task && source != Source::Nothing {
                let kind =
                    if source == Source::Parameter { "parameter" } else { port_kind(stream) };
                features.push(format!("o{port}: out {kind} Item"));
            } else if stream.to == call.task && wired_in {
                features.push(format!("i{port}: in parameter Item"));
            }
        }
        for Access { data, writes } in &call.accesses {
            let right = if *writes { "read_write" } else { "read_only" };
            features
                .push(format!("d{data}: requires data access Item {{Access_Right => {right};}}"));
        }
        let properties = range("Compute_Execution_Time", call.time).into_iter().collect();
        let sections = [("features", features), ("properties", properties)];
        self.declare("subprogram", &format!("Do_{}", call.task), sections);
    }

    fn process(&mut self) {
        let model = self.model;
        let (mut parts, mut connections) = (Lines::new(), Lines::new());
        for (at, data) in model.data.iter().enumerate() {
            let properties = block(flag("RaceTolerant", data.race_tolerant).into_iter().collect());
            parts.push(format!("{}: data Item{properties}", self.name("d", at)));
        }
        for (at, thread) in model.threads.iter().enumerate() {
            let name = self.name("th", at);
            parts.push(match self.style.deepen {
                true => format!("{name}: thread group Group_{at}.impl"),
                false => format!("{name}: thread {}.impl", self.thread_type(at)),
            });
            for data in reached(model, thread) {
                let shared = self.name("d", data);
                connections.push(format!("a{data}_{at}: data access {shared} <-> {name}.d{data}"));
            }
        }
        for stream in model.connections() {
            let timing = Some(stream.timing).filter(|&it| it != Timing::Sampled);
            let properties = [
                timing.map(|it| format!("Timing => {it:?}")),
                range("Latency", stream.latency),
                flag("InOrder", stream.in_order),
                flag("ReorderTolerant", stream.reorder_tolerant),
                flag("LossTolerant", stream.loss_tolerant),
                flag("Optional", stream.optional),
                stream.max_age.map(|age| format!("Chaotic::MaxAge => {age}")),
            ];
            let properties = block(properties.into_iter().flatten().collect());
            let ((from, to), port) = (model.ends(stream), stream.port);
            let (name, from, to) =
                (self.name("c", port), self.name("th", from), self.name("th", to));
            connections.push(format!("{name}: port {from}.o{port} -> {to}.i{port}{properties}"));
        }
        self.declare("process", "App", []);
        self.implement("process", "App", [("subcomponents", parts), ("connections", connections)]);
    }

    fn root(&mut self) {
        let model = self.model;
        let mut parts = vec!["app: process App.impl".to_owned()];
        if self.style.deepen {
            self.declare("system", "Box", []);
            self.implement("system", "Box", [("subcomponents", parts)]);
            parts = vec!["box: system Box.impl".to_owned()];
        }
        let mut properties =
            Lines::from_iter(flag("DataFlowOrderOnly", model.data_flow_order_only));
        let mut refer = |property: &str, value: String, path: String| {
            properties.push(format!("{property} => {value} applies to {path}"));
        };
        let list = |path: String| format!("(reference ({path}))");
        let clock = model.processors.iter().position(|processor| processor.shares_clock);
        for (at, processor) in model.processors.iter().enumerate() {
            self.processor(at);
            parts.push(format!("{}: processor Computer_{at}.impl", self.name("cpu", at)));
            if let Some(clock) = clock.filter(|_| processor.shares_clock) {
                let clock = format!("reference ({})", self.name("cpu", clock));
                refer("Reference_Time", clock, self.name("cpu", at));
            }
        }
        self.declare("bus", "Network", []);
        for (at, bus) in model.buses.iter().enumerate() {
            let own =
                flag("Lossless", !bus.faulty).into_iter().chain(range("Latency", bus.latency));
            parts.push(format!("{}: bus Network{}", self.name("net", at), block(own.collect())));
        }
        for (at, thread) in model.threads.iter().enumerate() {
            let cpu = self.name("cpu", thread.processor);
            let binding = match model.processors[thread.processor].layout {
                Layout::OneCore => list(cpu),
                _ if thread.migrates => format!("(reference ({cpu}.v0), reference ({cpu}.v1))"),
                _ => list(format!("{cpu}.v{}", thread.slot)),
            };
            refer("Actual_Processor_Binding", binding, self.thread_path(at));
            if let Some(other) = thread.order_irrelevant {
                let other = self.thread_path(model.thread_of(other));
                refer("Chaotic::OrderIrrelevant", list(other), self.thread_path(at));
            }
        }
        for call in model.calls() {
            let path = |task| {
                format!("{}.{}", self.thread_path(model.thread_of(task)), self.name("t", task))
            };
            if let Some(later) = call.must_precede {
                refer("Chaotic::MustPrecede", list(path(later)), path(call.task));
            }
        }
        for stream in model.connections() {
            if let Some(bus) = stream.bus {
                let path = format!("{}.{}", self.process_path(), self.name("c", stream.port));
                refer("Actual_Connection_Binding", list(self.name("net", bus)), path);
            }
        }
        self.declare("system", "Top", []);
        self.implement("system", "Top", [("subcomponents", parts), ("properties", properties)]);
    }

    fn processor(&mut self, at: usize) {
        let processor = &self.model.processors[at];
        let protocol = match processor.protocol {
            Protocol::Unstated => None,
            Protocol::FixedPriority => Some("POSIX_1003_Highest_Priority_First_Protocol"),
            Protocol::RateMonotonic => Some("RMS"),
            Protocol::DeadlineMonotonic => Some("Deadline_Monotonic_Protocol"),
            Protocol::EarliestDeadline => Some("EDF"),
        };
        let mut scheduler =
            Lines::from_iter(protocol.map(|it| format!("Scheduling_Protocol => ({it})")));
        let mut properties = Lines::from_iter(flag("Lossless", !processor.faulty));
        properties.extend(processor.non_preemptive.then(|| "Preemptive_Scheduler => false".into()));
        let slot = |slot, own| format!("v{slot}: virtual processor Slot_{at}{}", block(own));
        let parts = match &processor.layout {
            Layout::OneCore => Lines::new(),
            Layout::TwoCores => (0..2)
                .map(|n| slot(n, vec![format!("Processor_Properties::Core_Id => {n}")]))
                .collect(),
            Layout::Windows(windows) => {
                let parts = (0..2).map(|n| slot(n, scheduler.clone())).collect();
                let window = |(slot, time): &(usize, Time)| {
                    format!("[Partition => reference (v{slot}); Duration => {time} ms;]")
                };
                let schedule = windows.iter().map(window).collect::<Vec<_>>().join(", ");
                scheduler = vec![
                    "Scheduling_Protocol => (ARINC653)".into(),
                    format!("ARINC653::Module_Schedule => ({schedule})"),
                ];
                parts
            }
        };
        properties.extend(scheduler);
        if !parts.is_empty() {
            self.declare("virtual processor", &format!("Slot_{at}"), []);
        }
        let name = format!("Computer_{at}");
        self.declare("processor", &name, []);
        self.implement("processor", &name, [("subcomponents", parts), ("properties", properties)]);
    }

    fn implement<const N: usize>(
        &mut self,
        category: &str,
        name: &str,
        sections: [(&str, Lines); N],
    ) {
        self.declare(&format!("{category} implementation"), &format!("{name}.impl"), sections);
    }

    fn declare<const N: usize>(
        &mut self,
        category: &str,
        name: &str,
        sections: [(&str, Lines); N],
    ) {
        let mut text = format!("  {category} {name}");
        for (heading, mut lines) in sections.into_iter().filter(|(_, lines)| !lines.is_empty()) {
            self.shuffle.iter_mut().for_each(|rng| rng.shuffle(&mut lines));
            write!(text, " {heading}\n    {};\n ", lines.join(";\n    ")).unwrap();
        }
        self.declarations.push(format!("{text} end {name};\n"));
    }

    /// Differs between the packages, so no thread keeps its classifier type.
    fn thread_type(&self, at: usize) -> String {
        format!("{}_{}", self.package, self.name("thread", at))
    }

    fn process_path(&self) -> &'static str {
        if self.style.deepen { "box.app" } else { "app" }
    }

    fn thread_path(&self, at: usize) -> String {
        let name = self.name("th", at);
        let group = if self.style.deepen { format!("{name}.") } else { String::new() };
        format!("{}.{group}{name}", self.process_path())
    }

    fn name(&self, kind: &str, number: usize) -> String {
        let prefix = |seed| format!("{}_", Rng::with_seed(seed ^ number as u64).lowercase());
        format!("{}{kind}{number}", self.style.rename.map(prefix).unwrap_or_default())
    }
}

fn reached(model: &Model, thread: &Thread) -> impl Iterator<Item = usize> {
    let accesses = || thread.calls.iter().flat_map(|call| &call.accesses);
    (0..model.data.len()).filter(move |&data| accesses().any(|access| access.data == data))
}

fn port_kind(stream: &Stream) -> &'static str {
    if stream.event { "event data port" } else { "data port" }
}

fn tolerances(Tolerates { reorder, loss, rate }: Tolerates) -> Lines {
    let flags = [("ReorderTolerant", reorder), ("LossTolerant", loss), ("RateTolerant", rate)];
    flags.into_iter().filter_map(|(name, is_set)| flag(name, is_set)).collect()
}

fn flag(name: &str, is_set: bool) -> Option<String> {
    is_set.then(|| format!("Chaotic::{name} => true"))
}

fn time(name: &str, value: Option<Time>) -> Option<String> {
    value.map(|time| format!("{name} => {time} ms"))
}

fn range(name: &str, largest: Option<Time>) -> Option<String> {
    largest.map(|time| format!("{name} => 0 ms .. {time} ms"))
}

fn block(properties: Lines) -> String {
    if properties.is_empty() { String::new() } else { format!(" {{{};}}", properties.join("; ")) }
}
