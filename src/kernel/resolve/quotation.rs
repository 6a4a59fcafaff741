//! Source text as it is sent away in a certificate: without comments, and without paths from the author's machine.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

use crate::source::{Span, brief, uncommented};
use crate::value::Value;

/// A path as others may see it. One that starts at the root, or climbs out of its folder, keeps only its last part.
pub fn public_path(path: &str) -> &str {
    let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if Path::new(path).components().all(stays_inside) {
        return path;
    }
    Path::new(path)
        .file_name()
        .and_then(|name| name.to_str())
        .unwrap_or("file")
}

/// What a certificate calls each b-file. Different files get different names.
pub fn public_names(written: BTreeSet<&str>) -> BTreeMap<String, String> {
    let mut taken: BTreeSet<String> = written.iter().map(|&path| path.into()).collect();
    let mut names = BTreeMap::new();
    for path in written {
        let public = public_path(path);
        let mut name = public.to_string();
        let mut copies = 1;
        while public != path && !taken.insert(name.clone()) {
            copies += 1;
            name = format!("{public} ({copies})");
        }
        names.insert(path.into(), name);
    }
    names
}

/// The text of an item. `mentions` are the places that name a b-file, each with the path written there.
pub fn quote(item: &Span, mentions: &[(Span, String)], names: &BTreeMap<String, String>) -> String {
    let is_renamed_here = |(place, path): &&(Span, String)| item.contains(place) && names[path] != *path;
    let renamed: BTreeMap<usize, _> = mentions
        .iter()
        .filter(is_renamed_here)
        .map(|(place, path)| (place.bytes.start, (place, path)))
        .collect();
    let mut text = String::new();
    let mut copied = item.bytes.start;
    for (start, (place, path)) in renamed {
        text += &item.file.text[copied..start];
        text += &Value::from(names[path].as_str()).to_string();
        copied = place.bytes.end;
    }
    text += &item.file.text[copied..item.bytes.end];
    uncommented(&text)
}

/// How a definition that hides a built-in is shown beside a statement.
pub fn hiding_line(definition: &str) -> String {
    let lines: Vec<&str> = definition.lines().map(str::trim).collect();
    format!("where a built-in is hidden by: {}", brief(&lines.join(" ")))
}
