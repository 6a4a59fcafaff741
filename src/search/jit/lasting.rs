//! What all the compiled code of one program shares, and what outlasts any piece of it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use kernel::tree::{Calling, Expr, Function, Program};
use memmap2::{MmapMut, MmapRaw};

use super::held::is_scalar;

/// No table of results has more than 2^23 words, and together they take at most an eighth of the memory.
const MAX_BITS: u32 = 23;
const MEMORY_SHARE: u64 = 8;

pub struct Lasting {
    memory_limit: u64,
    /// By the address of the original.
    trees: Mutex<HashMap<usize, Arc<Expr>>>,
    /// By function.
    results: Mutex<HashMap<usize, Option<Arc<Results>>>>,
}

/// A recursive function's results for small natural arguments, whose bits side by side are the index. Every thread
/// reads and writes whole words of it, and all that write one write the same. Only what is touched takes memory.
pub struct Results {
    words: MmapRaw,
    pub bits_each: u32,
}

impl Results {
    pub fn address(&self) -> i64 {
        self.words.as_mut_ptr() as i64
    }
}

fn has_table(function: &Function) -> bool {
    let is_simple = is_scalar(&function.result) && function.parameters.iter().all(is_scalar);
    function.calling == Calling::Recursive && is_simple && (1..=3).contains(&function.parameters.len())
}

impl Lasting {
    pub fn new(memory_limit: u64) -> Self {
        Self {
            memory_limit,
            trees: Mutex::default(),
            results: Mutex::default(),
        }
    }

    /// A copy of an expression that compiled code hands to the evaluator. A loop is known by the address of its node, so
    /// each copy is made once, and its address is never that of another.
    pub fn tree(&self, expr: &Expr) -> Arc<Expr> {
        let mut trees = self.trees.lock().expect("no holder panics");
        Arc::clone(
            trees
                .entry(std::ptr::from_ref(expr) as usize)
                .or_insert_with(|| Arc::new(expr.clone())),
        )
    }

    pub fn results(&self, program: &Program, index: usize) -> Option<Arc<Results>> {
        let function = Some(&program.functions[index]).filter(|function| has_table(function))?;
        let make = || {
            let tables = program.functions.iter().filter(|function| has_table(function)).count() as u64;
            let bits = (self.memory_limit / MEMORY_SHARE / tables / 8)
                .checked_ilog2()?
                .min(MAX_BITS);
            let words = MmapMut::map_anon(8 << bits).ok()?;
            // A small page that is read before it is written costs two faults, and the second stops every thread.
            #[cfg(target_os = "linux")]
            let _ = words.advise(memmap2::Advice::HugePage);
            Some(Arc::new(Results {
                words: words.into(),
                bits_each: bits / function.parameters.len() as u32,
            }))
        };
        self.results
            .lock()
            .expect("no holder panics")
            .entry(index)
            .or_insert_with(make)
            .clone()
    }
}
