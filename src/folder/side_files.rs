//! Writing, copying and clearing the side files of certificates. Each is named by its contents, so it replaces nothing else.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use kernel::budget::{Budget, Halt};
use kernel::certificate::Certificate;
use kernel::side_files::{FOLDER, file_name, is_there};
use kernel::source::Diagnostic;
use kernel::value::Flow;
use kernel::value::spool::{Digest, Lines};
use lz4_flex::frame::FrameEncoder;
use search::job::{draft_in, sync_file, sync_folder};

use super::cannot;
use crate::checker::files::files_in;

/// Those that the certificate has at hand, and the folder lacks.
pub fn write(certificate: &Certificate, folder: &Path) -> Result<(), Diagnostic> {
    for lines in &certificate.attached {
        write_one(folder, &lines.digest, |file| copy_lines(lines, file))?;
    }
    for (digest, proof) in &certificate.proofs.0 {
        write_packed(folder, digest, |file| io::copy(&mut proof.open()?, file).map(drop))?;
    }
    for (digest, text) in certificate.split().1 {
        write_one(folder, &digest, |file| file.write_all(text.as_bytes()))?;
    }
    Ok(())
}

fn copy_lines(lines: &Lines, file: &mut dyn Write) -> io::Result<()> {
    let mut copy = |line: &[u8]| {
        let written = file.write_all(line).and_then(|()| file.write_all(b"\n"));
        written.map(Flow::Continue).map_err(|error| Halt::Io(error.to_string()))
    };
    Ok(lines.each(0..lines.count()?, &mut copy).map(drop)?)
}

fn write_one(
    folder: &Path,
    digest: &Digest,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Diagnostic> {
    write_packed(folder, digest, |file| {
        let mut compressed = FrameEncoder::new(file);
        contents(&mut compressed)?;
        Ok(compressed.finish().map(drop)?)
    })
}

fn write_packed(
    folder: &Path,
    digest: &Digest,
    packed: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Diagnostic> {
    let Some(name) = file_name(digest).filter(|_| !is_there(folder, digest, &Budget::unlimited()).unwrap_or(false))
    else {
        return Ok(());
    };
    let path = folder.join(name);
    let write = || {
        fs::create_dir_all(folder)?;
        let draft = draft_in(folder, ".")?;
        let mut file = BufWriter::new(draft.as_file());
        packed(&mut file)?;
        sync_file(file.into_inner()?)?;
        draft.persist(&path)?;
        sync_folder(folder)
    };
    write().map_err(cannot("write", &path))
}

/// Those that the certificate in a file names.
fn names(certificate: &Path) -> Option<Vec<String>> {
    let certificate = Certificate::parse(&fs::read_to_string(certificate).ok()?).ok()?;
    Some(certificate.missing_files().filter_map(file_name).collect())
}

/// Puts beside the second place whatever side files the certificate at the first has.
pub fn share(certificate: &Path, other_place: &Path) -> io::Result<()> {
    for name in names(certificate).unwrap_or_default() {
        let [from, to] = [certificate, other_place].map(|place| place.with_file_name(FOLDER));
        if from.join(&name).exists() && !to.join(&name).exists() {
            fs::create_dir_all(&to)?;
            let draft = draft_in(&to, ".")?;
            fs::copy(from.join(&name), draft.path())?;
            sync_file(draft.as_file())?;
            draft.persist(to.join(&name))?;
        }
    }
    Ok(())
}

/// Removes those that no certificate in the folder names, and says how many. If one cannot be read, it removes none.
pub fn remove_unused(certificates: &Path) -> Result<usize, Diagnostic> {
    let folder = certificates.join(FOLDER);
    let mut files = files_in(&folder, "lz4").unwrap_or_default();
    if files.is_empty() {
        return Ok(0);
    }
    let all = files_in(certificates, "json").map_err(cannot("read", certificates))?;
    let Some(used) = all.iter().map(|file| names(file)).collect::<Option<Vec<_>>>() else {
        return Ok(0);
    };
    let used: BTreeSet<PathBuf> = used.into_iter().flatten().map(|name| folder.join(name)).collect();
    let is_ours = |file: &PathBuf| {
        file.file_stem()
            .is_some_and(|stem| blake3::Hash::from_hex(stem.as_encoded_bytes()).is_ok())
    };
    files.retain(|file| is_ours(file) && !used.contains(file));
    files
        .iter()
        .try_for_each(|file| fs::remove_file(file).map_err(cannot("remove", file)))?;
    // It goes only if it is empty.
    let _ = fs::remove_dir(folder);
    Ok(files.len())
}
