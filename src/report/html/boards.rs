//! Strips of small boards: an infection round by round, and a sliding puzzle move by move.

use kernel::library::infection::Grid;
use kernel::library::infection::rules::{index, spread};
use kernel::library::sliding::Board;
use kernel::value::Value;
use maud::{Markup, html};

use super::svg::{BLUE, INK, LINE, ORANGE, Picture, SOFT, WASH, label};
use crate::report::counted;

const MAX_FRAMES: usize = 32;
const MAX_CELLS: usize = 400;
/// Frames wrap at about the width of a phone.
const WIDTH: usize = 440;

/// Numbered frames of `rows` by `cols` cells. Of a long strip the middle is left out.
fn strip(
    frames: usize,
    noun: &str,
    (rows, cols, side): (usize, usize, usize),
    cell: impl Fn(usize, usize, (usize, usize)) -> Markup,
) -> ((usize, usize), Markup) {
    let shown: Vec<usize> = (0..frames)
        .filter(|&frame| frame < MAX_FRAMES / 2 || frames - frame <= MAX_FRAMES / 2)
        .collect();
    let width = (cols * side).max(48) + 14;
    let height = rows * side + 28;
    let across = (WIDTH / width).clamp(1, shown.len());
    let shapes = html! {
        @for (place, &frame) in shown.iter().enumerate() {
            @let (x, y) = (place % across * width + (width - cols * side) / 2, place / across * height + 4);
            @for at in 0..rows * cols { (cell(frame, at, (x + at % cols * side, y + at / cols * side))) }
            @let name = if frame == 0 { "start".into() } else { format!("{noun} {frame}") };
            (label(x + cols * side / 2, y + rows * side + 10, SOFT, name))
        }
    };
    ((across * width, shown.len().div_ceil(across) * height + 4), shapes)
}

fn square((x, y): (usize, usize), side: usize, fill: &str) -> Markup {
    html! { rect x=(x) y=(y) width=(side) height=(side) fill=(fill) stroke=(LINE) {} }
}

/// `whose` begins the caption. A box is drawn with its layers one below the other.
pub fn infection(grid: &Grid, seed: &Value, whose: &str) -> Option<Picture> {
    let cells = grid
        .sides
        .iter()
        .try_fold(1usize, |cells, &side| cells.checked_mul(side as usize));
    let mut start = vec![false; cells.filter(|cells| (2..=MAX_CELLS).contains(cells))?];
    for cell in seed.items() {
        start[index(grid, cell)?] = true;
    }
    let next = |now: &Vec<bool>| Some(spread(grid, now)).filter(|next| next != now);
    let rounds: Vec<Vec<bool>> = std::iter::successors(Some(start), next).collect();
    let cols = *grid.sides.last()? as usize;
    let last = rounds.last()?;
    let side = (90 / cols).clamp(8, 22);
    let (size, shapes) = strip(
        rounds.len(),
        "round",
        (last.len() / cols, cols, side),
        |round, cell, corner| {
            let is_old = round == 0 || rounds[round - 1][cell];
            square(
                corner,
                side,
                if !rounds[round][cell] {
                    "#fff"
                } else if is_old {
                    BLUE
                } else {
                    ORANGE
                },
            )
        },
    );
    let caption = format!(
        "{whose} on {grid}: {} of {} cells are infected after {}. New cells are orange.{}",
        last.iter().filter(|&&infected| infected).count(),
        last.len(),
        counted(&(rounds.len() - 1), "round"),
        if grid.sides.len() > 2 {
            " The layers are drawn one below the other."
        } else {
            ""
        }
    );
    Some(Picture::new("infection", caption, size, shapes))
}

/// Boards of one shape, each a move from the one before.
pub fn trace(boards: &[Board], whose: &str) -> Option<Picture> {
    const SIDE: usize = 23;
    let first = boards.first().filter(|board| board.tiles.len() <= MAX_CELLS)?;
    let (size, shapes) = strip(
        boards.len(),
        "move",
        (first.rows, first.cols, SIDE),
        |step, cell, (x, y)| {
            let tile = boards[step].tiles[cell];
            let has_moved = step > 0 && boards[step - 1].tiles[cell] != tile;
            html! {
                (square((x, y), SIDE, if tile == 0 { "#fff" } else if has_moved { ORANGE } else { WASH }))
                @if tile != 0 { (label(x + SIDE / 2, y + SIDE / 2, INK, tile)) }
            }
        },
    );
    let caption = match boards.len() - 1 {
        0 => format!("{whose}."),
        moves => format!(
            "{whose}, in {}. The tile that has just moved is orange.",
            counted(&moves, "move")
        ),
    };
    Some(Picture::new("trace", caption, size, shapes))
}
