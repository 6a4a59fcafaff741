//! Seeds that fill a grid: enumeration, listing and the scan for rectangles.

fn main() {
    divan::main();
}

/// Few of these seeds meet every fort, so this measures the walk.
#[divan::bench(sample_count = 5)]
fn enumerate_too_few() {
    everycase::eval(r#"len(filling(grid(8, 8), 7, method: "enumerate"))"#).unwrap();
}

/// With threshold 1 there is no fort, so this measures the closures.
#[divan::bench(sample_count = 5)]
fn enumerate_without_forts() {
    everycase::eval(r#"len(filling(grid(8, 8, threshold: 1), 5, method: "enumerate"))"#).unwrap();
}

#[divan::bench(sample_count = 5)]
fn list() {
    everycase::eval("sum(len(s) for s in filling(grid(7, 7), 7))").unwrap();
}

#[divan::bench(args = [8, 9, 10], sample_count = 5)]
fn rectangles(n: u32) {
    everycase::eval(&format!(r#"len(filling(grid({n}, {n}), {n}, method: "rectangles"))"#)).unwrap();
}
