//! Seeded random pairs. A variant is mostly its base after a few edits.

use fastrand::Rng;

use super::model::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flavour {
    /// One period or none, and no other time.
    OneIteration,
    /// Several rates, offsets, deadlines, execution times, delays and windows.
    Timed,
    /// Longer jobs on one core, which the variant does not preempt.
    Blocking,
}

/// The base and the variant.
pub fn pair(flavour: Flavour, seed: u64) -> [Model; 2] {
    if flavour == Flavour::Blocking {
        return blocking_pair(&mut Rng::with_seed(seed));
    }
    let mut dice = Dice::new(flavour, seed);
    let mut base = dice.model();
    let mut variant = base.clone();
    let edits = if dice.one_in(12) { 8 } else { dice.rng.usize(1..4) };
    (0..edits).for_each(|_| dice.edit(&mut variant));
    if dice.one_in(4) {
        std::mem::swap(&mut base, &mut variant);
    }
    if dice.one_in(2) {
        for _ in 0..dice.rng.usize(1..4) {
            dice.tolerate(&mut variant);
        }
    }
    if dice.one_in(8) {
        dice.tolerate(&mut base);
    }
    if dice.one_in(12) {
        let model = if dice.one_in(2) { &mut base } else { &mut variant };
        let (first, second) = (dice.task(model), dice.task(model));
        let (thread, position) = model.place(first.min(second));
        model.threads[thread].calls[position].must_precede = Some(first.max(second));
        model.tidy();
    }
    [base, variant]
}

fn blocking_pair(rng: &mut Rng) -> [Model; 2] {
    let count = rng.usize(3..=4);
    let thread = |task| Thread {
        calls: vec![Call { task, ..Call::default() }],
        dispatch: Dispatch::Periodic,
        period: Some(16),
        offset: rng.i32(0..6),
        deadline: Some(rng.i32(4..=10)),
        time: Some(rng.i32(0..=4)),
        priority: (rng.u8(..8) > 0).then(|| rng.u8(1..=4)),
        ..Thread::default()
    };
    let threads = (0..count).map(thread).collect();
    let base = Model { threads, processors: vec![Processor::default()], ..Model::default() };
    let mut variant = base.clone();
    variant.processors[0].non_preemptive = true;
    [base, variant]
}

/// The source of every random choice.
pub struct Dice {
    rng: Rng,
    is_timed: bool,
    periods: &'static [Time],
    /// Out of 8: how many threads are periodic, and how many state an execution time.
    periodic: u8,
    bounded: u8,
    has_offsets: bool,
    ports: usize,
}

impl Dice {
    pub fn new(flavour: Flavour, seed: u64) -> Self {
        const RATES: [&[Time]; 8] =
            [&[4], &[6], &[2, 4], &[3, 6], &[4, 8], &[2, 4, 8], &[2, 3], &[4, 6]];
        let mut rng = Rng::with_seed(seed);
        let is_timed = flavour == Flavour::Timed;
        Self {
            periods: if is_timed { RATES[rng.usize(..RATES.len())] } else { &[10] },
            periodic: if is_timed { [5, 8, 8] } else { [2, 4, 7] }[rng.usize(..3)],
            bounded: if is_timed { [0, 5, 8, 8][rng.usize(..4)] } else { 0 },
            has_offsets: is_timed && rng.bool(),
            ports: 0,
            is_timed,
            rng,
        }
    }

    /// Tasks are numbered from zero, and most streams lead to a higher number.
    pub fn model(&mut self) -> Model {
        let mut model = Model {
            processors: (0..self.pick(&[1, 1, 2, 2, 3])).map(|_| self.processor()).collect(),
            buses: (0..self.rng.usize(..3)).map(|_| self.bus()).collect(),
            data: vec![Data::default(); self.pick(&[0, 0, 1, 2])],
            ..Model::default()
        };
        let mut tasks = 0..;
        let threads = if self.is_timed { [2, 2, 3, 3, 3] } else { [1, 2, 3, 3, 4] };
        for _ in 0..self.pick(&threads) {
            let calls = match (model.threads.is_empty(), self.is_timed) {
                (true, false) => self.rng.usize(1..4),
                (_, true) => self.pick(&[1, 1, 1, 1, 1, 2, 2, 3]),
                _ => self.pick(&[1, 1, 1, 2, 2, 3]),
            };
            let calls = tasks.by_ref().take(calls).map(|task| self.call(task)).collect();
            let thread = self.thread(calls);
            model.threads.push(thread);
        }
        for _ in 0..self.rng.usize(1..model.threads.len() + 3) {
            self.connect(&mut model);
        }
        (0..model.threads.len()).for_each(|thread| self.drive(&mut model, thread));
        model.tidy();
        model
    }

    /// Makes one change that is not a tolerance.
    pub fn edit(&mut self, model: &mut Model) {
        let before = model.clone();
        while *model == before {
            match self.rng.u8(..20) {
                0..=3 => self.edit_calls(model),
                4..=9 => self.edit_thread(model),
                10..=16 => self.edit_streams(model),
                _ => self.edit_hardware(model),
            }
            model.tidy();
        }
    }

