//! The simulator gives the validator only possible executions. These are written by hand, each
//! impossible one beside a possible one that is close to it.
//!
//! | word | step |
//! | --- | --- |
//! | `@5`, `@5/1` | The instant 5, on the first clock or the second. |
//! | `#5` | The frame boundary 5. |
//! | `!a`, `?a`, `+a`, `-a`, `^a` | Thread `a` is dispatched, takes a lock, starts, ends, is overdue. |
//! | `<` | A message arrives. |
//! | `5:a,b/1` | Until 5, `a` runs on the first core and `b` on the second. |
//! | `~` | The next step claims a later time than its clock has. |

use super::*;
use crate::analysis::certify::tests::design;
use crate::analysis::execution::{Paces, Unrolling, unroll};
use crate::design::{Design, ThreadId};

const MODEL: &str = "
package Model public
  with ARINC653, Chaotic;
  data Lock properties Concurrency_Control_Protocol => Semaphore; end Lock;
  thread T
    features i: in event port; j: in event port; o: out event port; d: requires data access Lock;
    properties Dispatch_Protocol => Periodic; Period => 10 ps; Compute_Execution_Time => 0 ps .. 4 ps;
  end T;
  processor Cpu end Cpu;
  abstract Top end Top;
  abstract implementation Top.plain
    subcomponents a: thread T; b: thread T; one: processor Cpu; two: processor Cpu;
    properties Actual_Processor_Binding => (reference (one));
  end Top.plain;
  abstract implementation Top.i extends Top.plain SECTIONS end Top.i;
end Model;";

const APART: &str = "Actual_Processor_Binding => (reference (two)) applies to b;";
const ONE_CLOCK: &str = "Reference_Time => reference (one) applies to one, two;";
const LOCKED: &str = "subcomponents lock: data Lock;
    connections c: data access lock -> a.d; d: data access lock -> b.d;";
const CAUSES: &str = "an event comes twice, or before one of its causes";

#[test]
fn events_come_once_and_after_their_causes() {
    let scripts = [
        ("@0 +a +b -a -b", ""),
        ("+a", CAUSES),
        ("@0 -a", CAUSES),
        ("@0 +a +a", CAUSES),
        ("@0 +a 1:a -a", "time does not advance"),
    ];
    replay(Regime::Untimed, "", &scripts);
}

#[test]
fn time_passes_from_instant_to_instant_with_the_core_at_work() {
    let scripts = [
        ("@0 +a 2:a 4:a -a +b 8:b -b 10: @10", ""),
        ("@0 ~ +a", "time is not accounted for"),
        ("@0 +a 2:a 2:a -a", "time does not advance"),
        ("@0 +a -a +b -b 11: @10", "an instant is skipped"),
        ("@0 +a -a +b -b 9: @10", "an instant comes at another time"),
        ("@0 +a +b 1:a,b -a", "a core or a leg is shared"),
        ("@0 1: +a", "a core idles"),
        ("@0 +a -a 1: +b", "a core idles"),
        ("@0 1:a +a", "a leg runs outside its jobs"),
        ("@0 +a -a 1:a +b", "a leg runs outside its jobs"),
        ("@0 +a 5:a -a", "a job takes longer than it may"),
        ("@0 +a 3:a 5:a -a", "a job takes longer than it may"),
    ];
    replay(Regime::Late, "", &scripts);
}

#[test]
fn a_thread_runs_on_one_of_its_own_cores() {
    let scripts = [
        ("@0 +a +b 1:a,b/1 -a", ""),
        ("@0 +a +b 1:a -a", "a core idles"),
        ("@0 +a +b -b 1:a/1 -a", "a leg runs where it may not"),
    ];
    replay(Regime::Late, &format!("properties {APART} {ONE_CLOCK}"), &scripts);
    let roaming = "Actual_Processor_Binding => (reference (one), reference (two)) applies to a;";
    let scripts =
        [("@0 +b -b +a 1:a/1 -a", ""), ("@0 +b -b +a 1:a,a/1 -a", "a core or a leg is shared")];
    replay(Regime::Late, &format!("properties {roaming} {ONE_CLOCK}"), &scripts);
    let scripts = [
        ("@0 @0/1 +a -a +b 1:b/1 -b", ""),
        ("@0 @0/1 +a -a +b 10:b/1 @10", "a leg runs outside its jobs"),
    ];
    replay(Regime::Adrift, &format!("properties {APART}"), &scripts);
}

