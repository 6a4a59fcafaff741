//! Writing a schedule's loops, one for each choice.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, Block, InstBuilder, MemFlagsData};
use cranelift_frontend::{FunctionBuilder, Switch, Variable};

use super::gates::Gates;
use super::layout::{self, CASES, FLOOR, FUEL_LEFT, KEYS, REACHED, RESUME, TOTAL};
use crate::ir::{Gather, Leaf, Schedule};

/// The innermost loops that use no fuel have at most so many turns between them.
pub const UNFUELLED: usize = 256;

/// Why the code has returned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    Finished,
    /// Or it has a batch of keys.
    OutOfFuel,
    Found,
}

struct Writer<'b, 'c> {
    gates: Gates<'b, 'c>,
    schedule: &'c Schedule,
    /// By depth: where the next value of the choice that leads there is taken. Depth 0 has none, and ends the walk.
    heads: Vec<Block>,
    /// What the innermost loops work on is kept in registers, and put back at a pause.
    registers: Vec<(usize, Variable)>,
}

pub fn write<'b, 'c>(mut gates: Gates<'b, 'c>, schedule: &'c Schedule) -> FunctionBuilder<'b> {
    let heads = schedule.levels.iter().map(|_| gates.builder.create_block()).collect();
    let innermost = (0..schedule.levels.len() - 1)
        .rev()
        .take(2)
        .map(|number| layout::untried(number, 0));
    let mut registers = Vec::new();
    for place in [CASES, TOTAL].into_iter().chain(innermost) {
        let variable = gates.builder.declare_var(I64);
        let value = gates.load(place);
        gates.builder.def_var(variable, value);
        registers.push((place, variable));
    }
    let mut writer = Writer {
        gates,
        schedule,
        heads,
        registers,
    };
    writer.resume();
    for depth in 0..schedule.levels.len() {
        if depth > 0 {
            writer.take_next_value(depth);
        }
        writer.level(depth);
    }
    writer.gates.builder
}

impl Writer<'_, '_> {
    fn get(&mut self, place: usize) -> ir::Value {
        match self.registers.iter().find(|register| register.0 == place) {
            Some(&(_, variable)) => self.gates.builder.use_var(variable),
            None => self.gates.load(place),
        }
    }

    fn set(&mut self, place: usize, value: ir::Value) {
        match self.registers.iter().find(|register| register.0 == place) {
            Some(&(_, variable)) => self.gates.builder.def_var(variable, value),
            None => self.gates.store(place, value),
        }
    }

    fn add(&mut self, place: usize, more: ir::Value) {
        let old = self.get(place);
        let new = self.gates.builder.ins().iadd(old, more);
        self.set(place, new);
    }

    fn record(&mut self, place: usize, n: usize) {
        let n = self.gates.constant(n as i64);
        self.gates.store(place, n);
    }

    /// Goes on if the condition is not zero.
    fn require(&mut self, condition: ir::Value, otherwise: Block) {
        let onward = self.gates.builder.create_block();
        self.gates.builder.ins().brif(condition, onward, &[], otherwise, &[]);
        self.gates.builder.switch_to_block(onward);
    }

    fn require_better(&mut self, value: ir::Value, otherwise: Block) {
        let best = self.get(TOTAL);
        let is_better = self.gates.builder.ins().icmp(IntCC::SignedGreaterThan, value, best);
        self.require(is_better, otherwise);
    }

    /// The next call goes on at the head of this depth.
    fn pause(&mut self, pause: Pause, depth: usize) {
        for (place, variable) in self.registers.clone() {
            let value = self.gates.builder.use_var(variable);
            self.gates.store(place, value);
        }
        self.record(RESUME, depth + 1);
        let code = self.gates.constant(pause as i64);
        self.gates.builder.ins().return_(&[code]);
    }

    /// Goes to where the last call paused, and leaves the builder at the start of a fresh walk.
    fn resume(&mut self) {
        let afresh = self.gates.builder.create_block();
        let mut switch = Switch::new();
        self.heads
            .iter()
            .zip(1..)
            .for_each(|(&head, code)| switch.set_entry(code, head));
        let code = self.gates.load(RESUME);
        let code = self.gates.builder.ins().ireduce(I32, code);
        switch.emit(&mut self.gates.builder, code, afresh);
        self.gates.builder.switch_to_block(self.heads[0]);
        self.pause(Pause::Finished, 0);
        self.gates.builder.switch_to_block(afresh);
    }

    fn take_next_value(&mut self, depth: usize) {
        let number = depth - 1;
        let words = self.schedule.levels[number].next.len();
        let taken = self.gates.builder.create_block();
        let choice = self.gates.builder.append_block_param(taken, I64);
        let mut block = self.heads[depth];
        for word in 0..words {
            self.gates.builder.switch_to_block(block);
            block = if word + 1 < words {
                self.gates.builder.create_block()
            } else {
                self.heads[number]
            };
            let untried = self.get(layout::untried(number, word));
            self.require(untried, block);
            self.burn_fuel(depth);
            let ones = self.gates.constant(-1);
            let lower = self.gates.builder.ins().iadd(untried, ones);
            let rest = self.gates.builder.ins().band(untried, lower);
            self.set(layout::untried(number, word), rest);
            let mut value = self.gates.builder.ins().ctz(untried);
            if word > 0 {
                let first = self.gates.constant(64 * word as i64);
                value = self.gates.builder.ins().iadd(value, first);
            }
            self.gates.builder.ins().jump(taken, &[value.into()]);
        }
        self.gates.builder.switch_to_block(taken);
        if let Gather::Members | Gather::Max = self.schedule.gather {
            self.set(layout::choice(number), choice);
        }
        self.gates.choice = Some(choice);
    }

    fn burn_fuel(&mut self, depth: usize) {
        let space = self.schedule.space;
        let turns = (depth - 1..self.heads.len() - 1).map(|number| space.most_values(number));
        if turns.fold(1, usize::saturating_mul) <= UNFUELLED {
            return;
        }
        let fuel = self.get(FUEL_LEFT);
        let [spent, onward] = [(); 2].map(|()| self.gates.builder.create_block());
        self.gates.builder.set_cold_block(spent);
        self.gates.builder.ins().brif(fuel, onward, &[], spent, &[]);
        self.gates.builder.switch_to_block(spent);
        self.pause(Pause::OutOfFuel, depth);
        self.gates.builder.switch_to_block(onward);
        let ones = self.gates.constant(-1);
        let less = self.gates.builder.ins().iadd(fuel, ones);
        self.set(FUEL_LEFT, less);
    }

    fn level(&mut self, depth: usize) {
        let level = &self.schedule.levels[depth];
        let head = self.heads[depth];
        self.gates.depth = depth;
        self.gates.written.clear();
        for &test in &level.tests {
            let holds = self.gates.condition(test, true);
            self.require(holds, head);
        }
        if let Some(ceiling) = level.ceiling {
            let ceiling = self.gates.word(ceiling);
            self.require_better(ceiling, head);
        }
        self.record(REACHED, depth);
        let onward = if level.next.is_empty() {
            depth
        } else {
            self.offer_values(depth)
        };
        match &level.leaf {
            Some(leaf) => self.leaf(leaf, depth, onward),
            None => _ = self.gates.builder.ins().jump(self.heads[onward], &[]),
        }
    }

    /// Sets out the values of the next choice, and gives the depth at whose head the walk goes on.
    fn offer_values(&mut self, depth: usize) -> usize {
        let level = &self.schedule.levels[depth];
        let cases_each = self.cases_each(depth + 1);
        for (word, &mask) in level.next.iter().enumerate() {
            let allowed = self.gates.word(mask);
            let limit = self.get(layout::limit(depth, word));
            let untried = self.gates.builder.ins().band(allowed, limit);
            if let Some(cases_each) = cases_each {
                let members = self.gates.builder.ins().popcnt(untried);
                let cases_each = self.gates.constant(cases_each);
                let cases = self.gates.builder.ins().imul(members, cases_each);
                self.add(CASES, cases);
                continue;
            }
            if level.leaf.is_none() && level.next.len() == 1 {
                self.require(untried, self.heads[depth]);
            }
            self.set(layout::untried(depth, word), untried);
        }
        if cases_each.is_some() {
            return depth;
        }
        for &node in level.nodes.iter().filter(|node| self.schedule.is_kept[node.0]) {
            self.gates.word(node);
        }
        depth + 1
    }

    /// The cases of each value at this depth, if it is the last and they need only be counted.
    fn cases_each(&self, depth: usize) -> Option<i64> {
        let level = &self.schedule.levels[depth];
        let leaf = level
            .leaf
            .as_ref()
            .filter(|leaf| leaf.tests.is_empty() && level.tests.is_empty())?;
        let has_one_length = !self.schedule.space.has_many_lengths();
        self.gates
            .circuit
            .known(leaf.cases)
            .filter(|_| self.schedule.gather == Gather::Cases && level.next.is_empty() && has_one_length)
    }

    fn leaf(&mut self, leaf: &Leaf, depth: usize, onward: usize) {
        let head = self.heads[onward];
        for &test in &leaf.tests {
            let holds = self.gates.condition(test, true);
            self.require(holds, head);
        }
        if self.schedule.space.has_many_lengths() {
            let floor = self.get(FLOOR);
            let depth = self.gates.constant(depth as i64);
            let is_wanted = self
                .gates
                .builder
                .ins()
                .icmp(IntCC::SignedGreaterThanOrEqual, depth, floor);
            self.require(is_wanted, head);
        }
        if self.schedule.gather == Gather::Members {
            return self.pause(Pause::Found, onward);
        }
        let cases = self.gates.word(leaf.cases);
        self.add(CASES, cases);
        let value = self.gates.word(leaf.value);
        match self.schedule.gather {
            Gather::Members | Gather::Cases => {}
            Gather::Sum => self.add(TOTAL, value),
            Gather::Max => {
                self.require_better(value, head);
                self.set(TOTAL, value);
                return self.pause(Pause::Found, onward);
            }
            Gather::Keys => {
                let waiting = self.get(TOTAL);
                let entry = self.gates.entry(self.gates.memory, waiting, KEYS);
                self.gates.builder.ins().store(
                    MemFlagsData::trusted(),
                    value,
                    entry,
                    8 * self.gates.layout.tally as i32,
                );
                let one = self.gates.constant(1);
                self.add(TOTAL, one);
                let last = self.gates.constant(KEYS as i64 - 1);
                let is_full = self.gates.builder.ins().icmp(IntCC::Equal, waiting, last);
                self.require(is_full, head);
                return self.pause(Pause::OutOfFuel, onward);
            }
            Gather::Tally(size) => {
                let entry = self
                    .gates
                    .entry(self.gates.memory, value, size.next_power_of_two() as usize);
                let offset = 8 * self.gates.layout.tally as i32;
                let count = self
                    .gates
                    .builder
                    .ins()
                    .load(I64, MemFlagsData::trusted(), entry, offset);
                let count = self.gates.builder.ins().iadd(count, cases);
                self.gates
                    .builder
                    .ins()
                    .store(MemFlagsData::trusted(), count, entry, offset);
            }
        }
        self.gates.builder.ins().jump(head, &[]);
    }
}
