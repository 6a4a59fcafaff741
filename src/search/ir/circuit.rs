//! Circuits on machine words. Equal gates are one node, and a gate whose range is one number is that number.

use foldhash::{HashMap, HashSet};
use kernel::library::infection::Grid;

use super::gate::{Gate, Node, Range};

/// No number is larger, so that no sum of a few overflows.
const LIMIT: i128 = 1 << 61;

struct Facts {
    gate: Gate,
    range: Range,
    reads: Reads,
    /// Of a truth, once it has been asked for.
    denial: Option<Node>,
}

/// The last three choices that a node reads, latest first, each as its number plus one. The rest are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reads([u16; 3]);

impl Reads {
    fn and(self, other: Self) -> Self {
        let below = |limit| {
            self.0
                .into_iter()
                .chain(other.0)
                .filter(|&choice| choice < limit)
                .max()
                .unwrap_or(0)
        };
        let last = below(u16::MAX);
        let second = below(last);
        Self([last, second, below(second)])
    }

    pub fn is_at_most_two(self) -> bool {
        self.0[2] == 0
    }

    /// The number of the last choice but one.
    pub fn second(self) -> Option<usize> {
        usize::from(self.0[1]).checked_sub(1)
    }
}

/// A run of choices, each greater than the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ascent {
    pub start: usize,
    pub end: usize,
    /// How far any may lie above its own place in the run.
    pub slack: i64,
}

#[derive(Default)]
pub struct Circuit {
    facts: Vec<Facts>,
    nodes: HashMap<Gate, Node>,
    has_picks: bool,
    pub tables: Vec<Vec<i64>>,
    /// The answers of [`Circuit::equal`], which is asked the same again for each length of a list.
    equations: HashMap<(Node, Node), Node>,
    pub ascents: Vec<Ascent>,
    /// The first on which it has an infection.
    pub grid: Option<Grid>,
    /// Some number might have been too large, so the nodes made since this was cleared mean nothing.
    pub has_overflowed: bool,
}

impl Circuit {
    pub fn size(&self) -> usize {
        self.facts.len()
    }

    pub fn gate(&self, node: Node) -> &Gate {
        &self.facts[node.0].gate
    }

    pub fn range(&self, node: Node) -> Range {
        self.facts[node.0].range
    }

    pub fn reads(&self, node: Node) -> Reads {
        self.facts[node.0].reads
    }

    /// How many choices must be made before it is known.
    pub fn depth(&self, node: Node) -> usize {
        self.reads(node).0[0].into()
    }

    pub fn known(&self, node: Node) -> Option<i64> {
        if let Gate::Constant(n) = self.gate(node) {
            Some(*n)
        } else {
            None
        }
    }

    pub fn has_picks(&self) -> bool {
        self.has_picks
    }

    pub fn find(&self, gate: &Gate) -> Option<Node> {
        self.nodes.get(gate).copied()
    }

    /// The node of a gate, just as it is.
    pub fn intern(&mut self, gate: Gate, range: Range) -> Node {
        if let Some(&node) = self.nodes.get(&gate) {
            return node;
        }
        let mut reads = if let Gate::Choice(choice) = gate {
            Reads([choice as u16 + 1, 0, 0])
        } else {
            Reads::default()
        };
        gate.for_each_operand(|operand| reads = reads.and(self.reads(operand)));
        self.nodes.insert(gate.clone(), Node(self.size()));
        self.facts.push(Facts {
            gate,
            range,
            reads,
            denial: None,
        });
        Node(self.size() - 1)
    }

    /// The same, or a constant if it is one.
    pub fn node(&mut self, gate: Gate, range: Range) -> Node {
        if range.low == range.high {
            return self.constant(range.low);
        }
        let mut is_known = true;
        gate.for_each_operand(|operand| is_known &= self.known(operand).is_some());
        if is_known {
            let value = gate.apply(&self.tables, |operand| self.range(operand).low);
            return self.constant(value);
        }
        self.intern(gate, range)
    }

    fn checked(&mut self, gate: Gate, low: i128, high: i128) -> Node {
        if low < -LIMIT || high > LIMIT {
            self.has_overflowed = true;
            return self.constant(0);
        }
        self.node(gate, Range::new(low as i64, high as i64))
    }

