//! Definitions that are functions of their own, and the three memories that their calls go to.
//!
//! Small natural arguments index a table that all threads share. Other calls go to a small table of the latest ones,
//! where that can pay. What is too deep, or branches too much, goes to the plain evaluator and its own memory.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{FuncRef, InstBuilder};
use cranelift_module::Module;
use kernel::tree::Relation::{AtMost, Equal, Less};
use kernel::tree::{Calling, Expr, Op, Program};

use super::emit::{Cell, Emitter, Label, Val, Word};
use super::held::is_scalar;
use super::machine::Register;
use super::service::{MAX_CALLS, Recalled, Service, is_remembered};

/// Deeper recursion is done without a stack, by [`super::descent`] or the plain evaluator.
const MAX_DEPTH: i64 = 400;
/// A chain of single calls is remembered only at every so many links. That is enough to meet an earlier chain soon.
const LINKS: i64 = 32;
/// A result is stored with this bit flipped, so that untouched memory reads as a value that is seldom wanted.
const UNKNOWN: Word = Word::constant(i64::MIN);
const ZERO: Word = Word::constant(0);

/// The most calls of recursive functions on one way through an expression, where 2 stands for any more.
fn calls_within(program: &Program, expr: &Expr) -> usize {
    let mut parts = expr.args.iter().map(|arg| calls_within(program, arg));
    let own = |index: usize| {
        let is_recursive = |node: &Expr| matches!(node.op, Op::Call(_, index) if program.functions[index].calling == Calling::Recursive);
        let mut bodies = program.functions[index].clauses.iter().map(|clause| &clause.body);
        match program.functions[index].calling {
            Calling::Recursive => 1,
            _ => 2 * usize::from(bodies.any(|body| program.reaches(body, |_| true, is_recursive))),
        }
    };
    let calls = match expr.op {
        Op::If => parts.next().unwrap_or(0) + parts.max().unwrap_or(0),
        // Only the first collection of a loop is worked out just once.
        Op::Fold(..) => parts.next().unwrap_or(0) + 2 * parts.sum::<usize>(),
        Op::Call(_, index) => own(index) + parts.sum::<usize>(),
        _ => parts.sum(),
    };
    calls.min(2)
}

/// Whether a function is recursive, and makes at most one recursive call and, for a number or truth, has no loop.
fn is_single(program: &Program, index: usize) -> bool {
    let function = &program.functions[index];
    let is_dear =
        |body: &Expr| is_scalar(&function.result) && program.reaches(body, |_| true, |node| node.as_fold().is_some());
    let is_cheap = |body: &Expr| calls_within(program, body) <= 1 && !is_dear(body);
    function.calling == Calling::Recursive && function.clauses.iter().all(|clause| is_cheap(&clause.body))
}

impl Emitter<'_, '_> {
    fn reference(&mut self, index: usize, parameters: usize) -> FuncRef {
        let id = self
            .unit
            .functions
            .get(&index)
            .copied()
            .unwrap_or_else(|| self.unit.declare(parameters));
        self.unit.functions.insert(index, id);
        let callee = self.unit.module.declare_func_in_func(id, self.builder.func);
        // Each function may get a mapping of its own, further away than a relative call reaches.
        self.builder.func.dfg.ext_funcs[callee].colocated = false;
        callee
    }

    pub fn call_function(&mut self, index: usize, words: &[Word]) -> Word {
        let callee = self.reference(index, words.len());
        let arguments: Vec<_> = [Word::any(self.machine)]
            .iter()
            .chain(words)
            .map(|&word| self.ssa(word))
            .collect();
        let call = self.builder.ins().call(callee, &arguments);
        let result = Word::any(self.builder.inst_results(call)[0]);
        self.require_success();
        result
    }

