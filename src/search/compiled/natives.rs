//! Built-ins on machine words. Each gives `None` wherever its plain twin has anything else to say.

use super::machine::{Heap, Machine, is_scalar, members, order, part_type, words, words_mut};
use crate::lang::builtins::Builtin::{self, *};
use crate::lang::tree::Reducer;
use crate::lang::types::Type;
use crate::rules::{numbers, patterns};

/// Longer lists go to the plain evaluator, which polls the budget as it works.
const QUADRATIC_LIMIT: usize = 256;

/// How a native built-in takes its arguments.
pub enum Takes {
    Numbers(usize),
    Sequences(usize),
}

pub fn signature(builtin: Builtin) -> Option<Takes> {
    Some(match builtin {
        Isqrt | IsPrime | Factorial | Factors | Divisors => Takes::Numbers(1),
        Gcd | Lcm | Binomial | Digits => Takes::Numbers(2),
        Lis | Lds | Inversions | Descents | Inverse | Mex | Reverse | Sort | Set | Distinct | Tally => {
            Takes::Sequences(1)
        }
        Union | Intersection | Difference | IsSubset | Contains | Avoids => Takes::Sequences(2),
        _ => return None,
    })
}

fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

fn longest_rise(terms: &[i64], key: impl Fn(i64) -> i64) -> i64 {
    if terms.iter().all(|term| (0..64).contains(term)) {
        // The last terms of the best chains are the bits of one word; each term takes the place of the next above it.
        let step = |ends: u64, &term: &i64| {
            let bit = 1u64 << (key(term) & 63);
            let above = ends & bit.wrapping_neg();
            ends ^ (above & above.wrapping_neg()) | bit
        };
        return terms.iter().fold(0, step).count_ones().into();
    }
    crate::rules::sequences::longest_chain(terms, |&a, &b| key(a) < key(b)) as i64
}

/// By trial division, so only where that is quick.
fn factors(mut n: i64) -> Option<Vec<i64>> {
    let (mut found, mut divisor) = (Vec::new(), 2);
    (1..1 << 36).contains(&n).then_some(())?;
    while divisor * divisor <= n {
        if n % divisor == 0 {
            n /= divisor;
            found.push(divisor);
        } else {
            divisor += 1 + (divisor & 1);
        }
    }
    found.extend((n > 1).then_some(n));
    Some(found)
}

fn is_permutation(terms: &[i64]) -> bool {
    terms.len() < 64
        && terms.iter().fold(0u64, |seen, &term| seen | if (1..64).contains(&term) { 1 << (term - 1) } else { 0 })
            == (1 << terms.len()) - 1
}

/// Sorts words in place, and makes of them a list, a set or a tally.
pub fn collect(machine: &mut Machine, reducer: Reducer, ty: &Type, gathered: &mut [i64]) -> Option<i64> {
    if reducer == Reducer::List {
        return machine.block(gathered);
    }
    sort(ty, gathered);
    let runs = gathered.chunk_by(|&a, &b| order(ty, a, b).is_eq());
    let mut distinct = std::mem::take(&mut machine.memory.digits);
    distinct.clear();
    for run in runs {
        distinct.push(if reducer == Reducer::Set { run[0] } else { machine.block(&[run[0], run.len() as i64])? });
    }
    let block = machine.block(&distinct);
    machine.memory.digits = distinct;
    block
}

fn sort(ty: &Type, terms: &mut [i64]) {
    if is_scalar(ty) { terms.sort_unstable() } else { terms.sort_unstable_by(|&a, &b| order(ty, a, b)) }
}

/// A fresh block with the same members, and those members.
fn copy<'w>(machine: &mut Machine, terms: &[i64]) -> Option<(i64, &'w mut [i64])> {
    machine.block(terms).map(|block| (block, words_mut(block + 8, terms.len() as i64)))
}

