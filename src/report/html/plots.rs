//! Plots: a permutation with its chains, and the sizes of a search's layers.

use kernel::value::Value;
use maud::html;

use super::svg::{BLUE, INK, LINE, ORANGE, Picture, SOFT, label};
use crate::report::grouped;

const MAX_TERMS: usize = 30;

/// The places of a longest chain.
fn longest_chain(terms: &[Value], precedes: fn(&Value, &Value) -> bool) -> Vec<usize> {
    let mut ending_at: Vec<Vec<usize>> = Vec::new();
    for (place, term) in terms.iter().enumerate() {
        let earlier = (0..place)
            .filter(|&other| precedes(&terms[other], term))
            .map(|other| &ending_at[other]);
        let best = earlier.max_by_key(|chain| chain.len()).cloned().unwrap_or_default();
        ending_at.push([best, vec![place]].concat());
    }
    ending_at.into_iter().max_by_key(Vec::len).unwrap_or_default()
}

pub fn permutation(list: &Value, whose: &str) -> Option<Picture> {
    let terms = list.items();
    if !(2..=MAX_TERMS).contains(&terms.len()) || terms.iter().any(|term| term.as_i64().is_none()) {
        return None;
    }
    let heights = Value::set(terms.iter().cloned());
    let step = (360 / terms.len()).clamp(22, 40);
    let width = terms.len() * step;
    let height = heights.items().len() * step;
    let point = |place: usize| {
        let above = heights.items().iter().filter(|&other| *other > terms[place]).count();
        (4 + place * step + step / 2, 4 + above * step + step / 2)
    };
    let rising = longest_chain(terms, Value::lt);
    let falling = longest_chain(terms, Value::gt);
    let shapes = html! {
        rect x="4" y="4" width=(width) height=(height) fill="none" stroke=(LINE) {}
        @for (chain, colour, dashes) in [(&rising, BLUE, "none"), (&falling, ORANGE, "6 3")] {
            polyline points={ @for &place in chain { (point(place).0) "," (point(place).1) " " } }
                fill="none" stroke=(colour) stroke-width="3" stroke-dasharray=(dashes) {}
        }
        @for (place, term) in terms.iter().enumerate() {
            @let (x, y) = point(place);
            circle cx=(x) cy=(y) r="10" fill="#fff" stroke=(SOFT) {}
            (label(x, y, INK, term))
        }
    };
    let caption = format!(
        "{whose} {list}, with a longest increasing chain (solid, length {}) and a longest decreasing one (dashed, \
         length {}).",
        rising.len(),
        falling.len()
    );
    Some(Picture::new("permutation", caption, (width + 8, height + 8), shapes))
}

/// `what` names the things counted and where they start from.
pub fn layers(sizes: &[u64], what: &str) -> Option<Picture> {
    const WIDTH: usize = 340;
    const HEIGHT: usize = 150;
    const TOP: usize = 12;
    let (peak, &most) = sizes
        .iter()
        .enumerate()
        .max_by_key(|(_, size)| **size)
        .filter(|(_, size)| **size > 0)?;
    let left = 14 + 7 * grouped(&most).len();
    // Where there are more layers than pixels, a bar stands for the largest of several.
    let each = sizes.len().div_ceil(WIDTH);
    let bars: Vec<u64> = sizes
        .chunks(each)
        .filter_map(|chunk| chunk.iter().copied().max())
        .collect();
    let step = (WIDTH / bars.len()).min(40);
    let right = left + step * bars.len();
    let bottom = TOP + HEIGHT;
    let mut spacings = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10usize.pow(power)));
    let spacing = spacings.find(|spacing| spacing * step >= 36 * each)?;
    let shapes = html! {
        @for (place, &size) in bars.iter().enumerate() {
            @let tall = (u128::from(size) * HEIGHT as u128).div_ceil(most.into()) as usize;
            rect x=(left + place * step) y=(bottom - tall) width=((step - 1).max(1)) height=(tall) fill=(BLUE) {
                @if each == 1 { title { "distance " (place) ": " (grouped(&size)) } }
            }
        }
        path d={ "M" (left - 5) " " (TOP) "h4V" (bottom) "H" (right) } fill="none" stroke=(SOFT) {}
        g text-anchor="end" { (label(left - 8, TOP, SOFT, grouped(&most))) (label(left - 8, bottom, SOFT, 0)) }
        @for distance in (0..sizes.len()).step_by(spacing) {
            (label(left + distance / each * step + step / 2, bottom + 11, SOFT, distance))
        }
        (label((left + right) / 2, bottom + 28, SOFT, "distance"))
    };
    let total: u128 = sizes.iter().copied().map(u128::from).sum();
    let caption = format!(
        "{what}: {} within distance {}. The largest layer has {}, at distance {peak}.",
        grouped(&total),
        sizes.len() - 1,
        grouped(&most)
    );
    Some(Picture::new("layers", caption, (right + 20, bottom + 40), shapes))
}
