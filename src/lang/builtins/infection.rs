//! The built-ins on grids and infection.

use std::sync::Arc;

use super::coins::text;
use super::{SEEDS, bounded};
use crate::lang::eval::{Blame, Evaluator, Failure, Res};
use crate::lang::source::brief;
use crate::rules::infection;
use crate::value::number::integer;
use crate::value::{Edges, FillingMethod, Grid, Source, Value};

const MAX_CELLS: u64 = 1 << 22;

pub fn grid(arguments: &[Value], edges: Edges) -> Res {
    let (threshold, sides) = arguments.split_last().expect("the threshold is always given");
    let sides = sides.iter().map(|side| Ok(bounded(side, 1, MAX_CELLS)? as u32)).collect::<Res<Vec<_>>>()?;
    if sides.iter().map(|&side| u128::from(side)).product::<u128>() > MAX_CELLS.into() {
        return Err(Failure::error(format!("a grid has at most the limit of {MAX_CELLS} cells"), Blame::Limit));
    }
    Ok(Value::Grid(Arc::new(Grid { sides, edges, threshold: bounded(threshold, 0, 1000)? as u32 })))
}

fn the_grid<'v>(evaluator: &Evaluator, value: &'v Value) -> Res<&'v Grid> {
    let Value::Grid(grid) = value else { unreachable!("{value} is typed as a grid") };
    evaluator.afford(4 * grid.cell_count() as u64)?;
    Ok(grid)
}

/// Which cells are in a list or set of them.
pub fn marks(grid: &Grid, cells: &Value) -> Res<Vec<bool>> {
    let mut marks = vec![false; grid.cell_count()];
    for cell in cells.items() {
        marks[infection::index(grid, cell).ok_or_else(|| format!("the cell {} is off {grid}", brief(cell)))?] = true;
    }
    Ok(marks)
}

fn marked(grid: &Grid, marks: &[bool]) -> Value {
    Value::Set((0..marks.len()).filter(|&index| marks[index]).map(|index| infection::cell(grid, index)).collect())
}

pub fn cells(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    the_grid(evaluator, &a[0]).map(|grid| marked(grid, &vec![true; grid.cell_count()]))
}

pub fn picture(_: &mut Evaluator, a: &[Value]) -> Res {
    let mut cells = Vec::new();
    for (row, line) in a[0].items().iter().enumerate() {
        for (column, mark) in text(line).chars().enumerate() {
            match mark {
                'x' => cells.push(Value::tuple([row + 1, column + 1])),
                '.' => {}
                _ => {
                    return Err(
                        format!("a picture is drawn with x and . alone, but row {} has {mark:?}", row + 1).into()
                    );
                }
            }
        }
    }
    Ok(Value::set(cells))
}

pub fn spread(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    let grid = the_grid(evaluator, &a[0])?;
    Ok(marked(grid, &infection::spread(grid, &marks(grid, &a[1])?)))
}

fn settle<'v>(evaluator: &Evaluator, a: &'v [Value]) -> Res<(&'v Grid, Vec<bool>, u64)> {
    let grid = the_grid(evaluator, &a[0])?;
    let (infected, rounds) = infection::closure(grid, &marks(grid, &a[1])?, &evaluator.meter)?;
    Ok((grid, infected, rounds))
}

pub fn closure(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    settle(evaluator, a).map(|(grid, infected, _)| marked(grid, &infected))
}

pub fn fills(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    settle(evaluator, a).map(|(_, infected, _)| (!infected.contains(&false)).into())
}

pub fn rounds(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    settle(evaluator, a).map(|(_, _, rounds)| rounds.into())
}

pub fn perimeter(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    let grid = the_grid(evaluator, &a[0])?;
    Ok(infection::perimeter(grid, &marks(grid, &a[1])?).into())
}

pub fn filling(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    let grid = the_grid(evaluator, &a[0])?.clone();
    let method = [FillingMethod::Fastest, FillingMethod::Enumerate, FillingMethod::Rectangles][SEEDS.choose(&a[2])?];
    if method == FillingMethod::Rectangles && (grid.sides.len(), grid.edges, grid.threshold) != (2, Edges::Flat, 2) {
        return Err(format!("the method \"rectangles\" needs a flat rectangle with threshold 2, not {grid}").into());
    }
    Ok(match usize::try_from(integer(&a[1])?) {
        Ok(size) if size <= grid.cell_count() => Source::Filling { grid, size, method }.into(),
        _ => Value::List([].into()),
    })
}
