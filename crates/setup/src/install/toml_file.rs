//! Changes someone else's TOML file. Its comments, layout and line ends stay.

use std::path::{Path, PathBuf};

use anyhow::Result;
use recall_config::private;
use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::json_file::{Edit, not_understood};

const BYTE_ORDER_MARK: char = '\u{feff}';

pub struct TomlFile {
    document: DocumentMut,
    /// As the parser would write it back, with plain line ends.
    as_read: String,
    path: PathBuf,
    text: Option<String>,
}

impl TomlFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = private::if_present(fs_err::read_to_string(path))?;
        let plain = text.as_deref().unwrap_or_default().trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n");
        let document: DocumentMut = plain.parse().map_err(|error| not_understood(path, error))?;
        Ok(Self { as_read: document.to_string(), document, path: path.to_owned(), text })
    }

    /// What it said when it was read.
    pub fn as_json(&self) -> Result<Map<String, Value>> {
        Ok(toml::from_str(&self.as_read).map_err(|error| not_understood(&self.path, error))?)
    }

    pub fn get(&self, key: &str) -> Option<&Item> {
        self.document.get(key)
    }

    /// One that is new gets no heading of its own.
    pub fn table(&mut self, key: &str) -> Result<&mut dyn TableLike> {
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        let table = self.document.entry(key).or_insert(Item::Table(implicit)).as_table_like_mut();
        Ok(table.ok_or_else(|| not_understood(&self.path, format!("`{key}` has an unexpected type")))?)
    }

    /// `None` if nothing changed. A file that the change leaves empty is removed, unless it is a link.
    pub fn into_edit(self) -> Option<Edit> {
        let mut new = self.document.to_string();
        if new == self.as_read {
            return None;
        }
        let should_vanish = new.trim().is_empty() && !self.path.is_symlink();

        let old = self.text.as_deref().unwrap_or_default();
        if old.contains("\r\n") {
            new = new.replace('\n', "\r\n");
        }
        if old.starts_with(BYTE_ORDER_MARK) {
            new.insert(0, BYTE_ORDER_MARK);
        }
        let new = if should_vanish { None } else { Some(new.into_bytes()) };
        Some(Edit { path: self.path, old: self.text.map(String::into_bytes), new })
    }
}
