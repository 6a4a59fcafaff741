use std::collections::BTreeSet;
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use kernel::budget::Budget;
use kernel::library::sliding::guide::Guide;
use kernel::library::sliding::rules as plain;
use kernel::library::sliding::walks::first_walk;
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

#[test]
fn databases_and_guides_never_overestimate_and_are_exact_with_every_tile() {
    let mut random = fastrand::Rng::with_seed(8);
    let budget = Budget::unlimited();
    for (rows, cols) in [(2, 3), (3, 2), (2, 4), (3, 3), (3, 3), (3, 3)] {
        let to = shuffled(rows, cols, &mut random);
        let layers = plain_layers(&to, 99);
        let blank = to.blank();
        let (frame, maps) = grouping::Frame { rows, cols, blank }.standard();
        for size in [1, 3, 5] {
            let build = |homes: &Vec<usize>| database::Database::build(frame, homes, 2, &budget).unwrap();
            let databases = Vec::from_iter(frame.groups(size).iter().map(build));
            let guide = Guide::by_groups(&to, size, &budget.meter()).unwrap();
            let taxicab = Guide::by_taxicab(&to);
            for (distance, layer) in layers.iter().enumerate() {
                for from in layer.iter().take(300) {
                    let least = if size + 1 == rows * cols {
                        distance
                    } else {
                        taxicab.least_moves(from)
                    };
                    let by_databases = descent::Descent::new(from, &to, frame, &maps, &databases).least_moves();
                    for bound in [by_databases as usize, guide.least_moves(from)] {
                        assert!((least..=distance).contains(&bound), "{from:?} to {to:?}: {bound}");
                    }
                }
            }
        }
    }
}

#[test]
fn a_cached_database_is_used_only_if_it_is_whole_and_the_right_one() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let frame = grouping::Frame {
        rows: 3,
        cols: 3,
        blank: 0,
    };
    let built = database::Database::build(frame, &[1, 2], 1, &Budget::unlimited()).unwrap();
    cache::write(folder, frame, &built).unwrap();
    assert_eq!(cache::read(folder, frame, &[1, 2]).unwrap().slides, built.slides);
    let path = cache::path(folder, frame, &[1, 2]);
    let whole = fs::read(&path).unwrap();
    fs::write(cache::path(folder, frame, &[1, 4]), &whole).unwrap();
    assert!(cache::read(folder, frame, &[1, 4]).is_err());
    for damaged in [&whole[..50], &[&whole[..whole.len() - 1], &[9]].concat()] {
        fs::write(&path, damaged).unwrap();
        assert!(cache::read(folder, frame, &[1, 2]).is_err());
    }
}

/// Number 1 of Korf's list, in "Depth-first iterative-deepening" (1985). It takes 57 moves.
fn korf() -> [Board; 2] {
    let from = vec![14, 13, 15, 7, 11, 12, 9, 5, 6, 0, 2, 1, 4, 8, 10, 3];
    [from, (0..16).collect()].map(|tiles| Board {
        tiles,
        ..Board::solved(4, 4)
    })
}

#[test]
fn an_interrupted_search_for_a_walk_finds_the_same_one() {
    let [from, to] = korf();
    let folder = tempfile::tempdir().unwrap();
    let search = |job: &Job| first_shortest(&from, &to, job);
    let attempt = |run| Some((run, saved_in(folder.path(), (run, &briefly(run)), search).ok()?));
    let (runs, letters) = (0..).find_map(attempt).unwrap();
    assert!(runs > 0 && letters.len() == 57, "{runs}: {letters}");
    assert_eq!(Ok(letters), unsaved(search));
}

#[test]
fn invariants_agree_with_whole_searches() {
    let mut random = fastrand::Rng::with_seed(3);
    for (rows, cols) in [(1, 1), (1, 4), (3, 1), (2, 2), (2, 3), (3, 2), (2, 4), (4, 2)] {
        let start = shuffled(rows, cols, &mut random);
        let reachable: HashSet<Board> = plain_layers(&start, 99).into_iter().flatten().collect();
        assert_eq!(proofs::order(&start), reachable.len().into());
        let parities: BTreeSet<_> = reachable
            .iter()
            .map(|board| (board.blank(), plain::parity(board)))
            .collect();
        assert_eq!(plain::parities(&start), Vec::from_iter(parities));
        for other in (0..100).map(|_| shuffled(rows, cols, &mut random)) {
            assert_eq!(proofs::connected(&start, &other), reachable.contains(&other));
        }
    }
}

