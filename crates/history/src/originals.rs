//! Opens archived files for a search, by way of the agent's own copy where that is still there.

use std::{io, ops::Range};

use recall_archive::{ArchiveReader, ByteReader, FileKey};
use recall_config::{Config, private::if_present};

use crate::{
    History,
    roots::{Root, roots},
};

/// Reading an original is faster than inflating. The archive's hashes say whether it still has the same bytes.
pub struct Originals {
    pub archive: ArchiveReader,
    roots: Vec<Root>,
}

impl Originals {
    pub fn of(history: &History, config: &Config) -> Self {
        Self { archive: history.archive.clone(), roots: roots(&history.locations, config) }
    }

    /// `None` if the archive does not have it.
    pub fn open(&self, file: &FileKey) -> io::Result<Option<ByteReader>> {
        self.open_part(file, 0..u64::MAX)
    }

    pub fn open_part(&self, file: &FileKey, part: Range<u64>) -> io::Result<Option<ByteReader>> {
        let root = self.roots.iter().find(|root| root.name == file.root());
        let original = root.map(|root| root.path.join(file.path()));
        let archived = if_present(self.archive.read(file))?;
        Ok(archived.map(|archived| archived.reader(part, original.as_deref())))
    }
}
