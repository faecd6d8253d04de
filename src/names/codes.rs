//! What can be wrong with names.

crate::diagnostic::codes! {
    UNKNOWN_NAME = "unknown-name" {
        summary: "A name refers to nothing, or to something that cannot be seen from there.",
        example: "feed: port sense.level -> act.altitude;  -- act has no such port",
        remedy: "Correct the spelling, declare it, or add the file that declares it to the paths.",
    }
    ABSENT_LIBRARY = "absent-library" {
        summary: "A package or property set is in none of the files. That is an error only if the analysis needs something from it; data classifiers and other tools' properties are never needed.",
        example: "with Vendor_Drivers;\n...\nact: thread Vendor_Drivers::Actuator.impl;",
        remedy: "Add the library's file or folder to the paths.",
    }
    MISSING_WITH = "missing-with" {
        summary: "A package or property set is used without a `with` clause, which other tools refuse.",
        example: "package App\npublic\n  thread Sensor extends Parts::Sensor end Sensor;\nend App;",
        remedy: "Add `with Parts;` after `public`.",
    }
    DUPLICATE_NAME = "duplicate-name" {
        summary: "One name is declared twice: a package, a property set, a classifier, or a part of a classifier.",
        example: "sense: thread Sensor;\nsense: thread Filter;",
        remedy: "Rename one, or write `refined to` if it refines an inherited one. For packages, load one project at a time, or give the base with --base-path.",
    }
    UNKNOWN_ROOT = "unknown-root" {
        summary: "A root is not the name of exactly one component implementation.",
        example: "aadl-equiv check --base App::Top --variant App::Top.split",
        remedy: "Write it as Package::Type.Impl, and check that its file is among the paths.",
    }
    CYCLE = "cycle" {
        summary: "Something extends, contains, calls or is defined by itself.",
        example: "thread A extends B end A;\nthread B extends A end B;",
        remedy: "Break the cycle. Recursive calls cannot be analysed: model the recursion as one subprogram without calls.",
    }
    WRONG_CATEGORY = "wrong-category" {
        summary: "A name refers to the wrong kind of thing for its place.",
        example: "process App end App;\n...\nsense: thread App;",
        remedy: "Make the category agree with the declaration, or name something else.",
    }
    DAMAGED = "damaged-declaration" {
        summary: "A root needs a declaration that has a syntax error, so parts of it may be missing.",
        example: "thread Sensor\nfeatures\n  level: out dta port;\nend Sensor;",
        remedy: "Mend the syntax error that is reported in it.",
    }
    MODEL_TOO_LARGE = "model-too-large" {
        summary: "A model unfolds to more elements, or nests more deeply, than the stated limit.",
        example: "workers: thread Worker[100000][100000];",
        remedy: "Reduce the array or the nesting, or compare a part of the design by naming it as the root.",
    }
}