    /// Adds one tolerance, or repeats one that is there.
    pub fn tolerate(&mut self, model: &mut Model) {
        let ((at, position), other) = (model.place(self.task(model)), self.task(model));
        let thread = &mut model.threads[at];
        let stream = self.rng.choice(&mut model.streams);
        let tolerates = match self.rng.bool() {
            true => &mut thread.tolerates,
            false => &mut thread.calls[position].tolerates,
        };
        match (self.rng.u8(..20), stream) {
            (0..=2, _) => tolerates.reorder = true,
            (3, _) => tolerates.loss = true,
            (4, _) => tolerates.rate = true,
            (5, _) => thread.calls[position].optional = true,
            (6, _) => thread.fails_separately = true,
            (7..=8, _) => thread.order_irrelevant = thread.order_irrelevant.or(Some(other)),
            (9, _) => model.data_flow_order_only = true,
            (10, Some(stream)) => stream.loss_tolerant = true,
            (11, Some(stream)) => stream.optional = true,
            (12..=14, Some(it)) => it.max_age = it.max_age.max(Some(self.rng.u32(..3))),
            (15..=18, Some(stream)) => stream.reorder_tolerant = true,
            _ => self.rng.choice(&mut model.data).into_iter().for_each(|d| d.race_tolerant = true),
        }
        model.tidy();
    }

    fn edit_calls(&mut self, model: &mut Model) {
        let (at, position) = model.place(self.task(model));
        let other = self.rng.usize(..model.threads.len());
        let has_room = model.threads[other].calls.len() < 3;
        match self.rng.u8(..10) {
            0..=3 if position > 0 && model.threads.len() < 4 => {
                let calls = model.threads[at].calls.split_off(position);
                let (from, to) = (model.threads[at].calls[position - 1].task, calls[0].task);
                let like = Thread { calls: calls.clone(), ..model.threads[at].clone() };
                model.threads.push(if self.one_in(2) { like } else { self.thread(calls) });
                model.streams.push(self.stream(from, to));
                self.drive(model, model.threads.len() - 1);
            }
            4..=5 if has_room => {
                let call = model.threads[at].calls.remove(position);
                let calls = &mut model.threads[other].calls;
                calls.insert(self.rng.usize(..=calls.len()), call);
            }
            6 => model.threads[at].calls.swap(0, position),
            7 if model.calls().count() > 2 => drop(model.threads[at].calls.remove(position)),
            8 if has_room => {
                let task = model.tasks().max().unwrap() + 1;
                model.threads[other].calls.push(self.call(task));
            }
            _ => {
                let call = &mut model.threads[at].calls[position];
                let new = self.call(call.task);
                (call.time, call.accesses) = (new.time, new.accesses);
            }
        }
    }

    fn edit_thread(&mut self, model: &mut Model) {
        let at = self.rng.usize(..model.threads.len());
        let (new, thread) = (self.thread(Vec::new()), &mut model.threads[at]);
        match self.rng.u8(..12) {
            0..=1 => {
                let kept = thread.period.filter(|_| !self.one_in(3));
                (thread.dispatch, thread.period) =
                    (new.dispatch, new.period.map(|p| kept.unwrap_or(p)));
                self.drive(model, at);
            }
            2..=3 => thread.priority = new.priority,
            4..=5 => thread.processor = new.processor,
            6 => (thread.slot, thread.migrates) = (new.slot, new.migrates),
            7..=8 => thread.offset = new.offset,
            9 => thread.deadline = new.deadline,
            _ => thread.time = new.time,
        }
    }

    fn edit_streams(&mut self, model: &mut Model) {
        let Some(at) = self.rng.choice(0..model.streams.len()) else { return self.connect(model) };
        let stream = &mut model.streams[at];
        let new = self.stream(stream.from, stream.to);
        match self.rng.u8(..12) {
            0 => self.connect(model),
            1 => drop(model.streams.remove(at)),
            2..=4 => stream.in_order ^= true,
            5..=6 => (stream.timing, stream.in_order) = (new.timing, new.in_order),
            7 => stream.event ^= true,
            8 => (stream.source, stream.wired_in) = (new.source, new.wired_in),
            9 => stream.bus = new.bus,
            10 => stream.latency = new.latency,
            _ => stream.port = new.port,
        }
    }

    fn edit_hardware(&mut self, model: &mut Model) {
        let at = self.rng.usize(..model.processors.len());
        let (new, processor) = (self.processor(), &mut model.processors[at]);
        match self.rng.u8(..9) {
            0 => processor.faulty ^= true,
            1..=2 => processor.layout = new.layout,
            3..=4 => processor.protocol = new.protocol,
            5 => processor.non_preemptive ^= true,
            6 => processor.shares_clock ^= true,
            7 => self.rng.choice(&mut model.buses).into_iter().for_each(|bus| *bus = self.bus()),
            _ if model.processors.len() < 3 => {
                self.rng.choice(&mut model.threads).unwrap().processor = model.processors.len();
                model.processors.push(new);
            }
            _ => {}
        }
    }

