//! Where each board has its bit.
//!
//! The tiles are split into classes. A board is then the blank's cell, the *pattern* of classes that its tiles show
//! in reading order, and the order of the tiles within each class. A *block* holds the boards of one blank and one
//! pattern: the first class, of five tiles, has its orders along the bits of a word, and the others along the words.
//! A slide takes a whole block to one other, and changes at most one class's order, the same way for all its boards.
//!
//! A word's 60 bits give the places of three of the five tiles. The order of the other two follows from the parity
//! invariant. Without that lemma each block has two *sheets*, for the even and the odd orders of the five.
//!
//! Blocks lie by the colour of the blank's cell, then by *segment* (a range of patterns), blank, pattern and sheet.

use kernel::library::sliding::Board;
use kernel::value::Method;

use super::absorb::{BITS, Reorder, order_at};
use super::mirror::Mirror;
use super::proofs::connected;
use super::{apart, around, factorial};

/// The sizes of the classes, for each number of cells that this layout serves. Small blocks fill sooner and so are
/// skipped more often, but each costs a little to visit.
pub fn classes(cells: usize) -> Option<Vec<usize>> {
    match cells {
        6..=12 => Some(vec![5, cells - 6]),
        14..=16 => Some(vec![5, (cells - 5) / 2, (cells - 6) / 2]),
        _ => None,
    }
}

/// A move of the blank, as seen from the board that it leads to.
#[derive(Clone, Copy)]
struct Edge {
    /// Where the blank was, among the cells of its colour.
    slot: usize,
    /// The tile's place in reading order now, and before.
    now: usize,
    before: usize,
}

/// The sizes of a layout, which are known without building it.
#[derive(Clone, Copy)]
pub struct Extent {
    pub block_words: usize,
    /// Patterns times sheets.
    columns: usize,
    /// The columns in one segment: a power of two.
    pub span: usize,
    /// The cells of the commoner colour.
    slots: usize,
    /// For each colour.
    pub segments: usize,
}

impl Extent {
    pub fn new(classes: &[usize], method: Method) -> Self {
        let tiles: usize = classes.iter().sum();
        let block_words = classes[1..].iter().copied().map(factorial).product::<usize>();
        let slots = tiles / 2 + 1;
        let columns = (factorial(tiles) / 120 / block_words) << u8::from(method == Method::Exhaustive);
        // A segment is a chunk of work and a file, so it should be a small part of the whole and take some megabytes.
        let column_bytes = 8 * block_words * slots;
        let bytes = (columns * column_bytes / 32).clamp(1 << 18, 1 << 23);
        let span = 1
            << (bytes / column_bytes)
                .max(32)
                .min(columns.next_power_of_two())
                .min(1024)
                .ilog2();
        Self {
            block_words,
            columns,
            span,
            slots,
            segments: columns.div_ceil(span),
        }
    }

    pub fn segment_blocks(&self) -> usize {
        self.slots * self.span
    }

    pub fn segment_words(&self) -> usize {
        self.segment_blocks() * self.block_words
    }

    pub fn blocks(&self) -> usize {
        2 * self.segments * self.segment_blocks()
    }

    pub fn bytes(&self) -> u64 {
        8 * self.blocks() as u64 * self.block_words as u64
    }

    /// The boards in a full block.
    pub fn full(&self) -> u32 {
        (BITS * self.block_words) as u32
    }
}

/// Where a board's bit is.
#[derive(Clone, Copy)]
pub struct Bit {
    pub block: usize,
    pub word: usize,
    pub bit: usize,
}

