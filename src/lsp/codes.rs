//! What only an editor shows as a diagnostic.

use crate::diagnostic::codes;

codes! {
    UNNEEDED = "unneeded-annotation" {
        summary: "Removing this annotation alone adds no finding to any comparison, so the editor \
                  greys it out. `audit` shows the same.",
        example: "Chaotic::Lossless => true applies to unused_bus;",
        remedy: "Remove it. Remove one at a time, since two annotations may stand in for each other.",
    }
    UNDECIDED = "undecided" {
        summary: "Some guarantees were neither proved nor shown to be broken, so the variant is \
                  not known to be equivalent.",
        example: "system implementation Top.variant -- with too many combinations of modes",
        remedy: "The message says what is open. Compare a smaller root, or state what the model \
                 leaves free.",
    }
}
