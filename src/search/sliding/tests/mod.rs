//! The searches for layers, against the plain rules and the published counts.

mod resuming;
mod walks;

use std::collections::BTreeSet;
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use foldhash::HashSet;
use kernel::budget::Budget;
use kernel::library::sliding::rules as plain;
use kernel::value::Method;

use super::absorb::{Reorder, absorb, absorb_portably};
use super::dense::{Dense, Place};
use super::layout::{BlockLayout, Extent, classes};
use super::listing::Frontiers;
use super::*;
use crate::job::{Driver, Settings};

/// OEIS A089484, as computed by Richard Korf and Peter Schultze and again by Oleg Tarakanov.
const FIFTEEN: [u64; 21] = [
    1, 2, 4, 10, 24, 54, 107, 212, 446, 946, 1948, 3938, 7808, 15544, 30821, 60842, 119000, 231844, 447342, 859744,
    1637383,
];

const ON_DISK: Place = Place::Disk(1 << 20);

fn unsaved<T>(work: impl FnOnce(&Job) -> T) -> T {
    Job::unsaved(2, &Budget::unlimited(), work)
}

fn shuffled(rows: usize, cols: usize, random: &mut fastrand::Rng) -> Board {
    let mut board = Board::solved(rows, cols);
    random.shuffle(&mut board.tiles);
    board
}

fn with_each_metric<T: Copy>(cases: &[T]) -> impl Iterator<Item = (T, Metric)> {
    cases
        .iter()
        .flat_map(|&case| [(case, Metric::Single), (case, Metric::Multi)])
}

fn plain_layers(start: &Board, depth: usize) -> Vec<HashSet<Board>> {
    let mut layers = vec![HashSet::default(), HashSet::from_iter([start.clone()])];
    while let [.., before, last] = &layers[..]
        && !last.is_empty()
        && layers.len() - 2 < depth
    {
        let next = last.iter().flat_map(plain::slides);
        layers.push(
            next.filter(|board| !before.contains(board) && !last.contains(board))
                .collect(),
        );
    }
    layers.retain(|layer| !layer.is_empty());
    layers
}

fn plain_sizes(start: &Board, depth: usize) -> Vec<u64> {
    plain_layers(start, depth)
        .iter()
        .map(|layer| layer.len() as u64)
        .collect()
}

fn by_bits(
    start: &Board,
    classes: &[usize],
    method: Method,
    place: Place,
    depth: u64,
    job: &Job,
) -> Result<Vec<u64>, Halt> {
    Dense::start(
        &Extent::new(classes, method),
        || BlockLayout::new(start, classes, method),
        place,
        job,
    )?
    .run(depth, job)
}

#[test]
fn bits_agree_with_the_rules_for_any_cut_start_and_place() {
    let mut random = fastrand::Rng::with_seed(1);
    let cuts: [(usize, usize, &[&[usize]]); 6] = [
        (2, 3, &[&[5, 0]]),
        (3, 2, &[&[5, 0]]),
        (2, 4, &[&[5, 2], &[5, 1, 1]]),
        (3, 3, &[&[5, 3], &[5, 2, 1], &[5, 1, 2], &[5, 1, 1, 1]]),
        (5, 2, &[&[5, 4], &[5, 2, 2]]),
        (3, 4, &[&[5, 3, 3], &[5, 2, 4], &[5, 6]]),
    ];
    for (rows, cols, cuts) in cuts {
        let start = shuffled(rows, cols, &mut random);
        let depth = if rows * cols < 10 { 99 } else { 16 };
        let expected = plain_sizes(&start, depth);
        for (cut, method) in cuts
            .iter()
            .flat_map(|cut| [(cut, Method::Any), (cut, Method::Exhaustive)])
        {
            for place in [Place::Memory, ON_DISK] {
                let sizes = unsaved(|job| by_bits(&start, cut, method, place, depth as u64, job));
                assert_eq!(sizes.as_ref(), Ok(&expected), "{start:?} {cut:?} {method:?} {place:?}");
            }
        }
    }
}

fn by_half(start: &Board, classes: &[usize], depth: u64, job: &Job) -> Result<Vec<u64>, Halt> {
    let layout = || {
        let layout = BlockLayout::new(start, classes, Method::Any).halved();
        assert!(layout.is_halved(), "{start:?} {classes:?}");
        layout
    };
    Dense::start(&Extent::new(classes, Method::Any), layout, ON_DISK, job)?.run(depth, job)
}

