//! Stores files that have the same content once. Each keeps its own path, as a hard link.

use std::{collections::HashMap, io, path::Path};

use recall_config::private;

use super::{Archive, FileKey, ListedFile};

impl Archive {
    /// Erasing one replaces its path, and leaves the others as they are.
    pub fn share_contents(&self, files: Vec<ListedFile>) -> io::Result<()> {
        let mut by_size: HashMap<u64, Vec<FileKey>> = HashMap::new();
        for ListedFile { key, stored_size } in files {
            by_size.entry(stored_size).or_default().push(key);
        }
        for keys in by_size.into_values() {
            self.share_among(keys)?;
        }
        Ok(())
    }

    /// `keys` are of one size.
    fn share_among(&self, keys: Vec<FileKey>) -> io::Result<()> {
        let mut by_file: HashMap<u64, Vec<FileKey>> = HashMap::new();
        for key in keys {
            if let Some(links) = links_of(&self.path(&key))? {
                by_file.entry(links.file_number).or_default().push(key);
            }
        }
        if by_file.len() < 2 {
            return Ok(());
        }

        let mut first_with: HashMap<blake3::Hash, FileKey> = HashMap::new();
        for keys in by_file.into_values() {
            let content = blake3::hash(&fs_err::read(self.path(&keys[0]))?);
            let first = first_with.entry(content).or_insert_with(|| keys[0].clone());
            if *first != keys[0] {
                keys.iter().try_for_each(|key| self.link(first, key))?;
            }
        }
        Ok(())
    }

    fn link(&self, original: &FileKey, twin: &FileKey) -> io::Result<()> {
        let _held = self.lock(twin)?;
        let target = self.path(twin);
        let draft = tempfile::Builder::new()
            .make_in(private::parent(&target), |draft| fs_err::hard_link(self.path(original), draft))?;
        Ok(draft.persist(target)?)
    }
}

/// Gives a path a copy of its own, so that writing to it changes no other.
pub(super) fn unshare(path: &Path) -> io::Result<()> {
    if links_of(path)?.is_some_and(|links| links.count > 1) {
        let mut shared = fs_err::File::open(path)?;
        private::write_with(path, |own| io::copy(&mut shared, own).map(drop))?;
    }
    Ok(())
}

struct Links {
    file_number: u64,
    count: u64,
}

/// `None` if there is no such file.
#[cfg(unix)]
fn links_of(path: &Path) -> io::Result<Option<Links>> {
    use std::os::unix::fs::MetadataExt;

    let file = private::if_present(fs_err::metadata(path))?;
    Ok(file.map(|file| Links { file_number: file.ino(), count: file.nlink() }))
}

/// Windows does not say which paths are links, so none is made there.
#[cfg(not(unix))]
fn links_of(_path: &Path) -> io::Result<Option<Links>> {
    Ok(None)
}
