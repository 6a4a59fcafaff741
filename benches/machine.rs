//! What this machine can do on every core at once, to set beside the engines' rates in `docs/performance.md`.

use std::hint::black_box;
use std::time::Instant;

const WORDS: usize = 1 << 26;

/// The best rate, in billions a second, of `work` doing `count` things on each core.
fn rate(count: usize, work: impl Fn(&mut [u64]) + Sync) -> f64 {
    let mut arrays = vec![vec![1u64; WORDS]; std::thread::available_parallelism().map_or(1, usize::from)];
    let mut once = || {
        let started = Instant::now();
        std::thread::scope(|scope| {
            arrays
                .iter_mut()
                .for_each(|array| drop(scope.spawn(|| work(black_box(array)))))
        });
        (count * arrays.len()) as f64 / started.elapsed().as_secs_f64() / 1e9
    };
    (0..3).map(|_| once()).fold(0.0, f64::max)
}

fn stream(array: &mut [u64]) {
    let (target, source) = array.split_at_mut(WORDS / 2);
    target
        .iter_mut()
        .zip(source)
        .for_each(|(target, source)| *target |= *source);
}

fn scatter(array: &mut [u64]) {
    (0..WORDS as u64 / 4).for_each(|i| array[(i.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 38) as usize] += 1);
}

const TURNS: usize = 1 << 20;

#[inline(never)]
fn exclusive_or(target: &mut [u64], source: &[u64]) {
    target
        .iter_mut()
        .zip(source)
        .for_each(|(target, source)| *target ^= *source);
}

/// On words that stay in the nearest cache.
fn logic(array: &mut [u64]) {
    let (target, source) = array[..2048].split_at_mut(1024);
    (0..TURNS).for_each(|_| exclusive_or(black_box(&mut *target), source));
}

fn main() {
    println!(
        "logic in cache: {:.0} billion words a second",
        rate(1024 * TURNS, logic)
    );
    println!("one array into another: {:.1} GB/s read", rate(8 * WORDS, stream));
    println!(
        "scattered updates of 512 MiB: {:.3} billion a second",
        rate(WORDS / 4, scatter)
    );
    println!(
        "first touch of fresh memory: {:.1} GB/s",
        rate(8 * WORDS, |_| drop(black_box(vec![2u64; WORDS])))
    );
}
