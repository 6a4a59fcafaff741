#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| everycase::fuzzing::graph6(file));
