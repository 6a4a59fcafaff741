//! The built-ins that only grow as a list goes on, or as a seed does. The invariant is that of [`super::foresight`].

use super::foresight::Foresight;
use crate::library::infection::{Grid, rules};
use crate::library::perms::patterns::Pattern;
use crate::library::perms::statistics::inversions;
use crate::tree::{Expr, Op};
use crate::value::outline::{Drawn, Outline, Run, Times, placed};
use crate::value::{Type, Value};

/// What is known of a list.
struct Beginning<'o> {
    start: Vec<Value>,
    /// Entries that surely come after those.
    later: &'o [Value],
    /// The most entries that it has.
    longest: i64,
}

impl<'o> Beginning<'o> {
    fn of(list: &'o Outline) -> Option<Self> {
        let runs = list.runs()?;
        let start = Vec::from_iter(placed(&runs).iter().map_while(Run::sure).cloned());
        // Only if the pool exactly fills the places that are left is each of its members sure to come.
        let later = match list {
            Outline::Drawn(drawn) if placed(&runs).len() == start.len() + drawn.pool.len() && start == drawn.known => {
                &drawn.pool[..]
            }
            _ => &[],
        };
        let longest = runs.iter().fold(0, |most, run| run.times.most.saturating_add(most));
        Some(Self { start, later, longest })
    }
}

impl Foresight<'_> {
    pub fn monotone(&mut self, call: &Expr, arguments: &[Outline]) -> Option<Outline> {
        let name = match call.op {
            Op::Builtin(builtin) => builtin.name,
            Op::Defined("avoids", function) => return self.call(function, arguments),
            _ => return None,
        };
        match (name, arguments) {
            ("lis" | "lds", [list]) => {
                let Beginning { start, longest, .. } = Beginning::of(list)?;
                let (so_far, _) = self.exactly(call, vec![Value::list(start)])?.bounds()?;
                Some(Outline::between(so_far, longest))
            }
            ("inversions", [list]) => {
                let Beginning { start, later, longest } = Beginning::of(list)?;
                let so_far = inversions(&start, later, &self.evaluator.meter).ok()?;
                Some(Outline::between(so_far as i64, longest.saturating_mul(longest)))
            }
            ("contains" | "occurrences", [list, Outline::Exactly(pattern)]) => {
                let Beginning { start, later, longest } = Beginning::of(list)?;
                let enough = if call.ty == Type::Bool { 1 } else { u64::MAX };
                let so_far = Pattern::of(pattern)
                    .ok()?
                    .occurrences(&start, later, enough, &self.evaluator.meter)
                    .ok()?;
                Some(match call.ty {
                    Type::Bool => Outline::of_truth((so_far > 0).then_some(true)),
                    _ => Outline::between(so_far as i64, 2i64.checked_pow(longest.try_into().ok()?)?),
                })
            }
            ("difference", [Outline::Drawn(set), Outline::Exactly(others @ Value::Set(_))])
                if matches!(call.args[0].ty, Type::Set(_)) =>
            {
                Some(without(set, others.items()))
            }
            ("fills" | "rounds", [Outline::Exactly(grid), Outline::Drawn(seed)]) => self.infection(call, grid, seed),
            _ => None,
        }
    }

    /// A seed that holds one which fills does so too, and no later.
    fn infection(&self, call: &Expr, grid: &Value, seed: &Drawn) -> Option<Outline> {
        let grid = Grid::of(grid)?;
        let meter = &self.evaluator.meter;
        meter.afford(4 * grid.cell_count() as u64).ok()?;
        let least = rules::marks(&grid, &seed.known).ok()?;
        let greatest = rules::marks(&grid, seed.known.iter().chain(&seed.pool)).ok()?;
        let rounds_to_fill = |seed: &[bool]| {
            rules::closure(&grid, seed, meter)
                .map(|(end, rounds)| (!end.contains(&false)).then_some(rounds))
                .ok()
        };
        Some(match (rounds_to_fill(&least)?, &call.ty) {
            (Some(_), Type::Bool) => Outline::of_truth(Some(true)),
            (None, Type::Bool) => Outline::of_truth(rounds_to_fill(&greatest)?.is_none().then_some(false)),
            (rounds, _) => Outline::between(0, rounds.unwrap_or(grid.cell_count() as u64) as i64),
        })
    }
}

fn without(set: &Drawn, others: &[Value]) -> Outline {
    let kept = |members: &[Value]| {
        Vec::from_iter(
            members
                .iter()
                .filter(|member| others.binary_search(member).is_err())
                .cloned(),
        )
    };
    let known = kept(&set.known);
    let further = set.runs[set.known.len()..].iter().map(|run| Run {
        times: Times::perhaps(run.times),
        ..run.clone()
    });
    let runs = known
        .iter()
        .cloned()
        .map(Outline::Exactly)
        .map(Run::once)
        .chain(further)
        .collect();
    Outline::Drawn(
        Drawn {
            runs,
            known,
            pool: kept(&set.pool),
        }
        .into(),
    )
}
