//! The kinds of finding, and what a comparison can say about its input.

use crate::diagnostic::codes;

codes! {
    MISSING = "missing" {
        summary: "A task of the base has no partner in the variant.",
        example: "-- base\nmain: { sense: subprogram Read; smooth: subprogram Filter; };\n\
                  -- variant\nmain: { sense: subprogram Read; };",
        remedy: "If it was renamed, give both tasks one `Chaotic::Id`. If it was dropped on \
                 purpose, list its path in `Chaotic::Removed` on the variant's root, or mark it \
                 `Chaotic::Optional` in the base.",
    }
    ADDED = "added" {
        summary: "A task of the variant has no partner in the base.",
        example: "-- base\nmain: { sense: subprogram Read; };\n\
                  -- variant\nmain: { sense: subprogram Read; log: subprogram Record; };",
        remedy: "If it was renamed, give both tasks one `Chaotic::Id`. If it is new on purpose, \
                 mark it `Chaotic::Optional`.",
    }
    DISCONNECTED = "disconnected" {
        summary: "One task feeds another in the base, and no connection does so in the variant.",
        example: "-- base\nfeed: port sense.level -> act.level;\n\
                  -- variant: the same threads, without `feed`",
        remedy: "Add the connection. If it was dropped on purpose, list its path in \
                 `Chaotic::Removed` on the variant's root, or mark it `Chaotic::Optional` in the \
                 base.",
    }
    DEADLOCK = "deadlock" {
        summary: "Some tasks of the variant can wait for each other for ever.",
        example: "ask: port a.x -> b.x {Chaotic::InOrder => true;};\n\
                  answer: port b.y -> a.y {Chaotic::InOrder => true;};",
        remedy: "Break the circle: let one connection deliver the previous value \
                 (`Timing => Delayed`), take locks in one order, or give locks on one core \
                 `Priority_Ceiling`. No annotation waives it.",
    }
    RATE = "rate" {
        summary: "A task runs more or less often than in the base, or nothing drives it any more. \
                  Its order and the age of its inputs are then not analysed.",
        example: "-- base\nPeriod => 10 ms;\n-- variant\nPeriod => 20 ms;",
        remedy: "Restore the period. If two triggers run it twice, make both `Chaotic::InOrder` \
                 or name one in `Dispatch_Trigger`. `Chaotic::RateTolerant` accepts the new rate.",
    }
    OVERRUN = "overrun" {
        summary: "A task can be unfinished at its deadline in the variant, and not in the base.",
        example: "-- two threads on one core, each with\n\
                  Period => 10 ms;\nCompute_Execution_Time => 0 ms .. 6 ms;",
        remedy: "Move work to another core, raise the priority, or lengthen the deadline. No \
                 annotation waives it.",
    }
    STALE = "stale" {
        summary: "A task can read an older value than it ever did in the base.",
        example: "-- base: one thread calls sense, then act\n\
                  -- variant\nfeed: port sense.level -> act.level;",
        remedy: "`Chaotic::InOrder` on the connection makes the receiver wait. \
                 `Chaotic::MaxAge` accepts a value that is a few periods older, and \
                 `Chaotic::ReorderTolerant` one of any age.",
    }
    EARLY = "early" {
        summary: "A task can read a newer value than it ever did in the base.",
        example: "-- base\nfeed: port sense.level -> act.level {Timing => Delayed;};\n\
                  -- variant\nfeed: port sense.level -> act.level;",
        remedy: "`Timing => Delayed` between periodic threads delivers the previous value. \
                 `Chaotic::ReorderTolerant` on the connection accepts either.",
    }
    RACE = "race" {
        summary: "Two tasks can use the same data at once, one of them writing, and could not in \
                  the base.",
        example: "table: data Table;\na: data access table -> writer.table;\n\
                  b: data access table -> reader.table;",
        remedy: "Give the data a `Concurrency_Control_Protocol`, or order the two threads. \
                 `Chaotic::RaceTolerant` on the data accepts the race.",
    }
    OVERFLOW = "overflow" {
        summary: "More messages can wait at a port than its queue holds, and could not in the base.",
        example: "-- sender: Period => 10 ms; receiver: Period => 20 ms;\n\
                  samples: in event data port {Queue_Size => 1;};",
        remedy: "Raise `Queue_Size`, or drain the queue with `Dequeue_Protocol => AllItems`. \
                 `Chaotic::LossTolerant` on the connection accepts dropped messages.",
    }
    LATENCY = "latency" {
        summary: "An end-to-end flow meets its `Latency` in the base and can exceed it in the \
                  variant.",
        example: "brake: end to end flow pedal.f -> c -> wheel.f {Latency => 0 ms .. 15 ms;};",
        remedy: "Make the connections of the flow `Chaotic::InOrder`, shorten the periods on it, \
                 or raise the bound.",
    }
    MESSAGE_LOSS = "message-loss" {
        summary: "A message can be lost in the variant that always arrived in the base.",
        example: "cable: bus Wire;\n\
                  Actual_Connection_Binding => (reference (cable)) applies to feed;",
        remedy: "Bind the connection to hardware that is `Chaotic::Lossless`, such as a virtual \
                 bus that retransmits. `Chaotic::LossTolerant` on the connection accepts the loss.",
    }
    LOSS = "loss" {
        summary: "A fault can stop a task in the variant in a way that none could in the base: at \
                  all, or while another task completes. Stopping as a whole is not a finding.",
        example: "-- base: both threads on cpu1\n\
                  Actual_Processor_Binding => (reference (cpu1)) applies to sense;\n\
                  Actual_Processor_Binding => (reference (cpu2)) applies to act;",
        remedy: "Promise that the hardware is `Chaotic::Lossless`. `Chaotic::LossTolerant` \
                 accepts the loss of a task, and `Chaotic::FailsSeparately` that a part stops \
                 while the rest runs on.",
    }
    LOSS_PROBABILITY = "loss-probability" {
        summary: "A task is lost more often than its `Chaotic::MaxLossProbability` allows, in the \
                  variant and not in the base.",
        example: "cable: bus Wire {Chaotic::LossProbability => 0.001;};\n\
                  act: thread Actuator {Chaotic::MaxLossProbability => 0.0001;};",
        remedy: "Use better hardware, add a second route, or raise the bound.",
    }
    COMMON_CAUSE = "common-cause" {
        summary: "Two replicas share a faulty processor in the variant and not in the base, so \
                  one fault stops both.",
        example: "Actual_Processor_Binding => (reference (cpu)) applies to primary, backup;",
        remedy: "Bind them to different processors, or promise that theirs is \
                 `Chaotic::Lossless`. `Chaotic::LossTolerant` on either accepts it.",
    }
    REORDER = "reorder" {
        summary: "One task always ends before another starts in the base, and need not in the \
                  variant.",
        example: "-- base\nmain: { cancel: subprogram Cancel; brake: subprogram Brake; };\n\
                  -- variant: a thread for each, with no connection between them",
        remedy: "Join the threads by a connection that is `Chaotic::InOrder`. \
                 `Chaotic::OrderIrrelevant` accepts any order between some threads, and \
                 `Chaotic::ReorderTolerant` any place for one task.",
    }
    AMBIGUOUS_MATCH = "ambiguous-match" {
        summary: "Several tasks of one identity are left in both designs, and nothing says which \
                  is which.",
        example: "-- base\nintake_a: thread Pump;\nintake_b: thread Pump;\n\
                  -- variant\nleft: thread Pump;\nright: thread Pump;",
        remedy: "Give each task and its partner the same `Chaotic::Id`, or the same name.",
    }
    DUPLICATE_ID = "duplicate-id" {
        summary: "Several tasks of one design have the same `Chaotic::Id`.",
        example: "left: thread Pump {Chaotic::Id => \"pump\";};\n\
                  right: thread Pump {Chaotic::Id => \"pump\";};",
        remedy: "Give each task an `Id` of its own. Write it for the instance, with `applies to`, \
                 if a classifier is used several times.",
    }
    MATCHED_BY_PATH = "matched-by-path" {
        summary: "Two tasks were taken for partners only because they have the same path.",
        example: "-- base\nsense: thread Old_Sensor;\n-- variant\nsense: thread New_Sensor;",
        remedy: "If they do the same work, give both one `Chaotic::Id`. If not, rename one.",
    }
    NOTHING_MATCHED = "nothing-matched" {
        summary: "The two designs have no task in common, so there is nothing to compare.",
        example: "-- base\nsense: thread Sensor;\n-- variant\nprobe: thread Probe;",
        remedy: "Check the two roots. Give tasks that do the same work the same `Chaotic::Id`.",
    }
    BASE_DEADLOCKS = "base-deadlocks" {
        summary: "The base can deadlock, so it is not a design that is known to work.",
        example: "ask: port a.x -> b.x {Chaotic::InOrder => true;};\n\
                  answer: port b.y -> a.y {Chaotic::InOrder => true;};",
        remedy: "Break the circular wait in the base first.",
    }
    BASE_INFEASIBLE = "base-infeasible" {
        summary: "No execution of the base meets every deadline, so it guarantees nothing.",
        example: "Period => 10 ms;\nDispatch_Offset => 8 ms;\n\
                  -- and its partition has no window before the deadline",
        remedy: "Correct the deadline, offset or windows in the base first.",
    }
    BASE_OVERRUNS = "base-overruns" {
        summary: "A task of the base can miss its deadline. Only the executions that meet every \
                  deadline are compared.",
        example: "Period => 10 ms;\nCompute_Execution_Time => 0 ms .. 12 ms;",
        remedy: "Check the execution times, priorities and deadlines of the base.",
    }
    BASE_OVER_BOUND = "base-over-bound" {
        summary: "The base already exceeds a flow's `Latency` or a task's \
                  `Chaotic::MaxLossProbability`, so the variant is not held to that bound.",
        example: "-- a sender and a receiver with Period => 100 ms, and\n\
                  brake: end to end flow pedal.f -> c -> wheel.f {Latency => 0 ms .. 15 ms;};",
        remedy: "Correct the bound, or the periods, deadlines and probabilities of the base.",
    }
    MUST_PRECEDE = "must-precede-unfounded" {
        summary: "`Chaotic::MustPrecede` asks for an order that the base does not have.",
        example: "main: { a: subprogram A; b: subprogram B; };\n\
                  Chaotic::MustPrecede => (reference (a)) applies to b;",
        remedy: "Write it on the task that runs first, or give the base that order.",
    }
    UNKNOWN_SUBJECT = "unknown-subject" {
        summary: "`--why` or `--mode` names a task or a mode that the design does not have, or \
                  a name that several tasks share.",
        example: "aadl-equiv guarantees --root Top.impl --why no_such_task",
        remedy: "Run `guarantees` without the option to see the paths of the tasks and the modes.",
    }
    UNUSED_TOLERANCE = "unused-tolerance" {
        summary: "A tolerance waives nothing in this comparison, but could hide a later change.",
        example: "feed: port sense.level -> act.level\n  \
                  {Chaotic::InOrder => true; Chaotic::ReorderTolerant => true;};",
        remedy: "Remove it, unless another comparison needs it.",
    }
}