#[test]
fn the_more_urgent_goes_first() {
    let ranked = "properties Priority => 2 applies to a; Priority => 1 applies to b;";
    let scripts = [
        ("@0 +b 2:b @2 +a 3:a -a 4:b -b", ""),
        ("@0 +b 2:b @2 -b", "a step is taken while it is outranked"),
        ("@0 +b 2:b @2 3:b +a", "a leg runs while it is outranked"),
    ];
    replay(Regime::Late, &format!("{ranked} Dispatch_Offset => 2 ps applies to a;"), &scripts);
    let scripts =
        [("@0 +a 4:a -a @4", ""), ("@0 +a 4:a @4", "a job that needs no more time goes on")];
    replay(Regime::Late, &format!("{ranked} Deadline => 4 ps applies to a;"), &scripts);
    replay(Regime::Late, "properties Priority => 2 applies to a;", &[("@0 +b 1:b -b", "")]);
}

#[test]
fn a_lock_holds_others_off_and_no_longer_than_it_is_held() {
    let scripts = [
        ("@0 ?a +a 1:a -a ?b +b -b", ""),
        ("@0 ?a ?b", "a full lock is taken"),
        ("@0 ?a +a -a 1: ?b", "a core idles"),
        ("@0 ?a +a 1:a,b/1 -a", "a leg runs outside its jobs"),
        ("@0 1:a,b/1 ?a", ""),
    ];
    let apart = format!("{LOCKED} properties {APART} {ONE_CLOCK}");
    replay(Regime::Adrift, &apart, &scripts);
    let scripts = [("@0 ?a ?b +a +b 1:a,b/1 -a", ""), ("@0 ?a +a 1:a ?b", "a core idles")];
    replay(Regime::Adrift, &format!("{apart} Chaotic::Capacity => 2 applies to lock;"), &scripts);
    let inverted = format!(
        "{LOCKED} properties Priority => 2 applies to a; Priority => 1 applies to b;
         Dispatch_Offset => 2 ps applies to a;"
    );
    let scripts = [
        ("@0 ?b +b 2:b @2 3:b -b ?a +a -a", ""),
        ("@0 ?b +b 2:b @2 -b 3: ?a", "a core idles"),
        ("@0 ?b +b -b 2: @2 3: ?a", "a core idles"),
    ];
    replay(Regime::Late, &inverted, &scripts);
}

#[test]
fn a_partition_runs_only_in_its_windows() {
    let partitioned = "subcomponents p: virtual processor; q: virtual processor; properties
        Actual_Processor_Binding => (reference (p)) applies to a;
        Actual_Processor_Binding => (reference (q)) applies to b;
        ARINC653::Module_Schedule => ([Partition => reference (p); Duration => 5 ps;],
          [Partition => reference (q); Duration => 5 ps;]) applies to one;";
    let scripts = [
        ("@0 +a -a 5: @5 +b 6:b -b", ""),
        ("@0 +b", "a step is taken outside its window"),
        ("@0 +a -a 5:b @5", "a leg runs where it may not"),
        ("@0 +a -a 5: +b", "a step is taken outside its window"),
        ("@0 +a -a 5: @5 6: +b", "a core idles"),
    ];
    replay(Regime::Adrift, partitioned, &scripts);
}

#[test]
fn a_message_arrives_within_its_delay() {
    let late = "an event comes later than its delay or deadline allows";
    let sent = |delay: u32| {
        format!(
            "connections c: port a.o -> b.i {{Latency => 0 ps .. {delay} ps; Chaotic::InOrder => true;}};
             properties {APART}"
        )
    };
    let scripts = [
        ("@0 +a 1:a -a 3: < +b", ""),
        ("@0 +a 1:a -a 4: <", late),
        ("@0 +a 3:a -a 5: < @5", ""),
        ("@0 +a 3:a -a 5: @5", late),
    ];
    let one_clock = format!("{} {ONE_CLOCK} Deadline => 5 ps applies to a;", sent(2));
    replay(Regime::Late, &one_clock, &scripts);
    let frames = "#0 @0 +a -a @0/1 +b -b #10 10: @10 +a -a 10: @10/1 +b -b";
    let (punctual, tardy) = (format!("{frames} < #20"), format!("{frames} #20"));
    let scripts = [(&*punctual, ""), (&*tardy, "a message misses its frame")];
    replay(Regime::Punctual, &sent(12).replace("true", "false"), &scripts);
}

