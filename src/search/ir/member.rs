//! The member of a domain that some choices make, as a term.

use kernel::value::{Type, Value};

use super::gate::Node;
use super::space::{Space, points};
use super::terms::{Member, Order, Term, Terms};
use super::tree::Tree;

impl Terms<'_> {
    /// Its choices lie in this space, and it has this type.
    pub fn member(&mut self, tree: &Tree, space: Space, choices: &[Node], ty: &Type) -> Option<Term> {
        let ground: Vec<Term> = tree.ground.iter().cloned().map(Term::Known).collect();
        let row_type = if tree.row.is_some() { ty.member()? } else { ty.clone() };
        let mut parts = Vec::new();
        for (&choice, place) in choices.iter().zip(0..) {
            parts.push(match space {
                Space::Bits { .. } => Member {
                    present: choice,
                    term: ground[place].clone(),
                },
                _ if ground.is_empty() => {
                    let number = self.circuit.plus(choice, 1);
                    self.always(self.typed(number, &Type::Number))
                }
                _ => {
                    let picked = self.pick(&ground, choice, &row_type.member()?)?;
                    self.always(picked)
                }
            });
        }
        Some(match space {
            _ if let Some(row) = tree.row => {
                let rows: Vec<Term> = parts
                    .chunks(row)
                    .map(|row| self.collection(row.to_vec(), &row_type))
                    .collect();
                self.row(rows, ty)
            }
            Space::Words { .. } | Space::Perms { .. } | Space::DyckPaths { .. } => self.collection(parts, ty),
            Space::Partitions { .. } | Space::Compositions { .. } => self.collection(parts, ty),
            Space::Subsets { .. } if choices.is_empty() => Term::Known(Value::Set([].into())),
            Space::Combinations { .. } | Space::Subsets { .. } | Space::Bits { .. } => {
                Term::Set(parts.into(), Order::Ascending)
            }
            Space::SetPartitions { .. } => self.blocks(choices),
        })
    }

    /// A block is known by the turn at which it begins, and has the points placed from then until the next does.
    fn blocks(&mut self, choices: &[Node]) -> Term {
        let circuit = &mut self.circuit;
        let points = points(circuit, choices);
        let mut begins = vec![circuit.truth(true)];
        begins.extend(choices.iter().map(|&choice| circuit.equal(choice, points[0])));
        let block = |start: usize| {
            let mut present = self.circuit.truth(true);
            let mut members = Vec::new();
            for turn in start..points.len() {
                if turn > start {
                    let joins = self.circuit.not(begins[turn]);
                    present = self.circuit.all([present, joins]);
                }
                let point = self.circuit.plus(points[turn], 1);
                members.push(Member {
                    present,
                    term: self.typed(point, &Type::Number),
                });
            }
            Member {
                present: begins[start],
                term: Term::Set(members.into(), Order::Ascending),
            }
        };
        Term::Set((0..points.len()).map(block).collect(), Order::Ascending)
    }
}
