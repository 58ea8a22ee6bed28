//! What an agent's folder may read in order to gather its sessions. It can write nothing.

use std::{
    collections::HashMap,
    io::{self, Read, Seek},
    path::{Path, PathBuf},
};

use recall_config::private;
use recall_model::text::size;

use super::raw::name_of;
use crate::Surroundings;

/// A session's file is held in memory while it is read.
const MAX_FILE_BYTES: u64 = 1_000_000_000;

pub trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

pub trait Disk {
    fn around(&self) -> &dyn Surroundings;

    /// The folders of the person's projects.
    fn projects(&self) -> &[PathBuf];

    fn exists(&self, path: &Path) -> bool;

    /// What is in a folder, in order of name. Empty if it is not there.
    fn list(&self, folder: &Path) -> Vec<PathBuf>;

    fn open(&self, file: &Path) -> io::Result<Box<dyn Seekable>>;

    /// Opens a SQLite database, read-only.
    fn database(&self, file: &Path) -> io::Result<Box<dyn Database>>;
}

impl dyn Disk + '_ {
    pub fn text(&self, file: &Path) -> io::Result<String> {
        let mut opened = self.open(file)?;
        if opened.seek(io::SeekFrom::End(0))? > MAX_FILE_BYTES {
            return Err(io::Error::other(format!("it is over the limit of {}", size(MAX_FILE_BYTES))));
        }
        opened.rewind()?;
        let mut bytes = Vec::new();
        opened.read_to_end(&mut bytes)?;
        Ok(private::decode(&bytes))
    }

    /// Empty if there is no such file.
    pub fn text_if_any(&self, file: &Path) -> io::Result<String> {
        Ok(private::if_present(self.text(file))?.unwrap_or_default())
    }

    /// Enough of a file to tell what it is. Empty if it cannot be read.
    pub fn start_of(&self, file: &Path) -> String {
        const BYTES: u64 = 1 << 20;
        private::decode(&self.around().read(file, BYTES).unwrap_or_default())
    }

    /// Those in a folder whose names have this ending.
    pub fn list_ending(&self, folder: &Path, ending: &str) -> Vec<PathBuf> {
        let mut paths = self.list(folder);
        paths.retain(|path| name_of(path).ends_with(ending));
        paths
    }
}

/// Another program's database. Each query names the tables and keys that it may read, since some hold sign-ins.
pub trait Database {
    fn rows(&mut self, query: &'static str, arguments: &[&str]) -> io::Result<Vec<Row>>;
}

impl dyn Database + '_ {
    /// Runs the queries of `read` in one short transaction, so that they agree with each other.
    pub fn at_once<T>(&mut self, read: impl FnOnce(&mut Self) -> io::Result<T>) -> io::Result<T> {
        self.rows("BEGIN", &[])?;
        let outcome = read(self);
        // After a failure, SQLite may have ended the transaction itself.
        let ended = self.rows("ROLLBACK", &[]);
        let found = outcome?;
        ended?;
        Ok(found)
    }

    /// The `value` of the first row, as text. Empty if there is none.
    pub fn value(&mut self, query: &'static str, key: &str) -> io::Result<String> {
        Ok(self.rows(query, &[key])?.first().map(|row| row.text("value")).unwrap_or_default())
    }
}

/// Values by column. One that is missing or NULL is empty, and a number is its digits.
#[derive(Debug, Default)]
pub struct Row(pub HashMap<String, Vec<u8>>);

impl Row {
    pub fn bytes(&self, column: &str) -> &[u8] {
        self.0.get(column).map_or(&[], Vec::as_slice)
    }

    pub fn text(&self, column: &str) -> String {
        String::from_utf8_lossy(self.bytes(column)).into_owned()
    }

    /// A time in any of the forms that [`crate::Json::time`] takes.
    pub fn time(&self, column: &str) -> Option<recall_model::Millis> {
        crate::Json::parse(&super::raw::quoted(&self.text(column)))?.time()
    }
}
