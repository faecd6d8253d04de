//! The fuzz targets on mutated cases, so that they keep working, and inputs that once failed.

mod mutate;
mod targets;

use aadl_equiv::project::Project;
use aadl_equiv::source::SourceFile;
use rayon::prelude::*;

use crate::cli::repository;

#[test]
fn mutated_cases_pass_every_target() {
    let files = ignore::Walk::new(repository().join("tests/cases")).map(|it| it.unwrap());
    let files: Vec<_> = files.filter(|it| it.path().is_file()).collect();
    assert!(!files.is_empty());
    files.par_iter().for_each(|file| {
        let mut text = String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned();
        for _ in 0..3 {
            text = mutate::mutate(&text, text.len() as u64);
            pass_every_target(&text);
        }
    });
}

#[test]
fn an_unknown_property_of_a_large_array_is_looked_up_once() {
    let text = "package P public
        data Cell properties Dynamic_Sample_Set => 1; end Cell; data Grid end Grid;
        data implementation Grid.i subcomponents cells: data Cell[256][256]; end Grid.i; end P;";
    let said = Project::new(vec![SourceFile::new("grid.aadl", text)]).lint();
    assert_eq!(said.iter().map(|it| it.code.name).collect::<Vec<_>>(), ["unknown-property"]);
}

fn pass_every_target(text: &str) {
    for target in [targets::lexer, targets::parser, targets::instance] {
        target(text.as_bytes());
    }
}
