//! Chooses how to count layers: by frontiers while they are thin, and otherwise with a bit for every board.

use std::io::{self, Read};
use std::time::Duration;

use kernel::budget::Halt;
use kernel::library::sliding::Board;
use kernel::value::Method;

use super::census::overhead;
use super::dense::{Dense, Place};
use super::frontier::{Keep, Layer, Packing};
use super::layout::{BlockLayout, Extent, classes};
use super::mirror::reflection;
use super::{around, disk, format, is_line};
use crate::job::{Duty, Forecast, Job, fits, read_list, release_memory, unknown_format, write_list};

/// Frontiers give way to bits once they have met one part in this many of all boards.
const THIN: u64 = 32;

/// Measured seconds of one core: for a word of a frontier, and for a bit and a step in memory.
const FRONTIER_RATE: f64 = 20e-9;
const MEMORY_RATE: f64 = 1e-11;
/// From disk, 2 by 7 reads and writes 0.08 bytes for a bit and a step. The disk is taken to move 320 MB a second.
const DISK_RATE: f64 = 0.08 / 320e6;
/// A search with more bytes than this is forecast as running from disk.
const LARGE_MEMORY: u64 = 64 << 30;

/// Whether the search may lean on parity. It must not matter here which search the memory allows.
pub fn may_use_parity(start: &Board, method: Method) -> bool {
    method == Method::Any && Bits::new(start, method).is_some()
}

pub fn search(start: &Board, depth: Option<u64>, method: Method, job: &Job) -> Result<Vec<u64>, Halt> {
    let bits = Bits::new(start, method);
    let packing = Packing::new(start);
    if depth.is_none() && start.tiles.len() > 16 && !is_line(start) {
        return Err(Halt::TooLarge(
            "all the layers of a board are searched only up to 16 cells; give a depth".into(),
        ));
    }
    let last = depth.unwrap_or(u64::MAX);
    let saved = job.restore(|format, input| match (format, &bits) {
        (format::FRONTIER, _) => Ok(Saved::Frontier(Frontier::read(input, &packing, job)?)),
        (format::BLOCKS_INLINE | format::BLOCKS_IN_FILES | format::HALF_IN_FILES, Some(bits)) => {
            let kept = if format == format::HALF_IN_FILES {
                Kept::Half
            } else {
                Kept::All
            };
            let place = match format {
                format::BLOCKS_INLINE => bits.place(last, kept, job),
                _ => Place::Disk(bits.room(last, kept, job.duty())),
            };
            let search = Dense::resume(&bits.extent, || bits.layout(kept), place, (format, input), job)?;
            Ok(Saved::Dense(search.map(Box::new)))
        }
        _ => Err(unknown_format(format)),
    })?;
    let frontier = match saved {
        Some(Saved::Dense(search)) => return search?.run(last, job),
        Some(Saved::Frontier(frontier)) => frontier,
        None => Ok(Frontier {
            sizes: vec![1],
            layer: packing.first_layer(start),
        }),
    };
    let most = bits
        .as_ref()
        .map_or(u64::MAX, |bits| if depth.is_some() { bits.boards() / THIN } else { 0 });
    let shortage = match frontier.and_then(|frontier| frontier.run(&packing, last, most, job)) {
        Ok(Some(sizes)) => return Ok(sizes),
        Ok(None) => None,
        Err(halt @ Halt::Memory { .. }) if bits.is_some() => {
            // The frontiers are gone, but their memory would still count against the bits.
            release_memory(job.budget.memory_limit());
            Some(halt)
        }
        Err(halt) => return Err(halt),
    };
    let bits = bits.expect("frontiers give way only to bits");
    let place = bits.place(last, bits.kept_on_disk(), job);
    // Reflecting blocks takes more time than it saves, unless they would have to be read and written.
    let kept = if place == Place::Memory {
        Kept::All
    } else {
        bits.kept_on_disk()
    };
    match (Dense::start(&bits.extent, || bits.layout(kept), place, job), shortage) {
        // More memory for the frontiers is the smaller thing to ask for.
        (Err(Halt::Disk { .. }), Some(shortage)) => Err(shortage),
        (search, _) => search?.run(last, job),
    }
}

