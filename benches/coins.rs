//! The coins engine, through the language.

fn main() {
    divan::main();
}

#[divan::bench(args = [
    r#"capacity(12, ["LR", "RL"])"#,
    r#"capacity(7, ["L", "H"], name_kind: true)"#,
    r#"capacity(6, ["LHR", "HRL", "RLH"])"#,
    r#"weighings(44, ["LR", "RL"], method: "exhaustive")"#,
    r#"capacity(6, ["LR", "RL"], oblivious: true)"#,
    r#"len(strategies(12, ["LR", "RL"], 5))"#,
], sample_count = 10)]
fn question(expression: &str) {
    divan::black_box(everycase::eval(expression).expect("the expression has a value"));
}
