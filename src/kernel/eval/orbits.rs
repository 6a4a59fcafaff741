//! One state for each orbit: the states that differ only in the names of their interchangeable values.
//!
//! The values are put in order by how the state looks from each. That order does not depend on their names, so all the
//! states of an orbit give the same representative. Where it leaves a tie that matters, every way of breaking it is tried.
//!
//! A quantifier needs only that the representative is in the orbit. A count of orbits also needs that there is just one.

use super::bounds::{Ids, declared_ids};
use super::{Bounds, Evaluator, WrittenSystem};
use crate::budget::Meter;
use crate::value::{Grain, Res, State, Value, state};

/// `names` has a new name for each value, in the numbering of [`Ids::earlier`]. Several may get the same.
fn renamed(bounds: &Bounds, value: &Value, names: &[usize]) -> Value {
    let items = value.items().iter().enumerate();
    let items = items.map(|(offset, item)| {
        bounds
            .part(offset)
            .map_or(item.clone(), |part| renamed(part, item, names))
    });
    match bounds {
        Bounds::Id(ids) => names[ids.earlier + value.as_u64().expect("it is within its bounds") as usize - 1].into(),
        Bounds::ById(_, ids) => {
            let mut named = Vec::from_iter(names[ids.earlier..].iter().zip(items));
            named.sort();
            Value::list(named.into_iter().map(|(_, item)| item))
        }
        Bounds::Array(..) | Bounds::Queue(..) => Value::list(items),
        Bounds::Tuple(..) => Value::tuple(items),
        Bounds::Set(_) => Value::set(items),
        Bounds::Range(..) | Bounds::Bool | Bounds::Int | Bounds::OneOf(_) | Bounds::Perm(_) | Bounds::Ids(_) => {
            value.clone()
        }
    }
}

struct Renamer<'a> {
    bounds: &'a [Bounds],
    fields: &'a [Value],
    /// The type of each value.
    types: Vec<&'a Ids>,
    meter: &'a Meter,
}

impl Renamer<'_> {
    fn with_names(&self, names: &[usize]) -> Res<Vec<Value>> {
        self.meter.tick(10 * (1 + names.len() * self.fields.len()) as u64)?;
        Ok(self
            .bounds
            .iter()
            .zip(self.fields)
            .map(|(bounds, field)| renamed(bounds, field, names))
            .collect())
    }

    /// The state with each value named by its place in this order, which keeps the types in theirs.
    fn in_order(&self, order: &[usize]) -> Res<Vec<Value>> {
        let mut names = vec![0; order.len()];
        for (place, &id) in order.iter().enumerate() {
            names[id] = place + 1 - self.types[id].earlier;
        }
        self.with_names(&names)
    }

    /// `marks` has a different number above 1 for each value that has been singled out, and 1 for the others.
    fn canonical(&self, marks: &[usize]) -> Res<Vec<Value>> {
        let mut views = Vec::new();
        for id in 0..marks.len() {
            let mut names = marks.to_vec();
            names[id] = 0;
            views.push((self.types[id].earlier, marks[id], self.with_names(&names)?));
        }
        let mut order = Vec::from_iter(0..marks.len());
        order.sort_by_key(|&id| &views[id]);
        let ordered = self.in_order(&order)?;
        for place in 1..order.len() {
            let mut exchanged = order.clone();
            exchanged.swap(place - 1, place);
            let tie = &views[order[place]];
            if views[order[place - 1]] == *tie && self.in_order(&exchanged)? != ordered {
                let singled_out = |id: usize| {
                    let mut marks = marks.to_vec();
                    marks[id] = 1 + marks.iter().max().expect("there is a tie");
                    self.canonical(&marks)
                };
                let ways = (0..marks.len()).filter(|&id| views[id] == *tie).map(singled_out);
                return Ok(ways
                    .collect::<Res<Vec<_>>>()?
                    .into_iter()
                    .min()
                    .expect("there is a tie"));
            }
        }
        Ok(ordered)
    }
}

/// What stands for a state in a search from `start`.
pub fn representative(start: &State, value: Value, meter: &Meter) -> Res {
    let (Grain::Orbits, Some(WrittenSystem { bounds, .. })) = (start.grain(), state(&value).space_as()) else {
        return Ok(value);
    };
    let types = Vec::from_iter(declared_ids(bounds).flat_map(|ids| vec![ids; ids.count]));
    let marks = vec![1; types.len()];
    let renamer = Renamer {
        bounds,
        fields: &state(&value).fields,
        types,
        meter,
    };
    Ok(state(&value).with_fields(renamer.canonical(&marks)?).into())
}

/// A path that the rules allow, from one of the start states, through the same orbits as this one.
pub fn real_path(evaluator: &mut Evaluator, start: &State, path: Vec<Value>) -> Res<Vec<Value>> {
    if start.grain() == Grain::States {
        return Ok(path);
    }
    let mut real = Vec::<Value>::new();
    for wanted in path {
        let wanted = representative(start, wanted, &evaluator.meter)?;
        let options = match real.last() {
            Some(last) => evaluator.host().successors(state(last))?,
            None => start.origins(),
        };
        let mut found = None;
        for option in options {
            if found.is_none() && representative(start, option.clone(), &evaluator.meter)? == wanted {
                found = Some(option);
            }
        }
        real.push(
            found.ok_or_else(|| crate::budget::Halt::Io("no run goes through these orbits, which is a bug".into()))?,
        );
    }
    Ok(real)
}