/// The boards at one distance, packed and in no useful order.
pub fn boards_at(start: &Board, distance: u64, packing: &Packing, job: &Job) -> Result<Vec<u64>, Halt> {
    let bits = Bits::new(start, Method::Any);
    let most = bits.as_ref().map_or(u64::MAX, |bits| bits.boards() / THIN);
    let mut layer = packing.first_layer(start);
    let mut met = 0;
    for depth in 1..=distance {
        met += layer.boards;
        if let Some(bits) = bits.as_ref().filter(|_| met > most) {
            let place = bits.place(distance, Kept::All, job);
            let search = Dense::start(&bits.extent, || bits.layout(Kept::All), place, job)?;
            return search.harvest(distance, job, &|layout, place| {
                packing.words_of(&layout.board(start, place))
            });
        }
        layer = packing.next_layer(&layer, Keep::All, &format!("layer {depth}"), job)?;
        if layer.boards == 0 {
            break;
        }
    }
    job.budget.reserve(packing.bytes(layer.boards))?;
    Ok(packing.boards(&layer))
}

enum Saved {
    Frontier(Result<Frontier, Halt>),
    Dense(Result<Box<Dense>, Halt>),
}

/// The sizes of the layers so far, and the last of them.
struct Frontier {
    sizes: Vec<u64>,
    layer: Layer,
}

impl Frontier {
    fn read(input: &mut dyn Read, packing: &Packing, job: &Job) -> io::Result<Result<Self, Halt>> {
        let sizes: Vec<u64> = read_list(input)?;
        fits(sizes.first() == Some(&1) && sizes.iter().all(|size| (1..1 << 48).contains(size)))?;
        let boards = sizes[sizes.len() - 1];
        if let Err(halt) = job.budget.reserve(packing.bytes(boards)) {
            return Ok(Err(halt));
        }
        Ok(Ok(Self {
            sizes,
            layer: Layer::read(input, packing, boards)?,
        }))
    }

    /// The sizes up to `depth`, unless `most` boards are met first.
    fn run(mut self, packing: &Packing, depth: u64, most: u64, job: &Job) -> Result<Option<Vec<u64>>, Halt> {
        while self.sizes.len() as u64 <= depth {
            if self.sizes.iter().sum::<u64>() > most {
                return Ok(None);
            }
            // The last layer is the largest, and need not be stored.
            let keep = if self.sizes.len() as u64 == depth {
                Keep::Count
            } else {
                Keep::All
            };
            let bytes = packing.bytes(self.layer.boards);
            let next = packing.next_layer(&self.layer, keep, &format!("layer {}", self.sizes.len()), job);
            match next {
                Ok(Layer { boards: 0, .. }) => break,
                Ok(next) => {
                    self.sizes.push(next.boards);
                    self.layer = next;
                    if self.sizes.len() as u64 <= depth && job.save_due(2 * bytes) {
                        self.save(job)?;
                    }
                }
                Err(halt) => return self.stop(halt, job),
            }
            if let [.., before, last] = self.sizes[..]
                && last > 1 << 16
                && (self.sizes.len() as u64) < depth
            {
                // Layers grow by a factor that falls slowly.
                let expected = 0.95 * last as f64 * last as f64 / before as f64;
                if let Err(halt) = job.budget.reserve(packing.bytes(expected as u64)) {
                    return self.stop(halt, job);
                }
            }
        }
        Ok(Some(self.sizes))
    }

    /// Saves, unless the layers are quicker to find again, and passes the halt on.
    fn stop<T>(&self, halt: Halt, job: &Job) -> Result<T, Halt> {
        if job.save_on(&halt) && self.layer.boards > 1 << 16 {
            self.save(job)?;
        }
        Err(halt)
    }

    fn save(&self, job: &Job) -> Result<(), Halt> {
        job.save(format::FRONTIER, |out| {
            write_list(out, &self.sizes).and_then(|()| self.layer.write(out))
        })
    }
}

/// Which blocks have their words kept.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kept {
    All,
    /// One of each block and its mirror image.
    Half,
}

/// A board that can be searched with one bit for each of its arrangements.
struct Bits<'a> {
    start: &'a Board,
    method: Method,
    classes: Vec<usize>,
    extent: Extent,
}

impl<'a> Bits<'a> {
    fn new(start: &'a Board, method: Method) -> Option<Self> {
        let classes = classes(start.tiles.len()).filter(|_| !is_line(start) && start.metric.is_single())?;
        Some(Self {
            start,
            method,
            extent: Extent::new(&classes, method),
            classes,
        })
    }

    fn layout(&self, kept: Kept) -> BlockLayout {
        let layout = BlockLayout::new(self.start, &self.classes, self.method);
        if kept == Kept::Half { layout.halved() } else { layout }
    }