pub fn apply(machine: &mut Machine, builtin: Builtin, ty: &Type, [a, b, c, d]: [i64; 4]) -> Option<i64> {
    let (first, second, member) = (|| words(a, b), || words(c, d), part_type(ty, 0));
    match builtin {
        Isqrt => a.checked_isqrt(),
        IsPrime => Some((a > 1 && numbers::is_prime_word(a as u64)).into()),
        Factorial => (0..=20).contains(&a).then(|| (1..=a).product()),
        Factors => machine.block(&factors(a)?),
        Divisors => {
            let mut divisors = vec![1];
            for power in factors(a)?.chunk_by(|a, b| a == b) {
                (0..divisors.len() * power.len()).for_each(|i| divisors.push(divisors[i] * power[0]));
            }
            collect(machine, Reducer::Set, &Type::Number, &mut divisors)
        }
        Gcd => gcd(a.unsigned_abs(), b.unsigned_abs()).try_into().ok(),
        Lcm => (a.unsigned_abs() / gcd(a.unsigned_abs(), b.unsigned_abs()).max(1))
            .checked_mul(b.unsigned_abs())?
            .try_into()
            .ok(),
        Binomial if a < 0 => None,
        Binomial if b < 0 || b > a => Some(0),
        Binomial => (0..b.min(a - b))
            .try_fold(1, |ways: i64, i| (i128::from(ways) * i128::from(a - i) / i128::from(i + 1)).try_into().ok()),
        Digits => {
            (a >= 0 && b >= 2).then_some(())?;
            let (mut digits, mut count, mut rest) = ([0; 64], 0, a);
            while count == 0 || rest > 0 {
                count += 1;
                (digits[64 - count], rest) = (rest % b, rest / b);
            }
            machine.block(&digits[64 - count..])
        }
        Lis => Some(longest_rise(first(), |term| term)),
        Lds => Some(longest_rise(first(), |term| !term)),
        Descents => Some(first().windows(2).filter(|pair| pair[0] > pair[1]).count() as i64),
        Reverse => copy(machine, first()).map(|(block, terms)| (terms.reverse(), block).1),
        Sort => copy(machine, first()).map(|(block, terms)| (sort(member, terms), block).1),
        Set | Tally | Distinct | Mex => {
            let (_, terms) = copy(machine, first())?;
            let block = collect(machine, if builtin == Tally { Reducer::Tally } else { Reducer::Set }, member, terms)?;
            Some(match builtin {
                Distinct => (members(block).len() == first().len()).into(),
                Mex => members(block).iter().fold(0, |least, &term| least + i64::from(term == least)),
                _ => block,
            })
        }
        Union => collect(machine, Reducer::Set, member, &mut [first(), second()].concat()),
        _ if first().len() > QUADRATIC_LIMIT => None,
        Inversions => Some(
            first()
                .iter()
                .enumerate()
                .map(|(i, term)| first()[..i].iter().filter(|&earlier| earlier > term).count() as i64)
                .sum(),
        ),
        Inverse => {
            let (block, places) = copy(machine, first()).filter(|_| is_permutation(first()))?;
            first().iter().zip(1..).for_each(|(&term, place)| places[term as usize - 1] = place);
            Some(block)
        }
        Intersection | Difference | IsSubset => {
            let is_kept = |&term: &i64| {
                second().iter().any(|&other| order(member, term, other).is_eq()) == (builtin == Intersection)
            };
            let mut kept = first().iter().copied().filter(is_kept);
            if builtin == IsSubset {
                Some(kept.next().is_none().into())
            } else {
                collect(machine, Reducer::Set, member, &mut kept.collect::<Vec<_>>())
            }
        }
        Contains | Avoids => {
            let mut pattern = [0; 64];
            is_permutation(second())
                .then(|| pattern.iter_mut().zip(second()).for_each(|(term, &word)| *term = word as u8))?;
            let found = patterns::contains(first(), &pattern[..second().len()], &machine.evaluator.meter);
            Some((found.inspect_err(|halt| machine.halt = Some(halt.clone())).ok()? == (builtin == Contains)).into())
        }
        _ => None,
    }
}