pub struct BlockLayout {
    pub extent: Extent,
    tiles: usize,
    classes: Vec<usize>,
    /// 1 if there are two sheets, and otherwise 0.
    sheet_bit: usize,
    /// Ascending, with two bits for a tile and the first tile highest.
    patterns: Vec<u32>,
    /// A pattern's rank is the sum of an entry for its high bits and one for its `low_bits`.
    ranks: [Vec<u32>; 2],
    low_bits: usize,
    /// For each colour, the edges into each of its cells. The start has colour 0.
    edges: [Vec<Vec<Edge>>; 2],
    /// By class, then by a tile's place within its class now and before.
    reorders: Vec<Vec<Vec<Reorder>>>,
    /// Its rows, its columns and the start's blank.
    frame: (usize, usize, usize),
    /// The cells of each colour.
    cells: [Vec<usize>; 2],
    mirror: Option<Mirror>,
    pub start: Bit,
}

impl BlockLayout {
    /// Names the tiles by their places on `start`, so that only its shape and its blank matter. There may be up to
    /// four classes, and the first has five tiles.
    pub fn new(start: &Board, classes: &[usize], method: Method) -> Self {
        // With short rows, a tile that moves passes few others.
        let rows = start.rows.max(start.cols);
        let cols = start.rows.min(start.cols);
        let blank = start.blank();
        let blank = if cols == start.cols {
            blank
        } else {
            blank % start.cols * cols + blank / start.cols
        };
        let extent = Extent::new(classes, method);
        let tiles = rows * cols - 1;
        let colour = |cell| apart(cols, cell, blank) % 2;
        let slot = |cell| (0..cell).filter(|&other| colour(other) == colour(cell)).count();
        let edges_into = |cell: usize| {
            let edge = |was| Edge {
                slot: slot(was),
                now: was - usize::from(was > cell),
                before: cell - usize::from(cell > was),
            };
            around(rows, cols, cell).into_iter().flatten().map(edge).collect()
        };
        let cells = [0, 1].map(|wanted| Vec::from_iter((0..=tiles).filter(|&cell| colour(cell) == wanted)));
        let edges = cells
            .each_ref()
            .map(|cells| cells.iter().copied().map(edges_into).collect());

        let mut patterns = Vec::new();
        list_patterns(0, &mut classes.to_vec(), &mut patterns);
        let low_bits = tiles / 2 * 2;
        let mut high = vec![u32::MAX; 1 << (2 * tiles - low_bits)];
        let mut low = vec![0; 1 << low_bits];
        for (&pattern, rank) in patterns.iter().zip(0..) {
            let first = &mut high[pattern as usize >> low_bits];
            *first = rank.min(*first);
            low[pattern as usize % (1 << low_bits)] = rank - *first;
        }

        let reorders_of = |class: usize| {
            let size = classes[class];
            let run = classes.iter().take(class).skip(1).copied().map(factorial).product();
            let reorder = |now: usize, before: usize| match (now.abs_diff(before), class) {
                (passed, _) if passed == 0 || passed >= cols => Reorder::None,
                (_, 0) => Reorder::bits(now, before),
                _ => Reorder::runs(size, run, extent.block_words, now, before),
            };
            (0..size)
                .map(|now| (0..size).map(|before| reorder(now, before)).collect())
                .collect()
        };
        Self {
            extent,
            tiles,
            classes: classes.to_vec(),
            sheet_bit: usize::from(method == Method::Exhaustive),
            patterns,
            ranks: [high, low],
            low_bits,
            edges,
            reorders: (0..classes.len()).map(reorders_of).collect(),
            frame: (rows, cols, blank),
            start: Bit {
                block: slot(blank) * extent.span,
                word: 0,
                bit: 0,
            },
            cells,
            mirror: None,
        }
    }

    /// The same, keeping only one of each block and its twin if the board has a mirror and there is one sheet.
    pub fn halved(mut self) -> Self {
        let (rows, cols, blank) = self.frame;
        self.mirror = Mirror::new(rows, cols, blank, &self.classes).filter(|_| self.sheet_bit == 0);
        if let Some(mirror) = &self.mirror {
            let class = |cell| mirror.homes.iter().position(|homes| homes.contains(&cell));
            self.start = Bit {
                block: self.block_with(blank, |cell| class(cell).expect("each tile has a class")),
                word: 0,
                bit: mirror.start_bit(),
            };
        }
        self
    }

