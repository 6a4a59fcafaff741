use kernel::budget::Budget;
use kernel::evidence::{Audit, Family, Fault, Finding, Piece, Redone};
use kernel::library::sliding::SlidingQuestion::{self, Connected, Distance, Layers, Path, Reachable};
use kernel::library::sliding::evidence::{Evidence, Proof, Recount, Witness};
use kernel::library::sliding::rules::slides;
use kernel::library::sliding::{Board, Metric, replay};
use kernel::value::{Method, Value};

use crate::job::Job;

type Case = (SlidingQuestion, Finding<Evidence>);

fn honest(question: SlidingQuestion) -> Case {
    let finding = Job::unsaved(1, &Budget::unlimited(), |job| crate::sliding::answer(&question, job)).unwrap();
    (
        question,
        serde_json::from_str(&serde_json::to_string(&finding).unwrap()).unwrap(),
    )
}

/// What was redone of each piece that was not redone in full.
fn gaps((question, finding): &Case) -> Result<Vec<Redone>, Fault> {
    let audit = Audit::new(Budget::unlimited(), Budget::unlimited().with_steps(50_000_000));
    question
        .examine(finding, &audit)
        .map(|()| audit.gaps().into_iter().map(|gap| gap.redone).collect())
}

#[track_caller]
fn rejects(case: &Case, reason: &str, damage: impl FnOnce(&mut Finding<Evidence>)) {
    let mut case = case.clone();
    damage(&mut case.1);
    let outcome = gaps(&case);
    assert!(
        matches!(&outcome, Err(Fault::Rejected(rule)) if rule.contains(reason)),
        "{outcome:?}"
    );
}

fn after(board: &Board, moves: &str) -> Board {
    play(board, moves).unwrap()
}

fn play(board: &Board, moves: &str) -> Option<Board> {
    moves.chars().try_fold(board.clone(), |board, letter| {
        let cols = board.cols as isize;
        let blank = board
            .blank()
            .checked_add_signed([-cols, -1, 1, cols]["ULRD".find(letter)?])?;
        slides(&board).into_iter().find(|next| next.blank() == blank)
    })
}

fn swapped(board: &Board) -> Board {
    let mut board = board.clone();
    board.tiles.swap(0, 1);
    board
}

fn layers_of(rows: usize, cols: usize, depth: Option<u64>, method: Method) -> Case {
    honest(Layers {
        start: Board::solved(rows, cols),
        depth,
        method,
    })
}

fn walk(moves: &str) -> Vec<Evidence> {
    let search = Piece::Recount(Recount::TaxicabSearch { moves: moves.len() });
    vec![Piece::Witness(Witness::Moves { moves: moves.into() }), search]
}

#[test]
fn honest_findings_are_checked() {
    let mut random = fastrand::Rng::with_seed(1);
    for (rows, cols) in [
        (1, 1),
        (1, 3),
        (4, 1),
        (2, 2),
        (2, 3),
        (3, 2),
        (3, 3),
        (4, 4),
        (5, 2),
        (20, 20),
    ] {
        for _ in 0..4 {
            let [from, to] = [(); 2].map(|()| {
                let mut board = Board::solved(rows, cols);
                random.shuffle(&mut board.tiles);
                board
            });
            let mut questions = vec![
                Reachable { start: from.clone() },
                Connected {
                    from: from.clone(),
                    to: to.clone(),
                },
            ];
            questions.push(Layers {
                start: from.clone(),
                depth: Some(random.u64(0..7)),
                method: Method::Any,
            });
            if rows * cols < 10 {
                questions.extend([
                    Distance {
                        from: from.clone(),
                        to: to.clone(),
                    },
                    Path { from, to },
                ]);
            }
            for question in questions {
                assert_eq!(gaps(&honest(question.clone())), Ok(vec![]), "{question:?}");
            }
        }
    }
    for (rows, cols, depth) in [
        (1, 5, None),
        (2, 2, Some(6)),
        (2, 2, Some(7)),
        (2, 4, None),
        (3, 3, None),
        (4, 4, Some(13)),
    ] {
        assert_eq!(gaps(&layers_of(rows, cols, depth, Method::Exhaustive)), Ok(vec![]));
    }
    assert_eq!(
        honest(Reachable {
            start: Board::solved(4, 4)
        })
        .1
        .answer,
        10_461_394_944_000_u64.into()
    );
}

#[test]
fn long_searches_are_sampled() {
    assert!(matches!(
        gaps(&layers_of(2, 5, None, Method::Any)).unwrap()[..],
        [Redone::Amount(_)]
    ));
}

