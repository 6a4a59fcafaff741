//! The table of built-ins. Each is declared once: its name, help, options, type and meaning.

mod coins;
mod collections;
pub mod infection;
pub mod numbers;
mod signatures;
pub mod states;

use signatures::*;

use super::eval::{Blame, Evaluator, Failure, Res};
use super::source::brief;
use super::tree::Reducer;
use super::types::Type::{self, Bool, Grid, Number, Str, Strategy};
use crate::rules::sequences;
use crate::value::{Edges, Source, Value};

pub struct Entry {
    pub builtin: Builtin,
    pub name: &'static str,
    pub usage: &'static str,
    pub help: &'static str,
    /// Their values follow the other arguments, in this order.
    pub options: &'static [Choice],
    /// The type of the result, if it takes arguments of these types.
    pub signature: fn(&[Type]) -> Option<Type>,
    pub run: fn(&mut Evaluator, &[Value]) -> Res,
}

/// A named option.
pub struct Choice {
    pub name: &'static str,
    pub default: &'static str,
    /// The strings that it may be, if it is one.
    pub choices: &'static [&'static str],
    pub ty: Type,
}

impl Choice {
    pub fn default_value(&self) -> Value {
        self.default.parse().expect("the defaults in the table are plain values")
    }

    /// The place of a value among the choices.
    pub fn choose(&self, value: &Value) -> Result<usize, String> {
        let chosen = self.choices.iter().position(|&choice| Value::from(choice) == *value);
        chosen.ok_or_else(|| format!("`{}` is one of {:?}, not {}", self.name, self.choices, brief(value)))
    }
}

const fn option(name: &'static str, default: &'static str, ty: Type) -> Choice {
    Choice { name, default, choices: &[], ty }
}

const GENUINE: Choice = option("genuine", "0", Number);
const NAME_KIND: Choice = option("name_kind", "false", Bool);
const OBLIVIOUS: Choice = option("oblivious", "false", Bool);
const THRESHOLD: Choice = option("threshold", "2", Number);
const LEMMAS: Choice = Choice { name: "method", default: "\"default\"", choices: &["default", "exhaustive"], ty: Str };
const SEEDS: Choice =
    Choice { name: "method", default: "\"default\"", choices: &["default", "enumerate", "rectangles"], ty: Str };
/// `false` stands for no branch.
const BRANCHES: [Choice; 3] =
    [option("E", "false", Strategy), option("L", "false", Strategy), option("R", "false", Strategy)];

