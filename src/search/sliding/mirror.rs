//! The mirror symmetry of a board whose blank starts on an axis.
//!
//! Reflect a board, and rename each tile after the reflection of its starting cell. That keeps the start and takes
//! slides to slides, so it keeps distances. If each class of tiles is its own reflection, it takes a block to a block,
//! its *twin*. Only one of the two is *kept*, and the other's words are worked out from it when they are wanted.

use std::sync::OnceLock;

use super::absorb::{BITS, order_at, orders, rank};
use super::factorial;

/// For each byte of a word and each value of it, the bits that it stands for in the twin.
type BitTable = [[u64; 256]; 8];

pub struct Mirror {
    /// The reflection of each cell.
    pub cells: Vec<usize>,
    /// The starting cells of each class's tiles.
    pub homes: Vec<Vec<usize>>,
    /// The tables for each way in which the places of a class can be rearranged, by its rank.
    bit_tables: Vec<OnceLock<Box<BitTable>>>,
    order_tables: Vec<Vec<OnceLock<Vec<usize>>>>,
}

/// A reflection of the board that keeps this cell.
pub fn reflection(rows: usize, cols: usize, blank: usize) -> Option<Vec<usize>> {
    let reflections: [&dyn Fn(usize, usize) -> (usize, usize); 4] = [
        &|row, col| (rows - 1 - row, col),
        &|row, col| (row, cols - 1 - col),
        &|row, col| (col, row),
        &|row, col| (cols - 1 - col, rows - 1 - row),
    ];
    let reflections = &reflections[..if rows == cols { 4 } else { 2 }];
    let of_cells = |reflect: &&dyn Fn(usize, usize) -> (usize, usize)| {
        let images = (0..rows * cols).map(|cell| reflect(cell / cols, cell % cols));
        Vec::from_iter(images.map(|(row, col)| row * cols + col))
    };
    reflections.iter().map(of_cells).find(|cells| cells[blank] == blank)
}

fn lazily<T>(length: usize) -> Vec<OnceLock<T>> {
    (0..length).map(|_| OnceLock::new()).collect()
}

impl Mirror {
    /// `None` if there is no reflection, or too few tiles lie on its axis to give one to each class of odd size.
    pub fn new(rows: usize, cols: usize, blank: usize, classes: &[usize]) -> Option<Self> {
        let cells = reflection(rows, cols, blank)?;
        let mut on_axis = (0..cells.len()).filter(|&cell| cell != blank && cells[cell] == cell);
        let odd_one = |size: &usize| {
            if size % 2 == 1 {
                Some(vec![on_axis.next()?])
            } else {
                Some(Vec::new())
            }
        };
        let mut homes: Vec<Vec<usize>> = classes.iter().map(odd_one).collect::<Option<_>>()?;
        let pairs = (0..cells.len()).filter(|&cell| cell < cells[cell]);
        let mut rest = pairs.flat_map(|cell| [cell, cells[cell]]).chain(on_axis);
        for (homes, size) in homes.iter_mut().zip(classes) {
            homes.extend(rest.by_ref().take(size - size % 2));
        }
        // The start is then in a block's first word. The first class stays as it is: a bit does not say which of its
        // last two tiles is which, so they must be reflections of each other or of themselves.
        homes[1..].iter_mut().for_each(|homes| homes.sort_unstable());
        Some(Self {
            cells,
            homes,
            bit_tables: lazily(factorial(classes[0])),
            order_tables: classes.iter().map(|&size| lazily(factorial(size))).collect(),
        })
    }

    /// The bit of the start, in its word.
    pub fn start_bit(&self) -> usize {
        rank(&self.homes[0]) / 2
    }

    /// For each of some cells, the place of its reflection in the reading order of theirs.
    fn new_places(&self, cells: &[usize]) -> Vec<usize> {
        let before = |cell: usize| {
            cells
                .iter()
                .filter(|&&other| self.cells[other] < self.cells[cell])
                .count()
        };
        cells.iter().copied().map(before).collect()
    }

    fn new_name(&self, class: usize, tile: usize) -> usize {
        let homes = &self.homes[class];
        let image = homes.iter().position(|&home| home == self.cells[homes[tile]]);
        image.expect("a class is its own reflection")
    }

    fn bit_table(&self, new_places: &[usize]) -> &BitTable {
        let build = || {
            let mut table = Box::new([[0; 256]; 8]);
            for bit in 0..BITS {
                let mut image = [0; 5];
                for (tile, place) in order_at(5, 2 * bit).into_iter().enumerate() {
                    image[self.new_name(0, tile)] = new_places[place];
                }
                let source = rank(&image) / 2;
                for byte in (0..256).filter(|byte| byte >> (source % 8) & 1 == 1) {
                    table[source / 8][byte] |= 1 << bit;
                }
            }
            table
        };
        self.bit_tables[rank(new_places)].get_or_init(build)
    }

    /// The rank of the reflection of each order of a class.
    fn order_table(&self, class: usize, new_places: &[usize]) -> &[usize] {
        let reflect = |order: Vec<usize>| {
            let mut image = vec![0; order.len()];
            for (place, tile) in order.into_iter().enumerate() {
                image[new_places[place]] = self.new_name(class, tile);
            }
            rank(&image)
        };
        self.order_tables[class][rank(new_places)].get_or_init(|| orders(new_places.len()).map(reflect).collect())
    }

    /// Works out the words of a block from its twin's. `cells` are those of each class in the block, ascending.
    pub fn reflect(&self, cells: &[Vec<usize>], twin: &[u64], words: &mut [u64]) {
        let bits = self.bit_table(&self.new_places(&cells[0]));
        let table = |class: usize| self.order_table(class, &self.new_places(&cells[class]));
        let inner = table(1);
        // For each run of words that differ only in the second class, the run that it comes from.
        let mut runs = vec![0];
        for class in 2..cells.len() {
            let lower = &runs;
            runs = Vec::from_iter(
                table(class)
                    .iter()
                    .flat_map(|rank| lower.iter().map(move |run| rank * lower.len() + run)),
            );
        }
        for (words, run) in words.chunks_mut(inner.len()).zip(runs) {
            let twin = &twin[run * inner.len()..];
            for (word, &source) in words.iter_mut().zip(inner) {
                let bytes = twin[source].to_le_bytes().into_iter().zip(bits);
                *word = bytes.fold(0, |word, (byte, bits)| word | bits[usize::from(byte)]);
            }
        }
    }
}