#[test]
fn walks_are_the_first_of_the_shortest() {
    let mut random = fastrand::Rng::with_seed(4);
    let meter = Budget::unlimited().meter();
    let shapes = [
        (1, 5, 9),
        (2, 2, 9),
        (2, 3, 30),
        (4, 2, 40),
        (3, 3, 31),
        (4, 4, 12),
        (6, 5, 9),
        (4, 8, 9),
        (6, 6, 8),
    ];
    for ((rows, cols, depth), metric) in with_each_metric(&shapes) {
        let to = Board {
            metric,
            ..shuffled(rows, cols, &mut random)
        };
        let depth = if metric == Metric::Multi { depth / 2 } else { depth };
        let layers = plain_layers(&to, depth);
        for (distance, layer) in layers.iter().enumerate() {
            for from in [layer.iter().min(), layer.iter().max()].into_iter().flatten() {
                let mut expected = vec![from.clone()];
                for nearer in layers[..distance].iter().rev() {
                    expected.extend(
                        plain::slides(expected.last().unwrap())
                            .into_iter()
                            .find(|board| nearer.contains(board)),
                    );
                }
                for search in [first_shortest, walk::first_shortest] {
                    let letters = unsaved(|job| search(from, &to, job)).unwrap();
                    assert_eq!(boards_along(from, &letters), expected);
                }
                assert_eq!(first_walk(from, &to, distance, &meter), Ok(Some(expected)));
            }
        }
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
fn interrupted_searches_resume() {
    for (start, depth) in [(Board::solved(2, 6), None), (Board::solved(4, 4), Some(20))] {
        let folder = tempfile::tempdir().unwrap();
        let search = |job: &Job| layers::search(&start, depth, Method::Any, job);
        let attempt = |run| Some((run, saved_in(folder.path(), (run, &briefly(run)), search).ok()?));
        let (runs, sizes) = (0..).find_map(attempt).unwrap();
        assert!(runs > 0);
        assert_eq!(Ok(sizes), unsaved(search));
    }
}

fn block_files(folder: &Path) -> Vec<PathBuf> {
    let entries = |folder: &Path| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
    };
    let files = entries(folder).flat_map(|inner| entries(&inner));
    files
        .filter(|file| file.extension().is_some_and(|suffix| suffix == "blocks"))
        .collect()
}

#[test]
fn a_search_on_disk_resumes_whatever_became_of_its_files() {
    let start = Board::solved(3, 4);
    let cut = classes(12).unwrap();
    let search = |job: &Job| layers::search(&start, None, Method::Any, job);
    let expected = unsaved(search);
    let harms: [fn(&Path); 4] = [
        |_| {},
        // A run that is killed leaves files newer than its checkpoint, perhaps unfinished.
        |file| fs::write(file.with_file_name("0.52.blocks"), "torn").unwrap(),
        |file| fs::write(file, vec![0xff; fs::read(file).unwrap().len()]).unwrap(),
        |file| fs::remove_file(file).unwrap(),
    ];
    for harm in harms {
        let folder = tempfile::tempdir().unwrap();
        let begin = |job: &Job| by_bits(&start, &cut, Method::Any, ON_DISK, 99, job);
        assert_eq!(saved_in(folder.path(), (0, &briefly(2)), begin), Err(Halt::Time));
        harm(&block_files(folder.path())[0]);
        assert_eq!(saved_in(folder.path(), (1, &Budget::unlimited()), search), expected);
        assert!(block_files(folder.path()).is_empty());
    }
}

#[test]
fn bits_saved_from_memory_resume_on_disk() {
    let start = Board::solved(3, 4);
    let cut = classes(12).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let search = |job: &Job| layers::search(&start, None, Method::Any, job);
    assert_eq!(saved_in(folder.path(), (0, &briefly(0)), search), Err(Halt::Time));
    let resume = |job: &Job| {
        let extent = Extent::new(&cut, Method::Any);
        let layout = || BlockLayout::new(&start, &cut, Method::Any);
        job.restore(|format, input| Dense::resume(&extent, layout, ON_DISK, (format, input), job))?
            .unwrap()?
            .run(99, job)
    };
    assert_eq!(
        saved_in(folder.path(), (1, &Budget::unlimited()), resume),
        unsaved(search)
    );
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