    fn kept_on_disk(&self) -> Kept {
        let has_mirror = reflection(self.start.rows, self.start.cols, self.start.blank()).is_some();
        if has_mirror && self.method == Method::Any {
            Kept::Half
        } else {
            Kept::All
        }
    }

    fn bytes(&self, kept: Kept) -> u64 {
        self.extent.bytes() >> u8::from(kept == Kept::Half)
    }

    fn boards(&self) -> u64 {
        (3..=self.start.tiles.len() as u64).product()
    }

    fn place(&self, depth: u64, kept_on_disk: Kept, job: &Job) -> Place {
        let fits =
            self.extent.bytes() + overhead(&self.extent) + job.budget.memory_limit() / 24 <= job.budget.memory_left();
        if fits {
            Place::Memory
        } else {
            Place::Disk(self.room(depth, kept_on_disk, job.duty()))
        }
    }

    /// No more blocks are met than there are walks.
    fn room(&self, depth: u64, kept: Kept, duty: Duty) -> u64 {
        let blocks: f64 = walks(self.start, depth).sum();
        let met = (blocks * 8.0 * self.extent.block_words as f64) as u64;
        disk::room(self.bytes(kept).min(met), duty)
    }
}

/// For each length up to `depth` or 200, the number of walks that never undo the move just made.
fn walks(start: &Board, depth: u64) -> impl Iterator<Item = f64> {
    // The walks that end at each cell and may go on in each direction.
    let mut open = vec![[0.0; 4]; start.tiles.len()];
    open[start.blank()] = [1.0; 4];
    let longer = (0..depth.min(200)).map(move |_| {
        let mut next = vec![[0.0; 4]; open.len()];
        let mut total = 0.0;
        for (cell, walks) in open.iter().enumerate() {
            for (direction, to) in around(start.rows, start.cols, cell).into_iter().enumerate() {
                let Some(to) = to else { continue };
                total += walks[direction];
                (0..4)
                    .filter(|&on| on != 3 - direction)
                    .for_each(|on| next[to][on] += walks[direction]);
            }
        }
        open = next;
        total
    });
    [1.0].into_iter().chain(longer)
}

pub fn forecast(start: &Board, depth: Option<u64>, method: Method) -> Forecast {
    if !start.metric.is_single() {
        return Forecast {
            engine: "sliding, frontiers".into(),
            ..Forecast::default()
        };
    }
    let last = depth.unwrap_or(u64::MAX);
    // The share of walks that are the one shortest way to their board, fitted to the first 30 layers of 4 by 4.
    let boards_among = |(walks, length): (f64, u32)| walks * (-0.0028 * f64::from(length * length.min(40))).exp();
    let sizes: Vec<f64> = walks(start, last).zip(0..).map(boards_among).collect();
    let met = sizes.iter().sum::<f64>();
    let words = Packing::new(start).words as f64;
    let stored = 8.0 * words * sizes.iter().rev().skip(1).take(2).sum::<f64>();
    let frontiers_serve =
        |bits: &Bits| depth.is_some() && met < (bits.boards() / THIN) as f64 && stored < LARGE_MEMORY as f64;
    let Some(bits) = Bits::new(start, method).filter(|bits| !frontiers_serve(bits)) else {
        let time = Duration::try_from_secs_f64(met * words * FRONTIER_RATE).ok();
        return Forecast {
            engine: "sliding, frontiers".into(),
            cases: Some(met.round()),
            memory: stored as u64,
            disk: 0,
            time,
        };
    };
    // The known diameters are close to this.
    let diameter = (start.tiles.len() * (start.rows + start.cols)) as f64 * 0.75;
    let work = |kept| 7.5 * bits.bytes(kept) as f64 * diameter.min(last as f64);
    let (engine, memory, disk, seconds) = if bits.extent.bytes() < LARGE_MEMORY {
        (
            "sliding, word-parallel",
            bits.extent.bytes(),
            0,
            work(Kept::All) * MEMORY_RATE,
        )
    } else {
        (
            "sliding, word-parallel from disk (projected)",
            disk::worker_bytes(&bits.extent),
            bits.room(last, bits.kept_on_disk(), Duty::Alone),
            work(bits.kept_on_disk()) * DISK_RATE,
        )
    };
    Forecast {
        engine: engine.into(),
        cases: Some(if depth.is_some() {
            met.min(bits.boards() as f64).round()
        } else {
            bits.boards() as f64
        }),
        memory: memory + overhead(&bits.extent),
        disk,
        time: Duration::try_from_secs_f64(seconds).ok(),
    }
}