#[test]
fn half_of_the_blocks_agree_with_the_rules_for_every_mirror() {
    let mut random = fastrand::Rng::with_seed(9);
    let cuts: [(usize, usize, &[usize], usize); 9] = [
        (2, 3, &[5, 0], 99),
        (3, 2, &[5, 0], 99),
        (3, 3, &[5, 3], 99),
        (3, 3, &[5, 2, 1], 99),
        (2, 5, &[5, 2, 2], 22),
        (5, 2, &[5, 4], 22),
        (3, 4, &[5, 6], 14),
        (4, 3, &[5, 3, 3], 14),
        (4, 4, &[5, 5, 5], 5),
    ];
    for (rows, cols, cut, depth) in cuts {
        for blank in (0..rows * cols).filter(|&blank| mirror::reflection(rows, cols, blank).is_some()) {
            let mut start = shuffled(rows, cols, &mut random);
            let was = start.blank();
            start.tiles.swap(was, blank);
            if rows * cols < 16 || [5, 12].contains(&blank) {
                let sizes = unsaved(|job| by_half(&start, cut, depth as u64, job));
                assert_eq!(sizes, Ok(plain_sizes(&start, depth)), "{start:?} {cut:?}");
            }
        }
    }
}

#[test]
fn half_of_the_blocks_resume_and_give_the_whole_search() {
    let mut start = Board::solved(3, 4);
    start.tiles.swap(5, 11);
    let folder = tempfile::tempdir().unwrap();
    let search = |job: &Job| layers::search(&start, None, Method::Any, job);
    let begin = |job: &Job| by_half(&start, &classes(12).unwrap(), 99, job);
    assert_eq!(saved_in(folder.path(), (0, &briefly(2)), begin), Err(Halt::Time));
    assert_eq!(
        saved_in(folder.path(), (1, &Budget::unlimited()), search),
        unsaved(search)
    );
}

#[test]
fn vector_code_agrees_with_portable_code() {
    let mut random = fastrand::Rng::with_seed(5);
    for (now, before) in [(0, 1), (3, 0), (1, 3), (2, 1)] {
        let [mut block, a, b, c, d] = [(); 5].map(|()| Vec::from_iter((0..2880).map(|_| 1 << random.u8(..60))));
        let bits = Reorder::bits(now, before);
        let inner = Reorder::runs(5, 1, 2880, now, before);
        let outer = Reorder::runs(4, 120, 2880, now, before);
        let sources = [(&a[..], &Reorder::None), (&b, &bits), (&c, &inner), (&d, &outer)];
        let mut twin = block.clone();
        assert_eq!(absorb(&mut block, &sources), absorb_portably(&mut twin, &sources));
        assert_eq!(block, twin);
    }
}

#[test]
fn three_classes_give_the_whole_of_three_by_four() {
    let start = Board::solved(3, 4);
    let sizes = unsaved(|job| layers::search(&start, None, Method::Any, job)).unwrap();
    // OEIS A090167.
    assert_eq!(
        (sizes.len(), sizes.iter().sum::<u64>(), &sizes[..8]),
        (54, 239_500_800, &[1, 2, 4, 9, 20, 37, 63, 122][..])
    );
    assert_eq!(sizes.iter().max(), Some(&21_841_159));
    assert_eq!(
        unsaved(|job| by_bits(&start, &[5, 3, 3], Method::Exhaustive, Place::Memory, 99, job)),
        Ok(sizes)
    );
}

#[test]
fn the_fifteen_puzzle_starts_on_disk_as_published() {
    let sizes = unsaved(|job| by_half(&Board::solved(4, 4), &classes(16).unwrap(), 8, job));
    assert_eq!(sizes.unwrap(), FIFTEEN[..9]);
}

#[test]
fn frontiers_give_the_published_layers() {
    assert_eq!(
        unsaved(|job| layers::search(&Board::solved(4, 4), Some(20), Method::Any, job)).unwrap(),
        FIFTEEN
    );
}

