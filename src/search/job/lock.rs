//! Locks between runs. Some filesystems have none (Lustre, unless it is mounted for them), and there a run goes without.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

/// Held until it is dropped, or the process ends.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).append(true).create(true).open(path)
}

impl Lock {
    /// Waits until no other run holds it.
    pub fn exclusive(path: &Path) -> io::Result<Self> {
        let file = open(path)?;
        let _ = file.lock();
        Ok(Self { _file: file })
    }

    /// Waits until no other run holds it exclusively.
    pub fn shared(path: &Path) -> io::Result<Self> {
        let file = open(path)?;
        let _ = file.lock_shared();
        Ok(Self { _file: file })
    }

    /// `None` if another run holds it.
    pub fn if_free(path: &Path) -> io::Result<Option<Self>> {
        let file = open(path)?;
        Ok(is_ours(file.try_lock()).then_some(Self { _file: file }))
    }

    /// `None` if another run holds it exclusively.
    pub fn shared_if_free(path: &Path) -> io::Result<Option<Self>> {
        let file = open(path)?;
        Ok(is_ours(file.try_lock_shared()).then_some(Self { _file: file }))
    }
}

fn is_ours(attempt: Result<(), TryLockError>) -> bool {
    !matches!(attempt, Err(TryLockError::WouldBlock))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_another_holder_keeps_a_run_out() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let held = Lock::shared(&path).unwrap();
        assert!(Lock::if_free(&path).unwrap().is_none());
        drop(held);
        assert!(is_ours(Err(TryLockError::Error(io::ErrorKind::Unsupported.into()))));
    }
}