#[test]
fn each_trigger_dispatches_at_once() {
    let triggered = |connections: &str| {
        format!(
            "subcomponents e: thread T {{Dispatch_Protocol => Aperiodic; Deadline => 2 ps;}};
             connections c: port a.o -> e.i; {connections}"
        )
    };
    let scripts = [
        ("@0 +b -b !e +e -e +a -a !e +e", ""),
        ("@0 !e", CAUSES),
        ("@0 +a -a !e !e", CAUSES),
        ("@0 +a -a +b", "a dispatch is put off"),
        ("@0 +a +b -a 1:b !e", "a dispatch is put off"),
    ];
    replay(Regime::Late, &triggered("d: port b.o -> e.j;"), &scripts);
    let scripts = [
        ("@0 +a 3:a -a +e 6:e ^e", ""),
        ("@0 +a 3:a -a +e 5:e ^e", "a deadline passes too soon"),
        ("@0 +a 3:a -a +e 4:e ^e", "a deadline passes too soon"),
    ];
    replay(Regime::Late, &triggered(""), &scripts);
}

/// Checks that each script breaks the rule beside it, or none if that is empty.
fn replay(regime: Regime, sections: &str, scripts: &[(&str, Violation)]) {
    let design = design(&MODEL.replace("SECTIONS", sections), "Top.i");
    let horizon = if regime == Regime::Punctual { 30 } else { 10 };
    let how = Unrolling::new(regime, horizon);
    let graph = unroll(&design, &Paces::of_design(&design), how).graph;
    for &(script, expected) in scripts {
        let trace = trace(&design, &graph, script);
        let broken = validate(&graph, &trace, &trace.steps).err();
        assert_eq!(broken.unwrap_or_default(), expected, "{script}");
    }
}

fn trace(design: &Design, graph: &JobGraph, script: &str) -> Trace {
    let name = |thread: ThreadId| &*design.threads[thread].element.path;
    let of_job = |job: JobId| name(graph.legs[graph.jobs[job].leg].thread);
    let word_of = |event: &Event| match (event.kind, event.clock.map_or(0, ClockId::index)) {
        (EventKind::Instant(time), 0) => format!("@{time}"),
        (EventKind::Instant(time), clock) => format!("@{time}/{clock}"),
        (EventKind::Boundary(time), _) => format!("#{time}"),
        (EventKind::Dispatch(body), _) => format!("!{}", name(design.bodies[body].thread)),
        (EventKind::Take { job, .. }, _) => format!("?{}", of_job(job)),
        (EventKind::Start(job), _) => format!("+{}", of_job(job)),
        (EventKind::End(job), _) => format!("-{}", of_job(job)),
        (EventKind::Overdue(run), _) => format!("^{}", of_job(graph.runs[run].jobs.start)),
        (EventKind::Arrive(_), _) => "<".to_owned(),
        (other, _) => format!("{other:?}"),
    };
    let (mut trace, mut now) = (Trace::default(), FxHashMap::default());
    let (mut spent, mut lead) = (0, 0);
    for word in script.split(' ') {
        if word == "~" {
            lead = 1;
        } else if let Some((until, running)) = word.split_once(':') {
            let first = trace.running.len() as u32;
            for runner in running.split_terminator(',') {
                let (thread, core) = runner.split_once('/').unwrap_or((runner, "0"));
                let leg = graph.legs.position(|leg| name(leg.thread) == thread).unwrap();
                trace.running.push((CoreId::new(core.parse().unwrap()), leg));
            }
            let running = first..trace.running.len() as u32;
            trace.spells.push(Spell {
                clock: ClockId::new(0),
                until: until.parse().unwrap(),
                running,
            });
        } else {
            let named = graph.events.indices().filter(|&it| word_of(&graph.events[it]) == word);
            let event = named.min_by_key(|&it| trace.steps.iter().any(|step| step.event == it));
            let event = event.unwrap_or_else(|| panic!("no `{word}` in {:?}", graph.events));
            let spells = spent..trace.spells.len() as u32;
            for spell in &mut trace.spells[spent as usize..] {
                spell.clock = graph.events[event].clock.unwrap_or(spell.clock);
            }
            let time = now.entry(graph.events[event].clock).or_insert(0);
            *time = trace.spells[spent as usize..].last().map_or(*time, |spell| spell.until);
            spent = spells.end;
            trace.steps.push(Step { event, time: *time + lead, spells });
        }
    }
    trace
}