    /// Records what is known of a node for reasons that its operands do not show.
    pub fn narrow(&mut self, node: Node, range: Range) -> Node {
        // After an overflow it may be some other node, which outlives the failed work.
        if self.has_overflowed {
            return node;
        }
        let known = &mut self.facts[node.0].range;
        *known = Range::new(known.low.max(range.low), known.high.min(range.high));
        node
    }

    pub fn constant(&mut self, n: i64) -> Node {
        self.intern(Gate::Constant(n), Range::new(n, n))
    }

    pub fn truth(&mut self, truth: bool) -> Node {
        self.constant(truth.into())
    }

    /// Shallow operands first, so that each run of them from the start depends on a prefix alone.
    pub fn sort(&self, nodes: &mut Vec<Node>) {
        nodes.sort_by_cached_key(|&node| (self.depth(node), node));
        nodes.dedup();
    }

    /// A node as multiples of others that are not linear, and a constant.
    pub fn as_linear(&self, node: Node) -> (Vec<(Node, i64)>, i64) {
        match self.gate(node) {
            Gate::Constant(n) => (Vec::new(), *n),
            Gate::Linear(terms, constant) => (terms.clone(), *constant),
            _ => (vec![(node, 1)], 0),
        }
    }

    pub fn linear(&mut self, terms: impl IntoIterator<Item = (Node, i64)>, constant: i64) -> Node {
        match self.gather(terms, constant) {
            Some((terms, 0)) if let [(only, 1)] = terms[..] => only,
            Some((terms, constant)) if let Some((low, high)) = self.extremes(&terms, constant) => {
                self.checked(Gate::Linear(terms, constant), low, high)
            }
            _ => {
                self.has_overflowed = true;
                self.constant(0)
            }
        }
    }

    /// Like terms are joined.
    fn gather(
        &self,
        terms: impl IntoIterator<Item = (Node, i64)>,
        mut constant: i64,
    ) -> Option<(Vec<(Node, i64)>, i64)> {
        let mut flat = Vec::new();
        for (node, times) in terms {
            let (parts, offset) = self.as_linear(node);
            constant = constant.checked_add(offset.checked_mul(times)?)?;
            for (part, more) in parts {
                flat.push((part, more.checked_mul(times)?));
            }
        }
        flat.sort_unstable_by_key(|&(node, _)| (self.depth(node), node));
        let mut joined = Vec::new();
        for alike in flat.chunk_by(|a, b| a.0 == b.0) {
            let times = alike.iter().try_fold(0i64, |sum, term| sum.checked_add(term.1))?;
            joined.extend((times != 0).then_some((alike[0].0, times)));
        }
        Some((joined, constant))
    }

    /// The run that a node lies in, if it is a choice, and its place there.
    pub fn ascent(&self, node: Node) -> Option<(Ascent, usize)> {
        let Gate::Choice(number) = *self.gate(node) else {
            return None;
        };
        let ascent = self.ascents.iter().find(|run| (run.start..run.end).contains(&number))?;
        Some((*ascent, number - ascent.start))
    }

    /// The least and greatest value of a linear form.
    pub fn extremes(&self, terms: &[(Node, i64)], constant: i64) -> Option<(i128, i128)> {
        let (low, high) = self.extremes_with(terms, constant, |node| self.range(node))?;
        if self.ascents.is_empty() {
            return Some((low, high));
        }
        // Ascending choices are at an extreme when the last few are as high as can be, and the others as low.
        let lowest = |node| match self.ascent(node) {
            Some((_, place)) => Range::new(place as i64, place as i64),
            None => self.range(node),
        };
        let (mut ascending_low, mut ascending_high) = self.extremes_with(terms, constant, lowest)?;
        for &ascent in &self.ascents {
            let mut raised = 0;
            let mut least_raised = 0;
            let mut most_raised = 0;
            for &(node, times) in terms.iter().rev() {
                if self.ascent(node).is_some_and(|(own, _)| own == ascent) {
                    raised += i128::from(times) * i128::from(ascent.slack);
                    least_raised = least_raised.min(raised);
                    most_raised = most_raised.max(raised);
                }
            }
            ascending_low = ascending_low.checked_add(least_raised)?;
            ascending_high = ascending_high.checked_add(most_raised)?;
        }
        Some((low.max(ascending_low), high.min(ascending_high)))
    }