    pub fn is_halved(&self) -> bool {
        self.mirror.is_some()
    }

    /// The block that holds the reflections of this one's boards. With no mirror, each block is its own twin.
    pub fn twin(&self, block: usize) -> usize {
        let Some(mirror) = &self.mirror else { return block };
        let class = self.classes_in(block);
        self.block_with(mirror.cells[self.blank_in(block)], |cell| class(mirror.cells[cell]))
    }

    /// Blocks are chosen by their blank where they can be, so that most moves lead from one kept block to another.
    #[inline]
    pub fn is_kept(&self, block: usize) -> bool {
        let Some(mirror) = &self.mirror else { return true };
        let blank = self.blank_in(block);
        blank < mirror.cells[blank] || (blank == mirror.cells[blank] && block <= self.twin(block))
    }

    /// Works out the words of a block that is not kept, from its twin's.
    pub fn reflect(&self, block: usize, twin: &[u64], words: &mut [u64]) {
        let blank = self.blank_in(block);
        let class = self.classes_in(block);
        let mut cells = vec![Vec::new(); self.classes.len()];
        for cell in (0..=self.tiles).filter(|&cell| cell != blank) {
            cells[class(cell)].push(cell);
        }
        let mirror = self.mirror.as_ref().expect("with no mirror every block is kept");
        mirror.reflect(&cells, twin, words);
    }

    fn blank_in(&self, block: usize) -> usize {
        let Extent {
            span, segments, slots, ..
        } = self.extent;
        self.cells[block / span / slots / segments][block / span % slots]
    }

    /// The class on each cell but the blank's, in a block of the one sheet.
    fn classes_in(&self, block: usize) -> impl Fn(usize) -> usize {
        let Extent {
            span, segments, slots, ..
        } = self.extent;
        let blank = self.blank_in(block);
        let pattern = self.patterns[block / span / slots % segments * span + block % span];
        let last = self.tiles - 1;
        move |cell| (pattern >> (2 * (last + usize::from(cell > blank) - cell)) & 3) as usize
    }

    fn block_with(&self, blank: usize, class: impl Fn(usize) -> usize) -> usize {
        let Extent {
            span, segments, slots, ..
        } = self.extent;
        let cells = (0..=self.tiles).filter(|&cell| cell != blank);
        let column = self.rank(cells.fold(0, |pattern, cell| pattern << 2 | class(cell) as u32));
        let (colour, slot) = match self.cells[0].binary_search(&blank) {
            Ok(slot) => (0, slot),
            Err(before) => (1, blank - before),
        };
        ((colour * segments + column / span) * slots + slot) * span + column % span
    }

    #[inline(always)]
    fn rank(&self, pattern: u32) -> usize {
        let high = self.ranks[0][pattern as usize >> self.low_bits];
        (high + self.ranks[1][pattern as usize & ((1 << self.low_bits) - 1)]) as usize
    }

