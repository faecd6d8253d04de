//! Threads that take locks, as AADL and as Promela. The benchmark uses it too.

use std::fmt::Write;

use itertools::Itertools;

#[derive(Clone, Debug, Default)]
pub struct Locking {
    /// How many holders each lock admits.
    pub capacities: Vec<usize>,
    pub threads: Vec<Thread>,
}

#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub calls: Vec<Call>,
    /// An earlier thread whose end it waits for.
    pub after: Option<usize>,
    pub properties: String,
}

/// It holds its locks while its calls run. Without any it is a task.
#[derive(Clone, Debug, Default)]
pub struct Call {
    pub locks: Vec<usize>,
    pub calls: Vec<Call>,
}

impl Call {
    /// Each lock is held by a call inside that of the one before.
    pub fn nested(locks: &[usize]) -> Self {
        let inner = Some(&locks[1..]).filter(|rest| !rest.is_empty());
        Self { locks: vec![locks[0]], calls: inner.map(Self::nested).into_iter().collect() }
    }

    fn reached(&self) -> Vec<usize> {
        let inner = self.calls.iter().flat_map(Self::reached);
        self.locks.iter().copied().chain(inner).unique().collect()
    }
}

impl Locking {
    /// A room with fewer places than philosophers is a host.
    pub fn philosophers(count: usize, places: Option<usize>, left_handed: bool) -> Self {
        let philosopher = |seat: usize| {
            let mut forks = [seat, (seat + 1) % count];
            if left_handed && seat == 0 {
                forks.reverse();
            }
            let locks = places.map(|_| count).into_iter().chain(forks).collect_vec();
            Thread { calls: vec![Call::nested(&locks)], ..Thread::default() }
        };
        let capacities = std::iter::repeat_n(1, count).chain(places).collect();
        Self { capacities, threads: (0..count).map(philosopher).collect() }
    }

    /// A package with the root `Top.impl`. With the protocol `None_Specified` it has no locks.
    pub fn aadl(&self, package: &str, protocol: &str) -> String {
        let mut text = format!(
            "package {package} public with Chaotic;\n\
             data Lock properties Concurrency_Control_Protocol => {protocol}; end Lock;\n"
        );
        let (mut parts, mut links) = (String::new(), String::new());
        for (lock, capacity) in self.capacities.iter().enumerate() {
            writeln!(parts, "l{lock}: data Lock {{Chaotic::Capacity => {capacity};}};").unwrap();
        }
        for (at, thread) in self.threads.iter().enumerate() {
            let (name, whole) =
                (format!("T{at}"), Call { locks: vec![], calls: thread.calls.clone() });
            declare(&mut text, "thread", &name, &whole);
            writeln!(parts, "t{at}: thread {name}.impl{};", block(&thread.properties)).unwrap();
            for lock in whole.reached() {
                writeln!(links, "a{at}_{lock}: data access l{lock} <-> t{at}.l{lock};").unwrap();
            }
            if let Some(other) = thread.after {
                writeln!(
                    links,
                    "c{at}: port t{other}.done -> t{at}.go {{Chaotic::InOrder => true;}};"
                )
                .unwrap();
            }
        }
        format!(
            "{text}process App end App;\nprocess implementation App.impl\nsubcomponents\n{parts}\
             connections\n{links}end App.impl;\nsystem Top end Top;\n\
             system implementation Top.impl subcomponents app: process App.impl; end Top.impl;\nend {package};\n"
        )
    }

    /// It has an invalid end state exactly if the threads can deadlock. Properties are left out.
    pub fn promela(&self) -> String {
        let (locks, threads) = (self.capacities.len(), self.threads.len());
        let mut text = format!("byte held[{locks}];\nbool ended[{threads}];\n");
        for (at, thread) in self.threads.iter().enumerate() {
            let mut steps = Vec::from_iter(thread.after.map(|it| (false, format!("ended[{it}];"))));
            thread.calls.iter().for_each(|call| self.add_steps(call, &mut steps));
            if self.threads.iter().any(|other| other.after == Some(at)) {
                steps.push((true, format!("ended[{at}] = true;")));
            }
            // What one end gives back goes back in one step, which spares Spin states.
            let joined = steps.chunk_by(|a, b| a.0 && b.0).map(|together| match together {
                [(false, wait)] => wait.clone(),
                _ => format!("d_step {{ {} }};", together.iter().map(|it| &it.1).format(" ")),
            });
            writeln!(text, "active proctype t{at}() {{ {} end: false }}", joined.format(" "))
                .unwrap();
        }
        text
    }

    /// Each statement, and whether it is part of an end.
    fn add_steps(&self, call: &Call, steps: &mut Vec<(bool, String)>) {
        let take = |&lock: &usize| {
            format!("d_step {{ held[{lock}] < {} -> held[{lock}]++ }};", self.capacities[lock])
        };
        if let [only] = &call.locks[..] {
            steps.push((false, take(only)));
        } else {
            let orders = call.locks.iter().permutations(call.locks.len());
            let options =
                orders.map(|it| format!(":: skip; {}", it.into_iter().map(take).format(" ")));
            steps.push((false, format!("if {} fi; skip;", options.format(" "))));
        }
        call.calls.iter().for_each(|call| self.add_steps(call, steps));
        steps.extend(call.locks.iter().map(|lock| (true, format!("held[{lock}]--;"))));
    }
}

fn declare(text: &mut String, category: &str, name: &str, call: &Call) {
    let (mut calls, mut links) = (String::new(), String::new());
    for (at, inner) in call.calls.iter().enumerate() {
        let callee = format!("{name}_{at}");
        declare(text, "subprogram", &callee, inner);
        write!(calls, "c{at}: subprogram {callee}.impl; ").unwrap();
        for lock in inner.reached() {
            write!(links, "a{at}_{lock}: data access l{lock} <-> c{at}.l{lock}; ").unwrap();
        }
    }
    let accesses =
        call.reached().into_iter().map(|lock| format!("l{lock}: requires data access Lock; "));
    let ports = if category == "thread" { "go: in data port; done: out data port; " } else { "" };
    let section = |title: &str, items: String| {
        if items.is_empty() { items } else { format!("{title} {items}") }
    };
    let features = section("features", format!("{ports}{}", accesses.format("")));
    let calls = if calls.is_empty() { calls } else { format!("calls main: {{ {calls}}};") };
    let links = section("connections", links);
    writeln!(text, "{category} {name} {features}end {name};\n{category} implementation {name}.impl {calls} {links}end {name}.impl;").unwrap();
}

/// The associations in braces, if there are any.
pub fn block(properties: &str) -> String {
    if properties.is_empty() { String::new() } else { format!(" {{{properties}}}") }
}
