//! Guessing symmetries from the shapes of the members. The kernel says which of the guesses are right.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use kernel::budget::{Halt, Meter};
use kernel::check::encoding::Encoding;
use kernel::check::encoding::circuit::Literal;
use kernel::check::encoding::clauses::Cnf;
use kernel::check::encoding::symmetry::Symmetry;
use kernel::check::encoding::terms::{Part, Shape, Term};
use kernel::value::Value;

use super::splitting::weight;

/// Of up to so many things, every two are exchanged. Of more, only neighbours are.
const ALL_PAIRS: usize = 24;

/// A group with no more elements than this has each of them broken.
const SMALL_GROUP: usize = 16;

/// For trying the guesses, in gates.
const FUEL: usize = 20_000_000;

/// The inputs along which models are compared. Later ones would hardly ever decide.
const LONGEST_ORDER: usize = 400;

/// It is given the means to make each guess, as it may have no fuel to try it.
type Guesser<'g> = dyn FnMut(&dyn Fn() -> Option<Symmetry>) + 'g;

/// A way to rearrange `0..n`.
#[derive(Clone, Copy)]
enum Shuffle {
    Nothing,
    Reversal(usize),
    Exchange(usize, usize),
}

impl Shuffle {
    fn all(n: usize) -> impl Iterator<Item = Self> {
        let reach = if n <= ALL_PAIRS { n } else { 1 };
        let exchanges = (1..=reach).flat_map(move |gap| (gap..n).map(move |later| Self::Exchange(later - gap, later)));
        (n > 2).then_some(Self::Reversal(n)).into_iter().chain(exchanges)
    }

    fn of(self, place: usize) -> usize {
        match self {
            Self::Reversal(n) => n - 1 - place,
            Self::Exchange(a, b) if place == a || place == b => a + b - place,
            Self::Exchange(..) | Self::Nothing => place,
        }
    }
}

fn moved(images: impl Iterator<Item = (Literal, Literal)>) -> Symmetry {
    let mut moved = Vec::from_iter(images.filter(|&(input, image)| input > 0 && input != image));
    moved.sort_unstable();
    moved
}

/// For a word or a matrix: rearranging its rows, its columns or its letters, and transposing it.
fn of_a_table(parts: &[Part], guess: &mut Guesser) -> Option<()> {
    let cell = |(_, entry): &Part| {
        if let Term::Choice(options) = entry {
            Some(options.clone())
        } else {
            None
        }
    };
    let row = |part: &Part| match &part.1 {
        Term::Whole(_, entries) => entries.iter().map(cell).collect::<Option<Vec<_>>>(),
        _ => Some(vec![cell(part)?]),
    };
    let rows = parts.iter().map(row).collect::<Option<Vec<_>>>()?;
    let [height, width, letters] = [rows.len(), rows.first()?.len(), rows[0].first()?.len()];
    let mapped = |image: &dyn Fn([usize; 3]) -> [usize; 3]| {
        let places = (0..height).flat_map(|i| (0..width).flat_map(move |j| (0..letters).map(move |k| [i, j, k])));
        let literal = |[i, j, k]: [usize; 3]| rows[i][j][k].1;
        Some(moved(places.map(|place| (literal(place), literal(image(place))))))
    };
    let rest = Shuffle::Nothing;
    let turns = [
        [Shuffle::Reversal(height), Shuffle::Reversal(width), rest],
        [Shuffle::Reversal(height), rest, Shuffle::Reversal(letters)],
    ];
    let shuffles = (Shuffle::all(letters).map(|shuffle| [rest, rest, shuffle]))
        .chain(Shuffle::all(height).map(|shuffle| [shuffle, rest, rest]))
        .chain(Shuffle::all(width).map(|shuffle| [rest, shuffle, rest]));
    for [down, across, letter] in shuffles.chain(turns) {
        guess(&|| mapped(&|[i, j, k]| [down.of(i), across.of(j), letter.of(k)]));
    }
    if height == width {
        guess(&|| mapped(&|[i, j, k]| [j, i, k]));
    }
    if height == letters {
        guess(&|| mapped(&|[i, j, k]| [k, j, i]));
    }
    Some(())
}