    /// The body of a function.
    pub fn function(&mut self, index: usize, words: &[Word]) -> Word {
        let function = &self.unit.program.functions[index];
        let arguments: Vec<Val> = words
            .iter()
            .zip(&function.parameters)
            .map(|(&word, ty)| Self::typed(word, ty))
            .collect();
        let key = &words[..words.len().min(4)];
        let mut result = self.cell();
        let mut done = Label::default();
        let mut too_far = Label::default();
        let depth = self.get(Register::Depth);
        let top = self.get(Register::Top);
        let is_single = is_single(self.unit.program, index);
        // With more arguments, a look-up would miss the cache and cost more than the single call that it saves.
        let entry = if is_single && words.len() > 1 {
            ZERO
        } else {
            self.look_up(index, words, &mut result, &mut done)
        };
        let has_no_entry = self.truth(entry, Equal, ZERO);
        let (is_recalled, is_kept) = match (is_single && is_remembered(function), is_scalar(&function.result)) {
            (false, _) => (has_no_entry, has_no_entry),
            // A list is copied to be kept, so only the outermost is.
            (true, false) => (has_no_entry, self.truth(depth, Equal, ZERO)),
            (true, true) => {
                let link = self.raw(depth, Word::constant(LINKS - 1), |builder, depth, mask| {
                    builder.ins().band(depth, mask)
                });
                let is_due = self.select(link, Equal, Word::constant(LINKS - 1), has_no_entry, ZERO);
                (is_due, is_due)
            }
        };

        let mut unknown = Label::default();
        self.jump_if(is_recalled, Equal, ZERO, true, &mut unknown);
        let recalled = self.serve(Service::Recall(index), key);
        let word = self.get(Register::Passed);
        self.put(&mut result, word);
        self.jump_if(recalled, Equal, Word::constant(Recalled::Known as i64), true, &mut done);
        self.jump_if(
            recalled,
            Equal,
            Word::constant(Recalled::ForTheEvaluator as i64),
            true,
            &mut too_far,
        );
        self.place(unknown);

        self.poll(4);
        let calls = self.get(Register::Calls);
        let more = self.plus(calls, 1);
        let calls = self.select(depth, Equal, ZERO, ZERO, more);
        self.set(Register::Calls, calls);
        self.jump_if(depth, Less, Word::constant(MAX_DEPTH), false, &mut too_far);
        self.jump_if(calls, AtMost, Word::constant(MAX_CALLS), false, &mut too_far);
        let deeper = self.plus(depth, 1);
        self.set(Register::Depth, deeper);
        let value = self.clauses(index, 0, &arguments);
        let word = self.word(&value);
        self.put(&mut result, word);
        self.set(Register::Depth, depth);
        let mut found = Label::default();
        self.jump(&mut found);

        self.place(too_far);
        // The outermost call of such a chain is kept, as is any call that has an entry.
        let is_chain_of_lists = is_single && is_remembered(function) && !is_scalar(&function.result);
        let takes_words = (1..=3).contains(&words.len()) && function.parameters.iter().all(is_scalar);
        let is_kept_first = if is_chain_of_lists && takes_words {
            Word::constant(1)
        } else {
            entry
        };
        self.descend(index, words, is_kept_first, &mut result, &mut found);
        let (operands, block) = self.operands(arguments.into_iter().zip(&function.parameters));
        let word = self.serve(Service::Apply(index, operands), &[block]);
        self.put(&mut result, word);

        self.place(found);
        if is_scalar(&function.result) {
            self.set(Register::Top, top);
        }
        let word = self.peek(&result);
        self.share(entry, word);
        self.jump_if(is_kept, Equal, ZERO, true, &mut done);
        if is_remembered(function) {
            self.set(Register::Passed, word);
            self.serve(Service::Remember(index), key);
        }
        self.place(done);
        self.peek(&result)
    }

    /// Jumps with the result of a call that is too deep, if it can be made even so. `is_kept` is 0 unless it would be remembered.
    fn descend(&mut self, index: usize, words: &[Word], is_kept: Word, result: &mut Cell, found: &mut Label) {
        if is_kept.known() == Some(0) {
            return;
        }
        let mut onward = Label::default();
        self.jump_if(is_kept, Equal, ZERO, true, &mut onward);
        let itself = self.reference(index, words.len());
        let address = Word::any(self.builder.ins().func_addr(I64, itself));
        let recalled = self.serve(Service::Descend(words.len()), &[&[address], words].concat());
        let word = self.get(Register::Passed);
        self.put(result, word);
        self.jump_if(recalled, Equal, Word::constant(Recalled::Known as i64), true, found);
        self.place(onward);
    }

    /// Jumps with the result if the shared table has it. Otherwise gives the address of its entry, or 0 if it has none.
    pub fn look_up(&mut self, index: usize, words: &[Word], result: &mut Cell, done: &mut Label) -> Word {
        let Some(table) = self.unit.lasting.results(self.unit.program, index) else {
            return ZERO;
        };
        let bits = Word::constant(table.bits_each.into());
        let address = Word::constant(table.address());
        self.unit.tables.results.push(table);
        let mut entry = self.cell_with(ZERO);
        let mut onward = Label::default();
        let mut all_bits = ZERO;
        let mut place = ZERO;
        for &word in words {
            all_bits = self.raw(all_bits, word, |builder, a, b| builder.ins().bor(a, b));
            let earlier = self.raw(place, bits, |builder, place, bits| builder.ins().ishl(place, bits));
            place = self.raw(earlier, word, |builder, a, b| builder.ins().bor(a, b));
        }
        let excess = self.raw(all_bits, bits, |builder, all, bits| builder.ins().ushr(all, bits));
        self.jump_if(excess, Equal, ZERO, false, &mut onward);
        let address = self.address_of(address, place);
        self.put(&mut entry, address);
        let stored = self.load(address, 0);
        let word = self.raw(stored, UNKNOWN, |builder, a, b| builder.ins().bxor(a, b));
        self.put(result, word);
        self.jump_if(stored, Equal, ZERO, false, done);
        self.place(onward);
        self.peek(&entry)
    }

    /// A result that may rest on a note for the certificate is not shared, as the note would not go with it.
    pub fn share(&mut self, entry: Word, result: Word) {
        let mut onward = Label::default();
        self.jump_if(entry, Equal, ZERO, true, &mut onward);
        let has_notes = self.get(Register::HasNotes);
        self.jump_if(has_notes, Equal, ZERO, false, &mut onward);
        let stored = self.raw(result, UNKNOWN, |builder, a, b| builder.ins().bxor(a, b));
        self.store(entry, 0, stored);
        self.place(onward);
    }
}
