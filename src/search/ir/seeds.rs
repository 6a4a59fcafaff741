//! Seeds as words in a circuit.

use foldhash::HashMap;

use super::circuit::Circuit;
use super::gate::{Gate, Infection, Node, Range};
use super::split::substitute;
use crate::infection::boards::Rule;

/// A goal has at most so many parts. With more it would seldom be reached early.
const FEW_PARTS: usize = 4;

impl Circuit {
    pub fn infect(&mut self, infection: Infection, seed: Node, goal: Node) -> Node {
        let all = infection.board.all();
        let cells = i64::from(all.count_ones());
        let range = match infection.rule {
            Rule::Spread | Rule::Closure => Range::of_bits([Range::new(all, all), Range::new(0, 0)]),
            Rule::Fills => Range::TRUTH,
            Rule::Rounds => Range::new(0, cells),
            Rule::Perimeter => Range::new(0, 64 * cells),
        };
        self.node(Gate::Infect(infection, seed, goal), range)
    }

    /// The words whose union a word is.
    pub fn parts(&self, word: Node) -> Vec<Node> {
        if let Gate::Or(parts) = self.gate(word) {
            parts.clone()
        } else {
            vec![word]
        }
    }

    /// Constants become one part.
    pub fn union(&mut self, words: impl IntoIterator<Item = Node>) -> Node {
        let (known, mut parts): (Vec<Node>, Vec<Node>) = words
            .into_iter()
            .flat_map(|word| self.parts(word))
            .partition(|&part| self.known(part).is_some());
        let bits = known
            .into_iter()
            .filter_map(|part| self.known(part))
            .fold(0, |bits, more| bits | more);
        parts.push(self.constant(bits));
        self.or(parts)
    }

    /// The grid and the seed, if a truth says that the seed fills the grid.
    fn as_filling(&self, truth: Node) -> Option<(Infection, Node)> {
        let Gate::Infect(infection @ Infection { rule: Rule::Fills, .. }, seed, goal) = self.gate(truth) else {
            return None;
        };
        (self.known(*goal) == Some(infection.board.all())).then(|| (infection.clone(), *seed))
    }
}

/// Where one condition is that a seed fills, any other seed fills just if it infects that one. If it lacks only a few of those cells,
/// a prefix can show that it does, long before it fills the grid. So a minimal seed has no cell that its others infect.
pub fn compare_seeds(circuit: &mut Circuit, conditions: &mut [Node]) {
    let as_given = |&condition: &Node| Some((condition, circuit.as_filling(condition)?));
    let Some((given, (infection, filling))) = conditions.iter().find_map(as_given) else {
        return;
    };
    // Its own seed may depend on whether another fills, and must not be rewritten on the strength of itself.
    for condition in conditions.iter_mut().filter(|condition| **condition != given) {
        let cone = circuit.cone([*condition]);
        let mut changed = HashMap::default();
        for &node in &cone {
            if let Some((_, seed)) = circuit
                .as_filling(node)
                .filter(|(other, seed)| *other == infection && *seed != filling)
            {
                let own = circuit.parts(seed);
                let lacking = Vec::from_iter(circuit.parts(filling).into_iter().filter(|part| !own.contains(part)));
                if lacking.len() <= FEW_PARTS {
                    let goal = circuit.union(lacking);
                    changed.insert(node, circuit.infect(infection.clone(), seed, goal));
                }
            }
        }
        *condition = substitute(circuit, &cone, changed);
    }
}
