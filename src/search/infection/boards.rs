//! The fast twin of the rules of infection, for one seed at a time. A set of cells is a row of words.

use std::array::from_fn;

use kernel::library::infection::{Edges, Grid};

#[derive(Clone, Copy)]
pub enum Rule {
    Spread,
    Closure,
    Fills,
    Rounds,
    Perimeter,
}

pub enum Answer {
    /// A truth is 0 or 1.
    Number(i64),
    /// Ascending, and end to end.
    Cells { axes: usize, coordinates: Vec<i64> },
}

pub trait Board: Send {
    /// Each cell is given by its coordinates. `None` if one is off the grid.
    fn apply(&self, rule: Rule, seed: &mut dyn Iterator<Item = &[i64]>) -> Option<Answer>;
}

/// `None` if the grid has more than 4,096 cells.
pub fn board(grid: &Grid) -> Option<Box<dyn Board>> {
    Some(match grid.cell_count().div_ceil(64) {
        ..=1 => Box::new(Words::<1>::new(grid)),
        2 => Box::new(Words::<2>::new(grid)),
        3..=4 => Box::new(Words::<4>::new(grid)),
        5..=16 => Box::new(Words::<16>::new(grid)),
        17..=64 => Box::new(Words::<64>::new(grid)),
        _ => return None,
    })
}

type Cells<const W: usize> = [u64; W];

/// These cells each have a neighbour whose index is less by `offset`.
struct Step<const W: usize> {
    cells: Cells<W>,
    offset: isize,
}

struct Words<const W: usize> {
    sides: Vec<i64>,
    threshold: usize,
    all: Cells<W>,
    /// Each pair of neighbours is in two of them, once each way.
    steps: Vec<Step<W>>,
    sides_of_a_cell: i64,
}

fn size<const W: usize>(cells: Cells<W>) -> i64 {
    cells.iter().map(|word| i64::from(word.count_ones())).sum()
}

impl<const W: usize> Step<W> {
    /// Its cells whose neighbour is infected.
    #[inline(always)]
    fn exposed(&self, infected: &Cells<W>) -> Cells<W> {
        if W == 1 {
            return from_fn(|_| infected[0].rotate_left(self.offset as u32) & self.cells[0]);
        }
        let word = |at: isize| u128::from(infected.get(at as usize).copied().unwrap_or(0));
        from_fn(|i| {
            let at = i as isize - self.offset.div_euclid(64);
            ((word(at) << 64 | word(at - 1)) << self.offset.rem_euclid(64) >> 64) as u64 & self.cells[i]
        })
    }
}

impl<const W: usize> Words<W> {
    fn new(grid: &Grid) -> Self {
        let those = |is_in: &dyn Fn(usize) -> bool| {
            let mut cells = [0; W];
            (0..grid.cell_count())
                .filter(|&cell| is_in(cell))
                .for_each(|cell| cells[cell / 64] |= 1 << (cell % 64));
            cells
        };
        let mut steps = Vec::new();
        let mut sides_of_a_cell = 0;
        let mut stride = 1;
        for side in grid.sides.iter().rev().map(|&side| side as usize) {
            let mut add = |places: std::ops::Range<usize>, offset: isize| {
                let cells = those(&|cell| places.contains(&(cell / stride % side)));
                steps.push(Step {
                    cells,
                    offset: offset * stride as isize,
                });
            };
            add(1..side, 1);
            add(0..side - 1, -1);
            if grid.edges == Edges::Wrapped && side > 2 {
                add(0..1, 1 - side as isize);
                add(side - 1..side, side as isize - 1);
            }
            sides_of_a_cell += if grid.edges == Edges::Flat {
                2
            } else {
                side.min(3) as i64 - 1
            };
            stride *= side;
        }
        let sides = grid.sides.iter().map(|&side| side.into()).collect();
        Self {
            sides,
            threshold: grid.threshold as usize,
            all: those(&|_| true),
            steps,
            sides_of_a_cell,
        }
    }

    fn spread(&self, infected: Cells<W>) -> Cells<W> {
        // The cells with at least so many infected neighbours. None has more than six.
        let mut at_least = [[0; W]; 8];
        at_least[0] = self.all;
        let threshold = self.threshold.min(7);
        for step in &self.steps {
            let exposed = step.exposed(&infected);
            for count in (1..=threshold).rev() {
                at_least[count] = from_fn(|i| at_least[count][i] | at_least[count - 1][i] & exposed[i]);
            }
        }
        from_fn(|i| infected[i] | at_least[threshold][i])
    }

    /// The set in the end, and the rounds that changed it.
    fn closure(&self, mut infected: Cells<W>) -> (Cells<W>, i64) {
        let mut rounds = 0;
        loop {
            let next = self.spread(infected);
            if next == infected {
                return (infected, rounds);
            }
            infected = next;
            rounds += 1;
        }
    }

    fn spelled(&self, cells: Cells<W>) -> Answer {
        let mut coordinates = Vec::new();
        for mut cell in (0..64 * W as i64)
            .rev()
            .filter(|cell| cells[*cell as usize / 64] >> (cell % 64) & 1 == 1)
        {
            for side in self.sides.iter().rev() {
                coordinates.push(cell % side + 1);
                cell /= side;
            }
        }
        coordinates.reverse();
        Answer::Cells {
            axes: self.sides.len(),
            coordinates,
        }
    }
}

impl<const W: usize> Board for Words<W> {
    fn apply(&self, rule: Rule, seed: &mut dyn Iterator<Item = &[i64]>) -> Option<Answer> {
        let mut infected = [0; W];
        for cell in seed {
            let mut axes = self.sides.iter().zip(cell);
            let index = axes.try_fold(0, |index, (&side, &at)| {
                (1..=side).contains(&at).then(|| index * side + at - 1)
            })?;
            infected[index as usize / 64] |= 1 << (index % 64);
        }
        Some(match rule {
            Rule::Spread => self.spelled(self.spread(infected)),
            Rule::Closure => self.spelled(self.closure(infected).0),
            Rule::Fills => Answer::Number((self.closure(infected).0 == self.all).into()),
            Rule::Rounds => Answer::Number(self.closure(infected).1),
            Rule::Perimeter => {
                let shared = |step: &Step<W>| {
                    let exposed = step.exposed(&infected);
                    size::<W>(from_fn(|i| exposed[i] & infected[i]))
                };
                Answer::Number(self.sides_of_a_cell * size(infected) - self.steps.iter().map(shared).sum::<i64>())
            }
        })
    }
}
