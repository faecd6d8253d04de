//! What can be wrong with the files of a project, or with what is asked of them.

use crate::diagnostic::codes;

codes! {
    UNREADABLE = "unreadable-path" {
        summary: "A file or folder cannot be read. That is an error if it was named, and a \
                  warning if it was only found in a folder.",
        example: "aadl-equiv check no-such-file.aadl",
        remedy: "Check the spelling of the path, its permissions, and where its links lead.",
    }
    NO_MODELS = "no-models" {
        summary: "The paths hold no `.aadl` or `.aadl2` file. Hidden folders are not searched.",
        example: "aadl-equiv lint an-empty-folder",
        remedy: "Name the files of the model, or a folder that holds them.",
    }
    GIT = "git-revision" {
        summary: "The base cannot be read from a git revision, or a part of it cannot.",
        example: "aadl-equiv check --base-rev no-such-branch --variant Top.impl",
        remedy: "Check that `git` is installed, that the paths lie in a repository, and that the \
                 revision has been fetched. A shallow clone has only its last commit.",
    }
    NO_ROOTS = "no-roots" {
        summary: "Nothing says which two designs to compare.",
        example: "system implementation Top.split\nproperties\n  \
                  Chaotic::Base => classifier (Top.single);\nend Top.split;",
        remedy: "Pass `--base` and `--variant`, or declare the pair with `Chaotic::Base` in the \
                 variant, as the example does.",
    }
    UNRELATED = "unrelated-errors" {
        summary: "A file has syntax errors in parts that no root needs. They change no verdict.",
        example: "thread Unused\nfeatures\n  level: out dta port;\nend Unused;",
        remedy: "Run `aadl-equiv lint` to see them all, or leave the file out of the paths.",
    }
    USAGE = "usage" {
        summary: "The command line is wrong, or its output cannot be written.",
        example: "aadl-equiv check --engine fast",
        remedy: "See `aadl-equiv help COMMAND`.",
    }
}
