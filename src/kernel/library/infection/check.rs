//! Examines the number of seeds that fill a grid.

use super::evidence::{Evidence, Proof, Recount};
use super::rectangles::Rectangles;
use super::rules::{Seeds, neighbours, perimeter, sides_of_a_cell};
use super::{Grid, InfectionQuestion};
use crate::evidence::{Audit, Fault, Finding, Piece, Redone, require};
use crate::library::numbers::counting::binomial;
use crate::value::{Listing, Value};

pub fn examine(question: &InfectionQuestion, finding: &Finding<Evidence>, audit: &Audit) -> Result<(), Fault> {
    let InfectionQuestion::Filling { grid, size, .. } = question;
    let (record, proof) = match &finding.evidence[..] {
        [Piece::Recount(record)] => (record, None),
        [Piece::Recount(record), Piece::Proof(proof)] => (record, Some(proof)),
        _ => {
            return Err(Fault::Rejected(
                "a count of seeds needs the record of a search, then at most a proof".into(),
            ));
        }
    };
    let (seeds, listed) = match record {
        Recount::Ranks { seeds, counts, .. } => (seeds, counts.len()),
        Recount::Rectangles { seeds, corners } => (seeds, corners.len()),
    };
    require!(
        *seeds == binomial(&grid.cell_count().into(), &(*size).into(), &audit.replay.meter())?,
        "the search does not cover every seed"
    );
    match (record, proof) {
        (_, Some(proof)) => {
            require!(
                finding.answer == Value::Int(0) && listed == 0,
                "the perimeter proves only that no seed fills"
            );
            potential(grid, *size, proof)
        }
        (Recount::Ranks { counts, .. }, None) => ranks(grid, *size, counts, &finding.answer, audit),
        (Recount::Rectangles { corners, .. }, None) => rectangles(grid, *size, corners, &finding.answer, audit),
    }
}

/// Infects one cell at a time. A seed that fills the grid takes one step for each other cell.
fn potential(grid: &Grid, size: usize, &Proof::Perimeter { cell, step, full }: &Proof) -> Result<(), Fault> {
    let cells = grid.cell_count();
    require!(
        grid.is_low_box(),
        "the perimeter is for boxes and tori of up to four axes"
    );
    require!(cell == sides_of_a_cell(grid), "a cell does not have {cell} sides");
    require!(
        full == perimeter(grid, &vec![true; cells]),
        "the whole grid's perimeter is not {full}"
    );
    // The change depends on a cell's neighbours alone, and a grid cut down to 3 has every kind of neighbourhood.
    let model = Grid {
        sides: grid.sides.iter().map(|&side| side.min(3)).collect(),
        ..grid.clone()
    };
    for (centre, around) in neighbours(&model).iter().enumerate() {
        for chosen in (0..1u32 << around.len()).filter(|chosen| chosen.count_ones() >= grid.threshold) {
            let mut infected = vec![false; model.cell_count()];
            around
                .iter()
                .enumerate()
                .for_each(|(i, &neighbour)| infected[neighbour] = chosen >> i & 1 == 1);
            let before = perimeter(&model, &infected) as i64;
            infected[centre] = true;
            let change = perimeter(&model, &infected) as i64 - before;
            require!(
                change <= step,
                "infecting a cell can add {change} to the perimeter, which is more than {step}"
            );
        }
    }
    let most = i128::from(cell) * size as i128 + i128::from(step) * cells.saturating_sub(size) as i128;
    require!(
        most < full.into(),
        "the perimeter can reach {most}, which is enough for the whole grid"
    );
    Ok(())
}

fn ranks(grid: &Grid, size: usize, counts: &[u64], answer: &Value, audit: &Audit) -> Result<(), Fault> {
    let seeds = Seeds::new(grid, size);
    let total = seeds.positions();
    require!(total < u64::MAX, "there are too many seeds to have been tried");
    let sum: u128 = counts.iter().map(|&count| u128::from(count)).sum();
    require!(
        *answer == sum.into(),
        "the counts of the ranges do not add up to the answer"
    );
    // Where no seed fills, every range is known to hold none, so the checker cuts its own.
    let own = total.div_ceil((1 << 21) / seeds.cost() + 1).min(1 << 22);
    let ranges = if counts.is_empty() { own } else { counts.len() as u64 };
    let span = total.div_ceil(ranges.max(1));
    // Ranges past the last seed must not count towards the share that is redone.
    let ranges = total.div_ceil(span.max(1));
    require!(
        counts.iter().skip(ranges as usize).all(|&count| count == 0),
        "a range past the last seed has a count"
    );
    audit.sample(
        &format!("the {total} seeds of {size} cells"),
        ranges as usize,
        |range, budget| {
            let [start, end] = [range, range + 1].map(|range| span.saturating_mul(range as u64).min(total));
            let found = seeds.count(start..end, &budget.meter())?;
            let recorded = counts.get(range).copied().unwrap_or(0);
            require!(
                found == recorded,
                "{found} of the seeds from rank {start} up to {end} fill the grid, not {recorded}"
            );
            Ok(())
        },
    )
}

fn rectangles(grid: &Grid, size: usize, corners: &[Value], answer: &Value, audit: &Audit) -> Result<(), Fault> {
    require!(
        grid.is_plain_rectangle() && size <= grid.cell_count(),
        "rectangles count only seeds on a flat grid of two sides with threshold 2"
    );
    let rows = grid.sides[0] as usize;
    let cols = grid.sides[1] as usize;
    require!(
        corners.len() == rows.max(cols),
        "there must be a count for each corner of the grid"
    );
    require!(
        corners.last() == Some(answer),
        "the count of the whole grid is not the answer"
    );
    let Some(_under_way) = audit.divider.undivided("the rectangles") else {
        return Ok(());
    };
    let mut table = Rectangles::new(size);
    let meter = audit.recount.meter();
    for (done, recorded) in corners.iter().enumerate() {
        let height = rows.min(done + 1);
        let width = cols.min(done + 1);
        let Ok(found) = table.count(height, width, &meter) else {
            // Each further column about triples the work, and each further row adds to it.
            let share = 3f64.powi(width.min(height) as i32 - rows.min(cols) as i32 - 1) * done as f64;
            let what = format!("the rectangles of the {rows} by {cols} grid, past those with sides up to {done}");
            audit.note_gap(what, Redone::share(share / corners.len() as f64));
            break;
        };
        require!(
            *recorded == found.clone().into(),
            "{found} seeds fill the {height} by {width} grid, not {recorded}"
        );
    }
    Ok(())
}
