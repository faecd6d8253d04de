//! The engine against a reference that tries every execution of small random pairs.
//!
//! `AADL_EQUIV_SEEDS=FIRST..END` replaces the seeds of these tests and of the laws.

pub mod generate;
pub mod model;
pub mod product;
pub mod text;

use std::ops::Range;

/// The seeds of a test that runs `count` of them unless told otherwise.
pub fn seeds(count: u64) -> Range<u64> {
    let Ok(range) = std::env::var("AADL_EQUIV_SEEDS") else { return 0..count };
    let (first, end) = range.split_once("..").expect("AADL_EQUIV_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}
