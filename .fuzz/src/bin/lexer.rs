#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| aadl_equiv_fuzz::targets::lexer(data));
