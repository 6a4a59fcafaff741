//! How a committed table differs from the one just computed.

use kernel::source::brief;

use super::tables::{Format, Line};

const MAX_DIFFERENCES: usize = 50;

/// Each difference begins with its line number in `committed`. There is none if only line ends or a byte order mark
/// differ, as editors and version control change those.
pub fn differences(format: Format, committed: &str, fresh: &[Line]) -> Vec<String> {
    let old: Vec<&str> = committed
        .trim_start_matches('\u{feff}')
        .trim_end_matches(['\r', '\n'])
        .lines()
        .collect();
    let key = |line: &str| format.split(line).into_iter().next();
    let mut at = 0;
    let mut fresh = fresh;
    let mut found = Vec::new();
    while at < old.len() || !fresh.is_empty() {
        if found.len() >= MAX_DIFFERENCES {
            found.push(format!("{}: the comparison stopped here", at + 1));
            break;
        }
        let number = at + 1;
        // Rows are matched by their first cell, so that one more or less does not make all later ones differ.
        let pair = match (old.get(at), fresh.first()) {
            (Some(&was), Some(is)) if was != is.text && key(was) != key(&is.text) => {
                if fresh.iter().any(|later| key(&later.text) == key(was)) {
                    (None, Some(is))
                } else if old[at..].iter().any(|later| key(later) == key(&is.text)) {
                    (Some(was), None)
                } else {
                    (Some(was), Some(is))
                }
            }
            (was, is) => (was.copied(), is),
        };
        let changes = match pair {
            (Some(was), Some(is)) if was == is.text => Vec::new(),
            (Some(was), Some(is)) => changed_cells(format, was, is),
            (Some(was), None) => vec![format!("should not be there: {}", brief(&was))],
            (None, is) => is.iter().map(|is| format!("missing: {}", brief(&is.text))).collect(),
        };
        found.extend(
            changes
                .iter()
                .map(|change| format!("{number}: {}", change.replace(char::is_control, " "))),
        );
        at += usize::from(pair.0.is_some());
        fresh = &fresh[usize::from(pair.1.is_some())..];
    }
    found
}

fn changed_cells(format: Format, was: &str, is: &Line) -> Vec<String> {
    let old = format.split(was);
    let new = format.split(&is.text);
    let Some((table, row)) = is
        .row
        .filter(|(table, _)| old != new && [old.len(), new.len()] == [table.headings.len(); 2])
    else {
        return vec![format!("found `{}`, computed `{}`", brief(&was), brief(&is.text))];
    };
    let keys = table.headings.iter().zip(&table.rows[row]).take(table.keys);
    let place = keys
        .map(|(name, value)| format!("{name} = {}", brief(value)))
        .collect::<Vec<_>>()
        .join(", ");
    let cells = table
        .headings
        .iter()
        .zip(old.iter().zip(&new))
        .filter(|(_, (old, new))| old != new);
    cells
        .map(|(heading, (old, new))| {
            format!(
                "\"{heading}\" at {place}: found {}, computed {}",
                brief(old),
                brief(new)
            )
        })
        .collect()
}
