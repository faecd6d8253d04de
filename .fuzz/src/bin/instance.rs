#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| aadl_equiv_fuzz::targets::instance(data));
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    aadl_equiv_fuzz::mutator(data, size, most, seed)
});
