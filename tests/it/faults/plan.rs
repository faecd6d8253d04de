//! Designs that are built from a few numbers, by hand or at random.

use aadl_equiv::design::*;
use aadl_equiv::source::Span;
use fastrand::Rng;

/// Task `n` is named `t<n>` in every design. Threads are numbered by their position.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// Whether each processor is faulty.
    pub processors: Vec<bool>,
    pub threads: Vec<Runner>,
    pub wires: Vec<Wire>,
}

#[derive(Clone, Debug, Default)]
pub struct Runner {
    pub calls: Vec<usize>,
    pub processor: usize,
    pub fails_separately: bool,
    pub loss_tolerant: bool,
    /// The position of a call that another processor serves, that processor, and whether the
    /// request and the reply can be lost.
    pub remote: Option<(usize, usize, bool)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Wire {
    pub from: usize,
    pub to: usize,
    pub blocks: bool,
    pub triggers: bool,
    pub lossy: bool,
    /// Whether it leaves during the first call.
    pub early: bool,
}

impl Wire {
    pub fn blocking(from: usize, to: usize, lossy: bool) -> Self {
        Self { from, to, blocks: true, triggers: false, lossy, early: false }
    }

    fn random(rng: &mut Rng, from: usize, to: usize) -> Self {
        let (kind, lossy) = (rng.u8(..7), rng.u8(..5) < 2);
        Self {
            from,
            to,
            blocks: kind < 3,
            triggers: (2..6).contains(&kind),
            lossy,
            early: rng.u8(..8) == 0,
        }
    }
}

impl Plan {
    pub fn random(rng: &mut Rng, tasks: usize) -> Self {
        let processors: Vec<bool> = (0..rng.usize(1..4)).map(|_| rng.u8(..3) > 0).collect();
        let mut plan = Self { processors, ..Self::default() };
        let mut calls: Vec<usize> = (0..tasks).collect();
        if rng.u8(..4) == 0 {
            rng.shuffle(&mut calls);
        }
        for call in calls {
            if plan.threads.is_empty() || rng.u8(..4) > 0 {
                let processor = rng.usize(..plan.processors.len());
                plan.threads.push(Runner { processor, ..Runner::default() });
            }
            plan.threads.last_mut().unwrap().calls.push(call);
        }
        for _ in 0..rng.usize(..2 * tasks) {
            plan.add_wire(rng);
        }
        if rng.u8(..5) == 0 {
            let thread = rng.usize(..plan.threads.len());
            let call = rng.usize(..plan.threads[thread].calls.len());
            plan.threads[thread].remote =
                Some((call, rng.usize(..plan.processors.len()), rng.bool()));
        }
        plan
    }

    /// A wire that leads back is a trigger of a thread that has another, which enters the cycle.
    fn add_wire(&mut self, rng: &mut Rng) {
        let (from, to) = (rng.usize(..self.threads.len()), rng.usize(..self.threads.len()));
        let wire = Wire::random(rng, from.min(to), from.max(to));
        let is_entered = self.wires.iter().any(|w| w.to == to && w.triggers && w.from < to);
        if from > to && is_entered {
            self.wires.push(Wire { from, to, blocks: false, triggers: true, ..wire });
        } else if from != to {
            self.wires.push(wire);
        }
    }

    pub fn mutate(&mut self, rng: &mut Rng) {
        let (thread, processor) =
            (rng.usize(..self.threads.len()), rng.usize(..self.processors.len()));
        let wire = rng.choice(0..self.wires.len());
        match (rng.u8(..8), wire) {
            (0, _) => self.processors[processor] ^= true,
            (1, _) => self.threads[thread].processor = processor,
            (2, _) => rng.shuffle(&mut self.threads[thread].calls),
            (3, Some(wire)) => self.wires[wire].lossy ^= true,
            (4 | 5, Some(wire)) if self.wires[wire].from < self.wires[wire].to => {
                self.wires[wire].blocks ^= true;
            }
            (6, Some(wire)) if !self.wires[wire].triggers => _ = self.wires.remove(wire),
            _ => self.add_wire(rng),
        }
    }

