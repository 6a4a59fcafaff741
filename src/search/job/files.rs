//! Files that appear whole, and outlast a power cut where the filesystem allows.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use kernel::budget::Halt;

pub fn io_halt(path: &Path, error: &io::Error) -> Halt {
    Halt::Io(format!(
        "cannot write {}: {error}. Work saved earlier is whole",
        path.display()
    ))
}

/// A temporary file to be renamed into place, as readable as any other file of the user's.
pub fn draft_in(folder: &Path, prefix: &str) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new()
        .prefix(prefix)
        .suffix(".draft")
        .make_in(folder, |path| File::create_new(path))
}

/// Makes a file durable, if its filesystem can. Windows needs it to be open for writing.
pub fn sync_file(file: &File) -> io::Result<()> {
    file.sync_all()
        .or_else(|error| if is_unsupported(&error) { Ok(()) } else { Err(error) })
}

/// A rename, or a new folder, is durable only once the folder that holds it is.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    // Windows does not open a folder as a file.
    if cfg!(windows) {
        return Ok(());
    }
    match File::open(folder).and_then(|folder| sync_file(&folder)) {
        // A folder may take files and yet be closed to reading.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {}
        outcome => outcome?,
    }
    // The folders above may be closed to this user, and then they are not of this run's making.
    for parent in std::path::absolute(folder)?.ancestors().skip(1).take(2) {
        let _ = File::open(parent).and_then(|parent| parent.sync_all());
    }
    Ok(())
}

/// Whether a sync failed because the filesystem has none, and not because something was lost.
fn is_unsupported(error: &io::Error) -> bool {
    #[cfg(unix)]
    const CODES: &[i32] = &[libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOTTY, libc::EBADF];
    /// `ERROR_INVALID_FUNCTION` and `ERROR_NOT_SUPPORTED`.
    #[cfg(not(unix))]
    const CODES: &[i32] = &[1, 50];
    matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported)
        || error.raw_os_error().is_some_and(|code| CODES.contains(&code))
}

/// Writes a file whole or not at all.
pub fn write_atomically(path: &Path, text: &str) -> Result<(), Halt> {
    let folder = path.parent().unwrap_or(".".as_ref());
    let write = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let mut draft = draft_in(folder, ".")?;
        if let Ok(old) = path.metadata() {
            // Some filesystems have no permissions to set.
            let _ = draft.as_file().set_permissions(old.permissions());
        }
        draft.write_all(text.as_bytes())?;
        sync_file(draft.as_file())?;
        Ok(draft.persist(path).map(drop)?)
    };
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        Ok(())
    } else {
        write().map_err(|error| io_halt(path, &error))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_the_lack_of_a_sync_is_passed_over() {
        let is_passed_over = |code| is_unsupported(&io::Error::from_raw_os_error(code));
        for code in [libc::EINVAL, libc::ENOTSUP, libc::ENOSYS, libc::ENOTTY, libc::EBADF] {
            assert!(is_passed_over(code), "{code}");
        }
        for code in [libc::EIO, libc::ENOSPC, libc::EDQUOT, libc::EROFS, libc::ESTALE] {
            assert!(!is_passed_over(code), "{code}");
        }
    }

    /// `/proc` refuses a sync as a CIFS share does.
    #[cfg(target_os = "linux")]
    #[test]
    fn a_folder_that_cannot_be_synced_is_no_error() {
        assert_eq!(
            File::open("/proc").unwrap().sync_all().unwrap_err().kind(),
            ErrorKind::InvalidInput
        );
        assert!(sync_folder("/proc".as_ref()).is_ok());
    }

    #[test]
    fn a_folder_that_is_gone_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(
            sync_folder(&folder.path().join("gone")).unwrap_err().kind(),
            ErrorKind::NotFound
        );
    }
}
