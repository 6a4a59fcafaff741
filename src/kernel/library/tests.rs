//! The rules at their edges, where the comparisons with the engines do not go.

use std::collections::HashSet;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;

use dashu_int::UBig;

use super::coins::rules::tests::puzzle;
use super::coins::{Strategy, rules as coins};
use super::domains::lists::{Partitions, Perms};
use super::domains::sets::SetPartitions;
use super::infection::{Edges, Grid, rules as infection};
use super::numbers::counting::choose;
use super::numbers::primes::{Primality, factors, is_prime_word, primality};
use super::perms::Avoiders;
use super::sliding::guide::Guide;
use super::sliding::walks::first_walk;
use super::sliding::{Board, rules as sliding};
use crate::budget::{Budget, Halt};
use crate::value::prefixes::Counted;
use crate::value::{Class, Listing, Value};

fn avoiders(length: usize, patterns: &[Vec<u8>]) -> Arc<dyn Listing> {
    Arc::new(Avoiders {
        length,
        patterns: patterns.iter().cloned().map(Into::into).collect(),
    })
    .listing(&Budget::unlimited().meter())
    .unwrap()
}

#[test]
fn words_are_prime_just_when_trial_division_says_so() {
    let is_prime = |n: u64| n > 1 && (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
    for n in (0..5000)
        .chain((1 << 32) - 100..(1 << 32) + 100)
        .chain((1 << 34) - 50..1 << 34)
    {
        assert_eq!(is_prime_word(n), is_prime(n), "{n}");
    }
    // The least strong pseudoprimes to the first few primes (OEIS A014233).
    for n in [
        1_373_653,
        25_326_001,
        3_215_031_751,
        2_152_302_898_747,
        341_550_071_728_321,
        3_825_123_056_546_413_051,
    ] {
        assert!(!is_prime_word(n), "{n}");
    }
    assert_eq!(
        Vec::from_iter((0..100).filter(|below| is_prime_word(u64::MAX - below))),
        [58, 82, 94]
    );
}

#[test]
fn a_large_prime_is_proven_only_below_the_known_bound() {
    let meter = Budget::unlimited().meter();
    let power = |exponent| UBig::ONE << exponent;
    let test = |n: UBig| primality(&n, &meter).unwrap();
    let primes = (0..100u8).filter(|&above| test(power(64) + above) != Primality::Composite);
    assert_eq!(Vec::from_iter(primes), [13, 37, 51, 81, 93]);
    assert_eq!(test(power(70) * 39u8 + 1u8), Primality::Prime);
    assert_eq!(test(power(100) * 165u8 + 1u8), Primality::Probable);
    let carmichael = [6u64, 12, 18]
        .map(|times| UBig::from(times * 1_000_051 + 1))
        .into_iter()
        .product();
    assert_eq!(test(carmichael), Primality::Composite);
}

#[test]
fn factors_are_prime_and_multiply_back() {
    let meter = Budget::unlimited().with_steps(50_000_000).meter();
    for n in (1..300).chain([
        997 * 997,
        1009 * 1009,
        1009 * 1013 * 1019,
        1009u64.pow(5),
        1_000_003 * 1_000_033,
    ]) {
        let found = factors(&n.into(), &meter)
            .unwrap()
            .into_iter()
            .map(|(factor, _)| u64::try_from(factor).unwrap());
        let found = Vec::from_iter(found);
        assert!(
            found.is_sorted() && found.iter().all(|&factor| is_prime_word(factor)),
            "{n}: {found:?}"
        );
        assert_eq!(found.iter().product::<u64>(), n);
    }
}

#[test]
fn counts_saturate_and_never_wrap() {
    for (n, k) in (0..70).flat_map(|n| (0..72).map(move |k| (n, k))) {
        assert_eq!(
            choose(n, k),
            crate::library::numbers::counting::binomial(&n.into(), &k.into(), &Budget::unlimited().meter())
                .unwrap()
                .as_u64()
                .unwrap_or(u64::MAX),
            "{n} {k}"
        );
    }
    assert_eq!(
        [416, 417].map(|n| Partitions { n }.count(&[])),
        [17_873_792_969_689_876_004, u64::MAX]
    );
    assert_eq!(
        [25, 26].map(|n| SetPartitions { n }.count(&[])),
        [4_638_590_332_229_999_353, u64::MAX]
    );
    assert_eq!(
        [20, 21].map(|n| Perms { n }.count(&[])),
        [2_432_902_008_176_640_000, u64::MAX]
    );
}

#[test]
fn each_limit_is_reached_and_not_passed() {
    let meter = Budget::unlimited().meter();
    let light = puzzle(&["L"]);
    let helped = |genuine| crate::library::coins::CoinPuzzle {
        genuine,
        ..light.clone()
    };

    assert_eq!(
        [62, 63].map(|genuine| coins::strategies(2, &helped(genuine), 0, &meter).is_ok()),
        [true, false]
    );
    assert_eq!(
        [14, 15, 16].map(|weighings| coins::oblivious::itineraries(weighings).is_ok()),
        [true, false, false]
    );
    assert_eq!(
        [1000, 1001, 1002].map(|depth| coins::within_depth(depth).is_ok()),
        [true, false, false]
    );
    let grid = Grid {
        sides: vec![20, 20],
        edges: Edges::Flat,
        threshold: 2,
        rule: Default::default(),
    };
    assert!(matches!(
        infection::count_filling(&grid, 20, &meter),
        Err(Halt::TooLarge(_))
    ));
    assert_eq!(
        [2, 20].map(|size| infection::filling(&grid, size).require_whole().is_ok()),
        [true, false]
    );
}

#[test]
fn a_listing_ends_when_its_visitor_does() {
    let meter = Budget::unlimited().meter();
    for listing in [
        avoiders(7, &[vec![1, 3, 2]]),
        Arc::new(Perms { n: 4 }).listing(&meter).unwrap(),
        coins::strategies(3, &puzzle(&["L"]), 2, &meter).unwrap(),
        infection::filling(
            &Grid {
                sides: vec![3, 3],
                edges: Edges::Flat,
                threshold: 2,
                rule: Default::default(),
            },
            3,
        ),
    ] {
        let mut seen = 0;
        let flow = listing.walk(0..listing.positions(), &meter, &mut |_| {
            seen += 1;
            if seen == 3 { Break(()) } else { Continue(()) }
        });
        assert_eq!((flow, seen), (Ok(Break(())), 3));
    }
}

#[test]
fn a_slide_changes_the_taxicab_distance_by_one() {
    let mut rng = fastrand::Rng::with_seed(1);
    let meter = Budget::unlimited().meter();
    let mut goal = Board::solved(3, 4);
    rng.shuffle(&mut goal.tiles);
    let guide = Guide::by_taxicab(&goal);
    let away = |board: &Board| guide.least_moves(board);
    let mut board = goal.clone();
    assert_eq!(away(&goal), 0);
    assert_eq!(
        Guide::by_taxicab(&Board::solved(2, 2)).least_moves(&Board {
            tiles: vec![0, 3, 2, 1],
            ..Board::solved(2, 2)
        }),
        6
    );
    for _ in 0..200 {
        let next = rng.choice(sliding::slides(&board)).unwrap();
        assert_eq!(away(&next).abs_diff(away(&board)), 1);
        board = next;
    }
    let from = Board::solved(2, 2);
    let to = Board {
        tiles: vec![0, 3, 2, 1],
        ..from.clone()
    };
    let lengths = [5, 6, 7].map(|bound| first_walk(&from, &to, bound, &meter).unwrap().map(|walk| walk.len()));
    assert_eq!(lengths, [None, Some(7), Some(7)]);
}

#[test]
fn parities_are_those_of_the_inversions_along_a_walk() {
    let mut rng = fastrand::Rng::with_seed(2);
    for (rows, cols) in [(1, 5), (2, 2), (3, 4), (4, 3), (31, 33), (32, 32)] {
        let mut board = Board::solved(rows, cols);
        rng.shuffle(&mut board.tiles);
        let pairs = sliding::parities(&board);
        assert!(
            pairs.iter().map(|pair| pair.0).eq(0..rows * cols),
            "each cell has one parity"
        );
        for _ in 0..40 {
            let tiles = Vec::from_iter(board.tiles.iter().filter(|&&tile| tile != 0));
            let inverted = |i: usize| tiles[i..].iter().filter(|&&later| later < tiles[i]).count();
            let inversions: usize = (0..tiles.len()).map(inverted).sum();
            assert_eq!(usize::from(pairs[board.blank()].1), inversions % 2);
            board = rng.choice(sliding::slides(&board)).unwrap();
        }
    }
}

/// Stored certificates cut their loops by these weights.
#[test]
fn a_position_among_avoiders_stands_for_its_completions() {
    let listing = |length| avoiders(length, &[]);
    assert_eq!(listing(10).positions() * listing(10).weight(), 3_628_800);
    assert_eq!(listing(30).weight(), 1 << 20);
}

#[test]
fn no_coin_lies_twice_on_the_scale() {
    let meter = Budget::unlimited().meter();
    let listing = coins::strategies(4, &puzzle(&["L"]), 2, &meter).unwrap();
    let mut sizes = HashSet::new();
    let flow = listing.walk(0..listing.positions(), &meter, &mut |strategy| {
        let Strategy::Weigh { left, right, .. } = Strategy::of(&strategy) else {
            panic!("{strategy}")
        };
        let weighed: HashSet<&Value> = left.items().iter().chain(right.items()).collect();
        assert_eq!(weighed.len(), 2 * left.items().len(), "{strategy}");
        sizes.insert(left.items().len());
        Continue(())
    });
    assert_eq!((flow, sizes), (Ok(Continue(())), HashSet::from([1, 2])));
}
