//! What this machine keeps in `sync-copies/`, so that it can put back what the store loses.
//!
//! None of it is text that a person wrote: that comes from the archive and the library, where `forget` reaches it.
//! A copy that cannot be read counts as one that was never made.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use recall_store::{DataFolder, private};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    log::{Entry, Place},
    remote::{pack_json, unpack_json},
};

pub struct Copies(PathBuf);

impl Copies {
    pub fn of(folder: &DataFolder) -> Self {
        Self(folder.join("sync-copies"))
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

    pub fn wrapped_keys(&self) -> Option<Vec<u8>> {
        self.read("keys")
    }

    pub fn keep_wrapped_keys(&self, wrapped: &[u8]) -> io::Result<()> {
        self.write("keys", &wrapped)
    }

    pub fn discard(&self) -> io::Result<()> {
        private::if_present(fs_err::remove_dir_all(&self.0)).map(drop)
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        unpack_json(&fs_err::read(self.0.join(name)).ok()?)
    }

    /// Without a flush, since a first pull writes thousands, and the store has each of them too.
    fn write(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        let mut file = private::open(&self.0.join(name))?;
        file.set_len(0)?;
        file.write_all(&pack_json(value)?)
    }
}

fn rows_path(name: &str) -> String {
    format!("rows/{name}")
}
