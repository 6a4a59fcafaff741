//! The permutations engine, through the language.

fn main() {
    divan::main();
}

#[divan::bench(args = [
    "len(avoiders(14, [[1, 3, 2, 4]]))",
    "len(avoiders(12, [[1, 3, 2, 4, 6, 5]]))",
    "len(avoiders(16, [[1, 2, 3, 4, 5], [5, 4, 3, 2, 1]]))",
    "sum(p[1] for p in avoiders(10, [[1, 3, 2, 4]]))",
], sample_count = 10)]
fn question(expression: &str) {
    divan::black_box(everycase::eval(expression).expect("the expression has a value"));
}
