//! The targets live with the tests, which compile and run them on every change.

#[path = "../../tests/it/fuzz/mutate.rs"]
mod mutate;
#[path = "../../tests/it/fuzz/targets.rs"]
pub mod targets;

/// Mostly changes whole tokens and lines, since few models survive a changed byte.
pub fn mutator(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    if seed.is_multiple_of(8) {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let text = mutate::mutate(&String::from_utf8_lossy(&data[..size]), seed.into());
    let size = text.len().min(most);
    data[..size].copy_from_slice(&text.as_bytes()[..size]);
    size
}
