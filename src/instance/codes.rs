//! What can be wrong with an instance, beyond its names.

crate::diagnostic::codes! {
    WRONG_DIRECTION = "wrong-direction" {
        summary: "A connection runs against the direction of its features, so it carries nothing.",
        example: "feed: port act.input -> sense.output;",
        remedy: "Swap the ends. Between sibling feature groups, one must be the `inverse of` the other, and `<->` carries members both ways.",
    }
    UNMATCHED_ENDS = "unmatched-ends" {
        summary: "The ends of a connection do not fit: they differ in kind, in their members or in array size.",
        example: "senders: thread Sensor[3];\nreaders: thread Reader[2];\n...\nfeed: port senders.level -> readers.level;",
        remedy: "Make the ends agree, or say which elements are joined with Connection_Pattern or Connection_Set.",
    }
    ARRAY_SIZE = "array-size" {
        summary: "An array has no usable size, or an index lies outside it.",
        example: "lane: process Channel.impl[2];\n...\nPriority => 3 applies to lane[3];",
        remedy: "Give the array a size of at least 1, and count indices from 1.",
    }
    UNKNOWN_PROPERTY = "unknown-property" {
        summary: "A property is not declared in its set.",
        example: "Chaotic::InOrdre => true;",
        remedy: "Correct the spelling. A property that is not predeclared needs the name of its set.",
    }
    PROPERTY_TYPE = "property-type" {
        summary: "A value does not fit the type, the units or the range of its property.",
        example: "Period => 10;\nChaotic::LossTolerant => \"yes\";",
        remedy: "Write a value of the declared type, such as `10 ms` or `true`.",
    }
    PROPERTY_OWNER = "property-owner" {
        summary: "A property is written on a kind of element that it does not apply to.",
        example: "act: thread Actuator {Chaotic::InOrder => true;};",
        remedy: "Move it to an element that it applies to.",
    }
    PROPERTY_CONFLICT = "property-conflict" {
        summary: "A constant value is overridden, or one list of properties gives an element two values.",
        example: "thread A properties Priority => constant 30; end A;\nthread B extends A properties Priority => 1; end B;",
        remedy: "Remove one of the two values, or the word `constant`.",
    }
    BROKEN_FLOW = "broken-flow" {
        summary: "The steps of a flow are not joined by the connections that it names.",
        example: "control: end to end flow sense.start -> other_feed -> act.finish;",
        remedy: "Name the connection that leads from each flow's output to the next one's input.",
    }
    NOT_INSTANTIATED = "not-instantiated" {
        summary: "The model uses a form of AADL that has no counterpart in the instance.",
        example: "tick: port processor.timer -> worker.go;",
        remedy: "Follow the hint of the message. As a warning, it means that the analysis goes on without this part.",
    }
}
