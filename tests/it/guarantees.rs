//! `guarantees`, and its questions.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::cli::{Run, list, run, text};

/// The three tasks of Chaki, Gurfinkel, Kong and Strichman, with C/P = 1/4, 2/8 and 5/16.
const THREE_RATES: &str = "\
package Rates
public
  thread Fast properties Period => 4 ms; Compute_Execution_Time => 0 ms .. 1 ms; Priority => 3; end Fast;
  thread Medium properties Period => 8 ms; Compute_Execution_Time => 0 ms .. 2 ms; Priority => 2; end Medium;
  thread Slow properties Period => 16 ms; Compute_Execution_Time => 0 ms .. 5 ms; Priority => 1; end Slow;
  process Top end Top;
  process implementation Top.impl
  subcomponents fast: thread Fast; medium: thread Medium; slow: thread Slow;
  end Top.impl;
  process implementation Top.overloaded extends Top.impl
  properties Compute_Execution_Time => 0 ms .. 9 ms applies to slow;
  end Top.overloaded;
end Rates;
";

const PLANT: &str = "\
package Plant
public
  with Chaotic;
  thread Sensor features level: out data port; properties Period => 10 ms; end Sensor;
  thread Law features level: in data port; order: out event data port; properties Period => 10 ms; end Law;
  thread Valve features order: in event data port; properties Dispatch_Protocol => Aperiodic; end Valve;
  thread Logger features level: in data port; properties Period => 10 ms; end Logger;
  process App end App;
  process implementation App.impl
  subcomponents
    sense: thread Sensor;
    law: thread Law;
    act: thread Valve;
    log: thread Logger;
  connections
    feed: port sense.level -> law.level;
    command: port law.order -> act.order;
    record: port sense.level -> log.level;
  end App.impl;
  processor Cpu end Cpu;
  bus Can end Can;
  system Top end Top;
  system implementation Top.loose
  subcomponents app: process App.impl; main: processor Cpu; edge: processor Cpu; can: bus Can;
  properties
    Actual_Processor_Binding => (reference (main)) applies to app;
    Actual_Processor_Binding => (reference (edge)) applies to app.act;
    Actual_Connection_Binding => (reference (can)) applies to app.command;
  end Top.loose;
  system implementation Top.waiting extends Top.loose
  properties
    Timing => Immediate applies to app.feed;
    Timing => Delayed applies to app.record;
    Chaotic::Lossless => true applies to main;
  end Top.waiting;
  system implementation Top.safe extends Top.waiting
  properties
    Chaotic::Lossless => true applies to can;
    Chaotic::Lossless => true applies to edge;
  end Top.safe;
  system implementation Top.timed extends Top.loose
  properties
    Compute_Execution_Time => 0 ms .. 2 ms applies to app.sense;
    Compute_Execution_Time => 0 ms .. 1 ms applies to app.log;
    Compute_Execution_Time => 0 ms .. 3 ms applies to app.law;
    Dispatch_Offset => 5 ms applies to app.law;
  end Top.timed;
  process implementation App.modal
  subcomponents sense: thread Sensor; log: thread Logger in modes (verbose);
  modes quiet: initial mode; verbose: mode;
  end App.modal;
end Plant;
";

fn guarantees(model: &str, arguments: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("model.aadl"), model).unwrap();
    run(folder.path(), &format!("guarantees model.aadl {arguments}"))
}

fn design(model: &str, root: &str) -> Value {
    guarantees(model, &format!("--root {root} --format json")).json()["designs"][0].take()
}

#[test]
fn three_rates_get_the_published_response_times_and_job_order() {
    const MS: u64 = 1_000_000_000;
    let design = design(THREE_RATES, "Top.impl");
    let times = list(&design["responses"]).iter().map(|it| (&it["bound_ps"], &it["reached_ps"]));
    assert!(
        times.zip([1, 3, 12]).filter(|(it, ms)| it.0 == ms * MS && it.1 == ms * MS).count() == 3
    );

    let mut found = BTreeSet::new();
    for order in list(&design["orders"]) {
        for jobs in list(&order["jobs"]) {
            let job = |end: &str, at: usize| (text(&order[end]), jobs[at].as_u64().unwrap() - 1);
            found.insert((job("first", 0), job("second", 1)));
        }
    }
    // Each job with its priority, arrival and departure.
    let tasks = [("fast", 3, 4, 1), ("medium", 2, 8, 3), ("slow", 1, 16, 12)];
    let jobs = tasks.iter().flat_map(|&(name, priority, period, response)| {
        (0..16 / period).map(move |k| ((name, k), priority, k * period, k * period + response))
    });
    let mut published = BTreeSet::new();
    for (between, ..) in jobs.clone() {
        for (a, b) in itertools::iproduct!(jobs.clone(), jobs.clone()) {
            if found.contains(&(a.0, between)) && found.contains(&(between, b.0)) {
                found.insert((a.0, b.0));
            }
            if (a.1 <= b.1 && a.3 <= b.2) || (a.1 > b.1 && a.2 <= b.2) {
                published.insert((a.0, b.0));
            }
        }
    }
    assert_eq!(found, published);
}

