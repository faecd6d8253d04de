//! What the parser can say about a file.

use crate::diagnostic::codes;

codes! {
    SYNTAX = "syntax-error" {
        summary: "The text is not AADL at this place. The classifier around it is not analysed.",
        example: "connections\n  c1: port sense.level -> act.level\n  c2: port act.done -> done;",
        remedy: "Write what the message expects; here, `;` after the first connection.",
    }
    NONSTANDARD = "nonstandard-syntax" {
        summary: "The standard does not allow this, but its meaning is plain and it was read so.",
        example: "thread Sensor\nfeatures\nend Sensors;",
        remedy: "Follow the message, so that other AADL tools accept the file too.",
    }
    MIXED_DIALECTS = "mixed-dialects" {
        summary: "One file has forms of both AADL v1 and AADL v2. Each form keeps its own meaning, \
                  and defaults follow the dialect that most of the file is written in.",
        example: "c1: port a.x -> b.x;\nc2: data port a.y -> b.y;",
        remedy: "Keep to one dialect. In v2, `data port a -> b` is \
                 `port a -> b {Timing => Immediate;}`, and `->>` is `Timing => Delayed`.",
    }
    NAMELESS = "nameless-declaration" {
        summary: "AADL v2 wants a name on each connection and call sequence. This one was kept.",
        example: "connections\n  port sense.level -> act.level;",
        remedy: "Name it, as in `level: port sense.level -> act.level;`.",
    }
    LIMIT = "syntax-limit" {
        summary: "A file is larger, more deeply nested or more broken than the parser takes.",
        example: "Values => ((((((((((((((((((((((((((((((((((1))))))))))))))))))))))))))))))))));",
        remedy: "Split the file into several packages, or flatten the value.",
    }
}
