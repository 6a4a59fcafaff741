//! The inner loops of compiled claims, and of the plain evaluator where compiled code cannot go.

use divan::counter::ItemsCount;

fn main() {
    divan::main();
}

fn evaluate(expression: &str) {
    divan::black_box(everycase::eval(expression).expect("the expression has a value"));
}

#[divan::bench(sample_count = 5, counter = ItemsCount::new(100_000_000u64))]
fn integers() {
    evaluate("count(n in 1..10^8 where n^2 mod 7 = 2)");
}

#[divan::bench(sample_count = 5, counter = ItemsCount::new(3_628_800u64))]
fn permutations() {
    evaluate("count(p in perms(10) where forall i in 1..10: p[i] != i)");
}

#[divan::bench(sample_count = 5, counter = ItemsCount::new(1_000_000u64))]
fn numbers_past_a_word() {
    evaluate("count(n in 2^64..2^64 + 999999 where n^2 mod 7 = 2)");
}
