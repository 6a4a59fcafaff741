//! Weighing trees. A certificate counts the coins of each class; the picture gives them numbers.

use kernel::budget::Meter;
use kernel::library::coins::evidence::Node;
use kernel::library::coins::rules::{Classes, Place};
use kernel::library::coins::{CoinPuzzle, Outcome, Target};
use maud::{Markup, html};

use super::svg::{BLUE, INK, LINE, ORANGE, Picture, SOFT, WASH, label};
use crate::report::counted;

/// The weighings drawn. One more would treble the height.
pub const DEPTH: usize = 3;
pub const MAX_COINS: u64 = 200;
const ROW: usize = 22;
const GAP: usize = 40;

struct Branch {
    text: String,
    next: Vec<(Outcome, Branch)>,
}

/// "1–4, 7".
fn runs(coins: &[usize]) -> String {
    let run = |run: &[usize]| match run {
        [first, _, .., last] => format!("{first}–{last}"),
        _ => run.iter().map(usize::to_string).collect::<Vec<_>>().join(", "),
    };
    coins
        .chunk_by(|a, b| a + 1 == *b)
        .map(run)
        .collect::<Vec<_>>()
        .join(", ")
}

struct Unfolding<'a> {
    nodes: &'a [Node],
    classes: Classes,
    puzzle: &'a CoinPuzzle,
}

impl Unfolding<'_> {
    /// `coins` holds each coin's class. There is no branch if the nodes do not fit the position.
    fn branch(&self, node: Option<usize>, coins: &[usize], depth: usize) -> Option<Branch> {
        let suspects: Vec<usize> = (0..coins.len()).filter(|&coin| coins[coin] != 0).collect();
        let leaf = |text| Some(Branch { text, next: Vec::new() });
        let Node { left, right, next } = match (node, &suspects[..]) {
            (None, &[coin]) if self.puzzle.target == Target::CoinAndKind => {
                let kind = &self.puzzle.kinds[self.classes.members[coins[coin]].first()?.0];
                return leaf(format!("coin {}, {}", coin + 1, String::from(kind.clone())));
            }
            (None, &[coin]) => return leaf(format!("coin {}", coin + 1)),
            (None, _) => return None,
            (Some(_), _) if depth == DEPTH => return leaf(format!("{} …", counted(&suspects.len(), "suspect"))),
            (Some(node), _) => self.nodes.get(node)?,
        };
        let mut wanted = [left.clone(), right.clone()];
        let mut places = Vec::new();
        for &class in coins {
            let pan = wanted
                .iter()
                .position(|pan| pan.get(class).is_some_and(|&count| count > 0));
            pan.inspect(|&pan| wanted[pan][class] -= 1);
            places.push(pan.map_or(Place::Off, |pan| [Place::Left, Place::Right][pan]));
        }
        let pan = |place| {
            runs(
                &(1..=coins.len())
                    .filter(|coin| places[coin - 1] == place)
                    .collect::<Vec<_>>(),
            )
        };
        let mut branches = Vec::new();
        for outcome in [Outcome::L, Outcome::E, Outcome::R] {
            let after: Vec<usize> = coins
                .iter()
                .zip(&places)
                .map(|(&class, &place)| self.classes.next(class, place, outcome))
                .collect();
            if after.iter().any(|&class| class != 0) {
                branches.push((outcome, self.branch(next[outcome as usize], &after, depth + 1)?));
            }
        }
        Some(Branch {
            text: format!("{} | {}", pan(Place::Left), pan(Place::Right)),
            next: branches,
        })
    }
}

impl Branch {
    fn width(&self) -> usize {
        14 + 13 * self.text.chars().count() / 2
    }

    /// Widens each level's column to hold its boxes.
    fn measure(&self, widths: &mut [usize]) {
        widths[0] = widths[0].max(self.width());
        self.next
            .iter()
            .for_each(|(_, branch)| branch.measure(&mut widths[1..]));
    }

    /// Gives each leaf the next row, and returns the height at which this branch stands.
    fn draw(&self, x: usize, widths: &[usize], rows: &mut usize) -> (usize, Markup) {
        if self.next.is_empty() {
            *rows += 1;
            let y = *rows * ROW - ROW / 3;
            return (
                y,
                html! { g text-anchor="start" { (label(x + 4, y, INK, &self.text)) } },
            );
        }
        let right = x + widths[0];
        let far = x + widths[0] + GAP;
        let drawn: Vec<_> = self
            .next
            .iter()
            .map(|(_, branch)| branch.draw(far, &widths[1..], rows))
            .collect();
        let y = if let [_, middle, _] = &drawn[..] {
            middle.0
        } else {
            (drawn[0].0 + drawn[drawn.len() - 1].0) / 2
        };
        let shapes = html! {
            @for ((outcome, _), (end, shapes)) in self.next.iter().zip(&drawn) {
                @let (sign, colour) = [("=", SOFT), ("<", BLUE), (">", ORANGE)][*outcome as usize];
                path d={ "M" (right) " " (y) "h10V" (end) "h7m14 0H" (far) } fill="none" stroke=(LINE) {}
                g font-weight="bold" { (label(right + 24, *end, colour, sign)) }
                (shapes)
            }
            rect x=(x) y=(y - 9) width=(widths[0]) height="18" rx="4" fill=(WASH) stroke=(LINE) {}
            (label(x + widths[0] / 2, y, INK, &self.text))
        };
        (y, shapes)
    }
}

pub fn weighing_tree(nodes: &[Node], suspects: u64, puzzle: &CoinPuzzle, meter: &Meter) -> Option<Picture> {
    let classes = Classes::new(puzzle, meter).ok()?;
    let coins = [
        vec![classes.first(); suspects as usize],
        vec![0; puzzle.genuine as usize],
    ]
    .concat();
    let root = Unfolding { nodes, classes, puzzle }.branch(Some(0), &coins, 0)?;
    let mut widths = [0; DEPTH + 1];
    let mut rows = 0;
    root.measure(&mut widths);
    let (_, shapes) = root.draw(6, &widths, &mut rows);
    let width = widths
        .iter()
        .filter(|&&width| width > 0)
        .map(|width| width + GAP)
        .sum::<usize>()
        + 12
        - GAP;
    let kinds: Vec<String> = puzzle.kinds.iter().cloned().map(String::from).collect();
    let genuine = if puzzle.genuine == 0 {
        String::new()
    } else {
        format!(", with {} known to be real", puzzle.genuine)
    };
    let caption = format!(
        "The certificate's strategy for an odd coin of kind {} among {suspects}{genuine}. \
         Each box shows the two pans; < means that the left one is lighter.",
        kinds.join(" or ")
    );
    Some(Picture::new("tree", caption, (width, rows * ROW + 8), shapes))
}
