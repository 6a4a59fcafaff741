//! Build script.

fn main() {
    // The ledger is embedded, so a change to it must rebuild the binary.
    println!("cargo::rerun-if-changed=verify");
}
