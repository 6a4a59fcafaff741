//! The symmetries of a search over the seeds of a grid.
//!
//! A symmetry of the grid is used only if it leaves the search's own nodes as they are, so a condition that names a cell keeps fewer.
//! A *leader* is a seed that comes no later than its image under each of them. The first seed of every orbit is one.

use foldhash::{HashMap, HashSet};
use kernel::budget::{Budget, Halt};
use kernel::library::infection::Grid;
use kernel::value::graph::bits;

use super::circuit::Circuit;
use super::gate::{Gate, Infection, Node, Range};
use super::goal::{Exit, Search};
use super::product::Product;
use super::space::Space;
use super::split::rebuild;
use crate::infection::boards::{Rule, SmallBoard};
use crate::infection::symmetries::generators;

/// Later cells seldom decide whether a seed comes before its image.
const COMPARED: usize = 12;
const MOST_SYMMETRIES: usize = 100;

/// Each gives the image of every cell.
pub struct Symmetries(Vec<Vec<usize>>);

impl Symmetries {
    /// `None` if there are none.
    pub fn of(circuit: &mut Circuit, space: Product, search: &Search) -> Option<Self> {
        let is_over_cells = |grid: &Grid| !space.has_several() && space.first == Space::Bits { n: grid.cell_count() };
        let grid = circuit.grid.clone().filter(is_over_cells)?;
        let [exit] = search.exits[..] else { return None };
        let board = SmallBoard::new(&grid);
        let roots = [exit.condition, exit.cases, exit.value];
        let is_elsewhere =
            |node: &Node| matches!(circuit.gate(*node), Gate::Infect(infection, ..) if *infection.board != board);
        if circuit.cone(roots).iter().any(is_elsewhere) {
            return None;
        }
        let mut found = with_products(generators(&grid));
        found.retain(|images| {
            let mut mapping = Mapping {
                circuit,
                space,
                images,
                nodes: HashMap::default(),
            };
            roots.iter().all(|&root| mapping.node(root) == Some(root))
        });
        (!found.is_empty()).then_some(Self(found))
    }

    /// The same search, for leaders alone. Of two sets of one size, the earlier has the first cell in which they differ.
    pub fn for_leaders(&self, circuit: &mut Circuit, space: Product, search: &Search) -> Search {
        let mut conditions = vec![search.exits[0].condition];
        for images in &self.0 {
            let mut is_level = circuit.truth(true);
            let moved = images
                .iter()
                .enumerate()
                .filter(|&(cell, &image)| image > cell || images[image] != cell);
            for (cell, &image) in moved.take(COMPARED) {
                let [own, other] = [cell, image].map(|number| space.choice(circuit, number));
                let is_missing = circuit.not(own);
                let is_later = circuit.all([is_level, is_missing, other]);
                conditions.push(circuit.not(is_later));
                let differs = circuit.xor(own, other);
                let agrees = circuit.not(differs);
                is_level = circuit.all([is_level, agrees]);
            }
        }
        Search {
            gather: search.gather,
            exits: vec![Exit {
                condition: circuit.all(conditions),
                ..search.exits[0]
            }],
        }
    }

    /// All the images of these seeds, each once.
    pub fn orbits(&self, mut seeds: Vec<u64>, budget: &Budget) -> Result<Vec<u64>, Halt> {
        let mut found = HashSet::from_iter(seeds.iter().copied());
        let meter = budget.meter();
        while let Some(seed) = seeds.pop() {
            meter.tick(4 * self.0.len() as u64)?;
            seeds.extend(
                self.0
                    .iter()
                    .map(|images| image_of(seed, images))
                    .filter(|&image| found.insert(image)),
            );
        }
        Ok(found.into_iter().collect())
    }
}

fn image_of(cells: u64, images: &[usize]) -> u64 {
    bits(cells).fold(0, |image, cell| image | 1 << images[cell])
}

/// A small group is used whole, which prunes more.
fn with_products(mut symmetries: Vec<Vec<usize>>) -> Vec<Vec<usize>> {
    symmetries.truncate(MOST_SYMMETRIES);
    let generators = symmetries.clone();
    let mut done = 0;
    while done < symmetries.len() && symmetries.len() < MOST_SYMMETRIES / 2 {
        for generator in &generators {
            let product = Vec::from_iter(symmetries[done].iter().map(|&cell| generator[cell]));
            if !product.is_sorted() && !symmetries.contains(&product) && symmetries.len() < MOST_SYMMETRIES / 2 {
                symmetries.push(product);
            }
        }
        done += 1;
    }
    symmetries
}

/// Makes the node that reads each cell's image where another reads the cell.
struct Mapping<'m> {
    circuit: &'m mut Circuit,
    space: Product,
    images: &'m [usize],
    nodes: HashMap<Node, Node>,
}

impl Mapping<'_> {
    fn node(&mut self, node: Node) -> Option<Node> {
        if let Some(&image) = self.nodes.get(&node) {
            return Some(image);
        }
        let is_infected = |word: Node| {
            matches!(
                self.circuit.gate(word),
                Gate::Infect(
                    Infection {
                        rule: Rule::Spread | Rule::Closure,
                        ..
                    },
                    ..
                )
            )
        };
        let image = match self.circuit.gate(node).clone() {
            Gate::Choice(cell) => self.space.choice(self.circuit, self.images[cell]),
            Gate::Has(word, place) if is_infected(word) => {
                let place = self
                    .circuit
                    .constant(self.images[self.circuit.known(place)? as usize] as i64);
                let word = self.cells(word)?;
                self.circuit.has(word, place)
            }
            // A number that an infection gives is the same when its seed and its goal are moved.
            Gate::Infect(..) => self.infection(node)?,
            gate => {
                gate.operands()
                    .into_iter()
                    .try_for_each(|operand| self.node(operand).map(drop))?;
                rebuild(
                    self.circuit,
                    gate.with_operands(|operand| self.nodes[&operand]),
                    self.circuit.range(node),
                )
            }
        };
        self.nodes.insert(node, image);
        Some(image)
    }

    fn infection(&mut self, node: Node) -> Option<Node> {
        let Gate::Infect(infection, seed, goal) = self.circuit.gate(node).clone() else {
            return None;
        };
        let [seed, goal] = [self.cells(seed)?, self.cells(goal)?];
        Some(self.circuit.infect(infection, seed, goal))
    }

    /// The same for a set of cells, whose bits move too.
    fn cells(&mut self, word: Node) -> Option<Node> {
        let zero = self.circuit.constant(0);
        let (truth, bits) = match self.circuit.gate(word).clone() {
            Gate::Or(parts) => {
                let parts = parts
                    .into_iter()
                    .map(|part| self.cells(part))
                    .collect::<Option<Vec<_>>>()?;
                return Some(self.circuit.union(parts));
            }
            Gate::Infect(..) if self.circuit.range(word).high > 1 => return self.infection(word),
            Gate::Constant(bits) => (self.circuit.truth(true), bits),
            Gate::Select(truth, yes, no) if no == zero => (self.node(truth)?, self.circuit.known(yes)?),
            _ if self.circuit.range(word) == Range::TRUTH => (self.node(word)?, 1),
            _ => return None,
        };
        let moved = self.circuit.constant(image_of(bits as u64, self.images) as i64);
        Some(self.circuit.select(truth, moved, zero))
    }
}
