//! Pairs of designs of any size, in many shapes.

use std::fmt::Write;

use clap::ValueEnum;

const PROCESSORS: usize = 8;
const LAYER: usize = 10;
const MODES: usize = 8;
const EXECUTION_TIME: &str = "    Compute_Execution_Time => 0 ns .. 500 ns;\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Shape {
    /// One thread with all the calls, against a thread for each.
    Chain,
    /// Layers of ten threads, each of which waits for three of the layer before.
    Layered,
    /// One thread feeds all the others, which all feed the last.
    Fan,
    /// A chain that is one array of threads.
    Array,
    /// A chain whose threads lie twenty thread groups deep.
    Deep,
    /// A chain with a file for each thread.
    Files,
    /// A chain in eight modes.
    Modes,
    /// Chains of ten periodic threads with priorities, at three rates.
    Rates,
    /// Groups in which either of two threads triggers a third.
    Triggers,
    /// The same chains as `rates`, with execution times, on eight processors in both designs.
    Clocks,
    /// Layers of ten threads, each of which any of three in the layer before triggers.
    Mesh,
    /// A chain under `DataFlowOrderOnly`.
    DataFlow,
    /// A chain of ten, beside components with two modes each: as many combinations as `--tasks`.
    Switches,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Damage {
    None,
    One,
    All,
}

#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub shape: Shape,
    pub tasks: usize,
    pub damage: Damage,
    pub lossless: bool,
}

impl Pair {
    /// The texts of the files. The roots are `Base::Top.impl` and `Variant::Top.impl`.
    pub fn files(&self) -> Vec<String> {
        if self.shape == Shape::Switches {
            return self.with_switches();
        }
        let mut files = self.threads();
        let base = match self.shape {
            Shape::Chain | Shape::Deep | Shape::Files | Shape::Modes | Shape::DataFlow => {
                self.single_thread()
            }
            _ => self.deployment("Base", Damage::None),
        };
        files.extend([base, self.deployment("Variant", self.damage)]);
        files
    }

    fn with_switches(&self) -> Vec<String> {
        let mut files = Self { shape: Shape::Chain, tasks: LAYER, ..*self }.files();
        let count = self.tasks.ilog2();
        let each = |text: fn(u32) -> String| (0..count).map(text).collect::<String>();
        let kinds = each(|index| {
            format!(
                "  process Switch{index}\n  end Switch{index};\n  process implementation Switch{index}.impl\n  \
                 subcomponents\n    extra: thread Spare in modes (on{index});\n  \
                 modes\n    off{index}: initial mode;\n    on{index}: mode;\n  end Switch{index}.impl;\n"
            )
        });
        let spare = "  thread Spare\n  properties\n    Chaotic::Optional => true;\n  end Spare;\n";
        let switches = each(|index| format!("    switch{index}: process Switch{index}.impl;\n"));
        let variant = files.pop().unwrap_or_default();
        let variant = variant.replace("  system Top\n", &format!("{spare}{kinds}  system Top\n"));
        files.push(variant.replace("    net: bus", &format!("{switches}    net: bus")));
        files
    }

    fn has_rates(&self) -> bool {
        matches!(self.shape, Shape::Rates | Shape::Clocks)
    }

    fn links(&self) -> Vec<(usize, usize)> {
        let n = self.tasks;
        let from = |to: usize| match self.shape {
            Shape::Layered | Shape::Mesh if to >= LAYER => {
                (0..3).map(|k| (to / LAYER - 1) * LAYER + (to + k) % LAYER).collect()
            }
            Shape::Fan if to == n - 1 => (1..to).collect(),
            Shape::Fan => vec![0],
            Shape::Triggers if to % 3 == 2 => vec![to - 2, to - 1],
            Shape::Rates | Shape::Clocks if to.is_multiple_of(LAYER) => Vec::new(),
            Shape::Layered | Shape::Mesh | Shape::Triggers => Vec::new(),
            _ => vec![to - 1],
        };
        (1..n).flat_map(|to| from(to).into_iter().map(move |from| (from, to))).collect()
    }

    fn package_of(&self, thread: usize) -> String {
        if self.shape == Shape::Files { format!("Part{thread}") } else { "Parts".to_owned() }
    }

    fn threads(&self) -> Vec<String> {
        let is_triggered =
            |index| if self.shape == Shape::Mesh { index >= LAYER } else { index % 3 == 2 };
        let thread = |index: usize| {
            let port = if self.has_rates() { "data port" } else { "event data port" };
            let properties = match self.shape {
                Shape::Rates | Shape::Clocks => format!(
                    "  properties\n    Dispatch_Protocol => Periodic;\n    Period => {} ms;\n    Priority => {};\n{}",
                    10 << (index / LAYER % 3),
                    3 - index / LAYER % 3,
                    if self.shape == Shape::Clocks { EXECUTION_TIME } else { "" }
                ),
                Shape::Triggers | Shape::Mesh if is_triggered(index) => {
                    "  properties\n    Dispatch_Protocol => Aperiodic;\n".to_owned()
                }
                _ => String::new(),
            };
            format!(
                "  subprogram Step{index}\n  end Step{index};\n\n  thread Worker{index}\n  features\n    \
                 input: in {port};\n    output: out {port};\n{properties}  end Worker{index};\n\n  \
                 thread implementation Worker{index}.impl\n  calls\n    main: {{ step{index}: subprogram Step{index}; }};\n  \
                 end Worker{index}.impl;\n\n"
            )
        };
        let package =
            |name: &str, body: String| format!("package {name}\npublic\n{body}end {name};\n");
        match self.shape {
            Shape::Files => (0..self.tasks)
                .map(|index| package(&self.package_of(index), thread(index)))
                .collect(),
            Shape::Array => vec![package("Parts", thread(0))],
            _ => vec![package("Parts", (0..self.tasks).map(thread).collect())],
        }
    }

