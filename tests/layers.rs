//! No two modules side by side import one another, directly or in a ring.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

fn entries(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

fn name(path: &Path) -> String {
    path.file_stem().unwrap().to_string_lossy().into()
}

fn is_module(path: &Path) -> bool {
    let is_code = path.is_dir() || path.extension().is_some_and(|extension| extension == "rs");
    is_code && !["tests", "mod", "lib"].contains(&&*name(path)) && !path.join("Cargo.toml").exists()
}

/// Without its tests.
fn code(path: &Path) -> String {
    if path.is_dir() {
        let files = entries(path)
            .into_iter()
            .filter(|part| is_module(part) || name(part) == "mod");
        return files.map(|part| code(&part)).collect();
    }
    let text = std::fs::read_to_string(path).unwrap();
    text.split("#[cfg(test)]\nmod tests {").next().unwrap().into()
}

/// The first name of each path that begins with the prefix.
fn named_after(prefix: &str, code: &str) -> BTreeSet<String> {
    let word = |text: &str| {
        text.trim()
            .chars()
            .take_while(|c| c.is_alphanumeric() || *c == '_')
            .collect()
    };
    let names = |rest: &str| match rest.strip_prefix('{') {
        Some(group) => group.split('}').next().unwrap().split(',').map(word).collect(),
        None => vec![word(rest)],
    };
    code.split(prefix).skip(1).flat_map(names).collect()
}

/// Those modules of a folder, and of the folders in it, that cannot be put in an order.
fn tangled(folder: &Path, path_in_crate: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut imports = BTreeMap::new();
    for module in entries(folder).into_iter().filter(|path| is_module(path)) {
        let mut used = named_after(path_in_crate, &code(&module));
        if module.is_dir() {
            found.extend(tangled(&module, &format!("{path_in_crate}{}::", name(&module))));
        } else {
            used.extend(named_after("super::", &code(&module)));
        }
        used.remove(&name(&module));
        imports.insert(name(&module), used);
    }
    while let Some(lowest) = imports
        .iter()
        .find(|(_, used)| used.iter().all(|other| !imports.contains_key(other)))
    {
        imports.remove(&lowest.0.clone());
    }
    found.extend(imports.keys().map(|module| folder.join(module)));
    found
}

#[test]
fn the_modules_of_each_crate_can_be_put_in_an_order() {
    for folder in ["src", "src/kernel", "src/search"] {
        assert_eq!(
            tangled(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), "crate::"),
            [] as [PathBuf; 0]
        );
    }
}

#[test]
fn a_ring_is_found() {
    let folder = tempfile::tempdir().unwrap();
    for (file, text) in [
        ("a.rs", "use crate::{b, d};"),
        ("b.rs", "use super::c::C;"),
        ("c.rs", "crate::a::f()"),
        ("d.rs", ""),
    ] {
        std::fs::write(folder.path().join(file), text).unwrap();
    }
    assert_eq!(
        tangled(folder.path(), "crate::"),
        ["a", "b", "c"].map(|module| folder.path().join(module))
    );
}
