//! What can be wrong with a design whose names and types are right.

crate::diagnostic::codes! {
    SEGMENTS_DISAGREE = "segments-disagree" {
        summary: "Two segments of one connection, or a connection and a flow through it, give a property different values.",
        example: "feed: port front.level -> rear.level {Chaotic::InOrder => true;};\n...\nChaotic::InOrder => false applies to rear.down;",
        remedy: "A value on any segment holds for the whole stream. Remove one of the two, or make them equal.",
    }
    DELAYED_IN_ORDER = "delayed-in-order" {
        summary: "A connection is both Delayed and InOrder, so its reader would wait for a value that it must not read yet.",
        example: "feed: port sense.level -> act.level {Timing => Delayed; Chaotic::InOrder => true;};",
        remedy: "Keep Delayed for the previous value, or InOrder for this one.",
    }
    SEVERAL_WRITERS = "several-writers" {
        summary: "A data port has two writers in one mode, which AADL forbids. Each is analysed as if it were the only one, so a value that the other overwrites is no finding.",
        example: "first: port left.level -> act.level;\nsecond: port right.level -> act.level;",
        remedy: "Give each writer a port of its own, put the connections in different modes, or use an event data port.",
    }
    BACKWARD_PARAMETER = "backward-parameter" {
        summary: "A parameter connection leads to an earlier call, which AADL forbids. That call is taken to get the value of the dispatch before.",
        example: "calls main: { act: subprogram Act; sense: subprogram Sense; };\nconnections feed: parameter sense.level -> act.level;",
        remedy: "Swap the calls. If the old value is meant, keep it in a data component that both calls access.",
    }
    UNBOUND_THREAD = "unbound-thread" {
        summary: "Some threads are bound to processors and others are not. The others share an implicit processor, so their streams to the rest are remote.",
        example: "cpu1: processor Board;\ncpu2: processor Board;\n...\nActual_Processor_Binding => (reference (cpu1)) applies to app.sense;",
        remedy: "Give every thread an Actual_Processor_Binding. It is inherited, so one on a process or system is enough.",
    }
    BINDING_CYCLE = "binding-cycle" {
        summary: "Virtual processors or virtual buses are bound to each other in a circle, or more than 64 deep.",
        example: "Actual_Processor_Binding => (reference (left)) applies to right;\nActual_Processor_Binding => (reference (right)) applies to left;",
        remedy: "Bind one of them to a processor or a bus.",
    }
    PARTITION_SCHEDULE = "partition-schedule" {
        summary: "An ARINC 653 schedule lacks a duration, is longer than its major frame, or gives a partition with threads no window.",
        example: "ARINC653::Module_Major_Frame => 5 ms;\nARINC653::Module_Schedule => ([Partition => reference (part0); Duration => 8 ms;]);",
        remedy: "Give each partition a window with a Duration, and make the windows fit the major frame.",
    }
    UNUSABLE_VALUE = "unusable-value" {
        summary: "A value has the right type, but no design can be built from it.",
        example: "room: data Room {Chaotic::Capacity => 0;};",
        remedy: "Write a value in the range that the message names.",
    }
}
