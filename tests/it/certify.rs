//! `--certify` changes no answer, and confirms all that the answers rest on.

use std::collections::BTreeSet;
use std::fs;

use aadl_equiv::analysis::certify::{Certificate, Certifier};
use aadl_equiv::analysis::{Comparison, Engine, Options};
use aadl_equiv::project::{Project, Roots};
use aadl_equiv::source::SourceFile;
use itertools::Itertools;
use rayon::prelude::*;

use crate::cli::run;
use crate::reference::generate::{Flavour, pair};
use crate::reference::seeds;
use crate::reference::text::pair_text;

const ORDERED: &str = "\
package Plant
public
  thread Sensor features level: out data port; properties Period => 10 ms; end Sensor;
  thread Valve features level: in data port; properties Period => 10 ms; end Valve;
  process Top end Top;
  process implementation Top.loose
  subcomponents sense: thread Sensor; act: thread Valve;
  connections feed: port sense.level -> act.level;
  end Top.loose;
  process implementation Top.waiting extends Top.loose
  properties Timing => Immediate applies to feed;
  end Top.waiting;
  process implementation Top.ranked extends Top.waiting
  properties Priority => 2 applies to sense; Priority => 1 applies to act;
  end Top.ranked;
end Plant;
";

#[test]
fn random_pairs_are_certified_with_the_same_findings() {
    let mut all = Certificate::default();
    for (engine, seeds) in [(Engine::Auto, seeds(150)), (Engine::Sat, 0..8)] {
        let pairs = seeds.cartesian_product([Flavour::OneIteration, Flavour::Timed]);
        let certify = |(seed, flavour)| certify(flavour, seed, engine);
        let certificates: Vec<_> = pairs.collect_vec().into_par_iter().flat_map(certify).collect();
        certificates.into_iter().for_each(|it| all.absorb(it));
    }
    assert!(all.confirmed.len() >= 10, "every kind of claim comes up: {all:?}");
    assert!(all.set_aside * 100 < all.confirmed.values().sum::<usize>(), "{all:?}");
}

fn certify(flavour: Flavour, seed: u64, engine: Engine) -> Option<Certificate> {
    let text = pair_text(&pair(flavour, seed));
    let project = Project::new(vec![SourceFile::new("pair.aadl", &*text)]);
    let [plain, certified] = [None, Some(Certifier::default())].map(|certifier| {
        let options = Options { engine, certifier, ..Options::default() };
        project
            .check(&Roots::pair("Base::Top.impl", "Variant::Top.impl"), &options)
            .comparisons
            .pop()
    });
    let answer = |it: &Comparison| {
        let findings = it.findings.iter().map(|it| (it.kind, it.tasks.clone()));
        (findings.collect::<BTreeSet<_>>(), it.undecided.clone())
    };
    let (old, new) = (plain.as_ref().map(answer), certified.as_ref().map(answer));
    assert_eq!(new, old, "{flavour:?} {seed} {engine:?}\n{text}");
    certified?.certificate
}

#[test]
fn the_report_counts_what_was_certified_and_proofs_are_exported() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("plant.aadl"), ORDERED).unwrap();
    let check =
        |more| run(&folder, &format!("check --base Top.waiting --variant Top.ranked {more}"));
    assert!(!check("").out.contains("Certified"));
    insta::assert_snapshot!(check("--certify").out);

    let report = check("--engine sat --export-proofs proofs --format json").json();
    let certified = &report["comparisons"][0]["certified"];
    assert!(certified["confirmed"]["solver-proof"].as_u64() > Some(0), "{certified}");
    let files = fs::read_dir(folder.path().join("proofs")).unwrap().map(|it| it.unwrap().path());
    let problems = files.filter(|path| path.extension().unwrap() == "cnf").collect_vec();
    assert!(!problems.is_empty());
    for problem in problems {
        let mut solver = varisat::Solver::new();
        solver.add_dimacs_cnf(fs::File::open(&problem).unwrap()).unwrap();
        assert!(!solver.solve().unwrap() && problem.with_extension("drat").exists());
    }

    let refused = check("--export-proofs plant.aadl");
    assert!(refused.status == 2 && refused.err.contains("cannot write proofs"), "{}", refused.err);
}