    fn extremes_with(
        &self,
        terms: &[(Node, i64)],
        constant: i64,
        range: impl Fn(Node) -> Range,
    ) -> Option<(i128, i128)> {
        let mut low = i128::from(constant);
        let mut high = low;
        for &(node, times) in terms {
            let range = range(node);
            let ends = [range.low, range.high].map(|end| i128::from(end) * i128::from(times));
            low = low.checked_add(ends[0].min(ends[1]))?;
            high = high.checked_add(ends[0].max(ends[1]))?;
        }
        Some((low, high))
    }

    pub fn plus(&mut self, node: Node, n: i64) -> Node {
        self.linear([(node, 1)], n)
    }

    pub fn negative(&mut self, node: Node) -> Node {
        self.linear([(node, -1)], 0)
    }

    pub fn sum(&mut self, nodes: impl IntoIterator<Item = Node>) -> Node {
        self.linear(nodes.into_iter().map(|node| (node, 1)), 0)
    }

    pub fn difference(&mut self, a: Node, b: Node) -> Node {
        self.linear([(a, 1), (b, -1)], 0)
    }

    pub fn product(&mut self, a: Node, b: Node) -> Node {
        match (self.known(a), self.known(b)) {
            (Some(times), _) => return self.linear([(b, times)], 0),
            (_, Some(times)) => return self.linear([(a, times)], 0),
            (None, None) => {}
        }
        let ends = |node| [self.range(node).low, self.range(node).high].map(i128::from);
        let corners = ends(a).map(|x| ends(b).map(|y| x * y)).concat();
        let low = corners.iter().copied().fold(i128::MAX, i128::min);
        let high = corners.iter().copied().fold(i128::MIN, i128::max);
        self.checked(
            Gate::Product(a.min(b), a.max(b)),
            if a == b { low.max(0) } else { low },
            high,
        )
    }

    pub fn max(&mut self, a: Node, b: Node) -> Node {
        let [x, y] = [a, b].map(|node| self.range(node));
        let lead = self.difference(a, b);
        if self.range(lead).low >= 0 || x.low >= y.high {
            a
        } else if self.range(lead).high <= 0 || y.low >= x.high {
            b
        } else {
            self.node(
                Gate::Max(a.min(b), a.max(b)),
                Range::new(x.low.max(y.low), x.high.max(y.high)),
            )
        }
    }

    pub fn equal(&mut self, a: Node, b: Node) -> Node {
        if let Some(&truth) = self.equations.get(&(a, b)) {
            return truth;
        }
        let truth = self.equation(a, b);
        if !self.has_overflowed {
            self.equations.insert((a, b), truth);
        }
        truth
    }

    fn equation(&mut self, a: Node, b: Node) -> Node {
        // The deeper one is taken positive, so that an equation has one node whichever way it is written.
        let mut difference = self.difference(a, b);
        if self.as_linear(difference).0.last().is_some_and(|&(_, times)| times < 0) {
            difference = self.negative(difference);
        }
        match self.range(difference) {
            Range { low: 0, high: 0 } => self.truth(true),
            Range { low: 1.., .. } | Range { high: ..0, .. } => self.truth(false),
            Range::TRUTH => self.not(difference),
            Range { low: -1, high: 0 } => self.plus(difference, 1),
            _ => self.node(Gate::IsZero(difference), Range::TRUTH),
        }
    }

    pub fn min(&mut self, a: Node, b: Node) -> Node {
        let [a, b] = [a, b].map(|node| self.negative(node));
        let larger = self.max(a, b);
        self.negative(larger)
    }

    pub fn less(&mut self, a: Node, b: Node) -> Node {
        if self.known(a) == Some(0) && self.range(b) == Range::TRUTH {
            return b;
        }
        let difference = self.difference(a, b);
        let Range { low, high } = self.range(difference);
        self.node(
            Gate::IsNegative(difference),
            Range::new((high < 0).into(), (low < 0).into()),
        )
    }