    fn connect(&mut self, model: &mut Model) {
        let (a, b) = (self.task(model), self.task(model));
        let (from, to) = if self.one_in(8) { (a.max(b), a.min(b)) } else { (a.min(b), a.max(b)) };
        if from != to {
            model.streams.push(self.stream(from, to));
        }
    }

    /// Usually gives a thread that can be triggered a trigger, if it has none.
    fn drive(&mut self, model: &mut Model, thread: usize) {
        use Dispatch::*;
        let has_trigger = model.connections().any(|it| it.event && model.ends(it).1 == thread);
        let to = model.threads[thread].calls[0].task;
        let earlier: Vec<_> = model.tasks().filter(|&task| task < to).collect();
        if matches!(model.threads[thread].dispatch, Aperiodic | Sporadic | Hybrid)
            && !has_trigger
            && !self.one_in(6)
            && let Some(from) = self.rng.choice(earlier)
        {
            model.streams.push(Stream { event: true, ..self.stream(from, to) });
        }
    }

    fn thread(&mut self, calls: Vec<Call>) -> Thread {
        use Dispatch::*;
        let others = [Aperiodic, Aperiodic, Aperiodic, Aperiodic, Sporadic, Unstated, Unstated];
        let dispatch = match self.rng.u8(..8) < self.periodic {
            true => Periodic,
            false if self.one_in(4) => self.pick(&[Hybrid, Hybrid, Timed, Background]),
            false => self.pick(&others),
        };
        let period = self.pick(self.periods);
        let has_period = matches!(dispatch, Periodic | Sporadic | Hybrid | Timed) || self.one_in(8);
        Thread {
            calls,
            dispatch,
            period: has_period.then_some(period),
            offset: if self.has_offsets && self.rng.bool() { self.rng.i32(0..period) } else { 0 },
            deadline: self.time(5, 1..=period + 2),
            time: (self.rng.u8(..8) < self.bounded)
                .then(|| self.pick(&[0, 1, 1, 1, 1, 2, 2, 3]).min(period - 1)),
            priority: (!self.one_in(3)).then(|| self.rng.u8(1..5)),
            processor: self.pick(&[0, 0, 0, 1, 1, 2]),
            slot: self.rng.usize(..2),
            migrates: !self.is_timed && self.one_in(6),
            ..Thread::default()
        }
    }

    fn call(&mut self, task: Task) -> Call {
        let mut access = |data| self.one_in(2).then(|| Access { data, writes: self.rng.bool() });
        let accesses = (0..2).filter_map(&mut access).collect();
        let time = self.time(2, 0..=1).filter(|_| self.bounded > 0);
        Call { task, time, accesses, ..Call::default() }
    }

    fn stream(&mut self, from: Task, to: Task) -> Stream {
        use {Source::*, Timing::*};
        self.ports += 1;
        Stream {
            port: self.ports,
            from,
            to,
            source: self.pick(&[Nothing, Nothing, Parameter, EventPort]),
            wired_in: self.one_in(3),
            event: self.one_in(4),
            timing: self.pick(&[Sampled, Sampled, Immediate, Immediate, Delayed]),
            in_order: self.one_in(3),
            bus: self.one_in(4).then(|| self.rng.usize(..2)),
            latency: self.delay(),
            ..Stream::default()
        }
    }

    fn processor(&mut self) -> Processor {
        use Protocol::*;
        let layout = match self.rng.u8(..8) {
            0..=1 => Layout::TwoCores,
            2 if self.is_timed => {
                let (frame, first) = (self.pick(self.periods), self.rng.usize(..2));
                let cut = self.rng.i32(1..frame);
                Layout::Windows(vec![(first, cut), (1 - first, frame - cut)])
            }
            _ => Layout::OneCore,
        };
        let protocols =
            [Unstated, FixedPriority, RateMonotonic, DeadlineMonotonic, EarliestDeadline];
        Processor {
            faulty: self.one_in(5),
            layout,
            protocol: self.pick(&protocols[..if self.is_timed { 5 } else { 2 }]),
            non_preemptive: self.one_in(6),
            shares_clock: !self.one_in(3),
        }
    }

    fn bus(&mut self) -> Bus {
        Bus { faulty: self.one_in(4), latency: self.delay() }
    }

    fn delay(&mut self) -> Option<Time> {
        let longest = if self.one_in(4) { self.periods[0] + 2 } else { 2 };
        self.time(2, 0..=longest)
    }

    /// In the timed flavour, one time in `odds`.
    fn time(&mut self, odds: u8, range: std::ops::RangeInclusive<Time>) -> Option<Time> {
        (self.is_timed && self.one_in(odds)).then(|| self.rng.i32(range))
    }

    fn task(&mut self, model: &Model) -> Task {
        self.pick(&model.tasks().collect::<Vec<_>>())
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn one_in(&mut self, odds: u8) -> bool {
        self.rng.u8(..odds) == 0
    }
}