    fn heading(&self, name: &str) -> String {
        let count = if self.shape == Shape::Files { self.tasks } else { 1 };
        let imports: String =
            (0..count).map(|index| format!("  with {};\n", self.package_of(index))).collect();
        format!("package {name}\npublic\n  with Chaotic;\n{imports}")
    }

    fn single_thread(&self) -> String {
        let call = |index| {
            format!("    step{index}: subprogram {}::Step{index};\n", self.package_of(index))
        };
        let calls: String = (0..self.tasks).map(call).collect();
        format!(
            "{}  thread Main\n  end Main;\n  thread implementation Main.impl\n  calls main: {{\n{calls}  }};\n  end Main.impl;\n  \
             process App\n  end App;\n  process implementation App.impl\n  subcomponents\n    main: thread Main.impl;\n  end App.impl;\n  \
             system Top\n  end Top;\n  system implementation Top.impl\n  subcomponents\n    app: process App.impl;\n  \
             properties\n    Chaotic::Lossless => {};\n  end Top.impl;\nend Base;\n",
            self.heading("Base"),
            self.lossless
        )
    }

    /// The subcomponents and connections that hold the threads.
    fn network(&self, damage: Damage) -> String {
        if self.shape == Shape::Array {
            let mark = if damage == Damage::All { "" } else { "Chaotic::InOrder => true; " };
            let back =
                if damage == Damage::One { "    extra: thread Parts::Worker0.impl;\n" } else { "" };
            return format!(
                "  subcomponents\n    worker: thread Parts::Worker0.impl[{}];\n{back}  connections\n    \
                 link: port worker.output -> worker.input {{{mark}Connection_Pattern => ((Next));}};\n",
                self.tasks
            );
        }
        let mut text = "  subcomponents\n".to_owned();
        for index in 0..self.tasks {
            let _ = writeln!(
                text,
                "    worker{index}: thread {}::Worker{index}.impl;",
                self.package_of(index)
            );
        }
        text.push_str("  connections\n");
        let links = self.links();
        for (index, (from, to)) in links.iter().enumerate() {
            let broken =
                damage == Damage::All || (damage == Damage::One && index == links.len() / 2);
            let mark = match self.shape {
                Shape::Triggers | Shape::Mesh if broken => " {Chaotic::InOrder => true;}",
                Shape::Triggers | Shape::Mesh => "",
                _ if broken => "",
                _ => " {Chaotic::InOrder => true;}",
            };
            let link = format!("port worker{from}.output -> worker{to}.input{mark}");
            if self.shape == Shape::Modes && index == 0 {
                text.extend(
                    (0..MODES).map(|mode| format!("    first{mode}: {link} in modes (m{mode});\n")),
                );
            } else {
                let _ = writeln!(text, "    link{index}: {link};");
            }
        }
        if self.shape == Shape::Modes {
            text.push_str("  modes\n    m0: initial mode;\n");
            text.extend((1..MODES).map(|mode| format!("    m{mode}: mode;\n")));
        }
        text
    }

    fn deployment(&self, name: &str, damage: Damage) -> String {
        let (mut text, depth) =
            (self.heading(name), if self.shape == Shape::Deep { 20 } else { 0 });
        let mut inside = self.network(damage);
        for level in 0..depth {
            let _ = write!(
                text,
                "  thread group Level{level}\n  end Level{level};\n  thread group implementation Level{level}.impl\n{inside}  end Level{level}.impl;\n"
            );
            inside = format!("  subcomponents\n    inner: thread group Level{level}.impl;\n");
        }
        let _ = write!(
            text,
            "  process App\n  end App;\n  process implementation App.impl\n{inside}  end App.impl;\n"
        );
        text.push_str("  processor Computer\n  end Computer;\n  bus Network\n  end Network;\n  system Top\n  end Top;\n");
        text.push_str("  system implementation Top.impl\n  subcomponents\n    app: process App.impl;\n    net: bus Network;\n");
        let processors = if name == "Base" && self.shape != Shape::Clocks { 1 } else { PROCESSORS };
        text.extend((0..processors).map(|index| format!("    cpu{index}: processor Computer;\n")));
        let _ = writeln!(text, "  properties\n    Chaotic::Lossless => {};", self.lossless);
        if self.shape == Shape::DataFlow {
            text.push_str("    Chaotic::DataFlowOrderOnly => true;\n");
        }
        text.push_str("    Actual_Connection_Binding => (reference (net)) applies to app;\n");
        for index in 0..self.tasks {
            // Priorities order threads only on one core, so that shape keeps them there.
            let processor =
                if self.shape == Shape::Rates { 0 } else { index * processors / self.tasks };
            let thread = if self.shape == Shape::Array {
                format!("worker[{}]", index + 1)
            } else {
                format!("worker{index}")
            };
            let _ = writeln!(
                text,
                "    Actual_Processor_Binding => (reference (cpu{processor})) applies to app.{}{thread};",
                "inner.".repeat(depth)
            );
        }
        text + &format!("  end Top.impl;\nend {name};\n")
    }
}
