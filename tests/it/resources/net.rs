//! Threads joined by ports, as AADL. Thread 2 is `app.t2`, and its properties are given as text.

use std::fmt::Write;

use itertools::Itertools;

use super::locking::block;

#[derive(Clone, Debug, Default)]
pub struct Net {
    /// Each with its processor.
    pub threads: Vec<(usize, String)>,
    pub links: Vec<Link>,
    pub processors: Vec<String>,
    pub buses: Vec<String>,
    /// The properties of a flow through all the links in turn, if there is one.
    pub flow: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    /// Links to one thread with the same number share their port.
    pub port: usize,
    /// The properties of an event data port. Absent for a data port.
    pub queue: Option<String>,
    pub properties: String,
    pub route: Vec<usize>,
}

pub const APERIODIC: &str = "Dispatch_Protocol => Aperiodic;";
pub const IN_ORDER: &str = "Chaotic::InOrder => true;";

pub fn periodic(period: u64, offset: u64) -> String {
    format!("Dispatch_Protocol => Periodic; Period => {period} ms; Dispatch_Offset => {offset} ms;")
}

impl Net {
    pub fn on_one_processor(threads: impl IntoIterator<Item = String>, links: Vec<Link>) -> Self {
        let threads = threads.into_iter().map(|properties| (0, properties)).collect();
        Self { threads, links, processors: vec![String::new()], ..Self::default() }
    }

    pub fn aadl(&self, package: &str) -> String {
        let mut text = format!("package {package} public with Chaotic;\n");
        let [mut threads, mut links, mut hardware, mut bindings] = [const { String::new() }; 4];
        for (at, (processor, properties)) in self.threads.iter().enumerate() {
            writeln!(
                text,
                "thread T{at} features spare: out data port; {} end T{at};",
                self.features(at)
            )
            .unwrap();
            writeln!(threads, "t{at}: thread T{at}{};", block(properties)).unwrap();
            writeln!(
                bindings,
                "Actual_Processor_Binding => (reference (p{processor})) applies to app.t{at};"
            )
            .unwrap();
        }
        for (at, Link { from, to, port, properties, route, .. }) in self.links.iter().enumerate() {
            writeln!(links, "c{at}: port t{from}.o{at} -> t{to}.i{port}{};", block(properties))
                .unwrap();
            if !route.is_empty() {
                let hops = route.iter().map(|bus| format!("reference (b{bus})")).join(", ");
                writeln!(bindings, "Actual_Connection_Binding => ({hops}) applies to app.c{at};")
                    .unwrap();
            }
        }
        if let Some(properties) = &self.flow {
            let steps = self
                .links
                .iter()
                .enumerate()
                .map(|(at, link)| format!(" -> c{at} -> t{}.f", link.to));
            writeln!(
                links,
                "flows way: end to end flow t0.f{}{};",
                steps.format(""),
                block(properties)
            )
            .unwrap();
        }
        for (at, properties) in self.processors.iter().enumerate() {
            writeln!(hardware, "p{at}: processor Cpu{};", block(properties)).unwrap();
        }
        for (at, properties) in self.buses.iter().enumerate() {
            writeln!(hardware, "b{at}: bus Wire{};", block(properties)).unwrap();
        }
        format!(
            "{text}processor Cpu end Cpu;\nbus Wire end Wire;\nprocess App end App;\n\
             process implementation App.impl subcomponents\n{threads}connections\n{links}end App.impl;\n\
             system Top end Top;\nsystem implementation Top.impl subcomponents app: process App.impl;\n\
             {hardware}properties\n{bindings}end Top.impl;\nend {package};\n"
        )
    }

    fn features(&self, thread: usize) -> String {
        let kind = |link: &Link| if link.queue.is_some() { "event data port" } else { "data port" };
        let inputs = self.links.iter().filter(|link| link.to == thread).unique_by(|link| link.port);
        let outputs = self.links.iter().enumerate().filter(|(_, link)| link.from == thread);
        let mut text = String::new();
        for link in inputs.clone() {
            let queue = block(link.queue.as_deref().unwrap_or_default());
            write!(text, "i{}: in {}{queue}; ", link.port, kind(link)).unwrap();
        }
        outputs.clone().for_each(|(at, link)| write!(text, "o{at}: out {}; ", kind(link)).unwrap());
        let flow = match (inputs.map(|link| link.port).max(), outputs.map(|it| it.0).max()) {
            _ if self.flow.is_none() => return text,
            (Some(input), Some(output)) => format!("path i{input} -> o{output}"),
            (Some(input), None) => format!("sink i{input}"),
            (None, Some(output)) => format!("source o{output}"),
            (None, None) => return text,
        };
        format!("{text}flows f: flow {flow};")
    }
}
