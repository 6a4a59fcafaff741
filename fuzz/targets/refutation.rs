#![no_main]

fn seed() {
    let Some(folder) = std::env::var_os("EVERYCASE_CORPUS").map(std::path::PathBuf::from) else { return };
    std::fs::write(folder.join("seed"), everycase::fuzzing::refutation_seed()).expect("the corpus can be written");
}

libfuzzer_sys::fuzz_target!(init: seed(), |input: &[u8]| everycase::fuzzing::refutation(input));