/// Number 2 of Korf's list, which takes 55 moves, and one of the hardest boards of 3 by 3.
fn hard_walks() -> [(Board, Board); 2] {
    let board = |tiles: Vec<u16>| Board {
        tiles,
        ..Board::solved(4, 4)
    };
    let korf = vec![13, 5, 4, 10, 9, 12, 8, 14, 2, 3, 7, 1, 0, 15, 11, 6];
    let pushed = |tiles: Vec<u16>| Board {
        tiles,
        metric: Metric::Multi,
        ..Board::solved(3, 3)
    };
    [
        (board(korf), board((0..16).collect())),
        (
            pushed(vec![8, 6, 7, 2, 5, 4, 3, 0, 1]),
            pushed(Board::solved(3, 3).tiles),
        ),
    ]
}

#[test]
fn long_searches_for_walks_are_checked_in_pieces_and_their_forgeries_rejected() {
    for (from, to) in hard_walks() {
        let path = honest(Path {
            from: from.clone(),
            to: to.clone(),
        });
        let Piece::Witness(Witness::Moves { moves }) = &path.1.evidence[0] else {
            panic!("{path:?}")
        };
        let examine = |(question, finding): &Case, steps| {
            let audit = Audit::new(Budget::unlimited(), Budget::unlimited().with_steps(steps));
            question.examine(finding, &audit).map(|()| audit.gaps().len())
        };
        assert_eq!(examine(&path, u64::MAX), Ok(0));
        assert_eq!(examine(&path, 0), Ok(usize::from(from.rows == 4)));

        let finding_for = |moves: &str| {
            let mut boards = Vec::new();
            replay(&from, moves, |board| boards.push(Value::list(board.tiles.clone()))).unwrap();
            let search = Recount::TaxicabSearch {
                moves: boards.len() - 1,
            };
            Finding {
                answer: Value::list(boards),
                evidence: vec![walk(moves).remove(0), Piece::Recount(search)],
            }
        };
        let detour = if to.blank() == 0 { "RL" } else { "LR" };
        let longer = (path.0.clone(), finding_for(&format!("{moves}{detour}")));
        assert!(matches!(examine(&longer, u64::MAX), Err(Fault::Rejected(_))));
        // The first of the walks back is as short, and when it is reversed it is a later one.
        let back = honest(Path {
            from: to,
            to: from.clone(),
        });
        let Piece::Witness(Witness::Moves { moves: back }) = &back.1.evidence[0] else {
            panic!("{back:?}")
        };
        let opposite = |letter| "DRLU".as_bytes()["ULRD".find(letter).unwrap()] as char;
        let other: String = back.chars().rev().map(opposite).collect();
        if other == *moves {
            assert_eq!(from.rows, 3, "only the small board has just the one");
            continue;
        }
        let later = examine(&(path.0.clone(), finding_for(&other)), u64::MAX);
        assert_eq!(later, Err(Fault::Rejected("an earlier walk exists".into())));
    }
}

#[test]
fn forged_layers_are_rejected() {
    let case = layers_of(2, 2, None, Method::Any);
    let sizes = |sizes: &[i64]| Value::list(sizes.iter().copied());
    rejects(&case, "not of the forms", |finding| finding.evidence.clear());
    rejects(&case, "positive counts", |finding| {
        finding.answer = sizes(&[1, 2, 2, 2, 2, 2, 1, 0])
    });
    rejects(&case, "do not add up", |finding| {
        finding.answer = sizes(&[1, 2, 2, 2, 2, 2])
    });
    rejects(&case, "at distance 5, not 3", |finding| {
        finding.answer = sizes(&[1, 2, 2, 2, 2, 3])
    });
    rejects(&case, "group's order", |finding| {
        *finding = layers_of(2, 2, Some(5), Method::Any).1
    });
    rejects(&layers_of(2, 2, Some(5), Method::Any), "past the depth", |finding| {
        *finding = case.1.clone()
    });
    let by_parity = layers_of(2, 3, None, Method::Any).1;
    rejects(
        &layers_of(2, 3, None, Method::Exhaustive),
        "not when exhaustive",
        |finding| *finding = by_parity,
    );
}