/// For a set: its complement, and rearranging its ground. Pairs are taken both for edges and for cells.
fn of_a_set(parts: &[Part], guess: &mut Guesser) -> Option<()> {
    guess(&|| Some(moved(parts.iter().map(|part| (part.0, -part.0)))));
    let pair = |(literal, member): &Part| match member.known()?.items() {
        [a, b] => Some(([a.clone(), b.clone()], *literal)),
        _ => None,
    };
    let Some(pairs) = parts
        .iter()
        .map(pair)
        .collect::<Option<BTreeMap<[Value; 2], Literal>>>()
    else {
        for shuffle in Shuffle::all(parts.len()) {
            guess(&|| {
                Some(moved(
                    (0..parts.len()).map(|place| (parts[place].0, parts[shuffle.of(place)].0)),
                ))
            });
        }
        return Some(());
    };
    let mapped = |image: &dyn Fn(&[Value; 2]) -> [Value; 2]| {
        let literal = |[a, b]: [Value; 2]| pairs.get(&[a.clone(), b.clone()]).or(pairs.get(&[b, a])).copied();
        let images = pairs.iter().map(|(pair, &own)| Some((own, literal(image(pair))?)));
        Some(moved(images.collect::<Option<Vec<_>>>()?.into_iter()))
    };
    guess(&|| mapped(&|[a, b]| [b.clone(), a.clone()]));
    for sides in [&[0, 1][..], &[0], &[1]] {
        let names = BTreeSet::from_iter(pairs.keys().flat_map(|pair| sides.iter().map(|&side| &pair[side])));
        let names = Vec::from_iter(names);
        for shuffle in Shuffle::all(names.len()) {
            let renamed = |pair: &[Value; 2], side: usize| match names.binary_search(&&pair[side]) {
                Ok(place) if sides.contains(&side) => names[shuffle.of(place)].clone(),
                _ => pair[side].clone(),
            };
            guess(&|| mapped(&|pair| [renamed(pair, 0), renamed(pair, 1)]));
        }
    }
    Some(())
}

fn composed(first: &Symmetry, second: &Symmetry, inputs: Literal) -> Symmetry {
    let image = |symmetry: &Symmetry, literal: Literal| {
        let place = symmetry.binary_search_by_key(&literal.abs(), |pair| pair.0);
        place.map_or(literal, |place| literal.signum() * symmetry[place].1)
    };
    moved((1..=inputs).map(|input| (input, image(second, image(first, input)))))
}

/// All that they generate but the identity, if that is little.
fn small_group(generators: &[Symmetry], inputs: Literal) -> Option<Vec<Symmetry>> {
    let mut elements = vec![Symmetry::new()];
    let mut next = 0;
    while next < elements.len() {
        for generator in generators {
            let product = composed(&elements[next], generator, inputs);
            if !elements.contains(&product) {
                elements.push(product);
            }
            if elements.len() > SMALL_GROUP {
                return None;
            }
        }
        next += 1;
    }
    Some(elements.split_off(1))
}

/// An order of the inputs, and symmetries to break along it. The busiest inputs come first, as the cubes are cut on those.
pub fn find(
    encoding: &Encoding,
    root: Literal,
    formula: &Cnf,
    meter: &Meter,
) -> Result<(Vec<Literal>, Vec<Symmetry>), Halt> {
    let Encoding { circuit, members, .. } = encoding;
    let inputs = circuit.names.len() as Literal;
    let beneath = circuit.beneath(root);
    let mut found = Vec::new();
    let mut fuel = FUEL;
    let mut outcome = Ok(());
    let mut try_one = |guess: &dyn Fn() -> Option<Symmetry>| {
        if fuel > 0 && outcome.is_ok() {
            fuel = fuel.saturating_sub(beneath.len() + 10 * inputs as usize);
            if let Some(symmetry) = guess().filter(|symmetry| !symmetry.is_empty() && !found.contains(symmetry)) {
                outcome = circuit
                    .is_kept_by(&symmetry, root, &beneath, meter)
                    .map(|is_kept| found.extend(is_kept.then_some(symmetry)));
            }
        }
    };
    for member in members {
        match member {
            Term::Whole(Shape::Set(_), parts) => of_a_set(parts, &mut try_one),
            Term::Whole(_, parts) => of_a_table(parts, &mut try_one),
            Term::Known(_) | Term::Choice(_) | Term::Sum(_) => None,
        };
    }
    outcome?;
    // A root that is a constant is kept by everything, and needs nothing.
    if found.is_empty() || beneath.is_empty() {
        return Ok(Default::default());
    }
    let mut weights = vec![0; formula.variables as usize + 1];
    for clause in &formula.clauses {
        clause
            .iter()
            .for_each(|literal| weights[literal.unsigned_abs() as usize] += weight(clause.len()));
    }
    let mut order = Vec::from_iter(1..=inputs);
    // Counting a sum term by term makes alike inputs differ, so each takes the least weight that a symmetry gives it.
    for &(input, image) in found.iter().flatten().chain(found.iter().flatten()) {
        weights[input as usize] = weights[input as usize].min(weights[image.unsigned_abs() as usize]);
    }
    order.sort_by_key(|&input| Reverse(weights[input as usize]));
    order.truncate(LONGEST_ORDER);
    Ok((order, small_group(&found, inputs).unwrap_or(found)))
}