    pub fn design(&self) -> Design {
        let mut design = Design::default();
        for (index, &faulty) in self.processors.iter().enumerate() {
            let element = element(format!("cpu{index}"));
            let lossless = mark(&mut design, "Lossless", !faulty);
            let kind = HardwareKind::Processor;
            let hardware =
                Hardware { element: element.clone(), kind, lossless, loss_probability: None };
            let processor = design.hardware.push(hardware);
            design.cores.push(Core { element, processor, clock: index.into() });
        }
        for (index, runner) in self.threads.iter().enumerate() {
            runner.add_to(&mut design, index);
        }
        for (index, runner) in self.threads.iter().enumerate() {
            runner.add_server(&mut design, index);
        }
        for (index, wire) in self.wires.iter().enumerate() {
            let (from, to) = (&design.bodies[wire.from], &design.bodies[wire.to]);
            let producer = if wire.early { from.first() } else { from.last() };
            let mut stream = stream(StreamKind::Port, producer, to.first(), wire.lossy);
            stream.segments.push(element(format!("c{index}")));
            stream.source.name = format!("out{}", wire.to);
            stream.destination.name = format!("in{index}");
            stream.triggers = wire.triggers;
            if wire.triggers {
                design.threads[wire.to].protocol = Protocol::EventDriven;
            }
            if wire.blocks {
                stream.delivery = Delivery::InOrder;
            }
            if wire.early {
                (stream.departure, stream.source.wired) = (Departure::DuringCall, true);
            }
            design.streams.push(stream);
        }
        design
    }
}

impl Runner {
    fn add_to(&self, design: &mut Design, index: usize) {
        let first = design.tasks.next_idx();
        let loss = mark(design, "LossTolerant", self.loss_tolerant);
        design.tasks.extend(self.calls.iter().map(|call| Task {
            element: element(format!("thread{index}.t{call}")),
            is_call: true,
            body: index.into(),
            identity: format!("t{call}"),
            id: None,
            server: None,
            execution_time: None,
            accesses: Vec::new(),
            tolerances: Tolerances { loss, ..Tolerances::default() },
            max_loss_probability: None,
        }));
        let tasks = first..design.tasks.next_idx();
        let body = design.bodies.push(Body { thread: index.into(), tasks, sections: Vec::new() });
        let thread = self.thread(design, format!("thread{index}"), self.processor);
        design.threads.push(Thread { bodies: [body].into(), ..thread });
    }

    fn thread(&self, design: &mut Design, name: String, processor: usize) -> Thread {
        let fails_separately = mark(design, "FailsSeparately", self.fails_separately);
        Thread {
            element: element(name),
            cores: [processor.into()].into(),
            fails_separately: fails_separately.into_iter().collect(),
            ..Thread::default()
        }
    }

    fn add_server(&self, design: &mut Design, index: usize) {
        let Some((call, processor, lossy)) = self.remote else { return };
        let server = self.thread(design, format!("server{index}"), processor);
        let server = design.threads.push(server);
        let body = &mut design.bodies[index];
        let task = body.first() + call;
        design.tasks[task].server = Some(server);
        let (holder, held) =
            (design.tasks[task].element.clone(), [Held::Server(server)][..].into());
        body.sections.push(Section { holder, first: task, last: task, held });
        let (before, after) = (body.first() + call.saturating_sub(1), body.last().min(task + 1));
        design.streams.push(stream(StreamKind::Request, before, task, lossy));
        design.streams.push(stream(StreamKind::Reply, task, after, lossy));
    }
}

fn element(path: String) -> Element {
    Element { path, span: Span::default() }
}

fn mark(design: &mut Design, property: &'static str, holds: bool) -> Mark {
    let annotation = Annotation { property, path: String::new(), span: Span::default() };
    holds.then(|| design.annotations.push(annotation))
}

fn stream(kind: StreamKind, producer: TaskId, consumer: TaskId, lossy: bool) -> Stream {
    Stream {
        kind,
        segments: Default::default(),
        producer,
        consumers: [consumer].into(),
        source: Port::default(),
        destination: Port::default(),
        delivery: Delivery::Sampled,
        delivery_span: None,
        also_immediate: false,
        triggers: false,
        departure: Departure::AtEnd,
        remote: true,
        routes: vec![Vec::new()],
        lossy,
        delay: None,
        queue: None,
        in_order: None,
        tolerances: Tolerances::default(),
        max_age: None,
    }
}
