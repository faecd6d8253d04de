//! `fix` and `audit`.

mod command;
mod edits;
mod laws;
mod manual;
mod search;

use aadl_equiv::analysis::Options;
use aadl_equiv::project::{Project, Roots};
use aadl_equiv::repair::{self, Policy, Repair};
use aadl_equiv::source::SourceFile;

/// `Top.base` senses and then acts, and `Top.variant` does so in any order.
const PLANT: &str = "\
package Plant
public
  thread Sensor features level: out data port; properties Period => 10 ms; end Sensor;
  thread Valve features level: in data port; properties Period => 10 ms; end Valve;
  process Top end Top;
  process implementation Top.base
  subcomponents
    sense: thread Sensor;
    act: thread Valve;
  connections
    feed: port sense.level -> act.level {Timing => Immediate;};
  end Top.base;
  process implementation Top.variant
  subcomponents
    sense: thread Sensor;
    act: thread Valve;
  connections
    feed: port sense.level -> act.level; -- unordered
  end Top.variant;
end Plant;
";

fn project(text: &str) -> Project {
    Project::new(vec![SourceFile::new("model.aadl", text)])
}

fn roots() -> Roots {
    Roots::pair("Top.base", "Top.variant")
}

/// The edited text, and what was done.
fn fix(text: &str, roots: &Roots, allow_tolerances: bool) -> (String, Repair) {
    let mut project = project(text);
    let policy = Policy { allow_tolerances, ..Policy::default() };
    let repair =
        repair::repair(&mut project, roots, &Options::default(), &mut |_, bench, start| {
            bench.search(start, policy)
        });
    let repair = repair.unwrap_or_else(|error| panic!("{}\n{text}", error.message));
    let file = project.sources().ids().last().unwrap();
    (project.sources().file(file).text.to_string(), repair)
}

/// Such as `InOrder feed`.
fn added(repair: &Repair) -> Vec<String> {
    let all = repair.pairs.iter().flat_map(|it| &it.added);
    all.map(|it| format!("{} {}", it.property, it.path).trim_end().to_owned()).collect()
}
