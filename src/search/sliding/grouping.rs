//! Which tiles share a pattern database. A tile is known by its cell on the goal.

use super::around;

/// The attempts at a grouping, and the exchanges tried in each.
const ATTEMPTS: usize = 24;
const EXCHANGES: usize = 2000;

/// A goal, as far as its databases depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub rows: usize,
    pub cols: usize,
    pub blank: usize,
}

impl Frame {
    pub fn cells(self) -> usize {
        self.rows * self.cols
    }

    /// The one that stands for all its turns and mirror images, and up to two ways to map these cells onto its own.
    pub fn standard(self) -> (Self, Vec<Vec<usize>>) {
        let rows = self.rows.max(self.cols);
        let cols = self.rows.min(self.cols);
        let mut maps = Vec::new();
        for way in 0..8 {
            let [is_transposed, is_upturned, is_mirrored] = [1, 2, 4].map(|bit| way & bit != 0);
            if (if is_transposed { self.cols } else { self.rows }) != rows {
                continue;
            }
            let image = |cell: usize| {
                let mut place = [cell / self.cols, cell % self.cols];
                place.rotate_left(is_transposed.into());
                let row = if is_upturned { rows - 1 - place[0] } else { place[0] };
                let col = if is_mirrored { cols - 1 - place[1] } else { place[1] };
                row * cols + col
            };
            maps.push(Vec::from_iter((0..self.cells()).map(image)));
        }
        let blank = maps.iter().fold(usize::MAX, |least, map| least.min(map[self.blank]));
        maps.retain(|map| map[self.blank] == blank);
        maps.dedup();
        maps.truncate(2);
        (Self { rows, cols, blank }, maps)
    }

    /// Groups of this size, and one of what is left over. Tiles get in one another's way most when their homes are side by
    /// side, so as many such pairs as possible share a group. It is the same on every run.
    pub fn groups(self, size: usize) -> Vec<Vec<usize>> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut homes: Vec<usize> = (0..self.cells()).filter(|&cell| cell != self.blank).collect();
        let mut best = homes.clone();
        for _ in 0..if size > 1 { ATTEMPTS } else { 0 } {
            random.shuffle(&mut homes);
            let mut score = self.score(&homes, size);
            for _ in 0..EXCHANGES {
                let [a, b] = [(); 2].map(|()| random.u32(..homes.len() as u32) as usize);
                homes.swap(a, b);
                match self.score(&homes, size) {
                    new if new >= score => score = new,
                    _ => homes.swap(a, b),
                }
            }
            if score > self.score(&best, size) {
                best.clone_from(&homes);
            }
        }
        best.chunks_mut(size).for_each(<[usize]>::sort_unstable);
        best.chunks(size).map(<[usize]>::to_vec).collect()
    }

    /// The neighbours that share a group. Of two groupings with as many, the better keeps its large groups away from the
    /// blank, since tiles are harder to bring home there.
    fn score(self, homes: &[usize], size: usize) -> (u32, usize) {
        let mut pairs = 0;
        let mut remoteness = 0;
        for group in homes.chunks(size) {
            let set = group.iter().fold(0u64, |set, &cell| set | 1 << cell);
            for &cell in group {
                let [_, _, right, down] = around(self.rows, self.cols, cell);
                pairs += [right, down]
                    .into_iter()
                    .flatten()
                    .filter(|&other| set >> other & 1 == 1)
                    .count() as u32;
                remoteness += group.len() * super::apart(self.cols, cell, self.blank);
            }
        }
        (pairs, remoteness)
    }
}
