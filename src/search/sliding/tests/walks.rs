//! Shortest walks, and the tables that guide the search for them.

use kernel::library::sliding::guide::Guide;
use kernel::library::sliding::walks::first_walk;

use super::*;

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