    /// The board that has a bit, if there is only the one sheet and the layout is not halved. `start` is the one that the layout was made for.
    pub fn board(&self, start: &Board, Bit { block, word, bit }: Bit) -> Board {
        let Extent {
            span, segments, slots, ..
        } = self.extent;
        // The start's cells, in the layout's reading order.
        let mut cells: Vec<usize> = (0..start.tiles.len()).collect();
        if start.rows < start.cols {
            cells.sort_by_key(|cell| cell % start.cols);
        }
        let names: Vec<u16> = cells
            .iter()
            .map(|&cell| start.tiles[cell])
            .filter(|&tile| tile != 0)
            .collect();
        let segment = block / span / slots;
        let has_colour = |&cell: &usize| apart(start.cols, cell, start.blank()) % 2 == segment / segments;
        let blank = cells.iter().copied().filter(has_colour).nth(block / span % slots);
        cells.retain(|&cell| Some(cell) != blank);
        let pattern = self.patterns[segment % segments * span + block % span];
        let with_first_class = |rank: usize| {
            let mut first = vec![0; 5];
            order_at(5, rank)
                .into_iter()
                .enumerate()
                .for_each(|(tile, place)| first[place] = tile);
            let mut orders = vec![first.into_iter()];
            let mut rest = word;
            for &size in &self.classes[1..] {
                orders.push(order_at(size, rest % factorial(size)).into_iter());
                rest /= factorial(size);
            }
            let mut board = start.clone();
            board.tiles.fill(0);
            for (place, &cell) in cells.iter().enumerate() {
                let class = (pattern >> (2 * (self.tiles - 1 - place)) & 3) as usize;
                let own = orders[class]
                    .next()
                    .expect("a pattern has each class as often as it has tiles");
                board.tiles[cell] = names[self.classes[..class].iter().sum::<usize>() + own];
            }
            board
        };
        Some(with_first_class(2 * bit))
            .filter(|board| connected(start, board))
            .unwrap_or_else(|| with_first_class(2 * bit + 1))
    }

    /// Visits each block of a segment, with the blocks one move away that are `wanted` and how to reorder them.
    /// Segments are numbered through both colours. Blocks of one pattern come together, as they share sources.
    #[inline(always)]
    pub fn for_each_block<'a>(
        &'a self,
        segment: usize,
        wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(usize, &[(usize, &'a Reorder)]),
    ) {
        let Extent {
            span,
            segments,
            columns,
            slots,
            ..
        } = self.extent;
        let colour = segment / segments;
        let first = segment % segments * span;
        let span_bits = span.ilog2();
        let source = |slot: usize, column: usize| {
            ((((1 - colour) * segments + (column >> span_bits)) * slots + slot) << span_bits) + (column & (span - 1))
        };
        let mut sources = [(0, &Reorder::None); 4];
        for column in first..columns.min(first + span) {
            for (slot, edges) in self.edges[colour].iter().enumerate() {
                let mut found = 0;
                for edge in edges {
                    let (from, reorder) = self.undo(column, edge);
                    sources[found] = (source(edge.slot, from), reorder);
                    found += usize::from(wanted(sources[found].0));
                }
                visit((segment * slots + slot) * span + column - first, &sources[..found]);
            }
        }
    }

    /// The column that an edge came from.
    #[inline(always)]
    fn undo(&self, column: usize, edge: &Edge) -> (usize, &Reorder) {
        if edge.now == edge.before {
            return (column, &Reorder::None);
        }
        let pattern = self.patterns[column >> self.sheet_bit];
        let [now, before] = [edge.now, edge.before].map(|place| 2 * (self.tiles - 1 - place));
        let class = pattern >> now & 3;
        let others = (pattern >> now >> 2 << now) | (pattern & ((1 << now) - 1));
        let earlier = ((others >> before << 2 | class) << before) | (others & ((1 << before) - 1));
        let differing = others ^ (class * 0x5555_5555);
        let peers = !(differing | differing >> 1) & 0x5555_5555 & ((1 << (2 * self.tiles - 2)) - 1);
        let [now, before] = [now, before].map(|shift| (peers >> shift).count_ones() as usize);
        let sheet = (column ^ if class == 0 { now ^ before } else { 0 }) & self.sheet_bit;
        (
            self.rank(earlier) << self.sheet_bit | sheet,
            &self.reorders[class as usize][now][before],
        )
    }
}

fn list_patterns(prefix: u32, left: &mut [usize], patterns: &mut Vec<u32>) {
    if left.iter().all(|&tiles| tiles == 0) {
        patterns.push(prefix);
    }
    for class in 0..left.len() {
        if left[class] > 0 {
            left[class] -= 1;
            list_patterns(prefix << 2 | class as u32, left, patterns);
            left[class] += 1;
        }
    }
}
