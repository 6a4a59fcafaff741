//! The encodings of infection and of patterns. They state those families' rules a second time, and tests compare the two.

use super::circuit::{FALSE, Literal};
use super::encoder::Encoder;
use super::terms::{Linear, Part, Term};
use crate::library::infection::{Grid, rules};
use crate::library::perms::patterns::Pattern;
use crate::tree::Relation;
use crate::value::Res;

impl Encoder<'_, '_> {
    /// Each round but the last infects a cell, so there are no more rounds than cells.
    pub fn fills(&mut self, grid: &Grid, seed: &Term) -> Res<Literal> {
        let seed = self.parts(seed)?;
        let mut infected = vec![FALSE; grid.cell_count()];
        for (cell, literal) in self.presence(&seed)? {
            match rules::index(grid, &cell) {
                Some(index) => infected[index] = literal,
                None => self.fails_if(literal, format!("{cell} is no cell of {grid}").into())?,
            }
        }
        let sources = rules::sources(grid);
        let threshold = i128::from(grid.threshold);
        for _ in 0..grid.cell_count() {
            let mut next = Vec::new();
            for (cell, sources) in sources.iter().enumerate() {
                self.tick(20)?;
                let mut pressure = Linear::default();
                pressure.add(threshold, infected[cell]);
                for source in sources {
                    pressure.add(1, self.circuit.any(source.iter().map(|&neighbour| infected[neighbour])));
                }
                next.push(pressure.at_least(self.circuit, threshold));
            }
            infected = next;
        }
        Ok(self.circuit.all(infected))
    }

    /// The number 1 for each choice of places, which is there if the entries at them are an occurrence.
    pub fn subsequences_like(&mut self, list: &Term, pattern: &Pattern) -> Res<Vec<Part>> {
        let entries = self.entries(list)?;
        let mut is_less = Vec::new();
        for a in &entries {
            is_less.push(
                entries
                    .iter()
                    .map(|b| self.relate(Relation::Less, a, b))
                    .collect::<Res<Vec<_>>>()?,
            );
        }
        let mut ascending = Vec::from_iter(0..pattern.letters.len());
        ascending.sort_by_key(|&place| pattern.letters[place]);
        let mut found = Vec::new();
        let mut todo: Vec<Vec<usize>> = vec![Vec::new()];
        while let Some(places) = todo.pop() {
            self.tick(4 + places.len())?;
            if places.len() == ascending.len() {
                let rises = ascending
                    .windows(2)
                    .map(|pair| is_less[places[pair[0]]][places[pair[1]]]);
                found.push((self.circuit.all(rises), Term::Known(1.into())));
            } else {
                let next = places.last().map_or(0, |last| last + 1);
                let choices = if pattern.is_glued(places.len()) {
                    1
                } else {
                    entries.len()
                };
                todo.extend(
                    (next..entries.len())
                        .take(choices)
                        .map(|place| [&places[..], &[place]].concat()),
                );
            }
        }
        Ok(found)
    }
}
