use kernel::budget::Budget;
use kernel::evidence::{Audit, Family, Fault, Finding, Piece, Redone};
use kernel::library::infection::FillingMethod::{self, Enumerate};
use kernel::library::infection::evidence::{Evidence, Lemma, Proof, Recount};
use kernel::library::infection::{Edges, Grid, InfectionQuestion};
use kernel::library::numbers::counting::binomial;
use kernel::value::Value;

use crate::job::Job;

type Case = (InfectionQuestion, Finding<Evidence>);

fn flat(rows: u32, cols: u32) -> Grid {
    Grid {
        sides: vec![rows, cols],
        edges: Edges::Flat,
        threshold: 2,
        rule: Default::default(),
    }
}

fn honest(grid: Grid, size: usize, method: FillingMethod) -> Case {
    let question = InfectionQuestion::Filling { grid, size, method };
    let finding = Job::unsaved(1, &Budget::unlimited(), |job| crate::infection::answer(&question, job));
    (question, finding.unwrap())
}

/// What was redone of each piece that was not redone in full.
fn gaps((question, finding): &Case, steps: u64) -> Result<Vec<Redone>, Fault> {
    let audit = Audit::new(Budget::unlimited(), Budget::unlimited().with_steps(steps));
    question
        .examine(finding, &audit)
        .map(|()| audit.gaps().into_iter().map(|gap| gap.redone).collect())
}

#[track_caller]
fn rejects(case: &Case, reason: &str, damage: impl FnOnce(&mut InfectionQuestion, &mut Finding<Evidence>)) {
    let mut case = case.clone();
    damage(&mut case.0, &mut case.1);
    let outcome = gaps(&case, 300_000_000);
    assert!(
        matches!(&outcome, Err(Fault::Rejected(rule)) if rule.contains(reason)),
        "{outcome:?}"
    );
}

#[test]
fn honest_findings_are_checked() {
    for sides in [vec![1, 1], vec![1, 5], vec![2, 4], vec![3, 4], vec![2, 2, 3]] {
        for (edges, threshold) in [Edges::Flat, Edges::Wrapped]
            .into_iter()
            .flat_map(|e| (0..6).map(move |t| (e.clone(), t)))
        {
            let grid = Grid {
                sides: sides.clone(),
                edges: edges.clone(),
                threshold,
                rule: Default::default(),
            };
            for size in 0..=grid.cell_count() + 1 {
                assert_eq!(
                    gaps(&honest(grid.clone(), size, Enumerate), 1 << 30),
                    Ok(vec![]),
                    "{grid:?} {size}"
                );
            }
        }
    }
    assert_eq!(
        gaps(&honest(flat(7, 7), 7, FillingMethod::Rectangles), 300_000_000),
        Ok(vec![])
    );
    assert_eq!(gaps(&honest(flat(9, 9), 8, FillingMethod::Rectangles), 0), Ok(vec![]));
    assert_eq!(gaps(&honest(flat(7, 7), 6, Enumerate), 0), Ok(vec![]));
}

#[test]
fn long_searches_are_sampled() {
    for method in [Enumerate, FillingMethod::Rectangles] {
        let shares = gaps(&honest(flat(7, 7), 7, method), 100_000).unwrap();
        assert!(
            matches!(shares[..], [Redone::Share(share)] if 0.0 < share && share < 0.5),
            "{shares:?}"
        );
    }
    assert_eq!(
        gaps(&honest(flat(7, 7), 7, FillingMethod::Rectangles), 100_000),
        Ok(vec![Redone::Share(4.0 / 7.0 / 27.0)])
    );
}