#[test]
fn an_overloaded_thread_gets_no_bound() {
    let design = design(THREE_RATES, "Top.overloaded");
    let [fast, _, slow] = list(&design["responses"]) else { panic!("three threads") };
    assert!(fast["exact"] == true && fast["late"] == false);
    assert!(slow["bound_ps"].is_null() && slow["exact"] == false && slow["late"] == true);
}

#[test]
fn the_overview_reads_well() {
    insta::assert_snapshot!(guarantees(PLANT, "--root Top.waiting").out);
    insta::assert_snapshot!(guarantees(THREE_RATES, "--root Top.impl").out);
    insta::assert_snapshot!(guarantees(PLANT, "--root Top.waiting --format dot").out);
}

#[test]
fn each_mode_has_its_own_tasks() {
    let tasks = |arguments: &str| {
        let all = guarantees(PLANT, &format!("--root App.modal --format json {arguments}")).json();
        list(&all["designs"]).iter().map(|it| list(&it["tasks"]).len()).collect::<Vec<_>>()
    };
    assert_eq!((tasks(""), tasks("--mode VERBOSE")), (vec![1, 2], vec![2]));
    assert_eq!(guarantees(PLANT, "--root App.modal --mode loud").status, 2);
}

#[test]
fn answers_name_only_what_is_needed() {
    let questions = [
        (PLANT, "Top.waiting --why sense,act"),
        (PLANT, "Top.waiting --why sense,log"),
        (PLANT, "Top.waiting --why act"),
        (PLANT, "Top.safe --why act"),
        (PLANT, "Top.loose --why sense,law"),
        (PLANT, "Top.timed --why sense,law"),
        (THREE_RATES, "Top.impl --why medium,slow"),
        (THREE_RATES, "Top.impl --why slow,fast#4"),
    ];
    let answers = questions.map(|(model, question)| {
        format!("$ {question}\n{}", guarantees(model, &format!("--root {question}")).out)
    });
    insta::assert_snapshot!(answers.join("\n"));
}

#[test]
fn a_question_about_no_task_is_refused() {
    let run = guarantees(PLANT, "--root Top.loose --why sens,act");
    assert!(run.status == 2 && run.err.contains("There are `app.sense`"), "{}", run.err);
    assert_eq!(guarantees(PLANT, "--root Top.loose --why sense#0").status, 2);
    assert_eq!(guarantees(PLANT, "--root Top.loose --why sense#9,act").status, 3);
}

#[test]
fn a_design_that_misses_a_deadline_only_with_times_as_zero_has_guarantees() {
    let model = "package Slow public
  thread Sender features o: out event port; properties Period => 8 ms; end Sender;
  thread Receiver features i: in event port; properties Dispatch_Protocol => Aperiodic; Deadline => 1 ms; end Receiver;
  virtual processor Part end Part;
  processor Cpu end Cpu;
  processor implementation Cpu.impl subcomponents a: virtual processor Part; b: virtual processor Part;
  properties ARINC653::Module_Schedule => (
    [Partition => reference (a); Duration => 4 ms;], [Partition => reference (b); Duration => 4 ms;]);
  end Cpu.impl;
  abstract Top end Top;
  abstract implementation Top.impl subcomponents send: thread Sender; take: thread Receiver; cpu: processor Cpu.impl;
  connections c: port send.o -> take.i;
  properties
    Actual_Processor_Binding => (reference (cpu.a)) applies to send;
    Actual_Processor_Binding => (reference (cpu.b)) applies to take;
  end Top.impl;
end Slow;";
    for question in ["", "--why send,take"] {
        let run = guarantees(model, &format!("--root Top.impl {question}"));
        assert_eq!(run.status, 0, "{}", run.err);
    }
}
