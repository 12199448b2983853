//! Bare machine code.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| wavelift_fuzz::survive::machine_code(bytes));