#[test]
fn forged_potentials_are_rejected() {
    let case = honest(flat(4, 4), 3, Enumerate);
    let proof = |cell, step, full| Piece::Proof(Proof::Perimeter { cell, step, full });
    assert_eq!(case.1.evidence[1], proof(4, 0, 16));
    rejects(&case, "needs the record", |_, finding| drop(finding.evidence.remove(0)));
    rejects(&case, "proves only that no seed fills", |_, finding| {
        finding.answer = 1.into()
    });
    rejects(&case, "does not have 3 sides", |_, finding| {
        finding.evidence[1] = proof(3, 0, 16)
    });
    rejects(&case, "perimeter is not 17", |_, finding| {
        finding.evidence[1] = proof(4, 0, 17)
    });
    rejects(&case, "more than -1", |_, finding| {
        finding.evidence[1] = proof(4, -1, 16)
    });
    rejects(&case, "enough for the whole grid", |_, finding| {
        finding.evidence[1] = proof(4, i64::MAX, 16)
    });
    // A bound that the whole grid attains rules out nothing.
    rejects(
        &honest(flat(4, 4), 4, Enumerate),
        "enough for the whole grid",
        |_, finding| {
            let record = Recount::Ranks {
                seeds: 1820.into(),
                lemma: Lemma::Forts,
                counts: vec![],
            };
            *finding = Finding {
                answer: 0.into(),
                evidence: vec![Piece::Recount(record), proof(4, 0, 16)],
            };
        },
    );
    // There are as many seeds of 13 cells as of 3.
    rejects(
        &case,
        "enough for the whole grid",
        |InfectionQuestion::Filling { size, .. }, _| *size = 13,
    );
    rejects(&case, "can add 2", |InfectionQuestion::Filling { grid, .. }, _| {
        grid.threshold = 1
    });
}

#[test]
fn forged_ranks_are_rejected() {
    let case = honest(flat(4, 4), 4, Enumerate);
    let forged = |seeds: Value, counts: &[u64]| Finding {
        answer: counts.iter().sum::<u64>().into(),
        evidence: vec![Piece::Recount(Recount::Ranks {
            seeds,
            lemma: Lemma::Forts,
            counts: counts.into(),
        })],
    };
    rejects(&case, "does not cover every seed", |_, finding| {
        *finding = forged(1819.into(), &[130])
    });
    rejects(&case, "do not add up", |_, finding| finding.answer = 131.into());
    rejects(&case, "fill the grid, not 131", |_, finding| {
        *finding = forged(1820.into(), &[131])
    });
    rejects(&case, "fill the grid, not 0", |_, finding| {
        *finding = forged(1820.into(), &[])
    });
    rejects(&case, "too many seeds", |question, finding| {
        *question = InfectionQuestion::Filling {
            grid: flat(20, 20),
            size: 20,
            method: Enumerate,
        };
        *finding = forged(
            binomial(&400.into(), &20.into(), &kernel::budget::Budget::unlimited().meter()).unwrap(),
            &[],
        );
    });
}

#[test]
fn forged_rectangles_are_rejected() {
    let case = honest(flat(3, 3), 3, FillingMethod::Rectangles);
    let forged = |corners: &[i64]| Finding {
        answer: corners[corners.len() - 1].into(),
        evidence: vec![Piece::Recount(Recount::Rectangles {
            seeds: 84.into(),
            corners: corners.iter().map(|&count| count.into()).collect(),
        })],
    };
    assert_eq!(case.1, forged(&[0, 4, 14]));
    rejects(
        &case,
        "only seeds on a flat grid",
        |InfectionQuestion::Filling { grid, .. }, _| grid.edges = Edges::Wrapped,
    );
    rejects(&case, "each corner", |_, finding| *finding = forged(&[0, 4]));
    rejects(&case, "is not the answer", |_, finding| finding.answer = 15.into());
    rejects(&case, "3 by 3 grid, not 15", |_, finding| {
        *finding = forged(&[0, 4, 15])
    });
}

#[test]
fn a_range_past_the_last_seed_must_be_empty() {
    let mut case = honest(flat(2, 2), 4, Enumerate);
    let record = |counts: &[u64]| {
        vec![Piece::Recount(Recount::Ranks {
            seeds: 1.into(),
            lemma: Lemma::Forts,
            counts: counts.into(),
        })]
    };
    case.1.evidence = record(&[1, 0]);
    assert_eq!(gaps(&case, 1 << 30), Ok(vec![]));
    rejects(&case, "past the last seed", |_, finding| {
        (finding.answer, finding.evidence) = (2.into(), record(&[1, 1]))
    });
}

#[test]
fn the_perimeter_is_not_for_a_box_of_five_axes() {
    let case = honest(flat(4, 4), 3, Enumerate);
    rejects(
        &case,
        "up to four axes",
        |InfectionQuestion::Filling { grid, .. }, _| grid.sides = vec![4, 4, 1, 1, 1],
    );
}