#[test]
fn forged_reachable_sets_are_rejected() {
    let case = honest(Reachable {
        start: Board::solved(2, 4),
    });
    let parity = |by_blank: &str| {
        Piece::Proof(Proof::Parity {
            by_blank: by_blank.into(),
        })
    };
    let cycles = |walks: &[&str]| {
        Piece::Proof(Proof::ThreeCycles {
            walks: walks.iter().map(|&walk| walk.into()).collect(),
        })
    };
    assert_eq!(
        case.1.evidence,
        [parity("11110000"), cycles(&["LLULDRRR", "LULDRR", "ULDR"])]
    );
    rejects(&case, "another answer", |finding| finding.answer = 40320.into());
    rejects(&case, "a parity for each cell", |finding| {
        finding.evidence[0] = parity("1111000")
    });
    rejects(&case, "start does not have", |finding| {
        finding.evidence[0] = parity("00001111")
    });
    rejects(&case, "breaks the invariant", |finding| {
        finding.evidence[0] = parity("00000000")
    });
    rejects(&case, "order along one line", |finding| {
        finding.evidence = vec![Piece::Proof(Proof::Line {})]
    });
    rejects(&case, "needs 3-cycles", |finding| finding.evidence.truncate(1));
    for off_the_board in ["R", "D", "UU", "LLLL", "UR"] {
        rejects(&case, "illegal move", |finding| {
            finding.evidence[1] = cycles(&[off_the_board])
        });
    }
    let line = honest(Reachable {
        start: Board::solved(1, 3),
    });
    rejects(&line, "needs 3-cycles", |finding| {
        finding.evidence = vec![parity("000"), cycles(&[])]
    });
    rejects(&case, "not a cycle of three", |finding| {
        finding.evidence[1] = cycles(&["LLL"])
    });
    rejects(&case, "not a cycle of three", |finding| {
        finding.evidence[1] = cycles(&["ULLDRR"])
    });
    rejects(&case, "meets no earlier", |finding| {
        finding.evidence[1] = cycles(&["LLULDRRR", "ULDR", "LULDRR"])
    });
    rejects(&case, "none of the 3-cycles", |finding| {
        finding.evidence[1] = cycles(&["ULDR"])
    });
}

#[test]
fn forged_connections_are_rejected() {
    let from = Board::solved(3, 3);
    let joined = honest(Connected {
        from: from.clone(),
        to: after(&from, "UL"),
    });
    let apart = honest(Connected {
        from: from.clone(),
        to: swapped(&from),
    });
    rejects(&apart, "invariant keeps the boards apart", |finding| {
        *finding = joined.1.clone()
    });
    rejects(&joined, "does not keep the boards apart", |finding| {
        *finding = apart.1.clone()
    });
    rejects(
        &honest(Distance {
            to: swapped(&from),
            from,
        }),
        "another answer",
        |finding| finding.answer = 9.into(),
    );
}

#[test]
fn forged_walks_are_rejected() {
    let from = Board::solved(2, 2);
    let distance = honest(Distance {
        from: from.clone(),
        to: after(&from, "ULDRU"),
    });
    rejects(&distance, "not of the forms", |finding| finding.evidence.truncate(1));
    rejects(&distance, "do not end at", |finding| finding.evidence = walk("ULDRL"));
    rejects(&distance, "must rule out", |finding| {
        finding.evidence[1] = walk("ULD").remove(1)
    });
    rejects(&distance, "a shorter walk exists", |finding| {
        *finding = Finding {
            answer: 7.into(),
            evidence: walk("LURDLUR"),
        }
    });

    // The far side of the ring of 12 boards is six moves away in both directions.
    let path = honest(Path {
        from: from.clone(),
        to: after(&from, "ULDRUL"),
    });
    assert_eq!(path.1.evidence, walk("ULDRUL"));
    rejects(&path, "not that of the moves", |finding| {
        finding.evidence = walk("LURDLU")
    });
    rejects(&path, "not that of the moves", |finding| {
        finding.answer = Value::list(finding.answer.items().iter().cycle().take(8).cloned())
    });
    rejects(&path, "an earlier walk exists", |finding| {
        let boards = (0..=6).map(|moves| Value::list(after(&from, &"LURDLU"[..moves]).tiles));
        *finding = Finding {
            answer: Value::list(boards),
            evidence: walk("LURDLU"),
        };
    });
}

#[test]
fn layers_get_all_the_steps_that_are_left_only_if_those_suffice() {
    // A board takes 76 steps, and a glance reaches distance 17.
    let (question, finding) = layers_of(4, 4, Some(18), Method::Any);
    let within = |depth: usize| {
        finding.answer.items()[..=depth]
            .iter()
            .filter_map(Value::as_u64)
            .sum::<u64>()
    };
    for (steps, shares) in [
        (76 * within(17), vec![]),
        (76 * within(17) - 1, vec![Redone::first(18, "layers")]),
    ] {
        let audit = Audit::new(Budget::unlimited(), Budget::unlimited().with_steps(steps));
        assert_eq!(question.examine(&finding, &audit), Ok(()));
        assert_eq!(Vec::from_iter(audit.gaps().into_iter().map(|gap| gap.redone)), shares);
    }
}

#[test]
fn a_slide_of_several_tiles_is_one_move() {
    let board = Board {
        metric: Metric::Multi,
        ..Board::solved(3, 3)
    };
    let mut blanks = Vec::new();
    replay(&board, "LLU", |board| blanks.push(board.blank())).unwrap();
    assert_eq!(blanks, [8, 6, 3]);
}
