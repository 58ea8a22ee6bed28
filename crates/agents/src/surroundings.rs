//! The little that an agent's description may look at.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use recall_config::{Locations, Platform};

pub trait Surroundings {
    fn platform(&self) -> Platform;

    fn variable(&self, name: &str) -> Option<String>;

    /// The folder that a variable names, as a full path.
    fn folder_variable(&self, name: &str) -> Option<PathBuf>;

    /// The person's home folder.
    fn home(&self) -> &Path;

    /// Resolves a leading `~`.
    fn expand(&self, path: &Path) -> PathBuf;

    fn exists(&self, path: &Path) -> bool;

    /// At most the first `limit` bytes of a file. `None` if it cannot be read.
    fn read(&self, path: &Path, limit: u64) -> Option<Vec<u8>>;
}

impl Surroundings for Locations {
    fn platform(&self) -> Platform {
        self.platform
    }

    fn variable(&self, name: &str) -> Option<String> {
        Some(self.variables.get(name)?.to_string_lossy().into_owned())
    }

    fn folder_variable(&self, name: &str) -> Option<PathBuf> {
        self.folder_in(name)
    }

    fn home(&self) -> &Path {
        &self.home
    }

    fn expand(&self, path: &Path) -> PathBuf {
        Locations::expand(self, path)
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn read(&self, path: &Path, limit: u64) -> Option<Vec<u8>> {
        // Opening a FIFO would block.
        if !path.is_file() {
            return None;
        }
        let mut bytes = Vec::new();
        File::open(path).ok()?.take(limit).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }
}
