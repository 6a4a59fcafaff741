//! Verifying a table of outcomes in one pass. `docs/certificates.md` specifies its bytes.
//!
//! Each entry must follow by [`Worth::of`] from the entries of its options, which must all be there. Then every win and loss
//! is right, by induction on remoteness. So is every draw: it has no move to a loss, and it ends so or has a move to a draw.

use std::io::Read;

use lz4_flex::frame::FrameDecoder;

use super::examiner::Examiner;
use crate::eval::{Bounds, Evaluator, Ids, WrittenSystem};
use crate::evidence::cases::{SystemEvidence, SystemProof};
use crate::evidence::{Fault, Finding, Piece, require};
use crate::value::{State, Value, Worth, state};

/// The most bits in a position.
pub const MAX_BITS: usize = 1024;
/// A part whose type has one value takes no bit, so the parts have a limit of their own.
const MAX_PARTS: usize = 16 * MAX_BITS;
const CHUNK: usize = 256;

/// How the values of one declared type are written as bits, the lowest first.
#[derive(Clone)]
enum Code {
    /// By their distance from the least.
    Integer {
        least: i64,
        bits: usize,
    },
    /// By their place among these.
    Listed(Vec<Value>),
    /// With a bit for each of these.
    Subset(Vec<Value>),
    List(Vec<Code>),
    Tuple(Vec<Code>),
    /// For each place, a 1 and the member, or else as many 0s.
    Queue(Box<Code>, usize),
}

fn bits_for(most: u64) -> usize {
    (u64::BITS - most.leading_zeros()) as usize
}

impl Code {
    fn new(bounds: &Bounds) -> Option<Self> {
        let integer = |least: i64, most: i64| Self::Integer {
            least,
            bits: bits_for(most.abs_diff(least)),
        };
        let code = match bounds {
            Bounds::Range(low, high) => integer(low.as_i64()?, high.as_i64()?),
            Bounds::Int => integer(i64::MIN, i64::MAX),
            Bounds::Id(ids) => integer(1, ids.count as i64),
            Bounds::Bool | Bounds::OneOf(_) => Self::Listed(bounds.values(usize::MAX - 1)?),
            Bounds::Ids(ids) => Self::Listed(vec![Value::list(1..=ids.count)]),
            Bounds::Perm(n) => integer(1, *n as i64).repeated(*n)?,
            Bounds::Array(member, length) | Bounds::ById(member, Ids { count: length, .. }) => {
                Self::new(member)?.repeated(*length)?
            }
            Bounds::Tuple(parts, _) => Self::Tuple(parts.iter().map(Self::new).collect::<Option<_>>()?),
            Bounds::Set(member) => Self::Subset(member.values(MAX_BITS)?),
            Bounds::Queue(member, _, most) if *most <= MAX_BITS => Self::Queue(Box::new(Self::new(member)?), *most),
            Bounds::Queue(..) => return None,
        };
        (code.bits() <= MAX_BITS && code.parts() <= MAX_PARTS).then_some(code)
    }

    fn repeated(self, times: usize) -> Option<Self> {
        (self.parts().checked_mul(times)? <= MAX_PARTS).then(|| Self::List(vec![self; times]))
    }

    fn parts(&self) -> usize {
        1 + match self {
            Self::Integer { .. } | Self::Listed(_) | Self::Subset(_) => 0,
            Self::List(parts) | Self::Tuple(parts) => parts.iter().map(Self::parts).sum(),
            Self::Queue(member, places) => places * member.parts(),
        }
    }

    fn bits(&self) -> usize {
        match self {
            Self::Integer { bits, .. } => *bits,
            Self::Listed(values) => bits_for(values.len() as u64 - 1),
            Self::Subset(values) => values.len(),
            Self::List(parts) | Self::Tuple(parts) => parts.iter().map(Self::bits).sum(),
            Self::Queue(member, places) => places * (1 + member.bits()),
        }
    }

    /// The value is within its bounds. `None` if an `int` has outgrown 64 bits.
    fn write(&self, value: &Value, out: &mut Vec<bool>) -> Option<()> {
        let mut number = |n: u64| out.extend((0..self.bits()).map(|bit| n >> bit & 1 == 1));
        match self {
            Self::Integer { least, .. } => number(value.as_i64()?.abs_diff(*least)),
            Self::Listed(values) => number(values.binary_search(value).ok()? as u64),
            Self::Subset(values) => out.extend(values.iter().map(|member| value.items().binary_search(member).is_ok())),
            Self::List(parts) | Self::Tuple(parts) => parts
                .iter()
                .zip(value.items())
                .try_for_each(|(part, item)| part.write(item, out))?,
            Self::Queue(member, _) => {
                let end = out.len() + self.bits();
                for item in value.items() {
                    out.push(true);
                    member.write(item, out)?;
                }
                out.resize(end, false);
            }
        }
        Some(())
    }

