//! Infection on a grid: a healthy cell with at least `threshold` infected sources falls ill, and none recovers. A *source* is a
//! neighbour, or under the modified rule the neighbours along one axis, of which one must be infected.
//!
//! Cells are indices from 0, and a set of cells is one flag for each.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use dashu_int::UBig;

use super::{Edges, Grid, Rule};
use crate::budget::{Halt, Meter};
use crate::library::numbers::counting::choose;
use crate::source::brief;
use crate::value::graph::{bits, first_bits};
use crate::value::{Listing, Value, Visitor};

/// The tuple of a cell's coordinates from 1, or the only one.
pub fn cell(grid: &Grid, index: usize) -> Value {
    if grid.sides.len() == 1 {
        return (index + 1).into();
    }
    let mut stride = grid.cell_count();
    Value::tuple(grid.sides.iter().map(|&side| {
        stride /= side as usize;
        index / stride % side as usize + 1
    }))
}

/// The cell with these coordinates, unless they are off the grid.
pub fn index(grid: &Grid, cell: &Value) -> Option<usize> {
    let coordinates = if let Value::Tuple(parts) = cell {
        parts
    } else {
        std::slice::from_ref(cell)
    };
    if coordinates.len() != grid.sides.len() {
        return None;
    }
    grid.sides
        .iter()
        .zip(coordinates)
        .try_fold(0, |index, (&side, coordinate)| {
            let coordinate = coordinate.as_i64().filter(|x| (1..=i64::from(side)).contains(x))?;
            Some(index * side as usize + coordinate as usize - 1)
        })
}

/// Which cells are among these.
pub fn marks<'c>(grid: &Grid, cells: impl IntoIterator<Item = &'c Value>) -> Result<Vec<bool>, String> {
    let mut marks = vec![false; grid.cell_count()];
    for cell in cells {
        marks[index(grid, cell).ok_or_else(|| format!("the cell {} is off {}", brief(cell), brief(grid)))?] = true;
    }
    Ok(marks)
}

/// Calls `visit` once for each pair of neighbours, with the axis along which they lie.
fn for_each_edge(grid: &Grid, mut visit: impl FnMut(usize, usize, usize)) {
    if let Edges::Listed(neighbours) = &grid.edges {
        for (a, &around) in neighbours.iter().enumerate() {
            bits(around & first_bits(a)).for_each(|b| visit(a, b, 0));
        }
        return;
    }
    let cells = grid.cell_count();
    let mut span = cells;
    for (axis, &side) in grid.sides.iter().enumerate() {
        let stride = span / side as usize;
        for start in (0..cells).step_by(span) {
            let last = start + span - stride;
            (start..last).for_each(|cell| visit(cell, cell + stride, axis));
            // Round a shorter side a cell would meet itself, or a neighbour that it already has.
            if grid.edges == Edges::Wrapped && side > 2 {
                (0..stride).for_each(|offset| visit(last + offset, start + offset, axis));
            }
        }
        span = stride;
    }
}

/// Each cell's neighbours.
pub fn neighbours(grid: &Grid) -> Vec<Vec<usize>> {
    let mut neighbours = vec![Vec::new(); grid.cell_count()];
    for_each_edge(grid, |a, b, _| {
        neighbours[a].push(b);
        neighbours[b].push(a);
    });
    neighbours
}

/// Each cell's sources.
pub fn sources(grid: &Grid) -> Vec<Vec<Vec<usize>>> {
    if grid.rule.is_standard() {
        return neighbours(grid)
            .iter()
            .map(|around| around.chunks(1).map(<[usize]>::to_vec).collect())
            .collect();
    }
    let mut sources = vec![vec![Vec::new(); grid.sides.len()]; grid.cell_count()];
    for_each_edge(grid, |a, b, axis| {
        sources[a][axis].push(b);
        sources[b][axis].push(a);
    });
    sources
}

fn count_infected_sources(grid: &Grid, infected: &[bool], counts: &mut [u16]) {
    counts.fill(0);
    match grid.rule {
        Rule::Standard => for_each_edge(grid, |a, b, _| {
            counts[a] += u16::from(infected[b]);
            counts[b] += u16::from(infected[a]);
        }),
        Rule::Modified => {
            for_each_edge(grid, |a, b, axis| {
                counts[a] |= u16::from(infected[b]) << axis;
                counts[b] |= u16::from(infected[a]) << axis;
            });
            counts.iter_mut().for_each(|axes| *axes = axes.count_ones() as u16);
        }
    }
}

/// Plays one round, and says whether it changed anything. `counts` is working space.
fn play_round(grid: &Grid, infected: &mut [bool], counts: &mut [u16]) -> bool {
    count_infected_sources(grid, infected, counts);
    let mut changed = false;
    for (ill, &count) in infected.iter_mut().zip(&*counts) {
        let falls_ill = !*ill & (u32::from(count) >= grid.threshold);
        *ill |= falls_ill;
        changed |= falls_ill;
    }
    changed
}

/// The set after one round.
pub fn spread(grid: &Grid, infected: &[bool]) -> Vec<bool> {
    let mut next = infected.to_vec();
    play_round(grid, &mut next, &mut vec![0; infected.len()]);
    next
}

/// The set in which the infection ends, and the number of rounds that changed something.
pub fn closure(grid: &Grid, seed: &[bool], meter: &Meter) -> Result<(Vec<bool>, u64), Halt> {
    let mut infected = seed.to_vec();
    let mut counts = vec![0; seed.len()];
    let mut rounds = 0;
    while play_round(grid, &mut infected, &mut counts) {
        meter.tick(1 + seed.len() as u64 / 4)?;
        rounds += 1;
    }
    Ok((infected, rounds))
}

