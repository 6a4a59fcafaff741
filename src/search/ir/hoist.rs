//! Regrouping long sums, conjunctions and unions, so that the part which depends on a prefix is a node of its own.

use foldhash::HashMap;

use super::circuit::Circuit;
use super::gate::{Gate, Node, Range};

#[derive(Default)]
pub struct Hoister {
    done: HashMap<Node, Node>,
}

impl Hoister {
    /// A node with the same value.
    pub fn hoist(&mut self, circuit: &mut Circuit, node: Node) -> Node {
        if let Some(&hoisted) = self.done.get(&node) {
            return hoisted;
        }
        let gate = circuit
            .gate(node)
            .clone()
            .with_operands(|operand| self.hoist(circuit, operand));
        let gate = regroup(circuit, gate);
        let hoisted = circuit.intern(gate, circuit.range(node));
        self.done.insert(node, hoisted);
        hoisted
    }
}

/// The operands ascend by depth.
fn regroup(circuit: &mut Circuit, gate: Gate) -> Gate {
    let operands = gate.operands();
    let deepest = operands.last().map_or(0, |&last| circuit.depth(last));
    let early = operands
        .iter()
        .take_while(|&&operand| circuit.depth(operand) < deepest)
        .count();
    let mut joined = |part: Gate| {
        let range = match &part {
            Gate::All(_) => Range::TRUTH,
            // A part of a sum may wrap, and the whole is right all the same.
            Gate::Linear(terms, constant) => {
                let extremes = circuit.extremes(terms, *constant);
                let range =
                    extremes.and_then(|(low, high)| Some(Range::new(low.try_into().ok()?, high.try_into().ok()?)));
                range.unwrap_or(Range::WORD)
            }
            _ => Range::WORD,
        };
        let part = regroup(circuit, part);
        circuit.intern(part, range)
    };
    let mut split = |nodes: &[Node], make: fn(Vec<Node>) -> Gate| {
        make([&[joined(make(nodes[..early].to_vec()))], &nodes[early..]].concat())
    };
    match gate {
        Gate::All(nodes) if early > 1 => split(&nodes, Gate::All),
        Gate::And(nodes) if early > 1 => split(&nodes, Gate::And),
        Gate::Or(nodes) if early > 1 => split(&nodes, Gate::Or),
        Gate::Linear(terms, constant) if early > 1 => {
            // Without the constant, the part is shared by more sums.
            let prefix = joined(Gate::Linear(terms[..early].to_vec(), 0));
            Gate::Linear([&[(prefix, 1)], &terms[early..]].concat(), constant)
        }
        other => other,
    }
}
