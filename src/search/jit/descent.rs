//! Recursion that is deeper than the stack, where its results are remembered.
//!
//! A call that is too deep is put by, and all above it is abandoned. It is made first, from a shallow stack, and then the
//! abandoned one starts again and finds it remembered. So a thread may begin far ahead of what is known.

use foldhash::HashSet;

use super::machine::{Call, Descent, Machine, Register};
use super::service::Recalled;

/// Stacks' worth of calls that may be waiting. The plain evaluator allows more, so the errors are all its own.
const MAX_WAITING: usize = 30_000;
/// Those of them that bring the arguments no nearer to zero, and so may be endless.
const MAX_CLIMBS: usize = 50;

fn magnitude(call: Call) -> i128 {
    call.arguments.into_iter().map(|n| i128::from(n).abs()).sum()
}

impl Machine<'_, '_> {
    /// Leaves any result in [`Register::Passed`]. `None` fails the calls under way.
    ///
    /// # Safety
    ///
    /// The address is that of a function of this machine's code, with so many parameters, all of them numbers or truths.
    #[expect(unsafe_code)]
    pub unsafe fn descend(&mut self, call: Call) -> Option<Recalled> {
        match self.memory.descent {
            // With notes, no result goes to a shared table.
            _ if self[Register::HasNotes] != 0 => return Some(Recalled::ForTheEvaluator),
            Descent::GivenUp => return Some(Recalled::ForTheEvaluator),
            Descent::UnderWay | Descent::Wanted(_) => {
                self.memory.descent = Descent::Wanted(call);
                return None;
            }
            Descent::Idle => {}
        }
        // SAFETY: the caller's promise.
        let result = unsafe { self.make_in_turn(call) };
        self.memory.descent = match (result, &self.halt) {
            (None, None) => Descent::GivenUp,
            _ => Descent::Idle,
        };
        self[Register::Passed] = result.unwrap_or(0);
        let recalled = result.map_or(Recalled::ForTheEvaluator, |_| Recalled::Known);
        self.halt.is_none().then_some(recalled)
    }

    /// # Safety
    ///
    /// As for [`Machine::descend`], which is also where each further call comes from.
    #[expect(unsafe_code)]
    unsafe fn make_in_turn(&mut self, first: Call) -> Option<i64> {
        let top = self[Register::Top];
        let kept = [Register::Pile, Register::Depth, Register::Calls];
        let before = kept.map(|register| self[register]);
        let mut waiting = vec![first];
        let mut made = HashSet::default();
        let mut climbs = 0;
        while climbs < MAX_CLIMBS && waiting.len() < MAX_WAITING {
            let call = waiting[waiting.len() - 1];
            self.memory.descent = Descent::UnderWay;
            self[Register::Top] = top;
            self[Register::Depth] = 0;
            // SAFETY: the caller's promise.
            let result = unsafe { self.make(call) };
            let has_failed = std::mem::take(&mut self[Register::Failed]) != 0;
            for (register, word) in kept.into_iter().zip(before) {
                self[register] = word;
            }
            match self.memory.descent {
                // Its result has not been kept, so this would go round for ever.
                Descent::Wanted(deeper) if made.contains(&deeper) => return None,
                Descent::Wanted(deeper) => {
                    climbs += usize::from(magnitude(deeper) >= magnitude(call));
                    waiting.push(deeper);
                }
                _ if has_failed => return None,
                _ if waiting.len() == 1 => return Some(result),
                _ => {
                    made.extend(waiting.pop());
                    climbs = climbs.min(waiting.len());
                }
            }
        }
        None
    }

    /// # Safety
    ///
    /// As for [`Machine::descend`].
    #[expect(unsafe_code)]
    unsafe fn make(&mut self, call: Call) -> i64 {
        type OfOne = unsafe extern "C" fn(&mut Machine, i64) -> i64;
        type OfTwo = unsafe extern "C" fn(&mut Machine, i64, i64) -> i64;
        type OfThree = unsafe extern "C" fn(&mut Machine, i64, i64, i64) -> i64;
        let code = call.address as *const u8;
        let [a, b, c] = call.arguments;
        // SAFETY: each function is defined in the host's C convention, with the machine and then a word for each parameter.
        unsafe {
            match call.arity {
                1 => std::mem::transmute::<*const u8, OfOne>(code)(self, a),
                2 => std::mem::transmute::<*const u8, OfTwo>(code)(self, a, b),
                _ => std::mem::transmute::<*const u8, OfThree>(code)(self, a, b, c),
            }
        }
    }
}
