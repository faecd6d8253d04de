//! The fuzz targets on mutated cases, so that they keep working, and inputs that once failed.

mod mutate;
mod targets;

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

fn pass_every_target(text: &str) {
    for target in [targets::lexer, targets::parser, targets::instance] {
        target(text.as_bytes());
    }
}