    pub fn not(&mut self, truth: Node) -> Node {
        if let Gate::Not(denied) = *self.gate(truth) {
            return denied;
        }
        if let Some(denial) = self.facts[truth.0].denial {
            return denial;
        }
        let denial = self.node(Gate::Not(truth), Range::TRUTH);
        self.facts[truth.0].denial = Some(denial);
        denial
    }

    /// The truths that make up a truth. The true one has none.
    pub fn conjuncts(&self, truth: Node) -> Vec<Node> {
        match self.gate(truth) {
            Gate::All(parts) => parts.clone(),
            Gate::Constant(1) => Vec::new(),
            _ => vec![truth],
        }
    }

    pub fn all(&mut self, truths: impl IntoIterator<Item = Node>) -> Node {
        let mut parts = Vec::new();
        for truth in truths {
            match self.gate(truth) {
                Gate::All(more) => parts.extend(more),
                Gate::Constant(0) => return truth,
                Gate::Constant(_) => {}
                _ => parts.push(truth),
            }
        }
        self.sort(&mut parts);
        match parts[..] {
            [] => self.truth(true),
            [only] => only,
            _ => self.node(Gate::All(parts), Range::TRUTH),
        }
    }

    pub fn any(&mut self, truths: impl IntoIterator<Item = Node>) -> Node {
        let denials: Vec<Node> = truths.into_iter().map(|truth| self.not(truth)).collect();
        let none = self.all(denials);
        self.not(none)
    }

    pub fn select(&mut self, truth: Node, yes: Node, no: Node) -> Node {
        match (self.known(truth), self.gate(truth)) {
            (Some(0), _) => no,
            (Some(_), _) => yes,
            _ if yes == no => yes,
            (None, &Gate::Not(denied)) => self.select(denied, no, yes),
            (None, _)
                if self.range(truth) == Range::TRUTH && (self.known(yes), self.known(no)) == (Some(1), Some(0)) =>
            {
                truth
            }
            (None, _) => self.node(Gate::Select(truth, yes, no), self.range(yes).hull(self.range(no))),
        }
    }

    /// `number` if the truth holds, and otherwise 0.
    pub fn when(&mut self, truth: Node, number: Node) -> Node {
        match self.known(number) {
            Some(times) => self.linear([(truth, times)], 0),
            None => {
                let zero = self.constant(0);
                self.select(truth, number, zero)
            }
        }
    }

    /// The index lies within the table.
    pub fn lookup(&mut self, table: Vec<i64>, index: Node) -> Node {
        let range = table
            .iter()
            .map(|&entry| Range::new(entry, entry))
            .reduce(Range::hull)
            .expect("it has an entry");
        let step = table.get(1).and_then(|second| second.checked_sub(table[0]));
        if let Some(step) = step.filter(|_| i128::from(range.magnitude()) < LIMIT / 128)
            && table.windows(2).all(|pair| pair[1] - pair[0] == step)
        {
            return self.linear([(index, step)], table[0]);
        }
        let number = self
            .tables
            .iter()
            .position(|known| *known == table)
            .unwrap_or(self.tables.len());
        if number == self.tables.len() {
            self.tables.push(table);
        }
        self.node(Gate::Lookup(number, index), range)
    }

    /// The place lies among the options.
    pub fn pick(&mut self, options: &[Node], place: Node) -> Node {
        if let Some(place) = self.known(place) {
            return options[place.clamp(0, options.len() as i64 - 1) as usize];
        }
        if let Some(table) = options.iter().map(|&option| self.known(option)).collect() {
            return self.lookup(table, place);
        }
        if let [no, yes] = *options {
            return self.select(place, yes, no);
        }
        let range = options
            .iter()
            .map(|&option| self.range(option))
            .reduce(Range::hull)
            .expect("there are some");
        self.has_picks = true;
        self.node(Gate::Pick(options.to_vec(), place), range)
    }

    /// These nodes and all that they read, each after its operands.
    pub fn cone(&self, roots: impl IntoIterator<Item = Node>) -> Vec<Node> {
        let mut found = HashSet::default();
        let mut todo = Vec::from_iter(roots);
        while let Some(node) = todo.pop() {
            if found.insert(node) {
                todo.extend(self.gate(node).operands());
            }
        }
        let mut cone = Vec::from_iter(found);
        cone.sort_unstable();
        cone
    }
}
