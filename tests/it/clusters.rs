//! Unrolling each cluster alone gives the findings of the whole hyper-period. The periods here share
//! too few factors for the reference that tries every execution.

use std::collections::BTreeSet;

use aadl_equiv::analysis::Options;
use aadl_equiv::project::{Project, Roots};
use aadl_equiv::source::SourceFile;
use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;

use crate::reference::seeds;

const THREADS: usize = 4;

#[derive(Clone)]
struct Deployment {
    processors: [usize; THREADS],
    priorities: [Option<u8>; THREADS],
    /// A property of each link, if any.
    manners: Vec<&'static str>,
    sends_early: bool,
}

#[test]
fn clusters_show_what_the_whole_hyper_period_shows() {
    let both = |seed| {
        let text = model(seed);
        let [split, whole] = ["Top.old", "Top.whole"].map(|base| findings(&text, base));
        let (split, whole) = split.zip(whole)?;
        assert_eq!(split, whole, "seed {seed}\n{text}");
        Some(split.is_empty())
    };
    let seeds = seeds(80).collect_vec();
    let verdicts =
        seeds.par_iter().map(|&seed| both(seed)).collect::<Vec<_>>().into_iter().counts();
    for is_equivalent in [false, true] {
        assert!(verdicts[&Some(is_equivalent)] > seeds.len() / 5, "{verdicts:?}");
    }
}

/// With how many periods older a value is, which the message says. Absent if any is undecided.
fn findings(text: &str, base: &str) -> Option<BTreeSet<String>> {
    let project = Project::new(vec![SourceFile::new("test.aadl", text.to_owned())]);
    let mut checked = project.check(&Roots::pair(base, "Top.new"), &Options::default());
    let comparison =
        checked.comparisons.pop().unwrap_or_else(|| panic!("{:#?}", checked.diagnostics));
    let spelled = comparison.findings.iter().map(|it| {
        let age = it.message.split_once(" older").map_or("", |it| it.0);
        format!("{} {:?} {age}", it.kind.name(), it.tasks)
    });
    comparison.undecided.is_empty().then(|| spelled.collect())
}

/// `Top.whole` has a further thread, alone and without a partner, and so no clusters.
fn model(seed: u64) -> String {
    let random = &mut Rng::with_seed(seed);
    let periods = [[4, 6, 10, 15], [2, 3, 6, 9], [4, 5, 10, 20]][random.usize(..3)];
    let has_times = random.bool();
    let pairs = (0..THREADS).cartesian_product(0..THREADS);
    let links = pairs.filter(|(from, to)| from != to && random.u8(..4) == 0).collect_vec();
    let mut text = "package P public with Chaotic; processor Cpu end Cpu; bus Net end Net;
        subprogram Send features o: out event data port; end Send; abstract Top end Top;
        thread Spare properties Chaotic::Optional => true; end Spare;\n"
        .to_owned();
    for thread in 0..THREADS {
        let inputs = (0..THREADS).map(|from| format!("i{from}: in data port;")).join(" ");
        let time =
            if has_times && random.bool() { "Compute_Execution_Time => 0 ms .. 1 ms;" } else { "" };
        text += &format!(
            "thread T{thread} features o: out event data port; {inputs} properties {time}
               Dispatch_Protocol => Periodic; Period => {} ms; end T{thread};
             thread implementation T{thread}.late calls m: {{s: subprogram Send;}}; end T{thread}.late;
             thread implementation T{thread}.early extends T{thread}.late
               connections c: port s.o -> o; end T{thread}.early;\n",
            periods[random.usize(..4)]
        );
    }
    let old = Deployment {
        processors: [(); THREADS].map(|()| random.usize(..2)),
        priorities: [(); THREADS].map(|()| priority(random)),
        manners: links.iter().map(|&link| manner(random, link)).collect(),
        sends_early: random.u8(..8) == 0,
    };
    let mut new = Deployment { sends_early: old.sends_early && random.bool(), ..old.clone() };
    for _ in 0..random.usize(1..3) {
        let (thread, link) = (random.usize(..THREADS), random.usize(..links.len().max(1)));
        match random.u8(..3) {
            0 => new.processors[thread] = random.usize(..3),
            1 if !links.is_empty() => new.manners[link] = manner(random, links[link]),
            _ => new.priorities[thread] = priority(random),
        }
    }
    let (one, other) = (random.usize(..THREADS), random.usize(..THREADS));
    let waiver = match random.u8(..3) {
        0 => format!("Chaotic::ReorderTolerant => true applies to t{one};"),
        1 => format!("Chaotic::OrderIrrelevant => (reference (t{other})) applies to t{one};"),
        _ => String::new(),
    };
    format!(
        "{text} abstract implementation Top.old {} end Top.old;
         abstract implementation Top.new {} {waiver} end Top.new;
         abstract implementation Top.whole extends Top.old subcomponents apart: processor Cpu;
           spare: thread Spare {{Dispatch_Protocol => Periodic; Period => {} ms;}}; properties
           Actual_Processor_Binding => (reference (apart)) applies to spare; end Top.whole; end P;",
        old.text(&links),
        new.text(&links),
        periods[0]
    )
}

fn priority(random: &mut Rng) -> Option<u8> {
    Some(random.u8(..4)).filter(|&it| it > 0)
}

/// Only links to a later thread block, so that none closes a circle.
fn manner(random: &mut Rng, (from, to): (usize, usize)) -> &'static str {
    match random.u8(..6) {
        0 | 1 if from < to => "Chaotic::InOrder => true",
        2 => "Timing => Delayed",
        3 => "Latency => 0 ms .. 7 ms",
        _ => "",
    }
}

impl Deployment {
    fn text(&self, links: &[(usize, usize)]) -> String {
        let kind = if self.sends_early { "early" } else { "late" };
        let threads = (0..THREADS).map(|it| format!("t{it}: thread T{it}.{kind};")).join(" ");
        let mut text = format!("subcomponents cpu: processor Cpu[3]; net: bus Net; {threads}\n");
        text += if links.is_empty() { "" } else { "connections\n" };
        for (&(from, to), manner) in links.iter().zip(&self.manners) {
            let properties =
                if manner.is_empty() { String::new() } else { format!("{{{manner};}}") };
            text += &format!("c{from}{to}: port t{from}.o -> t{to}.i{from} {properties};\n");
        }
        text += "properties Chaotic::Lossless => true; Actual_Connection_Binding => (reference (net));\n";
        for thread in 0..THREADS {
            let processor = self.processors[thread] + 1;
            text += &format!(
                "Actual_Processor_Binding => (reference (cpu[{processor}])) applies to t{thread};\n"
            );
            text.extend(
                self.priorities[thread]
                    .map(|it| format!("Priority => {it} applies to t{thread};\n")),
            );
        }
        text
    }
}
