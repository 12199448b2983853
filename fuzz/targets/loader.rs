//! ELF files and offload bundles.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| wavelift_fuzz::survive::code_object(bytes));
