//! Which files a path on the command line stands for.

use std::io;
use std::path::{Path, PathBuf};

/// In a folder of results, where the certificates are.
pub const CERTIFICATES: &str = "certificates";
/// Follows the id in the name of a certificate's file, where the id alone would not do. No id contains it.
pub const ID_END: char = '~';
/// Folders that a run makes for its own use.
const WORKING_FOLDERS: [&str; 4] = ["checkpoints", "set-aside", "shards", "slurm"];

pub fn selects(pattern: &str, id: &str) -> bool {
    id == pattern || (pattern.ends_with('.') && id.starts_with(pattern))
}

/// The id that a certificate's file is named for.
pub fn id_of(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    stem.split(ID_END).next().unwrap_or_default().into()
}

/// What is in a folder, by name, without the companions that macOS gives its files.
fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = std::fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| !name(path).starts_with("._"));
    paths.sort();
    Ok(paths)
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

fn is_file_with(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension) && !path.is_dir()
}

/// The files with this extension directly in a folder, by name.
pub fn files_in(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    Ok(entries(folder)?
        .into_iter()
        .filter(|path| is_file_with(path, extension))
        .collect())
}

/// What [`files_in`] leaves out that its user may have meant, each with a line that says so.
pub fn passed_over(folder: &Path, extension: &str) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for path in entries(folder).unwrap_or_default() {
        let reason = if holds_one(&path, extension, 3) {
            "a folder stands only for the files directly in it".into()
        } else if !path.is_dir() && !is_file_with(&path, extension) && resembles(&path, extension) {
            format!("its name does not end in `.{extension}`")
        } else {
            continue;
        };
        let line = format!("skipped {}: {reason}", path.display());
        found.push((path, line));
    }
    found
}

/// `c.CLAIMS`, or `c.claims.txt` as some editors save it.
fn resembles(path: &Path, extension: &str) -> bool {
    name(path)
        .to_lowercase()
        .trim_end_matches(".txt")
        .ends_with(&format!(".{extension}"))
}

/// Whether this is a folder with such a file at most so many levels down.
fn holds_one(folder: &Path, extension: &str, levels: u32) -> bool {
    let is_one = |path: &PathBuf| resembles(path, extension) || holds_one(path, extension, levels - 1);
    levels > 0 && !name(folder).starts_with('.') && entries(folder).is_ok_and(|paths| paths.iter().any(is_one))
}

/// The certificates that a path stands for. `say` hears of what is passed over.
pub fn certificates_at(path: &Path, say: impl Fn(&str)) -> Result<Vec<PathBuf>, String> {
    let unreadable = |error| format!("cannot read {}: {error}", path.display());
    if !path.metadata().map_err(unreadable)?.is_dir() {
        return Ok(vec![path.into()]);
    }
    let inner = path.join(CERTIFICATES);
    let mut files = Vec::new();
    for folder in [path, &inner].into_iter().filter(|folder| folder.is_dir()) {
        files.extend(files_in(folder, "json").map_err(unreadable)?);
        for (skipped, line) in passed_over(folder, "json") {
            if skipped != inner && !WORKING_FOLDERS.contains(&&*name(&skipped)) {
                say(&line);
            }
        }
    }
    Ok(files)
}

/// Writes a file of JSON whole or not at all.
pub fn write_json(path: &Path, contents: &impl serde::Serialize) -> std::io::Result<()> {
    let folder = path.with_file_name("");
    std::fs::create_dir_all(&folder)?;
    let draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    std::fs::write(&draft, serde_json::to_vec(contents)?)?;
    Ok(draft.persist(path).map(drop)?)
}
