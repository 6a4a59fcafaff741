#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| everycase::fuzzing::claims(text));