    /// It takes just its own bits. Nothing rests on this: what it gives is written again, and compared.
    fn read(&self, bits: &mut dyn Iterator<Item = bool>) -> Value {
        let mut number = || {
            (0..self.bits())
                .zip(&mut *bits)
                .map(|(place, bit)| u64::from(bit) << place)
                .sum::<u64>()
        };
        match self {
            Self::Integer { least, .. } => least.wrapping_add_unsigned(number()).into(),
            Self::Listed(values) => values[number() as usize % values.len()].clone(),
            Self::Subset(values) => Value::set(
                values
                    .iter()
                    .zip(bits)
                    .filter(|&(_, bit)| bit)
                    .map(|(member, _)| member.clone()),
            ),
            Self::List(parts) => Value::list(parts.iter().map(|part| part.read(bits))),
            Self::Tuple(parts) => Value::tuple(parts.iter().map(|part| part.read(bits))),
            Self::Queue(member, places) => {
                let all = (0..*places).map(|_| (bits.next() == Some(true), member.read(bits)));
                Value::list(all.filter_map(|(is_there, item)| is_there.then_some(item)))
            }
        }
    }
}

/// Each entry is a position and then the four bytes of its worth's code, and the entries are ascending.
struct Table<'t> {
    code: Code,
    entries: Vec<&'t [u8]>,
}

impl Table<'_> {
    fn bytes_of(&self, position: &State) -> Option<Vec<u8>> {
        let mut bits = Vec::new();
        self.code
            .write(&Value::tuple(position.fields.iter().cloned()), &mut bits)?;
        Some(
            bits.chunks(8)
                .map(|byte| byte.iter().rfold(0, |high, &bit| high << 1 | u8::from(bit)))
                .collect(),
        )
    }

    /// The entry that a search finds for a position. It is always the same one, even if the entries are out of order.
    fn find(&self, position: &State) -> Result<(&[u8], Worth), Fault> {
        let found = self.bytes_of(position).and_then(|bytes| {
            self.entries
                .binary_search_by(|entry| entry[..bytes.len()].cmp(&bytes))
                .ok()
        });
        let entry = self.entries[found.ok_or_else(|| Fault::Rejected(format!("the table lacks {position}")))?];
        let code = u32::from_le_bytes(*entry.last_chunk().expect("an entry ends with a code"));
        Ok((entry, Worth::from_code(code)))
    }
}

pub fn examine(
    examiner: &Examiner,
    evaluator: &mut Evaluator,
    start: &State,
    finding: &Finding<SystemEvidence>,
) -> Result<(), Fault> {
    let unfit = || Fault::Rejected("a game needs its table of outcomes".into());
    let ([Piece::Proof(SystemProof::Table { positions, file })], Some(WrittenSystem { bounds, .. })) =
        (&finding.evidence[..], start.space_as())
    else {
        return Err(unfit());
    };
    let whole = Bounds::Tuple(bounds.clone(), Vec::new());
    let code = Code::new(&whole).ok_or_else(unfit)?;
    let width = code.bits().div_ceil(8) + 4;
    evaluator
        .meter
        .budget()
        .reserve(file.size.saturating_add(positions.saturating_mul(16)))?;
    let mut bytes = Vec::new();
    let read = examiner
        .proofs
        .open(file)
        .and_then(|packed| FrameDecoder::new(packed).take(file.size).read_to_end(&mut bytes));
    require!(
        read.is_ok() && positions.checked_mul(width as u64) == Some(bytes.len() as u64),
        "the table has not that many positions"
    );
    let table = Table {
        code,
        entries: bytes.chunks(width).collect(),
    };
    require!(
        finding.answer == table.find(start)?.1.into(),
        "the answer is not the table's"
    );
    let verify = |evaluator: &mut Evaluator, entry: &[u8]| {
        let fields = table.code.read(
            &mut entry
                .iter()
                .flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 == 1)),
        );
        require!(whole.admits(&fields), "the table has an entry that is no position");
        let position = start.with_fields(fields.items().to_vec());
        let (own, worth) = table.find(&position)?;
        let options = evaluator.host().successors(&position)?;
        let worths = options
            .iter()
            .map(|option| Ok(table.find(state(option))?.1))
            .collect::<Result<Vec<_>, Fault>>()?;
        let ending = if options.is_empty() {
            evaluator.ending(&position)?
        } else {
            None
        };
        require!(
            own == entry && worth == Worth::of(ending, &worths),
            "the table is wrong about {position}"
        );
        Ok(())
    };
    examiner.audit.sample(
        "the table of outcomes",
        table.entries.len().div_ceil(CHUNK),
        |chunk, budget| {
            let mut entries = table.entries[chunk * CHUNK..].iter().take(CHUNK);
            evaluator.with_budget(budget, |evaluator| {
                entries.try_for_each(|entry| verify(evaluator, entry))
            })
        },
    )
}
