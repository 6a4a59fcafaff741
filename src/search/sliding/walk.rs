//! Shortest walks on boards that are too large for pattern databases.
//!
//! Layers spread from the end, within a bound on the length that rises until the start is met.

use kernel::budget::Halt;
use kernel::library::sliding::Board;

use super::frontier::{Keep, Layer, Packing};
use super::{LETTERS, apart, format, gap, pushes};
use crate::job::{Job, read_list, write_list};

/// The letters of the first of the shortest walks. The two boards must be connected.
pub fn first_shortest(from: &Board, to: &Board, job: &Job) -> Result<String, Halt> {
    let packing = Packing::new(to);
    let cells = from.tiles.len();
    // For each cell and tile, the rows and columns from there to the tile's cell on `from`.
    let mut away = vec![0u16; cells * cells];
    for (home, &tile) in from.tiles.iter().enumerate().filter(|&(_, &tile)| tile != 0) {
        (0..cells).for_each(|cell| away[cell * cells + usize::from(tile)] = apart(from.cols, cell, home) as u16);
    }
    let push = from.longest_push() as u64;
    let least = taxicab(&away, cells, to.tiles.iter().copied()).div_ceil(push);
    let saved = job.restore_format(format::BOUND, read_list::<u64>)?;
    let mut bound = saved.and_then(|saved| saved.first().copied()).unwrap_or(least);
    let mut layers = vec![packing.first_layer(to)];
    while !packing.contains(&layers[layers.len() - 1], from) {
        // A move changes this bound by at most one, so a board that is dropped could only come back worse.
        let depth = layers.len() as u64;
        let within = |packed: &[u64]| depth + taxicab(&away, cells, packing.tiles(packed)).div_ceil(push) <= bound;
        let name = format!("walks of {bound} moves, layer {depth}");
        let next = packing.next_layer(&layers[layers.len() - 1], Keep::Passing(&within), &name, job);
        if next
            .as_ref()
            .map_or_else(|halt| bound > least && job.save_on(halt), |_| job.save_due(0))
        {
            job.save(format::BOUND, |out| write_list(out, &[bound]))?;
        }
        match next? {
            Layer { boards: 0, .. } => {
                layers.truncate(1);
                bound += u64::from(gap(from));
            }
            next => layers.push(next),
        }
    }
    let mut board = from.clone();
    let mut moves = String::new();
    for layer in layers.iter().rev().skip(1) {
        let in_direction = |direction| {
            pushes(&board, direction)
                .into_iter()
                .zip(1..)
                .map(move |(next, length)| (next, direction, length))
        };
        let steps = (0..4)
            .flat_map(in_direction)
            .filter(|step| packing.contains(layer, &step.0));
        let (next, direction, length) = steps.min().expect("each board of a layer came from the layer before");
        board = next;
        moves.extend(std::iter::repeat_n(LETTERS[direction], length));
    }
    Ok(moves)
}

#[inline]
fn taxicab(away: &[u16], cells: usize, tiles: impl Iterator<Item = u16>) -> u64 {
    tiles
        .enumerate()
        .map(|(cell, tile)| u64::from(away[cell * cells + usize::from(tile)]))
        .sum()
}
