//! Why annotations were not written, and who else sees them.

use crate::diagnostic::codes;

codes! {
    NOT_SAVED = "not-saved" {
        summary: "`fix` has left a file as it was, because the file has changed since it was read, \
                  or cannot be replaced in one step.",
        example: "aadl-equiv fix --write a-read-only-file.aadl",
        remedy: "Run `fix` again once the file and its folder can be written. Without `--write` \
                 it prints the change as a diff.",
    }
    UNSAFE_EDIT = "unsafe-edit" {
        summary: "`fix` checks the edited text before it writes anything. That check found an \
                  error, a change to the base, or other findings than its trials did.",
        example: "aadl-equiv fix top.aadl --base-path top.aadl --base Top.wider --variant Top.impl",
        remedy: "Give the variant a root that the base does not use, such as an empty extension \
                 of the present one.",
    }
    INHERITED = "inherited-annotations" {
        summary: "Another implementation extends or contains a root that `fix` annotates, and so \
                  gets the new annotations too.",
        example: "system implementation Top.next extends Top.variant\nend Top.next;",
        remedy: "If it should not, annotate an empty extension of the root.",
    }
}