#[test]
fn frontiers_agree_with_the_rules() {
    let mut random = fastrand::Rng::with_seed(2);
    let shapes = [
        (1, 1, 3),
        (1, 2, 3),
        (7, 1, 9),
        (2, 2, 9),
        (2, 3, 40),
        (3, 3, 14),
        (4, 4, 10),
        (2, 9, 13),
        (5, 5, 8),
        (6, 6, 8),
        (9, 7, 7),
        (32, 32, 5),
    ];
    for ((rows, cols, depth), metric) in with_each_metric(&shapes) {
        let start = Board {
            metric,
            ..shuffled(rows, cols, &mut random)
        };
        let depth = if metric == Metric::Multi && rows * cols > 6 {
            depth.min(1 + 40 / (rows + cols)) + 1
        } else {
            depth
        };
        let sizes = unsaved(|job| layers::search(&start, Some(depth as u64), Method::Exhaustive, job));
        assert_eq!(sizes, Ok(plain_sizes(&start, depth)), "{start:?}");
        let mut frontiers = Frontiers::new(&start).unwrap();
        let stopped = Budget::unlimited().within(Duration::ZERO);
        for layer in plain_layers(&start, depth) {
            assert!(Job::unsaved(1, &stopped, |job| frontiers.next(job)).is_err());
            let listing = unsaved(|job| frontiers.next(job)).unwrap();
            let mut listed = Vec::new();
            let _ = listing.walk(0..u64::MAX, &Budget::unlimited().meter(), &mut |state| {
                let Value::State(state) = state else {
                    panic!("{state} is no state")
                };
                listed.extend(Board::of(&state));
                ControlFlow::Continue(())
            });
            assert_eq!(listed, Vec::from_iter(BTreeSet::from_iter(layer)));
        }
        assert_eq!(
            unsaved(|job| frontiers.next(job)).unwrap().positions() == 0,
            rows * cols < 9
        );
    }
}

#[test]
fn one_layer_alone_has_the_boards_of_the_rules() {
    let mut random = fastrand::Rng::with_seed(6);
    for (rows, cols) in [(2, 2), (2, 3), (3, 2), (2, 4), (3, 3), (2, 5)] {
        let start = shuffled(rows, cols, &mut random);
        let layers = plain_layers(&start, if rows * cols < 10 { 99 } else { 27 });
        let packing = frontier::Packing::new(&start);
        let beyond = (rows * cols < 10).then_some(layers.len()..layers.len() + 3);
        for distance in [0, 2, layers.len() / 2, layers.len() - 2, layers.len() - 1]
            .into_iter()
            .chain(beyond.into_iter().flatten())
        {
            let mut found = unsaved(|job| layers::boards_at(&start, distance as u64, &packing, job)).unwrap();
            let boards = layers.get(distance).into_iter().flatten();
            let mut expected = Vec::from_iter(boards.flat_map(|board| packing.words_of(board)));
            found.sort_unstable();
            expected.sort_unstable();
            assert!(found == expected, "{start:?} at {distance}");
        }
    }
}

#[test]
fn bits_of_three_classes_name_their_boards() {
    let start = shuffled(3, 4, &mut fastrand::Rng::with_seed(7));
    let packing = frontier::Packing::new(&start);
    let expected = BTreeSet::from_iter(
        plain_layers(&start, 15)[15]
            .iter()
            .flat_map(|board| packing.words_of(board)),
    );
    for place in [Place::Memory, ON_DISK] {
        let found = unsaved(|job| {
            let layout = || BlockLayout::new(&start, &[5, 3, 3], Method::Any);
            let search = Dense::start(&Extent::new(&[5, 3, 3], Method::Any), layout, place, job)?;
            search.harvest(15, job, &|layout, bit| packing.words_of(&layout.board(&start, bit)))
        });
        assert_eq!(BTreeSet::from_iter(found.unwrap()), expected);
    }
}

fn saved_in<T: serde::Serialize + serde::de::DeserializeOwned>(
    folder: &Path,
    (run, budget): (u64, &Budget),
    search: impl FnOnce(&Job) -> Result<T, Halt>,
) -> Result<T, Halt> {
    let threads = Some(1 + run as usize % 3);
    let interval = Duration::from_secs(60);
    let settings = Settings {
        threads,
        folder: Some(folder.into()),
        interval,
        ..Settings::default()
    };
    Driver::new(settings).solve("layers", budget, search)
}

fn briefly(run: u64) -> Budget {
    Budget::unlimited().within(Duration::from_millis(10 + 20 * run))
}

#[test]
fn searches_that_cannot_fit_are_refused_at_once() {
    let refusal = |rows, cols, method| {
        let budget = Budget::unlimited().with_memory(16 << 30).within(Duration::from_secs(5));
        Job::unsaved(1, &budget, |job| {
            layers::search(&Board::solved(rows, cols), None, method, job)
        })
        .unwrap_err()
    };
    assert!(matches!(refusal(5, 5, Method::Any), Halt::TooLarge(_)));
    let needed = layers::forecast(&Board::solved(4, 4), None, Method::Any).disk;
    assert_eq!(needed / 100_000_000_000, 7);
    if fs4::available_space(std::env::temp_dir()).unwrap() < needed / 2 {
        assert!(matches!(refusal(4, 4, Method::Any), Halt::Disk { needed: bytes, .. } if bytes == needed));
    }
}