/// The sides of infected cells that face a healthy cell or the rim.
pub fn perimeter(grid: &Grid, infected: &[bool]) -> u64 {
    let mut inner = 0;
    for_each_edge(grid, |a, b, _| inner += 2 * u64::from(infected[a] & infected[b]));
    if let Edges::Listed(neighbours) = &grid.edges {
        let degrees = neighbours
            .iter()
            .zip(infected)
            .filter(|(_, ill)| **ill)
            .map(|(around, _)| u64::from(around.count_ones()));
        return degrees.sum::<u64>() - inner;
    }
    sides_of_a_cell(grid) * infected.iter().filter(|&&ill| ill).count() as u64 - inner
}

/// A flat grid's cell has two sides along each axis. A torus has no rim, so there it has one for each neighbour.
pub fn sides_of_a_cell(grid: &Grid) -> u64 {
    grid.sides
        .iter()
        .map(|&side| {
            if grid.edges == Edges::Flat {
                2
            } else {
                u64::from(side - 1).min(2)
            }
        })
        .sum()
}

/// The seeds of one size, by lexicographic rank.
pub struct Seeds {
    grid: Grid,
    size: usize,
    neighbours: Vec<Vec<usize>>,
}

impl Seeds {
    pub fn new(grid: &Grid, size: usize) -> Self {
        Self {
            grid: grid.clone(),
            size,
            neighbours: neighbours(grid),
        }
    }

    /// The steps that it takes to try one seed.
    pub fn cost(&self) -> u64 {
        2 + self.size.min(self.neighbours.len()) as u64 + self.neighbours.len() as u64 / 8
    }

    /// How many of the seeds with these ranks fill the grid.
    pub fn count(&self, ranks: Range<u64>, meter: &Meter) -> Result<u64, Halt> {
        if (ranks.end - ranks.start).saturating_mul(self.cost()) > meter.budget().steps_left() {
            return Err(Halt::Steps);
        }
        let mut count = 0;
        let _ = self.for_each_filling(ranks, meter, |_| {
            count += 1;
            ControlFlow::Continue(())
        })?;
        Ok(count)
    }

    fn for_each_filling(
        &self,
        ranks: Range<u64>,
        meter: &Meter,
        mut visit: impl FnMut(&[usize]) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Halt> {
        let cells = self.neighbours.len();
        let ranks = ranks.start..ranks.end.min(self.positions());
        if ranks.is_empty() {
            return Ok(ControlFlow::Continue(()));
        }
        let mut seed = self.unrank(ranks.start);
        let mut lacks = vec![0; cells];
        let mut ill = Vec::new();
        for _ in ranks {
            meter.tick(self.cost())?;
            let fills = match self.grid.rule {
                Rule::Standard => self.fills(&seed, &mut lacks, &mut ill),
                Rule::Modified => !closure(
                    &self.grid,
                    &Vec::from_iter((0..cells).map(|cell| seed.contains(&cell))),
                    meter,
                )?
                .0
                .contains(&false),
            };
            if fills && visit(&seed).is_break() {
                return Ok(ControlFlow::Break(()));
            }
            // The last cell that can advance does so, and the later ones follow it closely.
            if let Some(i) = (0..self.size).rfind(|&i| seed[i] < cells - self.size + i) {
                let next = seed[i] + 1;
                seed[i..].iter_mut().zip(next..).for_each(|(cell, next)| *cell = next);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn unrank(&self, mut rank: u64) -> Vec<usize> {
        let mut seed = Vec::new();
        for cell in 0..self.neighbours.len() {
            let Some(later) = self.size.checked_sub(seed.len() + 1) else {
                break;
            };
            match rank.checked_sub(choose(self.neighbours.len() - cell - 1, later)) {
                Some(rest) => rank = rest,
                None => seed.push(cell),
            }
        }
        seed
    }

    /// Infects one cell at a time, which ends in the same set as whole rounds do. `lacks` holds the infected
    /// neighbours that each cell still needs, and `ill` the infected cells.
    fn fills(&self, seed: &[usize], lacks: &mut [i64], ill: &mut Vec<usize>) -> bool {
        lacks.fill(self.grid.threshold.into());
        seed.iter().for_each(|&cell| lacks[cell] = 0);
        ill.clear();
        ill.extend(seed);
        let mut done = 0;
        while let Some(&cell) = ill.get(done) {
            for &neighbour in &self.neighbours[cell] {
                lacks[neighbour] -= 1;
                if lacks[neighbour] == 0 {
                    ill.push(neighbour);
                }
            }
            done += 1;
        }
        self.grid.threshold == 0 || ill.len() == lacks.len()
    }
}

impl Listing for Seeds {
    fn positions(&self) -> u64 {
        choose(self.neighbours.len(), self.size)
    }

    fn walk(&self, positions: Range<u64>, meter: &Meter, visit: &mut Visitor) -> Result<ControlFlow<()>, Halt> {
        self.for_each_filling(positions, meter, |seed| {
            visit(Value::Set(seed.iter().map(|&index| cell(&self.grid, index)).collect()))
        })
    }
}

/// The number of seeds of this size that fill the grid.
pub fn count_filling(grid: &Grid, size: usize, meter: &Meter) -> Result<UBig, Halt> {
    let seeds = Seeds::new(grid, size);
    if seeds.positions() == u64::MAX {
        return Err(Halt::TooLarge("there are 2^64 seeds or more to try".into()));
    }
    Ok(seeds.count(0..seeds.positions(), meter)?.into())
}

/// The seeds of this size that fill the grid, each at its rank among all seeds of that size.
pub fn filling(grid: &Grid, size: usize) -> Arc<dyn Listing> {
    Arc::new(Seeds::new(grid, size))
}
