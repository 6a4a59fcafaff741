//! The shapes of the built-ins' types.

use crate::lang::types::Type::{self, Bool, Grid, Never, Number};

/// `Grid(0)` stands for a grid of any dimension.
pub fn takes(given: &[Type], wanted: &[Type], result: Type) -> Option<Type> {
    let fits = |(given, wanted): (&Type, &Type)| given.fits(wanted) || matches!((given, wanted), (Grid(_), Grid(0)));
    (given.len() == wanted.len() && given.iter().zip(wanted).all(fits)).then_some(result)
}

pub fn numeric<const N: usize>(given: &[Type]) -> Option<Type> {
    takes(given, &[const { Number }; N], Number)
}

pub fn several_numbers(given: &[Type]) -> Option<Type> {
    of_numbers(given).or((given.len() >= 2 && given.iter().all(|ty| ty.fits(&Number))).then_some(Number))
}

/// The type of the members of the one argument.
pub fn member(given: &[Type]) -> Option<Type> {
    if let [collection] = given { collection.member() } else { None }
}

pub fn of_numbers(given: &[Type]) -> Option<Type> {
    member(given)?.fits(&Number).then_some(Number)
}

pub fn lists_of_numbers(given: &[Type]) -> Option<Type> {
    takes(given, &[Number], Number.list().list())
}

pub fn statistic(given: &[Type]) -> Option<Type> {
    takes(given, &[Number.list()], Number)
}

pub fn pattern_test(given: &[Type]) -> Option<Type> {
    takes(given, &[Number.list(), Number.list()], Bool)
}

fn common(given: &[Type]) -> Option<Type> {
    given.iter().try_fold(Never, |so_far, next| so_far.join(next))
}

pub fn extreme(given: &[Type]) -> Option<Type> {
    if given.len() >= 2 { common(given) } else { member(given) }
}

pub fn same_sequence(given: &[Type]) -> Option<Type> {
    if let [ty @ (Type::List(_) | Type::Str | Never)] = given { Some(ty.clone()) } else { None }
}

pub fn set_algebra(given: &[Type]) -> Option<Type> {
    common(&given.iter().map(Type::member).collect::<Option<Vec<_>>>()?).filter(|_| given.len() >= 2).map(Type::set)
}

/// Several collections, or one collection of them.
pub fn several_sets(given: &[Type]) -> Option<Type> {
    match given {
        [Type::List(member) | Type::Set(member)] => Some(member.member()?.set()),
        [Never] => Some(Never.set()),
        _ => set_algebra(given),
    }
}

pub fn subsets(given: &[Type]) -> Option<Type> {
    let (ground, size) = given.split_first()?;
    (size.is_empty() || numeric::<1>(size).is_some()).then_some(ground.member()?.set().list())
}

pub fn sides(given: &[Type]) -> Option<Type> {
    numeric::<2>(given).or(numeric::<3>(given)).map(|_| Grid(given.len()))
}

pub fn cell(grid: &Type) -> Type {
    if let Grid(dimension) = grid { Type::Tuple(vec![Number; *dimension].into()) } else { Never }
}

/// A grid and a list or set of its cells; gives the type of a cell.
pub fn seeded(given: &[Type]) -> Option<Type> {
    let [grid @ (Grid(_) | Never), seed] = given else { return None };
    cell(grid).join(&seed.member()?)
}

/// So many states of one system; gives their type.
pub fn states(given: &[Type], count: usize) -> Option<Type> {
    common(given).filter(|ty| given.len() == count && matches!(ty, Type::State(_) | Never))
}

/// A state, and perhaps a number of moves.
pub fn state_within(given: &[Type]) -> Option<Type> {
    let (state, depth) = given.split_at_checked(1)?;
    states(state, 1).filter(|_| depth.is_empty() || numeric::<1>(depth).is_some())
}
