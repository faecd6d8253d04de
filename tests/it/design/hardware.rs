use aadl_equiv::design::Policy;

use super::*;

/// The cores on which a thread may run.
fn cores<'a>(design: &'a Design, name: &str) -> Vec<&'a str> {
    thread(design, name)
        .cores
        .iter()
        .map(|&core| design.cores[core].element.path.as_str())
        .collect()
}

fn bind(target: &str, guests: &str) -> String {
    format!("Actual_Processor_Binding => (reference ({target})) applies to {guests};")
}

#[test]
fn an_unbound_thread_runs_on_the_only_processor_or_an_implicit_one() {
    let model = |more| {
        let threads = "subcomponents a: thread T; b: thread T; cpu: processor Cpu;";
        lower("", &format!("{threads} {more} properties {}", bind("cpu", "a")))
    };
    let (only, codes) = model("");
    assert_eq!((cores(&only, "b"), codes), (vec!["cpu"], vec![]));
    let (implicit, codes) = model("spare: processor Cpu;");
    assert_eq!((cores(&implicit, "b"), codes), (vec![""], vec!["unbound-thread"]));
}

const MULTICORE: &str = "processor implementation Cpu.i subcomponents
      c0: virtual processor Vp {Processor_Properties::Core_Id => 0;};
      c1: virtual processor Vp {Processor_Properties::Core_Id => 1;};
      twin: virtual processor Vp {Processor_Properties::Core_Id => 1;};
      p0: virtual processor Vp {Scheduling_Protocol => (EDF);}; p1: virtual processor Vp;
    end Cpu.i;";

#[test]
fn core_ids_make_cores_and_a_binding_to_the_whole_allows_all() {
    let bindings = [("cpu", "any"), ("cpu.twin", "one"), ("cpu.p0", "inner"), ("cpu.c0", "cpu.p0")];
    let root = format!(
        "subcomponents any: thread T; one: thread T; inner: thread T; cpu: processor Cpu.i; properties {}",
        bindings.map(|(target, guest)| bind(target, guest)).concat()
    );
    let design = design(MULTICORE, &root);
    assert_eq!(cores(&design, "any"), ["cpu.c0", "cpu.c1"]);
    assert_eq!((cores(&design, "one"), cores(&design, "inner")), (vec!["cpu.c1"], vec!["cpu.c0"]));
    assert_eq!((design.hardware.len(), design.cores[0].clock), (1, design.cores[1].clock));
}

#[test]
fn windows_follow_one_another_and_a_partition_has_its_own_scheduler() {
    let window =
        |name, time| format!("[Partition => reference (cpu.{name}); Duration => {time} ms;]");
    let root = format!(
        "subcomponents a: thread T; b: thread T; lost: thread T;
           cpu: processor Cpu.i {{Scheduling_Protocol => (ARINC653);}};
         properties {} {} {} ARINC653::Module_Major_Frame => 10 ms applies to cpu;
           ARINC653::Module_Schedule => ({}) applies to cpu;",
        bind("cpu.p0", "a"),
        bind("cpu.p1", "b"),
        bind("cpu.twin", "lost"),
        [window("p0", 2), window("p1", 1), window("p1", 2), window("p0", 1)].join(", "),
    );
    let (design, codes) = lower(MULTICORE, &root);
    let [a, b] = ["a", "b"].map(|it| &design.partitions[thread(&design, it).partition.unwrap()]);
    assert_eq!((&a.windows[..], a.cycle), (&[ms(0)..ms(2), ms(5)..ms(6)][..], ms(10)));
    assert_eq!((b.windows.len(), b.windows[0].clone()), (1, ms(2)..ms(5)));
    let policies = ["a", "b"].map(|it| thread(&design, it).scheduler.policy.map(|it| it.value));
    assert_eq!(policies, [Some(Policy::EarliestDeadline), None]);
    assert_eq!((thread(&design, "lost").partition, codes), (None, vec![]));
    assert!(design.assumptions.iter().any(|it| it.ends_with("runs at any time (cpu.twin).")));
}

#[test]
fn scheduling_protocols_are_known_by_all_their_spellings() {
    use Policy::*;
    for (name, policy, listed) in [
        ("RMS", Some(RateMonotonic), false),
        ("RATE_MONOTONIC_PROTOCOL", Some(RateMonotonic), false),
        ("dm", Some(DeadlineMonotonic), false),
        ("Earliest_Deadline_First_Protocol", Some(EarliestDeadline), false),
        ("POSIX_1003_HIGHEST_PRIORITY_FIRST_PROTOCOL", None, false),
        ("Round_Robin_Protocol", None, true),
        ("RMS, EDF", None, true),
    ] {
        let root = format!(
            "subcomponents a: thread T; cpu: processor Cpu {{Scheduling_Protocol => ({name});}};"
        );
        let design = design("", &root);
        assert_eq!(design.threads[0].scheduler.policy.map(|it| it.value), policy, "{name}");
        assert_eq!(
            design.not_analysed.iter().any(|it| it.contains("Scheduling")),
            listed,
            "{name}"
        );
    }
}