macro_rules! builtins {
    ($($builtin:ident $name:literal $usage:literal $help:literal, $options:expr, $signature:expr, $run:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Builtin { $($builtin),* }

        pub static TABLE: &[Entry] = &[$(Entry {
            builtin: Builtin::$builtin, name: $name, usage: $usage, help: $help, options: &$options, signature: $signature, run: $run
        }),*];
    };
}

builtins! {
    Abs "abs" "abs(x)" "the absolute value", [], numeric::<1>, |_, a| numbers::abs(&a[0]);
    Floor "floor" "floor(x)" "the greatest integer not above x", [], numeric::<1>, |_, a| numbers::floor(&a[0]);
    Ceil "ceil" "ceil(x)" "the least integer not below x", [], numeric::<1>, |_, a| numbers::ceil(&a[0]);
    Numerator "numerator" "numerator(x)" "the numerator in lowest terms, with the sign", [], numeric::<1>, |_, a| numbers::numerator(&a[0]);
    Denominator "denominator" "denominator(x)" "the positive denominator in lowest terms", [], numeric::<1>, |_, a| numbers::denominator(&a[0]);
    PowMod "pow_mod" "pow_mod(a, e, m)" "a^e mod m for integers e >= 0 and m >= 1, without forming a^e", [], numeric::<3>, numbers::pow_mod;
    Gcd "gcd" "gcd(a, b, ...), gcd(S), gcd(E for B)" "the greatest common divisor of integers; gcd(0, 0) is 0", [], several_numbers, numbers::gcd;
    Lcm "lcm" "lcm(a, b, ...), lcm(S), lcm(E for B)" "the least common multiple of integers", [], several_numbers, numbers::lcm;
    Isqrt "isqrt" "isqrt(n)" "the square root of an integer n >= 0, rounded down", [], numeric::<1>, |_, a| numbers::isqrt(&a[0]);
    IsInteger "is_integer" "is_integer(x)" "whether x is an integer",
        [], |t| takes(t, &[Number], Bool), |_, a| Ok(a[0].as_integer().is_some().into());
    IsPrime "is_prime" "is_prime(n)" "whether the integer n is prime; past 3.3 * 10^24 a yes is listed as an assumption",
        [], |t| takes(t, &[Number], Bool), numbers::is_prime;
    Divisors "divisors" "divisors(n)" "the positive divisors of an integer n >= 1, as an ascending list",
        [], |t| takes(t, &[Number], Number.list()), numbers::divisors;
    Factors "factors" "factors(n)" "the prime factors of an integer n >= 1, ascending, with repeats",
        [], |t| takes(t, &[Number], Number.list()), numbers::factors;
    Mex "mex" "mex(S)" "the least integer >= 0 that is not in the list or set S", [], of_numbers, |_, a| Ok(numbers::mex(&a[0]));
    Xor "xor" "xor(a, b, ...), xor(S), xor(E for B)" "the bitwise exclusive or of integers", [], several_numbers, numbers::xor;
    Binomial "binomial" "binomial(n, k)" "0 for k < 0, and otherwise n(n-1)...(n-k+1) / k!",
        [], numeric::<2>, |e, a| numbers::binomial(&a[0], &a[1], &e.meter);
    Factorial "factorial" "factorial(n)" "the same as n!", [], numeric::<1>, |e, a| numbers::factorial(&a[0], &e.meter);
    Digits "digits" "digits(n, base: 10)" "the digits of an integer n >= 0, most significant first",
        [option("base", "10", Number)], |t| takes(t, &[Number], Number.list()), numbers::digits;

    Sum "sum" "sum(S), sum(E for B)" "the sum; 0 if there is no term", [], of_numbers, |e, a| collections::reduce(e, Reducer::Sum, a);
    Product "product" "product(S), product(E for B)" "the product; 1 if there is no factor",
        [], of_numbers, |e, a| collections::reduce(e, Reducer::Product, a);
    Min "min" "min(S), min(a, b, ...), min(E for B)" "the least value", [], extreme, |e, a| collections::reduce(e, Reducer::Min, a);
    Max "max" "max(S), max(a, b, ...), max(E for B)" "the greatest value", [], extreme, |e, a| collections::reduce(e, Reducer::Max, a);
    Tally "tally" "tally(S), tally(E for B)" "the ascending list of (value, count) pairs",
        [], |t| Some(member(t)?.pair(Number).list()), |e, a| collections::reduce(e, Reducer::Tally, a);
    Len "len" "len(S)" "the number of members of a list, set, string or domain", [], |t| member(t).map(|_| Number), |e, a| e.length(&a[0]);
    Reverse "reverse" "reverse(S)" "a list or string, backwards", [], same_sequence, |_, a| Ok(collections::reverse(&a[0]));
    Sort "sort" "sort(S)" "the members as an ascending list, with repeats", [], |t| Some(member(t)?.list()), |_, a| Ok(collections::sort(&a[0]));
    Set "set" "set(S)" "the set of the members", [], |t| Some(member(t)?.set()), |_, a| Ok(Value::Set(collections::ground(&a[0])));
    List "list" "list(S)" "the members as a list; a set's ascending",
        [], |t| Some(member(t)?.list()), |_, a| Ok(Value::List(super::domain::members(&a[0])));
    Union "union" "union(A, B, ...), union(S), union(E for B)" "the set of what is in any of them",
        [], several_sets, |_, a| Ok(collections::union(collections::operands(a)));
    Intersection "intersection" "intersection(A, B, ...), intersection(S), intersection(E for B)" "the set of what is in all of them",
        [], several_sets, |_, a| collections::intersection(collections::operands(a));
    Difference "difference" "difference(A, B)" "the set of what is in A and not in B",
        [], set_algebra, |_, a| Ok(collections::sift(a, |found| !found));
    IsSubset "is_subset" "is_subset(A, B)" "whether every member of A is in B",
        [], |t| set_algebra(t).filter(|_| t.len() == 2).map(|_| Bool), |_, a| Ok(collections::sift(a, |found| !found).items().is_empty().into());
    Distinct "distinct" "distinct(S)" "whether nothing in S repeats", [], |t| member(t).map(|_| Bool), |_, a| Ok(collections::distinct(&a[0]));

    Perms "perms" "perms(n)" "the domain of the orders of 1..n",
        [], lists_of_numbers, |_, a| Ok(Source::Perms(size(&a[0], MAX_SIZE)?).into());
    Subsets "subsets" "subsets(S), subsets(S, k)" "the domain of the subsets of S, or of those with k members", [], subsets, collections::subsets;
    Words "words" "words(S, n)" "the domain of the lists of n members of S",
        [], |t| takes(t.get(1..)?, &[Number], t[0].member()?.list().list()), |_, a| Ok(Source::Words(collections::ground(&a[0]), size(&a[1], MAX_SIZE)?).into());
    Partitions "partitions" "partitions(n)" "the domain of the descending lists of positive integers that sum to n",
        [], lists_of_numbers, |_, a| Ok(Source::Partitions(size(&a[0], MAX_SIZE)?).into());
    Compositions "compositions" "compositions(n)" "the domain of the lists of positive integers that sum to n",
        [], lists_of_numbers, |_, a| Ok(Source::Compositions(size(&a[0], MAX_SIZE)?).into());
    SetPartitions "set_partitions" "set_partitions(n)" "the domain of the partitions of 1..n, as sets of sets",
        [], |t| takes(t, &[Number], Number.set().set().list()), |_, a| Ok(Source::SetPartitions(size(&a[0], 1000)?).into());
    Graphs "graphs" "graphs(n)" "the domain of the labelled graphs on 1..n, as sets of pairs (i, j) with i < j",
        [], |t| takes(t, &[Number], Number.pair(Number).set().list()), |_, a| collections::graphs(&a[0]);

    Lis "lis" "lis(p)" "the length of the longest strictly increasing subsequence",
        [], statistic, |_, a| Ok(sequences::longest_chain(a[0].items(), |x, y| x < y).into());
    Lds "lds" "lds(p)" "the length of the longest strictly decreasing subsequence",
        [], statistic, |_, a| Ok(sequences::longest_chain(a[0].items(), |x, y| x > y).into());
    Inversions "inversions" "inversions(p)" "the number of pairs i < j with p[i] > p[j]",
        [], statistic, |e, a| Ok(sequences::inversions(a[0].items(), &e.meter)?.into());
    Descents "descents" "descents(p)" "the number of i with p[i] > p[i+1]", [], statistic, |_, a| Ok(sequences::descents(a[0].items()).into());
    Inverse "inverse" "inverse(p)" "the inverse of a permutation", [], |t| takes(t, &[Number.list()], Number.list()), |_, a| collections::inverse(&a[0]);
    Contains "contains" "contains(p, q)" "whether some subsequence of p is ordered like the permutation q",
        [], pattern_test, |e, a| Ok(collections::contains(e, a)?.into());
    Avoids "avoids" "avoids(p, q)" "whether no subsequence of p is ordered like the permutation q",
        [], pattern_test, |e, a| Ok((!collections::contains(e, a)?).into());
    Avoiders "avoiders" "avoiders(n, [q, ...])" "the domain of the orders of 1..n that avoid every pattern q",
        [], |t| takes(t, &[Number, Number.list().list()], Number.list().list()), collections::avoiders;

    Weighings "weighings" "weighings(n, kinds)" "the least worst-case number of weighings that finds the odd coin among n, or infinity",
        [GENUINE, NAME_KIND, OBLIVIOUS, LEMMAS], |t| takes(t, &[Number, Str.list()], Number), coins::weighings;
    Capacity "capacity" "capacity(w, kinds)" "the most coins that w weighings handle, or 0",
        [GENUINE, NAME_KIND, OBLIVIOUS, LEMMAS], |t| takes(t, &[Number, Str.list()], Number), coins::capacity;
    Strategies "strategies" "strategies(n, kinds, w)" "the domain of the trees of depth at most w that find the odd coin among n",
        [GENUINE, NAME_KIND], |t| takes(t, &[Number, Str.list(), Number], Strategy.list()), coins::strategies;
    Play "play" "play(t, coin, kind)" "the outcomes that strategy t sees, as a string over E, L and R",
        [], |t| takes(t, &[Strategy, Number, Str], Str), coins::play;
    Weigh "weigh" "weigh(left, right, E: t, L: t, R: t)" "the strategy that weighs these pans, then follows the branch for the outcome",
        BRANCHES, |t| takes(t, &[Number.list(), Number.list()], Strategy), coins::weigh;
    Coin "coin" "coin(i)" "the strategy that names coin i at once", [], |t| takes(t, &[Number], Strategy), coins::coin;

    MakeGrid "grid" "grid(rows, cols), grid(a, b, c)" "a rectangle or a box", [THRESHOLD], sides, |_, a| infection::grid(a, Edges::Flat);
    Torus "torus" "torus(rows, cols)" "a rectangle whose opposite edges are joined", [THRESHOLD], sides, |_, a| infection::grid(a, Edges::Wrapped);
    Cells "cells" "cells(g)" "the set of a grid's cells", [], |t| takes(t, &[Grid(0)], Type::Never).map(|_| cell(&t[0]).set()), infection::cells;
    Picture "picture" "picture([\"x..\", \".x.\"])" "the set of the cells marked x",
        [], |t| takes(t, &[Str.list()], Number.pair(Number).set()), infection::picture;
    Spread "spread" "spread(g, s)" "the infected set after one round", [], |t| seeded(t).map(Type::set), infection::spread;
    Closure "closure" "closure(g, s)" "the infected set in the end", [], |t| seeded(t).map(Type::set), infection::closure;
    Fills "fills" "fills(g, s)" "whether every cell ends infected", [], |t| seeded(t).map(|_| Bool), infection::fills;
    Rounds "rounds" "rounds(g, s)" "the number of rounds that infect something", [], |t| seeded(t).map(|_| Number), infection::rounds;
    Perimeter "perimeter" "perimeter(g, s)" "the sides of cells of s that face no cell of s; the rim counts",
        [], |t| seeded(t).map(|_| Number), infection::perimeter;
    Filling "filling" "filling(g, k)" "the domain of the seeds of k cells that fill g",
        [SEEDS], |t| takes(t, &[Grid(0), Number], Type::Never).map(|_| cell(&t[0]).set().list()), infection::filling;

    Moves "moves" "moves(s)" "the set of the states one move from s", [], |t| states(t, 1).map(Type::set), states::moves;
    Reachable "reachable" "reachable(s), reachable(s, d)" "the domain of the states reachable from s, or within d moves, nearest first",
        [], |t| state_within(t).map(Type::list), states::reachable;
    Layers "layers" "layers(s), layers(s, d)" "the numbers of states at each distance from s, or up to d",
        [LEMMAS], |t| state_within(t).map(|_| Number.list()), states::layers;
    Distance "distance" "distance(s, t)" "the least number of moves from s to t, or infinity", [], |t| states(t, 2).map(|_| Number), states::distance;
    Path "path" "path(s, t)" "the first of the shortest lists of states from s to t, or []", [], |t| states(t, 2).map(Type::list), states::path;
    Wins "wins" "wins(s)" "whether the player to move wins, when whoever has no move loses (or wins, with misere)",
        [option("misere", "false", Bool)], |t| states(t, 1).map(|_| Bool), states::wins;
    Grundy "grundy" "grundy(s)" "the Sprague-Grundy value of a position", [], |t| states(t, 1).map(|_| Number), states::grundy;
    Sliding "sliding" "sliding(rows, cols), sliding([[1, 2], [3, 0]])" "a sliding puzzle, solved or as given; a state with fields tiles and blank",
        [], |t| takes(t, &[Number, Number], Type::board()).or(takes(t, &[Number.list().list()], Type::board())), states::sliding;
    Parities "parities" "parities(s)" "the set of (blank, inversions mod 2) over every board reachable from s",
        [], |t| takes(t, &[Type::board()], Number.pair(Number).pair(Number).set()), states::parities;

    Bfile "bfile" "bfile(\"b000045.txt\", n)" "term n of an OEIS b-file, found relative to the claims file",
        [], |t| takes(t, &[Str, Number], Number), numbers::term;
}

/// The largest n in `perms(n)` and its like.
pub const MAX_SIZE: usize = 10_000;

/// Whether a definition of this name would hide something that comes with the language.
pub fn is_built_in(name: &str) -> bool {
    TABLE.iter().any(|entry| entry.name == name) || [Reducer::Count, Reducer::First].map(Reducer::name).contains(&name)
}

impl Builtin {
    pub fn entry(self) -> &'static Entry {
        &TABLE[self as usize]
    }

    /// Whether it may set an engine to work.
    pub fn searches(self) -> bool {
        use Builtin::*;
        matches!(
            self,
            Avoiders
                | Weighings
                | Capacity
                | Strategies
                | Filling
                | Reachable
                | Layers
                | Distance
                | Path
                | Wins
                | Grundy
        )
    }

    pub fn makes_domain(self) -> bool {
        use Builtin::*;
        matches!(
            self,
            Perms
                | Subsets
                | Words
                | Partitions
                | Compositions
                | SetPartitions
                | Graphs
                | Avoiders
                | Strategies
                | Filling
                | Reachable
        )
    }

    /// Whether a domain is passed to it without being written out.
    pub fn takes_domains(self) -> bool {
        matches!(self, Self::Len | Self::Sum | Self::Product | Self::Min | Self::Max | Self::Tally)
    }
}

/// An integer from `least` to `most`.
fn bounded(value: &Value, least: u64, most: u64) -> Res<u64> {
    let within = value.as_u64().filter(|n| (least..=most).contains(n));
    let blame = || if *value > most.into() && value.as_integer().is_some() { Blame::Limit } else { Blame::Claim };
    within.ok_or_else(|| {
        Failure::error(
            format!("expected an integer from {least} to the limit of {most}, found {}", brief(value)),
            blame(),
        )
    })
}

fn size(value: &Value, most: usize) -> Res<usize> {
    Ok(bounded(value, 0, most as u64)? as usize)
}
