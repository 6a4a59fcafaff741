//! graph6 and sparse6, the formats of Brendan McKay's nauty. Each letter from `?` to `~` holds six bits.

use std::io::{self, BufReader, Read};

use crate::value::graph::{Graph, MAX_VERTICES};
use crate::value::spool::Lines;

/// No graph of `MAX_VERTICES` takes a longer line.
const MAX_LINE: usize = 10_000;
/// A file is copied to the temporary folder.
pub const MAX_FILE_BYTES: u64 = 64 << 30;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const HEADERS: [&[u8]; 3] = [BYTE_ORDER_MARK, b">>graph6<<", b">>sparse6<<"];

#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    #[error("it has more than the limit of {MAX_VERTICES} vertices")]
    TooLarge,
    #[error("it has a loop or a repeated edge, and graphs here are simple")]
    NotSimple,
    #[error("it is longer than any graph of {MAX_VERTICES} vertices takes")]
    LongLine,
    #[error("the file is larger than the limit of 64 GiB")]
    LongFile,
    #[error("a graph6 line for {order} vertices has {wanted} letters after their number, and this has {found}")]
    Length { order: usize, wanted: usize, found: usize },
    #[error("it ends before its number of vertices does")]
    CutShort,
    #[error("its last letter has bits that stand for no pair of vertices")]
    Padding,
    #[error("`{}` is no letter of graph6 or sparse6", .0.escape_ascii())]
    Letter(u8),
    #[error("this is {0}")]
    Other(&'static str),
}

/// The pairs of vertices, in the order of their bits.
fn pairs(order: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..order).flat_map(|v| (0..v).map(move |u| (u, v)))
}

pub fn to_graph6(graph: &Graph) -> String {
    let order = graph.order();
    let mut sixes = if order < 63 {
        vec![order]
    } else {
        vec![63, 0, order / 64, order % 64]
    };
    let bits: Vec<bool> = pairs(order).map(|(u, v)| graph.is_adjacent(u, v)).collect();
    sixes.extend(bits.chunks(6).map(|six| number(six) << (6 - six.len())));
    sixes.into_iter().map(|six| char::from(b'?' + six as u8)).collect()
}

/// The highest bit comes first.
fn number(bits: &[bool]) -> usize {
    bits.iter().fold(0, |number, &bit| 2 * number + usize::from(bit))
}

/// Files that were joined have a header in the middle, so any line may have one.
pub fn without_header(line: &[u8]) -> &[u8] {
    HEADERS
        .iter()
        .fold(line, |line, header| line.strip_prefix(*header).unwrap_or(line))
        .trim_ascii()
}

pub fn parse(line: &[u8]) -> Result<Graph, Malformed> {
    let letters = match line {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, ..] => {
            return Err(Malformed::Other("UTF-16: save the file as UTF-8"));
        }
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, ..] | [b'B', b'Z', b'h', b'1'..=b'9', ..] => {
            return Err(Malformed::Other("a compressed file: unpack it first"));
        }
        [b'&', ..] | [b'>', b'>', b'd', ..] => {
            return Err(Malformed::Other("digraph6, and graphs here have no directions"));
        }
        [b';', ..] => return Err(Malformed::Other("incremental sparse6: convert it with `copyg -s`")),
        [b'>', b'>', b'p', ..] => return Err(Malformed::Other("planar code: run `plantri -g` for graph6")),
        [b':', letters @ ..] | letters => letters,
    };
    if let Some(&letter) = letters.iter().find(|letter| !(b'?'..=b'~').contains(letter)) {
        return Err(Malformed::Letter(letter));
    }
    let bits: Vec<bool> = letters
        .iter()
        .flat_map(|letter| (0..6).rev().map(move |bit| (letter - b'?') >> bit & 1 == 1))
        .collect();
    let (order, rest) = match letters {
        [b'~', _, _, _, ..] => (number(&bits[6..24]), &bits[24..]),
        [] | [b'~', ..] => return Err(Malformed::CutShort),
        _ => (number(&bits[..6]), &bits[6..]),
    };
    match line[0] {
        _ if order > MAX_VERTICES => Err(Malformed::TooLarge),
        b':' => sparse(order, rest),
        _ => dense(order, rest),
    }
}

fn dense(order: usize, bits: &[bool]) -> Result<Graph, Malformed> {
    let used = order * order.saturating_sub(1) / 2;
    let wanted = used.div_ceil(6);
    if bits.len() != 6 * wanted {
        return Err(Malformed::Length {
            order,
            wanted,
            found: bits.len() / 6,
        });
    }
    if bits[used..].contains(&true) {
        return Err(Malformed::Padding);
    }
    let mut graph = Graph::empty(order);
    pairs(order)
        .zip(bits)
        .filter(|(_, bit)| **bit)
        .for_each(|((u, v), _)| graph.join(u, v));
    Ok(graph)
}

/// Each group is a bit that moves on to the next vertex, and then a vertex to jump forward to or to join.
fn sparse(order: usize, bits: &[bool]) -> Result<Graph, Malformed> {
    let width = order.next_power_of_two().ilog2() as usize;
    let mut graph = Graph::empty(order);
    let mut current = 0;
    for (place, group) in bits.chunks_exact(1 + width).enumerate() {
        let other = number(&group[1..]);
        current += usize::from(group[0]);
        if current.max(other) >= order {
            // Only the padding of the last letter may pass the last vertex.
            let is_padding = bits.len() - place * group.len() <= 6;
            return if is_padding { Ok(graph) } else { Err(Malformed::Padding) };
        }
        if other > current {
            current = other;
        } else if other == current || graph.is_adjacent(other, current) {
            return Err(Malformed::NotSimple);
        } else {
            graph.join(other, current);
        }
    }
    Ok(graph)
}

/// The graphs of a file, one to a line, without headers or blank lines. An error names the first line that is no graph.
pub fn read_file(file: impl Read) -> io::Result<Lines> {
    Lines::collect(|add| {
        let mut line = Vec::new();
        let mut number = 1u64;
        let mut previous = 0;
        for (byte, place) in BufReader::new(file).bytes().chain([Ok(b'\n')]).zip(0..) {
            let byte = byte?;
            let refused = |cause| io::Error::new(io::ErrorKind::InvalidData, format!("line {number}: {cause}"));
            if place > MAX_FILE_BYTES {
                return Err(refused(Malformed::LongFile));
            }
            if line.len() == MAX_LINE {
                // A file of another kind may have no line ends, and is better named for what it is.
                let kind = parse(&line).err().filter(|cause| matches!(cause, Malformed::Other(_)));
                return Err(refused(kind.unwrap_or(Malformed::LongLine)));
            }
            if !b"\r\n".contains(&byte) {
                line.push(byte);
            } else {
                let text = without_header(&line);
                if !text.is_empty() {
                    parse(text).map_err(refused)?;
                    add(text)?;
                }
                line.clear();
                number += u64::from([previous, byte] != *b"\r\n");
            }
            previous = byte;
        }
        Ok(())
    })
}