#[test]
fn virtual_processors_in_a_circle_are_refused() {
    let root = format!(
        "subcomponents a: thread T; v: virtual processor Vp; w: virtual processor Vp; properties {} {}",
        bind("v", "a, w"),
        bind("w", "v")
    );
    assert_eq!(lower("", &root).1, ["binding-cycle"]);
}

/// Threads `a` and `b` on two processors, with the connections `c` and `more`.
fn distributed(more: &str, properties: &str) -> Design {
    let root = format!(
        "subcomponents a: thread T; b: thread T; cpu1: processor Cpu; cpu2: processor Cpu;
           bad: bus Wire {{Latency => 1 ms .. 2 ms;}}; good: bus Wire {{Chaotic::Lossless => true;}};
           tcp: virtual bus Protocol {{Chaotic::Lossless => true; Latency => 1 ms .. 5 ms;}};
           udp: virtual bus Protocol;
         connections c: port a.o -> b.i; {more}
         properties {} {} Actual_Connection_Binding => (reference (bad)) applies to tcp, udp; {properties}",
        bind("cpu1", "a"),
        bind("cpu2", "b"),
    );
    design("", &root)
}

fn route(hops: &[&str], connection: &str) -> String {
    let hops: Vec<_> = hops.iter().map(|hop| format!("reference ({hop})")).collect();
    format!("Actual_Connection_Binding => ({}) applies to {connection};", hops.join(", "))
}

#[test]
fn a_route_decides_loss_and_delay() {
    for (hops, kept, lossy, delay) in [
        (&["cpu1", "good", "cpu2"][..], &["good"][..], false, None),
        (&["good", "bad"], &["good", "bad"], true, Some(ms(2))),
        (&["udp"], &["bad"], true, Some(ms(2))),
        (&["tcp"], &["tcp"], false, Some(ms(7))),
    ] {
        let design = distributed("", &route(hops, "c"));
        let stream = &design.streams[0];
        let names: Vec<_> =
            stream.routes[0].iter().map(|&it| design.hardware[it].element.path.as_str()).collect();
        assert_eq!(
            (&names[..], stream.lossy, stream.delay.map(|it| it.value)),
            (kept, lossy, delay)
        );
    }
    let unrouted = &distributed("", "").streams[0];
    assert!(unrouted.remote && unrouted.lossy);
}

#[test]
fn transmission_time_counts_bytes_and_the_latency_of_a_connection_beats_it() {
    let properties = format!(
        "{} Data_Size => 2 Bytes applies to a.o;
         Transmission_Time => [Fixed => 1 ms .. 1 ms; PerByte => 0 ms .. 3 ms;] applies to bad;",
        route(&["bad"], "c")
    );
    let delay =
        |more| distributed("", &format!("{properties} {more}")).streams[0].delay.unwrap().value;
    assert_eq!((delay(""), delay("Latency => 0 ms .. 4 ms applies to c;")), (ms(9), ms(4)));
}

#[test]
fn connections_between_two_ports_are_one_stream_and_lossy_only_if_all_are() {
    let design = distributed(
        "spare: port a.o -> b.i;",
        &(route(&["bad"], "c") + &route(&["good"], "spare")),
    );
    assert_eq!(
        (design.streams.len(), design.streams[0].routes.len(), design.streams[0].lossy),
        (1, 2, false)
    );
}

#[test]
fn an_inherited_route_is_ignored_within_one_processor() {
    let remote = |aim| {
        let root = format!(
            "subcomponents a: thread T; b: thread T; net: bus Wire; connections c: port a.o -> b.i;
             properties Actual_Connection_Binding => (reference (net)) {aim};"
        );
        design("", &root).streams[0].remote
    };
    assert_eq!(["", "applies to c"].map(remote), [false, true]);
}

#[test]
fn only_an_equal_reference_time_shares_a_clock() {
    let shared = |holders| {
        let design =
            distributed("", &format!("Reference_Time => reference (cpu1) applies to {holders};"));
        design.cores[0].clock == design.cores[1].clock
    };
    assert_eq!(["cpu1, cpu2", "cpu2"].map(shared), [true, false]);
}

#[test]
fn fails_separately_reaches_what_is_on_its_holder() {
    let design = distributed("", "Chaotic::FailsSeparately => true applies to cpu2;");
    assert_eq!(["a", "b"].map(|it| thread(&design, it).fails_separately.len()), [0, 1]);
}
