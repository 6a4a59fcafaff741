#![no_main]

/// Checkpoints are made by running searches, so the corpus is seeded from here.
fn seed() {
    let Some(folder) = std::env::var_os("EVERYCASE_CORPUS").map(std::path::PathBuf::from) else { return };
    for (number, seed) in everycase::fuzzing::checkpoint_seeds().iter().enumerate() {
        std::fs::write(folder.join(format!("seed-{number}")), seed).expect("the corpus can be written");
    }
}

libfuzzer_sys::fuzz_target!(init: seed(), |input: &[u8]| everycase::fuzzing::checkpoint(input));
