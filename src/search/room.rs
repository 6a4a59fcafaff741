//! Asking for memory before a hash table doubles. A poll of the budget would see it only afterwards.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};
use std::sync::Mutex;

use kernel::budget::{Budget, Halt};

/// A table with fewer entries grows within the margin that a poll leaves.
const LARGE: usize = 1 << 12;

/// Makes room for one more entry.
#[inline]
pub fn make_room<K: Eq + Hash, V, S: BuildHasher>(table: &mut HashMap<K, V, S>, budget: &Budget) -> Result<(), Halt> {
    if table.len() < table.capacity() || table.len() < LARGE {
        return Ok(());
    }
    double(table, budget)
}

#[cold]
fn double<K: Eq + Hash, V, S: BuildHasher>(table: &mut HashMap<K, V, S>, budget: &Budget) -> Result<(), Halt> {
    // Threads fill their tables at much the same moment, and each must see what the others have taken.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().expect("no holder panics");
    // A table has eight places for seven entries, and a byte of its own for each place.
    let places = 2 * table.capacity() * 8 / 7;
    budget.reserve((places * (size_of::<(K, V)>() + 1)) as u64)?;
    table.reserve(1);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_table_doubles_only_if_the_budget_has_room() {
        let mut table = HashMap::with_capacity(LARGE);
        let capacity = table.capacity();
        let none = Budget::unlimited().with_memory(0);
        for key in 0..capacity {
            make_room(&mut table, &none).unwrap();
            table.insert(key, key);
        }
        assert!(matches!(make_room(&mut table, &none), Err(Halt::Memory { .. })));
        assert_eq!(table.capacity(), capacity);
        make_room(&mut table, &Budget::unlimited()).unwrap();
        assert_eq!(table.capacity(), 2 * capacity);
    }
}
