//! Comparisons of small models: matching, streams, waivers and remedies.

mod contrast;
mod matching;
mod places;
mod remedies;
mod streams;
mod waivers;

use aadl_equiv::analysis::{Comparison, Kind, Options};
use aadl_equiv::diagnostic::Diagnostic;
use aadl_equiv::project::{Project, Roots};
use aadl_equiv::source::SourceFile;

/// The implementations of `T` call the subprograms that they are named after.
const PRELUDE: &str = "
    package P public with Chaotic;
    subprogram A end A; subprogram B end B; subprogram C end C; subprogram D end D;
    thread T features i: in data port; i2: in data port; o: out data port; o2: out data port; end T;
    thread U extends T end U;
    thread implementation T.a calls m: {a: subprogram A;}; end T.a;
    thread implementation T.b calls m: {b: subprogram B;}; end T.b;
    thread implementation T.c calls m: {c: subprogram C;}; end T.c;
    thread implementation T.ab calls m: {a: subprogram A; b: subprogram B;}; end T.ab;
    thread implementation T.abc calls m: {a: subprogram A; b: subprogram B; c: subprogram C;}; end T.abc;
    processor Cpu end Cpu;
    processor Safe properties Chaotic::Lossless => true; end Safe;
    bus Wire end Wire;
    abstract Top end Top;";

struct Outcome {
    comparison: Option<Comparison>,
    diagnostics: Vec<Diagnostic>,
}

/// Compares two roots that have the given subcomponents and further sections.
fn compare_with(declarations: &str, base: &str, variant: &str) -> Outcome {
    let text = format!(
        "{PRELUDE} {declarations}
        abstract implementation Top.old subcomponents {base} end Top.old;
        abstract implementation Top.new subcomponents {variant} end Top.new; end P;"
    );
    let project = Project::new(vec![SourceFile::new("test.aadl", text)]);
    let mut checked = project.check(&Roots::pair("Top.old", "Top.new"), &Options::default());
    let comparison = checked.comparisons.pop();
    Outcome { comparison, diagnostics: checked.diagnostics }
}

fn compare(base: &str, variant: &str) -> Outcome {
    compare_with("", base, variant)
}

impl Outcome {
    #[track_caller]
    fn comparison(&self) -> &Comparison {
        let comparison = self.comparison.as_ref();
        let comparison = comparison.unwrap_or_else(|| panic!("{:#?}", self.diagnostics));
        assert_eq!(comparison.undecided, [""; 0]);
        comparison
    }

    #[track_caller]
    fn findings(&self) -> Vec<String> {
        self.comparison().findings.iter().map(|found| spell(found.kind, &found.tasks)).collect()
    }

    #[track_caller]
    fn of_kind(&self, kind: &str) -> Vec<String> {
        self.findings().into_iter().filter(|found| found.split(' ').next() == Some(kind)).collect()
    }

    #[track_caller]
    fn waived(&self) -> Vec<String> {
        let waived = self.comparison().waived.iter().map(|waived| {
            let by: Vec<_> = waived.by.iter().map(|annotation| annotation.property).collect();
            format!("{} by {}", spell(waived.kind, &waived.tasks), by.join(" "))
        });
        waived.collect()
    }

    fn codes(&self) -> Vec<&str> {
        self.diagnostics.iter().map(|diagnostic| diagnostic.code.name).collect()
    }
}

fn spell(kind: Kind, tasks: &[String]) -> String {
    format!("{} {}", kind.name(), tasks.join(" "))
}

const NONE: [&str; 0] = [];
