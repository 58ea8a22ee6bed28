//! What this machine keeps in `sync-copies/`, so that it can put back what the store loses.
//!
//! None of it is text that a person wrote: that comes from the archive and the library, where `forget` reaches it.
//! A copy that cannot be read counts as one that was never made.

use std::{
    collections::BTreeSet,
    io::{self, Write},
    path::PathBuf,
};

use recall_config::{DataFolder, private};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    log::{Entry, Place, is_an_objects_name},
    remote::{pack_json, unpack_json},
};

const UNNAMED: &str = "unnamed";

pub struct Copies {
    folder: PathBuf,
}

impl Copies {
    pub fn of(folder: &DataFolder) -> Self {
        Self { folder: folder.join("sync-copies") }
    }

    pub fn entry(&self, place: &Place) -> Option<Entry> {
        self.read(&place.path())
    }

    pub fn keep_entry(&self, place: &Place, entry: &Entry) -> io::Result<()> {
        self.write(&place.path(), entry)
    }

    /// The ids of the library's rows in a data object.
    pub fn row_ids(&self, name: &str) -> Option<Vec<String>> {
        self.read(&rows_path(name))
    }

    pub fn keep_row_ids(&self, name: &str, ids: &[String]) -> io::Result<()> {
        self.write(&rows_path(name), &ids)
    }

    /// The wrapped keys as they were when this machine opened them with the passphrase.
    pub fn proven_keys(&self) -> Option<Vec<u8>> {
        self.read("keys")
    }

    pub fn keep_proven_keys(&self, wrapped: &[u8]) -> io::Result<()> {
        self.write("keys", &wrapped)
    }

    /// The wrapped keys as the store last had them. They may have been damaged already.
    pub fn seen_keys(&self) -> Option<Vec<u8>> {
        self.read("keys-seen")
    }

    pub fn keep_seen_keys(&self, wrapped: &[u8]) -> io::Result<()> {
        self.write("keys-seen", &wrapped)
    }

    /// The data objects that this machine began to send, and has not named in an entry.
    pub fn unnamed(&self) -> io::Result<BTreeSet<String>> {
        let list = private::if_present(private::read_text(&self.folder.join(UNNAMED)))?.unwrap_or_default();
        Ok(list.lines().filter(|name| is_an_objects_name(name)).map(str::to_owned).collect())
    }

    pub fn add_unnamed(&self, name: &str) -> io::Result<()> {
        let mut list = private::open(&self.folder.join(UNNAMED))?;
        io::Seek::seek(&mut list, io::SeekFrom::End(0))?;
        list.write_all(format!("\n{name}").as_bytes())
    }

    pub fn drop_unnamed<'a>(&self, names: impl Iterator<Item = &'a String>) -> io::Result<()> {
        let mut left = self.unnamed()?;
        for name in names {
            left.remove(name);
        }

        if left.is_empty() {
            return private::remove(&self.folder.join(UNNAMED));
        }
        let list = Vec::from_iter(left).join("\n");
        private::write(&self.folder.join(UNNAMED), list.as_bytes())
    }

    pub fn discard(&self) -> io::Result<()> {
        private::if_present(fs_err::remove_dir_all(&self.folder))?;
        Ok(())
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        unpack_json(&fs_err::read(self.folder.join(name)).ok()?)
    }

    /// Without a flush, since a first pull writes thousands, and the store has each of them too.
    fn write(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        let mut file = private::open(&self.folder.join(name))?;
        file.set_len(0)?;
        file.write_all(&pack_json(value)?)
    }
}

fn rows_path(name: &str) -> String {
    format!("rows/{name}")
}
