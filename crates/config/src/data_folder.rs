//! The data folder's layout and its locks.

use std::{
    fs::TryLockError,
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::private;

const LOCK_RETRY_PAUSE: Duration = Duration::from_millis(20);

#[derive(Clone, Debug)]
pub struct DataFolder(PathBuf);

/// Held until dropped, or until the process dies.
pub struct Lock {
    _file: std::fs::File,
}

impl DataFolder {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn config(&self) -> PathBuf {
        self.join("config.toml")
    }

    pub fn library(&self) -> PathBuf {
        self.join("library.db")
    }

    /// A small file about what is running or has run. Losing one loses no history.
    pub fn state(&self, name: &str) -> PathBuf {
        self.join("state").join(name)
    }

    pub fn lock(&self, name: &str) -> io::Result<Lock> {
        let file = self.lock_file(name)?;
        file.lock()?;
        Ok(Lock { _file: file })
    }

    /// For a reader, which creates nothing. `None` if no one has ever taken this lock, or it cannot be had.
    pub fn lock_if_present(&self, name: &str) -> Option<Lock> {
        let file = std::fs::File::open(self.join("locks").join(name)).ok()?;
        file.lock_shared().ok()?;
        Some(Lock { _file: file })
    }

    /// Any number can hold this at once, and `try_lock` then fails.
    pub fn share_lock(&self, name: &str) -> io::Result<Lock> {
        let file = self.lock_file(name)?;
        file.lock_shared()?;
        Ok(Lock { _file: file })
    }

    /// `None` if someone else holds it.
    pub fn try_lock(&self, name: &str) -> io::Result<Option<Lock>> {
        let file = self.lock_file(name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Waits without holding up the other tasks of this thread, one of which may have the lock.
    pub async fn wait_for_lock(&self, name: &str) -> io::Result<Lock> {
        loop {
            if let Some(lock) = self.try_lock(name)? {
                return Ok(lock);
            }
            tokio::time::sleep(LOCK_RETRY_PAUSE).await;
        }
    }

    fn lock_file(&self, name: &str) -> io::Result<std::fs::File> {
        let (file, _path) = private::open(&self.join("locks").join(name))?.into_parts();
        Ok(file)
    }

    /// Says that a server is listening on `port`, for as long as the result is held.
    pub fn announce_server(&self, port: u16) -> io::Result<Lock> {
        private::write(&self.state("port"), port.to_string().as_bytes())?;
        self.lock("server")
    }

    /// The port of the server that is running on this folder.
    pub fn running_server(&self) -> io::Result<Option<u16>> {
        let is_running = self.try_lock("server")?.is_none();
        if !is_running {
            return Ok(None);
        }
        // A server whose port cannot be read cannot be reached either.
        let Ok(port) = fs_err::read_to_string(self.state("port")) else { return Ok(None) };
        Ok(port.parse().ok())
    }

    /// The bytes in all files under `name`.
    pub fn size_of(&self, name: &str) -> u64 {
        let entries = walkdir::WalkDir::new(self.join(name)).into_iter().flatten();
        entries.filter_map(|entry| entry.metadata().ok()).filter(|file| file.is_file()).map(|file| file.len()).sum()
    }
}
