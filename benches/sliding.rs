//! Sliding puzzles: the word-parallel search, frontiers, shortest walks and the proof of the reachable set.

fn main() {
    divan::main();
}

#[divan::bench(args = ["3, 4", "2, 6"], sample_count = 5)]
fn word_parallel(shape: &str) {
    everycase::eval(&format!("layers(sliding({shape}))")).unwrap();
}

#[divan::bench(args = [(4, 22), (6, 16)], sample_count = 5)]
fn frontiers((side, depth): (u32, u32)) {
    everycase::eval(&format!("layers(sliding({side}, {side}), {depth})")).unwrap();
}

#[divan::bench(sample_count = 5)]
fn distance() {
    everycase::eval("distance(sliding([[8, 6, 7], [2, 5, 4], [3, 0, 1]]), sliding(3, 3))").unwrap();
}

#[divan::bench(args = [4, 20], sample_count = 5)]
fn reachable(side: u32) {
    everycase::eval(&format!("len(reachable(sliding({side}, {side})))")).unwrap();
}
